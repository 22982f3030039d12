"""Kernels: their arguments, and the rules for launching them."""

from __future__ import annotations

import re
import weakref
from math import prod
from operator import mod
from typing import TYPE_CHECKING, NamedTuple

from oclfpga.backend.image.program import BuiltKernel, BuiltProgram
from oclfpga.backend.images import TYPES, known_from
from oclfpga.backend.kernel_info import ArgumentInfo, KernelInfo, Specialisation
from oclfpga.backend.protocol import MAX_GROUP_SIZE
from oclfpga.runtime.messages import report
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.buffer import MemoryObject
from oclfpga.runtime.opencl.image import KINDS, Image
from oclfpga.runtime.opencl.objects import Error, Object, require
from oclfpga.runtime.opencl.program import Executable, Program
from oclfpga.runtime.opencl.sampler import Sampler
from oclfpga.runtime.opencl.work import Region, Uses, Work

if TYPE_CHECKING:
    from oclfpga.runtime.driver.driver import Driver, Launch
    from oclfpga.runtime.opencl.device import Device
    from oclfpga.runtime.opencl.queue import Queue

Sizes = tuple[int, ...]
_LEAST_ITEMS = 1024  # of a launch that is compiled for its group size
_SIZE_LIMIT = 1 << 32  # of the device's size_t
_SCALAR_BYTES = {"char": 1, "short": 2, "half": 2, "int": 4, "float": 4}


def _element_bytes(argument: ArgumentInfo, memory: MemoryObject) -> int:
    """Returns the size of the scalars that an argument reaches. A struct may hold the widest."""
    if isinstance(memory, Image):
        return TYPES[memory.format.type].size
    return _SCALAR_BYTES.get(re.sub(r"^u|[\d* ]+$", "", argument.type_name), 8)


class KernelWork(Work):
    is_launch = True

    def __init__(
        self, launch: Launch, executable: Executable, buffers: list[tuple[MemoryObject, ArgumentInfo]]
    ) -> None:
        self._launch, self._held, self._buffers = launch, executable, buffers

    def uses(self) -> Uses:
        written = [
            buffer.region()
            for buffer, argument in self._buffers
            if argument.may_be_written and not buffer.flags & cl.MEM_READ_ONLY
        ]
        return super().uses()._replace(written=written)

    def start(self, driver: Driver) -> None:
        driver.submit(self._launch)

    def load(self, driver: Driver) -> None:
        driver.load(self._launch.program)

    def start_ahead(self, driver: Driver) -> bool:
        return driver.submit_ahead(self._launch)


class DeviceKernel(NamedTuple):
    """A kernel as it was built for one device."""

    executable: Executable
    part: BuiltProgram
    code: BuiltKernel

    @classmethod
    def find(cls, executable: Executable, name: str) -> DeviceKernel:
        part = executable.code_for(name)
        return cls(executable, part, part.kernel(name))

    @property
    def signature(self) -> list[tuple[object, ...]]:
        arguments = self.code.info.arguments
        return [(each.type_name, each.space, each.size, each.opaque, each.access) for each in arguments]


class Kernel(Object):
    invalid = cl.INVALID_KERNEL

    def __init__(self, program: Program, name: str) -> None:
        executables = program.executables
        has_it = {name in executable.part_of for executable in executables.values()}
        require(len(has_it) == 1, cl.INVALID_KERNEL_DEFINITION)
        self._built = {device: DeviceKernel.find(executable, name) for device, executable in executables.items()}
        first, *others = self._built.values()
        require(all(other.signature == first.signature for other in others), cl.INVALID_KERNEL_DEFINITION)
        super().__init__()
        self.program = program
        self.first = first
        self.info = first.code.info  # for its name and arguments; the rest may differ from device to device
        # Bytes by value, the size of a `__local` argument, 0 for a null pointer, or memory, which is not retained.
        self.values: list[bytes | int | weakref.ref[MemoryObject] | None] = [None] * len(self.info.arguments)
        program.kernels.add(self)

    def argument(self, index: int) -> ArgumentInfo:
        require(index < len(self.values), cl.INVALID_ARG_INDEX)
        return self.info.arguments[index]

    def set_image(self, index: int, handle: int) -> None:
        image, argument = Image.of(handle), self.argument(index)
        require(image.context is self.program.context, cl.INVALID_MEM_OBJECT)
        require(KINDS[image.shape.kind] == argument.opaque, cl.INVALID_ARG_VALUE)
        require(not image.flags & (cl.MEM_WRITE_ONLY if argument.is_input else cl.MEM_READ_ONLY), cl.INVALID_ARG_VALUE)
        self.values[index] = weakref.ref(image)

    def set_sampler(self, index: int, handle: int) -> None:
        sampler = Sampler.of(handle)
        require(sampler.context is self.program.context, cl.INVALID_SAMPLER)
        self.values[index] = sampler.argument

    def on(self, device: Device) -> DeviceKernel:
        if not (built := self._built.get(device)):
            raise Error(cl.INVALID_PROGRAM_EXECUTABLE)
        return built

    def local_bytes(self, code: BuiltKernel) -> int:
        arguments = zip(self.info.arguments, self.values, strict=True)
        return code.local_bytes(
            [value if isinstance(value, int) else 0 for argument, value in arguments if argument.space == "local"]
        )

    def launch(self, queue: Queue, global_size: Sizes, local_size: Sizes | None, offset: Sizes | None) -> Work | None:
        """Gives the work of a launch, or None if its range is empty."""
        from oclfpga.runtime.driver.driver import Launch

        executable, part, code = self.on(queue.device)
        info, scheduler = code.info, queue.scheduler
        arguments: list[bytes | int] = []
        buffers: list[tuple[MemoryObject, ArgumentInfo]] = []
        sizes: list[int] = []
        reads: list[Region] = []
        updates: list[Region] = []
        for argument, value in zip(info.arguments, self.values, strict=True):
            current = value() if isinstance(value, weakref.ref) else value
            if current is None:
                raise Error(cl.INVALID_KERNEL_ARGS)
            sizes.append(current.size if isinstance(current, MemoryObject) else 0)
            if isinstance(current, MemoryObject):
                buffers.append((current, argument))
                region = current.region()
                is_input = argument.is_input or current.flags & cl.MEM_READ_ONLY
                (reads if is_input else updates).append(region)
                if region.buffer.host_copy and not is_input:
                    region.buffer.host_copy.element_bytes = _element_bytes(argument, current)
                current = (
                    current.argument_on(scheduler) if isinstance(current, Image) else current.address_on(scheduler)
                )
            arguments.append(current)
        if not local_size and info.required_group_size:
            local_size = info.required_group_size[: len(global_size)]
        if not all(global_size):
            return None
        _check_range(info, global_size, local_size, offset)
        needed, available = self.local_bytes(code), queue.device.soc.local_bytes
        if needed > available:
            report(f"kernel {info.name} needs {needed} bytes of local memory, and the device has {available}")
            raise Error(cl.OUT_OF_RESOURCES)
        source = self.program.source or b""
        known, group_size = known_from(info.arguments, arguments), _telling_size(info, global_size, local_size)
        if known or group_size:
            part = executable.specialised(Specialisation(info.name, known, group_size), prod(global_size)) or part
            code = part.kernel(info.name)
        launch = Launch(part, code, arguments, global_size, local_size, offset, source, sizes)
        scheduler.driver.expect(launch)
        return KernelWork(launch, executable, buffers).touching(reads, updates=updates)


def _telling_size(info: KernelInfo, global_size: Sizes, local_size: Sizes | None) -> tuple[int, int, int] | None:
    """The size of the groups, if code for it alone would gain enough. The lanes' loops over a group are short."""
    gains = info.uses_lanes and info.observes_group and not info.required_group_size
    if not (gains and local_size) or prod(global_size) < _LEAST_ITEMS or any(map(mod, global_size, local_size)):
        return None
    x, y, z = (*local_size, 1, 1)[:3]
    return x, y, z


def _check_range(info: KernelInfo, global_size: Sizes, local_size: Sizes | None, offset: Sizes | None) -> None:
    require(max(global_size) < _SIZE_LIMIT, cl.INVALID_GLOBAL_WORK_SIZE)
    if offset:
        ends = (first + size for first, size in zip(offset, global_size, strict=True))
        require(max(ends) < _SIZE_LIMIT, cl.INVALID_GLOBAL_OFFSET)
    if required := info.required_group_size:
        require(local_size and (*local_size, 1, 1)[:3] == required, cl.INVALID_WORK_GROUP_SIZE)
    if local_size:
        require(0 < prod(local_size) <= MAX_GROUP_SIZE, cl.INVALID_WORK_GROUP_SIZE)
        remainders = (size % group for size, group in zip(global_size, local_size, strict=True))
        require(info.uneven_groups or not any(remainders), cl.INVALID_WORK_GROUP_SIZE)
