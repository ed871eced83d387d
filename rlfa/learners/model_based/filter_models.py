"""CMAC models (Wiering, 7.3.3): each filter learns its own world model, and their values are averaged."""

from typing import NamedTuple

import numpy as np

from rlfa.interface import Arrays, Turn
from rlfa.learners.approximators.cmac import Cmac, average_active_cells, store_column
from rlfa.learners.exploration.action_selection import MaxRandom
from rlfa.learners.model_based.world_model import WorldModel
from rlfa.learners.traces.previous_step import PreviousStep
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import iterate_lanes, load


class FilterModels(NamedTuple):
    """An agent that counts a transition in every filter, and sweeps, at every step."""

    cmac: Cmac
    model: WorldModel
    exploration: MaxRandom
    previous: PreviousStep
    source_cells: np.ndarray  # [filter]: scratch for the active cells of the previous step
    game_count: np.ndarray  # [1]
    has_scored: np.ndarray  # [lane]: since the last check for a restart
    restart_after: int

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.cmac.locate(turn.inputs)
        for lane in iterate_lanes(load(turn.active)):
            if learning and self.previous.exists[player, lane]:
                self.learn(lane, player, turn.rewards[lane], False)
            store_column(turn.values, lane, average_active_cells(self.model.cells, lane, self.cmac.active))
        self.exploration.select_actions(turn, learning)
        if learning:
            self.previous.record_step(turn, player, self.cmac.active)

    @kernel
    def learn(self, lane: int, player: int, reward: float, terminal: bool) -> None:
        """Count the transition from the previous cells of `player` to the active or terminal ones, and sweep."""
        cells, action = self.previous.state[player], self.previous.action[player, lane]
        for k in range(len(cells)):
            self.source_cells[k] = cell = cells[k, lane]
            if terminal:
                self.model.observe_terminal(lane, cell, action, reward, 1.0)
            else:
                self.model.observe_transition(lane, cell, action, self.cmac.active[k, lane], reward, 1.0)
        self.model.sweep(lane, self.source_cells)

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        for player in range(len(self.previous.exists)):
            if terminal:
                self.learn(lane, player, reward, True)
        self.previous.reset_lane(lane)

    def end_game(self, scored: np.ndarray, conceded: np.ndarray) -> None:
        """Every `restart_after` games, reset the lanes that scored in none and conceded in the last (7.4.4)."""
        self.game_count[0] += 1
        self.has_scored[scored > 0] = True
        if self.restart_after and self.game_count[0] % self.restart_after == 0:
            for lane in np.flatnonzero(~self.has_scored & (conceded > 0)).tolist():
                self.model.reset_lane(lane)
            self.has_scored[:] = False

    def policy(self, lane: int) -> Arrays:
        return {"cell_values": self.model.cells[lane]["q"]}
