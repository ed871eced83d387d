"""A configuration before it has results: what determines them, and how its study presents it."""

import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any

from pipeline.schema import labels
from rlfa.interface import Learner, Task
from rlfa.measures import Measure

# With any of these, training starts from a trained agent.
WARM_START_SETTINGS = ("task.resume", "task.start_from", "task.pretrain")


@dataclass(frozen=True, eq=False)
class ConfigurationSpec:
    """A task and a learner with all their settings. With a seed, it determines a result."""

    id: str  # a hash of the settings and the code version
    task: str  # the name of the task's YAML file
    learner: str  # the name of the learner's YAML file
    settings: dict[str, Any]  # flat and resolved: {"task._target_": ..., "task.games": 20, "learner.cells": 10}
    code_version: str
    command: str  # the command line that reruns it, without seeds
    data_files: Sequence[str] = ()  # the files that user code read; they are part of the code version
    changes: dict[str, Any] = field(default_factory=dict)  # the settings that differ from the YAML files
    overridden: Sequence[str] = ()  # the keys of `changes` that the command line set
    seeds: Sequence[int] = ()
    pairing: tuple[Task, Learner] | None = None  # the instantiated settings; None if their code is unavailable
    declared: dict[str, dict[str, Any]] | None = None  # the task's serialized measures, used if `pairing` is None

    def setting(self, name: str) -> Any:
        """Return the value of a setting, or None if the configuration has no such setting.

        Args:
            name: A dotted name such as task.games or task.pretrain.games, or "task" or "learner" for that file's name.
        """
        if name.count(".") > 1:
            parent_name, _, key = name.rpartition(".")
            return parent.get(key) if isinstance(parent := self.setting(parent_name), dict) else None
        if name in ("task", "learner"):
            return getattr(self, name)
        # A key that a file only interpolates, as ${task.KEY}, is recorded in `changes` alone.
        return self.settings.get(name, None if name in WARM_START_SETTINGS else self.changes.get(name))

    def format_command(self, seeds: Sequence[int]) -> str:
        """Return the command line that reruns `seeds`, which must be consecutive."""
        return f"{self.command} seed={seeds[0]}" + (f" seeds={len(seeds)}" if len(seeds) > 1 else "")

    @cached_property
    def task_measures(self) -> Mapping[str, Measure]:
        """The measures that the task declares. A formula whose module is not loaded is None."""
        if self.pairing:
            return self.pairing[0].measures
        if self.declared is not None:
            return {
                name: Measure(**{**values, "formula": _resolve_loaded_name(values["formula"])})
                for name, values in self.declared.items()
            }
        return getattr(_resolve_loaded_name(self.settings.get("task._target_")), "measures", {})

    @property
    def schedule(self) -> list[str]:
        """The names of the settings that determine only the training length and the test frequency."""
        return [f"task.{name}" for measure in self.task_measures.values() for name in measure.schedule]


@dataclass(frozen=True, eq=False)
class PlannedConfiguration(ConfigurationSpec):
    """A configuration as a row of a study, with its presentation. None of these fields affects a result."""

    display: dict[str, Any] = field(default_factory=dict)  # the `_display_` blocks, under "task" and "learner"
    study: str = ""
    label: str = ""  # unique among the study's configurations
    row: str = ""  # the label of its row in the study file, if any
    is_baseline: bool = False  # whether the study's variations start from it
    factors: Sequence[str] = ()  # the settings that its study varies deliberately
    title: str = ""  # the human-readable form of `label`; see `name`

    @property
    def key(self) -> str:
        """A URL-safe identifier that is unique within a sweep."""
        return f"c{zlib.crc32(self.study.encode()):x}-{self.id}"

    @property
    def name(self) -> str:
        """The display name, such as "CMAC-Q, 3 players, against BRO"."""
        return self.title or labels.format_settings({"learner": self.learner} | self.changes, [self])

    @property
    def remark(self) -> str:
        """The qualifier to show wherever the learner is named, such as "trained outside"."""
        return labels.get_display("learner", self.learner, [self]).get("remark", "")


def _resolve_loaded_name(dotted_name: str | None) -> Callable[..., Any] | None:
    """Return the named object if its module is rlfa's or already imported. Stored data must never run user code."""
    module, _, name = (dotted_name or "").rpartition(".")
    try:
        return getattr(import_module(module) if module.startswith("rlfa.") else sys.modules[module], name)
    except ImportError, KeyError, AttributeError:
        return None


def serialize_measures(measures: Mapping[str, Measure]) -> dict[str, dict[str, Any]]:
    """Return the fields of each measure, with its formula replaced by the formula's dotted name."""
    return {
        name: vars(measure)
        | {"formula": measure.formula and f"{measure.formula.__module__}.{getattr(measure.formula, '__name__', '')}"}
        for name, measure in measures.items()
    }
