"""Which of a function's pointers it may write through, whatever their types say.

Devices may share a buffer while they only read it. `const` is no guide: programs leave it out, and cast it away.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from .. import ir
from ..ir import intrinsics
from ..ir.intrinsics import Effect
from ..ir.operations import LOADS, AtomicOp


class _Summary(NamedTuple):
    """Positions among a function's parameters."""

    written: list[int]  # it may write through these. A pointer that it stores in memory is out of sight, and counts
    returned: list[int]  # its results may be made from these


def written_parameters(function: ir.Function) -> set[ir.Var]:
    summaries: dict[ir.Function, _Summary] = {}
    for each in ir.reached([function]):
        summaries[each] = _summarise(each, summaries)
    return {function.parameters[index] for index in summaries[function].written}


def _summarise(function: ir.Function, callees: Mapping[ir.Function, _Summary]) -> _Summary:
    made_from: dict[ir.Var, list[ir.Expr]] = defaultdict(list)
    written: list[ir.Expr] = []
    for statement in ir.walk(function.body):
        match statement:
            case ir.Set(var=var, value=value):
                made_from[var].append(value)
            case ir.Atomic(op=AtomicOp.READ):
                pass
            case ir.Store() | ir.Atomic():
                written += statement.operands
            case ir.Call(callee=ir.Function() as callee, arguments=arguments):
                written += (arguments[index] for index in callees[callee].written)
                for result in statement.results:
                    made_from[result] += (arguments[index] for index in callees[callee].returned)
            case ir.Call(callee=intrinsics.Intrinsic(effect=effect) as callee, arguments=arguments):
                if effect is Effect.WRITES:
                    written += arguments[:1] if callee is intrinsics.COPY else arguments
                for result in statement.results:
                    made_from[result] += arguments

    def parameters_behind(values: Iterable[ir.Expr]) -> list[int]:
        behind = set(_sources(values, made_from))
        return [index for index, parameter in enumerate(function.parameters) if parameter in behind]

    return _Summary(parameters_behind(written), parameters_behind(function.results))


def _sources(values: Iterable[ir.Expr], made_from: Mapping[ir.Var, list[ir.Expr]]) -> Iterator[ir.Var]:
    """Yields the variables that some values may be computed from. What is loaded owes nothing to its address."""
    stack, seen = list(values), set()
    while stack:
        if (expr := stack.pop()) not in seen:
            seen.add(expr)
            if isinstance(expr, ir.Var):
                yield expr
                stack += made_from.get(expr, ())
            elif not (isinstance(expr, ir.Operation) and expr.op in LOADS):
                stack += expr.args
