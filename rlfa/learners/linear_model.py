"""Linear models (Wiering, 7.3.1): least squares and max-random exploration."""

from collections.abc import Sequence

from pydantic import Field

from rlfa.interface import Agent, Learner, Problem
from rlfa.learners.exploration.action_selection import MaxRandom, create_cumulative_weights
from rlfa.learners.model_based.linear_models import create_linear_models
from rlfa.settings import UnitInterval
from rlfa.simd import LANES


class LinearModel(Learner):
    """Settings of least-squares models of the next input and the reward."""

    seconds_per_action = 4.5e-8
    needs_one_hot = True

    gamma: UnitInterval = Field(description="Discount factor γ")
    ridge: float = Field(
        ge=1e-6,
        le=1e30,
        description="Ridge regularisation: added to the diagonal of XᵀX, so that a solution always exists",
    )
    retention: UnitInterval = Field(
        description="Forgetting factor: multiplies the weight of all earlier steps after each trial"
    )
    p_max: tuple[UnitInterval, UnitInterval] = Field(
        description="Probability of a greedy action, at the start and the end of training; linear in between"
    )
    greedy_tests: bool = Field(description="Whether test phases act greedily, without exploration")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        exploration = MaxRandom(self.p_max, self.greedy_tests, create_cumulative_weights(problem))
        return create_linear_models(problem, exploration, gamma=self.gamma, ridge=self.ridge, retention=self.retention)

    def bytes_per_seed(self, problem: Problem) -> int:
        return 8 * problem.actions * (problem.inputs + 1) * (2 * problem.inputs + 2 + LANES)
