"""Grouping of a study's configurations by its factors: into panels, series, and variations of a baseline."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pipeline.analysis import results
from pipeline.analysis.statistics import Interval
from pipeline.schema import factors
from pipeline.schema.results import Configuration

MAX_PANELS = 12


class Panel(NamedTuple):
    """The configurations that share one subplot."""

    title: str
    configurations: list[Configuration]


def group_into_panels(configurations: Sequence[Configuration], settings: Sequence[str] = ()) -> list[Panel]:
    """Return a panel for each combination of values of `settings`; by default, of the task and its varied factors."""
    if not settings:
        task_keys = factors.find_differing_settings(configurations, ["task"])
        settings = task_keys + [
            name for name in factors.find_varied_factors(configurations) if name.startswith("task.")
        ]
        panel_count = len(factors.group_by_settings(configurations, settings))
        if panel_count > MAX_PANELS or panel_count == len(configurations):  # one line per panel is hard to compare
            settings = task_keys
    groups = factors.group_by_settings(configurations, settings)
    titles = factors.deduplicate_names([factors.describe_configuration(group[0], settings) for group in groups])
    return list(map(Panel, titles, groups, strict=True))


class Series(NamedTuple):
    """A sweep of one numeric setting."""

    setting: str
    lines: list[list[Configuration]]  # within a line, only `setting` varies, in ascending order


def find_series(configurations: Sequence[Configuration]) -> list[Series]:
    """Return a series for each task and each numeric factor that is swept on it."""
    series = []
    for task_group in factors.group_by_settings(configurations, ["task"]):
        varied = factors.find_varied_factors(task_group)
        for setting in varied:
            numeric = [row for row in task_group if _is_number(row.setting(setting))]
            groups = factors.group_by_settings(numeric, ["learner", *(name for name in varied if name != setting)])
            lines = [sorted(group, key=lambda row: row.setting(setting)) for group in groups if len(group) > 1]
            series += [Series(setting, lines)] if lines else []
    return series


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


class Effect(NamedTuple):
    """The effect of one variation on the result of its baseline."""

    baseline: Configuration
    variant: Configuration
    shift: Interval  # variant minus baseline, in the first summary of their main measure

    @property
    def title(self) -> str:
        if self.variant.row:
            return self.variant.name if self.variant.remark else self.variant.row
        return factors.describe_configuration(self.variant, factors.find_changed_factors(self.variant, self.baseline))


def estimate_effects(configurations: Sequence[Configuration]) -> list[Effect]:
    """Return the effect of each variation, ordered by baseline. A pair is omitted if either side has not run."""
    baselines, effects = [row for row in configurations if row.is_baseline], []
    for variant in configurations:
        baseline = factors.find_baseline(variant, baselines)
        if not baseline or variant.is_baseline or not (baseline.has_outcome and variant.has_outcome):
            continue
        measured = baseline if baseline.curves else variant
        if variant.measure in (measured.measure, ""):
            at = measured.get_measure().summaries[0]
            reference, subject = (results.estimate_mean(row, measured.measure, at) for row in (baseline, variant))
            effects.append(Effect(baseline, variant, subject.compute_confidence_interval(reference)))
    return sorted(effects, key=lambda effect: baselines.index(effect.baseline))
