"""`add_oclfpga`, which puts our SoC in a user's LiteX SoC."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from oclfpga.hw.litex import window
from oclfpga.hw.litex.sources import TOP_MODULE, write_source
from oclfpga.hw.soc import MIB, Soc, SocError

try:
    from litex.build.yosys_nextpnr_toolchain import YosysNextPNRToolchain
    from litex.soc.integration.soc import SoCRegion
    from litex.soc.interconnect import wishbone
    from migen import ClockSignal, Instance, Module, ResetSignal, Signal
except ImportError as error:
    raise ImportError(f"the LiteX core needs the `litex` extra: pip install '.[litex]' ({error})") from None

NAME = "oclfpga"  # of the module and of its region of the bus


def add_oclfpga(litex_soc: Any, soc: Soc, origin: int = window.DEFAULT_ORIGIN) -> Soc:
    """Adds `soc` to a LiteX SoC that has had `add_sdram`, and returns it with that SoC's clock.

    It takes the last `soc.memory_bytes` of the DRAM, and `main_ram` shrinks to leave them alone. A PC finds it at
    `origin` on the bus.
    """
    soc = replace(soc, clock_mhz=round(litex_soc.sys_clk_freq / 1e6))
    _check(litex_soc, soc, origin)
    crossbar = litex_soc.sdram.crossbar
    port_bits = 1 << crossbar.controller.data_width.bit_length() - 1  # LiteX too leaves a DIMM's ECC bits unused
    dram_bytes = port_bits // 8 << crossbar.rca_bits + crossbar.bank_bits - crossbar.rank_bits
    offset = _take_memory(litex_soc.bus.regions, dram_bytes, soc.memory_bytes)

    core = _Core(litex_soc.platform, soc, crossbar.get_port(), port_bits, offset)
    litex_soc.add_module(NAME, core)
    region = SoCRegion(origin, window.BYTES)
    region.cached = not litex_soc.bus.check_region_is_io(region)  # LiteX insists on this; no CPU uses the region
    litex_soc.bus.add_slave(NAME, core.bus, region)
    return soc


def _check(litex_soc: Any, soc: Soc, origin: int) -> None:
    if soc.amd_cores or soc.user_ports:
        raise SocError("amd_cores and user_ports must be false in a LiteX SoC")
    if hasattr(litex_soc, NAME):
        raise SocError("this LiteX SoC already has an oclfpga core")
    if not hasattr(litex_soc, "sdram"):
        raise SocError("oclfpga needs LiteDRAM: call add_sdram before add_oclfpga")
    if litex_soc.sdram.controller.settings.cmd_buffer_buffered:
        raise SocError("oclfpga needs LiteDRAM to keep commands in order, so cmd_buffer_buffered must be false")
    if origin % window.BYTES or not 0 <= origin < 1 << 32:
        raise SocError(f"origin must be a multiple of {window.BYTES:#x} below 4 GiB, not {origin:#x}")
    toolchain = litex_soc.platform.toolchain
    if isinstance(toolchain, YosysNextPNRToolchain) and toolchain.family != "ecp5":
        raise SocError("with Yosys, oclfpga builds only for an ECP5: choose the toolchain of this FPGA's maker")


def _take_memory(regions: dict[str, Any], dram_bytes: int, size: int) -> int:
    """Takes the end of the DRAM from the LiteX SoC, and returns the offset at which that starts."""
    main_ram = regions.get("main_ram")
    used = 0
    if main_ram:  # it keeps room for the BIOS's memory test, and for regions inside it such as a frame buffer
        others = [region for region in regions.values() if region is not main_ram]
        inside = [region for region in others if 0 <= region.origin - main_ram.origin < main_ram.size]
        used = max([2 * MIB, *(region.origin + region.size - main_ram.origin for region in inside)])
    if size > dram_bytes - used:
        raise SocError(
            f"memory_bytes is {size // MIB} MiB, and this LiteX SoC can spare {max(dram_bytes - used, 0) // MIB} "
            f"of its {dram_bytes // MIB} MiB of DRAM"
        )
    if main_ram:
        main_ram.size = min(main_ram.size, dram_bytes - size)
    return dram_bytes - size


def port_connections(port: Any, port_bits: int) -> tuple[dict[str, Any], list[Any]]:
    """Gives an instance's arguments for a native port of LiteDRAM, and the statements that go with them."""
    address = Signal(32)
    arguments = {
        "o_command_valid_o": port.cmd.valid,
        "i_command_ready_i": port.cmd.ready,
        "o_command_write_o": port.cmd.we,
        "o_command_address_o": address,
        "i_write_word_ready_i": port.wdata.ready,
        "o_write_word_o": port.wdata.data[:port_bits],
        "o_write_word_bytes_o": port.wdata.we[: port_bits // 8],
        "i_read_word_valid_i": port.rdata.valid,
        "i_read_word_i": port.rdata.data[:port_bits],
    }
    return arguments, [port.cmd.addr.eq(address)]


class _Core(Module):  # type: ignore[misc]  # Migen ships no types
    def __init__(self, platform: Any, soc: Soc, port: Any, port_bits: int, offset: int) -> None:
        self._platform, self._design = platform, (soc, port_bits, offset)
        self.bus = bus = wishbone.Interface(data_width=32, address_width=32, addressing="word")
        to_dram, statements = port_connections(port, port_bits)
        self.comb += statements
        self.specials += Instance(
            TOP_MODULE,
            i_clk_i=ClockSignal(),
            i_rst_i=ResetSignal(),
            i_bus_request_i=bus.cyc & bus.stb,
            i_bus_write_i=bus.we,
            i_bus_address_i=bus.adr[: window.TURN_BITS + 2],
            i_bus_bytes_i=bus.sel,
            i_bus_data_i=bus.dat_w,
            o_bus_acknowledge_o=bus.ack,
            o_bus_data_o=bus.dat_r,
            **to_dram,
        )

    def do_finalize(self) -> None:
        """Only now has LiteX's builder said where the build goes."""
        directory = Path(self._platform.output_dir or "build", NAME).absolute()
        uses_yosys = isinstance(self._platform.toolchain, YosysNextPNRToolchain)
        self._platform.add_source(str(write_source(*self._design, directory, as_ecp5_netlist=uses_yosys)))
