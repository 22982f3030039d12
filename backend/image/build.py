"""Building: OpenCL C to a `BuiltProgram`. Every function is thread-safe and cached on disk.

The passes, Jinja and the ELF reader are imported only after a cache miss. A build is for the SoC's own hardware,
unless it is given the `platform` that will run it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING

from oclfpga.backend.compiler.machine import Machine
from oclfpga.backend.image.binary import cached_program
from oclfpga.backend.image.program import BuiltProgram, Image, Module, Outline, StoredSource
from oclfpga.backend.kernel_info import DeviceCode, Specialisation
from oclfpga.backend.platforms import FirmwarePlatform, hardware_of
from oclfpga.backend.protocol import has_full_profile
from oclfpga.backend.toolchain.process import ToolchainError
from oclfpga.frontend.diagnostics import CompileError
from oclfpga.frontend.options import Options
from oclfpga.frontend.preprocess.preprocessor import Preprocessed, preprocess
from oclfpga.hw.soc import Soc
from oclfpga.support.parallel import side_by_side

if TYPE_CHECKING:
    from oclfpga.backend.compiler.pipeline import Lowered, Watcher


def build(
    source: bytes, name: str, options: str, soc: Soc, platform: FirmwarePlatform | None = None
) -> BuiltProgram | Outline:
    """Builds one source. Raises `OptionError`, or `CompileError` with the build log."""
    parsed = parse_options(options, soc)
    preprocessed = preprocess(source, name, parsed)

    def make() -> BuiltProgram | Outline:
        stored = (StoredSource(preprocessed.text, options),)
        return _whole_or_outline(*_lower([(preprocessed, parsed)], soc), stored, soc, platform)

    # Warnings quote the source, comments and all.
    with as_build_log():
        return cached_program(
            soc, platform, ["source", source, preprocessed.text, preprocessed.warnings, options], make
        )


def compile_source(source: bytes, name: str, options: str, headers: Mapping[str, bytes], soc: Soc) -> Module:
    from oclfpga.frontend.check import checker

    parsed = parse_options(options, soc)
    preprocessed = preprocess(source, name, parsed, headers)
    return Module((StoredSource(preprocessed.text, options),), log=checker.check(preprocessed, parsed).warnings)


def archive(modules: Sequence[Module | Outline]) -> Module:
    return Module(tuple(source for module in modules for source in module.sources), is_library=True)


def link(
    modules: Sequence[Module | Outline], soc: Soc, platform: FirmwarePlatform | None = None
) -> BuiltProgram | Outline:
    sources = archive(modules).sources

    def make() -> BuiltProgram | Outline:
        return _whole_or_outline(_lower_again(sources, soc), "", sources, soc, platform)

    with as_build_log():
        return cached_program(soc, platform, ["modules", *_key(sources)], make)


def build_parts(
    outline: Outline, parts: Sequence[tuple[str, ...]], soc: Soc, platform: FirmwarePlatform | None = None
) -> list[BuiltProgram]:
    """Build several parts of a large program at once."""
    lowering = Lock()

    def make(kernels: tuple[str, ...]) -> BuiltProgram:
        with lowering:
            outline.lowered = outline.lowered or _lower_again(outline.sources, soc)
        return _build_kernels(outline.lowered, kernels, soc, platform)

    def part(kernels: tuple[str, ...]) -> BuiltProgram:
        program = cached_program(soc, platform, ["part", repr(kernels), *_key(outline.sources)], partial(make, kernels))
        return replace(program, sources=outline.sources)

    with as_build_log():
        return side_by_side(part, parts)


def specialise(
    sources: tuple[StoredSource, ...], wanted: Specialisation, soc: Soc, platform: FirmwarePlatform | None = None
) -> BuiltProgram:
    """Builds one kernel again, for what a launch tells of it."""

    def make() -> BuiltProgram:
        return _build_kernels(_lower_again(sources, soc, wanted), [wanted.kernel], soc, platform)

    with as_build_log():
        return cached_program(soc, platform, ["specialised", repr(wanted), *_key(sources)], make)


def translate(
    sources: Sequence[tuple[Preprocessed, Options]], soc: Soc, watcher: "Watcher | None" = None
) -> tuple[DeviceCode, str]:
    """Returns the device C of sources that are linked together, and their warnings."""
    lowered, log = _lower(sources, soc, watcher)
    return lowered.translate(), log


def build_device_code(code: DeviceCode, soc: Soc, platform: FirmwarePlatform | None = None) -> BuiltProgram:
    """Compiles and links device C. The cache's key is the C, which a source's unused code does not change."""

    def make() -> BuiltProgram:
        from oclfpga.backend.image.device_build import build_program

        return build_program(code, soc, platform or hardware_of(soc))

    with as_build_log():
        return cached_program(soc, platform, ["C", code.source, repr(code.kernels)], make)


def resident_firmware(soc: Soc, platform: FirmwarePlatform) -> Image:
    """The firmware that serves a PC, which is to be put at `MEMORY_BASE`."""

    def make() -> BuiltProgram:
        from oclfpga.backend.image.resident import build_resident

        return BuiltProgram((), build_resident(soc, platform))

    return cached_program(soc, platform, ["resident"], make).image


def parse_options(text: str, soc: Soc) -> Options:
    return replace(Options.parse(text), embedded_profile=not has_full_profile(soc))


def _lower(
    sources: Sequence[tuple[Preprocessed, Options]],
    soc: Soc,
    watcher: "Watcher | None" = None,
    only: Specialisation | None = None,
) -> tuple["Lowered", str]:
    from oclfpga.backend.compiler.pipeline import Lowered
    from oclfpga.frontend.check import checker, linker

    units = [checker.check(preprocessed, options) for preprocessed, options in sources]
    options = _strictest([options for _, options in sources])
    lowered = Lowered(linker.link(units), options, Machine.of(soc), watcher, only)
    return lowered, "".join(unit.warnings for unit in units)


def _lower_again(sources: Sequence[StoredSource], soc: Soc, only: Specialisation | None = None) -> "Lowered":
    if not sources:
        raise CompileError("error: the program binary holds no source, and only the release that made it can run it")
    # They passed once, and a warning that is newer than their binary must not fail them under -Werror.
    return _lower([(Preprocessed(each.text), Options.parse(f"-w {each.options}")) for each in sources], soc, only=only)[
        0
    ]


def _build_kernels(
    lowered: "Lowered", kernels: Sequence[str], soc: Soc, platform: FirmwarePlatform | None
) -> BuiltProgram:
    if missing := set(kernels) - lowered.kernels.keys():
        raise CompileError(f"error: the program binary is damaged: its source has no kernel {min(missing)!r}")
    return build_device_code(lowered.translate(kernels), soc, platform)


def _whole_or_outline(
    lowered: "Lowered", log: str, sources: tuple[StoredSource, ...], soc: Soc, platform: FirmwarePlatform | None
) -> BuiltProgram | Outline:
    if len(parts := lowered.parts()) > 1:
        return Outline(tuple(parts), log, sources, lowered)
    return replace(build_device_code(lowered.translate(), soc, platform), log=log, sources=sources)


def _key(sources: Sequence[StoredSource]) -> list[str]:
    return [text for source in sources for text in (source.text, source.options)]


def _strictest(choices: Sequence[Options]) -> Options:
    """Merges the options of linked sources. They are translated as one, so all must allow optimisation."""
    return replace(choices[0], optimise=all(options.optimise for options in choices))


@contextmanager
def as_build_log() -> Iterator[None]:
    try:
        yield
    except ToolchainError as error:
        raise CompileError(f"error: {error}") from error
