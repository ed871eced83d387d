"""All statistical methods, on plain arrays. Curves are [run, checkpoint] arrays, and resampling draws entire runs.

Quantiles come from `scipy.special`. The functions of `scipy.stats` give the same intervals, but take over 20 times as
long per call, and a report can have thousands of pairs.
"""

import math
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from pipeline.schema.publication import CheckpointSelection

CONFIDENCE_LEVEL = 0.95
RESAMPLE_COUNT = 4000
LATE_FRACTION = 0.19  # "late" is the last 19 of 100 checkpoints, as in Chizhov's paper
MAX_PLOT_POINTS = 200  # per curve
RELATIVE_TOLERANCE = 1e-12  # a smaller relative spread is rounding error

Limits = tuple[float, float]  # the minimum and maximum of a measure


class Interval(NamedTuple):
    """A point estimate and its bounds, which are NaN if they are undefined."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def without_bounds(self) -> Interval:
        return Interval(self.value)


class Estimate(NamedTuple):
    """A point estimate and its resampling distribution."""

    value: float
    draws: np.ndarray  # [resample]: the value in each resample

    def compute_percentile_interval(self) -> Interval:
        """Return the central `CONFIDENCE_LEVEL` range of the draws, which may have zero width."""
        low, high = np.quantile(self.draws, [(1 - CONFIDENCE_LEVEL) / 2, (1 + CONFIDENCE_LEVEL) / 2])
        return Interval(float(self.value), float(low), float(high))

    def compute_confidence_interval(self, reference: Estimate | None = None) -> Interval:
        """Return the interval of this estimate minus `reference`. It has no bounds if the draws of neither vary."""
        value, draws = reference or (0, np.zeros(1))
        scale = max(np.abs(self.draws).max(), np.abs(draws).max())
        # Paired draws can cancel exactly, as for identical curves. Reversing one side makes them independent.
        for subtrahend in (draws, draws[::-1]):
            interval = Estimate(float(self.value) - float(value), self.draws - subtrahend).compute_percentile_interval()
            if interval.high - interval.low > RELATIVE_TOLERANCE * scale:
                return interval
        return interval.without_bounds()


def make_constant_estimate(value: float) -> Estimate:
    """Return an estimate without sampling error. With NaN, it represents a statistic that cannot be computed."""
    return Estimate(value, np.full(RESAMPLE_COUNT, value))


# Summaries of curves


@np.errstate(invalid="ignore")
def compute_mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """Return the mean along `axis`, ignoring NaN. Unlike `np.nanmean`, it does not warn where all values are NaN."""
    return np.nansum(values, axis) / (~np.isnan(values)).sum(axis)


@np.errstate(invalid="ignore")
def is_constant(values: np.ndarray) -> np.ndarray:
    """Return whether the values along axis 0 are equal up to rounding error, ignoring NaN."""
    values = np.asarray(values, float)
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return np.isfinite(high - low) & (high - low <= RELATIVE_TOLERANCE * np.abs(high))


def is_bounded(limits: Limits | None) -> bool:
    """Return whether both limits are finite."""
    return limits is not None and bool(np.isfinite(limits).all())


def count_late_checkpoints(checkpoint_count: int) -> int:
    """Return how many of `checkpoint_count` checkpoints the summary "late" averages."""
    return max(1, round(LATE_FRACTION * checkpoint_count))


def select_checkpoints(time: np.ndarray, at: CheckpointSelection) -> slice:
    """Return the slice of the sorted checkpoint times `time` that the statistic `at` uses."""
    match at:
        case "first":
            return slice(1)
        case "last":
            return slice(-1, None)
        case "late":
            return slice(-count_late_checkpoints(len(time)), None)
        case (start, end):
            return slice(np.searchsorted(time, start), np.searchsorted(time, end, side="right"))
    return slice(None)


@np.errstate(invalid="ignore")
def summarize_runs(curves: np.ndarray, time: np.ndarray, at: CheckpointSelection) -> np.ndarray:
    """Return the statistic `at` of each run, as a [run] array.

    Raises:
        ValueError: If `at` is "best", which is defined only for the mean curve.
    """
    match at:
        case "best":
            raise ValueError('at="best" is defined for the mean curve, not for one run; use find_best_checkpoint')
        case "highest":
            return curves.max(1)
        case "swing":
            return compute_mean(np.abs(np.diff(curves)), 1)
    return compute_mean(curves[:, select_checkpoints(time, at)], 1)


@np.errstate(invalid="ignore")
def select_held_out(curves: np.ndarray) -> np.ndarray:
    """Return each run's value at the other half's best checkpoint. Their mean equals `bootstrap_mean` at "best"."""
    even, odd = curves[0::2], curves[1::2]
    return np.concatenate([even[:, odd.mean(0).argmax()], odd[:, even.mean(0).argmax()]])


def downsample(values: np.ndarray) -> np.ndarray:
    """Average the last axis in blocks, so that it has at most `MAX_PLOT_POINTS` points."""
    block_size = math.ceil(values.shape[-1] / MAX_PLOT_POINTS)
    if block_size <= 1:
        return values
    starts = range(0, values.shape[-1], block_size)
    return np.stack([compute_mean(values[..., start : start + block_size], -1) for start in starts], -1)


# Confidence intervals of a mean


@np.errstate(invalid="ignore", divide="ignore")
def compute_mean_band(
    values: np.ndarray, limits: Limits | None = None, error_rate: float = 1 - CONFIDENCE_LEVEL
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute the mean over runs and its confidence interval: Student's t, unless both `limits` are finite.

    Args:
        values: An array whose axis 0 is the run. NaN is ignored.
        limits: The minimum and maximum possible value.
        error_rate: The two-sided significance level.

    Returns:
        The mean, the lower bound and the upper bound. The bounds are NaN for a single run, for an infinite mean, and
        for constant values without finite limits.
    """
    mean, run_count = compute_mean(values), (~np.isnan(values)).sum(0)
    if limits and is_bounded(limits):
        low = _compute_lower_bound(values, limits[0], error_rate / 2)
        high = -_compute_lower_bound(-values, -limits[1], error_rate / 2)
        is_defined = (run_count > 1) & np.isfinite(mean)
    else:
        standard_error = np.sqrt(compute_mean((values - mean) ** 2) / (run_count - 1))
        half_width = stdtrit(run_count - 1, 1 - error_rate / 2) * standard_error
        low, high = np.clip([mean - half_width, mean + half_width], *limits or (None, None))
        is_defined = ~is_constant(values)
    return mean, np.where(is_defined, low, np.nan), np.where(is_defined, high, np.nan)


def compute_mean_interval(
    values: np.ndarray, limits: Limits | None = None, error_rate: float = 1 - CONFIDENCE_LEVEL
) -> Interval:
    """Return `compute_mean_band` of a [run] array."""
    return Interval(*map(float, compute_mean_band(values, limits, error_rate)))


def _compute_lower_bound(values: np.ndarray, limit: float, error_rate: float) -> np.ndarray:
    """Return a lower confidence bound on the mean along axis 0, for values of at least `limit`.

    The mean is `limit` plus the integral, over thresholds, of the fraction of runs above the threshold. Each fraction
    is replaced by its Clopper-Pearson bound, so the result is exact for 0/1 data and increases with every value.
    """
    increments = np.nan_to_num(np.diff(np.sort(values, axis=0), axis=0, prepend=limit))  # NaN sorts last
    run_counts, bound = (~np.isnan(values)).sum(0), np.zeros(values.shape[1:])
    for run_count in np.unique(run_counts).tolist():
        integral = np.einsum("r,r...", _compute_clopper_pearson_bounds(run_count, error_rate), increments[:run_count])
        bound = np.where(run_counts == run_count, limit + integral, bound)
    return bound


@lru_cache(maxsize=256)
def _compute_clopper_pearson_bounds(run_count: int, error_rate: float) -> np.ndarray:
    """Return the lower bounds for `run_count`, ..., 2, 1 successes in `run_count` trials."""
    successes = np.arange(run_count, 0, -1)
    return betaincinv(successes, run_count - successes + 1, error_rate)


# Comparisons of samples


@np.errstate(invalid="ignore")
def compute_difference_interval(
    sample_a: np.ndarray, sample_b: np.ndarray, error_rate: float, limits: Limits | None = None
) -> Interval:
    """Return the mean of `sample_a` minus that of `sample_b`, with a two-sided interval at `error_rate`.

    With finite `limits`, the interval is Newcombe's combination of the two means' intervals. Otherwise it is Welch's,
    which has no bounds if both samples are constant or either has a single value.
    """
    value = float(compute_mean(sample_a) - compute_mean(sample_b))
    if is_bounded(limits):
        a, b = (compute_mean_interval(sample, limits, error_rate) for sample in (sample_a, sample_b))
        below, above = math.hypot(a.value - a.low, b.high - b.value), math.hypot(a.high - a.value, b.value - b.low)
        return Interval(value, value - below, value + above)
    sizes = np.array([len(sample_a), len(sample_b)])
    if sizes.min() < 2 or (is_constant(sample_a) and is_constant(sample_b)):
        return Interval(value)
    squared_errors = np.array([sample_a.var(ddof=1), sample_b.var(ddof=1)]) / sizes
    degrees_of_freedom = squared_errors.sum() ** 2 / (squared_errors**2 / (sizes - 1)).sum()
    half_width = float(stdtrit(degrees_of_freedom, 1 - error_rate / 2) * np.sqrt(squared_errors.sum()))
    return Interval(value, value - half_width, value + half_width)


def compute_improvement_probability(sample_a: np.ndarray, sample_b: np.ndarray, error_rate: float) -> Interval:
    """Return the probability that a value of `sample_a` exceeds one of `sample_b`; NaN if either contains NaN.

    This is the normalized Mann-Whitney U statistic, in which a tie counts as one half. For any two distributions, its
    variance is at most that of a proportion of the smaller sample, so Wilson's interval at `error_rate` is valid.
    """
    if np.isnan(sample_a).any() or np.isnan(sample_b).any():
        return Interval(np.nan)
    sorted_b, pair_count = np.sort(sample_b), len(sample_a) * len(sample_b)
    value = float(sum(np.searchsorted(sorted_b, sample_a, side).sum() for side in ("left", "right")) / (2 * pair_count))
    shrinkage = ndtri(1 - error_rate / 2) ** 2 / min(len(sample_a), len(sample_b))
    center, half_width = value + shrinkage / 2, np.sqrt(shrinkage * value * (1 - value) + shrinkage**2 / 4)
    low, high = (center - half_width) / (1 + shrinkage), (center + half_width) / (1 + shrinkage)
    return Interval(value, float(np.clip(low, 0, value)), float(np.clip(high, value, 1)))


def compute_order_probability(lower: Sequence[np.ndarray], higher: Sequence[np.ndarray]) -> float:
    """Return the exact probability that, with one value drawn per sample, all of `lower` are below all of `higher`."""
    values = np.unique(np.concatenate(lower))

    def compute_cdf(sample: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(sample), values, side="right") / len(sample)

    maximum_pmf = np.diff(np.prod([compute_cdf(sample) for sample in lower], 0), prepend=0)
    return float(maximum_pmf @ np.prod([1 - compute_cdf(sample) for sample in higher], 0))


# Resampling


def create_generator(curves: np.ndarray) -> np.random.Generator:
    """Return a generator seeded by `curves` alone, so that the same results always get the same verdicts."""
    return np.random.default_rng(zlib.crc32(np.nan_to_num(curves).astype("<f8").tobytes()))


@np.errstate(invalid="ignore")
def simulate_replications(
    curves: np.ndarray, time: np.ndarray, at: CheckpointSelection, run_count: int, rng: np.random.Generator
) -> Estimate:
    """Return the statistic `at` of all runs, and its draws in studies of `run_count` runs resampled from them.

    Each simulated study selects its own "best" checkpoint, and "highest" is the largest single value in the study.
    """
    columns = curves if at == "best" else summarize_runs(curves, time, at)[:, None]
    aggregate: Any = np.max if at == "highest" else np.mean
    studies = columns[rng.integers(len(curves), size=(RESAMPLE_COUNT, run_count))]
    return Estimate(aggregate(columns, axis=0).max(), aggregate(studies, axis=1).max(1))


@np.errstate(invalid="ignore")
def bootstrap_mean(curves: np.ndarray, time: np.ndarray, at: CheckpointSelection, rng: np.random.Generator) -> Estimate:
    """Return the mean of the statistic `at` over at least two runs, with its bootstrap draws.

    Generators in the same state draw the same runs, for any `at`. "best" is held out: the even and the odd runs are
    each evaluated at the best checkpoint of the other half.
    """
    columns = curves if at == "best" else summarize_runs(curves, time, at)[:, None]
    even, odd = _resample_means(columns[0::2], rng), _resample_means(columns[1::2], rng)
    rows, odd_fraction = np.arange(len(even)), len(curves) // 2 / len(curves)
    means = (1 - odd_fraction) * even[rows, odd.argmax(1)] + odd_fraction * odd[rows, even.argmax(1)]
    return Estimate(means[0], means[1:])


def _resample_means(columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a [1 + resample, column] array: the sample means, then those of each resample."""
    run_count = len(columns)
    sample_size = max(1, run_count - 1)  # resampling n - 1 of n runs makes the variance unbiased
    means = [columns.mean(0, keepdims=True)]
    for block_size in np.diff([*range(0, RESAMPLE_COUNT, max(1, 2**20 // run_count)), RESAMPLE_COUNT]):  # bounds memory
        indices = rng.integers(run_count, size=(block_size, sample_size)) + run_count * np.arange(block_size)[:, None]
        counts = np.bincount(indices.ravel(), minlength=block_size * run_count).reshape(block_size, run_count)
        means.append(np.einsum("dr,rc->dc", counts.astype(float), columns) / sample_size)  # `@` would spin BLAS threads
    return np.concatenate(means)


def widen_draws(estimate: Estimate, target: Interval, rng: np.random.Generator) -> Estimate:
    """Spread the draws until their interval contains `target`. They keep their ranks, and so stay paired."""
    scores = ndtri((np.arange(RESAMPLE_COUNT) + 0.5) / RESAMPLE_COUNT)
    scores /= np.quantile(scores, (1 + CONFIDENCE_LEVEL) / 2)
    ordered, draws = np.sort(estimate.draws), np.empty(RESAMPLE_COUNT)
    lower = np.minimum(ordered, target.value + scores * (target.value - target.low))
    upper = np.maximum(ordered, target.value + scores * (target.high - target.value))
    # Draws that differ only by rounding error are ties, which are ranked at random.
    sort_keys = rng.random(RESAMPLE_COUNT), np.round((estimate.draws - target.value) / (target.high - target.low), 9)
    draws[np.lexsort(sort_keys)] = np.where(scores < 0, lower, upper)
    return estimate._replace(draws=draws)
