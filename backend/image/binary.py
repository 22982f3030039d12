"""Programs and modules as bytes.

A binary is `MAGIC`, a SHA-256 of the rest, the length of a JSON header, the header, and then a program's image and
ELF file, which an outline lacks. The header has the format's version, the source, and a stamp that says which
SoCs and which release the code suits.
"""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from oclfpga.backend.image.program import BuiltProgram, Module, Outline, StoredSource
from oclfpga.backend.instruction_sets import device_compiler
from oclfpga.backend.platforms import FirmwarePlatform, hardware_of
from oclfpga.backend.protocol import WORD
from oclfpga.frontend.types import NAMED_TYPES, Opaque
from oclfpga.hw.soc import Soc
from oclfpga.support.cache import cached, key_of
from oclfpga.support.stored import Invalid, parse_json, require, restored

MAGIC = b"oclfpga\0"
FORMAT_VERSION = 1
_BODY = len(MAGIC) + hashlib.sha256().digest_size
_ADDRESSED = ("global", "constant", "local")
_ACCESSES = ("", "read_only", "write_only")
_UNSEEN_BY_KERNELS = ("clock_mhz", "memory_bytes", "host_scratchpad_bytes", "host_dcache_bytes", "user_ports")
_Built = TypeVar("_Built", bound=BuiltProgram | Outline)


class BinaryError(Exception):
    """The bytes are damaged, or in another format. The text says which."""


def _stamp(soc: Soc) -> str:
    """Returns a text that changes with the compiler's and the firmware's sources, and with the SoC."""
    return f"{_sources_hash()[:12]}-{soc.identity:08x}"


def _code_stamp(soc: Soc, platform: FirmwarePlatform | None) -> str:
    """Like `_stamp`, with the platform, but the same for SoCs that differ only in what no kernel depends on."""
    seen = replace(soc, **{name: getattr(Soc, name) for name in _UNSEEN_BY_KERNELS})
    return f"{_stamp(seen)}-{(platform or hardware_of(soc)).name}"


@cache
def driver_version(soc: Soc) -> str:
    from importlib.metadata import version  # slow to import, so builds use the stamp alone

    return f"{version('oclfpga')} ({_stamp(soc)})"


def to_bytes(built: BuiltProgram | Outline | Module, soc: Soc, platform: FirmwarePlatform | None = None) -> bytes:
    fields, tail = asdict(replace(built, lowered=None) if isinstance(built, Outline) else built), b""
    if isinstance(built, BuiltProgram):
        fields["image"] |= {"data": len(built.image.data), "elf": len(built.image.elf)}
        tail = built.image.data + built.image.elf
    fields.pop("lowered", None)
    # Releases up to 0.2.0 need "soc".
    origin = {"version": FORMAT_VERSION, "soc": soc.identity, "driver": _code_stamp(soc, platform)}
    header = json.dumps({**origin, "module" if isinstance(built, Module) else "program": fields}).encode()
    body = WORD.pack(len(header)) + header + tail
    return MAGIC + hashlib.sha256(body).digest() + body


def from_bytes(data: bytes, soc: Soc, platform: FirmwarePlatform | None = None) -> BuiltProgram | Outline | Module:
    """Reads a binary. One whose code does not suit this SoC and release gives its source: an outline with no parts."""
    if not data.startswith(MAGIC):
        raise BinaryError("this is not an oclfpga program binary")
    if len(data) < _BODY + WORD.size or hashlib.sha256(data[_BODY:]).digest() != data[len(MAGIC) : _BODY]:
        raise BinaryError("the program binary is damaged: its checksum is wrong")
    tail = _BODY + WORD.size + WORD.unpack_from(data, _BODY)[0]
    try:
        header = parse_json(data[_BODY + WORD.size : tail])
        if (version := header.get("version")) != FORMAT_VERSION:
            raise BinaryError(f"the program binary has version {version!r}, and this oclfpga reads {FORMAT_VERSION}")
        return _built(header, data[tail:], suits=header.get("driver") == _code_stamp(soc, platform))
    except Invalid as error:
        raise BinaryError(f"the program binary is damaged: {error}") from None


def cached_program(
    soc: Soc, platform: FirmwarePlatform | None, key: Sequence[str | bytes], make: Callable[[], _Built]
) -> _Built:
    made: list[_Built] = []

    def stored() -> bytes:
        made.append(make())
        return to_bytes(made[0], soc, platform)

    data = cached(
        key_of(_stamp(soc), (platform or hardware_of(soc)).name, device_compiler(soc).identity(), *key), stored
    )
    return made[0] if made else cast(_Built, from_bytes(data, soc, platform))


def _built(header: dict[str, Any], tail: bytes, suits: bool) -> BuiltProgram | Outline | Module:
    built: BuiltProgram | Outline | Module
    if "module" in header:
        built = restored(Module, header["module"], "module")
    else:
        fields = restored(dict[str, Any], header.get("program"), "program")
        built = _program(fields, tail) if suits and "parts" not in fields else _outline(fields, suits)
    for source in built.sources:
        require(source.text.isascii() or max(source.text) <= "\xff", "its source has a character that is not a byte")
    return built


def _outline(fields: dict[str, Any], suits: bool) -> Outline:
    """Reads only an outline's fields from a header, since another release may describe its kernels differently."""
    return Outline(
        restored(tuple[tuple[str, ...], ...], fields["parts"], "program.parts") if suits else (),
        restored(str, fields.get("log"), "program.log"),
        restored(tuple[StoredSource, ...], fields.get("sources"), "program.sources"),
    )


def _program(fields: dict[str, Any], tail: bytes) -> BuiltProgram:
    image = restored(dict[str, Any], fields.get("image"), "program.image")
    size = restored(int, image.get("data"), "program.image.data")
    program = restored(BuiltProgram, fields | {"image": image | {"data": tail[:size], "elf": tail[size:]}}, "program")
    places = (*program.image.words, *(at + 2 for at in program.image.split_words))
    require(max(places, default=-4) + 4 <= len(program.image.data), "it has an address outside its image")
    require(program.image.variables_offset >= 0, "its variables are larger than its image")
    for index, kernel in enumerate(program.kernels):
        info, cause = kernel.info, f"program.kernels[{index}] describes no possible kernel"
        require(kernel.index == index and all(info.required_group_size or ()), cause)
        for argument in info.arguments:
            if argument.opaque:
                kind = NAMED_TYPES.get(argument.opaque)
                require(isinstance(kind, Opaque) and argument.size == kind.size, cause)
            elif argument.space != "private":
                require(argument.size == WORD.size, cause)
            require(argument.space in ("private", *_ADDRESSED) and argument.access in _ACCESSES, cause)
            require(argument.offset + argument.size <= info.argument_bytes, cause)
    return program


@cache
def _sources_hash() -> str:
    """Hashes the sources that a build depends on. Every run does so, and `Path.rglob` would take most of the time."""
    packages = Path(__file__).parents[2]
    paths = [f"{packages}/hw/{name}" for name in ("soc.py", "registers.py", "amd.py")]
    for package in ("frontend", "backend"):
        for folder, _, names in os.walk(packages / package):
            paths += [f"{folder}/{name}" for name in names if not folder.endswith("__pycache__")]
    return key_of(*(_contents(path) for path in sorted(paths) if os.path.isfile(path)))


def _contents(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()
