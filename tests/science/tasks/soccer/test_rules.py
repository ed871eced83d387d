"""The rules of Wiering, 7.4.2: hand-computed cases, and invariants under random actions."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare, kstest

from rlfa.simd import LANES
from rlfa.tasks.soccer.rules import GO_FORWARD, NO_PLAYER, SHOOT, STAND, TURN_TO_BALL, TURN_TO_GOAL
from tests.science.tasks.soccer.pitches import create_pitch, play_actions, set_ball, set_player

EAST, WEST = (1, 0), (-1, 0)


@pytest.fixture
def pitch():
    return create_pitch()


def approximate(values):
    return pytest.approx(np.array(values, float), abs=1e-5)


def get_player(pitch, index, fields=("x", "y")):
    return approximate([pitch[name][index, 0] for name in fields])


def get_heading(pitch, index):
    return get_player(pitch, index, ("heading_x", "heading_y"))


def get_ball(pitch):
    return approximate([pitch[name][0] for name in ("ball_x", "ball_y", "ball_speed")])


def test_the_teams_kick_off_mirrored_and_facing_each_other():
    pitch = create_pitch(3)
    assert [get_player(pitch, i) for i in range(6)] == [
        (0.4, 1),
        (0.8, 0.6),
        (0.8, 1.4),
        (3.6, 1),
        (3.2, 0.6),
        (3.2, 1.4),
    ]
    assert [get_heading(pitch, i) for i in range(6)] == [EAST] * 3 + [WEST] * 3
    assert get_ball(pitch) == (2, 1, 0)


def test_a_player_is_slower_with_the_ball(pitch):
    set_player(pitch, 0, 1, 1, (0.6, 0.8), ball=True)
    play_actions(pitch, GO_FORWARD, GO_FORWARD, steps=10)
    assert [get_player(pitch, 0), get_ball(pitch), get_player(pitch, 1)] == [(1.12, 1.16), (1.12, 1.16, 0), (3.35, 1)]


def test_turns_face_the_ball_and_the_other_goal(pitch):
    set_player(pitch, 0, 1.7, 0.6)
    set_player(pitch, 1, 1.19, 0.5)
    play_actions(pitch, TURN_TO_BALL, TURN_TO_GOAL)
    assert [get_heading(pitch, 0), get_heading(pitch, 1), get_player(pitch, 0)] == [
        (0.6, 0.8),
        (-12 / 13, 5 / 13),
        (1.7, 0.6),
    ]


def test_turning_to_an_owned_ball_and_shooting_without_it_do_nothing(pitch):
    set_player(pitch, 0, 1, 1, (0, 1), ball=True)
    play_actions(pitch, TURN_TO_BALL, SHOOT)
    assert [get_heading(pitch, 0), get_heading(pitch, 1), get_ball(pitch)] == [(0, 1), WEST, (1, 1, 0)]


def test_a_shot_runs_one_and_a_half_units_in_24_steps(pitch):
    set_player(pitch, 0, 1, 1, ball=True)
    play_actions(pitch, SHOOT, STAND, steps=23)
    assert pitch["ball_speed"] == approximate([0.005] * LANES)
    play_actions(pitch, STAND, STAND)
    assert np.hypot(pitch["ball_x"] - 1, pitch["ball_y"] - 1) == approximate([1.5] * LANES)
    assert not pitch["ball_speed"].any()


def test_a_shot_turns_the_shooter_by_up_to_five_degrees(pitch):
    degrees = []
    for _ in range(100):
        set_player(pitch, 0, 1, 1, ball=True)
        play_actions(pitch, SHOOT, STAND)
        assert pitch["ball_y"] == approximate(1 + 0.12 * pitch["heading_y"][0])
        degrees += list(np.degrees(np.arctan2(pitch["heading_y"][0], pitch["heading_x"][0])))
    assert max(np.abs(degrees)) < 5.001
    assert kstest(degrees, "uniform", (-5, 10)).pvalue > 0.001


@pytest.mark.parametrize(("gap", "owner"), [(0.024, 1), (0.026, NO_PLAYER)])
def test_a_player_collects_the_ball_on_contact(pitch, gap, owner):
    set_ball(pitch, 3.6, 1 + gap, speed=0.05)
    play_actions(pitch, STAND, STAND)
    assert pitch["owner"][0] == owner
    assert get_ball(pitch) == ((3.6, 1, 0) if owner == 1 else (3.65, 1 + gap, 0.045))


@pytest.mark.parametrize(
    ("start", "direction", "end", "final_direction"),
    [
        ((1, 1.98), (0.6, 0.8), (1.06, 1.94), (0.6, -0.8)),
        ((1, 0.02), (0.6, -0.8), (1.06, 0.06), (0.6, 0.8)),
        ((3.97, 1.21), EAST, (3.93, 1.21), WEST),
        ((0.02, 0.02), (-0.6, -0.8), (0.04, 0.06), (0.6, 0.8)),
    ],
)
def test_the_ball_bounces_off_walls_and_loses_speed(pitch, start, direction, end, final_direction):
    set_ball(pitch, *start, direction, speed=0.1)
    play_actions(pitch, STAND, STAND)
    assert get_ball(pitch) == (*end, 0.085)
    assert approximate([pitch["ball_heading_x"][0], pitch["ball_heading_y"][0]]) == final_direction


def test_players_slide_along_walls_and_enter_no_goal_without_the_ball(pitch):
    set_player(pitch, 0, 1, 1.97, (0.6, 0.8))
    set_player(pitch, 1, 3.96, 1, EAST)
    play_actions(pitch, GO_FORWARD, GO_FORWARD, steps=10)
    assert [get_player(pitch, 0), get_player(pitch, 1)] == [(1.15, 1.975), (3.975, 1)]


@pytest.mark.parametrize(("before", "after"), [(0, 1), (1, 0), (NO_PLAYER, NO_PLAYER)])
def test_a_collision_stops_the_mover_and_the_ball_changes_owner(pitch, before, after):
    set_player(pitch, 0, 1, 1, ball=before == 0)
    set_player(pitch, 1, 1.04, 1, ball=before == 1)
    play_actions(pitch, GO_FORWARD, STAND)
    assert [get_player(pitch, 0), get_player(pitch, 1)] == [(1, 1), (1.04, 1)]
    assert pitch["owner"][0] == after
    assert get_ball(pitch) == ({0: 1, 1: 1.04, NO_PLAYER: 2}[after], 1, 0)


@pytest.mark.parametrize("dribbled", [False, True])
@pytest.mark.parametrize(("x", "y", "direction", "reward"), [(3.99, 1.19, EAST, 1), (0.01, 0.81, WEST, -1)])
def test_a_goal_ends_the_trial_and_all_kick_off_again(pitch, dribbled, x, y, direction, reward):
    set_ball(pitch, x, y, direction, speed=0 if dribbled else 0.05)
    if dribbled:
        set_player(pitch, 0, x, y, direction, ball=True)
    assert play_actions(pitch, GO_FORWARD, GO_FORWARD)[0] == reward
    assert pitch["goals"][:, 0].tolist() == [reward > 0, reward < 0]
    assert [get_ball(pitch), get_player(pitch, 0), get_player(pitch, 1), pitch["owner"][0]] == [
        (2, 1, 0),
        (0.4, 1),
        (3.6, 1),
        NO_PLAYER,
    ]


def test_the_last_step_of_a_game_ends_a_trial_without_reward():
    pitch = create_pitch(steps=10)
    assert np.isnan(play_actions(pitch, STAND, STAND, steps=9)).all()
    assert play_actions(pitch, STAND, STAND).tolist() == [0] * LANES


def test_all_orders_of_turns_are_equally_likely():
    pitch, orders = create_pitch(2), Counter()
    for _ in range(2400):
        play_actions(pitch, *[STAND] * 4)
        orders[tuple(pitch["order"][:4])] += 1
    assert {tuple(sorted(order)) for order in orders} == {(0, 1, 2, 3)}
    assert len(orders) == 24
    assert chisquare(list(orders.values())).pvalue > 0.001


@pytest.mark.parametrize("team_size", range(1, 12))
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32), collide_at=st.floats(0.01, 0.1), collect_at=st.floats(0.01, 0.1))
def test_invariants_hold_after_random_actions(team_size, seed, collide_at, collect_at):
    pitch, players = create_pitch(team_size, collide_at=collide_at, collect_at=collect_at), 2 * team_size
    generator, lanes, one_goal_mouth = np.random.default_rng(seed), np.arange(LANES), 0.2 + 1e-6
    for _ in range(120):
        goals = pitch["goals"].sum(axis=0)
        play_actions(
            pitch, *generator.choice(4, (players, LANES), p=[0.6, 0.2, 0.1, 0.1]), steps=int(generator.integers(1, 12))
        )
        positions = pitch["x"][:players] + 1j * pitch["y"][:players]
        ball_position, speed, owner = pitch["ball_x"] + 1j * pitch["ball_y"], pitch["ball_speed"], pitch["owner"]
        assert np.all(abs(positions.imag - 1) <= 0.975 + 1e-6)
        assert np.all((abs(positions.real - 2) <= 1.975 + 1e-6) | (abs(positions.imag - 1) < one_goal_mouth))
        assert np.all(
            (abs(ball_position.real - 2) <= 2) & (abs(ball_position.imag - 1) <= 1) & (speed >= 0) & (speed <= 0.12)
        )
        assert np.all(abs(positions[:, None] - positions)[~np.eye(players, dtype=bool)] > collide_at - 1e-6)
        assert np.all(abs(np.hypot(pitch["heading_x"], pitch["heading_y"])[:players] - 1) < 1e-4)
        assert np.all((owner == NO_PLAYER) | ((positions[owner, lanes] == ball_position) & (speed == 0)))
        assert set(pitch["goals"].sum(axis=0) - goals) <= {0, 1}
    assert pitch["ball_x"].std() > 0  # the ball was played
