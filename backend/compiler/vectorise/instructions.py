"""Constructors for what the lanes do. Each is in ocl_lanes.h, and its last operand is the count of work-items."""

from functools import cache

from oclfpga.frontend.types import BOOL, CHAR, FLOAT, INT, SHORT, UCHAR, UINT, USHORT

from .. import ir
from ..ir import Expr, Stmt, build
from ..ir.intrinsics import Cost, Effect, Intrinsic
from ..ir.workitem import COUNT

BLOCK_BYTES = 16  # that the lanes move to or from memory in a cycle
MASK, INTS, UINTS, FLOATS = (ir.Wide(element) for element in (BOOL, INT, UINT, FLOAT))
_LOADED_AS = {1: UCHAR, 2: SHORT}  # the lanes extend a byte with zeros, and a half with its sign


@cache
def _intrinsic(name: str, cost: Cost = Cost.VECTOR, effect: Effect = Effect.NONE) -> Intrinsic:
    return Intrinsic(f"ocl_v{name}", effect, cost)


def wide_type(type: ir.Type) -> ir.Wide:
    """An address, or an integer of any narrower type, is held as the 32-bit number that it is."""
    if isinstance(type, ir.Wide):
        type = type.element
    return MASK if type is BOOL else FLOATS if type is FLOAT else INTS if type.signed else UINTS


def operation(name: str, type: ir.Wide, *operands: Expr) -> Expr:
    """One of RISC-V's vector instructions, by its name there."""
    return ir.Operation(type, _intrinsic(name), (*operands, COUNT))


ALL, NONE = operation("mset", MASK), operation("mclr", MASK)
NUMBERS = operation("id", UINTS)  # 0, 1, 2 and so on

_COMPARISONS: dict[object, str] = {
    _intrinsic(name): name
    for stem in ("eq", "ne", "lt", "le", "gt", "ge")
    for name in (f"ms{stem}", f"ms{stem}u", f"mf{stem}")
}


def is_wide(expr: Expr) -> bool:
    return isinstance(expr.type, ir.Wide)


def spread(expr: Expr) -> Expr:
    """A scalar in every element. A wide value stays as it is."""
    if is_wide(expr):
        return expr
    type = wide_type(expr.type)
    if type is MASK:
        return build.select(expr, ALL, NONE)
    return operation(f"splat_{type.element}", type, build.cast(expr, type.element))


def reinterpret(expr: Expr, type: ir.Wide) -> Expr:
    """The same bits as another type, at no cost."""
    if expr.type == type:
        return expr
    if type is not UINTS and expr.type is not UINTS:
        expr = reinterpret(expr, UINTS)
    return ir.Operation(type, _intrinsic(f"as_{type.element}", Cost.FREE), (expr,))


def both(a: Expr, b: Expr) -> Expr:
    return b if a is ALL else a if b is ALL else operation("mand", MASK, a, b)


def within(mask: Expr, test: Expr) -> Expr:
    """As `both`, in one instruction if the test is a comparison."""
    if mask is ALL or not (isinstance(test, ir.Operation) and (name := _COMPARISONS.get(test.op))):
        return both(mask, test)
    return ir.Operation(MASK, _intrinsic("within"), (ir.Symbol(UINT, name), mask, *test.args))


def either(a: Expr, b: Expr) -> Expr:
    return b if a is NONE else a if b is NONE else operation("mor", MASK, a, b)


def without(a: Expr, b: Expr) -> Expr:
    return operation("mnot", MASK, b) if a is ALL else operation("mandn", MASK, a, b)


def any_of(mask: Expr) -> Expr:
    return ir.Operation(BOOL, _intrinsic("any", Cost.VOTE), (mask, COUNT))


def asks_the_lanes(condition: Expr) -> bool:
    return any(map(is_wide, ir.subexpressions(condition)))


def merge(mask: Expr, then: Expr, otherwise: Expr) -> Expr:
    """Chooses for each work-item between two values, either of which may be a scalar."""
    otherwise = spread(otherwise)
    type = wide_type(otherwise.type)
    if type is MASK:
        return either(both(mask, spread(then)), without(otherwise, mask))
    if is_wide(then):
        return operation("merge", type, otherwise, then, mask)
    return operation("fmerge" if type is FLOATS else "merge", type, otherwise, build.cast(then, type.element), mask)


def to_numbers(mask: Expr, type: ir.Wide = UINTS) -> Expr:
    one, zero = (build.cast(build.const(INT, value), type.element) for value in (1, 0))
    return merge(mask, one, zero)


def to_mask(numbers: Expr) -> Expr:
    return operation("msne", MASK, numbers, build.const(wide_type(numbers.type).element, 0))


def load(mask: Expr, start: Expr, apart: Expr | None = None) -> Expr:
    """Loads from `start` on. `apart` is the bytes between elements or, if it is wide, from `start` to each."""
    unit = build.target(start)
    loaded = _LOADED_AS.get(unit.size, unit)
    intrinsic = _intrinsic(f"load{_form(apart)}_{loaded.bits}", _cost(apart), Effect.READS)
    operands = (mask, build.retarget(start, loaded), *filter(None, [apart]), COUNT)
    value: Expr = ir.Operation(wide_type(loaded), intrinsic, operands)
    if unit is CHAR:
        return operation("sext_byte", INTS, value)
    if unit is USHORT:
        return operation("and", UINTS, reinterpret(value, UINTS), build.const(UINT, 0xFFFF))
    return to_mask(value) if unit is BOOL else value


def is_load(expr: Expr) -> bool:
    return isinstance(expr, ir.Operation) and isinstance(expr.op, Intrinsic) and expr.op.effect is Effect.READS


def takes_time(expr: Expr) -> bool:
    """Whether an expression's outermost operation passes through the lanes."""
    is_instruction = isinstance(expr, ir.Operation) and isinstance(expr.op, Intrinsic) and expr.op.cost is not Cost.FREE
    return is_instruction and is_wide(expr)


def after(value: Expr, earlier: Expr) -> Expr:
    """The same value, which the C compiler may not use until it has `earlier` too."""
    return ir.Operation(value.type, _intrinsic("after", Cost.FREE), (value, earlier))


def store(mask: Expr, start: Expr, value: Expr, apart: Expr | None = None) -> Stmt:
    unit = build.target(start)
    value = to_numbers(value) if unit is BOOL else value
    intrinsic = _intrinsic(f"store{_form(apart)}_{unit.bits}", _cost(apart), Effect.WRITES)
    if unit.size < 4:  # narrowing takes no notice of the sign
        start, value = build.retarget(start, build.unsigned(unit.size)), reinterpret(value, UINTS)
    return ir.Call(intrinsic, (mask, start, *filter(None, [apart]), value, COUNT))


def add_to_local(mask: Expr, start: Expr, offsets: Expr, value: Expr) -> Stmt:
    """Adds to words of the scratchpad. Unlike a load and a store, it counts every work-item where several share one."""
    return ir.Call(_intrinsic("add_to_local", Cost.INDEXED, Effect.WRITES), (mask, start, offsets, value, COUNT))


def _form(apart: Expr | None) -> str:
    return "" if apart is None else "_indexed" if is_wide(apart) else "_strided"


def _cost(apart: Expr | None) -> Cost:
    if apart and is_wide(apart):
        return Cost.INDEXED
    return Cost.DENSE if apart is None or build.integer(apart) in range(BLOCK_BYTES) else Cost.STRIDED
