"""The task `gymnasium`: episodic training on an environment from `gymnasium.make`."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Annotated, NamedTuple, Self

import gymnasium
import numpy as np
from pydantic import Field, model_validator

from rlfa.hashing.source import get_package_name
from rlfa.interface import Arrays, Learner, Problem
from rlfa.tasks.episodic.episodes import Episodes
from rlfa.tasks.episodic.task import MAX_ACTIONS, EncodedTask, create_box_problem
from rlfa.tasks.gymnasium.spaces import MAX_BOUND, describe_components
from rlfa.tasks.gymnasium.statistics import get_statistics, list_layers, restore_statistics
from rlfa.tasks.gymnasium.world import EnvironmentStepper
from rlfa.training.seeding import seed_global_generators
from rlfa.training.user_seeding import derive_seed

SECONDS_PER_STEP = 2e-5
UNHASHED_PACKAGES = ("gymnasium", "pipeline")  # their modules are not part of a run's code version
_MODULE_CACHE: dict[str, list[str]] = {}  # creating an environment may be slow

Bound = Annotated[float, Field(ge=-MAX_BOUND, le=MAX_BOUND)]
type Scalar = str | bool | int | float | None
type Option = Scalar | list[Option] | dict[Scalar, Option]


class EnvironmentDescription(NamedTuple):
    """What one instance of the environment reveals about all."""

    problem: Problem
    statistic_names: frozenset[str]
    modules: frozenset[str]  # that register, create, define or wrap the environment


class Gymnasium(EncodedTask):
    """A Gymnasium environment with bounded observations and discrete actions."""

    name = "gymnasium"
    usual_length = 200

    id: str = Field(description="Environment id for gymnasium.make, optionally as MODULE:ID.")
    options: dict[str, Option] = Field(description="Keyword arguments for gymnasium.make.")
    bounds: tuple[tuple[Bound, Bound] | None, ...] | None = Field(
        description="[low, high] for each component of the flattened observation; null uses the observation space's."
    )

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        for low, high in filter(None, self.bounds or ()):
            if low >= high:
                raise ValueError(f"in bounds, [{low}, {high}] must be [LOW, HIGH], with LOW below HIGH")
        return self

    def create_environment(self) -> gymnasium.Env:
        """Return a new environment, or raise ValueError with the reason why `gymnasium.make` failed."""
        try:
            return gymnasium.make(self.id, **{"disable_env_checker": True, **self.options})  # type: ignore[arg-type]
        except Exception as error:  # the environment's own code runs here
            raise ValueError(f"Gymnasium cannot make {self.id}: {type(error).__name__}: {error}") from error

    def describe_environment(self) -> EnvironmentDescription:
        """Inspect a temporary environment, and raise ValueError if its spaces are not supported."""
        with seed_global_generators(0), self.create_environment() as environment:
            observation_space, action_space = environment.observation_space, environment.action_space
            statistic_names = frozenset(get_statistics(environment))
        if not isinstance(action_space, gymnasium.spaces.Discrete):
            raise ValueError(f"the learners need Discrete actions, but {self.id} has {action_space}")
        if action_space.n > MAX_ACTIONS:
            raise ValueError(f"{self.id} has {action_space.n} actions; the limit is {MAX_ACTIONS}")
        low, high, category_counts = describe_components(observation_space, self.bounds)
        problem = create_box_problem(
            [f"x{i}" for i in range(len(low))],
            low,
            high,
            int(action_space.n),
            value_counts={f"x{i}": count for i, count in category_counts.items()},
        )
        return EnvironmentDescription(problem, statistic_names, frozenset(_iterate_modules(self.id, environment)))

    def list_dynamic_modules(self) -> list[str]:
        """Return the environment's modules outside Gymnasium. They are part of a run's code, so an edit reruns it."""
        if (key := repr((self.id, self.options))) not in _MODULE_CACHE:
            _MODULE_CACHE[key] = [
                name for name in self.describe_environment().modules if get_package_name(name) not in UNHASHED_PACKAGES
            ]
        return _MODULE_CACHE[key]

    def describe_observations(self) -> Problem:
        return self.describe_environment().problem

    def has_task_state(self, policy: Arrays) -> bool:
        return self.describe_environment().statistic_names <= policy.keys()

    def estimated_seconds(self, learner: Learner, seeds: int) -> float:
        return super().estimated_seconds(learner, seeds) + self.episodes * self.usual_length * seeds * SECONDS_PER_STEP

    def play(self, episodes: Episodes) -> list[Arrays]:
        batch, is_test = episodes.batch, not episodes.learning
        seeds, encoding = [derive_seed(self, seed, is_test) for seed in batch.seeds], self.make_encoding(batch.learner)
        with ExitStack() as stack:
            environments = [stack.enter_context(self.create_environment()) for _ in seeds]
            for environment, statistics in zip(environments, batch.task_states, strict=True):
                restore_statistics(environment, statistics, freeze=is_test)
            stepper = EnvironmentStepper(environments, seeds, batch, encoding)
            curves = episodes.play(stepper.world)
            batch.task_states = list(map(get_statistics, environments))
        return [curve | {"reward": np.array(returns)} for curve, returns in zip(curves, stepper.returns, strict=True)]


def _iterate_modules(environment_id: str, environment: gymnasium.Env) -> Iterator[str]:
    if ":" in environment_id:
        yield environment_id.partition(":")[0]
    if spec := environment.unwrapped.spec:
        entry_point = getattr(spec.entry_point, "func", spec.entry_point)  # unwraps a `partial`
        yield entry_point.partition(":")[0] if isinstance(entry_point, str) else entry_point.__module__
    yield from (type(layer).__module__ for layer in list_layers(environment))
