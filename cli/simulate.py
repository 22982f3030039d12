"""`oclfpga simulate`, which runs a whole board until it is stopped."""

import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from oclfpga.hw.boards import flash, keys
from oclfpga.hw.boards.description import Board, BoardError
from oclfpga.hw.boards.extras import Extras
from oclfpga.hw.simulation.board import SimulatedBoard, board_library, with_fast_uart
from oclfpga.hw.simulation.network import LOOPBACK, Adapter, LoopbackPort
from oclfpga.hw.simulation.running import RunningBoard
from oclfpga.hw.simulation.terminal import Terminal
from oclfpga.hw.soc import MIB, Soc
from oclfpga.hw.synthesis.user_rtl import read_user_rtl
from oclfpga.runtime import on_chip


def simulate_board(board: Board, soc: Soc, program: Path | None, rtl: list[Path], flash_file: Path | None) -> None:
    if program and flash_file:
        raise BoardError(f"only one program can start at power-up, and {program} and {flash_file} are two")
    board, soc = with_fast_uart(board, soc), replace(soc, user_ports=soc.user_ports or bool(rtl))
    board.sdram_for(soc)
    user = read_user_rtl(rtl, board)
    image = on_chip.images(program, soc)[0].data if program else b""
    contents = b""
    if flash_file:
        with flash_file.open("rb") as file:
            contents = file.read(board.flash_for(soc).mib * MIB)
        flash.require_room(board, soc, len(contents))
    elif program and board.flash:  # unlike block RAM, it needs no new simulator for each program
        contents, image = flash.flash_image(board, soc, image), b""
    extras = Extras(starts_from_flash=bool(contents or flash_file), user=user)

    simulated = SimulatedBoard(board_library(board, soc, image, extras), board, soc)
    if extras.starts_from_flash:
        simulated.write_flash(contents)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _plug_in(simulated, board) as running:
        print(f"oclfpga: simulating {board.name} with {soc.summary}. Ctrl-C stops it", file=sys.stderr)
        print(running.device, flush=True)
        running.wait()


def _plug_in(simulated: SimulatedBoard, board: Board) -> RunningBoard:
    if board.ethernet:
        return LoopbackPort(Adapter(simulated, board.ethernet, keys.ensure_key(LOOPBACK)))
    return Terminal(simulated)
