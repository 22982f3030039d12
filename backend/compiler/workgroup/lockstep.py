"""Planning how a block of work-items runs a region in lock step, whatever the block's size.

In lock step all the lanes take one path, so shapes follow from data alone. A branch that may diverge either
tests that the lanes agree and else leaves lock step or, if it is short, runs once for each lane.
"""

from collections import Counter
from functools import cached_property

from .. import ir
from ..analysis import strides
from ..analysis.flow import Flow, Liveness
from ..ir import Body, Expr, Stmt, build
from ..ir.operations import COMPARISONS, Op
from ..ir.workitem import LANE, LOCAL_ID
from ..vectorise.instructions import asks_the_lanes

LONGEST_DETOUR = 40  # operations that are repeated for each lane, sooner than risk lock step


class Plan:
    """The shapes of a region's values in lock step, and the branches that each lane takes alone."""

    def __init__(self, body: Body, steps: tuple[int, ...], must_last: bool = False) -> None:
        """`steps` has the difference between neighbouring lanes' ids, in each dimension of the block.

        If lock step must last, nothing is guessed, and even a bound is a detour.
        """
        self.body = body
        self._needs_detour = self.may_diverge if must_last else self.is_erratic
        self.flow = Flow(body)
        seeds: dict[Expr, strides.Shape] = {
            LOCAL_ID[axis]: tuple(step * (at == axis) for at in range(len(steps))) for axis, step in enumerate(steps)
        }
        self.strides = strides.Strides({**seeds, LANE: seeds[LOCAL_ID[0]]}, speculates=not must_last)
        # A detour is a run of statements that each lane does alone. By its first statement.
        self.detours: dict[Stmt, Body] = {}
        self._jumps = Counter(label for statement in self.flow.statements for label in statement.targets)
        changed = True
        while changed:
            self.strides.solve(self.flow.statements)
            self.detours = {}
            self._find_detours(body)
            assigned = [var for run in self.detours.values() for var in ir.assigned(run)]
            changed = sum(self.strides.widen(var, self.strides.varying) for var in assigned) > 0

    @cached_property
    def liveness(self) -> Liveness:
        return Liveness(self.flow)

    def may_diverge(self, statement: Stmt) -> bool:
        return isinstance(statement, ir.If | ir.Switch) and not strides.is_uniform(
            self.strides.of(statement.operands[0])
        )

    def is_bound(self, condition: Expr) -> bool:
        """Whether a condition limits evenly stepping values, as `i < n` does, so nearly all blocks agree on it."""
        if strides.is_uniform(self.strides.of(condition)):
            return True
        if build.is_op(condition, Op.BOTH, Op.EITHER, Op.NOT):
            return all(map(self.is_bound, condition.args))
        return build.is_op(condition, *COMPARISONS) and all(
            strides.is_affine(self.strides.of(e)) for e in condition.args
        )

    def is_erratic(self, statement: Stmt) -> bool:
        rare_side = statement.then if isinstance(statement, ir.If) and statement.rare else []
        if ir.is_retry(statement) or any(isinstance(each, ir.Exit) for each in rare_side):
            return False
        return self.may_diverge(statement) and not self.is_bound(statement.operands[0])

    @cached_property
    def has_uneven_counts(self) -> bool:
        """Whether a loop counts up to a number of each work-item's own, such as a sparse row's length.

        Neighbours seldom share one, unlike the step at which a computation converges.
        """
        for loop in self.flow.statements:
            if isinstance(loop, ir.Loop) and loop.body and ir.is_jump(test := loop.body[0]) and self.is_erratic(test):
                condition, changing = test.operands[0], ir.assigned(loop.body)
                counters = [leaf for leaf in condition.leaves if leaf in changing]
                if counters and all(strides.is_uniform(self.strides.of(each)) for each in counters):
                    return not asks_the_lanes(condition)
        return False

    def _find_detours(self, body: Body) -> None:
        at = 0
        while at < len(body):
            statement = body[at]
            run = self._closed_run(body, at) if self._needs_detour(statement) else None
            if run:
                self.detours[statement] = run
            else:
                for inner in statement.bodies:
                    self._find_detours(inner)
            at += len(run) if run else 1

    def _closed_run(self, body: Body, start: int) -> Body | None:
        """Finds the shortest run from `start` that no jump enters or leaves, or None if that is too long."""
        open_jumps: Counter[ir.Label] = Counter()
        weight = 0
        for end in range(start, len(body)):
            for statement in ir.walk([body[end]]):
                open_jumps.update(statement.targets)
                if isinstance(statement, ir.Label):
                    open_jumps[statement] -= self._jumps[statement]
                weight += sum(max(operand.weight, 1) for operand in statement.operands)
                if weight > LONGEST_DETOUR or isinstance(statement, ir.Exit | ir.Barrier):
                    return None
            if not any(open_jumps.values()):
                return body[start : end + 1]
        return None


def steps(body: Body, plan: Plan) -> list[Stmt | Body]:
    """Lists a body's statements, with each detour gathered into one list."""
    found: list[Stmt | Body] = []
    at = 0
    while at < len(body):
        run = plan.detours.get(body[at])
        found.append(run or body[at])
        at += len(run) if run else 1
    return found


def may_wait(body: Body) -> bool:
    """Whether a work-item might spin on what another does. In lock step, that other could be stuck beside it."""
    flow = Flow(body)
    for statement in flow.statements:
        if isinstance(statement, ir.Call) and any(access.results for access in ir.atomics([statement])):
            return True
        if (
            isinstance(statement, ir.Atomic)
            and statement.results
            and statement in flow.after(flow.successors[statement])
        ):
            return True
    return False
