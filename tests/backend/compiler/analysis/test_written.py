"""Which buffers a kernel may write."""

import pytest

from testkit.frontend import translated

HELPERS = """
typedef struct { int x[40]; } Large;
__attribute__((noinline)) int get(global int *p) { return *p; }
__attribute__((noinline)) void put(global int *p, int value) { *p = value; }
__attribute__((noinline)) global int *second(global int *p, global int *q) { return q + *p; }
"""


@pytest.mark.parametrize("options", ["", "-cl-opt-disable", "-cl-std=CL3.0"])
def test_the_written_arguments_are_found_whatever_their_types_say(options):
    cases = [
        ("a[b[0]] = c[1];", "a"),
        ("*(global int *)c = *a;", "c"),
        ("*(global char *)((size_t)c + 1) = *a;", "c"),
        ("global int *p = a; for (int i = 0; i < *c; i++) { *p = i; p = b; }", "ab"),
        ("*(*c ? a : b) = 1;", "ab"),
        ("put(b, get(a));", "b"),
        ("*second(a, b) = 1;", "b"),
        ("global int *table[2] = {a, b}; *table[*c] = 1;", "ab"),
        ("atomic_add(b, *(volatile global int *)a);", "b"),
        ("*(volatile global int *)a = *b;", "a"),
        ("*(global Large *)b = *(global Large *)a;", "b"),
        ("vstore4(vload4(0, a), 0, b);", "b"),
        ("vstore_half(sincos((float)*c, (global float *)a), 0, (global half *)b);", "ab"),
        ("frexp((float)*b, a);", "a"),
        ("local int t[4]; async_work_group_copy(t, a, 4, 0); async_work_group_copy(b, t, 4, 0);", "b"),
    ]
    parameters = "float4 unused, global int *a, global int *b, global const int *c"
    source = HELPERS + "".join(f"kernel void k{n}({parameters}) {{ {body} }}\n" for n, (body, _) in enumerate(cases))
    kernels = translated(source, options).kernels
    found = ["".join(each.name for each in kernel.arguments[1:] if each.may_be_written) for kernel in kernels]
    assert list(zip([body for body, _ in cases], found, strict=True)) == cases
