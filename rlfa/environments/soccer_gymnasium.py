"""Soccer as a Gymnasium environment and as a vector environment. One agent controls all home players."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from rlfa.environments.drawing import RENDER_MODES, draw_pitch, validate_render_mode
from rlfa.environments.pitches import Pitches
from rlfa.tasks.soccer.task import Soccer


def create_team_spaces(pitches: Pitches) -> tuple[Any, Discrete | MultiDiscrete]:
    """Return the observation and action spaces. They have a player axis only if there are several players."""
    problem = pitches.problem
    observations, actions = Box(problem.low.astype(np.float32), problem.high.astype(np.float32)), problem.actions
    if pitches.players == 1:
        return observations, Discrete(actions)
    return batch_space(observations, pitches.players), MultiDiscrete([actions] * pitches.players)


def select_seed(environment: gymnasium.Env | VectorEnv, seed: int | None) -> int | None:
    """Return the seed for the pitches. A generator that was assigned to `np_random` seeds each game."""
    is_assigned = environment.np_random_seed == -1  # Gymnasium's value for that; `reset(seed=...)` replaces it
    return int(environment.np_random.integers(2**63)) if is_assigned else seed


class SoccerTeamEnv(gymnasium.Env):
    """Soccer with one agent for the home team. See `Pitches` for the arguments.

    An episode is a game, which is truncated after the task's `steps`. A goal gives 1 or −1, and play continues.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 50}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(self, task: Soccer, *, squash_inputs: bool = False, render_mode: str | None = None) -> None:
        self.render_mode = validate_render_mode(render_mode)
        self._pitches = Pitches(task, 1, squash_inputs=squash_inputs)
        self.observation_space, self.action_space = create_team_spaces(self._pitches)
        self.state_space = Box(*self._pitches.state_bounds)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        return self._pitches.reset(select_seed(self, seed)).reshape(self.observation_space.shape), {}

    def step(self, action: ArrayLike) -> tuple[np.ndarray, float, bool, bool, dict]:
        observations, rewards, is_game_over = self._pitches.step(np.asarray(action).reshape(1, -1))
        info = {"score": self._pitches.scores[0]} if is_game_over else {}
        return observations.reshape(self.observation_space.shape), float(rewards[0]), False, is_game_over, info

    def state(self) -> np.ndarray:
        return self._pitches.state()[0]

    def render(self) -> Any:
        return draw_pitch(self._pitches) if self.render_mode else None


class SoccerVectorEnv(VectorEnv):
    """`num_envs` games of `SoccerTeamEnv` in lockstep: they all end in the same step."""

    metadata = SoccerTeamEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        task: Soccer,
        num_envs: int,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        squash_inputs: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if max_episode_steps is not None and max_episode_steps < 1:
            raise ValueError(f"max_episode_steps must be at least 1, not {max_episode_steps}")
        self._steps_left_at_truncation = max(task.steps - (max_episode_steps or task.steps), 0)
        self.num_envs, self.render_mode = num_envs, validate_render_mode(render_mode)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._pitches = Pitches(task, num_envs, squash_inputs=squash_inputs)
        self._needs_autoreset = False
        self.single_observation_space, self.single_action_space = create_team_spaces(self._pitches)
        self.single_state_space = Box(*self._pitches.state_bounds)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.state_space = batch_space(self.single_state_space, num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        if not np.all((options or {}).get("reset_mask", True)):
            raise ValueError("these games start and end together, so reset_mask must be true for all")
        super().reset(seed=seed)
        self._needs_autoreset = False
        return self._pitches.reset(select_seed(self, seed)).reshape(self.observation_space.shape), {}

    def step(self, actions: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        if self._needs_autoreset:
            return self.reset()[0], np.zeros(self.num_envs), self._create_mask(False), self._create_mask(False), {}
        actions = np.asarray(actions)
        observations, rewards, is_game_over = self._pitches.step(actions[:, None] if actions.ndim == 1 else actions)
        observations, infos = observations.reshape(self.observation_space.shape), {}
        if truncated := self._pitches.steps_left <= self._steps_left_at_truncation:
            infos = self._create_infos(score=self._pitches.scores) if is_game_over else {}
            self._needs_autoreset = self.autoreset_mode == AutoresetMode.NEXT_STEP
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                infos = self._create_infos(final_obs=np.fromiter(observations, object), final_info=infos)
                observations = self.reset()[0]
        return observations, rewards.astype(float), self._create_mask(False), self._create_mask(truncated), infos

    def state(self) -> np.ndarray:
        return self._pitches.state()

    def render(self) -> Any:
        return tuple(draw_pitch(self._pitches, index) for index in range(self.num_envs)) if self.render_mode else None

    def _create_mask(self, value: bool) -> np.ndarray:
        return np.full(self.num_envs, value)

    def _create_infos(self, **entries: Any) -> dict[str, Any]:
        """Add to each entry the mask of the games that have it, as Gymnasium requires."""
        return entries | {f"_{name}": self._create_mask(True) for name in entries}
