"""The requests and replies of `protocol`, as UDP datagrams. docs/ethernet.md describes them for other implementers.

The board works on 64-bit beats, so every part is a whole number of those, and data lies as it does in memory.
"""

import zlib
from struct import Struct

from oclfpga.hw.boards.protocol import RESIDUE, WRITES_MODULUS, Reply, Request, start_up_requests
from oclfpga.hw.registers import BEAT_BYTES

PORT = 20291
KEY_BYTES = 8
CHUNK_BYTES = 1408  # the whole lines of memory that fit an Ethernet frame
QUEUE_BEATS = 512  # of requests, and of replies
TAG_MODULUS = 1 << 32

REQUEST = Struct(f"<{KEY_BYTES}sIIIHBx")  # key, tag, writes before it, address, length, operation
REPLY = Struct("<IIHHHxx")  # the request's tag, writes that have run, use, the request's length, padding before data
CRC_BYTES = 4


def checked(body: bytes) -> bytes:
    return body + zlib.crc32(body).to_bytes(CRC_BYTES, "little")


def encode(request: Request, key: bytes, tag: int, writes_before: int) -> bytes:
    operation, address, length, data = request
    size = length + len(data)
    header = REQUEST.pack(key, tag % TAG_MODULUS, writes_before % WRITES_MODULUS, address, size, operation)
    if not data:
        return checked(header)
    return checked(b"".join((header, bytes(address % BEAT_BYTES), data, bytes(-(address + len(data)) % BEAT_BYTES))))


def decode(datagram: bytes) -> Reply | None:
    """Returns the reply, or None if it is damaged."""
    if len(datagram) < REPLY.size + CRC_BYTES or zlib.crc32(datagram) != RESIDUE:
        return None
    tag, writes, use, length, padding = REPLY.unpack_from(datagram)
    start = REPLY.size + padding
    return Reply(tag, writes, datagram[start : min(start + length, len(datagram) - CRC_BYTES)], use)


def start_up_entries(image: bytes) -> list[int]:
    """The requests that load and start `image`, as the bridge's queue holds them: bit 64 marks the end of each."""
    entries: list[int] = []
    for request in start_up_requests(image):
        body = encode(request, bytes(KEY_BYTES), 0, 0)[:-CRC_BYTES]
        entries += (int.from_bytes(body[at : at + BEAT_BYTES], "little") for at in range(0, len(body), BEAT_BYTES))
        entries[-1] |= 1 << 8 * BEAT_BYTES
    return entries
