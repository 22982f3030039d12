"""LiteEth's UDP core for a gigabit RGMII port of an ECP5, as one Verilog module."""

import re
from importlib.metadata import PackageNotFoundError, version
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from oclfpga.hw.boards.datagrams import PORT
from oclfpga.hw.boards.description import BoardError, Ethernet
from oclfpga.support.cache import cached, key_of

MODULE = "oclfpga_udp_core"
_MAC_PREFIX = 0x026F << 32  # locally administered. The IP address follows it, so boards on one network differ


def verilog(ethernet: Ethernet, mhz: int) -> str:
    try:
        versions = [version(name) for name in ("liteeth", "litex", "migen")]
    except PackageNotFoundError:
        raise BoardError("a board with Ethernet needs the `litex` extra: pip install '.[litex]'") from None
    key = key_of(Path(__file__).read_bytes(), f"{ethernet} {mhz} {PORT} {versions}")
    return cached(key, lambda: _generate(ethernet, mhz).encode()).decode()


def _generate(ethernet: Ethernet, mhz: int) -> str:
    from liteeth.core import LiteEthUDPIPCore
    from liteeth.phy.ecp5rgmii import LiteEthPHYRGMII
    from litex.build.lattice.common import lattice_ecp5_trellis_special_overrides
    from litex.gen.fhdl.verilog import convert
    from migen import ClockDomain, Module, Record, Signal

    top = Module()
    top.clock_domains.sys = system = ClockDomain("sys")
    clocks = Record([("rx", 1), ("tx", 1)])
    pads = Record([("rx_ctl", 1), ("rx_data", 4), ("tx_ctl", 1), ("tx_data", 4)])
    delays = {"rx_delay": ethernet.rx_delay_ns * 1e-9, "tx_delay": ethernet.tx_delay_ns * 1e-9}
    top.submodules.phy = phy = LiteEthPHYRGMII(clocks, pads, with_inband_status=False, **delays)
    # On 32 bits at the SoC's clock, so that only the pins and two FIFOs have to meet 125 MHz.
    address = int(IPv4Address(ethernet.address))
    top.submodules.core = core = LiteEthUDPIPCore(
        phy,
        _MAC_PREFIX | address,
        address,
        mhz * 1e6,
        dw=32,
        with_sys_datapath=True,
        tx_cdc_depth=16,  # one LUT RAM deep, which is quicker to read
        with_icmp=False,
        with_ip_broadcast=False,
    )
    _add_registers(core.mac.core)
    port = core.udp.crossbar.get_port(PORT, dw=32)
    received, sent = port.source, port.sink
    top.comb += [received.ready.eq(1), sent.src_port.eq(PORT), sent.last_be.eq(sent.last << 3)]

    inputs = {"clk": system.clk, "rst": system.rst, "rx_clock": clocks.rx, "rx_ctl": pads.rx_ctl}
    inputs |= {"rx_data": pads.rx_data, "sent_valid": sent.valid, "sent_last": sent.last, "sent_data": sent.data}
    inputs |= {"sent_address": sent.ip_address, "sent_port": sent.dst_port, "sent_length": sent.length}
    outputs = {"tx_clock": clocks.tx, "tx_ctl": pads.tx_ctl, "tx_data": pads.tx_data, "sent_ready": sent.ready}
    outputs |= {"received_valid": received.valid, "received_last": received.last, "received_data": received.data}
    outputs |= {"received_address": received.ip_address, "received_port": received.src_port}
    ports = {name: Signal(len(signal), name_override=name) for name, signal in (inputs | outputs).items()}
    top.comb += [signal.eq(ports[name]) for name, signal in inputs.items()]
    top.comb += [ports[name].eq(signal) for name, signal in outputs.items()]

    text = convert(top, set(ports.values()), MODULE, special_overrides=lattice_ecp5_trellis_special_overrides)
    # Round the module are only the date and a time scale, and one would make every build differ.
    return str(re.findall(r"^module .*^endmodule$", text.main_source, re.DOTALL | re.MULTILINE)[0])


def _add_registers(mac: Any) -> None:
    """Cuts the longest paths at 125 MHz, which otherwise meet that clock only with some placements."""
    from litex.soc.interconnect.stream import Buffer, ClockDomainCrossing
    from migen import ClockDomainsRenamer

    def insert(path: Any, place: int, domain: str, **registers: bool) -> None:
        buffer = ClockDomainsRenamer(domain)(Buffer(path.pipeline[place - 1].source.description, **registers))
        path.submodules += buffer
        path.pipeline.insert(place, buffer)

    def fifo_of(path: Any) -> int:
        return [type(stage) for stage in path.pipeline].index(ClockDomainCrossing)

    insert(mac.rx_datapath, fifo_of(mac.rx_datapath), "eth_rx", pipe_valid=False, pipe_ready=True)
    insert(mac.tx_datapath, fifo_of(mac.tx_datapath) + 1, "eth_tx", pipe_valid=True, pipe_ready=True)
    insert(mac.tx_datapath, fifo_of(mac.tx_datapath) + 3, "eth_tx", pipe_valid=True, pipe_ready=True)
    insert(mac.tx_datapath, -1, "eth_tx", pipe_valid=True)
