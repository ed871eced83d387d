"""Testing a policy function, and its saved tests as a learner's runs."""

import json

import numpy as np
import pytest

from pipeline.environments import make_task, record_test
from rlfa.learners.outside import Outside
from rlfa.training import train
from rlfa.training.trained import Trained
from tests.science import manual
from tests.science.environments.test_soccer_env import select_good_actions
from tests.science.harness import make_soccer_task

SHORT_SETTINGS = {"steps": 300, "test_games": 3, "test_lead_in": 4, "opponent": 0.75}


def select_idle_actions(observations):
    return np.full(len(observations), 2)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "new" / "tests.jsonl"
    for games, policy in ((5, select_good_actions), (0, select_idle_actions)):
        record_test(policy, path, seed=1, games=games, **SHORT_SETTINGS)
    return path


def load_results(file, seeds=(1,), **settings):
    return list(
        train(
            make_soccer_task(**SHORT_SETTINGS | {"games": 5, "test_every": 5} | settings),
            Outside(tests=str(file)),
            seeds,
        )
    )


def test_a_policy_scores_as_in_a_runs_test_phase():
    """There the games follow one another; here they are lanes, in two batches. The opponent stands still."""
    settings = {"steps": 400, "test_games": 19, "opponent": "none", "team_size": 2}
    task = make_soccer_task(**settings)
    actual, (expected,) = (
        record_test(select_good_actions, **settings),
        task.evaluate(Trained.from_function(select_good_actions, task), [0]),
    )
    assert list(actual) == list(expected) and actual["goals_for"] > 30
    assert actual == pytest.approx(expected, rel=0.1, abs=0.01)


def test_a_test_follows_from_its_seed_and_games_and_has_the_inputs_asked_for():
    def seen(**keywords):
        calls = []
        record_test(lambda rows: calls.append(rows) or select_idle_actions(rows), **SHORT_SETTINGS | keywords)
        return np.array(calls)

    first = seen()
    assert first.shape == (304, 3, 14) and len(np.unique(first[-1], axis=0)) > 1
    assert np.array_equal(first, seen()) and not np.array_equal(first, seen(seed=1))
    assert not np.array_equal(first, seen(games=1))
    np.testing.assert_allclose(seen(squash_inputs=True)[..., 3], 1 - first[..., 3] / 5, atol=1e-6)


def test_a_run_is_the_tests_of_its_seed_and_task_in_order(file):
    record_test(select_idle_actions, file, seed=1, games=5, **SHORT_SETTINGS | {"opponent": 0.5})
    record_test(select_idle_actions, file, seed=2, games=0, **SHORT_SETTINGS)
    complete, partial = load_results(file, [1, 2])
    expected = [
        record_test(select_idle_actions, seed=1, **SHORT_SETTINGS),
        record_test(select_good_actions, seed=1, games=5, **SHORT_SETTINGS),
    ]
    assert {name: list(column) for name, column in complete.curve.items()} == {
        name: [row[name] for row in expected] for name in expected[0]
    }
    assert (
        complete.curve["goals_for"][1] > 0 and complete.curve["goals_for"].dtype.kind == "i" and complete.error is None
    )
    assert "no test of seed 2 at game 5" in partial.error


def test_a_file_as_an_editor_saves_it_gives_the_same_run(file):
    (before,) = load_results(file)
    file.write_text("\ufeff" + file.read_text().replace("\n", "\r\n\r\n").rstrip(), encoding="utf-8", newline="")
    record_test(select_idle_actions, file, seed=2, **SHORT_SETTINGS)
    np.testing.assert_equal(load_results(file)[0].curve, before.curve)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"opponent": 0.0}, "the nearest has task.opponent=0.75$"),
        ({"test_games": 20, "team_size": 3}, "task.team_size=1, task.test_games=3"),
        ({"test_every": 2}, r"no test after 2 games.*\[0, 5\]"),
    ],
)
def test_another_protocol_is_refused(file, settings, cause):
    with pytest.raises(ValueError, match=cause):
        load_results(file, **settings)


def test_two_trainings_are_not_mixed(file):
    before = file.read_text()
    with pytest.raises(ValueError, match="already has a test of seed 1 after 5 games"):
        record_test(select_idle_actions, file, seed=1, games=5, **SHORT_SETTINGS)
    assert file.read_text() == before
    other = json.loads(before.splitlines()[0])
    other["columns"]["goals_for"] += 1
    file.write_text(before + json.dumps(other))
    with pytest.raises(ValueError, match="two tests of seed 1"):
        load_results(file)


def test_bad_files_and_other_tasks_are_refused(file):
    with pytest.raises(ValueError, match="test phases"):
        list(train(make_task("maze"), Outside(tests=str(file)), [1]))
    with pytest.raises(ValueError, match=r"must end in \.jsonl"):
        record_test(select_idle_actions, file.with_suffix(".csv"), **SHORT_SETTINGS)
    with pytest.raises(ValueError, match="cannot be read"):
        load_results(file.with_name("absent.jsonl"))
    for text, cause in (("\n", "holds no tests"), ("\ngames,goals", "line 2")):
        file.write_text(text)
        with pytest.raises(ValueError, match=cause):
            load_results(file)


def test_the_manuals_policy_beats_its_opponent(capsys):
    exec(*manual.read_cells("outside-agents.md"), {})
    score = eval(capsys.readouterr().out)
    assert score["goals_for"] > 3 * score["goals_against"]
