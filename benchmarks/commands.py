"""How long each command and interface takes from start to exit, on a small input and on ten times a usual one.

Simulators and C libraries are in the cache. The kernels that `compile` and `export` are given never are.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .latency import GENERATED
from .workload import EXAMPLES

TESTBENCH = """
import os, runpy, pathlib, cocotb, cocotb.clock
from oclfpga.runtime.testbench import CocotbLink, run_opencl, simulate, simulated_soc

@cocotb.test()
async def vecadd(dut):
    cocotb.clock.Clock(dut.clk_i, 20, "ns", impl="gpi").start()
    link = await CocotbLink.connect(dut, simulated_soc(), clock=dut.clk_i, reset=dut.rst_i, interrupt=dut.irq_o)
    example = runpy.run_path(pathlib.Path(__file__).with_name("vecadd.py"))
    await run_opencl(link, example["main"], ["--size", os.environ["N"]])

if __name__ == "__main__":
    simulate(pathlib.Path(__file__))
"""


@dataclass(frozen=True)
class Input:
    unit: str
    sizes: tuple[int, ...]


NOTHING = Input("", (0,))
KERNELS = Input("kernels", (1, 100))  # in kernels.cl
ELEMENTS = Input("elements", (64, 163_840))
MANY_ELEMENTS = Input("elements", (64, 10_000_000))
SAMPLES = Input("samples", (64, 1_024_000))


@dataclass(frozen=True)
class Case:
    command: str  # for a shell in a copy of the examples, with the size in $N
    input: Input = NOTHING
    before: str = "true"


HOST_PROGRAM = "cd c && cc statistics.c -o statistics -lOpenCL -lm"
CHIP_PROGRAM = "oclfpga compile c/statistics.cl --host c/statistics.c -o chip"
CASES = {
    "--help": Case("oclfpga --help"),
    "devices": Case("oclfpga devices"),
    "icd install": Case("oclfpga icd install --vendors ."),
    "toolchain install, already there": Case("oclfpga toolchain install verilator"),
    "compile": Case("oclfpga compile kernels.cl", KERNELS),
    "compile, classic": Case("oclfpga compile --target microblaze kernels.cl", KERNELS),
    "compile --host": Case(f"{CHIP_PROGRAM} kernels.cl", KERNELS),
    "make, from clean": Case("make -C out", KERNELS, "oclfpga compile kernels.cl -o out && make -C out clean"),
    "export vivado": Case("oclfpga export vivado --board arty-a7-100 kernels.cl", KERNELS),
    "run, PyOpenCL": Case("oclfpga run vecadd.py --size $N", MANY_ELEMENTS),
    "run, PyOpenCL, classic": Case("oclfpga run --target microblaze vecadd.py --size $N", MANY_ELEMENTS),
    "run --check": Case("oclfpga run --check vecadd.py --size $N", MANY_ELEMENTS),
    "run, C": Case("cd c && oclfpga run ./statistics $N", SAMPLES, HOST_PROGRAM),
    "run, C on the chip": Case("oclfpga run chip $N", SAMPLES, CHIP_PROGRAM),
    "run on rtl": Case("oclfpga run --device rtl vecadd.py --size $N", ELEMENTS),
    "run on rtl with a board's memory": Case("oclfpga run --device rtl:ulx3s-85f vecadd.py --size $N", ELEMENTS),
    "run --trace": Case("oclfpga run --device rtl --trace trace.txt vecadd.py --size $N", ELEMENTS),
    "run --waves": Case("oclfpga run --device rtl --waves waves.fst vecadd.py --size $N", ELEMENTS),
    "profile --html": Case("oclfpga profile --html profile.html vecadd.py --size $N", ELEMENTS),
    "cocotb": Case("python testbench.py", ELEMENTS),
}


def run(case: Case, size: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(EXAMPLES, Path(scratch, "examples")))
        (folder / "testbench.py").write_text(TESTBENCH)
        if case.input is KERNELS:
            (folder / "kernels.cl").write_text("".join(GENERATED % (n, random.getrandbits(24)) for n in range(size)))
        environment = {**os.environ, "N": str(size), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles what it installs
        for command in (case.before, case.command):
            start = time.perf_counter()
            result = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
            if result.returncode:
                sys.exit(f"{command} failed:\n{result.stdout}{result.stderr}")
        return f"{time.perf_counter() - start:.2f} s" + (f" for {size:,}" if size else "")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    parser.add_argument("part", nargs="?", default="", help="only the rows with this in their name")
    part = parser.parse_args().part
    print("| command | input | small | ten times usual |\n|---|---|---|---|")
    for name, case in CASES.items():
        if part in name:
            run(case, case.input.sizes[0])
            cells = [name, case.input.unit, *(run(case, size) for size in case.input.sizes), ""]
            print(f"| {' | '.join(cells[:4])} |", flush=True)


main()
