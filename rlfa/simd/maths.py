"""Elementary functions of float32 vectors, by polynomial approximation. The tests check each stated error bound."""

import math

import numpy as np

from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, convert, fma, full_like, maximum, minimum, reinterpret, round_nearest, where

# Chebyshev interpolants, highest power first.
ATAN = (0.00764835393, -0.0363604309, 0.083126453, -0.134478641, 0.198720403, -0.33325678, 0.999999226)
EXP2 = (0.000154531629, 0.00133908634, 0.00961808256, 0.0555035711, 0.240226508, 0.693147188, 1.0)
SINE = (39.7598271, -76.5811726, 81.6024764, -41.3416806, 6.28318528)
LOG = (0.299248328, 0.399748343, 0.666668155, 2.0)

TINY = 1e-37
LOG_2 = math.log(2)
MANTISSA_BITS = 23
SQRT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))


@kernel
def evaluate_polynomial(coefficients: tuple[float, ...], x: Vector) -> Vector:
    """Evaluate a polynomial at `x` by Horner's rule. `coefficients` starts with the highest power."""
    result = full_like(x, coefficients[0])
    for coefficient in coefficients[1:]:
        result = fma(result, x, coefficient)
    return result


@kernel
def clip(x: Vector, low: Vector, high: Vector) -> Vector:
    """Limit `x` to [`low`, `high`]. NaN becomes `low`."""
    return minimum(maximum(x, low), high)


@kernel
def exp(x: Vector) -> Vector:
    """Return eˣ, with relative error below 2e-7 (1 + |x|). It saturates at x = ±86, so is never zero or infinite."""
    binary_exponent = clip(x, -86.0, 86.0) * (1 / LOG_2)
    integer_part = round_nearest(binary_exponent)
    fraction = reinterpret(evaluate_polynomial(EXP2, binary_exponent - integer_part), np.int32)
    return reinterpret(fraction + (convert(integer_part, np.int32) << MANTISSA_BITS), np.float32)


@kernel
def log(x: Vector) -> Vector:
    """Return ln x, with error below 2e-7 (1 + |ln x|). An `x` below `TINY` is treated as `TINY`."""
    bits = reinterpret(maximum(x, TINY), np.int32) - SQRT_HALF_BITS
    mantissa_bits = bits & (2**MANTISSA_BITS - 1)
    binary_exponent = convert(bits - mantissa_bits, np.float32) * 2.0**-MANTISSA_BITS
    mantissa = reinterpret(mantissa_bits + SQRT_HALF_BITS, np.float32)
    ratio = (mantissa - 1) / (mantissa + 1)
    return fma(binary_exponent, LOG_2, ratio * evaluate_polynomial(LOG, ratio * ratio))


@kernel
def power(x: Vector, exponent: float) -> Vector:
    """Return `x ** exponent` for x ≥ `TINY`.

    The relative error is below 5e-7 (1 + |exponent|) (1 + |ln x|), until `exp` saturates.
    """
    return exp(exponent * log(x))


@kernel
def sin_2pi(turns: Vector) -> Vector:
    """Return sin(2π `turns`)."""
    turns = turns - round_nearest(turns)
    turns = where(abs(turns) > 0.25, where(turns > 0, 0.5, -0.5) - turns, turns)
    return turns * evaluate_polynomial(SINE, turns * turns)


@kernel
def sin(x: Vector) -> Vector:
    """Return sin x, with error below 3e-7 (1 + |x|)."""
    return sin_2pi(x * (1 / math.tau))


@kernel
def cos(x: Vector) -> Vector:
    """Return cos x, with error below 3e-7 (1 + |x|)."""
    return sin_2pi(fma(x, 1 / math.tau, 0.25))


@kernel
def atan2(y: Vector, x: Vector) -> Vector:
    """Return the angle of (x, y), or 0 for (0, 0). The error is below 2e-6 unless both are smaller than `TINY`."""
    slope = minimum(abs(x), abs(y)) / maximum(maximum(abs(x), abs(y)), TINY)
    angle = slope * evaluate_polynomial(ATAN, slope * slope)
    angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = where(x < 0, math.pi - angle, angle)
    return where(y < 0, -angle, angle)
