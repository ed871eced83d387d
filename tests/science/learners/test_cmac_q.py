"""CMAC-Q (Wiering, 7.2.1): by hand, and against Q(λ) that updates every cell at every step."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.science.harness import AgentDriver, make_box_problem, make_learner


def create_driver(inputs=1, cells=3, players=1, **settings):
    """Return a driver with one filter on each input, whose cell index is the input's integer value."""
    cmac_q = make_learner("cmac_q", filters=1, cells=cells, p_max=(0, 0), **settings)
    return AgentDriver(cmac_q, make_box_problem(inputs, high=cells - 1, players=players))


def test_a_reward_propagates_along_the_traces():
    driver = create_driver(learning_rate=0.5, rate_decay=0, gamma=0.9, trace_decay=0.5)
    for cell, action in ((0, 1), (1, 2), (2, 3)):
        driver.act([cell], action)
    driver.end(1)
    assert_allclose(driver.policy["cell_values"], [[0, 0.5 * 0.45**2, 0, 0], [0, 0, 0.5 * 0.45, 0], [0, 0, 0, 0.5]])


def test_a_new_action_replaces_the_traces_of_its_cell():
    driver = create_driver(learning_rate=1, rate_decay=0, gamma=1, trace_decay=1)
    for cell, action in ((0, 1), (0, 2), (0, 2), (1, 0)):
        driver.act([cell], action)
    driver.end(-1)
    assert driver.values([0]).tolist() == [0, 0, -1, 0]


def test_the_rate_falls_with_visits_and_filters_are_averaged():
    driver = create_driver(inputs=2, learning_rate=1, rate_decay=1)
    for cells, reward in (([0, 0], 1), ([0, 1], -1)):  # the second error is −1 − (1 + 0) / 2
        driver.act(cells)
        driver.end(reward)
    assert_allclose(driver.policy["cell_values"][:, 0], [1 - 1.5 / 2, 0, 0, 1, -1.5, 0], atol=1e-6)
    assert driver.values([0, 1])[0] == pytest.approx((0.25 - 1.5) / 2)


class DenseQ:
    """Peng's Q(λ) with replacing traces for each player. A trace keeps the learning rate of its visit."""

    def __init__(self, cells, players, learning_rate, rate_decay, gamma, trace_decay):
        self.q, self.visits, self.traces = np.zeros((cells, 4)), np.zeros((cells, 4)), np.zeros((players, cells, 4))
        self.learning_rate, self.rate_decay, self.decay = learning_rate, rate_decay, gamma * trace_decay

    def values(self, cells):
        return self.q[cells].mean(axis=0)

    def learn(self, player, cells, action, target):
        values, traces = self.values(cells), self.traces[player]
        traces *= self.decay
        self.q += (target - values.max()) * traces
        self.visits[cells, action] += 1
        rates = self.learning_rate * self.visits[cells, action] ** -self.rate_decay
        self.q[cells, action] += rates * (target - values[action])
        traces[cells] = 0
        traces[cells, action] = rates


@pytest.mark.parametrize("players", [1, 2, 3])
@pytest.mark.parametrize(("gamma", "trace_decay"), [(0.98, 0.8), (0.98, 0.5), (0.9, 0), (0, 0.5), (0.9, 1), (1, 1)])
@pytest.mark.parametrize(("rate_decay", "tolerance"), [(0, 1e-7), (0.3, 1e-5)])  # decayed rates are float32
def test_fast_q_equals_dense_q(players, gamma, trace_decay, rate_decay, tolerance):
    settings = {"learning_rate": 0.125, "rate_decay": rate_decay, "gamma": gamma, "trace_decay": trace_decay}
    driver, reference = create_driver(3, 6, players, **settings), DenseQ(18, players, **settings)
    rng = np.random.default_rng(0)
    for steps, goal in ((200, 1), (1, -1), (30, 0), (90, -1)):  # 200 steps span a rescaling even at γλ = 0.9
        previous_steps = {}
        for player in np.concatenate([rng.permutation(players) for _ in range(steps)]).tolist():
            inputs, action, reward = rng.integers(6, size=3), rng.integers(4), rng.integers(-2, 3) / 4
            cells = inputs + np.array([0, 6, 12])
            if player in previous_steps:
                reference.learn(player, *previous_steps[player], reward + gamma * reference.values(cells).max())
            previous_steps[player] = cells, action
            values = driver.act(inputs, action, reward=reward, player=player)
            assert values == pytest.approx(reference.values(cells), rel=1e-5, abs=1e-5)
        driver.end(goal, terminal=goal != 0)
        for player in range(players if goal else 0):
            reference.learn(player, *previous_steps[player], goal)
        reference.traces[:] = 0
        assert_allclose(driver.policy["cell_values"], reference.q, atol=tolerance * max(1, abs(reference.q).max()))


@pytest.mark.parametrize("learning_rate", [0, 2e-45])
def test_a_vanishing_rate_lists_no_cell_twice(learning_rate):
    driver = create_driver(learning_rate=learning_rate, rate_decay=1, gamma=1, trace_decay=1)
    for action in [0, 0, 0, 0, 1, 1]:
        driver.act([0], action)
    assert driver.agent.traces.traced_count[0, 0] <= 1
