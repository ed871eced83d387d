"""Vector operations give exactly what NumPy gives."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numba import TypingError
from numpy.testing import assert_array_equal

from rlfa.simd import LANES
from rlfa.simd import vectors as v
from rlfa.simd.kernel import kernel

any_floats = arrays(np.float32, LANES)
integers = arrays(np.int32, LANES)


@kernel
def apply_float_operations(x, y, out):
    a, b = v.load(x), v.load(y)
    sums = (a + b, a - b, a * b, a / b, -a, abs(a), 0.1 * a, 1 - a, v.sqrt(a), v.round_nearest(a))
    choices = (v.minimum(a, b), v.maximum(a, b), v.where(a > 0, a, 7), v.convert(a > b, np.float32))
    for row, result in enumerate(sums + choices):
        v.store(out[0], row, result)
    for row, mask in enumerate((a < b, a <= b, a > b, a >= b, a == b, a != b, ~(a < b), (a > 0) & (b > 0))):
        v.store(out[1], row, mask)


@given(any_floats, any_floats)
@example(np.full(LANES, np.nan, np.float32), np.arange(LANES, dtype=np.float32))
def test_floats(a, b):
    numbers, masks = np.zeros((14, LANES), np.float32), np.zeros((8, LANES), bool)
    apply_float_operations(a, b, (numbers, masks))
    with np.errstate(all="ignore"):
        sums = [a + b, a - b, a * b, a / b, -a, abs(a), 0.1 * a, 1 - a, np.sqrt(a), np.rint(a)]
    assert_array_equal(numbers, [*sums, np.where(a < b, a, b), np.where(a > b, a, b), np.where(a > 0, a, 7), a > b])
    assert_array_equal(masks, [a < b, a <= b, a > b, a >= b, a == b, a != b, ~(a < b), (a > 0) & (b > 0)])


@kernel
def apply_integer_operations(x, y, out):
    a, b = v.load(x), v.load(y)
    halved = v.convert(v.convert(a, np.float32) * 0.5, np.int32)
    one = v.reinterpret(v.broadcast(1.0), np.int32)
    for row, result in enumerate(
        (a + b, a - b, a * b, a & b, a | b, a ^ b, ~a, -a, a << 5, a >> 5, v.minimum(a, b), halved, one)
    ):
        v.store(out, row, result)


@given(integers, integers)
def test_integers_wrap_and_shift_in_zeros(a, b):
    out = np.zeros((13, LANES), np.int32)
    apply_integer_operations(a, b, out)
    halved = (a.astype(np.float32) / 2).astype(np.int32)
    exact = [a + b, a - b, a * b, a & b, a | b, a ^ b, ~a, -a, a << 5, a.view(np.uint32) >> 5, np.minimum(a, b)]
    assert_array_equal(out, [*exact, halved, np.full(LANES, 0x3F800000)])


@kernel
def apply_cross_lane_operations(x, record, indices, lane, out):
    a, three = v.load(x), v.load(record.three)
    v.store(out, 0, v.gather(x, v.load(indices)))
    v.store(out, 1, v.where(v.one_hot(lane, a), a, v.full_like(a, -1)))
    for positive in v.iterate_lanes(a > 0):
        out[2, positive] += 1
    v.store(out, 3, v.convert(v.resize_like(three, a), np.float32))
    v.store(record.three, v.resize_like(v.convert(a, np.float64), three) + 1)
    wide = (
        v.reduce_sum(a),
        v.reduce_min(a),
        v.reduce_max(a),
        v.extract_lane(a, lane),
        v.pack_mask(a > 0),
        v.count_lanes(a),
    )
    return wide, (v.reduce_sum(three), v.reduce_min(three), v.reduce_max(three), v.count_lanes(three))


@given(
    arrays(np.float32, LANES, elements=st.integers(-99, 99)),
    arrays(np.uint32, LANES, elements=st.integers(0, LANES - 1)),
    st.integers(0, LANES - 1),
)
def test_operations_across_lanes(a, indices, lane):
    record = np.array([(a[:3], 5)], [("three", "f8", 3), ("next", "f8")])[0]
    out = np.zeros((4, LANES), np.float32)
    wide, narrow = apply_cross_lane_operations(a, record, indices, lane, out)
    assert wide == (a.sum(), a.min(), a.max(), a[lane], sum(2**i for i in range(LANES) if a[i] > 0), LANES)
    assert narrow == (a[:3].sum(), a[:3].min(), a[:3].max(), 3)
    assert_array_equal(out, [a[indices], np.where(np.arange(LANES) == lane, a, -1), a > 0, [*a[:3], *[0] * 13]])
    assert [*record["three"], record["next"]] == [*(a[:3] + 1), 5]


def test_fma_rounds_once():
    @kernel
    def square_minus_one(x):
        return v.extract_lane(v.fma(v.to_single_lane(x), x, -1), 0)

    assert square_minus_one(1 + 2.0**-12) == 2.0**-11 + 2.0**-24  # a rounded product would lose the last term


def test_an_integer_vector_rejects_a_float_operand():
    @kernel
    def halve():
        return v.reduce_sum(v.broadcast(1) * 0.5)

    with pytest.raises((TypingError, TypeError)):
        halve()


@pytest.mark.parametrize("shape", [1, (3, LANES), (2, 5, 7)])
def test_arrays_start_on_a_cache_line(shape):
    values = np.ones(shape)
    for array, expected in ((v.zeros(shape), 0 * values), (v.copy_aligned(values, np.int32), values)):
        assert array.ctypes.data % 64 == 0
        assert_array_equal(array, expected)
