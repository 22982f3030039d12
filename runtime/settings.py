"""Which devices and SoC a program gets. `oclfpga run` passes its options on in the environment."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oclfpga.hw.soc import Soc, SocError, Target
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.devices import DeviceSpec, EmuSpec, join_devices, parse_devices, require_distinct
from oclfpga.runtime.tools.recording import Recording

if TYPE_CHECKING:
    from oclfpga.hw.boards.description import Board
    from oclfpga.runtime.driver.driver import Driver

_DEVICES = "OCLFPGA_DEVICE"
# Each other field of `Settings`, with its variable and how to read that.
_VARIABLES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "soc_file": ("OCLFPGA_SOC", Path),
    "target": ("OCLFPGA_TARGET", str),
    "cores": ("OCLFPGA_CORES", int),
    "lanes": ("OCLFPGA_LANES", int),
    "any_type": ("OCLFPGA_ANY_TYPE", bool),
    "waves": ("OCLFPGA_WAVES", Path),
    "trace": ("OCLFPGA_TRACE", Path),
    "launches": ("OCLFPGA_LAUNCHES", str),
    "profile": ("OCLFPGA_PROFILE", Path),
    "findings": ("OCLFPGA_FINDINGS", Path),
}


class SettingsError(Exception):
    """The chosen device, SoC and options cannot be used together. The text is a sentence for the user."""


def choose_soc(
    file: Path | None = None,
    target: str | None = None,
    cores: int | None = None,
    lanes: int | None = None,
    board: Board | None = None,
) -> Soc:
    """The SoC in `file`, or the default one, with the given changes. A board with none of these gets its best SoC."""
    if board and (file, target, cores, lanes) == (None,) * 4:
        return board.with_memory(board.soc)
    soc = _changed(Soc.load(file) if file else Soc(), target, cores, lanes)
    return board.with_memory(soc) if board else soc


def _changed(soc: Soc, target: str | None, cores: int | None, lanes: int | None) -> Soc:
    if target not in (None, *Target):
        raise SocError(f"target must be {' or '.join(Target)}, not {target!r}")
    changes: dict[str, Any] = {"target": target, "cores": cores, "lanes": lanes}
    return replace(soc, **{name: value for name, value in changes.items() if value is not None})


@dataclass(frozen=True)
class Settings:
    device: DeviceSpec = field(default_factory=EmuSpec)
    soc_file: Path | None = None
    target: str | None = None
    cores: int | None = None
    lanes: int | None = None
    any_type: bool = False  # answer a request for a GPU or a CPU too
    waves: Path | None = None
    trace: Path | None = None
    launches: str | None = None
    profile: Path | None = None  # the file for records of launches
    findings: Path | None = None  # the file for what `--check` finds
    more_devices: tuple[DeviceSpec, ...] = ()  # of the platform, after `device`; the other fields hold for them all

    @property
    def devices(self) -> tuple[DeviceSpec, ...]:
        return self.device, *self.more_devices

    def with_devices(self, devices: Sequence[DeviceSpec]) -> Settings:
        return replace(self, device=devices[0], more_devices=tuple(devices[1:]))

    def for_each_device(self) -> list[Settings]:
        return [self.with_devices([device]) for device in self.devices]

    @property
    def soc(self) -> Soc:
        cores = 1 if self.findings else self.cores
        return choose_soc(self.soc_file, self.target, cores, self.lanes, self.device.board())

    @property
    def _recording(self) -> Recording:
        try:
            return Recording(self.waves, self.trace, self.launches or "")
        except ValueError as error:
            raise SettingsError(str(error)) from None

    def check(self) -> None:
        """Raises `SocError` or `SettingsError` for what could never be opened."""
        try:
            require_distinct(self.devices)
        except LinkError as error:
            raise SettingsError(str(error)) from None
        if self.more_devices and self._recording:
            raise SettingsError("--waves and --trace record one device, so give --device once")
        for each in self.for_each_device():
            each._check_device()

    def _check_device(self) -> None:
        try:
            offered = self.device.soc_for(self.soc)
        except LinkError as error:
            raise SettingsError(str(error)) from None
        if self.device.is_hardware:
            self._check_board(offered)
        if self._recording and not self.device.can_record:
            raise SettingsError("--waves and --trace need --device rtl, without a board")
        if self.findings and not self.device.can_check:
            raise SettingsError("--check needs --device emu")
        if self.launches and not self._recording:
            raise SettingsError("--launches needs --waves or --trace")

    def _check_board(self, soc: Soc) -> None:
        """Refuses options that contradict a board, which has the SoC of its bitstream."""
        options = {"target": self.target, "cores": self.cores, "lanes": self.lanes}
        wanted = asdict(self.soc) if self.soc_file else options
        for name, value in asdict(soc).items():
            if (other := wanted.get(name)) not in (None, value) and name != "memory_bytes":
                raise SettingsError(f"the bitstream on {self.device} has {name} = {value}, and not {other}")

    def open_driver(self, soc: Soc) -> Driver:
        if self.profile:
            from oclfpga.runtime.tools.profile.driver import ProfilingDriver

            return ProfilingDriver(soc, self.device.board(), self.profile)
        if self._recording:
            from oclfpga.runtime.tools.recording_driver import RecordingDriver

            return RecordingDriver(soc, self._recording)
        from oclfpga.runtime.driver.driver import Driver

        link = self.device.open(soc)
        if link.soc != soc:  # kernels may already be built for `soc`
            link.close()
            raise LinkError(f"{self.device} has had another SoC loaded since this program started")
        if self.findings:
            from oclfpga.runtime.tools.checking import CheckingDriver

            return CheckingDriver(link, self.findings)
        return Driver(link)

    def to_environment(self) -> dict[str, str]:
        """The variables that pass these settings on. Paths become absolute, since the program may change its folder."""
        variables = {variable: _as_text(getattr(self, name)) for name, (variable, _) in _VARIABLES.items()}
        return {_DEVICES: join_devices([device.anchored() for device in self.devices]), **variables}

    @classmethod
    def from_environment(cls) -> Settings:
        values = {}
        for name, (variable, read) in _VARIABLES.items():
            if text := os.environ.get(variable):
                try:
                    values[name] = read(text)
                except ValueError:
                    raise SettingsError(f"{variable} must be a whole number, not {text!r}") from None
        try:
            devices = parse_devices(os.environ.get(_DEVICES) or EmuSpec.kind)
        except LinkError as error:
            raise SettingsError(str(error)) from None
        return cls(**values).with_devices([device.anchored() for device in devices])


def _as_text(value: object) -> str:
    """An empty variable means that nothing was chosen, which a choice of 0 must not look like."""
    if value is None or value is False:
        return ""
    return str(value.absolute() if isinstance(value, Path) else value)
