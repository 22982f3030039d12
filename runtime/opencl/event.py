"""Events: the commands of a queue, and user events."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.objects import Object, require

if TYPE_CHECKING:
    from oclfpga.runtime.opencl.context import Context
    from oclfpga.runtime.opencl.failures import Failure
    from oclfpga.runtime.opencl.queue import Queue
    from oclfpga.runtime.opencl.scheduler import Scheduler
    from oclfpga.runtime.opencl.sharing import Claim
    from oclfpga.runtime.opencl.work import Work

Callback = Callable[["Event", int], None]


class Event(Object):
    """An event, whose status counts down from QUEUED to COMPLETE, or ends as a negative error code."""

    invalid = cl.INVALID_EVENT

    # These are for a context with several devices.
    claim: Claim | None = None  # of a command, until it ends
    simulated_end = 0  # what waits for it on a simulated device starts no sooner

    def __init__(
        self,
        context: Context,
        queue: Queue | None,
        command_type: int,
        work: Work | None = None,
        scheduler: Scheduler | None = None,
    ) -> None:
        super().__init__()
        self.context = context
        self.queue = queue
        self.scheduler: Scheduler = queue.scheduler if queue else scheduler or context.scheduler
        self.command_type = command_type
        self.work = work
        self.status = cl.QUEUED if queue else cl.SUBMITTED
        self.times = [self.scheduler.now()]  # in nanoseconds: queued, submitted, started, ended
        self.unfinished = threading.Lock()  # held until the event ends, so waiting for it is taking this
        self.unfinished.acquire()

        self.failure: Failure | None = None  # set if the command itself has failed
        self.causes: set[Failure] = set()  # why it fails, whether by its own failure or by those of others
        self.echoes: dict[Scheduler, Event] = {}  # which stand for it on other devices, until it ends

        # The scheduler alone touches these.
        self.blockers = 0
        self.gate: Event | None = None  # a user event that held it back when it was enqueued
        self.doomed = False  # an event of its wait list failed
        self.dependents: list[tuple[Event, bool]] | None = []  # each with whether it fails if this one does
        self._callbacks: list[tuple[int, Callback]] = []

    @property
    def ended(self) -> bool:
        return self.status <= cl.COMPLETE

    def poll(self) -> int:
        self.scheduler.flush()
        status = self.status
        if self.context.sharing and status <= cl.COMPLETE:
            self.context.sharing.note_seen(self)
        if status < 0:
            for cause in self.causes:
                cause.reported = True
            if self.failure:
                self.failure.see()
        return status

    def seen_from(self, scheduler: Scheduler) -> Event:
        """Gives an event of that scheduler's own which ends as this one does, since each touches only its own."""
        if scheduler is self.scheduler:
            return self
        echo = self.echoes.setdefault(scheduler, Event(self.context, None, self.command_type, scheduler=scheduler))
        if self.ended:
            self.end_echoes()
        return echo

    def end_echoes(self) -> None:
        """Any thread may call this once the event has ended, and each echo ends once."""
        with suppress(KeyError):
            while True:
                scheduler, echo = self.echoes.popitem()
                echo.causes = self.causes
                scheduler.tell(partial(scheduler.settle, echo, self.status))

    def profiling_time(self, index: int) -> int:
        profiled = self.queue and self.queue.properties & cl.QUEUE_PROFILING_ENABLE
        require(profiled and self.status == cl.COMPLETE, cl.PROFILING_INFO_NOT_AVAILABLE)
        return self.times[index]

    def set_user_status(self, status: int) -> None:
        require(self.command_type == cl.COMMAND_USER, cl.INVALID_EVENT)
        require(status <= cl.COMPLETE, cl.INVALID_VALUE)
        require(not self.ended, cl.INVALID_OPERATION)
        if self.context.sharing:
            self.simulated_end = self.context.sharing.host_time
        self.status = status
        self.end_echoes()  # at once, since its own scheduler may be in a long transfer
        self.scheduler.post(partial(self.scheduler.settle, self, status))
        self.scheduler.flush()

    def add_callback(self, status: int, callback: Callback) -> None:
        require(status in (cl.SUBMITTED, cl.RUNNING, cl.COMPLETE), cl.INVALID_VALUE)
        if self.status <= status:
            callback(self, min(self.status, 0) or status)
        else:
            self.scheduler.post(partial(self._keep_callback, status, callback))

    def _keep_callback(self, status: int, callback: Callback) -> None:
        self._callbacks.append((status, callback))
        self.advance(self.status)

    def advance(self, status: int) -> None:
        """Take a new status, and make the callbacks that are due."""
        self.status = min(self.status, status)
        if self._callbacks:
            due = [entry for entry in self._callbacks if status <= entry[0]]
            self._callbacks = [entry for entry in self._callbacks if status > entry[0]]
            for awaited, callback in due:
                callback(self, min(status, 0) or awaited)


def wait_for(events: Sequence[Event]) -> None:
    require(all(event.context is events[0].context for event in events), cl.INVALID_CONTEXT)
    if events[0].scheduler.wait(events):
        statuses = [event.poll() for event in events]
        require(min(statuses) == cl.COMPLETE, cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
