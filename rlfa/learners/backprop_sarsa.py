"""Sarsa(λ) with a backpropagation network (Chizhov, section 4)."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from rlfa.interface import Agent, Problem
from rlfa.learners.approximators.backprop import Backprop, Weights
from rlfa.learners.exploration.action_selection import create_epsilon_greedy
from rlfa.learners.traces.previous_step import create_previous_step
from rlfa.learners.updates.gradient_sarsa import GradientSarsa
from rlfa.learners.updates.single_player import SinglePlayerLearner
from rlfa.settings import NonNegativeFloat, PositiveCount, UnitInterval
from rlfa.simd import LANES
from rlfa.simd.streams import generators
from rlfa.simd.vectors import copy_aligned, zeros


class BackpropSarsa(SinglePlayerLearner):
    """Settings of gradient-descent Sarsa(λ) on a network with Gaussian features and a sigmoid hidden layer."""

    seconds_per_action = 1.5e-6
    needs_one_hot = True

    network_per_action: bool = Field(
        description="Whether each action has its own network; otherwise one network has an output for each action"
    )
    centres: int = Field(
        ge=2, le=1000, description="Number of Gaussian features, evenly spaced over each input's range"
    )
    width: float = Field(
        ge=1e-3, le=1e3, description="Standard deviation of each Gaussian, in units of the distance between centres"
    )
    hidden_units: PositiveCount = Field(description="Number of hidden units in each network")
    initial_weight: NonNegativeFloat = Field(
        description="Hidden weights start uniformly within ± this value; output weights start at 0"
    )
    initial_bias: float = Field(
        ge=-100, le=100, description="Initial bias of the hidden units; a negative one makes activations sparse"
    )
    value_scale: float = Field(ge=1e-6, le=1e12, description="Factor from the network's output to Q")
    learning_rate: NonNegativeFloat = Field(description="Step size; α is this value divided by value_scale²")
    gamma: UnitInterval = Field(description="Discount factor γ")
    trace_decay: UnitInterval = Field(description="Trace decay λ")
    epsilon: UnitInterval = Field(description="Probability ε of a random action")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        network_count = problem.actions if self.network_per_action else 1
        shape = (self.hidden_units * network_count, problem.inputs * self.centres + 1)
        hidden = np.stack(
            [rng.uniform(-self.initial_weight, self.initial_weight, shape) for rng in generators(seeds)], axis=-1
        )
        hidden[:, -1] = self.initial_bias
        network = Backprop(
            Weights(copy_aligned(hidden), output=zeros((problem.actions, self.hidden_units + 1, LANES))),
            centres=copy_aligned(np.linspace(problem.low, problem.high, self.centres, axis=1)),
            inverse_widths=copy_aligned((self.centres - 1) / (self.width * (problem.high - problem.low))),
            features=copy_aligned(np.ones((shape[1], LANES))),
            activations=zeros((shape[0], LANES)),
            stride=self.hidden_units if self.network_per_action else 0,
            value_scale=self.value_scale,
        )
        return GradientSarsa(
            network,
            create_epsilon_greedy(problem, self.epsilon),
            traces=Weights(*(zeros(layer.shape) for layer in network.weights)),
            previous=create_previous_step(problem),
            learning_rate=self.learning_rate,
            gamma=self.gamma,
            trace_decay=self.trace_decay,
        )

    def bytes_per_seed(self, problem: Problem) -> int:
        network_count = problem.actions if self.network_per_action else 1
        return 8 * self.hidden_units * (network_count * (problem.inputs * self.centres + 1) + problem.actions)
