"""A kernel's loops over a `range` behave as Python's do."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rlfa.simd.kernel import kernel

small_integers = st.integers(-8, 7)


def fold_range(numbers, start, stop, step):
    last, summed = 99, 0
    for last in range(start, stop, step):
        summed = 3 * summed + numbers[last]
    return last, summed


fold_range_compiled = kernel(fold_range)


@given(small_integers, small_integers, small_integers.filter(bool))
def test_values_final_counter_and_negative_indices_match_python(start, stop, step):
    numbers = np.arange(8) ** 2
    assert fold_range_compiled(numbers, start, stop, step) == fold_range(numbers, start, stop, step)
