"""Boltzmann, max-random and ε-greedy action selection: from `turn.values` to `turn.actions`.

Each rule fills the scratch array `cumulative_weights[action, lane]` with an unnormalised cumulative distribution,
which is sampled with the uniform random numbers in `turn.chance`.
"""

from typing import NamedTuple, Protocol

import numpy as np

from rlfa.interface import Problem, Turn
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.maths import exp
from rlfa.simd.vectors import Vector, broadcast, fma, load, maximum, store, where, zeros

GREEDY_INVERSE_TEMPERATURE = 1e30  # only the actions of maximum value have a nonzero weight
TIE_BREAKING_RULES = ("random", "first", "last")  # among the actions of maximum value
RANDOM, FIRST, LAST = range(len(TIE_BREAKING_RULES))


class Exploration(Protocol):
    """An action selection rule."""

    def select_actions(self, turn: Turn, learning: bool) -> None:
        """Fill `turn.actions` from `turn.values`. `learning` is false in test phases."""


@kernel
def compute_max_value(values: np.ndarray) -> Vector:
    """Return the maximum of `values[action, lane]` in each lane."""
    best = load(values, 0)
    for action in range(1, len(values)):
        best = maximum(best, load(values, action))
    return best


@kernel
def gather_action_values(values: np.ndarray, actions: Vector) -> Vector:
    """Return `values[actions[lane], lane]` in each lane."""
    value = load(values, 0)
    for action in range(1, len(values)):
        value = where(actions == action, load(values, action), value)
    return value


@kernel
def sample_actions(turn: Turn, cumulative_weights: np.ndarray) -> None:
    """Fill `turn.actions` by inverse transform sampling of `cumulative_weights`."""
    last = len(cumulative_weights) - 1
    threshold, selected = load(turn.chance) * load(cumulative_weights, last), broadcast(0)
    for action in range(last):
        selected += where(threshold >= load(cumulative_weights, action), 1, 0)
    store(turn.actions, selected)


@kernel
def sample_boltzmann(turn: Turn, greediness: Vector, cumulative_weights: np.ndarray) -> None:
    """Fill `turn.actions` with P(a) ∝ exp(greediness · Q(a)), where `greediness` is the inverse temperature."""
    best, summed = compute_max_value(turn.values), broadcast(0.0)
    for action in range(len(cumulative_weights)):
        summed += exp(greediness * (load(turn.values, action) - best))
        store(cumulative_weights, action, summed)
    sample_actions(turn, cumulative_weights)


@kernel
def interpolate_schedule(schedule: tuple[float, float], turn: Turn) -> Vector:
    """Return the linear interpolation of `schedule`, a (start, end) pair, at `turn.progress`."""
    start, end = schedule
    return fma(load(turn.progress), end - start, start)


class Boltzmann(NamedTuple):
    """Softmax exploration with a scheduled inverse temperature."""

    greediness: tuple[float, float]  # at the start and the end of training
    greedy_tests: bool
    cumulative_weights: np.ndarray

    @kernel
    def select_actions(self, turn: Turn, learning: bool) -> None:
        explores = learning or not self.greedy_tests
        sample_boltzmann(
            turn,
            interpolate_schedule(self.greediness, turn) if explores else broadcast(GREEDY_INVERSE_TEMPERATURE),
            self.cumulative_weights,
        )


class MaxRandom(NamedTuple):
    """Selects a greedy action with probability `p_max`, and otherwise any action uniformly."""

    p_max: tuple[float, float]  # at the start and the end of training
    greedy_tests: bool
    cumulative_weights: np.ndarray
    ties: int = RANDOM

    @kernel
    def select_actions(self, turn: Turn, learning: bool) -> None:
        explores = learning or not self.greedy_tests
        p_max = interpolate_schedule(self.p_max, turn) if explores else broadcast(1.0)
        best, tie_count = compute_max_value(turn.values), broadcast(0.0)
        for action in range(len(self.cumulative_weights)):
            tie_count += where(load(turn.values, action) == best, 1.0, 0.0)
            store(self.cumulative_weights, action, tie_count)
        for action in range(len(self.cumulative_weights)):
            cumulative_ties = load(self.cumulative_weights, action)
            if self.ties != RANDOM:
                cumulative_ties = where(
                    cumulative_ties >= (broadcast(1.0) if self.ties == FIRST else tie_count), tie_count, 0.0
                )
            store(
                self.cumulative_weights,
                action,
                fma(p_max * len(self.cumulative_weights), cumulative_ties, (1 - p_max) * tie_count * (action + 1)),
            )
        sample_actions(turn, self.cumulative_weights)


def create_cumulative_weights(problem: Problem) -> np.ndarray:
    """Return the scratch array of a selection rule."""
    return zeros((problem.actions, LANES))


def create_epsilon_greedy(problem: Problem, epsilon: float) -> MaxRandom:
    """Return the rule that selects a random action with probability `epsilon`, in training and in tests."""
    return MaxRandom(
        p_max=(1 - epsilon, 1 - epsilon), greedy_tests=False, cumulative_weights=create_cumulative_weights(problem)
    )
