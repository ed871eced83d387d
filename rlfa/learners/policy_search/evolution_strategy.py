"""An evolution strategy over a linear Boltzmann policy, with one update for each rollout. See docs/challenger.md.

A candidate θ + ε plays until a goal, or for at most `max_decisions`. With the reward r of those T decisions:

    fitness = r − max(ρ, 0) T        advantage = (fitness − its mean) / its deviation        θ += α · advantage · ε

ρ is the recent reward per decision, so a goal is worth more the sooner it comes, and a losing team gains nothing by
delaying. Negative rewards count as 0 early in training, because the policy would otherwise learn only to block.
"""

import math
from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Turn
from rlfa.learners.exploration.action_selection import interpolate_schedule, sample_boltzmann
from rlfa.simd.kernel import kernel
from rlfa.simd.streams import draw_uniform_masked
from rlfa.simd.vectors import Vector, any_lane, broadcast, fma, load, mask_lane, maximum, sqrt, store, where

NOISE_WIDTH = math.sqrt(12)  # of a uniform distribution whose variance is 1
VARIANCE_FLOOR = 1e-4  # avoids division by 0 while all rollouts have the same fitness


class Features(NamedTuple):
    """Each input minus its mean over the finished rollouts, divided by its range; then a constant 1."""

    values: np.ndarray  # [feature, lane]
    input_means: np.ndarray  # [input, lane]
    input_ranges: np.ndarray  # [input]
    rollout_sums: np.ndarray  # [input, lane]: of the values in this rollout
    observation_count: np.ndarray  # [lane]: the sample size of the means

    @kernel
    def compute_features(self, inputs: np.ndarray, learning: bool) -> None:
        """Fill `values` from `inputs[input, lane]` and, if `learning`, add them to `rollout_sums`."""
        for i in range(len(inputs)):
            value = (load(inputs, i) - load(self.input_means, i)) / self.input_ranges[i]
            store(self.values, i, value)
            if learning:
                store(self.rollout_sums, i, load(self.rollout_sums, i) + value)

    @kernel
    def update_means(self, mask: Vector, decision_count: Vector) -> None:
        """Merge the finished rollouts of `mask`, of `decision_count` observations each, into `input_means`."""
        observation_count = load(self.observation_count) + where(mask, decision_count, 0.0)
        store(self.observation_count, observation_count)
        for i in range(len(self.input_means)):
            mean, summed = load(self.input_means, i), load(self.rollout_sums, i)
            store(self.input_means, i, where(mask, mean + summed * self.input_ranges[i] / observation_count, mean))
            store(self.rollout_sums, i, where(mask, 0.0, summed))


class FitnessBaseline(NamedTuple):
    """Statistics of recent rollouts. Each array is `[lane]`, and all but the first are moving averages."""

    rollout_count: np.ndarray
    mean_reward: np.ndarray
    mean_decisions: np.ndarray
    mean_fitness: np.ndarray
    variance: np.ndarray
    memory: int

    @kernel
    def compute_advantage(self, mask: Vector, reward: float, decision_count: Vector) -> Vector:
        """Update the averages with a rollout, and return its standardised fitness; 0 outside `mask`."""
        rollout_count = load(self.rollout_count) + where(mask, 1.0, 0.0)
        store(self.rollout_count, rollout_count)
        step = where(mask, maximum(1 / rollout_count, 1 / self.memory), 0.0)
        reward_rate = update_moving_average(self.mean_reward, broadcast(reward), step) / update_moving_average(
            self.mean_decisions, decision_count, step
        )
        fitness = reward - maximum(reward_rate, 0.0) * decision_count
        deviation = fitness - load(self.mean_fitness)
        update_moving_average(self.mean_fitness, fitness, step)
        return where(
            mask,
            deviation / sqrt(update_moving_average(self.variance, deviation * deviation, step) + VARIANCE_FLOOR),
            0.0,
        )


@kernel
def update_moving_average(means: np.ndarray, sample: Vector, step: Vector) -> Vector:
    """Move `means` toward `sample` by the fraction `step`, and return them."""
    store(means, fma(step, sample - load(means), load(means)))
    return load(means)


class EvolutionStrategy(NamedTuple):
    """An agent that trains with perturbed weights and is tested with unperturbed ones."""

    features: Features
    baseline: FitnessBaseline
    weights: np.ndarray  # [action, feature, lane]: θ, which plays the test games
    candidate: np.ndarray  # [action, feature, lane]: θ + ε
    decision_count: np.ndarray  # [lane]: T, so far
    streams: np.ndarray
    cumulative_weights: np.ndarray
    learning_rate: tuple[float, float]  # α at the start and the end of training
    greediness: float
    optimism: float  # the initial fraction of training in which negative rewards count as 0
    max_decisions: int

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        if learning:
            is_timed_out = load(self.decision_count) >= self.max_decisions
            if any_lane(is_timed_out):
                self.end_rollout(turn, is_timed_out, 0.0)
            store(self.decision_count, load(self.decision_count) + 1)
        self.features.compute_features(turn.inputs, learning)
        weights = self.candidate if learning else self.weights
        for action in range(len(weights)):
            preference = broadcast(0.0)
            for i in range(len(self.features.values)):
                preference = fma(load(weights, action, i), load(self.features.values, i), preference)
            store(turn.values, action, preference)
        sample_boltzmann(turn, broadcast(self.greediness), self.cumulative_weights)

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        ignores_negative_reward = turn.progress[lane] < self.optimism
        self.end_rollout(turn, mask_lane(lane), max(reward, 0.0) if ignores_negative_reward else reward)

    @kernel
    def end_rollout(self, turn: Turn, mask: Vector, reward: float) -> None:
        """Update θ by the rollout's advantage, and start the next rollout, in the lanes of `mask`."""
        decision_count = load(self.decision_count)
        step = interpolate_schedule(self.learning_rate, turn) * self.baseline.compute_advantage(
            mask, reward, decision_count
        )
        for action in range(len(self.weights)):
            for i in range(len(self.features.values)):
                weight = load(self.weights, action, i)
                noise = load(self.candidate, action, i) - weight
                store(self.weights, action, i, fma(step, noise, weight))
        self.features.update_means(mask, decision_count)
        store(self.decision_count, where(mask, 0.0, decision_count))
        self.sample_candidate(mask)

    @kernel
    def sample_candidate(self, mask: Vector) -> None:
        """Set `candidate` to θ plus uniform noise of variance 1, in the lanes of `mask`."""
        for action in range(len(self.weights)):
            for i in range(len(self.features.values)):
                sampled = fma(draw_uniform_masked(self.streams, mask) - 0.5, NOISE_WIDTH, load(self.weights, action, i))
                store(self.candidate, action, i, where(mask, sampled, load(self.candidate, action, i)))

    def policy(self, lane: int) -> Arrays:
        means, observation_count = self.features.input_means[:, lane], self.features.observation_count[lane : lane + 1]
        return {"weights": self.weights[..., lane], "input_means": means, "observed": observation_count}

    def restored(self) -> None:
        self.candidate[...] = self.weights
