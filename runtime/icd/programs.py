"""The C calls on programs and kernels."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from oclfpga.runtime.icd.calls import (
    WORD,
    FailedWith,
    Handles,
    Listing,
    Uint,
    entry,
    load_bytes,
    load_string,
    load_words,
    store,
    uint,
)
from oclfpga.runtime.icd.objects import ObjectCallback
from oclfpga.runtime.opencl import constants as cl
from oclfpga.runtime.opencl.buffer import Buffer
from oclfpga.runtime.opencl.context import Context
from oclfpga.runtime.opencl.device import Device, Platform
from oclfpga.runtime.opencl.kernel import Kernel
from oclfpga.runtime.opencl.objects import Error, require
from oclfpga.runtime.opencl.program import Build, Program

_BUILD_FAILURES = (cl.BUILD_PROGRAM_FAILURE, cl.COMPILE_PROGRAM_FAILURE, cl.LINK_PROGRAM_FAILURE)


def _text(pointer: int) -> str:
    return os.fsdecode(load_string(pointer))


@entry("clCreateProgramWithSource")
def create_from_source(context: Context, count: Uint, strings: int, lengths: int) -> Program:
    pointers = load_words(strings, count)
    require(count and all(pointers), cl.INVALID_VALUE)
    sizes = load_words(lengths, count) if lengths else [0] * count
    parts = (load_bytes(at, size) if size else load_string(at) for at, size in zip(pointers, sizes, strict=True))
    # Many programs count the terminator in the length.
    return Program(context, b"".join(part.rstrip(b"\0") for part in parts))


@entry("clCreateProgramWithBinary")
def create_from_binary(context: Context, devices: Handles, lengths: int, binaries: int, statuses: int) -> Program:
    listed = devices.required(Device)
    program = Program(context, devices=listed)
    given = zip(listed, load_words(lengths, len(listed)), load_words(binaries, len(listed)), strict=True)
    codes = [_load_binary(program.builds[device], size, pointer) for device, size, pointer in given]
    store(statuses, b"".join(map(uint, codes)))
    for code in codes:
        require(code == cl.SUCCESS, code)
    return program


def _load_binary(build: Build, size: int, pointer: int) -> int:
    try:
        require(size and pointer, cl.INVALID_VALUE)
        build.load(load_bytes(pointer, size))
    except Error as error:
        return error.code
    return cl.SUCCESS


@contextmanager
def _building(program: Program, callback: int, data: int) -> Iterator[None]:
    """A build runs in the calling thread, so its callback comes before the call returns."""
    require(callback or not data, cl.INVALID_VALUE)
    try:
        yield
    except Error as error:
        if callback and error.code in _BUILD_FAILURES:
            ObjectCallback(callback)(program.handle, data)
        raise
    if callback:
        ObjectCallback(callback)(program.handle, data)


@entry("clBuildProgram")
def build(program: Program, devices: Handles, options: int, callback: int, data: int) -> None:
    with _building(program, callback, data):
        program.build(_text(options), devices.objects(Device))


@entry("clCompileProgram")
def compile_source(
    program: Program, devices: Handles, options: int, headers: Handles, names: int, callback: int, data: int
) -> None:
    require(bool(names) == bool(headers.length), cl.INVALID_VALUE)
    pointers = load_words(names, headers.length) if names else ()
    require(all(pointers), cl.INVALID_VALUE)
    named = zip(map(_text, pointers), headers.objects(Program), strict=True)
    with _building(program, callback, data):
        # The first header of a name wins.
        program.compile(_text(options), dict(reversed(list(named))), devices.objects(Device))


@entry("clLinkProgram")
def link(context: Context, devices: Handles, options: int, inputs: Handles, callback: int, data: int) -> Program:
    program = Program(context, devices=devices.objects(Device))
    try:
        with _building(program, callback, data):
            program.link(_text(options), inputs.required(Program))
    except Error as error:
        if error.code == cl.LINK_PROGRAM_FAILURE:
            raise FailedWith(program, error.code) from None  # the program holds the log
        raise
    return program


@entry("clUnloadCompiler")
def unload_compiler() -> None:
    """Does nothing, since unloading the compiler is only a hint."""


@entry("clUnloadPlatformCompiler")
def unload_platform_compiler(platform: Platform) -> None:
    """Does nothing, since unloading the compiler is only a hint."""


@entry("clCreateKernel")
def create_kernel(program: Program, name: int) -> Kernel:
    require(name, cl.INVALID_VALUE)
    return Kernel(program, _text(name))


@entry("clCloneKernel")
def clone_kernel(kernel: Kernel) -> Kernel:
    clone = Kernel(kernel.program, kernel.info.name)
    clone.values = list(kernel.values)
    return clone


@entry("clCreateKernelsInProgram")
def create_kernels(program: Program, listing: Listing) -> None:
    kernels = []
    for name in program.kernel_names:
        try:
            kernels.append(Kernel(program, name))
        except Error as error:
            if error.code != cl.INVALID_KERNEL_DEFINITION:  # one that differs from device to device is left out
                raise
    if listing.pointer:
        require(listing.capacity >= len(kernels), cl.INVALID_VALUE)
        for kernel in kernels:
            kernel.retain()
    listing.give(kernels)


@entry("clSetKernelArg")
def set_argument(kernel: Kernel, index: Uint, size: int, pointer: int) -> None:
    argument = kernel.argument(index)
    if argument.opaque:
        require(size == WORD.size, cl.INVALID_ARG_SIZE)
        require(pointer, cl.INVALID_ARG_VALUE if argument.access else cl.INVALID_SAMPLER)
        (kernel.set_image if argument.access else kernel.set_sampler)(index, *load_words(pointer, 1))
    elif argument.space == "private":
        require(pointer, cl.INVALID_ARG_VALUE)
        require(size == argument.size, cl.INVALID_ARG_SIZE)
        kernel.values[index] = load_bytes(pointer, size)
    elif argument.space == "local":
        require(not pointer, cl.INVALID_ARG_VALUE)
        require(size, cl.INVALID_ARG_SIZE)
        kernel.values[index] = size
    else:
        require(size == WORD.size, cl.INVALID_ARG_SIZE)
        handle = pointer and load_words(pointer, 1)[0]
        buffer = Buffer.of(handle) if handle else None
        # It may have no place on this context's devices.
        require(not buffer or buffer.context is kernel.program.context, cl.INVALID_MEM_OBJECT)
        kernel.values[index] = weakref.ref(buffer) if buffer else 0
