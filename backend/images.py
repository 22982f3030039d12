"""What the driver and the kernels agree on about images: the formats, and the words of an image argument."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from oclfpga.backend.kernel_info import ArgumentInfo, Known
from oclfpga.backend.protocol import WORD, max_allocation
from oclfpga.frontend.image_constants import CONSTANTS
from oclfpga.hw.soc import Soc


class Description(NamedTuple):
    """An image as a kernel receives it. An array's layers are its last side, and pitches count pixels."""

    address: int
    width: int
    height: int
    depth: int
    row_pitch: int
    slice_pitch: int
    order: int
    type: int

    def to_bytes(self) -> bytes:
        return _WORDS.pack(*self)

    @classmethod
    def of(cls, argument: bytes) -> "Description":
        return cls._make(_WORDS.unpack(argument))


_WORDS = struct.Struct(f"<{len(Description._fields)}I")


def known_from(arguments: Sequence[ArgumentInfo], values: Sequence[bytes | int]) -> Known:
    """Picks the words of a launch's arguments that its kernel may be specialised for: formats and samplers."""
    format = tuple(map(Description._fields.index, ("order", "type")))
    return tuple(
        (number, word, WORD.unpack_from(value, word * WORD.size)[0])
        for number, (argument, value) in enumerate(zip(arguments, values, strict=True))
        if argument.opaque and isinstance(value, bytes)
        for word in (format if argument.access else (0,))
    )


class Misuse(IntEnum):
    """What `run --check` finds wrong with a call on an image. OpenCL leaves the result of each undefined."""

    READ_OUTSIDE = 0
    WRITE_OUTSIDE = 1
    CHANNEL_TYPE = 2
    SAMPLER = 3


class ChannelType(NamedTuple):
    name: str  # less `CL_` or `CLK_`
    stored: str  # the type of OpenCL C that holds one channel
    size: int
    function: str  # the end of the name of the `read_image` and `write_image` that suit it
    scale: int = 0  # of a normalised type, the number that stands for 1.0


def _by_value(*types: ChannelType) -> dict[int, ChannelType]:
    return {CONSTANTS[f"CLK_{type.name}"]: type for type in types}


TYPES = _by_value(
    ChannelType("SNORM_INT8", "char", 1, "f", 127),
    ChannelType("SNORM_INT16", "short", 2, "f", 32767),
    ChannelType("UNORM_INT8", "uchar", 1, "f", 255),
    ChannelType("UNORM_INT16", "ushort", 2, "f", 65535),
    ChannelType("SIGNED_INT8", "char", 1, "i"),
    ChannelType("SIGNED_INT16", "short", 2, "i"),
    ChannelType("SIGNED_INT32", "int", 4, "i"),
    ChannelType("UNSIGNED_INT8", "uchar", 1, "ui"),
    ChannelType("UNSIGNED_INT16", "ushort", 2, "ui"),
    ChannelType("UNSIGNED_INT32", "uint", 4, "ui"),
    ChannelType("HALF_FLOAT", "half", 2, "f"),
    ChannelType("FLOAT", "float", 4, "f"),
)


class ChannelOrder(NamedTuple):
    name: str
    stored: str  # which of a colour's components each channel holds
    read: str  # where each component of a colour comes from: a channel, 0 or 1


ORDERS = {
    CONSTANTS[f"CLK_{order.name}"]: order
    for order in (
        ChannelOrder("R", "x", "x001"),
        ChannelOrder("A", "w", "000x"),
        ChannelOrder("RG", "xy", "xy01"),
        ChannelOrder("RA", "xw", "x00y"),
        ChannelOrder("RGBA", "xyzw", "xyzw"),
        ChannelOrder("BGRA", "zyxw", "zyxw"),
        ChannelOrder("ARGB", "wxyz", "yzwx"),
        ChannelOrder("INTENSITY", "x", "xxxx"),
        ChannelOrder("LUMINANCE", "x", "xxx1"),
    )
}


def _is_allowed(order: ChannelOrder, type: ChannelType) -> bool:
    """Applies table 5.6 of the OpenCL 1.2 specification."""
    if order.name in ("INTENSITY", "LUMINANCE"):
        return type.function == "f"
    return type.size == 1 or order.name not in ("BGRA", "ARGB")


FORMATS = [(order, type) for order in ORDERS for type in TYPES if _is_allowed(ORDERS[order], TYPES[type])]


def largest_sides(soc: Soc) -> dict[str, tuple[int, ...]]:
    """The limits of each type of image. A buffer's is the most of the widest pixels that can be allocated."""
    flat, deep = 16384, 2048
    return {
        "image1d_t": (flat,),
        "image1d_buffer_t": (max_allocation(soc) // 16,),
        "image1d_array_t": (flat, deep),
        "image2d_t": (flat, flat),
        "image2d_array_t": (flat, flat, deep),
        "image3d_t": (deep, deep, deep),
    }
