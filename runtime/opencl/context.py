"""OpenCL's contexts."""

from collections.abc import Callable, Sequence

from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.device import Device, Platform
from oclfpga.runtime.opencl.objects import Object, require
from oclfpga.runtime.opencl.sharing import Sharing


class Context(Object):
    invalid = cl.INVALID_CONTEXT

    def __init__(
        self, devices: Sequence[Device], properties: Sequence[int], notify: Callable[[str], None] | None
    ) -> None:
        """`properties` is empty, or has names and values in turn and then a zero."""
        self.destructors: list[Callable[[], None]] = []
        names, values = properties[:-1:2], properties[1::2]
        require(len(set(names)) == len(names), cl.INVALID_PROPERTY)
        for name, value in zip(names, values, strict=True):
            if name == cl.CONTEXT_PLATFORM:
                Platform.of(value)
            else:
                require(name == cl.CONTEXT_INTEROP_USER_SYNC and value in (0, 1), cl.INVALID_PROPERTY)
        super().__init__()
        self.devices = list(dict.fromkeys(devices))  # the specification ignores duplicates
        self.properties = properties
        self.notify = notify
        self.schedulers = {device: device.scheduler() for device in self.devices}
        self.scheduler = self.schedulers[self.devices[0]]  # it also keeps the events that have no queue
        self.sharing = Sharing(list(self.schedulers.values())) if len(self.devices) > 1 else None

    def __del__(self) -> None:
        for destructor in reversed(self.destructors):
            destructor()

    def check_devices(self, devices: Sequence[Device]) -> None:
        require(all(device in self.schedulers for device in devices), cl.INVALID_DEVICE)
