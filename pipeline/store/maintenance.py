"""Merging stores and deleting results. Only files that rlfa wrote are copied or deleted."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pipeline.schema.results import Configuration, Run
from pipeline.store import SETTINGS_FILE, SUPERSEDED_FILE, Store
from pipeline.store.archive import describe_library_changes
from pipeline.store.files import write_atomically
from pipeline.store.origins import ORIGIN_FILES
from pipeline.store.plans import get_plans_directory
from rlfa.interface import DIVERGED


@dataclass
class MergeResult:
    """What `merge_stores` did: the numbers of runs that were added and that already existed, and the conflicts."""

    added_count: int = 0
    existing_count: int = 0
    failure_count: int = 0  # failed and diverged seeds that were copied
    conflicts: list[str] = field(default_factory=list)  # the reason for each skipped configuration


def merge_stores(source: Store, target: Store) -> MergeResult:
    """Copy the runs, failures and plans that `target` lacks. Skip configurations that may behave differently."""
    result = MergeResult()
    for directory in sorted(source.results_directory.glob("*/")):
        configuration_id, target_directory = directory.name, target.results_directory / directory.name
        if conflict := _find_conflict(source, target, configuration_id):
            result.conflicts.append(conflict)
            continue
        source_runs, target_runs, target_failures = (
            source.load_runs(configuration_id),
            target.load_runs(configuration_id),
            target.load_failures(configuration_id),
        )
        new_runs = [run for seed, run in source_runs.items() if seed not in target_runs]
        for file in {run.file for run in new_runs if run.file}:
            write_atomically(target_directory / file.name, file.read_bytes())
        completed_seeds = target.list_completed_seeds(configuration_id)
        for seed, error in source.load_failures(configuration_id).items():
            if seed not in completed_seeds and (seed not in target_failures or error.startswith(DIVERGED)):
                target.save_failure(configuration_id, seed, error)
                result.failure_count += 1
        # Origins are not copied: their paths are relative to the source.
        _copy_if_absent([directory / SETTINGS_FILE, directory / SUPERSEDED_FILE], target_directory)
        result.added_count += len(new_runs)
        result.existing_count += len(source_runs) - len(new_runs)
    _copy_if_absent(get_plans_directory(source.output).glob("*.json"), get_plans_directory(target.output))
    return result


def _find_conflict(source: Store, target: Store, configuration_id: str) -> str | None:
    source_runs, target_runs = source.load_runs(configuration_id), target.load_runs(configuration_id)
    shared_seeds = sorted(source.list_completed_seeds(configuration_id) & target.list_completed_seeds(configuration_id))
    for seed in shared_seeds:
        if not _have_equal_curves(source_runs.get(seed), target_runs.get(seed)):
            return f"run {configuration_id}-{seed} has a different curve in {source.output}"
    if shared_seeds or not (source_runs and target_runs):
        return None
    # The runs within one store agree with each other, so only the newest of each is compared.
    source_run, target_run = (
        max(runs.values(), key=lambda run: run.finished_at) for runs in (source_runs, target_runs)
    )
    if changes := describe_library_changes(target_run.libraries, source_run.libraries):
        return (
            f"{configuration_id} ran with other library versions in {source.output} ({changes}), "
            "and no seed is in both. "
            f"To compare them, run `rlfa reproduce` here with seed={source_run.seed} seeds=1, and merge again"
        )
    return None


def _copy_if_absent(files: Iterable[Path], directory: Path) -> None:
    for file in files:
        if file.is_file() and not (directory / file.name).exists():
            write_atomically(directory / file.name, file.read_bytes())


def delete_configurations(configurations: Iterable[Configuration], store: Store) -> None:
    """Delete their files from `store`. `SUPERSEDED_FILE` stays, as the successor's id is derived from it."""
    for configuration in configurations:
        directory = store.results_directory / configuration.id
        for file in list(directory.iterdir()):
            is_outcome = re.fullmatch(r"seeds-\d+-\d+-[0-9a-f]{8}\.npz|failed-\d+\.txt", file.name)
            if is_outcome or file.name == SETTINGS_FILE or file.match(ORIGIN_FILES):
                file.unlink()
        with suppress(OSError):  # it contains other files
            directory.rmdir()


def count_stored_bytes(configuration: Configuration) -> int:
    """Return the total size of the configuration's batch files."""
    return sum(file.stat().st_size for file in {run.file for run in configuration.runs if run.file})


def _have_equal_curves(first: Run | None, second: Run | None) -> bool:
    """Compare two runs' curves. None represents a seed that diverged."""
    if first is None or second is None:
        return first is second
    return list(first.curve) == list(second.curve) and all(
        np.array_equal(column, second.curve[name], equal_nan=column.dtype.kind == "f")
        for name, column in first.curve.items()
    )
