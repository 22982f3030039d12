"""A small host program for a board to start at power-up."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from testkit import needs
from testkit.board.simulation import DIRECTORY
from testkit.command import OCLFPGA, oclfpga

OUTPUT, STATUS = f"{sum(n * n for n in range(100))}\n", 7


def compile_squares(folder, *options):
    needs.debian("opencl-c-headers", Path("/usr/include/CL/cl.h").exists())
    result = oclfpga("compile", DIRECTORY / "squares.cl", "--host", DIRECTORY / "squares.c", *options, "-o", folder)
    assert result.returncode == 0, result.stderr
    return folder


def run_to_the_end(board):
    """The program's exit raises the interrupt, which lights the fourth LED."""
    for _ in range(1000):
        assert board.run(2000) == b""
        if board.leds & 8:
            return
    raise AssertionError("the program did not end")


@contextmanager
def simulated(*arguments, board="ulx3s-85f"):
    """Runs `oclfpga simulate`, and gives its device."""
    command = [OCLFPGA, "simulate", "--board", board, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
            errors = process.communicate(timeout=60)[1]
    assert process.returncode == 0 and errors.endswith("Ctrl-C stops it\n"), errors
