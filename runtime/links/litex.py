"""The `litex` link: our core in a LiteX SoC, through `litex_server` and so over any bridge that LiteX has."""

import re

from oclfpga.hw.litex import window
from oclfpga.hw.soc import KIB
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.bridge import BridgeLink
from oclfpga.runtime.links.litex_channel import VERSION_ADVICE, LitexChannel
from oclfpga.runtime.links.litex_server import Server

DEFAULT_PORT = 1234  # litex_server's own


def parse_place(place: str) -> tuple[str, int, int | None]:
    """Reads HOST[:PORT][@ORIGIN]."""
    if match := re.fullmatch(r"([^:@]+)(?::([0-9]{1,5}))?(?:@0x([0-9a-f]{1,8}))?", place.lower()):
        port, origin = int(match[2] or DEFAULT_PORT), int(match[3], 16) if match[3] else None
        if 0 < port < 1 << 16 and not (origin or 0) % window.BYTES:
            return match[1], port, origin
    raise LinkError(
        f"litex:{place} is not litex:HOST[:PORT][@ORIGIN], with a port from 1 to 65535 "
        f"and an origin in hexadecimal that is a multiple of {window.BYTES:#x}"
    )


class LitexLink(BridgeLink):
    long_transfer_bytes = 64 * KIB
    version_advice = VERSION_ADVICE
    memory_advice = "LiteX's BIOS must have started and calibrated it"

    def __init__(self, place: str, *, watch: bool = False) -> None:
        """Takes the core and stops it. With `watch` it only reads the description, even of a core that is in use."""
        host, port, origin = parse_place(place)
        server = Server(host, port)
        channel = LitexChannel(server, window.DEFAULT_ORIGIN if origin is None else origin)
        try:
            if origin is None and server.bridge == "PCIe":  # a read past the end of the BAR would stop the server
                raise LinkError(f"over PCIe, give the core's offset in the BAR, as in litex:{place}@0x10000")
            channel.check_core()
            if not watch:
                channel.claim()
        except BaseException:
            channel.close()
            raise
        super().__init__(channel, f"litex:{server.name}", watch=watch)
