"""Work-groups that run as one block on the lanes, with no regions, give what PoCL gives."""

import random
from pathlib import Path

import numpy as np
import pytest

from oclfpga.hw.soc import Soc
from oclfpga.runtime.in_process import cycles
from oclfpga.runtime.opencl import kernel as kernels
from testkit.frontend import translated
from testkit.opencl import build, queue_on, run

LANES = {"cores": 2, "lanes": 8}
SIZES = [(16, 16), (8, 8), (32, 4), (5, 3), (1, 6), (20, 1), (32, 1), (64, 1), (128, 1)]
OPTIONS = "-w -D OCLFPGA_VECTORISE=1"
TILED = Path(__file__).parents[4] / "benchmarks/kernels/peers.cl"

# Each leaves the tile to be written again. `C` stands for a condition, and `P` for a place in the tile.
STEPS = [
    "tile[me] = a; BARRIER; b += tile[P]; BARRIER;",
    "tile[SIZE - 1 - me] = a ^ b; BARRIER; a = tile[P] * 3 + tile[P]; BARRIER;",
    "tile[me] = b; BARRIER; if (C) a += tile[P]; BARRIER;",
    "if (C) tile[me] = a; else tile[me] = 7; BARRIER; b ^= C ? tile[P] : 1; BARRIER;",
    "tile[me] = a; BARRIER; for (int k = 0; k < n; k++) b = b * 5 + tile[(y * WIDTH + k) % SIZE]; BARRIER;",
    "tile[me] = 0; BARRIER; atomic_add(&tile[P], a); BARRIER; b += tile[me]; BARRIER;",
    "if (me == 0) tile[0] = b; BARRIER; a += tile[0]; BARRIER;",
    "out[i] = a; BARRIER; b += out[i - x + (WIDTH - 1 - x)]; BARRIER;",
    "((local uchar *)tile)[me] = a; BARRIER; b += ((local uchar *)tile)[P]; BARRIER;",
    "for (int k = a & 3; k > 0; k--) b = b * 3 + k;",
]
CONDITIONS = ["x < n", "y < n", "a & 1", "x >= y", "n > 2", "y % 2 && b < a"]
PLACES = ["a % SIZE", "(me + n) % SIZE", "y * WIDTH", "x", "x * HEIGHT + y", "max(me - 1, 0)", "me / n"]
FRAMES = ["{}", "{}", "for (int t = 0; t < n; t++) {{ {} }}", "if (get_group_id(0) % 2) {{ {} }}"]


def kernel(size, body):
    return f"""
        #define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
        enum {{ WIDTH = {size[0]}, HEIGHT = {size[1]}, SIZE = WIDTH * HEIGHT }};
        __attribute__((reqd_work_group_size(WIDTH, HEIGHT, 1))) kernel void k(global uint *out, int n) {{
            local uint tile[SIZE];
            int x = get_local_id(0), y = get_local_id(1), me = y * WIDTH + x;
            int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
            uint a = out[i], b = i;
            {body}
            out[i] = a + 31 * b; }}"""


def random_kernel(seed):
    rng = random.Random(seed)
    size, body = rng.choice(SIZES), " ".join(rng.choice(FRAMES).format(step) for step in rng.sample(STEPS, 2))
    for letter, choices in (("C", CONDITIONS), ("P", PLACES)):
        while letter in body:
            body = body.replace(letter, f"({rng.choice(choices)})", 1)
    return size, kernel(size, body)


def result(queue, source, size):
    data = np.random.default_rng(0).integers(0, 2**32, (2 * size[1], 2 * size[0]), np.uint32)
    run(queue, build(queue, source, OPTIONS).k, data.shape[::-1], size, data, np.int32(3))
    return data


def is_one_block(source):
    return "the whole work-group" in translated(source, OPTIONS, Soc(**LANES)).kernels[0].block_reason


@pytest.mark.parametrize(
    ("device", "seeds"),
    [("emu", range(8)), ("rtl", range(8, 14)), pytest.param("rtl", range(300), marks=pytest.mark.full)],
)
def test_random_kernels(device, seeds):
    cases, queue = list(map(random_kernel, seeds)), queue_on(device, **LANES)
    for size, source in cases:
        assert (result(queue, source, size) == result(queue_on("pocl"), source, size)).all(), source
    assert sum(is_one_block(source) for _, source in cases) >= len(cases) / 2


@pytest.mark.parametrize(
    "body",
    [
        "if (x >= n) return; tile[me] = a; BARRIER; b = tile[0];",
        "if (y >= n) return; tile[me] = a; BARRIER; b = tile[0];",
        "if (a & 1) { tile[me] = a; BARRIER; b = tile[0]; }",
        "for (int k = 0; k < y; k++) { tile[me] = a; BARRIER; b += tile[0]; }",
    ],
)
def test_work_items_that_may_part_before_a_barrier_keep_their_regions(body):
    assert is_one_block(kernel((8, 8), "tile[me] = a; BARRIER; b = tile[0];"))
    assert not is_one_block(kernel((8, 8), body))


@pytest.mark.parametrize(
    "body",
    [
        "uint own[4] = {a, b, 5, a ^ b}; own[a & 3] += n; tile[me] = own[b & 3]; BARRIER; b = tile[0];",
        "uint own[4] = {a, b, 5, a ^ b}; tile[me] = a; BARRIER; b = own[tile[0] & 3];",
        "typedef struct { uint at[40]; } Big; tile[me] = a; BARRIER; *(volatile global Big *)out = *(local Big *)tile;",
    ],
)
def test_private_arrays_and_signals_to_other_cores_keep_the_regions(body):
    assert not is_one_block(kernel((8, 8), body))


def test_a_misaligned_argument_leaves_the_rows_together():
    source = kernel((8, 4), "tile[me] = a; BARRIER; b = tile[31 - me] + *(local uint *)((local uchar *)tile + n + y);")
    assert is_one_block(source)
    assert (result(queue_on("emu", **LANES), source, (8, 4)) == result(queue_on("pocl"), source, (8, 4))).all()


@pytest.mark.parametrize("n", [48, 64])
def test_a_launch_is_compiled_for_its_group_size(n, monkeypatch):
    """An even number of groups in a row run two abreast."""
    queue, (a, b) = queue_on("rtl", **LANES), np.random.default_rng(0).integers(-9, 9, (2, n, n)).astype(np.float32)

    def launch():
        c = np.zeros_like(a)
        event = run(queue, build(queue, TILED.read_text()).sgemm_tiled, (n, n), (16, 16), a, b, c, np.int32(n))
        assert (c == a @ b).all()
        return cycles(event)

    own = launch()
    monkeypatch.setattr(kernels, "_LEAST_ITEMS", n * n + 1)
    assert own < 0.9 * launch()
