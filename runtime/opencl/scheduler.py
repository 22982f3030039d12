"""Runs one device's commands, one at a time, each when those that it follows have ended.

While a launch runs, the launches that would come next are sent ahead, so that the device need not wait for the link.
The device skips them after a fault. They then start again in the usual way, as if they had never been sent.

Other threads only post messages and wait, and `step` does the rest. So there is no lock for a destructor or a
signal handler to trip over. A worker thread steps most links. On the others, the caller that waits or flushes does.

In a context with several devices, each command also has a claim, which `sharing.py` explains.
"""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from oclfpga.backend.protocol import PRINTF_BYTES
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.messages import report
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl import fatal_signals
from oclfpga.runtime.opencl.failures import Failure
from oclfpga.runtime.opencl.objects import Error, require

if TYPE_CHECKING:
    from oclfpga.runtime.driver.driver import Completion, Driver
    from oclfpga.runtime.opencl.event import Event

SLICE_SECONDS = 0.05  # how long a running kernel keeps the scheduler from its messages
SHARED_SLICE_SECONDS = 0.005  # the same where they may be other devices' requests for data
LONGEST_CHAIN = 32  # of launches whose programs are loaded before the first starts
EXIT_SECONDS = 10  # how long exit waits for a transfer or a callback

interruptions: list[BaseException] = []  # raised by signal handlers inside the C API, to be raised again outside it
_schedulers: list[Scheduler] = []
_sharing: list[Scheduler] = []  # those that have been in a context with others, and whose commands may wait for theirs


class _Closed(Exception):
    """The device that a command needs has been closed, as at exit, which deserves no message."""


class Scheduler:
    def __init__(self, driver: Driver) -> None:
        link = driver.link
        self.driver = driver
        self.closed = False
        self._clock_mhz = link.soc.clock_mhz
        self.simulated_time = link.simulated_time
        self._skipped = 0  # simulated nanoseconds of waiting for other devices, in which the simulator stood still
        self._last_end = 0  # of the latest launch, in nanoseconds
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._ready: deque[Event] = deque()
        self._when_idle: deque[Event] = deque()
        self._unfinished: set[Event] = set()
        self._running: Event | None = None
        self._ahead: deque[tuple[Event, int]] = deque()  # sent behind the running one, each with the time of that
        self._last_cycle = 0  # at which the latest launch ended
        self._was_ahead = False  # of the running one
        self._cancelled: set[Event] = set()
        self._stepping: int | None = None  # the thread that is inside `step`
        self._turn = threading.Lock()
        self._worker = threading.Thread(target=self._serve, name="oclfpga", daemon=True) if link.threaded else None
        _schedulers.append(self)
        atexit.register(self.close)  # after the link's own handlers, so that it runs before them
        if driver.writes_waves:
            fatal_signals.postpone(self._close_and)
        if self._worker:
            self._worker.start()

    # Any thread may call the methods below.

    @property
    def is_reentered(self) -> bool:
        """Whether the caller is a callback or a destructor in the middle of a step that its commands may need."""
        caller = threading.get_ident()
        return self._stepping == caller or (self in _sharing and any(each._stepping == caller for each in _sharing))

    def share(self) -> None:
        """Gets ready to be one of several devices in a context."""
        if not self._worker:
            report("a device that runs only while the program waits for it, as under cocotb, cannot share a context")
            raise Error(cl.INVALID_DEVICE)
        if self not in _sharing:
            _sharing.append(self)

    def now(self) -> int:
        """Profiling time in nanoseconds. A simulated clock moves only with launches."""
        return self._last_end if self.simulated_time else time.perf_counter_ns()

    def post(self, message: Callable[[], None]) -> None:
        require(not self.closed, cl.OUT_OF_RESOURCES)
        self._inbox.put(message)

    def tell(self, message: Callable[[], None]) -> None:
        """Posts a message that no longer matters if the scheduler is closed."""
        self._inbox.put(message)

    def serve(self, transfer: Callable[[], None], answer: Callable[[Exception | None], None]) -> None:
        """Does a transfer for another device, even in the middle of a kernel, and answers once, with any error."""
        unanswered = [answer]

        def attempt() -> None:
            error = None
            try:
                if not self.closed:
                    transfer()
            except Exception as raised:
                error = raised
            with suppress(IndexError):
                unanswered.pop()(_Closed() if self.closed else error)

        self._inbox.put(attempt)
        if self.closed:  # it may have read its last message
            attempt()

    def flush(self) -> None:
        if not self._worker and not self.is_reentered:
            while self.step(0) and not self._running:
                pass

    def wait(self, events: Sequence[Event]) -> bool:
        """Wait for events. False if that was given up, after which the commands leave the user's memory alone."""
        # PyOpenCL waits for a transfer before it frees its memory, which the garbage collector may do in any thread.
        if not self.is_reentered:
            try:
                for event in events:
                    event.scheduler._wait(event)
                return True
            except Error:
                raise
            except BaseException as interruption:
                if threading.current_thread() is not threading.main_thread():
                    raise
                _abandon(events)  # while the kernels before them still run
                interrupt(interruption)
                return False
        _abandon(events)
        return False

    def _wait(self, event: Event) -> None:
        is_main = threading.get_ident() == threading.main_thread().ident
        if is_main and interruptions:  # one came on the way into this call, and must not wait for its end
            raise interruptions.pop()
        known_ctrl_c = None if is_main else _main_threads_ctrl_c()
        while event.unfinished.locked():
            require(not self.closed, cl.OUT_OF_RESOURCES)
            if not self._worker:
                self.step(SLICE_SECONDS)
            elif is_main:
                with event.unfinished:  # which no signal handler can leave held
                    return
            elif event.unfinished.acquire(timeout=SLICE_SECONDS):
                return event.unfinished.release()
            elif (ctrl_c := _main_threads_ctrl_c()) not in (None, known_ctrl_c):
                known_ctrl_c = ctrl_c
                for scheduler in _sharing if self in _sharing else [self]:
                    scheduler.cancel_launches()  # or the main thread would wait for this one for ever

    def cancel_launches(self) -> None:
        """Fail the running kernel or slow transfer, and every queued kernel."""
        self._inbox.put(lambda: self._cancelled.update(self._unfinished))
        self.driver.link.abandon_transfer()

    def close(self) -> None:
        """Fail what is unfinished, and release the device."""
        if not self.closed:
            self.closed = True
            self.cancel_launches()
            if self._worker and not self.is_reentered:
                self._worker.join(EXIT_SECONDS)
            else:
                self._shut_down()

    def _close_and(self, die: Callable[[], None]) -> None:
        """Close the driver and end the process. No event fails, so the program goes no further."""

        def close_and_die() -> None:
            self.driver.close()
            die()

        self._inbox.put(close_and_die)
        if self._worker:
            self._worker.join()  # it has ended if the program was exiting anyway
        die()

    # Only the thread that is inside `step`, or about to enter it, calls the methods below.

    def _serve(self) -> None:
        while not self.closed:
            self.step(None)
        self._shut_down()

    def _shut_down(self) -> None:
        self._read_messages(0)
        for event in list(self._unfinished):
            self.settle(event, cl.OUT_OF_RESOURCES)
        self.driver.close()

    def step(self, timeout: float | None) -> bool:
        """Read the messages, then start a command or let the running kernel go on. False if there was neither."""
        with self._turn:
            self._stepping = threading.get_ident()
            try:
                self._read_messages(0 if self._running or self._ready or self._when_idle else timeout)
                if event := self._running or self._take_next():
                    longest = SHARED_SLICE_SECONDS if event.claim else SLICE_SECONDS
                    self._run(event, longest if timeout is None else timeout)
                return event is not None
            finally:
                self._stepping = None

    def _take_next(self) -> Event | None:
        self._was_ahead = bool(self._ahead)
        if not self._ahead:
            waiting = self._ready or self._when_idle
            return waiting.popleft() if waiting else None
        event, sent = self._ahead.popleft()
        self._ready.remove(event)
        event.times += [sent] * 2
        self._running = event
        event.advance(cl.RUNNING)
        return event

    def _send_ahead(self, running: Event) -> None:
        sent = [running, *(event for event, _ in self._ahead)]
        while (event := self._follower(sent)) and event.work and event.work.is_launch:
            if (event.claim and not event.claim.can_go_ahead()) or not event.work.start_ahead(self.driver):
                return
            sent.append(event)
            self._ahead.append((event, self.now()))

    def _load_chain(self, first: Event) -> None:
        """Loads the programs of the launches that follow one, since each load would break their chain."""
        from oclfpga.runtime.driver.memory import OutOfDeviceMemory

        links = [first]
        with suppress(OutOfDeviceMemory):  # which that launch reports in its turn
            while (
                len(links) < LONGEST_CHAIN and (event := self._follower(links)) and event.work and event.work.is_launch
            ):
                event.work.load(self.driver)
                links.append(event)

    def _follower(self, sent: list[Event]) -> Event | None:
        """Finds the command that would run after these launches, if only a fault of theirs could change that."""
        if not self._ready and not any(event.dependents for event in sent):  # as when each launch is waited for
            return None
        last = sent[-1]
        if not last.work or last.work.may_be_read_back or (last.queue and last.queue.lost_reads):
            return None
        freed = Counter(dependent for event in sent for dependent, _ in event.dependents or ())
        candidates = chain(self._ready, (event for event, count in freed.items() if count == event.blockers))
        event = next((event for event in candidates if event not in sent), None)
        if not event or event.doomed or event in self._cancelled:
            return None
        # Simulated cycles must not depend on which thread was quicker. Launches behind one gate surely came in time.
        is_a_race = self.simulated_time and self._worker and not (event.gate and event.gate is last.gate)
        return None if is_a_race else event

    def _read_messages(self, timeout: float | None) -> None:
        try:
            self._inbox.get(timeout != 0, timeout)()
        except Empty:
            return
        for _ in range(self._inbox.qsize()):
            self._inbox.get()()

    def admit(self, event: Event, wait_list: Sequence[Event]) -> None:
        self._unfinished.add(event)
        earlier = event.queue.join(event, bool(wait_list)) if event.queue else []
        for blockers, passes_failure in ((wait_list, True), (earlier, False)):
            for blocker in blockers:
                if blocker.dependents is not None:
                    blocker.dependents.append((event, passes_failure))
                    event.blockers += 1
                    gate = blocker if blocker.command_type == cl.COMMAND_USER else blocker.gate
                    if gate and gate.dependents is not None:
                        event.gate = gate
                elif passes_failure and blocker.status < 0:
                    event.doomed = True
                    event.causes |= blocker.causes
        if not event.blockers:
            self._ready.append(event)

    def admit_last(self, event: Event) -> None:
        """Accept an event that ends when no other command can run."""
        self._unfinished.add(event)
        self._when_idle.append(event)

    def settle(self, event: Event, status: int) -> None:
        """End an event, and let go of the commands that follow it."""
        self._unfinished.discard(event)
        self._cancelled.discard(event)
        if event.queue:
            event.queue.leave(event)
        if event.claim:
            event.simulated_end, event.claim = event.claim.release(), None
        event.work = None
        dependents, event.dependents = event.dependents or [], None
        event.advance(status)
        if event.echoes:
            event.end_echoes()
        event.unfinished.release()
        for dependent, passes_failure in dependents:
            if passes_failure and status < 0:
                dependent.doomed = True
                dependent.causes |= event.causes
            dependent.blockers -= 1
            if not dependent.blockers:
                self._ready.append(dependent)

    def _run(self, event: Event, timeout: float) -> None:
        try:
            status = self._watch(event, timeout) if self._running else self._start(event)
            if status == cl.COMPLETE and event.work:
                event.work.succeed(self.driver)
        except _Closed:
            status = _stop(event)
        except Exception as error:
            status = _fail(event, _sentence(error))
        self._running = event if status == cl.RUNNING else None
        if status < 0 and self._ahead:
            self._ahead.clear()
            self.driver.withdraw()
        if status <= cl.COMPLETE:
            self.settle(event, _verdict(event, status))

    def _start(self, event: Event) -> int:
        """Returns the command's new status, which stays QUEUED if it is set aside to wait for another device."""
        if event.doomed:
            return cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        if event.work and event.work.is_launch and event in self._cancelled:
            return _stop(event)
        if event.claim:
            if not event.claim.prepare(partial(self._ready.append, event)):
                return cl.QUEUED
            self._skip_to(event.claim.not_before)
        if event.work and event.work.is_for_the_host and (causes := event.work.spoiled_by()):
            event.causes = causes
            return cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        if event.work and event.work.is_launch and self.driver.runs_ahead:
            self._load_chain(event)
        event.times += [self.now()] * 2
        event.advance(cl.RUNNING)
        if event.work:
            event.work.start(self.driver)
            if event.work.is_launch:
                return cl.RUNNING
            if event.claim:
                event.claim.note_run()
        event.times.append(self.now())
        return cl.COMPLETE

    def _skip_to(self, simulated_time: int) -> None:
        if self.simulated_time and simulated_time > self._last_end:
            self._skipped += simulated_time - self._last_end
            self._last_end = simulated_time

    def _watch(self, event: Event, timeout: float) -> int:
        if event in self._cancelled:
            self.driver.abort()
        else:
            self._send_ahead(event)
        completion = self.driver.wait(timeout)
        if not completion:
            return cl.RUNNING
        if event.claim:
            event.claim.note_run()
        if completion.output:
            _print_kernel_output(completion.output)
        if completion.lost_calls:
            report(
                f"kernel {completion.launch.kernel.info.name} filled printf's buffer of {PRINTF_BYTES >> 20} MiB, "
                f"and the output of {completion.lost_calls} of its calls was lost"
            )
        if event in self._cancelled:
            return _stop(event)
        if completion.fault:
            return _fail(event, str(completion.fault))
        self._time_launch(event, completion)
        return cl.COMPLETE

    def _time_launch(self, event: Event, completion: Completion) -> None:
        start, end = (cycles * 1000 // self._clock_mhz + self._skipped for cycles in (completion.start, completion.end))
        if not self.simulated_time:  # the device's own duration, on the host's clock
            began, now = event.times[2], self.now()
            if self._was_ahead:
                pause = (completion.start - self._last_cycle) * 1000 // self._clock_mhz
                began = min(max(began, self._last_end + pause), now)
            start, end = began, min(began + end - start, now)
        self._last_end, self._last_cycle = end, completion.end
        event.times[2:] = start, end


def _abandon(events: Sequence[Event]) -> None:
    for event in events:
        if work := event.work:
            work.abandon()


def _sentence(error: Exception) -> str:
    from oclfpga.backend.toolchain.process import ToolchainError
    from oclfpga.frontend.diagnostics import CompileError
    from oclfpga.runtime.driver.memory import OutOfDeviceMemory

    if isinstance(error, CompileError | ToolchainError):
        return f"cannot build the device's firmware: {error}"
    if isinstance(error, LinkError | OutOfDeviceMemory):
        return str(error)
    return f"internal error\n{''.join(traceback.format_exception(error))}"


def _fail(event: Event, message: str) -> int:
    if event.claim:
        message = f"{event.claim.device_name}: {message}"
    report(message)
    if event.context.notify:
        event.context.notify(message)
    event.failure = Failure()
    event.causes.add(event.failure)
    if event.queue:
        event.queue.failures.append(event.failure)
    return cl.OUT_OF_RESOURCES


def _stop(event: Event) -> int:
    """Fail a cancelled command with no message, since the program knows of the interruption."""
    event.failure = Failure(reported=True)
    event.causes.add(event.failure)
    return cl.OUT_OF_RESOURCES


def _verdict(event: Event, status: int) -> int:
    """Notes the harm of a command's failure, and returns the status that the command ends with."""
    if status < 0 and event.work:
        event.work.fail(event.causes)
        if event.work.is_for_the_host and event.queue:
            event.queue.lost_reads.extend(event.causes)
    elif status == cl.COMPLETE and event.queue and event.queue.lost_reads:
        # A program may take this command's success to mean that the reads before it have arrived.
        event.causes = {failure for failure in event.queue.lost_reads.copy() if not failure.reported}
        if event.causes:
            return cl.OUT_OF_RESOURCES
    return status


def _print_kernel_output(output: bytes) -> None:
    """Print a kernel's output after what the host program has printed so far, in Python or in C."""
    libc = ctypes.CDLL(None)
    stdout = ctypes.c_void_p.in_dll(libc, "stdout")
    with suppress(AttributeError, OSError, ValueError):  # it is None, broken or closed
        sys.stdout.flush()
    libc.fwrite(output, ctypes.c_size_t(1), ctypes.c_size_t(len(output)), stdout)
    libc.fflush(stdout)


def _main_threads_ctrl_c() -> KeyboardInterrupt | None:
    """Returns the Ctrl-C that the main thread is handling, or has died of. Python 3.11 gives the former in a tuple."""
    handled = sys._current_exceptions().get(threading.main_thread().ident or 0)
    for exception in (handled[1] if isinstance(handled, tuple) else handled, getattr(sys, "last_value", None)):
        if isinstance(exception, KeyboardInterrupt):
            return exception
    return None


def interrupt(interruption: BaseException) -> None:
    """Stop all kernels, and keep the exception to raise when the C call is over."""
    for scheduler in _schedulers:
        scheduler.cancel_launches()
    interruptions.append(interruption)


def _disown_all() -> None:
    """Drops the schedulers in a forked child, which has no worker threads and must not use the parent's links."""
    for scheduler in _schedulers:
        scheduler.closed = True


os.register_at_fork(after_in_child=_disown_all)
