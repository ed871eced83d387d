"""The challenger: an evolution strategy, which is in neither source. See docs/challenger.md."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from rlfa.interface import Agent, Learner, Problem
from rlfa.learners.exploration.action_selection import create_cumulative_weights
from rlfa.learners.policy_search.evolution_strategy import EvolutionStrategy, Features, FitnessBaseline
from rlfa.settings import PositiveCount, PositiveFloat, UnitInterval
from rlfa.simd import LANES
from rlfa.simd.streams import StreamPurpose, create_streams
from rlfa.simd.vectors import copy_aligned, zeros


class Challenger(Learner):
    """Settings of an evolution strategy over a linear Boltzmann policy."""

    seconds_per_action = 1e-8

    learning_rate: UnitInterval = Field(description="Step size α at the start of training")
    final_rate_share: UnitInterval = Field(description="Fraction of learning_rate to which α decays linearly")
    greediness: PositiveFloat = Field(description="Inverse temperature of the Boltzmann policy")
    optimism: UnitInterval = Field(description="Initial fraction of training in which negative rewards count as 0")
    patience: PositiveCount = Field(
        description="Rollout timeout: the steps without a goal after which a candidate is replaced"
    )
    memory: PositiveCount = Field(description="Window of the fitness baseline's moving averages, in rollouts")

    def check(self, problem: Problem) -> None:
        if not problem.has_games:
            raise ValueError("the challenger learns from goals alone, so it needs a task with games, such as soccer")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        features = Features(
            values=copy_aligned(np.ones((problem.inputs + 1, LANES))),
            input_means=copy_aligned(np.tile(problem.low, (LANES, 1)).T),
            input_ranges=copy_aligned(problem.high - problem.low),
            rollout_sums=zeros((problem.inputs, LANES)),
            observation_count=zeros(LANES),
        )
        baseline = FitnessBaseline(
            rollout_count=zeros(LANES),
            mean_reward=zeros(LANES),
            mean_decisions=zeros(LANES),
            mean_fitness=zeros(LANES),
            variance=zeros(LANES),
            memory=self.memory,
        )
        return EvolutionStrategy(
            features,
            baseline,
            weights=zeros((problem.actions, *features.values.shape)),
            candidate=zeros((problem.actions, *features.values.shape)),  # the first rollout has no noise
            decision_count=zeros(LANES),
            streams=create_streams(seeds, StreamPurpose.LEARNER),
            cumulative_weights=create_cumulative_weights(problem),
            learning_rate=(self.learning_rate, self.learning_rate * self.final_rate_share),
            greediness=self.greediness,
            optimism=self.optimism,
            max_decisions=self.patience * problem.players,
        )
