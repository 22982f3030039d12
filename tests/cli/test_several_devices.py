"""`--device`, given more than once."""

import os
import sys

import pytest

from testkit.command import oclfpga

LISTING = """
import pyopencl as cl
[platform] = cl.get_platforms()
print([device.name for device in platform.get_devices()])
kinds = cl.device_type
print(*(len(cl.Context(dev_type=kind).devices) for kind in (kinds.ALL, kinds.GPU, kinds.DEFAULT)))
"""


def test_each_is_a_device_of_the_platform_with_its_own_soc():
    options = ["--device", "rtl:ulx3s-85f", "--device", "emu"]
    names = oclfpga("run", *options, sys.executable, "-c", LISTING.partition("kinds =")[0]).stdout
    assert names.startswith("['oclfpga rtl (") and "lanes" in names
    assert names.endswith(", 'oclfpga emu (4 x microblaze-v)']\n")


def test_only_the_first_is_the_default():
    result = oclfpga("run", "--device", "emu", "--device", "emu+emu", "--cores", "2", sys.executable, "-c", LISTING)
    assert result.stdout == f"{['oclfpga emu (2 x microblaze-v)'] * 3}\n3 3 1\n"


def test_one_port_under_two_names_is_refused_before_it_is_opened(tmp_path):
    (link := tmp_path / "by-id").symlink_to(port := tmp_path / "ttyUSB0")
    result = oclfpga("run", "--device", f"serial:{port}", "--device", f"serial:{link}@115200", "true")
    message = f"oclfpga: serial:{port} and serial:{link}@115200 are the same board; name each board once\n"
    assert (result.returncode, result.stderr) == (1, message)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--trace", "trace", "true"], "record one device"),
        (["--waves", "waves.fst", "true"], "record one device"),
        (["--check", "true"], "--check needs --device emu"),
        (["."], "on the chip has that one device"),
    ],
)
def test_a_tool_for_one_device_says_so(arguments, words, tmp_path):
    result = oclfpga("run", "--device", "emu", "--device", "rtl", *arguments, cwd=tmp_path)
    assert (result.returncode, words in result.stderr, os.listdir(tmp_path)) == (1, True, [])


def test_check_finds_a_mistake_on_any_device():
    program = """
import pyopencl as cl
context = cl.Context(dev_type=cl.device_type.ALL)
kernel = cl.Program(context, "kernel void k(global int *a) { a[get_global_id(0)] = 1; }").build().k
for size, device in enumerate(context.devices, 4):
    kernel(cl.CommandQueue(context, device), (size,), None, buffer := cl.Buffer(context, 0, 16)).wait()
"""
    result = oclfpga("run", "--device", "emu+emu", "--check", sys.executable, "-c", program)
    assert (result.returncode, result.stderr.splitlines()[-1]) == (1, "oclfpga: --check found 1 problem")
