"""The settings that Q-gas and neural gas models share (Wiering, 7.4.3)."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from rlfa.interface import Learner, Problem
from rlfa.learners.approximators.neural_gas import BLOCK_SIZE, UNUSED_COORDINATE, NeuralGas
from rlfa.settings import NonNegativeFloat, UnitInterval
from rlfa.simd import LANES
from rlfa.simd.streams import generators
from rlfa.simd.vectors import zeros


class NeuralGasSettings(Learner):
    """Settings of a growing neural gas with max-random exploration."""

    needs_one_hot = True

    learning_rate: NonNegativeFloat = Field(description="Initial step size α of each neuron")
    rate_decay: UnitInterval = Field(description="Exponent β of the step size decay, α_k = α · max(C_k, 1)^−β")
    sharpness: float = Field(
        ge=1e-6, le=1e6, description="Inverse temperature η of the gates, g_k ∝ exp(−η · distance)"
    )
    distance_power: float = Field(
        ge=1, le=16, description="Order of the Minkowski distance: 1 is Manhattan, 2 is Euclidean"
    )
    initial_neurons: int = Field(ge=1, le=10_000, description="Number of neurons at the start of training")
    max_neurons: int = Field(ge=1, le=10_000, description="Maximum number of neurons")
    error_threshold: NonNegativeFloat = Field(description="Absolute error above which a neuron may be added")
    usage_threshold: NonNegativeFloat = Field(
        description="Sum of gates C_k that the nearest neuron must exceed before a neuron is added"
    )
    p_max: tuple[UnitInterval, UnitInterval] = Field(
        description="Probability of a greedy action, at the start and the end of training; linear in between"
    )

    def check(self, problem: Problem) -> None:
        if self.initial_neurons > self.max_neurons:
            raise ValueError(
                f"initial_neurons ({self.initial_neurons}) exceeds max_neurons ({self.max_neurons}); "
                "reduce initial_neurons or increase max_neurons"
            )

    def build_gas(self, problem: Problem, seeds: Sequence[int], fits_outputs: bool) -> NeuralGas:
        """Return a gas whose initial neurons lie uniformly at random in [−1, 1].

        Args:
            problem: Gives the numbers of inputs and actions.
            seeds: One for each lane.
            fits_outputs: Whether `fit_targets` changes the outputs, besides moving and adding neurons.
        """
        block_count = -(-self.max_neurons // BLOCK_SIZE)
        centres, capacity = zeros((LANES, block_count, problem.inputs, BLOCK_SIZE)), block_count * BLOCK_SIZE
        for lane, generator in enumerate(generators(seeds)):
            neurons = np.full((capacity, problem.inputs), UNUSED_COORDINATE)
            neurons[: self.initial_neurons] = generator.uniform(-1, 1, (self.initial_neurons, problem.inputs))
            centres[lane] = neurons.reshape(block_count, BLOCK_SIZE, -1).swapaxes(1, 2)
        return NeuralGas(
            centres=centres,
            outputs=zeros((LANES, problem.actions, capacity)),
            usage=zeros((LANES, capacity)),
            size=np.full(LANES, self.initial_neurons),
            gates=zeros((LANES, capacity)),
            min_distance=zeros(LANES),
            normaliser=zeros(LANES),
            posteriors=zeros(capacity),
            sharpness=self.sharpness,
            distance_power=self.distance_power,
            learning_rate=self.learning_rate,
            rate_decay=self.rate_decay,
            max_neurons=self.max_neurons,
            error_threshold=self.error_threshold,
            usage_threshold=self.usage_threshold,
            fits_outputs=fits_outputs,
        )

    def estimate_gas_bytes(self, problem: Problem) -> int:
        """Return the memory of one lane's gas, including each player's traces of the outputs."""
        return 4 * self.max_neurons * (problem.inputs + problem.actions * (1 + problem.players) + 2)
