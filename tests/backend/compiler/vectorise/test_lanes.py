"""Work-items give on the lanes what they give on PoCL, and the compiler says where it uses them."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from oclfpga.hw.soc import Soc
from testkit.frontend import translated
from testkit.opencl import build, queue_on, run

SOURCE = "#pragma OPENCL FP_CONTRACT OFF\n" + Path(__file__).with_name("kernels.cl").read_text()
KERNELS = re.findall(r"^KERNEL\((\w+)\)", SOURCE, re.MULTILINE)
LANES = {"cores": 2, "lanes": 8}
SIZE = (75, 11)  # whole vectors and a ragged one, in whole columns and a ragged one


def results(queue, options):
    program = build(queue, SOURCE, f"-w {options}")
    values = np.random.default_rng(3).integers(0, 2**32, 4096, np.uint32)
    found = {name: np.zeros(SIZE[::-1], np.uint32) for name in KERNELS}
    for name, out in found.items():
        run(queue, cl.Kernel(program, name), SIZE, None, out, values, None, np.int32(19))
    return found


@cache
def expected():
    return results(queue_on("pocl"), "-cl-opt-disable -cl-fp32-correctly-rounded-divide-sqrt")


@pytest.mark.parametrize(
    ("device", "block"),
    [("emu", "1"), ("emu", "1x2"), ("rtl", "2"), pytest.param("rtl", "1x4", marks=pytest.mark.full)],
)
def test_the_same_as_pocl(device, block):
    found = results(queue_on(device, **LANES), f"-D OCLFPGA_VECTORISE=1 -D OCLFPGA_BLOCK={block}")
    assert [name for name in KERNELS if (found[name] != expected()[name]).any()] == []


def test_all_those_kernels_do_use_the_lanes():
    kernels = translated(SOURCE, "-w -D OCLFPGA_VECTORISE=1", Soc(**LANES)).kernels
    assert {kernel.name: kernel.block_reason for kernel in kernels if kernel.block[0] < 32} == {}


@pytest.mark.parametrize("local_size", [(40, 3), (8, 2)])
def test_values_are_carried_across_barriers(local_size):
    source = """kernel void k(global int *data, int n) {
        local int shared[120];
        int id = get_local_id(1) * get_local_size(0) + get_local_id(0), size = get_local_size(0) * get_local_size(1);
        int own = data[id], kept[4];
        char low = own;
        for (int j = 0; j < n; j++) kept[j] = own + j;
        for (int step = 1; step < n; step++) {
            shared[id] = own;
            barrier(CLK_LOCAL_MEM_FENCE);
            own += shared[(id + step) % size];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        data[id] = own + low + kept[n - 1]; }"""
    data = np.random.default_rng(0).integers(-1000, 1000, np.prod(local_size), np.int32)
    own = data + np.roll(data, -1)
    answer = own + np.roll(own, -2) + data.astype(np.int8) + data + 2
    queue = queue_on("emu", **LANES)
    run(queue, build(queue, source, "-D OCLFPGA_VECTORISE=1").k, local_size, local_size, data, np.int32(3))
    assert data.tolist() == answer.tolist()


def test_a_branch_may_have_nothing_left_to_do_before_a_barrier():
    source = """kernel void k(global int *data) {
        int x = get_local_id(0), y = get_local_id(1), recomputed;
        data[y * 8 + x] = y;
        if (y < 3) recomputed = x + 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (y < 3) data[y * 8 + x] += recomputed; }"""
    queue, data = queue_on("emu", **LANES), np.zeros((4, 8), np.int32)
    run(queue, build(queue, source, "-w -D OCLFPGA_VECTORISE=1 -D OCLFPGA_BLOCK=1x2").k, (8, 4), (8, 4), data)
    assert data.tolist() == [[y + (x + 1) * (y < 3) for x in range(8)] for y in range(4)]


@pytest.mark.parametrize("device", ["emu", "rtl"])
def test_local_sums_count_every_work_item(device):
    source = """kernel void k(global const uchar *data, global int *counts) {
        local int own[75];
        int id = get_local_id(0);
        own[id] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = id; i < 1000; i += 75)
            if (data[i] & 1) atomic_inc(&own[data[i] % 8]); else atomic_sub(own + 70, i);
        barrier(CLK_LOCAL_MEM_FENCE);
        counts[id] = own[id]; }"""
    queue, data = queue_on(device, **LANES), np.random.default_rng(0).integers(0, 256, 1000, np.uint8)
    counts, answer = np.zeros(75, np.int32), np.bincount(data[data % 2 == 1] % 8, minlength=75)
    answer[70] = -np.flatnonzero(data % 2 == 0).sum()
    run(queue, build(queue, source).k, (75,), (75,), data, counts)
    assert counts.tolist() == answer.tolist()
    assert translated(source, "", Soc(**LANES)).source.count("ocl_vadd_to_local") >= 2


@pytest.mark.parametrize("rows", [3, 4, 13, 16, 21, 31])
def test_rows_that_a_tall_block_leaves_over(rows):
    source = """kernel void k(global int *c, global const int *a, global const int *b, int n) {
        int x = get_global_id(0), y = get_global_id(1), sum = 0;
        for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
        c[y * n + x] += sum; }"""
    queue, (a, b) = queue_on("emu", **LANES), np.random.default_rng(0).integers(-9, 9, (2, 40, 40), np.int32)
    c = np.ones_like(a)
    run(queue, build(queue, source).k, (40, rows), None, c, a, b, np.int32(40))
    assert c.tolist() == (1 + a @ b * (np.arange(40) < rows)[:, None]).tolist()
    assert "4 vectors in lock step" in translated(source, "", Soc(**LANES)).source


def test_gathers_do_not_repeat_the_division_that_gave_their_index():
    def calls(value):
        source = f"kernel void k(global uint *p) {{ int i = get_global_id(0), j = i % p[i]; p[i] = {value}; }}"
        return translated(source, "-D OCLFPGA_VECTORISE=1", Soc(**LANES)).source.count("one_by_one")

    assert calls("p[j] * p[j + 1]") == calls("j") > 0


def info(body, options=""):
    source = f"kernel void k(global float *p, int n) {{ int x = get_global_id(0), y = get_global_id(1);\n{body} }}"
    return translated(source, options, Soc(**LANES)).kernels[0]


def test_an_aligned_array_does_not_pad_each_saved_value():
    body = """float16 kept[2]; kept[n] = p[x]; float a = p[x + 1], b = p[x + 2], c = p[x + 3];
        barrier(CLK_GLOBAL_MEM_FENCE); p[x] = kept[y].x + a * b * c;"""
    assert info(body).state_bytes == info(body, "-D OCLFPGA_VECTORISE=0").state_bytes == 192


def test_a_product_runs_in_a_column_of_vectors():
    body = "float sum = 0; for (int k = 0; k < n; k++) sum += p[y * n + k] * p[k * n + x]; p[y * n + x] = sum;"
    assert info(body).block == (32, 16, 1)
    assert info(f"if (x < n && y < n) {{ {body} }}").block == (32, 16, 1)
    assert info(body, "-D OCLFPGA_VECTORISE=0").block == (4, 4, 1)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("double d = p[x]; while (d < n) d *= 2; p[x] = d;", "the double 'd' has 64 bits at line 2"),
        ("again: if (p[x]++ < n) goto again;", "a goto jumps backwards at line 2"),
        ("while (atomic_xchg(p, 1.0f));", "work-items may wait for each other"),
        ('printf("%d", x);', "the lanes would be an estimated"),
    ],
)
def test_a_scalar_region_has_its_reason(body, reason):
    kernel = info(body)
    assert kernel.block[0] < 32 and f"scalar, since {reason}" in kernel.block_reason


def test_a_group_that_is_one_wide_builds_for_the_hardware():
    source = """__attribute__((reqd_work_group_size(1, 2, 1))) kernel void k(global int *p, int n) {
        int x = get_global_id(0), sum = n;
        for (int i = 0; i < n; i++) sum += p[x] * i;
        p[4 + x] = sum; }"""
    queue, data = queue_on("rtl", **LANES), np.arange(8, dtype=np.int32)
    run(queue, build(queue, source, "-D OCLFPGA_VECTORISE=1").k, (4, 2), (1, 2), data, np.int32(3))
    assert data.tolist() == [0, 1, 2, 3, 3, 6, 9, 12]
