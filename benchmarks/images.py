"""A 3 x 3 filter through `read_imagef`, against the same filter on a buffer."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pyopencl as cl
from numpy.lib.stride_tricks import sliding_window_view

from oclfpga.hw.boards.description import Board
from oclfpga.hw.soc import Soc
from oclfpga.runtime.in_process import cycles, queue_on
from oclfpga.runtime.links.rtl import RtlLink

from .tables import Table
from .workload import Inputs, source

WIDTH, HEIGHT = 160, 120
DEFAULT = Soc()
COORDINATES = ("integers", "floats")


@dataclass(frozen=True)
class Format:
    order: str
    type: str
    pixel: str  # its type in a buffer

    def __str__(self) -> str:
        return f"CL_{self.order}, CL_{self.type}"


FORMATS = (
    Format("R", "FLOAT", "float"),
    Format("RGBA", "FLOAT", "float4"),
    Format("R", "UNORM_INT8", "uchar"),
    Format("RGBA", "UNORM_INT8", "uchar4"),
)


def images(soc: Soc = DEFAULT, board: Board | None = None) -> Table:
    yield "format", "buffer, cycles", *(f"image at {each}, times the buffer" for each in COORDINATES)
    for format in FORMATS:
        buffer, *on_image = (filter_cycles(format, soc, board, each) for each in (None, *COORDINATES))
        yield str(format), f"{buffer:,}", *(f"{image / buffer:.2f}" for image in on_image)


def filter_cycles(format: Format, soc: Soc, board: Board | None, coordinates: str | None, height: int = HEIGHT) -> int:
    """Runs the filter on a simulator of its own, and checks the result. With no `coordinates`, it is on a buffer."""
    shape, is_float = (height, WIDTH, len(format.order)), format.type == "FLOAT"
    pixels = Inputs().floats(*shape) if is_float else Inputs().integers(np.uint8, 256, *shape)
    windows = sliding_window_view(np.pad(pixels, ((1, 1), (1, 1), (0, 0)), mode="edge"), (3, 3), axis=(0, 1))
    answer, result = (windows * np.outer([1, 2, 1], [1, 2, 1]) / 16).sum(axis=(3, 4)), np.zeros_like(pixels)
    with closing(RtlLink(board.with_memory(soc) if board else soc, board=board)) as link:
        queue = queue_on(link, "rtl")
        context, flags, size = queue.context, cl.mem_flags.COPY_HOST_PTR, (WIDTH, height)
        program = cl.Program(context, source("images")).build()
        if coordinates:
            kind = cl.ImageFormat(getattr(cl.channel_order, format.order), getattr(cl.channel_type, format.type))
            images = [cl.create_image(context, flags, kind, size, hostbuf=each) for each in (pixels, result)]
            event = cl.Kernel(program, f"filter_at_{coordinates}")(queue, size, None, *images)
            cl.enqueue_copy(queue, result, images[1], origin=(0, 0), region=size)
        else:
            buffers = [cl.Buffer(context, flags, hostbuf=each) for each in (pixels, result)]
            event = cl.Kernel(program, f"filter_{format.pixel}")(queue, size, None, *buffers, *np.int32(size))
            cl.enqueue_copy(queue, result, buffers[1])
        np.testing.assert_allclose(result, answer, rtol=0, atol=1e-6 if is_float else 0.501)
        return cycles(event)
