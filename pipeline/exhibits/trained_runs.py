"""Selecting runs for exhibits, and loading their stored arrays."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from pipeline.config.catalog import Catalog
from pipeline.plan.stored_runs import open_stored_runs
from pipeline.schema.results import Configuration, Run
from pipeline.schema.sweep import Exhibit
from pipeline.store import Store
from pipeline.store.archive import load_arrays
from rlfa.interface import Arrays
from rlfa.training.serialization import SavedRun, apply_stored_encoding, instantiate_settings
from rlfa.training.trained import Trained


def make_exhibit(kind: str, configuration: Configuration, run: Run) -> Exhibit:
    """Return the keys that identify an exhibit of one run."""
    return {"kind": kind, "study": configuration.study, "configuration": configuration.id, "seed": int(run.seed)}


def sample_evenly(configurations: Sequence[Configuration], max_count: int) -> list[Configuration]:
    """Return at most `max_count` configurations, at evenly spaced indices."""
    indices = np.linspace(0, len(configurations) - 1, min(max_count, len(configurations))).round().astype(int)
    return [configurations[index] for index in indices]


def load_policy(run: Run) -> Arrays:
    """Load the arrays that a run learned. The result is empty if the run has no file."""
    return load_arrays(run)[0]


def load_extras(run: Run) -> Arrays:
    """Load the arrays that a run's task measured besides the curve. The result is empty if the run has no file."""
    return load_arrays(run)[1]


def load_trained_run(configuration: Configuration, run: Run) -> Trained:
    """Load a run as a trained agent. Without a pairing, the task and learner are built from the stored settings."""
    task, learner = configuration.pairing or instantiate_settings(
        configuration.settings, partial(_find_referenced_run, run)
    )
    learner = apply_stored_encoding(task, learner, configuration.settings)
    return Trained(task, learner, run.seed, load_policy(run), run.curve, run.id)


def _find_referenced_run(run: Run, referenced_id: str) -> SavedRun:
    """Find a run that the settings of `run` refer to. Both are in the same store."""
    return open_stored_runs(_find_output_directory(run), Catalog()).find(referenced_id)


def _find_output_directory(run: Run) -> Path:
    """Return the output directory whose store contains the run's file."""
    ancestors = run.file.parents if run.file else ()
    for directory in ancestors:
        if Store(directory).results_directory in ancestors:
            return directory
    raise LookupError(f"run {run.id} is not in a store, so the runs that its settings refer to cannot be loaded")
