"""The grid of settings that one row of a study sweeps for one task and one learner."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

from pipeline.config.catalog import Catalog
from pipeline.config.changes import OverrideList, summarize_overrides
from pipeline.plan.instantiation import Choice, list_setting_names


@dataclass(frozen=True)
class Grid:
    """One task and one learner, with the values to sweep for each overridden setting."""

    task: str
    learner: str
    label: str | None  # of the row, if the study's file gives one
    seed_count: int
    overrides: OverrideList
    is_baseline: bool = False

    @cached_property
    def values(self) -> dict[str, list[Any]]:
        """The values of each key of `overrides`."""
        return summarize_overrides(self.overrides)

    @property
    def swept_keys(self) -> list[str]:
        """The keys that have more than one value."""
        return [key for key, values in self.values.items() if len(values) > 1]

    @property
    def size(self) -> int:
        """The number of grid points."""
        return prod(len(values) for _, values in self.overrides)

    def iterate_choices(self) -> Iterator[Choice]:
        """Yield each grid point. The last override varies fastest."""
        for point in product(*([(key, value) for value in values] for key, values in self.overrides)):
            yield Choice([("task", self.task), ("learner", self.learner), *point])

    def list_setting_names(self, catalog: Catalog) -> set[str]:
        """Return the dotted names of the settings of the task and the learner."""
        return list_setting_names(catalog, {"task": self.task, "learner": self.learner})
