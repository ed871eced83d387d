import math
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlfa.learners.policy_search.pipe_evolution import LAST_GENERATION_BEST
from rlfa.learners.policy_search.pipe_programs import format_program
from rlfa.simd import LANES
from tests.science.learners.pipe.trees import create_driver, encode_program

REFERENCE_FUNCTIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "%": lambda a, b: a / b if b else 1,
    "sin": math.sin,
    "cos": math.cos,
    "exp": lambda a: math.exp(min(a, 86)),
    "rlog": lambda a: math.log(abs(a)) if a else 0,
}

trees = st.recursive(
    st.sampled_from(["x0", "x1", "x2", 0.0, 0.25, 0.75]),
    lambda subtrees: (
        st.tuples(st.sampled_from("+-*%"), subtrees, subtrees)
        | st.tuples(st.sampled_from(list(REFERENCE_FUNCTIONS)[4:]), subtrees)
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def driver():
    return create_driver()


def run_programs(driver, programs, inputs, lane=0):
    driver.turn.active[:] = np.arange(LANES) <= lane
    driver.turn.inputs[:, lane] = inputs
    for program_index, tree in enumerate(programs):
        driver.agent.individuals[LAST_GENERATION_BEST, lane, program_index] = encode_program(tree)
    driver.agent.restored()
    driver.agent.act(driver.turn, 0, False)
    return driver.turn.values[: len(programs), lane].tolist()


@given(trees, st.integers(0, LANES - 1), st.tuples(*[st.sampled_from([-1, -0.375, 0, 0.5, 1, 3])] * 3))
def test_each_node_applies_its_function_to_its_children(driver, tree, lane, inputs):
    """Node by node, as a whole program may magnify rounding without bound."""

    def check_subtree(subtree):
        if not isinstance(subtree, tuple):
            expected = inputs[int(subtree[1:])] if isinstance(subtree, str) else subtree
            assert run_programs(driver, [subtree], inputs, lane) == [expected]
            return expected
        operands = [check_subtree(operand) for operand in subtree[1:]]
        actual = run_programs(driver, [0.5, subtree], inputs, lane)[1]
        error = 3e-7 * (1 + abs(operands[0])) if subtree[0] in ("sin", "cos") else 1e-6
        assert actual == pytest.approx(
            np.clip(REFERENCE_FUNCTIONS[subtree[0]](*operands), -1e30, 1e30), rel=2e-5, abs=error
        )
        return actual

    check_subtree(tree)


def test_functions_are_protected(driver):
    huge = ("exp", ("exp", ("exp", "x2")))
    programs = [("%", "x1", "x0"), ("rlog", "x0"), ("rlog", "x1"), ("-", ("*", huge, huge), ("*", huge, "x1"))]
    assert run_programs(driver, programs, [0, -math.e, 9]) == pytest.approx([1, 0, 1, 1e30], rel=1e-6)


def test_the_fifth_program_is_the_greediness(driver):
    actions = []
    for driver.turn.chance[0] in (np.arange(30) + 0.5) / 30:
        run_programs(driver, [0.0, math.log(2), math.log(3), math.log(4), "x0"], [-2, 0, 0])
        actions.append(driver.turn.actions[0])
    assert np.bincount(actions).tolist() == [1, 4, 9, 16]


@pytest.mark.parametrize(
    ("tree", "text"),
    [
        ("x1", "b"),
        (("-", ("%", "x0", 0.12345), ("cos", "x2")), "((a % 0.123) - cos(c))"),
        (("exp", ("rlog", ("*", "x1", "x0"))), "exp(rlog(b * a))"),
    ],
)
def test_programs_are_formatted_as_infix_formulas(tree, text):
    assert format_program(encode_program(tree), "abc") == text
