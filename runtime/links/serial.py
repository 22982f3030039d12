"""The `serial` link: a board, through its UART bridge."""

import contextlib
import errno
import os
import re
import select

from oclfpga.hw.boards import protocol
from oclfpga.hw.boards.description import DEFAULT_BAUD
from oclfpga.hw.boards.protocol import Reply, Request
from oclfpga.runtime.links import channel
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.bridge import BridgeLink


class SerialLink(BridgeLink):
    """A link to a board at PORT or PORT@BAUD."""

    def __init__(self, place: str, *, watch: bool = False) -> None:
        with_baud = re.fullmatch(r"(.+)@([1-9][0-9]{0,8})", place)
        line = _Line(with_baud[1], int(with_baud[2])) if with_baud else _Line(place, DEFAULT_BAUD)
        requests = channel.Channel(line)
        try:
            requests.ask(channel.PROBE, 0)
        except BaseException:
            line.close()
            raise
        super().__init__(requests, line.place, watch=watch)


class _Line(channel.Wire):
    """A serial port. It keeps frames in order, so one that was lost may be sent again in smaller pieces."""

    tag_modulus = protocol.TAG_MODULUS
    most_frames = 64  # so many reads fit the bridge's queue, and it runs writes faster than they come
    fewest_bytes, most_bytes = 16, protocol.CHUNK_BYTES

    def __init__(self, port: str, baud: int) -> None:
        self.place, self.first_wait_seconds = port, channel.LONGEST_WAIT_SECONDS
        self.when_no_board = f"no board answers on {port} at {baud} baud; load a bitstream from `oclfpga synth`"
        self.when_restarted = f"the board on {port} was reset, and has lost its memory"
        self.when_too_lossy = f"the line to the board on {port} damages too many bytes"
        self._unsent = bytearray()
        self._replies = protocol.ReplyReader()
        try:
            import serial
        except ImportError:
            raise LinkError("a serial device needs the `fpga` extra: pip install '.[fpga]'") from None
        try:
            self._port = serial.Serial(port, baud, timeout=0, exclusive=True)
        except (OSError, ValueError) as error:
            raise LinkError(f"cannot open {port}: {_reason(error)}") from None
        with contextlib.suppress(ValueError, NotImplementedError):  # FTDI's bridges otherwise hold replies for 16 ms
            self._port.set_low_latency_mode(True)

    def send(self, request: Request, tag: int, writes_before: int) -> None:
        self._unsent += protocol.frame(request.body(tag, writes_before))

    def receive(self, timeout: float) -> list[Reply] | None:
        port = self._port.fileno()
        try:
            readable, writable, _ = select.select([port], [port] if self._unsent else [], [], timeout)
            if not readable and not writable:
                return None
            if writable:
                del self._unsent[: os.write(port, self._unsent)]
            return list(self._replies.feed(self._port.read(self._port.in_waiting or 1))) if readable else []
        except OSError:
            raise LinkError(f"the board on {self.place} was unplugged") from None

    def close(self) -> None:
        self._port.close()


def _reason(error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.EWOULDBLOCK:
            return "another program is using it"
        case errno.EACCES:
            return "permission denied; on most systems, join the group `dialout`"
        case int(number):
            return os.strerror(number)
    return "it is not a serial port that takes this baud rate"
