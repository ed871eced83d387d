"""OLGARB on tile coding (Chizhov, 2.2.2): online policy gradient with the average reward as its baseline.

    π(a | s) ∝ exp(preference(s, a))        z ← β z + ∇log π(a | s)        B += (r − B) / t        θ += α (r − B) z

It maximises the average reward of a continuing task, which is constant if every step has the same reward. So the end
of an episode counts as one more step, with a reward of 0.
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Turn
from rlfa.learners.approximators.cmac import Cmac
from rlfa.learners.exploration.action_selection import sample_actions
from rlfa.learners.traces.previous_step import PreviousStep
from rlfa.learners.traces.sparse import LazyTraces
from rlfa.simd.kernel import kernel
from rlfa.simd.maths import exp
from rlfa.simd.vectors import (
    Vector,
    convert,
    extract_lane,
    iterate_lanes,
    load,
    one_hot,
    reduce_max,
    reduce_sum,
    store,
    where,
)


class PolicyGradient(NamedTuple):
    """A single-player agent with a softmax policy over tile-coded preferences."""

    cmac: Cmac
    traces: LazyTraces  # its values are the preferences
    previous: PreviousStep
    probabilities: np.ndarray  # [lane]: `by_action`, π of the latest input
    cumulative_weights: np.ndarray  # [action, lane]: their running sum
    baselines: np.ndarray  # [lane]: B
    step_counts: np.ndarray  # [lane]: t
    learning_rate: float

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.cmac.locate(turn.inputs)
        for lane in iterate_lanes(load(turn.active)):
            if learning and self.previous.exists[player, lane]:
                self.learn(lane, turn.rewards[lane])
            self.compute_softmax(lane, self.traces.compute_values(lane, self.cmac.active, learning))
        sample_actions(turn, self.cumulative_weights)
        if learning:
            for lane in iterate_lanes(load(turn.active)):
                self.traces.accumulate(
                    lane, player, self.cmac.active, self.compute_log_gradient(lane, turn.actions[lane])
                )
            self.previous.record_action(turn, player)

    @kernel
    def compute_softmax(self, lane: int, preferences: Vector) -> None:
        """Fill `probabilities` and `cumulative_weights` of `lane` from `preferences`."""
        weights = exp(convert(preferences - reduce_max(preferences), np.float32))
        store(self.probabilities[lane].by_action, weights / reduce_sum(weights))
        summed = np.float32(0)
        for action in range(len(self.cumulative_weights)):
            summed += extract_lane(weights, action)
            self.cumulative_weights[action, lane] = summed

    @kernel
    def compute_log_gradient(self, lane: int, action: int) -> Vector:
        """Return ∇log π = 1[a] − π, plus 1: lazy traces must be positive, and a common offset does not change π."""
        complements = 1 - convert(load(self.probabilities[lane].by_action), np.float64)
        return where(one_hot(action, complements), complements + 1, complements)

    @kernel
    def learn(self, lane: int, reward: float) -> None:
        """Update the baseline with `reward`, apply θ += α (r − B) z, and decay the traces."""
        self.step_counts[lane] += 1
        self.baselines[lane] += (reward - self.baselines[lane]) / self.step_counts[lane]
        advantage = reward - self.baselines[lane]  # r − B
        self.traces.update(lane, 0, self.learning_rate * advantage)
        self.traces.decay(lane, 0)

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        if terminal:
            self.learn(lane, reward)
            self.learn(lane, 0.0)
        self.traces.clear(lane, 0)
        self.previous.reset_lane(lane)

    def policy(self, lane: int) -> Arrays:
        return {"preferences": self.traces.get_cell_values(lane)}
