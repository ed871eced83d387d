"""`Section`, the argument of every table, figure and listing function, and `Listing`, a listing function's result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.analysis.verdicts.numbers import NumberFinding
from pipeline.report.palette import Palette
from pipeline.schema import factors
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Exhibit, Study


class Listing(NamedTuple):
    """Texts that single runs produced, such as programs. Each item is (configuration, note, texts by name)."""

    title: str
    caption: str
    items: list[tuple[Configuration, str, dict[str, str]]]


@dataclass(frozen=True)
class Section:
    """One study's results, as a table, figure or listing function receives them.

    Attributes:
        study: The study, restricted to the configurations that the part's `where` selects.
        stem: The prefix of the section's file names.
        numbers: The published numbers, with their verdicts.
        exhibits: The study's exhibits.
        palette: Each learner's colour and marker.
        variant_numbers: The published numbers, judged again for each variant that substitutes for a learner.
    """

    study: Study
    stem: str
    numbers: Sequence[NumberFinding]
    exhibits: Sequence[Exhibit]
    palette: Palette
    variant_numbers: Sequence[NumberFinding] = ()

    @cached_property
    def configurations(self) -> list[Configuration]:
        """The configurations that have results."""
        return [configuration for configuration in self.study.configurations if configuration.curves]

    @cached_property
    def attempted(self) -> list[Configuration]:
        """The configurations that have results, and those whose seeds all failed or diverged."""
        return [configuration for configuration in self.study.configurations if configuration.has_outcome]

    @property
    def frame(self) -> pd.DataFrame:
        """One row per checkpoint of each run, with the configuration's name, factors and measures."""
        frames = [
            pd.DataFrame(
                {"name": row.name, "label": row.label, "task": row.task, "learner": row.learner}
                | {name: factors.to_cell_value(row.setting(name)) for name in row.factors}
                | {"seed": np.repeat([run.seed for run in row.runs], len(row.time))}
                | {row.axis: np.tile(row.time, len(row.runs))}
                | {name: values.ravel() for name, values in row.curves.items()}
            )
            for row in self.configurations
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def find_measured(self, configuration: Configuration) -> Configuration:
        """Return `configuration` if it has results, else the most similar one that does, for its measure and axis."""
        return min(self.configurations, key=lambda row: (row is not configuration, row.task != configuration.task))

    def get_colour(self, configuration: Configuration) -> str:
        """Return the colour of a configuration's learner."""
        return self.palette[configuration.learner].colour

    def shown(self, kind: str) -> list[Exhibit]:
        """Return the exhibits of one kind, except those of configurations outside this section."""
        ids = {None, *(configuration.id for configuration in self.study.configurations)}
        return [exhibit for exhibit in self.exhibits if exhibit["kind"] == kind and exhibit.get("configuration") in ids]

    def get_configuration(self, exhibit: Exhibit) -> Configuration:
        """Return the configuration from which an exhibit was computed."""
        return next(row for row in self.study.configurations if row.id == exhibit["configuration"])
