import pytest

from oclfpga.frontend.check.checker import check
from oclfpga.frontend.check.linker import link
from oclfpga.frontend.diagnostics import CompileError
from oclfpga.frontend.options import Options
from oclfpga.frontend.preprocess.preprocessor import preprocess
from testkit.frontend import unit


def linked(*sources):
    options = Options()
    return link([check(preprocess(text.encode(), f"{i}.cl", options), options) for i, text in enumerate(sources)])


def callees(program, name):
    [caller] = [function for function in program.functions if function.name == name]
    return [(call.function.name, call.function.position.file) for call in caller.calls]


def test_calls_and_constants_resolve_across_units():
    record = "typedef struct { int a; } S;"
    program = linked(
        record + "extern constant int t[]; int f(S, global S *); kernel void k(S s) { t[f(s, 0)]; }",
        record + "constant int t[] = {1, 2}; int f(S s, global S *p) { return s.a; }",
    )
    assert callees(program, "k") == [("f", "1.cl")]
    table = program.functions[0].body.statements[0].expression.pointer.pointer.object
    assert table.variable is program.constants[0]
    assert table.type.length == 2


def test_static_and_inline_functions_may_be_in_every_unit():
    helpers = "static int f(void) { return 1; } inline int g(void) { return 2; } static constant int c = 1;"
    program = linked(*(f"{helpers} kernel void {name}(void) {{ f(); g(); }}" for name in "ab"))
    assert callees(program, "a") == [("f", "0.cl"), ("g", "0.cl")]
    assert callees(program, "b") == [("f", "1.cl"), ("g", "1.cl")]


def test_overloads_resolve_by_their_parameters():
    head = "__attribute__((overloadable)) void f"
    program = linked(
        f"{head}(int); {head}(float); kernel void k(void) {{ f(1.0f); f((char)1); }}",
        f"{head}(int a) {{ }}",
        f"{head}(float a) {{ }}",
    )
    assert callees(program, "k") == [("f", "2.cl"), ("f", "1.cl")]


@pytest.mark.parametrize("types", [("A", "B"), ("global A *", "global B *"), ("global int *", "const global int *")])
def test_overloads_may_have_parameters_that_are_laid_out_alike(types):
    records = "typedef struct { int m; } A; typedef struct { int m; } B;"
    overloads = "".join(f"\n__attribute__((overloadable)) void f({type} x) {{ }}" for type in types)
    program = linked(records + overloads + f"void g({types[0]} a, {types[1]} b) {{ f(b); f(a); }}")
    assert [call.function.position.line for call in program.functions[2].calls] == [3, 2]


def test_an_overload_of_a_built_in_leaves_the_others_in_reach():
    own = "typedef struct { int a; } S; __attribute__((overloadable)) int abs(S s) { return abs(s.a); }"
    assert callees(linked(own + "kernel void k(S s) { abs(s); abs(1); }"), "k") == [("abs", "0.cl")]


def test_an_overload_of_a_built_in_leaves_its_generic_forms_in_reach():
    own = "__attribute__((overloadable)) float fract(int a, int b) { return 1; }"
    program = unit(own + "float f(float *p) { return fract(*p, p) + fract(1, 2); }", "-cl-std=CL3.0")
    assert [call.function.name for call in program.functions[1].calls] == ["fract"]


def test_kernels_cannot_be_overloaded():
    head = "__attribute__((overloadable)) kernel void k"
    with pytest.raises(CompileError, match="two kernels are called 'k'"):
        linked(f"{head}(int a) {{ }}", f"{head}(float a) {{ }}")


def test_a_long_chain_of_calls():
    chain = "".join(f"void f{i + 1}(void) {{ f{i}(); }}" for i in range(3000))
    assert len(linked("void f0(void) { }" + chain + "kernel void k(void) { f3000(); }").functions) == 3002


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        (["void f(void); kernel void k(void) { f(); }"], "0.cl:1:37: error: 'f' is called but never defined"),
        (["void f(void); kernel void k(void) { f(); }", "static void f(void) { }"], "'f' is called but never defined"),
        (["extern constant int c; kernel void k(void) { c; }"], "'c' is used but never defined"),
        (["void f(void) { }", "void f(void) { }"], "1.cl:1:6: error: 'f' is defined twice"),
        (["constant int c = 1;", "constant int c = 1;"], "'c' is defined twice"),
        (["void f(int); void g(void) { f(1); }", "void f(float a) { }"], "declared with one type and defined with"),
        (["extern constant int c; int g(void) { return c; }", "constant float c = 1;"], "declared with one type"),
        (["int f(int n) { return f(n - 1); }"], "recursion is not allowed in OpenCL C: f -> f"),
        (["void g(void); void f(void) { g(); }", "void f(void); void g(void) { f(); }"], "f -> g -> f"),
    ],
)
def test_refusals(sources, message):
    with pytest.raises(CompileError) as caught:
        linked(*sources)
    assert message in str(caught.value)
    assert "^" in str(caught.value)
