"""A batch of seeds, one per lane: builds their agent, stores and restores its policy, and collects the results."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from rlfa.interface import DIVERGED, Agent, Arrays, Learner, Problem, Result, Turn, UnusableRunError
from rlfa.simd import LANES
from rlfa.simd.cache import get_cpu_seconds
from rlfa.simd.callbacks import CallbackBridge
from rlfa.simd.kernel import is_kernel
from rlfa.simd.streams import pad_seeds
from rlfa.simd.unique_type_names import make_type_names_unique
from rlfa.simd.vectors import copy_aligned, zeros
from rlfa.training.agent_kernels import PythonAgent, query_agent
from rlfa.training.independent_learners import build_team, export_policy

TASK_STATE_PREFIX = "environment."  # of the keys in a policy that belong to the task, not the agent
MAX_FLOAT32 = np.finfo(np.float32).max  # values reach a `Turn` as float32, where any larger one is infinite


class Batch(CallbackBridge):
    """An agent, and the `Turn` that it shares with the task.

    Run any kernel that uses the agent through `call`, which raises the exceptions of a Python agent.

    Attributes:
        seeds: The seed of each active lane.
        task_states: For each lane, what the task has learned, such as normalization statistics.
    """

    def __init__(self, learner: Learner, problem: Problem, seeds: Sequence[int]) -> None:
        super().__init__()
        self._start_seconds = get_cpu_seconds()
        self.learner, self.problem, self.seeds = learner, problem, seeds
        self.turn = create_turn(problem, len(seeds))
        self.task_states: list[Arrays] = [{} for _ in seeds]
        self.agent, self._agents_by_prefix = build_team(learner, problem, pad_seeds(seeds))
        make_type_names_unique(self.agent)

    @property
    def has_python_agent(self) -> bool:
        """Whether the agent is neither compiled nor scripted."""
        return hasattr(self.agent, "act") and not is_kernel(type(self.agent).act)

    @cached_property
    def compiled_agent(self) -> Agent:
        """The agent in a form that kernels can call."""
        if not self.has_python_agent:
            return self.agent
        return PythonAgent(self.wrap(self.act, int, bool), self.wrap(self.end_trial, int, float, bool))

    def act(self, player: int, learning: int) -> None:
        """Call a Python agent's `act`, and raise ValueError if an action is out of range."""
        self.agent.act(self.turn, player, bool(learning))
        actions = self.turn.actions.view(np.uint32)  # so that a negative action is too large as well
        if actions[lane := actions.argmax()] >= len(self.turn.values):
            raise ValueError(
                f"actions must be from 0 to {len(self.turn.values) - 1}, "
                f"but lane {lane} of {len(actions)} has {self.turn.actions[lane]}"
            )

    def end_trial(self, lane: int, reward: float, terminal: int) -> None:
        """Call a Python agent's `end_trial`."""
        self.agent.end_trial(self.turn, lane, reward, bool(terminal))

    def end_game(self, goals: np.ndarray) -> None:
        """Pass `goals[team, lane]` to the agent's `end_game`, if it has one."""
        if hasattr(self.agent, "end_game"):
            self.agent.end_game(*goals)

    def policy(self, lane: int) -> Arrays:
        """Return a copy of the agent's policy in `lane`, with the task's state."""
        return self.copy_agent_policy(lane) | self.task_states[lane]

    def restore(self, policy: Arrays) -> None:
        """Write `policy`, with the task's state in it, to every lane."""
        task_state = {name: array for name, array in policy.items() if name.startswith(TASK_STATE_PREFIX)}
        self.task_states = [task_state] * len(self.seeds)
        self.restore_agent(policy)

    def copy_agent_policy(self, lane: int) -> Arrays:
        """Return a copy of the agent's policy in `lane`, without the task's state."""
        return {
            prefix + name: array
            for prefix, agent in self._agents_by_prefix.items()
            for name, array in export_policy(self.learner, self.problem, agent, lane).items()
        }

    def restore_agent(self, policy: Arrays) -> None:
        """Write the agent's arrays of `policy` to every lane.

        Raises:
            UnusableRunError: An array is missing or has another shape, or the agent exposes no writable views.
        """
        for prefix, agent in self._agents_by_prefix.items():
            if not hasattr(agent, "policy"):
                raise UnusableRunError("this learner has no `policy` method, so what it learned is not stored")
            for lane in range(len(self.seeds)):
                for name, array in agent.policy(lane).items():
                    if prefix + name not in policy or np.shape(policy[prefix + name]) != np.shape(array):
                        raise UnusableRunError(
                            f"with these settings the learner needs {name} of shape {np.shape(array)}, "
                            "which the stored policy lacks"
                        )
                    np.asarray(array)[...] = policy[prefix + name]
        if hasattr(self.agent, "restored"):
            self.agent.restored()
        for prefix, agent in self._agents_by_prefix.items():
            for name, array in agent.policy(len(self.seeds) - 1).items():  # type: ignore[attr-defined]
                if not np.array_equal(
                    array, np.asarray(policy[prefix + name], np.asarray(array).dtype), equal_nan=True
                ):
                    raise UnusableRunError(
                        f"the learner's `policy(lane)` gives a copy of {name}, so a stored one cannot be written back; "
                        "return a view, such as `self.weights[lane]`. The stored runs need not be trained again"
                    )

    def query(self, inputs: np.ndarray, chance: np.ndarray, player: int) -> tuple[np.ndarray, np.ndarray]:
        """Let the agent act on sample inputs, without learning.

        Args:
            inputs: `[sample, input, lane]`.
            chance: `[sample, lane]`, the random numbers in [0, 1) to explore with.
            player: The index of the player that acts.

        Returns:
            `actions[sample, lane]` and `values[sample, action, lane]`.
        """
        actions, values = zeros(chance.shape, np.int32), zeros((len(inputs), *self.turn.values.shape))
        self.call(query_agent, self.compiled_agent, self.turn, player, inputs, chance, actions, values)
        return actions, values

    def collect_results(self, curves: Sequence[Arrays], extras: Sequence[Arrays] | None = None) -> list[Result]:
        """Return each seed's result, from its entries of `curves` and `extras`, and its current policy."""
        policies = [self.policy(lane) for lane in range(len(self.seeds))]
        seconds_per_seed = (get_cpu_seconds() - self._start_seconds) / len(self.seeds)
        rows = zip(self.seeds, curves, policies, extras or [{} for _ in curves], strict=True)
        return [
            Result(seed, curve, policy, seconds_per_seed, extra, _describe_divergence(policy))
            for seed, curve, policy, extra in rows
        ]


def create_turn(problem: Problem, seed_count: int) -> Turn:
    """Return a zeroed `Turn` of at least `LANES` lanes, of which the first `seed_count` are active."""
    lane_count = max(seed_count, LANES)
    return Turn(
        inputs=zeros((problem.inputs, lane_count)),
        rewards=zeros(lane_count),
        progress=zeros(lane_count),
        chance=zeros(lane_count),
        active=copy_aligned(np.arange(lane_count) < seed_count, np.bool_),
        actions=zeros(lane_count, np.int32),
        values=zeros((problem.actions, lane_count)),
    )


def _describe_divergence(policy: Arrays) -> str | None:
    names = [
        name for name, array in policy.items() if array.dtype.kind == "f" and not np.all(abs(array) <= MAX_FLOAT32)
    ]
    return f"{DIVERGED}: NaN or infinity in the learned {', '.join(names)}" if names else None


def split_seeds(seeds: Iterable[int], count: int = 1, size: int = LANES) -> list[list[int]]:
    """Split `seeds` evenly into at least `count` batches, if there are that many seeds, of at most `size` seeds."""
    seeds = list(seeds)
    count = min(len(seeds), max(count, -(-len(seeds) // size)))
    return [seeds[i * len(seeds) // count : (i + 1) * len(seeds) // count] for i in range(count)]
