"""The `serial` link, to a board's whole top level simulated behind a pseudo-terminal."""

import os
import random
import sys
from contextlib import closing

import pytest

from oclfpga.hw.boards import protocol
from oclfpga.hw.simulation.terminal import Terminal
from oclfpga.hw.soc import MEMORY_BASE, Soc
from oclfpga.runtime import on_chip
from oclfpga.runtime.links import channel
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.devices import open_link, parse_device
from oclfpga.runtime.links.serial import SerialLink
from testkit.board import power_up
from testkit.board.noise import Noise
from testkit.board.simulation import SOC, SimulatedBoard, rtl_library
from testkit.command import ROOT, oclfpga

EXAMPLES = ROOT / "examples"


def plugged(**filters):
    return Terminal(SimulatedBoard(rtl_library()), **filters)


def run_example(terminal, name, *arguments):
    return oclfpga("run", "--device", terminal.device, EXAMPLES / f"{name}.py", *arguments)


@pytest.fixture
def terminal():
    with plugged() as terminal:
        yield terminal


@pytest.fixture
def link(terminal):
    with closing(open_link(terminal.device, Soc())) as link:
        yield link


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(channel, "PATIENCE_SECONDS", 0.3)


def test_an_unmodified_example(terminal):
    result = run_example(terminal, "vecadd", "--size", "300")
    assert "300 sums are right" in result.stdout and "oclfpga serial (1 x microblaze-v)" in result.stdout, result.stderr


@pytest.mark.parametrize(
    ("name", "size"),
    [("vecadd", 300), *(pytest.param(*each, marks=pytest.mark.full) for each in [("matmul", 16), ("histogram", 4096)])],
)
def test_an_unmodified_example_with_bytes_dropped_and_corrupted(name, size):
    there, back = Noise(400), Noise(400, seed=1)
    with plugged(to_board=there, from_board=back) as terminal:
        result = run_example(terminal, name, "--size", str(size))
    assert result.returncode == 0, result.stderr
    assert min(there.dropped, there.corrupted, back.dropped, back.corrupted) > 0


def test_unplugging_under_an_example_is_an_error():
    sent = bytearray()

    def unplug_later(data):
        sent.extend(data)
        if len(sent) > 6000:
            terminal.pull_plug()
        return data

    with plugged(to_board=unplug_later) as terminal:
        result = run_example(terminal, "vecadd")
    assert result.returncode == 1 and f"the board on {terminal.port} was unplugged" in result.stderr


def test_memory_at_any_alignment(terminal, link):
    data = random.Random(1).randbytes(3001)
    expected = bytearray(terminal.board.memory[:8192])
    expected[1003:4004], expected[5:7] = data, b"hi"
    link.write(MEMORY_BASE + 1003, memoryview(data))
    link.write(MEMORY_BASE + 5, b"hi")
    link.write(MEMORY_BASE, b"")
    assert link.read(MEMORY_BASE + 1, 4100) == expected[1:4101]
    assert link.read(MEMORY_BASE, 0) == b""
    assert terminal.board.memory[:8192] == expected


def test_a_write_whose_reply_is_lost_is_not_run_again(terminal, link):
    def lose_its_reply(data):
        if not lost and terminal.board.memory[:4] == b"once":
            terminal.board.memory[:4] = b"kept"
            lost.append(data)
        elif 0 < len(lost) < 3:
            lost.append(data)
        else:
            return data
        return b""

    lost = []
    terminal.from_board = lose_its_reply
    link.write(MEMORY_BASE, b"once")
    assert link.read(MEMORY_BASE, 4) == b"kept"
    assert any(lost)


def test_a_long_transfer_can_be_abandoned(terminal, link):
    def abandon(data):
        link.abandon_transfer()
        return data

    terminal.to_board = abandon
    with pytest.raises(LinkError, match="writing to the board was stopped"):
        link.write(MEMORY_BASE, b"x" * (1 << 20))
    assert link.read(MEMORY_BASE, 2) == b"xx" and terminal.board.memory[1 << 19] != ord("x")


def test_the_soc_is_the_boards_own(terminal):
    assert parse_device(terminal.device).soc_for(Soc(cores=7)) == SOC
    result = oclfpga("run", "--device", terminal.device, "--cores", "7", sys.executable)
    assert result.stderr == f"oclfpga: the bitstream on {terminal.device} has cores = 1, and not 7\n"
    result = oclfpga("run", "--device", terminal.device, "--lanes", "8", "true")
    assert result.stderr == f"oclfpga: the bitstream on {terminal.device} has lanes = 0, and not 8\n"


def test_a_bitstream_of_another_version_is_refused(terminal, monkeypatch):
    monkeypatch.setattr(protocol, "VERSION", protocol.VERSION + 1)
    with pytest.raises(LinkError, match="from another version of oclfpga"):
        SerialLink(terminal.port)


def test_hardware_of_an_earlier_revision_is_refused(terminal, monkeypatch):
    monkeypatch.setattr(Soc, "revision", SOC.revision + 1)
    with pytest.raises(LinkError, match="from an older version of oclfpga; run `oclfpga synth` again"):
        SerialLink(terminal.port)


def test_memory_that_loses_a_bit_is_refused(terminal):
    def stuck_high(data):
        terminal.board.memory[1 << 10] |= 0xFF
        return data

    terminal.from_board = stuck_high
    with pytest.raises(LinkError, match="does not keep what is written"):
        SerialLink(terminal.port)


def test_the_reset_button_is_noticed(terminal, link):
    terminal.press_reset()
    for _ in range(2):
        with pytest.raises(LinkError, match="was reset"):
            link.read(MEMORY_BASE, 4)


def test_a_board_that_goes_silent(terminal, link, impatient):
    terminal.from_board = lambda _: b""
    with pytest.raises(LinkError, match="has stopped answering"):
        link.write(MEMORY_BASE, bytes(1 << 20))


def test_a_line_that_passes_only_the_shortest_frames(terminal, link):
    terminal.to_board = lambda data: data.replace(b"\xa5", b"")
    with pytest.raises(LinkError, match="damages too many bytes"):
        link.write(MEMORY_BASE, b"\xa5" * 600)


@pytest.mark.parametrize("answer", [lambda _: b"", lambda _: b"login: \x7e"])
def test_a_port_with_no_board(terminal, impatient, answer):
    terminal.from_board = answer
    with pytest.raises(LinkError, match=f"no board answers on {terminal.port} at 115200 baud"):
        SerialLink(f"{terminal.port}@115200")


def test_a_port_in_use(terminal, link):
    with pytest.raises(LinkError, match="another program is using it"):
        SerialLink(terminal.port)


def test_the_next_program_finds_the_board_after_a_cut_off_transfer(terminal):
    port = os.open(terminal.port, os.O_WRONLY | os.O_NOCTTY)
    os.write(port, protocol.frame(protocol.Request(protocol.Operation.READ_MEMORY, 0, 500).body(0, 0)) + b"\x01\x7d")
    os.close(port)
    assert parse_device(terminal.device).soc_for(Soc()) == SOC


@pytest.mark.parametrize(
    ("name", "reason"), [("absent", "No such file or directory"), ("file", "it is not a serial port")]
)
def test_what_is_no_port(tmp_path, name, reason):
    (tmp_path / "file").touch()
    result = oclfpga("run", "--device", f"serial:{tmp_path / name}", sys.executable)
    assert result.returncode == 1 and result.stderr.startswith(f"oclfpga: cannot open {tmp_path / name}: {reason}")


def test_a_program_starts_at_power_up_and_the_console_shows_its_output(tmp_path):
    image = on_chip.images(power_up.compile_squares(tmp_path), SOC)[0].data
    board = SimulatedBoard(rtl_library(image=image))
    power_up.run_to_the_end(board)
    with Terminal(board) as terminal:
        result = oclfpga("console", terminal.port)
    assert (result.stdout, result.returncode) == (power_up.OUTPUT, power_up.STATUS), result.stderr


def test_the_console_needs_such_a_program(terminal):
    assert "has no program that starts at power-up" in oclfpga("console", terminal.port).stderr
