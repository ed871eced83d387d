"""Soccer for NumPy: any number of pitches, stepped together."""

import numpy as np
from numpy.typing import ArrayLike

from rlfa.environments.pitch_kernels import ControlledTeam, compute_observations, start_games, step_and_observe
from rlfa.simd import LANES
from rlfa.simd.bound import BoundKernel
from rlfa.simd.vectors import zeros
from rlfa.tasks.soccer.inputs import create_problem
from rlfa.tasks.soccer.rules import LENGTH, PITCH, SHOT_SPEED, WIDTH
from rlfa.tasks.soccer.task import Soccer

MAX_PITCHES = 100_000
# The components of a state, with their ranges.
PLAYER_STATE = {"x": (0, LENGTH), "y": (0, WIDTH), "heading_x": (-1, 1), "heading_y": (-1, 1)}
BALL_STATE = {**{f"ball_{name}": bounds for name, bounds in PLAYER_STATE.items()}, "ball_speed": (0, SHOT_SPEED)}


class Pitches:
    """Games of soccer in lockstep.

    A pitch's trajectory depends on the seed, its index and its actions, not on the number of pitches.

    Args:
        task: The settings.
        count: The number of pitches.
        self_play: Whether the caller controls both teams, home players first, instead of only the home team.
        squash_inputs: Whether distances and angles are scaled into [0, 1].
    """

    def __init__(self, task: Soccer, count: int, *, self_play: bool = False, squash_inputs: bool = False) -> None:
        if not 1 <= count <= MAX_PITCHES:
            raise ValueError(f"the number of pitches must be from 1 to {MAX_PITCHES:,}, not {count}")
        self.task, self.count, self.players = task, count, task.team_size * (2 if self_play else 1)
        self.problem = create_problem(task.team_size, task.inputs == "extended", squash_inputs)
        ranges = [*PLAYER_STATE.values(), (0, 1)] * (2 * task.team_size) + [*BALL_STATE.values()]
        self.state_bounds = np.array(ranges, np.float32).T  # [low and high, component]
        self.steps_left = 0
        self.blocks = zeros(0, PITCH)  # of `LANES` pitches each
        # The buffers of `step_in_place`.
        self.actions = np.zeros((count, self.players), np.int64)
        self.observations = np.zeros((count, self.players, self.problem.inputs), np.float32)
        self.rewards = np.zeros(count, np.float32)
        self._opposition = task.create_opposition()
        self._team = ControlledTeam(zeros((self.players, LANES), np.int32), self._opposition.team)
        self._scratch = zeros(1, PITCH), zeros((self.problem.inputs, LANES)), bool(squash_inputs)

    @property
    def scores(self) -> np.ndarray:
        """The goals in this game, `[pitch, team]`."""
        return self.blocks["goals"].transpose(0, 2, 1).reshape(-1, 2)[: self.count].copy()

    def state(self) -> np.ndarray:
        """Return `[pitch, component]`: `PLAYER_STATE` and a has-ball flag for each player, then `BALL_STATE`."""
        if not len(self.blocks):
            raise RuntimeError("no game has started; call reset()")
        blocks, player_count = self.blocks, 2 * self.task.team_size
        has_ball = blocks["owner"][:, None] == np.arange(player_count)[:, None]
        player_state = np.stack([*(blocks[name][:, :player_count] for name in PLAYER_STATE), has_ball], axis=2)
        ball_state = np.stack([blocks[name] for name in BALL_STATE], axis=1)
        state = np.hstack([player_state.reshape(len(blocks), -1, LANES), ball_state]).swapaxes(1, 2)
        return state.reshape(-1, state.shape[-1])[: self.count].clip(
            *self.state_bounds
        )  # rounding error can take a heading above 1

    def reset(self, seed: int | None = None) -> np.ndarray:
        """Start a game on every pitch.

        Args:
            seed: Reseeds the pitches. Without it, their random streams continue.

        Returns:
            The observations, `[pitch, player, input]`.
        """
        if seed is not None or not len(self.blocks):
            self._create_blocks(np.random.SeedSequence(seed))
        self.steps_left = self.task.steps
        start_games(self.blocks)
        compute_observations(self.blocks, self.observations, *self._scratch)
        return self.observations.copy()

    def step(self, actions: ArrayLike) -> tuple[np.ndarray, np.ndarray, bool]:
        """Play one time step.

        Args:
            actions: Integers, `[pitch, player]`.

        Returns:
            The observations, the home team's reward on each pitch, and whether the games have ended.

        Raises:
            ValueError: `actions` has a wrong shape, type or value.
            RuntimeError: No game is in progress.
        """
        actions = np.asarray(actions)
        if actions.shape != (self.count, self.players) or actions.dtype.kind not in "iu":
            raise ValueError(
                f"actions must be integers of shape {(self.count, self.players)}, not {actions.dtype} {actions.shape}"
            )
        self.actions[:] = actions
        self.step_in_place()
        return self.observations.copy(), self.rewards.copy(), not self.steps_left

    def step_in_place(self) -> int:
        """A faster `step`: read `actions`, overwrite `observations` and `rewards`, and return the goal count."""
        if not self.steps_left:
            raise RuntimeError("no game is in progress; call reset()")
        batch = self._opposition.batch  # of a stored team, whose exceptions must propagate
        goals = batch.call(self._step_and_observe) if batch else self._step_and_observe()
        self.steps_left -= 1
        return goals

    def _create_blocks(self, seed: np.random.SeedSequence) -> None:
        key = seed.generate_state(2).tolist()
        self.blocks = zeros(-(-self.count // LANES), PITCH)
        for block in range(len(self.blocks)):
            self.blocks[block] = self.task.create_pitch(range(LANES), *key, block)
        self._scratch[0][0] = self.blocks[0]
        self._step_and_observe = BoundKernel(
            step_and_observe, self.blocks, self._team, self.actions, self.rewards, self.observations, self._scratch
        )
