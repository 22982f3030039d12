"""The adapter alone, between made-up traffic and LiteDRAM's controller with a model of a chip."""

import ctypes
from pathlib import Path

import numpy as np

from oclfpga.hw.litex.sources import RTL_DIRECTORY
from oclfpga.hw.simulation.build import shared_library
from oclfpga.hw.sources import fixed_files
from testkit.litex import dram

TOP = "traffic_bench"
OFFSET = 1 << 20
READ, WRITE, PC_READ, PC_WRITE = range(4)

_INPUTS = {"read_valid": 1, "read_address": 30, "read_line": 1, "write_valid": 1, "write_address": 30, "write_line": 1}
_INPUTS |= {"write_beat_valid": 1, "write_beat": 64, "write_bytes": 8}
_INPUTS |= {"pc_valid": 1, "pc_write": 1, "pc_address": 27, "pc_beat": 64, "pc_bytes": 8}
_OUTPUTS = {"read_ready": 1, "read_beat_valid": 1, "read_beat_last": 1, "read_beat": 64, "write_ready": 1}
_OUTPUTS |= {"write_beat_ready": 1, "written": 1, "pc_ready": 1, "pc_beat_valid": 1}


def _verilog(chip):
    from litedram.core import LiteDRAMCore
    from litex.build.generic_platform import Pins
    from litex.build.sim import SimPlatform
    from migen import ClockDomain, Constant, Instance, Module

    from oclfpga.hw.litex.core import port_connections

    widths = {f"{name}_i": bits for name, bits in (_INPUTS | {"clk": 1, "rst": 1}).items()}
    widths |= {f"{name}_o": bits for name, bits in _OUTPUTS.items()}
    platform = SimPlatform("SIM", [(name, 0, Pins(bits)) for name, bits in widths.items()])
    pins = {f"{name[-1]}_{name}": platform.request(name) for name in widths}

    top = Module()
    top.clock_domains.cd_sys = ClockDomain("sys")
    top.comb += [top.cd_sys.clk.eq(pins["i_clk_i"]), top.cd_sys.rst.eq(pins["i_rst_i"])]
    module, phy = dram.model(chip)
    core = LiteDRAMCore(phy, module.geom_settings, module.timing_settings, dram.MHZ * 1e6)
    top.submodules += phy, core
    port = core.crossbar.get_port()
    assert port.data_width == dram.CHIPS[chip][2]
    to_dram, statements = port_connections(port, port.data_width)
    top.comb += statements
    place = {"p_PortBits": Constant(port.data_width, 32), "p_FirstWord": Constant(OFFSET * 8 // port.data_width, 32)}
    top.specials += Instance("oclfpga_litedram_adapter", **place, **pins, **to_dram)
    return platform.get_verilog(top.get_fragment(), name=TOP).main_source


def run(chip, bursts, stall_percent=0):
    """Runs bursts of (kind, address, beats), checks all that they read, and returns the cycles taken."""

    def files(directory):
        (directory / f"{TOP}.v").write_text(dram.generated(chip, lambda: _verilog(chip)))
        shared = [file for file in fixed_files() if file.stem in ("oclfpga_assertions", "oclfpga_fifo")]
        adapter = RTL_DIRECTORY / "oclfpga_litedram_adapter.sv"
        return [*shared, adapter, directory / f"{TOP}.v", Path(__file__).with_suffix(".cpp")]

    library = ctypes.CDLL(str(shared_library(f"LiteDRAM with {chip}", [TOP], files, level="-O0")))
    table, failure = np.array(bursts, np.uint32), ctypes.create_string_buffer(100)
    cycles = library.run_traffic(ctypes.c_void_p(table.ctypes.data), len(table), stall_percent, failure)
    assert not failure.value
    return cycles
