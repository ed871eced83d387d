"""Loads a command's results without running it, even if its code or its YAML files have changed or are missing."""

import filecmp
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from pipeline.config.overrides import read_overrides
from pipeline.config.request import read_request
from pipeline.plan import plan_sweep
from pipeline.schema.errors import InputError
from pipeline.schema.paths import REFERENCE_DATA_DIRECTORY
from pipeline.schema.results import NOT_RUN, Configuration, attach_results
from pipeline.schema.sweep import Plan, Sweep, map_configurations
from pipeline.store import Store
from pipeline.store.mlflow_links import load_all_links
from pipeline.store.plans import list_plan_names, load_plan
from pipeline.store.versions import VersionIndex, attach_sweep_runs, count_completed_seeds, has_outcomes

MAX_LISTED_NAMES = 5


@dataclass(frozen=True)
class SweepResults:
    """A command's sweep with its stored runs."""

    sweep: Sweep
    report_directory: Path  # where the command's report is written
    notices: list[str]  # warnings for the user

    def require_runs(self) -> None:
        """Raise InputError, naming the commands that have stored plans, if no seed has an outcome."""
        if not any(map(has_outcomes, self.sweep.configurations)):
            output = self.report_directory.parent.parent
            commands = [f"`{saved.command}`" for name in list_plan_names(output) if (saved := load_plan(output, name))]
            hint = f". It has those of {_join_truncated(commands)}" if commands else ""
            raise InputError(f"{output} has no results for these settings; run `{self.sweep.command}`{hint}")


def load_sweep_results(arguments: Sequence[str], config_directories: Sequence[str | Path]) -> SweepResults:
    """Return a command's sweep with its stored runs; those of older code where the current code has no outcome.

    Args:
        arguments: The command's overrides.
        config_directories: The user's directories of YAML files.

    Raises:
        InputError: The command cannot be planned, and neither a stored plan nor a report describes it.
    """
    overrides = read_overrides(arguments, config_directories)
    output, name, notices = overrides.output, overrides.name, []
    try:
        sweep = plan_sweep(read_request(arguments, config_directories))
    except InputError as error:
        if not (saved := load_plan(output, name) or find_report_data(output / "reports" / name / "data")):
            raise
        sweep = saved
        notices.append(f"this is the sweep as it was last run, since it cannot be planned here: {error}")
    sweep = attach_sweep_runs(sweep, store := Store(output), load_all_links(output), older=True)
    if not all(configuration.pairing for configuration in sweep.configurations):
        sweep = map_configurations(sweep, VersionIndex(store.iterate_configurations).mark_if_superseded)
    return SweepResults(sweep, output / "reports" / name, notices)


def find_report_data(directory: Path) -> Sweep | None:
    """Return the sweep, with its curves, in a report's data `directory`, or None if it has no index."""
    from pipeline.report import data  # imports pandas

    if not (directory / data.INDEX).is_file():
        return None
    data.check_report_data(directory)
    return data.load_report_data(directory)


def attach_reported_curves(sweep: Sweep, directory: Path) -> Sweep:
    """Return `sweep` with the curves in a report's data `directory`, wherever those cover more seeds.

    Curves of other code never replace an outcome of the current code. Those of the reference report count as current,
    whatever their hash, unless a stored outcome contradicts them: the tests check that the code reproduces them.
    """
    version_index = VersionIndex(
        lambda: report_sweep.configurations if (report_sweep := find_report_data(directory)) else ()
    )
    index_files = directory / "report.json", REFERENCE_DATA_DIRECTORY / "report.json"
    is_reference = all(map(Path.is_file, index_files)) and filecmp.cmp(*index_files)

    def select_more_complete(stored: Configuration) -> Configuration:
        if count_completed_seeds(stored) == len(stored.seeds):
            return stored
        reported = version_index.attach_best_version(
            replace(stored, runs=(), missing=dict.fromkeys(stored.seeds, NOT_RUN))
        )
        reported = replace(reported, outdated=False) if is_reference else reported
        if not has_outcomes(stored):
            return reported if has_outcomes(reported) else stored
        may_replace = stored.outdated or (not reported.outdated and _contains_outcomes(reported, stored))
        return reported if may_replace and count_completed_seeds(reported) > count_completed_seeds(stored) else stored

    return map_configurations(sweep, select_more_complete)


def attach_reference_curves(sweep: Plan) -> Sweep:
    """Return `sweep` with the curves of the committed reference report."""
    return attach_reported_curves(map_configurations(sweep, attach_results), REFERENCE_DATA_DIRECTORY)


def _contains_outcomes(reported: Configuration, stored: Configuration) -> bool:
    curves = {run.seed: run.curve for run in reported.runs}
    return all(
        reported.missing.get(seed) == error for seed, error in stored.missing.items() if error != NOT_RUN
    ) and all(
        run.seed in curves
        and all(
            np.array_equal(column, curves[run.seed][name], equal_nan=True)
            for name, column in run.curve.items()
            if name in curves[run.seed]
        )
        for run in stored.runs
    )


def describe_gaps(sweep: Sweep) -> list[str]:
    """Return a message for each kind of gap in `sweep`: outdated runs, missing or failed runs, and diverged runs."""
    lines, rows = [], sweep.configurations
    if outdated := [f"{row.study}: {row.label}" for row in rows if row.outdated]:
        lines.append(
            f"{len(outdated)} of {len(rows)} configurations have runs of older code, which `{sweep.command}` "
            f"would rerun: {_join_truncated(outdated)}"
        )
    for state, get_seeds in (
        ("are missing or failed", attrgetter("unfinished_seeds")),
        ("diverged", attrgetter("diverged_seeds")),
    ):
        if affected := list(filter(get_seeds, rows)):
            names = [
                f"{row.study}: {row.label} (seeds {format_seed_ranges(sorted(get_seeds(row)))})" for row in affected
            ]
            affected_count, planned_count = (
                sum(len(get_seeds(row)) for row in affected),
                sum(len(row.seeds) for row in rows),
            )
            lines.append(f"{affected_count} of {planned_count} runs {state}: {_join_truncated(names)}")
    return lines


def format_seed_ranges(seeds: Sequence[int]) -> str:
    """Format ascending `seeds` as ranges, such as "0-9,12"."""
    present = set(seeds)
    firsts, lasts = ([seed for seed in seeds if seed + step not in present] for step in (-1, 1))
    return ",".join(
        f"{first}-{last}" if last > first else f"{first}" for first, last in zip(firsts, lasts, strict=True)
    )


def _join_truncated(names: list[str]) -> str:
    return "; ".join(names[:MAX_LISTED_NAMES]) + (
        f"; and {len(names) - MAX_LISTED_NAMES} more" if len(names) > MAX_LISTED_NAMES else ""
    )
