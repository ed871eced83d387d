"""Growing neural gas (Wiering, 7.1.2).

    gate       g_k = exp(−η dist(w_k, x)) / Σ_j exp(−η dist(w_j, x))
    value      Q(x, a) = Σ_k g_k y_ka
    posterior  h_k ∝ g_k exp(−(target − y_ka)²)

Lanes have different numbers of neurons, so here a vector holds a block of 16 neurons of one lane.
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays
from rlfa.learners.approximators import TdStep
from rlfa.learners.traces.dense import accumulate_trace, flush_to_zero
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.maths import TINY, exp, power
from rlfa.simd.vectors import (
    Vector,
    any_lane,
    broadcast,
    extract_lane,
    fma,
    iterate_lanes,
    load,
    maximum,
    minimum,
    reduce_min,
    reduce_sum,
    sqrt,
    store,
    where,
    zeros,
)

BLOCK_SIZE = LANES
UNUSED_COORDINATE = 1e15  # places unused neurons so far from any input that their gates are 0
MIN_POSTERIOR = 1e-12  # smaller posteriors are set to 0


class NeuralGas(NamedTuple):
    """A `TracedApproximator`. `NeuralGasSettings` describes its scalar fields."""

    centres: np.ndarray  # [lane, block, input, neuron]
    outputs: np.ndarray  # [lane, action, neuron]
    usage: np.ndarray  # [lane, neuron]: the responsibility C_k
    size: np.ndarray  # [lane]
    gates: np.ndarray  # [lane, neuron]: of the latest input
    min_distance: np.ndarray  # [lane]: from the latest input
    normaliser: np.ndarray  # [lane]: of the gates, which is 1 / the largest gate
    posteriors: np.ndarray  # [neuron]: scratch
    sharpness: float
    distance_power: float
    learning_rate: float
    rate_decay: float
    max_neurons: int
    error_threshold: float
    usage_threshold: float
    fits_outputs: bool  # if false, `fit_targets` only moves and adds neurons

    @kernel
    def compute_distances(self, inputs: np.ndarray, lane: int, first_neuron: int) -> Vector:
        """Return the L_α distances from the input of `lane` to the block that starts at `first_neuron`."""
        centres, order = self.centres[lane, first_neuron // BLOCK_SIZE], self.distance_power
        summed = broadcast(0.0)
        if order == 1:
            for i in range(len(inputs)):
                summed += abs(load(centres, i) - inputs[i, lane])
            return summed
        if order == 2:
            for i in range(len(inputs)):
                difference = load(centres, i) - inputs[i, lane]
                summed = fma(difference, difference, summed)
            return sqrt(summed)
        max_difference = broadcast(TINY)  # powers of unscaled differences would overflow or underflow float32
        for i in range(len(inputs)):
            max_difference = maximum(max_difference, abs(load(centres, i) - inputs[i, lane]))
        for i in range(len(inputs)):
            summed += power(abs(load(centres, i) - inputs[i, lane]) / max_difference, order)
        return max_difference * power(summed, 1 / order)

    @kernel
    def compute_activations(self, inputs: np.ndarray, mask: Vector) -> None:
        """Compute `gates` for `inputs[input, lane]`, in the lanes of `mask`.

        Each stage runs for all lanes before the next stage, which hides the latency of its reduction.
        """
        for lane in iterate_lanes(mask):
            min_distances = broadcast(UNUSED_COORDINATE)
            for k in range(0, self.size[lane], BLOCK_SIZE):
                distances = self.compute_distances(inputs, lane, k)
                store(self.gates, lane, k, distances)
                min_distances = minimum(min_distances, distances)
            self.min_distance[lane] = reduce_min(min_distances)
        for lane in iterate_lanes(mask):
            min_distance, summed = self.min_distance[lane], broadcast(0.0)
            for k in range(0, self.size[lane], BLOCK_SIZE):
                activations = exp(self.sharpness * (min_distance - load(self.gates, lane, k)))
                activations = where(activations > MIN_POSTERIOR**2, activations, 0.0)
                store(self.gates, lane, k, activations)
                summed += activations
            self.normaliser[lane] = reduce_sum(summed)
        for lane in iterate_lanes(mask):
            scale = np.float32(1) / self.normaliser[lane]
            for k in range(0, self.size[lane], BLOCK_SIZE):
                store(self.gates, lane, k, scale * load(self.gates, lane, k))

    @kernel
    def find_nearest_neuron(self, lane: int) -> int:
        """Return the index of the neuron nearest to the latest input."""
        for k in range(0, self.size[lane], BLOCK_SIZE):
            for i in iterate_lanes(self.mask_active_neurons(lane, k, 1.0)):
                return int(k + np.int64(i))
        return 0

    @kernel
    def mask_active_neurons(self, lane: int, first_neuron: int, fraction: float) -> Vector:
        """Return the mask of the block's neurons whose gate is at least `fraction` of the largest gate."""
        return load(self.gates, lane, first_neuron) >= np.float32(fraction) / self.normaliser[lane]

    @kernel
    def compute_weighted_output(self, weights: np.ndarray, lane: int, action: int) -> float:
        """Return Σ_k weights[k] · y_ka for `action`."""
        summed = broadcast(0.0)
        for k in range(0, self.size[lane], BLOCK_SIZE):
            summed = fma(load(weights, k), load(self.outputs, lane, action, k), summed)
        return reduce_sum(summed)

    @kernel
    def compute_values(self, inputs: np.ndarray, values: np.ndarray, mask: Vector) -> None:
        self.compute_activations(inputs, mask)
        for lane in iterate_lanes(mask):
            for action in range(len(values)):
                values[action, lane] = self.compute_weighted_output(self.gates[lane], lane, action)

    @kernel
    def fit_targets(self, inputs: np.ndarray, actions: Vector, targets: Vector, mask: Vector) -> None:
        self.compute_activations(inputs, mask)
        for lane in iterate_lanes(mask):
            self.fit_lane(inputs, lane, extract_lane(actions, lane), extract_lane(targets, lane))

    @kernel
    def fit_lane(self, inputs: np.ndarray, lane: int, action: int, target: float) -> None:
        """Add a neuron, or adapt the existing ones, toward `target`. `gates` must be those of `inputs`."""
        self.assign_responsibility(lane, action, target)
        may_grow = (
            self.size[lane] < self.max_neurons
            and self.usage[lane, self.find_nearest_neuron(lane)] > self.usage_threshold
        )
        if (
            may_grow
            and abs(target - self.compute_weighted_output(self.gates[lane], lane, action)) > self.error_threshold
        ):
            self.add_neuron(inputs, lane, action, target)
        else:
            self.adapt_neurons(inputs, lane, action, target)

    @kernel
    def update_with_traces(self, inputs: np.ndarray, traces: np.ndarray, step: TdStep, mask: Vector) -> None:
        """Apply one step of online Q(λ). The gradient of Q(x, a) with respect to y_ka is g_k."""
        for lane in iterate_lanes(mask):
            self.fit_lane(inputs, lane, extract_lane(step.action, lane), extract_lane(step.target, lane))
        for lane in iterate_lanes(mask):
            q_error, td_error = extract_lane(step.q_error, lane), extract_lane(step.td_error, lane)
            selected_action, decay = extract_lane(step.action, lane), extract_lane(step.trace_decay, lane)
            for k in range(0, self.size[lane], BLOCK_SIZE):
                rates, gates = self.compute_learning_rates(lane, k), flush_to_zero(load(self.gates, lane, k))
                for action in range(self.outputs.shape[1]):
                    gradient = gates * np.float32(action == selected_action)
                    trace = accumulate_trace(traces[lane], action, k, decay, gradient)
                    change = fma(q_error, gradient, td_error * trace)
                    store(self.outputs, lane, action, k, fma(rates, change, load(self.outputs, lane, action, k)))

    @kernel
    def assign_responsibility(self, lane: int, action: int, target: float) -> None:
        """Add the gates to `usage`, and compute `posteriors` for `target`."""
        summed = broadcast(0.0)
        for k in range(0, self.size[lane], BLOCK_SIZE):
            gates, errors = load(self.gates, lane, k), target - load(self.outputs, lane, action, k)
            store(self.usage, lane, k, load(self.usage, lane, k) + gates)
            posteriors = gates * exp(-errors * errors)
            store(self.posteriors, k, posteriors)
            summed += posteriors
        scale = 1 / reduce_sum(summed)
        for k in range(0, self.size[lane], BLOCK_SIZE):
            posteriors = scale * load(self.posteriors, k)
            store(self.posteriors, k, where(posteriors < MIN_POSTERIOR, 0.0, posteriors))

    @kernel
    def add_neuron(self, inputs: np.ndarray, lane: int, action: int, target: float) -> None:
        """Add a neuron at the input, with `target` for `action` and posterior-weighted outputs for other actions."""
        new_index = self.size[lane]
        for i in range(len(inputs)):
            self.centres[lane, new_index // BLOCK_SIZE, i, new_index % BLOCK_SIZE] = inputs[i, lane]
        for output_index in range(self.outputs.shape[1]):
            weighted_mean = self.compute_weighted_output(self.posteriors, lane, output_index)
            self.outputs[lane, output_index, new_index] = target if output_index == action else weighted_mean
        self.size[lane] += 1

    @kernel
    def compute_learning_rates(self, lane: int, first_neuron: int) -> Vector:
        """Return α_k = α max(C_k, 1)^−β for the block that starts at `first_neuron`."""
        return self.learning_rate * power(maximum(load(self.usage, lane, first_neuron), 1.0), -self.rate_decay)

    @kernel
    def adapt_neurons(self, inputs: np.ndarray, lane: int, action: int, target: float) -> None:
        """Apply w_k += α_k h_k² (x − w_k) and, if `fits_outputs`, y_ka += α_k h_k (target − y_ka)."""
        for k in range(0, self.size[lane], BLOCK_SIZE):
            posteriors = load(self.posteriors, k)
            if any_lane(posteriors > 0):
                step, outputs = self.compute_learning_rates(lane, k) * posteriors, load(self.outputs, lane, action, k)
                if self.fits_outputs:
                    store(self.outputs, lane, action, k, fma(step, target - outputs, outputs))
                centres, centre_step = self.centres[lane, k // BLOCK_SIZE], step * posteriors
                for i in range(len(inputs)):
                    store(centres, i, fma(centre_step, inputs[i, lane] - load(centres, i), load(centres, i)))

    def create_traces(self, players: int) -> np.ndarray:
        return zeros((players, *self.outputs.shape))

    def policy(self, lane: int) -> Arrays:
        arrays = {"centres": self.centres, "outputs": self.outputs, "usage": self.usage, "size": self.size}
        return {name: array[lane, ...] for name, array in arrays.items()}
