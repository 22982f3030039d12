"""The limits on a source, and the room to walk the deepest tree that they allow."""

import functools
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

SOURCE_BYTES = 16 << 20  # before and after preprocessing
PREPROCESSOR_SECONDS = 5
PREPROCESSOR_BYTES = 1 << 30
BRACKET_DEPTH = 256  # also of pointer and array types
TREE_DEPTH = 10_000  # operators, `else if` and labels in one chain
OBJECT_BYTES = (1 << 31) - 1
ALIGNMENT = 1 << 16
TOO_DEEP = f"the source nests deeper than the limit of {TREE_DEPTH} levels"

_FRAMES = 40 * TREE_DEPTH
_STACK_BYTES = 256 << 20
# A build makes many objects and little garbage, so at Python's usual pace the collector would take half of its time.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

P = ParamSpec("P")
R = TypeVar("R")


class _Interpreter:
    """All threads share the recursion limit and the collector's pace, so the last build to finish restores them."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.builds = 0
        self.recursion_limit = 0
        self.collection_threshold = 0

    @contextmanager
    def tuned(self) -> Iterator[None]:
        with self.lock:
            if not self.builds:
                self.recursion_limit = sys.getrecursionlimit()
                sys.setrecursionlimit(max(_FRAMES, self.recursion_limit))
                self.collection_threshold = gc.get_threshold()[0]
                if 0 < self.collection_threshold < _OBJECTS_BETWEEN_COLLECTIONS:  # zero means never
                    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            self.builds += 1
        try:
            yield
        finally:
            with self.lock:
                self.builds -= 1
                # Any value but ours is one that the program chose meanwhile, and stays.
                if not self.builds and sys.getrecursionlimit() == _FRAMES:
                    sys.setrecursionlimit(self.recursion_limit)
                if not self.builds and gc.get_threshold()[0] == _OBJECTS_BETWEEN_COLLECTIONS:
                    gc.set_threshold(self.collection_threshold)


_interpreter = _Interpreter()


class _DeepThread(threading.Thread):
    def start(self) -> None:
        with _interpreter.lock:
            previous = threading.stack_size(_STACK_BYTES)
            try:
                super().start()
            finally:
                threading.stack_size(previous)


def with_deep_stack(function: Callable[P, R]) -> Callable[P, R]:
    """Runs `function` on a thread whose stack holds 40 Python frames for each level of `TREE_DEPTH`."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        if isinstance(threading.current_thread(), _DeepThread):
            return function(*args, **kwargs)
        results: list[R] = []
        errors: list[BaseException] = []

        def run() -> None:
            try:
                with _interpreter.tuned():
                    results.append(function(*args, **kwargs))
            except BaseException as error:
                errors.append(error)

        thread = _DeepThread(target=run, name="oclfpga compiler", daemon=True)
        thread.start()
        thread.join()
        if errors:
            raise errors.pop()
        return results.pop()

    return wrapper
