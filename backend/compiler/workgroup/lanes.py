"""Choosing the regions that run on the vector lanes."""

from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..ir import build
from ..optimise.bounds import load_bounds_once
from ..optimise.halves import in_halves
from ..safety.alignment import trust_arguments
from ..vectorise import instructions
from ..vectorise.byte_sums import ready_bytes
from ..vectorise.control import vectorise
from ..vectorise.divergence import Unsuited
from ..vectorise.guesses import or_else, retry_unless
from ..vectorise.hopes import is_hope
from ..vectorise.one_by_one import whole_region
from . import blocks
from .estimate import Estimate
from .kernel import KernelBuild, Region
from .lockstep import Plan, may_wait

HEAVIEST_REGION = 6000
MOST_PRIVATE_BYTES = 512  # for each work-item, since all of a vector's are on the stack at once
LEAST_GAIN_OF_GUESSES = 1.6  # to make up for the vectors that guess wrong, and for a longer build
MOST_HOPES = 4  # each has its access twice, so with more a guess gives shorter code
ACTIVE_IN_UNEVEN_LOOPS = 0.5  # of a vector's work-items, since the others wait for the longest
LONGER_IF_UNBOUNDED = 16  # a loop over the input is the kernel's work, and one up to a constant only sets that up
USUAL_GROUP_WIDTH = 16  # of a group that has rows


def use_lanes(kernel: KernelBuild) -> None:
    """Puts each region on the lanes if that beats the scalar block that it has by now."""
    for region in kernel.regions:
        if not region.for_group:
            cycles = _cycles(kernel, region.body, region.choice)
            region.scalar_cycles = cycles * (LONGER_IF_UNBOUNDED if _has_unbounded_loop(region.body) else 1)
            try:
                _use_lanes(kernel, region, cycles)
            except Unsuited as reason:
                region.choice = replace(region.choice, reason=f"{region.choice.reason}; scalar, since {reason}")


def _use_lanes(kernel: KernelBuild, region: Region, scalar_cycles: float) -> None:
    if ir.weight(region.body) > HEAVIEST_REGION:
        raise Unsuited("the code is too large", None)
    if sum(slot.size for slot in ir.slots(region.body)) > MOST_PRIVATE_BYTES:
        raise Unsuited(f"a work-item has more than {MOST_PRIVATE_BYTES} bytes of private arrays", None)
    if may_wait(region.body):
        raise Unsuited("work-items may wait for each other", None)
    body, careful, guesses_pay = _vector_copies(kernel, region.body)
    choice = blocks.choose(body, kernel.constraints, kernel.machine, ir.VECTOR_ITEMS)
    active = _items_in_a_vector(kernel) * (ACTIVE_IN_UNEVEN_LOOPS if _has_uneven_loop(body) else 1)
    gain = scalar_cycles * active / _cycles(kernel, body, choice)
    if gain < 1 and not kernel.settings.lanes:
        raise Unsuited(f"the lanes would be an estimated {1 / gain:.1f} times as slow", None)
    region.body, region.careful, region.guesses_pay = body, careful, guesses_pay
    region.lane_gain = gain
    region.choice = replace(choice, reason=f"on the lanes, an estimated {gain:.1f} times as fast as on the scalar core")


class _Copies(NamedTuple):
    body: ir.Body  # the region on the lanes
    careful: ir.Body | None  # what runs after a wrong guess, if `body` makes any
    guesses_pay: bool = True


def ready_for_lanes(kernel: KernelBuild, scalar: ir.Body) -> tuple[ir.Body, ir.Expr]:
    """Gives a copy that suits the lanes better, and the test of the arguments' alignment that it relies on."""
    aligned = in_halves(scalar)
    is_aligned = trust_arguments(aligned, kernel.alignments)
    ready_bytes(aligned, kernel.alignments, kernel.machine)
    load_bounds_once(aligned)
    return aligned, is_aligned


def _vector_copies(kernel: KernelBuild, scalar: ir.Body) -> _Copies:
    (aligned, is_aligned), trace = ready_for_lanes(kernel, scalar), kernel.settings.trace
    if_misaligned = None if is_aligned is build.TRUE else whole_region(scalar)
    guessing = vectorise(aligned, True, trace)
    body = [*retry_unless(is_aligned), *guessing]
    if not any(map(ir.is_retry, ir.walk(guessing))):
        return _Copies(body, if_misaligned)
    try:
        careful = [*retry_unless(is_aligned), *vectorise(aligned, False, trace)]
    except Unsuited:  # it was a guess that kept its 64-bit numbers scalar
        return _Copies(body, whole_region(scalar))
    alone = blocks.Choice((1,), "", width=ir.VECTOR_ITEMS)
    guesses_pay = _cycles(kernel, careful, alone) > LEAST_GAIN_OF_GUESSES * _cycles(kernel, body, alone)
    is_short = sum(map(is_hope, ir.walk(careful))) <= MOST_HOPES
    if kernel.constraints.has_rows and is_short and not guesses_pay:  # many of an image's vectors lie at an edge
        return _Copies(careful, if_misaligned)
    return _Copies(body, or_else(careful, if_misaligned), guesses_pay)


def _cycles(kernel: KernelBuild, body: ir.Body, choice: blocks.Choice) -> float:
    if choice.cycles is not None:
        return choice.cycles
    return Estimate(Plan(body, (choice.width,)), kernel.machine, choice.width > 1).cycles((1,))


def _has_unbounded_loop(body: ir.Body) -> bool:
    tests = (step for loop in ir.walk(body) if isinstance(loop, ir.Loop) for step in loop.body[:1] if ir.is_jump(step))
    return any(not any(isinstance(side, ir.Const) for side in test.operands[0].args) for test in tests)


def _has_uneven_loop(body: ir.Body) -> bool:
    """Whether data decides when each work-item leaves a loop, so that the core must ask the lanes at every trip."""
    steps = (step for loop in ir.walk(body) if isinstance(loop, ir.Loop) for step in loop.body)
    return any(ir.is_jump(step) and instructions.asks_the_lanes(step.operands[0]) for step in steps)


def _items_in_a_vector(kernel: KernelBuild) -> int:
    """Guesses how full the vectors will be, unless the kernel requires a size of group."""
    if size := kernel.source.required_group_size:
        return min(size[0], ir.VECTOR_ITEMS)
    return USUAL_GROUP_WIDTH if len(kernel.regions) > 1 and kernel.constraints.has_rows else ir.VECTOR_ITEMS
