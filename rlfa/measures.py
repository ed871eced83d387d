"""Metadata that tells a report how to read a task's learning curves. None of it affects a result."""

from collections.abc import Callable, Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

Columns = Mapping[str, np.ndarray]

# A run's last checkpoint, the mean of its late checkpoints, the mean of all, or the best of the mean over runs.
Summary = Literal["last", "late", "whole", "best"]


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Measure:
    """A metric: a column of the learning curve or, with a `formula`, a function of its columns.

    Attributes:
        title: The label in figures and tables.
        negligible: The smallest difference of practical significance.
        formula: Computes the value at each checkpoint from the columns.
        note: Text for the caption of a table.
        better: The direction of improvement, or None if there is none or it is unspecified.
        summaries: The summary statistics that tables show.
        limits: The lower and upper bound of its values.
        cut_off_by: The task setting at whose value it is censored.
        sides: For a score, the two columns whose difference it is.
        tie: Its value when neither side wins.
        logarithmic: Whether to use a logarithmic axis where it spans a wide range.
        coarse: Whether it is too coarse to say much about a single run.
        schedule: For a time axis, the task settings that only determine its length and resolution.
    """

    title: str
    negligible: Annotated[float, Field(ge=0)] = 0
    formula: Callable[[Columns], np.ndarray] | None = None
    note: str = ""
    better: Literal["higher", "lower"] | None = None
    summaries: Annotated[tuple[Summary, ...], Field(min_length=1)] = ("late", "whole")
    limits: tuple[float, float] | None = None
    cut_off_by: str = ""
    sides: tuple[str, str] | None = None
    tie: float | None = None
    logarithmic: bool = False
    coarse: bool = False
    schedule: tuple[str, ...] = ()

    @property
    def summary(self) -> Literal["last", "late", "whole"]:
        """The statistic that represents one run. Never "best", which is biased upward for a single run."""
        return next((summary for summary in self.summaries if summary != "best"), "last")

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that makes higher values better."""
        return -1 if self.better == "lower" else 1


REWARD = Measure("reward in an episode", better="higher")


def resolve_measures(declared: Mapping[str, Measure], columns: list[str]) -> dict[str, Measure]:
    """Return a measure for each column of a curve and for each declared formula.

    Args:
        declared: The task's `measures`. If it is empty, the column `reward` gets a default.
        columns: The names of the curve's columns.

    Returns:
        The measures by name. The first is the primary metric of a run.
    """
    measures = {
        name: measure
        for name, measure in (declared or {"reward": REWARD}).items()
        if name in columns or measure.formula
    }
    return measures | {name: Measure(name.replace("_", " ")) for name in columns if name not in measures}
