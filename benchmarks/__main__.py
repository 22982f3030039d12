"""Prints the tables of docs/performance.md. Every kernel's result is checked."""

import argparse
import sys
import time
from collections.abc import Callable
from statistics import geometric_mean

import pyopencl as cl

from oclfpga.hw.soc import Soc, Target
from oclfpga.runtime.in_process import cycles, open_queue, profiling_queue

from .board import main as time_on_board
from .broad import BROAD, short_rows
from .collectives import COLLECTIVES
from .devices import devices
from .efficiency import energy, lanes
from .embedded import EMBEDDED
from .images import images
from .peers import PEERS
from .simulation import simulate
from .tables import Table, figure, print_table
from .unseen import UNSEEN
from .workload import Workload

CLASSIC = Soc(target=Target.MICROBLAZE)
DEFAULT = Soc()


def ours(workload: Workload, soc: Soc = DEFAULT) -> float:
    """Core-cycles for each unit of work."""
    return simulate(workload, soc).cycles * soc.cores / workload.work


def plain(workload: Workload, soc: Soc = DEFAULT) -> float:
    return simulate(workload, soc, plain=True).cycles / workload.work


def peers() -> Table:
    yield "kernel", "size", "unit", "oclfpga", "Vortex, published", "times Vortex"
    for name, peer in PEERS.items():
        workload = peer.make(peer.size)
        cost = ours(workload)
        yield name, str(peer.size), workload.unit, figure(cost), str(peer.vortex), f"{peer.vortex / cost:.1f}"


def sizes() -> Table:
    yield "kernel", "core-cycles per unit, by size"
    for name, peer in PEERS.items():
        yield name, "; ".join(f"{size}: {figure(ours(peer.make(size)))}" for size in peer.other_sizes)


def broad() -> Table:
    yield "kernel", "unit", "oclfpga", "plain C", "work per cycle, times plain C"
    ratios = []
    for name, make in (BROAD | UNSEEN).items():
        workload = make()
        cost, baseline = ours(workload), plain(workload)
        ratios.append(baseline / cost)
        yield name, workload.unit, figure(cost), figure(baseline), f"{ratios[-1]:.2f}"
    yield "geometric mean", "", "", "", f"{geometric_mean(ratios):.2f}"
    cost, baseline = ours(workload := short_rows()), plain(workload)
    yield workload.kernel, workload.unit, figure(cost), figure(baseline), f"{baseline / cost:.2f}"


def scans() -> Table:
    yield "kernel", "unit", "oclfpga", "plain C", "work per cycle, times plain C"
    for name, make in COLLECTIVES.items():
        cost, baseline = ours(workload := make()), plain(workload)
        yield name, workload.unit, figure(cost), figure(baseline), f"{baseline / cost:.2f}"


def classic() -> Table:
    yield "kernel", "unit", "classic", "plain C on one classic core", "four cores, times plain C"
    for name, workload in [*((name, peer.make(peer.size)) for name, peer in PEERS.items()), ("aes", BROAD["aes"]())]:
        cost, baseline = ours(workload, CLASSIC), plain(workload, CLASSIC)
        yield name, workload.unit, figure(cost), figure(baseline), f"{CLASSIC.cores * baseline / cost:.1f}"


def scaling() -> Table:
    yield "kernel", "1 core", "8 cores", "efficiency"
    for workload in (PEERS["sgemm"].make(128), BROAD["nbody"](384), BROAD["mandelbrot"](144, 96), BROAD["aes"](4096)):
        one, eight = (ours(workload, Soc(cores=cores)) for cores in (1, 8))
        yield workload.kernel, figure(one), figure(eight), f"{one / eight:.0%}"


def launch() -> Table:
    yield "empty kernel", "cycles"
    queue = open_queue("rtl")
    kernel = cl.Program(queue.context, "__kernel void empty() {}").build().empty
    for name in ("first launch of its program", "later launch"):
        yield name, str(cycles(kernel(queue, (1,), None)))


def platform() -> Table:
    """On the first OpenCL device, to compare emulators and `oclfpga run --check`."""
    queue = profiling_queue(cl.get_platforms()[0].get_devices()[0])
    yield queue.device.name, "with its build and data, ms", "a later launch, CPU ms"
    for name, make in (BROAD | UNSEEN | EMBEDDED).items():
        workload, start = make(), time.perf_counter()
        workload.run(queue)
        yield name, figure(1e3 * (time.perf_counter() - start)), figure(1e3 * workload.cpu_seconds(queue))


SIMULATED = (peers, sizes, broad, scans, classic, scaling, devices, images, launch, energy, lanes)
TABLES: dict[str, Callable[[], Table]] = {each.__name__: each for each in (*SIMULATED, platform)}


def main() -> None:
    epilog = "For times on a simulated board, see `python -m benchmarks board --help`, and `networks --help`."
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__, epilog=epilog)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}; by default all but the last"
    )
    names = parser.parse_args().tables or [each.__name__ for each in SIMULATED]
    if unknown := [name for name in names if name not in TABLES]:
        parser.error(f"there is no table {unknown[0]!r}")
    for name in names:
        print_table(name, TABLES[name]())


if sys.argv[1:2] == ["board"]:
    time_on_board(sys.argv[2:])
elif sys.argv[1:2] == ["networks"]:
    from .networks import main as time_networks  # which alone needs LiteRT

    time_networks(sys.argv[2:])
else:
    main()
