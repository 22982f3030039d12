"""Where a buffer's bytes are: on the context's one device, or spread over its several devices and the host."""

from __future__ import annotations

import mmap
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING

from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.event import Event
from oclfpga.runtime.opencl.objects import Error, require
from oclfpga.runtime.opencl.ranges import Ranges
from oclfpga.runtime.opencl.transfers import CHUNK_BYTES, Box

if TYPE_CHECKING:
    from oclfpga.runtime.driver.driver import Driver
    from oclfpga.runtime.opencl.context import Context
    from oclfpga.runtime.opencl.scheduler import Scheduler

_MANY_ROWS = 64
_CLOSE_BYTES = 256  # from row to row. A serial line moves about this many in a round trip


def pages(size: int) -> mmap.mmap:
    """Allocates zeroed memory, whose pages cost nothing until they are touched."""
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE)


def chunks(start: int, end: int) -> Iterator[slice]:
    return (slice(at, min(at + CHUNK_BYTES, end)) for at in range(start, end, CHUNK_BYTES))


def moves_whole(box: Box) -> bool:
    """Whether a box goes from device to device with its gaps, since that is sooner than row by row."""
    rows = box.height * box.depth
    return rows >= _MANY_ROWS and box.has_gaps and box.end - box.offset <= rows * _CLOSE_BYTES


def new_storage(context: Context, size: int) -> Storage:
    return SharedStorage(context, size) if context.sharing else DeviceStorage(context, size)


class Storage(ABC):
    """The bytes of a buffer and its parts. A method that takes a driver is for the thread that steps its scheduler."""

    @abstractmethod
    def address_on(self, scheduler: Scheduler) -> int: ...

    @abstractmethod
    def free(self) -> None: ...

    @abstractmethod
    def read(self, driver: Driver, offset: int, size: int) -> bytes: ...

    @abstractmethod
    def write(self, driver: Driver, offset: int, data: bytes | memoryview) -> None: ...

    @abstractmethod
    def view(self, driver: Driver, box: Box, writes: bool) -> memoryview | None: ...

    def fetch(self, driver: Driver, start: int, end: int) -> None:  # noqa: B027
        """Copies what only this device has to the host, where other devices can get it."""

    def discard(self, driver: Driver, start: int, end: int) -> None:  # noqa: B027
        """Notes that a range is not worth moving until it is written."""


class DeviceStorage(Storage):
    def __init__(self, context: Context, size: int) -> None:
        self._driver, self._size = context.scheduler.driver, size
        self._address = _allocate(context, context.scheduler, size)

    def address_on(self, scheduler: Scheduler) -> int:
        return self._address

    def free(self) -> None:
        self._driver.free(self._address)

    def read(self, driver: Driver, offset: int, size: int) -> bytes:
        return driver.read(self._address + offset, size)

    def write(self, driver: Driver, offset: int, data: bytes | memoryview) -> None:
        driver.write(self._address + offset, data)

    def view(self, driver: Driver, box: Box, writes: bool) -> memoryview | None:
        return driver.link.view(self._address, self._size)


class SharedStorage(Storage):
    """Has a copy on the host, and one on each device that has needed it.

    Devices cannot reach each other, so bytes go by way of the host's copy, and `read` and `write` use that one. It has
    the latest value of every byte but those that a launch has left on one device alone. `sharing.py` decides when they
    move. The lock is never held over a transfer, so that a slow board delays no other.
    """

    def __init__(self, context: Context, size: int) -> None:
        self._context, self._size = context, size
        self._on_host = memoryview(pages(size))
        self._addresses: dict[Driver, int] = {}
        self._only_on = {scheduler.driver: Ranges() for scheduler in context.schedulers.values()}
        self._missing_on = {driver: Ranges() for driver in self._only_on}
        self._undefined = Ranges()  # where any value will do, so that a new output is not sent to its device
        self._undefined.add(0, size)
        self._lock = Lock()

    def address_on(self, scheduler: Scheduler) -> int:
        driver = scheduler.driver
        if driver not in self._addresses:
            address = _allocate(self._context, scheduler, self._size)
            if self._addresses.setdefault(driver, address) != address:  # another thread was first
                driver.free(address)
        return self._addresses[driver]

    def free(self) -> None:
        for driver, address in self._addresses.items():
            driver.free(address)

    def read(self, driver: Driver, offset: int, size: int) -> bytes:
        self._show(driver, offset, offset + size)
        return bytes(self._on_host[offset : offset + size])

    def write(self, driver: Driver, offset: int, data: bytes | memoryview) -> None:
        with self._lock:
            self._on_host[offset : offset + len(data)] = data
            self._note_latest(None, offset, offset + len(data))

    def view(self, driver: Driver, box: Box, writes: bool) -> memoryview | None:
        if box.has_gaps and not moves_whole(box):
            return None
        if box.has_gaps or not writes:
            self._show(driver, box.offset, box.end)
        if writes:
            with self._lock:
                self._note_latest(None, box.offset, box.end)
        return self._on_host

    def is_only_on(self, driver: Driver, start: int, end: int) -> bool:
        """Whether the device has a byte of the range that the host lacks."""
        return bool(self._only_on[driver].within(start, end))

    def is_missing_on(self, driver: Driver, start: int, end: int) -> bool:
        return bool(self._missing_on[driver].within(start, end))

    def fetch(self, driver: Driver, start: int, end: int) -> None:
        only_here = self._only_on[driver]
        for span in only_here.within(start, end):
            for chunk in chunks(*span):
                data = memoryview(driver.read(self._addresses[driver] + chunk.start, chunk.stop - chunk.start))
                with self._lock:
                    for first, last in only_here.within(chunk.start, chunk.stop):  # less what was written meanwhile
                        self._on_host[first:last] = data[first - chunk.start : last - chunk.start]
                    only_here.remove(chunk.start, chunk.stop)

    def send(self, driver: Driver, start: int, end: int) -> None:
        """Gives a device what it lacks of a range, which has been fetched from the others."""
        missing = self._missing_on[driver]
        for span in missing.within(start, end):
            for chunk in chunks(*span):
                with self._lock:  # first, so that what is written meanwhile is missing again
                    missing.remove(chunk.start, chunk.stop)
                    data = bytes(self._on_host[chunk])
                try:
                    driver.write(self._addresses[driver] + chunk.start, data)
                except BaseException:
                    missing.add(chunk.start, chunk.stop)
                    raise

    def note_result(self, driver: Driver, start: int, end: int) -> None:
        """Notes that a launch has run that could write this range."""
        with self._lock:
            self._note_latest(driver, start, end)

    def distrust(self, driver: Driver, start: int, end: int) -> None:
        """Notes that such a launch may have begun and gave no result. Where another copy has a value, that stands."""
        with self._lock:
            self._missing_on[driver].add(start, end)
            for span in self._only_on[driver].within(start, end):
                self._missing_on[driver].remove(*span)

    def discard(self, driver: Driver, start: int, end: int) -> None:
        with self._lock:
            for ranges in (*self._only_on.values(), *self._missing_on.values()):
                ranges.remove(start, end)
            self._undefined.add(start, end)

    def _show(self, driver: Driver, start: int, end: int) -> None:
        """Gets the host's copy of a range ready to be read. Other devices have given what they had of it."""
        self.fetch(driver, start, end)
        with self._lock:
            for span in self._undefined.within(start, end):
                self._note_latest(None, *span)  # the program may rely on what it has seen

    def _note_latest(self, holder: Driver | None, start: int, end: int) -> None:
        """Notes that only this device, or else the host, has the latest value of a range."""
        self._undefined.remove(start, end)
        for driver, only_here in self._only_on.items():
            missing = self._missing_on[driver]
            (only_here if driver is holder else missing).add(start, end)
            (missing if driver is holder else only_here).remove(start, end)


def _allocate(context: Context, scheduler: Scheduler, size: int) -> int:
    from oclfpga.runtime.driver.memory import OutOfDeviceMemory

    require(not scheduler.closed, cl.OUT_OF_RESOURCES)  # a forked child must not wait for the heap's lock
    with suppress(OutOfDeviceMemory):
        return scheduler.driver.allocate(size, leave_room=True)
    # Queued launches need memory too, and released buffers are freed as the commands that use them end.
    while True:
        moved_on = _await_idleness(context)
        with suppress(OutOfDeviceMemory):
            return scheduler.driver.allocate(size)
        if not moved_on:
            raise Error(cl.MEM_OBJECT_ALLOCATION_FAILURE)


def _await_idleness(context: Context) -> bool:
    """Waits until each device in turn has nothing to run, and says whether one may have freed another's commands."""
    sharing = context.sharing
    progress = sharing.progress if sharing else 0
    for scheduler in context.schedulers.values():
        if not scheduler.closed:
            idle = Event(context, None, cl.COMMAND_MARKER, scheduler=scheduler)
            scheduler.post(partial(scheduler.admit_last, idle))
            if not scheduler.wait([idle]):
                return False
    return sharing is not None and sharing.progress != progress
