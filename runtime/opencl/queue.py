"""OpenCL's command queues, which order commands and report their failures to blocking calls."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.context import Context
from oclfpga.runtime.opencl.device import Device
from oclfpga.runtime.opencl.event import Event
from oclfpga.runtime.opencl.failures import Failure
from oclfpga.runtime.opencl.objects import Error, Object, require
from oclfpga.runtime.opencl.sharing import Claim
from oclfpga.runtime.opencl.work import Work

PROPERTIES = cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl.QUEUE_PROFILING_ENABLE


def _take_unseen(failures: deque[Failure]) -> list[Failure]:
    """Empties a list that other threads may be using, and returns the failures that the program has not seen."""
    taken = []
    with suppress(IndexError):
        while True:
            taken.append(failures.popleft())
    return [failure for failure in taken if not failure.seen]


class Queue(Object):
    invalid = cl.INVALID_COMMAND_QUEUE

    def __init__(self, context: Context, device: Device, properties: int) -> None:
        context.check_devices([device])
        require(not properties & ~PROPERTIES, cl.INVALID_VALUE)
        super().__init__()
        self.context = context
        self.device = device
        self.scheduler = context.schedulers[device]
        self.properties = properties
        self.property_list: Sequence[int] = ()  # as it was given
        self.failures: deque[Failure] = deque()  # of its commands, since the last blocking call
        self.lost_reads: deque[Failure] = deque()  # those that kept data from the host, until a blocking call fails

        # The scheduler alone touches these.
        self._fence: Event | None = None  # the unfinished command that all later ones follow
        self._after_fence: dict[Event, None] = {}

    @classmethod
    def with_properties(cls, context: Context, device: Device, items: Sequence[int]) -> Queue:
        """`items` is empty, or has names and values in turn and then a zero."""
        given = dict(zip(items[:-1:2], items[1::2], strict=True))
        require(len(given) == len(items) // 2, cl.INVALID_VALUE)
        properties = given.pop(cl.QUEUE_PROPERTIES, 0)
        require(not properties & cl.QUEUE_ON_DEVICE, cl.INVALID_QUEUE_PROPERTIES)
        require(not given, cl.INVALID_VALUE)
        queue = cls(context, device, properties)
        queue.property_list = items
        return queue

    def check_wait_list(self, wait_list: Sequence[Event]) -> None:
        for awaited in wait_list:
            require(awaited.context is self.context, cl.INVALID_CONTEXT)

    def enqueue(self, command_type: int, work: Work | None, wait_list: Sequence[Event] = ()) -> Event:
        self.check_wait_list(wait_list)
        event = Event(self.context, self, command_type, work)
        scheduler = self.scheduler
        if sharing := self.context.sharing:
            event.claim = Claim(sharing, event, wait_list)
            wait_list = [awaited.seen_from(scheduler) for awaited in wait_list]
        scheduler.post(partial(scheduler.admit, event, wait_list))
        return event

    def block_on(self, event: Event, earlier_failure: int = cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) -> None:
        """Wait as a blocking call does. Programs seldom check a kernel's event, so its failure is reported here."""
        if self.scheduler.wait([event]):
            if self.context.sharing:
                self.context.sharing.note_seen(event)
            unseen = _take_unseen(self.failures) if self.failures else []
            for failure in unseen:
                failure.see()
            if event.status == cl.COMPLETE and not unseen:
                return
            self.lost_reads.clear()
            raise Error(event.poll() or earlier_failure)
        require(not self.scheduler.is_reentered, cl.INVALID_OPERATION)

    def finish(self) -> None:
        self.block_on(self.enqueue(cl.COMMAND_MARKER, None), cl.OUT_OF_RESOURCES)
        # Even if the read's event was waited for: PyOpenCL does that for a dropped event, and raises nothing.
        require(not _take_unseen(self.lost_reads), cl.OUT_OF_RESOURCES)

    def join(self, event: Event, has_wait_list: bool) -> list[Event]:
        """Put a new command in order, and give the ones that it must follow."""
        earlier = [self._fence] if self._fence else []
        if event.command_type in (cl.COMMAND_MARKER, cl.COMMAND_BARRIER) and not has_wait_list:
            earlier += self._after_fence
            self._after_fence.clear()  # this one now stands for them all
        if event.command_type == cl.COMMAND_BARRIER or not self.properties & cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE:
            self._fence = event
        else:
            self._after_fence[event] = None
        return earlier

    def leave(self, event: Event) -> None:
        self._after_fence.pop(event, None)
        if self._fence is event:
            self._fence = None
