"""The `litex` link, through LiteX's own server, to a LiteX SoC under Verilator."""

import random
import signal
import socket
import struct
import sys
import threading
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

import pytest

from oclfpga.hw.boards import protocol
from oclfpga.hw.litex import window
from oclfpga.hw.litex.sources import core_files
from oclfpga.hw.registers import ControlRegister
from oclfpga.hw.soc import MEMORY_BASE, Soc
from oclfpga.runtime.in_process import close_device, queue_on
from oclfpga.runtime.links import litex_channel, litex_server
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.devices import open_link, parse_device
from testkit.command import ROOT, oclfpga
from testkit.hardware import stress
from testkit.litex import design
from testkit.litex.board import LOOPBACK, Board, free_port

EXAMPLES = ROOT / "examples"
STATUS = window.DEFAULT_ORIGIN + window.offset_of(window.Read.HEADER, window.Header.STATUS)
TAKES_THE_CORE = "import pyopencl as cl; queue = cl.CommandQueue(cl.create_some_context(False))"


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


@pytest.fixture(scope="module")
def board():
    with closing(Board()) as board:
        yield board


@pytest.fixture(scope="module")
def server(board):
    with board.server() as server:
        yield server


@pytest.fixture
def link(server):
    with closing(open_link(server.device, Soc())) as link:
        yield link


@pytest.fixture
def udp_server(board):
    """A server of its own, after which the board is as new whatever became of the program."""
    with board.server("udp") as server:
        yield server
    board.network = lambda packet: [packet]
    board.press_reset()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(litex_server, "PATIENCE_SECONDS", 0.5)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("vecadd", 300),
        full("vecadd", 16384),
        full("matmul", 48),
        full("histogram", 32768),
        full("reduce", 16384),
        full("aes", 4096),
        full("mandelbrot", 96),
    ],
)
def test_an_unmodified_example(server, tmp_path, name, size):
    result = oclfpga("run", "--device", server.device, EXAMPLES / f"{name}.py", "--size", str(size), cwd=tmp_path)
    assert result.returncode == 0 and "oclfpga litex (4 x microblaze-v)" in result.stdout, result.stderr


@pytest.mark.full
def test_examples_on_a_core_with_lanes():
    soc = replace(design.SOC, cores=1, lanes=8, dcache_bytes=65536, stack_bytes=16384)  # the worked example's
    with closing(Board(partial(core_files, soc, design.PORT_BITS, design.OFFSET))) as board, board.server() as server:
        for name, size in [("vecadd", "2000"), ("matmul", "32")]:
            result = oclfpga("run", "--device", server.device, EXAMPLES / f"{name}.py", "--size", size)
            assert result.returncode == 0 and "8 lanes" in result.stdout, result.stderr


@pytest.mark.full
def test_a_host_program_on_the_chip(server, tmp_path):
    design.SOC.save(soc := tmp_path / "soc.toml")
    sources = [EXAMPLES / "c" / "statistics.cl", "--host", EXAMPLES / "c" / "statistics.c"]
    assert oclfpga("compile", *sources, "--soc", soc, "-o", tmp_path / "program").returncode == 0
    result = oclfpga("run", "--device", server.device, tmp_path / "program")
    assert result.returncode == 0 and result.stdout, result.stderr


@pytest.mark.parametrize("scale", [2, full(30)])
@pytest.mark.parametrize("check", stress.CHECKS)
def test_cores_that_share_lines_words_and_locks(link, check, scale):
    queue = queue_on(link, "litex")
    try:
        check(queue, scale)
    finally:
        close_device(queue)


def check_random_writes(link, count, longest):
    chooser = random.Random(1)
    expected = bytearray(link.read(MEMORY_BASE, 2 * longest))
    for _ in range(count):
        data, offset = chooser.randbytes(chooser.randrange(chooser.choice([9, longest]))), chooser.randrange(longest)
        link.write(MEMORY_BASE + offset, memoryview(data))
        expected[offset : offset + len(data)] = data
        offset, size = chooser.randrange(longest), chooser.randrange(9)
        assert link.read(MEMORY_BASE + offset, size) == expected[offset : offset + size]
    assert link.read(MEMORY_BASE + 1, len(expected) - 2) == expected[1:-1]


def test_memory_at_any_alignment(link):
    check_random_writes(link, 40, 5000)  # enough for the turn to wrap


def test_its_memory_is_the_end_of_the_dram(server, link):
    """LiteX's own path to the DRAM is the witness."""
    first = design.MAIN_RAM + design.OFFSET
    link.write(MEMORY_BASE, b"head")
    link.write(MEMORY_BASE + design.SOC.memory_bytes - 4, b"tail")
    link.read_register(ControlRegister.RUN)
    with closing(litex_server.Server(LOOPBACK, server.port)) as bus:
        assert struct.pack("<2I", *bus.read([first, first + design.SOC.memory_bytes - 4])) == b"headtail"


def test_etherbone_with_writes_lost_repeated_and_reordered(board, udp_server):
    chooser, late, fates = random.Random(1), [], []

    def network(packet):
        if not packet[10]:  # a read, whose loss would only cost the server a second
            return [packet]
        fates.append(fate := chooser.choice(["lost", "repeated", "late", *["kept"] * 7]))
        arrivals = [packet] * {"kept": 1, "repeated": 2}.get(fate, 0) + late
        late[:] = [packet] * (fate == "late")
        return arrivals

    board.network = network
    with closing(open_link(udp_server.device, Soc())) as link:
        check_random_writes(link, 30, 400)
    assert len(set(fates)) == 4


@pytest.mark.full
def test_an_example_over_etherbone(udp_server):
    result = oclfpga("run", "--device", udp_server.device, EXAMPLES / "vecadd.py", "--size", "300")
    assert "300 sums are right" in result.stdout, result.stderr


def test_a_bridge_that_loses_every_write(board, udp_server):
    board.network = lambda packet: [] if packet[10] else [packet]
    with pytest.raises(LinkError, match="loses too many writes"):
        open_link(udp_server.device, Soc())


def test_the_soc_is_the_boards_own_even_while_it_is_in_use(server, link):
    assert parse_device(server.device).soc_for(Soc(cores=7)) == design.SOC
    assert link.read_register(ControlRegister.IDENTITY) == design.SOC.identity


def test_a_second_program_is_refused_and_harms_nothing(server, link):
    link.write(MEMORY_BASE, b"mine")
    assert link.read(MEMORY_BASE, 4) == b"mine"
    result = oclfpga("run", "--device", server.device, EXAMPLES / "vecadd.py")
    assert result.returncode == 1 and f"{LOOPBACK}:{server.port} is in use by another program" in result.stderr
    assert link.read(MEMORY_BASE, 4) == b"mine"


def test_a_busy_program_keeps_the_core_from_any_bridge(udp_server, server, link):
    def write_until_abandoned():
        with pytest.raises(LinkError, match="was stopped"):
            link.write(MEMORY_BASE, bytes(design.SOC.memory_bytes))

    (writer := threading.Thread(target=write_until_abandoned)).start()
    try:
        for each in (server, udp_server):
            with pytest.raises(LinkError, match="in use by another program"):
                open_link(each.device, Soc())
    finally:
        link.abandon_transfer()
        writer.join()
    assert link.read(MEMORY_BASE, 8) == bytes(8)


def test_a_program_that_ends_leaves_the_core_free(server):
    assert oclfpga("run", "--device", server.device, sys.executable, "-c", TAKES_THE_CORE).returncode == 0
    with closing(litex_server.Server(LOOPBACK, server.port)) as bus:
        assert bus.read([STATUS])[0] >> window.TURN_BITS == 0


def test_a_write_from_elsewhere_is_noticed(board, server, link):
    with pytest.raises(LinkError, match="something else has written"):
        with closing(litex_server.Server(LOOPBACK, server.port)) as bus:
            for _ in range(3):  # the link may take a turn first
                bus.write(window.DEFAULT_ORIGIN + window.offset_of(window.Write.SEEK, bus.read([STATUS])[0]), [0] * 9)
            bus.read([STATUS])
        link.read_register(ControlRegister.RUN)
    board.press_reset()


def test_a_stopped_program_loses_the_core_and_then_writes_nothing(server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(litex_channel.LitexChannel, "_keep_claim", lambda _: None)
        stopped = open_link(server.device, Soc())
    with closing(stopped), closing(open_link(server.device, Soc())) as link:
        link.write(MEMORY_BASE, b"mine")
        assert link.read(MEMORY_BASE, 4) == b"mine"
        with pytest.raises(LinkError, match="was taken by another program"):
            stopped.write(MEMORY_BASE, bytes(window.QUARTER_BYTES))
        assert link.read(MEMORY_BASE, 4) == b"mine"


@pytest.mark.full
def test_a_kernel_that_runs_out_of_time_is_stopped(server):
    program = (
        "import pyopencl as cl; c = cl.create_some_context(False); q = cl.CommandQueue(c); b = cl.Buffer(c, 1, 4);"
        "cl.Program(c, 'kernel void k(volatile global int *p) { for (;;) ++*p; }').build().k(q, (1,), None, b);"
        "q.flush(); print('running', flush=True); q.finish()"
    )
    result = oclfpga("run", "--device", server.device, "--timeout", "10", sys.executable, "-c", program)
    assert (result.returncode, result.stdout) == (124, "running\n"), result.stderr
    with closing(litex_server.Server(LOOPBACK, server.port)) as bus:
        assert bus.read([window.DEFAULT_ORIGIN + window.offset_of(window.Read.REGISTER, 0) + ControlRegister.RUN]) == [
            0
        ]


def test_the_reset_button_is_noticed(board, server, monkeypatch):
    # A reset in mid-heartbeat would put LiteX's serial bridge out of step for 100 ms, which outlasts the later tests.
    monkeypatch.setattr(litex_channel.LitexChannel, "_keep_claim", lambda _: None)
    with closing(open_link(server.device, Soc())) as link:
        board.press_reset()
        for _ in range(2):
            with pytest.raises(LinkError, match="was reset"):
                link.read(MEMORY_BASE, 4)


def test_stopping_the_server_under_an_example_is_an_error(board, udp_server):
    packets = []

    def stop_later(packet):
        packets.append(packet)
        if len(packets) == 600:
            udp_server.send_signal(signal.SIGTERM)
        return [packet]

    board.network = stop_later
    result = oclfpga("run", "--device", udp_server.device, EXAMPLES / "vecadd.py")
    assert result.returncode == 1 and f"litex_server at {LOOPBACK}:{udp_server.port} has stopped" in result.stderr


def test_a_board_that_stops_is_an_error(board, udp_server, monkeypatch):
    monkeypatch.setattr(litex_server, "PATIENCE_SECONDS", 2)
    with closing(open_link(udp_server.device, Soc())) as link, board.clock:
        for _ in range(2):
            with pytest.raises(LinkError, match="does not answer; check it"):
                link.read(MEMORY_BASE, 4)


@pytest.mark.parametrize("origin", [0x2000_0000, 0], ids=["nothing", "registers"])
def test_an_origin_with_no_core(server, origin):
    result = oclfpga("run", "--device", f"{server.device}@{origin:#x}", "true")
    assert result.returncode == 1 and f"has no oclfpga core at {origin:#x}; call add_oclfpga" in result.stderr


@pytest.mark.parametrize("module", [window, protocol])
def test_a_core_of_another_version_is_refused(server, monkeypatch, module):
    monkeypatch.setattr(module, "VERSION", module.VERSION + 1)
    with pytest.raises(LinkError, match="from another version of oclfpga; build its LiteX SoC again"):
        open_link(server.device, Soc())


def test_dram_that_has_not_been_started_is_refused(server):
    with closing(litex_server.Server(LOOPBACK, server.port)) as bus:
        assert bus.read([design.DFI_CONTROL]) == [1]
        bus.write(design.DFI_CONTROL, [0])  # as while the BIOS calibrates it
        bus.read([design.DFI_CONTROL])
        try:
            with pytest.raises(LinkError, match="BIOS must have started"):
                open_link(server.device, Soc())
        finally:
            bus.write(design.DFI_CONTROL, [1])
            bus.read([design.DFI_CONTROL])


def test_a_port_with_no_server():
    port = free_port()
    result = oclfpga("run", "--device", f"litex:{LOOPBACK}:{port}", "true")
    assert result.stderr == f"oclfpga: cannot reach litex_server at {LOOPBACK}:{port}: Connection refused\n"


@contextmanager
def stand_in(*answers):
    """A server that sends its first answer at once, and each other one after a request."""

    def serve():
        with listener.accept()[0] as client:
            for answer in answers:
                client.sendall(answer)
                client.recv(4096)

    with socket.create_server((LOOPBACK, 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"litex:{LOOPBACK}:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    ("answers", "error"),
    [
        ([b""], "does not answer as litex_server does"),
        ([b"220 ready\r\n"], "does not answer as litex_server does"),
        ([b"CommUART:localhost:1234", bytes(20)], "does not answer as litex_server does"),
        ([b"CommUART:localhost:1234"], "has stopped, or has lost its board"),
        ([b"CommPCIe:localhost:1234"], "over PCIe, give the core's offset"),
    ],
)
def test_servers_that_lead_to_no_core(impatient, answers, error):
    with stand_in(*answers) as device, pytest.raises(LinkError, match=error):
        open_link(device, Soc())


@pytest.mark.parametrize("rest", [":", ":0", ":65536", ":port", ":1:2", "@", "@65536", "@0x1234", "@0x100000000"])
def test_a_place_that_cannot_be_read(rest):
    with pytest.raises(LinkError, match=r"is not litex:HOST\[:PORT\]\[@ORIGIN\]"):
        open_link(f"litex:{LOOPBACK}{rest}", Soc())
