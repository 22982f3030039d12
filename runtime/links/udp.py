"""The `udp` link: a board, through its Ethernet port."""

import os
import re
import secrets
import select
import socket
import threading
import time
import weakref

from oclfpga.hw.boards import datagrams, keys
from oclfpga.hw.boards.description import BoardError
from oclfpga.hw.boards.protocol import WRITES_MODULUS, Operation, Reply, Request
from oclfpga.hw.soc import MIB
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.bridge import BridgeLink
from oclfpga.runtime.links.channel import PROBE, Channel, Wire

LEASE_SECONDS = 2.0  # a program that has sent nothing for so long has died, or been stopped
_KEEP_ALIVES_A_LEASE = 10
_RELEASES = 3  # none is waited for: if all are lost, the next program only has to wait out the lease
_LONGEST_DATAGRAM = 2048


class UdpLink(BridgeLink):
    """A link to a board at HOST or HOST:PORT. The board is this link's alone until it is closed."""

    long_transfer_bytes = 32 * MIB

    def __init__(self, place: str, *, watch: bool = False) -> None:
        wire = _Socket(place)
        channel = Channel(wire)
        try:
            claim(channel, place)
        except BaseException:
            wire.close()
            raise
        closed = threading.Event()
        threading.Thread(target=_keep_alive, args=(wire, channel, closed), daemon=True).start()
        self._release = weakref.finalize(self, _release, wire, channel, closed, os.getpid())
        super().__init__(channel, place, watch=watch)

    def close(self) -> None:
        self._release()


def resolve(place: str) -> tuple[str, int]:
    """Returns the IPv4 address and the port of HOST or HOST:PORT."""
    parts = re.fullmatch(r"([^:]+)(?::([0-9]{1,5}))?", place)
    if not parts or not 0 < (port := int(parts[2] or datagrams.PORT)) < 1 << 16:
        raise LinkError(f"udp:{place} must be udp:HOST or udp:HOST:PORT, with a port from 1 to 65535")
    try:
        return socket.gethostbyname(parts[1]), port
    except (OSError, ValueError, TypeError):
        raise LinkError(f"cannot find an IPv4 address for {parts[1]!r}") from None


def claim(channel: Channel, place: str) -> None:
    """Takes the board, unless a program that is alive has it.

    A claim gives the count of writes a random value, so no frame of an earlier program is ever in turn again. It runs
    only in its own turn, so of two that race, one fails.
    """
    in_use = LinkError(f"the board on {place} is in use by another program")
    first = latest = channel.ask(PROBE, 0)
    deadline = time.monotonic() + LEASE_SECONDS
    while latest.use & 1:
        if (latest.writes, latest.use) != (first.writes, first.use):
            raise in_use
        if time.monotonic() > deadline:
            break
        time.sleep(LEASE_SECONDS / _KEEP_ALIVES_A_LEASE / 2)
        latest = channel.ask(PROBE, 0)
    count = secrets.randbelow(WRITES_MODULUS)
    if channel.ask(Request(Operation.CLAIM, count, 1), latest.writes).writes != count:
        raise in_use


def _keep_alive(wire: Wire, channel: Channel, closed: threading.Event) -> None:
    while not closed.wait(LEASE_SECONDS / _KEEP_ALIVES_A_LEASE):
        wire.send(Request(Operation.KEEP_ALIVE, 0), 0, channel.writes)


def _release(wire: Wire, channel: Channel, closed: threading.Event, holder: int) -> None:
    closed.set()
    if os.getpid() == holder:  # and not a fork of it
        request = Request(Operation.CLAIM, secrets.randbelow(WRITES_MODULUS), 0)
        for _ in range(_RELEASES):
            wire.send(request, 0, channel.writes)
    wire.close()


class DatagramWire(Wire):
    """The limits and the sentences of Ethernet, where a frame may come late."""

    tag_modulus = datagrams.TAG_MODULUS
    most_frames = 48  # half a millisecond of a gigabit. So many replies fit a socket's buffer
    fewest_bytes = most_bytes = datagrams.CHUNK_BYTES
    first_wait_seconds = 0.004

    def __init__(self, place: str) -> None:
        self.place = place
        self.when_no_board = (
            f"no board answers on {place}. It needs a gigabit port of this network, and a bitstream that "
            "`oclfpga synth` made with its address and this user's key"
        )
        self.when_restarted = f"the board on {place} was reset, or another program took it while this one was stopped"
        self.when_too_lossy = f"the network loses too many packets to or from the board on {place}"


class _Socket(DatagramWire):
    def __init__(self, place: str) -> None:
        super().__init__(place)
        address, port = resolve(place)
        self._key = _key_of(address)
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        try:
            self._socket.connect((address, port))
        except OSError as error:
            self._socket.close()
            raise LinkError(f"cannot reach {place}: {error.strerror}") from None
        self._socket.setblocking(False)
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)
        self._is_refused = False

    def send(self, request: Request, tag: int, writes_before: int) -> None:
        try:
            self._socket.send(datagrams.encode(request, self._key, tag, writes_before))
        except OSError as error:
            self._note(error)

    def receive(self, timeout: float) -> list[Reply] | None:
        if self._is_refused:
            raise LinkError(f"the board on {self.place} has stopped, or was never there: nothing listens on that port")
        if not self._poll.poll(1000 * timeout):
            return None
        replies = []
        try:
            for _ in range(self.most_frames):
                if reply := datagrams.decode(self._socket.recv(_LONGEST_DATAGRAM)):
                    replies.append(reply)
        except OSError as error:
            self._note(error)
        return replies

    def close(self) -> None:
        self._socket.close()

    def _note(self, error: OSError) -> None:
        """Any other error, such as a cable that is out for a moment, counts as a lost packet."""
        self._is_refused |= isinstance(error, ConnectionRefusedError)


def _key_of(address: str) -> bytes:
    try:
        return keys.read_key(address)
    except BoardError as error:
        raise LinkError(
            f"no key for a board at {address}. `oclfpga synth --address {address}` makes one, or copy the file from "
            f"the user who ran that. {error}"
        ) from None
