"""Tile-coded Sarsa(λ) (Chizhov, equations 6 to 8): by hand, and against a dense implementation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.science.harness import AgentDriver, make_box_problem, make_learner


def create_driver(tilings, **settings):
    return AgentDriver(
        make_learner("tile_sarsa", tiles=4, tilings=tilings, epsilon=1, **settings),
        make_box_problem(1, actions=3, high=4),
    )


def test_two_steps_to_the_goal():
    driver = create_driver(2, learning_rate=0.5, gamma=1, trace_decay=0.9)
    driver.act([0.2], 2)
    driver.act([2.2], 0, reward=-1)
    driver.end(-1)
    assert driver.values([0.2]) == pytest.approx([0, 0, -0.5 - 0.5 * 0.9])
    assert driver.values([2.2]) == pytest.approx([-0.5, 0, 0])
    assert driver.values([2.7]) == pytest.approx([-0.25, 0, 0])  # shares one tile of the two


@pytest.mark.parametrize(("gamma", "trace_decay"), [(1, 0.9), (0.9, 0.3), (1, 0), (0, 1), (1, 1)])
def test_lazy_sarsa_equals_dense_sarsa(gamma, trace_decay):
    driver = create_driver(4, learning_rate=0.25, gamma=gamma, trace_decay=trace_decay)
    weights, rng = np.zeros((20, 3)), np.random.default_rng(0)
    for steps, terminal in ((400, True), (1, True), (50, False), (200, True)):
        traces, previous_step = np.zeros_like(weights), None
        for _ in range(steps):
            x, action, reward = rng.integers(32) / 8, rng.integers(3), rng.integers(-2, 3) / 4
            tiles = [5 * j + int(x + j / 4) for j in range(4)]
            values = weights[tiles].sum(axis=0)
            assert driver.act([x], action, reward=reward) == pytest.approx(values, rel=1e-5, abs=1e-5)
            if previous_step:
                weights += 0.25 / 4 * (reward + gamma * values[action] - weights[previous_step].sum()) * traces
            traces *= gamma * trace_decay
            traces[tiles] = np.eye(3)[action]
            previous_step = tiles, action
        driver.end(-terminal, terminal)
        if terminal:
            weights += 0.25 / 4 * (-1 - weights[previous_step].sum()) * traces
        assert_allclose(driver.policy["cell_values"] / 4, weights, atol=1e-6)
