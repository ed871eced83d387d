"""The representation, execution and formatting of PIPE's programs.

A program is an array of nodes, root first, in which a node's children are adjacent and follow it. The programs of
all lanes are compiled to one tape of function calls, whose operands are registers. They are interleaved on it, so
that neighbouring calls are independent, and the CPU can overlap them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.maths import clip, cos, exp, log, sin
from rlfa.simd.vectors import Vector, any_lane, extract_lane, gather, load, store, to_single_lane, where, zeros

FUNCTIONS = ("+", "-", "*", "%", "sin", "cos", "exp", "rlog")
ADD, SUBTRACT, MULTIPLY, DIVIDE, SIN, COS, EXP, RLOG, CONSTANT, FIRST_INPUT = range(10)
MAX_MAGNITUDE = 1e30

# `heap_index` is the prototype node that it was sampled from. `size` is set in the root only.
NODE = np.dtype([("instruction", "i4"), ("constant", "f4"), ("child", "i4"), ("heap_index", "i4"), ("size", "i4")])
CALL = np.dtype([(name, "u4") for name in ("function", "result", "left", "right")])


@kernel
def get_arity(instruction: int) -> int:
    """Return the number of operands of `instruction`."""
    return 2 if instruction <= DIVIDE else 1 if instruction < CONSTANT else 0


@kernel
def apply_function(function: int, a: Vector, b: Vector) -> Vector:
    """Return `function` of `a`, and of `b` if it is binary.

    The functions are protected: x % 0 = 1, rlog x = log |x| with rlog 0 = 0, and results are within ± `MAX_MAGNITUDE`.
    """
    if function == ADD:
        result = a + b
    elif function == SUBTRACT:
        result = a - b
    elif function == MULTIPLY:
        result = a * b
    elif function == DIVIDE:
        result = where(b == 0, 1.0, a / b)
    elif function == SIN:
        result = sin(a)
    elif function == COS:
        result = cos(a)
    elif function == EXP:
        result = exp(a)
    else:
        result = where(a == 0, 0.0, log(abs(a)))
    return clip(result, -MAX_MAGNITUDE, MAX_MAGNITUDE)


class Tape(NamedTuple):
    """A register machine that runs the programs of all active lanes."""

    calls: np.ndarray  # [call] of CALL
    length: np.ndarray  # [1]: of the calls in use
    lanes: np.ndarray  # [lane]: whether its programs are on the tape
    registers: np.ndarray  # [input, lane], then [node, program, lane], flat
    roots: np.ndarray  # [program, lane]: the register of its result
    inputs: int

    @kernel
    def compile_programs(self, individuals: np.ndarray, mask: Vector) -> None:
        """Compile `individuals[lane, program, node]` for the lanes of `mask`, last nodes first."""
        store(self.lanes, mask)
        self.length[0] = max_size = 0
        for lane in range(LANES):
            for program_index, program in enumerate(individuals[lane]):
                self.roots[program_index, lane] = self.get_register(program, program_index, 0, lane)
                max_size = max(max_size, program[0].size)
        for i in range(max_size - 1, -1, -1):
            for lane in range(LANES):
                for program_index, program in enumerate(individuals[lane]):
                    if self.lanes[lane] and i < program[0].size:
                        self.compile_node(program, program_index, i, lane)

    @kernel
    def compile_node(self, program: np.ndarray, program_index: int, i: int, lane: int) -> None:
        """Append the call for node `i` of `program`, or store its constant."""
        node, result = program[i], self.get_register(program, program_index, i, lane)
        if node.instruction == CONSTANT:
            self.registers[result] = node.constant
        elif node.instruction < CONSTANT:
            call = self.calls[self.length[0]]
            call.function, call.result = node.instruction, result
            call.left = self.get_register(program, program_index, node.child, lane)
            call.right = self.get_register(program, program_index, node.child + get_arity(node.instruction) - 1, lane)
            self.length[0] += 1

    @kernel
    def get_register(self, program: np.ndarray, program_index: int, i: int, lane: int) -> int:
        """Return the index of the register that holds the value of node `i`."""
        instruction = program[i].instruction
        row = (
            instruction - FIRST_INPUT
            if instruction >= FIRST_INPUT
            else self.inputs + i * len(self.roots) + program_index
        )
        return row * LANES + lane

    @kernel
    def clear(self) -> None:
        """Invalidate the tape, so that the next execution compiles it again."""
        self.lanes[:] = False

    @kernel
    def execute_programs(self, individuals: np.ndarray, inputs: np.ndarray, mask: Vector) -> None:
        """Run `individuals` on `inputs[input, lane]`. They are compiled first if `mask` has changed."""
        if any_lane(mask ^ load(self.lanes)):
            self.compile_programs(individuals, mask)
        registers = self.registers
        for i in range(len(inputs)):
            store(registers, i * LANES, load(inputs, i))
        for i in range(self.length[0]):
            call = self.calls[i]
            result = apply_function(
                call.function, to_single_lane(registers[call.left]), to_single_lane(registers[call.right])
            )
            registers[call.result] = extract_lane(result, 0)

    @kernel
    def get_results(self, program: int) -> Vector:
        """Return the latest result of the program with index `program`, in each lane."""
        return gather(self.registers, load(self.roots, program))


def create_tape(inputs: int, program_count: int, max_size: int) -> Tape:
    """Return an empty tape for `program_count` programs in each lane, of at most `max_size` nodes."""
    nodes = LANES * program_count * max_size
    return Tape(
        calls=zeros(nodes, CALL),
        length=zeros(1, int),
        lanes=zeros(LANES, bool),
        registers=zeros(inputs * LANES + nodes),
        roots=zeros((program_count, LANES), np.int32),
        inputs=inputs,
    )


def format_program(program: np.ndarray, input_names: Sequence[str], i: int = 0) -> str:
    """Return the subtree of `program` at node `i` as an infix formula in `input_names`."""
    instruction, child = program[i]["instruction"], program[i]["child"]
    if instruction >= FIRST_INPUT:
        return input_names[instruction - FIRST_INPUT]
    if instruction == CONSTANT:
        return f"{program[i]['constant']:.3g}"
    left = format_program(program, input_names, child)
    if instruction > DIVIDE:
        return f"{FUNCTIONS[instruction]}{left if left.startswith('(') else f'({left})'}"
    return f"({left} {FUNCTIONS[instruction]} {format_program(program, input_names, child + 1)})"
