"""Operations across lanes: broadcasting, masks, extraction, reduction and iteration."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import numpy_backend
from rlfa.simd.vectors.arithmetic import (
    INT32,
    Emitter,
    Vector,
    VectorType,
    create_instruction_emitter,
    create_lanewise_codegen,
    create_min_max_emitter,
    emit_broadcast,
    primitive,
)


@primitive(numpy_backend.full_like)
def full_like(typing: Any, a: Any, number: Any) -> Any:
    """Return a vector of the type of `a` with `number` in every lane."""
    return a(a, number), create_lanewise_codegen(lambda builder, vector, _, filled: filled)


@primitive(numpy_backend.broadcast)
def broadcast(typing: Any, number: Any) -> Any:
    """Return `number` in all `LANES` lanes, as float32 or int32."""
    vector = VectorType(types.float32 if isinstance(number, types.Float) else types.int32, LANES)
    return vector(number), lambda context, builder, _, args: emit_broadcast(context, builder, args[0], number, vector)


@primitive(numpy_backend.to_single_lane)
def to_single_lane(typing: Any, number: Any) -> Any:
    """Return `number` as a float32 vector of one lane, so that a vector function can be applied to a scalar."""
    vector = VectorType(types.float32, 1)
    return vector(number), lambda context, builder, _, args: emit_broadcast(context, builder, args[0], number, vector)


@primitive(numpy_backend.resize_like)
def resize_like(typing: Any, a: Any, like: Any) -> Any:
    """Return `a` truncated or zero-padded to the lane count of `like`."""
    lane_indices = ir.Constant(ir.VectorType(INT32, like.width), [min(lane, a.width) for lane in range(like.width)])
    return like.with_dtype(a.dtype)(a, like), lambda context, builder, _, args: builder.shuffle_vector(
        args[0], args[0].type(None), lane_indices
    )


@primitive(numpy_backend.one_hot)
def one_hot(typing: Any, lane: Any, like: Any) -> Any:
    """Return a mask with the lane count of `like` that is true only in `lane`."""
    numbers = like.with_dtype(types.int32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        lanes = ir.Constant(context.get_value_type(numbers), list(range(like.width)))
        return builder.icmp_signed("==", lanes, emit_broadcast(context, builder, args[0], lane, numbers))

    return like.with_dtype(types.boolean)(lane, like), generate


@primitive(numpy_backend.pack_mask)
def pack_mask(typing: Any, mask: Any) -> Any:
    """Return `mask` as an integer whose lowest bit is lane 0."""
    return types.int64(mask), lambda context, builder, _, args: builder.zext(
        builder.bitcast(args[0], ir.IntType(mask.width)), ir.IntType(64)
    )


@kernel
def any_lane(mask: Vector) -> bool:
    """Return whether `mask` is true in any lane."""
    return pack_mask(mask) != 0


@kernel
def mask_all_lanes() -> Vector:
    """Return a mask that is true in every lane."""
    return broadcast(0) == 0


@kernel
def mask_lane(lane: int) -> Vector:
    """Return a mask that is true only in `lane`."""
    return one_hot(lane, broadcast(0))


@primitive(numpy_backend.extract_lane)
def extract_lane(typing: Any, a: Any, lane: Any) -> Any:
    """Return the scalar in `lane` of `a`."""
    return a.dtype(a, lane), lambda context, builder, _, args: builder.extract_element(*args)


def _create_reduction(combine: Emitter) -> Emitter:
    """Return an intrinsic that reduces the lanes with `combine`, in a fixed order."""

    def reduction(typing: Any, a: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
            value, width = args[0], a.width
            while width % 2 == 0:
                width //= 2
                halves = (ir.Constant(ir.VectorType(INT32, width), list(range(i, i + width))) for i in (0, width))
                value = combine(builder, a, *(builder.shuffle_vector(value, value, half) for half in halves))
            result = builder.extract_element(value, INT32(0))
            for lane in range(1, width):
                result = combine(builder, a, result, builder.extract_element(value, INT32(lane)))
            return result

        return a.dtype(a), generate

    return reduction


reduce_sum = primitive(numpy_backend.reduce_sum)(_create_reduction(create_instruction_emitter("fadd", "add")))
reduce_min = primitive(numpy_backend.reduce_min)(_create_reduction(create_min_max_emitter("<")))
reduce_max = primitive(numpy_backend.reduce_max)(_create_reduction(create_min_max_emitter(">")))


@primitive(numpy_backend.count_lanes)
def count_lanes(typing: Any, a: Any) -> Any:
    """Return the number of lanes of `a`."""
    return types.intp(a), lambda context, builder, _, args: cgutils.intp_t(a.width)


@primitive(numpy_backend.iterate_lanes)
def iterate_lanes(typing: Any, mask: Any) -> Any:
    """Return an iterator over the indices of the lanes where `mask` is true."""
    return _LaneIterator()(mask), lambda context, builder, _, args: cgutils.alloca_once_value(
        builder, builder.bitcast(args[0], ir.IntType(LANES))
    )


class _LaneIterator(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("lanes", types.uintp)


@register_model(_LaneIterator)
class _LaneIteratorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, iterator_type: _LaneIterator) -> None:
        super().__init__(manager, iterator_type, ir.IntType(LANES).as_pointer())


@lower_builtin("iternext", _LaneIterator)
@iternext_impl(RefType.UNTRACKED)
def _advance_lane_iterator(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    remaining_mask = builder.load(args[0])
    result.set_valid(builder.icmp_unsigned("!=", remaining_mask, remaining_mask.type(0)))
    result.yield_(builder.zext(builder.cttz(remaining_mask, cgutils.false_bit), cgutils.intp_t))
    builder.store(builder.and_(remaining_mask, builder.sub(remaining_mask, remaining_mask.type(1))), args[0])
