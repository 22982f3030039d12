"""Buffers, and the work of the commands on them. The data lives in a `Storage`, and mapping copies it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from oclfpga.backend.protocol import ALIGNMENT, max_allocation
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.context import Context
from oclfpga.runtime.opencl.device_transfers import WORTH_A_KERNEL, DeviceCopy, DeviceFill
from oclfpga.runtime.opencl.event import Event
from oclfpga.runtime.opencl.failures import Damage
from oclfpga.runtime.opencl.host_copy import HostCopy, Migration, Move
from oclfpga.runtime.opencl.objects import Error, Object, require
from oclfpga.runtime.opencl.storage import Storage, new_storage
from oclfpga.runtime.opencl.transfers import Box, Copy, Fill, HostMemory
from oclfpga.runtime.opencl.work import Region, Uses, Work

if TYPE_CHECKING:
    from oclfpga.runtime.driver.driver import Driver
    from oclfpga.runtime.opencl.scheduler import Scheduler

_KERNEL_ACCESS = cl.MEM_READ_WRITE | cl.MEM_WRITE_ONLY | cl.MEM_READ_ONLY
_HOST_ACCESS = cl.MEM_HOST_WRITE_ONLY | cl.MEM_HOST_READ_ONLY | cl.MEM_HOST_NO_ACCESS
_HOST_POINTER = cl.MEM_USE_HOST_PTR | cl.MEM_ALLOC_HOST_PTR | cl.MEM_COPY_HOST_PTR
_MAP_FOR_WRITING = cl.MAP_WRITE | cl.MAP_WRITE_INVALIDATE_REGION


def check_flags(flags: int, allowed: int = _KERNEL_ACCESS | _HOST_ACCESS | _HOST_POINTER) -> None:
    require(not flags & ~allowed, cl.INVALID_VALUE)
    require((flags & _KERNEL_ACCESS).bit_count() <= 1 and (flags & _HOST_ACCESS).bit_count() <= 1, cl.INVALID_VALUE)
    require(not flags & cl.MEM_USE_HOST_PTR or flags & _HOST_POINTER == cl.MEM_USE_HOST_PTR, cl.INVALID_VALUE)


def check_host_pointer(flags: int, host_pointer: int) -> None:
    require(bool(host_pointer) == bool(flags & (cl.MEM_USE_HOST_PTR | cl.MEM_COPY_HOST_PTR)), cl.INVALID_HOST_PTR)


def _is_for_a_kernel(scheduler: Scheduler, box: Box) -> bool:
    return scheduler.driver.link.slow_transfers and box.size >= WORTH_A_KERNEL


class _Unmapping(Copy):
    def uses(self) -> Uses:
        """A mapping must end even on the queue of a device that has no room for the buffer."""
        return super().uses()._replace(placed=())


class MemoryObject(Object):
    """The bytes of a buffer or an image."""

    invalid = cl.INVALID_MEM_OBJECT

    def __init__(
        self,
        context: Context,
        flags: int,
        size: int,
        storage: Storage,
        parent: MemoryObject | None = None,
        origin: int = 0,
    ) -> None:
        super().__init__()
        self.context = context
        self.flags = flags
        self.size = size
        self.storage = storage
        self.parent = parent
        self.origin = origin  # in the parent, whose storage it shares
        self.host_pointer = 0  # of CL_MEM_USE_HOST_PTR
        self.mappings: list[tuple[int, Box, int]] = []  # pointer, range and flags
        self.properties: Sequence[int] = ()  # as they were given
        self.destructors: list[Callable[[], None]] = []
        # A sub-buffer uses its parent's.
        self.damage = Damage()
        self.host_copy: HostCopy | None = None

    def __del__(self) -> None:
        if not self.parent:
            self.storage.free()
        for destructor in reversed(self.destructors):
            destructor()

    def start_from(self, host_pointer: int) -> None:
        """Takes its first contents from the host, if it was given any."""
        if self.flags & cl.MEM_USE_HOST_PTR:
            self.host_pointer = host_pointer
            self.host_copy = HostCopy(self.storage, self.size, host_pointer)
        if host_pointer:
            whole, scheduler = Box(0, self.size), self.context.scheduler
            upload = Copy(self._host_memory(whole, host_pointer, whole), whole, self, whole)
            if self.context.sharing:  # whose storage keeps it on the host, until a device needs it
                return upload.start(scheduler.driver)
            # It follows no command, so it runs before any that uses the object.
            upload.detach()
            scheduler.post(partial(scheduler.admit, Event(self.context, None, cl.COMMAND_WRITE_BUFFER, upload), ()))

    def address_on(self, scheduler: Scheduler) -> int:
        return self.storage.address_on(scheduler) + self.origin

    def read(self, driver: Driver, offset: int, size: int) -> bytes:
        return self.storage.read(driver, self.origin + offset, size)

    def write(self, driver: Driver, offset: int, data: bytes) -> None:
        self.storage.write(driver, self.origin + offset, data)

    def view(self, driver: Driver, box: Box, writes: bool) -> memoryview | None:
        whole = self.storage.view(driver, box.moved(self.origin), writes)
        return None if whole is None else whole[self.origin :]

    def region(self, box: Box | None = None) -> Region:
        return Region(self.parent or self, (box or Box(0, self.size)).moved(self.origin))

    def _host_copy(self) -> HostCopy:
        root = self.parent or self
        root.host_copy = root.host_copy or HostCopy(root.storage, root.size, 0)
        return root.host_copy

    def _host_memory(self, box: Box, pointer: int, host_box: Box) -> HostMemory:
        """The host's side of a transfer, which may be the same bytes of the buffer's own host copy."""
        copy = (self.parent or self).host_copy
        if copy and host_box.moved(pointer) == box.moved(copy.pointer + self.origin) and pointer >= copy.pointer:
            return copy.memory(pointer - copy.pointer, host_box.end)
        return HostMemory(pointer, host_box.end)

    def _check_range(self, box: Box) -> None:
        require(box.width and box.end <= self.size, cl.INVALID_VALUE)

    def _check_host_access(self, reads: object, writes: object) -> None:
        forbidden = (cl.MEM_HOST_WRITE_ONLY if reads else 0) | (cl.MEM_HOST_READ_ONLY if writes else 0)
        require(not self.flags & (forbidden | cl.MEM_HOST_NO_ACCESS), cl.INVALID_OPERATION)

    def to_host(self, box: Box, pointer: int, host_box: Box) -> Work:
        self._check_range(box)
        self._check_host_access(reads=True, writes=False)
        return Copy(self, box, self._host_memory(box, pointer, host_box), host_box).touching(reads=[self.region(box)])

    def from_host(self, box: Box, pointer: int, host_box: Box) -> Work:
        self._check_range(box)
        self._check_host_access(reads=False, writes=True)
        work = Copy(self._host_memory(box, pointer, host_box), host_box, self, box)
        return work.touching(replaces=[self.region(box)])

    def to_buffer(self, scheduler: Scheduler, box: Box, other: MemoryObject, other_box: Box) -> Work:
        self._check_range(box)
        other._check_range(other_box)
        if other is self:
            same_pitch = box.row_pitch == other_box.row_pitch or box.slice_pitch == other_box.slice_pitch
            require(same_pitch, cl.INVALID_VALUE)
        source, target = self.region(box), other.region(other_box)
        require(source.buffer is not target.buffer or not source.box.overlaps(target.box), cl.MEM_COPY_OVERLAP)
        work: Work = Copy(self, box, other, other_box)
        if _is_for_a_kernel(scheduler, box):
            here, there = box.moved(self.address_on(scheduler)), other_box.moved(other.address_on(scheduler))
            work = DeviceCopy(here, there, held=(self, other))
        return work.touching(reads=[source], replaces=[target])

    def fill(self, scheduler: Scheduler, box: Box, pattern: bytes) -> Work:
        require(box.end <= self.size and box.offset % len(pattern) == box.width % len(pattern) == 0, cl.INVALID_VALUE)
        work: Work = Fill(self, box, pattern)
        if _is_for_a_kernel(scheduler, box) and not box.has_gaps:
            work = DeviceFill(box.moved(self.address_on(scheduler)), pattern, held=self)
        return work.touching(replaces=[self.region(box)])

    def map(self, box: Box, flags: int) -> tuple[int, Work]:
        """Returns where a range will be mapped, and the work that brings it there.

        The caller then calls `note_mapping`.
        """
        self._check_range(box)
        invalidates = flags == cl.MAP_WRITE_INVALIDATE_REGION
        require(invalidates or not flags & ~(cl.MAP_READ | cl.MAP_WRITE), cl.INVALID_VALUE)
        self._check_host_access(flags & cl.MAP_READ, flags & _MAP_FOR_WRITING)
        copy, region = self._host_copy(), self.region(box)
        pointer, host_box = copy.pointer + region.box.offset, box.moved(-box.offset)
        if invalidates:
            return pointer, Migration([(copy.discard, span) for span in region.box.spans()], Uses(), held=self)
        return pointer, Copy(self, box, self._host_memory(box, pointer, host_box), host_box).touching(reads=[region])

    def note_mapping(self, pointer: int, box: Box, flags: int) -> None:
        self.mappings.append((pointer, box, flags))
        self._host_copy().mapped.append(self.region(box).box)

    def unmap(self, pointer: int) -> Work | None:
        for mapping in self.mappings:
            if mapping[0] == pointer:
                self.mappings.remove(mapping)
                _, box, flags = mapping
                region, host_box = self.region(box), box.moved(-box.offset)
                self._host_copy().mapped.remove(region.box)
                if flags == cl.MAP_READ:
                    return None
                work = _Unmapping(self._host_memory(box, pointer, host_box), host_box, self, box)
                # What the host did not overwrite came from the buffer, and is no better for the journey.
                kept = [] if flags == cl.MAP_WRITE_INVALIDATE_REGION else [region]
                return work.touching(reads=kept, replaces=[region])
        raise Error(cl.INVALID_VALUE)


class Buffer(MemoryObject):
    @classmethod
    def create(cls, context: Context, flags: int, size: int, host_pointer: int) -> Buffer:
        check_flags(flags)
        require(0 < size <= max(max_allocation(device.soc) for device in context.devices), cl.INVALID_BUFFER_SIZE)
        check_host_pointer(flags, host_pointer)
        buffer = cls(context, flags or cl.MEM_READ_WRITE, size, new_storage(context, size))
        buffer.start_from(host_pointer)
        return buffer

    def flags_of_part(self, flags: int) -> int:
        """Checks the flags of a sub-buffer or an image that is made from it, and adds those that it passes on."""
        check_flags(flags, _KERNEL_ACCESS | _HOST_ACCESS)
        if self.flags & (cl.MEM_WRITE_ONLY | cl.MEM_READ_ONLY):
            require(not flags & _KERNEL_ACCESS & ~self.flags, cl.INVALID_VALUE)
        if self.flags & _HOST_ACCESS:
            require(not flags & (cl.MEM_HOST_WRITE_ONLY | cl.MEM_HOST_READ_ONLY) & ~self.flags, cl.INVALID_VALUE)
        for group in (_KERNEL_ACCESS, _HOST_ACCESS, _HOST_POINTER):
            if not flags & group:
                flags |= self.flags & group
        return flags

    def sub_buffer(self, flags: int, origin: int, size: int) -> Buffer:
        require(not self.parent, cl.INVALID_MEM_OBJECT)
        flags = self.flags_of_part(flags)
        require(size, cl.INVALID_BUFFER_SIZE)
        require(origin + size <= self.size, cl.INVALID_VALUE)
        require(origin % ALIGNMENT == 0, cl.MISALIGNED_SUB_BUFFER_OFFSET)
        part = Buffer(self.context, flags, size, self.storage, self, origin)
        part.host_pointer = self.host_pointer and self.host_pointer + origin
        return part


def migration(buffers: Sequence[MemoryObject], flags: int) -> Work:
    require(not flags & ~(cl.MIGRATE_MEM_OBJECT_HOST | cl.MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED), cl.INVALID_VALUE)
    regions = [buffer.region() for buffer in buffers]
    copies = [(root.host_copy, span) for root, box in regions if root.host_copy for span in root.host_copy.spans(box)]
    stored = [(root.storage, (box.offset, box.end)) for root, box in regions]
    placed = () if flags & cl.MIGRATE_MEM_OBJECT_HOST else regions
    moves: Sequence[Move]
    if flags & cl.MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED:
        moves = [(copy.discard, span) for copy, span in copies] + [(each.discard, span) for each, span in stored]
        return Migration(moves, Uses(written=regions, placed=placed), held=buffers)
    if flags & cl.MIGRATE_MEM_OBJECT_HOST:
        moves = [(copy.to_host, span) for copy, span in copies] + [(each.fetch, span) for each, span in stored]
        return Migration(moves, Uses(needed=regions), held=buffers).touching(reads=regions)
    moves = [(copy.to_device, span) for copy, span in copies]
    return Migration(moves, Uses(needed=regions, placed=placed), held=buffers)
