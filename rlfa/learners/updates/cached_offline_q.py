"""Offline Q(λ) with a cache of each player's latest action values.

A player's inputs repeat whenever neither the player nor the ball has moved, which is most of the time. The
approximator changes only between trials, so the action values then repeat too.
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Problem, Turn
from rlfa.learners.traces.previous_step import copy_rows
from rlfa.learners.updates.offline_q import OfflineQ
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, load, mask_all_lanes, store, where, zeros

INVALID_INPUT = np.nan  # compares unequal to every input


class CachedOfflineQ(NamedTuple):
    """An agent that recomputes values only in the lanes whose inputs have changed."""

    offline: OfflineQ
    inputs: np.ndarray  # [player, input, lane]
    values: np.ndarray  # [player, action, lane]: of those inputs

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.offline.approximator.compute_values(
            turn.inputs, self.values[player], self.update_cached_inputs(turn, player)
        )
        copy_rows(turn.values, self.values[player])
        self.offline.select_and_record_actions(turn, player, learning)

    @kernel
    def update_cached_inputs(self, turn: Turn, player: int) -> Vector:
        """Cache `turn.inputs` for `player`, and return the mask of the active lanes in which they changed."""
        cached, active, is_unchanged = self.inputs[player], load(turn.active), mask_all_lanes()
        for i in range(len(cached)):
            is_unchanged &= load(turn.inputs, i) == load(cached, i)
            store(cached, i, where(active, load(turn.inputs, i), INVALID_INPUT))
        return active & ~is_unchanged

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        self.offline.end_trial(turn, lane, reward, terminal)
        self.inputs[:, 0, lane] = INVALID_INPUT

    def policy(self, lane: int) -> Arrays:
        return self.offline.policy(lane)

    def restored(self) -> None:
        self.inputs[:] = INVALID_INPUT


def create_cached_offline_q(problem: Problem, offline: OfflineQ) -> CachedOfflineQ:
    """Return `offline`, wrapped with an empty cache."""
    inputs, values = (zeros((problem.players, rows, LANES)) for rows in (problem.inputs, problem.actions))
    inputs[:] = INVALID_INPUT
    return CachedOfflineQ(offline, inputs, values)
