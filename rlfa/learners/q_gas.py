"""Q-gas (Wiering, 7.4.3): growing neural gas, Q(λ) and max-random exploration."""

from collections.abc import Sequence

from rlfa.interface import Agent, Problem
from rlfa.learners.approximators.neural_gas_settings import NeuralGasSettings
from rlfa.learners.exploration.action_selection import MaxRandom, create_cumulative_weights
from rlfa.learners.updates.cached_offline_q import create_cached_offline_q
from rlfa.learners.updates.offline_q import OfflineQ
from rlfa.learners.updates.q_lambda_settings import QLambdaSettings


class QGas(NeuralGasSettings, QLambdaSettings):
    """Settings of a growing neural gas trained by offline or online Q(λ)."""

    @property
    def seconds_per_action(self) -> float:  # type: ignore[override]
        return 2.5e-7 if self.online else 3e-8

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        gas = self.build_gas(problem, seeds, fits_outputs=not self.online)
        agent = self.build_agent(
            problem, gas, MaxRandom(self.p_max, self.greedy_tests, create_cumulative_weights(problem))
        )
        return create_cached_offline_q(problem, agent) if isinstance(agent, OfflineQ) else agent

    def bytes_per_seed(self, problem: Problem) -> int:
        return super().bytes_per_seed(problem) + self.estimate_gas_bytes(problem)
