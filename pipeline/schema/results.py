"""Runs, and a configuration with its runs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.schema.configuration import ConfigurationSpec, PlannedConfiguration, serialize_measures
from rlfa.interface import DIVERGED, Arrays
from rlfa.measures import Measure, resolve_measures

NOT_RUN = "not run"
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Run:
    """The result of one seed. Its policy is loaded from `file` only on demand."""

    configuration: str  # the configuration's id
    seed: int
    curve: Arrays
    cpu_seconds: float
    finished_at: float = np.nan  # Unix time
    libraries: Mapping[str, str] = field(default_factory=dict)
    file: Path | None = None  # None if the run was loaded from a report, which has only its curve

    @property
    def id(self) -> str:
        return f"{self.configuration}-{self.seed}"


@dataclass(frozen=True, eq=False)
class Configuration(PlannedConfiguration):
    """A configuration with its results, as analysis and reports use it."""

    runs: Sequence[Run] = ()  # sorted by seed, and all of one code version
    missing: dict[int, str] = field(default_factory=dict)  # by seed: its error message, or NOT_RUN
    outdated: bool = False  # whether the code has changed since the runs were made
    links: Mapping[str, str] = field(default_factory=dict)  # MLflow URLs, by configuration id or run id

    @property
    def diverged_seeds(self) -> list[int]:
        """The seeds whose learned values became NaN or infinite. That is an outcome, which a rerun would repeat."""
        return [seed for seed, reason in self.missing.items() if reason.startswith(DIVERGED)]

    @property
    def unfinished_seeds(self) -> list[int]:
        """The seeds that have no outcome: they have not run, or raised an error."""
        return [seed for seed, reason in self.missing.items() if not reason.startswith(DIVERGED)]

    @property
    def failures(self) -> int:
        """The number of seeds that diverged or raised an error."""
        return sum(reason != NOT_RUN for reason in self.missing.values())

    @property
    def failure_note(self) -> str:
        """The note to show wherever the configuration appears, such as "3 of 10 diverged". Empty without failures."""
        return format_failures([self])

    @property
    def has_outcome(self) -> bool:
        """Whether it has results or failed seeds. Tables and figures must show it in either case."""
        return bool(self.curves or self.failures)

    @property
    def axis(self) -> str:
        """The name of the time axis, which is the first column of a curve."""
        return next((name for run in self.runs for name in run.curve), "")

    @cached_property
    def time(self) -> np.ndarray:
        """[checkpoint]: the sorted union of the runs' checkpoint times."""
        return np.unique(np.concatenate([[], *(run.curve[self.axis] for run in self.runs)]))

    @cached_property
    def is_recorded(self) -> np.ndarray:
        """[run, checkpoint]: whether the run has that checkpoint. Runs may differ in their time axes."""
        recorded = np.zeros((len(self.runs), len(self.time)), bool)
        for row, run in enumerate(self.runs):
            recorded[row, np.searchsorted(self.time, run.curve[self.axis])] = True
        return recorded

    @cached_property
    def curves(self) -> Arrays:
        """Each measure as [run, checkpoint], with NaN where a run has no value. The main measure is first."""
        recorded: Arrays = {}
        for row, run in enumerate(self.runs):
            checkpoints = np.searchsorted(self.time, run.curve[self.axis])
            for name, values in run.curve.items():
                if name != self.axis and values.dtype.kind in "biuf":
                    if name not in recorded:
                        recorded[name] = np.full((len(self.runs), len(self.time)), np.nan)
                    recorded[name][row, checkpoints] = values
        curves: Arrays = {}
        for name, measure in resolve_measures(self.task_measures, list(recorded)).items() if recorded else ():
            if name in recorded:
                curves[name] = recorded[name]
            elif measure.formula:
                try:
                    values = np.broadcast_to(measure.formula(recorded | curves), (len(self.runs), len(self.time)))
                    curves[name] = np.where(self.is_recorded, values, np.nan)
                except Exception as error:  # a formula may be user code
                    log.warning("%s has no %s: %s: %s", self.name, name, type(error).__name__, error)
        return curves

    @property
    def measure(self) -> str:
        """The name of the main measure, which defines a run's result."""
        return next(iter(self.curves), "")

    def get_measure(self, measure: str = "") -> Measure:
        """Return the definition of the named measure or time axis; by default, of the main measure."""
        measure = measure or self.measure
        return resolve_measures(self.task_measures, [measure])[measure]

    @property
    def unavailable_measures(self) -> list[str]:
        """The names of the derived measures whose formula raised an error or is not loaded."""
        declared = self.declared or serialize_measures(self.task_measures)
        return [name for name in declared if declared[name]["formula"] and self.curves and name not in self.curves]


def attach_results(configuration: ConfigurationSpec, **changes: Any) -> Configuration:
    """Return a copy of `configuration` that can hold results, with `changes` such as `runs` and `missing`."""
    return Configuration(**{spec.name: getattr(configuration, spec.name) for spec in fields(configuration)} | changes)


def format_failures(configurations: Sequence[Configuration]) -> str:
    """Return the failures among all seeds that ran, such as "3 of 10 diverged, 1 of 10 failed"; empty if none."""
    failure_count = sum(row.failures for row in configurations)
    diverged_count = sum(len(row.diverged_seeds) for row in configurations)
    seed_count = failure_count + sum(len(row.runs) for row in configurations)
    counts = {"diverged": diverged_count, "failed": failure_count - diverged_count}
    return ", ".join(f"{count} of {seed_count} {outcome}" for outcome, count in counts.items() if count)
