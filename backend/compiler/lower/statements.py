"""Whole functions and their statements.

A vector is passed as its components. A struct is passed, and returned, through an address.
"""

from oclfpga.backend.kernel_info import Known
from oclfpga.frontend import tree, types
from oclfpga.frontend.types import Space

from .. import ir
from ..ir import build
from . import expressions, images, layout, memory, objects
from .constants import fits_image, is_literal
from .context import Frame, Lowering
from .layout import Memory


def function(program: Lowering, source: tree.Function, is_builtin: bool = False, known: Known = ()) -> ir.Function:
    """Lowers a function once, and all that it calls before it."""
    if (source, known) not in program.functions:
        # Variables start in registers. If one turns out to need an address, the second try knows.
        addressed: set[tree.Variable] = set()
        lowered = _function(program, source, addressed, is_builtin, known)
        if addressed:
            lowered = _function(program, source, addressed, is_builtin, known)
        lowered.is_builtin = is_builtin
        lowered.takes_image = images.takes_image(source)
        lowered.is_bulky = is_builtin and lowered.takes_image and not images.has_known_format(known)
        program.functions[source, known] = lowered
    return program.functions[source, known]


def _function(
    program: Lowering, source: tree.Function, addressed: set[tree.Variable], is_builtin: bool, known: Known
) -> ir.Function:
    assert source.body is not None
    cx = Frame(program, source.position, _registers(source.name, source.result), addressed)
    cx.is_builtin = is_builtin
    returns_struct = layout.is_aggregate(source.result)
    parameters = list(cx.results) if returns_struct else []
    for number, variable in enumerate(source.parameters):
        given = _registers(variable.name, variable.type)
        parameters += given
        if layout.is_aggregate(variable.type):
            memory.copy(cx, _place(cx, variable), Memory(given[0], variable.type, variable.type.align))
        elif isinstance(variable.type, types.Opaque):
            cx.opaque[variable] = images.with_known(given, number, known)
        elif variable in addressed:
            memory.write_all(cx, memory.cells(cx, _place(cx, variable)), list(given))
        else:
            cx.homes[variable] = given
    statement(cx, source.body)
    cx.emit(cx.end)
    return ir.Function(f"{source.name}_fn", parameters, [] if returns_struct else cx.results, cx.body, source.position)


def statement(cx: Frame, node: tree.Stmt) -> None:
    cx.position = node.position
    match node:
        case tree.Evaluate():
            _discard(cx, node.expression)
        case tree.Declare():
            _declare(cx, node.variable, node.initializer)
        case tree.Block():
            for each in node.statements:
                statement(cx, each)
        case tree.If():
            condition = expressions.scalar(cx, node.condition)
            cx.emit(ir.If(condition, _branch(cx, node.then), _branch(cx, node.otherwise)))
        case tree.Loop():
            _loop(cx, node)
        case tree.Switch():
            _switch(cx, node)
        case tree.Case():
            cx.emit(label := ir.Label("case"))
            if node.value is None:
                cx.switches[-1].default = label
            else:
                cx.switches[-1].cases[node.value] = label
        case tree.Label():
            cx.emit(_label(cx, node.name))
        case tree.Goto():
            cx.emit(ir.Goto(_label(cx, node.name)))
        case tree.Break():
            cx.emit(ir.Goto(cx.break_to))
        case tree.Continue():
            cx.emit(ir.Goto(cx.continue_to))
        case tree.Return():
            _return(cx, node.value)


def _discard(cx: Frame, node: tree.Expr) -> None:
    if isinstance(node, tree.Assign):
        objects.assign(cx, node, wanted=False)
    elif isinstance(node, tree.Sequence):
        statement(cx, node.first)
        _discard(cx, node.value)
    else:
        expressions.value(cx, node)


def _place(cx: Frame, variable: tree.Variable) -> Memory:
    cx.homes[variable] = place = memory.allocate(cx, variable.name, variable.type, variable.align)
    return place


def _local(program: Lowering, variable: tree.Variable) -> Memory:
    """Gives a `__local` variable an ambient address, since each kernel lays out those that it uses."""
    address = ir.Var(ir.Ptr(layout.unit(variable.type), Space.LOCAL), variable.name, ambient=True)
    place = Memory(address, variable.type, layout.placement(variable.type, variable.align), variable.volatile)
    return program.locals.setdefault(variable, place)


def _declare(cx: Frame, variable: tree.Variable, initializer: tree.Expr | None) -> None:
    is_aggregate = layout.is_aggregate(variable.type)
    may_be_data = is_aggregate and variable.const and fits_image(variable) and not cx.program.asks_for_spaces
    if variable.space is Space.LOCAL:
        cx.homes[variable] = _local(cx.program, variable)
    elif variable.type is types.SAMPLER:
        cx.opaque[variable] = [build.const(types.UINT, 0)]  # for one that has no value, or is given its own
        if initializer:
            cx.opaque[variable] = [cx.snapshot(expressions.scalar(cx, initializer), variable.name)]
    elif may_be_data and initializer and is_literal(initializer):
        cx.homes[variable] = cx.program.constants.variable(variable, initializer)
    elif is_aggregate or variable in cx.addressed:
        place = _place(cx, variable)
        if initializer:
            objects.initialize(cx, place, initializer)
    else:
        cx.homes[variable] = registers = _registers(variable.name, variable.type)
        if initializer:
            memory.write_all(cx, registers, expressions.value(cx, initializer))


def _branch(cx: Frame, node: tree.Stmt | None) -> ir.Body:
    with cx.nested() as body:
        if node:
            statement(cx, node)
    return body


def _loop(cx: Frame, node: tree.Loop) -> None:
    done, again = ir.Label("done"), ir.Label("next")

    def test() -> None:
        if node.condition:
            cx.position = node.condition.position
            is_over = build.opposite(expressions.scalar(cx, node.condition))
            cx.emit(ir.If(is_over, [ir.Goto(done, position=cx.position)]))

    with cx.nested() as body:
        if node.test_first:
            test()
        outer = cx.break_to, cx.continue_to
        cx.break_to, cx.continue_to = done, again
        statement(cx, node.body)
        cx.break_to, cx.continue_to = outer
        cx.position = node.position
        cx.emit(again)
        if node.step:
            _discard(cx, node.step)
        if not node.test_first:
            test()
    cx.emit(ir.Loop(body, node.unroll))
    cx.emit(done)


def _switch(cx: Frame, node: tree.Switch) -> None:
    outer, cx.break_to = cx.break_to, ir.Label("done")
    cx.switches.append(ir.Switch(expressions.scalar(cx, node.value), {}, cx.break_to))
    cx.emit(cx.switches[-1])
    statement(cx, node.body)
    cx.emit(cx.break_to)
    cx.switches.pop()
    cx.break_to = outer


def _label(cx: Frame, name: str) -> ir.Label:
    return cx.labels.setdefault(name, ir.Label(name))


def _return(cx: Frame, value: tree.Expr | None) -> None:
    if value and layout.is_aggregate(value.type):
        objects.initialize(cx, Memory(cx.results[0], value.type, value.type.align), value)
    elif value:
        memory.write_all(cx, cx.results, expressions.value(cx, value))
    cx.emit(ir.Goto(cx.end))


def _registers(name: str, type: types.Type) -> list[ir.Var]:
    return [ir.Var(layout.component_type(type), each) for each in layout.component_names(name, type)]
