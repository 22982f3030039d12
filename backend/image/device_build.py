"""Device C to a program: compile, find the stack needs, link, and check the instructions."""

from oclfpga.backend.firmware.sources import program_files
from oclfpga.backend.image.elf import Elf
from oclfpga.backend.image.instructions import check_vector_instructions
from oclfpga.backend.image.program import BuiltKernel, BuiltProgram
from oclfpga.backend.image.stack_usage import stack_needs
from oclfpga.backend.instruction_sets import device_compiler
from oclfpga.backend.kernel_info import DeviceCode
from oclfpga.backend.platforms import FirmwarePlatform
from oclfpga.backend.toolchain.c_compiler import FIRMWARE_FLAGS, LANE_FLAGS, CCompiler
from oclfpga.backend.toolchain.libc import library, library_name
from oclfpga.backend.toolchain.recipe import Files, Step, run_steps, scratch_folder, write_files
from oclfpga.hw.soc import Soc

HUGE_SOURCE_BYTES = 400 << 10  # of device.c; the benchmarks' kernels stay under it


def compile_steps(files: Files, soc: Soc, platform: FirmwarePlatform) -> list[Step]:
    compiler = device_compiler(soc)
    lane_flags = LANE_FLAGS if soc.lanes and platform.runs_vector_instructions else ()
    huge_flags = compiler.huge_source_flags if len(files["device.c"]) > HUGE_SOURCE_BYTES else ()
    return [
        compiler.compile("device.c", (*compiler.device_flags, *lane_flags, *huge_flags)),
        compiler.compile("host.c", (*FIRMWARE_FLAGS, *compiler.integer_flags)),
        *([compiler.compile("printf.c", FIRMWARE_FLAGS)] if "printf.c" in files else []),
    ]


def link_step(compiler: CCompiler, inputs: list[str]) -> Step:
    return compiler.link("program.elf", "program.ld", inputs, ["--emit-relocs"])


def build_program(code: DeviceCode, soc: Soc, platform: FirmwarePlatform) -> BuiltProgram:
    compiler = device_compiler(soc)
    files = program_files(code, soc, platform)
    steps = compile_steps(files, soc, platform)
    with scratch_folder(files) as folder:
        run_steps(steps, folder, compiler.places())
        device = Elf((folder / "device.o").read_bytes())
        needs = stack_needs(device, folder / "device.su")
        inputs = [step.output for step in steps]
        # Many kernels call nothing, and need not wait for the library to be built.
        wanted = device.undefined() | ({"vfprintf"} if "printf.c" in files else set())
        if wanted:
            write_files(folder, {library_name(compiler): library(compiler, wanted)})
            inputs.append(library_name(compiler))
        run_steps([link_step(compiler, inputs)], folder, compiler.places())
        linked = Elf((folder / "program.elf").read_bytes())
    if soc.lanes:
        check_vector_instructions(linked)
    kernels = (BuiltKernel(info, index, needs[info.entry]) for index, info in enumerate(code.kernels))
    return BuiltProgram(tuple(kernels), linked.image())
