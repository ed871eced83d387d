"""Online Q(λ) for linear networks and neural gas (Wiering, 7.2.1), with separate traces for each player.

e′ = r + γ V(x′) − Q(x, a)        e = r + γ V(x′) − V(x)
w += α [e′ ∇Q(x, a) + e l]        l = Σ_{i<t} (γλ)^{t−i} ∇Q(x_i, a_i)
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Problem, Turn
from rlfa.learners.approximators import TdStep, TracedApproximator
from rlfa.learners.exploration.action_selection import Exploration, compute_max_value, gather_action_values
from rlfa.learners.traces.previous_step import PreviousStep, create_previous_step
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, broadcast, load, mask_lane, store, where, zeros


class OnlineQ(NamedTuple):
    """An agent with dense accumulating traces, which selects the next action before it updates the previous step."""

    approximator: TracedApproximator
    exploration: Exploration
    previous: PreviousStep
    traces: np.ndarray  # [player, ...]
    decays: np.ndarray  # [player, lane]: γλ, or 0 while the traces are those of an earlier trial
    q: np.ndarray  # [action, lane]: scratch for Q(x, ·)
    gamma: float
    trace_decay: float
    outlasts_time_limit: bool

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.approximator.compute_values(turn.inputs, turn.values, load(turn.active))
        self.exploration.select_actions(turn, learning)
        if learning:
            target = load(turn.rewards) + self.gamma * compute_max_value(turn.values)
            self.learn(player, target, load(turn.active) & load(self.previous.exists, player))
            self.previous.record_step(turn, player, turn.inputs)

    @kernel
    def learn(self, player: int, target: Vector, mask: Vector) -> None:
        """Update the previous step of `player` toward `target`, which is r + γ V(x′), in the lanes of `mask`."""
        inputs, action = self.previous.state[player], load(self.previous.action, player)
        self.approximator.compute_values(inputs, self.q, mask)
        q_error = target - gather_action_values(self.q, action)  # e′
        td_error = target - compute_max_value(self.q)  # e
        decay = load(self.decays, player)
        step = TdStep(action, target, q_error, td_error, decay)
        self.approximator.update_with_traces(inputs, self.traces[player], step, mask)
        store(self.decays, player, where(mask, self.gamma * self.trace_decay, decay))

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        for player in range(len(self.decays)):
            if terminal or not self.outlasts_time_limit:
                self.learn(player, broadcast(reward), mask_lane(lane))
            self.decays[player, lane] = 0
        self.previous.reset_lane(lane)

    def policy(self, lane: int) -> Arrays:
        return self.approximator.policy(lane)


def create_online_q(
    problem: Problem, approximator: TracedApproximator, exploration: Exploration, gamma: float, trace_decay: float
) -> OnlineQ:
    """Return an agent that trains `approximator` at every step."""
    return OnlineQ(
        approximator,
        exploration,
        previous=create_previous_step(problem, problem.inputs),
        traces=approximator.create_traces(problem.players),
        decays=zeros((problem.players, LANES)),
        q=zeros((problem.actions, LANES)),
        gamma=gamma,
        trace_decay=trace_decay,
        outlasts_time_limit=problem.outlasts_time_limit,
    )
