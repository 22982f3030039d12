"""The UDP bridge and LiteEth in the Colorlight i9's whole top level, frame by frame."""

import random
import zlib
from contextlib import closing

import pytest

from oclfpga.hw.boards import datagrams, protocol
from oclfpga.hw.boards.datagrams import CHUNK_BYTES, checked
from oclfpga.hw.boards.protocol import Operation, Request
from oclfpga.hw.registers import ControlRegister
from oclfpga.hw.simulation.network import unharmed
from oclfpga.runtime import on_chip
from testkit.board import ethernet, power_up
from testkit.board.ethernet import SOC, BadNetwork

KEY = b"12345678"
PROBE = Request(Operation.READ_DESCRIPTION, 0)


def datagram(request, writes_before, key=KEY):
    return datagrams.encode(request, key, 0, writes_before)


def write(address, data, writes_before, key=KEY):
    return datagram(Request(Operation.WRITE_MEMORY, address, data=data), writes_before, key)


def read(address, length, writes_before, operation=Operation.READ_MEMORY):
    return datagram(Request(operation, address, length), writes_before)


def talk(cable, *sent):
    """The replies that come before the cable goes quiet."""
    for each in sent:
        cable.send(5000, each)
    received = []
    while (more := cable.run(700)) or cable.board.unsent:
        received += more
    received += cable.run(1400)
    assert all(port == 5000 for port, _ in received)
    return [datagrams.decode(each) for _, each in received]


def state(cable):
    [reply] = talk(cable, datagram(PROBE, -1))
    return reply.writes, reply.use


def claim(cable, count=0):
    claiming = datagram(Request(Operation.CLAIM, count, 1), state(cable)[0])
    assert [reply.writes for reply in talk(cable, claiming)] == [count]
    return claiming


@pytest.fixture
def cable():
    cable = ethernet.adapter(KEY)
    with closing(cable.board):
        cable.run(11_000)
        claim(cable)
        yield cable


def test_datagrams_are_as_the_docs_say(cable):
    body = KEY + bytes.fromhex("04030201 00000000 06100000 0300 01 00") + bytes(6) + b"abc" + bytes(7)
    assert datagrams.encode(Request(1, 0x1006, data=b"abc"), KEY, 0x01020304, 0) == checked(body)
    cable.send(5000, checked(body))
    cable.send(5001, checked(KEY + bytes.fromhex("07000000 01000000 06100000 0300 00 00")))
    replies = cable.run(2000)
    around = bytes(cable.board.memory[0x1000:0x1010])
    bodies = [
        bytes.fromhex("04030201 01000000 0300 0300 0600 0000"),
        bytes.fromhex("07000000 01000000 0500 0300 0600 0000") + around,
    ]
    assert replies == [(5000 + n, body + zlib.crc32(body).to_bytes(4, "little")) for n, body in enumerate(bodies)]
    assert around[6:9] == b"abc"


def test_every_alignment_and_length_leaves_its_neighbours(cable):
    rng = random.Random(0)
    sizes = [*range(1, 18), 63, 64, 65, CHUNK_BYTES - 8]
    places = [(2048 * n + 1000 + 48 * (n % 3) + n % 8, sizes[n // 8 % len(sizes)]) for n in range(8 * len(sizes))]
    expected = bytearray(cable.board.memory[: 1 << 19])
    for count, (address, length) in enumerate(places):
        expected[address : address + length] = data = rng.randbytes(length)
        replies = talk(cable, write(address, data, count), read(address, length, count + 1))
        assert [(reply.writes, reply.data) for reply in replies] == [(count + 1, b""), (count + 1, data)]
    assert cable.board.memory[: 1 << 19] == expected


def test_registers_and_the_description(cable):
    text = protocol.description(SOC, starts_at_power_up=False)
    replies = talk(
        cable,
        read(ControlRegister.IDENTITY, 4, 0, Operation.READ_REGISTER),
        read(3, len(text) - 3, 0, Operation.READ_DESCRIPTION),
    )
    assert [reply.data for reply in replies] == [SOC.identity.to_bytes(4, "little"), text[3:]]


def test_a_write_runs_once_and_in_its_turn(cable):
    first, second = write(0, b"one", 0), write(0, b"two", 1)
    before = bytes(cable.board.memory[:3])
    assert [(reply.writes, reply.data) for reply in talk(cable, second, read(0, 3, 1))] == [(0, b"")] * 2
    assert cable.board.memory[:3] == before
    assert [reply.writes for reply in talk(cable, first, first, second, first)] == [1, 1, 2, 2]
    assert cable.board.memory[:3] == b"two"


def test_nothing_from_before_a_claim_or_a_reset_runs_after_it(cable):
    old = [claim(cable, 77), write(0, b"old", 77), write(0, b"old", 78)]
    talk(cable, old[1])
    claim(cable, 1 << 31)
    talk(cable, write(0, b"new", 1 << 31))
    assert {reply.writes for reply in talk(cable, *old)} == {(1 << 31) + 1}

    old = [claim(cable, 99), *(write(0, b"old", 99 + n) for n in range(48))]
    cable.board.press_reset()
    cable.run(11_000)
    assert [reply.use & 1 for reply in talk(cable, *old)] == [0] * len(old)
    assert cable.board.memory[:3] == b"new"


def test_a_wrong_key_changes_nothing_and_gets_no_answer(cable):
    before = bytes(cable.board.memory), state(cable)
    wrong = [(int.from_bytes(KEY) ^ 1 << bit).to_bytes(8) for bit in range(64)]
    requests = [
        Request(Operation.WRITE_MEMORY, 0, data=b"intruder"),
        Request(Operation.READ_MEMORY, 0, 8),
        Request(Operation.CLAIM, 5, 0),
        Request(Operation.KEEP_ALIVE, 0),
        protocol.register_write(ControlRegister.RUN, 1),
    ]
    for key in [*wrong, bytes(8)]:
        assert talk(cable, *(datagram(request, 0, key) for request in requests)) == []
    assert (cable.board.memory, state(cable)) == before
    assert talk(cable, read(ControlRegister.RUN, 4, 0, Operation.READ_REGISTER))[0].data == bytes(4)


def test_a_keep_alive_shows_but_has_no_answer(cable):
    writes, use = state(cable)
    assert talk(cable, datagram(Request(Operation.KEEP_ALIVE, 0), 0)) == []
    assert state(cable) == (writes, use + 2) and use & 1


def test_a_datagram_that_finds_no_room_is_dropped_whole(cable):
    """Long replies hold the bridge up, so most of the writes behind them overflow its queue."""
    data = [bytes([n]) * CHUNK_BYTES for n in range(8)]
    before = bytes(cable.board.memory[: 8 * CHUNK_BYTES])
    writes = [write(n * CHUNK_BYTES, each, n) for n, each in enumerate(data)]
    ran = talk(cable, *[read(0, CHUNK_BYTES, 0)] * 12, *writes)[-1].writes
    assert 0 < ran < 8
    assert cable.board.memory[: 8 * CHUNK_BYTES] == b"".join(data[:ran]) + before[ran * CHUNK_BYTES :]


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.full)])
def test_damaged_datagrams_change_nothing(cable, count):
    rng, before = random.Random(0), bytes(cable.board.memory)
    damage = BadNetwork(2, harms=("corrupted", "cut"))
    for _ in range(count // 20):
        sent = [write(rng.randrange(4096), rng.randbytes(rng.randrange(1, 40)), 0) for _ in range(20)]
        assert talk(cable, *(damage(each)[0] for each in sent)) == []
    assert cable.board.memory == before
    assert talk(cable, read(0, 8, 0))[0].data == before[:8]


@pytest.mark.parametrize("count", [100, pytest.param(5_000, marks=pytest.mark.full)])
def test_nonsense_with_the_key_and_a_right_checksum_never_stops_the_bridge(cable, count):
    rng, writes = random.Random(0), 0
    for _ in range(count):
        length = rng.choice([0, rng.randrange(20), rng.randrange(3000)])
        request = Request(rng.randrange(9), rng.getrandbits(32), length, rng.randbytes(rng.randrange(20)))
        body = datagram(request, writes)[:-4]
        replies = talk(cable, checked(body[: rng.choice([None, rng.randrange(len(body))])]), datagram(PROBE, 0))
        assert 1 <= len(replies) <= 2
        writes = replies[-1].writes


@pytest.mark.parametrize("count", [400, pytest.param(20_000, marks=pytest.mark.full)])
def test_damage_on_the_cable_never_stops_the_board(cable, count):
    """The harm is to whole frames, so it reaches the preamble and LiteEth's headers too."""
    rng = random.Random(0)
    for seed in range(count // 20):
        cable.to_board = BadNetwork(3, seed, harms=("corrupted", "cut"))
        for _ in range(20):
            cable.send(5000, write(0, rng.randbytes(rng.randrange(1, 100)), -1))
        cable.run(2500)
        cable.to_board = unharmed
        assert talk(cable, *[datagram(PROBE, -1)] * 3)[-1].writes == 0


@pytest.mark.full
def test_a_program_in_block_ram_starts_at_power_up(tmp_path):
    image = on_chip.images(power_up.compile_squares(tmp_path), SOC)[0].data
    cable = ethernet.adapter(KEY, image=image)
    with closing(cable.board):
        assert cable.run(1_000_000) == []
        claim(cable)
        assert talk(cable, read(ControlRegister.INTERRUPT, 4, 0, Operation.READ_REGISTER))[0].data[0] == 1
        assert power_up.OUTPUT.encode() in cable.board.memory[: 1 << 15]
