"""Sweeps with synthetic curves, for the built-in studies and for small hand-written ones."""

import zlib
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from unittest import mock

import numpy as np

from pipeline import report
from pipeline.config.catalog import Catalog
from pipeline.config.request import read_request
from pipeline.plan import plan_sweep
from pipeline.plan.study_file import build_presentation
from pipeline.schema.configuration import serialize_measures
from pipeline.schema.results import Configuration, Run, attach_results
from pipeline.schema.study_file import StudyFile
from pipeline.schema.sweep import Study, Sweep
from rlfa.tasks.episodic.measures import MEASURES as EPISODES
from rlfa.tasks.soccer.measures import ACTION_SHARES as ACTIONS
from rlfa.tasks.soccer.measures import MEASURES as SOCCER
from rlfa.tasks.soccer.scene import create_game_scene

FORMULAS = ["(x1 < 2) & sin(ball_distance)", "0.25", "cos(ball_angle) * 2", "has_ball", "exp(1)"]


def make_soccer_curve(games, scored, conceded):
    shares = dict.fromkeys(ACTIONS, np.full(len(games), 0.25))
    return {"games": np.array(games), "goals_for": np.array(scored), "goals_against": np.array(conceded), **shares}


def make_configuration(label, curves, task="toy", learner="mine", settings=None, missing=None):
    """Return a configuration whose seed n has the nth curve."""
    identity = f"{zlib.crc32(repr((label, settings)).encode()):016x}"
    link = f"http://127.0.0.1:5000/#/experiments/1/runs/{identity}"
    curves = [{name: np.asarray(column) for name, column in curve.items()} for curve in curves]
    runs = [Run(identity, seed, curve, 0.5) for seed, curve in enumerate(curves)]
    columns = {name for curve in curves for name in curve}
    measures = SOCCER if "goals_for" in columns else EPISODES if "steps" in columns else {}
    return Configuration(
        *(identity, task, learner, settings or {}, "abc123", f"rlfa run {label}"),
        label=label,
        title=label,
        study="mine",
        changes=settings or {},
        factors=list(settings or {}),
        declared=serialize_measures(measures),
        seeds=sorted([*range(len(runs)), *(missing or {})]) or [0],
        runs=runs,
        missing=missing or {},
        links={identity: link} | {run.id: f"{link}{run.seed}" for run in runs},
    )


def make_sweep(*configurations, study="mine", is_evidence=True):
    rows = [replace(row, study=study) for row in configurations]
    studies = [Study(study, f"Title of {study}", f"About {study}.", rows, build_presentation(Catalog(), StudyFile()))]
    return Sweep("thesis" if is_evidence else "quick", is_evidence, "rlfa reproduce", studies)


def make_noisy_curve(settings, rng):
    if "task.games" in settings:
        games = np.arange(0, settings["task.games"] + 1, settings["task.test_every"])
        progress = (1 - np.exp(-4 * games / max(1, games[-1]))) * rng.uniform(0.3, 1.5)
        weakness = settings["task.opponent"] or 0
        curve = make_soccer_curve(
            games, rng.poisson(1 + 150 * progress * weakness**2), rng.poisson(40 / (1 + 3 * progress))
        )
        shares = rng.dirichlet([5, 2, 2, 2], len(games)).round(4)  # as the task rounds them
        return curve | dict(zip(ACTIONS, shares.T, strict=True))
    episodes = np.arange(1, settings["task.episodes"] + 1)
    level = 110 + 2 * abs(settings.get("learner.tiles", 8) - 8) + 1200 * np.exp(-episodes / 6)
    return {"episode": episodes, "steps": (level * rng.lognormal(0, 0.2, len(episodes))).astype(int)}


@cache
def plan_arguments(*arguments):
    return plan_sweep(read_request(arguments, []))


def make_built_in_sweep(*arguments, curve=make_noisy_curve, is_evidence=True):
    """Return the sweep that `rlfa reproduce ARGUMENTS` would report if `curve` generated its runs."""
    rng = np.random.default_rng(0)

    def attach_runs(row):
        synthetic_row = make_configuration(
            row.label, [curve(row.settings, rng) for _ in row.seeds], settings=row.settings
        )
        return attach_results(
            row, id=synthetic_row.id, runs=synthetic_row.runs, links=synthetic_row.links, pairing=None
        )

    sweep = plan_arguments(*arguments)
    studies = [replace(study, configurations=list(map(attach_runs, study.configurations))) for study in sweep.studies]
    return replace(sweep, is_evidence=is_evidence, studies=studies)


def write_report(sweep, directory, load_arrays):
    with mock.patch("pipeline.exhibits.trained_runs.load_arrays", load_arrays):
        return report.write_report(sweep, directory)


def load_no_arrays(run):
    return {}, {}


def make_array_loader(sweep):
    """Return a replacement for `load_arrays` that gives policies and extras of the right shapes."""
    tasks = {run.id: row.task for study in sweep.studies for row in study.configurations for run in row.runs}
    extras = {
        "mountain_car": {"cost_to_go": 100 * np.outer(np.hanning(41), np.hanning(31))},
        "maze": {"blocked": np.eye(5, k=2, dtype=bool), "greedy_action": np.arange(25).reshape(5, 5) % 4},
    }

    def load_arrays(run):
        return {"formulas": np.array(FORMULAS)}, extras.get(tasks[run.id], {})

    return load_arrays


class StubTask(SimpleNamespace):
    """A task that needs no kernel: two players and the ball cross the pitch."""

    def replay(self, trained=None, steps=None):
        x, one = np.linspace(0, 4, 90), np.ones(90)
        players = np.array([[x, 0.5 * one, 0 * one], [4 - x, 1.5 * one, 180 * one]]).transpose(2, 0, 1)
        return create_game_scene(players, np.array([x, one]).T, np.outer(x == 4, [1, 0]))


def instantiate_stubs(settings, find):
    return StubTask(), None
