"""The SDRAM controller against the chip's model, and that model against controllers too quick for it."""

import ctypes
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from oclfpga.hw.boards.loader import load_board
from oclfpga.hw.boards.sources import MEMORY_MODULE, memory_model_files
from oclfpga.hw.simulation.build import shared_library
from oclfpga.hw.soc import MIB, Soc
from testkit.command import ROOT, oclfpga

ULX3S = load_board("ulx3s-85f")
TIMES = ("power_up", "refresh_interval", "t_ras", "t_rc", "t_rcd", "t_rfc", "t_rp", "t_rrd", "t_wr")
LINE = 64
WHOLE = 2  # a write of every byte, where 1 is a write of some

I9 = load_board("colorlight-i9")  # 32 bits, with the byte masks tied low
MASKED = replace(I9, sdram=replace(I9.sdram, pins=replace(I9.sdram.pins, dqm=("A2", "A3", "B1", "B2"))))
BOARDS = {"16 bits": ULX3S, "32 bits": I9, "32 bits with masks": MASKED}


def run(bursts, *, board=ULX3S, mhz=50, stall_percent=0, **factors):
    """The cycles that rows of (address, beats, is a write) take."""

    def files(directory):
        soc = board.with_memory(Soc(clock_mhz=mhz))
        return [*memory_model_files(board, soc, directory), Path(__file__).with_name("sdram_traffic.cpp")]

    function = ctypes.CDLL(shared_library("an SDRAM", [MEMORY_MODULE], files, level="-O1")).run_traffic
    bursts = np.ascontiguousarray(bursts, np.uint32)
    scales = np.array([factors.get(name, 1.0) for name in TIMES], np.float64)
    failure = ctypes.create_string_buffer(200)
    cycles = function(bursts.ctypes, len(bursts), stall_percent, scales.ctypes, failure)
    if not cycles:
        raise RuntimeError(failure.value.decode())
    return cycles


def mixed(count, memory_bytes=32 * MIB):
    """Words and lines, in few enough rows that hits, misses and reads of fresh writes are all common."""
    rng = np.random.default_rng(0)
    beats = rng.choice([1, 8], count)
    rows = rng.choice(rng.integers(0, memory_bytes // 1024, 12), count)
    return np.column_stack(
        [rows * 1024 + rng.integers(0, 1024, count) // (8 * beats) * 8 * beats, beats, rng.integers(0, 2, count)]
    )


@pytest.mark.parametrize("stall_percent", [0, 50, 90])
@pytest.mark.parametrize("chip", ["16 bits", "32 bits", pytest.param("32 bits with masks", marks=pytest.mark.full)])
def test_mixed_traffic_keeps_every_byte_and_every_time(chip, stall_percent):
    run(mixed(20_000, BOARDS[chip].sdram.bytes), board=BOARDS[chip], stall_percent=stall_percent)


@pytest.mark.full
@pytest.mark.parametrize("mhz", [20, 45, 65])
@pytest.mark.parametrize("slowness", [1, 2.7])
@pytest.mark.parametrize("chip", ["16 bits", "32 bits"])
def test_other_clocks_and_chips(chip, mhz, slowness):
    times = {f"{name}_ns": getattr(BOARDS[chip].sdram, f"{name}_ns") * slowness for name in TIMES[2:]}
    sdram = replace(BOARDS[chip].sdram, column_bits=10, **times)
    board = replace(ULX3S, memory_mib=sdram.bytes // MIB, sdram=sdram, pins=I9.pins, clock=I9.clock)
    run(mixed(20_000, sdram.bytes), board=board, mhz=mhz, stall_percent=20)


@pytest.mark.parametrize("name", TIMES)
def test_the_model_catches_each_time_that_is_broken(name):
    factor = {"refresh_interval": 0.9, "t_rcd": 2.2, "t_rrd": 5}.get(name, 1.6)
    with pytest.raises(RuntimeError, match=name):
        run(mixed(5000), **{name: factor})


@pytest.mark.parametrize(
    ("chip", "pattern", "share"),
    [
        *(("16 bits", *each) for each in [("reads", 0.97), ("writes", 0.97), ("scattered", 0.93), ("sum", 0.90)]),
        *(("32 bits", *each) for each in [("reads", 0.98), ("writes", 0.98), ("scattered", 0.90), ("sum", 0.90)]),
        ("32 bits", "parts", 0.28),
    ],
)
def test_bandwidth(chip, pattern, share):
    """As a share of the pins' two words a cycle. `sum` is two streams read and one written, equally aligned.

    In `parts`, half of the beats are written in part, a quarter whole, and a quarter not at all.
    """
    index, sdram = np.arange(3000), BOARDS[chip].sdram
    address, write = {
        "reads": (index * LINE, 0 * index),
        "writes": (index * LINE, 0 * index + WHOLE),
        "parts": (index * LINE, 0 * index + 1),
        "scattered": (np.random.default_rng(0).integers(0, sdram.bytes // LINE, len(index)) * LINE, 0 * index),
        "sum": (index % 3 * MIB + index // 3 * LINE, (index % 3 == 2) * WHOLE),
    }[pattern]
    cycles = run(np.column_stack([address, 0 * index + 8, write]), board=BOARDS[chip])
    assert len(index) * LINE / (2 * sdram.word_bytes * cycles) >= share


@pytest.mark.full
def test_an_example_is_right_on_a_boards_memory_and_bound_by_it():
    vecadd = ROOT / "examples" / "vecadd.py"
    result = oclfpga("run", "--device", "rtl:ulx3s-85f", "--cores", "4", vecadd, "--size", "16384")
    assert result.returncode == 0, result.stderr
    fastest = 16384 * 12 / 200  # microseconds, at 200 MB/s
    assert fastest < int(re.search(r"in (\d+) us", result.stdout)[1]) < 1.25 * fastest
