"""The settings of Q(λ), which Q-lin and Q-gas share."""

from pydantic import Field

from rlfa.interface import Agent, Learner, Problem
from rlfa.learners.approximators import TracedApproximator
from rlfa.learners.exploration.action_selection import Exploration
from rlfa.learners.updates.offline_q import create_offline_q, estimate_history_bytes
from rlfa.learners.updates.online_q import create_online_q
from rlfa.settings import NonNegativeFloat, PositiveCount, UnitInterval


class QLambdaSettings(Learner):
    """Settings of Peng's Q(λ), offline or online, on any approximator with dense traces."""

    needs_one_hot = True

    learning_rate: NonNegativeFloat = Field(description="Step size α")
    gamma: UnitInterval = Field(description="Discount factor γ")
    trace_decay: UnitInterval = Field(description="Trace decay λ")
    online: bool = Field(
        description="Whether to update at every step, by eligibility traces; otherwise after each trial, by λ-returns"
    )
    history: PositiveCount = Field(description="Number of steps at the end of a trial that offline Q(λ) learns from")
    greedy_tests: bool = Field(description="Whether test phases act greedily, without exploration")

    def build_agent(self, problem: Problem, approximator: TracedApproximator, exploration: Exploration) -> Agent:
        """Return the agent that trains `approximator` by the rule that `online` selects."""
        if self.online:
            return create_online_q(problem, approximator, exploration, self.gamma, self.trace_decay)
        return create_offline_q(problem, approximator, exploration, self.history, self.gamma, self.trace_decay)

    def bytes_per_seed(self, problem: Problem) -> int:
        return estimate_history_bytes(problem, self.history)
