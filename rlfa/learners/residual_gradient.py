"""The residual gradient algorithm (Chizhov, 2.2.2), on tile coding."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from rlfa.interface import Agent, Problem
from rlfa.learners.approximators.tile_coding_settings import TileCodingSettings
from rlfa.learners.exploration.action_selection import create_epsilon_greedy
from rlfa.learners.traces.previous_step import create_previous_step
from rlfa.learners.updates.residual_gradient import ResidualGradientAgent
from rlfa.learners.updates.single_player import SinglePlayerLearner
from rlfa.settings import UnitInterval
from rlfa.simd import LANES
from rlfa.simd.vectors import zeros


class ResidualGradient(TileCodingSettings, SinglePlayerLearner):
    """Settings of gradient descent on the squared Bellman residual, with ε-greedy exploration."""

    seconds_per_action = 6e-8

    gamma: UnitInterval = Field(description="Discount factor γ")
    epsilon: UnitInterval = Field(description="Probability ε of a random action")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        cmac = self.build_cmac(problem)
        cells = zeros((LANES, int(cmac.first_cell[-1])), [("q", "f8", (problem.actions,))])
        previous = create_previous_step(problem, self.tilings, np.uint32)
        return ResidualGradientAgent(
            cmac, cells, create_epsilon_greedy(problem, self.epsilon), previous, self.learning_rate, self.gamma
        )
