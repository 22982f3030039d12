"""What the links to a board share, whatever carries their requests."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from oclfpga.hw.boards import protocol
from oclfpga.hw.boards.protocol import DESCRIPTION_HEADER, Operation, Request
from oclfpga.hw.registers import ControlRegister
from oclfpga.hw.soc import KIB, MEMORY_BASE, Soc, SocError
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.control import ControlLink

_terminal = threading.Lock()  # for one progress bar, since those of several boards would overwrite each other
_MOST_POSTED = 16
_LONGEST_POLL_SECONDS = 0.02


class Carrier(Protocol):
    """Takes requests to a board, as a `Channel` does."""

    def exchange(self, requests: Iterable[Request], advance: Callable[[int], None] = ...) -> bytes: ...

    def close(self) -> None: ...


class BridgeLink(ControlLink):
    """A link to a board's bridge. Small writes wait for the next other access, and share its round trip."""

    slow_transfers = True
    long_transfer_bytes = 256 * KIB  # about a second's worth. Such a transfer shows progress, and can be abandoned
    version_advice = "run `oclfpga synth` again"
    memory_advice = "check [sdram] in its board file, clock_lead_ns first"

    def __init__(self, channel: Carrier, place: str, *, watch: bool = False) -> None:
        """Stops the board, or with `watch` lets what runs there go on. The link closes `channel`, even if it fails."""
        self._channel, self._place = channel, place
        self._posted: list[Request] = []
        self._abandoned = False
        try:
            soc, self.starts_at_power_up = self._read_description()
            super().__init__(soc)
            if not watch:
                self._check_revision()
                self.reset()
                self._test_memory()
        except BaseException:
            self.close()
            raise

    def read(self, address: int, size: int) -> bytes:
        return self._transfer(Request(Operation.READ_MEMORY, address - MEMORY_BASE, size), "reading from")

    def write(self, address: int, data: bytes | memoryview) -> None:
        request = Request(Operation.WRITE_MEMORY, address - MEMORY_BASE, data=bytes(data))
        if len(data) <= protocol.CHUNK_BYTES and len(self._posted) < _MOST_POSTED:
            self._posted.append(request)
        else:
            self._transfer(request, "writing to")

    def abandon_transfer(self) -> None:
        self._abandoned = True

    def read_register(self, offset: int) -> int:
        return int.from_bytes(self._exchange([Request(Operation.READ_REGISTER, offset, 4)]), "little")

    def write_register(self, offset: int, value: int) -> None:
        self._exchange([protocol.register_write(offset, value)])

    def await_interrupt(self, timeout: float) -> bool:
        start = time.monotonic()
        while not self.read_register(ControlRegister.INTERRUPT):
            waited = time.monotonic() - start
            if waited >= timeout:
                return False
            time.sleep(min(waited / 8, _LONGEST_POLL_SECONDS))
        return True

    def close(self) -> None:
        self._channel.close()

    def _exchange(self, requests: Iterable[Request]) -> bytes:
        posted, self._posted = self._posted, []
        return self._channel.exchange([*posted, *requests])

    def _transfer(self, request: Request, action: str) -> bytes:
        if request.size < self.long_transfer_bytes:
            return self._exchange([request])
        self._abandoned = False
        self._exchange([])  # posted writes must not be abandoned with it
        with _progress(f"{action} the board", request.size) as show:

            def advance(moved: int) -> None:
                show(moved)
                if self._abandoned:
                    raise LinkError(f"{action} the board was stopped")

            return self._channel.exchange([request], advance)

    def _read_description(self) -> tuple[Soc, bool]:
        header = self._exchange([Request(Operation.READ_DESCRIPTION, 0, DESCRIPTION_HEADER.size)])
        version, starts_at_power_up, length = DESCRIPTION_HEADER.unpack(header)
        try:
            if version == protocol.VERSION:
                text = self._exchange([Request(Operation.READ_DESCRIPTION, DESCRIPTION_HEADER.size, length)])
                return Soc.from_toml(text.decode(errors="replace")), starts_at_power_up
        except SocError:
            pass
        raise LinkError(f"the bitstream on {self._place} is from another version of oclfpga; {self.version_advice}")

    def _check_revision(self) -> None:
        if self.soc.revision and self.read_register(ControlRegister.REVISION) < self.soc.revision:
            raise LinkError(f"the lanes on {self._place} are from an older version of oclfpga; {self.version_advice}")

    def _test_memory(self) -> None:
        """Try every data and address pin, so that a wrong board file gives a sentence and no wrong result."""
        offsets = [0, *(1 << bit for bit in range(3, (self.soc.memory_bytes - 1).bit_length()))]
        words = [(0x9E3779B97F4A7C15 * number % 2**64).to_bytes(8, "little") for number in range(1, len(offsets) + 1)]
        requests = [Request(Operation.WRITE_MEMORY, at, data=word) for at, word in zip(offsets, words, strict=True)]
        if self._exchange([*requests, *(Request(Operation.READ_MEMORY, at, 8) for at in offsets)]) != b"".join(words):
            raise LinkError(
                f"the memory of the board on {self._place} does not keep what is written to it; {self.memory_advice}"
            )


@contextmanager
def _progress(action: str, size: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (f"oclfpga: {action}", BarColumn(), DownloadColumn(binary_units=True), TimeRemainingColumn())
    is_shown = console.is_terminal and _terminal.acquire(blocking=False)
    try:
        with Progress(
            *columns,
            console=console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not is_shown,
        ) as progress:
            task = progress.add_task(action, total=size)
            yield lambda moved: progress.advance(task, moved)
    finally:
        if is_shown:
            _terminal.release()
