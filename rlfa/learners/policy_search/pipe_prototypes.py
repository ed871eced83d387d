"""Probabilistic prototype trees: a distribution over programs, which adapts to the best of them.

A tree is stored as a heap: the children of node p are 2p + 1 and 2p + 2. A node is initialised on first use.
"""

import math
from typing import NamedTuple

import numpy as np

from rlfa.learners.policy_search.pipe_programs import CONSTANT, get_arity
from rlfa.simd.kernel import kernel
from rlfa.simd.streams import draw_uniform_in_lane

INCREMENT_RATE = 0.1  # as a fraction of the learning rate
MAX_INCREMENTS = 2**60


class Prototypes(NamedTuple):
    """One prototype tree for each program and lane. `Pipe` describes the scalar fields."""

    probabilities: np.ndarray  # [lane, tree, node, instruction]
    constants: np.ndarray  # [lane, tree, node]
    is_initialised: np.ndarray  # [lane, tree, node]
    streams: np.ndarray
    terminal_probability: float
    constant_threshold: float
    learning_rate: float
    mutation_probability: float
    mutation_rate: float
    prune_threshold: float

    @kernel
    def initialise_node(self, lane: int, tree: int, heap_index: int) -> None:
        """Give the node at `heap_index` its initial probabilities and a random constant."""
        probabilities, terminal = self.probabilities[lane, tree, heap_index], self.terminal_probability
        for i in range(len(probabilities)):
            probabilities[i] = (1 - terminal) / CONSTANT if i < CONSTANT else terminal / (len(probabilities) - CONSTANT)
        self.constants[lane, tree, heap_index] = draw_uniform_in_lane(self.streams, lane)
        self.is_initialised[lane, tree, heap_index] = True

    @kernel
    def sample_instruction(self, lane: int, probabilities: np.ndarray, may_branch: bool) -> int:
        """Return an instruction sampled from `probabilities`. Unless `may_branch`, a terminal replaces a function."""
        threshold, instruction = np.float64(draw_uniform_in_lane(self.streams, lane)), 0
        while instruction < len(probabilities) - 1 and threshold >= probabilities[instruction]:
            threshold -= probabilities[instruction]
            instruction += 1
        if instruction < CONSTANT and not may_branch:
            return CONSTANT + int(draw_uniform_in_lane(self.streams, lane) * (len(probabilities) - CONSTANT))
        return instruction

    @kernel
    def sample_program(self, lane: int, tree: int, program: np.ndarray) -> None:
        """Fill `program` with a sample from `tree`, breadth first."""
        program[0].heap_index, size, i = 0, 1, 0
        while i < size:
            node = program[i]
            if not self.is_initialised[lane, tree, node.heap_index]:
                self.initialise_node(lane, tree, node.heap_index)
            probabilities = self.probabilities[lane, tree, node.heap_index]
            node.instruction = self.sample_instruction(lane, probabilities, 2 * node.heap_index + 1 < len(program))
            reuses_constant = probabilities[CONSTANT] > self.constant_threshold
            node.constant = (
                self.constants[lane, tree, node.heap_index]
                if reuses_constant
                else draw_uniform_in_lane(self.streams, lane)
            )
            node.child = size
            for child_index in range(get_arity(node.instruction)):
                program[size].heap_index = 2 * node.heap_index + 1 + child_index
                size += 1
            i += 1
        program[0].size = size

    @kernel
    def increase_probability(self, probability: float, increment_count: int) -> float:
        """Return `probability` after `increment_count` steps of p += `INCREMENT_RATE` · learning_rate · (1 − p)."""
        return probability - (1 - probability) * math.expm1(
            increment_count * math.log1p(-INCREMENT_RATE * self.learning_rate)
        )

    @kernel
    def compute_program_probability(self, lane: int, tree: int, nodes: np.ndarray, increment_count: int) -> float:
        """Return the probability of sampling `nodes`, after `increment_count` increments of each instruction."""
        product = 1.0
        for node in nodes:
            product *= self.increase_probability(
                self.probabilities[lane, tree, node.heap_index, node.instruction], increment_count
            )
        return product

    @kernel
    def count_required_increments(self, lane: int, tree: int, nodes: np.ndarray, fitness_ratio: float) -> int:
        """Return the fewest increments that reach the target probability of `adapt_tree`.

        It uses binary search, because a small learning rate needs too many increments to iterate over.
        """
        low, high = 0, MAX_INCREMENTS
        start = self.compute_program_probability(lane, tree, nodes, low)
        while low < high:
            middle = (low + high) // 2
            if (
                self.compute_program_probability(lane, tree, nodes, middle)
                >= start + (1 - start) * self.learning_rate * fitness_ratio
            ):
                high = middle
            else:
                low = middle + 1
        return low

    @kernel
    def adapt_tree(self, lane: int, tree: int, program: np.ndarray, fitness_ratio: float) -> None:
        """Increase the probability of `program` from P to P + (1 − P) · learning_rate · fitness_ratio."""
        nodes = program[: program[0].size]
        for node in nodes:
            if not self.is_initialised[lane, tree, node.heap_index]:  # the elite's branch may have been pruned
                self.initialise_node(lane, tree, node.heap_index)
        increment_count = self.count_required_increments(lane, tree, nodes, fitness_ratio)
        for node in nodes:
            probabilities = self.probabilities[lane, tree, node.heap_index]
            increased, probabilities[node.instruction] = (
                self.increase_probability(probabilities[node.instruction], increment_count),
                0.0,
            )
            normalise_probabilities(probabilities, 1 - increased)
            probabilities[node.instruction] = increased
            if node.instruction == CONSTANT:
                self.constants[lane, tree, node.heap_index] = node.constant

    @kernel
    def mutate_tree(self, lane: int, tree: int, program: np.ndarray) -> None:
        """Increase random probabilities in the nodes that `program` uses: fewer per node for a larger program."""
        for node in program[: program[0].size]:
            probabilities = self.probabilities[lane, tree, node.heap_index]
            for i in range(len(probabilities)):
                if draw_uniform_in_lane(self.streams, lane) < self.mutation_probability / (
                    len(probabilities) * np.sqrt(program[0].size)
                ):
                    probabilities[i] += self.mutation_rate * (1 - probabilities[i])
            normalise_probabilities(probabilities, 1.0)

    @kernel
    def prune_tree(self, lane: int, tree: int) -> None:
        """Discard the subtrees that an instruction with probability above `prune_threshold` does not use."""
        is_initialised = self.is_initialised[lane, tree]
        for heap_index in range(1, len(is_initialised)):
            if is_initialised[heap_index]:
                parent, child_index = divmod(heap_index - 1, 2)
                is_initialised[heap_index] = is_initialised[parent]
                for instruction, probability in enumerate(self.probabilities[lane, tree, parent]):
                    if probability > self.prune_threshold and child_index >= get_arity(instruction):
                        is_initialised[heap_index] = False


@kernel
def normalise_probabilities(probabilities: np.ndarray, target_sum: float) -> None:
    """Scale `probabilities` in place to sum to `target_sum`, unless all are 0."""
    summed = 0.0
    for value in probabilities:
        summed += value
    for i in range(len(probabilities)):
        probabilities[i] *= target_sum / summed if summed > 0 else 0.0
