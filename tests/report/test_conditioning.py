"""The filters' votes and the table of ablations."""

from dataclasses import replace

import numpy as np
import pytest

from pipeline.exhibits import filter_votes
from pipeline.report.palette import build_palette
from pipeline.report.sections import Section
from pipeline.studies.wiering import conditioning
from rlfa.tasks.soccer.rules import GO_FORWARD, SHOOT
from rlfa.training import train
from tests.report import synthetic
from tests.science.harness import make_learner, make_soccer_task, make_trained


@pytest.mark.parametrize("condition_on", [[], ["has_ball"]])
def test_the_votes_sum_to_the_advantage_of_the_shot(condition_on):
    task = make_soccer_task(opponent=0.75, inputs="extended", games=3, test_every=3, test_games=1)
    cmac_model = make_learner("cmac_model", condition_on=condition_on)
    team = make_trained(task, cmac_model, *train(task, cmac_model, [0]))
    observations = filter_votes.sample_possessions(task)
    assert len(observations) > 16 and (observations[:, 0] == 1).all()
    values = team.values(observations)
    expected = np.mean(values[:, SHOOT] - values[:, GO_FORWARD])
    assert expected != 0
    assert sum(filter_votes.compute_votes(team, observations).values()) == pytest.approx(expected, abs=1e-6)


def test_a_run_wins_by_its_last_test_phase():
    scores = [([9, 5], [0, 1]), ([9, 2], [0, 2]), ([0, 0], [0, 3])]
    row = synthetic.make_configuration("a", [synthetic.make_soccer_curve([0, 10], *score) for score in scores])
    (study,) = synthetic.make_sweep(replace(row, row="No split")).studies
    (record,) = conditioning.tabulate_ablations(Section(study, "a", [], [], build_palette([row]))).records
    assert (record["row"], record["wins"], record["runs"], record["goals_for"]) == ("No split", 1, 3, 6)
