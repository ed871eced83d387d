"""Loads the stored runs that a command or a setting refers to."""

import logging
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipeline.config.catalog import Catalog
from pipeline.config.changes import apply_overrides
from pipeline.schema.errors import InputError, make_unknown_name_error, make_validation_error
from pipeline.store import Store
from pipeline.store.archive import load_arrays
from rlfa.interface import Task
from rlfa.runtime.code_version import compute_code_version
from rlfa.training.serialization import SavedRun, instantiate_settings, load_trained
from rlfa.training.trained import Trained

log = logging.getLogger(__name__)


class StoredRuns:
    """The runs of an output directory, cached by id.

    Args:
        output: The output directory.
        catalog: Locates the user's modules that the runs need.
    """

    def __init__(self, output: Path, catalog: Catalog) -> None:
        self._store, self._catalog = Store(output), catalog
        self._runs_by_id: dict[str, SavedRun] = {}
        self._version_checked_ids: set[str] = set()

    def find(self, run_id: str) -> SavedRun:
        """Return a run's settings, policy arrays and curve, and make its user classes importable.

        Raises:
            InputError: If the run is not stored, or its task or learner cannot be instantiated.
        """
        if run_id not in self._runs_by_id:
            configuration, run = self._store.find(run_id)
            for group in ("task", "learner"):
                self._catalog.find_module(group, configuration.settings[f"{group}._target_"])
            try:
                instantiate_settings(configuration.settings)
            except (ImportError, AttributeError, ValueError) as error:
                raise InputError(f"cannot rebuild run {run.id}; does it need --config-dir? {error}") from error
            self._runs_by_id[run_id] = SavedRun(
                run.id, configuration.settings, run.seed, load_arrays(run)[0], run.curve
            )
        return self._runs_by_id[run_id]

    def load(self, name: str) -> Trained:
        """Return the trained agent that `name` identifies, or raise InputError. Warns if its code has changed."""
        try:
            trained = load_trained(str(name).strip(), self.find)
        except ValueError as error:
            raise InputError(str(error)) from error
        self._warn_if_outdated(trained)
        return trained

    def canonicalize_run_names(self, task: Task) -> Task:
        """Return the task with canonical run names, so that an alias such as an MLflow id does not change its id."""
        if not (referenced_runs := task.get_referenced_runs()):
            return task
        for trained in referenced_runs.values():
            self._warn_if_outdated(trained)
        return task.model_copy(update={setting: trained.name for setting, trained in referenced_runs.items()})

    def override_task(self, task: Task, changes: Mapping[str, Any] | Sequence[tuple[str, Any]]) -> Task:
        """Return a stored run's task with overrides such as {"task.KEY": value} applied.

        Raises:
            InputError: If a setting is unknown or invalid.
        """
        values = apply_overrides({"task": task.dump_json_values()}, changes, resolve=False)["task"]
        for key in values.keys() - type(task).model_fields.keys():
            raise make_unknown_name_error(
                "setting", f"task.{key}", (f"task.{name}" for name in type(task).model_fields)
            )
        try:
            overridden_task = type(task).model_validate(values, context=self.find)
        except ValidationError as error:
            raise make_validation_error(error, "task") from error
        # Warm-start settings do not affect a test, and the run that they refer to may have been deleted.
        return (
            self.canonicalize_run_names(
                overridden_task.model_copy(update=dict.fromkeys(overridden_task.warm_start_settings))
            )
            if changes
            else task
        )

    def _warn_if_outdated(self, trained: Trained) -> None:
        if trained.id not in self._version_checked_ids:
            self._version_checked_ids.add(trained.id)
            stored, _ = self._store.find(trained.id)
            try:
                version = compute_code_version(trained.task, trained.learner, stored.data_files)
            except InputError:  # a referenced run was deleted, so the version cannot be computed
                return
            if version != stored.code_version:
                log.warning("run %s was made by another version of the code; this version plays it", trained.id)


# Cached, as planning opens the runs once per configuration.
open_stored_runs = lru_cache(maxsize=1)(StoredRuns)
