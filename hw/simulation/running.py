"""A simulated board that runs on a thread, behind something that a link can open."""

import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

from oclfpga.hw.simulation.board import SimulatedBoard


class RunningBoard(ABC):
    device: str  # what to give `--device`

    def __init__(self, board: SimulatedBoard) -> None:
        self.board = board
        self._actions: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._failure: Exception | None = None
        self._plugged = True
        self._ended = threading.Event()
        threading.Thread(target=self._serve, daemon=True).start()

    @abstractmethod
    def _advance(self) -> None:
        """Run the board for a moment, and pass on what has come from either side."""

    @abstractmethod
    def _disconnect(self) -> None: ...

    def _serve(self) -> None:
        try:
            while self._plugged:
                while not self._actions.empty():
                    self._actions.get()()
                self._advance()
        except Exception as error:
            self._failure = error
        finally:
            self._disconnect()
            self._ended.set()

    def press_reset(self) -> None:
        done = threading.Event()
        self._actions.put(self.board.press_reset)
        self._actions.put(done.set)
        while not (done.wait(0.1) or self._ended.is_set()):
            pass

    def pull_plug(self) -> None:
        """For any thread, the board's own included."""
        self._plugged = False

    def wait(self) -> None:
        """Returns when the plug has been pulled, or the board has failed."""
        self._ended.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pull_plug()
        self.wait()
        self.board.close()
        if self._failure:
            raise self._failure
