"""The build functions that the runtime calls."""

import os
from pathlib import Path

import pytest

from oclfpga.backend.firmware.sources import program_files
from oclfpga.backend.image import build, device_build
from oclfpga.frontend.diagnostics import CompileError
from oclfpga.hw.soc import MIB, Soc, Target
from testkit.device_c import code, kernel, run
from testkit.links import open_driver

SOURCE = b"__kernel void k(__global int *out) { out[0] = VALUE; }"


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Starts from an empty cache, and lists what goes to the C compiler."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    calls, real = [], device_build.build_program
    monkeypatch.setattr(device_build, "build_program", lambda *arguments: calls.append(arguments) or real(*arguments))
    return calls


def test_the_c_compiler_runs_once_for_the_same_c(compiles):
    first = build.build(SOURCE, "k.cl", "-D VALUE=1", Soc())
    assert build.build(SOURCE, "k.cl", "-D VALUE=1", Soc()) == first
    assert build.build(SOURCE + b"\n__constant int unused_123 = 0;", "k.cl", "-D VALUE=1", Soc()) == first
    assert len(compiles) == 1
    assert build.build(SOURCE, "k.cl", "-D VALUE=2", Soc()).image.data != first.image.data


def test_a_changed_header_is_seen(tmp_path):
    built = set()
    for value in (1, 2):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}")
        built.add(build.build(b'#include "value.h"\n' + SOURCE, "k.cl", f"-I {tmp_path}", Soc()).image.data)
    assert len(built) == 2


def test_warnings_are_in_the_log_also_from_the_cache(compiles):
    logs = [build.build(b"#warning careful\n" + SOURCE, "k.cl", "-D VALUE=1", Soc()).log for _ in range(2)]
    assert logs[0] == logs[1]
    assert logs[0].count("k.cl:1:2: warning: careful") == 1


def test_separate_compile_and_link():
    main = build.compile_source(b'#include "f.h"\n' + SOURCE, "k.cl", "-D VALUE=f(4)", {"f.h": b"int f(int);"}, Soc())
    helper = build.compile_source(b"int f(int x) { return x * x; }", "f.cl", "", {}, Soc())
    with pytest.raises(CompileError, match="'f'"):
        build.link([main], Soc())
    with open_driver("emu") as driver:
        assert run(driver, build.link([main, build.archive([helper])], Soc()), "k")[0] == [16]


def test_a_kernel_that_only_copies_does_not_wait_for_the_whole_library(compiles):
    source = code(kernel("k", "__builtin_memset(out, 1, arg[1]);", ["global", "private"]))
    with open_driver("emu") as driver:
        assert run(driver, build.build_device_code(source, Soc()), "k", 5, words=2)[0].tolist() == [0x01010101, 1]
    assert sum(path.stat().st_size for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*/*/*/*")) < 200_000


def test_a_long_chain_of_calls_has_a_stack():
    links = (f"int f{n + 1}(int x) {{ return f{n}(x) + 1; }}" for n in range(600))
    prelude = "".join(f"__attribute__((noinline)) {text}\n" for text in ("int f0(int x) { return x; }", *links))
    program = build.build_device_code(code(kernel("k", "out[0] = f600(out[0]);"), prelude=prelude), Soc())
    with open_driver("emu") as driver:
        assert run(driver, program, "k")[0] == [600]
    assert program.kernel("k").stack_bytes >= 600 * 16


def test_a_program_may_have_no_kernels():
    assert build.build(b"", "k.cl", "", Soc()).kernels == ()


def test_a_small_soc_has_the_embedded_profile():
    with pytest.raises(CompileError, match="embedded"):
        build.build(b"#if __EMBEDDED_PROFILE__\n#error embedded\n#endif", "k.cl", "", Soc(memory_bytes=32 * MIB))


def test_a_missing_c_compiler_is_a_build_error(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CompileError, match="oclfpga toolchain install microblaze"):
        build.build(SOURCE, "k.cl", "-D VALUE=1", Soc(target=Target.MICROBLAZE))


@pytest.mark.full
def test_thousands_of_stores_in_a_row_get_the_quicker_scheduling(compiles):
    """With its usual scheduling, clang takes half a minute over this."""
    copies = "".join(f"out[{n}] = (long16)(vload8(0, in + {n % 8}), vload8(1, in));" for n in range(270))
    build.build(f"kernel void k(global long *in, global long16 *out) {{ {copies} }}".encode(), "k.cl", "", Soc())
    build.build(SOURCE, "k.cl", "-D VALUE=1", Soc())
    huge, small = (device_build.compile_steps(program_files(*call), *call[1:])[0].command for call in compiles)
    assert "-misched-cluster=false" in set(huge) - set(small)
