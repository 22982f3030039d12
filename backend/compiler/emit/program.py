"""Compiled kernels, with the functions and data that they reach, as one C file."""

from dataclasses import dataclass, replace

from oclfpga.backend.kernel_info import DeviceCode, KernelInfo
from oclfpga.backend.source_lines import SECTION, SourceText, quoted
from oclfpga.backend.templates import render

from .. import ir
from ..analysis.reach import data_of, reached_data
from ..settings import Settings
from .data import data_declaration, data_text
from .functions import function_text
from .names import Names
from .types import declaration


@dataclass(frozen=True)
class RegionFunction:
    function: ir.Function
    is_inline: bool
    next_regions: list[int]
    fenced: bool  # the barrier before it must show what other groups have signalled


@dataclass(frozen=True)
class CompiledKernel:
    info: KernelInfo
    regions: list[RegionFunction]
    fields: list[ir.GroupField]
    uses_lanes: bool
    in_columns: bool  # its tiles are taken down each column first


def device_code(kernels: list[CompiledKernel], settings: Settings, text: SourceText) -> DeviceCode:
    regions = [region.function for kernel in kernels for region in kernel.regions]
    helpers = ir.called([statement for region in regions for statement in region.body])
    data = reached_data([*helpers, *regions])
    names = Names()
    named: list[ir.Data | ir.Function] = [*data, *helpers, *regions]
    for each in named:
        names.of(each, each.name)
    infos = [replace(kernel.info, entry=names.of(kernel.info.name, f"{kernel.info.name}_kernel")) for kernel in kernels]
    views = []
    for kernel, info in zip(kernels, infos, strict=True):
        context = f"struct {info.entry} *group"
        views.append(
            {
                "info": info,
                "in_columns": kernel.in_columns,
                "is_narrow": bool(info.required_group_size and info.required_group_size[0] < ir.VECTOR_ITEMS),
                "fields": [declaration(field.type.target, field.name) for field in kernel.fields],
                "quoted_name": quoted(info.name),
                "regions": [
                    {
                        "name": names.of(each.function, each.function.name),
                        "text": function_text(
                            each.function, names, text, "OCL_INLINE" if each.is_inline else "OCL_REGION", context
                        ),
                        "fenced": each.fenced,
                        "next_regions": each.next_regions,
                    }
                    for each in kernel.regions
                ],
            }
        )
    source = render(
        "device.c",
        # Data that holds an address may hold that of data after it.
        declarations=[data_declaration(each, names) for each in data_of([v for d in data for v in d.items.values()])],
        data=[data_text(each, names) for each in data],
        helpers=[function_text(function, names, text) for function in helpers],
        kernels=views,
        trace=settings.trace,
        check=settings.check,
        lanes=any(kernel.uses_lanes for kernel in kernels),
        section=SECTION,
    )
    return DeviceCode(source.decode(), tuple(infos))
