"""A home player's observation (Wiering, 7.4.2): 14 basic inputs and, if extended, the other players' positions."""

import math

import numpy as np

from rlfa.interface import Problem
from rlfa.simd.kernel import kernel
from rlfa.simd.maths import atan2, exp
from rlfa.simd.vectors import Vector, fma, load, sqrt, store, where
from rlfa.tasks.soccer.rules import (
    ACTIONS,
    CENTRE_Y,
    EAST_GOAL_X,
    LENGTH,
    NO_PLAYER,
    SHOT_SPEED,
    WEST_GOAL_X,
    Pitch,
    compute_squared_length,
)

FLAGS = ("has_ball", "mate_has_ball", "opponent_has_ball")
LANDMARKS = ("goal", "own_goal", "ball", "ball_to_goal", "ball_to_own_goal")
BALL_SPEED_INDEX = len(FLAGS) + 2 * len(LANDMARKS)
BASIC_INPUT_COUNT = BALL_SPEED_INDEX + 1
MAX_DISTANCE = 4.5


def create_problem(team_size: int, extended: bool, squashed: bool) -> Problem:
    """Return the names and ranges of the inputs.

    Args:
        team_size: The number of players in each team.
        extended: Whether to add the distance and angle of each other player.
        squashed: Whether distances and angles are scaled into [0, 1], as by `squash_pair`.
    """
    distance = ((5 - MAX_DISTANCE) / 5, 1, False) if squashed else (0, MAX_DISTANCE, False)
    angle = (0, 1, False) if squashed else (-math.pi, math.pi, True)

    def get_polar_ranges(*targets: str) -> dict[str, tuple[float, float, bool]]:
        return {
            f"{target}_{name}": bounds
            for target in targets
            for name, bounds in (("distance", distance), ("angle", angle))
        }

    ranges = {
        **dict.fromkeys(FLAGS, (-1, 1, False)),
        **get_polar_ranges(*LANDMARKS),
        "ball_speed": (0, SHOT_SPEED, False),
    }
    if extended:
        ranges |= get_polar_ranges(*(f"mate_{rank}" for rank in range(1, team_size)))
        ranges |= get_polar_ranges(*(f"opponent_{rank}" for rank in range(1, team_size + 1)))
    low, high, circular = map(np.array, zip(*ranges.values(), strict=True))
    return Problem(
        tuple(ranges),
        low,
        high,
        circular,
        len(ACTIONS),
        team_size,
        outlasts_time_limit=False,
        has_games=True,
        value_counts={name: 2 if name in FLAGS else math.inf for name in ranges},
    )


@kernel
def compute_polar(viewer: tuple[Vector, ...], x: Vector, y: Vector, squashed: bool) -> tuple[Vector, Vector]:
    """Return the distance and angle of (x, y) from `viewer`, which is (x, y, heading x, heading y)."""
    from_x, from_y, heading_x, heading_y = viewer
    x, y = x - from_x, y - from_y
    distance = sqrt(compute_squared_length(x, y))
    angle = atan2(heading_x * y - heading_y * x, fma(heading_x, x, heading_y * y))
    return squash_pair(distance, angle) if squashed else (distance, angle)


@kernel
def squash_pair(distance: Vector, angle: Vector) -> tuple[Vector, Vector]:
    """Scale a distance and an angle into [0, 1]. Both are 1 for a target at the viewer and straight ahead."""
    return fma(distance, -1 / 5, 1.0), exp(-20 * angle * angle)


@kernel
def squash_observations(observations: np.ndarray) -> None:
    """Squash `observations[block, input, lane]` in place, exactly as `compute_inputs` would have."""
    for block in range(len(observations)):
        inputs = observations[block]
        for pair in range(len(FLAGS), len(inputs) - 1, 2):
            index = pair if pair < BALL_SPEED_INDEX else pair + 1
            store_pair(inputs, index, squash_pair(load(inputs, index), load(inputs, index + 1)))


@kernel
def store_pair(inputs: np.ndarray, index: int, pair: tuple[Vector, Vector]) -> None:
    store(inputs, index, pair[0])
    store(inputs, index + 1, pair[1])


@kernel
def insert_by_distance(inputs: np.ndarray, first: int, end: int, pair: tuple[Vector, Vector], squashed: bool) -> None:
    """Insert `pair` (distance, angle) into the pairs in `inputs[first:end]`, which are sorted nearest first."""
    distance, angle = pair
    for index in range(first, end, 2):
        old_distance, old_angle = load(inputs, index), load(inputs, index + 1)
        nearer = distance > old_distance if squashed else distance < old_distance
        store_pair(inputs, index, (where(nearer, distance, old_distance), where(nearer, angle, old_angle)))
        distance, angle = where(nearer, old_distance, distance), where(nearer, old_angle, angle)
    store_pair(inputs, end, (distance, angle))


@kernel
def compute_inputs(pitch: Pitch, player: int, inputs: np.ndarray, squashed: bool) -> None:
    """Fill `inputs[input, lane]` with the observation of `player`. Its length selects basic or extended inputs."""
    team_size, owner = pitch.team_size, load(pitch.owner)
    store(inputs, 0, where(owner == player, 1.0, -1.0))
    store(inputs, 1, where((owner != NO_PLAYER) & (owner < team_size) & (owner != player), 1.0, -1.0))
    store(inputs, 2, where(owner >= team_size, 1.0, -1.0))

    viewer = load(pitch.x, player), load(pitch.y, player), load(pitch.heading_x, player), load(pitch.heading_y, player)
    has_heading = (load(pitch.ball_speed) > 0) | pitch.resting_ball_has_heading
    heading = where(has_heading, load(pitch.ball_heading_x), 0.0), where(has_heading, load(pitch.ball_heading_y), 0.0)
    ball = load(pitch.ball_x), load(pitch.ball_y), heading[0], heading[1]
    store_pair(inputs, 3, compute_polar(viewer, EAST_GOAL_X, CENTRE_Y, squashed))
    store_pair(inputs, 5, compute_polar(viewer, WEST_GOAL_X, CENTRE_Y, squashed))
    store_pair(inputs, 7, compute_polar(viewer, ball[0], ball[1], squashed))
    store_pair(inputs, 9, compute_polar(ball, EAST_GOAL_X, CENTRE_Y, squashed))
    store_pair(inputs, 11, compute_polar(ball, WEST_GOAL_X, CENTRE_Y, squashed))
    store(inputs, BALL_SPEED_INDEX, load(pitch.ball_speed))

    if len(inputs) > BASIC_INPUT_COUNT:
        first = end = BASIC_INPUT_COUNT
        for other in range(2 * team_size):
            if other == team_size:
                first = end
            if other != player:
                pair = compute_polar(viewer, load(pitch.x, other), load(pitch.y, other), squashed)
                insert_by_distance(inputs, first, end, pair, squashed)
                end += 2


@kernel
def mirror_pitch(pitch: Pitch, mirrored: Pitch) -> None:
    """Fill `mirrored` with the away team's view of `pitch`, in which it is the home team and plays east."""
    team_size, owner = pitch.team_size, load(pitch.owner)
    for player in range(2 * team_size):
        mirrored_player = (player + team_size) % (2 * team_size)
        store(mirrored.x, mirrored_player, LENGTH - load(pitch.x, player))
        store(mirrored.y, mirrored_player, load(pitch.y, player))
        store(mirrored.heading_x, mirrored_player, -load(pitch.heading_x, player))
        store(mirrored.heading_y, mirrored_player, load(pitch.heading_y, player))
    store(mirrored.ball_x, LENGTH - load(pitch.ball_x))
    store(mirrored.ball_y, load(pitch.ball_y))
    store(mirrored.ball_heading_x, -load(pitch.ball_heading_x))
    store(mirrored.ball_heading_y, load(pitch.ball_heading_y))
    store(mirrored.ball_speed, load(pitch.ball_speed))
    store(
        mirrored.owner,
        where(owner == NO_PLAYER, NO_PLAYER, where(owner < team_size, owner + team_size, owner - team_size)),
    )
