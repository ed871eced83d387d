"""Scripted teams, which can be selected as learners."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from rlfa.interface import Learner, Problem
from rlfa.settings import UnitInterval
from rlfa.tasks.soccer.teams import ScriptedTeam


class Scripted(Learner):
    """BRO, GO and their mixtures (Wiering, 7.4.3)."""

    tasks = ("soccer",)
    seconds_per_action = 0.0

    random_share: Annotated[
        UnitInterval, Field(description="Probability of a uniformly random action: 1 is BRO, and 0 is GO.")
    ]

    def build(self, problem: Problem, seeds: Sequence[int]) -> Any:
        return ScriptedTeam(self.random_share)


class KickAndRun(Learner):
    """The ball's owner shoots, and the others go forward. It is not in the thesis: see docs/cmac-models.md."""

    tasks = ("soccer",)
    seconds_per_action = 0.0

    def build(self, problem: Problem, seeds: Sequence[int]) -> Any:
        return ScriptedTeam(0.0, kicks_and_runs=True)
