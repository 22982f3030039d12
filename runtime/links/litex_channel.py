"""Requests to the LiteX core, each run once and in order, for one program at a time."""

import random
import struct
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby

from oclfpga.hw.boards.protocol import Operation, Request
from oclfpga.hw.litex import window
from oclfpga.hw.litex.window import TURN_BITS, TURNS, WORD_BYTES, Header, Read, Write, offset_of, seek_value
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.litex_server import Server

VERSION_ADVICE = "build its LiteX SoC again"

# A program that has the core keeps its turn moving. One that has not moved it for this long was killed.
LEASE_SECONDS = 2.0
_BEAT_SECONDS = LEASE_SECONDS / 8
_PAUSE_SECONDS = 0.012  # litex_server lets its other clients look for a gap every 10 ms

# What moves between two looks at the status, well within a lease. Over UDP each word that is read takes a round trip.
_CHUNK_BYTES, _UDP_CHUNK_BYTES = 4096, 512
_MOST_FRUITLESS_ROUNDS = 100
_STATUS = offset_of(Read.HEADER, Header.STATUS)
_QUARTERS = {Operation.READ_REGISTER: Read.REGISTER, Operation.READ_DESCRIPTION: Read.DESCRIPTION}

_Writes = list[tuple[Write, int]]


class LitexChannel:
    """Sends writes in rounds. The core's status says how many it took, so the next round starts at the first loss.

    Until `claim`, it can read only registers and the description.
    """

    def __init__(self, server: Server, origin: int) -> None:
        self._board = f"the board on litex:{server.name}"
        self._server, self._origin = server, origin
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._owner = self._turn = 0
        self._chunk_bytes = _UDP_CHUNK_BYTES if server.bridge == "UDP" else _CHUNK_BYTES
        self._round_writes = self._most_writes = 1 + self._chunk_bytes // WORD_BYTES
        self._written_at = self._paused_at = time.monotonic()
        self._failure = ""

    def check_core(self) -> None:
        """Reads one word at a time, since each read of an address that nothing has takes the bus's whole time-out."""
        if self._read_word(offset_of(Read.HEADER, Header.MAGIC)) != window.MAGIC:
            raise LinkError(
                f"{self._board} has no oclfpga core at {self._origin:#x}; "
                "call add_oclfpga in its LiteX SoC, or give the core's origin as litex:HOST@ORIGIN"
            )
        if self._read_word(offset_of(Read.HEADER, Header.VERSION)) != window.VERSION:
            raise LinkError(f"the core of {self._board} is from another version of oclfpga; {VERSION_ADVICE}")

    def claim(self) -> None:
        """Takes the core, unless a program that is still running has it."""
        in_use = LinkError(f"{self._board} is in use by another program")
        first = status = self._read_word(_STATUS)
        deadline = time.monotonic() + LEASE_SECONDS
        while status >> TURN_BITS:
            if status != first:
                raise in_use
            if time.monotonic() > deadline:
                break
            time.sleep(_BEAT_SECONDS / 4)
            status = self._read_word(_STATUS)
        ours = random.SystemRandom().randrange(TURNS, 1 << 32)
        if self._replace_status(status, ours) != ours:
            raise in_use
        self._owner, self._turn = divmod(ours, TURNS)
        threading.Thread(target=self._keep_claim, name="oclfpga litex", daemon=True).start()

    def exchange(self, requests: Iterable[Request], advance: Callable[[int], None] = lambda _: None) -> bytes:
        """Runs the requests, and returns what the reads gave, joined. `advance` is told of the bytes that moved."""
        result = bytearray()
        writes: _Writes = []
        with self._lock:
            for chunk in _chunks(requests, self._chunk_bytes):
                writes += _writes_for(chunk)
                if not chunk.is_write or len(writes) >= self._most_writes:  # small writes share a round
                    self._write(writes)
                    writes = []
                if not chunk.is_write:
                    result += self._read(chunk)
                advance(chunk.size)
            self._write(writes)
        return bytes(result)

    def close(self) -> None:
        self._closing.set()
        with self._lock:
            if self._owner:
                with suppress(LinkError), self._guarded():
                    self._check(status := self._read_word(_STATUS))
                    self._replace_status(status, (status + 1) % TURNS)
            self._failure = self._failure or f"the link to {self._board} is closed"
            self._server.close()

    def _keep_claim(self) -> None:
        with suppress(LinkError):  # the program's next request gets the same error
            while not self._closing.wait(_BEAT_SECONDS):
                with self._lock:
                    if time.monotonic() - self._written_at > _BEAT_SECONDS / 2:
                        self._write([(Write.SEEK, 0)])

    def _write(self, writes: _Writes) -> None:
        if not writes:
            return
        with self._guarded():
            fruitless = 0
            while writes:
                if time.monotonic() - self._written_at > LEASE_SECONDS / 2:  # this process may have been stopped
                    self._check(self._read_word(_STATUS))
                sent = writes[: self._round_writes]
                self._written_at = time.monotonic()
                self._send(sent)
                taken = (self._check(self._read_word(_STATUS)) - self._turn) % TURNS
                if taken > len(writes):
                    raise self._other_writer()
                self._turn, writes = (self._turn + taken) % TURNS, writes[taken:]

                resized = self._round_writes * 2 if taken >= len(sent) else self._round_writes // 2
                self._round_writes = min(max(resized, 1), self._most_writes)
                fruitless = 0 if taken else fruitless + 1
                if fruitless == _MOST_FRUITLESS_ROUNDS:
                    raise self._writes_are_lost()
        if self._written_at - self._paused_at > 2 * _BEAT_SECONDS:  # or a second program could not even be refused
            time.sleep(_PAUSE_SECONDS)
            self._paused_at = time.monotonic()

    def _send(self, writes: _Writes) -> None:
        """Sends each run of consecutive addresses as one burst."""
        placed = [(offset_of(kind, self._turn + index), value) for index, (kind, value) in enumerate(writes)]
        for _, run in groupby(enumerate(placed), lambda each: each[1][0] - each[0] * WORD_BYTES):
            offsets, values = zip(*(write for _, write in run), strict=True)
            self._server.write(self._origin + offsets[0], values)

    def _read(self, request: Request) -> bytes:
        first, skipped = divmod(request.address, WORD_BYTES)
        count = (skipped + request.length + WORD_BYTES - 1) // WORD_BYTES
        quarter = _QUARTERS.get(request.operation, Read.MEMORY)
        start = self._origin + offset_of(quarter, 0 if quarter is Read.MEMORY else first)
        addresses = range(start, start + count * WORD_BYTES, WORD_BYTES)
        with self._guarded():
            *words, status = self._server.read([*addresses, self._origin + _STATUS])
            if self._owner and self._check(status) != self._turn:
                raise self._other_writer()
        return struct.pack(f"<{count}I", *words)[skipped:][: request.length]

    def _read_word(self, offset: int) -> int:
        return self._server.read([self._origin + offset])[0]

    def _replace_status(self, old: int, new: int) -> int:
        """Returns the next status, which is not `new` if another program came first."""
        for _ in range(_MOST_FRUITLESS_ROUNDS):
            self._server.write(self._origin + offset_of(Write.STATUS, old), [new])
            if (status := self._read_word(_STATUS)) != old:
                return status
        raise self._writes_are_lost()

    def _check(self, status: int) -> int:
        """Returns the turn in a status, if the core is still ours."""
        owner, turn = divmod(status, TURNS)
        if owner != self._owner:
            raise LinkError(f"{self._board} was reset, or was taken by another program while this one was stopped")
        return turn

    def _other_writer(self) -> LinkError:
        return LinkError(f"something else has written to the oclfpga core of {self._board}")

    def _writes_are_lost(self) -> LinkError:
        return LinkError(f"the bridge to {self._board} loses too many writes")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """What fails half way leaves the core's state unknown, so all that follows must fail too."""
        if self._failure:
            raise LinkError(self._failure)
        try:
            yield
        except BaseException as error:
            interrupted = f"a transfer to {self._board} was interrupted"
            self._failure = str(error) if isinstance(error, LinkError) else interrupted
            raise


def _chunks(requests: Iterable[Request], size: int) -> Iterator[Request]:
    for rest in requests:
        while rest.size:
            chunk, rest = rest.split(size)
            yield chunk


def _writes_for(request: Request) -> _Writes:
    match request.operation:
        case Operation.READ_MEMORY:
            return [(Write.SEEK, seek_value(request.address))]
        case Operation.WRITE_REGISTER:
            return [(Write.SEEK, seek_value(request.address)), (Write.REGISTER, int.from_bytes(request.data, "little"))]
        case Operation.WRITE_MEMORY:
            return _stores(request.address, bytes(request.data) + bytes(request.length))
    return []


def _stores(address: int, data: bytes) -> _Writes:
    """A part of a word at either end gets a seek of its own, which masks the other bytes."""
    writes: _Writes = []
    while data:
        first = address % WORD_BYTES
        end = min(first + len(data), WORD_BYTES)
        size = len(data) // WORD_BYTES * WORD_BYTES if end - first == WORD_BYTES else end - first
        words = struct.iter_unpack("<I", bytes(first) + data[:size] + bytes(WORD_BYTES - end))
        writes += [(Write.SEEK, seek_value(address, first, end)), *((Write.STORE, word) for (word,) in words)]
        address, data = address + size, data[size:]
    return writes
