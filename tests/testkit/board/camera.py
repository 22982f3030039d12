"""The camera example, and a copy with frames that are small enough for a simulated board."""

import re
import shutil
from pathlib import Path

from testkit import needs
from testkit.command import ROOT, oclfpga

EXAMPLE = ROOT / "examples" / "camera"
SMALL, FRAME_CYCLES, REPORT_FRAMES = (24, 10), 150_000, 4


def compiled(example, output, *options):
    needs.debian("opencl-c-headers", Path("/usr/include/CL/cl.h").exists())
    result = oclfpga("compile", example / "camera.cl", "--host", example / "main.c", *options, "-o", output)
    assert (result.returncode, result.stderr) == (0, "")
    return output


def with_small_frames(folder):
    small = shutil.copytree(EXAMPLE, folder / "camera")
    (small / "frame.h").write_text("#define WIDTH {}\n#define HEIGHT {}\n".format(*SMALL))
    rtl = (small / "oclfpga_user.sv").read_text()
    for name, value in zip(
        ("Width", "Height", "FrameCycles", "ReportFrames"), (*SMALL, FRAME_CYCLES, REPORT_FRAMES), strict=True
    ):
        rtl = re.sub(rf"(int {name} = )\w+", rf"\g<1>{value}", rtl)
    # As much RTL is written: with delays, which mean nothing here.
    (small / "oclfpga_user.sv").write_text("`timescale 1ns/1ps\n" + rtl.replace("hash_q <= ", "hash_q <= #1 "))
    return small
