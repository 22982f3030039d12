"""Small sources that ask for a great deal."""

import pytest

from oclfpga.backend.compiler import Lowered
from oclfpga.frontend import CompileError, Options
from support.frontend import unit


def translated(body, before=""):
    return Lowered(unit(f"{before}\nkernel void k(global int *p, int n) {{ {body} }}"), Options()).translate()


@pytest.mark.parametrize(
    ("before", "body", "message"),
    [
        ("", "char a[1 << 28], b[2]; *p = a[n] + b[n];", "private variables of 'k' pass the limit of 256 MiB"),
        ("", "local int a[1 << 28]; *p = a[n];", "__local variables of 'k' pass the limit of 256 MiB"),
        ("struct T { int a[1 << 28]; }; kernel void j(struct T t) {}", "", "private variables of 'j' pass the limit"),
        ("constant int a[] = {[100000000] = 1};", "*p = a[n];", "constant data passes the limit of 16 MiB"),
        ("", "int a[100000000] = {[99999999] = 1}; *p = a[n];", "passes the limit|pass the limit"),
    ],
)
def test_too_much_data_is_refused(before, body, message):
    with pytest.raises(CompileError, match=message):
        translated(body, before)


def test_empty_members_cost_nothing():
    types = "".join(f"typedef struct {{ T{n} a, b[1000]; }} T{n + 1};" for n in range(60))
    code = translated("T60 a, b = a; *p = sizeof b;", "typedef struct {} T0;" + types)
    assert len(code.kernels) == 1


def test_hundreds_of_nested_loops():
    assert len(translated("while (p[0]--)" * 300 + "p[1]++;").kernels) == 1
