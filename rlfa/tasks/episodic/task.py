"""The base classes of episodic tasks: train for a fixed number of episodes, and record the length of each."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from rlfa.interface import Arrays, Learner, Problem, Result
from rlfa.scenes import Scene
from rlfa.settings import PositiveCount
from rlfa.simd import LANES
from rlfa.simd.vectors import copy_aligned, zeros
from rlfa.tasks.episodic.encoding import Encoding, design_encoding
from rlfa.tasks.episodic.episodes import Episodes, RecordedEpisode
from rlfa.tasks.episodic.measures import MEASURES, MEASURES_WITH_REWARD
from rlfa.training.batch import Batch, split_seeds
from rlfa.training.policy_verification import needs_verification, record_actions
from rlfa.training.trained import ObservationEncoder, Trained
from rlfa.training.warm_start import ResumableTask

TEST_EPISODES = 20
MAX_REPLAY_STEPS = 10_000
MAX_ACTIONS = 64  # of an `EncodedTask`


class EpisodicTask(ResumableTask):
    """A single-player task with episodes. A subclass implements `problem` and `play`."""

    measures = MEASURES
    usual_length: ClassVar[int] = 100  # the typical number of steps in an episode, for runtime estimates

    episodes: PositiveCount = Field(description="Number of training episodes.")
    max_steps: int = Field(ge=1, le=100_000_000, description="Number of steps after which an episode is truncated.")

    @abstractmethod
    def play(self, episodes: Episodes) -> list[Arrays]:
        """Create a `World`, and return the curves of `episodes.play(world)`, with any additional columns."""

    def compute_extras(self, batch: Batch) -> list[Arrays]:
        """Return each seed's `Result.extras` after training, such as its values over a grid of states."""
        return [{} for _ in batch.seeds]

    def draw(self, states: np.ndarray) -> Scene | None:
        """Return the scene of an episode with the unsquashed `states[frame, input]`, or None if there is none."""
        return None

    def estimated_seconds(self, learner: Learner, seeds: int) -> float:
        return (
            self.estimate_retraining_seconds(seeds)
            + self.episodes * self.usual_length * seeds * learner.seconds_per_action
        )

    def shortened(self) -> Self:
        return super().shortened().model_copy(update={"episodes": 8, "max_steps": 100})

    def run(self, learner: Learner, seeds: Sequence[int]) -> list[Result]:
        episodes = self.start_training(learner, seeds)
        batch, input_samples = episodes.batch, episodes.sample_inputs() if needs_verification(episodes.batch) else None
        results = batch.collect_results(self.play(episodes), self.compute_extras(batch))
        if input_samples is not None:
            record_actions(batch, input_samples, results)
        return results

    def start_training(self, learner: Learner, seeds: Sequence[int]) -> Episodes:
        """Return the training episodes for `play`, with a new agent or that of `resume`."""
        if self.resume:
            return self.load_run(self.resume).retrain(len(seeds)).continue_training(self, seeds)
        return Episodes(self.create_initial_batch(learner, seeds), self.episodes, self.max_steps, learning=True)

    def retrain(self, run: Trained, lane_count: int) -> Episodes:
        episodes = self.start_training(run.learner, [run.seed] * lane_count)
        run.require_same_curve(self.play(episodes)[0])
        return episodes

    def evaluate(self, trained: Trained, seeds: Sequence[int]) -> list[dict[str, float]]:
        """Return, for each seed, the mean of each column over `TEST_EPISODES` episodes without learning."""
        self.require_compatible(trained)
        return [
            {name: float(column.mean()) for name, column in curve.items()} | {"episode": trained.time}
            for batch in map(trained.create_batch, split_seeds(seeds))
            for curve in self.play(Episodes(batch, TEST_EPISODES, self.max_steps, learning=False))
        ]

    def replay(self, trained: Trained, steps: int | None = None, seed: int | None = None) -> Scene | None:
        if type(self).draw is EpisodicTask.draw:
            return None
        self.require_compatible(trained)
        batch = trained.create_batch([trained.seed if seed is None else seed])
        episode = RecordedEpisode(batch, self.max_steps, steps or MAX_REPLAY_STEPS)
        (length,) = self.play(episode)[0]["steps"]
        scene = self.draw(self.decode_inputs(np.array(episode.observations, float), trained.learner))
        return scene and add_episode_captions(scene, length)

    def decode_inputs(self, inputs: np.ndarray, learner: Learner) -> np.ndarray:
        """Return the states for which `learner` was given `inputs[frame, input]`."""
        problem = self.get_raw_problem(learner)
        return problem.low + (inputs + 1) / 2 * (problem.high - problem.low) if learner.squash_inputs else inputs

    def squash(self, observations: np.ndarray, raw_problem: Problem) -> None:
        low, high = raw_problem.low[:, None], raw_problem.high[:, None]
        observations[:] = 2 * (observations - low) / (high - low) - 1


class EncodedTask(EpisodicTask):
    """A task whose observations may have any range, and may be categories. It defines its own reward."""

    measures = MEASURES_WITH_REWARD

    @abstractmethod
    def describe_observations(self) -> Problem:
        """Return the problem in the task's own units. Categories are consecutive integers from `low`."""

    def problem(self, learner: Learner) -> Problem:
        return design_encoding(self.describe_observations(), learner)[1]

    def make_encoding(self, learner: Learner) -> Encoding:
        """Return the conversion of this task's observations to the inputs of `learner`."""
        return design_encoding(self.describe_observations(), learner)[0]

    def make_observation_encoder(self, learner: Learner) -> ObservationEncoder:
        return self.make_encoding(learner).encode_blocks

    def decode_inputs(self, inputs: np.ndarray, learner: Learner) -> np.ndarray:
        return self.make_encoding(learner).decode(inputs)


def add_episode_captions(scene: Scene, length: int) -> Scene:
    """Return `scene` with default captions and description, where it has none, for an episode of `length` steps."""
    prefix = f"The first {scene.frames - 1:,} steps of an" if scene.frames < length else "An"
    return replace(
        scene,
        captions=scene.captions or [f"step {step}" for step in range(scene.frames)],
        description=scene.description or f"{prefix} episode of {length:,} steps, without further learning.",
    )


def create_box_problem(
    names: Sequence[str],
    low: ArrayLike,
    high: ArrayLike,
    action_count: int,
    is_squashed: bool = False,
    value_counts: Mapping[str, float] | None = None,
) -> Problem:
    """Return a single-player problem whose inputs are bounded and not circular.

    Args:
        names: The name of each input.
        low: The lower bound of each input.
        high: The upper bound of each input.
        action_count: The number of actions.
        is_squashed: Replaces all bounds by −1 and 1.
        value_counts: See `Problem.value_counts`.
    """
    ones = np.ones(len(names))
    low, high = (-ones, ones) if is_squashed else (np.array(low, float), np.array(high, float))
    return Problem(tuple(names), low, high, np.zeros(len(names), bool), action_count, value_counts=value_counts or {})


def query_action_values(batch: Batch, inputs: np.ndarray) -> np.ndarray:
    """Return each seed's action values for `inputs[..., input]`, as `[seed, ..., action]`."""
    rows = inputs.reshape(-1, inputs.shape[-1], 1)
    _, values = batch.query(copy_aligned(rows.repeat(LANES, axis=-1)), zeros((len(rows), LANES)), 0)
    return np.moveaxis(values, -1, 0).reshape(LANES, *inputs.shape[:-1], -1)[: len(batch.seeds)]
