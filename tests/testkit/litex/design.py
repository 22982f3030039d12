"""A LiteX SoC with no CPU: a serial bridge, Etherbone, a model of an ECP5's DDR3, and oclfpga."""

from ipaddress import IPv4Address
from pathlib import Path

from oclfpga.hw.litex.sources import core_files
from oclfpga.hw.simulation.build import shared_library
from oclfpga.hw.soc import MIB, Soc
from testkit.litex import dram

TOP = "litex_bench"
SOC = Soc(memory_bytes=16 * MIB)
CHIP, PORT_BITS, DRAM_BYTES = "ecp5-ddr3-16", 128, 32 * MIB
OFFSET = DRAM_BYTES - SOC.memory_bytes
MAIN_RAM, DFI_CONTROL = 0x4000_0000, 0x1000  # where LiteX puts them
ADDRESS, MAC, UDP_PORT = IPv4Address("127.0.0.2"), 0x10E2D5000000, 1234  # its frames never leave the process


def litex_soc(chip=CHIP, **sdram_options):
    """The SoC before oclfpga is added. With no `chip` it has no DRAM."""
    from liteeth.phy.model import LiteEthPHYModel
    from litex.build.generic_platform import Pins, Subsignal
    from litex.build.sim import SimPlatform
    from litex.soc.cores.uart import RS232PHYModel, UARTBone
    from litex.soc.integration.soc_core import SoCMini
    from migen import ClockDomain

    def streams():
        wires = {"valid": 1, "ready": 1, "data": 8}
        return [Subsignal(f"{end}_{wire}", Pins(bits)) for end in ("source", "sink") for wire, bits in wires.items()]

    pins = [("clk", 0, Pins(1)), ("rst", 0, Pins(1)), ("serial", 0, *streams()), ("eth", 0, *streams())]
    platform = SimPlatform("SIM", pins)
    # Any SoC with a CPU rewrites the address map that LiteX's classes share, so this one has its own.
    with_own_map = type("Bench", (SoCMini,), {"mem_map": {"csr": 0, "main_ram": MAIN_RAM}})
    soc = with_own_map(platform, dram.MHZ * 1_000_000, bus_timeout=5000)
    soc.cd_sys = ClockDomain("sys")
    soc.comb += [soc.cd_sys.clk.eq(platform.request("clk")), soc.cd_sys.rst.eq(platform.request("rst"))]
    serial = platform.request("serial")
    soc.uartbone = UARTBone(RS232PHYModel(serial), soc.sys_clk_freq)
    soc.bus.add_master("uartbone", soc.uartbone.wishbone)
    soc.ethphy = LiteEthPHYModel(platform.request("eth"))
    clocks = soc.ethphy.crg  # unlike a real PHY's, these take no notice of the SoC's reset
    clocks.comb += [domain.rst.eq(soc.cd_sys.rst) for domain in (clocks.cd_eth_rx, clocks.cd_eth_tx)]
    soc.add_etherbone(phy=soc.ethphy, ip_address=str(ADDRESS), mac_address=MAC, udp_port=UDP_PORT)
    if chip:
        module, soc.ddrphy = dram.model(chip)
        soc.add_sdram(phy=soc.ddrphy, module=module, **sdram_options)
    return soc


def _verilog(directory):
    from oclfpga.hw.litex.core import add_oclfpga

    soc = litex_soc()
    add_oclfpga(soc, SOC)
    soc.platform.output_dir = directory
    soc.finalize()
    return soc.platform.get_verilog(soc.get_fragment(), name=TOP).main_source


def library(core=None):
    """`core` may give other files for the core, when called with a folder."""

    def files(directory):
        (directory / f"{TOP}.v").write_text(dram.generated(TOP, lambda: _verilog(directory)))
        own = core(directory) if core else core_files(SOC, PORT_BITS, OFFSET, directory)
        return [*own, directory / f"{TOP}.v", Path(__file__).with_name("board.cpp")]

    return shared_library("a LiteX SoC", [TOP], files, level="-O0" if core else "-O1")
