"""A task and a learner as plain values, which is how they are stored and sent to workers."""

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rlfa.interface import Arrays, Learner, Task
from rlfa.training.code_dependencies import iterate_required_runs
from rlfa.training.seeding import seed_global_generators
from rlfa.training.trained import Trained


class SavedRun(NamedTuple):
    """A stored run as plain values, which is sent to workers with the settings that reference it."""

    id: str
    settings: Mapping[str, Any]
    seed: int
    policy: Arrays
    curve: Arrays


FindRun = Callable[[str], SavedRun]  # takes a run id


def flatten_settings(task: Task, learner: Learner) -> dict[str, Any]:
    """Return all settings as JSON values, such as {"task._target_": ..., "task.team_size": 3, "learner.cells": 10}."""
    settings: dict[str, Any] = {}
    for group, part in (("task", task), ("learner", learner)):
        settings[f"{group}._target_"] = f"{type(part).__module__}.{type(part).__qualname__}"
        settings |= {f"{group}.{key}": value for key, value in part.dump_json_values().items()}
    return settings


def import_class(target: str) -> Any:
    """Import and return the class whose dotted name is `target`, the value of a `_target_` key."""
    module, _, name = target.rpartition(".")
    if module not in sys.modules:
        with seed_global_generators(0):  # what a module draws at its import must be the same in every process
            importlib.import_module(module)
    return getattr(sys.modules[module], name)


def instantiate_settings(settings: Mapping[str, Any], find_run: FindRun | None = None) -> tuple[Task, Learner]:
    """Return the task and the learner of `settings`: the inverse of `flatten_settings`.

    Args:
        settings: Values by dotted key, including `task._target_` and `learner._target_`.
        find_run: Loads the stored runs that the settings reference. It is called only when a run is needed.

    Raises:
        ValueError: A setting is invalid, or a `_target_` is not a task or a learner.
    """

    def instantiate(prefix: str, base: type[Task | Learner]) -> Any:
        values = {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}
        target_class = import_class(target := values.pop("_target_"))
        if not (isinstance(target_class, type) and issubclass(target_class, base)):  # the settings may be untrusted
            raise ValueError(f"{target} is not a {base.__name__}")
        return target_class.model_validate(values, context=find_run)

    return instantiate("task.", Task), instantiate("learner.", Learner)


def load_trained(name: str, find_run: FindRun) -> Trained:
    """Load the run `name`: ID for its last checkpoint, or ID@best or ID@400 for another."""
    run_id, separator, checkpoint = name.partition("@")
    run = find_run(run_id)
    task, learner = instantiate_settings(run.settings, find_run)
    trained = Trained(task, apply_stored_encoding(task, learner, run.settings), run.seed, run.policy, run.curve, run.id)
    return trained.at(checkpoint) if separator else trained


def apply_stored_encoding(task: Task, learner: Learner, stored_settings: Mapping[str, Any]) -> Learner:
    """Return the learner that can play the policy of a run with `stored_settings`.

    Releases up to 0.2.0 did not store `legacy_encoding`. Their runs get it where it changes the inputs or the cells.
    """
    if "learner.legacy_encoding" in stored_settings:
        return learner

    def describe_encoding(candidate: Learner) -> object:
        problem = task.problem(candidate)
        filters = candidate.design_filters(problem) if hasattr(candidate, "design_filters") else None
        return problem.input_names, problem.low.tolist(), problem.high.tolist(), filters

    legacy = learner.model_copy(update={"legacy_encoding": True})
    try:
        return learner if describe_encoding(learner) == describe_encoding(legacy) else legacy
    except ValueError:  # such as too many categories for one-hot inputs
        return legacy


def serialize_required_runs(task: Task) -> dict[str, SavedRun]:
    """Return the stored runs that `task` needs, by id, for a worker, which cannot read the store."""
    return {
        run.id: SavedRun(run.id, flatten_settings(run.task, run.learner), run.seed, run.last_policy, run.curve)
        for run in iterate_required_runs(task)
    }
