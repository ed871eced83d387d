"""The frequency of each action, for evenly spaced values of `turn.chance` in [0, 1)."""

import numpy as np
import pytest

from rlfa.learners.exploration.action_selection import FIRST, LAST, Boltzmann, MaxRandom, create_cumulative_weights
from rlfa.simd import LANES
from rlfa.training.batch import create_turn
from tests.science.harness import make_box_problem

PROBLEM = make_box_problem(1)


def measure_frequencies(rule, values, progress=0.0, learning=True):
    turn, actions = create_turn(PROBLEM, LANES), []
    turn.values[:], turn.progress[:] = np.array(values)[:, None], progress
    for turn.chance[:] in np.linspace(0, 1 - 2**-24, 4000).reshape(-1, LANES):
        rule.select_actions(turn, learning)
        actions += turn.actions.tolist()
    return pytest.approx(np.bincount(actions, minlength=4) / len(actions), abs=1e-3)


def create_boltzmann(greediness, greedy_tests=False):
    return Boltzmann(greediness, greedy_tests, create_cumulative_weights(PROBLEM))


def create_max_random(p_max, greedy_tests=False):
    return MaxRandom(p_max, greedy_tests, create_cumulative_weights(PROBLEM))


def test_boltzmann_follows_its_greediness_schedule():
    rule, values = create_boltzmann((0.0, 2.0)), np.log([1, 2, 3, 4])
    assert measure_frequencies(rule, values, 0) == [0.25] * 4
    assert measure_frequencies(rule, values, 0.5) == [0.1, 0.2, 0.3, 0.4]
    assert measure_frequencies(rule, values, 1) == [1 / 30, 4 / 30, 9 / 30, 16 / 30]


def test_boltzmann_does_not_overflow():
    assert measure_frequencies(create_boltzmann((1e30, 1e30)), [-1e30, 1e30, 0, 1e30]) == [0, 0.5, 0, 0.5]


def test_max_random_shares_p_max_among_the_best():
    rule = create_max_random((0.6, 1.0))
    assert measure_frequencies(rule, [0, 1, 0, 0], 0) == [0.1, 0.7, 0.1, 0.1]
    assert measure_frequencies(rule, [-1, -2, -1, -3], 0.5) == [0.45, 0.05, 0.45, 0.05]
    assert measure_frequencies(rule, [0, 0, 0, 0], 1) == [0.25] * 4


def test_ties_may_go_to_the_first_or_the_last_of_the_best():
    rule, values = create_max_random((0.6, 0.6)), [0, 1, 1, 0]
    assert measure_frequencies(rule._replace(ties=FIRST), values) == [0.1, 0.7, 0.1, 0.1]
    assert measure_frequencies(rule._replace(ties=LAST), values) == [0.1, 0.1, 0.7, 0.1]


@pytest.mark.parametrize("rule", [create_boltzmann, create_max_random])
def test_tests_explore_unless_they_are_greedy(rule):
    values = [0, 0, 1e-6, 0]
    assert measure_frequencies(rule((0.0, 0.0)), values, learning=False) == [0.25] * 4
    assert measure_frequencies(rule((0.0, 0.0), greedy_tests=True), values, learning=False) == [0, 0, 1, 0]
    assert measure_frequencies(rule((0.0, 0.0), greedy_tests=True), values) == [0.25] * 4
