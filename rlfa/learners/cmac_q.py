"""CMAC-Q (Wiering, 7.4.4): a CMAC, fast online Q(λ) and max-random exploration."""

from collections.abc import Sequence

from pydantic import Field

from rlfa.interface import Agent, Problem
from rlfa.learners.approximators.cmac_settings import CmacSettings
from rlfa.learners.traces.sparse import create_lazy_traces, estimate_cell_bytes
from rlfa.learners.updates.fast_q import FastQ
from rlfa.settings import NonNegativeFloat, UnitInterval


class CmacQ(CmacSettings):
    """Settings of a CMAC trained by fast online Q(λ) with replacing traces."""

    seconds_per_action = 1.3e-7

    learning_rate: NonNegativeFloat = Field(description="Initial step size α₀")
    rate_decay: UnitInterval = Field(description="Exponent β of the step size decay, α = α₀ · visits^−β")
    trace_decay: UnitInterval = Field(description="Trace decay λ")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        cmac, exploration, previous = self.build_components(problem)
        traces = create_lazy_traces(
            problem, cmac.first_cell, self.learning_rate, self.rate_decay, self.gamma * self.trace_decay
        )
        return FastQ(cmac, traces, exploration, previous, self.gamma)

    def bytes_per_seed(self, problem: Problem) -> int:
        return sum(self.get_filter_sizes(problem)) * estimate_cell_bytes(problem)
