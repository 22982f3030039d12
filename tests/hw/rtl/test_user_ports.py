"""The streams and the peripheral window under cocotb. The tests are in testkit/hardware/."""

from pathlib import Path

import pytest

from oclfpga.hw.soc import MIB, Soc
from oclfpga.hw.sources import ASSERTIONS
from oclfpga.runtime import on_chip
from oclfpga.runtime.testbench import simulate
from testkit import hardware
from testkit.board import streams

BENCHES = Path(hardware.__file__).parent


@pytest.mark.parametrize("group", ["quick", pytest.param("sweep", marks=pytest.mark.full)])
def test_ports(group):
    simulate(
        BENCHES / "ports_tests.py",
        Soc(cores=1, memory_bytes=MIB, user_ports=True),
        top="ports_bench",
        sources=[BENCHES / "ports_bench.sv"],
        verilator_flags=[f"-D{ASSERTIONS}"],
        test_filter=rf"\.{group}",
    )


@pytest.mark.full
def test_ports_on_a_whole_soc(tmp_path, monkeypatch):
    soc = Soc(cores=1, fpu=False, memory_bytes=4 * MIB, user_ports=True)
    soc.save(tmp_path / "soc.toml")
    chip = streams.compiled(tmp_path / "chip", "--soc", tmp_path / "soc.toml", host=BENCHES / "soc_ports.c")
    (tmp_path / "image").write_bytes(on_chip.images(chip, soc)[0].data)
    monkeypatch.setenv("HOST_PROGRAM_IMAGE", str(tmp_path / "image"))
    rules = {"sources": [BENCHES / "axi_rules.sv"], "verilator_flags": [f"-D{ASSERTIONS}"]}
    simulate(BENCHES / "soc_ports_tests.py", soc, **rules)
