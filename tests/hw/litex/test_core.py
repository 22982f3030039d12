"""`add_oclfpga`, on LiteX SoCs that are put together and not simulated."""

import runpy
import subprocess
import sys
from dataclasses import replace

import pytest
from litedram.core.controller import ControllerSettings
from litex.build.lattice.icestorm import LatticeIceStormToolchain
from litex.soc.integration.soc import SoCRegion

from oclfpga.hw.litex.core import add_oclfpga
from oclfpga.hw.soc import MIB, Soc, SocError
from testkit.command import ROOT
from testkit.litex import design, dram

SOC = Soc(cores=1, memory_bytes=8 * MIB)


@pytest.fixture(scope="module")
def unchanged():
    """A LiteX SoC for calls that are refused."""
    return design.litex_soc()


def test_it_takes_the_clock_and_the_end_of_main_ram():
    litex_soc = design.litex_soc()
    assert add_oclfpga(litex_soc, replace(SOC, clock_mhz=7), origin=0x5000_0000) == replace(SOC, clock_mhz=dram.MHZ)
    regions = litex_soc.bus.regions
    assert (regions["main_ram"].size, regions["oclfpga"].origin) == (24 * MIB, 0x5000_0000)
    with pytest.raises(SocError, match="already has an oclfpga core"):
        add_oclfpga(litex_soc, SOC)


@pytest.mark.parametrize(
    ("changes", "origin", "error"),
    [
        ({"memory_bytes": 31 * MIB}, 1 << 31, "memory_bytes is 31 MiB, and this LiteX SoC can spare 30 of its 32 MiB"),
        ({"user_ports": True}, 1 << 31, "user_ports must be false"),
        ({"amd_cores": True}, 1 << 31, "amd_cores and"),
        ({}, 0x8000, "origin must be a multiple of 0x10000"),
        ({}, 1 << 32, "below 4 GiB"),
    ],
)
def test_what_cannot_be_built(unchanged, changes, origin, error):
    with pytest.raises(SocError, match=error):
        add_oclfpga(unchanged, replace(SOC, **changes), origin)
    assert unchanged.bus.regions["main_ram"].size == design.DRAM_BYTES and not hasattr(unchanged, "oclfpga")


def test_a_frame_buffer_keeps_its_place(unchanged, monkeypatch):
    frame_buffer = SoCRegion(design.MAIN_RAM + 20 * MIB, 8 * MIB, linker=True)
    monkeypatch.setitem(unchanged.bus.regions, "video_framebuffer", frame_buffer)
    with pytest.raises(SocError, match="can spare 4 of its 32 MiB"):
        add_oclfpga(unchanged, SOC)


def test_yosys_for_another_family(unchanged, monkeypatch):
    monkeypatch.setattr(unchanged.platform, "toolchain", LatticeIceStormToolchain())
    with pytest.raises(SocError, match="only for an ECP5"):
        add_oclfpga(unchanged, SOC)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"chip": None}, "call add_sdram before"),
        ({"controller_settings": ControllerSettings(cmd_buffer_buffered=True)}, "cmd_buffer_buffered must be false"),
    ],
)
def test_dram_that_will_not_do(options, error):
    with pytest.raises(SocError, match=error):
        add_oclfpga(design.litex_soc(**options), SOC)


def test_without_litex_the_error_names_the_extra_and_the_link_still_loads():
    program = (
        "import sys; sys.modules['litex'] = sys.modules['migen'] = None;"
        "import oclfpga.runtime.links.litex; print('link'); import oclfpga.hw.litex.core"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "link\n" and "the LiteX core needs the `litex` extra" in result.stderr.splitlines()[-1]


def test_the_simulated_chip_has_the_examples_times():
    example = runpy.run_path(ROOT / "examples" / "litex" / "ecpix5.py")["Ecpix5"]()
    module, phy = dram.model(design.CHIP)
    real = example.sdram.controller.settings
    assert vars(real.timing) | {"self": None} == vars(module.timing_settings) | {"self": None}
    for name in ("databits", "dfi_databits", "nphases", "rdphase", "wrphase", "cwl", "read_latency", "write_latency"):
        assert getattr(real.phy, name) == getattr(phy.settings, name), name
    assert example.bus.regions["main_ram"].size == 256 * MIB
