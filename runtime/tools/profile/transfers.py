"""What crossed the link, and how long that would take on a board's serial line or Ethernet."""

import json
from collections import Counter
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from oclfpga.hw.boards import datagrams, protocol
from oclfpga.hw.boards.description import ETHERNET_MHZ, Board
from oclfpga.hw.boards.energy import REFERENCE_BOARD
from oclfpga.hw.boards.loader import load_board

TO_DEVICE, FROM_DEVICE, CODE = KINDS = ("to the device", "from the device", "code and commands")
_BITS_A_BYTE = 10  # with a start bit and a stop bit
_ESCAPED = 2 / 256  # of random bytes, which take two each
_FRAME_BYTES = len(protocol.frame(protocol.Request(protocol.Operation.WRITE_MEMORY, 0).body(0, 0)))
_DATAGRAM_BYTES = datagrams.REQUEST.size + datagrams.CRC_BYTES + 66  # with UDP's, IP's and Ethernet's own, and the gap


@dataclass(frozen=True)
class Transfers:
    name: str
    count: int
    bytes: int
    seconds: float


def link_rate(board: Board | None) -> str:
    board = board or load_board(REFERENCE_BOARD)
    return "a gigabit a second" if board.ethernet else f"{board.baud:,} baud"


def _seconds(size: int, board: Board) -> float:
    if board.ethernet:
        return (size + ceil(size / datagrams.CHUNK_BYTES) * _DATAGRAM_BYTES) / (ETHERNET_MHZ * 1e6)  # a byte a cycle
    return (size * (1 + _ESCAPED) + ceil(size / protocol.CHUNK_BYTES) * _FRAME_BYTES) * _BITS_A_BYTE / board.baud


def summarise_transfers(records: Path, board: Board | None) -> list[Transfers]:
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    seconds = dict.fromkeys(KINDS, 0.0)
    board = board or load_board(REFERENCE_BOARD)
    with records.open() as file:
        for record in (json.loads(line) for line in file if line.endswith("\n")):
            for kind, size in record.get("transfers", ()):
                counts[kind] += 1
                sizes[kind] += size
                seconds[kind] += _seconds(size, board)
    return [Transfers(kind, counts[kind], sizes[kind], seconds[kind]) for kind in KINDS if counts[kind]]
