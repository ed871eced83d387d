"""A kernel with fixed arguments, for a Python loop that calls it at every step."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

from numba import typeof

from rlfa.simd.interpreter import INTERPRETED


class BoundKernel(partial):
    """A `functools.partial` of a kernel that resolves the argument types once.

    Numba otherwise resolves them on each call, which can take ten times as long as the kernel. Array arguments may be
    written between calls, but not reshaped.
    """

    kernel: Callable[..., Any]

    def __new__(cls, kernel: Any, *args: Any) -> Self:
        compiled = kernel if INTERPRETED else kernel.dispatcher().compile(tuple(map(typeof, args)))
        bound = super().__new__(cls, compiled, *args)
        bound.kernel = kernel
        return bound

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kernel, *self.args)
