"""The subset of RISC-V's vector extension that the lanes run. Every other vector instruction is illegal."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from oclfpga.hw.vector_encoding import field, is_masked, mnemonic, vtype

# Each holds 32 elements, so an element keeps its lane whatever its width.
WORDS, HALVES, BYTES = ELEMENT_VTYPES = ("e32,m1", "e16,mf2", "e8,mf4")
# Clang sets the last one with `vsetivli` before a move of a whole register, which is all that runs under it.
VTYPES = (*ELEMENT_VTYPES, "e8,m1")

_LETTERS = {8: "b", 16: "h", 32: "w"}


@dataclass(frozen=True)
class Instruction:
    """`operands` are as the assembler takes them, with a letter in braces for each.

    `w`, `h`, `b` and `m` are vectors of words, halves, bytes and mask bits, and `r` is a vector of any one of these.
    `n` is a vector of the vtype's own width, and `d` one of double that.
    `x` and `f` are scalar registers, `i` and `u` signed and unsigned constants, and `t` is a vtype.
    """

    name: str
    operands: str
    vtypes: tuple[str, ...] = (WORDS,)
    can_be_masked: bool = True


def _forms(stems: str, forms: str, operands: str = "{w}, {w}, _") -> Iterator[Instruction]:
    """Each form's own operand goes in place of the underscore."""
    for stem in stems.split():
        for form in forms:
            suffix = {"w": "v", "u": "i"}.get(form, form)
            yield Instruction(f"{stem}.v{suffix}", operands.replace("_", f"{{{form}}}"))


def _integers() -> Iterator[Instruction]:
    yield from _forms("vadd vand vor vxor", "wxi")
    yield from _forms("vsll vsrl vsra", "wxu")
    yield from _forms("vsub vmin vminu vmax vmaxu vmul vmulh vmulhu", "wx")
    yield from _forms("vrsub", "xi")
    yield from _forms("vmacc vmadd", "wx", "{w}, _, {w}")
    yield from _forms("vqdot", "wx")  # from the draft Zvqdotq: adds the four products of signed bytes
    yield from _forms("vmseq vmsne vmsle vmsleu", "wxi", "{m}, {w}, _")
    yield from _forms("vmslt vmsltu", "wx", "{m}, {w}, _")
    yield from _forms("vmsgt vmsgtu", "xi", "{m}, {w}, _")
    yield Instruction("vid.v", "{w}")


def _floats() -> Iterator[Instruction]:
    yield from _forms("vfadd vfsub vfmul vfmin vfmax vfsgnj vfsgnjn vfsgnjx", "wf")
    yield from _forms("vfrsub", "f")
    yield from _forms("vfmacc vfnmacc vfmsac vfnmsac vfmadd vfnmadd vfmsub vfnmsub", "wf", "{w}, _, {w}")
    yield from _forms("vmfeq vmfne vmflt vmfle", "wf", "{m}, {w}, _")
    yield from _forms("vmfgt vmfge", "f", "{m}, {w}, _")
    for conversion in ("f.x", "f.xu", "x.f", "rtz.x.f", "rtz.xu.f"):
        yield Instruction(f"vfcvt.{conversion}.v", "{w}, {w}")


def _moves() -> Iterator[Instruction]:
    for stem, form, operand in [("v", "v", "{w}"), ("v", "x", "{x}"), ("v", "i", "{i}"), ("vf", "f", "{f}")]:
        yield Instruction(f"{stem}merge.v{form}m", f"{{w}}, {{w}}, {operand}, v0", can_be_masked=False)
        yield Instruction(f"{stem}mv.v.{form}", f"{{w}}, {operand}", can_be_masked=False)
    for stem in ("vzext", "vsext"):
        yield Instruction(f"{stem}.vf2", "{w}, {h}")
        yield Instruction(f"{stem}.vf4", "{w}, {b}")
    yield Instruction("vnsrl.wi", "{n}, {d}, 0", (HALVES, BYTES))
    yield Instruction("vmv1r.v", "{r}, {r}", VTYPES, can_be_masked=False)


def _masks() -> Iterator[Instruction]:
    for stem in ("vmand", "vmnand", "vmandn", "vmor", "vmnor", "vmorn", "vmxor", "vmxnor"):
        yield Instruction(f"{stem}.mm", "{m}, {m}, {m}", ELEMENT_VTYPES, can_be_masked=False)
    yield Instruction("vcpop.m", "{x}, {m}", ELEMENT_VTYPES)


def _accesses() -> Iterator[Instruction]:
    for stem in ("vl", "vs"):
        for bits, letter in _LETTERS.items():
            yield Instruction(f"{stem}e{bits}.v", f"{{{letter}}}, ({{x}})", ELEMENT_VTYPES)
            yield Instruction(f"{stem}se{bits}.v", f"{{{letter}}}, ({{x}}), {{x}}", ELEMENT_VTYPES)
        for order in "uo":
            yield Instruction(f"{stem}{order}xei32.v", "{n}, ({x}), {w}", ELEMENT_VTYPES)
    yield Instruction("vamoaddei32.v", "x0, ({x}), {w}, {w}")  # from the draft Zvamo, and for the scratchpad alone
    for name in ("vl1re8.v", "vl1re16.v", "vl1re32.v", "vs1r.v"):
        yield Instruction(name, "{r}, ({x})", VTYPES, can_be_masked=False)


INSTRUCTIONS = {
    instruction.name: instruction
    for instruction in (
        Instruction("vsetvli", "{x}, {x}, {t}", VTYPES, can_be_masked=False),
        Instruction("vsetivli", "{x}, {u}, {t}", VTYPES, can_be_masked=False),
        *_integers(),
        *_floats(),
        *_moves(),
        *_masks(),
        *_accesses(),
    )
}
SETS_VTYPE = ("vsetvli", "vsetivli")


def what_is_lacking(word: int, vtypes: Collection[str]) -> str | None:
    """Describes a vector instruction that the lanes run under none of these vtypes. Any other word gives None."""
    if (name := mnemonic(word)) is None:
        return None
    if name not in INSTRUCTIONS:
        return name
    if name in SETS_VTYPE:
        allowed = VTYPES if name == "vsetivli" else ELEMENT_VTYPES
        return None if vtype(word) in allowed else f"{name} with {vtype(word)}"
    if is_masked(word) and not INSTRUCTIONS[name].can_be_masked and "merge" not in name:
        return f"{name} under a mask"
    if name == "vnsrl.wi" and (shift := field(word, 19, 15)):
        return f"{name} with a shift of {shift}"
    if set(vtypes).isdisjoint(INSTRUCTIONS[name].vtypes):
        return f"{name} at {' or '.join(sorted(vtypes))}"
    return None
