"""How long users wait on `emu`, beside PoCL: from source to result, for a launch, and for larger kernels.

Each sample is a new process whose caches have seen one other program, so they hold the libraries but none of the
timed kernels. CPU time takes in the C compiler's, and is the steadier figure on a busy machine.
"""

import argparse
import ctypes
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.scan import GenericScanKernel

LAUNCHERS = {
    "oclfpga": ([str(Path(sys.executable).with_name("oclfpga")), "run"], {}),
    "PoCL": ([sys.executable], {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}),
}
SMALL = "kernel void k(global float *a) { size_t i = get_global_id(0); a[i] = a[i] * %d + 1; }"
STREAMING = """
kernel void empty() {}
kernel void add(global const float *a, global const float *b, global float *c) {
    size_t i = get_global_id(0);
    c[i] = a[i] + b[i];
}
kernel void sgemm(int n, global const float *a, global const float *b, global float *c) {
    int row = get_global_id(1), column = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
"""
GENERATED = """
kernel void k%d(global float *a, global const int *b, int n) {
    size_t i = get_global_id(0);
    float sum = %d;
    for (int k = 0; k < n; k++) sum += b[k] > 3 ? a[k] * sum : a[i + k] - b[i];
    a[i] = sum;
}
"""

times = {}


def clocks():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime])


@contextmanager
def timed(name, count=1):
    start = clocks()
    yield
    times[name] = list((clocks() - start) / count)


def new_queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


def small_kernel(queue, factor):
    a = cl.array.to_device(queue, np.ones(1024, np.float32))
    cl.Program(queue.context, SMALL % factor).build().k(queue, a.shape, None, a.data)
    assert (a.get() == factor + 1).all()


def warm_up():
    queue = new_queue()
    small_kernel(queue, 2)
    cl.Program(queue.context, "kernel void k(global float *a) { *a = lgamma(*a); }").build()  # needs the C library


def small():
    with timed("small kernel, first in a process"):
        queue = new_queue()
        small_kernel(queue, 3)
    with timed("small kernel, later", 5):
        for factor in range(4, 9):
            small_kernel(queue, factor)
    with timed("repeated build", 5):
        for _ in range(5):
            cl.Program(queue.context, SMALL % 3).build()


def launches():
    queue = new_queue()
    program = cl.Program(queue.context, STREAMING).build()
    empty, add, sgemm = program.empty, program.add, program.sgemm
    a, b, c = (cl.array.to_device(queue, np.ones(1_000_000, np.float32)) for _ in range(3))
    for name, count, launch in [
        ("empty launch", 1000, lambda: empty(queue, (1,), None)),
        ("vector add, 1 million elements", 3, lambda: add(queue, a.shape, None, a.data, b.data, c.data)),
        (
            "SGEMM, 8 million multiply-adds",
            3,
            lambda: sgemm(queue, (200, 200), None, np.int32(200), a.data, b.data, c.data),
        ),
    ]:
        launch().wait()
        with timed(name, count):
            for _ in range(count):
                launch().wait()
    assert (c.get()[: 200 * 200] == 200).all()


def scan():
    queue, numbers = new_queue(), np.arange(10_000, dtype=np.int32)
    with timed("PyOpenCL's scan, 10,000 elements"):
        x = cl.array.to_device(queue, numbers)
        GenericScanKernel(queue.context, np.int32, "int *x", "x[i]", "a + b", "0", "x[i] = item;")(x)
        assert (x.get() == numbers.cumsum()).all()


def gemm():
    clblast, queue, n = ctypes.CDLL("libclblast.so.1"), new_queue(), 64
    size, pointer, row_major, as_is = ctypes.c_size_t, ctypes.c_void_p, 101, 111
    with timed("CLBlast's gemm, 64 x 64"):
        matrices = [cl.array.to_device(queue, np.ones((n, n), np.float32)) for _ in range(3)]
        a, b, c = ((pointer(matrix.data.int_ptr), size(0), size(n)) for matrix in matrices)
        alpha, beta, handle = ctypes.c_float(1), ctypes.c_float(0), ctypes.byref(pointer(queue.int_ptr))
        status = clblast.CLBlastSgemm(row_major, as_is, as_is, *[size(n)] * 3, alpha, *a, *b, beta, *c, handle, None)
        assert status == 0 and (matrices[2].get() == n).all()


def large():
    queue = new_queue()
    small_kernel(queue, 3)
    a, b = (cl.array.to_device(queue, np.ones(64, kind)) for kind in (np.float32, np.int32))
    for kilobytes, uses_all in [(30, False), (30, True), (300, False), (3000, False)]:
        numbers = range(first := 100_000 * len(times), first + kilobytes * 1000 // len(GENERATED))
        with timed(f"{kilobytes:,} KB of kernels, {'all' if uses_all else 'one'} run"):
            program = cl.Program(queue.context, "".join(GENERATED % (n, n) for n in numbers)).build()
            for number in numbers if uses_all else numbers[:1]:
                cl.Kernel(program, f"k{number}")(queue, a.shape, None, a.data, b.data, np.int32(0))
            assert (a.get() == number).all()


GROUPS = {group.__name__: group for group in (small, launches, scan, gemm, large)}


def sample(platform, group, cache):
    launcher, variables = LAUNCHERS[platform]
    environment = {**os.environ, **variables, "XDG_CACHE_HOME": str(cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles what it installs
    command = [*launcher, __file__, "--measure", group]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def compare(groups, repeats):
    print(f"{'best of ' + str(repeats) + ', ms':36}", *(f"{name:>10} {'(CPU)':>10}" for name in LAUNCHERS), "  ratio")
    with tempfile.TemporaryDirectory() as folder:
        cache, saved = Path(folder, "cache"), Path(folder, "saved")
        for platform in LAUNCHERS:
            sample(platform, "warm_up", cache)
        shutil.copytree(cache, saved)
        for group in groups:
            samples = []
            for _ in range(repeats):
                shutil.rmtree(cache)
                shutil.copytree(saved, cache)
                samples.append([sample(platform, group, cache) for platform in LAUNCHERS])
            for name in samples[0][0]:
                best = 1000 * np.min([[each[name] for each in pair] for pair in samples], axis=0)
                print(f"{name:36}", *(f"{ms:10.2f}" for ms in best.flat), f"{best[0, 0] / best[1, 0]:7.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; the default is all but large")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        GROUPS.get(options.measure, warm_up)()
        print(json.dumps(times))
    elif unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}")
    else:
        compare(options.groups or list(GROUPS)[:-1], options.repeats)


if __name__ == "__main__":
    main()
