"""Sarsa(λ) on a backpropagation network (Chizhov, section 4), against gradients by finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.science.corridor import generate_random_trials
from tests.science.harness import AgentDriver, make_box_problem
from tests.science.tasks.mountain_car.trials import assert_learns_in_any_batch, make_car_learner

RATE, GAMMA, DECAY, SCALE, UNITS = 0.1, 0.9, 0.7, 2.0, 4


@pytest.mark.parametrize("per_action", [False, True])
def test_every_step_follows_the_equations(per_action):
    network = {"centres": 3, "width": 0.8, "hidden_units": UNITS, "initial_weight": 1, "initial_bias": -0.5}
    rule = {"learning_rate": RATE, "gamma": GAMMA, "trace_decay": DECAY, "value_scale": SCALE, "epsilon": 1}
    driver = AgentDriver(
        make_car_learner("backprop_sarsa", network_per_action=per_action, **network, **rule), make_box_problem(2, 3)
    )
    driver.policy["output_weights"][...] = np.random.default_rng(0).normal(size=(3, UNITS + 1))

    def get_weights():
        return np.concatenate(
            [driver.policy[f"{layer}_weights"].ravel() for layer in ("hidden", "output")], dtype=float
        )

    def compute_q(theta, x, action):
        hidden, output = theta[: -3 * (UNITS + 1)].reshape(-1, UNITS, 7), theta[-3 * (UNITS + 1) :].reshape(3, -1)
        features = np.exp(-0.5 * ((x[:, None] - np.linspace(0, 1, 3)) / (0.8 * 0.5)) ** 2)
        activations = 1 / (1 + np.exp(-hidden[action if per_action else 0] @ np.append(features, 1)))
        return SCALE * output[action] @ np.append(activations, 1)

    def estimate_gradient(x, action):
        perturbations = 1e-6 * np.eye(len(theta))
        return (
            np.array(
                [
                    compute_q(theta + perturbation, x, action) - compute_q(theta - perturbation, x, action)
                    for perturbation in perturbations
                ]
            )
            / 2e-6
        )

    theta, rate = get_weights(), RATE / SCALE**2
    for steps, last_reward, terminal in generate_random_trials(2, 3):
        traces, expected = 0, 0
        for _, x, action, reward in steps:
            assert driver.values(x) == pytest.approx([compute_q(theta, x, a) for a in range(3)], abs=1e-4)
            driver.act(x, action, reward=reward)
            theta = theta + rate * (reward + GAMMA * compute_q(theta, x, action) - expected) * traces
            traces, expected = GAMMA * DECAY * traces + estimate_gradient(x, action), compute_q(theta, x, action)
        driver.end(last_reward, terminal)
        theta = theta + terminal * rate * (last_reward - expected) * traces
        assert_allclose(get_weights(), theta, atol=1e-4)


@pytest.mark.parametrize("per_action", [False, True])
def test_it_learns_to_reach_the_goal(per_action):
    assert_learns_in_any_batch(make_car_learner("backprop_sarsa", network_per_action=per_action))
