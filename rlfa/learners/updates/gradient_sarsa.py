"""Gradient-descent Sarsa(λ) on a network (Chizhov, equations 6 to 8).

δ = r + γ Q(s′, a′) − Q(s, a)        θ += α δ e        e ← γλ e + ∇Q(s′, a′)
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Turn
from rlfa.learners.approximators.backprop import Backprop, Weights
from rlfa.learners.exploration.action_selection import MaxRandom, gather_action_values
from rlfa.learners.traces.previous_step import PreviousStep
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import convert, load, mask_lane, store, where


class GradientSarsa(NamedTuple):
    """A single-player agent with dense accumulating traces."""

    network: Backprop
    exploration: MaxRandom
    traces: Weights
    previous: PreviousStep
    learning_rate: float
    gamma: float
    trace_decay: float

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.network.encode_inputs(turn.inputs)
        self.network.forward(turn.values)
        self.exploration.select_actions(turn, learning)
        if learning:
            self.learn(turn, player)
            self.previous.record_action(turn, player)

    @kernel
    def learn(self, turn: Turn, player: int) -> None:
        """Apply the TD error of the previous step, then add the gradient of the selected action to the traces."""
        next_action, continues = load(turn.actions), load(self.previous.exists, player) & load(turn.active)
        target = load(turn.rewards) + self.gamma * gather_action_values(turn.values, next_action)
        td_error = target - convert(load(self.previous.q, player), np.float32)  # δ
        self.network.update_weights(self.traces, where(continues, self.learning_rate * td_error, 0.0))  # θ += α δ e
        self.network.forward(turn.values)
        self.network.update_traces(self.traces, where(continues, self.gamma * self.trace_decay, 0.0), next_action)
        store(self.previous.q, player, convert(gather_action_values(turn.values, next_action), np.float64))

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        if terminal:
            td_error = reward - convert(load(self.previous.q, 0), np.float32)
            self.network.update_weights(self.traces, where(mask_lane(lane), self.learning_rate * td_error, 0.0))
        self.previous.reset_lane(lane)

    def policy(self, lane: int) -> Arrays:
        hidden, output = self.network.weights
        return {"hidden_weights": hidden[..., lane], "output_weights": output[..., lane]}
