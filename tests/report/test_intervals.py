"""The error rates of intervals and verdicts, by seeded simulation."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from pipeline.analysis import comparisons, results
from pipeline.analysis import statistics as stats
from pipeline.analysis.verdicts.reasons import ReasonKind
from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.schema.configuration import serialize_measures
from rlfa.measures import Measure
from tests.report.synthetic import make_configuration, make_sweep

UNIT = (0, 1)


def make_mixture(rate, usual, rare):
    return lambda rng, size: np.where(rng.random(size) < rate, rare, usual), usual + rate * (rare - usual)


def make_beta(a, b):
    return lambda rng, size: rng.beta(a, b, size), a / (a + b)


# A sampler and its true mean.
BOUNDED = {
    **{f"wins {rate}": make_mixture(rate, 0.0, 1.0) for rate in (0.01, 0.1, 0.5, 0.85, 0.97)},
    **{f"outliers {rate}": make_mixture(rate, 0.1, 1.0) for rate in (0.01, 0.05, 0.15)},
    "uniform": make_beta(1, 1),
    "skewed": make_beta(0.2, 4),
}


def make_row(values, limits=None, learner="mine"):
    """`values` is [run] or [run, checkpoint]."""
    curves = [{"t": np.arange(np.size(run)), "y": np.atleast_1d(run)} for run in values]
    measures = {"y": Measure("y", better="higher", limits=limits, summaries=("last",))}
    return replace(make_configuration(learner, curves, learner=learner), declared=serialize_measures(measures))


def compute_coverage(intervals, expected):
    _, low, high = np.transpose(intervals)
    return np.mean((low <= expected) & (expected <= high))


def compute_tolerance(trial_count):
    return 2.5 * np.sqrt(0.05 * 0.95 / trial_count)


@pytest.fixture
def reduced_resampling(monkeypatch):
    monkeypatch.setattr(stats, "RESAMPLE_COUNT", 400)
    yield
    results.estimate_mean.cache_clear()


@pytest.mark.parametrize("win_count", [0, 1, 10, 19, 20])
def test_wins_get_the_clopper_pearson_interval(win_count):
    values = (np.arange(20) < win_count) * 1.0
    exact = scipy.stats.binomtest(win_count, 20).proportion_ci()
    assert stats.compute_mean_interval(values, UNIT)[1:] == pytest.approx(exact)
    assert stats.compute_mean_interval(2 * values - 5, (-5, -3))[1:] == pytest.approx(2 * np.array(exact) - 5)
    assert results.estimate_mean(make_row(values, UNIT), "y", "last").compute_percentile_interval()[
        1:
    ] == pytest.approx(exact, abs=0.002)


def test_equal_values_have_width_within_limits_and_otherwise_no_interval():
    unobserved_fraction = 1 - 0.025 ** (1 / 20)
    expected = 0.1, 0.1 - 0.1 * unobserved_fraction, 0.1 + 0.9 * unobserved_fraction
    assert stats.compute_mean_interval(np.full(20, 0.1), UNIT) == pytest.approx(expected)
    for limits in (None, (0, np.inf)):
        assert np.isnan(stats.compute_mean_interval(np.array([0.3, 0.1 + 0.2] * 10), limits)[1:]).all()
    assert np.isfinite(stats.compute_mean_interval(1.7e9 + np.arange(20.0))).all()


def test_band_of_each_checkpoint_uses_its_own_run_count():
    values = np.array([[1, 1], [0.5, np.nan], [0, 0.2]])
    expected = [stats.compute_mean_interval(column[~np.isnan(column)], UNIT) for column in values.T]
    assert np.transpose(stats.compute_mean_band(values, UNIT)) == pytest.approx(np.array(expected))


@given(st.lists(st.floats(0, 1), min_size=2, max_size=30), st.floats(0, 1))
def test_raising_a_value_lowers_neither_bound(values, other):
    before, after = (
        stats.compute_mean_interval(np.array([pick(values[0], other), *values[1:]]), UNIT) for pick in (min, max)
    )
    assert np.all(np.array(after) >= np.array(before) - 1e-12)
    assert before.low < before.high


@pytest.mark.parametrize("run_count", [5, 20, 100])
@pytest.mark.parametrize("process", BOUNDED)
def test_bounded_mean_is_covered(process, run_count):
    sample, mean = BOUNDED[process]
    band = stats.compute_mean_band(sample(np.random.default_rng(0), (run_count, 4000)), UNIT)
    assert compute_coverage(np.transpose(band), mean) > 0.95 - compute_tolerance(4000)


@pytest.mark.parametrize(
    ("sample", "mean", "run_count", "expected"),
    [
        (lambda rng, size: rng.normal(size=size), 0, 5, 0.95),
        (lambda rng, size: rng.normal(size=size), 0, 100, 0.95),
        (lambda rng, size: rng.lognormal(size=size), np.exp(0.5), 20, 0.87),
        (lambda rng, size: rng.lognormal(size=size), np.exp(0.5), 100, 0.92),
    ],
)
def test_unbounded_mean_has_the_documented_coverage(sample, mean, run_count, expected):
    band = stats.compute_mean_band(sample(np.random.default_rng(0), (run_count, 4000)))
    assert compute_coverage(np.transpose(band), mean) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("run_count", [10, 40])
@pytest.mark.parametrize(
    "processes", [("wins 0.85", "wins 0.97"), ("wins 0.5", "wins 0.5"), ("outliers 0.15", "skewed")]
)
def test_bounded_difference_is_covered(processes, run_count, reduced_resampling):
    rng, (samples, means) = np.random.default_rng(0), zip(*map(BOUNDED.get, processes), strict=True)
    compared, claimed = [], []
    for _ in range(150):
        sample_a, other = (sample(rng, run_count) for sample in samples)
        compared.append(stats.compute_difference_interval(sample_a, other, 0.05, UNIT))
        subject, reference = (
            results.estimate_mean(make_row(sample_values, UNIT), "y", "last") for sample_values in (sample_a, other)
        )
        claimed.append(subject.compute_confidence_interval(reference))
    for intervals in (compared, claimed):
        assert compute_coverage(intervals, means[0] - means[1]) > 0.95 - compute_tolerance(150)


def test_constant_bounded_runs_have_width_between_two_checkpoints():
    row = make_row(np.full((20, 2), 0.1), UNIT)
    _, low, high = results.estimate_mean(row, "y", "last").compute_confidence_interval(
        results.estimate_mean(row, "y", "first")
    )
    assert low < -0.1 < 0.1 < high


def test_identical_curves_of_two_configurations_are_resampled_independently():
    values = np.random.default_rng(0).normal(size=50)
    sample_a, other = (results.estimate_mean(make_row(values), "y", "last") for _ in range(2))
    expected = stats.compute_difference_interval(values, values, 0.05)
    assert sample_a.compute_confidence_interval(other) == pytest.approx(expected, rel=0.15)


def judge_values(values, published_value, threshold, limits=None):
    """Return the findings on a number from a study of 10 runs, and on the claim that the mean is above `threshold`."""
    sweep = make_sweep(make_row(values, limits))
    comparison = {"of": {}, "expect": "higher", "than": threshold}
    published = {"source": {"name": "Doe"}, "runs": 10, "learners": ["mine"]}
    published["numbers"] = [{"id": "number", "text": "", "of": {}, "value": published_value}]
    published["claims"] = [{"id": "claim", "text": "", "comparisons": [comparison]}]
    return judge_sweep(replace(sweep, studies=[replace(sweep.studies[0], published=published)])).findings


def test_constant_unbounded_runs_decide_only_an_equal_number():
    for finding in judge_values(np.full(30, 0.1), "-0.900", 0):
        assert (finding.verdict, finding.reason.kind) == ("inconclusive", ReasonKind.NO_VARIATION)
    number, _ = judge_values(np.full(30, 0.1), "0.100", 0)
    assert number.verdict == "consistent"
    assert np.isnan(number.studies.low)


def test_constant_unbounded_samples_have_no_winner():
    (contrast,) = comparisons.compute_contrasts([(make_row(np.full(30, 0.1)), make_row(np.zeros(30), learner="other"))])
    assert (contrast.better, contrast.note) == (None, comparisons.NO_VARIATION)


def test_number_interval_does_not_shrink_when_one_run_loses():
    lows = [judge_values(np.arange(20) < wins, "1", 0, UNIT)[0].studies.low for wins in (18, 19, 20)]
    assert lows == sorted(lows)
    assert lows[1] <= 0.752


@pytest.mark.parametrize("limits", [None, (-90, 10)])
@pytest.mark.parametrize(("rate", "run_count"), [(0.01, 30), (0.05, 30), (0.02, 100)])
def test_rare_failures_rarely_cause_a_false_verdict(rate, run_count, limits, reduced_resampling):
    rng, (sample, mean) = np.random.default_rng(0), make_mixture(rate, 10.0, -90.0)
    findings = [judge_values(sample(rng, run_count), f"{mean:.3f}", mean + 0.1, limits) for _ in range(100)]
    errors = [(number.verdict == "inconsistent", claim.verdict == "consistent") for number, claim in findings]
    assert np.mean(errors, axis=0).max() <= 0.05
