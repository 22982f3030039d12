"""Requests to a board, each run once and in order, over a wire that may lose, damage, repeat and reorder frames."""

import random
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

from oclfpga.hw.boards.protocol import WRITES_MODULUS, Operation, Reply, Request
from oclfpga.runtime.links.base import LinkError

PATIENCE_SECONDS = 5.0  # with no reply at all
LONGEST_WAIT_SECONDS = 0.05  # before the board is asked what has come
_MOST_FRUITLESS_TRIES = 100

PROBE = Request(Operation.READ_DESCRIPTION, 0)  # its reply only says how many writes have run


class Wire(ABC):
    """Carries frames to and from a board, and drops those that arrive damaged."""

    place: str
    tag_modulus: int
    most_frames: int  # in flight
    # A frame's data. Where a frame can come late the two must be equal, so that a write's number never changes meaning.
    fewest_bytes: int
    most_bytes: int
    first_wait_seconds: float

    # Sentences for the user.
    when_no_board: str
    when_restarted: str
    when_too_lossy: str

    @abstractmethod
    def send(self, request: Request, tag: int, writes_before: int) -> None:
        """Send a frame, or queue it, without waiting."""

    @abstractmethod
    def receive(self, timeout: float) -> list[Reply] | None:
        """Returns the replies that have come, or None if the wire was quiet for all of `timeout`."""

    @abstractmethod
    def close(self) -> None: ...


class Channel:
    """Keeps a window of frames in flight, and goes back to the first that was lost.

    Each write has a number, and the board runs it only when its count of writes has that value. So a frame may be sent
    any number of times. The window, and then the frames, shrink while the wire is bad.
    """

    def __init__(self, wire: Wire) -> None:
        self.writes = 0  # the board's count, as far as it has confirmed
        self._wire = wire
        self._first_tag = random.SystemRandom().randrange(wire.tag_modulus)  # unlike those of a process that was killed
        self._tag = self._first_tag
        self._window = self._widest = wire.most_frames * wire.most_bytes
        self._failure = ""
        self._answered = False
        self._begin([])

    def ask(self, request: Request, writes_before: int) -> Reply:
        """Sends one request until the board answers, whether or not it was in turn, and takes the board's count."""
        self._begin([])
        self._send(request, writes_before)
        while not (replies := self._replies(request, writes_before)):
            pass
        self.writes = replies[-1][1].writes
        return replies[-1][1]

    def exchange(self, requests: Iterable[Request], advance: Callable[[int], None] = lambda _: None) -> bytes:
        """Runs the requests, and returns what the reads gave, joined.

        No write may follow a read. `advance` is told of the bytes that have moved, and may raise `LinkError` to stop.
        """
        if self._failure:
            raise LinkError(self._failure)
        self._begin(requests)
        self._failure = f"a transfer to the board on {self._wire.place} was interrupted"
        while self._unsent or self._flight:
            moved = self._step()
            try:
                advance(moved)
            except LinkError:
                self._settle()
                raise
        self._failure = ""
        data = b"".join(self._read)
        self._read.clear()
        return data

    def close(self) -> None:
        self._wire.close()

    def _begin(self, requests: Iterable[Request]) -> None:
        self._unsent = deque(request for request in requests if request.size)
        self._flight: deque[tuple[int, Request]] = deque()  # each with its tag
        self._flight_bytes = 0
        self._read: list[bytes] = []
        self._oldest_tag = self._tag
        self._first_number = self._next_number = self._numbers_used = self.writes
        self._fruitless = 0

    def _settle(self) -> None:
        """Finishes the writes that have ever been sent, since a late copy must not take the turn of another write."""
        self._unsent = deque(islice(self._unsent, self._numbers_used - self._next_number))
        while self._unsent or self._flight:
            self._step()
        self._failure = ""

    def _step(self) -> int:
        """Fills the window, takes the next replies, and returns how many bytes they confirm."""
        self._fill_window()
        return sum(self._take(tag, reply) for tag, reply in self._replies(PROBE, 0))

    def _fill_window(self) -> None:
        wire, first_tag = self._wire, self._tag
        while self._unsent and self._flight_bytes < self._window and len(self._flight) < wire.most_frames:
            request = self._cut()
            self._flight.append((self._tag, request))
            self._flight_bytes += max(request.size, wire.fewest_bytes)
            self._send(request, self._next_number)
            self._next_number += request.is_write
            self._numbers_used = max(self._numbers_used, self._next_number)
        # No later frame would show that the last one was lost, and a bad wire should not cost a wait for each loss.
        if self._tag != first_tag and self._window < self._widest and (len(self._flight) == 1 or not self._unsent):
            self._send(PROBE, 0)

    def _cut(self) -> Request:
        """Takes one frame's worth from what is unsent."""
        whole_words = 1 << self._window.bit_length() - 1
        most = min(max(whole_words, self._wire.fewest_bytes), self._wire.most_bytes)
        start, rest = self._unsent.popleft().split(most)
        if rest.size:
            self._unsent.appendleft(rest)
        return start

    def _take(self, tag: int, reply: Reply) -> int:
        """Acts on a reply, which may be late or a copy, and returns how many bytes it confirms."""
        writes = self._first_number + (reply.writes - self._first_number) % WRITES_MODULUS
        if writes > self._numbers_used:
            raise self._fail(self._wire.when_restarted)
        moved, flight = 0, self._flight
        while self.writes < writes:
            moved += self._retire() if flight else self._cut().size  # a copy that had been given up has run
            self.writes += 1
        self._next_number = max(self._next_number, self.writes)
        if flight and flight[0][0] == tag and not flight[0][1].is_write and len(reply.data) == flight[0][1].length:
            self._read.append(reply.data)
            moved += self._retire()
        if moved:
            self._fruitless = 0
        if flight and flight[0][0] <= tag:
            self._go_back()
        return moved

    def _retire(self) -> int:
        size = self._flight.popleft()[1].size
        room = max(size, self._wire.fewest_bytes)
        self._flight_bytes -= room
        self._window = min(self._window + room, self._widest)
        return size

    def _go_back(self) -> None:
        self._unsent.extendleft(request for _, request in reversed(self._flight))
        self._flight.clear()
        self._flight_bytes, self._next_number = 0, self.writes
        self._window = max(self._window // 4, self._wire.fewest_bytes)
        self._fruitless += 1
        if self._fruitless == _MOST_FRUITLESS_TRIES:
            raise self._fail(self._wire.when_too_lossy)

    def _send(self, request: Request, writes_before: int) -> None:
        self._wire.send(request, self._tag, writes_before)
        self._tag += 1

    def _replies(self, reminder: Request, writes_before: int) -> list[tuple[int, Reply]]:
        """Waits until the board answers, and sends `reminder` whenever the wire goes quiet.

        Returns each reply with its whole tag, but none to an earlier exchange.
        """
        silence, wait = 0.0, self._wire.first_wait_seconds
        while silence <= PATIENCE_SECONDS:
            start = time.monotonic()
            try:
                replies = self._wire.receive(wait)
            except LinkError as error:
                raise self._fail(str(error)) from None
            latest = self._tag - 1
            tagged = [(latest - (latest - reply.tag) % self._wire.tag_modulus, reply) for reply in replies or ()]
            if any(tag >= self._first_tag for tag, _ in tagged):
                self._answered = True
                return [each for each in tagged if each[0] >= self._oldest_tag]
            silence += min(time.monotonic() - start, wait)  # the rest is time that this process was stopped
            if replies is None:
                self._send(reminder, writes_before)
                wait = min(2 * wait, LONGEST_WAIT_SECONDS)
        stopped = f"the board on {self._wire.place} has stopped answering"
        raise self._fail(stopped if self._answered else self._wire.when_no_board)

    def _fail(self, sentence: str) -> LinkError:
        self._failure = sentence
        return LinkError(sentence)
