"""Moving bytes between the user's memory and the device's."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, Protocol

from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.objects import require
from oclfpga.runtime.opencl.work import Work

if TYPE_CHECKING:
    from oclfpga.runtime.driver.driver import Driver

CHUNK_BYTES = 1 << 20  # bounds the memory that a transfer takes on the host
_NARROW_BYTES = 64  # rows up to this width are copied sooner by columns
_COLUMN_ROWS = 2048  # few enough to stay in the cache for the next column

# This process's address space, where an index is a C pointer.
PROCESS_MEMORY = memoryview((ctypes.c_char * (1 << 62)).from_address(0)).cast("B")


class Memory(Protocol):
    def read(self, driver: Driver, offset: int, size: int) -> bytes: ...

    def write(self, driver: Driver, offset: int, data: bytes) -> None: ...

    def view(self, driver: Driver, box: Box, writes: bool) -> memoryview | None:
        """Returns all of the memory in place, if it can, for the caller to read or write `box`."""


class HostMemory:
    def __init__(self, address: int, size: int) -> None:
        require(address and address + size <= len(PROCESS_MEMORY), cl.INVALID_VALUE)
        self._view = PROCESS_MEMORY[address : address + size]

    def read(self, driver: Driver, offset: int, size: int) -> bytes:
        return bytes(self._view[offset : offset + size])

    def write(self, driver: Driver, offset: int, data: bytes) -> None:
        self._view[offset : offset + len(data)] = data

    def view(self, driver: Driver, box: Box, writes: bool) -> memoryview | None:
        return self._view

    def detach(self) -> None:
        """Lets go of the user's memory, and goes on with a private copy of it."""
        self._view = memoryview(bytearray(self._view))


class Box(NamedTuple):
    """Slices of rows of bytes. A plain range is a box of one row."""

    offset: int
    width: int
    height: int = 1
    depth: int = 1
    row_pitch: int = 0
    slice_pitch: int = 0

    @classmethod
    def at(cls, origin: Sequence[int], region: Sequence[int], row_pitch: int, slice_pitch: int) -> Box:
        """Makes the box of a rectangular transfer. A pitch of 0 stands for the smallest one."""
        width, height, depth = region
        require(all(region), cl.INVALID_VALUE)
        row_pitch = row_pitch or width
        slice_pitch = slice_pitch or height * row_pitch
        require(row_pitch >= width and slice_pitch >= height * row_pitch, cl.INVALID_VALUE)
        require(slice_pitch % row_pitch == 0, cl.INVALID_VALUE)
        offset = origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch
        return cls(offset, width, height, depth, row_pitch, slice_pitch)

    @property
    def end(self) -> int:
        return self.offset + (self.depth - 1) * self.slice_pitch + (self.height - 1) * self.row_pitch + self.width

    @property
    def size(self) -> int:
        return self.width * self.height * self.depth

    @property
    def has_gaps(self) -> bool:
        return self.end - self.offset != self.size

    def moved(self, distance: int) -> Box:
        return self._replace(offset=self.offset + distance)

    def rows(self) -> Iterator[int]:
        for z in range(self.depth):
            for y in range(self.height):
                yield self.offset + z * self.slice_pitch + y * self.row_pitch

    def spans(self) -> Iterable[tuple[int, int]]:
        """Gives the start and the end of each row, or of the whole box if it has no gaps."""
        return ((row, row + self.width) for row in self.rows()) if self.has_gaps else [(self.offset, self.end)]

    def columns(self) -> Iterator[slice]:
        """Yields the box as columns, each a slice that takes one byte from each of several rows."""
        for z, y, x in product(range(self.depth), range(0, self.height, _COLUMN_ROWS), range(self.width)):
            start = self.offset + z * self.slice_pitch + y * self.row_pitch + x
            yield slice(start, start + (min(_COLUMN_ROWS, self.height - y) - 1) * self.row_pitch + 1, self.row_pitch)

    def overlaps(self, other: Box) -> bool:
        """Whether this box shares a byte with another of the same width."""
        if self.end <= other.offset or other.end <= self.offset:
            return False
        reached = 0
        for row in merge(self.rows(), other.rows()):
            if row < reached:
                return True
            reached = row + self.width
        return False


class Copy(Work):
    def __init__(self, source: Memory, source_box: Box, destination: Memory, destination_box: Box) -> None:
        self._source, self._destination = source, destination
        if source_box.has_gaps or destination_box.has_gaps:
            self._from, self._to = source_box, destination_box
        else:
            self._from, self._to = (Box(box.offset, box.end - box.offset) for box in (source_box, destination_box))

    def start(self, driver: Driver) -> None:
        width = self._from.width
        if width <= min(_NARROW_BYTES, self._from.height // 4) and self._copy_by_columns(driver):
            return
        for source_row, destination_row in zip(self._from.rows(), self._to.rows(), strict=True):
            for done in range(0, width, CHUNK_BYTES):
                data = self._source.read(driver, source_row + done, min(CHUNK_BYTES, width - done))
                self._destination.write(driver, destination_row + done, data)

    def _copy_by_columns(self, driver: Driver) -> bool:
        """Copies column by column, or returns False if the link has no view of the device's memory."""
        for here, there in zip(self._from.columns(), self._to.columns(), strict=True):
            source = self._source.view(driver, self._from, writes=False)  # anew, for `detach`
            destination = self._destination.view(driver, self._to, writes=True)
            if source is None or destination is None:
                return False
            destination[there] = source[here]
        return True

    def detach(self) -> None:
        for memory in (self._source, self._destination):
            if isinstance(memory, HostMemory):
                memory.detach()


class Fill(Work):
    def __init__(self, destination: Memory, box: Box, pattern: bytes) -> None:
        self._destination, self._box, self._pattern = destination, box, pattern

    def start(self, driver: Driver) -> None:
        box = self._box if self._box.has_gaps else Box(self._box.offset, self._box.size)
        chunk = self._pattern * (min(CHUNK_BYTES, box.width) // len(self._pattern))
        for row in box.rows():
            for done in range(0, box.width, CHUNK_BYTES):
                self._destination.write(driver, row + done, chunk[: box.width - done])
