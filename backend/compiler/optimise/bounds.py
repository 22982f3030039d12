"""Loads a loop's bound once, as `starts[row + 1]` in the loop over a sparse row.

The C compiler does that for scalar code, but it cannot move a vector load that is under the loop's mask.
"""

from collections import Counter

from .. import ir
from ..ir import Body, Expr, Stmt, build
from ..ir.naming import name_for
from ..ir.operations import COMPARISONS
from ..ir.rewrite import replace


def load_bounds_once(body: Body) -> None:
    jumps = _jumps(body)

    def change(loop: Stmt) -> Body:
        if not (isinstance(loop, ir.Loop) and loop.body and ir.is_jump(test := loop.body[0])):
            return [loop]
        assert isinstance(test, ir.If)
        condition, statements = test.condition, list(ir.walk(loop.body))
        if not (isinstance(condition, ir.Operation) and condition.op in COMPARISONS and condition.loads):
            return [loop]
        own_jumps, changing = _jumps(loop.body), ir.assigned(loop.body)
        only_computes = all(isinstance(each, ir.Set | ir.If | ir.Goto | ir.Label | ir.Loop) for each in statements)
        if not only_computes or any(jumps[each] > own_jumps[each] for each in statements if isinstance(each, ir.Label)):
            return [loop]
        loads: Body = []

        def once(side: Expr) -> Expr:
            if not side.loads or not changing.keys().isdisjoint(side.leaves):
                return side
            loads.append(ir.Set(bound := ir.Var(side.type, name_for(side)), side, position=test.position))
            return bound

        test.condition = build.rebuild(condition, tuple(map(once, condition.args)))
        return [*loads, loop]

    replace(body, change)


def _jumps(body: Body) -> Counter[ir.Label]:
    return Counter(label for statement in ir.walk(body) for label in statement.targets)
