"""CMAC models (Wiering, 7.4.4): a world model for each filter, non-pessimistic backups and restarts."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from rlfa.interface import Agent, Problem
from rlfa.learners.approximators.cmac_settings import CmacSettings
from rlfa.learners.model_based.filter_models import FilterModels
from rlfa.learners.model_based.world_model import create_world_model, estimate_model_bytes
from rlfa.settings import NonNegativeFloat, PositiveCount
from rlfa.simd import LANES


class CmacModel(CmacSettings):
    """Settings of a CMAC whose filters each learn a world model, solved by prioritized sweeping."""

    seconds_per_action = 2.5e-7

    accuracy: NonNegativeFloat = Field(
        description="Threshold ε of prioritized sweeping: smaller value changes are not propagated"
    )
    max_updates: PositiveCount = Field(description="Maximum number of priority queue updates in one sweep")
    optimism: float = Field(
        ge=0, le=100, description="z-score of the Wilson bound in the non-pessimistic backup; 0 is the Bellman backup"
    )
    restart_after: int = Field(
        ge=0,
        le=1_000_000,
        description="Interval, in games, at which the model is reset if the team scored in none of them and conceded"
        " in the last; 0 disables restarts",
    )

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        cmac, exploration, previous = self.build_components(problem)
        model = create_world_model(
            problem,
            first_cells=cmac.first_cell,
            gamma=self.gamma,
            optimism=self.optimism,
            accuracy=self.accuracy,
            max_updates=self.max_updates,
        )
        return FilterModels(
            cmac,
            model,
            exploration,
            previous,
            source_cells=np.zeros(len(cmac.active), np.uint32),
            game_count=np.zeros(1, int),
            has_scored=np.zeros(LANES, bool),
            restart_after=self.restart_after,
        )

    def bytes_per_seed(self, problem: Problem) -> int:
        return estimate_model_bytes(problem, self.get_filter_sizes(problem))
