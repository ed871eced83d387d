"""Selects the studies and rows that a command requests, and adds the command's overrides to their grids."""

from dataclasses import replace

from pipeline.config.changes import chain_overrides
from pipeline.config.request import Request
from pipeline.plan.grid import Grid
from pipeline.plan.study_file import (
    expand_grids,
    find_study_by_output,
    prefix_study_errors,
    read_study,
    require_settings,
)
from pipeline.schema.errors import InputError
from pipeline.schema.factors import PAIRING_KEYS
from pipeline.schema.selectors import get_root_setting
from pipeline.schema.study_file import StudyFile

AD_HOC_STUDY = "sweep"  # the name of the study that learner= creates when there is no study=


def select_studies(request: Request) -> list[tuple[str, StudyFile, list[Grid]]]:
    """Return the name, the file and the grids of each study that has a selected row, in the report's order.

    Raises:
        InputError: If a study is invalid, or the request names a task or a setting that no selected row has.
    """
    files = _read_selected_files(request)
    grids_by_study = {}
    for name, file in files.items():
        with prefix_study_errors(name):
            grids_by_study[name] = expand_grids(file, request.options.scale, request.catalog)

    learners = request.changes.get("learner", [])
    declared_learners = {grid.learner for grids in grids_by_study.values() for grid in grids}
    new_learners = [*request.added_learners, *(learner for learner in learners if learner not in declared_learners)]
    for name, grids in grids_by_study.items():
        kept = [grid for grid in grids if not learners or grid.learner in learners]
        kept += _create_learner_grids(grids, new_learners)
        grids_by_study[name] = [grid for grid in kept if grid.task in request.changes.get("task", [grid.task])]
    all_grids = [grid for grids in grids_by_study.values() for grid in grids]
    for task in set(request.changes.get("task", [])) - {grid.task for grid in all_grids}:
        raise InputError(f"no chosen study has the task {task}; task= and learner= without study= make a sweep")
    require_settings(list(request.changes), all_grids, request.catalog)
    return [
        (name, files[name], [_override_grid(grid, request) for grid in grids])
        for name, grids in grids_by_study.items()
        if grids
    ]


def _read_selected_files(request: Request) -> dict[str, StudyFile]:
    names = request.options.study
    if not names and request.added_learners:
        raise InputError("+learner= adds a row to a study; name that with study=")
    if not names and "learner" in request.changes:
        sweep = {key: request.changes[key] for key in PAIRING_KEYS if key in request.changes}
        return {AD_HOC_STUDY: StudyFile(title="Sweep", description=request.format_command("reproduce"), sweep=sweep)}
    for name in names or ():
        if name not in request.catalog.files["study"] and (producer := find_study_by_output(request.catalog, name)):
            raise InputError(f"{name} is not a study, but study={producer} makes it")
    files = {name: read_study(request.catalog, name) for name in names or request.catalog.files["study"]}
    sorted_names = sorted(files, key=lambda name: (files[name].order, name))
    return {name: files[name] for name in sorted_names if names or _runs_by_default(files[name], request)}


def _create_learner_grids(grids: list[Grid], learners: list[str]) -> list[Grid]:
    """Return grids for the learners that the study lacks, with the tasks and task settings of its first learner."""
    return [
        Grid(
            template.task,
            learner,
            None,
            template.seed_count,
            [(key, values) for key, values in template.overrides if key.startswith("task.")],
        )
        for learner in learners
        if all(grid.learner != learner for grid in grids)
        for template in grids
        if template.learner == grids[0].learner
    ]


def _override_grid(grid: Grid, request: Request) -> Grid:
    """Return the grid with the request's overrides and seed count, and without the keys that are not its settings."""
    setting_names = grid.list_setting_names(request.catalog)
    overrides = [
        (key, values)
        for key, values in chain_overrides(grid.overrides, request.pairing_overrides)
        if get_root_setting(key) in setting_names
    ]
    return replace(grid, overrides=overrides, seed_count=request.options.seeds or grid.seed_count)


def _runs_by_default(file: StudyFile, request: Request) -> bool:
    if isinstance(file.by_default, bool):
        return file.by_default
    return request.options.scale.name in [request.catalog.require("scale", name) for name in file.by_default]
