"""A task that is written for one state at a time, in plain Python or as kernels. docs/own-tasks.md shows one."""

import math
from collections.abc import Mapping
from typing import ClassVar, cast

import numpy as np

from rlfa.interface import Arrays, Learner, Problem
from rlfa.simd import LANES
from rlfa.simd.kernel import is_kernel
from rlfa.simd.vectors import zeros
from rlfa.tasks.episodic.episodes import Episodes
from rlfa.tasks.episodic.simple_world import Dynamics, LaneArrays, SimpleWorld, create_stepper
from rlfa.tasks.episodic.task import MAX_ACTIONS, EncodedTask, create_box_problem


class SimpleTask(EncodedTask):
    """The base class of a user's task. Its curve has the `steps` and the `reward` of each episode.

    A subclass defines `name`, `inputs`, `actions`, and either the methods of `Dynamics` or `dynamics()`.

    Attributes:
        inputs: For each component of the state, by name: its (low, high), or the `range` of its categories.
        actions: The number of actions.
    """

    inputs: ClassVar[Mapping[str, tuple[float, float] | range]]
    actions: ClassVar[int]

    def dynamics(self) -> Dynamics:
        """Return the object with `start` and `step`: by default the task itself. Override it to return kernels."""
        return cast(Dynamics, self)

    def check(self, learner: Learner) -> None:
        dynamics = self.dynamics()
        for owner, name in (self, "name"), (self, "inputs"), (self, "actions"), (dynamics, "start"), (dynamics, "step"):
            if not hasattr(owner, name):
                raise ValueError(f"{type(owner).__name__} needs `{name}`; see docs/own-tasks.md")
        if is_kernel(dynamics.step) and not hasattr(dynamics, "_fields"):
            raise ValueError("`step` is a @kernel, so it belongs in a NamedTuple, which `dynamics()` returns")
        if any(isinstance(values, range) and (values.step != 1 or len(values) < 2) for values in self.inputs.values()):
            raise ValueError(f"a `range` of categories needs two or more consecutive integers, not {self.inputs}")
        if not self.inputs or not all(-math.inf < low < high < math.inf for low, high in self._list_bounds()):
            raise ValueError(f"each input needs a finite range (low, high), with low below high, not {self.inputs}")
        if self.actions not in range(1, MAX_ACTIONS + 1):
            raise ValueError(f"`actions` must be the number of actions, from 1 to {MAX_ACTIONS}, not {self.actions}")
        super().check(learner)

    def describe_observations(self) -> Problem:
        low, high = zip(*self._list_bounds(), strict=True)
        value_counts = {name: len(values) for name, values in self.inputs.items() if isinstance(values, range)}
        return create_box_problem(list(self.inputs), low, high, self.actions, value_counts=value_counts)

    def _list_bounds(self) -> list[tuple[float, float]]:
        return [(values[0], values[-1]) if isinstance(values, range) else values for values in self.inputs.values()]

    def play(self, episodes: Episodes) -> list[Arrays]:
        arrays = LaneArrays(
            states=np.zeros((LANES, len(self.inputs))),
            rewards=zeros(LANES),
            terminal=zeros(LANES, bool),
            returns=np.zeros((LANES, episodes.count)),
            episode=episodes.state.episode,
        )
        stepper = create_stepper(self.dynamics(), tuple(episodes.generators), arrays, episodes.batch)
        curves = episodes.play(SimpleWorld(stepper, arrays, self.make_encoding(episodes.batch.learner)))
        return [curve | {"reward": returns} for curve, returns in zip(curves, arrays.returns, strict=False)]
