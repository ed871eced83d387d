"""Votes: what the filters of a soccer team's CMAC models add to Q(shoot) − Q(go forward), per input."""

import numpy as np

from pipeline.exhibits.trained_runs import load_trained_run
from pipeline.schema.results import Configuration
from rlfa.environments.pitches import Pitches
from rlfa.learners.approximators.cmac import create_cmac
from rlfa.learners.cmac_model import CmacModel
from rlfa.simd import LANES
from rlfa.simd.vectors import copy_aligned
from rlfa.tasks.soccer.rules import GO_FORWARD, SHOOT
from rlfa.tasks.soccer.task import Soccer
from rlfa.training.trained import Trained

SAMPLED_STEPS = 1000


def compute_run_votes(configuration: Configuration) -> list[dict[str, float]]:
    """Return the votes of each run. The result is empty unless the runs are of CMAC models on soccer."""
    teams = [load_trained_run(configuration, run) for run in configuration.runs]
    if not (teams and isinstance(task := teams[0].task, Soccer) and isinstance(teams[0].learner, CmacModel)):
        return []
    observations = sample_possessions(task)
    return [compute_votes(team, observations) for team in teams]


def sample_possessions(task: Soccer) -> np.ndarray:
    """Return `observations[sample, input]` of the turns in which a kick-and-run player has the ball."""
    pitches = Pitches(task, LANES)
    observations, samples = pitches.reset(seed=0), []
    for _ in range(min(SAMPLED_STEPS, task.steps)):
        has_ball = observations[..., pitches.problem.input_names.index("has_ball")] > 0
        samples.append(observations[has_ball])
        observations, *_ = pitches.step(np.where(has_ball, SHOOT, GO_FORWARD))
    return np.concatenate(samples)


def compute_votes(team: Trained, observations: np.ndarray) -> dict[str, float]:
    """Return, by input, what its filters add to Q(shoot) − Q(go forward), averaged over the observations."""
    assert isinstance(team.learner, CmacModel)
    problem, values = team.task.problem(team.learner), team.policy["cell_values"]
    filters = team.learner.design_filters(problem)
    cmac, advantages = create_cmac(problem, filters), values[:, SHOOT] - values[:, GO_FORWARD]
    totals = np.zeros(len(filters))
    for first in range(0, len(observations), LANES):
        block = observations[first : first + LANES]
        cmac.locate(copy_aligned(np.resize(block, (LANES, problem.inputs)).T))
        totals += advantages[cmac.active[:, : len(block)]].sum(axis=1)
    by_input = np.bincount([components[-1].input_index for components in filters], totals, problem.inputs)
    return dict(zip(problem.input_names, by_input / (len(observations) * len(filters)), strict=True))
