"""Instantiates a task and a learner from their YAML files and a list of overrides."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipeline.config.catalog import Catalog
from pipeline.config.changes import apply_overrides, chain_overrides, summarize_overrides
from pipeline.config.request import Request
from pipeline.plan.stored_runs import open_stored_runs
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.errors import InputError, make_unknown_name_error, make_validation_error
from rlfa import training
from rlfa.interface import Learner, Task
from rlfa.training.serialization import flatten_settings

BASE_CLASSES = {"task": Task, "learner": Learner}


class Choice(dict[str, Any]):
    """One grid point: the names of a task and a learner, and the value of each overridden setting.

    Args:
        overrides: Keys and values in the order of application: [("task", "soccer"), ("task.games", 20), ...]. A key
            may repeat, so settings are computed from this list, and the dict is its summary.
    """

    def __init__(self, overrides: Iterable[tuple[str, Any]]) -> None:
        self.overrides = list(overrides)
        summary = summarize_overrides([(key, [value]) for key, value in self.overrides])
        super().__init__((key, value) for key, (value,) in summary.items())


def list_setting_names(catalog: Catalog, choice: Mapping[str, Any]) -> set[str]:
    """Return the dotted names of the fields and the variables of `choice["task"]` and `choice["learner"]`."""
    return {
        f"{group}.{name}"
        for group, base in BASE_CLASSES.items()
        for name in (
            *catalog.load_class(group, choice[group], base).model_fields,
            *_find_variables(catalog, group, choice),
        )
    }


def list_variable_names(catalog: Catalog, choice: Mapping[str, Any]) -> set[str]:
    """Return those of `list_setting_names` that exist only in the YAML files, and are not fields of the classes."""
    return {
        f"{group}.{name}"
        for group, base in BASE_CLASSES.items()
        for name in _find_variables(catalog, group, choice)
        if name not in catalog.load_class(group, choice[group], base).model_fields
    }


def _find_variables(catalog: Catalog, group: str, choice: Mapping[str, Any]) -> set[str]:
    """Return the keys of a file that its other values interpolate, as in ${task.KEY}."""
    content = catalog.load(group, choice[group])
    return content.keys() & set(re.findall(rf"\$\{{{group}\.(\w+)", str(content)))


def build_pairing(catalog: Catalog, choice: Mapping[str, Any], output: Path = Path()) -> tuple[Task, Learner]:
    """Return the task and the learner, with all settings resolved and validated. Nothing is compiled or trained.

    Args:
        catalog: The YAML files.
        choice: A `Choice`, or any mapping with the keys "task" and "learner" and the overridden settings.
        output: The output directory of the stored runs that settings refer to.

    Raises:
        InputError: If a setting is unknown or invalid, or the learner does not support the task.
    """
    runs = open_stored_runs(output, catalog)
    classes = {group: catalog.load_class(group, choice[group], base) for group, base in BASE_CLASSES.items()}
    contents = {group: catalog.load(group, choice[group]) for group in BASE_CLASSES}
    overrides = choice.overrides if isinstance(choice, Choice) else choice.items()
    resolved = apply_overrides(contents, [(key, value) for key, value in overrides if key not in BASE_CLASSES])
    instances = []
    for group, settings_class in classes.items():
        values = {key: value for key, value in resolved[group].items() if key != "_target_"}
        for key in values.keys() - settings_class.model_fields.keys():
            if key not in _find_variables(catalog, group, choice):
                names = (name for name in list_setting_names(catalog, choice) if name.startswith(group))
                raise make_unknown_name_error(f"setting of {choice[group]}", f"{group}.{key}", names)
            del values[key]
        try:
            instances.append(settings_class.model_validate(values, context=runs.find))
        except ValidationError as error:
            raise make_validation_error(error, group) from error
        except TypeError as error:  # an abstract method is not implemented
            raise InputError(f"{group}={choice[group]}: {error}") from error
    task, learner = instances
    try:
        task = runs.canonicalize_run_names(task)
        training.validate_pairing(task, learner)
    except ValueError as error:
        raise InputError(f"task={choice['task']} learner={choice['learner']}: {error}") from error
    return task, learner


def build_configuration(catalog: Catalog, choice: Choice, output: Path) -> PlannedConfiguration:
    """Return the result of `build_pairing` as a configuration. `plan_configuration` adds its id, which hashes code."""
    pairing = build_pairing(catalog, choice, output)
    settings = flatten_settings(*pairing)
    # YAML parses strings such as NO as booleans, so labels and commands show the validated value instead.
    changes = {
        key: settings.get(key, value) if isinstance(value, bool) else value
        for key, value in choice.items()
        if key not in BASE_CLASSES
    }
    return PlannedConfiguration(
        id="",
        task=choice["task"],
        learner=choice["learner"],
        settings=settings,
        code_version="",
        command="",
        changes=changes,
        pairing=pairing,
    )


def require_single_choice(request: Request) -> Choice:
    """Return the only grid point of a request, for commands such as `rlfa run`.

    Raises:
        InputError: If the request has a sweep or a study, or names no learner.
    """
    overrides = chain_overrides([("task", [request.catalog.default_task])], request.pairing_overrides)
    for key, values in overrides:
        if len(values) > 1:
            raise InputError(f"{key} has several values, but this takes one configuration; `rlfa reproduce` sweeps")
    if request.options.study or request.added_learners:
        raise InputError("this takes one task= and one learner=; `rlfa reproduce` runs a study")
    if "learner" not in request.changes:
        raise InputError(f"name a learner with learner=NAME: {', '.join(request.catalog.files['learner'])}")
    return Choice((key, value) for key, (value,) in overrides)
