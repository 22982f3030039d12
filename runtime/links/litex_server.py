"""Reads and writes of a LiteX SoC's bus, as Etherbone records to `litex_server`.

LiteX's own client is not used, since it answers a read that times out with zeros.
"""

import socket
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from oclfpga.runtime.links.base import LinkError

PATIENCE_SECONDS = 10.0  # the server itself waits a second for each UDP packet that is lost
_MOST_WORDS = 255  # in a record

_HEADER = bytes.fromhex("4e6f1044 00000000 000f")  # Etherbone's magic, version 1, 32 bits, whole words
_COUNTS = struct.Struct(">BBI")  # of the words written and read, and the address of the first written
_MOST_UDP_WRITES = 15  # LiteEth holds 16 words of a record, its address among them, and hangs on more


class Server:
    def __init__(self, host: str, port: int) -> None:
        self.name = f"{host}:{port}"
        try:
            self._socket = socket.create_connection((host, port), PATIENCE_SECONDS)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise LinkError(f"cannot reach litex_server at {self.name}: {reason}") from None
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            greeting = self._socket.recv(128)
        except OSError:
            greeting = b""
        if not greeting.startswith(b"Comm"):
            self.close()
            raise LinkError(f"{self.name} does not answer as litex_server does, or already has all its four clients")
        self.bridge = greeting.removeprefix(b"Comm").partition(b":")[0].decode(errors="replace")  # such as UART
        self._most_writes = _MOST_UDP_WRITES if self.bridge == "UDP" else _MOST_WORDS

    def write(self, address: int, words: Sequence[int]) -> None:
        """Sends words for consecutive addresses. Nothing says whether they arrive."""
        for first in range(0, len(words), self._most_writes):
            part = words[first : first + self._most_writes]
            with self._explained():
                self._socket.sendall(_HEADER + _COUNTS.pack(len(part), 0, address + 4 * first) + _packed(part))

    def read(self, addresses: Sequence[int]) -> list[int]:
        """Reads a word at each address, in order."""
        parts = (addresses[first : first + _MOST_WORDS] for first in range(0, len(addresses), _MOST_WORDS))
        return [word for part in parts for word in self._read_record(part)]

    def close(self) -> None:
        self._socket.close()

    def _read_record(self, addresses: Sequence[int]) -> tuple[int, ...]:
        start = _HEADER + _COUNTS.pack(len(addresses), 0, 0)
        reply = b""
        with self._explained():
            self._socket.sendall(_HEADER + _COUNTS.pack(0, len(addresses), 0) + _packed(addresses))
            while missing := len(start) + 4 * len(addresses) - len(reply):
                if not (received := self._socket.recv(missing)):
                    raise ConnectionResetError
                reply += received
        if not reply.startswith(start):
            raise LinkError(f"{self.name} does not answer as litex_server does")
        return struct.unpack_from(f">{len(addresses)}I", reply, len(start))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise LinkError(
                f"the board behind litex_server at {self.name} does not answer; check it, and start the server again"
            ) from None
        except OSError:
            raise LinkError(f"litex_server at {self.name} has stopped, or has lost its board") from None


def _packed(words: Sequence[int]) -> bytes:
    return struct.pack(f">{len(words)}I", *words)
