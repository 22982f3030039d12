"""The PC's end of a simulated board's Ethernet cable, and that end as a UDP port on loopback."""

import socket
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from ipaddress import IPv4Address
from struct import Struct

from oclfpga.hw.boards.datagrams import PORT, checked
from oclfpga.hw.boards.description import BoardError, Ethernet
from oclfpga.hw.boards.protocol import RESIDUE
from oclfpga.hw.simulation.board import SimulatedBoard
from oclfpga.hw.simulation.running import RunningBoard

LOOPBACK = "127.0.0.1"

Filter = Callable[[bytes], Iterable[bytes]]  # from what was sent to what arrives in its place

_PREAMBLE = b"\x55" * 7 + b"\xd5"
_SHORTEST_FRAME, _LONGEST_DATAGRAM = 60, 1472
_PC_MAC, _EVERY_MAC = bytes.fromhex("020000000001"), b"\xff" * 6
_MAC = Struct("!6s6sH")  # to, from, type
_ARP = Struct("!6sH6s4s6s4s")  # kind of addresses, operation, and both addresses of the sender and of the target
_IP = Struct("!BxH4xBBH4s4s")  # version and header's length, length, time to live, protocol, checksum, from, to
_UDP = Struct("!HHH2x")  # from, to, length
_IP_TYPE, _ARP_TYPE, _ARP_KIND, _ARP_ASKS, _ARP_ANSWERS = 0x0800, 0x0806, bytes.fromhex("000108000604"), 1, 2
_IP_VERSION, _UDP_PROTOCOL = 0x45, 17

_MOST_UNSENT_FRAMES = 64


def unharmed(packet: bytes) -> list[bytes]:
    return [packet]


class Adapter:
    """Turns datagrams into Ethernet frames and back, and speaks ARP. A frame that a PC would refuse is an error."""

    def __init__(self, board: SimulatedBoard, ethernet: Ethernet, key: bytes) -> None:
        self.board = board
        board.start_ethernet(key)
        self.to_board: Filter = unharmed  # for whole frames
        self._board_ip = IPv4Address(ethernet.address).packed
        self._ip = IPv4Address(int(IPv4Address(ethernet.address)) ^ 1).packed
        self._board_mac = _EVERY_MAC
        while self._board_mac == _EVERY_MAC:
            self._send_arp(_ARP_ASKS)
            self.run(1000)

    def send(self, port: int, datagram: bytes) -> None:
        """Sends a datagram to the board, from `port` of the PC."""
        packet = _UDP.pack(port, PORT, _UDP.size + len(datagram)) + datagram

        def header(checksum: int) -> bytes:
            return _IP.pack(_IP_VERSION, _IP.size + len(packet), 64, _UDP_PROTOCOL, checksum, self._ip, self._board_ip)

        self._send_frame(_IP_TYPE, header(_checksum(header(0))) + packet)

    def run(self, cycles: int) -> list[tuple[int, bytes]]:
        """Advances the board, and gives the datagrams that it sent, each with the PC's port."""
        self.board.run(cycles)
        datagrams = []
        for frame in self.board.take_frames():
            body = frame.removeprefix(_PREAMBLE)
            _require(body != frame and zlib.crc32(body) == RESIDUE, "a wrong preamble or check sequence")
            _require(len(body) >= _SHORTEST_FRAME + 4, "too few bytes")
            target, sender, kind = _MAC.unpack_from(body)
            if kind == _ARP_TYPE:
                self._take_arp(body[_MAC.size :])
            elif target in (_PC_MAC, _EVERY_MAC):
                _require((kind, sender) == (_IP_TYPE, self._board_mac), "a wrong type or sender")
                datagrams.append(self._unpack(body[_MAC.size : -4]))
        return datagrams

    def _unpack(self, packet: bytes) -> tuple[int, bytes]:
        version, length, _, protocol, _, sender, target = _IP.unpack_from(packet)
        expected = (_IP_VERSION, len(packet), _UDP_PROTOCOL, self._board_ip, self._ip, 0)
        _require(
            (version, length, protocol, sender, target, _checksum(packet[: _IP.size])) == expected, "a bad IP header"
        )
        source, port, length = _UDP.unpack_from(packet, _IP.size)
        _require((source, length) == (PORT, len(packet) - _IP.size), "a bad UDP header")
        return port, packet[_IP.size + _UDP.size :]

    def _take_arp(self, packet: bytes) -> None:
        kind, operation, mac, ip, _, wanted = _ARP.unpack_from(packet)
        if (kind, ip, wanted) == (_ARP_KIND, self._board_ip, self._ip):
            self._board_mac = mac
            if operation == _ARP_ASKS:
                self._send_arp(_ARP_ANSWERS)

    def _send_arp(self, operation: int) -> None:
        self._send_frame(_ARP_TYPE, _ARP.pack(_ARP_KIND, operation, _PC_MAC, self._ip, self._board_mac, self._board_ip))

    def _send_frame(self, kind: int, packet: bytes) -> None:
        frame = (_MAC.pack(self._board_mac, _PC_MAC, kind) + packet).ljust(_SHORTEST_FRAME, b"\0")
        for each in self.to_board(_PREAMBLE + checked(frame)):
            self.board.send_frame(each)


class LoopbackPort(RunningBoard):
    """Runs a board behind a free UDP port of this computer. Datagrams pass through the two filters."""

    def __init__(self, adapter: Adapter, to_board: Filter = unharmed, from_board: Filter = unharmed) -> None:
        self.adapter, self.to_board, self.from_board = adapter, to_board, from_board
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind((LOOPBACK, 0))
        self._socket.setblocking(False)
        self.place = f"{LOOPBACK}:{self._socket.getsockname()[1]}"
        self.device = f"udp:{self.place}"
        super().__init__(adapter.board)

    def _advance(self) -> None:
        with suppress(BlockingIOError):
            while self.board.unsent < _MOST_UNSENT_FRAMES:
                datagram, (_, port) = self._socket.recvfrom(_LONGEST_DATAGRAM)
                for each in self.to_board(datagram):
                    self.adapter.send(port, each)
        for port, datagram in self.adapter.run(250):
            for each in self.from_board(datagram):
                with suppress(OSError):  # a network drops what it cannot deliver
                    self._socket.sendto(each, (LOOPBACK, port))

    def _disconnect(self) -> None:
        self._socket.close()


def _checksum(header: bytes) -> int:
    """The complement of the ones' complement sum of 16-bit words, which is a sum modulo 0xFFFF."""
    return -int.from_bytes(header) % 0xFFFF


def _require(is_sound: bool, fault: str) -> None:
    if not is_sound:
        raise BoardError(f"the simulated board sent an Ethernet frame with {fault}")
