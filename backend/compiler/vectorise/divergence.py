"""Where the work-items of a vector part, and where they meet again.

The vector goes through the text in order. Work-items that take a divergent jump are switched off, and wait at its
label until the vector gets there:

        if (x < 0) goto done;     those with x < 0 wait at `done`
        y = f(x);                 the others are active
    done:                         all are active again

So a loop repeats until no work-item is left in it. A variable must be wide if it is assigned while some work-items
wait with its old value. Any other can be uniform even under a divergent branch, as a loop counter usually is.
"""

from collections.abc import Iterator
from itertools import groupby

from oclfpga.frontend.diagnostics import Position
from oclfpga.frontend.types import BOOL

from .. import ir
from ..analysis.flow import Flow, Liveness
from ..ir import Body, Expr, Stmt, build
from ..ir.operations import Op
from ..ir.rewrite import clone, replace
from ..ir.workitem import LANE, LOCAL_ID
from .guesses import GuessingStrides

MOST_CASES = 32  # of a switch, which becomes a chain of tests


class Unsuited(Exception):
    """The region cannot run on the lanes. The text says why, for the user."""

    def __init__(self, reason: str, position: Position | None) -> None:
        super().__init__(f"{reason} at line {position.line}" if position else reason)


class Divergence:
    """A copy of a region in which every divergent branch is a jump, and what is known about those jumps."""

    def __init__(self, region: Body, guesses: bool) -> None:
        self.body = _with_one_exit(clone(region))
        self.strides = GuessingStrides({LOCAL_ID[0]: (1,), LANE: (1,)})
        self.masked: set[Stmt] = set()  # the `goto`s that only switch work-items off
        self.waiting: dict[Stmt, list[ir.Label]] = {}  # where work-items may wait while it runs, nearest first
        self.merges: set[tuple[Stmt, ir.Var]] = set()  # assignments that must leave the waiting work-items' values
        self.rare: dict[Stmt, ir.Label] = {}  # jumps that nearly all work-items take
        replace(self.body, _without_switch)
        if guesses:
            self.strides.allow_early_guesses(self.body)
        self._split: set[Stmt] = set()  # the jumps on a divergent condition
        while self._analyse():
            pass
        for statement in ir.walk(self.body):
            if isinstance(statement, ir.Exit | ir.Barrier) and self.waiting[statement]:
                raise Unsuited("work-items may part on their way to a barrier", statement.position)

    def stride(self, expr: Expr) -> int | None:
        return self.strides.of(expr)[0]

    def _analyse(self) -> bool:
        """One more round, in which more may turn out to diverge. Says whether anything did."""
        self.strides.solve(list(ir.walk(self.body)))
        replace(self.body, self._flatten)
        flow = Flow(self.body)
        self._mask_jumps(flow.statements)
        liveness = Liveness(flow)
        widened = False
        for statement in flow.statements:
            for var in statement.assigned:
                if any(liveness.before[label] & liveness.mask([var]) for label in self.waiting[statement]):
                    self.merges.add((statement, var))
                    widened |= self.strides.widen(var, self.strides.varying)
        return widened

    def _flatten(self, branch: Stmt) -> Body:
        if not isinstance(branch, ir.If) or branch in self._split or self.stride(branch.condition) == 0:
            return [branch]
        if ir.is_jump(branch):
            return self._jumps(branch.condition, branch.then[0].targets[0], branch.position)
        otherwise, joined = ir.Label("otherwise"), ir.Label("joined")
        then, for_all, for_some = ir.Label("then"), *self._uniform_first(branch.condition)
        test = self._jumps(build.opposite(for_some), otherwise if branch.otherwise else joined, branch.position)
        if for_all is not build.FALSE:
            test = [*self._jumps(for_all, then, branch.position), *test, then]
        elif branch.rare and not branch.otherwise:
            self.rare[test[-1]] = joined
        rest = [ir.Goto(joined, position=branch.position), otherwise, *branch.otherwise] if branch.otherwise else []
        return [*test, *branch.then, *rest, joined]

    def _jumps(self, condition: Expr, label: ir.Label, position: Position | None) -> Body:
        """The uniform parts of `a || b || c` are tested apart from the others, so that they need no mask."""
        parts = alternatives(build.logical(Op.EITHER, *self._uniform_first(condition)))
        runs = groupby(parts, key=lambda part: self.stride(part) == 0)
        tests = [(is_uniform, build.logical(Op.EITHER, *parts)) for is_uniform, parts in runs]
        jumps: Body = [ir.If(test, [ir.Goto(label, position=position)], position=position) for _, test in tests]
        self._split.update(jump for jump, (is_uniform, _) in zip(jumps, tests, strict=True) if not is_uniform)
        return jumps

    def _uniform_first(self, condition: Expr) -> tuple[Expr, Expr]:
        """Writes a condition as `a || b`, where `a` is uniform. Rows that differ only in `a` can then share a mask."""
        parts = list(alternatives(condition))
        uniform = [part for part in parts if self.stride(part) == 0 and not condition.loads]
        if not uniform:
            return build.FALSE, condition
        others = (part for part in parts if part not in uniform)
        return build.logical(Op.EITHER, *uniform), build.logical(Op.EITHER, *others)

    def _mask_jumps(self, statements: list[Stmt]) -> None:
        """Finds `masked` and `waiting`. A uniform jump is masked too if it would leave waiting work-items behind."""
        order = {statement: at for at, statement in enumerate(statements)}
        parents = {inner: outer for outer in statements for block in outer.bodies for inner in block}
        blocks = {inner: block for outer in statements for block in outer.bodies for inner in block}
        jumps = [each for each in statements if isinstance(each, ir.Goto)]
        for jump in jumps:
            if order[jump] > order[jump.label]:
                raise Unsuited("a goto jumps backwards", jump.position)
        self.masked |= {jump for jump in jumps if parents.get(jump) in self._split}

        def start_of_wait(jump: ir.Goto) -> int:
            """Just after the jump or, since an earlier trip may have taken it, the outermost loop that it leaves."""
            start = order[jump] + 1
            outer: Stmt | None = jump
            while outer and blocks.get(outer) is not blocks.get(jump.label):
                start = order[outer] if isinstance(outer, ir.Loop) else start
                outer = parents.get(outer)
            if outer is None:
                raise Unsuited("a divergent jump enters a loop or a branch", jump.position)
            return order[outer] if isinstance(outer, ir.Loop) else start

        while True:
            starts: dict[ir.Label, int] = {}
            for jump in filter(self.masked.__contains__, jumps):
                starts[jump.label] = min(start_of_wait(jump), starts.get(jump.label, len(order)))
            self.waiting = {statement: [] for statement in statements}
            for label in sorted(starts, key=order.__getitem__):
                for statement in statements[starts[label] : order[label]]:
                    self.waiting[statement].append(label)
            skipping = {
                jump for jump in jumps if any(order[label] < order[jump.label] for label in self.waiting[jump][:1])
            }
            if skipping <= self.masked:
                return
            self.masked |= skipping


def alternatives(condition: Expr) -> Iterator[Expr]:
    """Conditions of which one holds just when this does, in the order in which C evaluates them."""
    if build.is_op(condition, Op.EITHER):
        for part in condition.args:
            yield from alternatives(part)
    elif build.is_op(condition, Op.NOT) and build.is_op(condition.args[0], Op.BOTH):
        for part in condition.args[0].args:
            yield from alternatives(build.opposite(part))
    else:
        assert condition.type is BOOL
        yield condition


def _with_one_exit(body: Body) -> Body:
    """Exits that all lead to one region become jumps to one, which the work-items can wait at."""
    regions = {each.region for each in ir.walk(body) if isinstance(each, ir.Exit)}
    if len(regions) != 1:
        return body
    end = ir.Label("end")
    replace(body, lambda each: [ir.Goto(end, position=each.position) if isinstance(each, ir.Exit) else each])
    return [*body, end, ir.Exit(*regions)]


def _without_switch(switch: Stmt) -> Body:
    if not isinstance(switch, ir.Switch):
        return [switch]
    if len(switch.cases) > MOST_CASES:
        raise Unsuited("a switch has many cases", switch.position)
    value, position = ir.Var(switch.value.type, "selector"), switch.position
    tests = (
        ir.If(
            build.binary(Op.EQUAL, value, build.const(value.type, case)),
            [ir.Goto(label, position=position)],
            position=position,
        )
        for case, label in switch.cases.items()
    )
    return [ir.Set(value, switch.value, position=position), *tests, ir.Goto(switch.default, position=position)]
