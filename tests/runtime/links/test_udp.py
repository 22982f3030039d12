"""The `udp` link, to a Colorlight i9's whole top level simulated behind a loopback port."""

import os
import random
import signal
import socket
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from oclfpga.backend.image.build import build
from oclfpga.hw.boards import keys
from oclfpga.hw.simulation.network import LOOPBACK, unharmed
from oclfpga.hw.soc import MEMORY_BASE, Soc
from oclfpga.runtime.driver.driver import Driver, Launch
from oclfpga.runtime.links import channel, udp
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.devices import open_link, parse_device, parse_devices, require_distinct
from oclfpga.runtime.links.udp import UdpLink
from testkit.board.ethernet import BOARD, SOC, BadNetwork, plugged
from testkit.command import ROOT, oclfpga

pytestmark = pytest.mark.usefixtures("own_keys")


def run_example(port, name, *arguments):
    return oclfpga("run", "--device", port.device, ROOT / "examples" / f"{name}.py", *arguments)


@pytest.fixture
def port():
    with plugged() as port:
        yield port


@pytest.fixture
def link(port):
    with closing(open_link(port.device, Soc())) as link:
        yield link


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(channel, "PATIENCE_SECONDS", 0.3)


@pytest.mark.parametrize(
    ("name", "arguments", "soc"),
    [
        ("vecadd", ["--size", "3000"], SOC),
        *(
            pytest.param(name, arguments, BOARD.with_memory(BOARD.soc), marks=pytest.mark.full, id=f"{name}-lanes")
            for name, *arguments in [
                ("vecadd", "--size", "20000"),
                ("matmul", "--size", "32"),
                ("histogram", "--size", "20000"),
                ("reduce", "--size", "20000"),
                ("aes", "--size", "4096"),
                ("mandelbrot", "--size", "32", "--output", os.devnull),
            ]
        ),
    ],
)
def test_an_unmodified_example_on_a_bad_network(name, arguments, soc):
    there, back = BadNetwork(25), BadNetwork(25, seed=1)
    with plugged(soc, to_board=there, from_board=back) as port:
        result = run_example(port, name, *arguments)
    assert result.returncode == 0 and f"oclfpga udp ({soc.summary})" in result.stdout, result.stderr
    assert min(network.done[harm] for network in (there, back) for harm in BadNetwork.HARMS) > 0


@pytest.mark.parametrize("rounds", [12, pytest.param(300, marks=pytest.mark.full)])
def test_no_late_packet_overwrites_newer_data(port, link, rounds):
    """The writes overlap, and a copy of any may come up to 200 packets late."""
    rng, expected = random.Random(0), bytearray(port.board.memory[:16384])
    port.to_board, port.from_board = BadNetwork(15), BadNetwork(15, seed=1)
    for _ in range(rounds):
        for size in (9000, 3, 700):
            at, data = rng.randrange(4096), rng.randbytes(rng.randrange(size))
            expected[at : at + len(data)] = data
            link.write(MEMORY_BASE + at, data)
        start = rng.randrange(100)
        assert link.read(MEMORY_BASE + start, len(expected) - start) == expected[start:]
    assert port.board.memory[: len(expected)] == expected


@pytest.mark.parametrize("mhz", [50, *(pytest.param(mhz, marks=pytest.mark.full) for mhz in (40, 70))])
def test_transfers_share_the_memory_with_a_kernel_that_writes_single_bytes(mhz):
    soc, size = replace(SOC, clock_mhz=mhz), 60_000
    built = build(b"kernel void k(global uchar *a) { a[get_global_id(0) * 5] += 1; }", "k.cl", "", soc)
    first, second = np.random.default_rng(0).integers(0, 256, (2, size), np.uint8)
    with plugged(soc) as port, closing(Driver(UdpLink(port.place))) as driver:
        changed, moved = driver.allocate(size), driver.allocate(size)
        driver.write(changed, first.tobytes())
        driver.submit(Launch(built, built.kernel("k"), [changed], (size // 5,), (100,)))
        driver.write(moved, second.tobytes())
        assert driver.read(moved, size) == second.tobytes()
        assert driver.wait(600).fault is None
        first[::5] += 1
        assert driver.read(changed, size) == first.tobytes()


def test_stopping_the_board_under_an_example_is_an_error():
    sent = []

    def stop_later(datagram):
        sent.append(datagram)
        if sum(map(len, sent)) > 30_000:
            port.pull_plug()
        return [datagram]

    with plugged(to_board=stop_later) as port:
        result = run_example(port, "vecadd")
    assert result.returncode == 1 and f"the board on {port.place} has stopped" in result.stderr


def test_a_board_that_goes_silent(port, link, impatient):
    port.from_board = lambda _: []
    with pytest.raises(LinkError, match="has stopped answering"):
        link.write(MEMORY_BASE, bytes(1 << 20))


def test_a_network_that_passes_only_short_packets(port, link):
    port.to_board = lambda datagram: [datagram] * (len(datagram) < 1000)
    with pytest.raises(LinkError, match="loses too many packets"):
        link.write(MEMORY_BASE, bytes(5000))


def test_a_reset_is_noticed(port, link):
    port.press_reset()
    for _ in range(2):
        with pytest.raises(LinkError, match="was reset"):
            link.read(MEMORY_BASE, 4)


def test_a_second_program_is_told_that_the_board_is_in_use(port, link):
    link.write(MEMORY_BASE, b"mine" * 200)
    result = run_example(port, "vecadd")
    assert (result.returncode, result.stderr) == (
        1,
        f"oclfpga: the board on {port.place} is in use by another program\n",
    )
    assert link.read(MEMORY_BASE, 800) == b"mine" * 200


def test_a_board_is_free_once_it_is_closed(port, link, monkeypatch):
    monkeypatch.setattr(udp, "LEASE_SECONDS", 1e4)
    link.close()
    assert parse_device(port.device).soc_for(Soc(cores=7)) == SOC


def test_a_stopped_program_loses_the_board_and_cannot_write_to_it(port, monkeypatch):
    monkeypatch.setattr(udp, "LEASE_SECONDS", 0.5)
    program = f"""
from oclfpga.runtime.links.udp import UdpLink
link = UdpLink({port.place!r})
input("ready\\n")
link.write({MEMORY_BASE}, b"stale" * 1000)"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], text=True, **pipes) as first:
        assert first.stdout.readline() == "ready\n"
        first.send_signal(signal.SIGSTOP)
        os.waitpid(first.pid, os.WUNTRACED)
        try:
            second = UdpLink(port.place)
            second.write(MEMORY_BASE, b"fresh" * 1000)
        finally:
            first.send_signal(signal.SIGCONT)
        assert "another program took it" in first.communicate("\n")[1]
    with closing(second):
        assert second.read(MEMORY_BASE, 5000) == b"fresh" * 1000


def test_a_wrong_key_gets_no_answer(port, impatient):
    answers, before = [], bytes(port.board.memory)
    port.from_board = lambda datagram: answers.append(datagram) or unharmed(datagram)
    keys.key_file(LOOPBACK).unlink()
    keys.ensure_key(LOOPBACK)
    with pytest.raises(LinkError, match=f"no board answers on {port.place}.* this user's key"):
        UdpLink(port.place)
    assert not answers and port.board.memory == before


def test_a_key_is_random_private_and_never_replaced():
    key = keys.ensure_key("127.0.0.2")
    assert keys.ensure_key("127.0.0.2") == key != keys.ensure_key("127.0.0.3")
    assert stat.S_IMODE(keys.key_file("127.0.0.2").stat().st_mode) == 0o600
    keys.key_file("127.0.0.2").write_bytes(b'\xef\xbb\xbfversion = 1\r\nkey = "000102030405060f"\r\n')
    assert keys.ensure_key("127.0.0.2") == bytes([0, 1, 2, 3, 4, 5, 6, 15])


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "No such file"), ('version = 1\nkey = "x"', "key must be"), ("version = 2", "version is 2")],
)
def test_with_no_key_nothing_is_sent(text, cause):
    keys.ensure_key(LOOPBACK)
    keys.key_file(LOOPBACK).write_text(text) if text else keys.key_file(LOOPBACK).unlink()
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind((LOOPBACK, 0))
        with pytest.raises(LinkError, match=f"no key for a board at {LOOPBACK}.*{LOOPBACK}.toml: {cause}"):
            UdpLink(f"{LOOPBACK}:{listener.getsockname()[1]}")
        with pytest.raises(BlockingIOError):
            listener.recv(1, socket.MSG_DONTWAIT)


@pytest.mark.parametrize("place", ["127.0.0.1:0", "127.0.0.1:65536", "127.0.0.1:", ":5", "::1", "127.0.0.1:x"])
def test_what_is_no_place(place):
    with pytest.raises(LinkError, match="must be udp:HOST or udp:HOST:PORT"):
        UdpLink(place)


def test_one_board_cannot_be_named_twice():
    with pytest.raises(LinkError, match="are the same board"):
        require_distinct(parse_devices("udp:127.0.0.1+udp:127.0.0.1:20291"))
