"""The `World` of a `SimpleTask`: applies dynamics that are written for one state to each lane in turn."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from rlfa.simd import LANES
from rlfa.simd.callbacks import CallbackBridge
from rlfa.simd.kernel import is_kernel, kernel
from rlfa.simd.vectors import Vector, extract_lane, load
from rlfa.tasks.episodic.encoding import Encoding, convert_reward


class Dynamics(Protocol):
    """Any Python object, or a NamedTuple whose methods are kernels. All seeds share it, so it must be stateless."""

    def start(self, state: np.ndarray, random: np.random.Generator) -> None:
        """Write the initial state of an episode to `state[input]`."""

    def step(self, state: np.ndarray, action: int, random: np.random.Generator) -> tuple[float, bool]:
        """Update `state` in place. Return the reward, and whether the new state is terminal."""


class PythonDynamics:
    """Dynamics in plain Python, whose `step` may return its reward as an array of size 1."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.start, self._step = dynamics.start, dynamics.step

    def step(self, state: np.ndarray, action: int, random: np.random.Generator) -> tuple[float, bool]:
        reward, terminal = self._step(state, action, random)
        return convert_reward(reward), terminal


class LaneArrays(NamedTuple):
    """The state of every lane."""

    states: np.ndarray  # [lane, input]
    rewards: np.ndarray  # [lane]: of the last step
    terminal: np.ndarray  # [lane]
    returns: np.ndarray  # [lane, episode]
    episode: np.ndarray  # [lane]


class LaneStepper(NamedTuple):
    """Applies the dynamics to one lane of `arrays`, and validates what they return."""

    dynamics: Dynamics
    generators: tuple[np.random.Generator, ...]  # [lane]
    arrays: LaneArrays

    @kernel
    def start(self, lane: int) -> None:
        result = self.dynamics.start(self.arrays.states[lane], self.generators[lane])  # type: ignore[func-returns-value]
        if result is not None:
            raise ValueError("`start` must write into the state, as in `state[:] = ...`, and return nothing")

    @kernel
    def step(self, lane: int, action: int) -> None:
        arrays = self.arrays
        reward, arrays.terminal[lane] = self.dynamics.step(arrays.states[lane], action, self.generators[lane])
        if not math.isfinite(reward):
            raise ValueError("the task's `step` returned a reward that is not finite")
        arrays.rewards[lane] = reward
        arrays.returns[lane, arrays.episode[lane]] += reward


class CallbackStepper(NamedTuple):
    """The methods of an uncompiled `LaneStepper`, as callbacks."""

    start: Callable[[int], None]
    step: Callable[[int, int], None]


def create_stepper(
    dynamics: Dynamics, generators: tuple[np.random.Generator, ...], arrays: LaneArrays, bridge: CallbackBridge
) -> LaneStepper | CallbackStepper:
    """Return a stepper that kernels can call. If `dynamics` is plain Python, they call it through `bridge`."""
    if is_kernel(dynamics.start) and is_kernel(dynamics.step):
        return LaneStepper(dynamics, generators, arrays)
    stepper = LaneStepper(PythonDynamics(dynamics), generators, arrays)
    start, step = (partial(inspect.unwrap(method), stepper) for method in (LaneStepper.start, LaneStepper.step))
    return CallbackStepper(bridge.wrap(start, int), bridge.wrap(step, int, int))


class SimpleWorld(NamedTuple):
    """Implements `World` with one call of `stepper` for each lane."""

    stepper: LaneStepper | CallbackStepper
    arrays: LaneArrays
    encoding: Encoding

    @kernel
    def reset(self, streams: np.ndarray, mask: Vector) -> None:
        for lane in range(LANES):
            if extract_lane(mask, lane):
                self.stepper.start(lane)

    @kernel
    def observe(self, inputs: np.ndarray) -> None:
        for lane in range(LANES):
            for component in self.arrays.states[lane]:
                if math.isnan(component):
                    raise ValueError("the task's `start` or `step` wrote NaN into the state")
        self.encoding.encode(self.arrays.states, inputs)

    @kernel
    def step(self, actions: Vector, mask: Vector) -> tuple[Vector, Vector, Vector]:
        for lane in range(LANES):
            if extract_lane(mask, lane):
                self.stepper.step(lane, int(extract_lane(actions, lane)))
        return load(self.arrays.rewards), mask & load(self.arrays.terminal), mask & False
