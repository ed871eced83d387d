"""NumPy implementations of the vector primitives, for the interpreter. The compiled primitives document them."""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from rlfa.simd import LANES
from rlfa.simd.interpreter import to_kernel_value


class Vector:
    """The interpreter's vector: a NumPy array with the operators of a compiled vector."""

    __array_ufunc__ = None  # a NumPy scalar on the left defers to the reflected operator

    def __init__(self, lanes: Any, dtype: Any = None) -> None:
        self.lanes = np.array(lanes, dtype)

    def __bool__(self) -> bool:
        raise TypeError("a vector has no truth value: use `where` or `any_lane`")

    def __repr__(self) -> str:
        return str(self.lanes)


def _coerce_operands(*operands: Any) -> list[np.ndarray]:
    """Return `operands` as arrays. The vectors must share one dtype, to which the scalars are cast."""
    types = {operand.lanes.dtype for operand in operands if isinstance(operand, Vector)}
    if len(types) != 1:
        raise TypeError(f"expected vectors of one dtype, got {operands}")
    dtype = types.pop()
    return [a.lanes if isinstance(a, Vector) else np.asarray(a).astype(dtype, casting="same_kind") for a in operands]


def _vectorize(function: Callable[..., Any], order: int = 1) -> Callable[..., Vector]:
    return lambda *operands: Vector(function(*_coerce_operands(*operands)[::order]))


OPERATORS: dict[str, Any] = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "lshift": np.left_shift},
    "rshift": lambda a, b: (a.view(np.uint32) >> b.view(np.uint32)).view(np.int32),
    **{"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal},
    **{"eq": np.equal, "ne": np.not_equal, "neg": np.negative, "invert": np.invert, "abs": np.abs},
}
for _name, _function in OPERATORS.items():
    setattr(Vector, f"__{_name}__", _vectorize(_function))
    setattr(Vector, f"__r{_name}__", _vectorize(_function, order=-1))


@cache
def _create_fma_ufunc() -> Any:
    """Compile the fused multiply-add instruction into a ufunc, as NumPy has none."""

    @intrinsic
    def instruction(typing: Any, a: Any, b: Any, c: Any) -> Any:
        return a(a, b, c), lambda context, builder, _, args: builder.fma(*args)

    return numba.vectorize(["f4(f4, f4, f4)", "f8(f8, f8, f8)"])(lambda a, b, c: instruction(a, b, c)).ufunc


def _select_smaller(a: Any, b: Any) -> Any:
    return np.where(a < b, a, b)


def _select_larger(a: Any, b: Any) -> Any:
    return np.where(a > b, a, b)


minimum, maximum, sqrt, round_nearest = (
    _vectorize(_select_smaller),
    _vectorize(_select_larger),
    _vectorize(np.sqrt),
    _vectorize(np.rint),
)
fma = _vectorize(lambda a, b, c: _create_fma_ufunc()(a, b, c))
full_like = _vectorize(np.full_like)


def where(mask: Vector, a: Any, b: Any) -> Vector:
    if not isinstance(a, Vector) and not isinstance(b, Vector):
        a = Vector(a, _get_32_bit_type(a + b))
    return Vector(np.where(mask.lanes, *_coerce_operands(a, b)))


def convert(a: Vector, dtype: Any) -> Vector:
    return Vector(a.lanes, dtype)


def reinterpret(a: Vector, dtype: Any) -> Vector:
    return Vector(a.lanes.view(dtype))


def _get_32_bit_type(number: Any) -> type:
    return np.float32 if isinstance(number, float | np.floating) else np.int32


def broadcast(number: Any) -> Vector:
    return Vector(np.full(LANES, number), _get_32_bit_type(number))


def to_single_lane(number: Any) -> Vector:
    return Vector([number], np.float32)


def resize_like(a: Vector, like: Vector) -> Vector:
    return Vector(np.pad(a.lanes, (0, count_lanes(like)))[: count_lanes(like)])


def one_hot(lane: int, like: Vector) -> Vector:
    return Vector(np.arange(count_lanes(like)) == lane)


def pack_mask(mask: Vector) -> int:
    return sum(1 << lane for lane in iterate_lanes(mask))


def extract_lane(a: Vector, lane: int) -> Any:
    return to_kernel_value(a.lanes[lane])


def _create_reduction(combine: Callable[[Any, Any], Any]) -> Callable[[Vector], Any]:
    def reduction(a: Vector) -> Any:
        lanes = a.lanes
        while len(lanes) % 2 == 0:
            lanes = combine(*lanes.reshape(2, -1))
        return to_kernel_value(reduce(combine, lanes)[()])

    return reduction


reduce_sum, reduce_min, reduce_max = (
    _create_reduction(np.add),
    _create_reduction(_select_smaller),
    _create_reduction(_select_larger),
)


def count_lanes(a: Vector) -> int:
    return len(a.lanes)


def iterate_lanes(mask: Vector) -> list[int]:
    return np.flatnonzero(mask.lanes).tolist()


def _get_row(array: Any, index: tuple[int, ...]) -> np.ndarray:
    count = array.shape[-1] if array.is_field else LANES
    *outer, first = index if len(index) == array.ndim else (*index, 0)
    row = np.asarray(array)[tuple(outer)][first : first + count]
    if row.shape != (count,):
        raise IndexError(f"an array of shape {array.shape} has no {count} consecutive elements at index {index}")
    return row.view(np.int32) if row.dtype == np.uint32 else row


def load(array: np.ndarray, *index: int) -> Vector:
    return Vector(_get_row(array, index))


def store(array: np.ndarray, *index_and_value: Any) -> None:
    row = _get_row(array, index_and_value[:-1])
    row[:] = _coerce_operands(Vector(row), index_and_value[-1])[1]


def gather(array: np.ndarray, indices: Vector) -> Vector:
    return Vector(np.asarray(array)[indices.lanes])
