"""The floating-point built-ins against their references."""

import numpy as np
import pytest

from oclfpga.frontend.builtins import overloads
from testkit import links, opencl
from testkit.builtins import accuracy, samples
from testkit.builtins.calls import calls_of, dtype, evaluate, width

FAST_FORMS = [name for name in overloads.names() if overloads.family(name) == "native"]


def check(queue, calls, count):
    for outcome in evaluate(queue, calls, lambda call: samples.arguments(call, count)):
        error, place = accuracy.worst(*outcome)
        assert error <= accuracy.BOUNDS[outcome[0].name], place


def scalar_calls(name):
    return [call for call in calls_of(name) if width(call.overload.result) == 1]


def test_every_math_function_has_a_bound():
    math = {name for name in overloads.names() if overloads.family(name) == "math"}
    assert math - accuracy.BOUNDS.keys() == {"mad", "nan"}


@pytest.mark.parametrize("name", sorted(accuracy.BOUNDS))
def test_within_the_bound(ocl_queue, name):
    check(ocl_queue, scalar_calls(name), 500 if name in accuracy.SLOW else 3000)


@pytest.mark.parametrize(
    ("device", "target", "count"),
    [("emu", "microblaze", 3000), ("rtl", "microblaze", 100), ("rtl", "microblaze-v", 100)],
)
def test_floats_on_the_other_fpus(device, target, count):
    """Classic MicroBlaze has no fused instruction, so it takes other paths."""
    links.require(target, device)
    names = ["cos", "exp", "floor", "fma", "fmin", "log", "log2", "pow", "rsqrt", "sin", "tan", "trunc"]
    check(opencl.queue_on(device, target=target), [scalar_calls(name)[0] for name in names], count)


@pytest.mark.parametrize("name", ["fmax", "fract", "frexp", "ilogb", "ldexp", "remquo", "sincos"])
def test_three_components(ocl_queue, name):
    check(ocl_queue, [call for call in calls_of(name) if width(call.overload.result) == 3], 100)


@pytest.mark.full
@pytest.mark.parametrize("name", sorted(accuracy.BOUNDS))
def test_vectors(ocl_queue, name):
    check(ocl_queue, [call for call in calls_of(name) if width(call.overload.result) in (2, 8)], 200)


def test_half_and_native_forms(ocl_queue):
    def arguments_of(call):
        # native_powr leaves out the special cases of powr.
        positive = np.random.default_rng(0).uniform(0.01, 12, (2, 500, 1)).astype(np.float32)
        return list(positive) if call.name == "native_powr" else samples.arguments(call, 500)

    for outcome in evaluate(ocl_queue, [scalar_calls(name)[0] for name in FAST_FORMS], arguments_of):
        error, place = accuracy.worst(*outcome)
        assert error <= (128 if outcome[0].name == "native_powr" else 16), place


def test_sine_and_cosine_never_pass_1(ocl_queue):
    peaks = (np.arange(8) * np.pi / 2)[:, None] + np.arange(-2500, 2500) * 2.0**-22
    x = peaks.astype(np.float32).reshape(-1, 1)
    for _, _, (result,) in evaluate(ocl_queue, [scalar_calls("sin")[0], scalar_calls("cos")[0]], lambda call: [x]):
        assert abs(result).max() == 1


def test_atan_has_no_bias_past_1(ocl_queue):
    """With one, it was two floats away from NumPy's AVX-512 result, which PyOpenCL's tests do not allow."""
    x = np.linspace(1.6, 12, 20_000, dtype=np.float32).reshape(-1, 1)
    _, _, (result,) = next(evaluate(ocl_queue, scalar_calls("atan")[:1], lambda call: [x]))
    ulps = (result - np.arctan(x.astype(float))) / np.spacing(result)
    assert abs(ulps.mean()) < 0.1 and abs(ulps).max() < 1.1


def test_erfc_where_the_square_nears_a_power_of_two(ocl_queue):
    x = np.sqrt(2.0 ** np.arange(1, 7)[:, None] - np.linspace(0, 0.6, 50)).astype(np.float32).reshape(-1, 1)
    error, place = accuracy.worst(*next(evaluate(ocl_queue, scalar_calls("erfc")[:1], lambda call: [x])))
    assert error <= accuracy.BOUNDS["erfc"], place


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("cos", {(0,): 1}),
        ("cospi", {(0,): 1, (1,): -1, (2,): 1}),
        ("exp", {(0,): 1}),
        ("exp2", {(n,): 2.0**n for n in range(-149, 128)}),
        ("log2", {(2.0**n,): n for n in range(-126, 128)}),
        ("pow", {(1, 0.3): 1, (4, 0.5): 2, (2, -9): 2**-9} | {(x, n): x**n for x in range(-10, 11) for n in range(8)}),
        ("rsqrt", {(4.0**n,): 2.0**-n for n in range(-20, 20)}),
        ("tanh", {(np.inf,): 1, (-20,): -1}),
        ("tgamma", {(1,): 1, (2,): 1, (5,): 24, (11,): 3628800}),
        ("acospi", {(-1,): 1, (0,): 0.5}),
        ("atanpi", {(np.inf,): 0.5}),
        ("atan2pi", {(0, -1): 1, (1, 0): 0.5, (np.inf, np.inf): 0.25, (np.inf, -np.inf): 0.75}),
    ],
)
def test_results_that_users_expect_to_be_exact(ocl_queue, name, cases):
    def arguments_of(call):
        return list(np.array(list(cases), dtype(call.inputs[0])).T[..., None])

    for _, _, (result,) in evaluate(ocl_queue, scalar_calls(name), arguments_of):
        assert result.ravel().tolist() == list(cases.values())


def test_nan(ocl_queue):
    for _, _, (result,) in evaluate(ocl_queue, scalar_calls("nan"), lambda call: samples.arguments(call, 20)):
        assert np.isnan(result).all()


def smoothstep(low, high, x):
    t = np.clip((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def length(p):
    return np.sqrt((p * p).sum(axis=1, keepdims=True))


FORMULAS = {
    "mad": lambda x, y, z: x * y + z,
    "mix": lambda x, y, a: x + (y - x) * a,
    "smoothstep": smoothstep,
    "dot": lambda p, q: (p * q).sum(axis=1, keepdims=True),
    "cross": lambda p, q: np.pad(np.cross(p[:, :3], q[:, :3]), ((0, 0), (0, p.shape[1] - 3))),
    "length": length,
    "distance": lambda p, q: length(p - q),
    "normalize": lambda p: p / length(p),
}


@pytest.mark.parametrize("name", [*FORMULAS, "fast_length", "fast_distance", "fast_normalize"])
def test_formulas(ocl_queue, name):
    def arguments_of(call):
        random = np.random.default_rng(0)
        return [random.uniform(-1, 1, (100, width(type))).astype(dtype(type)) for type in call.inputs]

    calls = [call for call in calls_of(name) if width(call.inputs[-1]) <= 4 and width(call.inputs[0]) <= 4]
    calls = [call for call in calls if dtype(call.inputs[0]).kind == "f"]
    for call, arguments, (result,) in evaluate(ocl_queue, calls, arguments_of):
        expected = FORMULAS[name.removeprefix("fast_")](*(argument.astype(accuracy.Wide) for argument in arguments))
        np.testing.assert_allclose(result, expected, rtol=0, atol=8 * np.finfo(result.dtype).eps, err_msg=str(call))


@pytest.mark.parametrize("name", ["length", "normalize"])
def test_no_overflow_or_underflow_on_the_way(ocl_queue, name):
    def arguments_of(call):
        info = np.finfo(dtype(call.inputs[0]))
        exponents = np.arange(info.minexp - 10, info.maxexp - 2)[:, None]
        return [np.ldexp(np.random.default_rng(0).uniform(0.5, 1, (len(exponents), 3)), exponents).astype(info.dtype)]

    for _, (p,), (result,) in evaluate(ocl_queue, [c for c in calls_of(name) if width(c.inputs[0]) == 3], arguments_of):
        info = np.finfo(p.dtype)
        expected = FORMULAS[name](p.astype(accuracy.Wide))
        np.testing.assert_allclose(result, expected, rtol=3 * info.eps, atol=info.smallest_subnormal)


def test_normalize_special_values(ocl_queue):
    inf, nan = np.inf, np.nan
    cases = {(0, -0.0): (0, 0), (-inf, 5): (-1, 0), (inf, inf): (0.5**0.5, 0.5**0.5), (nan, 1): (nan, nan)}
    calls = [call for call in calls_of("normalize") if width(call.inputs[0]) == 2]
    for _, _, (result,) in evaluate(ocl_queue, calls, lambda call: [np.array(list(cases), dtype(call.inputs[0]))]):
        np.testing.assert_allclose(result, list(cases.values()), rtol=2 * np.finfo(result.dtype).eps)
