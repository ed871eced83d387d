"""Finds the modules and the stored runs that determine the results of a task and a learner."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rlfa.hashing.source import (
    PROJECT_PACKAGES,
    find_module_file,
    find_source_files,
    get_package_name,
    is_library,
    list_parent_modules,
)
from rlfa.interface import Learner, Task


def iterate_required_runs(task: Task) -> Iterator[Any]:
    """Yield the `Trained` runs that `task` references and, recursively, the references of those that it retrains."""
    runs = task.get_referenced_runs()
    yield from runs.values()
    for retrained_task in {
        run.id: run.task for key, run in runs.items() if key == "resume" or not run.is_last
    }.values():
        yield from iterate_required_runs(retrained_task)


def list_code_modules(task: Task, learner: Learner) -> list[str]:
    """Return the root modules, whose transitive imports are all the code that computes the results.

    A task may add modules that it imports dynamically, with a method `list_dynamic_modules`.
    """
    parts = [task, learner, *(part for run in iterate_required_runs(task) for part in (run.task, run.learner))]
    modules = [
        "rlfa.training",
        *(type(part).__module__ for part in parts),
        *getattr(task, "list_dynamic_modules", list)(),
    ]
    if not any(map(_is_user_module, modules)):
        return modules
    # A user's code may import what a setting names, as `module.function` or `module:function`.
    dotted_names = [
        match[1] for text in list_setting_strings(task, learner) if (match := re.fullmatch(r"([\w.]+)(:.*)?", text))
    ]
    candidates = [module for name in dotted_names for module in list_parent_modules(name) if _is_user_module(module)]
    return modules + [module for module in candidates if (file := find_module_file(module)) and not is_library(file)]


def find_code_files(task: Task, learner: Learner) -> dict[str, Path]:
    """Return the file of each module that computes the results, by module name."""
    return find_source_files(list_code_modules(task, learner))


def find_user_files(task: Task, learner: Learner) -> dict[str, Path]:
    """Return the entries of `find_code_files` that are not part of rlfa."""
    return {name: file for name, file in find_code_files(task, learner).items() if _is_user_module(name)}


def list_user_modules(task: Task, learner: Learner) -> list[str]:
    """Return the names of the user's modules, including a notebook's, which has no file. Fast if there are none."""
    root_modules = set(filter(_is_user_module, list_code_modules(task, learner)))
    return sorted(root_modules.union(find_user_files(task, learner))) if root_modules else []


def list_setting_strings(task: Task, learner: Learner) -> list[str]:
    """Return every string value in the settings, at any depth."""
    return _list_strings([task.model_dump(mode="json"), learner.model_dump(mode="json")])


def _list_strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _list_strings(item)]
    return [value] if isinstance(value, str) else []


def _is_user_module(module: str) -> bool:
    return get_package_name(module) not in PROJECT_PACKAGES
