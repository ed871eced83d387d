"""NO, BRO, GO and their mixtures (Wiering, 7.4.3 and 7.4.4)."""

import numpy as np
import pytest

from rlfa.tasks.soccer.game import play_steps
from rlfa.tasks.soccer.rules import ACTIONS, GO_FORWARD, SHOOT, TURN_TO_BALL, TURN_TO_GOAL
from rlfa.tasks.soccer.training import Games
from rlfa.training import train
from tests.science.harness import make_learner, make_soccer_task
from tests.science.tasks.soccer.pitches import create_pitch, create_task, set_player


def play_scripted_teams(pitch, home, away, steps=1):
    """Returns how often the home team has taken each action, `[action, lane]`."""
    play_steps(
        pitch,
        create_task(opponent=home).create_opposition().team,
        create_task(opponent=away).create_opposition().team,
        steps,
        False,
    )
    return pitch["action_counts"]


@pytest.mark.parametrize(
    ("has_ball", "heading", "action"),
    [(False, (1, 0), GO_FORWARD), (False, (-1, 0), TURN_TO_BALL), (True, (1, 0), SHOOT), (True, (0, 1), TURN_TO_GOAL)],
)
def test_go_runs_to_the_ball_and_shoots_at_the_goal(has_ball, heading, action):
    pitch = create_pitch()
    set_player(pitch, 0, 1, 1, heading, ball=has_ball)
    assert play_scripted_teams(pitch, 0, None)[action].all()


def test_no_never_moves():
    pitch = create_pitch(3)
    before = pitch["x"].copy(), pitch["heading_x"].copy()
    assert not play_scripted_teams(pitch, None, None, 100).any()
    np.testing.assert_equal((pitch["x"], pitch["heading_x"]), before)


@pytest.mark.parametrize("probability", [0.25, 0.75, 1.0])
def test_a_mixture_acts_at_random_with_its_probability(probability):
    pitch, home, away = (
        create_pitch(),
        create_task(opponent=probability).create_opposition().team,
        create_task(opponent=None).create_opposition().team,
    )
    for _ in range(1000):
        set_player(pitch, 0, 1, 1)  # from here GO runs on
        play_steps(pitch, home, away, 1, False)
    assert pitch["action_counts"].mean(axis=1) / 1000 == pytest.approx(
        [1 - 0.75 * probability, *[probability / 4] * 3], abs=0.012
    )


@pytest.mark.parametrize(("team", "opponent", "published"), [("bro", None, 72), ("go", None, 760), ("go", 1.0, 417)])
def test_scripted_matches_come_near_the_thesis(team, opponent, published):
    task = create_task(opponent=opponent, team_size=1, games=0, test_games=20, steps=5000)
    curves = [result.curve for result in train(task, make_learner(team), range(16))]
    assert np.mean([curve["goals_for"] for curve in curves]) == pytest.approx(published, rel=0.25)
    assert np.mean([curve["goals_against"] for curve in curves]) < 1
    assert sum(curves[0][action] for action in ACTIONS) == pytest.approx(1, abs=1e-3)


def test_neither_side_has_an_advantage():
    task = create_task(opponent=0.5, team_size=3, games=0, test_games=20, steps=5000)
    curves = [result.curve for result in train(task, make_learner("bro", random_share=0.5), range(16))]
    home, away = (sum(curve[side].item() for curve in curves) for side in ("goals_for", "goals_against"))
    assert abs(home - away) < 4 * np.sqrt(home + away)


@pytest.mark.parametrize(("lead_in", "first_owners"), [(0, 1), (128, 2)])
def test_a_lead_in_lets_either_side_win_the_race_for_the_ball(lead_in, first_owners):
    task = create_task(opponent=0.0, team_size=1, games=0, test_games=1, steps=70, test_lead_in=lead_in)
    matches = [Games(task, task.create_batch(make_learner("go"), [seed])) for seed in range(12)]
    owners = [
        np.array([pitch["owner"][0] for pitch in games.iterate_test_game(games.create_test_pitch(0), 70)])
        for games in matches
    ]
    assert len({owner[owner >= 0][0] for owner in owners}) == first_owners


def test_rounding_does_not_give_one_side_the_first_ball():
    """Both players touch the ball after exactly 63 strides."""
    task = create_task(opponent=0.0, team_size=1, games=0, test_games=40, steps=300)
    curves = [result.curve for result in train(task, make_learner("go"), range(256))]
    home, away = (sum(curve[side].item() for curve in curves) for side in ("goals_for", "goals_against"))
    assert home + away > 100
    assert abs(home - away) < 0.25 * (home + away)


@pytest.mark.parametrize("lead_in", [0, 128, 1000])
def test_a_lead_in_adds_no_goals(lead_in):
    task = create_task(opponent=None, team_size=1, games=0, test_games=3, steps=300, test_lead_in=lead_in)
    assert {result.curve["goals_for"].item() for result in train(task, make_learner("go"), range(16))} == {3 * 2}


@pytest.mark.parametrize(("team", "opponent"), [("bro", None), ("go", 1.0)])
@pytest.mark.parametrize("team_size", [1, 3, 11])
def test_the_default_geometry_fits_the_scripted_scores_of_the_thesis(team, opponent, team_size):
    published = {"bro": {1: 72, 3: 45, 11: 109}, "go": {1: 417, 3: 481, 11: 367}}[team][team_size]
    results = train(make_soccer_task(opponent=opponent, team_size=team_size, games=0), make_learner(team), range(48))
    assert np.mean([result.curve["goals_for"] for result in results]) == pytest.approx(published, rel=0.15)


@pytest.mark.parametrize(("has_ball", "action"), [(False, GO_FORWARD), (True, SHOOT)])
def test_kick_and_run_shoots_with_the_ball_and_else_goes_forward_whichever_way_it_faces(has_ball, action):
    task, pitch = create_task(opponent=None), create_pitch()
    set_player(pitch, 0, 1, 1, (-1, 0), ball=has_ball)
    play_steps(
        pitch, task.create_batch(make_learner("kick_and_run"), [0]).agent, task.create_opposition().team, 1, False
    )
    assert pitch["action_counts"][action].all()
    assert (pitch["owner_action_counts"] == (pitch["action_counts"] if has_ball else 0)).all()
