"""The residual gradient on tile coding (Chizhov, 2.2.2): gradient descent on the squared Bellman residual.

    δ = r + γ max Q(s′, ·) − Q(s, a)        θ += α δ [∇Q(s, a) − γ ∇max Q(s′, ·)]

With one successor for each step, that is the true gradient only if the task is deterministic.
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Turn
from rlfa.learners.approximators.cmac import Cmac, average_active_cells, store_column
from rlfa.learners.exploration.action_selection import MaxRandom
from rlfa.learners.traces.previous_step import PreviousStep
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import (
    Vector,
    extract_lane,
    full_like,
    iterate_lanes,
    load,
    one_hot,
    reduce_max,
    reduce_sum,
    store,
    where,
)


class ResidualGradientAgent(NamedTuple):
    """A single-player agent without traces."""

    cmac: Cmac
    cells: np.ndarray  # [lane, cell]: `q`, the value of each action
    exploration: MaxRandom
    previous: PreviousStep
    learning_rate: float
    gamma: float

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.cmac.locate(turn.inputs)
        for lane in iterate_lanes(load(turn.active)):
            if learning and self.previous.exists[player, lane]:
                self.learn(lane, player, turn.rewards[lane])
            store_column(turn.values, lane, average_active_cells(self.cells, lane, self.cmac.active))
        self.exploration.select_actions(turn, learning)
        if learning:
            self.previous.record_step(turn, player, self.cmac.active)

    @kernel
    def add_to_cells(self, lane: int, active: np.ndarray, change: Vector) -> None:
        """Add `change`, a vector of actions, to each of the cells in `active[filter, lane]`."""
        for k in range(len(active)):
            cell = self.cells[lane, active[k, lane]].q
            store(cell, load(cell) + change)

    @kernel
    def learn(self, lane: int, player: int, reward: float) -> None:
        """Apply both terms of the update to the previous step, whose reward was `reward`."""
        next_q = average_active_cells(self.cells, lane, self.cmac.active)
        td_error = self.apply_td_error(lane, player, reward + self.gamma * reduce_max(next_q))
        is_best = where(next_q == reduce_max(next_q), 1.0, full_like(next_q, 0.0))  # tied actions share the gradient
        self.add_to_cells(
            lane, self.cmac.active, is_best * (-self.gamma * (self.learning_rate * td_error) / reduce_sum(is_best))
        )

    @kernel
    def apply_td_error(self, lane: int, player: int, target: float) -> float:
        """Apply the first term, θ += α δ ∇Q(s, a), and return δ = `target` − Q(s, a)."""
        cells, action = self.previous.state[player], self.previous.action[player, lane]
        q = average_active_cells(self.cells, lane, cells)
        td_error = target - extract_lane(q, action)
        self.add_to_cells(lane, cells, where(one_hot(action, q), self.learning_rate * td_error, full_like(q, 0.0)))
        return td_error

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        if terminal:
            self.apply_td_error(lane, 0, reward)
        self.previous.reset_lane(lane)

    def policy(self, lane: int) -> Arrays:
        return {"cell_values": self.cells[lane]["q"]}
