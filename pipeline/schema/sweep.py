"""A sweep has studies, a study has configurations, and a configuration has a run for each seed.

The plan, the store, MLflow tracking and the report all use these four records. A plan has no runs yet.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any, cast

from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.results import Configuration


@dataclass(frozen=True)
class Study[Row: PlannedConfiguration = Configuration]:
    """The configurations of one study file, which make one section of the report."""

    name: str
    title: str
    description: str
    configurations: Sequence[Row]
    presentation: dict[str, Any] = field(default_factory=dict)  # the report options of the study file
    published: dict[str, Any] | None = None  # a serialized StudyPublication


@dataclass(frozen=True)
class Sweep[Row: PlannedConfiguration = Configuration]:
    """The studies that one command selects and one report shows."""

    scale: str
    is_evidence: bool  # false for a scale too small to support a verdict
    command: str
    studies: Sequence[Study[Row]]
    overrides: Sequence[str] = ()  # verbatim, except those that only select studies or a scale
    version: str = field(default_factory=lambda: version("rlfa"))

    @property
    def configurations(self) -> Sequence[Row]:
        return [configuration for study in self.studies for configuration in study.configurations]


Plan = Sweep[PlannedConfiguration]  # a sweep without results


def map_configurations[Old: PlannedConfiguration, New: PlannedConfiguration](
    sweep: Sweep[Old], transform: Callable[[Old], New]
) -> Sweep[New]:
    """Return a copy of `sweep` with `transform` applied to each configuration."""
    studies: list[Any] = [
        replace(cast(Any, study), configurations=[*map(transform, study.configurations)]) for study in sweep.studies
    ]
    return replace(cast(Any, sweep), studies=studies)


Exhibit = dict[str, Any]  # keys: "kind", "study" and, for an exhibit of one run, "configuration" and "seed"
