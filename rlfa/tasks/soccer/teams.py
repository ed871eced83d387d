"""The implementations of `Team`: scripted, or controlled by an agent."""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Agent, Arrays, Turn
from rlfa.simd.kernel import kernel
from rlfa.simd.streams import draw_uniform
from rlfa.simd.vectors import Vector, broadcast, convert, load, minimum, store, where
from rlfa.tasks.soccer.inputs import compute_inputs, mirror_pitch
from rlfa.tasks.soccer.rules import (
    ACTION_COUNT,
    GO_FORWARD,
    SHOOT,
    STAND,
    TURN_TO_BALL,
    TURN_TO_GOAL,
    Pitch,
    compute_target_offset,
)


class ScriptedTeam(NamedTuple):
    """Opponent(p) of Wiering, 7.4.4: p = 1 is BRO and p = 0 is GO. A team that does not act is NO.

    Kick-and-run is a flag here, not a class, so that all scripted matches share one compiled game loop.
    """

    random_share: float
    acts: bool = True
    kicks_and_runs: bool = False

    @kernel
    def select_action(self, pitch: Pitch, player: int, learning: bool) -> Vector:
        if not self.acts:
            return broadcast(STAND)
        if self.kicks_and_runs:
            return where(load(pitch.owner) == player, SHOOT, GO_FORWARD)
        sample = draw_uniform(pitch.streams)
        is_random = sample < self.random_share
        random_action = convert(minimum(sample * (ACTION_COUNT / self.random_share), ACTION_COUNT - 1), np.int32)
        return (
            where(is_random, random_action, select_good_action(pitch, player))
            if self.random_share < 1
            else random_action
        )

    @kernel
    def end_trial(self, lane: int, reward: float, terminal: bool) -> None:
        pass

    def policy(self, lane: int) -> Arrays:
        return {}


@kernel
def select_good_action(pitch: Pitch, player: int) -> Vector:
    """Return GO's action: run to the ball or, with it, shoot at the goal. Turn first unless facing the target."""
    owns = load(pitch.owner) == player
    x, y = compute_target_offset(pitch, player, ~owns)
    heading_x, heading_y = load(pitch.heading_x, player), load(pitch.heading_y, player)
    faces = abs(x * heading_y - y * heading_x) <= pitch.aim_tolerance * (x * heading_x + y * heading_y)
    return where(owns, where(faces, SHOOT, TURN_TO_GOAL), where(faces, GO_FORWARD, TURN_TO_BALL))


class LearningTeam(NamedTuple):
    """A home team whose players' actions come from `agent`."""

    agent: Agent
    turn: Turn
    squashed: bool

    @kernel
    def select_action(self, pitch: Pitch, player: int, learning: bool) -> Vector:
        store(self.turn.chance, draw_uniform(pitch.streams))
        return self.query_agent(pitch, player, learning)

    @kernel
    def query_agent(self, pitch: Pitch, player: int, learning: bool) -> Vector:
        compute_inputs(pitch, player, self.turn.inputs, self.squashed)
        self.agent.act(self.turn, player, learning)
        return load(self.turn.actions)

    @kernel
    def end_trial(self, lane: int, reward: float, terminal: bool) -> None:
        if self.turn.active[lane]:
            self.agent.end_trial(self.turn, lane, reward, terminal)


class AwayTeam(NamedTuple):
    """An away team controlled by an agent. The agent learned to play east, so it observes a mirrored pitch."""

    team: LearningTeam
    mirror: np.ndarray  # one record of PITCH

    @kernel
    def select_action(self, pitch: Pitch, player: int, learning: bool) -> Vector:
        mirror_pitch(pitch, self.mirror[0])
        store(self.team.turn.chance, draw_uniform(pitch.streams))
        return self.team.query_agent(self.mirror[0], player - pitch.team_size, False)

    @kernel
    def end_trial(self, lane: int, reward: float, terminal: bool) -> None:
        pass
