"""PIPE (Wiering, 7.4.1 and 7.4.3): the evolutionary baseline for the value-based learners."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from rlfa.interface import Agent, Arrays, Learner, Problem
from rlfa.learners.exploration.action_selection import create_cumulative_weights
from rlfa.learners.policy_search.pipe_evolution import CURRENT, LAST_GENERATION_BEST, SLOT_COUNT, Evolution
from rlfa.learners.policy_search.pipe_programs import FIRST_INPUT, NODE, create_tape, format_program
from rlfa.learners.policy_search.pipe_prototypes import Prototypes
from rlfa.settings import PositiveCount, PositiveFloat, UnitInterval
from rlfa.simd import LANES
from rlfa.simd.streams import StreamPurpose, create_streams
from rlfa.simd.vectors import zeros


class Pipe(Learner):
    """Settings of Probabilistic Incremental Program Evolution."""

    seconds_per_action = 1.5e-8

    population: PositiveCount = Field(description="Number of individuals in a generation; each plays one game")
    learning_rate: UnitInterval = Field(
        description="Step size α of a prototype tree toward the generation's best program"
    )
    mutation_rate: UnitInterval = Field(description="Step size of a mutation: p += mutation_rate · (1 − p)")
    terminal_probability: UnitInterval = Field(
        description="Initial probability P_T that a node is an input or a constant"
    )
    mutation_probability: UnitInterval = Field(description="Overall mutation probability P_M")
    elitist_probability: float = Field(
        ge=0, le=0.99, description="Probability P_el of each further adaptation to the best individual so far"
    )
    constant_threshold: UnitInterval = Field(
        description="Probability T_R of the constant instruction above which a node reuses its stored constant"
    )
    prune_threshold: UnitInterval = Field(
        description="Probability T_P of an instruction above which its unused subtrees are pruned"
    )
    fitness_constant: PositiveFloat = Field(description="Constant ε that is added to both terms of the fitness ratio")
    max_depth: int = Field(ge=0, le=12, description="Maximum depth of a program tree")

    @property
    def max_size(self) -> int:
        """The number of nodes in a complete binary tree of depth `max_depth`."""
        return 2 ** (self.max_depth + 1) - 1

    def check(self, problem: Problem) -> None:
        if not problem.has_games:
            raise ValueError("PIPE learns from game scores, but this task has no games; use one such as soccer")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        tree_shape = (LANES, problem.actions + 1, self.max_size)
        prototypes = Prototypes(
            probabilities=zeros((*tree_shape, FIRST_INPUT + problem.inputs), np.float64),
            constants=zeros(tree_shape),
            is_initialised=zeros(tree_shape, bool),
            streams=create_streams(seeds, StreamPurpose.LEARNER),
            terminal_probability=self.terminal_probability,
            constant_threshold=self.constant_threshold,
            learning_rate=self.learning_rate,
            mutation_probability=self.mutation_probability,
            mutation_rate=self.mutation_rate,
            prune_threshold=self.prune_threshold,
        )
        agent = Evolution(
            prototypes,
            individuals=zeros((SLOT_COUNT, *tree_shape), NODE),
            fitness=np.full((SLOT_COUNT, LANES), np.inf),
            training_tape=create_tape(problem.inputs, *tree_shape[1:]),
            test_tape=create_tape(problem.inputs, *tree_shape[1:]),
            cumulative_weights=create_cumulative_weights(problem),
            game_count=np.zeros(1, int),
            population=self.population,
            fitness_constant=self.fitness_constant,
            elitist_probability=self.elitist_probability,
        )
        agent.sample_individuals()
        # so that the first test uses a random individual
        agent.individuals[LAST_GENERATION_BEST] = agent.individuals[CURRENT]
        agent.sample_individuals()
        return agent

    def explain(self, problem: Problem, policy: Arrays) -> Arrays:
        programs = np.rec.fromarrays(list(policy.values()), names=list(policy))  # type: ignore[call-overload]
        return {"formulas": np.array([format_program(program, problem.input_names) for program in programs])}

    def bytes_per_seed(self, problem: Problem) -> int:
        return (problem.actions + 1) * self.max_size * (8 * (FIRST_INPUT + problem.inputs) + 128)
