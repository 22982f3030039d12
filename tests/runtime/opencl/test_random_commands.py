"""Random commands on several queues and devices, against NumPy.

A command waits only for the earlier ones that use the same words, so the others really run side by side.
"""

import random

import numpy as np
import pyopencl as cl
import pytest

from oclfpga.hw.soc import Soc
from oclfpga.runtime import in_process
from oclfpga.runtime.links.emu import EmuLink
from testkit.opencl import build

F, MIGRATE = cl.mem_flags, cl.mem_migration_flags
SOURCE = """
kernel void step(global uint *a, uint n) { a[get_global_id(0)] = a[get_global_id(0)] * 3 + n; }
kernel void mix(global uint *a, global const uint *b) { a[get_global_id(0)] += b[get_global_id(0)] * 5; }
"""
ROW, ROWS = 32, 320  # a row of words is the step of sub-buffers, and 128 rows are worth a kernel on a board


class LineLink(EmuLink):
    """Like a board's, on which kernels do the large fills and copies."""

    slow_transfers = True


@pytest.fixture(scope="module")
def kernels():
    queues = in_process.queues_on([(link(Soc()), "emu") for link in (EmuLink, EmuLink, LineLink)])
    program = build(queues[0], SOURCE)
    yield program.step, program.mix
    for queue in queues:
        in_process.close_device(queue)


class Part:
    """Some rows of a buffer, and of its model."""

    def __init__(self, buffer, model, uses, first, rows):
        self.whole, self.uses, self.rows = buffer, uses, range(first, first + rows)
        self.model, self.offset = model[first : first + rows], 4 * ROW * first
        self.buffer = buffer if rows == ROWS else buffer.get_sub_region(self.offset, self.model.nbytes)

    def meets(self, rows):
        return self.rows.start < rows.stop and rows.start < self.rows.stop


def column(part):
    origins = {"buffer_origin": (20, 0), "host_origin": (0, 0)}
    return {**origins, "region": (4, len(part.rows)), "buffer_pitches": (4 * ROW,), "is_blocking": False}


class Program:
    def __init__(self, kernels, seed):
        self.step_kernel, self.mix_kernel = kernels
        self.context = self.step_kernel.context
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        orders = (0, cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
        self.queues = [cl.CommandQueue(self.context, each, order) for each in self.context.devices for order in orders]
        self.buffers, self.reads, self.gates, self.events = [], [], [], []
        for flags in (F.COPY_HOST_PTR, F.COPY_HOST_PTR | F.ALLOC_HOST_PTR, F.USE_HOST_PTR):
            model = self.noise(ROWS, ROW)
            self.buffers.append((cl.Buffer(self.context, flags, hostbuf=model.copy()), model, []))

    def noise(self, *shape):
        return self.numbers.integers(0, 2**32, shape, np.uint32)

    def parts(self, count):
        """Parts of one size, each of another buffer."""
        rows = self.random.choice([1, 3, 20, 50, 140, ROWS])
        return [
            Part(*each, self.random.randint(0, ROWS - rows), rows) for each in self.random.sample(self.buffers, count)
        ]

    def enqueue(self, command, *arguments, read=None, written=None, **options):
        used = [(part, writes) for part, writes in ((read, False), (written, True)) if part]
        after = [
            event for part, writes in used for rows, wrote, event in part.uses if (writes or wrote) and part.meets(rows)
        ]
        event = command(self.random.choice(self.queues), *arguments, wait_for=after + self.gates, **options)
        for part, writes in used:
            part.uses.append((part.rows, writes, event))
        self.events.append(event)

    def step(self):
        [part], number = self.parts(1), self.noise(1)[0]
        self.enqueue(self.step_kernel, (part.model.size,), None, part.buffer, number, written=part)
        part.model[:] = part.model * 3 + number

    def mix(self):
        a, b = self.parts(2)
        self.enqueue(self.mix_kernel, (a.model.size,), None, a.buffer, b.buffer, read=b, written=a)
        a.model += b.model * 5

    def write(self):
        [part] = self.parts(1)
        part.model[:] = data = self.noise(*part.model.shape)
        self.enqueue(cl.enqueue_copy, part.whole, data, dst_offset=part.offset, is_blocking=False, written=part)

    def fill(self):
        [part], pattern = self.parts(1), self.noise(2)
        self.enqueue(cl.enqueue_fill_buffer, part.buffer, pattern, 8, part.model.nbytes - 8, written=part)
        part.model.reshape(-1, 2)[1:] = pattern

    def copy(self):
        a, b = self.parts(2)
        self.enqueue(cl.enqueue_copy, a.buffer, b.buffer, read=b, written=a)
        a.model[:] = b.model

    def copy_columns(self):
        a, b = self.parts(2)
        width = self.random.choice([1, ROW - 2])
        places = {"src_origin": (4, 0), "dst_origin": (8, 0), "src_pitches": (4 * ROW,), "dst_pitches": (4 * ROW,)}
        self.enqueue(cl.enqueue_copy, a.buffer, b.buffer, region=(4 * width, len(a.rows)), **places, read=b, written=a)
        a.model[:, 2 : 2 + width] = b.model[:, 1 : 1 + width]

    def write_column(self):
        [part] = self.parts(1)
        part.model[:, 5] = data = self.noise(len(part.rows))
        self.enqueue(cl.enqueue_copy, part.buffer, data, **column(part), written=part)

    def read_column(self):
        [part] = self.parts(1)
        self.enqueue(
            cl.enqueue_copy, result := np.empty(len(part.rows), np.uint32), part.buffer, **column(part), read=part
        )
        self.reads.append((result, part.model[:, 5].copy()))

    def read(self, part=None):
        [part] = [part] if part else self.parts(1)
        self.enqueue(cl.enqueue_copy, result := np.empty_like(part.model), part.buffer, is_blocking=False, read=part)
        self.reads.append((result, part.model.copy()))

    def migrate(self):
        [part] = self.parts(1)
        self.enqueue(cl.enqueue_migrate_mem_objects, [part.buffer], self.random.choice([0, MIGRATE.HOST]), read=part)

    def map(self):
        """Maps on one queue, and unmaps on another. Nothing else may use the buffer meanwhile."""
        self.open_gate()
        [part], flags = self.parts(1), cl.map_flags.READ | cl.map_flags.WRITE
        queue, after = self.random.choice(self.queues), [event for *_, event in part.uses]
        mapped, _ = cl.enqueue_map_buffer(queue, part.buffer, flags, 0, part.model.shape, np.uint32, wait_for=after)
        assert np.array_equal(mapped, part.model)
        mapped[:, ::3] = part.model[:, ::3] = self.noise(1)
        mapped.base.release(self.random.choice(self.queues)).wait()

    def open_gate(self):
        while self.gates:
            self.gates.pop().set_status(cl.command_execution_status.COMPLETE)

    def toggle_gate(self):
        """Commands pile up behind a gate, so that launches are sent ahead when it opens."""
        if self.gates:
            self.open_gate()
        else:
            self.gates.append(cl.UserEvent(self.context))


def check(kernels, seed):
    program = Program(kernels, seed)
    names = ["step", "mix"] * 3 + ["write", "fill", "copy", "read", "migrate", "map", "toggle_gate"]
    names += ["copy_columns", "write_column", "read_column"]
    try:
        for _ in range(100):
            getattr(program, program.random.choice(names))()
    finally:
        program.open_gate()
    for each in program.buffers:
        program.read(Part(*each, 0, ROWS))
    cl.wait_for_events(program.events)
    assert [index for index, pair in enumerate(program.reads) if not np.array_equal(*pair)] == []


@pytest.mark.parametrize("seed", range(20))
def test_results_are_those_of_numpy(kernels, seed):
    check(kernels, seed)


@pytest.mark.full
def test_results_are_those_of_numpy_for_many_more_seeds(kernels):
    for seed in range(20, 500):
        check(kernels, seed)
