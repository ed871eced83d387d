"""Mountain Car as a Gymnasium environment."""

import operator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.classic_control.utils import maybe_parse_reset_bounds
from gymnasium.spaces import Box, Discrete

from rlfa.environments.drawing import RENDER_MODES, validate_render_mode
from rlfa.scenes.raster import render_image
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import broadcast, extract_lane, mask_all_lanes, zeros
from rlfa.tasks.mountain_car.dynamics import ACTIONS, GOAL, HIGH, LOW, POSITION, STARTS, WALL, Car
from rlfa.tasks.mountain_car.scene import create_car_scene
from rlfa.tasks.mountain_car.task import MountainCar


class MountainCarEnv(gymnasium.Env):
    """Mountain Car. An episode terminates at the goal, and is truncated after the task's `max_steps`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 30}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(self, task: MountainCar, *, render_mode: str | None = None) -> None:
        self.task, self.render_mode = task, validate_render_mode(render_mode)
        self.observation_space = Box(np.array(LOW, np.float32), np.array(HIGH, np.float32))
        self.action_space = Discrete(len(ACTIONS))
        self._state, self._streams = zeros((len(LOW), LANES)), zeros((4, LANES), np.int32)
        self._steps: int | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        """Start an episode. The options `low` and `high` override the position bounds of the task's `start`."""
        positions, velocities = STARTS[self.task.start]
        low, high = maybe_parse_reset_bounds(options, *positions)
        if not WALL <= low <= high <= GOAL:
            raise ValueError(f"low and high must be on the track, from {WALL} to {GOAL}, not {low} and {high}")
        super().reset(seed=seed)
        self._streams[:, 0] = self.np_random.integers(-(2**31), 2**31, len(self._streams))
        reset_car(Car(self._state, ((low, high), velocities), False), self._streams)
        self._steps = 0
        return self._state[:, 0].copy(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        if self._steps is None:
            raise gymnasium.error.ResetNeeded("no episode is in progress; call reset()")
        if not 0 <= (action := operator.index(action)) < len(ACTIONS):
            raise ValueError(f"an action must be 0, 1 or 2, not {action}")
        reward, terminated = step_car(self._state, action)
        self._steps += 1
        return self._state[:, 0].copy(), reward, terminated, self._steps >= self.task.max_steps, {}

    def render(self) -> Any:
        return render_image(create_car_scene([float(self._state[POSITION, 0])])) if self.render_mode else None


@kernel
def reset_car(car: Car, streams: np.ndarray) -> None:
    car.reset(streams, mask_all_lanes())


@kernel
def step_car(state: np.ndarray, action: int) -> tuple[float, bool]:
    """Return the reward and whether the episode terminated. Passing a `Car` would cost more than the step."""
    rewards, terminated, _ = Car(state, (), False).step(broadcast(action), mask_all_lanes())
    return extract_lane(rewards, 0), extract_lane(terminated, 0)
