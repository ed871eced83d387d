"""A study as its file declares it at any scale, against which selectors are normalized and checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipeline.config.catalog import Catalog
from pipeline.config.overrides import DEFAULT_SCALE
from pipeline.config.request import Scale
from pipeline.plan.grid import Grid
from pipeline.plan.instantiation import Choice, build_configuration
from pipeline.plan.presentation import GENERAL_FUNCTIONS
from pipeline.plan.study_file import expand_grids, read_study
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.errors import InputError, make_unknown_name_error
from pipeline.schema.factors import PAIRING_KEYS
from pipeline.schema.presentation import Part
from pipeline.schema.selectors import (
    Selector,
    format_expected,
    format_selector,
    get_root_setting,
    is_average,
    matches_selector,
    matches_value,
    normalize_expected,
)
from pipeline.schema.study_file import StudyFile
from rlfa.training.serialization import flatten_settings


@dataclass
class DeclaredStudy:
    """The configurations of a study at all its scales. They are built only if the `planned` ones do not match."""

    catalog: Catalog
    name: str
    planned: Sequence[PlannedConfiguration]
    output: Path
    _grids: dict[str, list[Grid]] = field(default_factory=dict)
    _built: dict[str, PlannedConfiguration] = field(default_factory=dict)

    def list_grids(self, selector: Selector) -> list[Grid]:
        """Return the grids of the study, the task and the learner that the selector names."""
        study = self.catalog.require("study", selector.get("study", self.name))
        if study not in self._grids:
            file = read_study(self.catalog, study)
            scales = {DEFAULT_SCALE, *file.scales, *(name for row in file.rows for name in row.scales)}
            self._grids[study] = [
                grid
                for name in sorted(scales)
                for grid in expand_grids(file, Scale(name=name, is_evidence=True), self.catalog)
            ]
        return [
            grid
            for grid in self._grids[study]
            if all(matches_value(getattr(grid, name), selector[name]) for name in PAIRING_KEYS if name in selector)
        ]

    def iterate_configurations(self, selector: Selector) -> Iterator[PlannedConfiguration]:
        """Yield the candidates for a selector: the planned configurations, then those of `list_grids`."""
        if selector.get("study", self.name) == self.name:
            yield from self.planned
        for grid in self.list_grids(selector):
            yield from map(self._get_configuration, grid.iterate_choices())

    def normalize_value(self, name: str, value: Any) -> Any:
        """Return a value as runs record it: a task may, for example, take a name for a number."""
        if isinstance(value, str | bool | list) and name != "study":
            if any(name in row.settings and repr(row.settings[name]) == repr(value) for row in self.planned):
                return value
            for recorded in self._validate_setting(name, value):
                return recorded
            if isinstance(value, list):  # a choice of values
                return [normalize_expected(name, item, self.normalize_value) for item in value]
        return self.catalog.require(name, value) if name in PAIRING_KEYS else value

    def find_match(self, selector: Selector) -> PlannedConfiguration:
        """Return the first configuration that matches, or raise InputError with the values that would."""
        for configuration in self.iterate_configurations(selector):
            if matches_selector(selector, configuration):
                return configuration
        problem = f"no configuration of the study {selector.get('study', self.name)} has {format_selector(selector)}"
        if grids := self.list_grids(selector):
            self.require_settings(selector, grids)
        for name in selector.keys() - {"study"}:
            values = [
                row.setting(name) for row in self.iterate_configurations({} if name in PAIRING_KEYS else selector)
            ]
            if values and not any(matches_value(value, selector[name]) for value in values):
                raise InputError(
                    f"{problem}; its values of {name} are {', '.join(dict.fromkeys(map(format_expected, values)))}"
                )
        raise InputError(problem)

    def require_settings(self, selector: Selector, grids: list[Grid]) -> None:
        """Raise InputError if a key of the selector is a setting of none of the grids."""
        pairings = {(grid.task, grid.learner): grid for grid in grids}.values()
        known_names = {
            "study",
            *PAIRING_KEYS,
            *(name for grid in pairings for name in grid.list_setting_names(self.catalog)),
        }
        for name in set(map(get_root_setting, selector)) - known_names:
            raise make_unknown_name_error("setting", name, known_names)

    def resolve_selector(self, key: str, selector: Selector) -> Selector:
        """Return the normalized selector that a study's file gives under `key`, which must match a configuration."""
        try:
            if any(map(is_average, selector.values())):
                raise ValueError("`mean_of` is for claims; list the values instead")
            resolved = {name: normalize_expected(name, value, self.normalize_value) for name, value in selector.items()}
            if resolved:
                self.find_match(resolved)
        except ValueError as error:
            raise InputError(f"{key}: {error}") from error
        return resolved

    def resolve_presentation(self, file: StudyFile) -> StudyFile:
        """Return the study's file with `replay` and each part's `where` resolved."""

        def resolve_part(part: Part) -> Part:
            return part.model_copy(update={"where": self.resolve_selector(f"{part.make}: where", part.where)})

        parts = {kind: list(map(resolve_part, getattr(file, kind))) for kind in GENERAL_FUNCTIONS}
        return file.model_copy(update=parts | {"replay": self.resolve_selector("replay", file.replay)})

    def _validate_setting(self, name: str, value: Any) -> Iterator[Any]:
        """Yield the value as recorded by each pairing of task and learner that accepts it for this setting."""
        group, _, setting = name.partition(".")
        for configuration in self._iterate_pairings(name) if setting else ():
            instances: dict[str, Any] = dict(zip(PAIRING_KEYS, configuration.pairing or (), strict=False))
            if group in instances and name in configuration.settings:
                try:
                    instances[group] = instances[group].model_validate(instances[group].model_dump() | {setting: value})
                except ValidationError:
                    continue
                yield flatten_settings(*instances.values()).get(name)

    def _iterate_pairings(self, name: str) -> Iterator[PlannedConfiguration]:
        yield from {(row.task, row.learner): row for row in self.planned}.values()
        for grid in {(grid.task, grid.learner): grid for grid in self.list_grids({})}.values():
            if name in grid.list_setting_names(self.catalog):
                yield self._get_configuration(next(grid.iterate_choices()))

    def _get_configuration(self, choice: Choice) -> PlannedConfiguration:
        if (key := repr(choice.overrides)) not in self._built:
            self._built[key] = build_configuration(self.catalog, choice, self.output)
        return self._built[key]
