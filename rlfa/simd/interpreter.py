"""Runs a kernel's source as plain Python under `NUMBA_DISABLE_JIT=1`, with results identical to the compiled kernel's.

Numba and NumPy promote scalars differently: float32 times 0.1 is a float64 in Numba and a float32 in NumPy. So a
kernel's arguments are wrapped in types that follow Numba's rules. The wrappers share memory with the originals.
"""

import ctypes
import operator
import sys
from collections.abc import Callable
from functools import wraps
from types import CodeType
from typing import Any

import numba
import numpy as np

INTERPRETED = bool(numba.config.DISABLE_JIT)

_KERNEL_CODE_OBJECTS: set[CodeType] = set()


def create_interpreted_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `function` so that a call from outside a kernel converts its arguments and its result."""

    @wraps(function)
    def call(*args: Any) -> Any:
        if sys._getframe(1).f_code in _KERNEL_CODE_OBJECTS:
            return function(*args)
        with np.errstate(all="ignore"):
            return to_python_value(function(*map(to_kernel_value, args)))

    _KERNEL_CODE_OBJECTS.add(function.__code__)
    return call


def to_kernel_value(value: Any) -> Any:
    """Return `value` in a type whose arithmetic follows Numba's rules."""
    match value:
        case np.floating() if value.dtype == np.float32:
            return Float32(value)
        case float():
            return np.float64(value)  # unlike float, it allows division by zero
        case bool():
            return value
        case int() | np.integer() if not isinstance(value, np.uint64):
            return np.int64(value)
        case np.ndarray() if not isinstance(value, Array):
            return value.view(Array)
        case np.void():
            return Record(value)
        case tuple():
            return tuple.__new__(type(value), map(to_kernel_value, value))
        case ctypes._CFuncPtr():  # type: ignore[attr-defined]
            return lambda *args: to_kernel_value(value(*to_python_value(args)))
    return value


def to_python_value(value: Any) -> Any:
    """Return `value` with NumPy scalars converted to Python's, as a compiled kernel returns them."""
    if type(value) is tuple:
        return tuple(map(to_python_value, value))
    return value.item() if isinstance(value, np.generic) else value


class Float32(np.float32):
    """A float32 with Numba's promotion: an operation with any other type of number gives a float64."""

    def __neg__(self) -> Float32:
        return Float32(super().__neg__())

    def __abs__(self) -> Float32:
        return Float32(super().__abs__())

    def __pow__(self, exponent: Any) -> Any:  # type: ignore[override]
        is_integer = isinstance(exponent, int | np.integer)
        return (
            Float32(np.float64(self) ** exponent)
            if is_integer
            else _create_promoting_method(operator.pow)(self, exponent)
        )


def _create_promoting_method(
    operation: Callable[[Any, Any], Any], reflected: bool = False
) -> Callable[[Any, Any], Any]:
    def method(self: Float32, other: Any) -> Any:
        if not isinstance(other, int | float | np.generic):
            return NotImplemented
        a, b = np.asarray(self)[()], np.asarray(other)[()]  # NumPy does not promote for Python scalars
        return to_kernel_value(operation(b, a) if reflected else operation(a, b))

    return method


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Float32, f"__{_name}__", _create_promoting_method(getattr(operator, _name)))
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Float32, f"__r{_name}__", _create_promoting_method(getattr(operator, _name), reflected=True))


class Array(np.ndarray):
    """An array view that converts its elements with `to_kernel_value`."""

    is_field = False  # whether it is a field of a record

    def __getitem__(self, index: Any) -> Any:
        return to_kernel_value(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value._fields if isinstance(value, Record) else value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return to_kernel_value(np.asarray(array)[()])

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __str__(self) -> str:
        return str(np.asarray(self))

    def sum(self) -> Any:  # type: ignore[override]
        """Sum sequentially, as Numba does; NumPy sums pairwise."""
        return self.cumsum()[-1] if self.size else to_kernel_value(self.dtype.type(0))


class Record:
    """An element of a structured array, whose fields are attributes."""

    _fields: np.void

    def __init__(self, fields: np.void) -> None:
        vars(self)["_fields"] = fields

    def __getitem__(self, name: str) -> Any:
        field = to_kernel_value(self._fields[name])
        if isinstance(field, Array):
            field.is_field = True
        return field

    def __setitem__(self, name: str, value: Any) -> None:
        self._fields[name] = value

    def __getattr__(self, name: str) -> Any:
        return self[name] if name in (self._fields.dtype.names or ()) else object.__getattribute__(self, name)

    __setattr__ = __setitem__

    def __repr__(self) -> str:
        return repr(self._fields)
