"""What is particular to Lattice's ECP5: part names, the PLL's dividers, and constraints."""

import re
from fractions import Fraction
from typing import NamedTuple

from oclfpga.hw.boards.description import ETHERNET_MHZ, SDRAM_CLOCK_RATIO, Board, BoardError
from oclfpga.hw.boards.extras import NO_EXTRAS, Extras

ETHERNET_CLOCK = "ethernet_rx_clock"  # it clocks both directions

_PACKAGES = {"BG": "CABGA", "MG": "CSFBGA", "TG": "TQFP"}
_SERIES = {"U": "", "UM": "um-", "UM5G": "um5g-"}

_LOWEST_COMPARISON_MHZ = 10
_VCO_MHZ = (400, 800)
_PHASE_STEPS = 8  # in a cycle of the VCO

_FLASH_CLOCKS_MHZ = (2.4, 4.8, 9.7, 19.4, 38.8, 62)
_FLASH_CLOCK_MARGIN = 1.2  # they come from an oscillator inside the FPGA, which is not exact


class Pll(NamedTuple):
    input_divider: int
    feedback_divider: int
    fast_divider: int  # for the SDRAM's clocks
    divider: int  # for the SoC's
    chip_delay: int  # of the chip's clock after the FPGA's, in steps


def nextpnr_part(board: Board) -> list[str]:
    match = re.fullmatch(r"LFE5(U|UM|UM5G)-(12|25|45|85)F-([678])(BG|MG|TG)([0-9]{3})[CI]", board.fpga.part)
    if not match:
        raise BoardError(
            f"the open tools build for ECP5 parts, named like LFE5U-85F-6BG381C, and {board.name} has {board.fpga.part}"
        )
    series, size, speed, package, pins = match.groups()
    return [f"--{_SERIES[series]}{size}k", "--package", _PACKAGES[package] + pins, "--speed", speed]


def pll_for(board: Board, mhz: int, lead_ns: float) -> Pll:
    if pll := _pll(board, mhz, lead_ns):
        return pll
    possible = ", ".join(str(other) for other in clock_rates(board))
    raise BoardError(f"clock_mhz is {mhz}, and from {board.clock.mhz:g} MHz the PLL makes only {possible}")


def clock_rates(board: Board) -> list[int]:
    return [mhz for mhz in board.clock_range if _pll(board, mhz, 0)]


def _pll(board: Board, mhz: int, lead_ns: float) -> Pll | None:
    """Chooses an exact PLL setting that divides the input least, with the VCO nearest the middle of its range."""
    lowest, highest = _VCO_MHZ
    fast = SDRAM_CLOCK_RATIO * mhz
    choices = [vco for vco in range(fast, highest + 1, fast) if vco >= lowest]
    for input_divider in range(1, max(int(board.clock.mhz // _LOWEST_COMPARISON_MHZ), 1) + 1):
        for vco in sorted(choices, key=lambda vco: abs(2 * vco - lowest - highest)):
            feedback = vco * input_divider / Fraction(str(board.clock.mhz))
            if feedback.denominator == 1:
                delay = round((1000 / fast - lead_ns) * vco / 1000 * _PHASE_STEPS)
                return Pll(input_divider, int(feedback), vco // fast, vco // mhz, delay)
    return None


def constraints(board: Board, extras: Extras = NO_EXTRAS) -> str:
    flash_clock = max(mhz for mhz in _FLASH_CLOCKS_MHZ if mhz * _FLASH_CLOCK_MARGIN <= board.flash_mhz)
    lines = [f"SYSCONFIG MCCLK_FREQ={flash_clock};", f'FREQUENCY PORT "clock" {board.clock.mhz:g} MHZ;']
    if board.ethernet:
        lines.append(f'FREQUENCY PORT "{ETHERNET_CLOCK}" {ETHERNET_MHZ} MHZ;')
    pulls = {"reset": "DOWN" if board.pins.reset_active_high else "UP", "uart_receive": "UP", "pulled_up": "UP"}
    for port, pin in extras.ports(board):
        pull = pulls.get(port.partition("[")[0], "NONE")
        slew = " SLEWRATE=FAST" if port.startswith("sdram_") else ""
        lines.append(f'LOCATE COMP "{port}" SITE "{pin}";')
        lines.append(f'IOBUF PORT "{port}" IO_TYPE=LVCMOS33 PULLMODE={pull}{slew};')
    return "\n".join(lines) + "\n"
