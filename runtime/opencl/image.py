"""Images. One is a memory object with a format and a shape, and each command on it becomes one on a box of bytes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from oclfpga.backend.images import FORMATS, ORDERS, TYPES, Description, largest_sides
from oclfpga.backend.protocol import MAX_GROUP_SIZE, max_allocation
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.buffer import Buffer, MemoryObject, check_flags, check_host_pointer
from oclfpga.runtime.opencl.context import Context
from oclfpga.runtime.opencl.objects import Error, require
from oclfpga.runtime.opencl.storage import Storage, new_storage
from oclfpga.runtime.opencl.transfers import Box

if TYPE_CHECKING:
    from oclfpga.runtime.opencl.scheduler import Scheduler

# Each kind's type in OpenCL C.
KINDS = {
    cl.MEM_OBJECT_IMAGE1D: "image1d_t",
    cl.MEM_OBJECT_IMAGE1D_BUFFER: "image1d_buffer_t",
    cl.MEM_OBJECT_IMAGE1D_ARRAY: "image1d_array_t",
    cl.MEM_OBJECT_IMAGE2D: "image2d_t",
    cl.MEM_OBJECT_IMAGE2D_ARRAY: "image2d_array_t",
    cl.MEM_OBJECT_IMAGE3D: "image3d_t",
}
_ARRAYS = (cl.MEM_OBJECT_IMAGE1D_ARRAY, cl.MEM_OBJECT_IMAGE2D_ARRAY)
_WITH_SLICES = (*_ARRAYS, cl.MEM_OBJECT_IMAGE3D)
_WITH_ROWS = (cl.MEM_OBJECT_IMAGE2D, cl.MEM_OBJECT_IMAGE2D_ARRAY, cl.MEM_OBJECT_IMAGE3D)


class Format(NamedTuple):
    order: int
    type: int

    def check(self) -> None:
        """Tells a format that OpenCL defines and the device lacks from one that is nonsense."""
        if self not in FORMATS:
            is_packed = cl.UNORM_SHORT_565 <= self.type <= cl.UNORM_INT_101010
            is_defined = (
                cl.R <= self.order <= cl.ABGR and self.order not in ORDERS and (is_packed or self.type in TYPES)
            )
            is_defined &= is_packed == (self.order in (cl.RGB, cl.RGBx))
            raise Error(cl.IMAGE_FORMAT_NOT_SUPPORTED if is_defined else cl.INVALID_IMAGE_FORMAT_DESCRIPTOR)

    @property
    def pixel_bytes(self) -> int:
        return len(ORDERS[self.order].stored) * TYPES[self.type].size

    def pixel(self, colour: bytes) -> bytes:
        """Converts four floats or integers as `write_image` does."""
        import numpy as np

        type = TYPES[self.type]
        given = np.frombuffer(colour, {"f": "<f4", "i": "<i4", "ui": "<u4"}[type.function])
        values = given[["xyzw".index(component) for component in ORDERS[self.order].stored]]
        with np.errstate(all="ignore"):
            if type.function == "f" and not type.scale:
                return values.astype(f"<f{type.size}").tobytes()
            if type.scale:
                values = np.rint(np.nan_to_num(values * np.float32(type.scale)))
        stored = np.iinfo(np.dtype(f"<{'u' if type.stored[0] == 'u' else 'i'}{type.size}"))
        return values.clip(stored.min, stored.max).astype(stored.dtype).tobytes()


class Shape(NamedTuple):
    """The sizes of a `cl_image_desc`."""

    kind: int
    width: int
    height: int = 0
    depth: int = 0
    layers: int = 0
    row_pitch: int = 0
    slice_pitch: int = 0

    def tidied(self) -> Shape:
        """Puts 0 for each size that its kind does not have."""
        return self._replace(
            height=self.height * (self.kind in _WITH_ROWS),
            depth=self.depth * (self.kind == cl.MEM_OBJECT_IMAGE3D),
            layers=self.layers * (self.kind in _ARRAYS),
            slice_pitch=self.slice_pitch * (self.kind in _WITH_SLICES),
        )

    @property
    def sides(self) -> tuple[int, ...]:
        """The limit of each of the three coordinates. An array's layers follow its other sides."""
        rows = [self.height] * (self.kind in _WITH_ROWS)
        slices = [self.layers if self.kind in _ARRAYS else self.depth] * (self.kind in _WITH_SLICES)
        return (self.width, *rows, *slices, 1, 1)[:3]

    @property
    def size(self) -> int:
        return self.slice_pitch * (self.layers or self.depth) or self.row_pitch * (self.height or 1)


class Image(MemoryObject):
    def __init__(
        self, context: Context, flags: int, format: Format, shape: Shape, storage: Storage, buffer: Buffer | None
    ) -> None:
        """`shape` has its pitches filled in. The pixels are in `buffer`, if there is one."""
        parent, origin = (buffer.parent or buffer, buffer.origin) if buffer else (None, 0)
        super().__init__(context, flags, shape.size, storage, parent, origin)
        self.format, self.shape, self.buffer = format, shape, buffer

    @classmethod
    def create(
        cls, context: Context, flags: int, format: Format, shape: Shape, host_pointer: int, buffer: Buffer | None = None
    ) -> Image:
        check_flags(flags)
        format.check()
        require(shape.kind in KINDS, cl.INVALID_IMAGE_DESCRIPTOR)
        require(not buffer or shape.kind != cl.MEM_OBJECT_IMAGE2D, cl.INVALID_OPERATION)  # optional, and left out
        require(bool(buffer) == (shape.kind == cl.MEM_OBJECT_IMAGE1D_BUFFER), cl.INVALID_IMAGE_DESCRIPTOR)
        shape = shape.tidied()
        roomiest = max((device.soc for device in context.devices), key=max_allocation)
        limits = zip(shape.sides, largest_sides(roomiest)[KINDS[shape.kind]], strict=False)
        require(all(0 < side <= limit for side, limit in limits), cl.INVALID_IMAGE_SIZE)
        check_host_pointer(flags, host_pointer)
        require(host_pointer or buffer or not (shape.row_pitch or shape.slice_pitch), cl.INVALID_IMAGE_DESCRIPTOR)
        shape = _with_pitches(shape, format.pixel_bytes)
        require(shape.size <= (buffer.size if buffer else max_allocation(roomiest)), cl.INVALID_IMAGE_SIZE)
        if buffer:
            require(buffer.context is context, cl.INVALID_IMAGE_DESCRIPTOR)
            image = cls(context, buffer.flags_of_part(flags), format, shape, buffer.storage, buffer)
            image.host_pointer = buffer.host_pointer
        else:
            spare = MAX_GROUP_SIZE * format.pixel_bytes  # for reads past a row's end
            image = cls(
                context, flags or cl.MEM_READ_WRITE, format, shape, new_storage(context, shape.size + spare), None
            )
            image.start_from(host_pointer)
        return image

    def argument_on(self, scheduler: Scheduler) -> bytes:
        """What a kernel is given."""
        whole = self.box((0, 0, 0), self.shape.sides)
        pitches = (pitch // self.format.pixel_bytes for pitch in (whole.row_pitch, whole.slice_pitch))
        return Description._make((self.address_on(scheduler), *self.shape.sides, *pitches, *self.format)).to_bytes()

    def box(self, origin: Sequence[int], region: Sequence[int]) -> Box:
        """Finds the bytes of some pixels."""
        ranges = zip(origin, region, self.shape.sides, strict=True)
        require(all(count and start + count <= side for start, count, side in ranges), cl.INVALID_VALUE)
        box = self.host_box(region, self.shape.row_pitch, self.shape.slice_pitch)
        return box.moved(origin[0] * self.format.pixel_bytes + origin[1] * box.row_pitch + origin[2] * box.slice_pitch)

    def host_box(self, region: Sequence[int], row_pitch: int = 0, slice_pitch: int = 0) -> Box:
        """Lays some of its pixels out in other memory. A pitch of 0 stands for the smallest one."""
        width, height, depth = region[0] * self.format.pixel_bytes, region[1], region[2]
        row_pitch = row_pitch or width
        if self.shape.kind == cl.MEM_OBJECT_IMAGE1D_ARRAY:  # each layer is one row
            row_pitch, slice_pitch = slice_pitch or row_pitch, 0
        require(not slice_pitch or self.shape.kind in _WITH_SLICES, cl.INVALID_VALUE)
        slice_pitch = slice_pitch or height * row_pitch
        require(row_pitch >= width and slice_pitch >= height * row_pitch, cl.INVALID_VALUE)
        return Box(0, width, height, depth, row_pitch, slice_pitch)


def _with_pitches(shape: Shape, pixel_bytes: int) -> Shape:
    """Checks the pitches, and fills in those that are 0. The device keeps the host's, so a mapping has them too."""
    row = shape.row_pitch or shape.width * pixel_bytes
    require(row >= shape.width * pixel_bytes and row % pixel_bytes == 0, cl.INVALID_IMAGE_DESCRIPTOR)
    least = row * (shape.height or 1) * (shape.kind in _WITH_SLICES)
    slice = shape.slice_pitch or least
    require(slice >= least and slice % row == 0, cl.INVALID_IMAGE_DESCRIPTOR)
    return shape._replace(row_pitch=row, slice_pitch=slice)
