"""Hand-built pitches, under one fixed interpretation of the rules, whose players take given actions."""

from typing import NamedTuple

import numpy as np

from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.streams import StreamPurpose
from rlfa.simd.vectors import load
from rlfa.tasks.soccer.game import play_steps, start_game
from tests.science.harness import make_soccer_task

FORMATION = [(0.4, 1), (0.8, 0.6), (0.8, 1.4), *((x, y) for x in (1.2, 1.8) for y in (0.4, 0.8, 1.2, 1.6))]
RULE_SETTINGS = {"collide_at": 0.025, "collect_at": 0.025, "aim_tolerance": 0.001, "formation": FORMATION}
RULE_SETTINGS |= {"resting_ball_has_heading": True}


def create_task(**settings):
    return make_soccer_task(**RULE_SETTINGS | settings)


class FixedActionTeam(NamedTuple):
    actions: np.ndarray  # [player, lane]
    rewards: np.ndarray  # [lane]: of the last trial to end

    @kernel
    def select_action(self, pitch, player, learning):
        return load(self.actions, player)

    @kernel
    def end_trial(self, lane, reward, terminal):
        self.rewards[lane] = reward


def create_pitch(team_size=1, **settings):
    pitch = create_task(team_size=team_size, **settings).create_pitch(range(LANES), StreamPurpose.TRAINING)
    start_game(pitch)
    return pitch


def set_player(pitch, player, x, y, heading=(1, 0), ball=False):
    pitch["x"][player], pitch["y"][player] = x, y
    pitch["heading_x"][player], pitch["heading_y"][player] = heading
    if ball:
        pitch["owner"], pitch["ball_x"], pitch["ball_y"] = player, x, y


def set_ball(pitch, x, y, heading=(1, 0), speed=0.0):
    pitch["ball_x"], pitch["ball_y"], pitch["ball_speed"] = x, y, speed
    pitch["ball_heading_x"], pitch["ball_heading_y"] = heading


def play_actions(pitch, *actions, steps=1):
    """One action for each player. Returns each lane's last reward, or NaN where no trial ended."""
    action_table = np.array([np.broadcast_to(action, LANES) for action in actions], np.int32)
    team = FixedActionTeam(action_table, np.full(LANES, np.nan))
    play_steps(pitch, team, team, steps, True)
    return team.rewards
