"""PyOpenCL queues on any number of devices in this process, beside the platforms that its loader knows."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import pyopencl

from oclfpga.hw.soc import Soc
from oclfpga.runtime.icd import shim
from oclfpga.runtime.links.base import Link
from oclfpga.runtime.links.devices import DeviceSpec, parse_device, parse_devices, require_distinct
from oclfpga.runtime.opencl.device import Device
from oclfpga.runtime.opencl.event import Event
from oclfpga.runtime.opencl.queue import Queue
from oclfpga.runtime.settings import Settings


def open_queue(device: str = "emu", soc: Soc | None = None) -> pyopencl.CommandQueue:
    """Opens a profiling queue in a new context. Queues on the same device and SoC share one emulator or simulator.

    With several devices, as in `emu+rtl`, the context has them all, and the queue is on the first.
    """
    return open_queues(*((str(spec), soc) for spec in parse_devices(device)))[0]


def open_queues(*devices: str | tuple[str, Soc | None]) -> list[pyopencl.CommandQueue]:
    """Opens a profiling queue on each device, in one new context. A device is a name, or a name and its SoC."""
    named = [(device, None) if isinstance(device, str) else device for device in devices]
    specs = [parse_device(name) for name, _ in named]
    require_distinct(specs)
    seen: Counter[tuple[DeviceSpec, Soc]] = Counter()
    chosen = []
    for spec, (_, soc) in zip(specs, named, strict=True):
        soc = soc or Settings(spec).soc
        chosen.append(_shared_device(spec, soc, seen[spec, soc]))
        seen[spec, soc] += 1
    return _queues_on(chosen)


def queue_on(link: Link, kind: str) -> pyopencl.CommandQueue:
    """A profiling queue on a link that the caller opened."""
    return queues_on([(link, kind)])[0]


def queues_on(links: Sequence[tuple[Link, str]]) -> list[pyopencl.CommandQueue]:
    """The same for several links, in one context."""
    shim.load()
    return _queues_on([Device.on(link, kind) for link, kind in links])


def close_device(queue: pyopencl.CommandQueue) -> None:
    """Close the link that `queue_on` was given. Unfinished commands fail."""
    Queue.of(queue.int_ptr).scheduler.close()


def profiling_queue(device: pyopencl.Device, context: pyopencl.Context | None = None) -> pyopencl.CommandQueue:
    properties = pyopencl.command_queue_properties.PROFILING_ENABLE
    return pyopencl.CommandQueue(context or pyopencl.Context([device]), device, properties)


def cycles(event: pyopencl.Event) -> int:
    """Wait for a kernel, and give its cycles. They are exact on `rtl` and under cocotb."""
    event.wait()
    clock_mhz = Event.of(event.int_ptr).scheduler.driver.link.soc.clock_mhz
    return round((event.profile.end - event.profile.start) * clock_mhz / 1000)


def _queues_on(devices: Sequence[Device]) -> list[pyopencl.CommandQueue]:
    context = pyopencl.Context([pyopencl.Device.from_int_ptr(device.handle) for device in devices])
    return [profiling_queue(device, context) for device in context.devices]


@cache
def _shared_device(spec: DeviceSpec, soc: Soc, number: int) -> Device:
    """`number` tells apart the devices of one context that are alike."""
    shim.load()
    return Device.chosen(Settings(spec), soc)
