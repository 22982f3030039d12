"""Programs: sources and binaries, and building, compiling and linking them."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from oclfpga.backend.image.program import BuiltProgram, Module, Outline
from oclfpga.backend.kernel_info import Specialisation
from oclfpga.runtime.messages import SOURCE_NAME, report
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.context import Context
from oclfpga.runtime.opencl.device import CHECK_OPTION, Device
from oclfpga.runtime.opencl.objects import Error, Object, require
from oclfpga.support.parallel import processors

if TYPE_CHECKING:
    from oclfpga.runtime.driver.driver import Driver
    from oclfpga.runtime.opencl.kernel import Kernel

_MOST_PARTS_AT_ONCE = 4  # beyond that they only wait for the interpreter
_MOST_SPECIALISED = 256  # of one program's kernels, since each stays on the device
_LEAST_EMULATED_ITEMS = 1024  # a smaller launch is emulated sooner than it is compiled for
_LINK_OPTIONS = {
    "-create-library",
    "-enable-link-options",
    # These only permit shortcuts, so the linker may ignore them.
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-no-signed-zeroes",  # as the specification spells it for the linker
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
}


Built = BuiltProgram | Outline | Module


def variable_bytes(built: Built | None) -> int:
    """Counts the `__global` variables that the kernels use. A program that has any is always built whole."""
    return built.image.variable_bytes if isinstance(built, BuiltProgram) else 0


def _with_own_options(result: Built, device: Device) -> Built:
    """A binary is built again with the checks of `run --check`, or without them, if that is how the device differs."""
    sources = tuple(
        replace(source, options=device.build_options(source.options.removeprefix(CHECK_OPTION)))
        for source in result.sources
    )
    if sources == result.sources:
        return result
    return replace(result, sources=sources) if isinstance(result, Module) else Outline((), "", sources)


class Executable:
    """Built code, which stays on the device while a program or a launch holds this."""

    def __init__(self, driver: Driver, device: Device, result: BuiltProgram | Outline) -> None:
        self._driver, self._device, self._result = driver, device, result
        self._code: dict[tuple[str, ...], BuiltProgram] = {}  # of the parts that have been compiled
        self._specialised: dict[Specialisation, BuiltProgram | None] = {}
        if isinstance(result, BuiltProgram):
            self._code[tuple(kernel.info.name for kernel in result.kernels)] = result
        parts = result.parts if isinstance(result, Outline) else self._code
        self.part_of = {name: part for part in parts for name in part}

    def code_for(self, kernel: str) -> BuiltProgram:
        require(kernel in self.part_of, cl.INVALID_KERNEL_NAME)
        part = self.part_of[kernel]
        if part not in self._code and isinstance(self._result, Outline):
            self._compile(self._result, part)
        return self._code[part]

    def specialised(self, wanted: Specialisation, work_items: int) -> BuiltProgram | None:
        """Gives a kernel's code for such launches alone, or None if the general code is to run."""
        from oclfpga.backend.image.build import specialise
        from oclfpga.frontend.diagnostics import CompileError

        device = self._device
        if device.checks or (device.kind == "emu" and work_items < _LEAST_EMULATED_ITEMS):
            return None
        if variable_bytes(self._result):  # other code would have another copy of them
            return None
        if wanted not in self._specialised and len(self._specialised) < _MOST_SPECIALISED:
            try:
                code = specialise(self._result.sources, wanted, device.soc, device.runs_on)
            except CompileError as error:  # such as on a machine that has a binary and no C compiler
                report(f"kernel {wanted.kernel} runs its slower code for any launch: {error}")
                code = None
            self._specialised.setdefault(wanted, code)  # another thread may have been first
        return self._specialised.get(wanted)

    def _compile(self, outline: Outline, wanted: tuple[str, ...]) -> None:
        """Compiles the wanted part.

        Idle processors take the next ones, and the more parts were used the more they take.
        """
        from oclfpga.backend.image.build import build_parts
        from oclfpga.frontend.diagnostics import CompileError

        count = min(max(len(self._code), 1), processors(), _MOST_PARTS_AT_ONCE)
        parts = [wanted, *(part for part in outline.parts[outline.parts.index(wanted) + 1 :] if part not in self._code)]
        try:
            codes = build_parts(outline, parts[:count], self._device.soc, self._device.runs_on)
            for part, code in zip(parts, codes, strict=False):
                self._code.setdefault(part, code)  # another thread may have been first
        except CompileError as error:
            report(f"cannot compile a kernel: {error}")
            raise Error(cl.OUT_OF_RESOURCES) from None

    def __del__(self) -> None:
        for code in filter(None, (*self._code.values(), *self._specialised.values())):
            self._driver.unload(code)


class Build:
    """What a program has for one of its devices."""

    def __init__(self, driver: Driver, device: Device) -> None:
        self._driver, self._device = driver, device
        self.result: Built | None = None
        self.executable: Executable | None = None
        self.status = cl.BUILD_NONE
        self.options = ""
        self.log = ""

    @property
    def binary(self) -> bytes:
        from oclfpga.backend.image import binary

        return binary.to_bytes(self.result, self._device.soc, self._device.runs_on) if self.result else b""

    @property
    def binary_type(self) -> int:
        if isinstance(self.result, Module):
            return cl.PROGRAM_BINARY_TYPE_LIBRARY if self.result.is_library else cl.PROGRAM_BINARY_TYPE_COMPILED_OBJECT
        return cl.PROGRAM_BINARY_TYPE_EXECUTABLE if self.result else cl.PROGRAM_BINARY_TYPE_NONE

    def load(self, data: bytes) -> None:
        from oclfpga.backend.image import binary

        try:
            result = binary.from_bytes(data, self._device.soc, self._device.runs_on)
        except binary.BinaryError as error:
            report(str(error))
            raise Error(cl.INVALID_BINARY) from None
        self.keep(_with_own_options(result, self._device))

    def keep(self, result: Built | None) -> None:
        if result is not self.result:
            self.result, self.executable = result, None
            if isinstance(result, BuiltProgram) or (isinstance(result, Outline) and result.parts):
                self.executable = Executable(self._driver, self._device, result)


class Program(Object):
    invalid = cl.INVALID_PROGRAM

    def __init__(self, context: Context, source: bytes | None = None, devices: Sequence[Device] = ()) -> None:
        """Here and in the methods below, no `devices` stands for all of them."""
        context.check_devices(devices)
        super().__init__()
        self.context = context
        self.source = source
        self.builds = {each: Build(context.schedulers[each].driver, each) for each in devices or context.devices}
        self.kernels: weakref.WeakSet[Kernel] = weakref.WeakSet()

    def build_for(self, device: Device) -> Build:
        require(device in self.builds, cl.INVALID_DEVICE)
        return self.builds[device]

    @property
    def executables(self) -> dict[Device, Executable]:
        found = {device: build.executable for device, build in self.builds.items() if build.executable}
        require(found, cl.INVALID_PROGRAM_EXECUTABLE)
        return found

    @property
    def kernel_names(self) -> list[str]:
        """Lists the kernels that every executable has."""
        first, *others = self.executables.values()
        return [name for name in first.part_of if all(name in other.part_of for other in others)]

    @property
    def has_argument_info(self) -> bool:
        """Whether argument info is given out. It is always at hand, but other platforms need the build option."""
        return self.source is None or any(
            "-cl-kernel-arg-info" in each.options.split() for each in self.builds.values()
        )

    def build(self, options: str, devices: Sequence[Device] = ()) -> None:
        def make(device: Device) -> Built:
            had = self.builds[device]
            if self.source is None and had.result and had.executable:
                return had.result
            from oclfpga.backend.image import build

            if self.source is not None:
                return build.build(self.source, SOURCE_NAME, device.build_options(options), device.soc, device.runs_on)
            if not isinstance(had.result, Module | Outline):
                raise Error(cl.INVALID_BINARY)
            return build.link([had.result], device.soc, device.runs_on)

        self._make(devices, make, options, cl.INVALID_BUILD_OPTIONS, cl.BUILD_PROGRAM_FAILURE)

    def compile(self, options: str, headers: Mapping[str, Program], devices: Sequence[Device] = ()) -> None:
        from oclfpga.backend.image import build

        source, texts = self._text(), {name: header._text() for name, header in headers.items()}
        self._make(
            devices,
            lambda device: build.compile_source(source, SOURCE_NAME, device.build_options(options), texts, device.soc),
            options,
            cl.INVALID_COMPILER_OPTIONS,
            cl.COMPILE_PROGRAM_FAILURE,
        )

    def link(self, options: str, inputs: Sequence[Program]) -> None:
        from oclfpga.backend.image import build

        words = set(options.split())
        makes_library = "-create-library" in words
        require(words <= _LINK_OPTIONS, cl.INVALID_LINKER_OPTIONS)
        require(makes_library or "-enable-link-options" not in words, cl.INVALID_LINKER_OPTIONS)
        require(all(program.context is self.context for program in inputs), cl.INVALID_CONTEXT)
        # A device that none of the inputs was compiled for is left out.
        modules = {device: found for device in self.builds if (found := _modules(inputs, device))}
        require(modules and all(len(found) == len(inputs) for found in modules.values()), cl.INVALID_OPERATION)

        def make(device: Device) -> Built:
            if makes_library:
                return build.archive(modules[device])
            return build.link(modules[device], device.soc, device.runs_on)

        self._make(list(modules), make, options, cl.INVALID_LINKER_OPTIONS, cl.LINK_PROGRAM_FAILURE)

    def _text(self) -> bytes:
        if self.source is None:
            raise Error(cl.INVALID_OPERATION)
        return self.source

    def _make(
        self, devices: Sequence[Device], make: Callable[[Device], Built], options: str, bad_options: int, failure: int
    ) -> None:
        """Goes on after a failure, so that each device has its own status and log."""
        builds = {device: self.build_for(device) for device in devices or self.builds}
        is_busy = any(build.status == cl.BUILD_IN_PROGRESS for build in builds.values())
        require(not is_busy and not self.kernels, cl.INVALID_OPERATION)
        code = cl.SUCCESS
        for device, build in builds.items():
            code = self._make_one(build, partial(make, device), options, bad_options, failure) or code
        require(code == cl.SUCCESS, code)

    def _make_one(self, build: Build, make: Callable[[], Built], options: str, bad_options: int, failure: int) -> int:
        build.status, build.options, build.log = cl.BUILD_IN_PROGRESS, options, ""
        try:
            result = make()
        except BaseException as error:
            from oclfpga.frontend.diagnostics import CompileError
            from oclfpga.frontend.options import OptionError

            build.status = cl.BUILD_ERROR
            if self.source is not None:
                build.keep(None)
            if not isinstance(error, CompileError | OptionError):
                raise
            build.log = str(error)
            return bad_options if isinstance(error, OptionError) else failure
        build.keep(result)
        build.status, build.log = cl.BUILD_SUCCESS, result.log
        return cl.SUCCESS


def _modules(programs: Sequence[Program], device: Device) -> list[Module]:
    results = (program.builds[device].result for program in programs if device in program.builds)
    return [result for result in results if isinstance(result, Module)]
