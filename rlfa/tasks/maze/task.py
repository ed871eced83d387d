"""The task `maze`: a square grid, with the start in the south-west corner and the goal in the north-east corner."""

from itertools import product
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from rlfa.interface import Arrays, Learner, Problem
from rlfa.scenes import Scene
from rlfa.simd import LANES
from rlfa.simd.vectors import zeros
from rlfa.tasks.episodic.episodes import Episodes
from rlfa.tasks.episodic.task import EpisodicTask, create_box_problem, query_action_values
from rlfa.tasks.maze.dynamics import MOVES, START, MazeWorld
from rlfa.tasks.maze.scene import create_maze_scene
from rlfa.training.batch import Batch


class Maze(EpisodicTask):
    """A grid world with four moves. The inputs are the row and the column, and every step costs 1."""

    name = "maze"
    usual_length = 30

    size: int = Field(ge=2, le=100, description="Number of rows, and of columns.")
    blocked: tuple[tuple[int, int], ...] = Field(
        description="Obstacle cells as [row, column]. Row 0 is the south, and column 0 the west."
    )

    @model_validator(mode="after")
    def _check_blocked(self) -> Self:
        last = self.size - 1
        for cell in self.blocked:
            if min(cell) < 0 or max(cell) > last:
                raise ValueError(f"the blocked cell {list(cell)} is outside: rows and columns run from 0 to {last}")
            if cell in ((0, 0), (last, last)):
                raise ValueError(f"the blocked cell {list(cell)} is the {'goal' if any(cell) else 'start'}")
        transitions, visited, frontier = self.compute_transitions().tolist(), {START}, {START}
        while frontier := {neighbor for cell in frontier for neighbor in transitions[cell]} - visited:
            visited |= frontier
        if len(transitions) - 1 not in visited:
            raise ValueError("the blocked cells leave no way from the start to the goal")
        return self

    def compute_transitions(self) -> np.ndarray:
        """Return the next cell for each `[cell, action]`. A move into the edge or a blocked cell has no effect."""
        indices = {cell: index for index, cell in enumerate(product(range(self.size), repeat=2))}
        free_indices = {cell: indices[cell] for cell in indices.keys() - set(self.blocked)}
        transitions = [
            [free_indices.get((row + north, column + east), index) for north, east in MOVES]
            for (row, column), index in indices.items()
        ]
        return np.array(transitions, np.int32)

    def problem(self, learner: Learner) -> Problem:
        return create_box_problem(("row", "column"), (0, 0), (self.size - 1,) * 2, len(MOVES), learner.squash_inputs)

    def compute_observations(self, problem: Problem) -> np.ndarray:
        """Return the learner's inputs in each cell, `[input, row, column]`."""
        return np.array(np.meshgrid(*np.linspace(problem.low, problem.high, self.size).T, indexing="ij"), np.float32)

    def play(self, episodes: Episodes) -> list[Arrays]:
        observations = self.compute_observations(episodes.batch.problem).reshape(2, -1)
        return episodes.play(MazeWorld(zeros(LANES, np.int32), self.compute_transitions().ravel(), observations))

    def compute_extras(self, batch: Batch) -> list[Arrays]:
        """Return `blocked` and `greedy_action`, both `[row, column]`, for each seed whose agent has action values."""
        blocked = np.zeros((self.size, self.size), bool)
        for cell in self.blocked:
            blocked[cell] = True
        grids = query_action_values(batch, np.moveaxis(self.compute_observations(batch.problem), 0, -1))
        return [
            {"blocked": blocked, "greedy_action": values.argmax(axis=-1)} if values.any() else {} for values in grids
        ]

    def draw(self, states: np.ndarray) -> Scene:
        return create_maze_scene(self.size, self.blocked, states)
