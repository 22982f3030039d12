"""Programs and modules as bytes.

A binary is `MAGIC`, a SHA-256 of the rest, the length of a JSON header, the header, and then a program's image and
ELF file, which an outline lacks. The header has the format's version and the version of the driver that made it.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from oclfpga.backend.kernel_info import ArgumentInfo, KernelInfo
from oclfpga.backend.program import Image, Kernel, Module, Outline, Program, Source
from oclfpga.backend.protocol import WORD
from oclfpga.backend.toolchain.c_compiler import compiler_for
from oclfpga.hw.cache import cached, key_of
from oclfpga.hw.soc import Soc

MAGIC = b"oclfpga\0"
FORMAT_VERSION = 1
_BODY = len(MAGIC) + hashlib.sha256().digest_size
_T = TypeVar("_T")
_Built = TypeVar("_Built", bound=Program | Outline)


class BinaryError(Exception):
    """The bytes are damaged, or in another format, or for another SoC."""


def driver_version(soc: Soc) -> str:
    """Changes with the compiler's and the firmware's sources, and with the SoC."""
    return f"0.1 ({_sources_hash()[:12]}-{soc.identity:08x})"


def to_bytes(built: Program | Outline | Module, soc: Soc) -> bytes:
    fields, tail = asdict(replace(built, lowered=None) if isinstance(built, Outline) else built), b""
    if isinstance(built, Program):
        fields["image"] |= {"data": len(built.image.data), "elf": len(built.image.elf)}
        tail = built.image.data + built.image.elf
    fields.pop("lowered", None)
    origin = {"version": FORMAT_VERSION, "soc": soc.identity, "driver": driver_version(soc)}
    header = json.dumps({**origin, "module" if isinstance(built, Module) else "program": fields}).encode()
    body = WORD.pack(len(header)) + header + tail
    return MAGIC + hashlib.sha256(body).digest() + body


def from_bytes(data: bytes, soc: Soc) -> Program | Outline | Module:
    """Another release's program comes back as an outline with no parts, for `clBuildProgram` to link."""
    if not data.startswith(MAGIC):
        raise BinaryError("this is not an oclfpga program binary")
    if len(data) < _BODY + WORD.size or hashlib.sha256(data[_BODY:]).digest() != data[len(MAGIC) : _BODY]:
        raise BinaryError("the program binary is damaged")
    tail = _BODY + WORD.size + WORD.unpack_from(data, _BODY)[0]
    try:
        header = json.loads(data[_BODY + WORD.size : tail])
        if header.get("version") != FORMAT_VERSION:
            raise BinaryError("the program binary has a format that this oclfpga does not know")
        if header["soc"] != soc.identity:
            raise BinaryError("the program binary was made for another SoC")
        if "module" in header:
            return _made(Module, header["module"], sources=_sources(header["module"]))
        fields = header["program"]
        if header["driver"] != driver_version(soc):
            return Outline((), fields["log"], _sources(fields))
        if "parts" in fields:
            return Outline(tuple(map(tuple, fields["parts"])), fields["log"], _sources(fields))
        return _program(fields, data[tail:])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise BinaryError("the program binary is damaged") from error


def cached_program(soc: Soc, key: Sequence[str | bytes], make: Callable[[], _Built]) -> _Built:
    made: list[_Built] = []

    def stored() -> bytes:
        made.append(make())
        return to_bytes(made[0], soc)

    data = cached(key_of(driver_version(soc), compiler_for(soc.target, soc.fpu).identity(), *key), stored)
    return made[0] if made else cast(_Built, from_bytes(data, soc))


def kernels_from(stored: list[dict[str, Any]]) -> tuple[Kernel, ...]:
    """Undoes `asdict` and a trip through JSON."""

    def info(fields: dict[str, Any]) -> KernelInfo:
        return _made(KernelInfo, fields, arguments=tuple(ArgumentInfo(**argument) for argument in fields["arguments"]))

    return tuple(_made(Kernel, kernel, info=info(kernel["info"])) for kernel in stored)


def _sources(fields: dict[str, Any]) -> tuple[Source, ...]:
    sources = tuple(Source(**source) for source in fields["sources"])
    if not all(isinstance(text, str) for each in sources for text in (fields["log"], each.text, each.options)):
        raise TypeError
    return sources


def _program(fields: dict[str, Any], tail: bytes) -> Program:
    size = fields["image"]["data"]
    image = _made(Image, fields["image"], data=tail[:size], elf=tail[size:])
    return Program(kernels_from(fields["kernels"]), image, fields["log"], _sources(fields))


def _made(kind: Callable[..., _T], fields: dict[str, Any], **parts: object) -> _T:
    return kind(**{name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()} | parts)


@cache
def _sources_hash() -> str:
    packages = Path(__file__).parent.parent
    paths = [path for package in ("frontend", "backend") for path in sorted((packages / package).rglob("*.*"))]
    paths += [packages / "hw" / name for name in ("soc.py", "registers.py", "amd.py")]
    return key_of(*(path.read_bytes() for path in paths if "__pycache__" not in path.parts and path.is_file()))
