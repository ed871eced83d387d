"""A backpropagation network (Chizhov, section 4), with Gaussian input coding and one hidden layer.

    s_ic = exp(−½ ((x_i − centre_ic) / width_i)²)        h_j = g(Σ θ_j,ic s_ic + θ_j0)        g(a) = 1 / (1 + e^−a)
    Q(x, a) = scale (Σ_j θ_aj h_j + θ_a0)

With a network for each action, each has its own slice of the hidden layer; otherwise all actions share it.
"""

from typing import NamedTuple

import numpy as np

from rlfa.learners.traces.dense import accumulate_trace_fused, flush_to_zero
from rlfa.simd.kernel import kernel
from rlfa.simd.maths import clip, exp
from rlfa.simd.vectors import Vector, broadcast, fma, load, store, where

SATURATION_LIMIT = 20.0  # beyond this, a sigmoid is flat, and its derivative becomes subnormal and slow


class Weights(NamedTuple):
    """The parameters θ, or their traces. The last entry of each row is the bias."""

    hidden: np.ndarray  # [unit, feature + 1, lane]
    output: np.ndarray  # [action, unit of its network + 1, lane]


class Backprop(NamedTuple):
    """The network, with the features and activations of the latest input."""

    weights: Weights
    centres: np.ndarray  # [input, centre]
    inverse_widths: np.ndarray  # [input]: 1 / width
    features: np.ndarray  # [feature + 1, lane]: s, then a constant 1
    activations: np.ndarray  # [unit, lane]: h
    stride: int  # from one action's first hidden unit to the next one's
    value_scale: float  # keeps the outputs, and so the weights, near 1 where returns are large

    @kernel
    def encode_inputs(self, inputs: np.ndarray) -> None:
        """Compute the Gaussian `features` of `inputs[input, lane]`."""
        centre_count = self.centres.shape[1]
        for i in range(len(inputs)):
            for c in range(centre_count):
                distance = (load(inputs, i) - self.centres[i, c]) * self.inverse_widths[i]
                store(self.features, i * centre_count + c, flush_to_zero(exp(-0.5 * distance * distance)))

    @kernel
    def forward(self, values: np.ndarray) -> None:
        """Fill `values[action, lane]` with Q(x, a), for the input of the latest `encode_inputs`."""
        hidden, output = self.weights
        for j in range(len(hidden)):
            summed = broadcast(0.0)
            for i in range(len(self.features)):
                summed = fma(load(hidden, j, i), load(self.features, i), summed)
            store(self.activations, j, summed)
        for j in range(len(hidden)):
            store(
                self.activations,
                j,
                1 / (1 + exp(-clip(load(self.activations, j), -SATURATION_LIMIT, SATURATION_LIMIT))),
            )
        unit_count = output.shape[1] - 1
        for action in range(len(values)):
            value = load(output, action, unit_count)
            for j in range(unit_count):
                value = fma(load(output, action, j), load(self.activations, action * self.stride + j), value)
            store(values, action, self.value_scale * value)

    @kernel
    def update_traces(self, traces: Weights, decay: Vector, actions: Vector) -> None:
        """Apply traces ← decay · traces + ∇Q(x, a) / scale, for `actions`, at the latest `forward`."""
        output = self.weights.output
        unit_count = output.shape[1] - 1
        for action in range(len(output)):
            for j in range(unit_count + 1):
                activation = load(self.activations, action * self.stride + j) if j < unit_count else broadcast(1.0)
                gradient = where(actions == action, activation, 0.0)
                accumulate_trace_fused(traces.output, action, j, decay, gradient)
        for j in range(len(self.activations)):
            activation, output_weight = load(self.activations, j), broadcast(0.0)
            for action in range(len(output)):
                if 0 <= j - action * self.stride < unit_count:
                    output_weight = where(
                        actions == action, load(output, action, j - action * self.stride), output_weight
                    )
            derivative = output_weight * activation * (1 - activation)
            for i in range(len(self.features)):
                accumulate_trace_fused(traces.hidden, j, i, decay, derivative * load(self.features, i))

    @kernel
    def update_weights(self, traces: Weights, step: Vector) -> None:
        """Apply θ += step · traces / scale. `step` is in units of Q."""
        step = step / self.value_scale
        for layer in range(len(traces)):
            weights, layer_traces = self.weights[layer], traces[layer]
            for j in range(len(weights)):
                for i in range(weights.shape[1]):
                    store(weights, j, i, fma(step, load(layer_traces, j, i), load(weights, j, i)))
