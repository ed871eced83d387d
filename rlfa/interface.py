"""The interface between tasks and learners.

Seeds run in parallel, as the lanes of one batch: an array's last axis is the lane. A `Task` builds an `Agent` from a
`Learner`'s settings, passes it one `Turn` after another, and returns a `Result` for each seed.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from pydantic import Field

from rlfa.measures import Measure
from rlfa.settings import Settings
from rlfa.simd import LANES

if TYPE_CHECKING:
    from rlfa.scenes import Scene

type Trained = Any  # `rlfa.Trained`, which imports this module

DIVERGED = "diverged"  # the prefix of `Result.error` for a seed whose learned values are NaN or infinite

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Problem:
    """The observation and action spaces of a task: all that a learner knows about it."""

    input_names: tuple[str, ...]
    low: np.ndarray  # [input]
    high: np.ndarray  # [input]
    circular: np.ndarray  # [input]: whether it wraps around from `high` to `low`, as an angle does
    actions: int
    players: int = 1
    # Whether the time limit truncates a trial that would have continued. In soccer it terminates the trial.
    outlasts_time_limit: bool = True
    has_games: bool = False  # whether training consists of games, each followed by a call of `end_game`
    # By input name, where the task knows it: the number of categories, which are evenly spaced from `low` to `high`,
    # or infinity for a continuous input.
    value_counts: Mapping[str, float] = field(default_factory=dict)

    @property
    def inputs(self) -> int:
        return len(self.input_names)


class Turn(NamedTuple):
    """The arrays that a task and an agent share. Lanes that are not `active` are to be ignored."""

    inputs: np.ndarray  # [input, lane]: the player's observation
    rewards: np.ndarray  # [lane]: earned since this player's last action
    progress: np.ndarray  # [lane]: the fraction of training that is complete
    chance: np.ndarray  # [lane]: a fresh random number in [0, 1), for exploration
    active: np.ndarray  # [lane]
    actions: np.ndarray  # [lane]: the selected actions, written by the agent
    values: np.ndarray  # [action, lane]: action values, optionally written by the agent


class UnusableRunError(ValueError):
    """A stored run cannot be loaded into this agent, or cannot be reproduced."""


class Agent(Protocol):
    """A batch of learning teams, one in each lane. A lane's behaviour must not depend on the other lanes.

    An agent is any Python object, or a NamedTuple whose two methods are kernels. It may also have:

    - `policy(lane) -> Arrays`: views of the lane's learned parameters, read to store them and written to replay them.
    - `restored()`: called after those views have been written.
    - `end_game(scored, conceded)`: called with each lane's goals after a training game of soccer.
    """

    def act(self, turn: Turn, player: int, learning: bool) -> None:
        """Select an action for each lane, and write it to `turn.actions`.

        Args:
            turn: The observations and rewards of `player`.
            player: The index of the acting player in its team.
            learning: False in a test, where the agent must not learn.
        """

    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        """Handle the end of a training trial (an episode) in one lane.

        If a truncated trial `outlasts_time_limit`, `act` has just been called with its final state.

        Args:
            turn: The shared arrays.
            lane: The lane whose trial ended.
            reward: The final reward, if `terminal`.
            terminal: True if the trial terminated, as by a goal; False if the time limit truncated it.
        """


class Learner(Settings):
    """The settings of a learning method."""

    tasks: ClassVar[tuple[str, ...] | None] = None  # the names of the supported tasks; None means all
    # Estimated compute time per seed and action, used to schedule a sweep and to estimate its remaining time.
    seconds_per_action: ClassVar[float] = 1e-6
    max_lanes: ClassVar[int] = LANES  # an agent in plain Python may take more, in multiples of `LANES`
    remark: ClassVar[str] = ""  # a note that follows the learner's name in labels
    needs_one_hot: ClassVar[bool] = False  # an input with n > 2 categories is encoded as n inputs of 0 or 1

    squash_inputs: bool = Field(default=False, description="Normalise the observations to about [-1, 1], for networks.")
    shared_policy: bool = Field(
        default=True,
        description="Share parameters among a team's players. If false, each player is an independent learner, "
        "built for a team of one.",
    )
    legacy_encoding: bool = Field(
        default=False,
        description="Encode observations as releases up to 0.2.0 did, which their policies require: categories as "
        "ordinal numbers, no rescaling of ranges that float32 cannot resolve, and tilings displaced by (1, 3, 5, ...) "
        "whatever their count.",
    )

    @abstractmethod
    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        """Return an untrained agent.

        Args:
            problem: The task's observation and action spaces.
            seeds: One seed for each lane: `LANES` of them, unless `max_lanes` allows more.
        """

    def check(self, problem: Problem) -> None:
        """Raise ValueError if these settings are incompatible with `problem`."""

    def check_task(self, task: Task) -> None:
        """Raise ValueError if these settings are incompatible with `task` in a way that its `Problem` does not show."""

    def run(self, task: Task, seeds: Sequence[int]) -> list[Result]:
        """Return a result for each of one batch of `seeds`. Only an externally trained learner overrides this."""
        return task.run(self, seeds)

    def explain(self, problem: Problem, policy: Arrays) -> Arrays:
        """Return additional arrays that help to interpret `policy`, to be stored with it."""
        return {}

    def bytes_per_seed(self, problem: Problem) -> int:
        """Return an estimate of one lane's memory use, so that a run that is too large can be rejected."""
        return 0


@dataclass(frozen=True)
class Result:
    """The outcome of training with one seed."""

    seed: int
    curve: Arrays  # columns of equal length; the first is the time axis
    policy: Arrays  # the learned parameters
    cpu_seconds: float  # this seed's share of its batch's CPU time, excluding compilation
    extras: Arrays = field(default_factory=dict)  # other measurements of the task
    error: str | None = None  # why this seed failed; the others in its batch are unaffected


class Task(Settings):
    """The settings of a task, with its protocol of training and testing."""

    name: ClassVar[str]
    measures: ClassVar[Mapping[str, Measure]] = {}  # the first is a run's primary metric
    warm_start_settings: ClassVar[tuple[str, ...]] = ()  # the warm-start settings; a run may set at most one

    @abstractmethod
    def problem(self, learner: Learner) -> Problem:
        """Return the observation and action spaces, as encoded for `learner`."""

    @abstractmethod
    def run(self, learner: Learner, seeds: Sequence[int]) -> list[Result]:
        """Train `learner` on one batch of at most `LANES` seeds, and return a result for each."""

    @abstractmethod
    def estimated_seconds(self, learner: Learner, seeds: int) -> float:
        """Return an estimate of the compute time for one batch, where `seeds` is the number of seeds."""

    def check(self, learner: Learner) -> None:
        """Raise ValueError if these settings are incompatible with `learner`."""

    def shortened(self) -> Self:
        """Return this task with only enough training for a smoke test of a learner."""
        return self

    def get_referenced_runs(self) -> dict[str, Trained]:
        """Return the stored runs that these settings refer to, by setting name."""
        return {}

    def evaluate(self, trained: Trained, seeds: Sequence[int]) -> list[dict[str, float]]:
        """Test the policy of `trained` without learning.

        Returns:
            For each of `seeds`, a value for each column of the learning curve.

        Raises:
            ValueError: If the task has no test phase.
        """
        raise ValueError(f"the task {self.name} has no tests, so it cannot evaluate a policy")

    def replay(self, trained: Trained, steps: int | None = None, seed: int | None = None) -> Scene | None:
        """Return the scene of a test, or None if this task cannot be drawn.

        Args:
            trained: The run whose policy acts.
            steps: The number of leading steps to show.
            seed: The seed of the test; by default the run's own.
        """
        return None
