"""The 4-core SoC in cocotb testbenches, through cocotbext-axi. The tests are in testkit/hardware/cocotb_tests.py."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from oclfpga.hw.soc import Soc, Target
from oclfpga.hw.sources import ASSERTIONS
from oclfpga.runtime.testbench import SimulationError, simulate
from testkit import hardware
from testkit.links import require

BENCHES = Path(hardware.__file__).parent
ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "cocotb" / "my_chip_testbench.py"
CHECKED = {"sources": [BENCHES / "axi_rules.sv"], "verilator_flags": [f"-D{ASSERTIONS}"]}


def run(group, target=Target.MICROBLAZE_V, **options):
    require(target)
    simulate(BENCHES / "cocotb_tests.py", Soc(target=target), test_filter=rf"\.{group}", **CHECKED, **options)


@pytest.mark.parametrize("group", ["example", "link", "axi", "reset"])
def test_on_microblaze_v(group):
    run(group)


@pytest.mark.full
@pytest.mark.parametrize("group", ["example", "axi", "reset"])
def test_on_classic_microblaze(group):
    run(group, Target.MICROBLAZE)


@pytest.mark.full
@pytest.mark.parametrize("target", Target)
def test_sweeps(target):
    run("sweep", target, seed=2)


def test_the_worked_example(tmp_path):
    subprocess.run([sys.executable, EXAMPLE], cwd=tmp_path, check=True)


@pytest.mark.full
def test_a_top_level_written_for_an_earlier_release_runs_kernels():
    top = ROOT / "tests" / "released" / "0.2.0" / "my_chip.sv"
    simulate(EXAMPLE, runpy.run_path(EXAMPLE)["SOC"], top="my_chip", sources=[top])


def test_the_testbench_in_the_manual(tmp_path):
    bench = tmp_path / "manual_bench.py"
    bench.write_text(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "cocotb.md").read_text(), re.DOTALL)[1])
    simulate(bench, **CHECKED)


@pytest.mark.full
def test_with_lanes():
    simulate(BENCHES / "cocotb_tests.py", Soc(cores=2, lanes=8), test_filter=r"\.example", **CHECKED)


@pytest.mark.full
def test_waves(tmp_path):
    run("link_refuses", waves=tmp_path / "soc waves.fst")
    assert (tmp_path / "soc waves.fst").stat().st_size > 10_000


def test_a_failing_test_is_an_error(tmp_path):
    bench = tmp_path / "failing_bench.py"
    bench.write_text("import cocotb\n@cocotb.test\nasync def fails(dut):\n    assert False\n")
    with pytest.raises(SimulationError, match="1 of 1 tests failed"):
        simulate(bench, **CHECKED)


def test_an_assertion_stops_a_write_response_that_nothing_asked_for(tmp_path, capfd):
    bench = tmp_path / "rude_bench.py"
    bench.write_text(
        "import cocotb, cocotb.clock\n"
        "@cocotb.test\n"
        "async def responds(dut):\n"
        "    dut.s_axil_awvalid.value = dut.s_axil_arvalid.value = dut.m_axi_rvalid.value = 0\n"
        "    dut.rst_i.value = 1\n"
        "    clock = cocotb.clock.Clock(dut.clk_i, 20, 'ns')\n"
        "    clock.start(start_high=False)\n"
        "    await clock.cycles(4)\n"
        "    dut.rst_i.value, dut.m_axi_bvalid.value = 0, 1\n"
        "    await clock.cycles(4)\n"
    )
    with pytest.raises(SimulationError):
        simulate(bench, **CHECKED)
    assert "a_write_response_is_awaited" in capfd.readouterr().out


def test_listing_the_platforms_too_early_is_explained(tmp_path, capfd):
    bench = tmp_path / "early_bench.py"
    bench.write_text(
        "import contextlib, pyopencl\n"
        "with contextlib.suppress(pyopencl.LogicError): pyopencl.get_platforms()\n"
        "from testkit.hardware.cocotb_tests import link_passes_on_an_exception\n"
    )
    with pytest.raises(SimulationError):
        simulate(bench, **CHECKED)
    assert "platforms were listed before `run_opencl`" in capfd.readouterr().out


def test_a_filter_that_matches_nothing_is_an_error():
    with pytest.raises(SimulationError):
        run("nothing")


def test_a_broken_source_is_named(tmp_path):
    (tmp_path / "my top.sv").write_text("module my_top;\n  wire = ;\nendmodule\n")
    with pytest.raises(SimulationError, match=r"my top\.sv:2"):
        simulate(BENCHES / "cocotb_tests.py", top="my_top", sources=[tmp_path / "my top.sv"])
