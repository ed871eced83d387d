"""Maintenance of an output directory: classifying its results, selecting those to prune, and merging in others."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path

from pipeline.config.request import Request
from pipeline.execute.cluster import require_persistent_output
from pipeline.plan.stored_runs import open_stored_runs
from pipeline.schema.errors import InputError
from pipeline.schema.paths import BUILT_IN_CONFIG_DIRECTORY, resolve_directory
from pipeline.schema.results import Configuration
from pipeline.store import Store
from pipeline.store.files import require_writable
from pipeline.store.maintenance import MergeResult, merge_stores
from pipeline.store.origins import has_same_origin
from pipeline.store.references import find_referenced_ids
from rlfa.runtime.code_version import ABSENT, compute_code_version, decode_data_path, hash_path
from rlfa.training.serialization import instantiate_settings


class CodeState(StrEnum):
    """Whether a stored configuration was run with the current code."""

    CURRENT = "current"
    OUTDATED = "outdated"
    UNKNOWN = "unknown"  # its code is not available, or may be another directory's


CodeStates = Mapping[Configuration, CodeState]


def merge_output(source_directory: str | Path, request: Request) -> MergeResult:
    """Copy the results of another output directory into `request.output`.

    Raises:
        InputError: `source_directory` has no results, or `request.output` is temporary or not writable.
    """
    require_persistent_output(request)
    source, target = Store(resolve_directory(source_directory)), Store(request.output)
    if not source.results_directory.is_dir():
        raise InputError(f"{source.output} is not an output directory: it has no runs/results")
    require_writable(target.results_directory)
    return merge_stores(source, target)


def classify_configurations(store: Store, request: Request) -> CodeStates:
    """Return the state of each configuration in `store`. Users' modules are found through `request.catalog`.

    Raises:
        InputError: The store is empty.
    """
    states = {stored: _classify_configuration(stored, store, request) for stored in store.iterate_configurations()}
    if not states:
        raise InputError(f"{request.output} has no results; run `rlfa reproduce`, or set output=")
    return states


def select_prunable(states: CodeStates, store: Store, request: Request) -> CodeStates:
    """Return the outdated entries of `states` that no plan, YAML file or retained configuration refers to."""
    referenced_ids = find_referenced_ids(store, [BUILT_IN_CONFIG_DIRECTORY, *request.catalog.user_directories])
    kept = {stored for stored, state in states.items() if state != CodeState.OUTDATED or stored.id in referenced_ids}
    # A retained run may have an outdated one as its opponent or its warm start.
    while dependencies := {
        stored for stored in states.keys() - kept if any(stored.id in str(other.settings) for other in kept)
    }:
        kept |= dependencies
    return {stored: state for stored, state in states.items() if stored not in kept}


def _classify_configuration(stored: Configuration, store: Store, request: Request) -> CodeState:
    if stored.outdated:  # a rerun of one of its seeds gave a different result
        return CodeState.OUTDATED
    for group in ("task", "learner"):
        request.catalog.find_module(group, stored.settings[f"{group}._target_"])
    try:
        pairing = instantiate_settings(stored.settings, open_stored_runs(request.output, request.catalog).find)
        if compute_code_version(*pairing, stored.data_files) == stored.code_version:
            return CodeState.CURRENT
    except Exception:  # users' code runs here
        return CodeState.UNKNOWN
    # Data files that are absent may only be relative to another working directory.
    has_data = all(hash_path(decode_data_path(name)) != ABSENT for name in stored.data_files)
    is_edited = has_data and has_same_origin(stored, pairing, store.results_directory / stored.id)
    return CodeState.OUTDATED if is_edited else CodeState.UNKNOWN
