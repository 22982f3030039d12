"""A work-group that fits one block on the lanes needs no regions.

Its work-items finish each statement together, so a barrier has nothing left to do, and what they carry across it stays
in registers. That holds only if nothing can take one of them out of lock step.
"""

from math import prod

from .. import ir
from ..ir import Body, build
from ..ir.workitem import LOCAL_ID
from ..vectorise.control import vectorise
from ..vectorise.divergence import Unsuited
from . import blocks
from .estimate import Block, Estimate
from .interleave import Interleaver
from .kernel import KernelBuild, Region, SavedState
from .lanes import ready_for_lanes
from .lockstep import Plan

MOST_ROWS = 16
VECTORS_IN_A_ROW = (2, 4)
MOST_LOSS = 1.15  # against a smaller block, whose estimate leaves out what it would carry through memory


def run_as_one_block(kernel: KernelBuild) -> None:
    """Replaces the kernel's regions by one, if it can."""
    block = kernel.group_size and _block_for(*kernel.group_size)
    if not block or len(kernel.regions) == 1:
        return
    assigned = ir.assigned(kernel.body)
    given = kernel.fixed.define(leaf for leaf in ir.mentioned(kernel.body) if leaf not in assigned)
    if _has_private_memory(kernel, given) or not _is_plain(kernel):
        return
    body, is_aligned = ready_for_lanes(kernel, [*given, *kernel.body])
    try:
        body = vectorise(body, False, kernel.settings.trace)
    except Unsuited:
        return
    if is_aligned is build.TRUE and (choice := _choose(kernel, body, block)):
        scalar_cycles = sum(region.scalar_cycles for region in kernel.regions)
        kernel.regions = [Region(0, None, body, choice=choice, scalar_cycles=scalar_cycles, lane_gain=kernel.lane_gain)]
        kernel.state, kernel.group_values = SavedState(), {}


def _block_for(x: int, y: int, z: int) -> Block | None:
    if x <= ir.VECTOR_ITEMS and y <= MOST_ROWS and z == 1:
        return (1, y) if y > 1 else (1,)
    vectors, rest = divmod(x, ir.VECTOR_ITEMS)
    return (vectors,) if vectors in VECTORS_IN_A_ROW and (rest, y, z) == (0, 1, 1) else None


def _has_private_memory(kernel: KernelBuild, given: Body) -> bool:
    """By now the body has only pointers to it, which `given` defines."""
    return bool(ir.slots(given)) or kernel.state.start in ir.mentioned(given)


def _is_plain(kernel: KernelBuild) -> bool:
    """Whether all its regions gain from the lanes, and its work-items need no order of their own, and no fence."""
    return (
        all(region.for_group or region.choice.width > 1 for region in kernel.regions)
        and not (kernel.settings.block or kernel.returns or kernel.running_results or kernel.runs_in_order)
        and not kernel.signals
        and ir.weight(kernel.body) <= blocks.HEAVIEST_REGION
    )


def _choose(kernel: KernelBuild, body: Body, block: Block) -> blocks.Choice | None:
    machine, width, is_several = kernel.machine, ir.VECTOR_ITEMS, prod(block) > 1
    plan = Plan(body, blocks.steps_of(block, width), must_last=True)
    estimate, smaller = Estimate(plan, machine, on_lanes=True), blocks.choose(body, kernel.constraints, machine, width)
    if (
        estimate.instructions(block) > machine.cached_instructions * blocks.BLOCK_SHARE
        or smaller.cycles is None
        or estimate.cycles(block) > MOST_LOSS * smaller.cycles
        or (is_several and Interleaver(plan, block, kernel.fixed, {}, list(LOCAL_ID)).may_leave)
    ):
        return None
    return blocks.Choice(
        block,
        "on the lanes, the whole work-group at once",
        plan if is_several else None,
        fills_group=True,
        width=width,
        shares_a_panel=blocks.shares_a_panel(plan),
        is_whole_group=True,
    )
