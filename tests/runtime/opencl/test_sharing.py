"""Contexts that span several devices."""

import ctypes
import threading
import time
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pyopencl as cl
import pytest

from oclfpga.hw.simulation.terminal import Terminal
from oclfpga.hw.soc import KIB, MIB, Soc, Target
from oclfpga.runtime import in_process
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.emu import EmuLink
from oclfpga.runtime.links.serial import SerialLink
from oclfpga.runtime.opencl.queue import Queue
from testkit.board.simulation import SimulatedBoard, rtl_library
from testkit.c_api import status
from testkit.links import require
from testkit.opencl import build

F, STATUS, MIGRATE = cl.mem_flags, cl.command_execution_status, cl.mem_migration_flags
SOURCE = """
kernel void add(global int *a, int n) { a[get_global_id(0)] += n; }
kernel void copy(global int *a, global const int *b) { a[get_global_id(0)] = b[get_global_id(0)]; }
kernel void spin(global int *a, global const int *b) { while (*(global const volatile int *)b >= 0); *a = 1; }
kernel void fault(global int *a, int zero) { a[0] = 5; *(global int *)zero = 1; }
"""
WORDS = 1024  # of a buffer. Nothing else that crosses a link has its size, or that of a half


class Cable(EmuLink):
    """Counts its transfers by size, and can be unplugged."""

    def __init__(self, **soc):
        super().__init__(Soc(**soc))
        self.plugged, self.reads, self.writes = True, Counter(), Counter()

    def check(self):
        if not self.plugged:
            raise LinkError("the board was unplugged")

    def read(self, address, size):
        self.check()
        self.reads[size] += 1
        return super().read(address, size)

    def write(self, address, data):
        self.check()
        self.writes[len(data)] += 1
        super().write(address, data)

    def wait(self, timeout):
        self.check()
        return super().wait(timeout)


class Pair:
    def __init__(self, queues, links=()):
        self.first, self.second = self.queues = queues
        self.links, self.context = links, self.first.context
        self.program = build(self.first, SOURCE)
        self.kernels = {kernel.function_name: kernel for kernel in self.program.all_kernels()}

    def buffer(self, value=0):
        return cl.Buffer(self.context, F.COPY_HOST_PTR, hostbuf=np.full(WORDS, value, np.int32))

    def run(self, name, queue, buffer, other, after=None):
        size = buffer.size // 4 if name in ("add", "copy") else 1
        other = np.int32(other) if isinstance(other, int) else other
        return self.kernels[name](queue, (size,), None, buffer, other, wait_for=after)

    def start_spinning(self, queue, output, input):
        event = self.run("spin", queue, output, input)
        while event.command_execution_status > STATUS.RUNNING:
            time.sleep(0.001)
        return event

    def stop(self, queue):
        Queue.of(queue.int_ptr).scheduler.cancel_launches()


def values(queue, buffer, after=None):
    """The different numbers in a buffer, in order."""
    cl.enqueue_copy(queue, result := np.empty(buffer.size // 4, np.int32), buffer, wait_for=after)
    return list(dict.fromkeys(result.tolist()))


@pytest.fixture
def pair_on():
    with ExitStack() as stack:

        def open_pair(*links):
            queues = in_process.queues_on([(link, "emu") for link in links])
            for queue in queues:
                stack.callback(in_process.close_device, queue)
            return Pair(queues, links)

        yield open_pair


@pytest.fixture
def pair(pair_on):
    return pair_on(Cable(), Cable())


def test_only_what_a_device_lacks_crosses_its_link(pair):
    source, target, whole = pair.buffer(3), cl.Buffer(pair.context, F.READ_WRITE, 4 * WORDS), 4 * WORDS
    for _ in range(3):
        pair.run("copy", pair.first, target, source).wait()
    half = target.get_sub_region(0, whole // 2)
    pair.run("add", pair.second, half, 1).wait()
    assert values(pair.first, target) == values(pair.second, target) == [4, 3]
    traffic = [[(link.writes[size], link.reads[size]) for size in (whole, whole // 2)] for link in pair.links]
    assert traffic == [[(1, 0), (0, 2)], [(0, 0), (1, 1)]]


def test_a_device_works_while_another_is_busy_and_takes_data_from_it(pair):
    shared, output = pair.buffer(1), cl.Buffer(pair.context, F.READ_WRITE, 8 * WORDS)
    pair.run("add", pair.first, shared, 1)
    halves = [output.get_sub_region(start, 4 * WORDS) for start in (0, 4 * WORDS)]
    spinning = pair.start_spinning(pair.first, halves[0], shared)
    pair.run("copy", pair.second, halves[1], shared)
    assert (values(pair.second, halves[1]), spinning.command_execution_status) == ([2], STATUS.RUNNING)


def test_a_command_waits_for_bytes_in_use_elsewhere_and_others_pass_it(pair):
    contested, other = pair.buffer(1), pair.buffer()
    pair.start_spinning(pair.first, pair.buffer(), contested)
    held = pair.run("add", pair.second, contested, 1)
    pair.run("add", passing := cl.CommandQueue(pair.context, pair.second.device), other, 7)
    assert (values(passing, other), held.command_execution_status) == ([7], STATUS.QUEUED)
    pair.stop(pair.first)
    assert values(pair.second, contested) == [2]


def test_unordered_launches_on_one_buffer_lose_no_update(pair):
    buffer = pair.buffer()
    cl.wait_for_events([pair.run("add", pair.queues[n % 2], buffer, n) for n in range(100)])
    assert values(pair.first, buffer) == [sum(range(100))]


def test_devices_share_a_buffer_that_they_only_read_and_not_by_its_const(pair):
    source = """kernel void watch(global volatile int *a) { while (*a >= 0); }
    kernel void peek(global int *a, global int *b) { *a = *b; }
    kernel void cheat(global const int *a) { *(global int *)a = 8; }"""
    program, shared, output = build(pair.first, source), pair.buffer(3), pair.buffer()
    program.cheat(pair.first, (1,), None, shared)
    watching = program.watch(pair.first, (1,), None, shared)
    while watching.command_execution_status > STATUS.RUNNING:
        time.sleep(0.001)
    program.peek(pair.second, (1,), None, output, shared)
    assert values(pair.second, output) == [8, 0]


def test_a_user_event_holds_back_and_fails_commands_of_each_device(pair):
    buffer, gates = pair.buffer(), [cl.UserEvent(pair.context) for _ in range(2)]
    events = [pair.run("add", queue, buffer, 1 + 9 * n, [gates[n]]) for n in range(2) for queue in pair.queues]
    assert {event.command_execution_status for event in events} == {STATUS.QUEUED}
    gates[0].set_status(-1)
    gates[1].set_status(STATUS.COMPLETE)
    cl.wait_for_events(events[2:])
    assert [event.command_execution_status < 0 for event in events] == [True, True, False, False]
    assert values(pair.second, buffer) == [20]


def test_a_fault_reaches_what_waits_for_it_or_reads_its_output_on_another_device(pair, capfd):
    buffer, other = pair.buffer(), pair.buffer()
    fault = pair.run("fault", pair.second, buffer, 0)
    cl.enqueue_marker(pair.second).wait()
    with pytest.raises(cl.Error):
        values(pair.first, buffer)
    with pytest.raises(cl.Error):
        pair.run("add", pair.first, other, 1, [fault]).wait()
    assert fault.command_execution_status < 0
    assert values(pair.first, buffer) == [5, 0]
    assert capfd.readouterr().err.startswith("oclfpga: device 1: kernel fault failed at <source>:5")


def test_an_unplugged_board_fails_only_what_needs_it(pair, capfd):
    lost, saved, retried, input = pair.buffer(), pair.buffer(), pair.buffer(5), pair.buffer(9)
    pair.run("add", pair.first, lost, 1)
    pair.run("add", pair.first, saved, 2)
    cl.enqueue_migrate_mem_objects(pair.first, [saved], MIGRATE.HOST)
    spinning = pair.start_spinning(pair.first, retried, input)
    follower = cl.enqueue_marker(pair.second, [spinning])
    pair.links[0].plugged = False
    for event in (follower, spinning, pair.run("add", pair.first, input, 1), pair.run("add", pair.second, lost, 1)):
        with pytest.raises(cl.Error):
            event.wait()
    with pytest.raises(cl.Error):
        values(pair.second, lost)
    assert (
        "device 1: a command needs data that only device 0 has, and the board was unplugged" in capfd.readouterr().err
    )
    cl.enqueue_fill_buffer(pair.second, lost, np.int32(7), 0, lost.size)
    for buffer, expected in [(lost, 8), (saved, 3), (retried, 6), (input, 10)]:
        pair.run("add", pair.second, buffer, 1)
        assert values(pair.second, buffer) == [expected]


def test_a_board_on_a_serial_line_shares_buffers_until_it_is_unplugged(pair_on, capfd):
    with Terminal(SimulatedBoard(rtl_library())) as terminal:
        pair = pair_on(SerialLink(terminal.port), Cable())
        whole = pair.buffer(1)
        part = whole.get_sub_region(128, 128)
        pair.run("add", pair.first, part, 2, [pair.run("add", pair.second, whole, 10)]).wait()
        assert values(pair.second, whole) == [11, 13]
        spinning = pair.start_spinning(pair.first, part, part)
    with pytest.raises(cl.Error):
        spinning.wait()
    assert f"device 0: the board on {terminal.port} was unplugged" in capfd.readouterr().err
    pair.run("add", pair.second, whole, 1)
    assert values(pair.second, whole) == [12, 14]


def test_a_closed_device_fails_those_that_need_it(pair):
    buffer = pair.buffer()
    pair.run("add", pair.second, buffer, 1).wait()
    follower = cl.enqueue_marker(pair.first, [pair.start_spinning(pair.second, pair.buffer(), pair.buffer())])
    in_process.close_device(pair.second)
    for call in (follower.wait, lambda: values(pair.first, buffer)):
        with pytest.raises(cl.Error):
            call()


def test_a_callback_that_blocks_on_another_device_gets_an_error(pair):
    gate, statuses, called = cl.UserEvent(pair.context), [], threading.Event()
    callback = ctypes.CFUNCTYPE(None)(lambda: statuses.append(status("clFinish", pair.second)) or called.set())
    assert status("clSetEventCallback", cl.enqueue_marker(pair.first, [gate]), 0, callback, None) == "SUCCESS"
    gate.set_status(STATUS.COMPLETE)
    assert called.wait(60)
    assert statuses == ["INVALID_OPERATION"]


def test_the_devices_memories_add_up_and_are_reused(pair_on):
    pair = pair_on(Cable(memory_bytes=16 * MIB), Cable(memory_bytes=32 * MIB))

    def filled(queue, size):
        cl.enqueue_fill_buffer(queue, buffer := cl.Buffer(pair.context, F.READ_WRITE, size), np.int32(1), 0, 4)
        return buffer

    held = [filled(pair.first, 7 * MIB), filled(pair.second, 15 * MIB), filled(pair.second, 7 * MIB)]
    with pytest.raises(cl.MemoryError):
        pair.run("add", pair.first, held[1], 1)
    with pytest.raises(cl.Error, match="INVALID_BUFFER_SIZE"):
        cl.Buffer(pair.context, F.READ_WRITE, 17 * MIB)
    for _ in range(5):  # each is released while the other device has yet to use it
        part = filled(pair.first, 7 * MIB).get_sub_region(0, 4 * KIB)
        pair.run("add", pair.second, part, 1, [pair.run("add", pair.first, part, 1)])
        del part
    pair.second.finish()


def test_the_hosts_changes_migrate_to_each_device(pair):
    host = np.zeros(WORDS, np.int32)
    input, outputs = cl.Buffer(pair.context, F.USE_HOST_PTR, hostbuf=host), [pair.buffer(), pair.buffer()]
    for value in (1, 2, 1):
        host[:] = value
        for queue, output in zip(pair.queues, outputs, strict=True):
            cl.enqueue_migrate_mem_objects(queue, [input])
            pair.run("copy", queue, output, input)
        assert list(map(values, pair.queues, outputs)) == [[value]] * 2
    pair.run("add", pair.second, input, 5).wait()
    cl.enqueue_migrate_mem_objects(pair.first, [input], MIGRATE.HOST).wait()
    assert set(host) == {6}


def test_migration_moves_a_buffer_ahead_of_its_use_unless_its_content_is_undefined(pair):
    for flags, transfers in [(MIGRATE.CONTENT_UNDEFINED, 0), (0, 1)]:
        event = pair.run("add", pair.first, buffer := pair.buffer(), 1)
        cl.enqueue_migrate_mem_objects(pair.second, [buffer], flags, [event]).wait()
        assert pair.links[1].writes[buffer.size] == transfers
        pair.run("add", pair.second, buffer, 1).wait()
        assert pair.links[1].writes[buffer.size] == transfers


def test_zeros_that_the_host_leaves_in_a_new_mapping_reach_the_device(pair):
    pair.run("add", pair.second, pair.buffer(), 99).wait()  # the next buffer there gets this one's place
    buffer = cl.Buffer(pair.context, F.ALLOC_HOST_PTR, 4 * WORDS)
    mapped, _ = cl.enqueue_map_buffer(pair.second, buffer, cl.map_flags.WRITE, 0, WORDS, np.int32)
    mapped[:] = 0
    cl.enqueue_migrate_mem_objects(pair.second, [buffer])
    pair.run("copy", pair.second, output := pair.buffer(1), buffer)
    assert values(pair.second, output) == [0]


def test_an_image_goes_from_device_to_device(pair):
    source = """kernel void flip(read_only image2d_t from, write_only image2d_t to) {
        int x = get_global_id(0), y = get_global_id(1);
        write_imageui(to, (int2)(x, y), read_imageui(from, (int2)(7 - x, y)) + 1);
    }"""
    flip, pixels = build(pair.first, source).flip, np.arange(5 * 8, dtype=np.uint8).reshape(5, 8)
    format = cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNSIGNED_INT8)
    a, b = (cl.create_image(pair.context, F.COPY_HOST_PTR, format, (8, 5), hostbuf=pixels) for _ in range(2))
    event = flip(pair.second, (8, 5), None, b, a, wait_for=[flip(pair.first, (8, 5), None, a, b)])
    cl.enqueue_fill_image(pair.first, a, np.zeros(4, np.uint32), (2, 1), (3, 2), wait_for=[event])
    cl.enqueue_copy(pair.first, result := np.empty_like(pixels), a, origin=(0, 0), region=(8, 5))
    pixels += 2
    pixels[1:3, 2:5] = 0
    assert np.array_equal(result, pixels)


def test_each_device_has_its_own_program_variables(pair):
    source = "global int calls = 10; kernel void count(global int *a) { *a = ++calls; }"
    count, buffer, counts = build(pair.first, source, "-cl-std=CL3.0").count, cl.Buffer(pair.context, 0, 4), []
    for queue in (pair.first, pair.first, pair.second, pair.first):
        count(queue, (1,), None, buffer)
        counts += values(queue, buffer)
    assert counts == [11, 12, 11, 13]


@pytest.mark.parametrize("other", [Soc(cores=1, lanes=4), Soc(Target.MICROBLAZE)], ids=["lanes", "classic"])
def test_unlike_devices_get_code_of_their_own_from_source_or_from_either_binary(other):
    require(other.target, "emu")
    pair = Pair(in_process.open_queues("emu", ("emu", other)))
    binaries, buffer = pair.program.binaries, pair.buffer()
    assert binaries[0] != binaries[1]
    loaded = [cl.Program(pair.context, pair.context.devices, each).build() for each in (binaries, binaries[::-1])]
    for program in (pair.program, *loaded):
        add = cl.Kernel(program, "add")
        for queue in pair.queues:
            add(queue, (WORDS,), None, buffer, np.int32(1)).wait()
    assert values(pair.first, buffer) == [6]


def unbuilt(pair, source):
    return cl._cl._Program(pair.context, source)


def build_statuses(program):
    return [
        program.get_build_info(each, cl.program_build_info.STATUS) for each in program.get_info(cl.program_info.DEVICES)
    ]


def test_each_device_has_its_own_build(pair):
    program = unbuilt(pair, "kernel void add(global int *a) { *a += N; }")
    program._build(b"-D N=2", [pair.second.device])
    assert build_statuses(program) == [-1, 0]
    assert [bool(size) for size in program.get_info(cl.program_info.BINARY_SIZES)] == [False, True]
    with pytest.raises(cl.Error, match="INVALID_PROGRAM_EXECUTABLE"):
        cl.Kernel(program, "add")(pair.first, (1,), None, pair.buffer())
    with pytest.raises(cl.Error, match="BUILD_PROGRAM_FAILURE"):
        program._build(b"", [pair.first.device])
    logs = [program.get_build_info(device, cl.program_build_info.LOG) for device in pair.context.devices]
    assert (build_statuses(program), "'N'" in logs[0], logs[1]) == ([-2, 0], True, "")
    program._build(b"-D N=30", [pair.first.device])
    add, buffer = cl.Kernel(program, "add"), pair.buffer()
    cl.wait_for_events([add(queue, (1,), None, buffer) for queue in pair.queues])
    assert values(pair.first, buffer) == [32, 0]


def test_a_kernel_must_be_alike_on_every_device(pair):
    program = unbuilt(pair, "kernel void same() {} kernel void typed(T a) {} kernel void NAME() {}")
    program._build(b"-D T=int -D NAME=one", [pair.first.device])
    program._build(b"-D T=float -D NAME=two", [pair.second.device])
    for name, error in [("typed", "DEFINITION"), ("two", "DEFINITION"), ("three", "NAME")]:
        with pytest.raises(cl.Error, match=f"INVALID_KERNEL_{error}"):
            cl.Kernel(program, name)
    [kernel] = program.all_kernels()
    assert kernel.function_name == "same"
    query = cl.kernel_work_group_info.WORK_GROUP_SIZE
    assert status("clGetKernelWorkGroupInfo", kernel, None, query, 0, None, None) == "INVALID_DEVICE"


def test_a_link_is_for_the_devices_that_have_every_input(pair):
    caller = "int f(void); kernel void k(global int *a) { *a = f(); }"
    callee = "int f(void) { return 4; }"
    inputs = [cl.Program(unbuilt(pair, source)).compile(devices=[pair.second.device]) for source in (caller, callee)]
    linked = cl.link_program(pair.context, inputs)
    assert build_statuses(linked) == [-1, 0]
    linked.k(pair.second, (1,), None, buffer := pair.buffer()).wait()
    assert values(pair.first, buffer) == [4, 0]
    inputs[0].compile()
    with pytest.raises(cl.Error, match="INVALID_OPERATION"):
        cl.link_program(pair.context, inputs)


def test_a_binary_is_for_the_devices_that_it_was_given_for(pair):
    program = cl.Program(pair.context, [pair.second.device], pair.program.binaries[:1]).build()
    assert (program.devices, program.num_devices) == ([pair.second.device], 1)
    assert status("clGetProgramBuildInfo", program, pair.first.device, 0x1181, 0, None, None) == "INVALID_DEVICE"


def test_a_context_ignores_a_device_that_is_given_again(pair):
    assert cl.Context([*pair.context.devices, pair.first.device]).devices == pair.context.devices


def test_a_device_that_its_caller_drives_cannot_share_a_context(capfd):
    class CallerDriven(EmuLink):
        threaded = False

    with pytest.raises(cl.Error, match="INVALID_DEVICE"):
        in_process.queues_on([(CallerDriven(Soc()), "emu"), (Cable(), "emu")])
    assert "cannot share a context" in capfd.readouterr().err


@pytest.mark.ocl(device="rtl+rtl")
def test_simulated_devices_keep_one_time(ocl_queues):
    pair = Pair(ocl_queues)
    a, b = pair.buffer(), pair.buffer()
    for _ in range(2):  # the first launches boot the devices
        together = [pair.run("add", pair.first, a, 1), pair.run("add", pair.second, b, 1)]
        cl.wait_for_events(together)
    assert max(event.profile.start for event in together) < min(event.profile.end for event in together)

    earlier = pair.run("add", pair.first, a, 1)
    by_event = pair.run("add", pair.second, b, 1, [earlier])
    pair.second.finish()
    (by_host := pair.run("add", pair.first, a, 1)).wait()
    assert earlier.profile.end <= by_event.profile.start < by_event.profile.end <= by_host.profile.start

    gate = cl.UserEvent(pair.context)
    rivals = [pair.run("add", queue, a, 1, [gate]) for queue in pair.queues]
    gate.set_status(STATUS.COMPLETE)
    cl.wait_for_events(rivals)
    assert max(event.profile.start for event in rivals) >= min(event.profile.end for event in rivals)
