"""Builds the shim for this Python, and loads it into this process."""

import ctypes
import os
import sys
import sysconfig
from functools import cache
from pathlib import Path

from oclfpga.hw.cache import cached_executable, key_of
from oclfpga.runtime.icd.slots import SLOTS

SOURCE = Path(__file__).with_name("shim.c")
_FLAGS = ("-O2", "-fPIC", "-fno-builtin", "-fno-stack-protector")


def _c_string(text: str | Path) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'


def _definitions() -> list[str]:
    version = sysconfig.get_config_var("LDVERSION")
    name = f"libpython{version}.so.1.0"
    beside = Path(sysconfig.get_config_var("LIBDIR"), name)
    return [
        f"-DPYTHON_PROGRAM={_c_string(sys.executable)}",
        f"-DPYTHON_LIBRARY={_c_string(beside if beside.exists() else name)}",
        f"-DPYTHON_SITE={_c_string(sysconfig.get_path('purelib'))}",
        f'-DPYTHON_PACKAGE="libpython{version}"',
        f"-DSLOT_COUNT={len(SLOTS)}",
        "-DSLOTS(X)=" + " ".join(f"X({index})" for index in range(len(SLOTS))),
    ]


def library() -> Path:
    """The file that a loader opens. It is built on first use."""
    definitions = _definitions()
    key = key_of(SOURCE.read_bytes(), *_FLAGS, *definitions)
    return cached_executable("icd", f"liboclfpga-{key[:16]}.so", lambda: _build(definitions))


def _build(definitions: list[str]) -> bytes:
    """Without `zig cc`, which needs a cache folder of its own."""
    from oclfpga.backend.toolchain.c_compiler import Clang
    from oclfpga.backend.toolchain.process import run
    from oclfpga.backend.toolchain.recipe import scratch_folder

    zig = Clang(fpu=False).executable()
    with scratch_folder({}) as folder:
        run([zig, "clang", *_FLAGS, *definitions, "-c", SOURCE, "-o", "shim.o"], folder)
        run([zig, "ld.lld", "-shared", "-s", "-z", "now", "--eh-frame-hdr", "shim.o", "-o", "shim.so"], folder)
        return (folder / "shim.so").read_bytes()


@cache
def load() -> None:
    """Make handles work in this process, whether or not its loader knows the platform."""
    if ctypes.CDLL(str(library())).clIcdGetPlatformIDsKHR(0, None, ctypes.byref(ctypes.c_uint())):
        raise ImportError("cannot start the OpenCL driver")
