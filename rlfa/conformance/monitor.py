"""A proxy for an agent, which records its calls and checks each against the interface."""

import inspect
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlfa.interface import Arrays, Problem, Turn
from rlfa.simd.kernel import is_kernel
from rlfa.simd.unique_type_names import make_type_names_unique

REQUIRED_METHODS = {"act": ("turn", "player", "learning"), "end_trial": ("turn", "lane", "reward", "terminal")}
WRITABLE_FIELDS = ("actions", "values")  # of a `Turn`
RECORDED_TURN_COUNT = 40
UNSET_ACTION = -(2**31)


class InterfaceViolation(Exception):
    """The learner violates the interface. The message is for its author."""


class AgentMonitor:
    """Wraps `agent`. It is plain Python, so a compiled agent is compiled without the task's loop, which is fast.

    Args:
        agent: The result of `learner.build(problem, seeds)`.
        problem: Kept to build comparable agents.
        seeds: Kept to build comparable agents.
        forwards_tests: If false, calls of `act` without learning do not reach the agent.

    Attributes:
        action_history: `actions[lane]` of each training turn, with −1 in inactive lanes.
        recent_turns: The (turn, player) of the last training turns, which `query_recent_turns` repeats.
    """

    def __init__(self, agent: Any, problem: Problem, seeds: Sequence[int], forwards_tests: bool) -> None:
        _require_methods(agent)
        make_type_names_unique(agent)
        self.agent, self.problem, self.seeds, self._forwards_tests = agent, problem, seeds, forwards_tests
        self.action_history: list[np.ndarray] = []
        self.recent_turns: deque[tuple[Turn, int]] = deque(maxlen=RECORDED_TURN_COUNT)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.agent, name)  # the optional methods

    def act(self, turn: Turn, player: int, learning: bool) -> None:
        if not (learning or self._forwards_tests):
            return
        snapshot = _copy_turn(turn)
        if not self.action_history:
            turn.actions[turn.active] = UNSET_ACTION
        self.agent.act(turn, player, learning)
        _require_unmodified(turn, snapshot, "act")
        if (turn.actions == UNSET_ACTION).any():
            raise InterfaceViolation(
                "`act` must fill in the array of actions for every active lane, as in `turn.actions[:] = ...`"
            )
        if invalid_actions := [action for action in turn.actions.tolist() if not 0 <= action < self.problem.actions]:
            raise InterfaceViolation(
                f"`act` chose action {invalid_actions[0]}, but the actions are 0 to {self.problem.actions - 1}"
            )
        if learning:
            self.action_history.append(np.where(turn.active, turn.actions, -1))
            self.recent_turns.append((snapshot, player))

    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        snapshot = _copy_turn(turn)
        self.agent.end_trial(turn, lane, reward, terminal)
        _require_unmodified(turn, snapshot, "end_trial")

    def list_actions(self, lane: int) -> list[int]:
        """Return the actions that `lane` chose in training."""
        return [actions[lane] for actions in self.action_history if actions[lane] >= 0]

    def copy_policy(self, lane: int) -> Arrays:
        """Return a copy of the policy in `lane`, or raise InterfaceViolation if it has the wrong types."""
        policy = self.agent.policy(lane) if hasattr(self.agent, "policy") else {}
        if not isinstance(policy, dict) or not all(isinstance(name, str) for name in policy):
            raise InterfaceViolation("`policy` must return a dict from names to NumPy arrays")
        for name, array in policy.items():
            if not isinstance(array, np.ndarray) or array.dtype.hasobject:
                raise InterfaceViolation(f"`policy` must return NumPy arrays of numbers, but {name!r} is not one")
        return {name: array.copy() for name, array in policy.items()}

    def query_recent_turns(self, agent: Any, lane_count: int) -> np.ndarray:
        """Let `agent`, which may be another, act on `recent_turns` without learning, in the first `lane_count` lanes.

        Returns:
            `[turn, row, lane]`, where row 0 is the action and the other rows are the action values.
        """
        outputs = []
        for snapshot, player in self.recent_turns:
            turn = _copy_turn(snapshot)
            turn.active[:lane_count] = True
            agent.act(turn, player, False)
            outputs.append(np.vstack([turn.actions, turn.values])[:, :lane_count])
        return np.array(outputs)


def _require_methods(agent: Any) -> None:
    if agent is None:
        raise InterfaceViolation("`build` must return an agent, but returned None")
    for name, parameters in REQUIRED_METHODS.items():
        expected = f"`{name}(self, {', '.join(parameters)})`"
        if not callable(method := getattr(agent, name, None)):
            raise InterfaceViolation(f"the agent, a {type(agent).__name__}, needs a method {expected}")
        try:
            inspect.signature(method).bind(*parameters)
        except TypeError:
            raise InterfaceViolation(f"the agent's `{name}` must be {expected}") from None
    if is_kernel(agent.act) and not (hasattr(agent, "_fields") and is_kernel(agent.end_trial)):
        raise InterfaceViolation("`act` is a @kernel, so the agent must be a NamedTuple, and `end_trial` a @kernel too")
    if is_kernel(agent.act) and not agent._fields:
        raise InterfaceViolation(
            "a compiled agent needs at least one field: Numba cannot call the methods of an empty tuple"
        )


def _require_unmodified(turn: Turn, snapshot: Turn, method: str) -> None:
    for name, actual, expected in zip(Turn._fields, turn, snapshot, strict=True):
        if name not in WRITABLE_FIELDS and actual.tobytes() != expected.tobytes():
            raise InterfaceViolation(
                f"`{method}` changed `turn.{name}`; an agent may write only `turn.actions` and `turn.values`"
            )


def _copy_turn(turn: Turn) -> Turn:
    return Turn(*(array.copy() for array in turn))
