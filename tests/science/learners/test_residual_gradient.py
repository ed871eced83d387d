"""The residual gradient (Chizhov, 2.2.2)."""

import numpy as np
from numpy.testing import assert_allclose

from tests.science.corridor import generate_random_trials
from tests.science.harness import AgentDriver, make_box_problem
from tests.science.learners.tiles import TILES, compute_features, estimate_gradient
from tests.science.tasks.mountain_car.trials import assert_learns_in_any_batch, make_car_learner

RATE, GAMMA = 0.3, 0.9


def create_driver():
    return AgentDriver(
        make_car_learner("residual_gradient", learning_rate=RATE, gamma=GAMMA, epsilon=1, **TILES),
        make_box_problem(1, 3),
    )


def apply_gradient_step(theta, x, action, reward, next_x=None):
    def compute_loss(theta):
        next_value = 0 if next_x is None else (compute_features(next_x) @ theta).max()
        return (reward + GAMMA * next_value - compute_features(x) @ theta[:, action]) ** 2 / 2

    return theta - RATE * TILES["tilings"] * estimate_gradient(compute_loss, theta)


def test_every_step_descends_the_squared_residual():
    driver, theta = create_driver(), np.random.default_rng(0).normal(size=(10, 3))
    driver.policy["cell_values"][...] = theta
    for steps, last_reward, terminal in generate_random_trials(1, 3):
        previous_step = None
        for _, x, action, reward in steps:
            theta = apply_gradient_step(theta, *previous_step, reward, x) if previous_step else theta
            assert_allclose(driver.act(x, action, reward=reward), compute_features(x) @ theta, atol=1e-5)
            previous_step = x, action
        driver.end(last_reward, terminal)
        theta = apply_gradient_step(theta, *previous_step, last_reward) if terminal else theta
        assert_allclose(driver.policy["cell_values"], theta, atol=1e-5)


def test_tied_actions_share_the_change_of_the_successor():
    driver = create_driver()
    driver.act([0.1], 2)
    assert_allclose(driver.act([0.9], reward=-1), [RATE * GAMMA / 3] * 3, atol=1e-7)
    assert_allclose(driver.values([0.1]), [0, 0, -RATE], atol=1e-7)


def test_it_learns_to_reach_the_goal():
    assert_learns_in_any_batch(make_car_learner("residual_gradient"))
