"""Exhibits: plain data computed from single runs, which a report stores because it does not store policies.

Everything in a report that loads a policy or simulates a task is computed in this package.
"""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pipeline.analysis import results
from pipeline.analysis.grouping import group_into_panels
from pipeline.exhibits.replays import record_replay, select_replay_configurations
from pipeline.exhibits.trained_runs import load_extras, make_exhibit, sample_evenly
from pipeline.plan.presentation import resolve_function
from pipeline.schema import factors
from pipeline.schema.errors import format_error
from pipeline.schema.selectors import filter_study
from pipeline.schema.sweep import Exhibit, Study, Sweep

logger = logging.getLogger(__name__)


def collect_exhibits(sweep: Sweep, previous_exhibits: Sequence[Exhibit] = ()) -> list[Exhibit]:
    """Compute a sweep's replays and the exhibits that its YAML files name.

    Args:
        sweep: The sweep, with its runs.
        previous_exhibits: The previous report's exhibits. A run that cannot be replayed reuses its replay from these.

    Returns:
        The replays, then the other exhibits.
    """
    exhibits = [
        exhibit
        for study in sweep.studies
        for part in list_parts(study, "exhibits")
        for exhibit in _compute_exhibits(study, part)
    ]
    replays = (record_replay(configuration, previous_exhibits) for configuration in select_replay_configurations(sweep))
    return [*filter(None, replays), *exhibits]


def list_parts(study: Study, kind: str) -> list[dict[str, Any]]:
    """List the parts of one kind that a study presents.

    Args:
        study: The study.
        kind: "tables", "figures", "listings" or "exhibits".

    Returns:
        The study file's parts, then those of each task and learner, restricted by `where` to its own configurations.
    """
    parts = study.presentation.get(kind, [])
    study_functions = {part["make"] for part in parts}
    return [{"where": {}} | part for part in parts] + [
        part | {"where": part["where"] | {group: first.setting(group)}}
        for group in factors.PAIRING_KEYS
        for first, *_ in factors.group_by_settings(study.configurations, [group])
        for part in first.display.get(group, {}).get(kind, [])
        if kind == "exhibits" or part["make"] not in study_functions
    ]


def extras(study: Study, kind: str, arrays: Sequence[str], most: int = 6, decimals: int = 1) -> Iterator[Exhibit]:
    """Yield arrays that the task measured, such as a value surface, from the median runs of a few configurations.

    Args:
        study: The study, with its runs.
        kind: The `kind` of the exhibits.
        arrays: Names in a result's `extras`. A run that lacks one is skipped.
        most: The maximum number of configurations.
        decimals: The number of decimals to which floats are rounded.
    """
    measured = [configuration for configuration in study.configurations if configuration.curves]
    groups = [panel.configurations for panel in group_into_panels(measured)] if len(measured) > most else [measured]
    for group in groups:
        for configuration in sample_evenly(group, max(1, most // len(groups))):
            run = configuration.runs[results.find_median_run(configuration)]
            stored_arrays = load_extras(run)
            if all(name in stored_arrays for name in arrays):
                values = {name: _round_to_list(stored_arrays[name], decimals) for name in arrays}
                yield make_exhibit(kind, configuration, run) | values


def _round_to_list(array: np.ndarray, decimals: int) -> Any:
    return (array.astype(float).round(decimals) if array.dtype.kind == "f" else array).tolist()


def _compute_exhibits(study: Study, part: dict[str, Any]) -> list[Exhibit]:
    """Call a part's function. An exception becomes one exhibit of kind "failure"."""
    try:
        output = resolve_function(part["make"])(filter_study(study, part["where"]), **part["options"])
        exhibits = [exhibit | {"kind": exhibit["kind"], "study": study.name} for exhibit in output]
        return json.loads(json.dumps(exhibits, default=lambda array: array.tolist()))  # as a rebuild loads them
    except Exception as error:  # an error in user code must not abort the report
        reason = f"{part['make']} failed: {type(error).__name__}: {format_error(error)}"
        logger.warning("Study %s: %s", study.name, reason)
        return [{"kind": "failure", "study": study.name, "error": reason}]
