"""CMAC filters (Wiering, 7.1.3), which are also the tilings of tile coding (Chizhov, section 3).

A filter divides some of the inputs into a grid, and an input vector activates one cell of each filter. This
module computes the indices of those cells. The update rule owns their contents.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlfa.interface import Problem
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.maths import clip
from rlfa.simd.vectors import Vector, broadcast, convert, count_lanes, extract_lane, fma, load, store, where, zeros

# After a turn, a player observes an angle of 0 up to rounding error. Cell boundaries are offset from 0 by this margin.
ANGLE_MARGIN = 1e-3

# One axis of one filter: the coordinate is int(scale * x + offset), clipped to `limit`, modulo `cell_count`.
QUANTISER = np.dtype(
    [("input", "u4"), ("scale", "f4"), ("offset", "f4"), ("limit", "f4"), ("cell_count", "i4"), ("ends_filter", "?")],
    align=True,
)


class Axis(NamedTuple):
    """How one filter divides one input into cells."""

    input_index: int
    cell_count: int
    shift: float  # as a fraction of a cell


Filter = Sequence[Axis]


class Cmac(NamedTuple):
    """Maps inputs to the index of one active cell in each filter."""

    quantisers: np.ndarray  # [axis] of QUANTISER, filter by filter
    first_cell: np.ndarray  # [filter + 1]: the index of each filter's first cell, then the total cell count
    active: np.ndarray  # [filter, lane]: the cells of the latest input

    @kernel
    def locate(self, inputs: np.ndarray) -> None:
        """Fill `active` with the cells that contain `inputs[input, lane]`."""
        cell, filter_index = broadcast(0), 0
        for quantiser in self.quantisers:
            coordinate = convert(
                clip(fma(load(inputs, quantiser.input), quantiser.scale, quantiser.offset), 0.0, quantiser.limit),
                np.int32,
            )
            cell = cell * quantiser.cell_count + where(
                coordinate < quantiser.cell_count, coordinate, coordinate - quantiser.cell_count
            )
            if quantiser.ends_filter:
                store(self.active, filter_index, cell + self.first_cell[filter_index])
                cell, filter_index = broadcast(0), filter_index + 1


def create_cmac(problem: Problem, filters: Sequence[Filter]) -> Cmac:
    """Return a CMAC with `filters` over the input ranges of `problem`. Circular inputs wrap, starting from 0."""
    quantisers = []
    for axes in filters:
        for position, (i, cells, shift) in enumerate(axes, start=1):
            span = problem.high[i] - problem.low[i]
            if problem.circular[i]:
                scale, limit = cells / span, 2 * cells - 1
                offset = ANGLE_MARGIN * scale + shift - cells * (problem.low[i] // span)
            else:
                scale, limit = (cells - 1) / span, cells - 1
                offset = shift - problem.low[i] * scale
            quantisers.append((i, scale, offset, limit, cells, position == len(axes)))
    first_cell = [0, *itertools.accumulate(map(count_cells, filters))]
    return Cmac(
        np.array(quantisers, QUANTISER), np.array(first_cell, np.int32), zeros((len(filters), LANES), np.uint32)
    )


def count_cells(axes: Filter) -> int:
    """Return the number of cells in the filter with these `axes`."""
    return math.prod(axis.cell_count for axis in axes)


def make_categorical_axis(input_index: int, category_count: int) -> Axis:
    """Return an axis with one cell for each category. Its boundaries are midway between the categories' values."""
    return Axis(input_index, category_count, 0.5)


@kernel
def average_active_cells(cells: np.ndarray, lane: int, active: np.ndarray) -> Vector:
    """Return the mean of the field `q` of `cells[lane, cell]` over `active[filter, lane]`, as a vector of actions."""
    summed = load(cells[lane, active[0, lane]].q)
    for k in range(1, len(active)):
        summed += load(cells[lane, active[k, lane]].q)
    return summed * (1 / len(active))


@kernel
def store_column(values: np.ndarray, lane: int, by_action: Vector) -> None:
    """Store `by_action`, a vector of one lane's action values, in `values[:, lane]`."""
    for action in range(count_lanes(by_action)):
        values[action, lane] = extract_lane(by_action, action)
