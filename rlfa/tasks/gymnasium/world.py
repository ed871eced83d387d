"""Gymnasium environments, one per lane, as a `World`: the compiled episode loop steps them through callbacks."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import gymnasium
import numpy as np

from rlfa.simd import LANES
from rlfa.simd.callbacks import CallbackBridge
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import Vector, fma, load, pack_mask, store, zeros
from rlfa.tasks.episodic.encoding import Encoding, convert_reward
from rlfa.tasks.gymnasium.spaces import make_flattener


class GymnasiumWorld(NamedTuple):
    """The compiled side. A callback takes a bit mask of lanes, and writes its results to the arrays."""

    on_reset: Callable[..., None]
    on_step: Callable[..., None]
    observations: np.ndarray  # [lane, component], as float64
    actions: np.ndarray  # [lane], as are the next three
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    encoding: Encoding

    @kernel
    def reset(self, streams: np.ndarray, mask: Vector) -> None:
        if pack_mask(mask):
            self.on_reset(pack_mask(mask))

    @kernel
    def observe(self, inputs: np.ndarray) -> None:
        for i in range(len(inputs)):
            for lane in range(LANES):
                inputs[i, lane] = self.encoding.compute_input(self.observations[lane], i)
            if self.encoding.is_squashed[i]:  # in float32, unlike `Encoding.encode`: stored runs depend on the rounding
                low, high = self.encoding.low[i], self.encoding.high[i]
                store(inputs, i, fma(load(inputs, i) - low, 2 / (high - low), -1.0))

    @kernel
    def step(self, actions: Vector, mask: Vector) -> tuple[Vector, Vector, Vector]:
        store(self.actions, actions)
        self.on_step(pack_mask(mask))
        return load(self.rewards), load(self.terminated), load(self.truncated)


class EnvironmentStepper:
    """The Python side. Each environment is seeded at its first reset, with its entry of `seeds`.

    Attributes:
        world: The world for `Episodes.play`, which calls this object through `bridge`.
        returns: The undiscounted return, `[lane][episode]`.
    """

    def __init__(
        self, environments: Sequence[gymnasium.Env], seeds: Sequence[int], bridge: CallbackBridge, encoding: Encoding
    ) -> None:
        self.returns: list[list[float]] = [[] for _ in environments]
        self._environments, self._seeds = environments, seeds
        self._flatten = make_flattener(environments[0].observation_space)
        self._first_action = int(environments[0].action_space.start)  # type: ignore[attr-defined]
        self.world = GymnasiumWorld(
            on_reset=bridge.wrap(self._reset, int),
            on_step=bridge.wrap(self._step, int),
            observations=np.zeros((LANES, encoding.inputs["source"][-1] + 1)),
            actions=zeros(LANES, np.int32),
            rewards=zeros(LANES),
            terminated=zeros(LANES, bool),
            truncated=zeros(LANES, bool),
            encoding=encoding,
        )
        self._rows = list(self.world.observations)

    def _reset(self, bit_mask: int) -> None:
        for lane in _list_lanes(bit_mask):
            observation, _ = self._environments[lane].reset(seed=None if self.returns[lane] else int(self._seeds[lane]))
            self._rows[lane][:] = self._flatten(observation)
            self.returns[lane].append(0.0)
        self._check_observations()

    def _step(self, bit_mask: int) -> None:
        world, actions = self.world, self.world.actions.tolist()
        for lane in _list_lanes(bit_mask):
            transition = self._environments[lane].step(self._first_action + actions[lane])
            observation, reward, world.terminated[lane], world.truncated[lane], _ = transition
            self._rows[lane][:] = self._flatten(observation)
            world.rewards[lane] = reward = convert_reward(reward)
            self.returns[lane][-1] += reward
            if not math.isfinite(reward):
                raise ValueError(f"the environment returned a reward of {reward}; rewards must be finite")
        self._check_observations()

    def _check_observations(self) -> None:
        if np.count_nonzero(np.isnan(self.world.observations)):
            raise ValueError("the environment returned an observation that contains NaN")


@cache
def _list_lanes(bit_mask: int) -> list[int]:
    return [lane for lane in range(LANES) if bit_mask >> lane & 1]
