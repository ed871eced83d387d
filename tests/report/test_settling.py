"""The estimated run count at which a verdict is no longer inconclusive or provisional."""

import math
from dataclasses import replace

import numpy as np
import pytest
import scipy.stats

from pipeline.analysis.statistics import Interval
from pipeline.analysis.verdicts import decision_rules
from pipeline.report.tables import published
from pipeline.schema.results import attach_results
from tests.report.synthetic import make_built_in_sweep, make_soccer_curve


@pytest.mark.parametrize(
    ("difference", "asserted", "expected"),
    [
        ((2, -4, 9), (0, math.inf), 9),  # the lower half-width must shrink from 6 to 2
        ((-3, -4, 3), (0, math.inf), 4),  # it would become inconsistent
        ((5, -15, 25), (-10, 10), 16),  # the nearer end decides
        ((-12, -36, 12), (-10, 10), 144),
        ((0, 0, 0.03), (0, math.inf), math.inf),  # the estimate is on the boundary, so no run count decides
    ],
)
def test_run_multiplier_follows_the_square_root_law(difference, asserted, expected):
    assert decision_rules.estimate_run_multiplier(Interval(*difference), asserted) == pytest.approx(expected)


def judge_policy_sharing(judged, run_count, separate, shared=300, spread=100, shared_runs=None):
    """Judge policy_sharing with goals at normal quantiles, with the means `separate` and `shared`."""

    def attach_runs(row):
        is_shared = row.setting("learner.shared_policy")
        count = shared_runs if is_shared and shared_runs else run_count
        offsets = scipy.stats.norm.ppf((np.arange(count) + 0.5) / count)
        goals = (shared if is_shared else separate) + spread * offsets
        curves = [make_soccer_curve([0, 10], [0, value], [5, 0]) for value in goals]
        return attach_results(
            row, runs=[replace(row.runs[0], seed=seed, curve=curve) for seed, curve in enumerate(curves)]
        )

    sweep = make_built_in_sweep("study=policy_sharing")
    studies = [replace(study, configurations=list(map(attach_runs, study.configurations))) for study in sweep.studies]
    return judged(replace(sweep, studies=studies))


@pytest.mark.parametrize(("separate", "verdict"), [(315, "consistent"), (285, "inconsistent")])
def test_estimated_run_count_decides_a_claim(judged, separate, verdict):
    def judge_claim(run_count, **options):
        return judge_policy_sharing(judged, run_count, separate, **options)[0]["separate_policies_score_more"]

    pilot, expected = judge_claim(60), 2 * (1.96 * 100 / 15) ** 2
    assert pilot.verdict == "inconclusive"
    assert pilot.runs_to_settle == pytest.approx(expected, rel=0.15)
    assert pilot.outlook == f"about {pilot.runs_to_settle:.0f} runs would settle it"
    assert judge_claim(20, shared_runs=200).runs_to_settle == pytest.approx(expected, rel=0.2)
    assert judge_claim(int(0.7 * pilot.runs_to_settle)).verdict == "inconclusive"
    decided = judge_claim(int(1.3 * pilot.runs_to_settle))
    assert (decided.verdict, decided.outlook) == (verdict, "")
    assert math.isnan(decided.runs_to_settle)


def test_provisional_verdict_reports_the_required_run_count(judged):
    findings, scoreboard = judge_policy_sharing(judged, 20, 500)
    claim = findings["separate_policies_score_more"]
    assert (claim.verdict, claim.outlook) == ("consistent", "a firm verdict needs at least 60 runs")
    table = published.make_claims_table(scoreboard)
    assert claim.outlook in table.to_markdown()
    assert table.records[-1]["runs_to_settle"] == 60


def test_more_runs_do_not_narrow_the_replication_interval(judged):
    number = judge_policy_sharing(judged, 60, 146, spread=1000)[0]["separate_v_1.0"]
    assert (number.verdict, number.outlook) == ("inconclusive", "more runs are unlikely to settle it")


def test_enough_winning_runs_refute_a_loss_rate_of_5_percent(judged):
    def judge_points(run_count):
        return judge_policy_sharing(judged, run_count, 300, spread=0)[0]["separate_points_v_1.0"]

    exact = math.log(0.025) / math.log(1.95 / 2)  # Clopper and Pearson's, for a published 1.9
    assert judge_points(60).runs_to_settle == pytest.approx(exact, rel=0.05)
    assert judge_points(int(judge_points(60).runs_to_settle)).verdict == "inconsistent"


@pytest.mark.parametrize("run_count", [10, 20, 30])
def test_always_takes_about_36_wins(judged, run_count):
    def make_curve(settings, rng):
        return make_soccer_curve([0, 500], [0, 9], [0, 0])

    sweep = make_built_in_sweep("study=comparison_1", "learner=pipe", f"seeds={run_count}", curve=make_curve)
    assert 31 <= judged(sweep)[0]["pipe_always_finds_a_policy"].runs_to_settle <= 37


@pytest.mark.parametrize(
    ("margin", "aggregate"), [(4, max), (-4, min)], ids=["all must hold", "one refutation is enough"]
)
def test_run_count_of_a_claim_with_several_parts(judged, margin, aggregate):
    def make_curve(settings, rng):
        games = np.arange(0, settings["task.games"] + 1, settings["task.test_every"])
        is_model = "learner.optimism" in settings
        offset = 100 * (-1) ** (next(counter) // 2)  # equal in even and odd runs
        lead = is_model * (margin if settings["task.opponent"] > 0.5 else 2 * margin)
        return make_soccer_curve(games, np.full(len(games), 200 + offset + lead), 0 * games)

    counter = iter(range(10**6))
    sweep = make_built_in_sweep("study=comparison_2", "task.team_size=3", "learner=cmac_q,cmac_model", curve=make_curve)
    claim = judged(sweep)[0]["models_beat_cmac_q_3"]
    run_counts = [part.runs_to_decide for part in claim.parts]
    assert max(run_counts) > 3 * min(run_counts)
    assert claim.runs_to_decide == aggregate(run_counts)
