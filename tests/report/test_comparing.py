from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import pipeline
from pipeline.analysis import comparisons
from pipeline.analysis import statistics as stats
from pipeline.report.tables.comparison import make_comparison_table
from pipeline.workflows import notebook
from tests.report.synthetic import make_built_in_sweep, make_configuration, make_soccer_curve, make_sweep
from tests.science import manual

samples = st.lists(st.integers(-3, 3), min_size=2, max_size=9).map(lambda values: np.array(values, float))


def make_row(name, last, **options):
    curves = [make_soccer_curve([0, 1], [0, value], [0, 0]) for value in last]
    return make_configuration(name, curves, "soccer", name, **options)


def load_frame(sweep, monkeypatch):
    """Return the frame that `load` builds from `sweep`."""
    monkeypatch.setattr(notebook, "find_report_data", lambda directory: sweep)
    return notebook.load()


def test_the_difference_has_welchs_interval():
    first, second = np.array([1.0, 4, 2, 8, 5]), np.array([0.0, 1, 0, 2, 1, 1, 3])
    expected = scipy.stats.ttest_ind(first, second, equal_var=False).confidence_interval(0.99)
    assert stats.compute_difference_interval(first, second, 0.01) == pytest.approx((4 - 8 / 7, *expected))


@given(samples, samples)
def test_the_probability_of_improvement_counts_every_pair_and_has_width(first, second):
    value, low, high = stats.compute_improvement_probability(first, second, 0.05)
    assert value == pytest.approx(np.heaviside(first[:, None] - second, 0.5).mean())
    assert value == pytest.approx(scipy.stats.mannwhitneyu(first, second).statistic / (len(first) * len(second)))
    assert 0 <= low <= value <= high <= 1
    assert low < high


def test_constant_bounded_samples_have_a_wide_difference_interval():
    assert 0.5 < stats.compute_difference_interval(np.ones(20), np.zeros(20), 0.05, (0, 1)).low < 0.9


PROCESSES = {
    "normal": lambda rng, learner: rng.normal(size=10),
    "unequal": lambda rng, learner: rng.normal(0, 1 + 2 * learner, 20 - 5 * learner),
    "skewed": lambda rng, learner: rng.lognormal(size=20),
    "collapses": lambda rng, learner: np.where(rng.random(20) < 0.1, -760, rng.normal(100, 30, 20)),
}


@pytest.mark.parametrize("process", PROCESSES.values(), ids=list(PROCESSES))
def test_family_wise_error_rate_is_at_most_5_percent(process):
    rng, trials, rows = np.random.default_rng(0), 500, [make_row(name, [0]) for name in "abcd"]
    errors = []
    for _ in range(trials):
        for index, row in enumerate(rows):
            values = process(rng, index)
            curves, is_recorded = {"score_difference": values[:, None]}, np.ones((len(values), 1), bool)
            vars(row).update(curves=curves, is_recorded=is_recorded, time=np.zeros(1), runs=row.runs[:1] * len(values))
        contrasts = comparisons.compute_contrasts(list(combinations(rows, 2)))
        errors.append(
            [
                (bool(contrast.better), not contrast.improvement.low < 0.5 < contrast.improvement.high)
                for contrast in contrasts
            ]
        )
    assert np.mean(np.any(errors, axis=1), axis=0).max() < 0.05 + 2 * np.sqrt(0.05 * 0.95 / trials)
    assert np.mean(errors) < 0.05 / 4  # without the correction, each pair would err 5% of the time


def test_a_users_learner_is_compared_without_a_published_file():
    winner, loser = make_row("mine", range(20, 30)), make_row("theirs", range(10))
    table = make_comparison_table("t", make_sweep(loser, winner).studies[0], is_evidence=True)
    assert [str(cell) for cell in table.rows[0][2:4]] == ["B is better", "−20 (−22.8 to −17.2)"]
    assert (table.records[0]["better"], table.records[0]["improvement"]) == ("mine", 0)


@pytest.mark.parametrize(
    ("second", "is_evidence", "answer"),
    [
        (make_row("b", range(4)), True, "undecided (fewer than 5 runs)"),
        (make_row("b", range(9), missing={9: "diverged"}), True, "undecided (B: 1 of 10 diverged)"),
        (make_row("b", range(9)), False, "undecided (this scale is not evidence)"),
    ],
)
def test_insufficient_runs_are_undecided(second, is_evidence, answer):
    table = make_comparison_table("t", make_sweep(make_row("a", range(50, 60)), second).studies[0], is_evidence)
    assert str(table.rows[0][2]).startswith(answer)
    assert table.records[0]["better"] is None


def test_only_learners_with_equal_task_settings_are_compared():
    one, three = ({"task.team_size": size} for size in (1, 3))
    a, b = (
        make_row("a", [0], settings=one | {"task.games": 5}),
        make_row("b", [0], settings=one | {"task.games": 9}),
    )
    assert comparisons.list_pairs([a, b, make_row("c", [0], settings=three), replace(a, id="twin")])[0] == (a, b)
    assert len(comparisons.list_pairs([a, b, make_row("c", [0], settings=three), replace(a, id="twin")])) == 2


def test_a_large_sweep_is_compared_with_each_learners_first_configuration():
    sweep = [make_row(name, [0], settings={"learner.rate": rate}) for name in "ab" for rate in range(30)]
    assert len(comparisons.list_pairs(sweep)) == 59


def test_compare_matches_the_report_despite_duplicate_rows(monkeypatch):
    sweep = make_built_in_sweep("study=comparison_2,mountain_car_methods", "task.team_size=1", "task.opponent=1.0,0.5")
    frame = load_frame(sweep, monkeypatch)
    for study in sweep.studies:
        rows = frame[frame.study == study.name]
        actual = pipeline.compare(pd.concat([rows, rows]).sample(frac=1, random_state=0).sort_index())
        expected = pd.DataFrame(make_comparison_table("t", study, is_evidence=True).records)
        columns = ["learner_a", "learner_b", "measure", "runs_a", "difference", "difference_low", "improvement_high"]
        pd.testing.assert_frame_equal(actual[columns], expected[columns])
    assert len(pipeline.compare(frame)) == 12 + 9
    assert set(pipeline.compare(frame, "goals_against").measure) == {"goals_against"}


def test_fewer_steps_are_better_and_variants_are_compared_if_there_is_one_learner(monkeypatch):
    sweep = make_built_in_sweep("study=tiling_size", "task.start=valley", "learner.tiles=2,8", "seeds=20")
    (pair,) = pipeline.compare(load_frame(sweep, monkeypatch)).itertuples()
    assert pair.difference > 0
    assert pair.improvement < 0.5
    assert pair.better == pair.b != pair.a


def test_compare_rejects_invalid_input(monkeypatch):
    runs = [
        make_configuration(name, [{"t": [0], "y": [n + seed]} for seed in range(5)], learner=name)
        for name, n in (("a", 0), ("b", 9))
    ]
    frame = load_frame(make_sweep(*runs), monkeypatch)
    assert pipeline.compare(frame, better="lower").better.tolist() == ["a"]
    for arguments, message in (
        ([frame], "the measure y declares no direction"),
        ([frame, "z"], "unknown measure 'z'"),
        ([frame[frame.learner == "a"]], "no two configurations"),
        ([frame[["seed", "y"]]], "takes a frame from load"),
    ):
        with pytest.raises(ValueError, match=message):
            pipeline.compare(*arguments)


def test_the_manuals_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (cell,), names = manual.read_cells("comparing.md"), {}
    exec(cell, names)
    with_pipe = names["pairs"][names["pairs"].learner_b == "pipe"]
    assert len(with_pipe) == 4
    assert (with_pipe.better == with_pipe.b).all()
