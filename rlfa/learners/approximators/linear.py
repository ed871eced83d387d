"""A linear network for each action (Wiering, 7.1.1): Q(x, a) = w_a · x + b_a."""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays
from rlfa.learners.approximators import TdStep
from rlfa.learners.traces.dense import accumulate_trace
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, any_lane, fma, load, store, where, zeros


class Linear(NamedTuple):
    """A `TracedApproximator`, in which a vector holds one weight of all lanes."""

    weights: np.ndarray  # [action, input + 1, lane]; the last is the bias
    learning_rate: float

    @kernel
    def compute_action_value(self, inputs: np.ndarray, action: int) -> Vector:
        """Return Q(x, `action`) for `inputs[input, lane]`."""
        value = load(self.weights, action, len(inputs))
        for i in range(len(inputs)):
            value = fma(load(self.weights, action, i), load(inputs, i), value)
        return value

    @kernel
    def compute_values(self, inputs: np.ndarray, values: np.ndarray, mask: Vector) -> None:
        for action in range(len(values)):
            store(values, action, self.compute_action_value(inputs, action))

    @kernel
    def fit_targets(self, inputs: np.ndarray, actions: Vector, targets: Vector, mask: Vector) -> None:
        """Apply the delta rule, w_a += α (target − Q(x, a)) (x, 1)."""
        for action in range(len(self.weights)):
            is_selected = mask & (actions == action)
            if any_lane(is_selected):
                error = targets - self.compute_action_value(inputs, action)
                add_scaled_inputs(self.weights[action], inputs, where(is_selected, self.learning_rate * error, 0.0))

    @kernel
    def update_with_traces(self, inputs: np.ndarray, traces: np.ndarray, step: TdStep, mask: Vector) -> None:
        """Apply one step of online Q(λ). The gradient of Q(x, a) is (x, 1) for the weights of a, and otherwise 0."""
        gradient_scale = where(mask, self.learning_rate * step.q_error, 0.0)
        trace_scale = where(mask, self.learning_rate * step.td_error, 0.0)
        decay = where(mask, step.trace_decay, 1.0)
        for action in range(len(self.weights)):
            is_selected = where(mask & (step.action == action), 1.0, 0.0)
            for i in range(len(inputs) + 1):
                gradient = is_selected * load(inputs, i) if i < len(inputs) else is_selected
                trace, weight = accumulate_trace(traces, action, i, decay, gradient), load(self.weights, action, i)
                store(self.weights, action, i, fma(gradient_scale, gradient, fma(trace_scale, trace, weight)))

    def create_traces(self, players: int) -> np.ndarray:
        return zeros((players, *self.weights.shape))

    def policy(self, lane: int) -> Arrays:
        return {"weights": self.weights[..., lane]}


@kernel
def add_scaled_inputs(rows: np.ndarray, inputs: np.ndarray, scale: Vector) -> None:
    """Apply rows += scale · (inputs, 1)."""
    for i in range(len(inputs)):
        store(rows, i, fma(scale, load(inputs, i), load(rows, i)))
    store(rows, len(inputs), load(rows, len(inputs)) + scale)
