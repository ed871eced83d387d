"""Soccer as a PettingZoo environment."""

from collections.abc import Mapping
from operator import index
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

from rlfa.environments.drawing import RENDER_MODES, draw_pitch, validate_render_mode
from rlfa.environments.pitches import Pitches
from rlfa.tasks.soccer.task import Soccer


class SoccerEnv(ParallelEnv):
    """Soccer with one agent for each player. See `Pitches` for the arguments.

    An episode is a game. A goal gives 1 to each player of one team and −1 to the others, and play continues.
    """

    metadata: ClassVar = {"name": "rlfa_soccer_v0", "render_modes": RENDER_MODES, "render_fps": 50}

    def __init__(
        self, task: Soccer, *, self_play: bool = False, squash_inputs: bool = False, render_mode: str | None = None
    ) -> None:
        self.render_mode = validate_render_mode(render_mode)
        self._pitches = Pitches(task, 1, self_play=self_play, squash_inputs=squash_inputs)
        sides = {"home": 1, "away": -1} if self_play else {"home": 1}
        self._signs = {
            f"{side}_{player_index}": sign for side, sign in sides.items() for player_index in range(task.team_size)
        }
        self._array_indices = [
            (agent, (0, player)) for player, agent in enumerate(self._signs)
        ]  # in the pitches' arrays
        self._zero_rewards, self._all_false = dict.fromkeys(self._signs, 0.0), dict.fromkeys(self._signs, False)
        self._scores: dict[str, tuple[int, ...]] = {}  # each agent's goals for and against
        self.possible_agents = list(self._signs)
        self.agents: list[str] = []
        problem = self._pitches.problem
        low, high = problem.low.astype(np.float32), problem.high.astype(np.float32)
        self.observation_spaces = {agent: Box(low, high) for agent in self._signs}
        self.state_space = Box(*self._pitches.state_bounds)
        self.action_spaces = {agent: Discrete(problem.actions) for agent in self._signs}

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict[str, Any], ...]:
        self.agents = self.possible_agents.copy()
        observations = dict(zip(self.agents, self._pitches.reset(seed)[0], strict=True))
        self._scores = dict.fromkeys(self.agents, (0, 0))
        return observations, {agent: {"score": (0, 0)} for agent in self.agents}

    def step(self, actions: Mapping[str, int]) -> tuple[dict[str, Any], ...]:
        """Play one time step. This avoids allocations, as Python's overhead is several times the simulation's cost."""
        pitches = self._pitches
        for agent, array_index in self._array_indices:
            try:
                pitches.actions[array_index] = index(actions[agent])
            except KeyError, TypeError, OverflowError:
                raise ValueError(f"{agent} needs an action from 0 to 3, not {actions.get(agent)!r}") from None
        rewards = self._record_goal() if pitches.step_in_place() else self._zero_rewards.copy()
        observations, infos = {}, {}
        for agent, array_index in self._array_indices:
            observations[agent] = pitches.observations[array_index].copy()
            infos[agent] = {"score": self._scores[agent]}
        if pitches.steps_left:
            return observations, rewards, self._all_false.copy(), self._all_false.copy(), infos
        self.agents = []  # the clock is not observed, so the end of a game is a truncation
        return observations, rewards, self._all_false.copy(), dict.fromkeys(self._all_false, True), infos

    def state(self) -> np.ndarray:
        return self._pitches.state()[0]

    def render(self) -> np.ndarray | None:
        return draw_pitch(self._pitches) if self.render_mode else None

    def _record_goal(self) -> dict[str, float]:
        """Update the scores, and return each agent's reward."""
        reward, score = float(self._pitches.rewards[0]), tuple(self._pitches.scores[0].tolist())
        self._scores = {agent: score[::sign] for agent, sign in self._signs.items()}
        return {agent: sign * reward for agent, sign in self._signs.items()}
