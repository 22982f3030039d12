"""Ctrl-C, exit and fork with work in flight, and memory over a long life. A hang ends in a time-out."""

import json
import os
import select
import signal
import struct
import subprocess
import textwrap
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from oclfpga.backend.protocol import SUBMITTED, WORD
from oclfpga.hw.registers import ControlRegister
from oclfpga.hw.simulation.terminal import Terminal
from oclfpga.hw.soc import MEMORY_BASE
from oclfpga.runtime.links.serial import SerialLink
from testkit.board.simulation import SimulatedBoard, rtl_library
from testkit.command import OCLFPGA, c_program, oclfpga
from testkit.links import require

KERNELS = """
kernel void spin(global volatile int *a) { while (!*a); }
kernel void count(global int *a) { ++*a; }
kernel void greet() { printf("device\\n"); }
"""

PYTHON = f"""
import os, signal, sys, time, numpy as np, pyopencl as cl
context = cl.create_some_context()
queue = cl.CommandQueue(context)
program = cl.Program(context, {KERNELS!r}).build()
spin, count = program.spin, program.count
def new_buffer():
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1, np.int32))
buffer, result = new_buffer(), np.zeros(1, np.int32)
def start_spinning():
    count(queue, (1,), None, new_buffer()).wait()  # so that the device is up
    event = spin(queue, (1,), None, buffer)
    while event.command_execution_status > cl.command_execution_status.RUNNING:
        time.sleep(0.001)
    return event
"""

C = r"""
#define _GNU_SOURCE
#include <CL/cl.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
cl_command_queue queue;
void release(void) { printf("released %%d\n", clReleaseCommandQueue(queue)); }
void flush_subnormals(void) { /* as linking with -ffast-math does */
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24);
#endif
}
int main(void) {
    const char *source = %s;
    int zero = 0;
    cl_device_id device;
    atexit(release);
    %s;
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, NULL);
    cl_kernel spin = clCreateKernel(program, "spin", NULL), greet = clCreateKernel(program, "greet", NULL);
    clSetKernelArg(spin, 0, sizeof buffer, &buffer);
    %s
}
"""


def python_program(folder, body):
    (path := folder / "program.py").write_text(PYTHON + textwrap.dedent(body))
    return path


def in_c(folder, body, first=""):
    return c_program(folder, C % (json.dumps(KERNELS), first, body))


def spinning_program(folder, language):
    """It prints a line once its endless kernel has started."""
    if language == "python":
        return python_program(folder, "start_spinning(); print(flush=True); queue.finish()")
    body = """
    cl_event event;
    cl_kernel count = clCreateKernel(program, "count", NULL);
    cl_mem other = clCreateBuffer(context, 0, sizeof zero, NULL, NULL);
    clSetKernelArg(count, 0, sizeof other, &other);
    clEnqueueTask(queue, count, 0, NULL, NULL);
    clEnqueueTask(queue, spin, 0, NULL, &event);
    for (int status = CL_QUEUED; status > CL_RUNNING; usleep(1000))
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    puts(""), fflush(stdout), clFinish(queue);
    """
    return in_c(folder, body)


def interrupted(*arguments, when=lambda: None):
    """Ctrl-C after the program's first line of output. Every process of its own has to end."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([OCLFPGA, "run", *arguments], start_new_session=True, **pipes) as process:
        try:
            process.stdout.readline()
            when()
            members = [process, *psutil.Process(process.pid).children(recursive=True)]
            family = [os.pidfd_open(member.pid) for member in members]
            os.killpg(process.pid, signal.SIGINT)
            for member in family:
                assert select.select([member], [], [], 60)[0]
                os.close(member)
            return process.wait(), process.stderr.read().decode()
        finally:
            process.kill()


@pytest.mark.parametrize("language", ["python", "c"])
@pytest.mark.parametrize(
    ("device", "target"), [("emu", "microblaze-v"), ("emu", "microblaze"), ("rtl", "microblaze-v")]
)
def test_ctrl_c_stops_an_endless_kernel(tmp_path, language, device, target):
    require(target, device)
    program = spinning_program(tmp_path, language)
    status, errors = interrupted("--device", device, "--target", target, program)
    assert status == -signal.SIGINT
    assert errors.endswith("KeyboardInterrupt\n") if language == "python" else "Traceback" not in errors


def test_ctrl_c_stops_a_board(tmp_path):
    def await_the_start():
        while WORD.unpack_from(terminal.board.memory, SUBMITTED - MEMORY_BASE) != (2,):
            time.sleep(0.05)

    with Terminal(SimulatedBoard(rtl_library())) as terminal:
        status, _ = interrupted("--device", terminal.device, spinning_program(tmp_path, "c"), when=await_the_start)
        with closing(SerialLink(terminal.port, watch=True)) as link:
            assert (status, link.read_register(ControlRegister.RUN)) == (-signal.SIGINT, 0)


@pytest.mark.parametrize(
    "body",
    [
        "start_spinning(); print(flush=True); time.sleep(600)",
        """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(start_spinning().wait)
            time.sleep(0.5); print(flush=True); waiting.result()
        """,
    ],
    ids=["no thread waits", "another thread waits"],
)
def test_ctrl_c_outside_an_opencl_call(tmp_path, body):
    status, errors = interrupted(python_program(tmp_path, body))
    assert (status, errors.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


def test_ctrl_c_on_the_way_into_a_blocking_call(tmp_path):
    """`map` calls one C function after the other, so Python first sees the signal as it enters the driver."""
    body = """
    import ctypes, functools, operator
    ctrl_c = functools.partial(ctypes.CDLL(None)["raise"], int(signal.SIGINT))
    start_spinning()
    list(map(operator.call, [ctrl_c, queue.finish]))
    """
    result = oclfpga("run", "--timeout", "60", python_program(tmp_path, body))
    assert result.stderr.endswith("KeyboardInterrupt\n"), result.stderr


def test_ctrl_c_stops_every_device_and_what_waits_for_one(tmp_path):
    body = """
    context = cl.Context(dev_type=cl.device_type.ALL)
    queue, other, third = (cl.CommandQueue(context, device) for device in context.devices)
    program, buffer = cl.Program(context, program.source).build(), new_buffer()
    spin, count = program.spin, program.count
    spin(third, (1,), None, new_buffer())
    start_spinning(); print(flush=True)
    count(other, (1,), None, buffer)
    cl.enqueue_copy(other, result, buffer)
    """
    status, errors = interrupted("--device", "emu+emu+emu", python_program(tmp_path, body))
    assert (status, errors.splitlines()[-1], "oclfpga:" in errors) == (-signal.SIGINT, "KeyboardInterrupt", False)


def test_waves_can_be_read_after_ctrl_c_in_c(tmp_path):
    waves, trace = tmp_path / "w.fst", tmp_path / "trace"

    def await_an_instruction():
        while trace.read_text().count("\n") < 3:
            time.sleep(0.05)

    options = ["--device", "rtl", "--cores", "1", "--waves", waves, "--trace", trace]
    assert interrupted(*options, spinning_program(tmp_path, "c"), when=await_an_instruction)[0] == -signal.SIGINT
    _, header_bytes, first_time, last_time = struct.unpack_from(">BQQQ", waves.read_bytes())  # written last
    assert header_bytes == 329
    assert first_time < last_time


def test_an_interrupted_wait_raises_the_handlers_exception_and_the_device_goes_on(tmp_path):
    body = """
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for wait in (queue.finish, lambda: event.wait(), lambda: cl.enqueue_copy(queue, result, buffer)):
        event, queued = start_spinning(), spin(queue, (1,), None, buffer)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            wait()
        except KeyboardInterrupt:
            count(queue, (1,), None, other := new_buffer())
            cl.enqueue_copy(queue, result, other)
            print(result[0], event.command_execution_status, queued.command_execution_status)
    """
    result = oclfpga("run", python_program(tmp_path, body))
    assert (result.stdout, result.stderr) == ("1 -5 -5\n" * 3, "")


def test_python_exits_with_work_in_flight(tmp_path):
    body = """
    mapped, _ = cl.enqueue_map_buffer(queue, new_buffer(), cl.map_flags.WRITE, 0, 1, np.int32)
    start_spinning()
    read = cl.enqueue_copy(queue, result, buffer, is_blocking=False, wait_for=[cl.UserEvent(context)])
    sys.exit(3)
    """
    result = oclfpga("run", python_program(tmp_path, body))
    assert (result.returncode, result.stderr) == (3, "")


def test_python_exits_while_a_daemon_thread_is_in_a_call(tmp_path):
    """The thread wakes inside the call, to find Python shutting down."""
    body = """
    import threading
    from oclfpga.runtime.opencl.queue import Queue
    class SlowShutdown:
        def __del__(self, sleep=time.sleep):
            sleep(0.3)
    def stay(_):
        inside.set()
        while True:
            time.sleep(0.01)
    sys.slow, inside, Queue.finish = SlowShutdown(), threading.Event(), stay
    threading.Thread(target=queue.finish, daemon=True).start()
    inside.wait()
    """
    result = oclfpga("run", python_program(tmp_path, body))
    assert (result.returncode, result.stderr) == (0, "")


def test_a_thread_builds_and_runs_after_the_main_one_has_returned(tmp_path):
    (program := tmp_path / "late.py").write_text("""
import threading, numpy as np, pyopencl as cl
def work():
    threading.main_thread().join()
    queue = cl.CommandQueue(context := cl.create_some_context())
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=(result := np.int32([41])))
    cl.Program(context, "kernel void count(global int *a) { ++*a; }").build().count(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, result, buffer)
    print(result[0])
threading.Thread(target=work).start()
""")
    result = oclfpga("run", program, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)})
    assert (result.stdout, result.stderr) == ("42\n", "")


@pytest.mark.parametrize("change", ["fesetround(FE_DOWNWARD)", "feenableexcept(FE_ALL_EXCEPT)", "flush_subnormals()"])
def test_a_c_programs_floating_point_modes_reach_neither_its_builds_nor_its_kernels(tmp_path, change):
    body = rf"""
    int results[4], modes;
    const char *text = "constant float FOLDED[] = {{1.0f / 3, 0.1f, 1e-40f}};  /* a build of its own for {change} */"
        "kernel void put(global float *a) {{ a[3] = 1 / (*a + 3); for (int i = 0; i < 3; i++) a[i] = FOLDED[i]; }}";
    program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel put = clCreateKernel(program, "put", NULL);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof results, (int[4]){{0}}, NULL);
    clSetKernelArg(put, 0, sizeof buffer, &buffer);
    clEnqueueTask(queue, put, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL);
    modes = fegetround() | fegetexcept();
    printf("%d %d %d %d %d %d\n", results[0], results[1], results[2], results[3], modes, fetestexcept(FE_ALL_EXCEPT));
    """
    result = oclfpga("run", in_c(tmp_path, body, first=change))
    *bits, modes, raised = map(int, result.stdout.split()[:6])
    assert bits == list(np.float32([1 / 3, 0.1, 1e-40, 1 / 3]).view(np.int32))
    assert (bool(modes), raised) == (change.startswith("fe"), 0)


def test_c_prints_in_order_forks_and_exits_with_work_in_flight(tmp_path):
    body = r"""
    puts("host");
    clEnqueueTask(queue, greet, 0, NULL, NULL);
    clFinish(queue);
    clEnqueueTask(queue, spin, 0, NULL, NULL);
    if (!fork()) return printf("child %d\n", clEnqueueTask(queue, greet, 0, NULL, NULL));
    wait(NULL);
    return 3;
    """
    result = oclfpga("run", in_c(tmp_path, body))
    assert (result.returncode, result.stderr) == (3, "")
    assert result.stdout == "host\ndevice\nchild -5\nreleased 0\nreleased 0\n"


def test_a_forked_child_gets_errors_from_old_objects_and_a_device_of_its_own(tmp_path):
    body = """
    event = start_spinning()
    if os.fork() == 0:
        for call in (event.wait, queue.finish):
            try:
                call()
            except cl.RuntimeError as error:
                print(error.code)
        context = cl.create_some_context()
        queue, buffer = cl.CommandQueue(context), new_buffer()
        cl.Program(context, program.source).build().count(queue, (1,), None, buffer)
        cl.enqueue_copy(queue, result, buffer)
        print(result[0])
    else:
        print(os.wait()[1], event.command_execution_status)
    """
    result = oclfpga("run", python_program(tmp_path, body))
    assert result.stdout == "-5\n-5\n1\n0 1\n", result.stderr
    assert result.returncode == 0


def test_a_child_forked_while_other_threads_hold_the_devices_locks_ends(tmp_path):
    body = """
    import threading
    from oclfpga.runtime.opencl.context import Context
    driver, held = Context.of(context.int_ptr).scheduler.driver, threading.Barrier(2)
    def hold():
        with driver._memory._lock, driver.link._board.jobs_changed:
            held.wait(), held.wait()
    threading.Thread(target=hold).start()
    held.wait()
    if os.fork() == 0:
        signal.alarm(30)
        try:
            new_buffer()
        except cl.RuntimeError as error:
            sys.exit(-error.code)
    held.wait()
    print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert oclfpga("run", python_program(tmp_path, body)).stdout == "5\n"


@pytest.mark.parametrize("rounds", [3000, pytest.param(100_000, marks=pytest.mark.full)])
def test_memory_stays_flat(tmp_path, rounds):
    """The buffers add up to many times the device's memory, which has the same room after them as before."""
    body = f"""
    from oclfpga.runtime.opencl.context import Context
    memory = Context.of(context.int_ptr).scheduler.driver._memory
    def measure(rounds):
        for _ in range(rounds):
            count(queue, (1,), None, new := cl.Buffer(context, 0, 1 << 20)).wait()
        del new
        queue.finish()
        memory._take_back()
        resident_bytes = int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
        return np.array([sys.getallocatedblocks(), resident_bytes, memory._data.largest])
    before, after = measure(2500), measure({rounds})
    print(*after - before)
    """
    result = oclfpga("run", python_program(tmp_path, body))
    blocks, resident_bytes, device_bytes = map(int, result.stdout.split())
    assert blocks < 1000
    assert resident_bytes < 2 << 20
    assert device_bytes == 0
