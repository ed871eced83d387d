"""Failed seeds, diverged seeds and non-finite values are counted wherever their configuration appears."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.analysis.summaries import summarize_configuration
from pipeline.analysis.verdicts.reasons import ReasonKind
from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.report.figures import general
from pipeline.report.pages import explorer
from pipeline.report.palette import build_palette
from pipeline.report.sections import Section
from pipeline.report.tables import results as tables
from pipeline.report.tables.comparison import make_comparison_table
from pipeline.schema.results import NOT_RUN, Run, attach_results
from pipeline.schema.sweep import map_configurations
from pipeline.studies import challenge, chizhov, tuning
from rlfa.measures import Measure
from tests.report.synthetic import (
    load_no_arrays,
    make_built_in_sweep,
    make_configuration,
    make_soccer_curve,
    make_sweep,
    write_report,
)

DIVERGENCE, ERROR = "diverged: the weights are NaN", "ValueError: negative reward"


@pytest.mark.parametrize(
    ("run_count", "reasons", "expected"),
    [
        (7, [DIVERGENCE] * 3, "3 of 10 diverged"),
        (0, [DIVERGENCE] * 2, "2 of 2 diverged"),
        (2, [DIVERGENCE, ERROR, NOT_RUN], "1 of 4 diverged, 1 of 4 failed"),
        (2, [NOT_RUN], ""),
    ],
)
def test_failure_note_counts_each_outcome(run_count, reasons, expected):
    row = make_configuration("a", [{"t": [0], "y": [1]}] * run_count, missing=dict(enumerate(reasons, run_count)))
    assert row.failure_note == expected


def make_row(rate, failure_count=0, reason=DIVERGENCE, learner="mine", **fields):
    """Return a configuration with ten seeds, of which those with the lowest rewards fail."""
    rewards = np.random.default_rng(0).normal(0, 10, 10)
    curves = [{"t": np.arange(10), "reward": np.arange(10) + reward} for reward in sorted(rewards)[failure_count:]]
    missing = dict.fromkeys(range(len(curves), 10), reason)
    row = make_configuration(
        f"{learner} {rate}", curves, learner=learner, settings={"learner.rate": rate}, missing=missing
    )
    return replace(row, **fields)


def make_section(sweep):
    return Section(sweep.studies[0], "mine", [], [], build_palette(sweep.configurations))


def list_texts(chart):
    panels = chart.figure.panels
    texts = [text for panel in panels for text in (*panel.texts, *(panel.legend_.texts if panel.legend_ else ()))]
    lines = [*chart.figure.titles.values(), *(text.get_text() for text in texts)]
    return " ".join(lines).replace("\n", " ").replace("/", " of ")


@pytest.fixture
def rate_sweep():
    return make_sweep(make_row(0.5, is_baseline=True), make_row(1), make_row(2, 3), make_row(2.6, 10))


def test_survivors_have_a_count_and_no_interval_in_tables():
    section = make_section(make_sweep(make_row(1, is_baseline=True), make_row(2, 5, ERROR), make_row(3, 10)))
    effects, results = tables.effects(section), tables.results(section)
    assert [row[1].note for row in effects.rows] == ["5 of 10 failed", "10 of 10 diverged"]
    assert effects.records[0]["shift"] > 4
    assert np.isnan([record["shift_low"] for record in effects.records]).all()
    assert [record["note"] for record in results.records] == ["", "5 of 10 failed", "10 of 10 diverged"]
    assert np.isfinite([record.get("late_low", np.nan) for record in results.records]).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "make_chart",
    [
        general.curves,
        general.sweeps,
        general.variations,
        general.effects,
        lambda section: chizhov.last_episodes(section, "learner.rate"),
    ],
)
def test_figures_mark_partial_and_total_divergence(rate_sweep, make_chart):
    texts = list_texts(make_chart(make_section(rate_sweep)))
    assert "3 of 10 diverged" in texts
    assert "10 of 10 diverged" in texts


def test_sweep_keeps_diverged_settings_on_the_axis_and_off_the_line(rate_sweep):
    (panel,) = general.sweeps(make_section(rate_sweep)).figure.panels
    assert panel.get_xlim()[1] > 2.6
    assert np.isfinite(panel.lines[-1].get_ydata()).tolist() == [True, True, False, False]


def test_figures_and_tables_of_scores_mark_divergence():
    def make_team(name, run_count):
        settings = {"task.team_size": 1, "task.opponent": 1.0} | challenge.PUBLISHED_TEST
        curves = [make_soccer_curve([0], [900 + seed], [0]) for seed in range(run_count)]
        return make_configuration(
            name, curves, "soccer", name, settings, dict.fromkeys(range(run_count, 10), DIVERGENCE)
        )

    section = make_section(make_sweep(make_team("a", 0), make_team("b", 7)))
    (table,) = challenge.beside_published(section)
    assert table.records[0]["above_published"] is False
    for text in (list_texts(general.sides(section)), list_texts(general.curves(section)), table.to_markdown()):
        assert "3 of 10 diverged" in text
        assert "10 of 10 diverged" in text


@pytest.mark.parametrize("failure_counts", [(10, 3, 0), (10, 10, 10)])
def test_report_is_complete_even_if_the_baseline_diverges(tmp_path, caplog, failure_counts):
    rows = [make_row(rate, count, is_baseline=not rate) for rate, count in enumerate(failure_counts)]
    sweep = make_sweep(*rows, make_row(0, 10, learner="other"))
    figures = [{"make": f"{general.__name__}.{name}"} for name in ("variations", "effects")]
    presentation = sweep.studies[0].presentation
    presentation["figures"] += [presentation["figures"][0] | figure for figure in figures]
    write_report(sweep, tmp_path / "report", load_no_arrays)
    assert "could not be made" not in caplog.text
    assert f"{sum(failure_counts) + 10} of 40 diverged" in (tmp_path / "report/tables/mine-results.md").read_text()


def test_explorer_marks_survivors_and_draws_no_band(rate_sweep):
    views = explorer.build_views(rate_sweep, judge_sweep(rate_sweep), build_palette(rate_sweep.configurations))
    _, complete, partial, total = views.values()
    assert (partial["title"], total["title"]) == ("mine 2 (3 of 10 diverged)", "mine 2.6 (10 of 10 diverged)")
    assert None not in complete["plots"][0]["lines"][0]["band"][1]
    assert set(partial["plots"][0]["lines"][0]["band"][1]) == {None}


def test_comparisons_of_report_and_frame_count_failures():
    sweep = make_sweep(make_row(1), make_row(1, 4, ERROR, learner="raises"), make_row(1, 10, learner="diverges"))
    expected = ["B: 4 of 10 failed", "B: 10 of 10 diverged", "A: 4 of 10 failed; B: 10 of 10 diverged"]
    assert [record["note"] for record in make_comparison_table("t", sweep.studies[0], True).records] == expected
    frames = [
        pd.DataFrame(
            {"configuration": row.id, "task": row.task, "learner": row.learner}
            | {"failed_runs": len(row.unfinished_seeds), "diverged_runs": len(row.diverged_seeds)}
            | columns
        )
        for row in sweep.configurations
        for columns in [{"seed": run.seed, **run.curve} for run in row.runs] or [{"seed": [np.nan]}]
    ]
    pairs = pipeline.compare(pd.concat(frames))
    assert pairs.note.tolist() == expected
    assert pairs.better.isna().all()
    assert pairs.difference_low.isna().all()


def test_findings_on_survivors_have_no_interval():
    sweep = make_built_in_sweep("study=policy_sharing", "seeds=20")
    scoreboard = judge_sweep(map_configurations(sweep, lambda row: attach_results(row, missing={20: DIVERGENCE})))
    for finding in scoreboard.findings:
        assert (finding.verdict, finding.reason.kind) == ("inconclusive", ReasonKind.SOME_RUNS_FAILED)
        assert "diverged" in finding.reason.details["failures"]
    assert np.isnan([number.studies.low for number in scoreboard.numbers]).all()
    assert np.isnan([part.difference.low for claim in scoreboard.claims for part in claim.parts]).all()


def test_search_counts_failed_trials(rate_sweep):
    trials = [
        {"learner.rate": rate, "learner.mode": f"m{rate}", "score": score}
        for rate, score in [(1, 5.0), (9, None), (2, 7.0)]
    ]
    search_result, section = {"trials": trials, "sign": 1, "measure": "reward"}, make_section(rate_sweep)
    figure = tuning.search(section, search_result).figure
    assert "1 failed" in figure.handles
    assert figure.panels[1].get_xlim()[1] >= 9
    assert "1 of them have no score" in tuning.trials(section, search_result).caption


def make_cost_row(name, cost, fallback):
    """Return a configuration whose formula gives `fallback` in every second episode, unless that is None."""

    def compute_cost(curve):
        return curve["y"] if fallback is None else np.where(np.arange(20) % 2, fallback, curve["y"])

    row = make_configuration(name, [], learner=name)
    curves = [{"t": np.arange(20), "y": np.full(20, cost + seed / 10)} for seed in range(10)]
    row = attach_results(row, runs=[Run(row.id, seed, curve, 0.5) for seed, curve in enumerate(curves)])
    vars(row)["task_measures"] = {"cost": Measure("cost", formula=compute_cost, better="lower")}
    return row


@pytest.mark.parametrize(
    ("fallback", "cell", "kind", "summary"), [(np.inf, "∞", "infinite", np.inf), (np.nan, "1.45", "missing", np.nan)]
)
def test_non_finite_values_are_counted_and_win_no_comparison(fallback, cell, kind, summary):
    rows = [make_cost_row("steady", 5, None), make_cost_row("erratic", 1, fallback)]
    sweep = make_sweep()
    sweep.studies[0].configurations.extend(rows)
    section = make_section(sweep)
    name, _, late, *_ = tables.results(section).rows[1]
    assert (name.note, str(late)) == (f"100 of 200 values {kind}", cell)
    assert name.note in list_texts(general.curves(section))
    (record,) = make_comparison_table("t", sweep.studies[0], True).records
    assert (record["better"], record["note"]) == (None, f"B: 20 of 40 values {kind}")
    np.testing.assert_equal(summarize_configuration(rows[1])["late"], summary)


def test_run_that_ends_early_is_counted_but_different_checkpoints_are_not():
    def make_table(times):
        curves = [{"t": time, "y": np.add(time, seed)} for seed, time in enumerate(times)]
        return tables.results(make_section(make_sweep(make_configuration("a", curves))))

    assert make_table([np.arange(10)] * 3 + [np.arange(5)]).records[0]["note"] == "2 of 8 values missing"
    (record,) = make_table([np.arange(seed, 100, 4) for seed in range(4)]).records
    assert record["note"] == ""
    assert record["late_low"] < record["late_high"]
