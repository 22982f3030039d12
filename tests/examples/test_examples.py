"""Every example, run as a user runs it. Each checks its own answer."""

import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from testkit import links, needs

EXAMPLES = Path(__file__).parents[2] / "examples"
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
# Small, and no multiple of a tile, a group or a block.
ODD_SIZES = {"vecadd": 1009, "matmul": 19, "reduce": 2003, "histogram": 2003, "mandelbrot": 23, "aes": 250, "split": 19}

every_example = pytest.mark.parametrize("name", ODD_SIZES)


def run(launcher, name, directory, *arguments, **environment):
    command = [*launcher, EXAMPLES / f"{name}.py", *map(str, arguments)]
    process = subprocess.run(command, cwd=directory, env=os.environ | environment, capture_output=True, text=True)
    assert (process.returncode, process.stderr.count("Warning")) == (0, 0), process.stderr
    assert process.stdout.startswith(name)
    return process.stdout


def on(device, *options):
    return [Path(sys.executable).with_name("oclfpga"), "run", "--device", device, *map(str, options)]


@every_example
def test_on_pocl(name, tmp_path):
    needs.debian("pocl-opencl-icd", POCL.exists())
    assert "oclfpga" not in run([sys.executable], name, tmp_path, OCL_ICD_VENDORS=str(POCL))


@every_example
def test_on_emu(name, tmp_path):
    run(on("emu"), name, tmp_path)


@every_example
@pytest.mark.parametrize("cores", [1, 4])
def test_on_rtl(name, cores, tmp_path):
    run(on("rtl", "--cores", cores), name, tmp_path, "--size", ODD_SIZES[name])


@pytest.mark.full
@every_example
@pytest.mark.parametrize("cores", [1, 4])
def test_on_rtl_at_the_default_size(name, cores, tmp_path):
    run(on("rtl", "--cores", cores), name, tmp_path)


@pytest.mark.full
@every_example
@pytest.mark.parametrize("device", ["emu", "rtl"])
def test_on_classic_microblaze(name, device, tmp_path):
    links.require("microblaze", device)
    run(on(device, "--target", "microblaze"), name, tmp_path, "--size", ODD_SIZES[name])


@pytest.mark.parametrize("options", [["--device", "rtl", "--device", "emu"], ["--device", "emu+emu", "--check"]])
def test_split_uses_every_device(options, tmp_path):
    output = run(on("emu", *options), "split", tmp_path, "--size", ODD_SIZES["split"])
    assert ("on 3 devices" in output, output.count("us on oclfpga")) == (True, 3)


def test_reduce_with_an_odd_group(tmp_path):
    run(on("emu"), "reduce", tmp_path, "--group-size", 23)


def test_mandelbrot_writes_a_picture(tmp_path):
    run(on("emu"), "mandelbrot", tmp_path, "--size", 40, "--output", "set.png")
    picture = (tmp_path / "set.png").read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert struct.unpack_from(">II", picture, 16) == (40, 30)
    middle_row = zlib.decompress(picture[41:-16])[15 * 121 + 1 :][:120]
    assert any(middle_row[:3])  # -2.3 is outside the set
    assert not any(middle_row[84:87])  # -0.06 is inside
