"""Each target's C compiler and linker, and every flag that they are given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import pythondata_software_picolibc  # type: ignore[import-untyped]

from oclfpga.backend.toolchain import microblaze_gcc
from oclfpga.backend.toolchain.process import ToolchainError
from oclfpga.backend.toolchain.recipe import Step
from oclfpga.support.zig import zig_executable

# What the meaning of the generated C depends on.
_SEMANTICS = ("-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno", "-fsigned-char")
_COMMON = ("-std=gnu11", *_SEMANTICS, "-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer")
_PICOLIBC_HEADERS = (
    *("-isystem", "libc"),
    *("-isystem", "${PICOLIBC}/newlib/libc/tinystdio"),
    *("-isystem", "${PICOLIBC}/newlib/libc/include"),
)
# A kernel's null pointer has to reach the hardware, which reports it.
_DEVICE = ("-fno-delete-null-pointer-checks", "-fstack-usage", "-gdwarf-4", "-g1", "-w")

# Rocket's latencies are the nearest to ours, and a second pass hides those of spills and copies.
_SCHEDULING = ("-mtune=rocket", "-mllvm", "-enable-post-misched", "-mllvm", "-misched-postra")
# Else each jump out of a block that declares a variable goes through clean-up code, which spoils the shape of loops.
_NO_LIFETIMES = ("-Xclang", "-disable-lifetime-markers")

# Added to the kernels' flags for cores with lanes. These run only a subset of the vector extension, so clang must use
# it for our intrinsics alone, and not for loops, copies or runs of stores of its own choosing.
LANE_FLAGS = (
    *("-march=rv32imaf_zicsr_zve32f_zvl1024b_zvqdotq0p0", "-menable-experimental-extensions", "-mrvv-vector-bits=zvl"),
    *("-fno-vectorize", "-fno-slp-vectorize", "-mno-implicit-float"),
    # The lanes go on while the core waits to hear of a mask, so work must not move down past the branch on that.
    *("-mllvm", "-disable-machine-sink", "-mllvm", "-instcombine-code-sinking=false"),
    "-mtune=sifive-7-series",  # an in-order core whose model, unlike Rocket's, knows vector instructions
)

FIRMWARE_FLAGS = ("-O2", "-ffreestanding", "-Wall", "-Wextra")


@dataclass(frozen=True)
class CCompiler(ABC):
    fpu: bool

    @property
    @abstractmethod
    def device_flags(self) -> tuple[str, ...]:
        """The flags for the kernels' C."""

    @property
    def huge_source_flags(self) -> tuple[str, ...]:
        """Added to those when the C is huge, to bound the compiler's time at a small cost in cycles."""
        return ()

    @property
    @abstractmethod
    def integer_flags(self) -> tuple[str, ...]:
        """The flags for C that is linked with the kernels but runs on the host core, which has no FPU."""

    @property
    @abstractmethod
    def assembly_flags(self) -> tuple[str, ...]:
        """The flags for C whose assembly gets stack checks added, and for assembling the result."""

    def runtime_steps(self, prefix: str) -> list[Step]:
        """The steps that build the compiler's runtime into the C library, unless its linker brings its own."""
        return []

    @abstractmethod
    def places(self) -> dict[str, str]:
        """Where the tools are, for `Step.command`."""

    @abstractmethod
    def executable(self) -> Path | None:
        """The compiler's file, or None when it is not installed."""

    @abstractmethod
    def _compiler(self) -> tuple[str, ...]: ...

    @abstractmethod
    def _linker(self, options: Sequence[str], inputs: Sequence[str]) -> tuple[str, ...]: ...

    @abstractmethod
    def _tool(self, name: str) -> tuple[str, ...]: ...

    def identity(self) -> str:
        """A text that changes when the compiler or picolibc is replaced."""
        if (executable := self.executable()) is None:
            raise ToolchainError("target microblaze needs mb-gcc: run `oclfpga toolchain install microblaze`")
        status = executable.stat()
        return f"{self} {status.st_size} {status.st_mtime_ns} {pythondata_software_picolibc.version_str}"

    def compile(self, source: str, flags: Sequence[str], output: str | None = None) -> Step:
        output = output or str(PurePath(source).with_suffix(".o"))
        command = (*self._compiler(), *_COMMON, "-I.", *_PICOLIBC_HEADERS, *flags, "-c", source, "-o", output)
        return Step(output, (source,), command)

    def link(self, output: str, script: str, inputs: Sequence[str], options: Sequence[str] = ()) -> Step:
        command = self._linker(("--gc-sections", *options), inputs)
        return Step(output, (script, *inputs), (*command, "-T", script, "-o", output))

    def archive(self, output: str, objects: Sequence[str]) -> Step:
        return Step(output, tuple(objects), (*self._tool("ar"), "rcs", output, *objects))


class Clang(CCompiler):
    """The clang and lld inside `zig`, called without its own driver, which is several times slower."""

    @property
    def device_flags(self) -> tuple[str, ...]:
        # A fault in a loop that had become a call of the C library would have no source line.
        loops = ("-mllvm", "-disable-loop-idiom-all")
        # Clang would take any loop with no effect to end, and drop one that hangs on other devices.
        endless = ("-fno-finite-loops",)
        # Instruction selection can take minutes to reorder a long run of loads and stores by what they may alias.
        selection = ("-mllvm", "-combiner-global-alias-analysis=false")
        # Clang merges the like parts of a statement's copies, and would leave a fault in them with no line of its own.
        lines = ("-mllvm", "-pick-merged-source-locations", "-fdebug-compilation-dir=.")
        return ("-O2", *loops, *endless, *selection, *_SCHEDULING, *_NO_LIFETIMES, *lines, *_DEVICE)

    @property
    def huge_source_flags(self) -> tuple[str, ...]:
        # Scheduling a run of some thousand loads and stores, each ordered against the rest, can take a minute.
        return ("-mllvm", "-misched-cluster=false", "-mllvm", "-dag-maps-huge-region=256")

    @property
    def integer_flags(self) -> tuple[str, ...]:
        return ("-mno-implicit-float",)

    @property
    def assembly_flags(self) -> tuple[str, ...]:
        return ("-Qunused-arguments",)

    def places(self) -> dict[str, str]:
        return {"ZIG": str(zig_executable().parent), **_picolibc()}

    def executable(self) -> Path:
        return zig_executable()

    def runtime_steps(self, prefix: str) -> list[Step]:
        """Build soft float and 64-bit division, which zig has as Zig source."""
        output = f"{prefix}compiler_rt.o"
        target, features = ("eabihf", "+m+a+f") if self.fpu else ("eabi", "+m+a")
        command = (
            *("${ZIG}/zig", "build-obj", "${ZIG}/lib/compiler_rt.zig", f"-femit-bin={output}"),
            *("-target", f"riscv32-freestanding-{target}", f"-mcpu=generic_rv32{features}", "-mcmodel=medany"),
            *("-OReleaseFast", "-fstrip", "-fno-compiler-rt", "-fno-builtin", "-fno-unwind-tables"),
            *("-fomit-frame-pointer", "-ffunction-sections", "-fdata-sections"),
            *("--cache-dir", "zig-cache", "--global-cache-dir", "zig-cache"),
        )
        return [Step(output, (), command)]

    def _compiler(self) -> tuple[str, ...]:
        isa, abi = ("rv32imaf", "ilp32f") if self.fpu else ("rv32ima", "ilp32")
        return (
            *("${ZIG}/zig", "clang", "--target=riscv32-unknown-elf", f"-march={isa}_zicsr", f"-mabi={abi}"),
            *("-mcmodel=medany", "-nostdinc", "-idirafter", "${ZIG}/lib/include"),
        )

    def _linker(self, options: Sequence[str], inputs: Sequence[str]) -> tuple[str, ...]:
        return ("${ZIG}/zig", "ld.lld", "--threads=1", "--nmagic", *options, *inputs)

    def _tool(self, name: str) -> tuple[str, ...]:
        return ("${ZIG}/zig", name)


class MicroblazeGcc(CCompiler):
    @property
    def device_flags(self) -> tuple[str, ...]:
        # Merged functions would share their source lines, and have no frame size of their own.
        # The work-items come interleaved already, and scheduling them again before allocation only spills them.
        return ("-O2", "-fno-ipa-icf", "-fno-schedule-insns", "-fno-tree-loop-distribute-patterns", *_DEVICE)

    @property
    def integer_flags(self) -> tuple[str, ...]:
        return ("-msoft-float",)

    @property
    def assembly_flags(self) -> tuple[str, ...]:
        # A check cannot follow an instruction that is in a delay slot.
        return ("-fno-delayed-branch",)

    def places(self) -> dict[str, str]:
        return {"MB_PREFIX": str(self.executable() or "mb-gcc").removesuffix("gcc"), **_picolibc()}

    def executable(self) -> Path | None:
        return microblaze_gcc.find()

    def _compiler(self) -> tuple[str, ...]:
        floats = ("-mhard-float", "-mxl-float-convert", "-mxl-float-sqrt") if self.fpu else ()
        return ("${MB_PREFIX}gcc", *microblaze_gcc.CPU_FLAGS, *floats)

    def _linker(self, options: Sequence[str], inputs: Sequence[str]) -> tuple[str, ...]:
        # The driver finds libgcc. It also asks for relaxation, which has known faults.
        passed = (f"-Wl,{option}" for option in ("--no-relax", *options))
        return (*self._compiler(), "-nostdlib", *passed, *inputs, "-lgcc")

    def _tool(self, name: str) -> tuple[str, ...]:
        return ("${MB_PREFIX}" + name,)


def _picolibc() -> dict[str, str]:
    return {"PICOLIBC": pythondata_software_picolibc.data_location}
