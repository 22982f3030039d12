"""Sets of byte offsets, kept as sorted ranges."""

from bisect import bisect_left, bisect_right
from threading import Lock


class Ranges:
    """The schedulers of several devices may use one at once, each for its own part of a buffer."""

    def __init__(self) -> None:
        self._edges: list[int] = []  # starts and ends in turn, rising
        self._lock = Lock()

    def __bool__(self) -> bool:
        return bool(self._edges)

    def add(self, start: int, end: int) -> None:
        self._set(start, end, True)

    def remove(self, start: int, end: int) -> None:
        self._set(start, end, False)

    def within(self, start: int, end: int) -> list[tuple[int, int]]:
        if start >= end:
            return []
        with self._lock:
            first, last = bisect_right(self._edges, start), bisect_left(self._edges, end)
            edges = [start] * (first % 2) + self._edges[first:last] + [end] * (last % 2)
        return list(zip(edges[::2], edges[1::2], strict=True))

    def _set(self, start: int, end: int, inside: bool) -> None:
        if start < end:
            with self._lock:
                first, last = bisect_left(self._edges, start), bisect_right(self._edges, end)
                self._edges[first:last] = [start] * (first % 2 != inside) + [end] * (last % 2 != inside)
