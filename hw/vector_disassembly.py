"""A vector instruction as the assembler would take it."""

import re

from oclfpga.hw.vector_encoding import field, is_masked, mnemonic, vtype
from oclfpga.hw.vector_instructions import INSTRUCTIONS, SETS_VTYPE

_RESULT, _FIRST, _SECOND = 7, 15, 20  # the lowest bits of the fields rd, rs1 and rs2


def disassemble(word: int) -> str | None:
    """Gives None outside the vector extension, and the name alone for an instruction that the lanes lack."""
    if (name := mnemonic(word)) is None or name not in INSTRUCTIONS:
        return name
    instruction, places = INSTRUCTIONS[name], iter(_operand_places(name))
    operands = re.sub(r"{(\w)}", lambda match: _operand(match[1], word, next(places)), instruction.operands)
    return f"{name} {operands}{', v0.t' * (instruction.can_be_masked and is_masked(word))}"


def _operand_places(name: str) -> tuple[int, int, int]:
    """Most arithmetic names rs2 before rs1. Accesses, moves and multiply-adds do not."""
    if name.startswith("vamo"):  # its values come last
        return _FIRST, _SECOND, _RESULT
    is_in_order = (
        name in SETS_VTYPE or "(" in INSTRUCTIONS[name].operands or re.search(r"mv\.v|m(acc|add|sac|sub)", name)
    )
    return (_RESULT, _FIRST, _SECOND) if is_in_order else (_RESULT, _SECOND, _FIRST)


def _operand(kind: str, word: int, place: int) -> str:
    number = field(word, place + 4, place)
    match kind:
        case "t":
            return f"{vtype(word)},t{'ua'[field(word, 26, 26)]},m{'ua'[field(word, 27, 27)]}"
        case "i":
            return str((number ^ 16) - 16)
        case "u":
            return str(number)
    return f"{kind if kind in 'xf' else 'v'}{number}"
