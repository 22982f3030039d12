"""What the passes over one kernel share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from oclfpga.backend.kernel_info import ArgumentInfo
from oclfpga.backend.protocol import aligned
from oclfpga.frontend import tree
from oclfpga.frontend.types import Scalar

from .. import ir
from ..analysis.strides import Strides
from ..ir import Body, Expr, build, intrinsics
from ..ir.operations import Op
from ..ir.workitem import EXTENT, GLOBAL_ID, LOCAL_ID, STATE
from ..lower.layout import Memory
from ..machine import Machine
from ..settings import Settings
from .blocks import Choice, Constraints
from .recompute import Fixed


@dataclass(eq=False)
class Region:
    """All that can run from one barrier, or from the start, to the next ones."""

    number: int
    barrier: ir.Barrier | None  # the one before it
    body: Body  # for one work-item, until `loops.py` makes it the whole group's
    careful: Body | None = None  # on the lanes, the same without guesses, if `body` makes any
    guesses_pay: bool = False  # enough for a vector that has left its block to guess again
    scalar_cycles: float = 0  # estimated for each work-item, on a core that has lanes
    lane_gain: float = 1  # how many times as fast those make it
    for_group: bool = False  # it only steers and counts, so one work-item can do it for all
    choice: Choice = field(default_factory=lambda: Choice((1,), "optimisation is off"))
    next_regions: list[int] = field(default_factory=list)  # that it may leave for
    results: list[ir.Var] = field(default_factory=list)  # in the end, the number of the next region


@dataclass(frozen=True)
class GroupValue:
    """A value kept once for the group. A region reads it before any work-item runs, so that each may write it."""

    name: str
    type: Scalar
    on_entry: ir.Var

    @property
    def address(self) -> ir.GroupField:
        return ir.GroupField(self.type, self.name)


@dataclass(frozen=True)
class RunningResult:
    """What a reduction or a scan has made of the work-items so far."""

    pointer: ir.Var
    identity: Expr
    total: ir.Var | None  # a pointer to where a reduction's result is kept, while the next may begin


@dataclass
class Returns:
    """What a group keeps if some of its work-items may return before a barrier."""

    some_left: GroupValue
    some_stay: GroupValue  # at the end of the present region
    may_empty: list[Region] = field(default_factory=list)  # those whose one exit does not tell whether any stay


class SavedState:
    """The layout of what each work-item keeps in memory across barriers."""

    def __init__(self) -> None:
        self.start = ir.Var(STATE.type, "saved")  # of the present work-item's
        self._end, self._align = 0, 1

    def reserve(self, size: int, align: int) -> Expr:
        """The address of that many bytes among the present work-item's own."""
        return build.add(self.start, self._grow(size, align))

    def pad(self) -> None:
        """Takes in the gap between one work-item's bytes and the next one's, so that no row starts there."""
        self._end = self.size

    def reserve_row(self, size: int) -> Expr:
        """The start of an array with an element for each work-item, as the lanes want. Rows come after `pad`."""
        items = build.binary(Op.MULTIPLY, build.binary(Op.MULTIPLY, EXTENT[0], EXTENT[1]), EXTENT[2])
        return build.index(STATE, build.scale(items, self._grow(size, size)))

    def _grow(self, size: int, align: int) -> int:
        offset = aligned(self._end, align)
        self._end, self._align = offset + size, max(self._align, align)
        return offset

    @property
    def size(self) -> int:
        return aligned(self._end, self._align)


@dataclass(eq=False)
class KernelBuild:
    """A kernel on its way through the passes, each of which fills in more."""

    source: tree.Function
    lowered: ir.Function
    locals: Mapping[Expr, Memory]  # all the program's `__local` variables, by their addresses
    machine: Machine
    settings: Settings

    # From `entry.py`.
    body: Body = field(default_factory=list)  # one work-item's, from start to end
    arguments: list[ArgumentInfo] = field(default_factory=list)
    argument_bytes: int = 0
    local_bytes: int = 0
    inputs: Fixed = field(default_factory=Fixed)  # how a region's function gets each ambient value
    alignments: dict[Expr, int] = field(default_factory=dict)  # of those values

    # From `collectives.py`.
    running_results: list[RunningResult] = field(default_factory=list)
    runs_in_order: bool = False  # its work-items must come to each statement by their linear ids

    # From `regions.py` and `state.py`.
    fixed: Fixed = field(default_factory=Fixed)
    strides: Strides = field(init=False)  # across the whole group
    regions: list[Region] = field(default_factory=list)
    group_values: dict[ir.Var, GroupValue] = field(default_factory=dict)
    state: SavedState = field(default_factory=SavedState)
    returns: Returns | None = None

    remarks: dict[str, tuple[str, ...]] = field(default_factory=dict)  # from `remarks.py`

    @property
    def may_use_lanes(self) -> bool:
        return self.settings.may_use_lanes(self.machine)

    @property
    def group_size(self) -> tuple[int, int, int] | None:
        """The size of every one of its groups, if that is known."""
        return None if self.source.uneven_groups else self.source.required_group_size

    @property
    def lane_gain(self) -> float:
        """How many times as fast the lanes make all its regions together."""
        with_lanes = sum(region.scalar_cycles / region.lane_gain for region in self.regions)
        return sum(region.scalar_cycles for region in self.regions) / with_lanes if with_lanes else 1.0

    @property
    def signals(self) -> bool:
        """Whether it may signal to other cores, so that its barriers must be fences too."""
        expressions = (expr for body in ir.with_callees(self.body) for expr in ir.expressions(body))
        return any(access.across_cores for access in ir.atomics(self.body)) or any(
            build.is_op(expr, intrinsics.PAST_CACHE) for expr in expressions
        )

    @cached_property
    def constraints(self) -> Constraints:
        used = ir.mentioned(self.body)
        return Constraints(
            has_rows=(LOCAL_ID[1] in used or GLOBAL_ID[1] in used) and not self.runs_in_order,
            group_size=self.group_size or (),
            regions=sum(not region.for_group for region in self.regions),
            forced=self.settings.block and self.settings.block[: 1 if self.runs_in_order else None],
        )

    def new_group_value(self, name: str, type: Scalar) -> GroupValue:
        """Makes one that stands for no variable of the kernel."""
        var = ir.Var(type, name, ambient=True)
        self.group_values[var] = value = GroupValue(f"{name}_{len(self.group_values)}", type, var)
        self.inputs[var] = build.load(value.address)
        return value

    def functions(self) -> list[ir.Function]:
        """Returns the kernel's code as it now stands: one function, or one for each region."""
        name, start = self.source.name, self.source.position
        return [
            ir.Function(
                f"{name}_region{each.number}",
                [],
                each.results,
                each.body,
                (each.barrier and each.barrier.position) or start,
            )
            for each in self.regions
        ] or [ir.Function(name, [], [], self.body, start)]
