"""The scene of the maze: a square for each free cell."""

from collections.abc import Collection
from itertools import product

import numpy as np

from rlfa.scenes import GROUND, RIVAL, Scene, disc, rectangle

HALF_SIDE = 0.47  # below 0.5, to leave a gap between cells


def create_maze_scene(size: int, blocked: Collection[tuple[int, int]], positions: np.ndarray) -> Scene:
    """Return the scene of an episode with the agent at `positions[frame, row and column]`."""
    goal = size - 1, size - 1
    squares = [
        rectangle(
            column - HALF_SIDE,
            row - HALF_SIDE,
            column + HALF_SIDE,
            row + HALF_SIDE,
            RIVAL if (row, column) == goal else GROUND,
        )
        for row, column in sorted(set(product(range(size), repeat=2)) - set(blocked))
    ]
    view = -0.7, -0.7, size - 0.3, size - 0.5
    return Scene(view, squares, [disc(positions[:, ::-1], 0.3)], frames_per_second=size)
