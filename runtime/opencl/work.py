"""What a command does, and what that means for the buffers that it touches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from oclfpga.runtime.driver.driver import Driver
    from oclfpga.runtime.opencl.buffer import MemoryObject
    from oclfpga.runtime.opencl.failures import Failure
    from oclfpga.runtime.opencl.transfers import Box


class Region(NamedTuple):
    buffer: MemoryObject  # never a part of another
    box: Box


class Uses(NamedTuple):
    """What a command asks of a context with several devices."""

    needed: Sequence[Region] = ()  # their latest bytes, wherever those are
    written: Sequence[Region] = ()  # no other device may use these meanwhile
    placed: Sequence[Region] = ()  # it leaves these on its own device


class Work:
    """The work of one command. It holds the objects that it uses, which keeps them alive until it ends."""

    is_launch = False
    reads: Sequence[Region] = ()
    replaces: Sequence[Region] = ()  # it writes every byte of these
    updates: Sequence[Region] = ()  # it may read and write any byte of these

    def start(self, driver: Driver) -> None:
        """Do the work, or submit it if it is a launch."""

    def load(self, driver: Driver) -> None:
        """Put its code on the device before its turn."""

    def start_ahead(self, driver: Driver) -> bool:
        """Submit it behind the launches in flight, if it is a launch that can be."""
        return False

    def detach(self) -> None:
        """Never touch the user's memory again."""

    def abandon(self) -> None:
        """Gives the work up. Nobody waits for it any longer, so a read has nothing left to get wrong."""
        self.detach()
        if self.is_for_the_host:
            self.reads = ()

    def touching(
        self, reads: Sequence[Region] = (), replaces: Sequence[Region] = (), updates: Sequence[Region] = ()
    ) -> Self:
        self.reads, self.replaces, self.updates = reads, replaces, updates
        return self

    def uses(self) -> Uses:
        return Uses((*self.reads, *self.updates), (*self.replaces, *self.updates), self.replaces)

    @property
    def is_for_the_host(self) -> bool:
        return bool(self.reads) and not (self.is_launch or self.replaces)

    @property
    def may_be_read_back(self) -> bool:
        """Whether `succeed` may read the device's memory, which no later launch must have changed by then."""
        return any(buffer.host_copy for buffer, _ in (*self.replaces, *self.updates))

    def spoiled_by(self) -> set[Failure]:
        """Returns the failures whose spoiled output this work would read."""
        causes: set[Failure] = set()
        for buffer, box in self.reads:
            causes |= buffer.damage.causes(box)
        for buffer, box in self.updates:
            causes.update(failure for failure in buffer.damage.causes(box) if not failure.reported)
        return causes

    def succeed(self, driver: Driver) -> None:
        causes = self.spoiled_by()
        for regions, only_reported in ((self.replaces, False), (self.updates, True)):
            for buffer, box in regions:
                buffer.damage.mend(box, only_reported)
                buffer.damage.spoil(box, causes)
                if buffer.host_copy:
                    buffer.host_copy.follow(driver, box)

    def fail(self, causes: set[Failure]) -> None:
        for buffer, box in (*self.replaces, *self.updates):
            buffer.damage.spoil(box, causes)
            if buffer.host_copy:
                buffer.host_copy.distrust_device(box)
