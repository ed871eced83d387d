"""Digests of the globals and closure variables that a kernel reads, which Numba compiles in as constants."""

import dis
import hashlib
import inspect
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import builtin_registry

from rlfa.hashing.source import PROJECT_PACKAGES, find_module_file, get_package_name, is_library

Digests = dict[str, str]  # by variable name

_DIGESTS_AT_COMPILATION: WeakKeyDictionary[FunctionType, Digests] = WeakKeyDictionary()


def capture_globals(function: FunctionType, classes: Iterable[type]) -> dict[FunctionType, Digests]:
    """Record the constants that compiling `function` captures.

    Args:
        function: The Python function of a kernel.
        classes: The NamedTuple classes of its arguments, whose kernel methods it may call.

    Returns:
        For `function`, those methods and all their callees, the digest of each constant that it reads.

    Raises:
        ValueError: If one of the constants has changed since an earlier compilation in this process.
    """
    captured = _hash_reachable_globals([function, *_iterate_compilable_functions(tuple(classes))])
    _check_digests(captured)
    _DIGESTS_AT_COMPILATION.update(captured)
    return captured


def check_globals_unchanged(values: Iterable[Any]) -> None:
    """Raise ValueError if a kernel in `values` reads a global that has changed since the kernel was compiled."""
    _check_digests(_hash_reachable_globals(_iterate_compilable_functions(tuple(values))))


def _check_digests(captured: dict[FunctionType, Digests]) -> None:
    for function, digests in captured.items():
        for name, digest in _DIGESTS_AT_COMPILATION.get(function, {}).items():
            if digests.get(name) != digest:
                raise ValueError(
                    f"{name} has changed since the kernel {function.__qualname__} was compiled with it. "
                    "Store changing values in a field of the agent; in a notebook, run the kernel's cell again"
                )


def _hash_reachable_globals(functions: Iterable[FunctionType]) -> dict[FunctionType, Digests]:
    captured: dict[FunctionType, Digests] = {}
    queue = list(functions)
    for function in queue:
        if function not in captured:
            names = dict(_iterate_outer_values(function))
            captured[function] = {name: digest for name, value in names.items() if (digest := _hash_constant(value))}
            queue += [callee for value in names.values() for callee in _iterate_compilable_functions(value)]
    return captured


def _iterate_compilable_functions(value: Any) -> Iterator[FunctionType]:
    """Yield the Python functions that Numba may compile when a kernel uses `value`."""
    if _is_kernel(value):
        yield inspect.unwrap(value)
    elif isinstance(value, Dispatcher):
        yield value.py_func
    elif isinstance(value, type) and issubclass(value, tuple):
        methods = inspect.getmembers_static(value, _is_kernel)
        yield from (inspect.unwrap(method) for _, method in methods)
    elif isinstance(value, tuple):
        yield from (function for part in (type(value), *value) for function in _iterate_compilable_functions(part))
    elif isinstance(value, FunctionType) and _is_user_module(value.__module__):
        # It may have been made callable by `register_jitable` or `overload`.
        templates = [
            template
            for registered, function_type in builtin_registry.globals
            if registered is value
            for template in function_type.templates
        ]
        yield from (template._overload_func for template in templates if hasattr(template, "_overload_func"))
        yield from [value] if templates else []


def _is_kernel(value: Any) -> bool:
    return isinstance(value, FunctionType) and hasattr(value, "is_kernel")


def _is_user_module(module: str | None) -> bool:
    return not (
        module
        and (get_package_name(module) in PROJECT_PACKAGES or ((file := find_module_file(module)) and is_library(file)))
    )


def _iterate_outer_values(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each global, closure variable and module attribute that `function` may read."""
    variables, attributes = _find_referenced_names(function.__code__)
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    scope = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
    queue = [("a default", function.__defaults__), *((name, scope.get(name)) for name in sorted(variables))]
    visited_modules: set[ModuleType] = set()
    for name, value in queue:
        yield name, value
        if isinstance(value, ModuleType) and value not in visited_modules:
            visited_modules.add(value)
            queue += [(f"{name}.{key}", vars(value)[key]) for key in sorted(attributes & vars(value).keys())]


@cache
def _find_referenced_names(code: CodeType) -> tuple[set[str], set[str]]:
    """Return the names of the outer variables and of the attributes that `code` reads."""
    instructions = list(dis.get_instructions(code))
    variables = {op.argval for op in instructions if op.opname == "LOAD_GLOBAL"} | set(code.co_freevars)
    attributes = {op.argval for op in instructions if op.opname == "LOAD_ATTR"}
    nested = [_find_referenced_names(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return variables.union(*(names[0] for names in nested)), attributes.union(*(names[1] for names in nested))


def _hash_constant(value: Any) -> str:
    """Return a digest of `value`, or an empty string if Numba does not treat it as a constant."""
    match value:
        case np.ndarray() | np.generic():
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        case tuple():
            return f"{getattr(value, '_fields', '')}({','.join(map(_hash_constant, value))})"
        case Enum():
            return _hash_constant(value.value)
        case type() if issubclass(value, Enum):
            return str({member.name: _hash_constant(member) for member in value})
        case int() | float() | complex() | str() | bytes() | np.dtype():
            return repr(value)
    return ""
