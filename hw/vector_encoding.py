"""The names of the instructions of RISC-V's vector extension 1.0, whether or not the lanes have them."""

_LOAD, _STORE, _ATOMIC, _ARITHMETIC, _SYSTEM = 0x07, 0x27, 0x2F, 0x57, 0x73
_SET_LENGTH = 7  # in funct3
_ELEMENT_BITS = {0: 8, 5: 16, 6: 32, 7: 64}  # by funct3; the other loads and stores are the scalar FPU's

# By funct6, eight to a line. A star is in one of the tables below.
_INTEGER = """
    vadd - vsub vrsub vminu vmin vmaxu vmax
    - vand vor vxor vrgather - vslideup vslidedown
    vadc vmadc vsbc vmsbc - - - vmerge
    vmseq vmsne vmsltu vmslt vmsleu vmsle vmsgtu vmsgt
    vsaddu vsadd vssubu vssub - vsll - vsmul
    vsrl vsra vssrl vssra vnsrl vnsra vnclipu vnclip
    vwredsumu vwredsum - - - - - -
    - - - - - - - -
"""
_MULTIPLY_AND_MASK = """
    vredsum vredand vredor vredxor vredminu vredmin vredmaxu vredmax
    vaaddu vaadd vasubu vasub - - vslide1up vslide1down
    * - * - * - - *
    vmandn vmand vmor vmxor vmorn vmnand vmnor vmxnor
    vdivu vdiv vremu vrem vmulhu vmul vmulhsu vmulh
    vqdotu vmadd vqdotsu vnmsub vqdot vmacc vqdotus vnmsac
    vwaddu vwadd vwsubu vwsub vwaddu vwadd vwsubu vwsub
    vwmulu - vwmulsu vwmul vwmaccu vwmacc vwmaccus vwmaccsu
"""
_FLOAT = """
    vfadd vfredusum vfsub vfredosum vfmin vfredmin vfmax vfredmax
    vfsgnj vfsgnjn vfsgnjx - - - vfslide1up vfslide1down
    * - * * - - - vfmerge
    vmfeq vmfle - vmflt vmfne vmfgt - vmfge
    vfdiv vfrdiv - - vfmul - - vfrsub
    vfmadd vfnmadd vfmsub vfnmsub vfmacc vfnmacc vfmsac vfnmsac
    vfwadd vfwredusum vfwsub vfwredosum vfwadd - vfwsub -
    vfwmul - - - vfwmacc vfwnmacc vfwmsac vfwnmsac
"""
_IVV, _FVV, _MVV, _IVI, _IVX, _FVF, _MVX = range(7)  # the specification's names for funct3
_STEMS = [names.split() for names in (_INTEGER, _FLOAT, _MULTIPLY_AND_MASK)]
_CATEGORIES = [(0, "v"), (1, "v"), (2, "v"), (0, "i"), (0, "x"), (1, "f"), (2, "x")]  # stems and operand, by funct3

_CONVERSIONS = ["xu.f", "x.f", "f.xu", "f.x", "f.f", "rod.f.f", "rtz.xu.f", "rtz.x.f"]
_GROUPS = {  # by funct3 and funct6, and then by the field of vs1
    (_MVV, 16): {0: "vmv.x.s", 16: "vcpop.m", 17: "vfirst.m"},
    (_MVV, 18): {2 + n: f"v{'zs'[n % 2]}ext.vf{8 >> n // 2}" for n in range(6)},
    (_MVV, 20): {1: "vmsbf.m", 2: "vmsof.m", 3: "vmsif.m", 16: "viota.m", 17: "vid.v"},
    (_FVV, 16): {0: "vfmv.f.s"},
    (_FVV, 18): {
        8 * group + n: form.format(conversion)
        for group, form in enumerate(["vfcvt.{}.v", "vfwcvt.{}.v", "vfncvt.{}.w"])
        for n, conversion in enumerate(_CONVERSIONS)
    },
    (_FVV, 19): {0: "vfsqrt.v", 4: "vfrsqrt7.v", 5: "vfrec7.v", 16: "vfclass.v"},
    (_IVI, 39): {count - 1: f"vmv{count}r.v" for count in (1, 2, 4, 8)},
}
_ALONE = {(_MVX, 16): "vmv.s.x", (_FVF, 16): "vfmv.s.f", (_IVV, 14): "vrgatherei16.vv", (_MVV, 23): "vcompress.vm"}

_STATUS_REGISTERS = {8: "vstart", 9: "vxsat", 10: "vxrm", 15: "vcsr", 0xC20: "vl", 0xC21: "vtype", 0xC22: "vlenb"}

RESERVED = "a reserved vector instruction"


def field(word: int, high: int, low: int) -> int:
    return word >> low & (2 << high - low) - 1


def is_masked(word: int) -> bool:
    return not field(word, 25, 25)


def mnemonic(word: int) -> str | None:
    """Names an instruction, or gives None outside the vector extension. A reserved form gets a made-up name."""
    opcode, funct3 = field(word, 6, 0), field(word, 14, 12)
    if opcode == _ARITHMETIC and funct3 == _SET_LENGTH:
        return ["vsetvli", "vsetvli", "vsetvl", "vsetivli"][field(word, 31, 30)]
    if opcode == _ARITHMETIC:
        return _arithmetic(word)
    if opcode in (_LOAD, _STORE) and funct3 in _ELEMENT_BITS:
        return _access(word)
    if opcode == _ATOMIC and funct3 in _ELEMENT_BITS:  # of the draft Zvamo, only a sum with no result has a name here
        return RESERVED if field(word, 31, 26) else f"vamoaddei{_ELEMENT_BITS[funct3]}.v"
    if opcode == _SYSTEM and funct3 and field(word, 31, 20) in _STATUS_REGISTERS:
        return f"a use of the register {_STATUS_REGISTERS[field(word, 31, 20)]}"
    return None


def vtype(word: int) -> str:
    """What a `vsetvli` or a `vsetivli` sets, without the policies for tails and masks."""
    if field(word, 29 if field(word, 31, 31) else 30, 28) or field(word, 25, 25) or field(word, 22, 20) == 4:
        return "a reserved vtype"
    group = ["m1", "m2", "m4", "m8", "", "mf8", "mf4", "mf2"][field(word, 22, 20)]
    return f"e{8 << field(word, 24, 23)},{group}"


def _arithmetic(word: int) -> str:
    key = funct3, funct6 = field(word, 14, 12), field(word, 31, 26)
    has_vs2 = field(word, 24, 20) != 0
    if key in _GROUPS:
        name = _GROUPS[key].get(field(word, 19, 15), RESERVED)
        return RESERVED if name == "vid.v" and has_vs2 else name
    if key in _ALONE:
        return _ALONE[key]
    stems, operand = _CATEGORIES[funct3]
    stem = _STEMS[stems][funct6]
    if stem in ("-", "*"):
        return RESERVED
    if stem.endswith("merge") and not is_masked(word):
        return RESERVED if has_vs2 else f"{stem.removesuffix('merge')}mv.v.{operand}"
    if stem.endswith(("merge", "adc", "sbc")) and is_masked(word):
        return f"{stem}.v{operand}m"
    if "red" in stem:
        return f"{stem}.vs"
    if funct3 == _MVV and 24 <= funct6 < 32:
        return f"{stem}.mm"
    is_wide = 44 <= funct6 < 48 if funct3 in (_IVV, _IVI, _IVX) else 52 <= funct6 < 56
    return f"{stem}.{'w' if is_wide else 'v'}{operand}"


def _access(word: int) -> str:
    stem = "vl" if field(word, 6, 0) == _LOAD else "vs"
    bits, fields, mode = _ELEMENT_BITS[field(word, 14, 12)], field(word, 31, 29) + 1, field(word, 27, 26)
    segments = f"seg{fields}" if fields > 1 else ""
    if field(word, 28, 28):
        return RESERVED
    if mode:
        return f"{stem}{['ux', 's', 'ox'][mode - 1]}{segments}{'e' if mode == 2 else 'ei'}{bits}.v"
    whole = f"vs{fields}r.v" if stem == "vs" and bits == 8 else f"{stem}{fields}re{bits}.v"
    unit_stride = {0: f"{stem}{segments}e{bits}.v", 8: whole, 11: f"{stem}m.v", 16: f"{stem}{segments}e{bits}ff.v"}
    return unit_stride.get(field(word, 24, 20), RESERVED)
