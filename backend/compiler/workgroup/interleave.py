"""Writing a region's lock-step copy: one instruction stream for a block of work-items."""

from collections.abc import Iterable
from functools import partial
from itertools import product
from math import prod

from oclfpga.frontend.types import UINT, Scalar, Space

from .. import ir
from ..analysis import strides
from ..analysis.pitches import Pitches
from ..analysis.strides import Shape
from ..ir import Body, Expr, Stmt, build
from ..ir.naming import name_for
from ..ir.operations import LAZY, LOGICAL, ORDERINGS, Op
from ..ir.rewrite import clone, copy_statement, fresh_labels
from ..vectorise import instructions
from .estimate import Block
from .lockstep import Plan, steps
from .pairing import paired
from .recompute import Fixed

Lane = tuple[int, ...]

UNROLLED_WEIGHT = 200
VECTORS_IN_TURN = 4  # enough to hide the lanes' latency, and few enough to leave registers
CALLS_IN_TURN = 8  # a store on the lanes is one, and the values of more would not fit beside a tall block's own


class Interleaver:
    """Writes a region's lock-step copy. A variable is copied for each lane only along dimensions of unknown stride.

    Where the lanes disagree, the block spills what is live, sets `resume` and jumps to `diverged`. Each work-item then
    goes on alone from that branch, through the statements in `entries`.
    """

    def __init__(self, plan: Plan, block: Block, fixed: Fixed, first: dict[Expr, Expr], place: list[Expr]) -> None:
        self.plan, self.block, self.fixed = plan, block, fixed
        self.first = first  # the ids of the block's first lane
        self.place = place  # of a work-item that runs alone, in the block
        self.resume = ir.Var(UINT, "resume")
        self.diverged = ir.Label("diverged")
        self.entries: dict[Stmt, Body] = {}  # each is numbered by its place, from 1
        self.may_leave = False
        self._shape = plan.strides.of
        self._assigned = ir.assigned(plan.body)
        self._copies: dict[tuple[ir.Var, Lane], ir.Var] = {}
        self._spills: dict[ir.Var, ir.Slot] = {}
        self._labels = fresh_labels(plan.body)
        self._values: dict[tuple[Expr, Lane], Expr] = {}  # within one statement
        self._out: Body = []
        self._restartable = True  # so far nothing has happened that a work-item could not do again
        in_detours = ir.assigned([statement for run in plan.detours.values() for statement in run])
        self._pitches = Pitches(plan.body, lambda e: self._shape(e)[1], in_detours) if block[0] == 1 else None
        self.body = self._body(plan.body)

    def _body(self, body: Body) -> Body:
        outer, self._out = self._out, []
        for step in steps(body, self.plan):
            statements = step if isinstance(step, list) else [step]
            start = len(self._out)
            self._values = {}
            self._check_guesses(statements[0], ir.walk(step) if isinstance(step, list) else statements)
            if isinstance(step, list):
                self._detour(step)
            else:
                self._statement(step)
            for statement in self._out[start:]:
                statement.position = statement.position or statements[0].position
        inner, self._out = self._out, outer
        return inner

    def _lanes(self, *shapes: Shape) -> list[Lane]:
        """Lists one lane for each distinct value that these shapes allow, with x varying fastest."""
        sides = [side if None in each else 1 for side, each in zip(self.block, zip(*shapes, strict=True), strict=True)]
        return [lane[::-1] for lane in product(*map(range, reversed(sides)))]

    def _variable(self, var: ir.Var, lane: Lane) -> ir.Var:
        if (var, lane) not in self._copies:
            self._copies[var, lane] = ir.Var(var.type, var.name + self._suffix(var, lane))
        return self._copies[var, lane]

    def _suffix(self, expr: Expr, lane: Lane) -> str:
        """Names the lane in the dimensions where the expression has a copy for each, as in `_x2y0`."""
        places = zip("xy", lane, self._shape(expr), strict=False)
        own = "".join(f"{axis}{at}" for axis, at, stride in places if stride is None)
        return own and f"_{own}"

    def _value(self, expr: Expr, lane: Lane, users: int = 0) -> Expr:
        """Returns an expression as one lane computes it. If it has fewer values than `users`, each gets a temporary."""
        if not expr.args and not isinstance(expr, ir.Var):
            return expr
        shape = self._shape(expr)
        own = tuple(at if stride is None else 0 for at, stride in zip(lane, shape, strict=True))
        if isinstance(expr, ir.Var):
            value = self._variable(expr, own) if expr in self._assigned else self.first.get(expr, expr)
        elif (expr, own) in self._values or self._walks_down(expr):
            value = self._values[expr, own]
        else:
            assert isinstance(expr, ir.Operation)
            count = prod(side for side, stride in zip(self.block, shape, strict=True) if stride is None)
            # What C may leave unevaluated must not be computed ahead.
            eager = (1 if expr.op in LAZY else len(expr.args)) if users else 0
            args = (self._value(arg, own, count if at < eager else 0) for at, arg in enumerate(expr.args))
            value = build.rebuild(expr, tuple(args))
            if count < users and (value.weight > 1 or value.loads or build.is_op(value, Op.INDEX)):
                self._values[expr, own] = value = self._temporary(value, expr, own)
        offset = sum(at * stride for at, stride in zip(lane, shape, strict=True) if stride)
        return build.add(value, offset) if offset else value

    def _walks_down(self, address: Expr) -> bool:
        """In a column, finds each row's address from the one above. The C compiler would multiply for each."""
        if not (self._pitches and isinstance(address.type, ir.Ptr) and self._shape(address)[1] is None):
            return False
        is_at_hand = isinstance(build.constant_offset(address)[0], ir.Var)
        if is_at_hand or address.loads or not (pitch := self._pitches.of(address)):
            return False
        assert isinstance(address, ir.Operation)
        lanes = self._lanes(self._shape(address))
        top = lanes[0]
        value = build.rebuild(address, tuple(self._value(arg, top) for arg in address.args))
        step = self._share(pitch, top)
        for lane in lanes:
            self._values[address, lane] = value = self._temporary(value, address, lane)
            value = build.cast(build.index(build.as_bytes(value), step), address.type)
        return True

    def _temporary(self, value: Expr, source: Expr, lane: Lane) -> Expr:
        """Makes a variable that holds `value`, which is the expression `source` in one lane."""
        var = ir.Var(value.type, name_for(source) + self._suffix(source, lane))
        self._out.append(ir.Set(var, value))
        return var

    def _statement(self, statement: Stmt) -> None:
        if not isinstance(statement, ir.Set | ir.If):
            self._restartable = False
        match statement:
            case ir.Set():
                self._assign(statement)
            case ir.Store():
                self._store(statement)
            case ir.Call() | ir.Atomic():
                self._call(statement)
            case ir.If():
                self._branch(statement)
            case ir.Switch():
                lanes = self._lanes(strides.scrambled(self._shape(statement.value)))
                first, *others = (self._share(statement.value, lane) for lane in lanes)
                self._leave_unless(
                    build.logical(Op.BOTH, *(build.binary(Op.EQUAL, first, each) for each in others)), statement
                )
                self._out.append(copy_statement(statement, lambda _: first, labels=self._labels))
            case ir.Loop():
                body = self._body(statement.body)
                self._out += paired(body) or [ir.Loop(body, statement.unroll or _unrolling(body))]
            case _:
                self._out.append(copy_statement(statement, labels=self._labels))

    def _assign(self, statement: ir.Set) -> None:
        var, lanes = statement.var, self._lanes(self._shape(statement.var))
        size = VECTORS_IN_TURN if isinstance(var.type, ir.Wide) else len(lanes)
        for some in (lanes[at : at + size] for at in range(0, len(lanes), size)):
            self._in_turn(statement.value, some, len(lanes))
            values = [self._value(statement.value, lane, len(lanes)) for lane in some]
            if self._pitches and (step := self._pitches.variables.get(var)):
                pitch = self._pitches.of(statement.value)
                assert pitch
                self._out.append(ir.Set(step, self._value(pitch, lanes[0])))
            self._out += [ir.Set(self._variable(var, lane), value) for lane, value in zip(some, values, strict=True)]

    def _in_turn(self, expr: Expr, lanes: list[Lane], users: int) -> None:
        """Has several vectors take turns at each step towards an expression, so that none waits for its last step."""
        for operand in expr.args if isinstance(expr.type, ir.Wide) and not build.is_op(expr, *LAZY) else ():
            self._in_turn(operand, lanes, users)
            if instructions.takes_time(operand) and len(self._lanes(self._shape(operand))) == users > 1:
                for lane in (lane for lane in lanes if (operand, lane) not in self._values):
                    self._values[operand, lane] = self._temporary(self._value(operand, lane, users), operand, lane)

    def _share(self, expr: Expr, lane: Lane) -> Expr:
        value = self._value(expr, lane)
        return self._temporary(value, expr, lane) if value.args else value

    def _store(self, store: ir.Store) -> None:
        """Writes a store for each lane.

        All load before any stores, or the C compiler would have to keep them in order.
        """
        lanes = self._lanes(*(strides.scrambled(self._shape(operand)) for operand in store.operands))
        stores = [copy_statement(store, partial(self._loaded, lane=lane)) for lane in lanes]
        self._out += stores

    def _call(self, call: ir.Call | ir.Atomic) -> None:
        """Writes a call or atomic for each lane, after its neighbours' loads of their arguments."""
        lanes = self._lanes(self.plan.strides.varying)
        for some in (lanes[at : at + CALLS_IN_TURN] for at in range(0, len(lanes), CALLS_IN_TURN)):
            calls = []
            for lane in some:
                operand, result = partial(self._loaded, lane=lane), partial(self._variable, lane=lane)
                calls.append(copy_statement(call, operand, result=result))
            self._out += calls

    def _loaded(self, expr: Expr, lane: Lane) -> Expr:
        value = self._value(expr, lane, prod(self.block))
        return self._temporary(value, expr, lane) if value.loads else value

    def _detour(self, run: Body) -> None:
        self._restartable &= all(isinstance(each, ir.Set | ir.If | ir.Label | ir.Goto) for each in ir.walk(run))
        variables = [*ir.mentioned(run), *ir.assigned(run)]
        lanes = self._lanes(self.plan.strides.varying)
        copies = [each for lane in lanes for each in clone(run, {var: self._value(var, lane) for var in variables})]
        match run:
            case [ir.If(rare=True, otherwise=[]) as branch]:
                # One test for all, or the C compiler moves each lane's usual work behind that lane's own test.
                self._out.append(ir.If(build.opposite(self._all(branch.condition, False)), copies, rare=True))
            case _:
                self._out += copies

    def _branch(self, branch: ir.If) -> None:
        if ir.is_retry(branch):  # for one lane as for all, since none has yet changed anything
            self._out.append(ir.If(build.opposite(self._all(branch.condition, False)), [ir.Exit(ir.RETRY)], rare=True))
            return
        if not self.plan.may_diverge(branch):
            condition = self._value(branch.condition, self._lanes(self.plan.strides.uniform)[0])
            self._out.append(ir.If(condition, self._body(branch.then), self._body(branch.otherwise), branch.rare))
            return
        # The usual side is tested first. A bare jump is most often the way out of a loop, and so the rare side.
        flipped = isinstance(branch.then[0], ir.Goto) and not branch.otherwise
        usual, other = (branch.otherwise, branch.then) if flipped else (branch.then, branch.otherwise)
        everyone, no_one = self._all(branch.condition, not flipped), self._all(branch.condition, flipped)
        leave = ir.If(
            build.opposite(no_one),
            self._leave(branch),
            rare=self.plan.is_bound(branch.condition),
            position=branch.position,
        )
        if flipped:
            self._out.append(ir.If(build.opposite(everyone), [leave, *self._body(other)]))
        else:
            self._out.append(ir.If(everyone, self._body(usual), [leave, *self._body(other)]))

    def _all(self, condition: Expr, truth: bool) -> Expr:
        """Builds a test that holds only if `condition` equals `truth` in every lane."""
        if build.is_op(condition, Op.NOT):
            return self._all(condition.args[0], not truth)
        if build.is_op(condition, Op.BOTH if truth else Op.EITHER):
            return build.logical(Op.BOTH, *(self._all(part, truth) for part in condition.args))
        if build.is_op(condition, *LOGICAL) and self.plan.is_bound(condition):
            first, second = condition.args
            # A load may run only if the first part lets it, and that can be told only of all the lanes together.
            is_reached = self._all(first, not truth) if second.loads else build.TRUE
            return build.logical(
                Op.EITHER, self._all(first, truth), build.logical(Op.BOTH, is_reached, self._all(second, truth))
            )
        lanes = self._lanes(strides.scrambled(self._shape(condition)))
        in_order: Expr = build.TRUE
        if build.is_op(condition, *ORDERINGS) and len(lanes) > 2 and self.plan.is_bound(condition):
            moving = [side for side in condition.args if not strides.is_uniform(self._shape(side))]
            if len(moving) == 1:  # it holds for all if it holds at the end that is nearest to failing
                ends, in_order = self._ends(moving[0])
                lanes = [ends[build.is_op(condition, Op.LESS, Op.AT_MOST) ^ (moving[0] is condition.args[0]) ^ truth]]
        tests = (self._value(condition, lane) for lane in lanes)
        return build.logical(Op.BOTH, *(test if truth else build.opposite(test) for test in tests), in_order)

    def _ends(self, expr: Expr) -> tuple[list[Lane], Expr]:
        """Finds the lanes with the least and greatest of evenly stepping values, and a test that no value wraps."""
        sides = list(zip(self.block, self._shape(expr), strict=True))
        ends = [tuple(side - 1 if sign * (stride or 0) > 0 else 0 for side, stride in sides) for sign in (-1, 1)]
        return ends, build.binary(Op.AT_MOST, *(self._value(expr, lane) for lane in ends))

    def _check_guesses(self, first: Stmt, statements: Iterable[Stmt]) -> None:
        parts = [part for each in statements for operand in each.operands for part in ir.subexpressions(operand)]
        checks = []
        for guess in filter(self.plan.strides.is_guess, parts):
            operand = guess.args[0]
            ends, _ = self._ends(operand)
            for lane in self._lanes(self._shape(operand)):
                low, high = (self._value(operand, tuple(map(max, lane, end))) for end in ends)
                checks.append(build.binary(Op.AT_MOST, low, high))
                if (divisor := strides.divisor(guess)) is not None:
                    span = build.const(low.type, sum(ends[1]))
                    checks.append(strides.share_quotient(low, span, self._value(divisor, lane)))
        self._leave_unless(build.logical(Op.BOTH, *checks), first)

    def _leave_unless(self, condition: Expr, statement: Stmt) -> None:
        if build.integer(condition) != 1:
            self._out.append(ir.If(build.opposite(condition), self._leave(statement), rare=True))

    def _leave(self, statement: Stmt) -> Body:
        """Leaves lock step just before this statement, for the copy of the region that runs one work-item at a time."""
        self.may_leave = True
        if self._restartable:
            return [ir.Goto(self.diverged)]
        live = self.plan.liveness.variables_at(statement)
        spills: Body = []
        entry = self.fixed.define(live)
        for var in (var for var in live if var in self._assigned and var not in self.fixed):
            lanes = self._lanes(self._shape(var))
            unit, count = _in_memory(var.type)
            size = unit.size * count
            slot = self._spills.setdefault(
                var, ir.Slot(ir.Ptr(unit, Space.PRIVATE), f"{var.name}_lanes", size * len(lanes), unit.size)
            )
            spills += [_spill(build.add(slot, at * size), self._value(var, lane)) for at, lane in enumerate(lanes)]
            entry.append(ir.Set(var, self._reload(var, slot)))
        self.entries[statement] = entry
        number = list(self.entries).index(statement) + 1
        return [*spills, ir.Set(self.resume, build.const(UINT, number)), ir.Goto(self.diverged)]

    def _reload(self, var: ir.Var, slot: ir.Slot) -> Expr:
        address: Expr = slot
        _, pitch = _in_memory(var.type)
        for place, side, stride in zip(self.place, self.block, self._shape(var), strict=False):
            if stride is None:
                address, pitch = build.index(address, build.scale(place, pitch)), pitch * side
        if isinstance(var.type, ir.Wide):
            return instructions.load(instructions.ALL, address)
        return strides.advance(build.cast(build.load(address), var.type), self._shape(var), self.place)


def _in_memory(type: ir.Type) -> tuple[Scalar, int]:
    """What a spilled value is made of, and how many of those."""
    return (type.element, ir.VECTOR_ITEMS) if isinstance(type, ir.Wide) else (build.scalar(type), 1)


def _spill(address: Expr, value: Expr) -> Stmt:
    if isinstance(value.type, ir.Wide):
        return instructions.store(instructions.ALL, address, value)
    return ir.Store(address, build.cast(value, build.target(address)))


def _unrolling(body: Body) -> int | None:
    """Chooses how far to unroll a short loop.

    Stepping its addresses is much of its work, and unrolled they are offsets.
    """
    if not (body and ir.is_jump(body[0]) and all(isinstance(each, ir.Set | ir.Store) for each in body[1:])):
        return None
    return next((count for count in (4, 2) if count * ir.weight(body) <= UNROLLED_WEIGHT), None)
