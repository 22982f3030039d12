"""examples/split.py on several simulated boards: from the first launch's start to the last one's end."""

from pathlib import Path
from runpy import run_path

import numpy as np

from oclfpga.runtime.in_process import close_device, queues_on
from oclfpga.runtime.links.devices import RtlSpec
from oclfpga.runtime.links.rtl import RtlLink
from oclfpga.runtime.settings import Settings

from .tables import Table, figure

BOARD = Settings(RtlSpec("ulx3s-85f"))
EXAMPLE = Path(__file__).parents[1] / "examples" / "split.py"


class CountingLink(RtlLink):
    moved = 0

    def read(self, address: int, size: int) -> bytes:
        self.moved += size
        return super().read(address, size)

    def write(self, address: int, data: bytes | memoryview) -> None:
        self.moved += len(data)
        super().write(address, data)


def split(size: int, boards: int) -> tuple[int, int]:
    """Gives the nanoseconds on the context's one clock, and the bytes on the busiest link."""
    links = [CountingLink(BOARD.soc, board=BOARD.device.board()) for _ in range(boards)]
    queues = queues_on([(link, "rtl") for link in links])
    a, b = np.random.default_rng(0).random((2, size, size), dtype=np.float32)
    product, launches = run_path(str(EXAMPLE))["multiply"](queues, a, b)
    np.testing.assert_allclose(product, a @ b, rtol=1e-4)
    time = max(each.profile.end for each in launches) - min(each.profile.start for each in launches)
    for queue in queues:
        close_device(queue)
    return time, max(link.moved for link in links)


def devices() -> Table:
    yield "matrices", "boards", "ms", "times as soon", "KiB on the busiest link"
    for size in (128, 200):
        results = {boards: split(size, boards) for boards in (1, 2, 4)}
        for boards, (time, moved) in results.items():
            yield f"{size} x {size}", str(boards), figure(time / 1e6), f"{results[1][0] / time:.2f}", str(moved >> 10)
