"""The compiled parts of a batch. They are separate from `batch`, so that an edit there recompiles no kernel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlfa.interface import Agent, Turn
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import load, store


class PythonAgent(NamedTuple):
    """The proxy through which kernels call an agent that is written in plain Python."""

    on_act: Callable[[int, bool], None]
    on_end_trial: Callable[[int, float, bool], None]

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.on_act(player, learning)

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        self.on_end_trial(lane, reward, terminal)


@kernel
def query_agent(
    agent: Agent,
    turn: Turn,
    player: int,
    inputs: np.ndarray,
    chance: np.ndarray,
    actions: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill `actions` and `values`. See `Batch.query` for the shapes."""
    for sample in range(len(inputs)):
        for i in range(len(turn.inputs)):
            store(turn.inputs, i, load(inputs, sample, i))
        store(turn.chance, load(chance, sample))
        agent.act(turn, player, False)
        store(actions, sample, load(turn.actions))
        for action in range(len(turn.values)):
            store(values, sample, action, load(turn.values, action))
