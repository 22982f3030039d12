"""The model of a board's flash, with its pins in a test's hands. Times are in nanoseconds."""

import subprocess
from ctypes import CDLL, addressof, c_bool, c_char, c_char_p, c_double, c_uint32, c_void_p, create_string_buffer
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from oclfpga.hw.boards.sources import HARNESS_DIRECTORY
from oclfpga.support.cache import cached_executable, key_of
from testkit.board.simulation import BOARD, DIRECTORY


class BrokenRuleError(Exception):
    pass


@cache
def _library():
    source, header = DIRECTORY / "flash_chip.cpp", HARNESS_DIRECTORY / "flash_chip.h"

    def make():
        with TemporaryDirectory() as folder:
            flags = ["-std=c++17", "-O1", "-shared", "-fPIC", "-static-libstdc++", "-Wl,--exclude-libs,ALL"]
            subprocess.run(["g++", *flags, "-I", header.parent, source, "-o", "chip.so"], cwd=folder, check=True)
            return Path(folder, "chip.so").read_bytes()

    key = key_of("flash", source.read_bytes(), header.read_bytes())
    library = CDLL(cached_executable("simulators", f"{key[:24]}.so", make))
    for function, result, arguments in (
        (library.chip_open, c_void_p, [c_void_p, c_uint32, c_double]),
        (library.chip_drive, c_char_p, [c_void_p, c_double, *[c_bool] * 4]),
        (library.chip_output, c_bool, [c_void_p, c_double]),
        (library.chip_copy_after_cut, None, [c_void_p, c_uint32, c_uint32, c_char_p]),
    ):
        function.restype, function.argtypes = result, arguments
    return library


class FlashChip:
    """A chip that has just been powered, and keeps its bytes in the bytearray `memory`."""

    def __init__(self, memory):
        self._library, self._view = _library(), c_char.from_buffer(memory)
        self._chip = self._library.chip_open(addressof(self._view), len(memory), BOARD.flash_mhz)

    def drive(self, delay, selected, clock=0, data=0, held=0):
        if failure := self._library.chip_drive(self._chip, delay, selected, clock, data, held):
            raise BrokenRuleError(failure.decode())

    def output(self, delay=0):
        return self._library.chip_output(self._chip, delay)

    def exchange_bit(self, bit, period):
        self.drive(period / 2, 1, 0, bit)
        self.drive(period / 2, 1, 1, bit)
        return self.output()

    def release(self, delay):
        self.drive(delay, 1)
        self.drive(delay, 0)

    def after_cut(self, start, size):
        """What a power cut would now leave of some of the bytes."""
        copy = create_string_buffer(size)
        self._library.chip_copy_after_cut(self._chip, start, size, copy)
        return copy.raw
