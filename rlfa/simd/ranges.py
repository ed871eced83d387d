"""Lowers loops over a `range` without a branch in the counter update.

Numba increments the counter only while the range is not exhausted. LLVM then cannot prove that the counter is never
negative, and tests it at each use as an index. Incrementing past the end has no other effect.
"""

from typing import Any

import numba.cpython.rangeobj  # noqa: F401 (of two lowerings for the same types, the later one is used)
from numba import types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin


@lower_builtin("iternext", types.range_iter64_type)
@iternext_impl(RefType.UNTRACKED)
def _advance_range_iterator(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    state = context.make_helper(builder, signature.args[0], args[0])
    remaining, counter = builder.load(state.count), builder.load(state.iter)
    result.set_valid(builder.icmp_signed(">", remaining, remaining.type(0)))
    result.yield_(counter)
    builder.store(builder.sub(remaining, remaining.type(1), flags=["nsw"]), state.count)
    builder.store(builder.add(counter, state.step, flags=["nsw"]), state.iter)
