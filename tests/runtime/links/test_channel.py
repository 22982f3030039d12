"""Retries, against a model of a board behind a wire that does its worst."""

import random

import pytest

from oclfpga.hw.boards.protocol import WRITES_MODULUS, Operation, Reply, Request
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.channel import PROBE, Channel, Wire


class Worst(Wire):
    """Loses frames both ways. Unless it keeps order, it also repeats them, and holds them for any length of time."""

    place, when_no_board, when_restarted, when_too_lossy = "", "", "restarted", "too lossy"
    tag_modulus, most_frames, most_bytes, first_wait_seconds = 1 << 32, 8, 16, 1

    def __init__(self, rng, keeps_order):
        self.fewest_bytes = 4 if keeps_order else self.most_bytes
        self.rng, self.keeps_order = rng, keeps_order
        self.memory, self.writes, self.log = bytearray(256), WRITES_MODULUS - 20, bytearray()
        self.there, self.back = [], []

    def send(self, request, tag, writes_before):
        self.there.append((request, tag % self.tag_modulus, writes_before % WRITES_MODULUS))

    def receive(self, timeout):
        self.back += [self.answer(*frame) for frame in self.arrivals(self.there)]
        return list(self.arrivals(self.back)) or None

    def arrivals(self, frames):
        for _ in range(self.rng.randint(0, len(frames))):
            index = 0 if self.keeps_order else self.rng.choice([0, -1, self.rng.randrange(len(frames))])
            frame = frames[index] if not self.keeps_order and self.rng.random() < 0.2 else frames.pop(index)
            if self.rng.random() > 0.1:
                yield frame

    def answer(self, request, tag, writes_before):
        place, data = slice(request.address, request.address + request.size), b""
        if writes_before == self.writes and request.is_write:
            self.memory[place] = request.data
            self.log += request.data
            self.writes = (self.writes + 1) % WRITES_MODULUS
        elif writes_before == self.writes:
            data = bytes(self.memory[place])
        return Reply(tag, self.writes, data)

    def close(self):
        pass


def connected(seed, keeps_order):
    wire = Worst(random.Random(seed), keeps_order)
    channel = Channel(wire)
    channel.ask(PROBE, 0)
    return wire, channel


def some_write(rng):
    return Request(Operation.WRITE_MEMORY, rng.randrange(100), data=rng.randbytes(rng.randrange(150)))


@pytest.mark.parametrize("keeps_order", [False, True])
def test_every_byte_is_written_once_and_in_order(keeps_order):
    for seed in range(100):
        wire, channel = connected(seed, keeps_order)
        expected, log = bytearray(256), b""
        for _ in range(10):
            writes = [some_write(wire.rng) for _ in range(wire.rng.randrange(3))]
            for _, address, _, data in writes:
                expected[address : address + len(data)] = data
                log += data
            moved = []
            assert channel.exchange([*writes, Request(Operation.READ_MEMORY, 1, 255)], moved.append) == expected[1:]
            assert wire.log == log and sum(moved) == 255 + sum(write.size for write in writes)


@pytest.mark.parametrize("keeps_order", [False, True])
def test_an_abandoned_write_leaves_no_frame_that_could_still_run(keeps_order):
    def abandon(_):
        raise LinkError("abandoned")

    for seed in range(200):
        wire, channel = connected(seed, keeps_order)
        data = wire.rng.randbytes(256)
        with pytest.raises(LinkError, match="abandoned"):
            channel.exchange([Request(Operation.WRITE_MEMORY, 0, data=data)], abandon)
        done = len(wire.log)
        channel.exchange([Request(Operation.WRITE_MEMORY, 0, data=bytes(256))])
        assert done < 256 and wire.log == data[:done] + bytes(256)
