"""A finished run as an object: it acts, gives action values, and can be tested, replayed or used as an opponent."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from rlfa.interface import Agent, Arrays, Learner, Problem, Task, Turn, UnusableRunError
from rlfa.simd import LANES
from rlfa.training.batch import Batch
from rlfa.training.lockstep import widen_batch
from rlfa.training.policy_verification import verify_policy
from rlfa.training.user_seeding import seed_user_code

PolicyFunction = Callable[[np.ndarray], ArrayLike]  # from `observations[row, input]` to `actions[row]`
# From float64 `observations[block, lane, component]` to a learner's float32 `inputs[block, input, lane]`
ObservationEncoder = Callable[[np.ndarray], np.ndarray]
MAX_ROWS_PER_QUERY = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Trained:
    """A run at one checkpoint. It acts as it did in the tests there, and does not learn.

    Attributes:
        last_policy: The policy at the end of training. `policy` is that of the checkpoint.
        id: The run's id if it is stored, and otherwise empty.
        checkpoint: "last", "best", or a value on the curve's time axis.
    """

    task: Task
    learner: Learner
    seed: int
    last_policy: Arrays
    curve: Arrays
    id: str = ""
    checkpoint: str = "last"

    def __post_init__(self) -> None:
        _ = self.checkpoint_index  # raises if the checkpoint does not exist

    @classmethod
    def from_function(cls, choose: PolicyFunction, task: Task, squash_inputs: bool = False) -> Self:
        """Wrap an external policy.

        Args:
            choose: Maps `observations[row, input]` to integer `actions[row]`.
            task: The task that the policy is for.
            squash_inputs: Whether `choose` takes squashed observations.
        """
        return cls(task, FunctionLearner(choose=choose, squash_inputs=squash_inputs), 0, {}, {})

    def __repr__(self) -> str:
        return f"<{type(self.learner).__name__} trained on {self.task.name}: {self.name}>"

    def act(self, observation: ArrayLike, player: int | None = None) -> np.ndarray:
        """Choose actions, with the exploration of the run's tests.

        Args:
            observation: One observation, or an array `[..., input]`. Unsquashed, as the environments give it.
            player: The index of the player that acts. If None, and the second-last axis of `observation` has the
                length of the team, that axis runs over the players.

        Returns:
            One action, or an array `[...]`.

        Raises:
            ValueError: `observation` has the wrong length or contains NaN, or `player` is invalid or required.
        """
        return self._query(observation, player)[0][()]

    def values(self, observation: ArrayLike, player: int | None = None) -> np.ndarray:
        """Return the action values, `[..., action]`. The arguments are those of `act`."""
        return self._query(observation, player)[1]

    def at(self, checkpoint: str | int) -> Self:
        """Return the same run at another `checkpoint`: "best", "last", or a value on the curve's time axis."""
        return replace(self, checkpoint=str(checkpoint).lower())

    @property
    def name(self) -> str:
        """ID or ID@CHECKPOINT, as in a setting."""
        return (self.id or "this run") + ("" if self.checkpoint == "last" else f"@{self.checkpoint}")

    @cached_property
    def times(self) -> list[int]:
        """The curve's time axis: the number of training games or episodes before each row."""
        return next((column.tolist() for column in self.curve.values()), [0])

    @cached_property
    def checkpoint_index(self) -> int:
        """The index of the checkpoint's row in the curve."""
        return len(self.times) - 1 if self.checkpoint == "last" else self._restorable_task.find_checkpoint_index(self)

    @property
    def time(self) -> int:
        """The number of training games or episodes before the checkpoint."""
        return self.times[self.checkpoint_index]

    @property
    def is_last(self) -> bool:
        """Whether the checkpoint is the end of training."""
        return self.time == self.times[-1]

    @cached_property
    def policy(self) -> Arrays:
        """The policy at the checkpoint. Only the last is stored; runs are deterministic, so others are retrained."""
        lacks_task_state = (
            self.curve and isinstance(self.task, RestorableTask) and not self.task.has_task_state(self.last_policy)
        )
        return self.last_policy if self.is_last and not lacks_task_state else self.retrain(1).batch.policy(0)

    def retrain(self, lane_count: int) -> TrainingSession:
        """Repeat the run up to its checkpoint, identically in `lane_count` lanes."""
        with seed_user_code(self.task, self.learner, self.seed):  # a user's code may draw from np.random
            return self._restorable_task.retrain(self, lane_count)

    def create_batch(self, seeds: Sequence[int]) -> Batch:
        """Return a batch with the checkpoint's policy in every lane, to be tested with `seeds`."""
        batch = self._restorable_task.create_batch(self.learner, [self.seed] * len(seeds))
        batch.restore(self.policy)
        verify_policy(batch, self.policy, self.name)
        batch.seeds = seeds
        batch.turn.progress[:] = self.time / max(self.times[-1], 1)
        return batch

    def require_same_curve(self, retrained_curve: Arrays) -> None:
        """Raise UnusableRunError unless `retrained_curve` equals the stored curve up to the checkpoint."""
        for name, column in self.curve.items():
            if not np.array_equal(retrained_curve.get(name, []), column[: self.checkpoint_index + 1], equal_nan=True):
                raise UnusableRunError(
                    f"{self.name} was trained again, but its {name} differs from the stored curve, so its code or data "
                    "have changed, or its seeds share a random generator. "
                    f"Only its last policy can be used, as in task.start_from={self.id or 'RUN_ID'}"
                )

    @property
    def _restorable_task(self) -> RestorableTask:
        if not isinstance(self.task, RestorableTask):
            raise ValueError(f"the task {self.task.name} has a protocol of its own, which cannot restore a policy")
        return self.task

    @cached_property
    def _batch(self) -> Batch:
        batch = self.create_batch([self.seed] * LANES)
        if not hasattr(batch.agent, "act"):
            raise ValueError(f"{self.name} is a scripted team, which reads the task's state and takes no observation")
        return batch

    @cached_property
    def _problem(self) -> Problem:
        return self._restorable_task.get_raw_problem(self.learner)

    @cached_property
    def _encoder(self) -> ObservationEncoder:
        return self._restorable_task.make_observation_encoder(self.learner)

    @cached_property
    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def _query(self, observation: ArrayLike, player: int | None) -> tuple[np.ndarray, np.ndarray]:
        """Return `actions[...]` and `values[..., action]` for `observation[..., input]`."""
        inputs, problem = np.array(observation, float, ndmin=1), self._problem
        if inputs.shape[-1] != problem.inputs:
            raise ValueError(f"{self.name} takes {problem.inputs} inputs, but an observation has {inputs.shape[-1]}")
        if np.isnan(inputs).any():
            raise ValueError("an observation contains NaN")
        if player is None and problem.players > 1 and inputs.shape[-2:-1] == (problem.players,):
            by_player = (self._query(inputs[..., i, :], i) for i in range(problem.players))
            team_actions, team_values = zip(*by_player, strict=True)
            return np.stack(team_actions, axis=-1), np.stack(team_values, axis=-2)
        if player is None and problem.players > 1 and not self.learner.shared_policy:
            raise ValueError(f"each player of {self.name} has a separate policy; select one with player=")
        if player not in (None, *range(problem.players)):
            raise ValueError(f"the players of {self.name} are 0 to {problem.players - 1}, not {player}")
        rows = inputs.reshape(-1, problem.inputs)
        actions, values = np.empty(len(rows), np.int64), np.empty((len(rows), problem.actions), np.float32)
        for start in range(0, len(rows), MAX_ROWS_PER_QUERY):
            chunk = slice(start, start + MAX_ROWS_PER_QUERY)
            actions[chunk], values[chunk] = self._query_rows(rows[chunk], int(player or 0))
        return actions.reshape(inputs.shape[:-1]), values.reshape(*inputs.shape[:-1], problem.actions)

    def _query_rows(self, rows: np.ndarray, player: int) -> tuple[np.ndarray, np.ndarray]:
        """Query the agent in blocks of `LANES` rows."""
        batch, problem, block_count = self._batch, self._problem, -(-len(rows) // LANES)
        inputs = self._encoder(np.resize(rows, (block_count, LANES, problem.inputs)))
        actions, values = batch.query(inputs, self._generator.random((block_count, LANES), np.float32), player)
        return actions.ravel()[: len(rows)], values.swapaxes(1, 2).reshape(-1, problem.actions)[: len(rows)]


class TrainingSession(Protocol):
    """A batch, with the state of its training so far."""

    batch: Batch

    def continue_training(self, task: Any, seeds: Sequence[int]) -> Any:
        """Return a session that trains the same agents further, on `task`, which is of the same class."""


class RestorableTask(Task):
    """A task that can rebuild the agent of a finished run, as `Trained` requires."""

    @abstractmethod
    def retrain(self, run: Trained, lane_count: int, /) -> TrainingSession:
        """Repeat `run` up to its checkpoint in `lane_count` lanes, and check that the curve is the stored one."""

    @abstractmethod
    def squash(self, observations: np.ndarray, raw_problem: Problem, /) -> None:
        """Squash `observations[block, input, lane]` in place, for a learner with `squash_inputs`."""

    def make_observation_encoder(self, learner: Learner) -> ObservationEncoder:
        """Return the function that converts observations to the inputs of `learner`."""
        problem = self.get_raw_problem(learner)

        def encode(observations: np.ndarray) -> np.ndarray:
            inputs = np.ascontiguousarray(observations.clip(problem.low, problem.high).swapaxes(1, 2), np.float32)
            if learner.squash_inputs:
                self.squash(inputs, problem)
            return inputs

        return encode

    def has_task_state(self, policy: Arrays) -> bool:
        """Return whether `policy` has all the state that this task learns. Releases up to 0.2.0 stored none."""
        return True

    def find_checkpoint_index(self, run: Trained) -> int:
        """Return the row of `run.checkpoint` in the run's curve, or raise ValueError if there is none."""
        raise ValueError(f"the task {self.name} has no test phases, so {run.name} is no checkpoint; leave out the @")

    def adapt_learner(self, learner: Learner) -> Learner:
        """Return `learner`, with any settings that this task imposes."""
        return learner

    def get_raw_problem(self, learner: Learner) -> Problem:
        """Return the problem in the units of the task's observations, with no encoding."""
        return self.problem(learner.model_copy(update={"squash_inputs": False, "legacy_encoding": True}))

    def create_batch(self, learner: Learner, seeds: Sequence[int]) -> Batch:
        """Return a batch with an untrained agent."""
        return widen_batch(Batch(self.adapt_learner(learner), self.problem(learner), seeds))


class FunctionLearner(Learner):
    """Adapts a fixed policy function to the `Learner` interface."""

    choose: PolicyFunction = Field(description="The policy: maps observations[row, input] to integer actions[row].")
    legacy_encoding: bool = Field(default=True, description="Pass observations in the task's own units.")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        return FunctionAgent(self.choose)


class FunctionAgent(NamedTuple):
    """Calls `choose` on the observations of the active lanes, and does not learn."""

    choose: PolicyFunction

    def act(self, turn: Turn, player: int, learning: bool) -> None:
        observations = turn.inputs.T[turn.active]
        actions = np.asarray(self.choose(observations))
        if actions.shape != (len(observations),) or actions.dtype.kind not in "iu":
            raise ValueError(
                f"for observations of shape {observations.shape}, a policy must give integers of shape "
                f"{(len(observations),)}, not {actions.dtype} {actions.shape}"
            )
        turn.actions[turn.active] = actions

    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        """Do nothing."""

    def policy(self, lane: int) -> Arrays:
        return {}
