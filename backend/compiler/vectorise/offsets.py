"""The addresses of a gather or a scatter, as a scalar start and the fewest operations on the lanes."""

from collections.abc import Callable, Iterable, Iterator
from math import gcd

from oclfpga.frontend.types import UINT

from .. import ir
from ..analysis import strides
from ..ir import Expr, Stmt, build
from ..ir.operations import Op
from .arithmetic import has_vector_form

Term = tuple[Expr, int]  # a value, and what it is multiplied by


class Offsets:
    def __init__(self, stride: Callable[[Expr], int | None]) -> None:
        self._stride = stride
        self._sums: dict[Expr, Expr] = {}  # variables that only scale and move one other value, as `&a[i]` does

    def follow(self, statement: Stmt) -> None:
        """Notes what a statement assigns. `forget` must be called wherever paths meet."""
        for var in statement.assigned:
            self._sums = {each: sum for each, sum in self._sums.items() if each is not var and var not in sum.leaves}
        if not isinstance(statement, ir.Set) or self._stride(statement.var) is not None:
            return
        var, value = statement.var, statement.value
        varying = [term for term, _ in self._terms(value) if self._stride(term) != 0]
        if len(varying) == 1 and not value.loads and var not in value.leaves and self._is_free_to_repeat(value):
            self._sums[var] = value

    def forget(self) -> None:
        self._sums = {}

    def split(self, address: Expr) -> tuple[Expr, Expr]:
        """Gives a uniform start, and each work-item's bytes from there."""
        terms = [(build.cast(term, UINT), factor) for term, factor in self._terms(address)]
        uniform = [(term, factor) for term, factor in terms if self._stride(term) == 0]
        varying = [(term, factor) for term, factor in terms if self._stride(term) != 0]
        unit = gcd(*(factor for _, factor in varying)) or 1
        return _sum(uniform), self._scaled(_sum((term, factor // unit) for term, factor in varying), unit)

    def _is_free_to_repeat(self, value: Expr) -> bool:
        """The C compiler merges copies of an instruction, but not those of a call that goes one by one."""
        parts = (part for part in ir.subexpressions(value) if isinstance(part, ir.Operation))
        return all(self._stride(part) is not None or has_vector_form(part) for part in parts)

    def _terms(self, expr: Expr, factor: int = 1) -> Iterator[Term]:
        """Writes an address or a word as a sum of multiples."""
        expr = self._sums.get(expr, expr)
        is_words = all(each.type.size == ir.WORD_BYTES and not each.type.is_float for each in (expr, *expr.args))
        if not (is_words and isinstance(expr, ir.Operation) and self._stride(expr) is None):
            yield expr, factor
        elif factors := strides.linear_factors(expr):
            for operand, its_factor in zip(expr.args, factors, strict=True):
                yield from self._terms(operand, factor * its_factor) if its_factor else ()
        else:
            yield expr, factor

    def _scaled(self, index: Expr, unit: int) -> Expr:
        """Multiplies an index, within its last operation if it can: a product, or the cutting out of a field."""
        last = index.args[0] if build.is_op(index, Op.CAST) and index.args[0].type.size == ir.WORD_BYTES else index
        if build.is_op(last, Op.MULTIPLY) and not last.type.is_float:
            uniform, other = sorted(last.args, key=lambda factor: self._stride(factor) != 0)
            if self._stride(uniform) == 0:
                return build.cast(build.binary(Op.MULTIPLY, other, build.scale(uniform, unit)), UINT)
        if build.is_op(last, Op.AND) and build.is_op(shift := last.args[0], Op.SHIFT_RIGHT) and unit.bit_count() == 1:
            mask, count, unit_bits = build.integer(last.args[1]), build.integer(shift.args[1]), unit.bit_length() - 1
            if mask is not None and count is not None and count >= unit_bits:
                lower = build.binary(Op.SHIFT_RIGHT, shift.args[0], build.const(shift.type, count - unit_bits))
                return build.cast(build.binary(Op.AND, lower, build.const(last.type, mask * unit)), UINT)
        return build.scale(index, unit)


def _sum(terms: Iterable[Term]) -> Expr:
    total: Expr = build.const(UINT, 0)
    for term, factor in terms:
        total = build.binary(Op.ADD if factor > 0 else Op.SUBTRACT, total, build.scale(term, abs(factor)))
    return total
