"""Each player's previous step (s, a). An online rule updates it at the player's next turn, which gives r and s′."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from rlfa.interface import Problem, Turn
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import load, store, zeros


class PreviousStep(NamedTuple):
    """The latest step of each player in the current trial."""

    exists: np.ndarray  # [player, lane]: false at the start of a trial
    state: np.ndarray  # [player, row, lane]: s in the rule's encoding, such as its inputs or its active cells
    action: np.ndarray  # [player, lane]
    q: np.ndarray  # [player, lane]: Q(s, a), for a rule that stores this instead of s

    @kernel
    def record_action(self, turn: Turn, player: int) -> None:
        """Record the actions of `turn` for `player`. Only its active lanes then have a previous step."""
        store(self.exists, player, load(turn.active))
        store(self.action, player, load(turn.actions))

    @kernel
    def record_step(self, turn: Turn, player: int, state: np.ndarray) -> None:
        """Record the actions of `turn`, and `state[row, lane]`, for `player`."""
        self.record_action(turn, player)
        copy_rows(self.state[player], state)

    @kernel
    def reset_lane(self, lane: int) -> None:
        """Discard the previous steps of all players in `lane`."""
        self.exists[:, lane] = False


@kernel
def copy_rows(destination: np.ndarray, source: np.ndarray) -> None:
    """Copy `source[row, lane]` to `destination`, one vector at a time."""
    for row in range(len(source)):
        store(destination, row, load(source, row))


def create_previous_step(problem: Problem, row_count: int = 0, dtype: DTypeLike = np.float32) -> PreviousStep:
    """Return an empty buffer whose state has `row_count` rows of `dtype` for each player."""
    by_player = (problem.players, LANES)
    state = zeros((problem.players, row_count, LANES), dtype)
    return PreviousStep(zeros(by_player, bool), state, zeros(by_player, np.int32), zeros(by_player, np.float64))
