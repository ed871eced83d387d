"""Function approximators (Wiering, 7.1), which compute the value of every action in every lane."""

from typing import NamedTuple, Protocol

import numpy as np

from rlfa.interface import Arrays
from rlfa.simd.vectors import Vector


class Approximator(Protocol):
    """The interface that offline Q(λ) requires. `inputs` is `[input, lane]`, and `mask` selects lanes."""

    def compute_values(self, inputs: np.ndarray, values: np.ndarray, mask: Vector) -> None:
        """Fill `values[action, lane]` with Q(x, a). Lanes outside `mask` may be left unchanged."""

    def fit_targets(self, inputs: np.ndarray, actions: Vector, targets: Vector, mask: Vector) -> None:
        """Move Q(x, a) toward `targets`, for `actions`, in the lanes of `mask`."""

    def policy(self, lane: int) -> Arrays:
        """Return views of the learned arrays of `lane`, by name."""


class TdStep(NamedTuple):
    """The terms of one step of online Q(λ), in each lane."""

    action: Vector
    target: Vector  # r + γ V(x′)
    q_error: Vector  # e′ = target − Q(x, a)
    td_error: Vector  # e = target − V(x)
    trace_decay: Vector  # γλ, or 0 if the traces are those of an earlier trial


class TracedApproximator(Approximator, Protocol):
    """The interface that online Q(λ) requires."""

    def create_traces(self, players: int) -> np.ndarray:
        """Return zeroed dense traces, indexed by player first."""

    def update_with_traces(self, inputs: np.ndarray, traces: np.ndarray, step: TdStep, mask: Vector) -> None:
        """Apply l ← γλ l, then w += α [e′ ∇Q(x, a) + e l], then l += ∇Q(x, a).

        Args:
            inputs: x, which must be the inputs of the latest `compute_values`.
            traces: l, of one player.
            step: The action, the errors and the trace decay.
            mask: The lanes to update.
        """
