"""Assembly text to a flat image, through each target's real assembler."""

import subprocess
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

from oclfpga.backend.instruction_sets import INSTRUCTION_SETS
from oclfpga.hw.soc import Target

# Lines that let the assembler take vector instructions. It no longer knows the draft Zvamo.
VECTORS = r""".option arch, +zve32f, +zvl1024b, +zvqdotq
.macro vamoaddei32.v result, base, offsets, values, mask
.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
.ifc \base, (x\number)
.ifb \mask
.insn r 0x2f, 6, 1, \values, x\number, \offsets
.else
.insn r 0x2f, 6, 0, \values, x\number, \offsets
.endif
.endif
.endr
.endm"""


def assemble(target, text, address):
    tools = INSTRUCTION_SETS[target].compiler(True)
    if target is Target.MICROBLAZE_V:
        zig = tools.executable()
        assembler = [zig, "clang", "--target=riscv32", "-march=rv32imaf_zicsr", "-mno-relax", "-c"]
        assembler.append("-menable-experimental-extensions")
        linker = [zig, "ld.lld", "--image-base=0"]
    else:
        prefix = tools.places()["MB_PREFIX"]
        assembler, linker = [f"{prefix}as", "-EL"], [f"{prefix}ld", "-EL"]
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "program.s").write_text(f".globl _start\n_start:\n{text}\n")
        Path(directory, "program.ld").write_text(f"SECTIONS {{ .text {address} : {{ *(.text) }} }}")
        subprocess.run([*assembler, "program.s", "-o", "program.o"], cwd=directory, check=True)
        subprocess.run([*linker, "-T", "program.ld", "program.o"], cwd=directory, check=True)
        with Path(directory, "a.out").open("rb") as file:
            return ELFFile(file).get_section_by_name(".text").data()
