"""Flattens Gymnasium's observations to vectors, and finds the range of each component."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

MAX_INPUTS = 256
MAX_BOUND = 1e30  # a larger bound counts as infinite: some environments write the largest float for infinity

Bounds = Sequence[tuple[float, float] | None]


def describe_components(space: spaces.Space, bounds: Bounds | None) -> tuple[np.ndarray, np.ndarray, dict[int, int]]:
    """Describe the components of a flattened observation.

    Args:
        space: The observation space.
        bounds: The setting `task.bounds`. A component that it gives a range is an ordered number, not a category.

    Returns:
        The lower bounds, the upper bounds, and the category count of each discrete component, by index.

    Raises:
        ValueError: The space is unsupported, too large or unbounded, or `bounds` has the wrong length.
    """
    low, high, category_counts = _describe_space(space)
    if not 1 <= len(low) <= MAX_INPUTS:
        raise ValueError(f"an observation has {len(low):,} numbers; it must have from 1 to {MAX_INPUTS}")
    if bounds is not None and len(bounds) != len(low):
        raise ValueError(f"task.bounds has {len(bounds)} entries, but an observation has {len(low)} numbers")
    for i, pair in enumerate(bounds or ()):
        if pair:
            low[i], high[i], category_counts[i] = *pair, math.inf
    if (unbounded := np.maximum(-low, high) > MAX_BOUND).any():
        example = ",".join("[LOW,HIGH]" if is_unbounded else "null" for is_unbounded in unbounded)
        raise ValueError(
            f"the observations at {np.flatnonzero(unbounded).tolist()} are unbounded; "
            f"give their ranges with 'task.bounds=[{example}]'"
        )
    high = np.where(high > low, high, low + np.maximum(1, np.spacing(abs(low))))  # a constant needs a nonzero width
    return low, high, {i: int(count) for i, count in enumerate(category_counts) if count < math.inf}


def _describe_space(space: spaces.Space) -> np.ndarray:
    """Return `[low, high and category count; component]`. The count of a `Box` is infinite."""
    match space:
        case spaces.Box():
            limits: Any = space.low, space.high
        case spaces.Discrete():
            limits = space.start, space.start + space.n - 1
        case spaces.MultiDiscrete():
            limits = space.start, space.start + space.nvec - 1
        case spaces.MultiBinary():
            limits = np.zeros(space.shape), np.ones(space.shape)
        case spaces.Tuple() | spaces.Dict():
            return np.hstack([np.empty((3, 0)), *(_describe_space(space[key]) for key in _list_keys(space))])
        case _:
            raise ValueError(f"a {type(space).__name__} observation space cannot be flattened to a fixed-length vector")
    low, high = np.array(limits, float).reshape(2, -1)
    return np.array([low, high, np.full_like(low, math.inf) if isinstance(space, spaces.Box) else high - low + 1])


def make_flattener(space: spaces.Space, name: str = "the observation") -> Callable[[Any], Any]:
    """Return a function that checks an observation's shape, and converts it for assignment to a row."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        flatteners = {key: make_flattener(space[key], f"{name}[{key!r}]") for key in _list_keys(space)}
        return lambda observation: np.hstack([flatten(observation[key]) for key, flatten in flatteners.items()])
    shape = space.shape or ()
    squeezed_shape, is_flat = np.empty(shape).squeeze().shape, len(shape) <= 1

    def flatten(observation: Any) -> np.ndarray:
        array = np.asarray(observation)
        if is_flat and array.shape == shape:
            return array
        if array.squeeze().shape != squeezed_shape:
            raise ValueError(f"{name} has shape {array.shape}, but its space has shape {shape}")
        return array.ravel()

    return flatten


def _list_keys(space: spaces.Tuple | spaces.Dict) -> list[Any]:
    return list(space.keys() if isinstance(space, spaces.Dict) else range(len(space)))
