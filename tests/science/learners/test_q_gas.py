"""Q-gas (Wiering, 7.1.2). Each trial here has one step, so its reward is the target."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.science.harness import AgentDriver, make_box_problem, make_learner


def create_driver(inputs, **settings):
    return AgentDriver(
        make_learner("q_gas", p_max=(0, 0), **settings), make_box_problem(inputs, outlasts_time_limit=False)
    )


def get_neurons(driver):
    """Centres `[neuron, input]`, outputs `[neuron, action]` and responsibilities."""
    policy, size = driver.policy, int(driver.policy["size"])
    centres = np.concatenate(list(policy["centres"].swapaxes(1, 2)))
    return [np.array(array[:size], float) for array in (centres, policy["outputs"].T, policy["usage"])]


def create_two_neuron_driver(**settings):
    """Centres are 0 and 1, with gates 3/4 and 1/4 at x = 0. Outputs are (1, −1) for action 0, (0, 2) for action 1."""
    fixed = {"initial_neurons": 2, "sharpness": math.log(3), "learning_rate": 0.5, "error_threshold": 0.4}
    driver = create_driver(1, **fixed | settings)
    driver.policy["centres"][0, 0, :2], driver.policy["outputs"][:2, :2] = (0, 1), [(1, -1), (0, 2)]
    return driver


def test_an_example_moves_neurons_by_their_posteriors():
    driver = create_two_neuron_driver()
    assert driver.act([0], 0) == pytest.approx([0.5, 0.5, 0, 0])
    driver.end(0)  # both have the same error, so the posteriors are the gates
    centres, outputs, usage = get_neurons(driver)
    assert centres[:, 0] == pytest.approx([0, 1 - 0.5 / 16])
    assert outputs[:, 0] == pytest.approx([1 - 0.5 * 0.75, -1 + 0.5 * 0.25])
    assert usage == pytest.approx([0.75, 0.25])


def test_a_new_neuron_copies_the_example_and_inherits_the_other_actions():
    driver = create_two_neuron_driver(usage_threshold=0.7)
    driver.act([0], 0)
    driver.end(0)
    centres, outputs, _ = get_neurons(driver)
    assert centres[:, 0].tolist() == [0, 1, 0]
    assert_allclose(outputs[:, :2], [(1, 0), (-1, 2), (0, 0.5)], atol=1e-6)


@pytest.mark.parametrize("limit", [{"usage_threshold": 0.8}, {"error_threshold": 0.6}, {"max_neurons": 2}])
def test_each_condition_can_stop_growth(limit):
    driver = create_two_neuron_driver(**{"usage_threshold": 0.7} | limit)
    driver.act([0], 0)
    driver.end(0)
    assert driver.policy["size"] == 2


@pytest.mark.parametrize(("order", "sharpness"), [(1, 30), (1, 2), (2, 5), (3, 5), (16, 0.01)])
def test_every_step_follows_the_equations(order, sharpness):
    growth = {"initial_neurons": 10, "max_neurons": 35, "error_threshold": 0.5, "usage_threshold": 0.5}
    driver = create_driver(3, distance_power=order, sharpness=sharpness, learning_rate=0.1, rate_decay=0.1, **growth)
    rng = np.random.default_rng(0)
    assert np.all(abs(get_neurons(driver)[0]) <= 1)
    for _ in range(400):
        centres, outputs, usage = get_neurons(driver)
        x, action, target = rng.uniform(-1, 1, 3), rng.integers(4), rng.uniform(-1, 1)
        gates = np.exp(-sharpness * np.linalg.norm(centres - x, order, axis=1))
        gates /= gates.sum()
        assert driver.act(x, action) == pytest.approx(gates @ outputs, abs=1e-4)
        usage += gates
        posteriors = gates * np.exp(-((target - outputs[:, action]) ** 2))
        posteriors /= posteriors.sum()
        if abs(target - gates @ outputs[:, action]) > 0.5 and len(usage) < 35 and usage[gates.argmax()] > 0.5:
            centres, usage = np.vstack([centres, x]), np.append(usage, 0)
            outputs = np.vstack([outputs, np.where(np.arange(4) == action, target, posteriors @ outputs)])
        else:
            rates = 0.1 * np.maximum(usage, 1) ** -0.1
            centres += (rates * posteriors**2)[:, None] * (x - centres)
            outputs[:, action] += rates * posteriors * (target - outputs[:, action])
        driver.end(target)
        for actual, expected in zip(get_neurons(driver), (centres, outputs, usage), strict=True):
            assert_allclose(actual, expected, atol=1e-4)
    assert driver.policy["size"] == 35
