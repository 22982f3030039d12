"""`oclfpga synth`, which makes a bitstream, and `oclfpga console`, which shows a board's output."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from oclfpga.backend.project.directory import make_project
from oclfpga.backend.project.manifest import Manifest
from oclfpga.backend.project.sizing import trimmed_for
from oclfpga.hw.boards import flash, keys
from oclfpga.hw.boards.description import DEFAULT_BAUD, Board, BoardError
from oclfpga.hw.boards.extras import Extras
from oclfpga.hw.boards.loader import load_board
from oclfpga.hw.soc import Soc, Target
from oclfpga.hw.synthesis import bitstream, fit
from oclfpga.hw.synthesis.bitstream import Flow, Report
from oclfpga.hw.synthesis.user_rtl import read_user_rtl
from oclfpga.runtime import on_chip
from oclfpga.runtime.links.devices import SerialSpec, UdpSpec
from oclfpga.runtime.settings import choose_soc


@dataclass(frozen=True)
class Wishes:
    """What the command line says of the SoC."""

    file: Path | None
    target: Target | None
    cores: int | None
    lanes: int | None
    mhz: int | None
    inputs: list[Path]
    defines: list[str]
    includes: list[Path]


def synthesise(
    board_name: str,
    output: Path | None,
    wishes: Wishes,
    seed: int,
    route: bool,
    load: bool,
    rtl: list[Path],
    from_flash: bool,
    address: str | None,
) -> None:
    board = load_board(board_name)
    if address is not None:
        board = board.with_address(address)
    if load and not route:
        raise BoardError("--load needs a bitstream, which --no-route does not make")
    if load:
        bitstream.find_loader()
    folder = output or Path(f"{board.name}.build")
    programs = [path for path in wishes.inputs if path.is_dir()]
    if len(programs) > 1:
        raise BoardError(f"only one program can start at power-up, and {programs[0]} and {programs[1]} are two")
    user = read_user_rtl(rtl, board)
    soc, fill = _soc(board, wishes, programs)
    soc = replace(soc, user_ports=soc.user_ports or bool(rtl))
    if from_flash:
        board.flash_for(soc)

    with _steps() as announce:
        flow = Flow(board, folder, announce, extras=Extras(from_flash, user))
        if programs and not from_flash:
            flow.image_for = cache(lambda soc: on_chip.images(programs[0], soc)[0].data)
        report = flow.build(soc, fill=fill, route=route, seed=seed)
    _print_report(report, board, folder)
    if from_flash and route:
        keep = [bitstream.LOADER, "--board", board.loader, "--write-flash", str(folder / bitstream.BITSTREAM)]
        write = ["oclfpga", "flash", "--board", board_name, "--soc", str(folder / bitstream.SOC_FILE)]
        print(f"  keep it:  {shlex.join(keep)}")
        print(f"  give it a program:  {shlex.join([*write, str(programs[0]) if programs else 'PROGRAM_DIR'])}")
    if load:
        bitstream.load(board, folder / bitstream.BITSTREAM)


def print_console(port: str) -> int:
    """Print a board's latest output, and give its program's exit status, or 0 while it runs."""
    spec = UdpSpec if port.startswith(f"{UdpSpec.kind}:") else SerialSpec
    with closing(spec(port.removeprefix(f"{spec.kind}:")).link(watch=True)) as link:
        if not link.starts_at_power_up:
            raise BoardError(f"the bitstream on {port} has no program that starts at power-up")
        loader = flash.Status(link.read_register(flash.REGISTER))
        if loader in flash.WHY_NOT_STARTED:
            raise BoardError(f"nothing started on {port}: {flash.WHY_NOT_STARTED[loader]}")
        if loader is flash.Status.LOADING:
            print("oclfpga: the program is still loading from flash", file=sys.stderr)
            return 0
        output, status = on_chip.history(link)
    sys.stdout.buffer.write(output)
    sys.stdout.flush()
    if status is None:
        print("oclfpga: the program is still running", file=sys.stderr)
    return status or 0


def _soc(board: Board, wishes: Wishes, programs: list[Path]) -> tuple[Soc, bool]:
    """Gives the SoC to build, and whether it is to have as many cores as fit."""
    file = wishes.file or (on_chip.soc_file(programs[0]) if programs else None)
    soc = choose_soc(file, wishes.target, wishes.cores, wishes.lanes, board)
    # Each file is a program of its own, as it would be to clCreateProgramWithSource.
    manifests = [
        Manifest.read(path)
        if path in programs
        else make_project([path], wishes.defines, wishes.includes, [], soc).manifest
        for path in wishes.inputs
    ]
    kernels = [kernel for manifest in manifests for kernel in manifest.kernels]
    fill = bool(wishes.inputs) and wishes.cores is None and wishes.file is None
    if fill and soc.lanes and wishes.lanes is None and soc == choose_soc(board=board):
        scalar, gains = board.with_memory(Soc()), [kernel.info.lane_gain for kernel in kernels]
        rivals = min(scalar.cores, fit.likely_scalar_cores(board))
        if soc.cores * soc.clock_mhz * geometric_mean(gains or [1]) < rivals * scalar.clock_mhz:
            soc = scalar
        elif all(kernel.local_bytes() <= soc.local_bytes for kernel in kernels):
            fill = False  # it is known to route as it is
    if fill:
        soc = trimmed_for(kernels, soc)
    return replace(soc, clock_mhz=soc.clock_mhz if wishes.mhz is None else wishes.mhz), fill


@contextmanager
def _steps() -> Iterator[Callable[[str], None]]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda step: console.out(f"oclfpga: {step}", highlight=False)
        return
    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=console) as progress:

        def announce(step: str) -> None:
            for earlier in progress.task_ids:
                progress.update(earlier, completed=1)
            progress.add_task(step, total=1)

        yield announce


def _print_report(report: Report, board: Board, folder: Path) -> None:
    table = Table("", box=None, pad_edge=False)
    for title in ("used", "of", "share"):
        table.add_column(title, justify="right")
    for name, used, available in (
        ("LUTs", report.luts, board.fpga.luts),
        ("flip-flops", report.flip_flops, board.fpga.luts),
        ("block RAMs", report.block_rams, board.fpga.block_rams),
        ("DSP blocks", report.dsps, board.fpga.dsps),
    ):
        table.add_row(name, f"{used:,}", f"{available:,}", f"{used / available:.0%}")

    console = Console(markup=False, highlight=False, soft_wrap=True)
    units = f"{'with' if report.fpu else 'no'} FPU" + (f" and {report.lanes} lanes" if report.lanes else "")
    console.print(f"{report.cores} x {report.target}, {units}, on {report.part}")
    console.print(table)
    if report.fmax_mhz is None:
        console.print(f"Wrote {folder / bitstream.REPORT}. It fits, and was not routed.")
        return
    file = folder / bitstream.BITSTREAM
    baud = "" if board.baud == DEFAULT_BAUD else f"@{board.baud}"
    device = f"udp:{report.address}" if report.address else f"serial:/dev/ttyUSB0{baud}"
    console.print(f"It runs at {report.clock_mhz} MHz, and its limit is {report.fmax_mhz} MHz. Wrote {file}.")
    console.print(f"  load it:  {shlex.join([bitstream.LOADER, '--board', board.loader, str(file)])}")
    if report.starts_at_power_up:
        console.print(f"  see what its program prints:  oclfpga console {device.removeprefix('serial:')}")
    else:
        console.print(f"  use it:   oclfpga run --device {device} PROGRAM")
    if report.address:
        console.print(f"The board obeys only the key in {keys.key_file(report.address)}. The bitstream holds it too.")
