"""SIMD vectors: values that hold one number for each lane, in the CPU's vector registers.

Inside a kernel, `load(array, i)` returns the row `array[i]` as a vector. Arithmetic and comparisons apply to all lanes
at once, and `where` replaces `if`. A scalar operand is cast to the vector's type, so float32 stays float32. Every
operation is exactly rounded, so results are the same on any CPU, whatever its vector width.
"""

from rlfa.simd.vectors import printing  # noqa: F401 (registers `print` for kernels)
from rlfa.simd.vectors.arithmetic import Vector, convert, fma, maximum, minimum, reinterpret, round_nearest, sqrt, where
from rlfa.simd.vectors.lanes import (
    any_lane,
    broadcast,
    count_lanes,
    extract_lane,
    full_like,
    iterate_lanes,
    mask_all_lanes,
    mask_lane,
    one_hot,
    pack_mask,
    reduce_max,
    reduce_min,
    reduce_sum,
    resize_like,
    to_single_lane,
)
from rlfa.simd.vectors.memory import copy_aligned, gather, load, store, zeros

__all__ = [
    "Vector",
    "any_lane",
    "broadcast",
    "convert",
    "copy_aligned",
    "count_lanes",
    "extract_lane",
    "fma",
    "full_like",
    "gather",
    "iterate_lanes",
    "load",
    "mask_all_lanes",
    "mask_lane",
    "maximum",
    "minimum",
    "one_hot",
    "pack_mask",
    "reduce_max",
    "reduce_min",
    "reduce_sum",
    "reinterpret",
    "resize_like",
    "round_nearest",
    "sqrt",
    "store",
    "to_single_lane",
    "where",
    "zeros",
]
