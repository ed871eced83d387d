"""The rules of the game (Wiering, 7.4.2), played on `LANES` pitches at once.

Players `0 .. team_size - 1` are the home team, which attacks the east goal. A `mask` selects the lanes to change.
"""

import math
from typing import Any

import numpy as np

from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.maths import clip, cos, sin
from rlfa.simd.streams import draw_uniform_masked
from rlfa.simd.vectors import Vector, any_lane, broadcast, fma, load, sqrt, store, where

ACTIONS = ("go_forward", "turn_to_ball", "turn_to_goal", "shoot")
ACTION_COUNT = len(ACTIONS)
GO_FORWARD, TURN_TO_BALL, TURN_TO_GOAL, SHOOT, STAND = range(5)

MAX_TEAM_SIZE = 11
LENGTH, WIDTH, GOAL_WIDTH = 4.0, 2.0, 0.4
CENTRE_Y = WIDTH / 2
EAST_GOAL_X, WEST_GOAL_X = LENGTH + 0.01, -0.01
WALL_GAP = 0.025  # the minimum distance between a player and a wall
RUN_STRIDE, DRIBBLE_STRIDE = 0.025, 0.8 * 0.025
SHOT_SPEED, FRICTION, BOUNCE_LOSS = 0.12, 0.005, 0.01
SHOT_NOISE = math.radians(5)
NO_PLAYER = -1
# Strides and positions are round numbers, so circles often touch exactly. Rounding error must not favour a side.
CONTACT_TOLERANCE = 5e-5

_PLAYER_SHAPE = (2 * MAX_TEAM_SIZE, LANES)
PITCH = np.dtype(
    [
        *[(name, np.float32, _PLAYER_SHAPE) for name in ("x", "y", "heading_x", "heading_y")],
        *[(name, np.float32, LANES) for name in ("ball_x", "ball_y", "ball_heading_x", "ball_heading_y", "ball_speed")],
        ("owner", np.int32, LANES),
        ("shooter", np.int32, LANES),  # has shot in this step, and cannot take the ball back in it
        ("goals", np.int32, (2, LANES)),  # of the home team and the away team, in this game
        ("action_counts", np.int32, (len(ACTIONS), LANES)),  # of the home team, in this game
        ("owner_action_counts", np.int32, (len(ACTIONS), LANES)),  # of the ball's owner only, in a test game
        ("lead_in", np.int32, LANES),  # the number of time steps before this game starts
        ("streams", np.int32, (4, LANES)),
        # The remaining fields are the same in all lanes.
        ("clock", np.int64),
        ("order", np.int64, 2 * MAX_TEAM_SIZE),
        ("order_stream", np.uint64),
        ("steps", np.int64),
        ("team_size", np.int64),
        ("formation", np.float32, (MAX_TEAM_SIZE, 2)),
        ("collide_at", np.float32),
        ("collect_at", np.float32),
        ("aim_tolerance", np.float32),
        ("resting_ball_has_heading", np.bool_),
    ],
    align=True,
)
Pitch = Any  # one record of PITCH


@kernel
def store_masked(row: np.ndarray, mask: Vector, value: Vector) -> None:
    store(row, where(mask, value, load(row)))


@kernel
def store_player_masked(rows: np.ndarray, player: int, mask: Vector, value: Vector) -> None:
    store(rows, player, where(mask, value, load(rows, player)))


@kernel
def kick_off(pitch: Pitch, mask: Vector) -> None:
    """Move the players to their formation and the ball to the centre."""
    for player in range(2 * pitch.team_size):
        is_home = player < pitch.team_size
        formation_index = player if is_home else player - pitch.team_size
        x = pitch.formation[formation_index, 0]
        store_player_masked(pitch.x, player, mask, x if is_home else LENGTH - x)
        store_player_masked(pitch.y, player, mask, pitch.formation[formation_index, 1])
        store_player_masked(pitch.heading_x, player, mask, 1.0 if is_home else -1.0)
        store_player_masked(pitch.heading_y, player, mask, 0.0)
    store_masked(pitch.ball_x, mask, LENGTH / 2)
    store_masked(pitch.ball_y, mask, CENTRE_Y)
    store_masked(pitch.ball_heading_x, mask, 0.0)
    store_masked(pitch.ball_heading_y, mask, 0.0)
    store_masked(pitch.ball_speed, mask, 0.0)
    store_masked(pitch.owner, mask, NO_PLAYER)
    store_masked(pitch.shooter, mask, NO_PLAYER)


@kernel
def get_target_goal_x(pitch: Pitch, player: int) -> float:
    return EAST_GOAL_X if player < pitch.team_size else WEST_GOAL_X


@kernel
def compute_squared_length(x: Vector, y: Vector) -> Vector:
    return fma(x, x, y * y)


@kernel
def is_within(x: Vector, y: Vector, distance: float) -> Vector:
    return compute_squared_length(x, y) < (distance + CONTACT_TOLERANCE) ** 2


@kernel
def is_in_goal_mouth(y: Vector) -> Vector:
    return abs(y - CENTRE_Y) < GOAL_WIDTH / 2


@kernel
def give_ball(pitch: Pitch, player: int, mask: Vector) -> None:
    """Make `player` the owner of the ball."""
    store_masked(pitch.owner, mask, player)
    store_masked(pitch.ball_x, mask, load(pitch.x, player))
    store_masked(pitch.ball_y, mask, load(pitch.y, player))
    store_masked(pitch.ball_speed, mask, 0.0)


@kernel
def collect_ball(pitch: Pitch, player: int) -> None:
    """Give the ball to `player` in the lanes where it is free and within `collect_at`."""
    x, y = load(pitch.x, player) - load(pitch.ball_x), load(pitch.y, player) - load(pitch.ball_y)
    is_free = (load(pitch.owner) == NO_PLAYER) & (load(pitch.shooter) != player)
    collects = is_free & is_within(x, y, pitch.collect_at)
    if any_lane(collects):
        give_ball(pitch, player, collects)


@kernel
def find_obstacle(pitch: Pitch, player: int, x: Vector, y: Vector) -> Vector:
    """Return the lowest-numbered player with which `player` would collide at (x, y), or `NO_PLAYER`."""
    obstacle = broadcast(NO_PLAYER)
    for other in range(2 * pitch.team_size - 1, -1, -1):
        collides = is_within(x - load(pitch.x, other), y - load(pitch.y, other), pitch.collide_at)
        obstacle = where(collides & (other != player), other, obstacle)
    return obstacle


@kernel
def go_forward(pitch: Pitch, player: int, mask: Vector) -> None:
    """Move `player` one stride. Walls deflect it. A collision stops it, and transfers the ball if either has it."""
    owner = load(pitch.owner)
    owns = owner == player
    stride = where(owns, DRIBBLE_STRIDE, RUN_STRIDE)
    x = fma(stride, load(pitch.heading_x, player), load(pitch.x, player))
    y = clip(fma(stride, load(pitch.heading_y, player), load(pitch.y, player)), WALL_GAP, WIDTH - WALL_GAP)
    x = where(owns & is_in_goal_mouth(y), x, clip(x, WALL_GAP, LENGTH - WALL_GAP))

    obstacle = find_obstacle(pitch, player, x, y)
    moves = mask & (obstacle == NO_PLAYER)
    store_player_masked(pitch.x, player, moves, x)
    store_player_masked(pitch.y, player, moves, y)
    store_masked(pitch.ball_x, moves & owns, x)
    store_masked(pitch.ball_y, moves & owns, y)

    tackles = mask & (obstacle != NO_PLAYER) & (owns | (obstacle == owner))
    if any_lane(tackles):
        new_owner = where(owns, obstacle, player)
        for other in range(2 * pitch.team_size):
            give_ball(pitch, other, tackles & (new_owner == other))


@kernel
def compute_target_offset(pitch: Pitch, player: int, to_ball: Vector) -> tuple[Vector, Vector]:
    """Return the vector from `player` to the ball in the lanes `to_ball`, and else to the goal that it attacks."""
    x = where(to_ball, load(pitch.ball_x), get_target_goal_x(pitch, player))
    y = where(to_ball, load(pitch.ball_y), CENTRE_Y)
    return x - load(pitch.x, player), y - load(pitch.y, player)


@kernel
def turn_player(pitch: Pitch, player: int, action: Vector) -> None:
    x, y = compute_target_offset(pitch, player, action == TURN_TO_BALL)
    distance = sqrt(compute_squared_length(x, y))
    turns = ((action == TURN_TO_BALL) | (action == TURN_TO_GOAL)) & (distance > 0)
    store_player_masked(pitch.heading_x, player, turns, x / distance)
    store_player_masked(pitch.heading_y, player, turns, y / distance)


@kernel
def shoot(pitch: Pitch, player: int, mask: Vector) -> None:
    """Shoot along the heading of `player`, after rotating that by uniform noise of up to `SHOT_NOISE`."""
    noise = (2 * draw_uniform_masked(pitch.streams, mask) - 1) * SHOT_NOISE
    along, across = cos(noise), sin(noise)
    x, y = load(pitch.heading_x, player), load(pitch.heading_y, player)
    x, y = along * x - across * y, across * x + along * y
    store_player_masked(pitch.heading_x, player, mask, x)
    store_player_masked(pitch.heading_y, player, mask, y)
    store_masked(pitch.ball_heading_x, mask, x)
    store_masked(pitch.ball_heading_y, mask, y)
    store_masked(pitch.ball_speed, mask, SHOT_SPEED)
    store_masked(pitch.owner, mask, NO_PLAYER)
    store_masked(pitch.shooter, mask, player)


@kernel
def perform_action(pitch: Pitch, player: int, action: Vector) -> None:
    """Apply each lane's `action` to `player`."""
    go_forward(pitch, player, action == GO_FORWARD)
    turn_player(pitch, player, action)
    shoots = (action == SHOOT) & (load(pitch.owner) == player)
    if any_lane(shoots):
        shoot(pitch, player, shoots)


@kernel
def roll_ball(pitch: Pitch) -> Vector:
    """Move the ball and apply friction. Return 1 where it is in the east goal, -1 in the west goal, and else 0."""
    speed, heading_x, heading_y = load(pitch.ball_speed), load(pitch.ball_heading_x), load(pitch.ball_heading_y)
    x, y = fma(speed, heading_x, load(pitch.ball_x)), fma(speed, heading_y, load(pitch.ball_y))
    hits_side = (y < 0) | (y > WIDTH)
    hits_end = ((x < 0) | (x > LENGTH)) & ~is_in_goal_mouth(y)
    x = where(hits_end, where(x < 0, 0.0, 2 * LENGTH) - x, x)
    y = where(hits_side, where(y < 0, 0.0, 2 * WIDTH) - y, y)
    speed -= where(hits_side | hits_end, FRICTION + BOUNCE_LOSS, FRICTION)
    store(pitch.ball_x, x)
    store(pitch.ball_y, y)
    store(pitch.ball_heading_x, where(hits_end, -heading_x, heading_x))
    store(pitch.ball_heading_y, where(hits_side, -heading_y, heading_y))
    store(pitch.ball_speed, where(speed < FRICTION / 2, 0.0, speed))  # rounding error must not leave a residual speed
    store(pitch.shooter, NO_PLAYER)
    return where(x > LENGTH, 1, where(x < 0, -1, 0))
