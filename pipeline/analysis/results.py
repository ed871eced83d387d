"""The statistics of one configuration, as tables, figures and verdicts use them.

In every function, `measure` is a key of `Configuration.curves` and `at` selects the checkpoints.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pipeline.analysis import statistics as stats
from pipeline.schema.configuration import WARM_START_SETTINGS
from pipeline.schema.results import Configuration

MIN_RUNS_TO_RESAMPLE = 10  # with fewer runs, resampled intervals are far too narrow
ALL = slice(None)


class Score(NamedTuple):
    """The means of the two sides of a measure at one checkpoint."""

    scored: float
    conceded: float
    time: float


def get_run_results(configuration: Configuration) -> np.ndarray:
    """Return each run's result, the per-run summary of the main measure, as a [run] array."""
    return _summarize_runs(configuration, configuration.measure, configuration.get_measure().summary)


def find_missing_values(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> np.ndarray:
    """Return a [run, selected checkpoint] mask: where a run recorded NaN, or has none of the selected checkpoints."""
    checkpoints = stats.select_checkpoints(configuration.time, at)
    is_recorded = configuration.is_recorded[:, checkpoints]
    return np.isnan(configuration.curves[measure][:, checkpoints]) & (is_recorded | ~is_recorded.any(1, keepdims=True))


def format_note(configuration: Configuration, measure: str = "", at: stats.CheckpointSelection | None = None) -> str:
    """Return the counts of failed seeds and non-finite values in a statistic. A statistic with a note has no interval.

    Without `at`, the note covers the entire curve, or else a summary that some run ends too early for.
    """
    measure = measure or configuration.measure
    if measure not in configuration.curves:
        return configuration.failure_note
    spans: list[stats.CheckpointSelection] = [at] if at else ["whole", *configuration.get_measure(measure).summaries]
    value_note = next(filter(None, (_format_non_finite(configuration, measure, span) for span in spans)), "")
    return ", ".join(filter(None, [configuration.failure_note, value_note]))


def _format_non_finite(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> str:
    checkpoints = stats.select_checkpoints(configuration.time, at)
    is_missing = find_missing_values(configuration, measure, at)
    value_count = (is_missing | configuration.is_recorded[:, checkpoints]).sum()
    counts = {"infinite": np.isinf(configuration.curves[measure][:, checkpoints]).sum(), "missing": is_missing.sum()}
    return ", ".join(f"{count} of {value_count} values {kind}" for kind, count in counts.items() if count)


def compute_interval(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> stats.Interval:
    """Return the mean of one value per run, with its confidence interval unless the statistic has a note."""
    if measure not in configuration.curves:
        return stats.Interval(np.nan)
    values = stats.summarize_runs(configuration.curves[measure], configuration.time, at)
    interval = stats.compute_mean_interval(values, configuration.get_measure(measure).limits)
    return interval.without_bounds() if format_note(configuration, measure, at) else interval


def compute_band(configuration: Configuration, measure: str, runs: slice = ALL, checkpoints: slice = ALL) -> np.ndarray:
    """Return the downsampled mean curve of `runs` over `checkpoints`, with its confidence band.

    Returns:
        A [3, point] array of mean, lower and upper bound. The bounds are NaN where a run recorded NaN, and everywhere
        if a seed failed.
    """
    values = configuration.curves.get(measure, np.full(configuration.is_recorded.shape, np.nan))[runs, checkpoints]
    band = np.array(stats.compute_mean_band(stats.downsample(values), configuration.get_measure(measure).limits))
    has_gap = (np.isnan(values) & configuration.is_recorded[runs, checkpoints]).any(0)
    band[1:, (stats.downsample(has_gap) > 0) | bool(configuration.failures)] = np.nan
    return band


def format_result_title(configuration: Configuration) -> str:
    """Return the title of the statistic that `get_run_results` computes."""
    return format_summary_title(configuration, configuration.get_measure().summary)


def format_summary_title(configuration: Configuration, summary: str = "") -> str:
    """Return the title of a summary of the main measure; by default, of its first summary."""
    measure, checkpoint_count = configuration.get_measure(), len(configuration.time)
    return {
        "best": f"held-out best {measure.title}",
        "last": f"last {measure.title}",
        "late": f"{measure.title}, last {stats.count_late_checkpoints(checkpoint_count)} of {checkpoint_count}",
        "whole": f"overall {measure.title}",
    }[summary or measure.summaries[0]]


def get_score(configuration: Configuration, checkpoint: int) -> Score:
    """Return the mean score at the index `checkpoint`. The main measure must have two sides."""
    sides = configuration.get_measure().sides or ()
    scored, conceded = (stats.compute_mean(configuration.curves[side][:, checkpoint]) for side in sides)
    return Score(float(scored), float(conceded), float(configuration.time[checkpoint]))


def get_best_score(configuration: Configuration) -> Score:
    """Return the mean score at the best checkpoint."""
    return get_score(configuration, find_best_checkpoint(configuration))


def find_best_checkpoint(configuration: Configuration, measure: str = "") -> int:
    """Return the index of the best point of the mean curve, as in Wiering's tables; by default of the main measure."""
    measure = measure or configuration.measure
    mean = stats.compute_mean(configuration.get_measure(measure).sign * configuration.curves[measure])
    return int(np.nan_to_num(mean, nan=-np.inf).argmax())


def is_untrained(configuration: Configuration, measure: str = "") -> bool:
    """Return whether the best checkpoint is the test before any training."""
    is_cold_start = len(configuration.time) > 1 and not any(map(configuration.setting, WARM_START_SETTINGS))
    return is_cold_start and bool(configuration.time[find_best_checkpoint(configuration, measure)] == 0)


def select_checkpoints(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> np.ndarray:
    """Return the indices of the checkpoints that a statistic uses."""
    if at == "best":
        return np.array([find_best_checkpoint(configuration, measure)])
    return np.arange(len(configuration.time))[stats.select_checkpoints(configuration.time, at)]


def select_values(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> np.ndarray:
    """Return the values that a statistic uses, as a [run, selected checkpoint] array."""
    return configuration.curves[measure].take(select_checkpoints(configuration, measure, at), axis=1)


def is_constant_across_runs(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> bool:
    """Return whether every run contributes the same value to the statistic."""
    return bool(stats.is_constant(_summarize_runs(configuration, measure, at)))


def _summarize_runs(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> np.ndarray:
    """Return each run's contribution to the statistic; for "best", its value at the mean curve's best checkpoint."""
    if at == "best":
        return select_values(configuration, measure, at)[:, 0]
    return stats.summarize_runs(configuration.curves[measure], configuration.time, at)


def _get_limits(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> stats.Limits | None:
    """Return the finite limits of a run's value, if any: 0 and the cut-off if all values equal the cut-off."""
    definition = configuration.get_measure(measure)
    limits, cut_off = definition.limits, configuration.settings.get(f"task.{definition.cut_off_by}")
    if cut_off and not stats.is_bounded(limits) and (select_values(configuration, measure, at) == cut_off).all():
        limits = 0, cut_off
    if not (limits and stats.is_bounded(limits)):
        return None
    return (0, limits[1] - limits[0]) if at == "swing" else limits


def _can_resample(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> bool:
    return len(configuration.runs) >= MIN_RUNS_TO_RESAMPLE and not format_note(configuration, measure, at)


@lru_cache(maxsize=512)
def estimate_mean(configuration: Configuration, measure: str, at: stats.CheckpointSelection) -> stats.Estimate:
    """Return the mean over runs with its bootstrap draws. "best" is held out, so it has no selection bias.

    Estimates of one configuration are paired, and those of different configurations are independent. The draws are NaN
    with fewer than `MIN_RUNS_TO_RESAMPLE` runs, or if the statistic has a note.
    """
    if measure not in configuration.curves or len(configuration.runs) < 2:
        return stats.make_constant_estimate(np.nan)
    curves, main_curves = configuration.curves[measure], configuration.curves[configuration.measure]
    sign = configuration.get_measure(measure).sign if at == "best" else 1
    value, draws = stats.bootstrap_mean(sign * curves, configuration.time, at, stats.create_generator(main_curves))
    estimate = stats.Estimate(sign * value, sign * draws)
    if not _can_resample(configuration, measure, at):
        return estimate._replace(draws=draws * np.nan)
    if not (limits := _get_limits(configuration, measure, at)):
        return estimate
    values = (
        sign * stats.select_held_out(sign * curves) if at == "best" else _summarize_runs(configuration, measure, at)
    )
    rng = stats.create_generator(np.append(main_curves, list(repr(at).encode())))
    return stats.widen_draws(estimate, stats.compute_mean_interval(values, limits), rng)


def simulate_replications(
    configuration: Configuration, measure: str, at: stats.CheckpointSelection, run_count: int
) -> stats.Interval:
    """Return the statistic of all runs, and its central range in studies of `run_count` runs resampled from them."""
    curves, sign = configuration.curves[measure], configuration.get_measure(measure).sign if at == "best" else 1
    value, draws = stats.simulate_replications(
        sign * curves, configuration.time, at, run_count, stats.create_generator(curves)
    )
    draws = draws if _can_resample(configuration, measure, at) else draws * np.nan
    return stats.Estimate(sign * value, sign * draws).compute_percentile_interval()


def widen_replications(
    interval: stats.Interval, configuration: Configuration, measure: str, at: stats.CheckpointSelection
) -> stats.Interval:
    """Widen an `interval` from `simulate_replications` to allow for outcomes that no run had.

    That requires a measure with limits. Without them the interval is unchanged, or loses its bounds if no run differs.
    """
    limits, is_constant = _get_limits(configuration, measure, at), is_constant_across_runs(configuration, measure, at)
    if not limits:
        return interval.without_bounds() if is_constant else interval
    if at == "highest" and not is_constant:  # a maximum over runs, which the interval of their mean does not bound
        return interval
    _, low, high = stats.compute_mean_interval(_summarize_runs(configuration, measure, at), limits)
    return interval._replace(low=float(np.minimum(interval.low, low)), high=float(np.maximum(interval.high, high)))


def has_learned(configuration: Configuration) -> bool:
    """Return whether the first summary of the main measure is significantly better than the first checkpoint."""
    measure = configuration.get_measure()
    first, later = (estimate_mean(configuration, configuration.measure, at) for at in ("first", measure.summaries[0]))
    _, low, high = stats.Estimate(0, measure.sign * (later.draws - first.draws)).compute_percentile_interval()
    return low > 0 or (high < 0 and not measure.better)


def find_median_run(configuration: Configuration) -> int:
    """Return the index of the run with the median result, which represents the configuration in the report."""
    return int(np.argsort(get_run_results(configuration), kind="stable")[len(configuration.runs) // 2])


def summarize_measure(configuration: Configuration, measure: str) -> dict[str, float]:
    """Return a measure's means over runs: "last", "late", "whole", "best" and, with two runs or more, "held_out"."""
    curves, sign = configuration.curves[measure], configuration.get_measure(measure).sign
    spans: tuple[stats.CheckpointSelection, ...] = ("last", "late", "whole", "best")
    means = {
        str(at): float(stats.compute_mean(stats.compute_mean(select_values(configuration, measure, at), 1)))
        for at in spans
    }
    return means | ({"held_out": sign * float(stats.select_held_out(sign * curves).mean())} if len(curves) > 1 else {})
