"""Dense accumulating eligibility traces: one for each parameter of an approximator, all updated at every step.

Both functions compute l ← decay · l + gradient on one vector of traces. They round differently, so they are not
interchangeable. Each approximator applies the TD error itself, as each groups the products in its own way.
"""

import numpy as np

from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, fma, load, store, where

FLUSH_THRESHOLD = 1e-12  # smaller magnitudes are set to zero before they become subnormal, which is slow


@kernel
def flush_to_zero(values: Vector) -> Vector:
    """Return `values`, with 0 in place of magnitudes below `FLUSH_THRESHOLD`."""
    return where(abs(values) < FLUSH_THRESHOLD, 0.0, values)


@kernel
def accumulate_trace(traces: np.ndarray, row: int, column: int, decay: Vector | float, gradient: Vector) -> Vector:
    """Decay the vector at `traces[row, column]`, then add `gradient` to it.

    Returns:
        The decayed trace without `gradient`, by which Peng's Q(λ) scales its TD error.
    """
    decayed = decay * load(traces, row, column)
    store(traces, row, column, flush_to_zero(decayed + gradient))
    return decayed


@kernel
def accumulate_trace_fused(traces: np.ndarray, row: int, column: int, decay: Vector, gradient: Vector) -> None:
    """Decay the vector at `traces[row, column]` and add `gradient` to it, in one fused multiply-add."""
    store(traces, row, column, flush_to_zero(fma(decay, load(traces, row, column), gradient)))
