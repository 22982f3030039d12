"""The LiteX SoC of design.py under Verilator, and LiteX's own server in front of it. All sockets are on loopback."""

import ctypes
import os
import select
import socket
import struct
import subprocess
import sys
import threading
import time
import tty
from contextlib import contextmanager, suppress

from testkit.litex import design

LOOPBACK = "127.0.0.1"
_PC_MAC = bytes.fromhex("020000000001")
_BOARD_MAC = design.MAC.to_bytes(6, "big")
_IP, _ARP = b"\x08\x00", b"\x08\x06"
_SLICE_CYCLES = 100
_QUIET_SLICES = 12  # after the last byte either way; then the board waits, so that an idle one takes no time

# litex_server's own --udp would listen on every interface, so this gives its classes a socket on loopback.
_UDP_SERVER = f"""
import socket, sys, time
from litex.tools.litex_server import RemoteServer
from litex.tools.remote.comm_udp import CommUDP
comm = CommUDP("{LOOPBACK}", int(sys.argv[1]))
comm.socket = socket.socket(type=socket.SOCK_DGRAM)
comm.socket.bind(("{LOOPBACK}", 0))
comm.socket.settimeout(comm.timeout)
server = RemoteServer(comm, "{LOOPBACK}", int(sys.argv[2]))
server.open()
server.start(4)
time.sleep(3600)
"""


class Board:
    """Runs on a thread. `network` turns each UDP packet for the board into a list of those that arrive."""

    def __init__(self, core=None):
        self._library = ctypes.CDLL(str(design.library(core)))
        self._library.bench_open.restype = ctypes.c_void_p
        self._bench = ctypes.c_void_p(self._library.bench_open())
        self._buffer = ctypes.create_string_buffer(4096)
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self._udp = socket.socket(type=socket.SOCK_DGRAM)
        self._udp.bind((LOOPBACK, 0))
        self.network = lambda packet: [packet]
        self.clock = threading.Lock()  # whoever holds it has stopped the board
        self._is_open = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @contextmanager
    def server(self, bridge="uart"):
        """Gives a process of litex_server, with the name for `--device` as its `device`."""
        port = free_port()
        if bridge == "udp":
            arguments = ["-c", _UDP_SERVER, str(self._udp.getsockname()[1]), str(port)]
        else:
            arguments = ["-m", "litex.tools.litex_server", "--uart", "--uart-port", os.ttyname(self._slave)]
            arguments += ["--bind-ip", LOOPBACK, "--bind-port", str(port)]
        with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
            try:
                _await_port(port, process)
                process.port, process.device = port, f"litex:{LOOPBACK}:{port}"
                yield process
            finally:
                process.kill()

    def press_reset(self):
        with self.clock:
            self._library.bench_reset(self._bench)

    def close(self):
        self._is_open = False
        self._thread.join()
        self._library.bench_close(self._bench)
        self._udp.close()
        os.close(self._master)
        os.close(self._slave)

    def _run(self):
        quiet = 0
        while self._is_open:
            ready = select.select([self._master, self._udp], [], [], 0 if quiet < _QUIET_SLICES else 0.05)[0]
            with self.clock:
                if self._master in ready:
                    self._send(False, os.read(self._master, 4096))
                if self._udp in ready:
                    packet, self._client = self._udp.recvfrom(4096)
                    for each in self.network(packet):
                        self._send(True, _udp_frame(each))
                is_busy = self._library.bench_run(self._bench, _SLICE_CYCLES)
                if data := self._take(False):
                    os.write(self._master, data)
                while frame := self._take(True):
                    self._receive(frame)
            quiet = 0 if ready or is_busy or data else quiet + 1

    def _receive(self, frame):
        if frame[12:14] == _ARP:
            asked, asker = frame[38:42], frame[22:32]
            self._send(True, _frame(_ARP, frame[14:20] + b"\0\2" + _PC_MAC + asked + asker))
        else:
            self._udp.sendto(frame[42 : 34 + int.from_bytes(frame[38:40], "big")], self._client)

    def _send(self, is_frame, data):
        self._library.bench_send(self._bench, is_frame, data, len(data))

    def _take(self, is_frame):
        return self._buffer[: self._library.bench_take(self._bench, is_frame, self._buffer)]


def _frame(kind, payload):
    return (_BOARD_MAC + _PC_MAC + kind + payload).ljust(60, b"\0")


def _udp_frame(packet):
    addresses = socket.inet_aton(LOOPBACK) + design.ADDRESS.packed
    start = struct.pack(">BBHHHBB", 0x45, 0, 28 + len(packet), 0, 0, 64, socket.IPPROTO_UDP)
    checksum = -int.from_bytes(start + addresses, "big") % 0xFFFF
    udp = struct.pack(">4H", design.UDP_PORT, design.UDP_PORT, 8 + len(packet), 0)
    return _frame(_IP, start + checksum.to_bytes(2, "big") + addresses + udp + packet)


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def _await_port(port, process):
    while process.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection((LOOPBACK, port)) as probe:
            probe.recv(128)
            return
        time.sleep(0.05)
    raise RuntimeError("litex_server has ended")
