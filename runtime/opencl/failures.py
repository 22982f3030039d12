"""Follows a failed command's output from buffer to buffer, so that the host cannot take it for a result."""

from __future__ import annotations

from collections.abc import Iterable
from threading import Lock
from typing import TYPE_CHECKING

from oclfpga.runtime.opencl.ranges import Ranges

if TYPE_CHECKING:
    from oclfpga.runtime.opencl.transfers import Box


class Failure:
    def __init__(self, reported: bool = False) -> None:
        self.reported = reported  # the program has had an error because of it, so a later kernel may be a retry
        self.seen = False  # it has had the error from the command's own event or queue, and may read what is left

    def see(self) -> None:
        self.reported = self.seen = True


class Damage:
    """The bytes of one buffer that each failure has spoiled. Only schedulers touch it."""

    def __init__(self) -> None:
        self._spoiled: dict[Failure, Ranges] = {}
        self._changing = Lock()

    def causes(self, box: Box) -> set[Failure]:
        if not self._spoiled:
            return set()
        return {
            failure
            for failure, ranges in self._spoiled.copy().items()
            if not failure.seen and any(ranges.within(*span) for span in box.spans())
        }

    def spoil(self, box: Box, failures: Iterable[Failure]) -> None:
        for failure in failures:
            with self._changing:
                ranges = self._spoiled.setdefault(failure, Ranges())
                for span in box.spans():
                    ranges.add(*span)

    def mend(self, box: Box, only_reported: bool) -> None:
        if not self._spoiled:
            return
        with self._changing:
            for failure, ranges in list(self._spoiled.items()):
                if failure.reported or not only_reported:
                    for span in box.spans():
                        ranges.remove(*span)
                if failure.seen or not ranges:
                    del self._spoiled[failure]
