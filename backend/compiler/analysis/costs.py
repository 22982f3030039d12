"""Rough cycle counts of a core, for the passes that must choose."""

from enum import Enum, auto

from oclfpga.frontend.types import DOUBLE, FLOAT

from .. import ir
from ..ir import build
from ..ir.intrinsics import Cost, Intrinsic
from ..ir.operations import DIVISIONS, LOADS, Op
from ..machine import Machine


class Unit(Enum):
    """The parts of a core that work side by side."""

    CORE = auto()
    LANES = auto()
    MEMORY = auto()


def is_call(expr: ir.Expr, machine: Machine) -> bool:
    """Whether an expression's outermost operation calls the C library, or software arithmetic."""
    if not isinstance(expr, ir.Operation) or expr.op is Op.SELECT or expr.op in LOADS:
        return False
    types = [each.type for each in (expr, *expr.args)]
    if DOUBLE in types or (FLOAT in types and not machine.has_fpu):
        return True
    return expr.op.cost is Cost.CALL if isinstance(expr.op, Intrinsic) else expr.op in DIVISIONS and expr.type.size == 8


def operation(expr: ir.Expr, machine: Machine) -> int:
    """Estimates the cycles of an expression's outermost operation, without its operands."""
    if not isinstance(expr, ir.Operation):
        return 0
    if is_call(expr, machine):
        return machine.call_cycles
    cost = expr.op.cost if isinstance(expr.op, Intrinsic) else None
    if cost in (Cost.FREE, Cost.VOTE):
        return machine.vote_cycles if cost is Cost.VOTE else 0
    if cost is Cost.DIVISION or (expr.op in DIVISIONS and build.integer(expr.args[1]) is None):
        return machine.divide_cycles
    if expr.op is Op.CAST and expr.type is not FLOAT and expr.type.size == 4:
        return 0
    if expr.op is Op.SELECT or expr.type.size == 8:
        return 3
    return machine.float_cycles * _float_steps(expr, machine) or 1


def wait(expr: ir.Expr, machine: Machine) -> int:
    """Estimates the idle cycles after an expression's outermost operation, when nothing else is ready."""
    return machine.load_wait if build.is_op(expr, *LOADS) else machine.float_wait * _float_steps(expr, machine)


def latency(expr: ir.Expr, machine: Machine) -> int:
    """The cycles from the start of a vector instruction until another can use its result. Anything else has none."""
    if isinstance(expr, ir.Operation) and isinstance(expr.op, Intrinsic) and expr.op.cost is Cost.INDEXED:
        return machine.gather_latency
    busy = on_lanes(expr.op, machine).get(Unit.LANES, 0) if isinstance(expr, ir.Operation) else 0
    return busy and max(busy, machine.vector_latency)


def on_lanes(op: Op | Intrinsic | ir.Function, machine: Machine) -> dict[Unit, int]:
    """The cycles for which an operation keeps the lanes or their path to memory busy, while the core goes on."""
    match op:
        case Intrinsic(cost=Cost.VECTOR):
            return {Unit.LANES: ir.VECTOR_ITEMS // machine.lanes}
        case Intrinsic(cost=Cost.DENSE):
            return {Unit.LANES: ir.VECTOR_ITEMS // machine.lanes, Unit.MEMORY: machine.dense_access_cycles}
        case Intrinsic(cost=Cost.STRIDED):
            return {Unit.LANES: ir.VECTOR_ITEMS // machine.lanes, Unit.MEMORY: ir.VECTOR_ITEMS}
        case Intrinsic(cost=Cost.INDEXED):
            return {Unit.LANES: 2 * ir.VECTOR_ITEMS // machine.lanes, Unit.MEMORY: ir.VECTOR_ITEMS}
    return {}


def _float_steps(expr: ir.Expr, machine: Machine) -> int:
    """Counts how many times an expression's outermost operation passes through the FPU."""
    if not isinstance(expr, ir.Operation) or expr.type is not FLOAT or expr.op in LOADS:
        return 0
    is_multiply_add = isinstance(expr.op, Intrinsic) and expr.op.cost is Cost.MULTIPLY_ADD
    return 2 if is_multiply_add and not machine.fuses_multiply_add else 1
