"""Whether a design fits a board's FPGA and meets its clocks, and what to change when it does not."""

from collections.abc import Iterator
from typing import NamedTuple

from oclfpga.hw.boards import ecp5
from oclfpga.hw.boards.description import ETHERNET_MHZ, SDRAM_CLOCK_RATIO, Board, BoardError
from oclfpga.hw.soc import Soc
from oclfpga.hw.synthesis.open_tools import Timing, Usage

# Shares of an FPGA's LUTs. Past the first, routing is slow and so is the result; past the second, placement fails.
_COMFORTABLE, _PLACEABLE = 0.8, 0.95
_MOST_CORES, _FEWEST_LANES = 16, 4

BLOCK_RAM_ENTRIES = 2048  # of 9 bits
_LANE_BLOCK_RAMS = 3
_SCALAR_CORE_LUTS, _BOARD_LUTS, _ETHERNET_LUTS = 12_000, 8_000, 5_000  # rounded from the table of configurations

_CLOCK = "clk"  # the SoC's, as the top level names it


class Resource(NamedTuple):
    name: str
    used: int
    usable: int
    saving: str  # how a SoC file takes less of it


def _resources(usage: Usage, board: Board, lut_share: float = _PLACEABLE) -> list[Resource]:
    fpga = board.fpga
    memories = "smaller local_bytes, stack_bytes, icache_bytes or dcache_bytes"
    return [
        Resource("LUTs", usage.luts, int(fpga.luts * lut_share), "fpu = false"),
        Resource("block RAMs", usage.block_rams, fpga.block_rams, memories),
        Resource("DSP blocks", usage.dsps, fpga.dsps, "fpu = false"),
    ]


def least_block_rams(soc: Soc) -> int:
    """Counts the block RAMs that the cores' lanes take, and their scratchpads and caches if no bit were wasted."""
    device_bytes = soc.scratchpad_bytes + soc.icache_bytes + soc.dcache_bytes
    host_bytes = soc.host_scratchpad_bytes + soc.icache_bytes + soc.host_dcache_bytes
    return (soc.cores * device_bytes + host_bytes) // BLOCK_RAM_ENTRIES + soc.cores * soc.lanes * _LANE_BLOCK_RAMS


def likely_scalar_cores(board: Board) -> int:
    """Estimates how many of the default SoC's cores fit, with no synthesis."""
    spare = board.fpga.luts * _COMFORTABLE - _BOARD_LUTS - (_ETHERNET_LUTS if board.ethernet else 0)
    return max(int(spare // _SCALAR_CORE_LUTS), 1)


def fits(usage: Usage, board: Board) -> bool:
    return all(each.used <= each.usable for each in _resources(usage, board))


def most_cores(usage: Usage, cores: int, core: Usage, board: Board) -> int:
    """Counts the cores that fit, perhaps none, if `cores` of them take `usage` and each further one takes `core`."""

    def within(lut_share: float) -> int:
        pairs = zip(_resources(usage, board, lut_share), _resources(core, board), strict=True)
        return cores + min((whole.usable - whole.used) // max(each.used, 1) for whole, each in pairs)

    return min(max(within(_COMFORTABLE), int(within(_PLACEABLE) > 0)), _MOST_CORES)


def does_not_fit(usage: Usage, soc: Soc, core: Usage, board: Board, start_up_block_rams: int) -> BoardError:
    short = [each for each in _resources(usage, board) if each.used > each.usable]
    needs = "; ".join(f"about {each.used:,} {each.name}, and can have {each.usable:,}" for each in short)
    lines = [f"a {soc.cores}-core SoC does not fit {board.name}: it needs {needs}. Try:"]
    if cores := most_cores(usage, soc.cores, core, board):
        lines.append(_options(cores, soc.lanes))
    if soc.lanes:
        lines.append(_options(soc.cores, soc.lanes // 2 if soc.lanes > _FEWEST_LANES else 0))
    can_drop_fpu = soc.fpu and not soc.lanes
    savings = dict.fromkeys(each.saving for each in short if can_drop_fpu or "fpu" not in each.saving)
    lines += [f"a --soc file with {saving}" for saving in savings]
    if start_up_block_rams and usage.block_rams > board.fpga.block_rams:
        lines.append(f"no program at power-up, which takes {start_up_block_rams} block RAMs: `oclfpga run` can load it")
    return BoardError("\n  ".join([*lines, "a larger FPGA"]))


def highest_mhz(timing: Timing) -> float:
    """Returns the highest rate of the SoC's clock. A path to or from the SDRAM's clock has one cycle of that clock."""
    return min(mhz for mhz, _ in _limits(timing))


def ethernet_mhz(timing: Timing) -> float | None:
    return timing.mhz.get(ecp5.ETHERNET_CLOCK)


def tightest_clock(timing: Timing, soc: Soc, board: Board) -> tuple[float, int]:
    """Returns the highest and the needed rate of the clock that has the least to spare."""
    clocks = [(highest_mhz(timing), soc.clock_mhz)]
    if board.ethernet:
        clocks.append((timing.mhz[ecp5.ETHERNET_CLOCK], ETHERNET_MHZ))
    return min(clocks, key=lambda rates: rates[0] / rates[1])


def check_timing(timing: Timing, soc: Soc, board: Board, seed: int) -> None:
    reached, net = min(_limits(timing))
    if reached >= soc.clock_mhz:
        if board.ethernet and (reached := timing.mhz[ecp5.ETHERNET_CLOCK]) < ETHERNET_MHZ:
            raise BoardError(
                f"Ethernet's clock reaches {reached:.2f} MHz, and needs {ETHERNET_MHZ}. Try --seed {seed + 1}"
            )
        return
    lines = [f"the design reaches {reached:.2f} MHz, and needs {soc.clock_mhz}; its slowest path ends at {net}. Try:"]
    if slower := [mhz for mhz in ecp5.clock_rates(board) if mhz <= reached]:
        lines.append(f"--mhz {slower[-1]}")
    lines.append(f"--seed {seed + 1}, since another placement is a few percent faster or slower")
    if soc.cores > 1:
        lines.append(_options(soc.cores - 1, soc.lanes))
    raise BoardError("\n  ".join(lines))


def _options(cores: int, lanes: int) -> str:
    """`--cores` alone would drop the lanes of a board's own SoC."""
    return f"--cores {cores}" + (f" --lanes {lanes}" if lanes else "")


def _limits(timing: Timing) -> Iterator[tuple[float, str]]:
    for path in timing.paths:
        if ecp5.ETHERNET_CLOCK in (path.source, path.sink):  # it meets the others only in LiteEth's FIFOs
            continue
        mhz = timing.mhz[path.sink] if path.source == path.sink else 1000 / path.nanoseconds
        yield mhz / (1 if path.source == path.sink == _CLOCK else SDRAM_CLOCK_RATIO), path.nets[-1][1]
