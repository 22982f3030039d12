"""The host's copy of a buffer, which mapping and migration keep in step with the device's.

Programs written for Vitis change the copy without mapping it, and then migrate. Their changes are found by comparing
the copy with what it last held. That would miss a value which the host puts back after a kernel changed it, so the
copy follows the device wherever it has been migrated to the device.

With several devices, "the device's copy" is the buffer's latest value, wherever its storage keeps that.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from threading import Lock
from typing import TYPE_CHECKING

from oclfpga.runtime.opencl.ranges import Ranges
from oclfpga.runtime.opencl.storage import Storage, chunks, pages
from oclfpga.runtime.opencl.transfers import PROCESS_MEMORY, Box, HostMemory
from oclfpga.runtime.opencl.work import Uses, Work

if TYPE_CHECKING:
    from oclfpga.runtime.driver.driver import Driver

Span = tuple[int, int]  # a start and an end in the buffer
Move = tuple[Callable[["Driver", int, int], None], Span]


class HostCopy:
    def __init__(self, storage: Storage, size: int, host_pointer: int) -> None:
        self._storage = storage
        self._own = None if host_pointer else ctypes.c_char.from_buffer(pages(size))
        self.pointer = host_pointer if self._own is None else ctypes.addressof(self._own)
        self.mapped: list[Box] = []  # through the buffer and its sub-buffers
        self.element_bytes = 4  # as the latest kernel saw it; a value is never put together from both copies
        self._host = PROCESS_MEMORY[self.pointer : self.pointer + size]
        self._last = memoryview(pages(size))
        self._followed = Ranges()  # where `_last` is kept equal to the device's bytes
        self._undefined = Ranges()  # where the device has nothing worth keeping
        self._device_wrote = False
        self._migrating = Lock()  # several devices may be given one input at once

    def memory(self, offset: int, size: int) -> HostMemory:
        """Returns the host's side of a transfer that leaves the two copies the same."""
        return _Remembering(self.pointer + offset, self._last[offset : offset + size])

    def spans(self, box: Box) -> list[Span]:
        """Lists the parts of a range that the program can reach now."""
        reachable = Ranges()
        for part in [box] if self._own is None else list(self.mapped):
            reachable.add(part.offset, part.end)
        return reachable.within(box.offset, box.end)

    # Only a thread that steps a scheduler calls the methods below.

    def to_host(self, driver: Driver, start: int, end: int) -> None:
        for chunk in chunks(start, end):
            self._last[chunk] = data = self._read(driver, chunk)
            self._put(chunk, data)
        self._undefined.remove(start, end)

    def to_device(self, driver: Driver, start: int, end: int) -> None:
        with self._migrating:
            self._to_device(driver, start, end)

    def _to_device(self, driver: Driver, start: int, end: int) -> None:
        for span in self._undefined.within(start, end):
            for chunk in chunks(*span):
                self._last[chunk] = data = bytes(self._host[chunk])
                self._storage.write(driver, chunk.start, data)
        self._undefined.remove(start, end)
        is_behind = self._device_wrote and self._followed.within(start, end) != [(start, end)]
        for chunk in chunks(start, end):
            last = bytes(self._last[chunk])
            on_device = self._read(driver, chunk) if is_behind else last
            self._last[chunk] = data = self._merge(last, bytes(self._host[chunk]), on_device)
            self._put(chunk, data)
            if data != on_device:
                self._storage.write(driver, chunk.start, data)
        self._followed.add(start, end)

    def discard(self, driver: Driver, start: int, end: int) -> None:
        """Notes that neither copy of a range matters, until one of them is written."""
        self._last[start:end] = self._host[start:end]
        self._undefined.add(start, end)
        self._followed.remove(start, end)

    def follow(self, driver: Driver, box: Box) -> None:
        """Updates the host's copy after a command that may have written this part of the device's."""
        self._device_wrote = True
        if not self._followed and not self._undefined:
            return
        if self._own is not None and not self.mapped:
            self._followed = Ranges()
        for row in box.rows():
            self._undefined.remove(row, row + box.width)
            for span in self._followed.within(row, row + box.width):
                for chunk in chunks(*span):
                    last, on_device = bytes(self._last[chunk]), self._read(driver, chunk)
                    if on_device != last:
                        self._put(chunk, self._merge(last, on_device, bytes(self._host[chunk])))
                        self._last[chunk] = on_device

    def distrust_device(self, box: Box) -> None:
        """Notes that a command failed while it could write here, so that a migration puts back what the host has."""
        self._device_wrote = True
        for span in self._followed.within(box.offset, box.end):
            self._undefined.add(*span)

    def _read(self, driver: Driver, chunk: slice) -> bytes:
        return self._storage.read(driver, chunk.start, chunk.stop - chunk.start)

    def _put(self, chunk: slice, data: bytes) -> None:
        if bytes(self._host[chunk]) != data:  # an input may be in read-only memory
            self._host[chunk] = data

    def _merge(self, last: bytes, first: bytes, second: bytes) -> bytes:
        """Takes each element of `first` that differs from `last`, and the others from `second`."""
        if last in (first, second):
            return second if first == last else first
        import numpy as np

        padding = bytes(-len(last) % self.element_bytes)
        old, new, other = (np.frombuffer(data + padding, f"u{self.element_bytes}") for data in (last, first, second))
        return np.where(new != old, new, other).tobytes()[: len(last)]


class _Remembering(HostMemory):
    def __init__(self, address: int, last: memoryview) -> None:
        super().__init__(address, len(last))
        self._last = last

    def read(self, driver: Driver, offset: int, size: int) -> bytes:
        self._last[offset : offset + size] = data = super().read(driver, offset, size)
        return data

    def write(self, driver: Driver, offset: int, data: bytes) -> None:
        super().write(driver, offset, data)
        self._last[offset : offset + len(data)] = data

    def view(self, driver: Driver, box: Box, writes: bool) -> None:
        return None


class Migration(Work):
    def __init__(self, moves: Sequence[Move], uses: Uses, held: object) -> None:
        self._moves, self._uses, self._held = list(moves), uses, held

    def uses(self) -> Uses:
        return self._uses

    def start(self, driver: Driver) -> None:
        for move, span in self._moves:
            move(driver, *span)

    def detach(self) -> None:
        self._moves.clear()
