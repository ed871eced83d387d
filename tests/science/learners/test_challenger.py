"""The challenger, against a direct implementation of its equations on the full history."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax

from rlfa.training import train
from rlfa.training.batch import Batch
from tests.science.harness import assert_results_equal, make_box_problem, make_learner, make_soccer_task

BASE_SETTINGS = {"learning_rate": 0.1, "final_rate_share": 0.5, "greediness": 2, "optimism": 0.3, "memory": 4}


class ChallengerDriver:
    """Two players, whose two inputs run from 0 to 2."""

    def __init__(self, **settings):
        self.batch = batch = Batch(
            make_learner("challenger", **BASE_SETTINGS | settings), make_box_problem(2, 3, high=2.0, players=2), [0]
        )
        self.agent, self.turn = batch.agent, batch.turn

    def act(self, inputs, learning=True):
        self.turn.inputs[:, 0] = inputs
        self.agent.act(self.turn, 0, learning)
        return self.turn.values[:, 0].copy()

    def end(self, reward):
        self.agent.end_trial(self.turn, 0, float(reward), reward != 0)

    @property
    def weights(self):
        return self.agent.policy(0)["weights"].copy()

    @property
    def candidate(self):
        return self.agent.candidate[..., 0].copy()


def compute_moving_average(samples):
    """Return the mean of the first `memory` samples, continued as an exponential moving average."""
    memory = BASE_SETTINGS["memory"]
    if len(samples) <= memory:
        return np.mean(samples or [0])
    return samples[-1] / memory + (1 - 1 / memory) * compute_moving_average(samples[:-1])


def test_an_update_matches_a_hand_calculation():
    """A goalless rollout of 1 decision, then a goal after 3: ρ = 1/4, fitness 1/4, variance (0 + 1/16) / 2."""
    driver = ChallengerDriver()
    driver.act([0, 0])
    driver.end(0)
    noise = driver.candidate
    for _ in range(3):
        driver.act([0, 0])
    driver.end(1)
    assert noise.all()
    assert_allclose(driver.weights, 0.1 * 0.25 / np.sqrt(1 / 32 + 1e-4) * noise, rtol=1e-5)


@pytest.mark.parametrize("goal_probability", [0.05, 0.7])  # ρ is mostly negative, or mostly positive
def test_every_rollout_follows_the_equations(goal_probability):
    driver, rng = ChallengerDriver(), np.random.default_rng(0)
    theta, means, observations, rewards, lengths, fitnesses, squares = np.zeros((3, 3)), np.zeros(2), [], [], [], [], []
    for progress in np.linspace(0, 1, 30):
        driver.turn.progress[:], candidate = progress, driver.candidate
        lengths.append(rng.integers(1, 9))
        for inputs in rng.uniform(0, 2, (lengths[-1], 2)):
            features = [*(inputs - means) / 2, 1]
            assert_allclose(driver.act(inputs, learning=False), theta @ features, atol=1e-4)
            assert_allclose(driver.act(inputs), candidate @ features, atol=1e-4)
            observations.append(inputs)
        reward = rng.choice([1, 0, -1], p=[goal_probability, 0.1, 0.9 - goal_probability])
        driver.end(reward)

        rewards.append(max(reward, 0) if progress < 0.3 else reward)
        fitness = rewards[-1] - max(compute_moving_average(rewards) / compute_moving_average(lengths), 0) * lengths[-1]
        deviation = fitness - compute_moving_average(fitnesses)
        fitnesses.append(fitness)
        squares.append(deviation**2)
        theta = theta + 0.1 * (1 - progress / 2) * deviation / np.sqrt(compute_moving_average(squares) + 1e-4) * (
            candidate - theta
        )
        means = np.mean(observations, axis=0)
        assert_allclose(driver.weights, theta, atol=1e-4)
    assert abs(theta).max() > 0.1


def test_a_timeout_ends_the_rollout_with_zero_reward():
    timed_out, ended_explicitly = ChallengerDriver(patience=3), ChallengerDriver(patience=100)
    for driver in (timed_out, ended_explicitly):
        driver.act([1, 0])
        driver.end(1)
        for _ in range(3 * 2):
            driver.act([0, 1])
    assert_array_equal(timed_out.candidate, ended_explicitly.candidate)
    ended_explicitly.end(0)
    assert_array_equal(timed_out.act([1, 1]), ended_explicitly.act([1, 1]))
    assert_array_equal(timed_out.weights, ended_explicitly.weights)
    assert ended_explicitly.weights.all()


def test_training_from_a_stored_policy_starts_at_it_and_keeps_its_means():
    trained, restored = ChallengerDriver(), ChallengerDriver()
    for reward in (0, 1, 0, 1):
        trained.act([2, 2])
        trained.end(reward)
    restored.batch.restore(trained.batch.policy(0))
    assert_array_equal(restored.act([1, 0]), trained.act([1, 0], learning=False))
    restored.end(1)
    assert_allclose(restored.batch.policy(0)["input_means"], [9 / 5, 8 / 5], rtol=1e-6)


def test_the_noise_is_uniform_with_variance_one():
    driver, noise = ChallengerDriver(), []
    for _ in range(200):
        driver.act([0, 0])
        driver.end(0)
        noise.extend((driver.candidate - driver.weights).flat)
    assert stats.kstest(noise, stats.uniform(-np.sqrt(3), np.sqrt(12)).cdf).pvalue > 0.01


def test_actions_are_drawn_by_boltzmanns_rule():
    driver = ChallengerDriver()
    driver.agent.policy(0)["weights"][:, -1] = preferences = [0.5, 0, -0.25]
    for action, boundary in enumerate(softmax(2 * np.array(preferences)).cumsum()[:-1]):
        for chance, expected in ((boundary - 1e-3, action), (boundary + 1e-3, action + 1)):
            driver.turn.chance[0] = chance
            driver.act([0, 0], learning=False)
            assert driver.turn.actions[0] == expected


@pytest.mark.slow
def test_it_learns_to_beat_a_random_team_alone_as_in_a_batch():
    task, settings = make_soccer_task(games=200, test_every=200), make_learner("challenger")
    results = list(train(task, settings, range(16)))
    before, after = np.mean([result.curve["goals_for"] - result.curve["goals_against"] for result in results], axis=0)
    assert before < 10 and after > 150
    assert_results_equal(*train(task, settings, [7]), results[7])
