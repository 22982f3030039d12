"""From a board and a SoC to a bitstream, with the open tools."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from oclfpga.hw.boards import ecp5, keys
from oclfpga.hw.boards.description import Board, BoardError
from oclfpga.hw.boards.extras import NO_EXTRAS, Extras
from oclfpga.hw.boards.sources import SYSTEM_MODULE, TOP_MODULE, board_files, start_up
from oclfpga.hw.soc import MIB, Soc
from oclfpga.hw.sources import rtl_files
from oclfpga.hw.synthesis import fit, floorplan, open_tools
from oclfpga.hw.synthesis.open_tools import Design, Family, Timing, Usage

BITSTREAM, REPORT, SOC_FILE = "oclfpga.bit", "report.json", "soc.toml"
WORK = "oclfpga-work"  # netlists and logs; it also marks a folder as ours
REPORT_VERSION = 1
LOADER = "openFPGALoader"

_PLACEMENTS, _NEAR_MISS = 3, 0.9


@dataclass(frozen=True)
class Report:
    board: str
    part: str
    target: str
    cores: int
    fpu: bool
    clock_mhz: int
    fmax_mhz: float | None  # none before routing
    luts: int  # as placed, or as Yosys counts them before that
    flip_flops: int
    block_rams: int
    dsps: int
    starts_at_power_up: bool
    seed: int | None = None  # of the placement
    lanes: int = 0
    address: str | None = None  # of a board with Ethernet
    ethernet_fmax_mhz: float | None = None


@dataclass
class Flow:
    board: Board
    folder: Path
    announce: Callable[[str], None] = lambda _: None  # told of each step as it starts
    image_for: Callable[[Soc], bytes] = lambda _: b""  # a program to start at power-up
    extras: Extras = NO_EXTRAS

    def build(self, soc: Soc, *, fill: bool = False, route: bool = True, seed: int = 1) -> Report:
        """Builds a bitstream.

        With `fill` the SoC gets as many cores as fit, and without `route` it stops at the netlist.
        """
        soc = self.board.with_memory(soc)
        part = ecp5.nextpnr_part(self.board)
        ecp5.pll_for(self.board, soc.clock_mhz, self.board.sdram_for(soc).clock_lead_ns)
        with self._claim():
            if self.board.ethernet:
                self._work.chmod(0o700)  # the netlist holds the key
                self.extras = replace(self.extras, key=keys.ensure_key(self.board.ethernet.address))
            if not fill and fit.least_block_rams(soc) > self.board.fpga.block_rams:
                raise self._far_too_large(soc)
            soc, usage = self._fill(soc) if fill else (soc, self._synthesise(soc))
            if not fit.fits(usage, self.board):
                raise fit.does_not_fit(usage, soc, self._core(soc), self.board, self._start_up_block_rams(soc))
            soc.save(self.folder / SOC_FILE)
            report = self._report(soc, usage)
            if not route:
                return self._save(report)

            timing, seed = self._route(soc, part, seed)
            report = replace(report, luts=timing.luts, fmax_mhz=round(fit.highest_mhz(timing), 2), seed=seed)
            if ethernet_mhz := fit.ethernet_mhz(timing):
                report = replace(report, ethernet_fmax_mhz=round(ethernet_mhz, 2))
            self._save(report)
            fit.check_timing(timing, soc, self.board, seed)
            self.announce("packing the bitstream")
            packed = open_tools.pack(self._work)
            if self.extras.starts_from_flash and packed.stat().st_size > self.board.flash_for(soc).program_at_mib * MIB:
                raise BoardError(f"the bitstream has {packed.stat().st_size:,} bytes: raise flash.program_at_mib")
            if self.extras.key:
                packed.chmod(0o600)
            packed.replace(self.folder / BITSTREAM)
            return report

    @property
    def _work(self) -> Path:
        return self.folder / WORK

    @contextmanager
    def _claim(self) -> Iterator[None]:
        """Locks the output folder and removes the old bitstream, so that no failure leaves one that looks new.

        The SoC file stays, since it may be this run's input.
        """
        results = [self.folder / name for name in (BITSTREAM, REPORT, SOC_FILE)]
        if not self._work.is_dir() and (theirs := [path for path in results if path.exists()]):
            raise BoardError(f"{theirs[0]} was not written by `oclfpga synth`; choose another folder with -o")
        self._work.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._work / "lock", timeout=0):
                for name in (BITSTREAM, REPORT):
                    (self.folder / name).unlink(missing_ok=True)
                yield
        except Timeout:
            raise BoardError(f"another `oclfpga synth` is writing to {self.folder}") from None

    def _synthesise(self, soc: Soc) -> Usage:
        image = self.image_for(soc)
        if (needed := self._start_up_block_rams(soc)) > self.board.fpga.block_rams:
            raise BoardError(
                f"to start at power-up the program needs {needed} block RAMs, and {self.board.name} has "
                f"{self.board.fpga.block_rams}; leave it out, and load it with `oclfpga run`"
            )
        self.announce(f"synthesising a {soc.cores}-core {soc.target} SoC")
        files = board_files(self.board, soc, self._work, image, self.extras)
        design = Design(files, SYSTEM_MODULE, TOP_MODULE, soc.lanes > 0, floorplan.suits(soc, self.board))
        if self.board.ethernet:
            design = replace(design, fast_clock=ecp5.ETHERNET_CLOCK)
        return open_tools.synthesise(design, Family.ECP5, self._work)

    def _route(self, soc: Soc, part: list[str], first_seed: int) -> tuple[Timing, int]:
        """Places and routes the design, and returns its timing and the last seed tried.

        Placements differ by a tenth in speed, so a miss by less than that is tried again.
        """
        pins = self._work / "pins.lpf"
        pins.write_text(ecp5.constraints(self.board, self.extras))
        step = f"placing and routing for {soc.clock_mhz} MHz"
        for seed in range(first_seed, first_seed + _PLACEMENTS):
            self.announce(step)
            timing = open_tools.route(self._work, soc.clock_mhz, part, pins, seed)
            reached, needed = fit.tightest_clock(timing, soc, self.board)
            if not _NEAR_MISS <= reached / needed < 1:
                break
            step = f"that reached {reached:.2f} MHz; placing and routing again with seed {seed + 1}"
        return timing, seed

    def _core(self, soc: Soc) -> Usage:
        self.announce("measuring one core")
        directory = self._work / "core"
        design = Design(rtl_files(soc, directory), "oclfpga_tile", compact=soc.lanes > 0)
        return open_tools.synthesise(design, Family.ECP5, directory)

    def _far_too_large(self, soc: Soc) -> BoardError:
        """Makes the error for a SoC that cannot fit, with its size estimated from one core's to save minutes."""
        first, core = self._synthesise(replace(soc, cores=1)), self._core(soc)
        usage = Usage(*(one + (soc.cores - 1) * each for one, each in zip(astuple(first), astuple(core), strict=True)))
        return fit.does_not_fit(usage, soc, core, self.board, self._start_up_block_rams(soc))

    def _fill(self, soc: Soc) -> tuple[Soc, Usage]:
        """Finds the SoC with the most cores that fit.

        A core's share of the interconnect is not in its own size, so the first guess may be one too many.
        """
        soc = replace(soc, cores=1)
        usage, core = self._synthesise(soc), self._core(soc)
        while (cores := fit.most_cores(usage, soc.cores, core, self.board)) not in (0, soc.cores):
            soc = replace(soc, cores=cores)
            usage = self._synthesise(soc)
            if fit.most_cores(usage, cores, core, self.board) >= cores:
                break
        return soc, usage

    def _start_up_block_rams(self, soc: Soc) -> int:
        bits, entries = start_up(self.board, self.image_for(soc))
        return -(-len(entries) * (bits // 8) // fit.BLOCK_RAM_ENTRIES)

    def _report(self, soc: Soc, usage: Usage) -> Report:
        board, starts = self.board, bool(self.image_for(soc)) or self.extras.starts_from_flash
        sizes = (usage.luts, usage.flip_flops, usage.block_rams, usage.dsps)
        built = (soc.target, soc.cores, soc.fpu, soc.clock_mhz)
        address = board.ethernet.address if board.ethernet else None
        return Report(board.name, board.fpga.part, *built, None, *sizes, starts, lanes=soc.lanes, address=address)

    def _save(self, report: Report) -> Report:
        (self.folder / REPORT).write_text(json.dumps({"version": REPORT_VERSION, **asdict(report)}, indent=2) + "\n")
        return report


def find_loader(needed_by: str = "--load") -> str:
    if loader := shutil.which(LOADER):
        return loader
    raise BoardError(f"{needed_by} needs {LOADER}; on Debian and Ubuntu, run: sudo apt-get install openfpgaloader")


def load(board: Board, bitstream: Path) -> None:
    """Loads a bitstream into the FPGA's configuration memory, where it lasts until the power goes."""
    if subprocess.run([find_loader(), "--board", board.loader, bitstream.absolute()], check=False).returncode:
        raise BoardError(f"{LOADER} could not load {bitstream}; is the board plugged in?")


def write_program(board: Board, soc: Soc, image: bytes) -> None:
    """Writes a program's image to the flash, past the bitstream. The loader then restarts the FPGA from the flash."""
    offset = board.flash_for(soc).program_at_mib * MIB
    loader = find_loader("`oclfpga flash`")
    command = [loader, "--board", board.loader, "--write-flash", "--verify", "--offset", str(offset)]
    with tempfile.NamedTemporaryFile(prefix="oclfpga-", suffix=".bin") as file:
        file.write(image)
        file.flush()
        if subprocess.run([*command, file.name], check=False).returncode:
            raise BoardError(
                f"{LOADER} could not write the flash and restart from it; is the board plugged in, "
                "with a bitstream from `synth --from-flash` in its flash?"
            )
