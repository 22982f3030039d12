"""What the firmware, the runtime and the emitter need to know of a kernel that has been through the passes."""

from math import prod

from oclfpga.backend.kernel_info import KernelInfo, ScalarRegion

from .. import ir
from ..emit.program import CompiledKernel, RegionFunction
from ..ir import intrinsics, workitem
from ..safety import checks
from .blocks import HEAVIEST_REGION
from .kernel import KernelBuild
from .lockstep import may_wait

HEAVIEST_IN_ONE_FUNCTION = 5000


def summarise(kernel: KernelBuild) -> CompiledKernel:
    body, source = kernel.body, kernel.source
    statements = [statement for each in ir.with_callees(body) for statement in ir.walk(each)]
    expressions = [expr for each in ir.with_callees(body) for expr in ir.expressions(each)]
    signals, listens = kernel.signals, any(access.across_cores and access.results for access in ir.atomics(body))
    prints = any(isinstance(each, ir.Call) and each.callee is intrinsics.PRINTF for each in statements)
    widest = max((region.choice for region in kernel.regions), key=lambda choice: (choice.width, prod(choice.items)))
    x, y, *_ = (*widest.items, 1)
    info = KernelInfo(
        name=source.name,
        entry="",
        arguments=tuple(kernel.arguments),
        argument_bytes=kernel.argument_bytes,
        local_bytes=kernel.local_bytes,
        state_bytes=kernel.state.size,
        observes_group=_observes_group(kernel),
        block=(x, y, 1),
        block_reason=widest.reason,
        required_group_size=source.required_group_size,
        attributes=source.attributes,
        uses_printf=kernel.settings.trace or prints,
        uses_float=any(expr.type.is_float for expr in expressions),
        check_grain=checks.grain(body) if kernel.settings.check else 0,
        may_spin=listens and (ir.weight(body) > HEAVIEST_REGION or may_wait(body)),
        uses_lanes=widest.width > 1,
        lane_gain=round(kernel.lane_gain, 1),
        uneven_groups=source.uneven_groups,
        scalar_regions=_scalar_regions(kernel) if kernel.may_use_lanes else (),
        remarks=kernel.remarks,
    )
    # A call between regions saves registers on the stack, and for that the core must wait for the lanes.
    weights = [ir.weight(region.body) for region in kernel.regions]
    has_barriers = len(weights) > 1 or widest.is_whole_group
    is_one_function = info.uses_lanes and has_barriers and sum(weights) <= HEAVIEST_IN_ONE_FUNCTION
    regions = [
        RegionFunction(
            function,
            each.for_group or (is_one_function and not ir.slots(each.body)),
            each.next_regions,
            fenced=signals and each.barrier is not None and not each.barrier.implied,
        )
        for each, function in zip(kernel.regions, kernel.functions(), strict=True)
    ]
    in_columns = widest.shares_a_panel and (widest.is_whole_group or not info.observes_group)
    return CompiledKernel(
        info, regions, [value.address for value in kernel.group_values.values()], widest.width > 1, in_columns
    )


def _scalar_regions(kernel: KernelBuild) -> tuple[ScalarRegion, ...]:
    regions = (
        ScalarRegion(function.position.line, region.choice.reason.rpartition("scalar, since ")[2])
        for region, function in zip(kernel.regions, kernel.functions(), strict=True)
        if region.choice.width == 1 and not region.for_group and function.position
    )
    return tuple(dict.fromkeys(regions))  # an unrolled loop repeats its barriers


def _observes_group(kernel: KernelBuild) -> bool:
    return (
        len(kernel.regions) > 1
        or kernel.runs_in_order
        or kernel.local_bytes > 0
        or kernel.source.required_group_size is not None
        or any(argument.space == "local" for argument in kernel.arguments)
        or not ir.mentioned(kernel.body).keys().isdisjoint(workitem.GROUP_OBSERVERS)
    )
