"""Why CMAC models, as published, do not retain the kick-and-run policy. docs/cmac-models.md cites these tests."""

from typing import NamedTuple

import pytest

from rlfa.simd.kernel import kernel
from rlfa.simd.streams import StreamPurpose
from rlfa.simd.vectors import load, store, where
from rlfa.tasks.soccer.game import play_steps, start_game
from rlfa.tasks.soccer.match_setup import create_team
from rlfa.tasks.soccer.rules import GO_FORWARD, SHOOT
from rlfa.tasks.soccer.teams import LearningTeam
from rlfa.tasks.soccer.training import Training
from tests.science.harness import AgentDriver, make_box_problem, make_learner, make_soccer_task

WITHOUT_BALL, WITH_BALL = [0], [1]


def test_one_dribble_reduces_the_advantage_of_shooting_to_two_percent():
    """A model with only the filter on `has_ball`."""
    model = make_learner("cmac_model", filters=1, cells=2, optimism=0, accuracy=1e-7, p_max=(0, 0))
    driver = AgentDriver(model, make_box_problem(1))

    def measure_advantage(dribble_count):
        for _ in range(20):
            driver.act(WITHOUT_BALL, GO_FORWARD)
        for action in [GO_FORWARD] * dribble_count + [SHOOT]:
            driver.act(WITH_BALL, action)
        driver.act(WITHOUT_BALL, GO_FORWARD)
        driver.end(1)
        values = driver.values(WITH_BALL)
        return (values[SHOOT] - values[GO_FORWARD]) / values[SHOOT]

    assert measure_advantage(dribble_count=0) == 1
    assert measure_advantage(dribble_count=1) == pytest.approx(1 - 0.98, abs=1e-4)


class Demonstration(NamedTuple):
    """Plays kick-and-run, while the model learns from those actions in place of its own."""

    team: LearningTeam

    @kernel
    def select_action(self, pitch, player, learning):
        self.team.select_action(pitch, player, learning)
        action = where(load(pitch.owner) == player, SHOOT, GO_FORWARD)
        store(self.team.agent.previous.action, player, action)
        return action

    @kernel
    def end_trial(self, lane, reward, terminal):
        self.team.end_trial(lane, reward, terminal)


@pytest.mark.slow
@pytest.mark.parametrize("team_size", [1, 3])
@pytest.mark.parametrize("optimism", [0, 1.96])
def test_a_greedy_model_does_not_retain_a_demonstrated_policy(team_size, optimism):
    """Ten demonstration games, then ten training games, then ten test games."""
    task = make_soccer_task(
        team_size=team_size, opponent=0.75, inputs="extended", games=10, test_every=10, test_games=10
    )
    batch = task.create_batch(make_learner("cmac_model", p_max=(1, 1), optimism=optimism), range(16))
    pitch, demonstrated_goals = task.create_pitch(batch.seeds, StreamPurpose.TRAINING, 1), 0
    for _ in range(10):
        start_game(pitch)
        play_steps(pitch, Demonstration(create_team(batch)), task.create_opposition().team, task.steps, True)
        demonstrated_goals += pitch["goals"][0].mean()
    *_, after = Training(task, batch).train_and_test()
    assert demonstrated_goals > 30 * team_size
    assert after["goals_for"].mean() < demonstrated_goals / 4
