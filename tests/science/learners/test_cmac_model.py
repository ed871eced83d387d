"""CMAC models (Wiering, 7.3.3 and 7.4.4): counting, non-pessimistic backups, sweeping and restarts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlfa.simd import LANES
from tests.science.harness import AgentDriver, make_box_problem, make_learner

BASE_SETTINGS = {
    "gamma": 0.9,
    "optimism": 0,
    "accuracy": 1e-6,
    "max_updates": 1000,
    "restart_after": 5,
    "p_max": (0, 0),
}


def create_driver(inputs=1, cells=4, players=1, **settings):
    """Return a driver with one filter on each input, whose cell index is the input's integer value."""
    model = make_learner("cmac_model", filters=1, cells=cells, **BASE_SETTINGS | settings)
    return AgentDriver(model, make_box_problem(inputs, high=cells - 1, players=players))


def run_trial(driver, cells, reward):
    for cell in cells:
        driver.act([cell])
    driver.end(reward, reward != 0)
    return pytest.approx(driver.policy["cell_values"][:, 0].tolist(), abs=1e-4)


def test_one_goal_is_swept_back_to_the_start():
    assert run_trial(create_driver(), [0, 1, 2, 3], 1) == [0.729, 0.81, 0.9, 1]


def test_sweeping_stops_at_its_limit_and_at_small_changes():
    assert run_trial(create_driver(max_updates=1), [0, 1, 2, 3], 1) == [0, 0, 0.9, 1]
    assert run_trial(create_driver(accuracy=0.85), [0, 1, 2, 3], 1) == [0, 0.81, 0.9, 1]


@pytest.mark.parametrize("order", [1, -1])
def test_the_filter_with_the_largest_change_is_swept_first(order):
    driver = create_driver(inputs=2, max_updates=1)
    driver.act([3, 2][::order])
    driver.end(-1)
    for _ in range(2):
        driver.act([3, 2][::order])
        driver.end(1)
    driver.act([0, 0])
    driver.act([1, 2][::order])
    driver.end(1)  # one filter's cell 1 rises from 0 to 1, the other's cell 2 from 1/3 to 1/2
    swept, deferred = driver.policy["cell_values"][:, 0].reshape(2, 4)[::order]
    assert [swept[0], deferred[0]] == pytest.approx([0.9, 0.9 / 3])


def test_the_end_of_a_game_is_no_transition():
    driver = create_driver()
    run_trial(driver, [1], 1)
    run_trial(driver, [0], 0)
    assert run_trial(driver, [1], 1) == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("rewards", "expected"),
    [([-1], -0.2065), ([1], 0.2065), ([1, -1] * 5, -0.2366 + (1 - 0.2366))],
)
def test_the_worst_outcome_gets_the_wilson_bound_of_its_probability(rewards, expected):
    driver = create_driver(optimism=1.96)
    assert [run_trial(driver, [0], reward) for reward in rewards][-1] == [expected, 0, 0, 0]


def test_the_other_outcomes_share_the_remaining_probability_by_count():
    driver = create_driver(optimism=1.96)
    for cells, reward in [([0], -1)] * 5 + [([0, 1], 0)] * 2 + [([0], 1)] * 3:
        values = run_trial(driver, cells, reward)
    assert values == [-0.2366 + (1 - 0.2366) * 3 / 5, 0, 0, 0]


def test_counts_are_halved_before_float32_loses_integer_precision():
    driver = create_driver()
    for reward in (1, 1, -1):
        run_trial(driver, [0], reward)
    counts = driver.agent.model.counts["by_action"][0]
    counts *= 2**22
    assert run_trial(driver, [0], 1) == [1 / 3, 0, 0, 0]
    assert counts.max() == 2**22 + 0.5


def compute_wilson_bound(p, n, z):
    return (p + z * z / (2 * n) - z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n))) / (1 + z * z / n)


def run_value_iteration(counts, rewards, z):
    """`counts[cell, action, successor]`, the last two successors being a goal scored and a goal conceded."""
    q = np.zeros(counts.shape[:2])
    for _ in range(120):
        targets = np.append(0.9 * q.max(axis=1), [1, -1])
        for cell, action in zip(*np.nonzero(counts.sum(axis=2)), strict=True):
            n = counts[cell, action].sum()
            p = counts[cell, action] / n
            worst = np.where(p > 0, targets, np.inf).argmin()
            lower_bound = compute_wilson_bound(p[worst], n, z)
            p *= (1 - lower_bound) / (1 - p[worst]) if p[worst] < 1 else 0
            p[worst] = lower_bound
            q[cell, action] = rewards[cell, action] / n + p @ targets
    return q


@pytest.mark.parametrize(("players", "optimism"), [(1, 0), (3, 0), (2, 1.96)])
def test_sweeping_converges_to_value_iteration_in_each_filter(players, optimism):
    driver, rng = create_driver(2, 5, players, optimism=optimism), np.random.default_rng(players)
    counts, rewards, filters = np.zeros((2, 5, 4, 7)), np.zeros((2, 5, 4)), [0, 1]
    for goal in rng.choice([1, -1, 0], 30).tolist():
        previous_steps = {}
        for player in list(range(players)) * rng.integers(1, 8):
            cells, action, reward = rng.integers(5, size=2), rng.integers(4), rng.integers(-1, 2) / 8
            driver.act(cells, action, reward=reward, player=player)
            if player in previous_steps:
                counts[filters, *previous_steps[player], cells] += 1
                rewards[filters, *previous_steps[player]] += reward
            previous_steps[player] = cells, action
        driver.end(goal, goal != 0)
        for cells, action in previous_steps.values() if goal else ():
            counts[filters, cells, action, 5 if goal > 0 else 6] += 1
    q = [run_value_iteration(counts[k], rewards[k], optimism) for k in filters]
    assert_allclose(driver.policy["cell_values"], np.concatenate(q), atol=1e-4)
    assert driver.values([1, 3]) == pytest.approx((q[0][1] + q[1][3]) / 2, abs=1e-4)


@pytest.mark.parametrize(
    ("scores", "restart_after", "restarts"),
    [
        ("00 00 00 00 01", 5, True),
        ("01 01 01 01", 5, False),
        ("01 01 01 01 00", 5, False),
        ("19 09 09 09 09", 5, False),
        ("10 01 01 01 01 01", 5, False),  # checked only every five games
        ("10 00 00 00 00 00 00 00 00 01", 5, True),
        ("01 01 01 01 01", 0, False),
    ],
)
def test_the_model_restarts_if_the_team_only_concedes(scores, restart_after, restarts):
    driver = create_driver(restart_after=restart_after)
    run_trial(driver, [0, 2, 1], -1)
    for score in scores.split():
        driver.agent.end_game(*(np.full(LANES, int(goals)) for goals in score))
    assert driver.policy["cell_values"].any() != restarts
    if restarts:
        assert run_trial(driver, [0, 1], 1) == [0.9, 1, 0, 0]  # the counts were reset too
