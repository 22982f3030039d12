"""`oclfpga profile`, which runs a program on `rtl` and reports where its kernels' cycles went."""

import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from oclfpga.cli import supervisor
from oclfpga.cli.run import check_writable, status_of
from oclfpga.hw.boards.description import Board
from oclfpga.hw.soc import Soc
from oclfpga.runtime.icd.install import sole_device_environment
from oclfpga.runtime.settings import Settings
from oclfpga.runtime.tools.profile import page
from oclfpga.runtime.tools.profile.summary import KINDS, KernelProfile, summarise
from oclfpga.runtime.tools.profile.transfers import Transfers, link_rate, summarise_transfers

JSON_VERSION = 1
_DETAILED_KERNELS = 5
_HOTTEST_LINES = 5


def profile_program(
    program: str,
    arguments: Sequence[str],
    settings: Settings,
    timeout: float | None,
    html: Path | None,
    json_file: Path | None,
) -> None:
    settings.check()
    soc, board = settings.device.soc_for(settings.soc), settings.device.board()
    command = supervisor.command_for(program, arguments)
    check_writable(html, json_file)
    with tempfile.NamedTemporaryFile() as records:
        environment = sole_device_environment(replace(settings, profile=Path(records.name)))
        status = status_of(supervisor.supervise(command, environment, timeout), program)
        kernels = summarise(Path(records.name), soc, board)
        transfers = summarise_transfers(Path(records.name), board)
    if kernels:
        _print_table(kernels, soc, board)
        _print_transfers(transfers, kernels, board)
        for kernel in kernels[:_DETAILED_KERNELS]:
            _print_details(kernel)
    else:
        print(f"oclfpga: {program} finished no kernel", file=sys.stderr)
    sys.stdout.flush()
    if html:
        _write(html, page.render(" ".join([program, *arguments]), kernels, transfers, soc, board))
    if json_file:
        report = {
            "version": JSON_VERSION,
            "soc": asdict(soc),
            "board": board and board.name,
            "kernels": [asdict(kernel) for kernel in kernels],
            "transfers": [asdict(each) for each in transfers],
        }
        _write(json_file, json.dumps(report) + "\n")
    supervisor.exit_like(status)


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, "utf-8", "replace")
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None  # a failed write, unlike an open, names no file


def _print_table(kernels: Sequence[KernelProfile], soc: Soc, board: Board | None) -> None:
    width = max(len("kernel"), *(len(kernel.name) for kernel in kernels))
    print(f"\n{soc.summary} at {soc.clock_mhz} MHz" + (f", with the memory of {board.name}" if board else ""))
    print(f"{'kernel':{width}} launches {'cycles':>13} {'ms':>9} {'est. uJ':>9}", *(f"{kind:>7}" for kind in KINDS))
    for kernel in kernels:
        costs = f"{kernel.cycles:13,} {kernel.seconds * 1000:9.3f} {kernel.estimated_microjoules:>9}"
        shares = (f"{kernel.share(cycles):7.0%}" for cycles in kernel.core_cycles.values())
        print(f"{kernel.name:{width}} {kernel.launches:8} {costs}", *shares)


def _print_transfers(transfers: Sequence[Transfers], kernels: Sequence[KernelProfile], board: Board | None) -> None:
    rows = [("kernels", sum(kernel.launches for kernel in kernels), "", sum(kernel.seconds for kernel in kernels))]
    rows += [(each.name, each.count, f"{each.bytes:,}", each.seconds) for each in transfers]
    whole = sum(seconds for *_, seconds in rows)
    print(f"\nThe whole program, with transfers at {link_rate(board)}")
    print(f"{'part':17} {'count':>7} {'bytes':>13} {'ms':>11} {'share':>6}")
    for name, count, size, seconds in rows:
        print(f"{name:17} {count:7,} {size:>13} {seconds * 1000:11.3f} {seconds / whole:6.0%}")


def _print_details(kernel: KernelProfile) -> None:
    print(f"\n{kernel.name}")
    print(f"  bound by  {kernel.bound}")
    for advice in kernel.advice:
        print(f"  advice    {Path(advice.place).name}: {advice.text}")
    print(
        f"  use       {kernel.fpu_use:.0%} of the FPUs, {kernel.bus_use:.0%} of the bus ({kernel.memory_bytes:,} bytes)"
    )
    print(f"  block     {'x'.join(map(str, kernel.block))}: {kernel.block_reason}")
    if kernel.lane_use:
        print(f"  lanes     busy for {kernel.lane_use:.0%} of the cycles, and then {kernel.lane_fill:.0%} full")
    for region in kernel.scalar_regions:
        print(f"  scalar    from line {region.line}, since {region.reason}")
    for line in sorted(kernel.lines, key=lambda line: -line.total)[:_HOTTEST_LINES]:
        place = f"{Path(line.file).name}:{line.number}  {line.text.strip()[:80]}"
        print(f"  {kernel.share(line.total):6.1%}    {place if line.file else 'firmware and library calls'}")
