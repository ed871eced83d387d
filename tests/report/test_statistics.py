from itertools import product

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from pipeline.analysis import statistics as stats
from pipeline.analysis.verdicts import decision_rules
from pipeline.analysis.verdicts.decision_rules import Verdict
from rlfa.tasks.soccer.measures import MEASURES

TIME = np.arange(20.0)


def sample_flat_curves(run_count, rng):
    return rng.normal(size=(run_count, 20))


def sample_collapsing_curves(run_count, rng):
    curves = 100 * (1 - np.exp(-TIME / 5)) * rng.uniform(0.5, 1.5, (run_count, 1)) + rng.normal(0, 15, (run_count, 20))
    return np.where(rng.random((run_count, 20)) < 0.05, -760, curves)


def simulate_coverage(draw_curves, run_count, trials=400):
    """Return the fraction of 20-run studies of the same process whose verdict is not `inconsistent`."""
    rng = np.random.default_rng(1)
    pass_count = 0
    for _ in range(trials):
        published = draw_curves(20, rng).mean(0).max()
        studies = stats.simulate_replications(
            draw_curves(run_count, rng), TIME, "best", 20, rng
        ).compute_percentile_interval()
        pass_count += decision_rules.decide_number_verdict(published, 0, studies, 10) != Verdict.INCONSISTENT
    return pass_count / trials


@pytest.mark.parametrize("draw_curves", [sample_flat_curves, sample_collapsing_curves])
def test_coverage_with_100_seeds_is_nearly_95_percent(draw_curves, monkeypatch):
    monkeypatch.setattr(stats, "RESAMPLE_COUNT", 400)
    assert 0.89 < simulate_coverage(draw_curves, 100) < 0.97


def test_coverage_with_20_seeds_is_much_lower(monkeypatch):
    monkeypatch.setattr(stats, "RESAMPLE_COUNT", 400)
    assert 0.68 < simulate_coverage(sample_flat_curves, 20) < 0.86


def test_best_checkpoint_is_biased_and_held_out_best_is_not(monkeypatch):
    monkeypatch.setattr(stats, "RESAMPLE_COUNT", 2)
    rng = np.random.default_rng(2)
    trials = [sample_flat_curves(20, rng) for _ in range(600)]
    best = np.mean([stats.simulate_replications(curves, TIME, "best", 20, rng).value for curves in trials])
    held_out = np.mean([stats.bootstrap_mean(curves, TIME, "best", rng).value for curves in trials])
    assert best == pytest.approx(1.8675 / np.sqrt(20), abs=0.02)  # the expected maximum of 20 normal values
    assert held_out == pytest.approx(0, abs=0.03)


def test_held_out_best_uses_the_checkpoint_of_the_other_half():
    curves = np.array([[10.0, 1], [2, 8], [10, 3], [4, 8]])
    assert stats.bootstrap_mean(curves, TIME[:2], "best", np.random.default_rng(0)).value == (2 + 3) / 2


def test_the_bootstrap_has_the_standard_error_of_a_mean():
    rng = np.random.default_rng(3)
    variances = [stats.bootstrap_mean(sample_flat_curves(10, rng), TIME, "last", rng).draws.var() for _ in range(200)]
    assert np.mean(variances) == pytest.approx(1 / 10, rel=0.08)


def test_checkpoints_of_the_same_runs_are_paired():
    curves = np.random.default_rng(4).normal(0, 100, (30, 1)) + np.array([0, 1])
    first, last = (
        stats.bootstrap_mean(curves, TIME[:2], at, stats.create_generator(curves)) for at in ("first", "last")
    )
    assert last.draws - first.draws == pytest.approx(1)


@pytest.mark.parametrize(
    ("at", "expected"),
    [("first", 1), ("last", 4), ("late", 4), ("whole", 4), ("highest", 9), ("swing", 17 / 3), ((10, 20), 5.5)],
)
def test_summarize_runs(at, expected):
    assert stats.summarize_runs(np.array([[1.0, 9, 2, 4]]), np.array([0, 10, 20, 30]), at) == pytest.approx([expected])


def test_late_is_the_last_19_of_100_episodes():
    episodes = np.arange(1.0, 101)
    assert stats.summarize_runs(episodes[None], episodes, "late") == [91]


def test_band_is_students_interval_ignoring_nan():
    values = np.array([3, 5, np.nan, 10, 4])
    expected = scipy.stats.ttest_1samp([3, 5, 10, 4], 0).confidence_interval()
    assert stats.compute_mean_interval(values) == pytest.approx((5.5, *expected))


def test_points_and_relative_scores():
    goals = {"goals_for": np.array([3.0, 0, 1, 2]), "goals_against": np.array([1.0, 0, 4, 2])}
    derived = {name: measure.formula(goals) for name, measure in MEASURES.items() if measure.formula}
    assert derived["points"].tolist() == [2, 1, 0, 1]
    assert derived["wins"].tolist() == [1, 0, 0, 0]
    assert derived["relative_score"].tolist() == [0.75, 0.5, 0.2, 0.5]


def test_a_long_curve_is_averaged_in_blocks():
    assert stats.downsample(np.arange(401.0))[[0, 1, -1]].tolist() == [1, 4, 399.5]


sample_lists = st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=3), min_size=1, max_size=3)


@given(sample_lists, sample_lists)
def test_order_probability_equals_exhaustive_enumeration(best, others):
    wins = [max(one) < min(other) for one in product(*best) for other in product(*others)]
    probability = stats.compute_order_probability(list(map(np.array, best)), list(map(np.array, others)))
    assert probability == pytest.approx(np.mean(wins))
