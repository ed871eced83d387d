"""Tile-coded Sarsa(λ) (Chizhov, section 3)."""

from collections.abc import Sequence

from pydantic import Field

from rlfa.interface import Agent, Problem
from rlfa.learners.approximators.tile_coding_settings import TileCodingSettings
from rlfa.learners.exploration.action_selection import create_epsilon_greedy
from rlfa.learners.traces.previous_step import create_previous_step
from rlfa.learners.traces.sparse import create_lazy_traces
from rlfa.learners.updates.sarsa import Sarsa
from rlfa.learners.updates.single_player import SinglePlayerLearner
from rlfa.settings import UnitInterval


class TileSarsa(TileCodingSettings, SinglePlayerLearner):
    """Settings of Sarsa(λ) with replacing traces and ε-greedy exploration. `updates/sarsa.py` has the rule."""

    seconds_per_action = 6e-8

    gamma: UnitInterval = Field(description="Discount factor γ")
    trace_decay: UnitInterval = Field(description="Trace decay λ")
    epsilon: UnitInterval = Field(description="Probability ε of a random action")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        cmac = self.build_cmac(problem)
        traces = create_lazy_traces(problem, cmac.first_cell, self.learning_rate, 0.0, self.gamma * self.trace_decay)
        return Sarsa(
            cmac, traces, create_epsilon_greedy(problem, self.epsilon), create_previous_step(problem), self.gamma
        )
