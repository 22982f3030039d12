"""The serial link, to a stand-in for the bridge that damages some replies before it adds their checksum."""

import struct
import time
from collections import defaultdict
from contextlib import closing

from oclfpga.hw.boards import protocol
from oclfpga.hw.boards.protocol import Operation
from oclfpga.hw.simulation.terminal import Terminal
from oclfpga.hw.soc import MEMORY_BASE, Soc
from oclfpga.runtime.links.serial import SerialLink

from . import damage

_REQUEST = struct.Struct("<BIH")  # operation, address and length, after the tag and count that a reply also has


class _Bridge:
    """What `Terminal` needs of a board. Its registers read as zero."""

    unsent = 0

    def __init__(self, chooser):
        self._chooser, self._chance = chooser, chooser.choice((0.003, 0.03, 0.3))
        self._requests, self._replies = protocol.ReplyReader(), b""
        self._writes, self._memory = 0, defaultdict(int)
        self._description = protocol.description(Soc(), starts_at_power_up=False)
        if chooser.random() < 0.3:
            self._description = damage.in_bytes(self._description, chooser)

    def send(self, data):
        for tag, writes_before, request, _ in self._requests.feed(data):
            answer = self._answer(request) if writes_before == self._writes else b""
            body = struct.pack("<HI", tag, self._writes) + answer
            damaged = self._chooser.random() < self._chance
            self._replies += protocol.frame(damage.in_bytes(body, self._chooser) if damaged else body)

    def _answer(self, request):
        (operation, address, length), data = _REQUEST.unpack_from(request), request[_REQUEST.size :]
        self._writes += operation & 1
        match operation:
            case Operation.WRITE_MEMORY:
                self._memory.update(enumerate(data, address))
            case Operation.READ_MEMORY:
                return bytes(self._memory[address + n] for n in range(length))
            case Operation.READ_DESCRIPTION:
                return self._description[address : address + length].ljust(length, b"\0")
        return bytes(length)

    def run(self, _cycles):
        replies, self._replies = self._replies, b""
        time.sleep(0 if replies else 0.0005)
        return replies

    def close(self):
        pass


def serial_replies(chooser):
    with Terminal(_Bridge(chooser)) as terminal, closing(SerialLink(terminal.port)) as link:
        link.write(MEMORY_BASE, bytes(1500))
        link.start()
        link.wait(0)
        assert len(link.read(MEMORY_BASE + 1, 700)) == 700
