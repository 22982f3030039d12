"""The passes in their order, and a program on its way through them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from oclfpga.backend.kernel_info import DeviceCode, Specialisation
from oclfpga.backend.source_lines import SourceText
from oclfpga.frontend import tree
from oclfpga.frontend.check.linker import refuse
from oclfpga.frontend.diagnostics import Refusal
from oclfpga.frontend.limits import with_deep_stack
from oclfpga.frontend.options import Options

from . import ir
from .emit.program import CompiledKernel, device_code
from .ir.verify import verify
from .lower import statements
from .lower.context import Lowering
from .machine import Machine
from .optimise.inline import inline_and_simplify
from .parts import divide
from .safety import alignment
from .safety.checks import Instrumenter
from .settings import Settings
from .workgroup import collectives, entry, lanes, loops, one_block, private, regions, returns, state
from .workgroup.findings import findings
from .workgroup.kernel import KernelBuild
from .workgroup.summary import summarise

ProgramPasses = dict[str, Callable[["Lowered"], None]]
KernelPasses = dict[str, Callable[[KernelBuild], None]]
# It is shown each pass's name, the code after it, and what the pass found that the code does not show.
Watcher = Callable[[str, list[ir.Function], list[str]], None]


def passes(settings: Settings, machine: Machine) -> tuple[ProgramPasses, KernelPasses]:
    """Lists every pass by name: first those on the whole program, and then those on each kernel that is wanted."""
    on_program: ProgramPasses = {
        "lower": _lower,
        **({"check": _instrument} if settings.check else {}),
        "inline": _inline,
        **({} if settings.check else {"align": _align}),  # a checked program reports a misaligned access
    }
    on_kernel: KernelPasses = {
        "enter": entry.enter,
        **({"specialise": entry.specialise} if settings.optimise else {}),
        "local": entry.place_local_memory,
        "collect": collectives.place_collectives,
        "strides": regions.find_strides,
        "private": private.place_private_memory,
        "split": regions.split_at_barriers,
        "carry": state.carry_values,
        **({"blocks": loops.choose_blocks} if settings.optimise else {}),
        **({"lanes": lanes.use_lanes, "unite": one_block.run_as_one_block} if settings.may_use_lanes(machine) else {}),
        "loops": loops.loop_over_work_items,
        "returns": returns.end_empty_groups,
        "totals": collectives.start_and_end_collectives,
    }
    return on_program, on_kernel


class Lowered:
    """A program's functions as IR, from which any of its kernels can be translated without the rest."""

    @with_deep_stack
    def __init__(
        self,
        unit: tree.Unit,
        options: Options,
        machine: Machine,
        watcher: Watcher | None = None,
        only: Specialisation | None = None,
    ) -> None:
        """`only` is the one kernel that is wanted, if no other is."""
        self.settings, self.machine = Settings.of(options), machine
        self.lowering = Lowering(self.settings.check, unit.asks_for_spaces)
        self.kernels = {function.name: function for function in unit.functions if function.is_kernel and function.body}
        self.known = only.known if only else ()
        if only:
            self.kernels = {name: _for_launch(each, only) for name, each in self.kernels.items() if name == only.kernel}
        self._unit, self._text, self._watcher = unit, SourceText(unit.sources), watcher
        on_program, self._on_kernel = passes(self.settings, machine)
        with self._refusing():
            for name, run in on_program.items():
                run(self)
                self._observe(name, self._reached)
        self._locals = {memory.address: memory for memory in self.lowering.locals.values()}

    def roots(self) -> dict[ir.Function, tree.Function]:
        """Maps each kernel's function in the IR to its function in the typed tree."""
        return {self.lowering.functions[source, self.known]: source for source in self.kernels.values()}

    @with_deep_stack
    def parts(self) -> list[tuple[str, ...]]:
        """Divides the kernels' names into parts that compile separately. If there are several, none can fail to."""
        private_bytes = sum(slot.size for each in self._reached() for slot in ir.slots(each.body))
        local_bytes = sum(memory.type.size + memory.align for memory in self._locals.values())
        # Each part would have its own copy of a __global variable.
        if max(private_bytes, local_bytes) > entry.MOST_VARIABLE_BYTES or self.lowering.constants.has_variables:
            return [tuple(self.kernels)]
        return divide({source.name: function for function, source in self.roots().items()})

    @with_deep_stack
    def translate(self, names: Iterable[str] = ()) -> DeviceCode:
        """Returns the C of the named kernels, or of all of them if none is named."""
        with self._refusing():
            kernels = [self._compile(self.kernels[name]) for name in names or self.kernels]
        return device_code(kernels, self.settings, self._text)

    def _compile(self, source: tree.Function) -> CompiledKernel:
        lowered = self.lowering.functions[source, self.known]
        kernel = KernelBuild(source, lowered, self._locals, self.machine, self.settings)
        for name, run in self._on_kernel.items():
            run(kernel)
            self._observe(name, kernel.functions, partial(findings, name, kernel))
        return summarise(kernel)

    def _reached(self) -> list[ir.Function]:
        return ir.reached(list(self.roots()))

    def _observe(
        self, name: str, functions: Callable[[], list[ir.Function]], found: Callable[[], list[str]] = list
    ) -> None:
        if self.settings.verify:
            for function in functions():
                verify(function.body, name)
        if self._watcher:
            self._watcher(name, functions(), found())

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise refuse(self._unit, refusal.diagnostics[0].position, str(refusal)) from None


def _for_launch(kernel: tree.Function, only: Specialisation) -> tree.Function:
    return replace(kernel, required_group_size=only.group_size, uneven_groups=False) if only.group_size else kernel


def _lower(program: Lowered) -> None:
    for source in program.kernels.values():
        statements.function(program.lowering, source, known=program.known)


def _instrument(program: Lowered) -> None:
    for function in program.lowering.functions.values():
        Instrumenter(function, program.lowering).run()


def _inline(program: Lowered) -> None:
    inline_and_simplify(
        program.lowering.functions.values(), program.roots(), program.machine, program.settings.optimise
    )


def _align(program: Lowered) -> None:
    if program.lowering.may_misalign or program.lowering.constants.hold_addresses:
        alignment.allow_misalignment(program.roots(), program.lowering.locals.values())
