"""Devices' names, and what each kind of device says of itself."""

from contextlib import closing

import pytest

from oclfpga.backend import platforms
from oclfpga.hw.soc import MIB, Soc, Target
from oclfpga.runtime.links.base import LinkError
from oclfpga.runtime.links.devices import parse_device
from oclfpga.runtime.settings import Settings, SettingsError
from testkit.links import require


@pytest.mark.parametrize("text", ["emu", "rtl", "rtl:ulx3s-85f", "serial:/dev/ttyUSB0@460800", "serial:/dev/a:b é"])
def test_a_name_survives_parsing_and_the_environment(text, monkeypatch):
    assert str(parse_device(text)) == text
    for name, value in Settings(parse_device(text)).to_environment().items():
        monkeypatch.setenv(name, value)
    assert Settings.from_environment().device == parse_device(text)


@pytest.mark.parametrize("text", ["", "gpu", "EMU", "emu:", "emu:x", "rtl:", "serial", "serial:", ":rtl", "cocotb"])
def test_other_names_are_refused_with_the_choices(text):
    with pytest.raises(LinkError) as refusal:
        parse_device(text)
    choices = "emu, rtl, rtl:BOARD, serial:PORT, udp:HOST, litex:HOST"
    assert str(refusal.value) == f"there is no device {text!r}; choose from {choices}"


def test_several_names_survive_the_environment_and_a_path_keeps_its_plus(monkeypatch):
    devices = tuple(map(parse_device, ["serial:/dev/c++/a+b", "emu", "emu", "serial:/dev/x+emulated", "rtl"]))
    for name, value in Settings().with_devices(devices).to_environment().items():
        monkeypatch.setenv(name, value)
    assert Settings.from_environment().devices == devices


def test_a_wrong_name_in_the_environment_is_refused(monkeypatch):
    monkeypatch.setenv("OCLFPGA_DEVICE", "gpu")
    with pytest.raises(SettingsError, match="there is no device 'gpu'"):
        Settings.from_environment()


def test_devices_of_different_kinds_are_different_values():
    assert len({*map(parse_device, ["emu", "emu", "rtl", "rtl:x", "serial:x"])}) == 4


def test_qemu_offers_the_nearest_soc_that_it_can_be():
    offered = parse_device("emu").soc_for(Soc(Target.MICROBLAZE, cores=8))
    assert offered == Soc(Target.MICROBLAZE, cores=1, fpu=False, memory_bytes=256 * MIB)


@pytest.mark.parametrize(
    ("target", "platform"), [(Target.MICROBLAZE_V, platforms.SOC), (Target.MICROBLAZE, platforms.QEMU)]
)
def test_kernels_and_firmware_are_built_for_one_platform(target, platform):
    """Kernels are built before the link is open, and the firmware after."""
    require(target, "emu")
    spec = parse_device("emu")
    with closing(spec.open(Soc(target))) as link:
        assert spec.platform_for(link.soc) is link.platform is platform
