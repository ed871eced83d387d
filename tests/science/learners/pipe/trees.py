"""Programs written as nested tuples, such as ("+", "x0", 0.5), and an agent that runs them."""

import numpy as np

from rlfa.learners.policy_search.pipe_programs import CONSTANT, FIRST_INPUT, FUNCTIONS, NODE
from tests.science.harness import AgentDriver, make_box_problem, make_learner

INPUTS = 3
INSTRUCTIONS = FIRST_INPUT + INPUTS
BASE_SETTINGS = {"terminal_probability": 0.8, "mutation_probability": 0, "elitist_probability": 0, "max_depth": 7}


def create_driver(**settings):
    return AgentDriver(make_learner("pipe", **BASE_SETTINGS | settings), make_box_problem(INPUTS))


def encode_program(tree, max_size=255):
    program, queue = np.zeros(max_size, NODE), [(tree, 0)]
    for i, (subtree, heap_index) in enumerate(queue):
        program[i]["heap_index"], program[i]["child"] = heap_index, len(queue)
        if isinstance(subtree, tuple):
            program[i]["instruction"] = FUNCTIONS.index(subtree[0])
            queue += [
                (operand, 2 * heap_index + child_index) for child_index, operand in enumerate(subtree[1:], start=1)
            ]
        elif isinstance(subtree, str):
            program[i]["instruction"] = FIRST_INPUT + int(subtree[1:])
        else:
            program[i]["instruction"], program[i]["constant"] = CONSTANT, subtree
    program[0]["size"] = len(queue)
    return program


def decode_program(program, i=0):
    instruction, child = int(program[i]["instruction"]), program[i]["child"]
    if instruction >= CONSTANT:
        return float(program[i]["constant"]) if instruction == CONSTANT else f"x{instruction - FIRST_INPUT}"
    name = FUNCTIONS[instruction]
    return (name, *(decode_program(program, child + child_index) for child_index in range(1 if name.isalpha() else 2)))
