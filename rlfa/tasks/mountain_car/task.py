"""The task `mountain_car`."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field

from rlfa.interface import Arrays, Learner, Problem
from rlfa.scenes import Scene
from rlfa.simd import LANES
from rlfa.simd.vectors import zeros
from rlfa.tasks.episodic.episodes import Episodes
from rlfa.tasks.episodic.task import EpisodicTask, create_box_problem, query_action_values
from rlfa.tasks.mountain_car.dynamics import ACTIONS, HIGH, LOW, POSITION, STARTS, Car
from rlfa.tasks.mountain_car.scene import create_car_scene
from rlfa.training.batch import Batch

SURFACE_POINTS = 25  # along each axis of the cost-to-go surface


class MountainCar(EpisodicTask):
    """An underpowered car must reach the top of a hill. Every step costs 1."""

    name = "mountain_car"
    usual_length = 200

    start: Literal["valley", "anywhere"] = Field(
        description="Initial state: at rest near the bottom (valley), or uniform over all states (anywhere)."
    )

    def problem(self, learner: Learner) -> Problem:
        value_counts = {"position": math.inf, "velocity": math.inf}
        return create_box_problem(list(value_counts), LOW, HIGH, len(ACTIONS), learner.squash_inputs, value_counts)

    def shortened(self) -> Self:
        """Use `start=anywhere`, from which some short episodes reach the goal."""
        return super().shortened().model_copy(update={"start": "anywhere"})

    def play(self, episodes: Episodes) -> list[Arrays]:
        return episodes.play(Car(zeros((2, LANES)), STARTS[self.start], episodes.batch.learner.squash_inputs))

    def compute_extras(self, batch: Batch) -> list[Arrays]:
        """Return `cost_to_go[position, velocity]` for each seed whose agent has action values."""
        grid = np.meshgrid(*np.linspace(batch.problem.low, batch.problem.high, SURFACE_POINTS).T, indexing="ij")
        surfaces = query_action_values(batch, np.stack(grid, axis=-1))
        return [{"cost_to_go": -values.max(axis=-1)} if values.any() else {} for values in surfaces]

    def draw(self, states: np.ndarray) -> Scene:
        return create_car_scene(states[:, POSITION])
