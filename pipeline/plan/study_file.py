"""Reads a study's YAML file and expands it into grids. docs/own-studies.md describes the format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from operator import methodcaller
from typing import Any

from pydantic import ValidationError

from pipeline.config.catalog import Catalog
from pipeline.config.changes import chain_overrides
from pipeline.config.request import Scale
from pipeline.plan.grid import Grid
from pipeline.plan.naming import assign_titles
from pipeline.plan.presentation import GENERAL_FUNCTIONS, read_display, validate_parts
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.errors import InputError, make_unknown_name_error, make_validation_error
from pipeline.schema.factors import PAIRING_KEYS, group_by
from pipeline.schema.selectors import get_root_setting
from pipeline.schema.study_file import Block, RowBlock, StudyFile
from pipeline.schema.sweep import Study

DEFAULT_SEED_COUNT = 10


def read_study(catalog: Catalog, name: str) -> StudyFile:
    """Return the validated file of the study `name`, or raise InputError."""
    try:
        return StudyFile.model_validate(catalog.load("study", name))
    except ValidationError as error:
        raise InputError(f"{catalog.files['study'][name]}: {make_validation_error(error)}") from error


@contextmanager
def prefix_study_errors(name: str) -> Iterator[None]:
    """Prefix the message of an InputError with the study's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"study {name}: {error}") from error


def build_study(
    catalog: Catalog, name: str, file: StudyFile, configurations: list[PlannedConfiguration]
) -> Study[PlannedConfiguration]:
    """Return the study with its titles and presentation as plain values, so that its report needs no YAML file.

    Raises:
        InputError: If a table, a figure or a `_display_` block is invalid.
    """
    with prefix_study_errors(name):
        presentation = build_presentation(catalog, file)
    displays = {
        (group, file_name): _build_display(catalog, group, rows[0])
        for group in PAIRING_KEYS
        for file_name, rows in group_by(configurations, methodcaller("setting", group)).items()
    }
    configurations = [
        replace(row, display={group: displays[group, row.setting(group)] for group in PAIRING_KEYS})
        for row in configurations
    ]
    return Study(name, file.title or name, file.description, assign_titles(configurations, file.factors), presentation)


def build_presentation(catalog: Catalog, file: StudyFile) -> dict[str, Any]:
    """Return the value of `Study.presentation`: the file's validated parts and its `replay` selector."""
    return {**validate_parts(catalog, "study", file), "replay": file.replay}


def _build_display(catalog: Catalog, group: str, configuration: PlannedConfiguration) -> dict[str, Any]:
    display = read_display(catalog, group, configuration.setting(group))
    remark = getattr(configuration.pairing[1], "remark", "") if configuration.pairing and group == "learner" else ""
    return display | ({"remark": remark} if remark else {})  # a file cannot remove the remark of a learner's class


def find_study_by_output(catalog: Catalog, output_name: str) -> str | None:
    """Return the name of the study that produces a table or a figure, such as table_7_1 or "Figure 7.6", or None."""

    def normalize_name(text: str) -> str:
        return "_".join(["", *re.findall(r"[a-z]+|[0-9]+", text.lower())])

    suffix = normalize_name(output_name)
    for name in catalog.files["study"]:
        try:
            file = read_study(catalog, name)
        except InputError:
            continue  # the error is reported when that study is selected
        for part in (*file.tables, *file.figures):
            aliases = filter(None, [part.title, part.file, f"{name}-{part.name or part.make.rpartition('.')[2]}"])
            if suffix.count("_") > 1 and any(normalize_name(alias).endswith(suffix) for alias in aliases):
                return name
    return None


def expand_grids(study: StudyFile, scale: Scale, catalog: Catalog) -> list[Grid]:
    """Return a grid for each row, task and learner of the study at one scale.

    A row overrides its study, and a scale overrides both.

    Raises:
        InputError: If a row has no learner, or the file names an unknown scale, task, learner or setting.
    """
    grids = []
    for row in study.rows:
        for name in (*study.scales, *row.scales):
            catalog.require("scale", name)
        scale_blocks = [owner.scales[scale.name] for owner in (study, row) if scale.name in owner.scales]
        seed_count = row.seeds or study.seeds or DEFAULT_SEED_COUNT
        seed_count = min(seed_count, scale.max_seeds or seed_count)
        for block in scale_blocks:
            seed_count = block.seeds or seed_count
        overrides = chain_overrides(*(block.overrides.items() for block in (study, row, *scale_blocks)))
        file_names = {"task": [catalog.default_task]} | dict(overrides)
        if "learner" not in file_names:
            raise InputError("every row needs a learner; add `learner: NAME` to the row or to the study")
        tasks, learners = ([catalog.require(group, name) for name in file_names[group]] for group in PAIRING_KEYS)
        overrides = [(key, values) for key, values in overrides if key not in PAIRING_KEYS]
        row_grids = [
            Grid(task, learner, row.label, seed_count, overrides, row.baseline)
            for task, learner in product(tasks, learners)
        ]
        require_settings(_list_override_keys(row, scale), row_grids, catalog)
        grids += row_grids
    part_keys = [key for kind in GENERAL_FUNCTIONS for part in getattr(study, kind) for key in part.setting_names]
    require_settings([*_list_override_keys(study, scale), *study.factors, *study.replay, *part_keys], grids, catalog)
    return grids


def require_settings(keys: list[str], grids: list[Grid], catalog: Catalog) -> None:
    """Raise InputError if a key is a setting of none of the grids. An override applies to each grid that has it."""
    known_names = {name for grid in grids for name in grid.list_setting_names(catalog)}
    for key in keys:
        if key not in PAIRING_KEYS and get_root_setting(key) not in known_names:
            group_names = [name for name in known_names if name.startswith(key.partition(".")[0])]
            raise make_unknown_name_error("setting", key, group_names or known_names)


def _list_override_keys(owner: StudyFile | RowBlock, scale: Scale) -> list[str]:
    return [*owner.overrides, *owner.scales.get(scale.name, Block()).overrides]
