"""Pairwise comparisons of learners on one task, with simultaneous confidence intervals. See docs/comparing.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from pipeline.analysis import results
from pipeline.analysis import statistics as stats
from pipeline.schema import factors
from pipeline.schema.errors import InputError, make_unknown_name_error
from pipeline.schema.results import Configuration, Run
from rlfa.interface import DIVERGED
from rlfa.measures import Measure

MIN_RUNS = 5
MAX_CONFIGURATIONS_FOR_ALL_PAIRS = 8  # per task
NO_VARIATION = "the runs of neither side vary, and the measure has no limits"
FAILURE_COLUMNS = {"failed_runs": "failed", "diverged_runs": DIVERGED}  # a frame's column: its reason in `missing`

Pair = tuple[Configuration, Configuration]


@dataclass(frozen=True)
class Contrast:
    """The comparison of two configurations on one measure."""

    a: Configuration
    b: Configuration
    measure: str
    measure_spec: Measure
    means: tuple[float, float]
    difference: stats.Interval  # a minus b
    improvement: stats.Interval  # the probability that a run of a beats a run of b
    note: str  # the reason why `difference` has no bounds, if so

    @property
    def better(self) -> Configuration | None:
        """The significantly better configuration, if any; the higher one if the measure has no direction."""
        low, high = sorted(self.measure_spec.sign * bound for bound in self.difference[1:])
        return self.a if low > 0 else self.b if high < 0 else None

    def to_record(self) -> dict[str, Any]:
        """Return a row for a data frame or a CSV file."""
        task_factors = [name for name in self.a.factors if name in get_task_settings(self.a)]
        return (
            {"task": self.a.task}
            | {name: factors.to_cell_value(self.a.setting(name)) for name in task_factors}
            | {"a": self.a.name, "b": self.b.name, "learner_a": self.a.learner, "learner_b": self.b.learner}
            | {"measure": self.measure, "at": self.measure_spec.summary}
            | {"runs_a": len(self.a.runs), "runs_b": len(self.b.runs), "mean_a": self.means[0], "mean_b": self.means[1]}
            | dict(zip(["difference", "difference_low", "difference_high"], self.difference, strict=True))
            | dict(zip(["improvement", "improvement_low", "improvement_high"], self.improvement, strict=True))
            | {"better": self.better.name if self.better else None, "note": self.note}
        )


def get_task_settings(configuration: Configuration) -> dict[str, Any]:
    """Return the task's settings, except for the training length and the test frequency."""
    excluded = configuration.schedule
    return {
        key: value for key, value in configuration.settings.items() if key.startswith("task.") and key not in excluded
    }


def group_by_task(configurations: Sequence[Configuration]) -> list[list[Configuration]]:
    """Return the configurations that have an outcome, grouped by `get_task_settings`."""
    attempted = [row for row in configurations if row.has_outcome]
    return list(factors.group_by(attempted, lambda row: repr(sorted(get_task_settings(row).items()))).values())


def list_pairs(configurations: Sequence[Configuration], across_learners: bool = True) -> list[Pair]:
    """Return the pairs to compare within each task; with `across_learners`, only pairs of different learners.

    Above `MAX_CONFIGURATIONS_FOR_ALL_PAIRS` on a task, each pair contains the first configuration of some learner.
    """
    pairs = []
    for group in group_by_task(configurations):
        first_rows = {rows[0] for rows in factors.group_by_settings(group, ["learner"])}
        pairs += [
            pair
            for pair in combinations(group, 2)
            if (pair[0].learner != pair[1].learner or not across_learners)
            and (len(group) <= MAX_CONFIGURATIONS_FOR_ALL_PAIRS or not first_rows.isdisjoint(pair))
        ]
    return pairs


def compute_contrasts(
    pairs: Sequence[Pair], measure: str = "", better: Literal["higher", "lower"] | None = None
) -> list[Contrast]:
    """Return a contrast for each pair, with Bonferroni's correction for a family-wise error rate of 5%.

    Args:
        pairs: The configurations to compare.
        measure: The name of the measure; by default, each pair's main measure.
        better: The direction of improvement; by default, the one that the measure declares.
    """
    contrasts = []
    for a, b in pairs:
        measured = a if a.curves else b
        name, error_rate = measure or measured.measure, (1 - stats.CONFIDENCE_LEVEL) / len(pairs)
        definition = replace(measured.get_measure(name), better=better or measured.get_measure(name).better)
        sample_a, sample_b = (
            stats.summarize_runs(row.curves[name], row.time, definition.summary)
            if name in row.curves
            else np.array([np.nan])
            for row in (a, b)
        )
        difference = stats.compute_difference_interval(sample_a, sample_b, error_rate, definition.limits)
        improvement = stats.compute_improvement_probability(
            definition.sign * sample_a, definition.sign * sample_b, error_rate
        )
        if note := _check_comparable(a, b, name, definition.summary):
            difference, improvement = difference.without_bounds(), improvement.without_bounds()
        elif np.isnan(difference.low):
            note = NO_VARIATION
        means = float(stats.compute_mean(sample_a)), float(stats.compute_mean(sample_b))
        contrasts.append(Contrast(a, b, name, definition, means, difference, improvement, note))
    return contrasts


def _check_comparable(a: Configuration, b: Configuration, measure: str, at: stats.CheckpointSelection) -> str:
    """Return the reason why the pair gets no intervals, or an empty string."""
    for side, configuration in {"A": a, "B": b}.items():
        if not configuration.failures and measure not in configuration.curves:
            return f"{side} does not measure {measure}"
    notes = {"A": results.format_note(a, measure, at), "B": results.format_note(b, measure, at)}
    if any(notes.values()):
        return "; ".join(f"{side}: {note}" for side, note in notes.items() if note)
    return f"fewer than {MIN_RUNS} runs" if min(len(a.runs), len(b.runs)) < MIN_RUNS else ""


def compare(frame: pd.DataFrame, measure: str = "", better: Literal["higher", "lower"] | None = None) -> pd.DataFrame:
    """Compare each pair of learners on the same task or, if there is no such pair, the variants of a learner.

    Args:
        frame: Rows of a data frame from `load`.
        measure: The name of the measure; by default, the task's main measure.
        better: The direction of improvement; by default, the one that the task declares.

    Returns:
        One row per pair, with the difference of means, the probability of improvement and their intervals.

    Raises:
        InputError: If `frame` has no comparable pair, `measure` is unknown, or the direction is undefined.
    """
    if not isinstance(frame, pd.DataFrame) or not {"configuration", "task", "learner", "seed"} <= set(frame.columns):
        raise InputError("compare takes a frame from load, with its columns configuration, task, learner and seed")
    if better not in ("higher", "lower", None):
        raise make_unknown_name_error("value of better", better, ["higher", "lower"])
    configurations = _parse_frame(frame)
    if measure and not any(measure in row.curves for row in configurations):
        raise make_unknown_name_error("measure", measure, (name for row in configurations for name in row.curves))
    configurations = [row for row in configurations if not measure or measure in row.curves or row.failures]
    pairs = list_pairs(configurations) or list_pairs(configurations, across_learners=False)
    if not (contrasts := compute_contrasts(pairs, measure, better)):
        raise InputError("no two configurations in frame have the same task settings; load at least two that do")
    for contrast in contrasts:
        if not contrast.measure_spec.better and (contrast.a.curves or contrast.b.curves):
            raise InputError(
                f'the measure {contrast.measure} declares no direction; pass better="higher" or better="lower"'
            )
    return pd.DataFrame([contrast.to_record() for contrast in contrasts])


def _parse_frame(frame: pd.DataFrame) -> list[Configuration]:
    """Convert a frame from `load` back to configurations. One that two studies share is returned once."""
    settings = [name for name in frame.columns if str(name).startswith(("task.", "learner."))]
    metadata = [*settings, "seed", "cpu_seconds", *FAILURE_COLUMNS]
    columns = frame.drop(columns=metadata, errors="ignore").select_dtypes("number").columns
    parsed = []
    for configuration_id, rows in frame.groupby("configuration", sort=False, observed=True):
        first = rows.iloc[0]
        base = Configuration(
            str(configuration_id), first["task"], first["learner"], first[settings].dropna().to_dict(), "", ""
        )
        names = sorted(rows[columns].dropna(axis=1, how="all"), key=lambda name: not base.get_measure(name).schedule)
        counts = rows.reindex(columns=list(FAILURE_COLUMNS)).fillna(0).max()
        rows = rows.dropna(subset="seed").drop_duplicates(["seed", *names[:1]])  # a row without a seed has no curve
        values = rows[names].to_numpy(float)
        runs = [
            Run(base.id, seed, dict(zip(names, values[indices].T, strict=True)), np.nan)
            for seed, indices in rows.groupby("seed").indices.items()
        ]
        reasons = [reason for column, reason in FAILURE_COLUMNS.items() for _ in range(int(counts[column]))]
        # The frame has only the counts of failed seeds, so they get negative placeholders.
        parsed.append(replace(base, runs=runs, missing=dict(enumerate(reasons, -len(reasons)))))
    varied = factors.find_varied_factors(replace(row, factors=settings) for row in parsed)
    parsed = [replace(row, factors=varied) for row in parsed]
    return [replace(row, title=title) for row, title in zip(parsed, factors.name_configurations(parsed), strict=True)]
