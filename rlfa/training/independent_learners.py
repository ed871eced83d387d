"""One policy per player (Wiering, 7.4.4), for any learner: `learner.shared_policy=false` builds one agent each."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlfa.interface import Agent, Arrays, Learner, Problem, Turn
from rlfa.simd.kernel import is_kernel, kernel


class IndependentLearners(NamedTuple):
    """A team of single-player agents. Each acts as player 0, and all receive the ends of trials and games."""

    agents: tuple[Agent, ...]

    @kernel
    def act(self, turn: Turn, player: int, learning: bool) -> None:
        self.agents[player].act(turn, 0, learning)

    @kernel
    def end_trial(self, turn: Turn, lane: int, reward: float, terminal: bool) -> None:
        for player in range(len(self.agents)):
            self.agents[player].end_trial(turn, lane, reward, terminal)

    def end_game(self, scored: np.ndarray, conceded: np.ndarray) -> None:
        for agent in self.agents:
            if hasattr(agent, "end_game"):
                agent.end_game(scored, conceded)

    def restored(self) -> None:
        for agent in self.agents:
            if hasattr(agent, "restored"):
                agent.restored()


class PythonIndependentLearners(IndependentLearners):
    """The same team, uncompiled, for agents in plain Python."""

    act = inspect.unwrap(IndependentLearners.act)
    end_trial = inspect.unwrap(IndependentLearners.end_trial)


def get_agent_problems(learner: Learner, problem: Problem) -> list[Problem]:
    """Return the problem of each agent of a team: `problem` itself, or a single-player one for each player."""
    return [problem] if learner.shared_policy else [replace(problem, players=1)] * problem.players


def build_team(learner: Learner, problem: Problem, seeds: Sequence[int]) -> tuple[Agent, dict[str, Agent]]:
    """Build the agents of a team.

    Returns:
        The agent that acts for the team, and the agents that hold policies, by the prefix of their stored keys.
    """
    problems = get_agent_problems(learner, problem)
    first_agent = learner.build(problems[0], seeds)
    if len(problems) == 1 or not hasattr(first_agent, "act"):  # a scripted team has no policy
        return first_agent, {"": first_agent}
    agents = (first_agent, *(learner.build(problems[i], _derive_seeds(seeds, i)) for i in range(1, len(problems))))
    team_class = IndependentLearners if is_kernel(type(first_agent).act) else PythonIndependentLearners
    return team_class(agents), {f"player_{number}.": agent for number, agent in enumerate(agents, start=1)}


def export_policy(learner: Learner, problem: Problem, agent: Agent, lane: int) -> Arrays:
    """Return a copy of one agent's policy in `lane`, with the arrays of `learner.explain`."""
    policy = agent.policy(lane) if hasattr(agent, "policy") else {}
    explanation = learner.explain(get_agent_problems(learner, problem)[0], policy)
    return {name: np.array(array) for name, array in policy.items()} | explanation


def _derive_seeds(seeds: Sequence[int], player: int) -> list[int]:
    return [int(np.random.SeedSequence([seed, player]).generate_state(1)[0]) for seed in seeds]
