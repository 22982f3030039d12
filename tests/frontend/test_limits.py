import gc
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from oclfpga.frontend import limits
from testkit.frontend import errors, unit

LONG = limits.TREE_DEPTH - 10
CHAINS = {
    "sum": lambda n: "return " + "+".join("a" * n) + ";",
    "assignments": lambda n: "a = " * n + "1;",
    "choices": lambda n: "return " + "a ? 1 : " * n + "2;",
    "prefixes": lambda n: "return " + "~" * n + "a;",
    "else if": lambda n: "if (a) a++; else " * n + ";",
    "labels": lambda n: "".join(f"label{i}:" for i in range(n)) + ";",
}


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_chains_work_up_to_the_limit(chain):
    assert unit(f"int f(int a) {{ {chain(LONG)} }}").functions[0].body.statements
    assert "limit of 10000 levels" in errors(f"int f(int a) {{ {chain(LONG + 20)} }}")


def test_a_chain_too_deep_even_to_parse():
    assert "limit of 10000 levels" in errors("int f(int a) { return " + "~" * 410_000 + "a; }")


@pytest.mark.parametrize(("opening", "closing"), ["()", "{}"])
def test_brackets(opening, closing):
    def nested(depth):
        return f"constant int x = {opening * depth}1{closing * depth};"

    assert unit(nested(256)).constants[0].initializer.value == 1
    assert "limit of 256" in errors(nested(257))


def test_types():
    assert "limit of 256" in errors("typedef int " + "*" * 300 + "p;")
    assert "limit of 2 GiB" in errors("typedef int a[1 << 15][1 << 15];")
    assert "limit of 2 GiB" in errors("struct s { char a[1 << 30], b[1 << 30]; };")
    assert "limit of 2 GiB" in errors("constant int a[] = {[1 << 30] = 1};")


def test_a_large_sparse_table_costs_only_what_is_written():
    [table] = unit("constant char a[1 << 30] = {[1 << 29] = 1};").constants
    assert [(offset, item.value) for offset, item in table.initializer.items] == [(1 << 29, 1)]


def test_source_size():
    assert "exceeds the limit of 16 MiB" in errors(b" " * (limits.SOURCE_BYTES + 1))


def doubling(first, use="M40"):
    return f"#define M0 {first}\n" + "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(40)) + use


def test_macros_that_expand_without_bound():
    assert "past the limit of 16 MiB" in errors(doubling("x" * 100))


def test_macros_that_expand_to_nothing_for_ever(monkeypatch):
    monkeypatch.setattr(limits, "PREPROCESSOR_SECONDS", 1)
    assert "longer to expand than the limit" in errors(doubling(""))


def test_macros_that_fill_memory():
    log = errors("#define D(x) x x x x x x x x\n" + "D(" * 30 + "1" + ")" * 30)
    assert "limit of" in log
    assert len(log.splitlines()) == 1


def test_a_file_that_includes_itself(tmp_path):
    (tmp_path / "h.h").write_text('#include "h.h"\n')
    log = errors('#include "h.h"', f"-I {tmp_path}")
    assert "nested too deeply" in log
    assert len(log.splitlines()) < 20


def test_builds_on_several_threads_leave_the_interpreter_as_it_was():
    before = sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold()
    source = f"int f(int a) {{ {CHAINS['sum'](2000)} }}"
    with ThreadPoolExecutor(4) as pool:
        assert all(checked.functions for checked in pool.map(unit, [source] * 8))
    assert (sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold()) == before


def test_garbage_is_collected_and_threads_have_their_usual_stack_during_a_build():
    assert limits.with_deep_stack(lambda: (gc.isenabled(), threading.stack_size()))() == (True, 0)


def test_a_cycle_is_freed_while_a_build_goes_on():
    def is_freed():
        cycle = threading.Event()
        cycle.itself, watch = cycle, weakref.ref(cycle)
        del cycle
        tree = [[] for _ in range(200_000)]
        return tree and watch() is None

    gc.collect()
    assert limits.with_deep_stack(is_freed)()


def test_the_programs_own_pace_of_collection_stays():
    before = gc.get_threshold()
    try:
        limits.with_deep_stack(gc.set_threshold)(0)
        assert gc.get_threshold() == limits.with_deep_stack(gc.get_threshold)() == (0, *before[1:])
    finally:
        gc.set_threshold(*before)


def test_a_recursion_limit_that_the_program_sets_during_a_build_stays():
    before = sys.getrecursionlimit()
    try:
        limits.with_deep_stack(sys.setrecursionlimit)(before + 1)
        assert sys.getrecursionlimit() == before + 1
    finally:
        sys.setrecursionlimit(before)
