"""What the passes that change little code have found, as sentences for `compile --dump`."""

from .. import ir
from ..analysis import strides
from .kernel import KernelBuild


def findings(after: str, kernel: KernelBuild) -> list[str]:
    finders = {"strides": _strides, "carry": _carried, "blocks": _blocks, "lanes": _blocks, "unite": _blocks}
    return finders[after](kernel) if after in finders else []


def _strides(kernel: KernelBuild) -> list[str]:
    variables = ir.assigned(kernel.body)
    if not any(isinstance(statement, ir.Barrier) for statement in ir.walk(kernel.body)):
        return ["There is no barrier, so strides matter only within a block."]
    return [
        _describe(var, kernel.strides.of(var)) + ", and can be recomputed" * (var in kernel.fixed) for var in variables
    ]


def _carried(kernel: KernelBuild) -> list[str]:
    shared = [f"{var.name} is kept once for the group" for var in kernel.group_values]
    return [*shared, f"Each work-item saves {kernel.state.size} bytes"]


def _blocks(kernel: KernelBuild) -> list[str]:
    found = []
    for region in kernel.regions:
        choice = region.choice
        found.append(f"Region {region.number} has a block of {' x '.join(map(str, choice.items))}: {choice.reason}")
        if choice.plan:
            found += [f"    {_describe(var, choice.plan.strides.of(var))}" for var in ir.assigned(choice.plan.body)]
    return found


def _describe(var: ir.Var, shape: strides.Shape) -> str:
    steps = [
        f"varies in {axis}" if stride is None else f"steps by {stride} in {axis}"
        for axis, stride in zip("xyz", shape, strict=False)
        if stride != 0
    ]
    return f"{var.name} {'varies' if set(shape) == {None} else ' and '.join(steps) or 'is uniform'}"
