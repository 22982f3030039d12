"""Choosing a region's block: how many work-items, or vectors of them, run in lock step."""

from dataclasses import dataclass
from math import prod
from operator import mod

from .. import ir
from ..ir import Body, build
from ..ir.operations import COMPARISONS
from ..machine import Machine
from .estimate import Block, Estimate
from .lockstep import Plan, may_wait

SCALAR_BLOCKS: list[Block] = [(2,), (4,), (8,), (2, 2), (4, 2), (2, 4), (4, 4)]
VECTOR_BLOCKS: list[Block] = [(2,), (1, 2), (1, 4), (1, 8), (1, 16)]
HEAVIEST_REGION = 1500
# Shares of the instruction cache: for one block, and for all of a kernel's regions, which take turns in it.
BLOCK_SHARE = 0.685
KERNEL_SHARE = 1.172
MOST_ROWS_IN_A_GROUP = 8  # since users' groups often have no more
SHORT_COLUMN = 4  # rows of the block that takes what a much taller one leaves over
USUAL_ROWS = 48  # of a small image or layer
MOST_PRIVATE_BYTES = 2048
# Where data decides the path, more lanes only disagree sooner, and lock step must gain enough while it lasts.
MOST_LANES_IF_ERRATIC = 2
LEAST_GAIN_IF_ERRATIC = 1.5
LEAST_GAIN_OF_SHORT_COLUMNS = 1.5
WORTHWHILE = 0.95


@dataclass(frozen=True)
class Choice:
    block: Block
    reason: str
    plan: Plan | None = None
    fills_group: bool = False  # there are no work-items left over
    cycles: float | None = None  # for each work-item, or each vector, if they were estimated
    width: int = 1  # the work-items of a vector, if the block is made of vectors
    shares_a_panel: bool = False  # a loop loads vectors that all rows share, so the rows below should come next
    has_short_columns: bool = False
    is_whole_group: bool = False

    @property
    def items(self) -> Block:
        """The block's sides in work-items."""
        return _in_items(self.block, self.width)


@dataclass(frozen=True)
class Constraints:
    """What the rest of the kernel says about a region's block."""

    has_rows: bool  # it uses an id in the second dimension
    group_size: tuple[int, ...]  # if it requires one
    regions: int
    forced: Block | None  # by the user


def choose(body: Body, given: Constraints, machine: Machine, width: int = 1) -> Choice:
    private_bytes = width * sum(slot.size + 1 for slot in ir.slots(body))
    if ir.weight(body) > HEAVIEST_REGION:
        return Choice((1,), "the code is too large to repeat", width=width)
    if may_wait(body):
        return Choice((1,), "a loop may wait on an atomic or volatile value", width=width)
    if given.forced:
        block = given.forced[:1] if private_bytes else given.forced
        plan = Plan(body, steps_of(block, width)) if prod(block) > 1 else None
        return Choice(block, "it was asked for", plan, width=width)
    blocks = [
        block
        for block in (SCALAR_BLOCKS if width == 1 else VECTOR_BLOCKS)
        if (len(block) == 1 or (given.has_rows and not private_bytes))
        and (given.regions == 1 or given.group_size or block[-1] <= MOST_ROWS_IN_A_GROUP)
        and prod(block) * private_bytes <= MOST_PRIVATE_BYTES
        and all(
            size % side == 0 or size > 4 * side or side == width
            for side, size in zip(_in_items(block, width), given.group_size, strict=False)
        )
    ]
    estimates = {
        steps: Estimate(Plan(body, steps), machine, width > 1)
        for steps in dict.fromkeys([(width,), *(steps_of(block, width) for block in blocks)])
    }
    room = machine.cached_instructions * min(BLOCK_SHARE, KERNEL_SHARE / given.regions)
    least = alone = estimates[width,].cycles((1,))
    best = Choice((1,), "lock step would save too little", cycles=alone, width=width)
    for block in sorted(blocks, key=prod):
        estimate, lanes = estimates[steps_of(block, width)], prod(block)
        lost = _lost_at_edges(estimate.plan, block) if given.regions == 1 else 0
        if (
            estimate.instructions(block) <= room
            and not estimate.plan.has_uneven_counts
            and (cycles := lost * alone + (1 - lost) * estimate.cycles(block))
            < least * (WORTHWHILE if lanes > prod(best.block) else 1)
            and (
                not estimate.is_erratic or (lanes <= MOST_LANES_IF_ERRATIC and alone >= LEAST_GAIN_IF_ERRATIC * cycles)
            )
        ):
            least, reason = cycles, f"an estimated {alone / cycles:.1f} times as fast as one at a time"
            fills = bool(given.group_size) and not any(map(mod, given.group_size, _in_items(block, width)))
            panel, short = shares_a_panel(estimate.plan), _short_columns_pay(estimate, block, room)
            best = Choice(block, reason, estimate.plan, fills, cycles, width, panel, short)
    return best


def _short_columns_pay(estimate: Estimate, block: Block, room: float) -> bool:
    if block[0] > 1 or block[-1] < 2 * SHORT_COLUMN:
        return False
    short, alone = (1, SHORT_COLUMN), (1, 1)
    fits = sum(map(estimate.instructions, (block, short, alone))) <= room / 2  # estimates leave out rare paths
    return fits and estimate.cycles(alone) >= LEAST_GAIN_OF_SHORT_COLUMNS * estimate.cycles(short)


def _lost_at_edges(plan: Plan, block: Block) -> float:
    """The share of rows that run alone, since a column that tests for an image's top and bottom falls apart there."""
    branches = (each for each in plan.flow.statements if isinstance(each, ir.If) and not ir.is_retry(each))
    tests = (part for each in branches for part in ir.subexpressions(each.condition) if build.is_op(part, *COMPARISONS))
    has_edges = block[0] == 1 and sum(plan.strides.of(test)[1] is None for test in tests) > 1
    return 2 * block[1] / USUAL_ROWS if has_edges else 0


def shares_a_panel(plan: Plan) -> bool:
    loops: Body = [statement for statement in plan.flow.statements if isinstance(statement, ir.Loop)]
    wide = (expr for expr in ir.expressions(loops) if isinstance(expr.type, ir.Wide) and expr.loads)
    return any(plan.strides.of(expr)[1:] == (0,) for expr in wide)


def _in_items(block: Block, width: int) -> Block:
    return (block[0] * width, *block[1:])


def steps_of(block: Block, width: int) -> tuple[int, ...]:
    """Gives the steps between neighbouring lanes' ids. In a column of vectors, dimension 0 has none."""
    return (width if block[0] > 1 else 0, *[1] * (len(block) - 1))
