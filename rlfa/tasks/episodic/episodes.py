"""Runs a batch through a fixed number of episodes."""

import itertools
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.random import SeedSequence, default_rng

from rlfa.interface import Arrays
from rlfa.simd import LANES
from rlfa.simd.streams import StreamPurpose, create_streams, pad_seeds
from rlfa.simd.unique_type_names import make_type_names_unique
from rlfa.simd.vectors import zeros
from rlfa.tasks.episodic.loop import LoopState, World, run_steps
from rlfa.training.batch import Batch
from rlfa.training.policy_verification import SAMPLE_COUNT

MAX_STEPS_PER_CALL = 20_000  # a kernel cannot be interrupted, so it returns to Python this often


class EpisodeLimits(Protocol):
    """The settings of a task that limit the length of training."""

    episodes: int
    max_steps: int


class Episodes:
    """The episodes of one training session or one test.

    Args:
        batch: The agent, and the seeds that the random numbers derive from.
        count: The number of episodes in each lane.
        max_steps: The step count at which an episode is truncated.
        learning: Whether these are training episodes.
        offset: The number of training episodes before these, in a resumed run.

    Attributes:
        generators: A NumPy generator for each lane, for a world that does not draw from `state.streams`.
    """

    def __init__(self, batch: Batch, count: int, max_steps: int, learning: bool, offset: int = 0) -> None:
        purpose = [StreamPurpose.TRAINING if learning else StreamPurpose.TESTING, *([offset] if offset else [])]
        self.batch, self.count, self.learning = batch, count, learning
        self.state = LoopState(
            lengths=zeros((LANES, count), np.int32),
            episode=zeros(LANES, np.int32),
            steps=zeros(LANES, np.int32),
            is_truncated=zeros(LANES, bool),
            streams=create_streams(batch.seeds, *purpose),
            max_steps=max_steps,
            episode_offset=offset,
        )
        self.generators = [default_rng(SeedSequence(seed, spawn_key=purpose)) for seed in pad_seeds(batch.seeds)]
        self._input_samples: np.ndarray | None = None

    def sample_inputs(self) -> np.ndarray:
        """Return an array `[sample, input, lane]` that `play` fills with inputs from throughout training."""
        self._input_samples = zeros((SAMPLE_COUNT, *self.batch.turn.inputs.shape))
        return self._input_samples

    def play(self, world: World) -> list[Arrays]:
        """Run all episodes in `world`, and return each seed's curve, with the columns `episode` and `steps`."""
        make_type_names_unique(world)
        seed_count, episode_numbers = len(self.batch.seeds), np.arange(1, self.count + 1) + self.state.episode_offset
        if self._input_samples is not None:
            self._play_and_sample(world, self._input_samples)
        while self.batch.turn.active.any():
            self.advance(world, MAX_STEPS_PER_CALL)
        self.batch.turn.active[:seed_count] = True
        return [{"episode": episode_numbers, "steps": steps} for steps in self.state.lengths[:seed_count]]

    def _play_and_sample(self, world: World, samples: np.ndarray) -> None:
        """Sample at growing intervals. A lane's samples depend only on its own steps."""
        turn = self.batch.turn
        self.advance(world, 1)
        samples[:] = turn.inputs
        for index in itertools.takewhile(lambda _: turn.active.any(), itertools.count(1)):
            self.advance(world, min(1 + index**2 // 16, MAX_STEPS_PER_CALL))
            np.copyto(samples[index % len(samples)], turn.inputs, where=turn.active)

    def advance(self, world: World, step_count: int) -> None:
        """Take at most `step_count` steps in each lane, and raise ValueError if an action is out of range."""
        batch, turn = self.batch, self.batch.turn
        if not batch.call(run_steps, world, batch.compiled_agent, turn, self.state, step_count, self.learning):
            raise ValueError(
                f"actions must be from 0 to {len(turn.values) - 1}, "
                f"but the agent chose {turn.actions[turn.active].tolist()}"
            )

    def continue_training(self, task: EpisodeLimits, seeds: Sequence[int]) -> Episodes:
        """Return further training episodes for the same agents. A lane with an unchanged seed keeps its generators."""
        unchanged_lanes = np.flatnonzero(np.equal(seeds, self.batch.seeds))
        self.batch.seeds, offset = seeds, self.state.episode_offset + self.count
        self.batch.turn.progress[:] = offset / (offset + task.episodes)
        session = Episodes(self.batch, task.episodes, task.max_steps, True, offset)
        for lane in unchanged_lanes:
            session.state.streams[:, lane], session.generators[lane] = (
                self.state.streams[:, lane],
                self.generators[lane],
            )
        return session


class RecordedEpisode(Episodes):
    """One test episode of one seed. `observations` holds the inputs of its first `max_recorded_steps` steps."""

    def __init__(self, batch: Batch, max_steps: int, max_recorded_steps: int) -> None:
        super().__init__(batch, 1, max_steps, learning=False)
        self.observations: list[np.ndarray] = []
        self._max_recorded_steps = max_recorded_steps

    def advance(self, world: World, step_count: int) -> None:
        is_recording, inputs = len(self.observations) <= self._max_recorded_steps, self.batch.turn.inputs
        super().advance(world, 1 if is_recording else step_count)
        if is_recording:
            self.observations.append(inputs[:, 0].copy())
            if len(self.observations) == self.state.lengths[0, 0] <= self._max_recorded_steps:
                world.observe(inputs)  # the terminal state, which the loop does not observe
                self.observations.append(inputs[:, 0].copy())
