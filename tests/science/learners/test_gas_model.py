"""Neural gas models (Wiering, 7.3.2)."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.science.corridor import assert_learns_independently_of_batch, generate_random_trials
from tests.science.harness import AgentDriver, make_box_problem, make_learner


@pytest.mark.parametrize(("by_gates", "threshold"), [(False, 0.1), (True, 1e-6), (True, 0.3)])
def test_values_solve_the_model_of_the_counted_steps(by_gates, threshold):
    fixed_gas = {"initial_neurons": 20, "max_neurons": 20, "learning_rate": 0, "sharpness": 3, "p_max": (0, 0)}
    sweeping = {"gamma": 0.8, "accuracy": 1e-6, "max_updates": 100_000}
    settings = make_learner("gas_model", by_gates=by_gates, gate_threshold=threshold, **fixed_gas, **sweeping)
    driver = AgentDriver(settings, make_box_problem(2, 3, players=2))
    centres = np.concatenate(list(driver.policy["centres"].swapaxes(1, 2)))[:20]
    counts, rewards = np.zeros((20, 3, 21)), np.zeros((20, 3))  # the last successor is the end

    def compute_gates(x):
        activations = np.exp(-3 * abs(centres - x).sum(axis=1))
        activations *= activations >= activations.max() * (threshold if by_gates else 1)
        return activations / activations.sum()

    def count_transition(sources, action, successors, reward):
        counts[:, action] += np.outer(sources, successors)
        rewards[:, action] += sources * reward

    for steps, last_reward, terminal in generate_random_trials(2, 3, players=2):
        previous_steps = {}
        for player, x, action, reward in steps:
            driver.act(2 * x - 1, action, reward=reward, player=player)
            if player in previous_steps:
                count_transition(*previous_steps[player], np.append(compute_gates(2 * x - 1), 0), reward)
            previous_steps[player] = compute_gates(2 * x - 1), action
        driver.end(last_reward, terminal)
        for step in previous_steps.values() if terminal else ():
            count_transition(*step, np.eye(21)[20], last_reward)

    q = np.zeros((20, 3))
    for _ in range(200):
        q = (rewards + 0.8 * counts[..., :20] @ q.max(axis=1)) / np.maximum(counts.sum(axis=2), 1e-300)
    assert_allclose(driver.policy["cell_values"], q, atol=1e-4)
    assert driver.values([0.2, -0.4]) == pytest.approx(compute_gates([0.2, -0.4]) @ q, abs=1e-4)


def test_a_large_error_adds_a_neuron_without_counts():
    gas = {"initial_neurons": 1, "usage_threshold": 0, "learning_rate": 0, "sharpness": math.log(3), "p_max": (0, 0)}
    driver = AgentDriver(make_learner("gas_model", **gas), make_box_problem(1, 3))
    for x, reward, size in [(0.25, 1, 1), (0.25, 1, 1), (0.75, -1, 2)]:
        driver.act([x], 0)
        driver.end(reward)
        assert driver.policy["size"] == size
    assert driver.policy["centres"][0, 0, 1] == 0.75
    assert_allclose(driver.policy["cell_values"][:2], [(1 / 3, 0, 0), (0, 0, 0)], atol=1e-6)


@pytest.mark.parametrize("by_gates", [False, True])
def test_it_learns(by_gates):
    settings = {"gamma": 0.9, "p_max": (0.5, 1), "usage_threshold": 20, "error_threshold": 0.2, "max_neurons": 20}
    assert_learns_independently_of_batch(make_learner("gas_model", by_gates=by_gates, **settings))
