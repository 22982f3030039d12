"""What to say of a name that is not declared. Some are not misspelt, but come from another language or version."""

import re
from collections.abc import Iterable

from ..diagnostics import suggestion
from ..types import OPENCL3_CONSTANTS, OPENCL3_TYPES
from .overloads import integer, is_builtin
from .table import SPACE_QUERIES

_STDINT = re.compile(r"(u?)int(8|16|32|64)_t")
_OPENCL3_WORDS = {*OPENCL3_TYPES, *OPENCL3_CONSTANTS, *SPACE_QUERIES, "generic", "ATOMIC_VAR_INIT"}
_LEFT_OUT = re.compile(r"\w*sub_group\w*|enqueue_kernel|queue_t|clk_event_t|ndrange_\w+|atomic_(u?long|double|half)")

_WAY_ROUND = "this device runs one kernel at a time, so pass the data in a buffer, or join the kernels"
_FPGA_STREAMS = {
    r"channel|(read|write)_channel(_nb)?_(intel|altera)|CLK_CHANNEL_MEM_FENCE": "Intel's channels",
    r"pipe|(read|write)_pipe(_block)?|reserve_id_t|(reserve|commit)_(read|write)_pipe": "Xilinx's and OpenCL's pipes",
}


def advice(name: str, candidates: Iterable[str]) -> str:
    """Returns a hint to end the message about an undeclared name with, or "" if there is none."""
    if match := _STDINT.fullmatch(name):
        return f"; OpenCL C calls it '{integer(int(match[2]) // 8, signed=not match[1])}'"
    for pattern, streams in _FPGA_STREAMS.items():
        if re.fullmatch(pattern, name):
            return f"; {streams} are not supported: {_WAY_ROUND}"
    if (is_builtin(name, opencl3=True) and not is_builtin(name)) or name in _OPENCL3_WORDS:
        return "; that needs the build option -cl-std=CL3.0"
    if _LEFT_OUT.fullmatch(name):
        return "; this device does not have that optional part of OpenCL C"
    return suggestion(name, candidates)
