import copy
import pickle

import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.test.state_test import test_parallel_env as parallel_state_test
from pettingzoo.utils import parallel_to_aec

from pipeline.environments import soccer_env, soccer_pitches
from rlfa.tasks.soccer.rules import GO_FORWARD, SHOOT, TURN_TO_BALL, TURN_TO_GOAL
from tests.pipeline.stored import fill_store


def select_good_actions(observations):
    """Run to the ball and shoot, from observations alone."""
    has_ball, goal_angle, ball_angle = np.moveaxis(observations[..., [0, 4, 8]], -1, 0)
    attack = np.where(abs(goal_angle) < 0.01, SHOOT, TURN_TO_GOAL)
    return np.where(has_ball > 0, attack, np.where(abs(ball_angle) < 0.01, GO_FORWARD, TURN_TO_BALL))


def play_game(pitches, seed):
    history, rewards, is_game_over = [pitches.reset(seed)], 0, False
    while not is_game_over:
        observations, reward, is_game_over = pitches.step(select_good_actions(history[-1]))
        history.append(observations)
        rewards += reward
    return np.array(history), rewards


@pytest.mark.parametrize("settings", [{}, {"team_size": 3, "inputs": "extended", "self_play": True}])
def test_pettingzoos_own_checks(settings):
    def parallel():
        return soccer_env(steps=60, **settings)

    def in_turn():
        return parallel_to_aec(parallel())

    parallel_api_test(parallel())
    parallel_seed_test(parallel)
    parallel_state_test(parallel())
    api_test(in_turn())
    seed_test(in_turn)


def test_the_picture_shows_both_teams_and_follows_the_play():
    environment = soccer_env(render_mode="rgb_array", opponent="none")
    environment.reset(seed=0)
    pictures = [environment.render()]
    for _ in range(20):
        environment.step({"home_0": GO_FORWARD})
    pictures.append(environment.render())
    assert pictures[0].dtype == np.uint8 and pictures[0].shape == (384, 688, 3)
    home, away = (
        [np.nonzero((picture[:, 30:-30] == colour).all(axis=-1))[1].mean() for picture in pictures]
        for colour in ((0x56, 0xB4, 0xE9), (0xE6, 0x9F, 0x00))
    )
    assert np.diff([home, away]).ravel().tolist() == pytest.approx([20 * 0.025 * 160, 0], abs=1)  # pixels


def test_kick_off_by_hand():
    """The player stands at (0.4, 1) and faces east."""
    (observation,) = soccer_pitches(1).reset(0)[0]
    np.testing.assert_allclose(abs(observation[3:9]), [3.61, 0, 0.41, np.pi, 1.6, 0], atol=1e-5)


@pytest.mark.parametrize("squash", [False, True])
def test_observations_stay_in_their_space(squash):
    settings = {"team_size": 3, "inputs": "extended", "steps": 600, "self_play": True, "squash_inputs": squash}
    space = soccer_env(**settings).observation_space("away_2")
    history, _ = play_game(soccer_pitches(20, **settings), 0)
    assert (space.low <= history).all() and (history <= space.high).all()


def test_the_state_at_kick_off_by_hand():
    pitches = soccer_pitches(1)
    with pytest.raises(RuntimeError, match="reset"):
        pitches.state()
    pitches.reset(0)
    np.testing.assert_allclose(pitches.state(), [[0.4, 1, 1, 0, 0, 3.6, 1, -1, 0, 0, 2, 1, 0, 0, 0]])


def test_each_observation_follows_from_the_state():
    pitches = soccer_pitches(19, team_size=2, opponent=0.5)
    observations, owned = pitches.reset(0), 0
    for _ in range(300):
        observations, state = pitches.step(select_good_actions(observations))[0], pitches.state()
        home, ball = state[:, :10].reshape(19, 2, 5), state[:, None, -5:]
        offset = (ball[..., 0] - home[..., 0] + 1j * (ball[..., 1] - home[..., 1])) * (home[..., 2] - 1j * home[..., 3])
        np.testing.assert_allclose(observations[..., 7] * np.exp(1j * observations[..., 8]), offset, atol=1e-4)
        assert state.dtype == np.float32 and (observations[..., 0] == 2 * home[..., 4] - 1).all()
        assert (observations[..., 13] == ball[..., 4]).all()
        owned += home[..., 4].sum()
    assert owned


def test_rewards_add_up_to_the_score_and_good_play_beats_random_play():
    pitches = soccer_pitches(37, steps=1000)
    _, rewards = play_game(pitches, 0)
    scored, conceded = pitches.scores.T
    assert rewards.tolist() == (scored - conceded).tolist()
    assert rewards.min() > 0


def test_a_pitch_depends_on_the_seed_and_its_index_only():
    small_batch, large_batch = (soccer_pitches(count, steps=300, team_size=3, opponent=0.5) for count in (18, 40))
    history = play_game(small_batch, 1)[0]
    np.testing.assert_array_equal(history, play_game(large_batch, 1)[0][:, :18])
    assert len({pitch.tobytes() for pitch in history.swapaxes(0, 1)}) == 18
    assert not np.array_equal(history, play_game(small_batch, None)[0])  # the next game
    assert not np.array_equal(history, play_game(small_batch, 2)[0])
    np.testing.assert_array_equal(history, play_game(small_batch, 1)[0])


def test_in_self_play_the_away_teams_observations_mirror_the_home_teams():
    pitches = soccer_pitches(1, team_size=3, inputs="extended", self_play=True)

    def one_player_attacks(player):
        history, actions = [pitches.reset(0)[0]], np.full((1, 6), TURN_TO_GOAL)
        while (action := select_good_actions(history[-1][player])) != SHOOT:  # a shot has noise
            actions[0, player] = action
            history.append(pitches.step(actions)[0][0])
        return np.array(history)

    home, away = one_player_attacks(1), np.roll(one_player_attacks(4), 3, axis=1)
    assert home[-1, 3:, 2].tolist() == [1, 1, 1]  # an opponent has the ball
    np.testing.assert_allclose(np.cos(home), np.cos(away), atol=1e-4)
    np.testing.assert_allclose(np.sin(home[..., :14]), np.sin(away[..., :14]), atol=1e-4)


def test_the_environment_is_the_first_pitch_with_opposite_rewards():
    environment = soccer_env(self_play=True, steps=1000)
    pitches = soccer_pitches(1, self_play=True, steps=1000)
    expected, rewards = play_game(pitches, 5)
    observations, totals = environment.reset(seed=5)[0], np.zeros(2)
    for step in expected[1:, 0]:
        actions = {agent: select_good_actions(observation) for agent, observation in observations.items()}
        observations, reward, terminated, truncated, infos = environment.step(actions)
        np.testing.assert_array_equal(list(observations.values()), step)
        totals += reward["home_0"], reward["away_0"]
    assert pitches.scores.any() and totals.tolist() == [rewards[0], -rewards[0]]
    assert infos["home_0"]["score"] == infos["away_0"]["score"][::-1] == tuple(pitches.scores[0])
    assert all(truncated.values()) and not any(terminated.values()) and not environment.agents


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda environment: pickle.loads(pickle.dumps(environment))])
def test_a_copy_is_independent_and_returned_values_are_not_overwritten(clone):
    environment = soccer_env(opponent=0.5)
    environment.reset(seed=0)
    first = environment.step({"home_0": GO_FORWARD})
    snapshot, duplicate = copy.deepcopy(first), clone(environment)
    original_steps, copy_steps = (
        [instance.step({"home_0": GO_FORWARD}) for _ in range(300)] for instance in (environment, duplicate)
    )
    np.testing.assert_equal(original_steps, copy_steps)
    np.testing.assert_equal(first, snapshot)
    assert original_steps[9][0]["home_0"][3] == pytest.approx(first[0]["home_0"][3] - 10 * 0.025, abs=1e-5)


@pytest.mark.parametrize("actions", [{}, {"home_0": 0.5}, {"home_0": 4}, {"home_0": 2**70}])
def test_a_wrong_action_is_refused(actions):
    environment = soccer_env()
    environment.reset()
    with pytest.raises(ValueError, match="action"):
        environment.step(actions)


@pytest.mark.slow
def test_a_stored_team_is_an_opponent(tmp_path):
    store, (stored,) = fill_store(tmp_path, "learner=challenger", "task.games=200", "task.test_every=200", "seeds=1")
    pitches = soccer_pitches(16, steps=1000, opponent=store.load_runs(stored.id)[0].id, output=tmp_path)
    pitches.reset(0)
    while not pitches.step(np.full((16, 1), TURN_TO_BALL))[2]:
        pass
    scored, conceded = pitches.scores.sum(axis=0)
    assert scored == 0 and conceded > 16


def test_misuse_is_refused_and_changes_nothing():
    pitches, actions = soccer_pitches(17, steps=1), np.zeros((17, 1), int)
    with pytest.raises(RuntimeError, match="reset"):
        pitches.step(actions)
    pitches.reset(0)
    before = pitches.blocks["x"].copy()
    for invalid in (actions.T, actions + 0.5, actions - 1, actions + 2**32, np.vstack([actions[1:], [4]])):
        with pytest.raises(ValueError, match="action"):
            pitches.step(invalid)
    np.testing.assert_array_equal(before, pitches.blocks["x"])
    assert pitches.step(actions)[2]
    with pytest.raises(RuntimeError, match="reset"):
        pitches.step(actions)
    with pytest.raises(ValueError, match="number of pitches"):
        soccer_pitches(0)
