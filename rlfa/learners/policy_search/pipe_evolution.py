"""PIPE as an agent (Wiering, 7.4.3). Each individual plays one game, and the prototypes adapt to a generation's best.

An individual is one program for each action, A_a, and one for the greediness, g: P(a) ∝ exp(|g| A_a).
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Turn
from rlfa.learners.exploration.action_selection import sample_boltzmann
from rlfa.learners.policy_search.pipe_programs import Tape
from rlfa.learners.policy_search.pipe_prototypes import Prototypes
from rlfa.simd.kernel import kernel
from rlfa.simd.streams import draw_uniform_in_lane
from rlfa.simd.vectors import load, store

# The slots of the stored individuals. `ELITE` is the best of all generations.
SLOT_COUNT = 4
CURRENT, GENERATION_BEST, LAST_GENERATION_BEST, ELITE = range(SLOT_COUNT)
DRAW_FITNESS = 100


class Evolution(NamedTuple):
    """An agent that trains the `CURRENT` individual and is tested with `LAST_GENERATION_BEST`."""

    prototypes: Prototypes
    individuals: np.ndarray  # [slot, lane, program, node]
    fitness: np.ndarray  # [slot, lane]: lower is better
    training_tape: Tape
    test_tape: Tape
    cumulative_weights: np.ndarray
    game_count: np.ndarray  # [1]
    population: int
    fitness_constant: float
    elitist_probability: float

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        tape, actions = self.training_tape if learning else self.test_tape, len(turn.values)
        tape.execute_programs(
            self.individuals[CURRENT if learning else LAST_GENERATION_BEST], turn.inputs, load(turn.active)
        )
        for action in range(actions):
            store(turn.values, action, tape.get_results(action))
        sample_boltzmann(turn, abs(tape.get_results(actions)), self.cumulative_weights)

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        """Do nothing: PIPE learns only from game scores."""

    @kernel
    def end_game(self, scored: np.ndarray, conceded: np.ndarray) -> None:
        self.game_count[0] += 1
        for lane in range(self.individuals.shape[1]):
            self.fitness[CURRENT, lane] = DRAW_FITNESS - scored[lane] + conceded[lane]
            self.copy_if_better(lane, CURRENT, GENERATION_BEST)
            if self.game_count[0] % self.population == 0:
                self.end_generation(lane)
        self.sample_individuals()

    @kernel
    def sample_individuals(self) -> None:
        """Sample a new `CURRENT` individual in every lane."""
        for lane, individual in enumerate(self.individuals[CURRENT]):
            for tree in range(len(individual)):
                self.prototypes.sample_program(lane, tree, individual[tree])
        self.restored()

    @kernel
    def restored(self) -> None:
        self.training_tape.clear()
        self.test_tape.clear()

    @kernel
    def end_generation(self, lane: int) -> None:
        """Adapt, mutate and prune the prototype trees of `lane`, then apply elitist learning."""
        self.copy_individual(lane, GENERATION_BEST, LAST_GENERATION_BEST)
        self.copy_if_better(lane, GENERATION_BEST, ELITE)
        self.fitness[GENERATION_BEST, lane] = np.inf
        elite, generation_best = max(self.fitness[ELITE, lane], 0), max(self.fitness[LAST_GENERATION_BEST, lane], 0)
        fitness_ratio = (self.fitness_constant + elite) / (self.fitness_constant + generation_best)
        for tree, program in enumerate(self.individuals[LAST_GENERATION_BEST, lane]):
            self.prototypes.adapt_tree(lane, tree, program, fitness_ratio)
            self.prototypes.mutate_tree(lane, tree, program)
            self.prototypes.prune_tree(lane, tree)
        while draw_uniform_in_lane(self.prototypes.streams, lane) < self.elitist_probability:
            for tree, program in enumerate(self.individuals[ELITE, lane]):
                self.prototypes.adapt_tree(lane, tree, program, 1.0)

    @kernel
    def get_sort_key(self, lane: int, slot: int) -> tuple[float, int]:
        """Return the fitness and the node count of the individual in `slot`. The smaller key is better."""
        size = 0
        for program in self.individuals[slot, lane]:
            size += program[0].size
        return self.fitness[slot, lane], size

    @kernel
    def copy_if_better(self, lane: int, source: int, target: int) -> None:
        """Copy the individual in slot `source` to slot `target`, if its sort key is smaller."""
        if self.get_sort_key(lane, source) < self.get_sort_key(lane, target):
            self.copy_individual(lane, source, target)

    @kernel
    def copy_individual(self, lane: int, source: int, target: int) -> None:
        """Copy the programs and the fitness in slot `source` to slot `target`."""
        self.fitness[target, lane] = self.fitness[source, lane]
        for tree, program in enumerate(self.individuals[source, lane]):
            for i in range(program[0].size):
                self.individuals[target, lane, tree, i] = program[i]

    def policy(self, lane: int) -> Arrays:
        programs = self.individuals[LAST_GENERATION_BEST, lane]
        return {name: programs[name] for name in ("instruction", "constant", "child", "size")}
