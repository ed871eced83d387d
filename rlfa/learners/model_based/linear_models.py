"""Linear models, by least squares (Wiering, 7.3.1).

The rows of X are inputs, with a 1 for the bias; those of Y are their successors, or zero at the end of a trial.

    L = (XᵀX)⁻¹ XᵀY        w_r = (XᵀX)⁻¹ Xᵀr        v = (I − γL)⁻¹ w_r

This gives V(x) = x · v, from all steps. The thesis leaves actions out. Here the steps of each action have their own
model, which gives a one-step lookahead: Q(x, a) = x · (w_r,a + γ L_a v).

Only the products XᵀX, XᵀY and Xᵀr are kept. A vector holds a part of one of their rows, for one lane.
"""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Problem, Turn
from rlfa.learners.approximators.linear import Linear
from rlfa.learners.exploration.action_selection import MaxRandom
from rlfa.learners.traces.previous_step import PreviousStep, create_previous_step
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import fma, iterate_lanes, load, store, where, zeros

MIN_PRODUCT = 1e-100  # smaller products are set to 0 before they become subnormal, which is slow


class LinearModels(NamedTuple):
    """An agent that accumulates the products at every step, and solves for the weights after every trial."""

    network: Linear
    exploration: MaxRandom
    previous: PreviousStep
    products: np.ndarray  # [lane, action, row, column]: XᵀX, XᵀY and Xᵀr, side by side
    steps: np.ndarray  # [lane, column]: scratch for one row of X, Y and r
    system: np.ndarray  # [row, column]: scratch for equations, with the right-hand side after the last unknown
    state_weights: np.ndarray  # [row]: scratch for v
    gamma: float
    ridge: float
    retention: float

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.network.compute_values(turn.inputs, turn.values, load(turn.active))
        self.exploration.select_actions(turn, learning)
        if learning:
            continues = load(turn.active) & load(self.previous.exists, player)
            for lane in iterate_lanes(continues):
                self.write_transition(turn, lane, player, turn.rewards[lane], False)
            for lane in iterate_lanes(continues):
                self.accumulate_products(lane, self.previous.action[player, lane])
            self.previous.record_step(turn, player, turn.inputs)

    @kernel
    def write_transition(self, turn: Turn, lane: int, player: int, reward: float, terminal: bool) -> None:
        """Fill `steps[lane]` with the row of X, Y and r for the previous step of `player`."""
        step, size = self.steps[lane], len(self.system)
        for i in range(size - 1):
            step[i] = self.previous.state[player, i, lane]
            step[size + i] = 0 if terminal else turn.inputs[i, lane]
        step[size - 1], step[2 * size - 1], step[2 * size] = 1, not terminal, reward

    @kernel
    def accumulate_products(self, lane: int, action: int) -> None:
        """Add the outer product of `steps[lane]` to the products of `action`."""
        step, products = self.steps[lane], self.products[lane, action]
        for column in range(0, len(step), LANES):
            segment = load(step, column)
            for row in range(len(products)):
                store(products, row, column, fma(segment, step[row], load(products, row, column)))

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        for player in range(len(self.previous.exists)):
            if terminal:
                self.write_transition(turn, lane, player, reward, True)
                self.accumulate_products(lane, self.previous.action[player, lane])
        self.previous.reset_lane(lane)
        self.solve_state_values(lane)
        for action in range(self.products.shape[1]):
            self.solve_action_values(lane, action)
            self.decay_products(self.products[lane, action])

    @kernel
    def solve_state_values(self, lane: int) -> None:
        """Solve (XᵀX − γ XᵀY) v = Xᵀr, the equation for v multiplied by XᵀX, into `state_weights`."""
        system, size = self.system, len(self.system)
        system[:] = 0
        for action in range(self.products.shape[1]):
            for row in range(size):
                products = self.products[lane, action, row]
                for column in range(size):
                    system[row, column] += products[column] - self.gamma * products[size + column]
                system[row, size] += products[2 * size]
        solve_ridge_system(system, self.ridge)
        for row in range(size):
            self.state_weights[row] = system[row, size]

    @kernel
    def solve_action_values(self, lane: int, action: int) -> None:
        """Solve XᵀX w = Xᵀr + γ XᵀY v into the network's weights for `action`."""
        system, size = self.system, len(self.system)
        for row in range(size):
            products, next_value = self.products[lane, action, row], 0.0
            for column in range(size):
                system[row, column] = products[column]
                next_value += products[size + column] * self.state_weights[column]
            system[row, size] = products[2 * size] + self.gamma * next_value
        solve_ridge_system(system, self.ridge)
        for row in range(size):
            self.network.weights[action, row, lane] = system[row, size]

    @kernel
    def decay_products(self, products: np.ndarray) -> None:
        """Multiply `products` by `retention`, because earlier steps were taken by an older policy."""
        for row in range(len(products)):
            for column in range(0, products.shape[1], LANES):
                decayed = self.retention * load(products, row, column)
                store(products, row, column, where(abs(decayed) < MIN_PRODUCT, 0.0, decayed))

    def policy(self, lane: int) -> Arrays:
        return self.network.policy(lane)


@kernel
def solve_ridge_system(system: np.ndarray, ridge: float) -> None:
    """Turn the rows (A | b) of `system` into (I | x), where (A + ridge I) x = b.

    It uses Gauss-Jordan elimination with partial pivoting.
    """
    size = len(system)
    for row in range(size):
        system[row, row] += ridge
    for diagonal in range(size):
        pivot = diagonal
        for row in range(diagonal + 1, size):
            if abs(system[row, diagonal]) > abs(system[pivot, diagonal]):
                pivot = row
        scale, first_column = 1 / system[pivot, diagonal], diagonal - diagonal % LANES
        for column in range(first_column, size + 1, LANES):
            scaled = scale * load(system, pivot, column)
            store(system, pivot, column, load(system, diagonal, column))
            store(system, diagonal, column, scaled)
        for row in range(size):
            factor = 0.0 if row == diagonal else -system[row, diagonal]
            for column in range(first_column, size + 1, LANES):
                store(system, row, column, fma(factor, load(system, diagonal, column), load(system, row, column)))


def create_linear_models(
    problem: Problem, exploration: MaxRandom, gamma: float, ridge: float, retention: float
) -> LinearModels:
    """Return an agent with no data. `LinearModel` describes `gamma`, `ridge` and `retention`."""
    size = problem.inputs + 1
    columns = LANES * (2 * size // LANES + 1)
    return LinearModels(
        Linear(zeros((problem.actions, size, LANES)), learning_rate=0.0),
        exploration,
        previous=create_previous_step(problem, problem.inputs),
        products=zeros((LANES, problem.actions, size, columns), np.float64),
        steps=zeros((LANES, columns), np.float64),
        system=zeros((size, LANES * (size // LANES + 1)), np.float64),
        state_weights=zeros(size, np.float64),
        gamma=gamma,
        ridge=ridge,
        retention=retention,
    )
