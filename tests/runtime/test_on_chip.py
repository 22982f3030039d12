"""Host programs on the chip, against the same programs built with gcc and run on PoCL."""

import json
import os
import random
import re
import shutil
import subprocess
from contextlib import closing
from functools import cache
from itertools import product
from pathlib import Path

import mpmath
import numpy as np
import pytest

from oclfpga.backend.protocol import PAGE_BYTES
from oclfpga.hw.registers import HostRegister
from oclfpga.hw.soc import IO_BASE, MEMORY_BASE, MIB, Soc, Target
from oclfpga.runtime import on_chip
from oclfpga.runtime.links.devices import open_link
from testkit import needs
from testkit.command import ROOT, c_program, oclfpga
from testkit.links import require

EXAMPLE = ROOT / "examples" / "c"
CASES = Path(__file__).with_name("on_chip")
DEFINES = {"statistics": [], "roomy": [], "cases": ["-D", "FACTOR=10"]}
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
everywhere = pytest.mark.parametrize(("device", "target"), list(product(("emu", "rtl"), Target)))


def compile_for_chip(output, *arguments):
    needs.debian("opencl-c-headers", Path("/usr/include/CL/cl.h").exists())
    return oclfpga("compile", "-o", output, *arguments)


@pytest.fixture(scope="module")
def chip(tmp_path_factory):
    @cache
    def compiled(stem, target=Target.MICROBLAZE_V):
        output = tmp_path_factory.mktemp("chip")
        source = EXAMPLE / stem if stem == "statistics" else CASES / stem
        result = compile_for_chip(output, f"{source}.cl", "--host", f"{source}.c", "--target", target, *DEFINES[stem])
        assert result.returncode == 0, result.stderr
        return output

    return compiled


def on_pocl(program, *arguments):
    needs.debian("pocl-opencl-icd", POCL.exists())
    environment = os.environ | {"OCL_ICD_VENDORS": str(POCL)}
    return subprocess.check_output([program, *arguments], cwd=EXAMPLE, env=environment, text=True)


@pytest.fixture(scope="module")
def example_on_pc(tmp_path_factory):
    source = f'#include "{EXAMPLE / "statistics.c"}"'
    program = c_program(tmp_path_factory.mktemp("pc"), source)
    return program, on_pocl(program)


def run_on(device, target, chip, name, *arguments):
    require(target, device)
    folder = chip(name, target)
    open_link(device, Soc.load(folder / "soc.toml")).close()  # or the command might say that it builds a simulator
    return oclfpga("run", "--device", device, folder, *arguments)


def test_the_example_under_run(example_on_pc):
    program, expected = example_on_pc
    result = oclfpga("run", program, cwd=EXAMPLE)
    assert (result.returncode, result.stdout) == (0, expected)


@everywhere
def test_the_example_on_the_chip(chip, example_on_pc, device, target):
    result = run_on(device, target, chip, "statistics")
    assert (result.returncode, result.stdout) == (0, example_on_pc[1])
    assert result.stderr.startswith("smoothing took ")


@pytest.fixture(scope="module")
def portable_on_pocl(tmp_path_factory):
    return on_pocl(c_program(tmp_path_factory.mktemp("pc"), f'#include "{CASES / "cases.c"}"'), "portable")


@everywhere
def test_results_and_error_codes(chip, portable_on_pocl, device, target):
    result = run_on(device, target, chip, "cases", "portable")
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(result.stdout.splitlines()) == sorted(portable_on_pocl.splitlines())


@everywhere
def test_a_kernels_fault_is_reported_and_the_next_one_runs(chip, device, target):
    result = run_on(device, target, chip, "cases", "fault")
    assert result.stdout == "-14 -5\nitem 0 of 1\n"
    place = CASES / "cases.cl:3"
    assert (
        result.stderr == f"oclfpga: kernel fill failed at {place}: write to invalid or read-only address 0x00000000\n"
    )


@everywhere
@pytest.mark.parametrize(
    ("address", "words"),
    [
        (8, "write to invalid or read-only address"),
        (IO_BASE + HostRegister.RUN, "write to invalid or read-only address"),
        (MEMORY_BASE + 64 * MIB + 2, "misaligned access at"),
    ],
)
def test_a_crash_of_the_host_program_is_reported(chip, device, target, address, words):
    result = run_on(device, target, chip, "cases", "crash", str(address))
    assert result.returncode == 1
    assert "the host core stopped" in result.stderr and f"{words} {address:#010x}" in result.stderr


def test_a_kernel_runs_on_after_its_enqueue_has_returned(chip):
    result = run_on("rtl", Target.MICROBLAZE_V, chip, "cases", "overlap")
    last, polls, start, returned, end = map(int, result.stdout.split())
    assert last == 10 + 2**14 - 1
    assert start < returned < (start + end) / 2
    assert polls > 10


def test_queued_kernels_keep_their_state_in_external_memory(chip):
    data, item = np.zeros(256, np.uint32), np.arange(256, dtype=np.uint32)
    for _ in range(3):
        data = data * ((data + 7 * item) % 300).reshape(-1, 64)[:, ::-1].ravel() + item
    result = oclfpga("run", chip("roomy"))
    assert (result.stderr, list(map(int, result.stdout.split()))) == ("", data.tolist())


def test_a_wait_that_nothing_can_end_stops_the_program(chip):
    result = oclfpga("run", chip("cases"), "stuck")
    assert result.returncode == 134 and "waits for a user event" in result.stderr


def test_only_what_was_compiled_in_builds(chip):
    result = oclfpga("run", chip("cases"), "mismatches")
    assert result.stdout == "0 0 0 0 1 0 0\n"
    assert result.stderr.count("these build options are not those") == 4
    assert result.stderr.count("this source was not compiled into the image") == 2


@pytest.mark.parametrize(
    ("condition", "built"), [("defined __FAST_RELAXED_MATH__", "1 0 1 1 "), ("__OPENCL_C_VERSION__ < 120", "1 1 0 1 ")]
)
def test_an_option_that_would_change_a_kernel_is_refused(tmp_path, condition, built):
    (tmp_path / "k.h").write_text(f"#if {condition}\n#define N 1\n#else\n#define N 2\n#endif\n")
    (tmp_path / "k.cl").write_text(source := '#include "k.h"\nkernel void k(global int *a) { *a = N; }')
    # The suffix is one that a C compiler takes for C++, in which `new` is no name.
    (tmp_path / "HOST.C").write_text(f"""
        #include <CL/cl.h>
        #include <stdio.h>
        int main(void) {{
            const char *source = {json.dumps(source)};
            const char *options[] = {{"", "-cl-fast-relaxed-math", "-cl-std=CL1.1", "-cl-std=CL1.2"}};
            cl_context context = clCreateContextFromType(0, CL_DEVICE_TYPE_ALL, 0, 0, 0);
            for (int i = 0; i < 4; i++) {{
                cl_program new = clCreateProgramWithSource(context, 1, &source, 0, 0);
                printf("%d ", !clBuildProgram(new, 0, 0, options[i], 0, 0));
            }}
        }}""")
    assert compile_for_chip(tmp_path / "out", tmp_path / "k.cl", "--host", tmp_path / "HOST.C").stderr == ""
    result = oclfpga("run", tmp_path / "out")
    assert result.stdout == built and "these build options are not those" in result.stderr


def test_a_host_program_in_cpp_is_refused(tmp_path):
    (source := tmp_path / "main.cpp").write_text("#include <vector>\nint main() {}")
    result = compile_for_chip(tmp_path / "out", EXAMPLE / "statistics.cl", "--host", source)
    assert result.stderr == f"error: {source} is C++, and a host program on the chip must be C\n"
    result = compile_for_chip(tmp_path / "out", EXAMPLE / "statistics.cl", "--host", source.rename(tmp_path / "a.C"))
    assert result.stderr.endswith("<vector> is a header of C++, and a host program on the chip must be C\n")


def test_arguments_and_exit_status(chip):
    result = oclfpga("run", "--cores", "3", chip("cases"), "echo", "a b", "--é")
    assert (result.returncode, result.stdout) == (4, "a b|--é")
    failed = oclfpga("run", chip("cases"), "assert")
    assert failed.returncode == 134 and "argc == 1" in failed.stderr
    assert oclfpga("run", "--timeout", "0.1", chip("cases"), "endless").returncode == 124


def test_with_no_pc_it_runs_to_the_end_and_keeps_its_latest_output(chip, capsys):
    with closing(open_link("emu", Soc())) as link:
        link.write(MEMORY_BASE, random.Random(0).randbytes(16 * MIB))  # as a board's memory is at power-up
        link.write(MEMORY_BASE, on_chip.images(chip("cases"), Soc())[0].data)
        link.start()
        assert link.wait(60)
        text, status = on_chip.history(link)
    assert (text.decode(), status) == ("".join(f"line {n} of 500\n" for n in range(500))[-PAGE_BYTES:], 9)
    assert capsys.readouterr().err == "oclfpga: the first 3794 bytes of the program's output were lost\n"


def test_an_edit_and_make_change_what_runs(tmp_path):
    needs.debian("make", shutil.which("make"))
    folder = tmp_path / "a b$c'#"
    (folder / "src").mkdir(parents=True)
    (folder / "status $.h").write_text("#define STATUS 5")
    (folder / "src" / "main.c").write_text(
        '#include "../status $.h"\nint other(void);\nint main() { return other() + STATUS; }'
    )
    (folder / "other $.c").write_text("int other(void) { return 10; }")
    hosts = ["--host", folder / "src" / "main.c", "--host", folder / "other $.c", "-I", folder]
    assert compile_for_chip(folder / "out", EXAMPLE / "statistics.cl", *hosts).stderr == ""
    assert oclfpga("run", folder / "out").returncode == 15
    for status in (6, 7):
        (folder / "out" / "application" / "status $.h").write_text(f"#define STATUS {status}")
        subprocess.run(["make", "-s", "-C", folder / "out"], check=True)
        assert oclfpga("run", folder / "out").returncode == 10 + status


def test_an_edited_soc_file_gets_an_image_of_its_own(chip, tmp_path):
    folder = shutil.copytree(chip("cases"), tmp_path / "chip")
    Soc(cores=3, memory_bytes=32 * MIB).save(folder / "soc.toml")
    assert oclfpga("run", folder, "echo", "a", "b").stdout == "a|b"


@pytest.mark.parametrize("target", [Target.MICROBLAZE_V, pytest.param(Target.MICROBLAZE, marks=pytest.mark.full)])
def test_make_works_out_the_stacks_again(chip, tmp_path, target):
    require(target)
    needs.debian("make", shutil.which("make"))
    folder = shutil.copytree(chip("cases", target), tmp_path / "chip")
    original = (folder / "device.c").read_text()

    def make_with(function):
        entry = r"(void greet_kernel\(.*\n\{)"
        (folder / "device.c").write_text(
            re.sub(entry, f"__attribute__((noinline)) {function}\n\\1 extra(count);", original)
        )
        return subprocess.run(["make", "-s", "-j2", "-C", folder], capture_output=True, text=True)

    large = "void extra(int n) { volatile int a[100000]; for (int i = 0; i < 100000; i++) a[i] = n; }"
    assert make_with(large).returncode == 0
    result = oclfpga("run", folder, "greet")
    assert (result.stdout, result.stderr) == ("item 0 of 1\n400 KB\n", "")
    assert "variable size" in make_with("void extra(int n) { volatile int a[n]; a[0] = n; }").stderr
    assert "recursive" in make_with("void extra(int n) { volatile int a = n; if (n) extra(n - 1); a++; }").stderr


@everywhere
def test_the_host_programs_stack_takes_free_memory_but_not_the_heap(chip, device, target):
    assert run_on(device, target, chip, "cases", "stack", "roomy").stdout == "so far 3 3 3"
    for kind in ("frame", "array", "alloca", "wrap"):
        result = run_on(device, target, chip, "cases", "stack", kind)
        assert (result.returncode, result.stdout) == (139, "so far"), kind
        assert result.stderr == "oclfpga: the host program's stack ran into its heap\n"


@pytest.mark.parametrize("target", [Target.MICROBLAZE_V, pytest.param(Target.MICROBLAZE, marks=pytest.mark.full)])
def test_math_functions(tmp_path, target):
    require(target)
    compile_for_chip(tmp_path, EXAMPLE / "statistics.cl", "--host", CASES / "math.c", "--target", target)
    points = [*np.float32([-0.74231333, 7.99108982, -3.629e-21, 5, 23, 170.3, -141.51, -175.001, -201.5, -200.5])]
    points += [*np.random.default_rng(0).uniform(-12, 12, 60).astype(np.float32)]
    lines = oclfpga("run", tmp_path, *(repr(float(x)) for x in points)).stdout.splitlines()
    with mpmath.workdps(60), np.errstate(over="ignore"):
        for point, line in zip(points, lines, strict=True):
            x, results = mpmath.mpf(float(point)), np.float64(line.split())
            gamma = mpmath.gamma(x)
            singles = [mpmath.sign(x) * mpmath.cbrt(abs(x)), mpmath.erfc(x), mpmath.log(abs(gamma)), gamma]
            singles += [mpmath.erf(x), x * x - float(point * point)]
            assert results[:6].tolist() == np.float32(singles).tolist(), point
            assert abs(results[6] - float(gamma)) <= 16 * np.spacing(abs(float(gamma))), point
            assert np.signbit(results[6]) == (gamma < 0)
            assert results[7] == mpmath.mpf(float(point) / 3) * 3 - x
    assert lines[3].split()[6] == "24"


def test_kernel_files_of_one_name_are_refused(tmp_path):
    (tmp_path / "statistics.cl").write_text("kernel void other(void) {}")
    files = [EXAMPLE / "statistics.cl", tmp_path / "statistics.cl"]
    assert "different names" in compile_for_chip(tmp_path / "out", *files, "--host", CASES / "math.c").stderr


def test_a_kernel_that_takes_an_image_is_refused_unless_the_source_asks_first(tmp_path):
    takes_image = "kernel void k(image2d_t image) {}"
    for source, is_refused in ((takes_image, True), (f"#ifdef __IMAGE_SUPPORT__\n{takes_image}\n#endif", False)):
        (tmp_path / "k.cl").write_text(source)
        files = [EXAMPLE / "statistics.cl", tmp_path / "k.cl"]
        result = compile_for_chip(tmp_path / "out", *files, "--host", CASES / "math.c")
        assert (
            bool(result.returncode) == ("no images or samplers, and kernel k takes one" in result.stderr) == is_refused
        )


@pytest.mark.parametrize("target", Target)
def test_a_call_that_the_library_lacks_fails_the_link(tmp_path, target):
    require(target)
    (tmp_path / "main.c").write_text(
        "#include <CL/cl.h>\nint main() { return clCompileProgram(0, 0, 0, 0, 0, 0, 0, 0, 0); }"
    )
    arguments = [EXAMPLE / "statistics.cl", "--host", tmp_path / "main.c", "--target", target]
    result = compile_for_chip(tmp_path / "out", *arguments)
    assert (result.returncode, result.stderr) == (
        1,
        "error: the on-chip OpenCL library does not have clCompileProgram\n",
    )


def test_a_directory_without_a_host_program_is_refused(tmp_path):
    assert "was not made by `oclfpga compile`" in oclfpga("run", tmp_path).stderr
    compile_for_chip(tmp_path, EXAMPLE / "statistics.cl")
    assert "compile it with --host" in oclfpga("run", tmp_path).stderr
