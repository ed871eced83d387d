"""The kernels behind `Pitches`. They are apart from it so that their cache key does not cover the training code.

`blocks` is an array of `PITCH` records, each of which holds `LANES` pitches.
"""

from typing import NamedTuple

import numpy as np

from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, extract_lane, load
from rlfa.tasks.soccer.game import Team, play_steps, start_game
from rlfa.tasks.soccer.inputs import compute_inputs, mirror_pitch
from rlfa.tasks.soccer.rules import ACTION_COUNT, Pitch


class ControlledTeam(NamedTuple):
    """Plays both sides: the first `len(actions)` players take the caller's actions, and `opponent` moves the rest."""

    actions: np.ndarray  # [player, lane]
    opponent: Team

    @kernel
    def select_action(self, pitch: Pitch, player: int, learning: bool) -> Vector:
        if player < len(self.actions):
            return load(self.actions, player)
        return self.opponent.select_action(pitch, player, False)

    @kernel
    def end_trial(self, lane: int, reward: float, terminal: bool) -> None:
        pass


@kernel
def start_games(blocks: np.ndarray) -> None:
    for pitch in blocks:
        start_game(pitch)


@kernel
def step_and_observe(
    blocks: np.ndarray,
    team: ControlledTeam,
    actions: np.ndarray,
    rewards: np.ndarray,
    observations: np.ndarray,
    scratch: tuple,
) -> int:
    """Play one time step with `actions[pitch, player]`, and fill `rewards` and `observations`.

    Returns:
        The number of goals.
    """
    for row in range(len(actions)):  # validate first, so that an invalid action changes no state
        for player in range(actions.shape[1]):
            if not 0 <= actions[row, player] < ACTION_COUNT:
                raise ValueError("an action must be 0, 1, 2 or 3")
    goal_count = 0
    for block in range(len(blocks)):
        pitch, offset = blocks[block], block * LANES
        lane_count = min(LANES, len(actions) - offset)
        for lane in range(lane_count):
            for player in range(actions.shape[1]):
                team.actions[player, lane] = actions[offset + lane, player]
        previous_difference = compute_goal_difference(pitch)
        play_steps(pitch, team, team, 1, False)
        for lane in range(lane_count):
            rewards[offset + lane] = extract_lane(compute_goal_difference(pitch) - previous_difference, lane)
            goal_count += rewards[offset + lane] != 0
    compute_observations(blocks, observations, scratch[0], scratch[1], scratch[2])
    return goal_count


@kernel
def compute_goal_difference(pitch: Pitch) -> Vector:
    return load(pitch.goals, 0) - load(pitch.goals, 1)


@kernel
def compute_observations(
    blocks: np.ndarray, observations: np.ndarray, mirror: np.ndarray, inputs: np.ndarray, squashed: bool
) -> None:
    """Fill `observations[pitch, player, input]`. `mirror` (one `PITCH` record) and `inputs` are scratch buffers."""
    for block in range(len(blocks)):
        view, offset = blocks[block], block * LANES
        for player in range(observations.shape[1]):
            if player == view.team_size:
                view = mirror[0]
                mirror_pitch(blocks[block], view)
            compute_inputs(view, player % view.team_size, inputs, squashed)
            for lane in range(min(LANES, len(observations) - offset)):
                for i in range(len(inputs)):
                    observations[offset + lane, player, i] = inputs[i, lane]
