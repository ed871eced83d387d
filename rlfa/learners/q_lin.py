"""Q-lin (Wiering, 7.4.3): linear networks, Q(λ) and Boltzmann exploration."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from rlfa.interface import Agent, Problem
from rlfa.learners.approximators.linear import Linear
from rlfa.learners.exploration.action_selection import Boltzmann, create_cumulative_weights
from rlfa.learners.updates.q_lambda_settings import QLambdaSettings
from rlfa.settings import NonNegativeFloat
from rlfa.simd.streams import generators
from rlfa.simd.vectors import copy_aligned


class QLin(QLambdaSettings):
    """Settings of one linear network for each action, trained by offline or online Q(λ)."""

    seconds_per_action = 5e-9

    initial_weight: NonNegativeFloat = Field(description="Weights start uniformly within ± this value")
    greediness: tuple[NonNegativeFloat, NonNegativeFloat] = Field(
        description="Inverse temperature of Boltzmann exploration, at the start and the end of training"
    )

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        shape = (problem.actions, problem.inputs + 1)
        weights = [rng.uniform(-self.initial_weight, self.initial_weight, shape) for rng in generators(seeds)]
        network = Linear(copy_aligned(np.stack(weights, axis=-1)), self.learning_rate)
        return self.build_agent(
            problem, network, Boltzmann(self.greediness, self.greedy_tests, create_cumulative_weights(problem))
        )
