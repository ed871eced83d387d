"""OLGARB (Chizhov, 2.2.2), against gradients by finite differences and traces written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax, softmax

from tests.science.corridor import generate_random_trials
from tests.science.harness import AgentDriver, make_box_problem
from tests.science.learners.tiles import TILES, compute_features, estimate_gradient
from tests.science.tasks.mountain_car.trials import assert_learns_in_any_batch, make_car_learner

RATE = 0.3


def compute_score_function(theta, x, action):
    return TILES["tilings"] * estimate_gradient(lambda theta: log_softmax(compute_features(x) @ theta)[action], theta)


@pytest.mark.parametrize("decay", [0, 0.3, 0.95])  # at 0.3, the long trial has its lazy traces rescaled
def test_every_step_follows_the_equations(decay):
    driver = AgentDriver(
        make_car_learner("olgarb", learning_rate=RATE, trace_decay=decay, **TILES), make_box_problem(1, 3)
    )
    theta, rewards = np.zeros((10, 3)), []

    def apply_reward(reward):
        rewards.append(reward)
        return theta + RATE * (reward - np.mean(rewards)) * traces, decay * traces

    for steps, last_reward, terminal in generate_random_trials(1, 3, lengths=(5, 40, 7, 1, 6)):
        traces = 0
        for time, (_, x, action, reward) in enumerate(steps):
            theta, traces = apply_reward(reward) if time else (theta, traces)
            probabilities = softmax(compute_features(x) @ theta)
            driver.turn.inputs[:, 0], driver.turn.rewards[0] = x, reward
            driver.turn.chance[0] = probabilities[:action].sum() + probabilities[action] / 2
            driver.agent.act(driver.turn, 0, True)
            assert driver.turn.actions[0] == action
            traces = traces + compute_score_function(theta, x, action)
        driver.end(last_reward, terminal)
        for reward in (last_reward, 0) if terminal else ():
            theta, traces = apply_reward(reward)
        actual = driver.policy["preferences"]
        assert_allclose(actual - actual.mean(axis=1, keepdims=True), theta, atol=1e-5)


def test_it_learns_to_reach_the_goal_and_reports_no_action_values():
    assert not assert_learns_in_any_batch(make_car_learner("olgarb")).turn.values.any()
