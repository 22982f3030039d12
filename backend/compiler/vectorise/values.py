"""Expressions on the lanes. One that is uniform comes out as it went in, and one that varies comes out wide."""

from collections.abc import Callable

from oclfpga.frontend.types import INT, UINT

from .. import ir
from ..analysis import strides
from ..analysis.pitches import Pitches
from ..analysis.ranges import Ranges
from ..ir import Body, Expr, Stmt, build, intrinsics
from ..ir.intrinsics import Intrinsic
from ..ir.naming import name_for
from ..ir.operations import DIVISIONS, LOGICAL, Op
from ..ir.patterns import as_distance, as_extreme, is_same
from ..ir.rewrite import substitute
from ..ir.workitem import COUNT
from . import arithmetic, instructions, one_by_one, sequences
from .divergence import Divergence, Unsuited, alternatives
from .hopes import Hopes
from .instructions import ALL, MASK, NUMBERS, UINTS, is_wide, operation, reinterpret, spread, wide_type
from .offsets import Offsets


class Values:
    def __init__(self, divergence: Divergence) -> None:
        self.stride, self._strides = divergence.stride, divergence.strides
        self.pitches = Pitches(divergence.body, divergence.stride, {var for _, var in divergence.merges})
        self.hopes = Hopes(divergence)
        self.offsets = Offsets(divergence.stride)
        self._ranges = Ranges(divergence.body)
        self.out: Body = []  # where statements go
        self.statement = Stmt()  # the one being translated
        self.active = ALL  # the work-items that run it
        self._wide: dict[ir.Var, ir.Var] = {}

    def emit(self, statement: Stmt) -> None:
        statement.position = statement.position or self.statement.position
        self.out.append(statement)

    def share(self, value: Expr, name: str = "t") -> Expr:
        """The value in a form that is free to repeat."""
        if not value.args or value is ALL:
            return value
        var = ir.Var(value.type, name)
        self.emit(ir.Set(var, value))
        return var

    def variable(self, var: ir.Var) -> ir.Var:
        """Gives the variable that stands for this one on the lanes: a wide one, if it varies."""
        if self.stride(var) is not None:
            return var
        if var.type.size == 8:
            raise Unsuited(f"the {var.type} '{var.name}' has 64 bits", self.statement.position)
        return self._wide.setdefault(var, ir.Var(wide_type(var.type), var.name))

    def first(self, expr: Expr, mask: Expr) -> Expr:
        """The first work-item's value of what steps evenly. A load in it runs only if `mask` is not empty."""
        if not expr.loads or mask is self.active:
            return expr
        return build.select(instructions.any_of(mask), expr, build.const(expr.type, 0))

    def at_middle(self, expr: Expr) -> Expr | None:
        """The middle work-item's value, if the core can tell it without the lanes."""
        if expr.loads or any(self.stride(leaf) is None for leaf in expr.leaves):
            return None
        middle = [build.binary(Op.SHIFT_RIGHT, COUNT, build.const(UINT, 1))]
        return substitute(expr, {leaf: strides.advance(leaf, (self.stride(leaf),), middle) for leaf in expr.leaves})

    def wide(self, expr: Expr, mask: Expr) -> Expr:
        return spread(self.value(expr, mask))

    def value(self, expr: Expr, mask: Expr) -> Expr:
        """Translates an expression for the work-items in `mask`. No others touch memory."""
        stride = self.stride(expr)
        if stride == 0:
            return self.first(expr, mask)
        if step := self.pitches.of(expr):
            steps = NUMBERS if stride == 1 else operation("mul", UINTS, NUMBERS, self.first(step, mask))
            sums = operation("add", UINTS, steps, build.cast(self.first(expr, mask), UINT))
            return reinterpret(sums, wide_type(expr.type))
        if isinstance(expr, ir.Var):
            return self.variable(expr)
        assert isinstance(expr, ir.Operation)
        if simpler := self._without_signs(expr):
            return self.value(simpler, mask)
        if sequences.has_sequence(expr, lambda operand: self.stride(operand) == 0):
            return self._sequence(expr, mask)
        if self._strides.is_bound(expr) and expr.args[0].type.size == 8:
            return self._long_bound(expr, mask)
        if not arithmetic.has_vector_form(expr):
            result = ir.Var(expr.type, "result")
            return self.one_by_one(ir.Set(result, expr), mask)[0]
        if expr.op is Op.LOAD:
            return self._load(expr.args[0], mask)
        if expr.op is Op.SELECT:
            return self._select(expr, mask)
        if expr.op in LOGICAL:
            return self._logical(expr, mask)
        return arithmetic.vector_form(
            expr, lambda operand: self.value(operand, mask), lambda operand: self.stride(operand) != 0, self._ranges
        )

    def those_with(self, condition: Expr, mask: Expr) -> Expr:
        """Narrows a mask to the work-items for which a condition holds. Each comparison is made under the last."""
        for part in _requirements(condition):
            if part.loads and mask is not self.active:
                mask = self.share(mask, "those")
            mask = instructions.within(mask, self.wide(part, mask))
        return mask

    def place(self, address: Expr, mask: Expr) -> tuple[Expr, Expr | None]:
        """A scalar address, and how the work-items' addresses lie from there: `instructions.load` says how."""
        if step := self.pitches.of(address):
            is_contiguous = build.integer(step) == build.target(address).size
            return self.first(address, mask), None if is_contiguous else build.cast(self.first(step, mask), INT)
        return self.scattered(address, mask)

    def scattered(self, address: Expr, mask: Expr) -> tuple[Expr, Expr]:
        """A scalar address, and each work-item's bytes from there."""
        start, offsets = self.offsets.split(address)
        return build.cast(self.first(start, mask), address.type), self._loads_first(self.wide(offsets, mask))

    def _loads_first(self, offsets: Expr) -> Expr:
        """Starts the loads that a gather waits for before the statement's others, which then fill the wait."""
        if instructions.is_load(offsets):
            return self.share(offsets, "indices")
        if not (isinstance(offsets, ir.Operation) and isinstance(offsets.op, Intrinsic) and offsets.loads):
            return offsets
        return build.rebuild(offsets, tuple(map(self._loads_first, offsets.args)))

    def _load(self, address: Expr, mask: Expr) -> Expr:
        if self.pitches.of(address) or not (hope := self.hopes.place(address)):
            return instructions.load(mask, *self.place(address, mask))
        is_even, start, stride = hope
        apart = None if stride == build.target(address).size else build.const(INT, stride)
        evenly = instructions.load(mask, start, apart)
        result = ir.Var(evenly.type, name_for(build.load(address)))
        gather = self._apart(result, lambda: instructions.load(mask, *self.place(address, mask)))
        self.emit(ir.If(build.opposite(is_even), gather, self._apart(result, lambda: evenly), rare=True))
        return result

    def _apart(self, result: ir.Var, translate: Callable[[], Expr]) -> Body:
        """Gives the statements that work out a value and assign it, in place of emitting them."""
        outer, self.out = self.out, []
        self.emit(ir.Set(result, translate()))
        inner, self.out = self.out, outer
        return inner

    def one_by_one(self, statement: Stmt, mask: Expr) -> list[ir.Var]:
        """Has the scalar core run a statement for each work-item in turn. Gives what it assigns, wide."""
        leaves = ir.mentioned([statement])
        operands = {leaf: self.value(leaf, mask) if self.stride(leaf) is None else leaf for leaf in leaves}
        statement.position = self.statement.position
        call, results = one_by_one.call(statement, operands, self.stride, mask)
        for each in call:
            self.emit(each)
        return results

    def _without_signs(self, expr: ir.Operation) -> Expr | None:
        """Dividing an int takes several instructions for its sign, which often cannot matter."""
        if expr.op in DIVISIONS and expr.type is INT and all(self._ranges.of(arg)[0] >= 0 for arg in expr.args):
            return build.cast(build.rebuild(expr, tuple(build.cast(arg, UINT) for arg in expr.args)), INT)
        if expr.op in (Op.EQUAL, Op.NOT_EQUAL) and build.integer(expr.args[1]) == 0:
            rest, zero = expr.args
            divisor = build.integer(rest.args[1]) or 0 if build.is_op(rest, Op.REMAINDER) else 0
            if divisor > 0 and divisor.bit_count() == 1:
                return build.rebuild(
                    expr, (build.binary(Op.AND, rest.args[0], build.const(rest.type, divisor - 1)), zero)
                )
        return None

    def _sequence(self, expr: ir.Operation, mask: Expr) -> Expr:
        """The work-items whose operands are beyond the sequence, which few are, go one by one."""
        operands = [self.share(self.value(operand, mask)) for operand in expr.args]
        value, is_right = sequences.sequence(expr, operands, self.share)
        if is_right is ALL:
            return value
        result, odd = ir.Var(value.type, "result"), self.share(instructions.without(mask, is_right), "odd")
        scalars = [ir.Var(operand.type, "operand") for operand in expr.args]
        exactly = ir.Set(
            ir.Var(expr.type, "result"), build.rebuild(expr, tuple(scalars)), position=self.statement.position
        )
        call, [exact] = one_by_one.call(exactly, dict(zip(scalars, operands, strict=True)), lambda _: 0, odd)
        self.emit(ir.Set(result, value))
        self.emit(
            ir.If(instructions.any_of(odd), [*call, ir.Set(result, instructions.merge(odd, exact, result))], rare=True)
        )
        return result

    def _long_bound(self, bound: Expr, mask: Expr) -> Expr:
        """The lanes have no 64-bit numbers, but the two ends of a vector nearly always speak for all of it."""
        result = ir.Var(MASK, "is_within")
        self.emit(ir.Set(result, spread(bound)))
        each = self._apart(result, lambda: self.one_by_one(ir.Set(ir.Var(bound.type, "result"), bound), mask)[0])
        self.emit(ir.If(build.opposite(self._strides.holds(bound)), each, rare=True))
        return result

    def _select(self, expr: Expr, mask: Expr) -> Expr:
        condition, then, otherwise = expr.args
        if (extreme := as_extreme(expr)) is not None:
            return arithmetic.binary(extreme, then.type, self.value(then, mask), self.value(otherwise, mask))
        if (pair := as_distance(expr)) and expr.type.size == ir.WORD_BYTES:  # this way needs no mask
            a, b = (self.share(self.value(each, mask)) for each in pair)
            high, low = (arithmetic.binary(each, expr.type, a, b) for each in (intrinsics.MAXIMUM, intrinsics.MINIMUM))
            return arithmetic.binary(Op.SUBTRACT, expr.type, high, low)
        test = self.value(condition, mask)
        if not (then.loads or otherwise.loads):
            if not is_wide(test):
                return build.select(test, self.wide(then, mask), self.wide(otherwise, mask))
            return instructions.merge(test, self.value(then, mask), self.value(otherwise, mask))
        test = self.share(spread(test), "chosen")
        sides = ((then, instructions.both(mask, test)), (otherwise, instructions.without(mask, test)))
        return instructions.merge(test, *(self._lazily(side, those, mask) for side, those in sides))

    def _logical(self, expr: ir.Operation, mask: Expr) -> Expr:
        left, right = expr.args
        test = self.wide(left, mask)
        if right.loads:
            test = self.share(test, "holds")
        going_on = instructions.both(mask, test) if expr.op is Op.BOTH else instructions.without(mask, test)
        join = instructions.both if expr.op is Op.BOTH else instructions.either
        return join(test, spread(self._lazily(right, going_on, mask)))

    def _lazily(self, expr: Expr, those: Expr, mask: Expr) -> Expr:
        """What C evaluates only for some work-items. That matters only to its loads."""
        # A mask of its own even when it equals the active one, since it may be empty.
        return self.value(expr, self.share(those, "those") if expr.loads else mask)


def _requirements(condition: Expr) -> list[Expr]:
    """Conditions that all hold just when this does. The two ends of a range from 0 become one."""
    parts: list[Expr] = []
    for part in map(build.opposite, alternatives(build.opposite(condition))):
        starts = [at for at, each in enumerate(parts) if build.is_op(part, Op.LESS) and _is_not_negative(each, part)]
        if starts and not any(each.loads for each in (*parts[starts[0] :], part)):
            value, end = part.args
            room = build.select(build.binary(Op.GREATER, end, zero := build.const(INT, 0)), end, zero)
            parts[starts[0]] = build.binary(Op.LESS, build.cast(value, UINT), build.cast(room, UINT))
        else:
            parts.append(part)
    return parts


def _is_not_negative(test: Expr, bound: Expr) -> bool:
    """Whether `test` is `x >= 0`, for the int `x` that `bound` compares."""
    value = bound.args[0]
    return (
        value.type is INT
        and build.is_op(test, Op.AT_LEAST)
        and is_same(test.args[0], value)
        and build.integer(test.args[1]) == 0
    )
