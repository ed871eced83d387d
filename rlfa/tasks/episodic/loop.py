"""The episode loop. Lanes advance through their episodes independently, and become inactive after the last."""

from typing import NamedTuple, Protocol

import numpy as np

from rlfa.interface import Agent, Turn
from rlfa.simd.kernel import kernel
from rlfa.simd.streams import draw_uniform
from rlfa.simd.vectors import Vector, any_lane, extract_lane, iterate_lanes, load, store, where


class World(Protocol):
    """The environments of all lanes: a NamedTuple whose methods are kernels."""

    def reset(self, streams: np.ndarray, mask: Vector) -> None:
        """Start an episode in the lanes of `mask`, with random numbers from `streams`."""

    def observe(self, inputs: np.ndarray) -> None:
        """Fill `inputs[input, lane]`."""

    def step(self, actions: Vector, mask: Vector) -> tuple[Vector, Vector, Vector]:
        """Apply `actions` in the lanes of `mask`, and return (rewards, terminated, truncated).

        The other lanes may change too: they are inactive, or are reset next.
        """


class LoopState(NamedTuple):
    """The counters and the output of `run_steps`."""

    lengths: np.ndarray  # [lane, episode]
    episode: np.ndarray  # [lane]: the number of finished episodes
    steps: np.ndarray  # [lane]: in the current episode
    is_truncated: np.ndarray  # [lane]: the episode ends once the agent has observed the current state
    streams: np.ndarray
    max_steps: int
    episode_offset: int  # the number of training episodes before these


@kernel
def run_steps(world: World, agent: Agent, turn: Turn, state: LoopState, step_count: int, learning: bool) -> bool:
    """Advance each active lane by at most `step_count` steps.

    The agent observes the last state of a truncated episode, but its action there is discarded.

    Returns:
        False if the agent chose an action that is out of range.
    """
    episode_count, offset = state.lengths.shape[1], state.episode_offset
    for _ in range(step_count):
        active, steps, was_truncated = load(turn.active), load(state.steps), load(state.is_truncated)
        if not any_lane(active):
            break
        world.reset(state.streams, active & (steps == 0))
        world.observe(turn.inputs)
        store(turn.chance, draw_uniform(state.streams))
        agent.act(turn, 0, learning)
        actions = where(active, load(turn.actions), 0)
        if any_lane((actions < 0) | (actions >= len(turn.values))):
            return False
        rewards, terminated, truncated = world.step(actions, active & ~was_truncated)
        done = active & (terminated | was_truncated)
        store(state.is_truncated, ~done & (truncated | (steps + 1 == state.max_steps)))
        store(turn.rewards, where(done, 0.0, rewards))
        store(state.steps, where(done | ~active, 0, steps + 1))
        for lane in iterate_lanes(done):
            terminal = not extract_lane(was_truncated, lane)
            if learning:
                reward = np.float64(extract_lane(rewards, lane)) if terminal else 0.0
                agent.end_trial(turn, np.int64(lane), reward, terminal)  # type: ignore[arg-type]
            state.lengths[lane, state.episode[lane]] = extract_lane(steps, lane) + terminal
            state.episode[lane] += 1
            turn.progress[lane] = (offset + state.episode[lane]) / (offset + episode_count) if learning else 1.0
            turn.active[lane] = state.episode[lane] < episode_count
    return True
