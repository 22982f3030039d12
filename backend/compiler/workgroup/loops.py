"""The loops that run a region for every work-item of a group, in blocks where that gains."""

from collections.abc import Callable, Mapping
from math import prod

from oclfpga.backend.protocol import aligned
from oclfpga.frontend.types import UINT

from .. import ir
from ..ir import Body, Expr, Stmt, build, intrinsics
from ..ir.naming import name_for
from ..ir.operations import Op
from ..ir.rewrite import clone, copy_statement, replace
from ..ir.tally import tally
from ..ir.workitem import COUNT, EXTENT, LANE, LOCAL_ID
from ..optimise.prune import remove_unreachable
from ..safety.alignment import trust_arguments
from ..vectorise.branches import keep_branches
from ..vectorise.guesses import or_else, retrying_at
from . import blocks
from .blocks import HEAVIEST_REGION, SHORT_COLUMN, Choice
from .interleave import Interleaver
from .kernel import KernelBuild, Region
from .remarks import remarks

ZERO = build.const(UINT, 0)


def choose_blocks(kernel: KernelBuild) -> None:
    for region in kernel.regions:
        if region.for_group:
            region.choice = Choice((1,), "there is nothing for each work-item to do")
        else:
            region.choice = blocks.choose(region.body, kernel.constraints, kernel.machine)


def loop_over_work_items(kernel: KernelBuild) -> None:
    """Makes each region's body run the whole group, and give the number of the next region."""
    kernel.remarks = remarks(kernel)
    for region in kernel.regions:
        exits = (each for each in ir.walk([*region.body, *(region.careful or ())]) if isinstance(each, ir.Exit))
        region.next_regions = sorted({each.region for each in exits} - {ir.RETRY}) or [ir.FINISHED]
        following, lanes = ir.Var(UINT, "next_region"), prod(region.choice.items)
        for_each_lane: dict[Expr, Expr] = {
            slot: ir.Slot(slot.type, f"{slot.name}_lanes", aligned(slot.size, slot.align) * lanes, slot.align)
            for slot in ir.slots([*region.body, *(region.careful or ())])
        }
        body = _once(region.body, following) if region.for_group else _for_each_work_item(kernel, region, following)
        body = clone(body, for_each_lane) if for_each_lane else body
        replace(body, lambda each: [] if isinstance(each, ir.Barrier) else [each])  # of a group that is one block
        remove_unreachable(body)
        keep_branches(body)
        region.body, region.results = kernel.inputs.define(ir.mentioned(body)) + body, [following]


def _once(body: Body, following: ir.Var) -> Body:
    """Runs a region once for the whole group, as its first work-item."""
    return _leaving(clone(body, dict.fromkeys((LANE, *LOCAL_ID), ZERO)), lambda number: [ir.Set(following, number)])


def _for_each_work_item(kernel: KernelBuild, region: Region, following: ir.Var) -> Body:
    vote = _Vote([each for each in ir.walk(region.careful or region.body) if isinstance(each, ir.Exit)])
    sides = (*region.choice.items, 1, 1)[:3]
    blocked = len(region.choice.block) if region.choice.plan else 0
    corner = [*(ir.Var(UINT, f"block_{axis}") for axis in "xyz"[:blocked]), *LOCAL_ID[blocked:]]
    if region.choice.plan is None:
        loops = _row_of_work_items(kernel, region, vote)
    else:
        loops = _row_of_blocks(kernel, region, corner, vote)
    for counter, extent, side in list(zip(corner, EXTENT, sides, strict=True))[1:]:
        loops = _count(counter, ZERO, extent, side, loops)
    loops = _saving_once(loops) if region.choice.width > 1 else loops
    return [*vote.before, *loops, *vote.after, ir.Set(following, vote.winner)]


def _saving_once(loops: Body) -> Body:
    """Every work-item saves the same values for the group, so they stay in variables until all have run.

    A scalar store would wait for the lanes' accesses to the scratchpad.
    """
    kept: dict[str, tuple[ir.GroupField, ir.Var]] = {}

    def keep(store: Stmt) -> Body:
        if not (isinstance(store, ir.Store) and isinstance(field := store.address, ir.GroupField)):
            return [store]
        _, var = kept.setdefault(field.name, (field, ir.Var(field.type.target, field.name)))
        return [ir.Set(var, store.value, position=store.position)]

    replace(loops, keep)
    return [
        *(ir.Set(var, build.load(field)) for field, var in kept.values()),
        *loops,
        *(ir.Store(field, var) for field, var in kept.values()),
    ]


def _afresh(ids: Mapping[Expr, Expr], width: int) -> tuple[Body, dict[Expr, Expr]]:
    """Hides ids from the C compiler, for code on the lanes. Gives the statements for that, and what stands for each.

    Loops over vectors have few trips. The C compiler would prepare a counter for each address in them, and spill those.
    """
    if width == 1:
        return [], {**ids}
    hiding = [ir.Set(ir.Var(UINT, name_for(id)), ir.Operation(UINT, intrinsics.AFRESH, (ids[id],))) for id in ids]
    return [*hiding], {id: each.var for id, each in zip(ids, hiding, strict=True)}


def _row_of_work_items(kernel: KernelBuild, region: Region, vote: "_Vote") -> Body:
    body, width = or_else(region.body, region.careful), region.choice.width

    def row() -> Body:
        hiding, ids = _afresh({id: id for id in LOCAL_ID[1:]}, width)
        each = [*_start_vector(kernel, LOCAL_ID[0], width), *vote.counted(clone(body, {**ids, LANE: ZERO}))]
        return [*hiding, *_count(LOCAL_ID[0], ZERO, EXTENT[0], width, each)]

    usual = row()
    may_double = width == 1 and ir.weight(body) <= HEAVIEST_REGION  # a vector has its own careful copy
    is_usual = trust_arguments(usual, kernel.alignments) if may_double else build.TRUE
    return usual if is_usual is build.TRUE else [ir.If(is_usual, usual, row())]


def _start_vector(kernel: KernelBuild, first: Expr | None, width: int) -> Body:
    """Counts the work-items in the vector that starts at `first`. With none, it is known to be full."""
    if width == 1:
        return []
    full = build.const(UINT, width)
    count = full if first is None else build.minimum(build.binary(Op.SUBTRACT, EXTENT[0], first), full)
    if kernel.source.required_group_size and kernel.source.required_group_size[0] % width == 1:
        # A C compiler that knows of a vector of one writes instructions for it that the lanes lack.
        count = ir.Operation(UINT, intrinsics.AFRESH, (count,))
    return [ir.Set(COUNT, count), *tally("vectors", kernel.settings.trace)]


def _row_of_blocks(kernel: KernelBuild, region: Region, corner: list[ir.Var], vote: "_Vote") -> Body:
    """Runs one row of blocks. Whole blocks have a loop of their own, so that the C compiler tunes it for them alone."""
    choice = region.choice
    assert choice.plan
    axes = list(zip(LOCAL_ID, corner, choice.items, EXTENT, strict=False))
    lane, *rows = (build.binary(Op.SUBTRACT, id, start) for id, start, _, _ in axes)
    place = [build.binary(Op.DIVIDE, lane, build.const(UINT, choice.width)), *rows]
    is_column = choice.block[0] == 1  # of vectors, which may be cut short
    corners: dict[Expr, Expr] = dict(zip(LOCAL_ID, corner, strict=True))
    hiding, first = _afresh({id: corners[id] for id in (LOCAL_ID if is_column else LOCAL_ID[1:])}, choice.width)
    if choice.is_whole_group:
        hiding, first = [], dict.fromkeys(LOCAL_ID, ZERO)
    interleaver = Interleaver(choice.plan, choice.block, kernel.fixed, {LANE: ZERO, **corners, **first}, place)
    alone, edge, row_done = ir.Label("alone"), ir.Label("edge"), ir.Label("row_done")
    x, width = corner[0], choice.items[0]
    step = ir.Set(x, build.add(x, width))
    whole = EXTENT[0] if is_column else build.binary(Op.AND, EXTENT[0], build.const(UINT, -width))
    for _, start, side, extent in axes[1:]:
        whole = build.select(build.binary(Op.AT_MOST, build.add(start, side), extent), whole, ZERO)
    # Unless it holds, every work-item runs alone, with the tests. A group that has lost its barriers never may.
    is_usual = build.TRUE if choice.is_whole_group else trust_arguments(interleaver.body, kernel.alignments)
    whole = build.select(is_usual, whole, ZERO)
    leaves_none = choice.fills_group and is_usual is build.TRUE
    end = ir.Var(UINT, "whole_blocks_end")
    starts, in_short_columns = [*corner], []
    if choice.has_short_columns and not leaves_none:
        starts[1] = ir.Var(UINT, "first_row")
        in_short_columns = _short_columns(kernel, choice, starts, vote)

    if region.careful and not (interleaver.entries or region.guesses_pay):
        alone_body = region.careful
    else:
        alone_body = or_else(_resumable(region.body, interleaver), region.careful)
    hiding_alone, ids = _afresh({id: id for id in LOCAL_ID}, choice.width)
    single = vote.counted(clone(alone_body, {**ids, LANE: lane}))
    single[:0] = [*hiding_alone, *_start_vector(kernel, LOCAL_ID[0], choice.width)]
    for loop in ir.walk(single):
        if isinstance(loop, ir.Loop):
            loop.unroll = 1  # it would cost more time to compile than it saves
    for (id, start, side, extent), first_alone, stride in zip(axes, starts, (choice.width, 1), strict=False):
        single = _count(id, first_alone, build.minimum(build.add(start, side), extent), stride, single)
    in_lock_step: Body = [
        ir.If(build.binary(Op.AT_LEAST, x, end), [ir.Goto(row_done if leaves_none else alone)]),
        *tally("blocks", kernel.settings.trace),
        *(hiding if is_column else []),
        *_start_vector(kernel, x if is_column else None, choice.width),
        *vote.counted(retrying_at(interleaver.body, interleaver.diverged)),
        step,
    ]

    def from_the_top() -> Body:
        return [ir.Set(starts[1], corner[1])] if in_short_columns else []

    row: Body = [
        *([ir.Set(interleaver.resume, ZERO)] if interleaver.entries else []),
        ir.Comment(f"{prod(choice.block)} {'vectors' if choice.width > 1 else 'work-items'} in lock step"),
        ir.Loop(in_lock_step, unroll=1),
        alone,
        ir.If(build.binary(Op.AT_LEAST, x, EXTENT[0]), [ir.Goto(row_done)]),
        *from_the_top(),
        *in_short_columns,
        ir.Goto(edge),
        interleaver.diverged,
        *from_the_top(),
        *tally("diverged", kernel.settings.trace),
        edge,
        ir.Comment("One at a time: at the group's edge, or from where the work-items disagreed"),
        *([ir.If(build.binary(Op.LESS, starts[1], EXTENT[1]), single)] if in_short_columns else single),
        copy_statement(step),
    ]
    return [*([] if is_column else hiding), ir.Set(end, whole), ir.Set(x, ZERO), ir.Loop(row, unroll=1), row_done]


def _short_columns(kernel: KernelBuild, choice: Choice, corner: list[ir.Var], vote: "_Vote") -> Body:
    """Runs the group's last rows a few at a time, and moves `corner` down to the first that is left."""
    assert choice.plan
    hiding, first = _afresh(dict(zip(LOCAL_ID, corner, strict=True)), choice.width)
    short = Interleaver(choice.plan, (1, SHORT_COLUMN), kernel.fixed, {LANE: ZERO, **first}, [ZERO, ZERO])
    if short.entries:  # only the tall block's work-items can go on alone from the middle
        return []
    x, y, _ = corner
    left = build.binary(Op.SUBTRACT, EXTENT[1], y)
    suits = build.logical(
        Op.BOTH,
        build.binary(Op.AT_LEAST, left, build.const(UINT, SHORT_COLUMN)),
        build.binary(Op.LESS, left, build.const(UINT, choice.block[1])),
        trust_arguments(short.body, kernel.alignments),
    )
    column: Body = [
        ir.If(build.opposite(suits), [ir.Goto(short.diverged)]),
        *hiding,
        *_start_vector(kernel, x, choice.width),
        *vote.counted(retrying_at(short.body, short.diverged)),
        ir.Set(y, build.add(y, SHORT_COLUMN)),
    ]
    for loop in ir.walk(column):
        if isinstance(loop, ir.Loop):
            loop.unroll = 1
    return [ir.Comment(f"{SHORT_COLUMN} vectors in lock step"), ir.Loop(column, unroll=1), short.diverged]


def _resumable(body: Body, interleaver: Interleaver) -> Body:
    """Returns the region with a start that jumps to wherever lock step left off."""
    if not interleaver.entries:
        return body
    start = ir.Label("start")
    places = {statement: ir.Label("resumed") for statement in interleaver.entries}
    replace(body, lambda statement: [places[statement], statement] if statement in places else [statement])
    switch = ir.Switch(interleaver.resume, {}, start)
    entries: Body = []
    for number, (statement, entry) in enumerate(interleaver.entries.items(), 1):
        switch.cases[number] = ir.Label("reload")
        entries += [switch.cases[number], *entry, ir.Goto(places[statement])]
    return [switch, *entries, start, *body]


def _count(counter: ir.Var, start: Expr, end: Expr, step: int, body: Body) -> Body:
    """Builds a counting loop. It must run at least once, since its test comes last."""
    done = ir.Label("done")
    test = ir.If(build.binary(Op.AT_LEAST, counter, end), [ir.Goto(done)])
    return [ir.Set(counter, start), ir.Loop([*body, ir.Set(counter, build.add(counter, step)), test], unroll=1), done]


class _Vote:
    """A check that all work-items that go on leave for the same region.

    They did if the AND of their numbers for it has every bit of the OR. Those that finish have no vote.
    """

    def __init__(self, exits: list[ir.Exit]) -> None:
        regions = {exit.region for exit in exits}
        self.all, self.any = ir.Var(UINT, "all_next"), ir.Var(UINT, "any_next")
        self.is_open = len(regions) > 1
        self.winner: Expr = self.any if self.is_open else build.const(UINT, min(regions, default=ir.FINISHED))
        barrier = next((exit.position for exit in exits if exit.region != ir.FINISHED), None)
        trap = ir.Call(intrinsics.TRAP, (ir.Symbol(UINT, "OCL_TRAP_DIVERGENT_BARRIER"),), position=barrier)
        self.before: Body = [ir.Set(self.all, build.const(UINT, -1)), ir.Set(self.any, ZERO)] if self.is_open else []
        disputed = build.binary(Op.AND, self.any, build.unary(Op.INVERT, self.all))
        may_disagree = len(regions - {ir.FINISHED}) > 1
        self.after: Body = [ir.If(build.binary(Op.NOT_EQUAL, disputed, ZERO), [trap])] if may_disagree else []

    def counted(self, body: Body) -> Body:
        def ballots(number: Expr) -> Body:
            if build.integer(number) == ir.FINISHED:
                return []
            return [ir.Set(var, build.binary(op, var, number)) for var, op in ((self.all, Op.AND), (self.any, Op.OR))]

        return _leaving(body, ballots if self.is_open else lambda _: [])


def _leaving(body: Body, on_exit: Callable[[Expr], Body]) -> Body:
    """Turns a region's exits into jumps to its end. `on_exit` is given the next region's number."""
    end = ir.Label("left")

    def change(exit: Stmt) -> Body:
        return [*on_exit(build.const(UINT, exit.region)), ir.Goto(end)] if isinstance(exit, ir.Exit) else [exit]

    replace(body, change)
    return [*body, end]
