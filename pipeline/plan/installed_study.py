"""Completes a stored study from the installed YAML files, for report data that lack the study's presentation."""

from dataclasses import replace
from typing import Any

from pipeline.config.catalog import NOT_INHERITED, Catalog
from pipeline.config.request import Scale
from pipeline.plan.presentation import read_display
from pipeline.plan.published_file import load_publication
from pipeline.plan.study_file import Grid, assign_titles, build_presentation, expand_grids, read_study
from pipeline.schema.factors import PAIRING_KEYS
from pipeline.schema.results import Configuration
from pipeline.schema.study_file import StudyFile
from pipeline.schema.sweep import Study, Sweep


def complete_study(study: Study, sweep: Sweep) -> Study:
    """Return `study` with its description, baselines, display names, presentation and published results.

    Args:
        study: A stored study. It gets the defaults unless a built-in study has the same name and title.
        sweep: The sweep that contains it, which determines the scale.
    """
    catalog, file, grids = Catalog(), StudyFile(description=study.description), []
    if study.name in catalog.files["study"] and (built_in := read_study(catalog, study.name)).title == study.title:
        file, grids = built_in, expand_grids(built_in, Scale(name=sweep.scale, is_evidence=sweep.is_evidence), catalog)
    configurations = [
        replace(
            configuration,
            is_baseline=any(grid.is_baseline and _is_in_grid(configuration, grid) for grid in grids),
            display={group: _find_display(catalog, group, configuration) for group in PAIRING_KEYS},
        )
        for configuration in study.configurations
    ]
    return replace(
        study,
        description=file.description,
        configurations=assign_titles(configurations, file.factors),
        presentation=build_presentation(catalog, file),
        published=load_publication(catalog, study.name, configurations) if file.title else None,
    )


def _is_in_grid(configuration: Configuration, grid: Grid) -> bool:
    """Whether `grid` has the learner and each changed setting that the command line did not override."""
    return grid.learner == configuration.learner and all(
        key in configuration.overridden or value in grid.values.get(key, ())
        for key, value in configuration.changes.items()
    )


def _find_display(catalog: Catalog, group: str, configuration: Configuration) -> dict[str, Any]:
    """Return the `_display_` block. A user's file inherits that of a built-in file whose settings it all has."""
    if configuration.setting(group) in catalog.files[group]:
        return read_display(catalog, group, configuration.setting(group))
    for name in catalog.files[group]:
        if all(f"{group}.{key}" in configuration.settings for key in catalog.load(group, name)):
            return {key: value for key, value in read_display(catalog, group, name).items() if key not in NOT_INHERITED}
    return {}
