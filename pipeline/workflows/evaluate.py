"""Tests or replays a stored run, optionally with other task settings or seeds."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pipeline.config.request import Request, read_request
from pipeline.plan import plan_configuration
from pipeline.plan.instantiation import require_single_choice
from pipeline.plan.stored_runs import open_stored_runs
from pipeline.schema.errors import InputError
from pipeline.schema.labels import format_learner
from pipeline.schema.selectors import get_root_setting
from pipeline.store import Store
from pipeline.store.versions import attach_runs
from rlfa.interface import Task
from rlfa.training.code_dependencies import list_user_modules
from rlfa.training.trained import Trained
from rlfa.training.user_seeding import seed_user_code


class Evaluation(NamedTuple):
    """A stored run, the task and the seeds to test it with, and the output directory that holds it."""

    trained: Trained
    task: Task
    seeds: range
    output: Path


def plan_evaluation(arguments: Sequence[str], config_directories: Sequence[str | Path]) -> Evaluation:
    """Load the stored run that `arguments` name.

    Args:
        arguments: A run's id, with `task.KEY=VALUE` overrides for the test; or the overrides of `rlfa run`.
        config_directories: The user's directories of YAML files.

    Raises:
        InputError: They do not name exactly one stored run, or they change a training setting.
    """
    run_ids = [argument for argument in arguments if "=" not in argument and not argument.startswith("~")]
    request = read_request([argument for argument in arguments if argument not in run_ids], config_directories)
    if len(run_ids) > 1 or request.options.study or request.added_learners or not (run_ids or request.changes):
        raise InputError("name one run: by its id, such as 0123456789abcdef-3, or by task=, learner= and seed=")
    stored_runs, seed = open_stored_runs(request.output, request.catalog), request.options.seed
    if run_ids:
        is_configuration_id = len(run_ids[0]) == 16
        trained = stored_runs.load(f"{run_ids[0]}-{seed}" if is_configuration_id else run_ids[0])
        if not any(argument.lstrip("+").startswith("seed=") for argument in request.arguments):
            seed = trained.seed
        try:
            task = stored_runs.override_task(trained.task, _get_test_settings(request, trained.task))
        except ValueError as error:
            raise InputError(str(error)) from error
    else:
        trained = stored_runs.load(_find_run_id(request))
        task = trained.task
    return Evaluation(trained, task, range(seed, seed + (request.options.seeds or 1)), request.output)


def evaluate_run(trained: Trained, task: Task, seeds: Sequence[int]) -> list[dict[str, float]]:
    """Test `trained` on `task`, and return the measures of each seed.

    Each row equals that of its seed tested alone, even if a user's code shares state between seeds.

    Raises:
        InputError: The stored policy does not fit `task`.
    """
    try:
        with seed_user_code(task, trained.learner, seeds[0], is_test=True) as has_drawn:
            rows = task.evaluate(trained, seeds)
            if len(seeds) == 1 or not list_user_modules(task, trained.learner):
                return rows
            if not has_drawn() and all([rows[i]] == task.evaluate(trained, [seeds[i]]) for i in (0, -1)):
                return rows
    except ValueError as error:
        raise InputError(str(error)) from error
    return [row for seed in seeds for row in evaluate_run(trained, task, [seed])]


def replay_run(evaluation: Evaluation) -> Sequence[Path]:
    """Write an animation of the run under `reports/replays`, and return the paths of its files.

    Raises:
        InputError: There are several seeds, the stored policy does not fit the task, or the task has no scene.
    """
    trained, task, seeds, output = evaluation
    if len(seeds) > 1:
        raise InputError(f"seeds={len(seeds)}: a replay shows one seed; omit seeds=")
    name = trained.name
    if task.model_dump() != trained.task.model_dump() or seeds[0] != trained.seed:  # keep the default replay
        name += "-" + hashlib.sha256(f"{task.model_dump_json()} {seeds[0]}".encode()).hexdigest()[:6]
    try:
        with seed_user_code(task, trained.learner, seeds[0], is_test=True):
            scene = task.replay(trained, seed=seeds[0])
    except ValueError as error:
        raise InputError(str(error)) from error
    if scene is None:
        raise InputError(f"the task {task.name} has no drawing, so its runs cannot be replayed; see docs/own-tasks.md")

    from pipeline.report.pages.replay import write_replay  # slow to import, and `evaluate` does not need it

    learner = format_learner(Store(output).find(trained.id)[0].learner)
    return write_replay(scene, learner, trained.name, output / "reports" / "replays" / name)


def _get_test_settings(request: Request, task: Task) -> list[tuple[str, object]]:
    schedule = [name for measure in task.measures.values() for name in measure.schedule]
    training_keys = [f"task.{name}" for name in (*schedule, *task.warm_start_settings)]
    for key, values in request.changes.items():
        if not key.startswith("task.") or get_root_setting(key) in training_keys:
            raise InputError(f"the run is trained already, so {key} cannot change; override only test settings")
        if len(values) > 1:
            raise InputError(f"{key} has {len(values)} values; give one value")
    return [(key, value) for key, (value,) in request.pairing_overrides]


def _find_run_id(request: Request) -> str:
    planned, seed = plan_configuration(require_single_choice(request), request), request.options.seed
    stored = attach_runs(replace(planned, seeds=[seed]), Store(request.output), older=True)
    if not stored.runs:
        command = planned.command.replace("rlfa run", "rlfa reproduce", 1)
        raise InputError(f"{request.output} has no such run; `{command} seed={seed} seeds=1` stores it")
    return stored.runs[0].id
