import pickle
from dataclasses import replace

import numpy as np
import pytest
import scipy.stats

from pipeline.analysis.statistics import Interval
from pipeline.analysis.summaries import summarize_sweep
from pipeline.analysis.verdicts import decision_rules
from pipeline.analysis.verdicts.reasons import NO_REASON, Reason, ReasonKind
from pipeline.config.catalog import Catalog
from pipeline.report.tables.published import make_judged_cell
from pipeline.schema.publication import Number
from pipeline.schema.results import attach_results
from tests.report.synthetic import make_built_in_sweep, make_noisy_curve, make_soccer_curve

# Transcribed from the thesis independently of conf/published/, by opponent from 1 to 0.
TABLES = {
    (1, "cmac_model"): [(85, 2), (68, 3), (27, 1), (6, 15), (1, 146)],
    (1, "cmac_q"): [(92, 6), (52, 23), (10, 7), (1, 4), (0, 13)],
    (1, "pipe"): [(225, 18), (127, 35), (19, 13), (0, 3), (0, 10)],
    (3, "cmac_model"): [(161, 31), (236, 100), (84, 70), (6, 20), (0.3, 0)],
    (3, "cmac_q"): [(111, 26), (36, 73), (13, 58), (3, 23), (0, 24)],
    (3, "pipe"): [(297, 18), (163, 64), (30, 31), (0, 11), (0, 21)],
}


def make_published_curve(settings, rng):
    """Every run peaks at the published score, at its third test."""
    learner = settings["learner._target_"].split(".")[-2]
    scored, conceded = TABLES[settings["task.team_size"], learner][round(4 - 4 * settings["task.opponent"])]
    games = np.arange(0, settings["task.games"] + 1, settings["task.test_every"])
    return make_soccer_curve(games, np.full(len(games), scored), conceded + 50 * (np.arange(len(games)) != 2))


def add_noise(curve):
    """Runs that all agree have no interval."""

    def make_curve(settings, rng):
        result = curve(settings, rng)
        return result | {"goals_for": result["goals_for"] + rng.uniform(0, 0.01)}

    return make_curve


def make_swapped_curve(settings, rng):
    curve = make_published_curve(settings, rng)
    return make_soccer_curve(curve["games"][2:3], curve["goals_against"][2:3], curve["goals_for"][2:3])


def list_judged_cells(scoreboard):
    return [finding for finding in scoreboard.numbers if finding.item.table and finding.verdict != "no verdict"]


def transform_rows(sweep, transform):
    studies = [replace(study, configurations=transform(study.configurations)) for study in sweep.studies]
    return replace(sweep, studies=studies)


def make_single_cell_sweep(*arguments, **options):
    cell = ["study=comparison_2", "learner=pipe", "task.team_size=1", "task.opponent=1.0"]
    return make_built_in_sweep(*cell, *arguments, curve=make_published_curve, **options)


@pytest.mark.parametrize(
    ("published", "low", "high", "verdict"),
    [
        (83, 70, 90, "consistent"),
        (83, 83.9, 90, "consistent"),  # within its rounding
        (83, 84.1, 90, "inconsistent"),
        (83, 70, 81.9, "inconsistent"),
        (83, -20, 170, "inconclusive"),
        (83, 100, 900, "inconsistent"),  # wide, but excludes it
        (-1, -9, 9, "consistent"),
        (-1, -12, 12, "inconclusive"),
        (83, np.nan, np.nan, "inconclusive"),
    ],
)
def test_decide_number_verdict(published, low, high, verdict):
    assert decision_rules.decide_number_verdict(published, 1, Interval(0, low, high), 10) == verdict


@pytest.mark.parametrize(
    ("expect", "low", "high", "verdict"),
    [
        ("higher", 1, 5, "consistent"),
        ("higher", 0, 5, "inconclusive"),
        ("higher", -5, -1, "inconsistent"),
        ("higher", 1e-14, 1e-14, "inconsistent"),
        ("lower", -5, -1, "consistent"),
        ("similar", -24, 24, "consistent"),
        ("similar", -10, 30, "inconclusive"),
        ("similar", -60, -26, "inconsistent"),
        ("at_least", -20, 300, "consistent"),
        ("at_most", 30, 300, "inconsistent"),
    ],
)
def test_decide_difference_verdict(expect, low, high, verdict):
    asserted = decision_rules.compute_asserted_range(expect, 100, 10)
    assert decision_rules.decide_difference_verdict(Interval(0, low, high), asserted) == verdict


@pytest.mark.parametrize(
    ("value", "amount", "rounding"),
    [
        ("85-2", 83, 1),
        ("85 – 2", 83, 1),
        ("0.3-0", 0.3, 0.55),
        ("1.90", 1.9, 0.005),
        ("−130", -130, 0.5),
        ("1.2e-3", 0.0012, 5e-5),
    ],
)
def test_a_printed_value_gives_its_rounding(value, amount, rounding):
    number = Number(id="", text="", section="", of={}, value=value)
    assert (number.amount, number.rounding) == pytest.approx((amount, rounding))


def test_reason_is_a_string_that_keeps_its_kind_and_details():
    reason = pickle.loads(pickle.dumps(Reason(ReasonKind.TOO_FEW_RUNS, required_runs=20)))
    assert (reason, reason.kind, reason.details) == (
        "fewer than 20 runs",
        ReasonKind.TOO_FEW_RUNS,
        {"required_runs": 20},
    )
    assert not NO_REASON


def test_published_curves_are_consistent(judged):
    findings, scoreboard = judged(make_built_in_sweep("study=comparison_2", curve=add_noise(make_published_curve)))
    assert [cell.verdict for cell in list_judged_cells(scoreboard)] == ["consistent"] * 30
    assert all(cell.ours == cell.published and cell.provisional for cell in list_judged_cells(scoreboard))
    assert findings["models_beat_cmac_q_3"].verdict == findings["pipe_best_against_weakest"].verdict == "consistent"
    assert findings["cmacs_learn_fastest"].verdict == "no verdict"  # it needs comparison_1 too
    assert {cell.item.of["task.opponent"] for cell in list_judged_cells(scoreboard) if not cell.fitted} == {0.5, 0.25}


def test_swapped_scores_are_inconsistent(judged):
    findings, scoreboard = judged(make_built_in_sweep("study=comparison_2", curve=add_noise(make_swapped_curve)))
    assert [cell.verdict for cell in list_judged_cells(scoreboard)] == ["inconsistent"] * 30
    assert findings["models_beat_cmac_q_3"].verdict == "inconsistent"


def test_the_reference_studies_follow_the_sources_so_that_every_item_gets_a_verdict(judged):
    _, scoreboard = judged(make_built_in_sweep("scale=reference"))
    assert "no verdict" not in {finding.verdict for finding in scoreboard.findings}
    assert [finding.key for finding in scoreboard.findings if finding.provisional] == []
    assert len({(finding.study, finding.item.id) for finding in scoreboard.findings}) == len(scoreboard.findings)
    assert {finding.study for finding in scoreboard.findings} == set(Catalog().files["published"])


def test_a_partial_study_judges_only_what_was_run(judged):
    findings, scoreboard = judged(make_single_cell_sweep("seeds=60"))
    assert [(cell.item.id, cell.verdict, cell.provisional) for cell in list_judged_cells(scoreboard)] == [
        ("pipe_1_v_1.0", "consistent", False)
    ]
    assert (findings["pipe_3_v_1.0"].verdict, findings["pipe_3_v_1.0"].reason.kind) == (
        "no verdict",
        ReasonKind.NOT_RUN,
    )
    assert findings["pipe_best_against_weakest"].verdict == "no verdict"


def make_mismatch(mismatches):
    return Reason(ReasonKind.PROTOCOL_MISMATCH, mismatches=mismatches)


@pytest.mark.parametrize(
    ("override", "verdict", "reason"),
    [
        ("task.games=500", "no verdict", make_mismatch("task.games is 500, not 1000")),
        ("task.test_games=10", "no verdict", make_mismatch("task.test_games is 10, not 20")),
        ("learner.population=20", "no verdict", make_mismatch("learner.population is 20, not 10")),
        ("learner.population=10,20", "consistent", NO_REASON),
        ("learner.max_depth=5", "consistent", NO_REASON),  # the thesis leaves it open
        ("learner.max_depth=4,5", "no verdict", Reason(ReasonKind.TIED_MATCHES, settings="learner.max_depth")),
        ("seeds=19", "inconclusive", Reason(ReasonKind.TOO_FEW_RUNS, required_runs=20)),
    ],
)
def test_overrides(judged, override, verdict, reason):
    finding = judged(make_single_cell_sweep(override))[0]["pipe_1_v_1.0"]
    assert (finding.verdict, finding.reason) == (verdict, reason)


def test_a_scale_that_is_not_evidence_gets_no_verdicts_but_shows_its_numbers(judged):
    findings, scoreboard = judged(make_single_cell_sweep(is_evidence=False))
    assert {finding.verdict for finding in scoreboard.findings} == {"no verdict"}
    assert findings["pipe_1_v_1.0"].ours == "225–18"


@pytest.mark.parametrize(("error", "verdict"), [("not run", "consistent"), ("the weights diverged", "inconclusive")])
def test_failed_seeds_make_a_verdict_inconclusive(judged, error, verdict):
    sweep = transform_rows(make_single_cell_sweep(), lambda rows: [attach_results(rows[0], missing={20: error})])
    assert judged(sweep)[0]["pipe_1_v_1.0"].verdict == verdict


def test_verdict_lists_the_relevant_overrides(judged):
    sweep = make_built_in_sweep(
        "study=comparison_2", "learner=pipe,cmac_q", "learner.max_depth=5", "seeds=20", curve=make_published_curve
    )
    findings, _ = judged(sweep)
    assert findings["pipe_1_v_0.5"].qualified_verdict == "consistent, provisional, with learner.max_depth=5 seeds=20"
    assert findings["cmac_q_1_v_0.5"].overrides == ["seeds=20"]
    assert findings["pipe_standing_1"].overrides == ["learner.max_depth=5", "seeds=20"]


def test_warm_start_violates_the_protocol(judged):
    def add_resume(rows):
        return [replace(rows[0], settings=rows[0].settings | {"task.resume": "abc-0"}, overridden=["task.resume"])]

    finding = judged(transform_rows(make_single_cell_sweep(), add_resume))[0]["pipe_1_v_1.0"]
    assert (finding.verdict, finding.reason) == ("no verdict", make_mismatch("task.resume is abc-0, not none"))


PRETRAINED = ["task.pretrain.runs=2", "task.pretrain.games=200", "task.pretrain.test_every=100"]


@pytest.mark.parametrize(
    ("overrides", "item", "mismatch"),
    [
        (["study=breakdown", "task.greediness=1"], "fails_to_keep_it", ""),
        (["study=breakdown", "task.pretrain.runs=2"], "fails_to_keep_it", ""),
        (["study=breakdown", "task.pretrain=null"], "fails_to_keep_it", "task.pretrain.games is none, not 3300"),
        (["study=breakdown", "~task.pretrain"], "fails_to_keep_it", "task.pretrain.games is none, not 3300"),
        (["study=policy_sharing", *PRETRAINED], "separate_v_1.0", "not none"),
    ],
)
def test_warm_start_override_is_listed_or_gets_no_verdict(judged, overrides, item, mismatch):
    finding = judged(make_built_in_sweep(*overrides))[0][item]
    assert (finding.overrides, finding.verdict == "no verdict") == (overrides[1:], bool(mismatch))
    assert finding.reason.details.get("mismatches", "").endswith(mismatch)


def test_swept_interpolation_key_appears_in_row_names():
    rows = make_built_in_sweep("study=breakdown", "task.greediness=60,90").configurations
    assert [row.name for row in rows] == ["Q-lin, greediness 60", "Q-lin, greediness 90"]


def test_nan_at_any_checkpoint_makes_best_inconclusive(judged):
    sweep = make_built_in_sweep("study=policy_sharing", "seeds=20")
    for row in sweep.configurations:
        row.runs[0].curve["goals_for"] = np.array([np.nan, *row.runs[0].curve["goals_for"][1:]])
    assert {(finding.verdict, finding.reason.kind) for finding in judged(sweep)[1].findings} == {
        ("inconclusive", ReasonKind.MISSING_VALUES)
    }


def test_summarize_sweep():
    (summary,) = summarize_sweep(make_single_cell_sweep()).values()
    assert summary == {
        "best": 207,
        "held_out": 207,
        "last": 157,
        "late": 157,
        "whole": pytest.approx(157 + 50 / 21),
    } | {
        "published": "225–18",
        "published_value": 207,
        "verdict": "consistent, provisional, fit, with task.team_size=1 task.opponent=1.0",
    }


def test_a_best_checkpoint_before_any_training_is_marked(judged):
    def make_worsening_curve(settings, rng):
        return make_soccer_curve([0, 50, 100], [0, 0, 0], [10 + rng.integers(2), 40, 40])

    findings, _ = judged(
        make_built_in_sweep("study=comparison_2", "learner=pipe", "task.team_size=1", curve=make_worsening_curve)
    )
    assert "untrained" in make_judged_cell(findings["pipe_1_v_0.0"]).note
    assert "untrained" not in make_judged_cell(judged(make_single_cell_sweep())[0]["pipe_1_v_1.0"]).note


def make_step_curve_factory(level):
    def make_curve(settings, rng):
        episodes = np.arange(1, settings["task.episodes"] + 1)
        return {"episode": episodes, "steps": np.minimum(level(episodes, rng), settings["task.max_steps"])}

    return make_curve


LEARNING = make_step_curve_factory(lambda episodes, rng: 8 + 600 // episodes**2 + rng.integers(2, size=len(episodes)))
WANDERING = make_step_curve_factory(lambda episodes, rng: rng.integers(90, 110, len(episodes)))


@pytest.mark.parametrize(
    ("override", "curve", "verdict", "reason"),
    [
        ("seed=0", LEARNING, "consistent", NO_REASON),
        (
            "task.max_steps=1",
            LEARNING,
            "inconclusive",
            Reason(ReasonKind.CUT_OFF, fraction=1, setting="task.max_steps", value=1),
        ),
        (
            "task.max_steps=9",
            WANDERING,
            "inconclusive",
            Reason(ReasonKind.CUT_OFF, fraction=1, setting="task.max_steps", value=9),
        ),
        ("seed=0", WANDERING, "inconsistent", NO_REASON),
        ("learner.cells=1", LEARNING, "no verdict", make_mismatch("learner.cells is 1, not 5")),
    ],
)
def test_a_maze_is_solved_only_by_reaching_its_goal(judged, override, curve, verdict, reason):
    findings, _ = judged(make_built_in_sweep("study=maze", "task.episodes=20", "seeds=30", override, curve=curve))
    finding = findings["slices_solve_the_empty_maze"]
    assert (finding.verdict, finding.reason) == (verdict, reason)


def test_cut_off_episodes_only_refute_thresholds_below_the_cut_off(judged):
    studies = "study=maze,tiling_size,mountain_car_methods"
    _, scoreboard = judged(make_built_in_sweep(studies, "task.max_steps=50", "seeds=10", curve=WANDERING))
    decided = [part for claim in scoreboard.claims for part in claim.parts if part.verdict != "inconclusive"]
    assert [(part.reference.name, part.verdict) for part in decided] == [
        ("16", "inconsistent")
    ]  # 50 already exceeds 16


@pytest.mark.parametrize("goals", [1, 3], ids=["no goal is ever scored", "nothing is learned"])
def test_constant_curves_confirm_no_similarity(judged, goals):
    def make_curve(settings, rng):
        games = np.arange(0, settings["task.games"] + 1, settings["task.test_every"])
        return make_soccer_curve(games, np.full(len(games), rng.integers(goals)), 0 * games)

    _, scoreboard = judged(
        make_built_in_sweep("study=comparison_2,filter_design,policy_sharing", "seeds=20", curve=make_curve)
    )
    parts = [part for claim in scoreboard.claims for part in claim.parts]
    similarity_parts = [part for part in parts if part.reference.readings and 0 not in part.asserted]
    assert len(similarity_parts) > 10
    assert {finding.verdict for finding in similarity_parts} == {"inconclusive"}
    assert goals > 1 or "consistent" not in {finding.verdict for finding in (*parts, *scoreboard.numbers)}


@pytest.mark.parametrize(("run_count", "verdict"), [(20, "inconclusive"), (40, "consistent")])
def test_runs_that_all_win_get_clopper_and_pearsons_interval(judged, run_count, verdict):
    findings, _ = judged(
        make_built_in_sweep(
            "study=calibration", f"seeds={run_count}", curve=lambda *_: make_soccer_curve([0], [9], [0])
        )
    )
    exact = scipy.stats.binomtest(run_count, run_count).proportion_ci()
    assert findings["go_always_beats_bro"].parts[0].difference == pytest.approx((0.1, exact.low - 0.9, 0.1), abs=1e-3)
    assert findings["go_always_beats_bro"].verdict == verdict


def test_width_alone_makes_no_number_consistent(judged):
    sweep = make_built_in_sweep(
        "study=policy_sharing", "seeds=20", curve=lambda *_: make_soccer_curve([0, 1], [0, 9], [1, 0])
    )
    points = judged(sweep)[0]["separate_points_v_1.0"]
    assert points.studies.low < 1.9 < points.studies.high == 2
    assert points.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("best", "verdict", "probability"), [(11, "consistent", "100.0%"), (5, "inconsistent", "0.0%")]
)
def test_single_run_order_of_tilings(judged, best, verdict, probability):
    def make_curve(settings, rng):
        result = make_noisy_curve(settings, rng)
        result["steps"][-19:] = 100 + 10 * abs(settings["learner.tiles"] - best) + rng.integers(3, size=19)
        return result

    finding = judged(make_built_in_sweep("study=tiling_size", "seeds=10", curve=make_curve))[0][
        "ten_to_twelve_are_best_valley"
    ]
    assert finding.verdict == verdict
    assert f"in {probability} of draws" in finding.remark
    assert finding.remark.endswith("2.9%.")  # one of the 35 ways to choose three of seven


@pytest.mark.parametrize(("peak", "verdict"), [(1500, "consistent"), (0, "inconsistent")])
def test_claim_on_a_peak_followed_by_a_decline(judged, peak, verdict):
    def make_curve(settings, rng):
        games = np.arange(0, 3301, 100)
        return make_soccer_curve(games, 300 - abs(games - peak) // 20 + rng.integers(3, size=34), 0 * games)

    assert (
        judged(make_built_in_sweep("study=comparison_1", curve=make_curve))[0]["q_lin_breaks_down"].verdict == verdict
    )
