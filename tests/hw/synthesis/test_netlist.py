"""The synthesised netlist of a whole one-core board, cell by cell."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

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

LANES_KERNEL = b"""
__kernel void units(__global const uint *in, __global uint *out, __global uchar *bytes)
{
    __local uint shared[64];
    int i = get_local_id(0);
    uint x = shared[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint y = shared[x % 64];
    float a = x >> 22, b = (y >> 22) + 1;
    out[i] = as_uint(sqrt(fma(a, b, 3.0f)) / b);
    out[64 + i] = as_uint(fma((float)x, (float)y, -a));
    out[128 + i] = x * y + mul_hi(x, y);
    out[192 + i] = (x << y % 32) ^ min(x, y);
    out[256 + i] = dot(as_char4(x), as_char4(y));
    bytes[63 - i] = x;
    if (x > y)
        bytes[i + 64] = ((__global const ushort *)in)[2 * i + 1] >> 3;
}
"""


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """The board is thousands of times too slow."""
    monkeypatch.setattr(channel, "PATIENCE_SECONDS", 600)
    monkeypatch.setattr(channel, "LONGEST_WAIT_SECONDS", 60)


@pytest.mark.full
def test_it_starts_a_program_at_power_up_and_then_runs_a_kernel(tmp_path):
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


@pytest.mark.full
def test_a_core_of_the_boards_own_soc_runs_a_kernel_on_its_lanes(tmp_path):
    soc = BOARD.with_memory(replace(BOARD.soc, cores=1))
    built = build(LANES_KERNEL, "units.cl", "-cl-fp32-correctly-rounded-divide-sqrt -D OCLFPGA_VECTORISE=1", soc)
    kernel = built.kernel("units")
    assert kernel.info.uses_lanes and not kernel.info.scalar_regions
    Flow(BOARD, tmp_path).build(soc, route=False)
    board = SimulatedBoard(netlist_library(tmp_path / WORK / NETLIST, soc=soc), soc=soc)

    x = np.random.default_rng(0).integers(0, 2**32, 64, np.uint32)
    with Terminal(board, cycles=200) as terminal, closing(Driver(SerialLink(terminal.port))) as driver:
        source, out, narrow = (driver.allocate(size) for size in (x.nbytes, 5 * x.nbytes, 128))
        driver.write(source, x.tobytes())
        driver.write(narrow, bytes(128))
        driver.submit(Launch(built, kernel, [source, out, narrow], (64,), (64,)))
        assert driver.wait(600).fault is None
        words = np.frombuffer(driver.read(out, 5 * x.nbytes), np.uint32).reshape(5, 64)
        reversed_bytes, masked_bytes = np.frombuffer(driver.read(narrow, 128), np.uint8).reshape(2, 64)

    y = x[x % 64]
    a, b = np.float32(x >> 22), np.float32((y >> 22) + 1)
    assert_array_equal(words[0].view(np.float32), np.sqrt(a * b + 3) / b)
    assert_array_equal(words[1].view(np.float32), np.float32(np.float32(x).astype(float) * np.float32(y) - a))
    assert_array_equal(words[2], x * y + np.uint32(np.uint64(x) * y >> 32))
    assert_array_equal(words[3], (x << y % 32) ^ np.minimum(x, y))
    assert_array_equal(words[4].view(np.int32), (np.int32(x.view(np.int8)) * y.view(np.int8)).reshape(64, 4).sum(1))
    assert_array_equal(reversed_bytes[::-1], np.uint8(x))
    assert_array_equal(masked_bytes, np.where(x > y, np.uint8(x >> 19), 0))
