"""`print` in a compiled kernel. Numba's own needs a function's environment and reference counts, which kernels lack."""

import ctypes
from collections import namedtuple
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.cpython.printimpl import print_item_impl_Any
from numba.extending import lower_builtin
from numba.np.numpy_support import as_dtype

from rlfa.simd.vectors.arithmetic import INT32, VectorType


@lower_builtin("print_item", types.Number)
@lower_builtin("print_item", types.Boolean)
@lower_builtin("print_item", types.NoneType)
@lower_builtin("print_item", types.UnicodeType)
@lower_builtin("print_item", types.BaseTuple)
@lower_builtin("print_item", types.Array)
@lower_builtin("print_item", types.Record)
@lower_builtin("print_item", VectorType)
def _print_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    if context.enable_nrt:  # not a kernel
        return print_item_impl_Any(context, builder, signature, args)
    python = context.get_python_api(builder)
    item = _emit_python_object(context, builder, signature.args[0], args[0])
    python.print_object(item)
    python.decref(item)
    return context.get_dummy_value()


def _emit_python_object(context: Any, builder: Any, value_type: Any, value: Any) -> Any:
    python = context.get_python_api(builder)

    def emit_constant(python_value: object) -> Any:
        return python.unserialize(python.serialize_object(python_value))

    def emit_call(function: object, *args: Any) -> Any:
        owned = [emit_constant(function), *args]
        result = python.call_function_objargs(owned[0], args)
        for item in owned:
            python.decref(item)
        return result

    def emit_view(pointer: Any, element: Any, *shape_and_strides: Any) -> Any:
        address = python.long_from_ssize_t(builder.ptrtoint(pointer, cgutils.intp_t))
        sizes = (
            python.from_native_value(types.UniTuple(types.intp, value_type.ndim), dimensions)
            for dimensions in shape_and_strides
        )
        return emit_call(_create_array_view, address, emit_constant(as_dtype(element)), *sizes)

    match value_type:
        case types.Array():
            array = context.make_array(value_type)(context, builder, value)
            return emit_view(array.data, value_type.dtype, array.shape, array.strides)
        case types.Record():
            return emit_view(value, value_type)
        case types.BaseTuple():
            parts = zip(value_type, cgutils.unpack_tuple(builder, value), strict=True)
            plain_tuple = emit_call(_create_tuple, *(_emit_python_object(context, builder, *part) for part in parts))
            if isinstance(value_type, types.BaseNamedTuple):
                return emit_call(
                    _create_named_tuple,
                    emit_constant(value_type.instance_class.__name__),
                    emit_constant(value_type.fields),
                    plain_tuple,
                )
            return plain_tuple
        case VectorType():
            lanes = (builder.extract_element(value, INT32(lane)) for lane in range(value_type.width))
            numbers = emit_call(_create_tuple, *(python.from_native_value(value_type.dtype, lane) for lane in lanes))
            return emit_call(np.array, numbers, emit_constant(as_dtype(value_type.dtype)))
        case types.UnicodeType():
            text = context.make_helper(builder, value_type, value)
            return python.string_from_kind_and_data(text.kind, text.data, text.length)
        case types.Number() | types.Boolean():
            return python.from_native_value(value_type, value)
    return emit_constant(getattr(value_type, "literal_value", None if value_type == types.none else str(value_type)))


def _create_tuple(*parts: Any) -> tuple[Any, ...]:
    return parts


def _create_named_tuple(name: str, fields: tuple[str, ...], parts: tuple[Any, ...]) -> Any:
    """Return an equivalent namedtuple, as a class from a notebook cannot be pickled into the kernel."""
    return namedtuple(name, fields)(*parts)


def _create_array_view(
    address: int, dtype: np.dtype, shape: tuple[int, ...] = (), strides: tuple[int, ...] = ()
) -> Any:
    first = np.frombuffer(memoryview((ctypes.c_char * dtype.itemsize).from_address(address)), dtype)
    return np.lib.stride_tricks.as_strided(first, shape, strides)[()]
