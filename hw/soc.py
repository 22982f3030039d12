"""The SoC description: the only source of core count, sizes and addresses."""

import zlib
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Self

from oclfpga.support.stored import Invalid, between, parse_toml, read_text, require, restored

KIB = 1024
MIB = 1024 * KIB

# What a core sees. Every other address faults, null among them.
SCRATCHPAD_BASE = 0x1000_0000  # each core's own
IO_BASE = 0x4000_0000  # see `registers`
MEMORY_BASE = 0x8000_0000  # external memory through the caches; cores start here
UNCACHED_BASE = 0xC000_0000  # the same memory at the shared port, in order with the core's cached accesses

FILE_VERSION = 1

_ScratchpadBytes = Annotated[int, between(KIB, 256 * KIB, step=KIB)]
_CACHE_SIZES = [KIB << shift for shift in range(1, 7)]
_LANE_COUNTS = (0, 4, 8, 16)
# A SoC's identity is a hash of its file, and existing bitstreams report it. So this list never grows: any other field
# is written only when it differs from its default, which must describe the hardware from before that field.
_ALWAYS_WRITTEN = (
    "target",
    "cores",
    "fpu",
    "clock_mhz",
    "memory_bytes",
    "local_bytes",
    "stack_bytes",
    "host_scratchpad_bytes",
    "icache_bytes",
    "dcache_bytes",
    "host_dcache_bytes",
)


class SocError(ValueError):
    """A description of a SoC that cannot be built, or a file that holds none."""


class Target(StrEnum):
    MICROBLAZE_V = "microblaze-v"
    MICROBLAZE = "microblaze"


@dataclass(frozen=True)
class Soc:
    target: Target = Target.MICROBLAZE_V
    cores: Annotated[int, between(1, 16)] = 4
    fpu: bool = True
    clock_mhz: Annotated[int, between(1, 1000)] = 50
    memory_bytes: Annotated[int, between(MIB, 1024 * MIB, step=MIB)] = 512 * MIB
    local_bytes: _ScratchpadBytes = 32 * KIB  # the start of a device core's scratchpad
    stack_bytes: _ScratchpadBytes = 8 * KIB  # the rest of it
    host_scratchpad_bytes: Annotated[int, between(2 * KIB, 256 * KIB, step=KIB)] = 4 * KIB
    icache_bytes: int = 8 * KIB
    dcache_bytes: int = 16 * KIB
    amd_cores: bool = False  # a block design from `oclfpga export vivado`, in place of our own hardware
    host_dcache_bytes: int = 4 * KIB
    lanes: int = 0  # of each device core's vector unit; with 0 it has none
    user_ports: bool = False  # two streams and a peripheral window, for the user's own hardware

    def __post_init__(self) -> None:
        try:
            for field in fields(self):
                if (value := getattr(self, field.name)) is not field.default:
                    object.__setattr__(self, field.name, restored(Soc.__annotations__[field.name], value, field.name))
        except Invalid as error:
            raise SocError(str(error)) from None
        if self.amd_cores and self.fpu and self.target is Target.MICROBLAZE:
            raise SocError("fpu must be false for AMD's classic cores, whose FPU turns subnormal numbers into NaN")
        for name in ("icache_bytes", "dcache_bytes", "host_dcache_bytes"):
            if (value := getattr(self, name)) not in _CACHE_SIZES:
                raise SocError(
                    f"{name} must be a power of two from {_CACHE_SIZES[0]} to {_CACHE_SIZES[-1]}, not {value!r}"
                )
        if self.lanes not in _LANE_COUNTS:
            raise SocError(f"lanes must be 0, 4, 8 or 16, not {self.lanes!r}")
        if self.lanes and (self.target is not Target.MICROBLAZE_V or not self.fpu or self.amd_cores):
            raise SocError("lanes must be 0 unless target is microblaze-v, fpu is true and amd_cores is false")
        if self.user_ports and self.amd_cores:
            raise SocError("user_ports must be false for AMD's cores")

    @property
    def scratchpad_bytes(self) -> int:
        return self.local_bytes + self.stack_bytes

    @property
    def summary(self) -> str:
        """The device cores in a few words, as in `2 x microblaze-v, 8 lanes`."""
        return f"{self.cores} x {self.target}" + (f", {self.lanes} lanes" if self.lanes else "")

    @property
    def identity(self) -> int:
        """A 32-bit hash of the description, which the hardware reports in `ControlRegister.IDENTITY`."""
        return zlib.crc32(self.to_toml().encode())

    @property
    def revision(self) -> int:
        """Rises when programs for this description begin to need something that earlier hardware for it lacks."""
        return 1 if self.lanes else 0  # the lanes gained `vamoaddei32.v`

    def to_toml(self) -> str:
        lines = [f"version = {FILE_VERSION}"]
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in _ALWAYS_WRITTEN or value != field.default:
                written = f'"{value}"' if isinstance(value, str) else str(value).lower()
                lines.append(f"{field.name} = {written}")
        return "\n".join(lines) + "\n"

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """Reads the text of a SoC file. A key that is left out keeps its default."""
        try:
            values = parse_toml(text)
            version = values.pop("version", FILE_VERSION)
            require(version == FILE_VERSION, f"version is {version!r}, and this oclfpga reads version {FILE_VERSION}")
            return restored(cls, values)
        except Invalid as error:
            raise SocError(str(error)) from None

    def save(self, path: Path) -> None:
        path.write_text(self.to_toml())

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.from_toml(read_text(path))
        except (Invalid, SocError) as error:
            raise SocError(f"{path}: {error}") from None
