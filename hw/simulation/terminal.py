"""A simulated board's UART as a pseudo-terminal."""

import os
import select
import tty
from collections.abc import Callable

from oclfpga.hw.simulation.board import SimulatedBoard
from oclfpga.hw.simulation.running import RunningBoard

_Filter = Callable[[bytes], bytes]
_CHUNK_BYTES = 512


class Terminal(RunningBoard):
    """Runs a board with its UART at the pseudo-terminal `port`. Bytes pass through the two filters."""

    def __init__(
        self, board: SimulatedBoard, to_board: _Filter = bytes, from_board: _Filter = bytes, cycles: int = 2000
    ) -> None:
        self.to_board, self.from_board = to_board, from_board
        self._cycles = cycles
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port = os.ttyname(self._slave)
        self.device = f"serial:{self.port}"
        super().__init__(board)

    def _advance(self) -> None:
        if self.board.unsent < _CHUNK_BYTES and select.select([self._master], [], [], 0)[0]:
            self.board.send(self.to_board(os.read(self._master, _CHUNK_BYTES)))
        received = self.from_board(self.board.run(self._cycles))
        if received and select.select([], [self._master], [], 0)[1]:
            os.write(self._master, received)

    def _disconnect(self) -> None:
        os.close(self._master)
        os.close(self._slave)
