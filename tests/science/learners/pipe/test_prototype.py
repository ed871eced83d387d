"""Sampling from a prototype tree, and its learning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlfa.learners.policy_search.pipe_programs import CONSTANT, FIRST_INPUT, FUNCTIONS
from tests.science.learners.pipe.trees import INSTRUCTIONS, create_driver, decode_program, encode_program

INITIAL_PROBABILITIES = np.array([0.2 / 8] * 8 + [0.8 / 4] * 4)
SUM = ("+", "x0", ("sin", 0.5))  # at the heap indices 0, 1, 2 and 5


def create_tree(**settings):
    """Return the prototypes, and the `probabilities` and `is_initialised` of their first tree."""
    prototypes = create_driver(**settings).agent.prototypes
    prototypes.is_initialised[0, 0] = False
    return prototypes, prototypes.probabilities[0, 0], prototypes.is_initialised[0, 0]


def sample_programs(prototypes, count):
    program = encode_program(0.0, prototypes.is_initialised.shape[-1])
    for _ in range(count):
        prototypes.sample_program(0, 0, program)
        yield program


def compute_probability(program, probabilities):
    nodes = program[: program[0]["size"]]
    return probabilities[nodes["heap_index"], nodes["instruction"]].prod()


def measure_depth(tree):
    return 1 + max(map(measure_depth, tree[1:])) if isinstance(tree, tuple) else 0


def test_instructions_are_drawn_by_their_probabilities():
    roots = [program[0]["instruction"] for program in sample_programs(create_tree()[0], 10_000)]
    assert_allclose(np.bincount(roots) / len(roots), INITIAL_PROBABILITIES, atol=0.012)


@pytest.mark.parametrize("max_depth", [0, 1, 5])
def test_depth_is_bounded_even_without_terminals(max_depth):
    prototypes, _, _ = create_tree(max_depth=max_depth, terminal_probability=0)
    assert {measure_depth(decode_program(program)) for program in sample_programs(prototypes, 50)} == {max_depth}


def test_a_constant_is_kept_once_it_is_likely():
    prototypes, _, _ = create_tree(max_depth=0, learning_rate=0.5, constant_threshold=0.3)

    def sample_constants():
        return {
            decode_program(program)
            for program in sample_programs(prototypes, 100)
            if program[0]["instruction"] == CONSTANT
        }

    initial = sample_constants()
    assert len(initial) > 10 and all(0 <= constant < 1 for constant in initial)
    prototypes.adapt_tree(0, 0, encode_program(0.5), 1.0)
    assert sample_constants() == {0.5}


def test_a_probability_is_incremented_until_it_exceeds_its_target():
    prototypes, probabilities, _ = create_tree(learning_rate=0.2)
    prototypes.adapt_tree(0, 0, encode_program("x0"), 1.0)
    remaining = 0.98**12  # the first power to fall below 0.8, and so to take p from 0.2 past 0.36
    assert_allclose(
        probabilities[0],
        np.where(np.arange(INSTRUCTIONS) == FIRST_INPUT, 1 - 0.8 * remaining, INITIAL_PROBABILITIES * remaining),
    )


@pytest.mark.parametrize("fitness_ratio", [1.0, 0.1])
@pytest.mark.parametrize("learning_rate", [0, 1e-6, 1e-4, 0.2, 1])
def test_a_program_just_reaches_its_target_probability(learning_rate, fitness_ratio):
    prototypes, probabilities, is_initialised = create_tree(learning_rate=learning_rate)
    program, start = encode_program(("*", SUM, SUM)), 0.025**5 * 0.2**4
    prototypes.adapt_tree(0, 0, program, fitness_ratio)
    target = start + (1 - start) * learning_rate * fitness_ratio
    assert target * (1 - 1e-9) <= compute_probability(program, probabilities) <= target * (1 + 5 * learning_rate + 1e-9)
    assert_allclose(probabilities[is_initialised].sum(axis=1), 1)


def test_mutation_increases_random_probabilities_of_used_nodes():
    prototypes, probabilities, _ = create_tree(mutation_probability=0.6, mutation_rate=0.25)
    program, mutation_count = encode_program(SUM), 0
    for _ in range(1000):
        probabilities[:] = INITIAL_PROBABILITIES
        prototypes.mutate_tree(0, 0, program)
        is_mutated = (
            probabilities / INITIAL_PROBABILITIES
            > (probabilities / INITIAL_PROBABILITIES).min(axis=1, keepdims=True) * 1.01
        )
        expected = INITIAL_PROBABILITIES + 0.25 * (1 - INITIAL_PROBABILITIES) * is_mutated
        assert_allclose(probabilities, expected / expected.sum(axis=1, keepdims=True))
        assert set(np.nonzero(is_mutated)[0]) <= {0, 1, 2, 5}
        mutation_count += is_mutated.sum()
    assert mutation_count / 1000 == pytest.approx(4 * 0.6 / np.sqrt(4), rel=0.1)


@pytest.mark.parametrize(
    ("instruction", "probability", "expected_nodes"),
    [
        (0, 0.95, range(7)),
        (FUNCTIONS.index("sin"), 0.95, [0, 1, 3, 4]),
        (CONSTANT, 0.95, [0]),
        (CONSTANT, 0.85, range(7)),
    ],
)
def test_pruning_discards_subtrees_that_a_likely_instruction_does_not_use(instruction, probability, expected_nodes):
    prototypes, probabilities, is_initialised = create_tree(max_depth=2, prune_threshold=0.9)
    is_initialised[:], probabilities[:], probabilities[0, instruction] = True, INITIAL_PROBABILITIES, probability
    prototypes.prune_tree(0, 0)
    assert np.flatnonzero(is_initialised).tolist() == list(expected_nodes)
