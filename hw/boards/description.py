"""What a board file holds. Each class is a table of the file, and the annotations are what `loader` accepts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from ipaddress import IPv4Address
from typing import Annotated

from oclfpga.hw.soc import MIB, Soc
from oclfpga.support.stored import between, length, like

SDRAM_BANKS = 4
SDRAM_CLOCK_RATIO = 2  # to the SoC's clock
DEFAULT_BAUD = 3_000_000
HIGHEST_BAUD = 12_500_000
_FEWEST_CYCLES_A_BIT = 4
ETHERNET_MHZ = 125
_LOWEST_MHZ_FOR_ETHERNET = 40  # 32 bits a cycle must outrun a gigabit


class BoardError(ValueError):
    """A board that cannot be found, read or built for. The text is a sentence for the user."""


# Text is written into constraints and commands, so each kind has a pattern.
Pin = Annotated[str, like(r"[A-Z]{1,2}[0-9]{1,2}", "G2")]
PortName = Annotated[str, like(r"[A-Za-z][A-Za-z0-9_]{0,60}", "pixel_clock")]
Count = Annotated[int, between(1, 10_000_000)]
Nanoseconds = Annotated[float, between(1, 200)]
Coefficient = Annotated[float, between(0, 1_000_000)]


@dataclass(frozen=True)
class Fpga:
    part: Annotated[str, like(r"[A-Za-z][A-Za-z0-9-]{1,40}", "LFE5U-85F-6BG381C")]
    luts: Count
    block_rams: Count  # of 18 kbit
    dsps: Count


@dataclass(frozen=True)
class Clock:
    pin: Pin
    mhz: Annotated[float, between(8, 400)]


@dataclass(frozen=True)
class Pins:
    reset: Pin
    reset_active_high: bool
    uart_receive: Pin
    uart_transmit: Pin
    leds: Annotated[tuple[Pin, ...], length(0, 4)] = ()
    leds_active_high: bool = True
    held_high: Annotated[tuple[Pin, ...], length(0, 32)] = ()
    pulled_up: Annotated[tuple[Pin, ...], length(0, 32)] = ()  # weakly, and only those that have no other use


@dataclass(frozen=True)
class SdramPins:
    clk: Pin
    ras_n: Pin
    cas_n: Pin
    we_n: Pin
    ba: Annotated[tuple[Pin, ...], length(2, 2)]
    a: Annotated[tuple[Pin, ...], length(11, 13)]
    dqm: Annotated[tuple[Pin, ...], length(0, 4)]  # none if the board ties them low
    dq: Annotated[tuple[Pin, ...], length(16, 32)]
    cke: Pin | None = None  # the board may tie these two as well
    cs_n: Pin | None = None


@dataclass(frozen=True)
class Sdram:
    row_bits: Annotated[int, between(11, 13)]
    column_bits: Annotated[int, between(8, 10)]
    highest_mhz: Annotated[int, between(100, 166)]
    clock_lead_ns: Annotated[float, between(1, 6)]
    power_up_ns: Annotated[float, between(1_000, 1_000_000)]
    refresh_interval_ns: Annotated[float, between(3_000, 32_000)]
    t_ras_ns: Nanoseconds
    t_rc_ns: Nanoseconds
    t_rcd_ns: Nanoseconds
    t_rfc_ns: Nanoseconds
    t_rp_ns: Nanoseconds
    t_rrd_ns: Nanoseconds
    t_wr_ns: Nanoseconds
    pins: SdramPins

    def __post_init__(self) -> None:
        if len(self.pins.a) != self.row_bits:
            raise BoardError(f"sdram.pins.a has {len(self.pins.a)} pins, and sdram.row_bits is {self.row_bits}")
        if (len(self.pins.dq), len(self.pins.dqm)) not in ((16, 2), (32, 4), (32, 0)):
            raise BoardError(
                f"sdram.pins has {len(self.pins.dq)} of dq and {len(self.pins.dqm)} of dqm, "
                "and must have 16 and 2, 32 and 4, or 32 and none"
            )

    @property
    def word_bits(self) -> int:
        return len(self.pins.dq)

    @property
    def word_bytes(self) -> int:
        return self.word_bits // 8

    @property
    def bytes(self) -> int:
        return SDRAM_BANKS * self.word_bytes << self.row_bits + self.column_bits


@dataclass(frozen=True)
class FlashPins:
    """The flash's clock has a pin of its own on the ECP5."""

    cs_n: Pin
    mosi: Pin
    miso: Pin
    wp_n: Pin | None = None  # the board may tie these two high
    hold_n: Pin | None = None


@dataclass(frozen=True)
class Flash:
    mib: Annotated[int, between(2, 16)]  # all that three address bytes reach
    program_at_mib: Annotated[int, between(1, 15)]  # past the bitstream
    pins: FlashPins

    def __post_init__(self) -> None:
        if self.program_at_mib >= self.mib:
            raise BoardError(f"flash.program_at_mib is {self.program_at_mib}, and flash.mib is only {self.mib}")


@dataclass(frozen=True)
class EthernetPins:
    rx_clock: Pin
    rx_ctl: Pin
    rx_data: Annotated[tuple[Pin, ...], length(4, 4)]
    tx_clock: Pin
    tx_ctl: Pin
    tx_data: Annotated[tuple[Pin, ...], length(4, 4)]


@dataclass(frozen=True)
class Ethernet:
    """A gigabit PHY on RGMII."""

    address: str
    rx_delay_ns: Annotated[float, between(0, 3)]  # of the data that comes in
    tx_delay_ns: Annotated[float, between(0, 3)]  # of the clock that goes out
    pins: EthernetPins

    def __post_init__(self) -> None:
        try:
            address = IPv4Address(self.address)
        except ValueError:
            raise BoardError(f"the address must be like 192.168.1.50, not {self.address!r}") from None
        if address.is_loopback or address.is_multicast or address.is_reserved or address.is_unspecified:
            raise BoardError(f"the address {address} cannot be that of a board on a network")


@dataclass(frozen=True)
class Energy:
    fpga_static_mw: Coefficient
    memory_static_mw: Coefficient
    lut_cycle_pj: Coefficient
    instruction_pj: Coefficient
    fpu_operation_pj: Coefficient
    memory_byte_pj: Coefficient


@dataclass(frozen=True)
class Vivado:
    board_part: Annotated[str, like(r"[\w.-]+(:[\w.-]+){3}", "digilentinc.com:arty-a7-100:part0:1.1")]
    memory_clock_mhz: Annotated[float, between(8, 400)]  # of MIG's AXI port, which clocks the whole design


@dataclass(frozen=True)
class Board:
    name: str  # that of its file
    loader: Annotated[str, like(r"\w[\w.-]{0,60}", "ulx3s")]
    memory_mib: Annotated[int, between(1, 1024)]
    fpga: Fpga
    clock: Clock
    pins: Pins
    baud: Annotated[int, between(115_200, HIGHEST_BAUD)] = DEFAULT_BAUD
    flash_mhz: Annotated[float, between(3, 200)] = 3  # the limit of the flash's plain read command
    sdram: Sdram | None = None
    flash: Flash | None = None
    ethernet: Ethernet | None = None  # it takes the UART's place
    # For the ports of the user's module, by name.
    user_pins: dict[PortName, Annotated[tuple[Pin, ...], length(1, 64)]] = field(default_factory=dict, hash=False)
    energy: Energy | None = None
    vivado: Vivado | None = None
    soc: Soc = field(default_factory=Soc)  # its best, which it gets when no option chooses another

    def __post_init__(self) -> None:
        if self.sdram and self.sdram.bytes != self.memory_mib * MIB:
            raise BoardError(
                f"memory_mib is {self.memory_mib}, and sdram's rows and columns make {self.sdram.bytes // MIB} MiB"
            )
        pin, uses = Counter(pin for _, pin in self.ports()).most_common(1)[0]
        if uses > 1:
            ports = " and ".join(port for port, other in self.ports() if other == pin)
            raise BoardError(f"pin {pin} is given to {ports}")

    def ports(self) -> Iterator[tuple[str, str]]:
        """Yields each bit of the top level's ports, with its pin."""
        yield from self._used_ports()
        yield from ((f"pulled_up[{index}]", pin) for index, pin in enumerate(self.pulled_up))

    @property
    def pulled_up(self) -> list[str]:
        """The pins to pull up, less any that a file has found a use for though its base only pulls them up."""
        return sorted(set(self.pins.pulled_up) - {pin for _, pin in self._used_ports()})

    def _used_ports(self) -> Iterator[tuple[str, str]]:
        tables: dict[str, Pins | SdramPins | EthernetPins] = {"": self.pins}
        if self.sdram:
            tables["sdram_"] = self.sdram.pins
        if self.ethernet:
            tables["ethernet_"] = self.ethernet.pins
        yield "clock", self.clock.pin
        for prefix, table in tables.items():
            for port in fields(table):
                match getattr(table, port.name):
                    case str(pin):
                        yield prefix + port.name, pin
                    case tuple(pins) if port.name != "pulled_up":
                        yield from ((f"{prefix}{port.name}[{index}]", pin) for index, pin in enumerate(pins))

    def with_memory(self, soc: Soc) -> Soc:
        """Gives `soc` no more memory than the board has."""
        return replace(soc, memory_bytes=min(soc.memory_bytes, self.memory_mib * MIB))

    def with_address(self, address: str) -> "Board":
        if self.ethernet is None:
            raise BoardError(f"{self.name} has no [ethernet] table, so it takes no address")
        return replace(self, ethernet=replace(self.ethernet, address=address))

    @property
    def clock_range(self) -> range:
        """The SoC's clock rates, in MHz, that are fast enough for the link and slow enough for the SDRAM."""
        lowest = max(10, -(-self.baud * _FEWEST_CYCLES_A_BIT // 1_000_000))
        lowest = _LOWEST_MHZ_FOR_ETHERNET if self.ethernet else lowest
        return range(lowest, (self.sdram.highest_mhz // SDRAM_CLOCK_RATIO if self.sdram else 1000) + 1)

    def count_user_pins(self, names: Iterable[str]) -> int:
        return sum(len(self.user_pins[name]) for name in names)

    def flash_for(self, soc: Soc) -> Flash:
        """The board's flash, if `soc` can start from it. It is clocked at half the SoC's rate."""
        if self.flash is None:
            raise BoardError(f"{self.name} has no [flash] table, which starting from flash needs")
        if soc.clock_mhz > 2 * self.flash_mhz:
            raise BoardError(f"flash_mhz is {self.flash_mhz:g}, and starting from flash needs {soc.clock_mhz / 2:g}")
        return self.flash

    def sdram_for(self, soc: Soc) -> Sdram:
        """The board's SDRAM, if our top level can run `soc` from it."""
        if soc.amd_cores:
            raise BoardError("a SoC with amd_cores needs Vivado: see `oclfpga export vivado`")
        if self.sdram is None:
            raise BoardError(f"{self.name} has no [sdram] table, and SDR SDRAM is the only memory that oclfpga drives")
        if soc.clock_mhz not in self.clock_range:
            raise BoardError(
                f"clock_mhz is {soc.clock_mhz}, and the {'Ethernet' if self.ethernet else 'UART'} and SDRAM of "
                f"{self.name} need {self.clock_range.start} to {self.clock_range.stop - 1}"
            )
        return self.sdram
