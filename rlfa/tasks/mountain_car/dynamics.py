"""The car (Chizhov, section 3): v ← bound[v + 0.001 a − 0.0025 cos 3x], then x ← bound[x + v]."""

from typing import NamedTuple

import numpy as np

from rlfa.simd.kernel import kernel
from rlfa.simd.maths import clip, cos
from rlfa.simd.streams import draw_uniform_masked
from rlfa.simd.vectors import Vector, any_lane, broadcast, convert, fma, load, store, where

ACTIONS = ("reverse", "coast", "forward")
WALL, GOAL, MAX_SPEED = -1.2, 0.5, 0.07
THROTTLE, GRAVITY = 0.001, 0.0025
LOW, HIGH = (WALL, -MAX_SPEED), (GOAL, MAX_SPEED)
STARTS = {"valley": ((-0.6, -0.4), (0.0, 0.0)), "anywhere": tuple(zip(LOW, HIGH, strict=True))}
POSITION, VELOCITY = range(2)


class Car(NamedTuple):
    """Mountain Car as a `World`, with a reward of −1 per step."""

    state: np.ndarray  # [position and velocity, lane]
    start: tuple[tuple[float, float], ...]  # the (low, high) of the initial position and velocity
    is_squashed: bool  # whether the inputs are scaled to [−1, 1]

    @kernel
    def reset(self, streams: np.ndarray, mask: Vector) -> None:
        if any_lane(mask):
            for i, (low, high) in enumerate(self.start):
                sample = fma(draw_uniform_masked(streams, mask), high - low, low)
                store(self.state, i, where(mask, sample, load(self.state, i)))

    @kernel
    def observe(self, inputs: np.ndarray) -> None:
        for i in range(len(LOW)):
            value = load(self.state, i)
            store(inputs, i, (value - LOW[i]) * (2 / (HIGH[i] - LOW[i])) - 1 if self.is_squashed else value)

    @kernel
    def step(self, actions: Vector, mask: Vector) -> tuple[Vector, Vector, Vector]:
        position, velocity = load(self.state, POSITION), load(self.state, VELOCITY)
        acceleration = THROTTLE * convert(actions - 1, np.float32) - GRAVITY * cos(3 * position)
        velocity = clip(velocity + acceleration, -MAX_SPEED, MAX_SPEED)
        position = clip(position + velocity, WALL, GOAL)
        store(self.state, POSITION, position)
        store(self.state, VELOCITY, where(position == WALL, 0.0, velocity))
        return broadcast(-1.0), position == GOAL, mask & False
