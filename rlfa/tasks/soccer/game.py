"""The game loop: the same for every learner, for replays and for the environments."""

from typing import Protocol

import numpy as np

from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.streams import draw_uniform
from rlfa.simd.vectors import Vector, any_lane, convert, extract_lane, load, mask_all_lanes, store, where
from rlfa.tasks.soccer.rules import Pitch, collect_ball, kick_off, perform_action, roll_ball

# Knuth's 64-bit linear congruential generator.
MULTIPLIER, INCREMENT, HALF_WORD = np.uint64(6364136223846793005), np.uint64(1442695040888963407), np.uint64(32)


class Team(Protocol):
    """The interface of a team: a NamedTuple whose methods are kernels."""

    def select_action(self, pitch: Pitch, player: int, learning: bool) -> Vector:
        """Return the action of `player` in each lane."""

    def end_trial(self, lane: int, reward: float, terminal: bool) -> None:
        """Called for the home team in training. `reward` is 1 or −1 after a goal, and 0 at the end of the game."""


@kernel
def start_game(pitch: Pitch) -> None:
    """Reset the clock and the counters, and kick off."""
    pitch.clock = 0
    for team in range(len(pitch.goals)):
        store(pitch.goals, team, 0)
    for action in range(len(pitch.action_counts)):
        store(pitch.action_counts, action, 0)
        store(pitch.owner_action_counts, action, 0)
    kick_off(pitch, mask_all_lanes())


@kernel
def draw_lead_in(pitch: Pitch, max_steps: int) -> None:
    """Draw each lane's delay before its game, from 0 to `max_steps`.

    All lanes share one sequence of turn orders, and a delay shifts a game to another part of it. Without one, the same
    side would reach the ball first from the kick-off for every seed.
    """
    store(pitch.lead_in, convert(draw_uniform(pitch.streams) * (max_steps + 1), np.int32))


@kernel
def draw_turn_order(pitch: Pitch) -> None:
    """Shuffle the order of the players. It is the same in all lanes, so it must not depend on any seed."""
    for player in range(2 * pitch.team_size):
        pitch.order_stream = pitch.order_stream * MULTIPLIER + INCREMENT
        index = ((pitch.order_stream >> HALF_WORD) * np.uint64(player + 1)) >> HALF_WORD
        pitch.order[player] = pitch.order[index]
        pitch.order[index] = player


@kernel
def increment_counter(counters: np.ndarray, row: int, mask: Vector) -> None:
    store(counters, row, load(counters, row) + where(mask, 1, 0))


@kernel
def count_actions(counters: np.ndarray, action: Vector, mask: Vector) -> None:
    for action_index in range(len(counters)):
        increment_counter(counters, action_index, mask & (action == action_index))


@kernel
def play_steps(pitch: Pitch, home: Team, away: Team, steps: int, learning: bool) -> None:
    """Advance the game. A trial ends with each goal, and with the game.

    Args:
        pitch: The state, which is updated in place.
        home: The team that attacks the east goal.
        away: The other team, which never learns.
        steps: The number of time steps.
        learning: Whether the home team learns.
    """
    for _ in range(steps):
        lead_in = load(pitch.lead_in)
        in_play = (lead_in <= pitch.clock) & (pitch.clock < lead_in + pitch.steps)
        draw_turn_order(pitch)
        for index in range(2 * pitch.team_size):
            player = pitch.order[index]
            collect_ball(pitch, player)
            if player < pitch.team_size:
                action = home.select_action(pitch, player, learning)
                count_actions(pitch.action_counts, action, in_play)
                if not learning:
                    count_actions(pitch.owner_action_counts, action, in_play & (load(pitch.owner) == player))
            else:
                action = away.select_action(pitch, player, False)
            perform_action(pitch, player, action)
            collect_ball(pitch, player)

        goal = roll_ball(pitch)
        pitch.clock += 1
        trial_ends = (goal != 0) | (pitch.clock == pitch.steps)
        kicks_off = (goal != 0) | (pitch.clock == lead_in)
        if any_lane(trial_ends | kicks_off):
            increment_counter(pitch.goals, 0, in_play & (goal > 0))
            increment_counter(pitch.goals, 1, in_play & (goal < 0))
            for lane in range(LANES):
                if learning and extract_lane(trial_ends, lane):
                    home.end_trial(lane, float(extract_lane(goal, lane)), extract_lane(goal, lane) != 0)
            kick_off(pitch, kicks_off)
