"""Online Q(λ) on a CMAC (Wiering, 7.2.1), with separate traces for each player.

e′ = r + γ V(x′) − Q(x, a)        e = r + γ V(x′) − V(x)
l ← γλ l        Q += α e l        Q(x, a) += α e′        l(x, a) = 1
"""

from typing import NamedTuple

from rlfa.interface import Arrays, Turn
from rlfa.learners.approximators.cmac import Cmac, store_column
from rlfa.learners.exploration.action_selection import MaxRandom
from rlfa.learners.traces.previous_step import PreviousStep
from rlfa.learners.traces.sparse import LazyTraces
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import extract_lane, iterate_lanes, load, reduce_max


class FastQ(NamedTuple):
    """An agent that updates the previous step before it selects the next action."""

    cmac: Cmac
    traces: LazyTraces
    exploration: MaxRandom
    previous: PreviousStep
    gamma: float

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.cmac.locate(turn.inputs)
        for lane in iterate_lanes(load(turn.active)):
            if learning and self.previous.exists[player, lane]:
                next_value = reduce_max(self.traces.compute_values(lane, self.cmac.active, True))  # V(x′)
                self.learn(lane, player, turn.rewards[lane] + self.gamma * next_value)
            store_column(turn.values, lane, self.traces.compute_values(lane, self.cmac.active, learning))
        self.exploration.select_actions(turn, learning)
        if learning:
            self.previous.record_step(turn, player, self.cmac.active)

    @kernel
    def learn(self, lane: int, player: int, target: float) -> None:
        """Update the previous step of `player` toward `target`, which is r + γ V(x′)."""
        cells, action = self.previous.state[player], self.previous.action[player, lane]
        self.traces.update_learning_rates(lane, cells, action)  # sets α
        q = self.traces.compute_values(lane, cells, True)
        td_error = target - reduce_max(q)  # e
        q_error = target - extract_lane(q, action)  # e′
        self.traces.decay(lane, player)
        self.traces.update(lane, player, td_error)
        self.traces.replace(lane, player, cells, action, q_error)

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        for player in range(len(self.previous.exists)):
            if terminal:
                self.learn(lane, player, reward)
            self.traces.clear(lane, player)
        self.previous.reset_lane(lane)

    def policy(self, lane: int) -> Arrays:
        return {"cell_values": self.traces.get_cell_values(lane)}
