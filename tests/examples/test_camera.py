"""The camera example, against NumPy: on PoCL, on the chip with files for streams, and on a whole simulated board."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from testkit import needs
from testkit.board import camera, power_up
from testkit.command import c_program, oclfpga

POCL = Path("/etc/OpenCL/vendors/pocl.icd")
NUMPY = runpy.run_path(camera.EXAMPLE / "frames.py")
KERNELS = ("levels", "despeckle", "blur", "edges")
FRAMES = NUMPY["pattern"](3)
EXPECTED = NUMPY["processed"](FRAMES).tobytes()


@pytest.fixture(scope="module")
def chip(tmp_path_factory):
    return camera.compiled(camera.EXAMPLE, tmp_path_factory.mktemp("chip"), "--soc", camera.EXAMPLE / "soc.toml")


def test_on_pocl_with_files(tmp_path):
    needs.debian("pocl-opencl-icd", POCL.exists())
    program = c_program(tmp_path, f'#include "{camera.EXAMPLE / "main.c"}"')
    FRAMES.tofile(tmp_path / "in")
    environment = os.environ | {"OCL_ICD_VENDORS": str(POCL)}
    subprocess.run([program, tmp_path / "in", tmp_path / "out"], cwd=camera.EXAMPLE, env=environment, check=True)
    assert (tmp_path / "out").read_bytes() == EXPECTED


@pytest.mark.parametrize("device", ["emu", pytest.param("rtl:ulx3s-85f", marks=pytest.mark.full)])
def test_on_the_chip_with_streams(chip, tmp_path, device):
    (tmp_path / "in").write_bytes(FRAMES.tobytes() + bytes(5))
    result = oclfpga("run", "--device", device, "--stream-in", tmp_path / "in", "--stream-out", tmp_path / "out", chip)
    assert result.returncode == 0 and result.stderr.endswith("skipped a frame of 5 bytes\n")
    assert (tmp_path / "out").read_bytes() == EXPECTED


@pytest.mark.full
def test_transfers_hide_behind_the_kernels(chip, tmp_path):
    """The board's simulated time is the same on every run."""

    def microseconds(frames):
        NUMPY["pattern"](frames).tofile(tmp_path / "in")
        result = oclfpga("run", "--device", "rtl:ulx3s-85f", "--stream-in", tmp_path / "in", chip)
        return int(re.fullmatch(rf"{frames} frames in (\d+) us\n", result.stdout)[1])

    frame = (microseconds(4) - microseconds(2)) / 2
    program = c_program(tmp_path, f'#include "{camera.EXAMPLE / "main.c"}"')
    FRAMES[0].tofile(tmp_path / "in")
    options = ("--board", "ulx3s-85f", "--soc", "soc.toml", "--json", tmp_path / "profile")
    oclfpga("profile", *options, program, tmp_path / "in", os.devnull, cwd=camera.EXAMPLE, check=True)
    profile = json.loads((tmp_path / "profile").read_text())
    alone = sum(kernel["cycles"] for kernel in profile["kernels"] if kernel["name"] in KERNELS) / 50
    assert frame <= min(1.15 * alone, 1e6 / 120)


def test_its_own_testbench(tmp_path):
    subprocess.run([sys.executable, camera.EXAMPLE / "user_testbench.py"], cwd=tmp_path, check=True)


@pytest.mark.full
def test_small_frames_from_flash_on_a_simulated_board(tmp_path):
    small = camera.with_small_frames(tmp_path)
    chip = camera.compiled(small, tmp_path / "chip", "--cores", "1")
    with power_up.simulated("--rtl", small / "oclfpga_user.sv", chip) as device:
        while not (result := oclfpga("console", device)).stdout:
            assert "still" in result.stderr
    expected = NUMPY["display_hash"](NUMPY["processed"](NUMPY["pattern"](camera.REPORT_FRAMES, *camera.SMALL)))
    assert result.stdout.startswith(f"{camera.REPORT_FRAMES} frames shown, 0 dropped, hash {expected:08x}\n")
