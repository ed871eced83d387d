"""Sarsa(λ) on tile coding, with replacing traces e (Chizhov, equations 6 to 8).

δ = r + γ Q(s′, a′) − Q(s, a)        θ += α δ e        e ← γλ e, and then 1 for a′ in the tiles of s′
"""

from typing import NamedTuple

from rlfa.interface import Arrays, Turn
from rlfa.learners.approximators.cmac import Cmac, store_column
from rlfa.learners.exploration.action_selection import MaxRandom
from rlfa.learners.traces.previous_step import PreviousStep
from rlfa.learners.traces.sparse import LazyTraces
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import iterate_lanes, load


class Sarsa(NamedTuple):
    """A single-player agent that selects the next action before it updates the previous step."""

    cmac: Cmac
    traces: LazyTraces
    exploration: MaxRandom
    previous: PreviousStep
    gamma: float

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.cmac.locate(turn.inputs)
        for lane in iterate_lanes(load(turn.active)):
            store_column(turn.values, lane, self.traces.compute_values(lane, self.cmac.active, learning))
        self.exploration.select_actions(turn, learning)
        if learning:
            for lane in iterate_lanes(load(turn.active)):
                self.learn(turn, player, lane)
            self.previous.record_action(turn, player)

    @kernel
    def learn(self, turn: Turn, player: int, lane: int) -> None:
        """Apply the TD error of the previous step in `lane`, then replace the traces of the active tiles."""
        next_action = turn.actions[lane]
        if self.previous.exists[player, lane]:
            target = turn.rewards[lane] + self.gamma * turn.values[next_action, lane]
            td_error = target - self.previous.q[player, lane]  # δ
            self.traces.update(lane, player, td_error)  # θ += α δ e
            self.traces.decay(lane, player)  # e ← γλ e
        self.previous.q[player, lane] = self.traces.replace(lane, player, self.cmac.active, next_action, 0.0)

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        if terminal:
            td_error = reward - self.previous.q[0, lane]
            self.traces.update(lane, 0, td_error)
        self.traces.clear(lane, 0)
        self.previous.reset_lane(lane)

    def policy(self, lane: int) -> Arrays:
        return {"cell_values": self.traces.get_cell_values(lane)}
