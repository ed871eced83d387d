"""Calls from a kernel back into Python."""

import ctypes
from collections.abc import Callable
from typing import Any

# A bool is passed as an integer: Numba sets only the lowest bit of a `c_bool`, and ctypes reads the whole byte.
C_TYPES: dict[type, Any] = {int: ctypes.c_int64, bool: ctypes.c_int64, float: ctypes.c_double}


class CallbackBridge:
    """Wraps Python functions for kernels, and re-raises their exceptions, which cannot propagate through a kernel.

    After the first exception, all callbacks of this bridge do nothing.
    """

    def __init__(self) -> None:
        self._errors: list[BaseException] = []

    def wrap(self, function: Callable[..., None], *argument_types: type) -> Callable[..., None]:
        """Return a C function pointer to `function`, which a kernel can take as an argument or a tuple's field.

        Args:
            function: Returns nothing; it writes its results to arrays that it shares with the kernel.
            argument_types: `int`, `float` or `bool` for each argument. A `bool` arrives as 0 or 1.
        """

        def callback(*args: Any) -> None:
            try:
                if not self._errors:
                    function(*args)
            except BaseException as error:
                self._errors.append(error)

        return ctypes.CFUNCTYPE(None, *(C_TYPES[argument_type] for argument_type in argument_types))(callback)

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """Return the result of the kernel `function(*args)`, or raise the first exception of a callback."""
        result = function(*args)
        if self._errors:
            raise self._errors[0]
        return result
