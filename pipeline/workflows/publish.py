"""Writes a sweep's report, without replacing a complete report by an incomplete one."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pipeline.report import rebuild_report, write_report
from pipeline.schema.errors import InputError
from pipeline.schema.sweep import Sweep
from pipeline.workflows.load import attach_reported_curves, describe_gaps, find_report_data, load_sweep_results

log = logging.getLogger(__name__)


def is_complete(sweep: Sweep) -> bool:
    """Return whether every seed has a result or has diverged."""
    return not any(configuration.unfinished_seeds for configuration in sweep.configurations)


def publish_report(sweep: Sweep, directory: Path) -> Path:
    """Write the report of `sweep` into `directory`, and return the path of its page.

    If `directory` has a complete report and `sweep` lacks runs or policies, `DIRECTORY-partial` is written instead.
    """
    lacks_policies = any(run.file is None for configuration in sweep.configurations for run in configuration.runs)
    if (lacks_policies or not is_complete(sweep)) and _has_complete_report(directory):
        log.warning("%s is kept, as it is complete and this report is not", directory)
        directory = directory.with_name(f"{directory.name}-partial")
    return write_report(sweep, directory)


def publish_stored_results(overrides: Sequence[str], config_directories: Sequence[str | Path]) -> tuple[Path, bool]:
    """Write a command's report from stored results and the report's existing data, without running anything.

    Args:
        overrides: The command's overrides.
        config_directories: The user's directories of YAML files.

    Returns:
        The path of the report's page, and whether the report is complete.

    Raises:
        InputError: No seed of the command has an outcome.
    """
    stored = load_sweep_results(overrides, config_directories)
    for notice in stored.notices:
        log.warning("%s", notice)
    sweep = attach_reported_curves(stored.sweep, stored.report_directory / "data")
    if is_complete(sweep) and not is_complete(stored.sweep) and not any(row.outdated for row in sweep.configurations):
        log.warning("not all runs are stored here, so the report is rebuilt from its own data")
        return rebuild_report(stored.report_directory), True
    replace(stored, sweep=sweep).require_runs()
    for gap in describe_gaps(sweep):
        log.warning("%s", gap)
    return publish_report(sweep, stored.report_directory), is_complete(sweep)


def _has_complete_report(directory: Path) -> bool:
    try:
        return (existing := find_report_data(directory / "data")) is not None and is_complete(existing)
    except InputError:  # an unreadable report may be complete
        return True
