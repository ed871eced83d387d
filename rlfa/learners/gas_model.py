"""Neural gas models (Wiering, 7.3.2): growing neural gas, prioritized sweeping and max-random exploration."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from rlfa.interface import Agent, Problem
from rlfa.learners.approximators.neural_gas_settings import NeuralGasSettings
from rlfa.learners.exploration.action_selection import MaxRandom, create_cumulative_weights
from rlfa.learners.model_based.gas_models import GasModelApproximator, GasModels, create_active_neurons_dtype
from rlfa.learners.model_based.world_model import create_world_model, estimate_model_bytes
from rlfa.learners.traces.previous_step import create_previous_step
from rlfa.learners.updates.offline_q import create_offline_q, estimate_history_bytes
from rlfa.settings import NonNegativeFloat, PositiveCount, UnitInterval
from rlfa.simd import LANES
from rlfa.simd.vectors import zeros


class GasModel(NeuralGasSettings):
    """Settings of a neural gas whose neurons are the cells of a world model."""

    seconds_per_action = 1.3e-7

    by_gates: bool = Field(
        description="Whether transitions are counted between all active neurons, weighted by their gates; otherwise "
        "only between the nearest neurons"
    )
    gate_threshold: float = Field(
        ge=1e-6, le=1, description="Minimum gate of an active neuron, as a fraction of the largest gate"
    )
    gamma: UnitInterval = Field(description="Discount factor γ")
    trace_decay: UnitInterval = Field(description="Trace decay λ")
    history: PositiveCount = Field(description="Number of steps at the end of a trial that move and add neurons")
    accuracy: NonNegativeFloat = Field(
        description="Threshold ε of prioritized sweeping: smaller value changes are not propagated"
    )
    max_updates: PositiveCount = Field(description="Maximum number of priority queue updates in one sweep")
    greedy_tests: bool = Field(description="Whether test phases act greedily, without exploration")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        model = create_world_model(
            problem,
            first_cells=np.array([0, self.max_neurons]),
            gamma=self.gamma,
            optimism=0.0,
            accuracy=self.accuracy,
            max_updates=self.max_updates,
        )
        gas, active = (
            self.build_gas(problem, seeds, fits_outputs=False),
            zeros(LANES, create_active_neurons_dtype(self.max_neurons)),
        )
        approximator = GasModelApproximator(
            gas, model, active, by_gates=self.by_gates, gate_threshold=self.gate_threshold
        )
        exploration = MaxRandom(self.p_max, self.greedy_tests, create_cumulative_weights(problem))
        offline = create_offline_q(problem, approximator, exploration, self.history, self.gamma, self.trace_decay)
        return GasModels(approximator, offline, create_previous_step(problem, 1, active.dtype))

    def bytes_per_seed(self, problem: Problem) -> int:
        model = estimate_model_bytes(problem, [self.max_neurons])
        return model + self.estimate_gas_bytes(problem) + estimate_history_bytes(problem, self.history)
