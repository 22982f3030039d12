"""A whole board under Verilator: its top level, between a PC and models of its SDRAM and flash."""

import ctypes
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from oclfpga.hw.boards.description import ETHERNET_MHZ, HIGHEST_BAUD, Board, BoardError
from oclfpga.hw.boards.extras import NO_EXTRAS, Extras
from oclfpga.hw.boards.sources import BENCH_MODULE, HARNESS_DIRECTORY, bench_files, board_files
from oclfpga.hw.simulation.build import shared_library
from oclfpga.hw.soc import MIB, Soc

_BAUD_PER_MHZ = 220_000  # near the UART's limit, and still no whole number of cycles for a bit
_ERASED = b"\xff"
_LONGEST_FRAME = 2048


def with_fast_uart(board: Board, soc: Soc) -> Board:
    """A pseudo-terminal has no baud rate, and on a simulated board most of the time goes to the UART."""
    if board.ethernet:
        return board
    return replace(board, baud=max(board.baud, min(soc.clock_mhz * _BAUD_PER_MHZ, HIGHEST_BAUD)))


def board_library(board: Board, soc: Soc, image: bytes = b"", extras: Extras = NO_EXTRAS) -> Path:
    def files(directory: Path) -> list[Path]:
        settings = [HARNESS_DIRECTORY / "ignore_delays.sv"] if extras.user.files else []
        return [
            *settings,
            *board_files(board, soc, directory, image, extras),
            *bench_files(board, soc, directory, extras),
        ]

    return shared_library(f"{board.name} with its {'Ethernet' if board.ethernet else 'UART'}", [BENCH_MODULE], files)


class SimulatedBoard:
    """Starts at power-up, with noise in its memory. The PC's baud rate is `skew` times the board's."""

    def __init__(self, library: Path, board: Board, soc: Soc, skew: float = 1.0) -> None:
        self._board, self._soc = board, soc
        self._library = ctypes.CDLL(str(library))
        self._library.bench_open.restype = ctypes.c_void_p
        self._library.bench_run.restype = ctypes.c_char_p
        self.memory = bytearray(random.Random(0).randbytes(1 << 16) * (board.sdram_for(soc).bytes >> 16))
        self._view = ctypes.c_char.from_buffer(self.memory)
        bit_cycles = ctypes.c_double(soc.clock_mhz * 1e6 / (board.baud * skew))
        self._bench = ctypes.c_void_p(self._library.bench_open(ctypes.byref(self._view), bit_cycles))
        self.flash = bytearray(_ERASED * (board.flash.mib * MIB if board.flash else 0))
        if self.flash:
            self._flash_view = ctypes.c_char.from_buffer(self.flash)
            times = map(ctypes.c_double, (board.flash_mhz, 1000 / soc.clock_mhz))
            self._library.bench_fit_flash(self._bench, ctypes.byref(self._flash_view), len(self.flash), *times)

    def start_ethernet(self, key: bytes) -> None:
        """Starts the PHY's clock, and gives the board the key that a bitstream would hold."""
        edges = ctypes.c_double(ETHERNET_MHZ / self._soc.clock_mhz)
        self._library.bench_start_ethernet(self._bench, ctypes.c_uint64(int.from_bytes(key, "little")), edges)

    def send_frame(self, frame: bytes) -> None:
        self._library.bench_send_frame(self._bench, frame, len(frame))

    def take_frames(self) -> Iterator[bytes]:
        frame = ctypes.create_string_buffer(_LONGEST_FRAME)
        while size := self._library.bench_take_frame(self._bench, frame, len(frame)):
            yield frame.raw[:size]

    def write_flash(self, image: bytes) -> None:
        """Puts `image` in a program's place in the flash, and erases what follows."""
        offset = self._board.flash_for(self._soc).program_at_mib * MIB
        self.flash[offset:] = image.ljust(len(self.flash) - offset, _ERASED)

    def send(self, data: bytes) -> None:
        self._library.bench_send(self._bench, data, len(data))

    def run(self, cycles: int) -> bytes:
        """Advances, and gives what the board sent on its UART meanwhile."""
        if failure := self._library.bench_run(self._bench, cycles):
            raise BoardError(f"the simulated board broke a rule of one of its chips: {failure.decode()}")
        received = ctypes.create_string_buffer(cycles // 32 + 2)
        size = self._library.bench_take(self._bench, received, len(received))
        return received.raw[:size]

    @property
    def unsent(self) -> int:
        """The bytes on their way to the UART, or the frames on their way to the Ethernet port."""
        return int(self._library.bench_unsent(self._bench))

    @property
    def leds(self) -> int:
        return int(self._library.bench_leds(self._bench))

    def press_reset(self) -> None:
        self._library.bench_press_reset(self._bench)

    def close(self) -> None:
        self._library.bench_close(self._bench)
