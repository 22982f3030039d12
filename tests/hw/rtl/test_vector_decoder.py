"""The hardware runs what the table of vector instructions has, and every other one is illegal."""

import functools
import itertools
import random
from contextlib import closing

import pytest

from oclfpga.hw.registers import Fault
from oclfpga.hw.simulation.simulator import Simulator
from oclfpga.hw.soc import SCRATCHPAD_BASE, Target
from oclfpga.hw.vector_encoding import mnemonic
from oclfpga.hw.vector_instructions import INSTRUCTIONS, VTYPES, WORDS, what_is_lacking
from testkit.hardware import bare, lanes

AT = 192  # the place of the instruction under test
LOAD, STORE, ATOMIC, ARITHMETIC = 0x07, 0x27, 0x2F, 0x57
USES_VS1_AS_A_CODE = (16, 18, 19, 20, 39, 44)  # by funct6
MAY_NEED_VS2_ZERO = (16, 20, 23)


def encode(top, unmasked, second, first, funct3, opcode):
    """The destination is register 4."""
    return top << 26 | unmasked << 25 | second << 20 | first << 15 | funct3 << 12 | 4 << 7 | opcode


def encodings():
    """Every value of each field that chooses an operation, with registers that make a harmless access."""
    for funct6, funct3, unmasked in itertools.product(range(64), range(7), (0, 1)):
        for vs1 in range(32) if funct6 in USES_VS1_AS_A_CODE else [5]:
            for vs2 in (0, 8) if funct6 in MAY_NEED_VS2_ZERO else [8]:
                yield encode(funct6, unmasked, vs2, vs1, funct3, ARITHMETIC)
    for top, width, unmasked, opcode in itertools.product(range(64), (0, 5, 6, 7), (0, 1), (LOAD, STORE, ATOMIC)):
        for second in range(32) if top == 0 else (0, 8):
            yield encode(top, unmasked, second, 5, width, opcode)
    for vtype, form in itertools.product([*range(256), *(0x10 | 1 << bit for bit in (8, 9, 10))], (0, 2, 3)):
        yield form << 30 | vtype << 20 | encode(0, 0, 0, 5, 7, ARITHMETIC)


def cases():
    """What no vtype allows is tried under one only."""
    for word in encodings():
        yield from ((word, vtype) for vtype in (VTYPES if mnemonic(word) in INSTRUCTIONS else [WORDS]))


@functools.cache
def frame(vtype):
    """Accesses go to the scratchpad, the one memory that every instruction can reach, with offsets of zero."""
    clear = "; ".join(f"vmv.v.i v{number}, 0" for number in range(32))
    return lanes.assemble(
        f"""
        li x5, {SCRATCHPAD_BASE}; li x8, 4
        vsetvli x1, x0, e32, m1, ta, ma; {clear}; vsetivli x0, 2, {vtype}, ta, ma
        j 1f
        .org {AT}
        1: nop
        """
    )


def check(cases):
    wrong = []
    with closing(Simulator(lanes.SOC)) as simulator:
        for word, vtype in cases:
            ending = bare.run_code_on(
                simulator, frame(vtype)[:AT] + word.to_bytes(4, "little") + frame(vtype)[AT + 4 :]
            )
            is_illegal = (ending.fault, ending.pc) == (Fault.ILLEGAL_INSTRUCTION, bare.entry(0) + AT)
            if not (is_illegal if what_is_lacking(word, [vtype]) else ending.fault is Fault.NONE):
                wrong.append(f"{word:08x} {mnemonic(word)} at {vtype}: {ending.fault.name}")
    assert not wrong, "\n".join([f"{len(wrong)} disagree with the table", *wrong[:60]])


def test_the_encodings_take_in_the_whole_table():
    assert {mnemonic(word) for word, vtype in cases() if not what_is_lacking(word, [vtype])} == set(INSTRUCTIONS)


def test_some_encodings():
    check(random.Random(0).sample(list(cases()), 300))


@pytest.mark.full
def test_every_encoding():
    check(cases())


@pytest.mark.parametrize(
    "line", ["csrr x7, vl", "csrr x7, vtype", "csrr x7, vlenb", "csrw vstart, x0", "csrwi vxrm, 0"]
)
def test_the_vector_status_registers_are_illegal(line):
    assert lanes.run(line).fault is Fault.ILLEGAL_INSTRUCTION


@pytest.mark.parametrize(
    "line", ["fsrmi 1; vfadd.vv v1, v2, v3", ".word 0x00208057"], ids=["rounding", "over_its_mask"]
)
def test_what_the_table_does_not_show_is_illegal_too(line):
    assert lanes.run(f"vsetivli x0, 1, e32, m1, ta, ma; {line}").fault is Fault.ILLEGAL_INSTRUCTION


@pytest.mark.parametrize("line", ["vsetivli x0, 1, e32, m1, ta, ma", "vl1re32.v v1, (x5)", "vs1r.v v1, (x5)"])
def test_a_core_without_lanes_has_no_vector_instructions(line):
    ending = bare.run_snippet(Target.MICROBLAZE_V, f"{lanes.START}\nli x5, {bare.SNIPPET_DATA}; {line}")
    assert ending.fault is Fault.ILLEGAL_INSTRUCTION
