"""Sparse eligibility traces, stored with the values of CMAC cells and updated lazily: fast Q(λ) (Wiering, 7.2.1).

Ordinary traces cost an update of every traced cell at every step. Here each player keeps only

    φ = (γλ)^t        Δ = Σ_t e_t φ_t

and a cell visited at time t keeps the trace α l′ = α / φ_t. Its pending update is (Δ − δ) α l′, where δ is Δ at
the cell's last update. The thesis's Local Update adds that to Q. Here a cell stores base = Q − δ α l′ instead, so

    Q = base + Σ_players Δ α l′

at any time, and reading a cell never writes to it. A vector holds the actions of one cell.
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Problem
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.maths import TINY, power
from rlfa.simd.vectors import (
    Vector,
    any_lane,
    convert,
    copy_aligned,
    extract_lane,
    fma,
    full_like,
    load,
    maximum,
    one_hot,
    resize_like,
    store,
    where,
    zeros,
)

MIN_PHI = 1e-8  # below this, new errors would be lost to rounding in Δ, so traces are rescaled
MIN_TRACE = 1e-12  # rescaling drops smaller traces

BASE = 0  # the rows of a cell: its base, then each player's trace


class LazyTraces(NamedTuple):
    """Cell values and each player's traces. In all methods, `active[filter, lane]` holds cell indices."""

    cells: np.ndarray  # [lane, cell]: `rows`, [row, action], padded to an even length, which loads faster
    deltas: np.ndarray  # [lane, row]: 1 for the base, then each player's Δ
    phis: np.ndarray  # [lane, player]
    visits: np.ndarray  # [lane, action, cell]
    traced_cells: np.ndarray  # [lane, player, index]: the cells in which the player has a trace
    traced_count: np.ndarray  # [lane, player]
    rates: np.ndarray  # [filter]: α in each cell of the latest visit
    unpadded_template: np.ndarray  # [1]: `by_action`, only for its length
    learning_rate: float
    rate_decay: float
    gamma_lambda: float

    @kernel
    def create_zero_vector(self) -> Vector:
        """Return zeros of the length of a padded row."""
        return full_like(load(self.cells[0, 0].rows, BASE), 0.0)

    @kernel
    def compute_values(self, lane: int, active: np.ndarray, learning: bool) -> Vector:
        """Return the mean action values of the `active` cells. Pending updates count only if `learning`."""
        cells, deltas, summed = self.cells[lane], self.deltas[lane], self.create_zero_vector()
        for row in range(0, len(cells[0].rows) if learning else 1, 2):  # two rows share a cache line
            even = odd = self.create_zero_vector()
            for k in range(len(active)):
                rows = cells[active[k, lane]].rows
                even, odd = even + load(rows, row), odd + load(rows, row + 1)
            summed += fma(even, deltas[row], odd * deltas[row + 1])
        return resize_like(summed * (1 / len(active)), load(self.unpadded_template[0].by_action))

    @kernel
    def decay(self, lane: int, player: int) -> None:
        """Apply l ← γλ l to all traces of `player`."""
        self.phis[lane, player] *= self.gamma_lambda
        if self.phis[lane, player] < MIN_PHI:
            self.rescale(lane, player, self.phis[lane, player])

    @kernel
    def update(self, lane: int, player: int, td_error: float) -> None:
        """Apply the TD error: Q += α · td_error · l in every cell, by the traces of `player`."""
        self.deltas[lane, 1 + player] += td_error * self.phis[lane, player]

    @kernel
    def replace(self, lane: int, player: int, active: np.ndarray, action: int, q_error: float) -> float:
        """In the `active` cells, apply Q(action) += α · q_error, then set the trace to 1 for `action` and 0 for others.

        Returns:
            The value of `action` before the change, including only this player's pending updates.
        """
        cells, delta, summed = self.cells[lane], self.deltas[lane, 1 + player], self.create_zero_vector()
        unit_trace = where(one_hot(action, summed), 1 / self.phis[lane, player], self.create_zero_vector())
        unit_step = where(one_hot(action, summed), q_error, self.create_zero_vector()) - delta * unit_trace
        traced_cells, count = self.traced_cells[lane, player], self.traced_count[lane, player]
        creates_traces = self.rates[0] != 0
        for k in range(len(active)):
            traced_cells[count] = cell = active[
                k, lane
            ]  # `count` advances only for a new cell; a branch would cost more
            rows, rate = cells[cell].rows, self.rates[k]
            trace = load(rows, 1 + player)
            count += np.uint32(creates_traces & (not any_lane(trace != 0)))
            q = fma(trace, delta, load(rows, BASE))
            store(rows, BASE, fma(unit_step, rate, q))
            store(rows, 1 + player, unit_trace * rate)
            summed += q
        self.traced_count[lane, player] = count
        return extract_lane(summed, action) * (1 / len(active))

    @kernel
    def accumulate(self, lane: int, player: int, active: np.ndarray, gradient: Vector) -> None:
        """Apply l += gradient in the `active` cells. `gradient` must be positive. These traces do not include α."""
        cells, delta = self.cells[lane], self.deltas[lane, 1 + player]
        traced_cells, count = self.traced_cells[lane, player], self.traced_count[lane, player]
        increment = resize_like(gradient, self.create_zero_vector()) * (1 / self.phis[lane, player])
        for k in range(len(active)):
            traced_cells[count] = cell = active[k, lane]
            rows = cells[cell].rows
            trace = load(rows, 1 + player)
            count += np.uint32(not any_lane(trace != 0))
            store(rows, BASE, fma(increment, -delta, load(rows, BASE)))
            store(rows, 1 + player, trace + increment)
        self.traced_count[lane, player] = count

    @kernel
    def update_learning_rates(self, lane: int, active: np.ndarray, action: int) -> None:
        """Count a visit of `action` in the `active` cells, and set `rates`, initially α₀, to α₀ visits^−β."""
        if self.rate_decay:
            visits = self.visits[lane, action]
            for k in range(len(active)):
                cell = active[k, lane]
                visits[cell] = self.rates[k] = visits[cell] + 1
            for k in range(0, len(active), LANES):
                rates = self.learning_rate * power(convert(load(self.rates, k), np.float32), -self.rate_decay)
                # A rate of 0 would give a listed cell a zero trace, and the next visit would list it again.
                store(self.rates, k, convert(maximum(rates, min(self.learning_rate, TINY)), np.float64))

    @kernel
    def clear(self, lane: int, player: int) -> None:
        """Apply the pending updates of `player`, and set its traces to 0."""
        self.rescale(lane, player, 0.0)

    @kernel
    def rescale(self, lane: int, player: int, factor: float) -> None:
        """Apply the pending updates of `player`, multiply its traces by `factor`, and reset φ and Δ."""
        cells, delta = self.cells[lane], self.deltas[lane, 1 + player]
        traced_cells, count = self.traced_cells[lane, player], np.uint32(0)
        for cell in traced_cells[: self.traced_count[lane, player]]:
            rows = cells[cell].rows
            trace = load(rows, 1 + player)
            is_retained = factor * trace > MIN_TRACE
            store(rows, BASE, fma(trace, delta, load(rows, BASE)))
            store(rows, 1 + player, where(is_retained, factor * trace, 0.0))
            traced_cells[count] = cell
            count += np.uint32(any_lane(is_retained))
        self.traced_count[lane, player] = count
        self.phis[lane, player], self.deltas[lane, 1 + player] = 1.0, 0.0

    def get_cell_values(self, lane: int) -> np.ndarray:
        """Return a view of Q, `[cell, action]`. It is valid between trials, when there are no traces."""
        return self.cells[lane]["rows"][:, BASE, : len(self.visits[lane])]


def count_rows(problem: Problem) -> int:
    """Return the rows of a cell: the base and one trace per player, rounded up to an even number."""
    return 2 * (problem.players // 2 + 1)


def create_lazy_traces(
    problem: Problem, first_cell: np.ndarray, learning_rate: float, rate_decay: float, gamma_lambda: float
) -> LazyTraces:
    """Return zeroed values and traces.

    Args:
        problem: Gives the numbers of players and actions.
        first_cell: The index of each filter's first cell, then the total cell count.
        learning_rate: α₀.
        rate_decay: β, in α = α₀ visits^−β.
        gamma_lambda: γλ, the decay of a trace in one step.
    """
    filter_count, cell_count, row_count = len(first_cell) - 1, int(first_cell[-1]), count_rows(problem)
    return LazyTraces(
        cells=zeros((LANES, cell_count), [("rows", "f8", (row_count, problem.actions + problem.actions % 2))]),
        deltas=np.tile(np.eye(row_count)[BASE], (LANES, 1)),
        phis=np.ones((LANES, problem.players)),
        visits=zeros((LANES, problem.actions, cell_count), np.int64),
        traced_cells=zeros((LANES, problem.players, cell_count + 1), np.uint32),
        traced_count=zeros((LANES, problem.players), np.uint32),
        rates=copy_aligned(np.full(filter_count + LANES, learning_rate, np.float32), np.float64),
        unpadded_template=zeros(1, [("by_action", "f8", (problem.actions,))]),
        learning_rate=learning_rate,
        rate_decay=rate_decay,
        gamma_lambda=gamma_lambda,
    )


def estimate_cell_bytes(problem: Problem) -> int:
    """Return the memory of one cell in one lane."""
    return 8 * problem.actions * (count_rows(problem) + 1) + 4 * problem.players
