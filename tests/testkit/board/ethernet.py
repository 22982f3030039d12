"""A Colorlight i9 in simulation, and a network that mistreats its packets."""

import random
from collections import Counter

from oclfpga.hw.boards import keys
from oclfpga.hw.boards.loader import load_board
from oclfpga.hw.simulation.board import SimulatedBoard, board_library
from oclfpga.hw.simulation.network import LOOPBACK, Adapter, LoopbackPort
from oclfpga.hw.soc import Soc

BOARD = load_board("colorlight-i9")
SOC = BOARD.with_memory(Soc(cores=1))


def adapter(key, soc=SOC, image=b""):
    return Adapter(SimulatedBoard(board_library(BOARD, soc, image), BOARD, soc), BOARD.ethernet, key)


def plugged(soc=SOC, **filters):
    return LoopbackPort(adapter(keys.ensure_key(LOOPBACK), soc), **filters)


class BadNetwork:
    """Loses one packet in `every`, and as many are repeated, corrupted, cut short, or held back behind later ones."""

    HARMS = ("lost", "repeated", "corrupted", "cut", "late")

    def __init__(self, every, seed=0, harms=HARMS):
        self.done = Counter()
        self._every, self._harms, self._random = every, harms, random.Random(seed)
        self._held = []

    def __call__(self, packet):
        rng = self._random
        draw = rng.randrange(self._every)
        harm = self._harms[draw] if draw < len(self._harms) else None
        self.done[harm] += 1
        if harm in ("repeated", "late"):
            self._held.append((rng.choice([1, 2, 5, 20, 200]), packet))
        elif harm == "corrupted":
            packet = bytearray(packet)
            packet[rng.randrange(len(packet))] ^= rng.randrange(1, 256)
        elif harm == "cut":
            packet = packet[: rng.randrange(len(packet))]
        due = [held for wait, held in self._held if wait == 0]
        self._held = [(wait - 1, held) for wait, held in self._held if wait]
        return due if harm in ("lost", "late") else [bytes(packet), *due]
