"""The C calls on command queues."""

from typing import NamedTuple

from oclfpga.runtime.icd.calls import WORD, Handles, Uint, entry, load_bytes, load_words, store
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.buffer import Buffer, MemoryObject, migration
from oclfpga.runtime.opencl.event import Event
from oclfpga.runtime.opencl.kernel import Kernel
from oclfpga.runtime.opencl.objects import Error, require
from oclfpga.runtime.opencl.queue import Queue
from oclfpga.runtime.opencl.transfers import Box
from oclfpga.runtime.opencl.work import Work


class Order(NamedTuple):
    """The wait list and the event, with which every command ends."""

    length: Uint
    wait_list: int
    event_pointer: int

    def awaited(self) -> list[Event]:
        try:
            return Handles(self.length, self.wait_list).objects(Event) if self.length or self.wait_list else []
        except Error:
            raise Error(cl.INVALID_EVENT_WAIT_LIST) from None

    def enqueue(self, queue: Queue, command_type: int, work: Work | None = None, blocking: int = 0) -> None:
        event = queue.enqueue(command_type, work, self.awaited())
        if blocking:
            queue.block_on(event)
        if self.event_pointer:
            event.retain()
            store(self.event_pointer, WORD.pack(event.handle))


class Rectangles(NamedTuple):
    """One region in two layouts. The buffer, or the source, comes first."""

    first_origin: int
    second_origin: int
    region: int
    first_row_pitch: int
    first_slice_pitch: int
    second_row_pitch: int
    second_slice_pitch: int

    def boxes(self) -> tuple[Box, Box]:
        region = load_words(self.region, 3)
        return (
            Box.at(load_words(self.first_origin, 3), region, self.first_row_pitch, self.first_slice_pitch),
            Box.at(load_words(self.second_origin, 3), region, self.second_row_pitch, self.second_slice_pitch),
        )


def check_context(queue: Queue, *buffers: MemoryObject) -> None:
    for buffer in buffers:
        require(buffer.context is queue.context, cl.INVALID_CONTEXT)


@entry("clFlush")
def flush(queue: Queue) -> None:
    queue.scheduler.flush()


@entry("clFinish")
def finish(queue: Queue) -> None:
    queue.finish()


@entry("clEnqueueReadBuffer")
def read(queue: Queue, buffer: Buffer, blocking: Uint, offset: int, size: int, pointer: int, order: Order) -> None:
    check_context(queue, buffer)
    order.enqueue(queue, cl.COMMAND_READ_BUFFER, buffer.to_host(Box(offset, size), pointer, Box(0, size)), blocking)


@entry("clEnqueueWriteBuffer")
def write(queue: Queue, buffer: Buffer, blocking: Uint, offset: int, size: int, pointer: int, order: Order) -> None:
    check_context(queue, buffer)
    order.enqueue(queue, cl.COMMAND_WRITE_BUFFER, buffer.from_host(Box(offset, size), pointer, Box(0, size)), blocking)


@entry("clEnqueueCopyBuffer")
def copy(
    queue: Queue, source: Buffer, target: Buffer, source_offset: int, target_offset: int, size: int, order: Order
) -> None:
    check_context(queue, source, target)
    work = source.to_buffer(queue.scheduler, Box(source_offset, size), target, Box(target_offset, size))
    order.enqueue(queue, cl.COMMAND_COPY_BUFFER, work)


@entry("clEnqueueReadBufferRect")
def read_box(queue: Queue, buffer: Buffer, blocking: Uint, shape: Rectangles, pointer: int, order: Order) -> None:
    check_context(queue, buffer)
    box, host_box = shape.boxes()
    order.enqueue(queue, cl.COMMAND_READ_BUFFER_RECT, buffer.to_host(box, pointer, host_box), blocking)


@entry("clEnqueueWriteBufferRect")
def write_box(queue: Queue, buffer: Buffer, blocking: Uint, shape: Rectangles, pointer: int, order: Order) -> None:
    check_context(queue, buffer)
    box, host_box = shape.boxes()
    order.enqueue(queue, cl.COMMAND_WRITE_BUFFER_RECT, buffer.from_host(box, pointer, host_box), blocking)


@entry("clEnqueueCopyBufferRect")
def copy_box(queue: Queue, source: Buffer, target: Buffer, shape: Rectangles, order: Order) -> None:
    check_context(queue, source, target)
    source_box, target_box = shape.boxes()
    order.enqueue(queue, cl.COMMAND_COPY_BUFFER_RECT, source.to_buffer(queue.scheduler, source_box, target, target_box))


@entry("clEnqueueFillBuffer")
def fill(queue: Queue, buffer: Buffer, pattern: int, pattern_size: int, offset: int, size: int, order: Order) -> None:
    check_context(queue, buffer)
    require(pattern and pattern_size.bit_count() == 1 and pattern_size <= 128, cl.INVALID_VALUE)
    work = buffer.fill(queue.scheduler, Box(offset, size), load_bytes(pattern, pattern_size))
    order.enqueue(queue, cl.COMMAND_FILL_BUFFER, work)


@entry("clEnqueueMapBuffer")
def map_buffer(queue: Queue, buffer: Buffer, blocking: Uint, flags: int, offset: int, size: int, order: Order) -> int:
    check_context(queue, buffer)
    box = Box(offset, size)
    pointer, work = buffer.map(box, flags)
    order.enqueue(queue, cl.COMMAND_MAP_BUFFER, work, blocking)
    buffer.note_mapping(pointer, box, flags)
    return pointer


@entry("clEnqueueUnmapMemObject")
def unmap(queue: Queue, buffer: MemoryObject, pointer: int, order: Order) -> None:
    check_context(queue, buffer)
    queue.check_wait_list(order.awaited())  # a refused call must leave the mapping as it was
    order.enqueue(queue, cl.COMMAND_UNMAP_MEM_OBJECT, buffer.unmap(pointer))


@entry("clEnqueueMigrateMemObjects")
def migrate(queue: Queue, buffers: Handles, flags: int, order: Order) -> None:
    migrating = buffers.required(MemoryObject)
    check_context(queue, *migrating)
    order.enqueue(queue, cl.COMMAND_MIGRATE_MEM_OBJECTS, migration(migrating, flags))


@entry("clEnqueueNDRangeKernel")
def launch(
    queue: Queue, kernel: Kernel, dimensions: Uint, offset: int, global_size: int, local_size: int, order: Order
) -> None:
    require(kernel.program.context is queue.context, cl.INVALID_CONTEXT)
    require(1 <= dimensions <= 3, cl.INVALID_WORK_DIMENSION)
    work = kernel.launch(
        queue,
        load_words(global_size, dimensions) if global_size else (0,) * dimensions,
        load_words(local_size, dimensions) if local_size else None,
        load_words(offset, dimensions) if offset else None,
    )
    order.enqueue(queue, cl.COMMAND_NDRANGE_KERNEL, work)


@entry("clEnqueueTask")
def launch_task(queue: Queue, kernel: Kernel, order: Order) -> None:
    require(kernel.program.context is queue.context, cl.INVALID_CONTEXT)
    order.enqueue(queue, cl.COMMAND_TASK, kernel.launch(queue, (1,), (1,), None))


@entry("clEnqueueMarkerWithWaitList")
def marker(queue: Queue, order: Order) -> None:
    order.enqueue(queue, cl.COMMAND_MARKER)


@entry("clEnqueueBarrierWithWaitList")
def barrier(queue: Queue, order: Order) -> None:
    order.enqueue(queue, cl.COMMAND_BARRIER)


@entry("clEnqueueMarker")
def plain_marker(queue: Queue, event_pointer: int) -> None:
    require(event_pointer, cl.INVALID_VALUE)
    marker(queue, Order(0, 0, event_pointer))


@entry("clEnqueueBarrier")
def plain_barrier(queue: Queue) -> None:
    queue.enqueue(cl.COMMAND_BARRIER, None)


@entry("clEnqueueWaitForEvents")
def barrier_on_events(queue: Queue, events: Handles) -> None:
    queue.enqueue(cl.COMMAND_BARRIER, None, events.required(Event))
