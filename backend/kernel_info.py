"""What the compiler tells the firmware and the runtime about the device C that it made.

Each kernel has one entry point, which runs `count` work-groups from number `first`, x fastest:

    void ENTRY(const ocl_range *range, const void *arguments, void *state, uint32_t first, uint32_t count);

`arguments` is the kernel's argument block, aligned to 128 bytes. `state` is this core's own memory for what
work-items keep across barriers, aligned likewise. `__local` variables start at `OCL_LOCAL_BASE`.
"""

from dataclasses import dataclass, field
from enum import Enum

Known = tuple[tuple[int, int, int], ...]  # of images and samplers: a parameter's number, a word's, and its value


@dataclass(frozen=True)
class ArgumentInfo:
    name: str
    type_name: str
    space: str  # "private" is by value; "global", "constant" and "local" are addresses
    offset: int  # in the argument block
    size: int
    const: bool = False
    volatile: bool = False
    restrict: bool = False
    opaque: str = ""  # "sampler_t" or an image type, under whatever name it was declared
    access: str = ""  # of an image: "read_only" or "write_only"
    may_be_written: bool = field(default=True, compare=False)  # the memory that it points to, whatever its type says

    @property
    def is_input(self) -> bool:
        return self.const or self.space == "constant" or self.access == "read_only"


@dataclass(frozen=True)
class ScalarRegion:
    """Code between barriers that does not run on the lanes, though the SoC has them."""

    line: int  # of the barrier before it, or of the kernel
    reason: str


class Slow(Enum):
    """The kinds of slow code that the compiler remarks on."""

    ATOMIC = "atomic"
    CLAMP = "clamp"
    DIVERGENCE = "divergence"
    DIVISION = "division"
    DOUBLE = "double"
    EDGE = "edge"  # a gather, but only in the vectors at an edge
    GATHER = "gather"
    LIBRARY = "library"
    ONE_BY_ONE = "one_by_one"
    SOFT_FLOAT = "soft_float"
    STRIDE = "stride"


@dataclass(frozen=True)
class KernelInfo:
    name: str
    entry: str
    arguments: tuple[ArgumentInfo, ...]
    argument_bytes: int
    local_bytes: int  # of its own variables; `__local` arguments go after them
    state_bytes: int  # for each work-item of a group
    # A kernel that never observes its group ignores the user's local size. The launcher then puts a tile of
    # its own choice in `range->local_size`, best a multiple of `block`, and rounds `num_groups` up.
    observes_group: bool
    block: tuple[int, int, int]  # work-items that run in lock step
    block_reason: str
    required_group_size: tuple[int, int, int] | None
    attributes: str
    uses_printf: bool
    uses_float: bool
    # Built for `--check`, the bytes that each shadow covers. The argument block then ends with an `ocl_check *`.
    check_grain: int = 0
    may_spin: bool = True  # it may wait in a loop for another work-group
    uses_lanes: bool = False  # in one region at least
    lane_gain: float = 1.0  # an estimate of how many times as fast they make a core
    scalar_regions: tuple[ScalarRegion, ...] = ()
    remarks: dict[str, tuple[str, ...]] = field(default_factory=dict, compare=False)  # each `Slow`'s `file:line`s
    uneven_groups: bool = False  # the local size need not divide the range


@dataclass(frozen=True)
class Specialisation:
    """A kernel, with what one launch tells of it that is worth compiling it again for."""

    kernel: str
    known: Known
    group_size: tuple[int, int, int] | None


@dataclass(frozen=True)
class DeviceCode:
    """One C file. It is tuned to one SoC, and builds for any."""

    source: str
    kernels: tuple[KernelInfo, ...]
