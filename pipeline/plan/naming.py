"""The label and the title of a planned configuration.

A label uses override syntax, such as `cmac_q cells=5`. A title uses display names, such as "CMAC-Q, 5 cells".
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any

from pipeline.config.formatting import format_override
from pipeline.plan.grid import Grid
from pipeline.schema import factors
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.factors import PAIRING_KEYS


def format_label(grid: Grid, configuration: PlannedConfiguration) -> str:
    """Return the row's label, or else the learner's name, followed by the configuration's swept values."""
    # The row's label may describe a setting that the command overrode, so the new value is appended too.
    keys = [*grid.swept_keys, *(configuration.overridden if grid.label else ())]
    return _append_values(grid.label or grid.learner, configuration.changes, keys)


def deduplicate_labels(configurations: list[PlannedConfiguration]) -> list[PlannedConfiguration]:
    """Return the configurations, with each shared label extended by the values in which its configurations differ."""
    values = {row: {"task": row.task, "learner": row.learner} | row.changes for row in configurations}
    differing_keys = {
        label: [
            key
            for key in dict.fromkeys(key for row in rows for key in values[row])
            if any(values[row].get(key) != values[rows[0]].get(key) for row in rows)
        ]
        for label, rows in factors.group_by(configurations, attrgetter("label")).items()
    }
    return [
        replace(row, label=_append_values(row.label, values[row], differing_keys[row.label])) for row in configurations
    ]


def assign_titles[Row: PlannedConfiguration](configurations: list[Row], declared: list[str]) -> list[Row]:
    """Return a study's configurations with `factors` and `title` set, and the learner's remark appended to `label`.

    Args:
        configurations: All configurations of the study.
        declared: The `factors` of the study's file.
    """
    all_factors = factors.infer_factors(configurations, [name for name in declared if name not in PAIRING_KEYS])
    configurations = [replace(row, factors=all_factors) for row in configurations]
    varied_factors = factors.find_varied_factors(configurations)

    def set_title(configuration: Row, title: str) -> Row:
        # As in `format_label`, a row's label is followed by the values that the command overrode.
        overridden = [name for name in configuration.overridden if configuration.row and name not in varied_factors]
        title = ", ".join(filter(None, [title, factors.describe_configuration(configuration, overridden)]))
        label = f"{configuration.label} ({configuration.remark})" if configuration.remark else configuration.label
        return replace(configuration, title=title, label=label)

    titles = factors.name_configurations(configurations, included=declared)
    return list(map(set_title, configurations, titles, strict=True))


def _append_values(label: str, values: Mapping[str, Any], keys: Iterable[str]) -> str:
    short_names = {key: key if key in PAIRING_KEYS else key.partition(".")[2] for key in keys if key in values}
    return " ".join([label, *(f"{name}={format_override(values[key])}" for key, name in short_names.items())])
