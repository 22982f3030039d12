"""The core's 64 KiB on a LiteX bus, through which a PC does everything. docs/litex.md describes it for others.

LiteX's bridges move whole words, and over UDP they lose writes without saying so. So each write has a number in its
address, and the core takes it only in its turn. Reads change nothing, since `litex_server` repeats them.
"""

from enum import IntEnum

MAGIC = int.from_bytes(b"oclf", "little")
VERSION = 1

DEFAULT_ORIGIN = 0xAC10_0000  # clear of what LiteX's common CPUs and cores take
WORD_BYTES = 4
TURN_BITS = 12  # the low bits of the status. The others name the program that has the core, or are 0
TURNS = 1 << TURN_BITS
QUARTER_BYTES = TURNS * WORD_BYTES
BYTES = 4 * QUARTER_BYTES


class Read(IntEnum):
    """What a read of each quarter gives."""

    HEADER = 0
    DESCRIPTION = 1  # as a board's bridge gives it
    REGISTER = 2  # of the control port
    MEMORY = 3  # from the pointer on


class Header(IntEnum):
    """The words of `Read.HEADER`. The first two mean the same in every version."""

    MAGIC = 0
    VERSION = 1
    STATUS = 2


class Write(IntEnum):
    """What a write to each quarter does, if the index of its word is the turn. The turn then goes up by one."""

    STATUS = 0  # replaces all of it, the turn too
    SEEK = 1  # sets the pointer, and the bytes of a word that stores change
    STORE = 2  # in memory at the pointer, which goes on to the next word
    REGISTER = 3  # the one at the pointer


def offset_of(quarter: Read | Write, word: int) -> int:
    return quarter * QUARTER_BYTES + word % TURNS * WORD_BYTES


def seek_value(address: int, first_byte: int = 0, end_byte: int = WORD_BYTES) -> int:
    """Gives the word for `Write.SEEK`: the index of the word at `address`, above a bit for each of its bytes."""
    return address // WORD_BYTES << WORD_BYTES | (1 << end_byte) - (1 << first_byte)
