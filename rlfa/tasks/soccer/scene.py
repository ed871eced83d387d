"""Scenes of the pitch, built from the constants of the rules. Players and ball are drawn larger than they are."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rlfa.scenes import AGENT, RIVAL, WHITE, Scene, disc, line, rectangle, text
from rlfa.tasks.soccer.rules import CENTRE_Y, GOAL_WIDTH, LENGTH, WIDTH, Pitch

PLAYER_RADIUS, BALL_RADIUS, GOAL_DEPTH, LINE_WIDTH = 0.04, 0.025, 0.1, 0.006
POSTS = SOUTH_POST, NORTH_POST = CENTRE_Y - GOAL_WIDTH / 2, CENTRE_Y + GOAL_WIDTH / 2
STEPS_PER_SECOND = 60
GOAL_FRAMES = 24  # the length of the pause that shows the ball in the goal

VIEW = (-0.15, -0.1, LENGTH + 0.15, WIDTH + 0.05)
FIELD = (
    rectangle(0, 0, LENGTH, WIDTH),
    line([(LENGTH / 2, 0), (LENGTH / 2, WIDTH)], LINE_WIDTH),
    line([(0, 0), (LENGTH, 0), (LENGTH, WIDTH), (0, WIDTH), (0, 0)], LINE_WIDTH),
    *(
        line([(x, SOUTH_POST), (back, SOUTH_POST), (back, NORTH_POST), (x, NORTH_POST)], 3 * LINE_WIDTH, colour)
        for x, back, colour in ((0, -GOAL_DEPTH, AGENT), (LENGTH, LENGTH + GOAL_DEPTH, RIVAL))
    ),
)

# `[player, x y and heading in degrees]`, the ball's `[x and y]`, and the goals of each `[team]`
Snapshot = tuple[np.ndarray, np.ndarray, np.ndarray]


def take_snapshot(pitch: Pitch, lane: int = 0) -> Snapshot:
    """Copy the players, the ball and the score of one lane."""
    x, y, heading_x, heading_y = (
        pitch[name][: 2 * pitch["team_size"], lane] for name in ("x", "y", "heading_x", "heading_y")
    )
    players = np.array([x, y, np.degrees(np.arctan2(heading_y, heading_x))]).T
    return players, np.array([pitch["ball_x"][lane], pitch["ball_y"][lane]]), pitch["goals"][:, lane].copy()


def create_game_scene(players: ArrayLike, ball: ArrayLike, score: ArrayLike, rival: str = "") -> Scene:
    """Animate a game.

    Args:
        players: `[step, player, x y and heading in degrees]`.
        ball: `[step, x and y]`.
        score: `[step, team]`.
        rival: The name of the away team.
    """
    players, ball, score = _insert_goal_frames(np.array(players), np.array(ball, float), np.array(score))
    team_size = players.shape[1] // 2
    discs = [
        disc(track[:, :2], PLAYER_RADIUS, AGENT if player < team_size else RIVAL, track[:, 2])
        for player, track in enumerate(players.swapaxes(0, 1))
    ]
    captions = [f"{home} : {away}" for home, away in score.tolist()]
    moving = [*discs, disc(ball, BALL_RADIUS, WHITE)]
    return Scene(VIEW, FIELD, moving, captions, rival=rival, frames_per_second=STEPS_PER_SECOND)


def describe_clip(score: ArrayLike, game_steps: int, game_count: int, total: Sequence[int]) -> str:
    """Return the caption of a replay.

    Args:
        score: The goals in the clip, `[step, team]`.
        game_steps: The number of time steps in a full game.
        game_count: The number of games in the test phase that the clip begins.
        total: The goals of each team in that test phase.
    """
    step_count, (home, away) = len(np.array(score)) - 1, np.array(score)[-1]
    clip = "A test game ends" if step_count == game_steps else f"The first {step_count:,} steps of a test game end"
    if game_count == 1 and step_count == game_steps:
        return f"{clip} {home}–{away}."
    total_label = "The whole game ends" if game_count == 1 else f"All {game_count} games of its test phase total"
    return f"{clip} {home}–{away}. {total_label} {total[0]}–{total[1]}."


def describe_opponent(opponent: float | str | None) -> str:
    """Return the display name of a value of `task.opponent`."""
    if isinstance(opponent, str):
        return opponent
    return {None: "NO", 0.0: "GO", 1.0: "BRO"}.get(opponent) or f"Opponent({opponent:g})"


def create_kick_off_scene(formation: Sequence[Sequence[float]]) -> Scene:
    """Draw Figure 7.5: both teams at their numbered kick-off positions."""
    markers = [
        (position, str(number), colour)
        for number, (x, y) in enumerate(formation, start=1)
        for position, colour in (((x, y), AGENT), ((LENGTH - x, y), RIVAL))
    ]
    discs = [disc(position, 1.25 * PLAYER_RADIUS, colour) for position, _, colour in markers]
    numbers = [text(position, number, 1.6 * PLAYER_RADIUS) for position, number, _ in markers]
    return Scene(VIEW, [*FIELD, *discs, *numbers, disc((LENGTH / 2, CENTRE_Y), BALL_RADIUS, WHITE)])


def _insert_goal_frames(players: np.ndarray, ball: np.ndarray, score: np.ndarray) -> Snapshot:
    """Repeat the step before each goal with the ball in the net, as the rules kick off in the step of the goal."""
    (goal_steps,) = np.nonzero(np.diff(score.sum(axis=1)))
    scored_at_east = score[goal_steps + 1, 0] > score[goal_steps, 0]
    x = np.where(scored_at_east, LENGTH + GOAL_DEPTH / 2, -GOAL_DEPTH / 2)
    y = np.clip(
        2 * ball[goal_steps, 1] - ball[np.maximum(goal_steps - 1, 0), 1], *np.add(POSTS, (BALL_RADIUS, -BALL_RADIUS))
    )

    def insert_frames(frames: np.ndarray, at_goals: np.ndarray) -> np.ndarray:
        return np.insert(
            frames, np.repeat(goal_steps + 1, GOAL_FRAMES), np.repeat(at_goals, GOAL_FRAMES, axis=0), axis=0
        )

    return (
        insert_frames(players, players[goal_steps]),
        insert_frames(ball, np.column_stack([x, y])),
        insert_frames(score, score[goal_steps + 1]),
    )
