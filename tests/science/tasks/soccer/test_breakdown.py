"""The breakdown (Wiering, Figure 7.7): soccer that starts from the best checkpoint of some earlier runs."""

import numpy as np
import pytest

from pipeline.workflows.notebook import configure
from rlfa.training import train
from tests.science.harness import (
    assert_evaluation_matches_curve,
    assert_results_equal,
    make_soccer_task,
    replace_settings,
)

SHORT_SETTINGS = ("source_runs=3", "source_games=12", "source_test_every=4", "games=3", "test_games=2", "steps=2000")


def configure_breakdown(*settings, learner="q_lin"):
    return configure(
        "task=breakdown", f"learner={learner}", *(f"task.{setting}" for setting in (*SHORT_SETTINGS, *settings))
    )


def test_its_source_is_comparison_1():
    task = configure("task=breakdown", "learner=q_lin")[0]
    assert replace_settings(task, pretrain=None) == make_soccer_task(team_size=11, games=25, test_every=1)
    assert (task.pretrain.runs, task.pretrain.games, task.pretrain.test_every) == (10, 3300, 100)


def test_it_starts_from_the_network_of_the_best_test_phase():
    task, source_learner = configure_breakdown()
    source_learner = replace_settings(
        source_learner, greediness=(40, 40)
    )  # so that a shorter source run is the start of a longer one
    source = replace_settings(task, pretrain=None, games=12, test_every=4)
    curves = [result.curve for result in train(source, source_learner, range(3))]
    differences = np.array([curve["goals_for"] - curve["goals_against"] for curve in curves]).T
    phase, seed = divmod(int(differences.argmax()), 3)
    (start,) = train(replace_settings(task, games=0), source_learner, [9])
    score = [curves[seed][side][phase] for side in ("goals_for", "goals_against")]
    np.testing.assert_equal(start.extras, {"source_seed": seed, "source_games": 4 * phase, "source_score": score})
    np.testing.assert_equal(
        start.policy, next(train(replace_settings(source, games=4 * phase), source_learner, [seed])).policy
    )


def test_seeds_differ_and_do_not_depend_on_the_batch():
    results = list(train(*configure_breakdown(), range(3)))
    assert results[0].curve["games"].tolist() == [0, 1, 2, 3]
    assert len({result.policy["weights"].tobytes() for result in results}) == 3
    assert_results_equal(next(train(*configure_breakdown(), [2])), results[2])


def test_the_tasks_greediness_applies_to_its_games_and_their_replay():
    (random_result,) = train(*configure_breakdown("greediness=0"), [0])
    assert random_result.curve["shoot"] == pytest.approx(0.25, abs=0.01)
    (result,) = train(*configure_breakdown("greediness=1000"), [0])
    assert result.curve["shoot"] != pytest.approx(0.25, abs=0.01)
    assert_evaluation_matches_curve(*configure_breakdown("greediness=1000"), result)


def test_a_learner_without_greediness_is_refused():
    with pytest.raises(ValueError, match="sets greediness, which this learner cannot change"):
        configure_breakdown(learner="cmac_q")
