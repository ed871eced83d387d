"""Soccer games played for exhibits: scripted teams, matches between learned teams, and action frequencies."""

from collections.abc import Iterator, Sequence

import numpy as np

from pipeline.config.catalog import Catalog
from pipeline.exhibits.trained_runs import load_trained_run
from pipeline.plan.instantiation import build_pairing
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Study
from rlfa.interface import Learner
from rlfa.tasks.soccer.rules import GO_FORWARD, SHOOT
from rlfa.tasks.soccer.task import Soccer
from rlfa.tasks.soccer.training import Games
from rlfa.training.trained import Trained

SIDES = ("goals_for", "goals_against")

KickAndRunRates = tuple[float | None, float | None]


def load_soccer_tasks(study: Study) -> dict[Configuration, Soccer]:
    """Return the task of each soccer configuration that has runs."""
    tasks = {row: load_trained_run(row, row.runs[0]).task for row in study.configurations if row.runs}
    return {row: task for row, task in tasks.items() if isinstance(task, Soccer)}


def build_scripted_learner(name: str) -> Learner:
    """Return the built-in soccer learner `name`, with its default settings."""
    return build_pairing(Catalog(), {"task": "soccer", "learner": name})[1]


def evaluate_scripted_team(task: Soccer, learner: Learner, seeds: Sequence[int]) -> dict[str, float]:
    """Play one test phase per seed with a scripted learner, and return the mean goals of each side."""
    tests = task.evaluate(Trained(task, learner, 0, {}, {}), list(seeds))
    return {side: float(np.mean([test[side] for test in tests])) for side in SIDES}


def play_matches(home: Configuration, away: Configuration, max_runs: int) -> Iterator[list[float]]:
    """Play a test phase between the final teams of the nth runs of two configurations, for the first `max_runs` runs.

    Yields:
        The goals for and against `home`, per pair of runs.

    Raises:
        ValueError: The task of `home` is not soccer.
    """
    for home_run, away_run in zip(home.runs[:max_runs], away.runs, strict=False):
        home_team, away_team = load_trained_run(home, home_run), load_trained_run(away, away_run)
        if not isinstance(home_team.task, Soccer):
            raise ValueError(f"only soccer teams play each other, and {home_team.name} is none")
        (test,) = home_team.task.evaluate(home_team, [home_team.seed], away_team)
        yield [test[side] for side in SIDES]


def measure_run_rates(task: Soccer, configuration: Configuration, max_runs: int) -> list[KickAndRunRates]:
    """Apply `measure_kick_and_run_rates` to those of the first `max_runs` runs that have a policy."""
    teams = (load_trained_run(configuration, run) for run in configuration.runs[:max_runs])
    return [measure_kick_and_run_rates(task, team) for team in teams if team.policy]


def measure_kick_and_run_rates(task: Soccer, team: Trained) -> KickAndRunRates:
    """Play one test game, and measure how often a team acts as kick-and-run.

    Returns:
        The fraction of turns with the ball that are shots, and the fraction of the other turns that go forward.
        Each is None if there is no such turn.
    """
    games = Games(task, team.create_batch([team.seed]))
    games.play_game(pitch := games.create_test_pitch(team.time), learning=False)
    with_ball = pitch["owner_action_counts"][:, 0]
    return _compute_rate(with_ball, SHOOT), _compute_rate(pitch["action_counts"][:, 0] - with_ball, GO_FORWARD)


def _compute_rate(action_counts: np.ndarray, action: int) -> float | None:
    return round(float(action_counts[action] / action_counts.sum()), 4) if action_counts.any() else None
