"""A small host program that uses the user ports."""

from pathlib import Path

from testkit import needs
from testkit.board.simulation import DIRECTORY
from testkit.command import oclfpga


def compiled(folder, *options, host=DIRECTORY / "streams.c"):
    needs.debian("opencl-c-headers", Path("/usr/include/CL/cl.h").exists())
    result = oclfpga("compile", DIRECTORY / "squares.cl", "--host", host, *options, "-o", folder)
    assert (result.returncode, result.stderr) == (0, "")
    return folder
