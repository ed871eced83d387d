"""`check_learner` trains a learner on a shortened task, and reports interface violations. `rlfa check` calls it."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlfa.conformance.error_messages import format_learner_error
from rlfa.conformance.monitor import AgentMonitor, InterfaceViolation
from rlfa.interface import Arrays, Learner, Problem, Task
from rlfa.training import validate_pairing

__all__ = ["check_learner"]

SEEDS = (11, 12, 13, 14, 15)
LAST_LANE = len(SEEDS) - 1
MAX_TURNS = 12_000  # training is lengthened until the agent has learned something, or has had this many turns

log = logging.getLogger(__name__)


def check_learner(task: Task, learner: Learner) -> list[str]:
    """Check that `learner` conforms to the interface on `task`. How well it learns is not checked.

    Returns:
        A message for each violation or exception; empty if the learner conforms.
    """
    messages: list[str] = []
    try:
        validate_pairing(task, learner)
        messages.extend(_find_violations(task.shortened(), learner))
    except Exception as error:
        messages.append(str(error) if isinstance(error, InterfaceViolation) else format_learner_error(error))
    return messages


class ConformanceRun:
    """Trains one batch, with an `AgentMonitor` around each of its agents."""

    def __init__(self, task: Task, learner: Learner, seeds: Sequence[int], forwards_tests: bool = True) -> None:
        self.monitors = monitors = list[AgentMonitor]()

        class MonitoredLearner(type(learner)):  # type: ignore[misc]
            def build(self, problem: Problem, seeds: Sequence[int]) -> Any:
                agent = learner.build(problem, seeds)
                if hasattr(agent, "select_action") and not hasattr(
                    agent, "act"
                ):  # a scripted team, which needs no Turn
                    return agent
                monitors.append(AgentMonitor(agent, problem, seeds, forwards_tests))
                monitors[-1].copy_policy(0)  # validates its types
                return monitors[-1]

        self.results = task.run(MonitoredLearner.model_construct(**dict(learner)), seeds)
        # Copied now, as later tests may modify a faulty agent.
        self.policies = [[monitor.copy_policy(lane) for lane in range(len(seeds))] for monitor in monitors]

    def matches(self, lane: int, other: ConformanceRun, other_lane: int) -> bool:
        """Return whether `lane` and `other_lane` of `other` have the same training actions and final policies."""
        return all(
            monitor.list_actions(lane) == other_monitor.list_actions(other_lane)
            and _are_identical(self.policies[index][lane], other.policies[index][other_lane])
            for index, (monitor, other_monitor) in enumerate(zip(self.monitors, other.monitors, strict=True))
        )


def _find_violations(task: Task, learner: Learner) -> Iterator[str]:
    task, run, has_learned = _train_until_learned(task, learner)
    yield from dict.fromkeys(f"training {result.error}" for result in run.results if result.error)
    if not run.matches(LAST_LANE, ConformanceRun(task, learner, SEEDS), LAST_LANE):
        raise InterfaceViolation(
            "the same seeds gave different results twice. Take random numbers only from `turn.chance` and "
            "`generators(seeds)`, and keep what is learned in the agent, not in a global or a class attribute"
        )
    untested_run = ConformanceRun(task, learner, SEEDS, forwards_tests=False)
    if not untested_run.matches(LAST_LANE, ConformanceRun(task, learner, SEEDS[LAST_LANE:], forwards_tests=False), 0):
        yield (
            "a seed's result depends on the other seeds in its batch. Lanes must share neither weights nor a "
            "random generator, and a lane that is not `turn.active` must not learn"
        )
    if not (
        run.matches(LAST_LANE, untested_run, LAST_LANE) and all(map(_is_unchanged_by_tests, untested_run.monitors))
    ):
        yield "tests change the agent. When `learning` is false, `act` must not learn or draw its own random numbers"
    elif not all(_is_restorable(monitor, learner) for monitor in run.monitors if hasattr(monitor.agent, "policy")):
        yield (
            "a stored policy does not replay. `policy(lane)` must return views, not copies, of all that the lane "
            "has learned; `restored()` can recompute any state that derives from them"
        )
    if run.monitors and not has_learned:
        message = (
            f"nothing was learned in {len(run.monitors[0].action_history):,} turns: the agent's values and actions are "
            "those of a new one, so its updates were not checked. If it has a warm-up, shorten that for the check"
        )
        if any(monitor.copy_policy(LAST_LANE) for monitor in run.monitors):
            yield message
        else:  # an agent that stores nothing may be a fixed baseline
            log.warning("%s", message)


def _train_until_learned(task: Task, learner: Learner) -> tuple[Task, ConformanceRun, bool]:
    """Lengthen training until the agent changes. Return the last task, its run, and whether the agent has learned."""
    length_setting = next((measure.schedule[0] for measure in task.measures.values() if measure.schedule), None)
    turn_count = 0
    while True:
        run = ConformanceRun(task, learner, SEEDS)
        has_learned = any(_has_learned(monitor, learner) for monitor in run.monitors)
        previous_count, turn_count = turn_count, sum(len(monitor.action_history) for monitor in run.monitors)
        if has_learned or not length_setting or not previous_count < turn_count < MAX_TURNS:
            return task, run, has_learned
        task = task.model_copy(update={length_setting: 4 * getattr(task, length_setting)})


def _has_learned(monitor: AgentMonitor, learner: Learner) -> bool:
    """Compare with a new agent, by action values if there are any: actions also change with an exploration schedule."""
    agents = monitor.agent, learner.build(monitor.problem, monitor.seeds)
    trained, untrained = (monitor.query_recent_turns(agent, len(SEEDS)) for agent in agents)
    rows = slice(1, None) if trained.size and trained[:, 1:].any() else slice(None)
    return bool(trained.size) and not np.array_equal(trained[:, rows], untrained[:, rows])


def _is_unchanged_by_tests(monitor: AgentMonitor) -> bool:
    policy = monitor.copy_policy(LAST_LANE)
    first, second = (monitor.query_recent_turns(monitor.agent, len(SEEDS)) for _ in range(2))
    return np.array_equal(first, second, equal_nan=True) and _are_identical(policy, monitor.copy_policy(LAST_LANE))


def _is_restorable(monitor: AgentMonitor, learner: Learner) -> bool:
    """Return whether a new agent acts as the trained one does once it has been given the policy."""
    new_agent: Any = learner.build(monitor.problem, monitor.seeds)
    for lane in range(len(SEEDS)):
        policy = monitor.copy_policy(lane)
        for name, array in new_agent.policy(lane).items():
            array[...] = policy[name]
    if hasattr(new_agent, "restored"):
        new_agent.restored()
    expected, actual = (monitor.query_recent_turns(agent, len(SEEDS)) for agent in (monitor.agent, new_agent))
    return np.array_equal(expected, actual, equal_nan=True) and _are_identical(
        new_agent.policy(LAST_LANE), monitor.copy_policy(LAST_LANE)
    )


def _are_identical(first: Arrays, second: Arrays) -> bool:
    return first.keys() == second.keys() and all(first[name].tobytes() == second[name].tobytes() for name in first)
