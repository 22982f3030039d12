"""The C calls on images and samplers."""

import struct
from typing import NamedTuple

from oclfpga.backend.images import FORMATS
from oclfpga.runtime.icd.calls import Uint, entry, load_bytes, load_words, store, uint, words
from oclfpga.runtime.icd.commands import Order, check_context
from oclfpga.runtime.icd.objects import load_properties, with_properties
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.buffer import Buffer, check_flags
from oclfpga.runtime.opencl.context import Context
from oclfpga.runtime.opencl.image import KINDS, Format, Image, Shape
from oclfpga.runtime.opencl.objects import Error, require
from oclfpga.runtime.opencl.queue import Queue
from oclfpga.runtime.opencl.sampler import Sampler
from oclfpga.runtime.opencl.transfers import Box

_FORMAT = struct.Struct("2I")
_DESCRIPTOR = struct.Struct("I6Q2IQ")
_COLOUR_BYTES = 16


class Pixels(NamedTuple):
    """Pointers to an origin and a region."""

    origin: int
    region: int

    @property
    def sides(self) -> tuple[int, ...]:
        return load_words(self.region, 3)

    def within(self, image: Image) -> Box:
        return image.box(load_words(self.origin, 3), self.sides)


class HostPixels(NamedTuple):
    row_pitch: int
    slice_pitch: int
    pointer: int

    def box(self, image: Image, pixels: Pixels) -> Box:
        return image.host_box(pixels.sides, self.row_pitch, self.slice_pitch)


def _format(pointer: int) -> Format:
    require(pointer, cl.INVALID_IMAGE_FORMAT_DESCRIPTOR)
    return Format(*_FORMAT.unpack(load_bytes(pointer, _FORMAT.size)))


@entry("clGetSupportedImageFormats")
def list_formats(context: Context, flags: int, kind: Uint, capacity: Uint, pointer: int, count_pointer: int) -> None:
    check_flags(flags & ~cl.MEM_KERNEL_READ_AND_WRITE)
    require(kind in KINDS and (capacity or not pointer), cl.INVALID_VALUE)
    formats = [] if flags & cl.MEM_KERNEL_READ_AND_WRITE else FORMATS
    store(pointer, b"".join(_FORMAT.pack(*format) for format in formats[:capacity]))
    store(count_pointer, uint(len(formats)))


@entry("clCreateImage")
def create(context: Context, flags: int, format: int, descriptor: int, host_pointer: int) -> Image:
    require(descriptor, cl.INVALID_IMAGE_DESCRIPTOR)
    *sizes, mip_levels, samples, handle = _DESCRIPTOR.unpack(load_bytes(descriptor, _DESCRIPTOR.size))
    require(not mip_levels and not samples, cl.INVALID_IMAGE_DESCRIPTOR)
    try:
        buffer = Buffer.of(handle) if handle else None
    except Error:
        raise Error(cl.INVALID_IMAGE_DESCRIPTOR) from None
    return Image.create(context, flags, _format(format), Shape(*sizes), host_pointer, buffer)


@entry("clCreateImageWithProperties")
def create_from_list(context: Context, properties: int, flags: int, format: int, descriptor: int, host: int) -> Image:
    return with_properties(properties, lambda: create(context, flags, format, descriptor, host))


@entry("clCreateImage2D")
def create_2d(context: Context, flags: int, format: int, width: int, height: int, pitch: int, pointer: int) -> Image:
    return _create_as_in_1_1(context, flags, format, Shape(cl.MEM_OBJECT_IMAGE2D, width, height, 0, 0, pitch), pointer)


@entry("clCreateImage3D")
def create_3d(context: Context, flags: int, format: int, x: int, y: int, z: int, host: HostPixels) -> Image:
    require(z > 1, cl.INVALID_IMAGE_SIZE)
    shape = Shape(cl.MEM_OBJECT_IMAGE3D, x, y, z, 0, host.row_pitch, host.slice_pitch)
    return _create_as_in_1_1(context, flags, format, shape, host.pointer)


def _create_as_in_1_1(context: Context, flags: int, format: int, shape: Shape, host_pointer: int) -> Image:
    """OpenCL 1.1 had no descriptors, so a wrong pitch was a wrong size."""
    try:
        return Image.create(context, flags, _format(format), shape, host_pointer)
    except Error as error:
        raise Error(cl.INVALID_IMAGE_SIZE if error.code == cl.INVALID_IMAGE_DESCRIPTOR else error.code) from None


@entry("clCreateSampler")
def create_sampler(context: Context, is_normalised: Uint, addressing: Uint, filter: Uint) -> Sampler:
    return Sampler(context, is_normalised, addressing, filter)


@entry("clCreateSamplerWithProperties")
def create_sampler_from_list(context: Context, properties: int) -> Sampler:
    return Sampler.with_properties(context, load_properties(properties))


@entry("clEnqueueReadImage")
def read(queue: Queue, image: Image, blocking: Uint, pixels: Pixels, host: HostPixels, order: Order) -> None:
    check_context(queue, image)
    work = image.to_host(pixels.within(image), host.pointer, host.box(image, pixels))
    order.enqueue(queue, cl.COMMAND_READ_IMAGE, work, blocking)


@entry("clEnqueueWriteImage")
def write(queue: Queue, image: Image, blocking: Uint, pixels: Pixels, host: HostPixels, order: Order) -> None:
    check_context(queue, image)
    work = image.from_host(pixels.within(image), host.pointer, host.box(image, pixels))
    order.enqueue(queue, cl.COMMAND_WRITE_IMAGE, work, blocking)


@entry("clEnqueueCopyImage")
def copy(queue: Queue, source: Image, target: Image, source_origin: int, pixels: Pixels, order: Order) -> None:
    check_context(queue, source, target)
    require(source.format == target.format, cl.IMAGE_FORMAT_MISMATCH)
    source_box = pixels._replace(origin=source_origin).within(source)
    work = source.to_buffer(queue.scheduler, source_box, target, pixels.within(target))
    order.enqueue(queue, cl.COMMAND_COPY_IMAGE, work)


@entry("clEnqueueCopyImageToBuffer")
def copy_to_buffer(queue: Queue, image: Image, buffer: Buffer, pixels: Pixels, offset: int, order: Order) -> None:
    check_context(queue, image, buffer)
    require(image.buffer is not buffer, cl.INVALID_MEM_OBJECT)
    work = image.to_buffer(queue.scheduler, pixels.within(image), buffer, image.host_box(pixels.sides).moved(offset))
    order.enqueue(queue, cl.COMMAND_COPY_IMAGE_TO_BUFFER, work)


@entry("clEnqueueCopyBufferToImage")
def copy_from_buffer(queue: Queue, buffer: Buffer, image: Image, offset: int, pixels: Pixels, order: Order) -> None:
    check_context(queue, buffer, image)
    require(image.buffer is not buffer, cl.INVALID_MEM_OBJECT)
    work = buffer.to_buffer(queue.scheduler, image.host_box(pixels.sides).moved(offset), image, pixels.within(image))
    order.enqueue(queue, cl.COMMAND_COPY_BUFFER_TO_IMAGE, work)


@entry("clEnqueueFillImage")
def fill(queue: Queue, image: Image, colour: int, pixels: Pixels, order: Order) -> None:
    check_context(queue, image)
    require(colour, cl.INVALID_VALUE)
    work = image.fill(queue.scheduler, pixels.within(image), image.format.pixel(load_bytes(colour, _COLOUR_BYTES)))
    order.enqueue(queue, cl.COMMAND_FILL_IMAGE, work)


@entry("clEnqueueMapImage")
def map_image(
    queue: Queue, image: Image, blocking: Uint, flags: int, pixels: Pixels, row: int, slice: int, order: Order
) -> int:
    """`row` and `slice` point to where the pitches go."""
    check_context(queue, image)
    require(row and (slice or not image.shape.slice_pitch), cl.INVALID_VALUE)
    box = pixels.within(image)
    pointer, work = image.map(box, flags)
    order.enqueue(queue, cl.COMMAND_MAP_IMAGE, work, blocking)
    image.note_mapping(pointer, box, flags)
    store(row, words(image.shape.row_pitch))
    store(slice, words(image.shape.slice_pitch))
    return pointer
