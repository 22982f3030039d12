import re

import pytest

from oclfpga.frontend import OptionError, Options


def test_values_may_be_attached_separate_or_quoted():
    options = Options.parse("""-DA -D B=2 -D'C(x)=x + 1' -DS=\\"s\\" -I inc -I"my dir/it's" -cl-opt-disable\n-w""")
    assert options.defines == ("A", "B=2", "C(x)=x + 1", 'S="s"')
    assert options.include_dirs == ("inc", "my dir/it's")
    assert not options.optimise
    assert not options.warnings


def test_no_options_are_the_defaults():
    assert Options.parse("  ") == Options.parse("-cl-std=CL1.2 -cl-kernel-arg-info") == Options()


def test_relaxed_math_changes_nothing():
    liberties = "-cl-mad-enable -cl-no-signed-zeros -cl-finite-math-only -cl-unsafe-math-optimizations"
    assert Options.parse(liberties) == Options()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-cl-fast-relaxed-maths", "did you mean '-cl-fast-relaxed-math'?"),
        ("kernel.cl", "unknown build option 'kernel.cl'"),
        ("-Xclang -load", "unknown build option '-Xclang'"),
        ("-cl-std=CL2.0", "the language is OpenCL C 1.2"),
        ("-D", "'-D' needs a value"),
        ("-I ''", "'-I' needs a value"),
        ("-D 1=2", "does not start with a macro name"),
        ('-I "open', "no closing quotation"),
        ("-DA=\0", "zero byte"),
    ],
)
def test_bad_options_are_named(text, message):
    with pytest.raises(OptionError, match=re.escape(message)):
        Options.parse(text)
