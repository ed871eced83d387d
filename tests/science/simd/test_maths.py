"""Each function meets the error bound in its docstring."""

import numpy as np
import pytest

from rlfa.simd import LANES, maths
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import load, store

NAMES = ("exp", "log", "sin", "cos", "power", "atan2")
UNIT_GRID = np.linspace(-1, 1, 2**17)


@kernel
def evaluate_functions(xs, ys, exponent, out):
    for i in range(0, len(xs), LANES):
        x, y = load(xs, i), load(ys, i)
        results = maths.exp(x), maths.log(x), maths.sin(x), maths.cos(x), maths.power(x, exponent), maths.atan2(y, x)
        for row, result in enumerate(results):
            store(out, row, i, result)


def compute_approximation(name, x, y=0.0, exponent=1.0):
    size = max(len(x), LANES)
    out = np.zeros((len(NAMES), size), np.float32)
    evaluate_functions(np.resize(np.float32(x), size), np.resize(np.float32(y), size), exponent, out)
    return out[NAMES.index(name), : len(x)].astype(float)


def round_to_float32(x):
    return np.float32(x).astype(float)


@pytest.mark.parametrize("scale", [1e-3, 1, 86])
def test_exp(scale):
    x = round_to_float32(scale * UNIT_GRID)
    assert np.all(abs(compute_approximation("exp", x) / np.exp(x) - 1) < 2e-7 * (1 + abs(x)))


def test_exp_is_one_at_zero_and_saturates():
    assert compute_approximation("exp", [0.0]) == 1
    assert compute_approximation("exp", [-np.inf, -1e30, 1e30, np.inf]) == pytest.approx(
        np.exp([-86, -86, 86, 86]), rel=2e-5, abs=0
    )


@pytest.mark.parametrize("scale", [1e-3, 1, 85])
def test_log(scale):
    x = round_to_float32(np.exp(scale * UNIT_GRID))
    assert np.all(abs(compute_approximation("log", x) - np.log(x)) < 2e-7 * (1 + abs(np.log(x))))


def test_log_is_zero_at_one_and_finite_below_tiny():
    assert compute_approximation("log", [1.0]) == 0
    assert compute_approximation("log", [1e-40, 0.0, -1.0]) == pytest.approx(np.log(maths.TINY))


@pytest.mark.parametrize("exponent", [-1.0, -0.3, 0.0, 1 / 16, 3.0, 16.0])
def test_power(exponent):
    x = round_to_float32(np.exp(85 / max(1, abs(exponent)) * UNIT_GRID**3))
    error = abs(compute_approximation("power", x, exponent=exponent) / x**exponent - 1)
    assert np.all(error < 5e-7 * (1 + abs(exponent)) * (1 + abs(np.log(x))))


@pytest.mark.parametrize("scale", [0.1, 7, 1e4, 1e30])
@pytest.mark.parametrize("name", ["sin", "cos"])
def test_sin_and_cos(name, scale):
    x = round_to_float32(scale * UNIT_GRID)
    assert np.all(abs(compute_approximation(name, x) - getattr(np, name)(x)) < 3e-7 * (1 + abs(x)))
    assert np.all(abs(compute_approximation(name, x)) < 1 + 3e-7)


@pytest.mark.parametrize("radius", [1e-30, 1, 1e30])
def test_atan2(radius):
    x, y = (
        round_to_float32(radius * np.cos(3.14159 * UNIT_GRID)),
        round_to_float32(radius * np.sin(3.14159 * UNIT_GRID)),
    )
    assert np.all(abs(compute_approximation("atan2", x, y) - np.arctan2(y, x)) < 2e-6)


def test_atan2_on_the_axes_and_at_the_origin():
    angles = compute_approximation("atan2", [0.0, -0.0, 1, 0, -1, 0], [0.0, -0.0, 0, 1, 0, -1])
    assert angles / np.pi == pytest.approx([0, 0, 0, 0.5, 1, -0.5])
