"""The settings that CMAC-Q and CMAC models share, and the filters that they define (Wiering, 7.4.4)."""

import math
from difflib import get_close_matches
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from rlfa.interface import Learner, Problem
from rlfa.learners.approximators.cmac import Axis, Cmac, Filter, count_cells, create_cmac, make_categorical_axis
from rlfa.learners.exploration.action_selection import TIE_BREAKING_RULES, MaxRandom, create_cumulative_weights
from rlfa.learners.traces.previous_step import PreviousStep, create_previous_step
from rlfa.settings import UnitInterval


class CmacSettings(Learner):
    """Settings of a CMAC with max-random exploration."""

    filters: int = Field(ge=1, le=64, description="Number of evenly shifted filters (tilings) on each input or group")
    cells: int = Field(ge=1, le=1000, description="Number of cells (tiles) along each input of a filter")
    combine: tuple[Annotated[tuple[str, ...], Field(min_length=1)], ...] = Field(
        description="Groups of inputs that share a filter, such as [[ball_distance, ball_angle]]"
    )
    gamma: UnitInterval = Field(description="Discount factor γ")
    p_max: tuple[UnitInterval, UnitInterval] = Field(
        description="Probability of a greedy action, at the start and the end of training; linear in between"
    )
    greedy_tests: bool = Field(description="Whether test phases act greedily, without exploration")
    ties: Literal["random", "first", "last"] = Field(description="Tie-breaking rule among actions of equal value")
    condition_on: tuple[str, ...] = Field((), description="Two-valued inputs that split every filter")

    def check(self, problem: Problem) -> None:
        for setting, names in (("combine", sum(self.combine, ())), ("condition_on", self.condition_on)):
            for name in (name for name in names if name not in problem.input_names):
                nearest = get_close_matches(name, problem.input_names, n=1, cutoff=0)[0]
                raise ValueError(f"{setting} names an unknown input, {name!r}; the nearest is {nearest!r}")
        for name in self.condition_on:
            if self.condition_on.count(name) > 1:
                raise ValueError(f"condition_on names {name!r} more than once; list each input once")
            if (value_count := problem.value_counts.get(name, 2)) != 2:
                reason = "is continuous" if math.isinf(value_count) else f"has {value_count} values"
                raise ValueError(f"condition_on takes two-valued inputs, but {name!r} {reason}; use combine for it")

    def design_filters(self, problem: Problem) -> list[Filter]:
        """Return `filters` evenly shifted filters on each group of inputs, each split by all of `condition_on`.

        An input that `combine` does not name is a group by itself.
        """
        combined = [[problem.input_names.index(name) for name in group] for group in self.combine]
        single = [[i] for i in range(problem.inputs) if not any(i in group for group in combined)]
        conditions = [make_categorical_axis(problem.input_names.index(name), 2) for name in self.condition_on]
        return [
            [*conditions, *(self._make_axis(problem, i, filter_index, is_combined=len(group) > 1) for i in group)]
            for group in single + combined
            for filter_index in range(self.filters)
        ]

    def _make_axis(self, problem: Problem, input_index: int, filter_index: int, is_combined: bool) -> Axis:
        value_count = problem.value_counts.get(problem.input_names[input_index], math.inf)
        # In a filter of its own, an input with at most `cells` categories already has a cell for each.
        if math.isfinite(value_count) and not self.legacy_encoding and (is_combined or value_count > self.cells):
            return make_categorical_axis(input_index, int(value_count))
        # The half step keeps boundaries off the ends of the range.
        return Axis(
            input_index, self.cells, (filter_index + (0 if problem.circular[input_index] else 0.5)) / self.filters
        )

    def get_filter_sizes(self, problem: Problem) -> list[int]:
        """Return the number of cells in each filter."""
        return list(map(count_cells, self.design_filters(problem)))

    def build_components(self, problem: Problem) -> tuple[Cmac, MaxRandom, PreviousStep]:
        """Return the CMAC, the exploration rule, and a buffer for each player's previous active cells."""
        cmac = create_cmac(problem, self.design_filters(problem))
        exploration = MaxRandom(
            self.p_max, self.greedy_tests, create_cumulative_weights(problem), TIE_BREAKING_RULES.index(self.ties)
        )
        return cmac, exploration, create_previous_step(problem, len(cmac.active), np.uint32)
