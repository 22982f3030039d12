"""Builds for a SoC with lanes: vector instructions for the hardware, plain C for `emu`, and true stack bounds."""

import re
import subprocess
from string import Template

import pytest

from oclfpga.backend.firmware.sources import program_files
from oclfpga.backend.image import binary, build, device_build
from oclfpga.backend.image.program import Outline
from oclfpga.backend.instruction_sets import device_compiler
from oclfpga.backend.platforms import emulator_of, hardware_of
from oclfpga.backend.protocol import WORD
from oclfpga.backend.toolchain.recipe import write_files
from oclfpga.hw.soc import Soc
from oclfpga.hw.vector_encoding import mnemonic
from testkit.device_c import code, kernel

SOC = Soc(cores=2, lanes=8)
SCALE = b"kernel void k(global float *x) { x[get_global_id(0)] *= 3; }"


def vector_instructions(program):
    data = program.image.data
    return {mnemonic(word) for (word,) in WORD.iter_unpack(data[: len(data) & ~3])} - {None}


def test_only_the_hardware_is_given_vector_instructions():
    for _ in ("built", "cached"):
        assert "vfmul.vf" in vector_instructions(build.build(SCALE, "k.cl", "", SOC, hardware_of(SOC)))
        assert "vfmul.vf" not in vector_instructions(build.build(SCALE, "k.cl", "", SOC, emulator_of(SOC)))


@pytest.mark.parametrize(("maker", "user"), [(hardware_of, emulator_of), (emulator_of, hardware_of)])
def test_a_binary_for_the_other_platform_is_built_again(maker, user):
    program = build.build(SCALE, "k.cl", "", SOC, maker(SOC))
    stored = binary.to_bytes(program, SOC, maker(SOC))
    assert binary.from_bytes(stored, SOC, maker(SOC)) == program
    assert binary.from_bytes(stored, SOC, user(SOC)) == Outline((), "", program.sources)


def test_clang_uses_no_vector_instruction_of_its_own_accord():
    body = "struct s { int a[40]; } *p = (void *)out; p[0] = p[1]; __builtin_memset(p + 2, 0, 48);"
    assert not vector_instructions(build.build_device_code(code(kernel("k", body)), SOC))


@pytest.mark.parametrize(("vectors", "alignment"), [(40, 4), (55, 4), (100, 4), (128, 4), (40, 256)])
def test_the_stack_bound_includes_spilled_vectors(tmp_path, vectors, alignment):
    """More vectors are alive at once than there are registers. Clang's own assembly says how many it spills."""
    loads = "".join(f"ocl_uints v{n} = ocl_vload_32(all, out + {32 * n}, 32);" for n in range(vectors))
    stores = "".join(f"ocl_vstore_32(all, out + {32 * n}, v{vectors - 1 - n}, 32);" for n in range(vectors))
    escape = f'_Alignas({alignment}) char kept[8]; __asm__ volatile("" :: "r"(kept) : "memory");'
    source = code(
        kernel("k", f"ocl_mask all = ocl_vmset(32); {loads}{escape}{stores}"), prelude='#include "ocl_lanes.h"'
    )
    files = program_files(source, SOC, hardware_of(SOC))
    write_files(tmp_path, files)
    step = device_build.compile_steps(files, SOC, hardware_of(SOC))[0]
    words = [Template(word).substitute(device_compiler(SOC).places()) for word in step.command[:-4]]
    assembly = subprocess.check_output([*words, "-S", "device.c", "-o", "-"], cwd=tmp_path, text=True)
    spilled = 128 * len(re.findall(r"vs1r\.v.*Spill", assembly))
    assert spilled >= 128 * (vectors - 32)
    assert spilled < build.build_device_code(source, SOC).kernel("k").stack_bytes <= spilled + 1024 + 2 * alignment
