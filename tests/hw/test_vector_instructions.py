"""The names of vector instructions, and the table of those that the lanes have, against clang's assembler."""

import struct

from oclfpga.hw.soc import Target
from oclfpga.hw.vector_disassembly import disassemble
from oclfpga.hw.vector_encoding import mnemonic
from oclfpga.hw.vector_instructions import INSTRUCTIONS, VTYPES, what_is_lacking
from testkit.hardware.assembler import VECTORS, assemble
from testkit.hardware.lanes import example

OTHERS = """
    vsetvl x1, x2, x3; vrgather.vi v1, v2, 3; vrgatherei16.vv v2, v4, v6; vslidedown.vx v1, v2, x3
    vadc.vim v1, v2, 3, v0; vmsbc.vv v1, v2, v3; vssub.vx v1, v2, x3; vsmul.vv v1, v2, v3; vnsrl.wx v1, v2, x3
    vnclip.wi v1, v2, 3; vwredsum.vs v1, v2, v3; vredmax.vs v1, v2, v3; vslide1down.vx v1, v2, x3; vmv.x.s x1, v2
    vmv.s.x v1, x2; vfirst.m x1, v2; vsext.vf8 v1, v2; viota.m v1, v2; vcompress.vm v1, v2, v3; vremu.vv v1, v2, v3
    vmulhsu.vx v1, v2, x3; vnmsac.vv v1, v2, v3; vnmsub.vx v1, x2, v3; vwadd.vv v2, v4, v6; vwsubu.wx v2, v4, x6
    vwmaccsu.vv v2, v4, v6; vfredosum.vs v1, v2, v3; vfmv.f.s f1, v2; vfmv.s.f v1, f2; vfcvt.xu.f.v v1, v2
    vfwcvt.f.x.v v2, v4; vfncvt.rtz.x.f.w v2, v4; vfsqrt.v v1, v2; vfclass.v v1, v2; vfrdiv.vf v1, v2, f3
    vfwadd.wf v2, v4, f6; vfwnmsac.vv v2, v4, v6; vmv2r.v v2, v4; vle64.v v1, (x2); vle8ff.v v1, (x2); vlm.v v1, (x2)
    vsm.v v1, (x2); vlseg4e8.v v4, (x2); vssseg2e16.v v2, (x2), x3; vluxei16.v v1, (x2), v3; vl2re32.v v2, (x2)
    vsoxseg3ei32.v v4, (x2), v1; vs4r.v v4, (x2); vqdotu.vv v1, v2, v3; vqdotsu.vx v1, v2, x3
    vqdotus.vx v1, v2, x3
"""


def words_of(lines):
    code = assemble(Target.MICROBLAZE_V, "\n".join([VECTORS, ".option arch, +v", *lines]), 0)
    return struct.unpack(f"<{len(lines)}I", code)


def test_every_instruction_of_the_table_is_real_and_accepted():
    forms = [(each, masked) for each in INSTRUCTIONS.values() for masked in {False, each.can_be_masked}]
    for (instruction, _), word in zip(forms, words_of([example(*form) for form in forms]), strict=True):
        assert mnemonic(word) == instruction.name
        assert [vtype for vtype in VTYPES if not what_is_lacking(word, [vtype])] == list(instruction.vtypes)


def test_disassembly_assembles_to_the_same_instruction():
    forms = [(each, masked) for each in INSTRUCTIONS.values() for masked in {False, each.can_be_masked}]
    lines = ["vadd.vi v1, v2, -16", "vmv.v.v v3, v4", "vmacc.vv v1, v2, v3", "vsetivli x1, 31, e8, mf4, ta, mu"]
    words = words_of([*lines, *(example(*form) for form in forms)])
    assert words_of(list(map(disassemble, words))) == words
    assert list(map(disassemble, words_of(["vfsqrt.v v1, v2", "nop"]))) == ["vfsqrt.v", None]


def test_other_vector_instructions_are_lacking_by_name():
    lines = OTHERS.strip().replace("\n", ";").split(";")
    assert [what_is_lacking(word, VTYPES) for word in words_of(lines)] == [line.split()[0] for line in lines]


def test_a_sum_is_encoded_as_when_llvm_knew_its_draft():
    assert words_of(["vamoaddei32.v x0, (x10), v4, v24"]) == (0x02456C2F,)


def test_scalar_instructions_are_not_the_tables_concern():
    lines = ["flw f1, 0(x2)", "fsw f1, 0(x2)", "fadd.s f1, f2, f3", "lb x1, 0(x2)", "nop"]
    assert [mnemonic(word) for word in words_of(lines)] == [None] * len(lines)
