"""The search space of `rlfa tune`: Hydra's sweep syntax converted to Optuna's distributions."""

import math
from collections import deque
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Any

from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from pipeline.config.overrides import expand_override
from pipeline.schema.errors import InputError

SIGNIFICANT_DIGITS = 4  # of a sampled float, to keep the tuned learner's file readable
DECIMAL_CONTEXT = Context(prec=SIGNIFICANT_DIGITS, Emin=-300)  # Emin keeps the neighbours of 0 in float range

type Point = tuple[Any, ...]  # a coordinate for each dimension: a number, or the index of a choice


@dataclass(frozen=True)
class Dimension:
    """The values that a search may assign to one setting."""

    distribution: BaseDistribution
    choices: list[Any]  # of a discrete sweep. Optuna samples their indices, as it cannot store a list or a dict
    boundary_values: list[Any]  # if these are valid for the setting, all values are

    def get_value(self, coordinate: Any) -> Any:
        """Return the setting's value at a coordinate that Optuna sampled."""
        return self.choices[coordinate] if self.choices else self.round_coordinate(coordinate)

    def round_coordinate(self, coordinate: Any) -> Any:
        """Round a float to `SIGNIFICANT_DIGITS`, within the interval's bounds. Other coordinates are unchanged."""
        if not isinstance(coordinate, float) or coordinate in self.boundary_values:
            return coordinate
        low, high = self.boundary_values
        return min(max(float(f"{coordinate:.{SIGNIFICANT_DIGITS}g}"), low), high)

    def list_neighbours(self, coordinate: Any) -> Sequence[Any]:
        """Return the adjacent coordinates, or all of them if they have no order."""
        if isinstance(self.distribution, IntDistribution):
            low, high = self.distribution.low, self.distribution.high
            return [max(coordinate - 1, low), min(coordinate + 1, high)]
        if self.choices:
            return range(len(self.choices))
        steps = DECIMAL_CONTEXT.next_minus, DECIMAL_CONTEXT.next_plus
        return [self.round_coordinate(float(step(Decimal(repr(coordinate))))) for step in steps]


def find_untried_point(dimensions: Sequence[Dimension], start: Point, tried: Container[Point]) -> Point | None:
    """Return the untried point nearest to `start`, by breadth-first search, or None if the space is exhausted."""
    if start not in tried:
        return start
    queue, visited = deque([start]), {start}
    while queue:
        point = queue.popleft()
        for index, dimension in enumerate(dimensions):
            for coordinate in dimension.list_neighbours(point[index]):
                neighbour = (*point[:index], coordinate, *point[index + 1 :])
                if neighbour not in tried:
                    return neighbour
                if neighbour not in visited:
                    visited.add(neighbour)
                    queue.append(neighbour)
    return None


def build_dimension(override: Override, is_integer: Callable[[str, float], bool]) -> Dimension:
    """Convert a sweep override to a search dimension.

    Args:
        override: An `interval`, a `range` (ordered) or a `choice` (unordered).
        is_integer: Returns whether a setting takes only integers, given its key and a non-integer in the `interval`.

    Raises:
        InputError: If the sweep has an unsupported tag, or its interval is empty or unbounded.
    """
    sweep, text = override.value(), override.input_line
    tags = set(getattr(sweep, "tags", ()))
    if tags - {"log"} or (tags and not isinstance(sweep, IntervalSweep)):
        raise InputError(f"{text}: the only tag is log, on an interval, as in tag(log,interval(1e-4,1))")
    if isinstance(sweep, IntervalSweep):
        assert sweep.start is not None and sweep.end is not None
        low, high = sweep.start, sweep.end
        if not -1e300 < low < high < 1e300:
            raise InputError(f"{text}: the interval is empty or unbounded; write interval(LOW,HIGH), with LOW < HIGH")
        distribution_type: Any = FloatDistribution
        fraction = low if low % 1 else low + min(1, high - low) / 2
        if isinstance(low, int) or is_integer(override.key_or_group, fraction):
            distribution_type, low, high = IntDistribution, math.ceil(low), math.floor(high)
            if low > high:
                raise InputError(f"{text}: the interval is empty, as the setting takes only integers")
        if tags and low <= 0:
            raise InputError(f"{text}: a logarithmic interval must start above 0")
        return Dimension(distribution_type(low, high, log=bool(tags)), [], [low, high])
    choices = list({repr(value): value for value in expand_override(override)}.values())
    if isinstance(sweep, RangeSweep):
        return Dimension(IntDistribution(0, len(choices) - 1), choices, [choices[0], choices[-1]])
    return Dimension(CategoricalDistribution(range(len(choices))), choices, choices)
