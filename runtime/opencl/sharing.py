"""What the devices of one context agree on: whose turn it is at a buffer, when its bytes move, and simulated time.

Each device has its own scheduler and thread, and none ever waits for another. A command that needs something of
another device is set aside until a message says that it has come, and its own device meanwhile runs other commands.

Before a command starts, it claims the bytes that it uses. A claim waits for the earlier ones of other devices that
overlap it, unless both only read. So every program gets results that it could have got from one device.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, product, takewhile
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple, cast

from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.opencl.scheduler import Scheduler
from oclfpga.runtime.opencl.storage import SharedStorage, moves_whole
from oclfpga.runtime.opencl.transfers import Box
from oclfpga.runtime.opencl.work import Region, Uses

if TYPE_CHECKING:
    from oclfpga.runtime.opencl.event import Event


class _Part(NamedTuple):
    """A region that does not keep its buffer alive."""

    storage: SharedStorage
    box: Box

    def meets(self, other: _Part) -> bool:
        return self.storage is other.storage and self.box.offset < other.box.end and other.box.offset < self.box.end


def _parts(regions: Sequence[Region]) -> list[_Part]:
    return [
        _Part(cast(SharedStorage, buffer.storage), Box(box.offset, box.end - box.offset) if moves_whole(box) else box)
        for buffer, box in regions
    ]


def _spans(parts: Sequence[_Part]) -> Iterator[tuple[SharedStorage, int, int]]:
    return ((storage, start, end) for storage, box in parts for start, end in box.spans())


class _Place(NamedTuple):
    """A claim's place in line."""

    number: int
    retries: list[Callable[[int], None]]  # of the claims that wait for it


class Sharing:
    """The claims and the clock of a context that has several devices."""

    def __init__(self, schedulers: Sequence[Scheduler]) -> None:
        self.schedulers = schedulers
        self.progress = 0  # grows whenever one device may have let another go on
        # The latest simulated time that the program has waited for. What it enqueues next starts no sooner.
        self.host_time = max(each.now() if each.simulated_time else 0 for each in schedulers)
        self._lines: dict[Scheduler, dict[Claim, _Place]] = {each: {} for each in schedulers}  # oldest first
        self._numbers = count()
        self._lock = Lock()  # which only schedulers take
        for scheduler in schedulers:
            scheduler.share()

    def note_seen(self, event: Event) -> None:
        self.host_time = max(self.host_time, event.simulated_end)

    def request(self, claim: Claim, retry: Callable[[int], None] | None) -> bool:
        """Puts a claim in line, and says whether its turn has come. If not, `retry` is called with the time of that."""
        with self._lock:
            own = self._lines[claim.scheduler]
            is_new = claim not in own
            number = own.setdefault(claim, _Place(next(self._numbers), [])).number
            for line in self._lines.values():
                if line is not own:
                    # A new claim waits for its newest rival, by whose end few are left to look through again.
                    items = line.items()
                    earlier = reversed(items) if is_new else takewhile(lambda item: item[1].number < number, items)
                    for other, place in earlier:
                        if claim.conflicts_with(other):
                            place.retries.extend([retry] if retry else [])
                            return False
        return True

    def withdraw(self, claim: Claim, time: int) -> None:
        with self._lock:
            place = self._lines[claim.scheduler].pop(claim, None)
        for retry in place.retries if place else ():
            retry(time)


class Claim:
    """One command's part in the sharing. After it is made, only the command's own scheduler calls it."""

    def __init__(self, sharing: Sharing, event: Event, wait_list: Sequence[Event]) -> None:
        self._sharing, self.scheduler, self._wait_list = sharing, event.scheduler, wait_list
        self._driver = event.scheduler.driver
        self._is_launch = bool(event.work and event.work.is_launch)
        needed, written, placed = event.work.uses() if event.work else Uses()
        with_gaps = [region for region in written if moves_whole(region.box)]  # which must keep their values
        self._needed, self._written, self._placed = map(_parts, ([*needed, *with_gaps], written, placed))
        self._not_before = sharing.host_time
        self._is_granted = False
        self._has_run = False
        self._fetching = 0  # from so many devices
        self._error: Exception | None = None  # of one of them
        for storage, _ in self._placed:
            storage.address_on(self.scheduler)  # now, so that the call can say if there is no room

    @property
    def device_name(self) -> str:
        return self._name_of(self.scheduler)

    @property
    def not_before(self) -> int:
        """The simulated time at which all that it has waited for was over."""
        return max([self._not_before, *(event.simulated_end for event in self._wait_list)])

    def conflicts_with(self, other: Claim) -> bool:
        pairs = (*product(self._written, other._needed + other._written), *product(self._needed, other._written))
        return any(mine.meets(theirs) for mine, theirs in pairs)

    def prepare(self, resume: Callable[[], None]) -> bool:
        """Says whether the command can start. If it cannot, the scheduler is later told to `resume` it."""
        if self._error:
            raise self._error
        if not self._take_turn(lambda time: self.scheduler.tell(partial(self._retry, time, resume))):
            return False
        holders = [
            other
            for other in self._sharing.schedulers
            if other is not self.scheduler
            and any(storage.is_only_on(other.driver, *span) for storage, *span in _spans(self._needed))
        ]
        self._fetching = len(holders)
        for holder in holders:
            holder.serve(partial(self._fetch, holder), partial(self._answer, holder, resume))
        if self._is_launch and not holders:
            self._send(self._needed)
        return not holders

    def can_go_ahead(self) -> bool:
        """Whether a launch can be sent behind the running one: it has nothing to wait for, and nothing to move."""
        scheduler = self.scheduler
        # Simulated cycles must not depend on which simulator was quicker.
        follows_another = any(event.queue and event.scheduler is not scheduler for event in self._wait_list)
        if scheduler.simulated_time and (follows_another or self.not_before > scheduler.now()):
            return False
        return self._take_turn(None) and not any(
            storage.is_missing_on(self._driver, *span) for storage, *span in _spans(self._needed)
        )

    def note_run(self) -> None:
        """A transfer has worked on the host's copies, and a launch on the device's, even if it faulted."""
        self._has_run = True
        if self._is_launch:
            for storage, *span in _spans(self._written):
                storage.note_result(self._driver, *span)
        else:
            self._send(self._placed)

    def release(self) -> int:
        """Lets other devices have its bytes, and returns the simulated time of the command's end."""
        if self._is_launch and self._is_granted and not self._has_run:
            for storage, *span in _spans(self._written):
                storage.distrust(self._driver, *span)
        time = self.scheduler.now() if self.scheduler.simulated_time else self.not_before
        if self._needed or self._written:
            self._sharing.withdraw(self, time)
        self._sharing.progress += 1
        return time

    def _take_turn(self, retry: Callable[[int], None] | None) -> bool:
        if not self._is_granted:
            self._is_granted = not (self._needed or self._written) or self._sharing.request(self, retry)
        return self._is_granted

    def _retry(self, time: int, resume: Callable[[], None]) -> None:
        self._not_before = max(self._not_before, time)
        resume()

    def _send(self, parts: Sequence[_Part]) -> None:
        for storage, *span in _spans(parts):
            storage.send(self._driver, *span)

    def _name_of(self, scheduler: Scheduler) -> str:
        return f"device {self._sharing.schedulers.index(scheduler)}"

    def _fetched(self, error: Exception | None, resume: Callable[[], None]) -> None:
        self._error = self._error or error
        self._fetching -= 1
        if not self._fetching:
            resume()

    # The thread of the device that holds the bytes calls these two.

    def _fetch(self, holder: Scheduler) -> None:
        for storage, *span in _spans(self._needed):
            storage.fetch(holder.driver, *span)

    def _answer(self, holder: Scheduler, resume: Callable[[], None], error: Exception | None) -> None:
        if isinstance(error, LinkError):
            error = LinkError(f"a command needs data that only {self._name_of(holder)} has, and {error}")
        self.scheduler.tell(partial(self._fetched, error, resume))
        self._sharing.progress += 1
