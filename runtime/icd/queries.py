"""The `clGet*Info` calls, as tables. An entry is the answer, or a function from the object to it."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from oclfpga.backend.image.program import BuiltKernel
from oclfpga.backend.kernel_info import ArgumentInfo
from oclfpga.backend.protocol import MAX_GROUP_SIZE
from oclfpga.runtime.icd.calls import WORD, Uint, entry, load_words, store, text, uint, words
from oclfpga.runtime.icd.device_queries import PLATFORM, device_table
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.buffer import MemoryObject
from oclfpga.runtime.opencl.context import Context
from oclfpga.runtime.opencl.device import Device, Platform
from oclfpga.runtime.opencl.event import Event
from oclfpga.runtime.opencl.image import Image
from oclfpga.runtime.opencl.kernel import Kernel
from oclfpga.runtime.opencl.objects import Error, Object, require
from oclfpga.runtime.opencl.program import Build, Program, variable_bytes
from oclfpga.runtime.opencl.queue import Queue
from oclfpga.runtime.opencl.sampler import Sampler

Subject = TypeVar("Subject")
Table = Mapping[int, bytes | Callable[[Subject], bytes]]


class Query(NamedTuple):
    name: Uint
    capacity: int
    value_pointer: int
    size_pointer: int

    def answer(self, table: Table[Subject], subject: Subject) -> None:
        require(self.name in table, cl.INVALID_VALUE)
        found = table[self.name]
        value = found if isinstance(found, bytes) else found(subject)
        self.make_room(len(value))
        store(self.value_pointer, value)

    def make_room(self, size: int) -> None:
        require(not self.value_pointer or self.capacity >= size, cl.INVALID_VALUE)
        store(self.size_pointer, words(size))


def _handle(subject: Object | None) -> bytes:
    return words(subject.handle if subject else 0)


def _handles(subjects: Iterable[Object]) -> bytes:
    return b"".join(map(_handle, subjects))


def _references(subject: Object) -> bytes:
    return uint(subject.reference_count)


def _refuse_as_a_host_queue(queue: Queue) -> bytes:
    raise Error(cl.INVALID_COMMAND_QUEUE)


CONTEXT: Table[Context] = {
    cl.CONTEXT_REFERENCE_COUNT: _references,
    cl.CONTEXT_DEVICES: lambda context: _handles(context.devices),
    cl.CONTEXT_PROPERTIES: lambda context: words(*context.properties),
    cl.CONTEXT_NUM_DEVICES: lambda context: uint(len(context.devices)),
}

QUEUE: Table[Queue] = {
    cl.QUEUE_CONTEXT: lambda queue: _handle(queue.context),
    cl.QUEUE_DEVICE: lambda queue: _handle(queue.device),
    cl.QUEUE_REFERENCE_COUNT: _references,
    cl.QUEUE_PROPERTIES: lambda queue: words(queue.properties),
    cl.QUEUE_PROPERTIES_ARRAY: lambda queue: words(*queue.property_list),
    cl.QUEUE_DEVICE_DEFAULT: _handle(None),
    cl.QUEUE_SIZE: _refuse_as_a_host_queue,
}

BUFFER: Table[MemoryObject] = {
    cl.MEM_TYPE: uint(cl.MEM_OBJECT_BUFFER),
    cl.MEM_FLAGS: lambda buffer: words(buffer.flags),
    cl.MEM_SIZE: lambda buffer: words(buffer.size),
    cl.MEM_HOST_PTR: lambda buffer: words(buffer.host_pointer),
    cl.MEM_MAP_COUNT: lambda buffer: uint(len(buffer.mappings)),
    cl.MEM_REFERENCE_COUNT: _references,
    cl.MEM_CONTEXT: lambda buffer: _handle(buffer.context),
    cl.MEM_ASSOCIATED_MEMOBJECT: lambda buffer: _handle(buffer.parent),
    cl.MEM_OFFSET: lambda buffer: words(buffer.origin),
    cl.MEM_USES_SVM_POINTER: uint(False),
    cl.MEM_PROPERTIES: lambda buffer: words(*buffer.properties),
}

IMAGE_AS_MEMORY: Table[Image] = {
    **BUFFER,
    cl.MEM_TYPE: lambda image: uint(image.shape.kind),
    cl.MEM_ASSOCIATED_MEMOBJECT: lambda image: _handle(image.buffer),
    cl.MEM_OFFSET: words(0),
}

IMAGE: Table[Image] = {
    cl.IMAGE_FORMAT: lambda image: uint(image.format.order) + uint(image.format.type),
    cl.IMAGE_ELEMENT_SIZE: lambda image: words(image.format.pixel_bytes),
    cl.IMAGE_ROW_PITCH: lambda image: words(image.shape.row_pitch),
    cl.IMAGE_SLICE_PITCH: lambda image: words(image.shape.slice_pitch),
    cl.IMAGE_WIDTH: lambda image: words(image.shape.width),
    cl.IMAGE_HEIGHT: lambda image: words(image.shape.height),
    cl.IMAGE_DEPTH: lambda image: words(image.shape.depth),
    cl.IMAGE_ARRAY_SIZE: lambda image: words(image.shape.layers),
    cl.IMAGE_BUFFER: lambda image: _handle(image.buffer),
    cl.IMAGE_NUM_MIP_LEVELS: uint(0),
    cl.IMAGE_NUM_SAMPLES: uint(0),
}

SAMPLER: Table[Sampler] = {
    cl.SAMPLER_REFERENCE_COUNT: _references,
    cl.SAMPLER_CONTEXT: lambda sampler: _handle(sampler.context),
    cl.SAMPLER_NORMALIZED_COORDS: lambda sampler: uint(sampler.is_normalised),
    cl.SAMPLER_ADDRESSING_MODE: lambda sampler: uint(sampler.addressing),
    cl.SAMPLER_FILTER_MODE: lambda sampler: uint(sampler.filter),
    cl.SAMPLER_PROPERTIES: lambda sampler: words(*sampler.properties),
}

PROGRAM: Table[Program] = {
    cl.PROGRAM_REFERENCE_COUNT: _references,
    cl.PROGRAM_CONTEXT: lambda program: _handle(program.context),
    cl.PROGRAM_NUM_DEVICES: lambda program: uint(len(program.builds)),
    cl.PROGRAM_DEVICES: lambda program: _handles(program.builds),
    cl.PROGRAM_SOURCE: lambda program: (program.source or b"") + b"\0",
    cl.PROGRAM_BINARY_SIZES: lambda program: words(*(len(build.binary) for build in program.builds.values())),
    cl.PROGRAM_NUM_KERNELS: lambda program: words(len(program.kernel_names)),
    cl.PROGRAM_KERNEL_NAMES: lambda program: text(";".join(program.kernel_names)),
    cl.PROGRAM_IL: b"",
    cl.PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT: uint(False),
    cl.PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: uint(False),
}

BUILD: Table[Build] = {
    cl.PROGRAM_BUILD_STATUS: lambda build: uint(build.status),
    cl.PROGRAM_BUILD_OPTIONS: lambda build: text(build.options),
    cl.PROGRAM_BUILD_LOG: lambda build: text(build.log),
    cl.PROGRAM_BINARY_TYPE: lambda build: uint(build.binary_type),
    cl.PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: lambda build: words(variable_bytes(build.result)),
}

KERNEL: Table[Kernel] = {
    cl.KERNEL_FUNCTION_NAME: lambda kernel: text(kernel.info.name),
    cl.KERNEL_NUM_ARGS: lambda kernel: uint(len(kernel.info.arguments)),
    cl.KERNEL_REFERENCE_COUNT: _references,
    cl.KERNEL_CONTEXT: lambda kernel: _handle(kernel.program.context),
    cl.KERNEL_PROGRAM: lambda kernel: _handle(kernel.program),
    cl.KERNEL_ATTRIBUTES: lambda kernel: text(kernel.info.attributes),
}

WORK_GROUP: Table[BuiltKernel] = {
    cl.KERNEL_WORK_GROUP_SIZE: words(MAX_GROUP_SIZE),
    cl.KERNEL_COMPILE_WORK_GROUP_SIZE: lambda code: words(*code.info.required_group_size or (0, 0, 0)),
    cl.KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: lambda code: words(code.info.block[0]),
    cl.KERNEL_PRIVATE_MEM_SIZE: lambda code: words(code.private_bytes),
}

_ADDRESS_SPACES = {
    "global": cl.KERNEL_ARG_ADDRESS_GLOBAL,
    "local": cl.KERNEL_ARG_ADDRESS_LOCAL,
    "constant": cl.KERNEL_ARG_ADDRESS_CONSTANT,
    "private": cl.KERNEL_ARG_ADDRESS_PRIVATE,
}
_ACCESSES = {
    "": cl.KERNEL_ARG_ACCESS_NONE,
    "read_only": cl.KERNEL_ARG_ACCESS_READ_ONLY,
    "write_only": cl.KERNEL_ARG_ACCESS_WRITE_ONLY,
}

ARGUMENT: Table[ArgumentInfo] = {
    cl.KERNEL_ARG_ADDRESS_QUALIFIER: lambda argument: uint(_ADDRESS_SPACES[argument.space]),
    cl.KERNEL_ARG_ACCESS_QUALIFIER: lambda argument: uint(_ACCESSES[argument.access]),
    cl.KERNEL_ARG_TYPE_NAME: lambda argument: text(argument.type_name),
    cl.KERNEL_ARG_TYPE_QUALIFIER: lambda argument: words(
        cl.KERNEL_ARG_TYPE_CONST * (argument.const or argument.space == "constant")
        | cl.KERNEL_ARG_TYPE_RESTRICT * argument.restrict
        | cl.KERNEL_ARG_TYPE_VOLATILE * argument.volatile
    ),
    cl.KERNEL_ARG_NAME: lambda argument: text(argument.name),
}

EVENT: Table[Event] = {
    cl.EVENT_COMMAND_QUEUE: lambda event: _handle(event.queue),
    cl.EVENT_COMMAND_TYPE: lambda event: uint(event.command_type),
    cl.EVENT_REFERENCE_COUNT: _references,
    cl.EVENT_COMMAND_EXECUTION_STATUS: lambda event: uint(event.poll()),
    cl.EVENT_CONTEXT: lambda event: _handle(event.context),
}

PROFILING: Table[Event] = {
    cl.PROFILING_COMMAND_QUEUED: lambda event: words(event.profiling_time(0)),
    cl.PROFILING_COMMAND_SUBMIT: lambda event: words(event.profiling_time(1)),
    cl.PROFILING_COMMAND_START: lambda event: words(event.profiling_time(2)),
    cl.PROFILING_COMMAND_END: lambda event: words(event.profiling_time(3)),
    cl.PROFILING_COMMAND_COMPLETE: lambda event: words(event.profiling_time(3)),  # a kernel enqueues no others
}

ObjectType = TypeVar("ObjectType", bound=Object)


def _serve(name: str, kind: type[ObjectType], table: Table[ObjectType]) -> None:
    @entry(name)
    def get_info(handle: int, query: Query) -> None:
        query.answer(table, kind.of(handle))


_serve("clGetPlatformInfo", Platform, PLATFORM)
_serve("clGetContextInfo", Context, CONTEXT)
_serve("clGetCommandQueueInfo", Queue, QUEUE)
_serve("clGetImageInfo", Image, IMAGE)
_serve("clGetSamplerInfo", Sampler, SAMPLER)
_serve("clGetKernelInfo", Kernel, KERNEL)
_serve("clGetEventInfo", Event, EVENT)
_serve("clGetEventProfilingInfo", Event, PROFILING)


@entry("clGetDeviceInfo")
def get_device_info(device: Device, query: Query) -> None:
    query.answer(device_table(device.soc), device)


@entry("clGetMemObjectInfo")
def get_memory_info(memory: MemoryObject, query: Query) -> None:
    if isinstance(memory, Image):
        query.answer(IMAGE_AS_MEMORY, memory)
    else:
        query.answer(BUFFER, memory)


@entry("clGetProgramInfo")
def get_program_info(program: Program, query: Query) -> None:
    if query.name != cl.PROGRAM_BINARIES:
        query.answer(PROGRAM, program)
        return
    query.make_room(WORD.size * len(program.builds))
    if query.value_pointer:  # it says where each binary goes
        for at, build in zip(
            load_words(query.value_pointer, len(program.builds)), program.builds.values(), strict=True
        ):
            store(at, build.binary)


@entry("clGetProgramBuildInfo")
def get_build_info(program: Program, device: Device, query: Query) -> None:
    query.answer(BUILD, program.build_for(device))


@entry("clGetKernelWorkGroupInfo")
def get_work_group_info(kernel: Kernel, handle: int, query: Query) -> None:
    devices = list(kernel.program.builds)
    require(handle or len(devices) == 1, cl.INVALID_DEVICE)
    device = Device.of(handle) if handle else devices[0]
    # Programs ask about every device of the context, even one that they built nothing for.
    code = kernel.on(device).code if kernel.program.build_for(device).executable else kernel.first.code
    query.answer({**WORK_GROUP, cl.KERNEL_LOCAL_MEM_SIZE: words(kernel.local_bytes(code))}, code)


@entry("clGetKernelArgInfo")
def get_argument_info(kernel: Kernel, index: Uint, query: Query) -> None:
    argument = kernel.argument(index)
    require(kernel.program.has_argument_info, cl.KERNEL_ARG_INFO_NOT_AVAILABLE)
    query.answer(ARGUMENT, argument)
