"""A program as the SPI flash holds it, and what the board says of it. `oclfpga_flash_loader.sv` reads it."""

import zlib
from enum import IntEnum
from struct import Struct

from oclfpga.hw.boards.description import Board, BoardError
from oclfpga.hw.soc import MIB, Soc

MAGIC = int.from_bytes(b"oclf", "little")
VERSION = 1
REGISTER = 0x40  # has the `Status`. The bridge finds it among the control registers, where the SoC has none

_HEADER = Struct("<I2H2I")  # MAGIC, VERSION, the SoC's revision and identity, and the index of the program's last word
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Status(IntEnum):
    ABSENT = 0  # the bitstream does not start from flash
    LOADING = 1
    STARTED = 2
    STOPPED = 3
    NO_PROGRAM = 4
    OTHER_VERSION = 5
    OTHER_SOC = 6
    DAMAGED = 7


WHY_NOT_STARTED = {
    Status.STOPPED: "a PC took the board over while the program was loading from flash; press the reset button",
    Status.NO_PROGRAM: "the flash holds no program; write one with `oclfpga flash`",
    Status.OTHER_VERSION: "the program in flash is half-written, or from another release; `synth` and `flash` again",
    Status.OTHER_SOC: "the program in flash is half-written, or for another SoC; flash it with the bitstream's --soc",
    Status.DAMAGED: "the program in flash is damaged or half-written; run `oclfpga flash` again",
}


def flash_image(board: Board, soc: Soc, program: bytes) -> bytes:
    """A header, the program in whole words, and the CRC-32/MPEG-2 of both, which takes bits in the flash's order."""
    program += bytes(-len(program) % 4)
    image = _HEADER.pack(MAGIC, VERSION, soc.revision, soc.identity, len(program) // 4 - 1) + program
    checksum = (zlib.crc32(image.translate(_MIRRORED)) ^ 0xFFFFFFFF).to_bytes(4, "little").translate(_MIRRORED)
    require_room(board, soc, len(image + checksum))
    return image + checksum


def require_room(board: Board, soc: Soc, size: int) -> None:
    chip = board.flash_for(soc)
    if size > (room := chip.mib - chip.program_at_mib) * MIB:
        raise BoardError(f"the program takes {size:,} bytes, and the flash of {board.name} has {room} MiB for it")
