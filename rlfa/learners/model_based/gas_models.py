"""Neural gas models (Wiering, 7.3.2): the neurons are the cells of a world model.

A transition is counted between the nearest neurons or, with `by_gates`, g_i g′_j times from each neuron i to each j.
Offline Q(λ) moves and adds neurons as for Q-gas, but the values are the model's.
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Turn
from rlfa.learners.approximators.cmac import store_column
from rlfa.learners.approximators.neural_gas import BLOCK_SIZE, NeuralGas
from rlfa.learners.model_based.world_model import WorldModel
from rlfa.learners.traces.previous_step import PreviousStep
from rlfa.learners.updates.offline_q import OfflineQ
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, fma, full_like, iterate_lanes, load


def create_active_neurons_dtype(max_neurons: int) -> np.dtype:
    """Return the record type of the neurons that represent an input, with gates that sum to 1."""
    return np.dtype([("count", "i8"), ("neurons", "u4", (max_neurons,)), ("gates", "f4", (max_neurons,))], align=True)


class GasModelApproximator(NamedTuple):
    """An `Approximator` whose action values come from the world model."""

    gas: NeuralGas
    model: WorldModel
    active: np.ndarray  # [lane]: the active neurons of the latest input
    by_gates: bool
    gate_threshold: float

    @kernel
    def compute_values(self, inputs: np.ndarray, values: np.ndarray, mask: Vector) -> None:
        self.gas.compute_activations(inputs, mask)
        for lane in iterate_lanes(mask):
            self.select_active_neurons(lane)
        for lane in iterate_lanes(mask):
            cells, active = self.model.cells[lane], self.active[lane]
            summed = full_like(load(cells[0].q), 0.0)
            for i in range(active.count):
                summed = fma(active.gates[i], load(cells[active.neurons[i]].q), summed)
            store_column(values, lane, summed)

    @kernel
    def select_active_neurons(self, lane: int) -> None:
        """Fill `active[lane]` with the nearest neuron or, if `by_gates`, all that reach `gate_threshold`."""
        neurons, gates, count, summed = self.active[lane].neurons, self.active[lane].gates, 0, np.float32(0)
        for k in range(0, self.gas.size[lane], BLOCK_SIZE):
            for i in iterate_lanes(
                self.gas.mask_active_neurons(lane, k, self.gate_threshold if self.by_gates else 1.0)
            ):
                if self.by_gates or not count:
                    neurons[count] = neuron = k + np.int64(i)
                    gates[count] = self.gas.gates[lane, neuron]
                    count, summed = count + 1, summed + gates[count]
        for index in range(count):
            gates[index] /= summed
        self.active[lane].count = count

    @kernel
    def fit_targets(self, inputs: np.ndarray, actions: Vector, targets: Vector, mask: Vector) -> None:
        self.gas.fit_targets(inputs, actions, targets, mask)

    @kernel
    def copy_values_to_gas(self, lane: int) -> None:
        """Copy the model's action values to the outputs of the gas, which computes its errors from them."""
        for neuron in range(self.gas.size[lane]):
            store_column(self.gas.outputs[lane], neuron, load(self.model.cells[lane, neuron].q))

    def policy(self, lane: int) -> Arrays:
        gas, cells = self.gas, self.model.cells
        return {"centres": gas.centres[lane], "size": gas.size[lane, ...], "cell_values": cells[lane]["q"]}


class GasModels(NamedTuple):
    """An agent that updates the model at every step, and the neurons after every trial."""

    approximator: GasModelApproximator
    offline: OfflineQ  # shares `approximator`
    previous: PreviousStep  # its state is one record of active neurons

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.offline.act(turn, player, learning)
        if learning:
            for lane in iterate_lanes(load(turn.active)):
                self.learn(lane, player, turn.rewards[lane], False)
                self.record_active_neurons(lane, player)
            self.previous.record_action(turn, player)

    @kernel
    def learn(self, lane: int, player: int, reward: float, terminal: bool) -> None:
        """Count the transition from the previous neurons of `player` to the active or terminal ones, and sweep."""
        if not self.previous.exists[player, lane]:
            return
        model, action = self.approximator.model, self.previous.action[player, lane]
        previous, current = self.previous.state[player, 0, lane], self.approximator.active[lane]
        for i in range(previous.count):
            if terminal:
                model.observe_terminal(lane, previous.neurons[i], action, reward, previous.gates[i])
            else:
                for j in range(current.count):
                    weight = previous.gates[i] * current.gates[j]  # g_i g′_j
                    model.observe_transition(lane, previous.neurons[i], action, current.neurons[j], reward, weight)
        model.sweep(lane, previous.neurons[: previous.count])

    @kernel
    def record_active_neurons(self, lane: int, player: int) -> None:
        """Store the active neurons of `lane` as the previous state of `player`."""
        previous, current = self.previous.state[player, 0, lane], self.approximator.active[lane]
        previous.count = current.count
        for i in range(current.count):
            previous.neurons[i], previous.gates[i] = current.neurons[i], current.gates[i]

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        if terminal:
            for player in range(len(self.previous.exists)):
                self.learn(lane, player, reward, True)
        self.previous.reset_lane(lane)
        self.approximator.copy_values_to_gas(lane)
        self.offline.end_trial(turn, lane, reward, terminal)

    def policy(self, lane: int) -> Arrays:
        return self.approximator.policy(lane)
