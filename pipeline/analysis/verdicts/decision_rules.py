"""The rules that decide a verdict. They are the same for every number and every claim.

`decide_*` functions turn an interval into a verdict. `check_*` functions return the reason to withhold one, if any.
"""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from pipeline.analysis import results
from pipeline.analysis import statistics as stats
from pipeline.analysis.verdicts.matching import Match
from pipeline.analysis.verdicts.reasons import NO_REASON, Reason, ReasonKind
from pipeline.schema import labels
from pipeline.schema.results import Configuration, format_failures

RELATIVE_MARGIN = 0.25  # the equivalence margin, as a fraction of the reference
MAX_CUT_OFF_FRACTION = 0.05  # with more of a measure's values at its cut-off, its mean is only a lower bound


class Verdict(StrEnum):
    CONSISTENT = "consistent"
    INCONSISTENT = "inconsistent"
    INCONCLUSIVE = "inconclusive"
    NONE = "no verdict"


class Reading(NamedTuple):
    """One statistic of one matched configuration."""

    match: Match
    measure: str
    at: stats.CheckpointSelection


def list_configurations(readings: Iterable[Reading]) -> list[Configuration]:
    """Return the distinct matched configurations of `readings`."""
    return list(dict.fromkeys(match.configuration for match, _, _ in readings if match.configuration))


def decide_number_verdict(
    published: float, rounding: float, replications: stats.Interval, negligible: float
) -> Verdict:
    """Return the verdict on a published number.

    Args:
        published: The published value.
        rounding: Its largest error from rounding or from reading a plot.
        replications: The central range of the statistic in simulated studies of the source's size.
        negligible: The measure's negligible difference. A verdict is inconclusive if the range's half-width or
            `rounding` exceeds both this and the magnitude of `published`.
    """
    if published + rounding < replications.low or published - rounding > replications.high:
        return Verdict.INCONSISTENT
    is_narrow = np.maximum((replications.high - replications.low) / 2, rounding) <= max(abs(published), negligible)
    return Verdict.CONSISTENT if is_narrow else Verdict.INCONCLUSIVE


def compute_asserted_range(expect: str, reference: float, negligible: float) -> tuple[float, float]:
    """Return the open range in which the relation `expect` asserts the difference from `reference` to lie."""
    margin = max(negligible, RELATIVE_MARGIN * abs(reference))
    return {
        "higher": (0, math.inf),
        "lower": (-math.inf, 0),
        "similar": (-margin, margin),
        "at_least": (-margin, math.inf),
        "at_most": (-math.inf, margin),
    }[expect]


def decide_difference_verdict(difference: stats.Interval, asserted: tuple[float, float]) -> Verdict:
    """Return consistent if `difference` is entirely inside `asserted`, and inconsistent if it is entirely outside."""
    low, high = round(difference.low, 9), round(difference.high, 9)  # a tie must not depend on rounding error
    if (asserted[0] < low or asserted[0] == -math.inf) and (high < asserted[1] or asserted[1] == math.inf):
        return Verdict.CONSISTENT
    return Verdict.INCONSISTENT if high <= asserted[0] or low >= asserted[1] else Verdict.INCONCLUSIVE


def estimate_run_multiplier(difference: stats.Interval, asserted: tuple[float, float]) -> float:
    """Return the factor on the run count at which `difference`, at the same value, excludes the ends of `asserted`."""
    value, low, high = np.round(difference, 9)
    gaps = [(high - value if end > value else value - low, abs(end - value)) for end in asserted if low <= end <= high]
    return max((half_width / gap) ** 2 if gap else math.inf for half_width, gap in gaps) if gaps else math.nan


def combine_verdicts(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the verdict on a claim: inconsistent if any part is, and consistent only if all parts are."""
    return min(verdicts, key=[Verdict.INCONSISTENT, Verdict.NONE, Verdict.INCONCLUSIVE, Verdict.CONSISTENT].index)


def check_verdict_preconditions(readings: Sequence[Reading], is_evidence: bool) -> tuple[Verdict, Reason] | None:
    """Return the verdict and its reason if the runs can decide nothing, whatever their values; otherwise None."""
    if not is_evidence:
        return Verdict.NONE, Reason(ReasonKind.NOT_EVIDENCE)
    if reason := next(filter(None, (reading.match.reason or check_measured(reading) for reading in readings)), None):
        return Verdict.NONE, reason
    if failures := format_failures(list_configurations(readings)):
        return Verdict.INCONCLUSIVE, Reason(ReasonKind.SOME_RUNS_FAILED, failures=failures)
    for match, measure, at in readings:
        assert match.configuration
        if len(match.configuration.runs) < (required_runs := max(results.MIN_RUNS_TO_RESAMPLE, match.source_runs)):
            return Verdict.INCONCLUSIVE, Reason(ReasonKind.TOO_FEW_RUNS, required_runs=required_runs)
        # The best checkpoint depends on all checkpoints.
        if np.isnan(results.select_values(match.configuration, measure, "whole" if at == "best" else at)).any():
            return Verdict.INCONCLUSIVE, Reason(ReasonKind.MISSING_VALUES)
        if note := results.format_note(match.configuration, measure, at):
            return Verdict.INCONCLUSIVE, Reason(ReasonKind.NON_FINITE_VALUES, note=note)
    return None


def check_measured(reading: Reading) -> Reason:
    """Return a reason if the curves lack the reading's measure or checkpoints."""
    configuration, measure, at = reading.match.configuration, reading.measure, reading.at
    if not configuration or measure not in configuration.curves:
        return Reason(ReasonKind.MEASURE_MISSING, measure=measure)
    if isinstance(at, tuple) and configuration.time[-1] < at[1]:
        return Reason(ReasonKind.CURVES_TOO_SHORT, end=configuration.time[-1], required_end=at[1])
    if results.select_values(configuration, measure, at).shape[1] < (2 if at == "swing" else 1):
        return Reason(ReasonKind.NO_CHECKPOINTS)
    return NO_REASON


def check_cut_off(readings: Iterable[Reading]) -> Reason:
    """Return a reason if too many values are censored by a cut-off setting that the source does not state."""
    for match, measure, at in readings:
        assert match.configuration
        setting = f"task.{match.configuration.get_measure(measure).cut_off_by}"
        if setting not in match.stated_settings and (limit := match.configuration.settings.get(setting)):
            fraction = np.mean(results.select_values(match.configuration, measure, at) >= limit)
            if fraction > MAX_CUT_OFF_FRACTION:
                return Reason(ReasonKind.CUT_OFF, fraction=fraction, setting=setting, value=labels.format_value(limit))
    return NO_REASON


def check_curves_vary(readings: Iterable[Reading]) -> Reason:
    """Return a reason if the main measure is constant over all runs and checkpoints: too many items would pass."""
    trained = [row for row in list_configurations(readings) if len(row.time) > 1]
    if trained and all(stats.is_constant(row.curves[row.measure].ravel()) for row in trained):
        return Reason(ReasonKind.CONSTANT_CURVES, measure=trained[0].get_measure().title)
    return NO_REASON


def is_constant_across_runs(reading: Reading) -> bool:
    """Return whether all runs give one value. An interval then only allows for unobserved outcomes."""
    assert reading.match.configuration
    return results.is_constant_across_runs(reading.match.configuration, reading.measure, reading.at)
