"""Random numbers: one xoshiro128+ stream for each lane, with the states in an int32 array `[4, lane]`.

A lane's numbers depend only on its seed and on how many it has drawn. So a kernel either draws unconditionally for all
lanes, or draws with a mask.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.random import SeedSequence

from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, convert, copy_aligned, extract_lane, load, mask_all_lanes, mask_lane, store, where


class StreamPurpose(IntEnum):
    """Spawn keys that give one seed independent streams."""

    TRAINING = 0
    TESTING = 1
    LEARNER = 2
    TURN_ORDER = 3


def pad_seeds[Seed](seeds: Sequence[Seed]) -> list[Seed]:
    """Return `seeds` padded to `LANES` entries by repeating the last. The padding lanes are inactive."""
    return [*seeds, *[seeds[-1]] * (LANES - len(seeds))]


def create_streams(seeds: Sequence[int], *purpose: int) -> np.ndarray:
    """Create one random stream for each lane.

    Args:
        seeds: At most `LANES` seeds.
        *purpose: The spawn key: a `StreamPurpose`, optionally followed by more integers.

    Returns:
        The generator states, as int32 `[4, lane]`.
    """
    states = [SeedSequence(seed, spawn_key=purpose).generate_state(4) for seed in seeds]
    return copy_aligned(np.transpose(pad_seeds(states)).view(np.int32), np.int32)


def generators(seeds: Sequence[int]) -> list[np.random.Generator]:
    """Return a NumPy generator for each of `seeds`, for a learner's own use, such as its initial weights."""
    return [np.random.default_rng(SeedSequence(seed, spawn_key=(StreamPurpose.LEARNER,))) for seed in seeds]


@kernel
def draw_uniform_masked(streams: np.ndarray, mask: Vector) -> Vector:
    """Return a number in [0, 1) for each lane. Only the streams of the lanes in `mask` advance."""
    a, b, c, d = load(streams, 0), load(streams, 1), load(streams, 2), load(streams, 3)
    mixed_c, mixed_d = c ^ a, d ^ b
    store(streams, 0, where(mask, a ^ mixed_d, a))
    store(streams, 1, where(mask, b ^ mixed_c, b))
    store(streams, 2, where(mask, mixed_c ^ (b << 9), c))
    store(streams, 3, where(mask, (mixed_d << 11) | (mixed_d >> 21), d))
    return convert((a + d) >> 8, np.float32) * 2.0**-24


@kernel
def draw_uniform(streams: np.ndarray) -> Vector:
    """Return a number in [0, 1) for each lane, and advance all streams."""
    return draw_uniform_masked(streams, mask_all_lanes())


@kernel
def draw_uniform_in_lane(streams: np.ndarray, lane: int) -> float:
    """Return a number in [0, 1) from the stream of `lane`, and advance only that stream."""
    return extract_lane(draw_uniform_masked(streams, mask_lane(lane)), lane)
