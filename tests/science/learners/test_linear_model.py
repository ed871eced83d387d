"""Linear models (Wiering, 7.3.1)."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.science.corridor import assert_learns_independently_of_batch, generate_random_trials
from tests.science.harness import AgentDriver, make_box_problem, make_learner


def test_it_recovers_the_values_of_a_known_system():
    """x′ = x L and r = x · w_r, whatever the action, so the weights are (I − γL)⁻¹ w_r."""
    transition, reward, gamma = np.array([[0.5, -0.4, 0], [0.3, 0.8, 0], [0.1, -0.2, 1]]), np.array([1, -2, 0.5]), 0.9
    driver = AgentDriver(
        make_learner("linear_model", p_max=(0, 0), gamma=gamma, ridge=1e-6, retention=1), make_box_problem(2, 2)
    )
    for trial, x in enumerate(np.random.default_rng(0).uniform(-1, 1, (20, 2))):
        x = np.append(x, 1)
        driver.act(x[:2], trial % 2)
        driver.act((x @ transition)[:2], reward=x @ reward)
        driver.end(0, terminal=False)
    assert_allclose(driver.policy["weights"], [np.linalg.solve(np.eye(3) - gamma * transition, reward)] * 2, atol=1e-3)


@pytest.mark.parametrize("inputs", [2, 15, 20])  # rows of less than, exactly and more than one vector
def test_action_values_are_a_one_step_lookahead_in_the_actions_model(inputs):
    gamma, ridge, retention = 0.9, 0.1, 0.8
    settings = {"gamma": gamma, "ridge": ridge, "retention": retention}
    driver = AgentDriver(make_learner("linear_model", p_max=(0, 0), **settings), make_box_problem(inputs, 3, players=2))
    rows, weights, penalty = [], np.zeros(0), ridge * np.eye(inputs + 1)
    for steps, last_reward, terminal in generate_random_trials(inputs, 3, players=2):
        previous_steps = {}
        for player, x, action, reward in steps:
            driver.act(x, action, reward=reward, player=player)
            rows += [(*previous_steps[player], np.append(x, 1), reward)] if player in previous_steps else []
            previous_steps[player] = np.append(x, 1), action
        driver.end(last_reward, terminal)
        rows += [(*step, np.zeros(inputs + 1), last_reward) for step in previous_steps.values() if terminal]
        weights = np.append(retention * weights, np.ones(len(rows) - len(weights)))

        x, actions, y, r = map(np.array, zip(*rows, strict=True))
        inverse = np.linalg.solve(x.T * weights @ x + penalty, x.T * weights)
        v = np.linalg.solve(np.eye(inputs + 1) - gamma * inverse @ y, inverse @ r)
        for action in range(3):
            action_rows = x.T * weights * (actions == action)
            expected = np.linalg.solve(action_rows @ x + penalty, action_rows @ (r + gamma * y @ v))
            assert_allclose(driver.policy["weights"][action], expected, atol=1e-5)


def test_it_learns():
    assert_learns_independently_of_batch(make_learner("linear_model", gamma=0.9, p_max=(0.5, 1)))
