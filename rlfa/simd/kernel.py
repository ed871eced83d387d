"""`@kernel`: a function, or a method of a NamedTuple, that Numba compiles.

A kernel can be called from Python and from other kernels. Because the class of a NamedTuple is part of its Numba
type, `agent.act(...)` inside a kernel is bound at compile time: one game loop serves every learner at full speed.
Kernels cannot allocate arrays, so they need no reference counting. They keep scratch arrays in their tuple.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, cast

from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, overload

from rlfa.simd import ranges  # noqa: F401 (changes how loops are compiled)
from rlfa.simd.cache import CachedDispatcher
from rlfa.simd.fragments import FragmentCompiler
from rlfa.simd.interpreter import INTERPRETED, create_interpreted_kernel

JIT_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate a function or a NamedTuple method so that Numba compiles it on first use.

    Args:
        function: Code in Numba's nopython subset that allocates no arrays.

    Returns:
        A function that takes the same arguments, positionally. Under `NUMBA_DISABLE_JIT=1` it runs as Python.
    """
    wrapper = create_interpreted_kernel(function) if INTERPRETED else _create_compiled_kernel(function)
    wrapper.is_kernel = True  # type: ignore[attr-defined]
    return cast(Function, wrapper)


def _create_compiled_kernel[Function: Callable[..., Any]](function: Function) -> Callable[..., Any]:
    @cache
    def get_dispatcher() -> CachedDispatcher:
        return CachedDispatcher(function, targetoptions={"nopython": True, **JIT_OPTIONS})

    @wraps(function)
    def from_python(*args: Any) -> Any:
        return get_dispatcher()(*args)

    @overload(
        from_python, jit_options={**JIT_OPTIONS, "forceinline": True, "pipeline_class": FragmentCompiler}, strict=False
    )
    @wraps(function)
    def from_kernel(*args: Any) -> Function:
        return function

    from_python.dispatcher = get_dispatcher  # type: ignore[attr-defined]
    return from_python


def is_kernel(function: object) -> bool:
    """Return whether `function` was decorated with `@kernel`."""
    return getattr(function, "is_kernel", False)


@infer_getattr
class _MethodResolver(AttributeTemplate):
    """Lets a kernel call `tuple.method(...)`."""

    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        method = getattr(owner.instance_class, name, None)
        return types.BoundFunction(_create_method_template(method), owner) if is_kernel(method) else None


@cache
def _create_method_template(method: Callable[..., Any]) -> type:
    class Template(AbstractTemplate):
        key = (types.BaseNamedTuple, method)

        def generic(self, args: Any, keywords: Any) -> Any:
            function = self.context.resolve_value_type(method)
            return function.get_call_type(self.context, (self.this, *args), keywords).as_method()

    @lower_builtin(Template.key, types.BaseNamedTuple, types.VarArg(types.Any))
    def emit_call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        signature = function.get_call_type(context.typing_context, signature.args, {})
        implementation = context.get_function(function, signature)
        context.add_linking_libs(implementation.libs)
        if not signature.args[0]:  # Numba passes no `self` for a tuple without fields
            args = [context.make_tuple(builder, signature.args[0], []), *args]
        return implementation(builder, args)

    return Template
