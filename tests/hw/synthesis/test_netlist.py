"""The synthesised netlist of a whole one-core board, cell by cell."""

from contextlib import closing

import numpy as np
import pytest

from oclfpga.backend.image.build import build
from oclfpga.hw.simulation.terminal import Terminal
from oclfpga.hw.synthesis.bitstream import WORK, Flow
from oclfpga.hw.synthesis.open_tools import NETLIST
from oclfpga.runtime import on_chip
from oclfpga.runtime.driver.driver import Driver, Launch
from oclfpga.runtime.links import channel
from oclfpga.runtime.links.serial import SerialLink
from testkit.board import power_up
from testkit.board.netlist import netlist_library
from testkit.board.simulation import BOARD, SOC, SimulatedBoard

KERNEL = b"""
__kernel void mixed(__global const float *in, __global float *out, __global int *total)
{
    __local float shared[16];
    int id = get_local_id(0), i = get_global_id(0);
    shared[id] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = sqrt(fma(shared[15 - id], 3.0f, 1.0f)) / in[i];
    atomic_add(total, (int)in[i] * 1000003 / (id + 1));
}
"""


@pytest.mark.full
def test_it_starts_a_program_at_power_up_and_then_runs_a_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(channel, "PATIENCE_SECONDS", 600)  # the board is thousands of times too slow
    monkeypatch.setattr(channel, "LONGEST_WAIT_SECONDS", 60)
    program = power_up.compile_squares(tmp_path / "squares")
    Flow(BOARD, tmp_path, image_for=lambda soc: on_chip.images(program, soc)[0].data).build(SOC, route=False)
    board = SimulatedBoard(netlist_library(tmp_path / WORK / NETLIST))
    power_up.run_to_the_end(board)

    values = np.random.default_rng(0).integers(1, 2000, 32).astype(np.float32)
    with Terminal(board, cycles=200) as terminal:
        with closing(SerialLink(terminal.port, watch=True)) as link:
            assert on_chip.history(link) == (power_up.OUTPUT.encode(), power_up.STATUS)
        with closing(Driver(SerialLink(terminal.port))) as driver:
            built = build(KERNEL, "mixed.cl", "-cl-fp32-correctly-rounded-divide-sqrt", SOC)
            source, out, total = (driver.allocate(values.nbytes) for _ in range(3))
            driver.write(source, values.tobytes())
            driver.write(total, bytes(4))
            driver.submit(Launch(built, built.kernel("mixed"), [source, out, total], (32,), (16,)))
            assert driver.wait(600).fault is None
            results, added = driver.read(out, values.nbytes), driver.read(total, 4)

    assert results == (np.sqrt(values.reshape(2, 16)[:, ::-1].ravel() * 3 + 1) / values).tobytes()
    assert (
        int.from_bytes(added, "little") == sum(int(x) * 1000003 // (i % 16 + 1) for i, x in enumerate(values)) % 2**32
    )
