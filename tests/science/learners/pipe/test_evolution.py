"""Generations (Wiering, 7.4.1 and 7.4.3)."""

import numpy as np
import pytest

from rlfa.learners.policy_search.pipe_evolution import CURRENT
from rlfa.learners.policy_search.pipe_programs import FIRST_INPUT
from rlfa.simd import LANES
from tests.science.learners.pipe.trees import create_driver, encode_program

INPUTS = [1, 2, 3]


def play_game(driver, tree, scored, conceded):
    """End a game of an individual whose five programs are all `tree`."""
    driver.agent.individuals[CURRENT] = encode_program(tree)
    driver.agent.end_game(np.full(LANES, scored, np.int32), np.full(LANES, conceded, np.int32))


def get_root_probabilities(driver):
    """Return the probabilities of x0, x1 and x2 at the root of the first tree, in each lane."""
    return driver.agent.prototypes.probabilities[:, 0, 0, FIRST_INPUT:].T.copy()


def test_tests_are_played_by_the_best_of_the_last_generation():
    driver = create_driver(population=3)
    untrained = driver.values(INPUTS)
    play_game(driver, "x0", 9, 8)
    play_game(driver, "x1", 2, 0)
    assert driver.values(INPUTS).tolist() == untrained.tolist()
    play_game(driver, "x2", 0, 1)
    assert driver.values(INPUTS).tolist() == [2] * 4
    for tree, conceded in (("x0", 6), ("x2", 5), ("x1", 7)):
        play_game(driver, tree, 0, conceded)
    assert driver.values(INPUTS).tolist() == [3] * 4


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_equally_fit_the_smaller_wins(order):
    driver = create_driver(population=2)
    for tree in ["x0", ("+", "x1", "x2")][::order]:
        play_game(driver, tree, 1, 0)
    assert driver.values(INPUTS)[0] == 1


@pytest.mark.parametrize(("scored", "fitness_ratio"), [(0, 51 / 101), (50, 1), (500, 1)])
def test_adaptation_is_smaller_if_the_elite_is_fitter(scored, fitness_ratio):
    driver = create_driver(population=1, learning_rate=0.2, fitness_constant=1)
    play_game(driver, "x0", 50, 0)
    before = get_root_probabilities(driver)[1, 0]
    play_game(driver, "x1", scored, 0)
    fraction = (get_root_probabilities(driver)[1, 0] - before) / (1 - before)
    assert 0.2 * fitness_ratio <= fraction < 0.2 * fitness_ratio + 0.02  # it may overshoot by one step


@pytest.mark.parametrize("elitist_probability", [0, 0.9])
def test_elitist_learning_adapts_to_the_elite(elitist_probability):
    driver = create_driver(population=1, elitist_probability=elitist_probability)
    for tree, scored in [("x0", 9), *[("x1", 8)] * 10]:
        play_game(driver, tree, scored, 0)
    elite, winner, _ = get_root_probabilities(driver).mean(axis=1)
    assert (elite > winner) == (elitist_probability > 0)


def test_evolution_finds_a_program_that_is_rewarded():
    driver = create_driver(population=10, mutation_probability=0.1)
    driver.turn.active[:], driver.turn.inputs[:] = True, np.array(INPUTS)[:, None]
    for _ in range(300):
        driver.agent.act(driver.turn, 0, True)
        error = np.minimum(abs(driver.turn.values[0] - 3) * 100, 1000)
        driver.agent.end_game(np.zeros(LANES, np.int32), error.astype(np.int32))
    driver.agent.act(driver.turn, 0, False)
    assert np.mean(abs(driver.turn.values[0] - 3) < 0.01) > 0.8
