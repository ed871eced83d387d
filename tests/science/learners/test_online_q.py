"""Online Q(λ) (Wiering, 7.2.1), against its equations with every trace written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.science.corridor import assert_learns_independently_of_batch, generate_random_trials
from tests.science.harness import AgentDriver, make_box_problem, make_learner

GAMMA, DECAY, RATE = 0.9, 0.7, 0.2
RULE = {"online": True, "gamma": GAMMA, "trace_decay": DECAY, "learning_rate": RATE}


def assert_updates_follow_equations(driver, parameters, gradient, outlasts_time_limit):
    """Q(x) = parameters() @ gradient(x). Checks every update that two players make."""

    def compute_expected_parameters(player, reward, next_value):
        x, action = previous_steps[player]
        values, action_gradient = parameters() @ gradient(x), np.outer(np.arange(3) == action, gradient(x))
        target = reward + GAMMA * next_value
        change = (target - values[action]) * action_gradient + (target - values.max()) * traces[player]
        traces[player] = GAMMA * DECAY * (traces[player] + action_gradient)
        return parameters() + RATE * change

    for steps, last_reward, terminal in generate_random_trials(2, 3, players=2):
        previous_steps, traces = {}, [0, 0]
        for player, x, action, reward in steps:
            next_value = (parameters() @ gradient(x)).max()
            expected = (
                compute_expected_parameters(player, reward, next_value)
                if player in previous_steps
                else parameters().copy()
            )
            driver.act(x, action, reward=reward, player=player)
            assert_allclose(parameters(), expected, atol=1e-5)
            previous_steps[player] = x, action
        before = parameters().copy()
        for player in (0, 1) if terminal or not outlasts_time_limit else ():
            parameters()[...] = compute_expected_parameters(player, last_reward, 0)
        expected, parameters()[...] = parameters().copy(), before
        driver.end(last_reward, terminal)
        assert_allclose(parameters(), expected, atol=1e-4)  # a gas's centres move a little between the players


@pytest.mark.parametrize("outlasts_time_limit", [True, False])
def test_a_linear_network_follows_the_equations(outlasts_time_limit):
    driver = AgentDriver(
        make_learner("q_lin", greediness=(0, 0), **RULE),
        make_box_problem(2, 3, players=2, outlasts_time_limit=outlasts_time_limit),
    )
    assert_updates_follow_equations(
        driver, lambda: driver.policy["weights"], lambda x: np.append(x, 1), outlasts_time_limit
    )


def test_the_outputs_of_a_gas_follow_the_equations():
    gas = {"initial_neurons": 20, "max_neurons": 20, "sharpness": 1, "rate_decay": 0}
    driver = AgentDriver(make_learner("q_gas", p_max=(0, 0), **gas, **RULE), make_box_problem(2, 3, players=2))

    def compute_gates(x):
        centres = np.concatenate(list(driver.policy["centres"].swapaxes(1, 2)))[:20]
        activations = np.exp(-abs(centres - x).sum(axis=1))
        return activations / activations.sum()

    assert_updates_follow_equations(
        driver, lambda: driver.policy["outputs"][:, :20], compute_gates, outlasts_time_limit=True
    )
    assert abs(driver.policy["outputs"]).max() > 0.01


def test_a_gas_moves_and_grows_by_the_target_of_one_step():
    gas = {"initial_neurons": 1, "usage_threshold": 1.5, "rate_decay": 0, "p_max": (0, 0)}
    driver = AgentDriver(make_learner("q_gas", **gas, **RULE), make_box_problem(1, 3))
    driver.policy["centres"][0, 0, 0] = 0
    driver.act([1], 0)
    driver.act([-1], 1, reward=1)  # usage is below the threshold: the neuron moves by α, and learns α · 1 for action 0
    assert driver.policy["centres"][0, 0, 0] == pytest.approx(RATE)
    driver.act([0], 0, reward=2)
    assert driver.policy["size"] == 2
    assert (driver.policy["centres"][0, 0, 1], driver.policy["outputs"][1, 1]) == pytest.approx((-1, 2 + GAMMA * RATE))


@pytest.mark.parametrize(("name", "settings"), [("q_lin", {"learning_rate": 0.02}), ("q_gas", {"p_max": (0.7, 1)})])
def test_it_learns(name, settings):
    assert_learns_independently_of_batch(make_learner(name, online=True, gamma=0.9, **settings))
