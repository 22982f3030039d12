"""The adapter to LiteDRAM's native port, against LiteDRAM's own controller and models of chips."""

import random

import pytest

from oclfpga.hw.litex.sources import TOP_MODULE, core_files
from oclfpga.hw.simulation.verilator import run_tool
from oclfpga.hw.soc import KIB, MIB, Soc
from testkit.litex import dram, traffic
from testkit.litex.traffic import PC_READ, PC_WRITE, READ, WRITE

QUICK = ("sdr-16", "ecp5-ddr3-16")
LINES = 1024


def random_bursts(count):
    """Lines and single beats, crowded into a few places in several banks and rows, and then a read of them all."""
    chooser = random.Random(1)
    lines = [start + 64 * line for start in chooser.sample(range(0, 512 * KIB, 256), 12) for line in range(4)]
    bursts = []
    for _ in range(count):
        kind, line = chooser.choice([READ, WRITE] * 3 + [PC_READ, PC_WRITE]), chooser.choice(lines)
        is_line = kind in (READ, WRITE) and chooser.random() < 0.5
        bursts.append((kind, line, 8) if is_line else (kind, line + 8 * chooser.randrange(8), 1))
    return bursts + [(READ, line, 8) for line in lines]


@pytest.mark.parametrize(
    "chip", [pytest.param(chip, marks=[] if chip in QUICK else [pytest.mark.full]) for chip in dram.CHIPS]
)
def test_lines_single_beats_and_bytes_at_each_width(chip):
    for stall_percent in (0, 60):
        traffic.run(chip, random_bursts(1500), stall_percent)


PATTERNS = {
    "read in order": [(READ, 64 * line, 8) for line in range(LINES)],
    "written in order": [(WRITE, 64 * line, 8) for line in range(LINES)],
    "read at random": [(READ, 64 * line, 8) for line in random.Random(1).sample(range(MIB // 64), LINES)],
    "two streams read and one written": [
        (kind, stream * 262 * KIB + 64 * line, 8)
        for line in range(LINES // 3)
        for stream, kind in enumerate([READ, READ, WRITE])
    ],
}


@pytest.mark.parametrize(("pattern", "least"), list(zip(PATTERNS, [0.70, 0.70, 0.40, 0.50], strict=True)))
def test_bandwidth(pattern, least):
    """An ECP5's 16-bit DDR3 moves at most 8 bytes in a cycle of the SoC, which is a beat."""
    share = 8 * len(PATTERNS[pattern]) / traffic.run("ecp5-ddr3-16", PATTERNS[pattern])
    print(f"{pattern}: {share:.1%} of the peak")
    assert least <= share <= 1


@pytest.mark.full
@pytest.mark.parametrize(("chip", "least"), [("ecp5-ddr3-16-stock", 0.6), ("ddr3-16", 0.7)])
def test_bandwidth_of_other_chips(chip, least):
    shares = {pattern: 8 * len(bursts) / traffic.run(chip, bursts) for pattern, bursts in PATTERNS.items()}
    print(chip, *(f"{pattern}: {share:.1%} of a beat a cycle" for pattern, share in shares.items()), sep="\n")
    assert min(shares["read in order"], shares["written in order"]) >= least


@pytest.mark.parametrize("port_bits", [16, 128, pytest.param(64, marks=pytest.mark.full)])
def test_verilator_has_no_warning(tmp_path, port_bits):
    files = core_files(Soc(cores=1, fpu=False, memory_bytes=MIB), port_bits, MIB, tmp_path)
    command = ["verilator", "--lint-only", "-Wall", "--quiet", "--top-module", TOP_MODULE, *files]
    assert run_tool(command, tmp_path) == ""
