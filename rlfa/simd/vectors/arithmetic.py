"""The vector type and its lanewise operations: operators, selection and conversions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from rlfa.simd.interpreter import INTERPRETED
from rlfa.simd.vectors import numpy_backend

Vector = Any  # exists only inside kernels
Emitter = Callable[..., ir.Value]

INT32 = ir.IntType(32)


def primitive(numpy_implementation: Callable[..., Any]) -> Callable[[Emitter], Any]:
    """Return a decorator that defines a vector primitive.

    The decorated function is a Numba intrinsic, whose first parameter callers omit. Under `NUMBA_DISABLE_JIT=1`,
    `numpy_implementation` replaces it.
    """
    return lambda typing_function: numpy_implementation if INTERPRETED else intrinsic(typing_function)


class VectorType(types.Type):
    """The Numba type of a vector with `width` lanes of `dtype`."""

    def __init__(self, dtype: types.Type, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype} x {width})")

    def with_dtype(self, dtype: types.Type) -> VectorType:
        return VectorType(dtype, self.width)

    @property
    def is_float(self) -> bool:
        return isinstance(self.dtype, types.Float)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.width))


def find_common_type(*operands: types.Type) -> VectorType | None:
    """Return the one vector type among `operands` if all the scalars can be cast to it, or else None."""
    vectors = {operand for operand in operands if isinstance(operand, VectorType)}
    if len(vectors) != 1:
        return None
    vector = vectors.pop()
    numbers = (types.Integer, types.Boolean, *([types.Float] if vector.is_float else []))
    return vector if all(operand == vector or isinstance(operand, numbers) for operand in operands) else None


def emit_broadcast(context: Any, builder: Any, value: ir.Value, value_type: types.Type, vector: VectorType) -> ir.Value:
    """Emit code that casts the scalar `value` and broadcasts it to the type `vector`. A vector is left unchanged."""
    if value_type == vector:
        return value
    empty = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(empty, context.cast(builder, value, value_type, vector.dtype), INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(INT32, vector.width), None))


def create_lanewise_codegen(emit: Emitter) -> Emitter:
    """Return a Numba code generator that broadcasts scalar operands and then calls `emit`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        vector = find_common_type(*signature.args)
        assert vector
        operands = [emit_broadcast(context, builder, *pair, vector) for pair in zip(args, signature.args, strict=True)]
        return emit(builder, vector, *operands)

    return generate


def _create_intrinsic_emitter(name: str) -> Emitter:
    def emit(builder: Any, vector: VectorType, *args: ir.Value) -> ir.Value:
        function_type = ir.FunctionType(args[0].type, [arg.type for arg in args])
        full_name = f"llvm.{name}.v{vector.width}f{vector.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, full_name), args)

    return emit


def create_instruction_emitter(float_instruction: str, integer_instruction: str, *first: str) -> Emitter:
    """Return an emitter that calls the `IRBuilder` method for the vector's dtype, with `first` before the operands."""
    return lambda builder, vector, *args: getattr(
        builder, float_instruction if vector.is_float else integer_instruction
    )(*first, *args)


def _define_operator(function: Callable[..., Any], emit: Emitter, *, is_comparison: bool = False) -> None:
    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            vector = find_common_type(*args)
            return vector and (vector.with_dtype(types.boolean) if is_comparison else vector)(*args)

    for operands in ([VectorType], [VectorType, types.Any], [types.Number, VectorType], [types.Boolean, VectorType]):
        lower_builtin(function, *operands)(create_lanewise_codegen(emit))


def create_min_max_emitter(symbol: str) -> Emitter:
    """Return an emitter for `a if a <symbol> b else b`. As on x86, the result is `b` if either is NaN."""
    compare = create_instruction_emitter("fcmp_ordered", "icmp_signed", symbol)
    return lambda builder, vector, a, b: builder.select(compare(builder, vector, a, b), a, b)


for _name, _instructions in {
    "add": ("fadd", "add"),
    "sub": ("fsub", "sub"),
    "mul": ("fmul", "mul"),
    "truediv": ("fdiv", ""),
    "and_": ("", "and_"),
    "or_": ("", "or_"),
    "xor": ("", "xor"),
    "lshift": ("", "shl"),
    "rshift": ("", "lshr"),  # logical shift
}.items():
    _define_operator(getattr(operator, _name), create_instruction_emitter(*_instructions))
    _define_operator(getattr(operator, "i" + _name.rstrip("_")), create_instruction_emitter(*_instructions))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _for_floats = "fcmp_unordered" if _name == "ne" else "fcmp_ordered"  # NaN differs from everything
    _define_operator(
        getattr(operator, _name), create_instruction_emitter(_for_floats, "icmp_signed", _symbol), is_comparison=True
    )
_define_operator(operator.neg, create_instruction_emitter("fneg", "neg"))
_define_operator(operator.invert, lambda builder, _, a: builder.xor(a, ir.Constant(a.type, -1)))
_define_operator(abs, _create_intrinsic_emitter("fabs"))


@primitive(numpy_backend.minimum)
def minimum(typing: Any, a: Any, b: Any) -> Any:
    """Return the lanewise minimum, or `b` where either is NaN."""
    return (vector := find_common_type(a, b)) and (vector(a, b), create_lanewise_codegen(create_min_max_emitter("<")))


@primitive(numpy_backend.maximum)
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """Return the lanewise maximum, or `b` where either is NaN."""
    return (vector := find_common_type(a, b)) and (vector(a, b), create_lanewise_codegen(create_min_max_emitter(">")))


@primitive(numpy_backend.fma)
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Return `a * b + c`, rounded once."""
    return (vector := find_common_type(a, b, c)) and (
        vector(a, b, c),
        create_lanewise_codegen(_create_intrinsic_emitter("fma")),
    )


@primitive(numpy_backend.sqrt)
def sqrt(typing: Any, a: Any) -> Any:
    return a(a), create_lanewise_codegen(_create_intrinsic_emitter("sqrt"))


@primitive(numpy_backend.round_nearest)
def round_nearest(typing: Any, a: Any) -> Any:
    """Round each lane to the nearest integer, with ties to even. The dtype is unchanged."""
    return a(a), create_lanewise_codegen(_create_intrinsic_emitter("rint"))


@primitive(numpy_backend.where)
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """Return `a if mask else b`, lanewise. Two scalars give float32, or int32 if both are integers."""
    are_integers = isinstance(a, types.Integer) and isinstance(b, types.Integer)
    vector = find_common_type(a, b) or find_common_type(
        a, b, mask.with_dtype(types.int32 if are_integers else types.float32)
    )

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        assert vector
        return builder.select(
            args[0], *(emit_broadcast(context, builder, args[i], signature.args[i], vector) for i in (1, 2))
        )

    return vector and (vector(mask, a, b), generate)


@primitive(numpy_backend.convert)
def convert(typing: Any, a: Any, number_class: Any) -> Any:
    """Convert `a` to the dtype `number_class`.

    Masks, integers and floats convert to any float. Conversion to `np.int32` truncates, and `a` must be in range.
    """
    result = a.with_dtype(number_class.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        resize = builder.fpext if result.dtype == types.float64 else builder.fptrunc
        to_float = resize if a.is_float else builder.uitofp if a.dtype == types.boolean else builder.sitofp
        emit = to_float if result.is_float else builder.fptosi
        return emit(args[0], context.get_value_type(result))

    return result(a, number_class), generate


@primitive(numpy_backend.reinterpret)
def reinterpret(typing: Any, a: Any, number_class: Any) -> Any:
    """Return the bits of `a` as a vector of the dtype `number_class`."""
    result = a.with_dtype(number_class.dtype)
    return result(a, number_class), lambda context, builder, _, args: builder.bitcast(
        args[0], context.get_value_type(result)
    )
