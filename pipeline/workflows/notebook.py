"""The notebook API, which `pipeline` exports. Curves are tidy pandas frames: a row for each checkpoint of each seed."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.config.catalog import Catalog
from pipeline.config.overrides import read_overrides
from pipeline.config.request import read_request
from pipeline.plan.instantiation import build_pairing, require_single_choice
from pipeline.plan.stored_runs import StoredRuns
from pipeline.schema.errors import InputError
from pipeline.schema.factors import group_by
from pipeline.schema.paths import resolve_directory
from pipeline.schema.results import Configuration, Run
from pipeline.store import Store
from pipeline.store.archive import load_arrays
from pipeline.workflows.load import (
    attach_reference_curves,
    attach_reported_curves,
    describe_gaps,
    find_report_data,
    load_sweep_results,
)
from rlfa import training
from rlfa.interface import Arrays, Learner, Task
from rlfa.training.trained import Trained


def train(*overrides: str, config_dir: str | Path | None = None) -> pd.DataFrame:
    """Train in this process, as `rlfa run` does: `train("learner=cmac_q", "task.games=40", "seeds=4")`.

    Args:
        *overrides: Overrides in Hydra's syntax, which select one configuration.
        config_dir: A directory of your own YAML files.

    Returns:
        A frame with the column `seed` and those of the task's curve. Nothing is stored.

    Raises:
        InputError: An override or a file is invalid.
        RuntimeError: A seed failed or diverged.
    """
    request = read_request(overrides, [config_dir] if config_dir else [])
    task, learner = build_pairing(request.catalog, require_single_choice(request), request.output)
    first_seed = request.options.seed
    curves = []
    for result in training.train(task, learner, range(first_seed, first_seed + (request.options.seeds or 1))):
        if result.error:
            raise RuntimeError(f"seed {result.seed} failed: {result.error}")
        curves.append(({"seed": result.seed}, result.curve))
    return _build_frame(curves)


def load(*overrides: str, output: str | Path | None = None, config_dir: str | Path | None = None) -> pd.DataFrame:
    """Load stored results. A warning names the runs that are missing or diverged, and those of older code.

    Args:
        *overrides: Those of a command, as in `load("study=tiling_size")`. Without any, all stored runs are loaded.
        output: The output directory or, without overrides, a report's directory.
        config_dir: A directory of your own YAML files.

    Returns:
        A frame with the columns `run` (its id), `configuration`, `code_version`, `finished_at`, `task`, `learner`,
        `seed`, `cpu_seconds`, every setting, and those of the curves. A command's runs also have `study`, `label` and
        `outdated`. `failed_runs` and `diverged_runs` count the configuration's seeds that have no rows for those
        reasons. If all are such seeds, it has one row, without `run`, `seed` or curve.

    Raises:
        InputError: An override is invalid, or there are no results.
    """
    arguments = [*overrides, *([f"output={resolve_directory(output)}"] if output else [])]
    parsed = read_overrides(arguments)
    if parsed.arguments:
        stored = load_sweep_results(arguments, [config_dir] if config_dir else [])
        sweep = attach_reference_curves(stored.sweep) if stored.sweep.scale == "reference" else stored.sweep
        sweep = attach_reported_curves(sweep, stored.report_directory / "data")
        replace(stored, sweep=sweep).require_runs()
        for notice in stored.notices + describe_gaps(sweep):
            warnings.warn(notice, stacklevel=2)
        configurations = sweep.configurations
    else:
        read_request(arguments)
        reported = find_report_data(parsed.output / "data")  # output= may name a report's directory
        configurations = reported.configurations if reported else list(Store(parsed.output).iterate_configurations())
    if not configurations:
        raise InputError(f'{parsed.output} has no results. load("scale=reference") reads those of the reference report')
    descriptions = {row: _describe_configuration(row) for row in configurations}
    curves = [(descriptions[row] | _describe_run(run), run.curve) for row in configurations for run in row.runs]
    frame = _build_frame(
        [*curves, *((descriptions[row], {}) for row in configurations if row.failures and not row.runs)]
    )
    return frame.assign(finished_at=pd.to_datetime(frame.finished_at, utc=True))


def load_policy(run: str, output: str | Path = ".") -> Arrays:
    """Return the policy arrays, by name, of the run with the id `run` in the directory `output`."""
    return load_arrays(Store(resolve_directory(output)).find(run)[1])[0]


def _describe_configuration(configuration: Configuration) -> dict[str, Any]:
    """Return the columns of `load`, in order. `_describe_run` has the values of those that are empty here."""
    study_columns = {"study": configuration.study, "label": configuration.label, "outdated": configuration.outdated}
    diverged_count = len(configuration.diverged_seeds)
    return {
        **(study_columns if configuration.study else {}),
        "run": None,
        "configuration": configuration.id,
        "code_version": configuration.code_version,
        "finished_at": pd.NaT,
        "task": configuration.task,
        "learner": configuration.learner,
        "seed": np.nan,
        "cpu_seconds": np.nan,
        "failed_runs": configuration.failures - diverged_count,
        "diverged_runs": diverged_count,
        **{key: _make_hashable(value) for key, value in configuration.settings.items()},
    }


def _describe_run(run: Run) -> dict[str, Any]:
    finished_at = pd.Timestamp(run.finished_at, unit="s", tz="UTC")
    return {"run": run.id, "finished_at": finished_at, "seed": run.seed, "cpu_seconds": run.cpu_seconds}


def _make_hashable(value: Any) -> Any:
    """Convert lists and dicts to tuples, so that a frame can be grouped by any setting."""
    if isinstance(value, dict):
        value = list(value.items())
    return tuple(map(_make_hashable, value)) if isinstance(value, list | tuple) else value


def _build_frame(curves: Iterable[tuple[dict[str, Any], Arrays]]) -> pd.DataFrame:
    """Join (constant columns, curve) pairs. Curves are concatenated as arrays: a frame for each run would be slow."""
    frames = []
    for columns, runs in group_by(curves, lambda pair: tuple(pair[1])).items():
        lengths = [len(curve[columns[0]]) if columns else 1 for _, curve in runs]
        constant_columns = pd.DataFrame([description for description, _ in runs])
        frame = constant_columns.take(np.repeat(np.arange(len(runs)), lengths))
        frames.append(frame.assign(**{name: np.concatenate([curve[name] for _, curve in runs]) for name in columns}))
    return pd.concat(frames, ignore_index=True)


def configure(*overrides: str, config_dir: str | Path | None = None) -> tuple[Task, Learner]:
    """Return the task and the learner that `rlfa run` would train: `configure("learner=cmac_q", "task.team_size=3")`.

    Args:
        *overrides: Overrides in Hydra's syntax, which select one configuration.
        config_dir: A directory of your own YAML files.
    """
    request = read_request(overrides, [config_dir] if config_dir else [])
    return build_pairing(request.catalog, require_single_choice(request), request.output)


def load_agent(run: str, output: str | Path = ".", config_dir: str | Path | None = None) -> Trained:
    """Return the trained agent of a stored run.

    Args:
        run: The run's id. `ID@best` selects its best checkpoint, and `ID@400` the checkpoint after 400 games.
        output: The output directory that holds it.
        config_dir: A directory of your own YAML files and modules, if the run needs them.
    """
    return StoredRuns(resolve_directory(output), Catalog([config_dir] if config_dir else [])).load(run)
