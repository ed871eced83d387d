"""Q-lin: the delta rule (Wiering, 7.1.1) on the targets of offline Q(λ) (7.2.1)."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.science.harness import AgentDriver, make_box_problem, make_learner

A, B, C = np.eye(3)


def create_driver(players=1, outlasts_time_limit=False, **settings):
    settings = {"initial_weight": 0, "greediness": (0, 0), "history": 9, "gamma": 0.8, "trace_decay": 0.5} | settings
    return AgentDriver(
        make_learner("q_lin", **settings), make_box_problem(3, players=players, outlasts_time_limit=outlasts_time_limit)
    )


def test_the_delta_rule_moves_only_the_chosen_action():
    driver = create_driver(learning_rate=0.1)
    driver.policy["weights"][2] = 0.5, 0, 0, 0.25
    assert driver.act([1, 2, 0], 2).tolist() == [0, 0, 0.75, 0]
    driver.end(-1)
    assert_allclose(driver.policy["weights"][2], [0.5 - 0.175, -0.35, 0, 0.25 - 0.175], atol=1e-7)
    assert not driver.policy["weights"][[0, 1, 3]].any()


def measure_targets(driver, reward, terminal, rewards=(0, 0, 0)):
    """Return the targets of a trial A, B, C with V = 1, 2, 4. Each step takes a new action, with zero weights."""
    driver.policy["weights"][3, :3] = 1, 2, 4
    for action, (state, step_reward) in enumerate(zip((A, B, C), rewards, strict=True)):
        driver.act(state, action, reward=step_reward)
    driver.end(reward, terminal)
    return pytest.approx(np.diag(driver.policy["weights"])[:3].tolist(), abs=1e-6)


@pytest.mark.parametrize(("trace_decay", "expected"), [(0, [1.6, 3.2, 1]), (0.5, [1.6, 2, 1]), (1, [0.64, 0.8, 1])])
def test_targets_mix_the_return_with_the_next_value(trace_decay, expected):
    assert measure_targets(create_driver(learning_rate=1, trace_decay=trace_decay), 1, True) == expected


def test_targets_include_intermediate_rewards():
    assert measure_targets(create_driver(learning_rate=1), 1, True, rewards=(0, -1, -3)) == [
        -1 + 0.8 * (-0.5 + 1),
        -3 + 2,
        1,
    ]


def test_only_a_truncated_episode_bootstraps_from_its_last_value():
    assert measure_targets(create_driver(learning_rate=1), 0, False) == [0.8 * (0.8 + 1), 1.6, 0]
    assert measure_targets(create_driver(learning_rate=1, outlasts_time_limit=True), 0, False) == [
        0.8 * (1.6 + 1),
        3.2,
        0,
    ]


def test_only_the_end_of_a_long_trial_is_learned():
    assert measure_targets(create_driver(learning_rate=1, history=2), 1, True) == [0, 2, 1]


@pytest.mark.parametrize("players", [1, 3])
def test_histories_are_fitted_oldest_first_with_players_interleaved(players):
    driver, rng = create_driver(players, learning_rate=0.1, history=5), np.random.default_rng(0)
    weights = np.zeros((4, 4))
    for steps, reward in ((3, 1), (12, -1), (1, 1), (5, 0), (2, 1)):
        histories = [[] for _ in range(players)]
        for player in np.concatenate([rng.permutation(players) for _ in range(steps)]).tolist():
            x, action = np.append(rng.uniform(-1, 1, 3), 1), rng.integers(4)
            driver.act(x[:3], action, player=player)
            histories[player].append((x, action, max(weights @ x)))
        examples = [[] for _ in range(players)]
        for history, player_examples in zip(histories, examples, strict=True):
            target = reward
            for x, action, value in reversed(history[-5:]):
                player_examples.insert(0, (x, action, target))
                target = 0.8 * (0.5 * target + 0.5 * value)
        for x, action, target in (example for step in zip(*examples, strict=True) for example in step):
            weights[action] += 0.1 * (target - weights[action] @ x) * x
        driver.end(reward, reward != 0)
        assert_allclose(driver.policy["weights"], weights, atol=1e-6)


def test_weights_start_small_and_random():
    weights = create_driver(initial_weight=0.01).policy["weights"]
    assert -0.01 <= weights.min() < -0.005 and 0.005 < weights.max() <= 0.01
