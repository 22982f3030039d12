"""How fast PyOpenCL's buffers cross Ethernet: on a simulated Colorlight i9, and on this computer against a stand-in."""

import multiprocessing
import socket
import time
from collections import deque
from contextlib import closing

import numpy as np
import pyopencl as cl

from oclfpga.hw.boards import datagrams, keys, protocol
from oclfpga.hw.boards.loader import load_board
from oclfpga.hw.boards.protocol import Operation
from oclfpga.hw.registers import BEAT_BYTES
from oclfpga.hw.simulation.board import SimulatedBoard, board_library
from oclfpga.hw.simulation.network import LOOPBACK, Adapter
from oclfpga.hw.soc import KIB, MIB, Soc
from oclfpga.runtime.in_process import close_device, queue_on
from oclfpga.runtime.links.bridge import BridgeLink
from oclfpga.runtime.links.channel import Channel
from oclfpga.runtime.links.udp import DatagramWire, UdpLink, claim

from .tables import Table, figure, print_table

BOARD = load_board("colorlight-i9")
SOC = BOARD.with_memory(Soc(cores=1))  # its cores play no part
SIZES = {"4 KiB": 4 * KIB, "a 320 x 240 frame of bytes": 320 * 240, "1 MiB": MIB}
ROUND_TRIP_SECONDS = 200e-6


class DelayedCable(DatagramWire):
    """A wire to a simulated board, whose time passes only while the link waits. The PC itself takes none."""

    KEY, STEP = bytes(datagrams.KEY_BYTES), 100

    def __init__(self):
        super().__init__("a simulated cable")
        self._adapter = Adapter(SimulatedBoard(board_library(BOARD, SOC), BOARD, SOC), BOARD.ethernet, self.KEY)
        self._cycle, self._there, self._back = 0, deque(), deque()

    def seconds(self):
        return self._cycle / SOC.clock_mhz / 1e6

    def send(self, request, tag, writes_before):
        datagram = datagrams.encode(request, self.KEY, tag, writes_before)
        self._there.append((self.seconds() + ROUND_TRIP_SECONDS / 2, datagram))

    def receive(self, timeout):
        end = self.seconds() + timeout
        while self.seconds() < end:
            for datagram in self._due(self._there):
                self._adapter.send(datagrams.PORT, datagram)
            self._cycle += self.STEP
            self._back += ((self.seconds() + ROUND_TRIP_SECONDS / 2, each) for _, each in self._adapter.run(self.STEP))
            if replies := list(map(datagrams.decode, self._due(self._back))):
                return replies
        return None

    def close(self):
        self._adapter.board.close()

    def _due(self, packets):
        while packets and packets[0][0] <= self.seconds():
            yield packets.popleft()[1]


def rates(queue, size, clock, repeats=1):
    """MB/s to the board and from it, by `clock`. What comes back is checked."""
    data, back = np.random.default_rng(0).integers(0, 256, size, np.uint8), np.empty(size, np.uint8)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size)
    cl.enqueue_copy(queue, back[:1], buffer)  # gives it its place
    result = []
    for target, source in ((buffer, data), (back, buffer)):
        start = clock()
        for _ in range(repeats):
            cl.enqueue_copy(queue, target, source)
        result.append(repeats * size / (clock() - start) / 1e6)
    assert (back == data).all()
    buffer.release()
    return result


def simulated_rates(sizes):
    cable = DelayedCable()
    channel = Channel(cable)
    claim(channel, cable.place)
    queue = queue_on(BridgeLink(channel, cable.place), "udp")
    try:
        return [rates(queue, size, cable.seconds) for size in sizes]
    finally:
        close_device(queue)


def stand_in(port):
    """Answers as a board does, but runs nothing and checks nothing. Its registers read as zero."""
    memory, writes, use = bytearray(SOC.memory_bytes), 0, 0
    sources = {Operation.READ_MEMORY: memory, Operation.READ_REGISTER: bytes(8 * KIB)}
    sources[Operation.READ_DESCRIPTION] = protocol.description(SOC, starts_at_power_up=False)
    while True:
        datagram, peer = port.recvfrom(2 * KIB)
        _, tag, writes_before, address, length, operation = datagrams.REQUEST.unpack_from(datagram)
        data = b""
        if operation == Operation.KEEP_ALIVE:
            continue
        if writes_before != writes:
            pass
        elif operation in sources:
            data = sources[operation][address : address + length]
        elif operation == Operation.CLAIM:
            writes, use = address, length
        else:
            writes = (writes + 1) % protocol.WRITES_MODULUS
            if operation == Operation.WRITE_MEMORY:
                start = datagrams.REQUEST.size + address % BEAT_BYTES
                memory[address : address + length] = datagram[start : start + length]
        port.sendto(datagrams.checked(datagrams.REPLY.pack(tag, writes, use, length, 0) + data), peer)


def in_simulated_time() -> Table:
    yield "buffer", "to the board, MB/s", "from the board, MB/s"
    for name, each in zip(SIZES, simulated_rates(SIZES.values()), strict=True):
        yield name, *map(figure, each)


def on_this_computer() -> Table:
    """CPU time leaves out the stand-in's own, and is the steadier figure on a busy machine."""
    yield "buffer", "to, by the clock", "from, by the clock", "to, by CPU time", "from, by CPU time"
    keys.ensure_key(LOOPBACK)
    with closing(socket.socket(type=socket.SOCK_DGRAM)) as port:
        port.bind((LOOPBACK, 0))
        board = multiprocessing.Process(target=stand_in, args=(port,), daemon=True)
        board.start()
        queue = queue_on(UdpLink(f"{LOOPBACK}:{port.getsockname()[1]}"), "udp")
        for name, size in SIZES.items():
            repeats = min(32 * MIB // size, 1000)
            clocks = (time.perf_counter, time.process_time)
            yield name, *(figure(rate) for clock in clocks for rate in rates(queue, size, clock, repeats))
        close_device(queue)
        board.terminate()


if __name__ == "__main__":
    print_table("Against a stand-in, in MB/s", on_this_computer())
    print_table(f"Simulated, with a round trip of {ROUND_TRIP_SECONDS * 1e6:g} us", in_simulated_time())
