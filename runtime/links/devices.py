"""The devices that a user can name, as in `--device rtl:ulx3s-85f`, and what each of them can do.

A new kind of device is a subclass of `DeviceSpec` and an entry in `_SPECS`. Its link is imported only when it is
opened, since a program should not wait for emulators and simulators that it does not use.
"""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from oclfpga.backend import platforms
from oclfpga.backend.platforms import FirmwarePlatform
from oclfpga.hw.soc import Soc
from oclfpga.runtime.links.base import Link, LinkError

if TYPE_CHECKING:
    from oclfpga.hw.boards.description import Board
    from oclfpga.runtime.links.bridge import BridgeLink


@dataclass(frozen=True)
class DeviceSpec(ABC):
    """A device as the user names it: KIND, or KIND:PLACE. Naming one opens nothing."""

    place: str = ""

    kind: ClassVar[str]
    place_name: ClassVar[str] = ""  # how messages spell its place, if it can have one
    needs_place: ClassVar[bool] = False

    is_hardware: ClassVar[bool] = False  # it has its bitstream's SoC, and goes on when the program is killed
    counts_cycles: ClassVar[bool] = False  # exactly, and alike in every run
    can_check: ClassVar[bool] = False  # it is fast enough for `run --check`

    def __str__(self) -> str:
        return f"{self.kind}:{self.place}" if self.place else self.kind

    @property
    def can_record(self) -> bool:
        """Whether it can write waveforms and instruction traces."""
        return False

    @property
    def identity(self) -> str:
        """The same text for every name of one piece of hardware."""
        return self.place

    def anchored(self) -> Self:
        """The same device, named so that it is found from any folder."""
        return self

    def board(self) -> Board | None:
        """The board whose memory is simulated."""
        return None

    def platform_for(self, soc: Soc) -> FirmwarePlatform:
        """What the C that runs on this device is built for."""
        return platforms.hardware_of(soc)

    def tools_for(self, soc: Soc) -> tuple[str, ...]:
        """Lists the tools that the device needs besides a C compiler, as `oclfpga devices` names them."""
        return self.platform_for(soc).tools

    def stop(self) -> None:  # noqa: B027
        """Stop a kernel that a killed program left running. Only hardware outlives its program."""

    @abstractmethod
    def soc_for(self, wanted: Soc) -> Soc:
        """Returns the SoC that the device really offers. Builds and device queries use this one."""

    @abstractmethod
    def open(self, wanted: Soc) -> Link:
        """Opens a link to the device, which is held in reset."""

    def _require_our_cores(self, soc: Soc) -> None:
        if soc.amd_cores:
            raise LinkError(f"{self} does not model AMD's cores; a SoC with amd_cores runs only on serial:PORT")


class EmuSpec(DeviceSpec):
    """An emulator of the instruction set, which runs the same firmware and kernels as the hardware."""

    kind = "emu"
    can_check = True

    def platform_for(self, soc: Soc) -> FirmwarePlatform:
        return platforms.emulator_of(soc)

    def soc_for(self, wanted: Soc) -> Soc:
        self._require_our_cores(wanted)
        return self.platform_for(wanted).nearest_to(wanted)

    def open(self, wanted: Soc) -> Link:
        soc = self.soc_for(wanted)
        if self.platform_for(soc) is platforms.QEMU:
            from oclfpga.runtime.links.qemu import QemuLink

            return QemuLink(soc)
        from oclfpga.runtime.links.emu import EmuLink

        return EmuLink(soc)


class RtlSpec(DeviceSpec):
    """The SoC under Verilator. Its place is a board's name or file, and gives it that board's memory."""

    kind = "rtl"
    place_name = "BOARD"
    counts_cycles = True

    @property
    def can_record(self) -> bool:
        return not self.place

    def anchored(self) -> Self:
        if not self.place:
            return self
        from oclfpga.hw.boards.loader import is_board_file

        return replace(self, place=str(Path(self.place).absolute())) if is_board_file(self.place) else self

    def board(self) -> Board | None:
        if not self.place:
            return None
        from oclfpga.hw.boards.description import BoardError
        from oclfpga.hw.boards.loader import load_board

        try:
            return load_board(self.place)
        except BoardError as error:
            raise LinkError(str(error)) from None

    def tools_for(self, soc: Soc) -> tuple[str, ...]:
        return ("verilator",)

    def soc_for(self, wanted: Soc) -> Soc:
        self._require_our_cores(wanted)
        if not (board := self.board()):
            return wanted
        from oclfpga.hw.boards.description import BoardError

        soc = board.with_memory(wanted)
        try:
            board.sdram_for(soc)
        except BoardError as error:
            raise LinkError(str(error)) from None
        return soc

    def open(self, wanted: Soc) -> Link:
        soc = self.soc_for(wanted)
        from oclfpga.runtime.links.rtl import RtlLink

        return RtlLink(soc, board=self.board())


class BoardSpec(DeviceSpec):
    """A board, which has the SoC of its bitstream."""

    needs_place = True
    is_hardware = True

    @abstractmethod
    def link(self, *, watch: bool) -> BridgeLink:
        """Opens a link and stops the board, or with `watch` lets what runs there go on."""

    def stop(self) -> None:
        with suppress(LinkError), closing(self.link(watch=True)) as link:
            link.reset()

    def soc_for(self, wanted: Soc) -> Soc:
        with closing(self.link(watch=True)) as link:
            return link.soc

    def open(self, wanted: Soc) -> Link:
        return self.link(watch=False)


class SerialSpec(BoardSpec):
    """A board on a serial port. Its place is PORT or PORT@BAUD."""

    kind = "serial"
    place_name = "PORT"

    @property
    def identity(self) -> str:
        return os.path.realpath(re.sub(r"@[0-9]+$", "", self.place))

    def anchored(self) -> Self:
        return replace(self, place=str(Path(self.place).absolute()))

    def link(self, *, watch: bool) -> BridgeLink:
        from oclfpga.runtime.links.serial import SerialLink

        return SerialLink(self.place, watch=watch)


class UdpSpec(BoardSpec):
    """A board on a network. Its place is HOST or HOST:PORT."""

    kind = "udp"
    place_name = "HOST"

    @property
    def identity(self) -> str:
        from oclfpga.runtime.links.udp import resolve

        return str(resolve(self.place))

    def link(self, *, watch: bool) -> BridgeLink:
        from oclfpga.runtime.links.udp import UdpLink

        return UdpLink(self.place, watch=watch)


class LitexSpec(BoardSpec):
    """Our core in a LiteX SoC, behind `litex_server`. Its place is HOST[:PORT][@ORIGIN]."""

    kind = "litex"
    place_name = "HOST"

    @property
    def identity(self) -> str:
        from oclfpga.runtime.links.litex import parse_place

        return str(parse_place(self.place))

    def stop(self) -> None:
        with suppress(LinkError):  # only the program that has the core can write to it
            self.link(watch=False).close()

    def link(self, *, watch: bool) -> BridgeLink:
        from oclfpga.runtime.links.litex import LitexLink

        return LitexLink(self.place, watch=watch)


_SPECS: tuple[type[DeviceSpec], ...] = (EmuSpec, RtlSpec, SerialSpec, UdpSpec, LitexSpec)

# The devices that every PC has, since they need no board or port.
LOCAL_DEVICES = tuple(spec() for spec in _SPECS if not spec.needs_place)


def parse_device(text: str) -> DeviceSpec:
    kind, colon, place = text.partition(":")
    for spec in _SPECS:
        suits_place = bool(place and spec.place_name) if colon else not spec.needs_place
        if spec.kind == kind and suits_place:
            return spec(place)
    forms = [*LOCAL_DEVICES, *(spec(spec.place_name) for spec in _SPECS if spec.place_name)]
    raise LinkError(f"there is no device {text!r}; choose from {', '.join(map(str, forms))}")


def parse_devices(text: str) -> tuple[DeviceSpec, ...]:
    """Reads names that are joined by `+`, as in `emu+rtl`. Any other `+` is part of a path."""
    kinds = "|".join(spec.kind for spec in _SPECS)
    return tuple(map(parse_device, re.split(rf"\+(?=(?:{kinds})(?:[:+]|$))", text)))


def join_devices(specs: Sequence[DeviceSpec]) -> str:
    return "+".join(map(str, specs))


def require_distinct(specs: Sequence[DeviceSpec]) -> None:
    """Refuses a board that is named twice. Each name of an emulator or a simulator makes another one."""
    named: dict[tuple[str, str], DeviceSpec] = {}
    for spec in specs:
        if spec.is_hardware:
            if first := named.get((spec.kind, spec.identity)):
                raise LinkError(f"{first} and {spec} are the same board; name each board once")
            named[spec.kind, spec.identity] = spec


def open_link(device: str, soc: Soc) -> Link:
    """Opens a link to the device of that name, which is held in reset."""
    return parse_device(device).open(soc)
