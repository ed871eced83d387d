"""Offline multi-agent Q(λ) (Wiering, 7.2.1).

Each player keeps a history of its last steps. When the trial ends, at step T, each step gets its λ-return as a target,

    Q_new(T) = r_T        Q_new(t) = r_t + γ [λ Q_new(t + 1) + (1 − λ) V(x_{t+1})]

and the approximator is fitted to them, oldest first, with the players interleaved.
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Problem, Turn
from rlfa.learners.approximators import Approximator
from rlfa.learners.exploration.action_selection import Exploration, compute_max_value
from rlfa.learners.traces.previous_step import copy_rows
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import load, mask_lane, store, zeros

# Step t holds a_t, V(x_t), r_{t−1} and Q_new(t).
STEP = np.dtype([("action", "i4", LANES), *[(name, "f4", LANES) for name in ("value", "previous_reward", "target")]])


class OfflineQ(NamedTuple):
    """An agent that fits its approximator to λ-returns in `end_trial`."""

    approximator: Approximator
    exploration: Exploration
    inputs: np.ndarray  # [player, slot, input, lane]: a ring buffer of the latest steps
    steps: np.ndarray  # [player, slot]: the rest of each step
    step_counts: np.ndarray  # [player]: steps taken in training
    trial_start: np.ndarray  # [lane]: the step count at the start of the trial
    gamma: float
    trace_decay: float
    outlasts_time_limit: bool

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.approximator.compute_values(turn.inputs, turn.values, load(turn.active))
        self.select_and_record_actions(turn, player, learning)

    @kernel
    def select_and_record_actions(self, turn: Turn, player: int, learning: bool) -> None:
        """Select actions from `turn.values` and, if `learning`, append the step to the history of `player`."""
        self.exploration.select_actions(turn, learning)
        if learning:
            slot = self.get_slot(self.step_counts[player])
            self.step_counts[player] += 1
            copy_rows(self.inputs[player, slot], turn.inputs)
            step = self.steps[player, slot]
            store(step.action, load(turn.actions))
            store(step.value, compute_max_value(turn.values))
            store(step.previous_reward, load(turn.rewards))

    @kernel
    def get_slot(self, time: int) -> int:
        """Return the ring buffer index of step number `time`."""
        return np.uint64(time) % np.uint64(self.steps.shape[1])  # type: ignore[return-value]

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        player_count, history = self.steps.shape
        end = self.step_counts[0]
        start, self.trial_start[lane] = max(self.trial_start[lane], end - history), end
        # The last step of a truncated trial only supplies the bootstrap value.
        is_truncated = self.outlasts_time_limit and not terminal
        for player in range(player_count):
            lambda_return = self.steps[player, self.get_slot(end - 1)].value[lane] if is_truncated else reward
            for time in range(end - 1, start - 1, -1):
                step = self.steps[player, self.get_slot(time)]
                step.target[lane] = lambda_return
                bootstrap = self.trace_decay * lambda_return + (1 - self.trace_decay) * step.value[lane]
                lambda_return = step.previous_reward[lane] + self.gamma * bootstrap
        for time in range(start, end - 1 if is_truncated else end):
            for player in range(player_count):
                step, inputs = self.steps[player, self.get_slot(time)], self.inputs[player, self.get_slot(time)]
                self.approximator.fit_targets(inputs, load(step.action), load(step.target), mask_lane(lane))

    def policy(self, lane: int) -> Arrays:
        return self.approximator.policy(lane)


def create_offline_q(
    problem: Problem,
    approximator: Approximator,
    exploration: Exploration,
    history: int,
    gamma: float,
    trace_decay: float,
) -> OfflineQ:
    """Return an agent that trains `approximator` on each player's last `history` steps of a trial."""
    return OfflineQ(
        approximator,
        exploration,
        inputs=zeros((problem.players, history, problem.inputs, LANES)),
        steps=zeros((problem.players, history), STEP),
        step_counts=np.zeros(problem.players, np.int64),
        trial_start=np.zeros(LANES, np.int64),
        gamma=gamma,
        trace_decay=trace_decay,
        outlasts_time_limit=problem.outlasts_time_limit,
    )


def estimate_history_bytes(problem: Problem, history: int) -> int:
    """Return the memory of one lane's ring buffers of `history` steps."""
    return 4 * problem.players * history * (problem.inputs + 4)
