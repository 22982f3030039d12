"""What a PC and a board say to each other, and its frames on a serial line.

docs/boards.md describes it for other implementers.
"""

import re
import zlib
from collections.abc import Iterator
from enum import IntEnum
from struct import Struct
from typing import NamedTuple

from oclfpga.hw.registers import ControlRegister
from oclfpga.hw.soc import Soc

VERSION = 1

FLAG = 0x7E  # comes before and after a frame
ESCAPE = 0x7D  # stands, with the next byte xor FLIP, for a FLAG or ESCAPE inside one
FLIP = 0x20
RESIDUE = 0x2144DF1C  # the CRC-32 of any frame that ends in its own CRC-32

QUEUE_BYTES = 2048  # of requests that the bridge has checked and not yet run
CHUNK_BYTES = 512  # the most data that we put in a frame

WRITES_MODULUS = 1 << 32
TAG_MODULUS = 1 << 16

_REQUEST = Struct("<HIBIH")  # tag, writes before it, operation, address, length
_REPLY = Struct("<HI")  # the request's tag, and the writes that have run
DESCRIPTION_HEADER = Struct("<B?H")  # VERSION, whether a program starts at power-up, and the SoC file's length


class Operation(IntEnum):
    """What a request asks the bridge to do. Bit 0 is set in the operations that write."""

    READ_MEMORY = 0
    WRITE_MEMORY = 1
    READ_REGISTER = 2
    WRITE_REGISTER = 3
    READ_DESCRIPTION = 4
    # Only over Ethernet, where nothing else keeps a second program out.
    CLAIM = 5  # sets the count of writes to its address. A length of 1 takes the board, and 0 frees it
    KEEP_ALIVE = 6  # has no reply


class Request(NamedTuple):
    operation: Operation
    address: int
    length: int = 0  # of a read, or of a write of zeros that has no data
    data: bytes | memoryview = b""  # of a write

    @property
    def is_write(self) -> bool:
        return bool(self.operation & 1)

    @property
    def size(self) -> int:
        return self.length + len(self.data)

    def split(self, most: int) -> tuple["Request", "Request"]:
        """Splits a request in two, at a multiple of `most` so that no word is in both."""
        size = min(most - self.address % most, self.size)
        data = memoryview(self.data)
        start = Request(self.operation, self.address, min(self.length, size), data[:size])
        return start, Request(self.operation, self.address + size, self.length - start.length, data[size:])

    def body(self, tag: int, writes_before: int) -> bytes:
        """Encodes a request.

        The bridge runs it only after exactly `writes_before` writes, so never twice or out of turn.
        """
        numbers = (tag % TAG_MODULUS, writes_before % WRITES_MODULUS)
        return _REQUEST.pack(*numbers, self.operation, self.address, self.length) + self.data


class Reply(NamedTuple):
    tag: int
    writes: int
    data: bytes  # none if the request was out of turn
    use: int = 0  # over Ethernet: odd while a program holds the board, and changed by each of its frames


def register_write(offset: int, value: int) -> Request:
    return Request(Operation.WRITE_REGISTER, offset, data=value.to_bytes(4, "little"))


def frame(body: bytes) -> bytes:
    body += zlib.crc32(body).to_bytes(4, "little")
    for special in (ESCAPE, FLAG):
        body = body.replace(bytes([special]), bytes([ESCAPE, special ^ FLIP]))
    return bytes([FLAG, *body, FLAG])


class ReplyReader:
    """Finds the whole, undamaged replies in a stream of bytes."""

    _LONGEST = 2 * (_REPLY.size + CHUNK_BYTES + 4)

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> Iterator[Reply]:
        *frames, unfinished = (self._unfinished + data).split(bytes([FLAG]))
        self._unfinished = unfinished[-self._LONGEST :]
        for body in frames:
            for special in (FLAG, ESCAPE):
                body = body.replace(bytes([ESCAPE, special ^ FLIP]), bytes([special]))
            if len(body) >= _REPLY.size + 4 and zlib.crc32(body) == RESIDUE:
                tag, writes = _REPLY.unpack_from(body)
                yield Reply(tag, writes, body[_REPLY.size : -4])


def description(soc: Soc, starts_at_power_up: bool) -> bytes:
    text = soc.to_toml().encode()
    return DESCRIPTION_HEADER.pack(VERSION, starts_at_power_up, len(text)) + text


def start_up_requests(image: bytes) -> Iterator[Request]:
    """Yields the writes that load and start `image`. A run of zeros takes no room."""
    for run in re.finditer(rb"(\0{32,65535})|.{1,65535}?(?=\0{32}|\Z)|.{65535}", image, re.DOTALL):
        zeros, data = (len(run[0]), b"") if run[1] else (0, run[0])
        yield Request(Operation.WRITE_MEMORY, run.start(), zeros, data)
    yield register_write(ControlRegister.RUN, 1)


def start_up_entries(image: bytes) -> list[int]:
    """The requests that load and start `image`, as the bridge's queue holds them: bit 8 marks the end of each."""
    entries: list[int] = []
    for writes_before, request in enumerate(start_up_requests(image)):
        entries += request.body(0, writes_before)
        entries[-1] |= 0x100
    return entries
