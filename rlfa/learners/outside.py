"""An agent that was trained outside rlfa, whose results are read from a file. See docs/outside-agents.md."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from pydantic import Field, JsonValue, NonNegativeInt, ValidationError

from rlfa.interface import Agent, Learner, Problem, Result, Task
from rlfa.settings import Settings

SCHEDULE_SETTINGS = {"games", "test_every"}  # these determine when tests occur, not their results
SUFFIX = ".jsonl"


@runtime_checkable
class HasTestPhases(Protocol):
    """A task that tests the policy after each number of training games in `checkpoints`."""

    @property
    def checkpoints(self) -> list[int]: ...


class SavedTest(Settings):
    """The result of one test phase: one line of a JSON Lines file."""

    seed: NonNegativeInt = Field(description="Seed of the training run")
    games: NonNegativeInt = Field(description="Number of training games before the test")
    columns: dict[str, int | float] = Field(description="Measured values, by curve column")
    conditions: dict[str, JsonValue] = Field(description="Task settings of the test, from `get_test_conditions`")


def get_test_conditions(task: Task) -> dict[str, JsonValue]:
    """Return the settings of `task` that affect a test result and differ from their defaults."""
    return task.model_dump(mode="json", exclude=SCHEDULE_SETTINGS, exclude_defaults=True)


def read_tests(path: Path) -> list[SavedTest]:
    """Return the test results in the JSON Lines file at `path`.

    Raises:
        ValueError: If the file is unreadable, or a line is not a `SavedTest`.
    """
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise ValueError(f"the tests in {path.absolute()} cannot be read: {error}") from None
    tests = []
    for line_number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                tests.append(SavedTest.model_validate_json(line))
        except ValidationError as error:
            raise ValueError(
                f"line {line_number} of {path} is not a valid test result: {error.errors()[0]['msg']}"
            ) from None
    return tests


class Outside(Learner):
    """Settings of a learner that does not train: its curves are the saved test results of an external agent."""

    seconds_per_action = 0.0
    remark = "trained outside"

    tests: str = Field(pattern=rf"\{SUFFIX}$", description="Path of the file that `record_test` wrote")

    def build(self, problem: Problem, seeds: Sequence[int]) -> Agent:
        raise ValueError("this agent was trained outside: rlfa has its test results, but no policy to run")

    def check_task(self, task: Task) -> None:
        checkpoints, tested_games = _get_checkpoints(task), {games for _, games in self._load_matching_tests(task)}
        if missing := [games for games in checkpoints if games not in tested_games]:
            raise ValueError(
                f"{self.tests} has no test after {missing[0]} games; "
                f"set task.games and task.test_every to match its tests, after {sorted(tested_games)} games"
            )

    def run(self, task: Task, seeds: Sequence[int]) -> list[Result]:
        tests, checkpoints = self._load_matching_tests(task), _get_checkpoints(task)

        def build_result(seed: int) -> Result:
            if missing := [games for games in checkpoints if (seed, games) not in tests]:
                return Result(seed, {}, {}, 0.0, error=f"{self.tests} has no test of seed {seed} at game {missing[0]}")
            rows = [{"games": games, **tests[seed, games].columns} for games in checkpoints]
            return Result(seed, {name: np.array([row[name] for row in rows]) for name in rows[0]}, {}, 0.0)

        return list(map(build_result, seeds))

    def _load_matching_tests(self, task: Task) -> dict[tuple[int, int], SavedTest]:
        """Return the saved tests whose conditions match `task`, keyed by (seed, games)."""
        saved, expected = read_tests(Path(self.tests)), get_test_conditions(task)
        if not saved:
            raise ValueError(f"{self.tests} holds no tests; add some with record_test")
        tests: dict[tuple[int, int], SavedTest] = {}
        for test in saved:
            if test.conditions == expected and tests.setdefault((test.seed, test.games), test) != test:
                raise ValueError(f"{self.tests} has two tests of seed {test.seed} after {test.games} games; remove one")
        if not tests:
            nearest = min((_list_differences(test.conditions, expected) for test in saved), key=len)
            raise ValueError(f"{self.tests} has no test with these settings; the nearest has {', '.join(nearest)}")
        return tests


def _get_checkpoints(task: Task) -> list[int]:
    if not isinstance(task, HasTestPhases):
        raise ValueError("only a task with test phases, such as soccer, takes saved tests")
    return task.checkpoints


def _list_differences(saved: dict[str, JsonValue], expected: dict[str, JsonValue]) -> list[str]:
    return [f"task.{name}={saved.get(name)}" for name in expected | saved if saved.get(name) != expected.get(name)]
