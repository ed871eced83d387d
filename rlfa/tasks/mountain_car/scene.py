"""The scene of Mountain Car. The height of the hill is proportional to sin 3x, as the gravity term implies."""

import numpy as np
from numpy.typing import ArrayLike

from rlfa.scenes import RIVAL, WHITE, Scene, disc, line, polygon
from rlfa.tasks.mountain_car.dynamics import GOAL, WALL

VIEW = LEFT, BOTTOM, RIGHT, _ = WALL - 0.07, -0.42, GOAL + 0.07, 0.5
CAR_RADIUS = 0.027


def _compute_surface_points(position: ArrayLike) -> np.ndarray:
    return np.stack([position, 0.33 * np.sin(3 * np.array(position))], axis=-1)


SLOPE, FLAG = _compute_surface_points(np.linspace(LEFT, RIGHT, 90)), _compute_surface_points(GOAL)
HILL = (
    polygon([(LEFT, BOTTOM), *SLOPE, (RIGHT, BOTTOM)]),
    line(SLOPE, 0.005),
    polygon(np.add(FLAG, [(0, 0.1), (-0.055, 0.08), (0, 0.06)]), RIVAL),
    line(np.add(FLAG, [(0, 0), (0, 0.1)]), 0.005, WHITE),
)


def create_car_scene(positions: ArrayLike) -> Scene:
    """Return the scene of an episode with the car at `positions[frame]`."""
    return Scene(VIEW, HILL, [disc(np.add(_compute_surface_points(positions), (0, CAR_RADIUS)), CAR_RADIUS)])
