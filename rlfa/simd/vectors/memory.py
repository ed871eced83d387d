"""Aligned arrays, and loads and stores of their rows as vectors."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from rlfa.simd import LANES
from rlfa.simd.vectors import numpy_backend
from rlfa.simd.vectors.arithmetic import INT32, VectorType, emit_broadcast, find_common_type, primitive

CACHE_LINE_BYTES = 64


def zeros(shape: int | tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Return `np.zeros(shape, dtype)` aligned to a cache line, so that no vector straddles two lines."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE_BYTES
    return memory[start : start + size].view(dtype).reshape(shape)


def copy_aligned(values: Any, dtype: Any = np.float32) -> np.ndarray:
    """Return a copy of `values` as a `dtype` array that is aligned to a cache line."""
    array = zeros(np.shape(values), dtype)
    array[...] = values
    return array


def _get_row_type(array: types.Array) -> VectorType:
    """Return the vector type of a row: a record field's own length, or `LANES` lanes for any other array."""
    dtype = types.int32 if array.dtype == types.uint32 else array.dtype  # unsigned arrays hold indices
    return VectorType(dtype, array.shape[-1] if isinstance(array, types.NestedArray) else LANES)


def _emit_row_pointer(
    context: Any, builder: Any, array: Any, value: ir.Value, index: Any, indices: ir.Value
) -> ir.Value:
    assert array.layout == "C" and array.ndim - len(index) in (0, 1), "index all axes, or all but the last"
    vector, view = _get_row_type(array), context.make_array(array)(context, builder, value)
    typed_indices = zip(cgutils.unpack_tuple(builder, indices, len(index)), index, strict=True)
    position = [
        *(context.cast(builder, i, value_type, types.intp) for i, value_type in typed_indices),
        cgutils.intp_t(0),
    ][: array.ndim]
    if context.enable_boundscheck:
        end = [*position[:-1], builder.add(position[-1], cgutils.intp_t(vector.width - 1))]
        cgutils.get_item_pointer(context, builder, array, view, end, boundscheck=True)
    pointer = cgutils.get_item_pointer(context, builder, array, view, position, boundscheck=context.enable_boundscheck)
    return builder.bitcast(pointer, ir.VectorType(context.get_data_type(array.dtype), vector.width).as_pointer())


def _prevent_masked_store(context: Any, builder: Any, row: ir.Value) -> ir.Value:
    """Return `row` behind a fence. LLVM 22 would turn a stored `where` into AVX2's masked store, which is slow."""
    features, floats = context.codegen().magic_tuple()[2].split(","), ir.VectorType(ir.FloatType(), LANES)
    if "+avx2" not in features or "+avx512f" in features or row.type not in (floats, ir.VectorType(INT32, LANES)):
        return row
    function_type = ir.FunctionType(floats, [floats])
    fence = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.arithmetic.fence.v{LANES}f32")
    return builder.bitcast(builder.call(fence, [builder.bitcast(row, floats)]), row.type)


@primitive(numpy_backend.load)
def load(typing: Any, array: Any, *index: Any) -> Any:
    """Return the row `array[*index]` or, if every axis is indexed, the consecutive elements from `index` on."""
    indices = types.StarArgTuple.from_types(index)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        row = builder.load(_emit_row_pointer(context, builder, array, args[0], index, args[1]), align=1)
        return builder.icmp_signed("!=", row, ir.Constant(row.type, None)) if array.dtype == types.boolean else row

    return _get_row_type(array)(array, indices), generate


@primitive(numpy_backend.store)
def store(typing: Any, array: Any, *index_and_value: Any) -> Any:
    """`store(array, *index, value)` writes where `load(array, *index)` reads."""
    *index, value = index_and_value
    vector = _get_row_type(array)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        pointer = _emit_row_pointer(context, builder, array, args[0], index, args[1])
        row = emit_broadcast(context, builder, builder.extract_value(args[1], len(index)), value, vector)
        if array.dtype == types.boolean:
            row = builder.zext(row, ir.VectorType(ir.IntType(8), vector.width))
        builder.store(_prevent_masked_store(context, builder, row), pointer, align=1)
        return context.get_dummy_value()

    return find_common_type(vector, value) and (
        types.none(array, types.StarArgTuple.from_types(index_and_value)),
        generate,
    )


@primitive(numpy_backend.gather)
def gather(typing: Any, array: Any, indices: Any) -> Any:
    """Return `array[indices]`, for a one-dimensional array."""
    vector = indices.with_dtype(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        view, result = context.make_array(array)(context, builder, args[0]), context.get_value_type(vector)(None)
        for lane in map(INT32, range(vector.width)):
            position = [builder.zext(builder.extract_element(args[1], lane), cgutils.intp_t)]
            pointer = cgutils.get_item_pointer(
                context, builder, array, view, position, False, context.enable_boundscheck
            )
            result = builder.insert_element(result, builder.load(pointer), lane)
        return result

    return vector(array, indices), generate
