"""The maze as a `World`: a lookup in a transition table, with a reward of −1 per step."""

from typing import NamedTuple

import numpy as np

from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, broadcast, gather, load, store, where

MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1))  # north, east, south and west, as (row, column); row 0 is the south
START = 0  # cells are indexed in row-major order, so the goal is the last


class MazeWorld(NamedTuple):
    """Each lane's position in the same maze."""

    cell: np.ndarray  # [lane]
    transitions: np.ndarray  # [cell × action]: the next cell
    observations: np.ndarray  # [input, cell]

    @kernel
    def reset(self, streams: np.ndarray, mask: Vector) -> None:
        store(self.cell, where(mask, START, load(self.cell)))

    @kernel
    def observe(self, inputs: np.ndarray) -> None:
        for i in range(len(inputs)):
            store(inputs, i, gather(self.observations[i], load(self.cell)))

    @kernel
    def step(self, actions: Vector, mask: Vector) -> tuple[Vector, Vector, Vector]:
        cell = gather(self.transitions, load(self.cell) * len(MOVES) + actions)
        store(self.cell, cell)
        return broadcast(-1.0), cell == self.observations.shape[1] - 1, mask & False
