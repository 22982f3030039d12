"""A kernel's start: its body, with the arguments, ids and `__local` variables that a launch gives it."""

from dataclasses import replace

from oclfpga.backend.kernel_info import ArgumentInfo
from oclfpga.backend.protocol import ALIGNMENT, aligned
from oclfpga.frontend import tree
from oclfpga.frontend.diagnostics import Refusal
from oclfpga.frontend.types import SAMPLER, UINT, Image, Pointer, Space

from .. import ir
from ..analysis.written import written_parameters
from ..ir import Expr, build, workitem
from ..ir.rewrite import clone
from ..lower import layout
from ..lower.layout import Memory
from ..optimise.inline import expand
from ..optimise.prune import remove_unused
from ..optimise.simplify import simplify
from ..optimise.spaces import resolve_spaces
from ..optimise.webs import split_webs
from ..safety import alignment, checks
from .kernel import KernelBuild

HEAVIEST_WITH_WEBS = 20_000
MOST_VARIABLE_BYTES = 256 << 20
_ARGUMENT_BLOCK = Memory(workitem.ARGUMENTS, UINT, ALIGNMENT)


def enter(kernel: KernelBuild) -> None:
    """Makes the body, in which each parameter is an ambient variable that is read from the argument block."""
    source, inputs = kernel.source, kernel.inputs
    kernel.arguments, values = _lay_out_arguments(source, kernel.lowered)
    kernel.argument_bytes = max((argument.offset + argument.size for argument in kernel.arguments), default=0)
    for parameter, value in zip(kernel.lowered.parameters, values, strict=False):  # `checks` adds more
        inputs[ir.Var(parameter.type, parameter.name, ambient=True)] = build.cast(value, parameter.type)
    if kernel.settings.optimise:
        kernel.alignments |= zip(inputs, alignment.of_arguments(source), strict=True)
    call = ir.Call(kernel.lowered, tuple(inputs), position=source.position)
    if kernel.settings.check:
        kernel.body = checks.launch(call, kernel.lowered, source)
        kernel.argument_bytes = aligned(kernel.argument_bytes, 4) + 4
        books = build.load(_ARGUMENT_BLOCK.part(kernel.argument_bytes - 4, UINT).address)
        inputs[workitem.CHECK] = build.cast(books, workitem.CHECK.type)
    else:
        kernel.body = expand(call, kernel.lowered)
    kernel.body.append(ir.Exit(ir.FINISHED))
    inputs |= _range(kernel.group_size)


def specialise(kernel: KernelBuild) -> None:
    """Uses the group size that the kernel requires, and gives each unrelated value a variable of its own."""
    if kernel.group_size:
        sizes = zip(workitem.LOCAL_SIZE, kernel.group_size, strict=True)
        kernel.body = simplify(clone(kernel.body, {var: build.const(UINT, size) for var, size in sizes}), [])
    if ir.weight(kernel.body) < HEAVIEST_WITH_WEBS:
        split_webs(kernel.body)
        remove_unused(kernel.body, [])
    if workitem.RANGE in ir.mentioned(kernel.body):
        resolve_spaces(kernel.body)
        kernel.body = simplify(kernel.body, [])


def place_local_memory(kernel: KernelBuild) -> None:
    """Lays out the `__local` variables that the kernel uses, and refuses a kernel whose variables are too large."""
    for var in ir.mentioned(kernel.body):
        if isinstance(var, ir.Var) and (memory := kernel.locals.get(var)):
            offset = aligned(kernel.local_bytes, memory.align)
            kernel.inputs[var] = build.cast(ir.Symbol(UINT, f"(OCL_LOCAL_BASE + {offset})"), var.type)
            kernel.alignments[var] = memory.align
            kernel.local_bytes = offset + memory.type.size
    private_bytes = sum(slot.size for body in ir.with_callees(kernel.body) for slot in ir.slots(body))
    for space, size in (("private", private_bytes), ("__local", kernel.local_bytes)):
        if size > MOST_VARIABLE_BYTES:
            limit = f"{MOST_VARIABLE_BYTES >> 20} MiB"
            raise Refusal(
                kernel.source.position, f"the {space} variables of '{kernel.source.name}' pass the limit of {limit}"
            )


def _lay_out_arguments(source: tree.Function, lowered: ir.Function) -> tuple[list[ArgumentInfo], list[Expr]]:
    """Lays out the argument block, and gives the value in it of each of the lowered function's parameters."""
    arguments: list[ArgumentInfo] = []
    values: list[Expr] = []
    end, written = 0, written_parameters(lowered)
    for variable in source.parameters:
        type = variable.type
        offset = aligned(end, type.align)
        end = offset + type.size
        pointer = type if isinstance(type, Pointer) else Pointer(type)
        space, const = pointer.space.value, pointer.const or pointer.space is Space.CONSTANT
        argument = ArgumentInfo(
            variable.name, variable.type_name, space, offset, type.size, const, pointer.volatile, variable.restrict
        )
        if isinstance(type, Image):
            argument = replace(argument, space="global", opaque=type.name, access=type.access)
            argument = replace(argument, may_be_written=not argument.is_input)
        elif isinstance(type, Pointer):
            argument = replace(argument, may_be_written=lowered.parameters[len(values)] in written)
        arguments.append(replace(argument, opaque=str(type)) if type is SAMPLER else argument)
        if layout.is_aggregate(type):
            values.append(_ARGUMENT_BLOCK.part(offset, type).address)
        else:
            values += [build.load(_ARGUMENT_BLOCK.part(at, unit).address) for at, unit in layout.scalars(type, offset)]
    return arguments, values


def _range(group_size: tuple[int, int, int] | None) -> dict[ir.Var, Expr]:
    """Maps each ambient variable to the place where the generated C keeps its value."""
    fields = {workitem.WORK_DIM: "range->work_dim", workitem.STATE: "state", workitem.ARGUMENTS: "arguments"}
    for name, variables in {
        "range->global_offset": workitem.GLOBAL_OFFSET,
        "range->global_size": workitem.GLOBAL_SIZE,
        "range->local_size": workitem.ENQUEUED_SIZE,
        "range->num_groups": workitem.NUM_GROUPS,
        "id": workitem.GROUP_ID,
        "origin": workitem.ORIGIN,
        "extent": workitem.EXTENT,
    }.items():
        fields |= {var: f"{name}[{axis}]" for axis, var in enumerate(variables)}
    values: dict[ir.Var, Expr] = {var: ir.Symbol(var.type, f"group->at.{field}") for var, field in fields.items()}
    values |= {size: values[extent] for size, extent in zip(workitem.LOCAL_SIZE, workitem.EXTENT, strict=True)}
    values[workitem.RANGE] = ir.Symbol(workitem.RANGE.type, "(uint8_t *)group->at.range")
    values |= {var: build.const(UINT, size) for var, size in zip(workitem.EXTENT, group_size or (), strict=False)}
    return values
