"""Simulated cycles for each second of CPU time, on two SoCs: with all their cores busy on SGEMM, one, and none."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyopencl.array import to_device

from oclfpga.hw.boards.loader import load_board
from oclfpga.hw.soc import Soc
from oclfpga.runtime.in_process import queue_on
from oclfpga.runtime.links.rtl import RtlLink

SOURCE = Path(__file__).parent.parent / "benchmarks" / "kernels" / "peers.cl"
SIZE = 128
REPEATS = 3


def measure(link: RtlLink) -> None:
    queue = queue_on(link, "rtl")
    sgemm = cl.Program(queue.context, SOURCE.read_text()).build().sgemm
    random = np.random.default_rng(0)
    a, b, c = (to_device(queue, random.random((SIZE, SIZE), np.float32)).data for _ in range(3))

    def launch(size: int) -> None:
        sgemm(queue, (size, size), None, a, b, c, np.int32(SIZE)).wait()

    def best_speed(work: Callable[[], object]) -> float:
        speeds = []
        for _ in range(REPEATS):
            cycle, seconds = link.simulator.cycle, time.process_time()
            work()
            speeds.append((link.simulator.cycle - cycle) / (time.process_time() - seconds))
        return max(speeds)

    print(f"  all cores busy: {best_speed(lambda: launch(SIZE)):>10,.0f}")
    print(f"  one core busy:  {best_speed(lambda: [launch(4) for _ in range(100)]):>10,.0f}")
    print(f"  all cores idle: {best_speed(lambda: link.simulator.run(1_000_000)):>10,.0f}")


def main() -> None:
    print("the default SoC")
    measure(RtlLink(Soc()))
    board = load_board("ulx3s-85f")
    print(board.name)
    measure(RtlLink(board.with_memory(board.soc), board=board))


if __name__ == "__main__":
    main()
