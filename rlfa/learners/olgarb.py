"""OLGARB, a policy gradient method (Chizhov, 2.2.2), on tile coding."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from rlfa.interface import Agent, Problem
from rlfa.learners.approximators.tile_coding_settings import TileCodingSettings
from rlfa.learners.exploration.action_selection import create_cumulative_weights
from rlfa.learners.policy_search.policy_gradient import PolicyGradient
from rlfa.learners.traces.previous_step import create_previous_step
from rlfa.learners.traces.sparse import create_lazy_traces
from rlfa.learners.updates.single_player import SinglePlayerLearner
from rlfa.settings import UnitInterval
from rlfa.simd import LANES
from rlfa.simd.vectors import zeros


class Olgarb(TileCodingSettings, SinglePlayerLearner):
    """Settings of online policy gradient with an average-reward baseline."""

    seconds_per_action = 2e-7  # its episodes are four times the usual length

    trace_decay: UnitInterval = Field(description="Decay β of the eligibility trace of ∇log π")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        cmac = self.build_cmac(problem)
        return PolicyGradient(
            cmac,
            create_lazy_traces(problem, cmac.first_cell, self.learning_rate, 0.0, self.trace_decay),
            create_previous_step(problem),
            probabilities=zeros(LANES, [("by_action", "f4", (problem.actions,))]),
            cumulative_weights=create_cumulative_weights(problem),
            baselines=np.zeros(LANES),
            step_counts=np.zeros(LANES, np.int64),
            learning_rate=self.learning_rate,
        )
