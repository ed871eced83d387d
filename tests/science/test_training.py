"""What holds for every learner: a result depends on its settings and its seed, and on nothing else."""

from functools import cache

import numpy as np
import pytest

from pipeline.workflows.notebook import configure
from rlfa.training import train
from rlfa.training.batch import Batch, split_seeds
from tests.science.harness import (
    SOCCER_LEARNERS,
    assert_evaluation_matches_curve,
    assert_results_equal,
    make_box_problem,
    make_learner,
    make_soccer_task,
    replace_settings,
)

SEEDS = (*range(15), 2**32 - 1)
# Settings with which network growth, restarts and new generations occur in a short run.
FAST_GROWTH_SETTINGS = {"q_gas": {"usage_threshold": 5}, "cmac_model": {"restart_after": 2}, "pipe": {"population": 2}}


@cache
def train_once(name):
    if name == "tile_sarsa":
        task = configure("task=mountain_car", "learner=tile_sarsa", "task.episodes=5", "task.max_steps=700")[0]
    else:
        task = make_soccer_task(
            team_size=2, opponent=0.5, inputs="extended", games=6, test_every=3, test_games=2, steps=1500
        )
    learner_settings = make_learner(name, **FAST_GROWTH_SETTINGS.get(name, {}))
    return task, learner_settings, list(train(task, learner_settings, SEEDS))


@pytest.mark.parametrize("name", [*SOCCER_LEARNERS, "bro", "tile_sarsa"])
def test_a_seed_gives_the_same_result_alone_and_in_any_batch(name):
    task, learner_settings, batch_results = train_once(name)
    for lanes in ([15], [7, 0, 3]):
        for lane, result in zip(lanes, train(task, learner_settings, [SEEDS[lane] for lane in lanes]), strict=True):
            assert_results_equal(result, batch_results[lane])
    assert len({str(result.curve) for result in batch_results}) == len(SEEDS)
    assert all(result.error is None for result in batch_results)


@pytest.mark.parametrize("name", SOCCER_LEARNERS)
def test_testing_more_often_changes_nothing_else(name):
    task, learner_settings, results = train_once(name)
    (frequently_tested,) = train(replace_settings(task, test_every=1), learner_settings, SEEDS[:1])
    np.testing.assert_equal(frequently_tested.policy, results[0].policy)
    np.testing.assert_equal({key: column[::3] for key, column in frequently_tested.curve.items()}, results[0].curve)


@pytest.mark.parametrize("name", [*SOCCER_LEARNERS, "bro"])
def test_a_stored_policy_reproduces_its_last_test_phase(name):
    task, learner_settings, results = train_once(name)
    for result in results[-3:]:
        assert_evaluation_matches_curve(task, learner_settings, result)


@pytest.mark.parametrize("name", ["q_lin", "q_gas", "cmac_q"])
def test_a_diverging_seed_is_reported_and_does_not_affect_other_lanes(name, monkeypatch):
    task, learner_settings, expected_results = train_once(name)
    build = type(learner_settings).build

    def build_with_infinite_lane(self, problem, seeds):
        agent = build(self, problem, seeds)
        values = next(array for key, array in agent.policy(1).items() if key in ("weights", "outputs", "cell_values"))
        values[...] = np.inf
        return agent

    monkeypatch.setattr(type(learner_settings), "build", build_with_infinite_lane)
    results = list(train(task, learner_settings, SEEDS[:3]))
    assert "diverged" in results[1].error
    assert_results_equal(results[0], expected_results[0])
    assert_results_equal(results[2], expected_results[2])


@pytest.mark.parametrize("name", ["q_lin", "q_gas", "cmac_q", "tile_sarsa"])
def test_a_learning_rate_far_too_large_is_reported(name):
    task, learner_settings, _ = train_once(name)
    (result,) = train(task, replace_settings(learner_settings, learning_rate=1e6), [0])
    assert "diverged" in result.error


def test_values_that_only_float64_can_hold_have_diverged():
    batch = Batch(make_learner("cmac_q"), make_box_problem(1), [0, 1])
    batch.agent.policy(1)["cell_values"][0] = 1e40
    assert [result.error is None for result in batch.collect_results([{}, {}])] == [True, False]


@pytest.mark.parametrize(("games", "expected_games"), [(0, [0]), (4, [0, 2, 4]), (5, [0, 2, 4, 5])])
def test_soccer_is_tested_before_training_and_after_the_last_game(games, expected_games):
    (result,) = train(make_soccer_task(games=games, test_every=2, steps=1), make_learner("bro"), [0])
    assert result.curve["games"].tolist() == expected_games


@pytest.mark.parametrize(
    ("seeds", "min_batch_count", "expected_sizes"), [(16, 1, [16]), (20, 1, [10, 10]), (2, 5, [1, 1]), (0, 1, [])]
)
def test_batches_are_even(seeds, min_batch_count, expected_sizes):
    batches = split_seeds(range(seeds), min_batch_count)
    assert [len(batch) for batch in batches] == expected_sizes
    assert [seed for batch in batches for seed in batch] == list(range(seeds))


@pytest.mark.parametrize(
    ("name", "settings", "seed", "message"),
    [
        ("bro", {}, -1, "seed"),
        ("tile_sarsa", {}, 0, "a tiling divides all 14 inputs"),
        ("cmac_model", {"cells": 1000}, 0, "MiB"),
        ("cmac_q", {"combine": [["bal_angle"]]}, 0, "the nearest is 'ball_angle'"),
    ],
)
def test_an_invalid_run_is_rejected(name, settings, seed, message):
    with pytest.raises(ValueError, match=message):
        list(train(make_soccer_task(), make_learner(name, **settings), [seed]))
