"""The factors of a study (the settings in which its configurations differ), and the names derived from them."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import count
from typing import Any

from pipeline.schema import labels
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.selectors import get_root_setting

PAIRING_KEYS = ("task", "learner")


def group_by[Item, Key: Hashable](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Return the items by their `key`, in order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def group_by_settings[Row: PlannedConfiguration](
    configurations: Iterable[Row], settings: Sequence[str]
) -> list[list[Row]]:
    """Return groups of configurations that have equal values of the named `settings`."""
    return list(group_by(configurations, lambda row: repr([row.setting(name) for name in settings])).values())


def find_differing_settings(configurations: Sequence[PlannedConfiguration], settings: Iterable[str]) -> list[str]:
    """Return the names in `settings` that have more than one value among the configurations."""
    return [name for name in settings if len(group_by_settings(configurations, [name])) > 1]


def find_varied_factors(configurations: Iterable[PlannedConfiguration]) -> list[str]:
    """Return the factors that differ between configurations of the same task and learner."""
    groups = group_by_settings(configurations, PAIRING_KEYS)
    varied = {name for group in groups for name in find_differing_settings(group, group[0].factors)}
    return list(dict.fromkeys(name for group in groups for name in group[0].factors if name in varied))


def infer_factors(configurations: Sequence[PlannedConfiguration], declared: Sequence[str]) -> list[str]:
    """Return the `declared` factors, then every changed setting that still varies when they are held fixed."""
    groups = group_by_settings(configurations, [*PAIRING_KEYS, *declared])
    changed = dict.fromkeys(get_root_setting(key) for row in configurations for key in row.changes)
    varied = {name for group in groups for name in find_differing_settings(group, changed)}
    return [*declared, *(name for name in changed if name in varied)]


def find_baseline[Row: PlannedConfiguration](variant: Row, baselines: Sequence[Row]) -> Row | None:
    """Return the baseline on the variant's task that differs from it in the fewest factors, or None.

    It must have the variant's learner, unless all baselines on that task have one learner.
    """
    candidates = [baseline for baseline in baselines if baseline.task == variant.task]
    if find_differing_settings(candidates, ["learner"]):
        candidates = [baseline for baseline in candidates if baseline.learner == variant.learner]
    return min(candidates, key=lambda baseline: len(find_changed_factors(variant, baseline)), default=None)


def find_changed_factors(variant: PlannedConfiguration, baseline: PlannedConfiguration) -> list[str]:
    """Return the factors, including "learner", in which `variant` differs from `baseline`."""
    shared = [name for name in variant.factors if name in variant.settings and name in baseline.settings]
    return find_differing_settings([variant, baseline], ["learner", *shared])


def describe_configuration(configuration: PlannedConfiguration, settings: Iterable[str], prefix: str = "") -> str:
    """Return a label of the configuration's values of `settings`, after `prefix`. Absent settings are skipped."""
    names = [name for name in settings if name in (*PAIRING_KEYS, *configuration.settings, *configuration.changes)]
    return labels.format_settings({name: configuration.setting(name) for name in names}, [configuration], prefix)


def name_configurations(
    configurations: Sequence[PlannedConfiguration], included: Collection[str] = (), excluded: Collection[str] = ()
) -> list[str]:
    """Return a unique name for each configuration: its row label or its learner, then its distinguishing factors.

    Args:
        configurations: The configurations to distinguish.
        included: Factors to name even if they do not vary, except after a row label.
        excluded: Settings to omit. Row labels are then omitted too, since one may describe such a setting.
    """
    task_keys = find_differing_settings(configurations, ["task"])
    baselines = [row for row in configurations if row.is_baseline]
    names = {}
    for row_label, group in group_by(configurations, lambda row: "" if excluded else row.row).items():
        learners_differ = bool(find_differing_settings(group, ["learner"]))
        for siblings in group_by_settings(group, PAIRING_KEYS):
            varied = find_varied_factors(siblings)
            baseline_factors = find_varied_factors(row for row in siblings if row.is_baseline)
            has_baseline = not row_label and any(row.is_baseline for row in siblings)
            for row in siblings:
                baseline = find_baseline(row, baselines) if has_baseline else None
                relevant = [*baseline_factors, *find_changed_factors(row, baseline)] if baseline else varied
                factors = [name for name in row.factors if name in relevant or (name in included and not row_label)]
                learner_keys = ["learner"] if not row_label or learners_differ or row.remark else []
                settings = [name for name in (*learner_keys, *task_keys, *factors) if name not in excluded]
                names[row] = describe_configuration(row, settings, prefix=row_label)
    return deduplicate_names([names[row] for row in configurations])


def to_cell_value(value: Any) -> Any:
    """Return a setting's value as a scalar, for a data frame or a CSV file."""
    return labels.format_value(value) if isinstance(value, list | tuple | dict) else value


def deduplicate_names(names: Sequence[str]) -> list[str]:
    """Append " (1)", " (2)" and so on to the names that occur more than once."""
    counters = {name: count(1) for name, occurrences in Counter(names).items() if occurrences > 1}
    return [f"{name} ({next(counters[name])})" if name in counters else name for name in names]
