"""The platform and its devices."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

from oclfpga.backend.platforms import FirmwarePlatform
from oclfpga.hw.soc import Soc, SocError
from oclfpga.runtime.links.base import Link, LinkError
from oclfpga.runtime.messages import report
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.objects import Error, Object, require
from oclfpga.runtime.opencl.scheduler import Scheduler
from oclfpga.runtime.settings import Settings, SettingsError

if TYPE_CHECKING:
    from oclfpga.runtime.driver.driver import Driver

CHECK_OPTION = "-D OCLFPGA_CHECK "  # put before the user's build options by `run --check`
_DEVICE_TYPES = (
    cl.DEVICE_TYPE_DEFAULT
    | cl.DEVICE_TYPE_CPU
    | cl.DEVICE_TYPE_GPU
    | cl.DEVICE_TYPE_ACCELERATOR
    | cl.DEVICE_TYPE_CUSTOM
)


class Permanent(Object):
    """An object that lives as long as the process, whatever the user retains and releases."""

    def __init__(self) -> None:
        super().__init__()
        super().retain()

    def retain(self) -> None:
        pass

    def release(self) -> None:
        pass


class Device(Permanent):
    invalid = cl.INVALID_DEVICE

    def __init__(
        self, kind: str, soc: Soc, runs_on: FirmwarePlatform, connect: Callable[[], Driver], checks: bool = False
    ) -> None:
        """`connect` is called for the first context, so queries alone start nothing."""
        super().__init__()
        self.kind = kind
        self.soc = soc
        self.runs_on = runs_on
        self.checks = checks
        self._connect = connect
        self._connecting = threading.Lock()
        self._scheduler: Scheduler | None = None

    @classmethod
    def chosen(cls, settings: Settings, soc: Soc) -> Device:
        spec = settings.device
        soc = spec.soc_for(soc)
        connect = partial(settings.open_driver, soc)
        return cls(spec.kind, soc, spec.platform_for(soc), connect, checks=bool(settings.findings))

    @classmethod
    def on(cls, link: Link, kind: str) -> Device:
        """The device at the end of a link that is already open. `kind` goes into its name."""
        from oclfpga.runtime.driver.driver import Driver

        return cls(kind, link.soc, link.platform, lambda: Driver(link))

    @property
    def name(self) -> str:
        return f"oclfpga {self.kind} ({self.soc.summary}){' with checks' * self.checks}"

    def build_options(self, users: str) -> str:
        return CHECK_OPTION + users if self.checks else users

    def scheduler(self) -> Scheduler:
        with self._connecting:
            if not self._scheduler or self._scheduler.closed:
                try:
                    self._scheduler = Scheduler(self._connect())
                except LinkError as error:
                    report(str(error))
                    raise Error(cl.DEVICE_NOT_AVAILABLE) from None
            return self._scheduler


class Platform(Permanent):
    invalid = cl.INVALID_PLATFORM

    def __init__(self) -> None:
        super().__init__()
        self._devices: list[Device] = []
        self._types = cl.DEVICE_TYPE_DEFAULT | cl.DEVICE_TYPE_ACCELERATOR
        try:
            settings = Settings.from_environment()
            settings.check()
            self._devices = [Device.chosen(each, each.soc) for each in settings.for_each_device()]
        except (LinkError, SocError, SettingsError) as error:
            report(str(error))
            return
        if settings.any_type:
            self._types |= cl.DEVICE_TYPE_CPU | cl.DEVICE_TYPE_GPU

    def devices(self, types: int) -> list[Device]:
        require(types == cl.DEVICE_TYPE_ALL or (types and not types & ~_DEVICE_TYPES), cl.INVALID_DEVICE_TYPE)
        require(self._devices and types & self._types, cl.DEVICE_NOT_FOUND)
        is_default = types & self._types == cl.DEVICE_TYPE_DEFAULT
        return self._devices[:1] if is_default else self._devices

    @contextmanager
    def offering(self, device: Device) -> Iterator[None]:
        """For a while, answer a request for any type of device with this one alone."""
        before = self._devices, self._types
        self._devices, self._types = [device], _DEVICE_TYPES & ~cl.DEVICE_TYPE_CUSTOM
        try:
            yield
        finally:
            self._devices, self._types = before


@cache
def platform() -> Platform:
    return Platform()
