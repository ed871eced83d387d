"""Kick-and-run in the report: the scripted rows, the comparison with the published row, and action frequencies."""

from dataclasses import replace

import numpy as np
import pytest

from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.exhibits import collect_exhibits, trained_runs
from pipeline.exhibits.soccer import measure_kick_and_run_rates
from pipeline.report.palette import build_palette
from pipeline.report.sections import Section
from pipeline.schema.results import Run, attach_results
from pipeline.studies.wiering import kick_and_run, tables
from rlfa.training import train
from rlfa.training.serialization import instantiate_settings
from rlfa.training.trained import Trained
from tests.report.synthetic import load_no_arrays, make_built_in_sweep, plan_arguments
from tests.science.harness import make_learner, make_soccer_task


def make_section(sweep, exhibits=()):
    (study,) = sweep.studies
    return Section(study, study.name, judge_sweep(sweep).numbers, list(exhibits), build_palette(study.configurations))


def get_texts_by_row(table):
    return {row[0].text: [cell.text for cell in row[1:]] for row in table.rows}


@pytest.fixture
def real_games(monkeypatch):
    monkeypatch.setattr(trained_runs, "instantiate_settings", instantiate_settings)
    monkeypatch.setattr(trained_runs, "load_arrays", load_no_arrays)


@pytest.fixture(scope="module")
def scripted_sweep():
    sweep = plan_arguments("study=kick_and_run", "seeds=16")
    (study,) = sweep.studies
    configurations = [
        attach_results(row, runs=[Run(row.id, run.seed, run.curve, 0) for run in train(*row.pairing, row.seeds)])
        for row in study.configurations
    ]
    return replace(sweep, studies=[replace(study, configurations=configurations)])


def test_kick_and_run_follows_the_published_goals_of_cmac_models_in_every_geometry(scripted_sweep):
    published = [85, 68, 27, 6, 1, 161, 236, 84, 6, 0.3]
    records = kick_and_run.scores(make_section(scripted_sweep)).records
    rows = {
        name: [row["goals_for"] for row in records if row["row"] == name]
        for name in (record["row"] for record in records)
    }
    assert len(rows) == 3
    for goals in rows.values():
        assert np.corrcoef(goals, published)[0, 1] > 0.93
        assert goals[6] > goals[5]  # three players score more against opponent 0.75 than against BRO
        assert goals[4] == pytest.approx(7, abs=3)  # the footnote of Table 7.1


def test_the_figure_draws_the_published_row_and_each_geometry(scripted_sweep):
    section = make_section(scripted_sweep)
    *our_lines, published_line = kick_and_run.profile(section).figure.panels[3].lines
    assert published_line.get_xydata().tolist() == [[1, 31], [0.75, 100], [0.5, 70], [0.25, 20], [0, 0]]
    conceded = [row["goals_against"] for row in kick_and_run.scores(section).records if row["team_size"] == 3]
    assert np.concatenate([line.get_ydata() for line in our_lines]) == pytest.approx(conceded)


def test_the_study_has_a_replay(scripted_sweep, real_games):
    (game,) = collect_exhibits(scripted_sweep)
    configuration = make_section(scripted_sweep).get_configuration(game)
    assert game["kind"] == "replay"
    assert configuration.name == "Kick-and-run, default geometry, 1 player, against Opponent(0.75)"


def test_scripted_rows_play_the_tables_own_games_and_are_not_judged(scripted_sweep, real_games):
    sweep = make_built_in_sweep("study=comparison_2", "seeds=16", "task.opponent=0.75", "task.collide_at=0.035")
    scores = kick_and_run.scripted_scores(sweep.studies[0], ["kick_and_run", "go"])
    table = tables.best_scores(make_section(sweep, scores), "Table 7.2")
    standalone_row = get_texts_by_row(kick_and_run.scores(make_section(scripted_sweep)))[
        "Kick-and-run, collisions at 0.035, 3 players"
    ]
    assert get_texts_by_row(table)["Kick-and-run (scripted)"] == ["–", standalone_row[1], "–", "–", "–"]
    assert [row[0].text for row in table.rows[4:]] == ["Kick-and-run (scripted)", "GO (scripted)"]
    assert not any(cell.verdict for row in table.rows[4:] for cell in row)
    assert table.records[:20] == tables.best_scores(make_section(sweep), "Table 7.2").records


@pytest.mark.parametrize(
    ("name", "opponent", "shares"),
    [("kick_and_run", 1.0, (1, 1)), ("bro", 1.0, pytest.approx((0.25, 0.25), abs=0.07))],
)
def test_the_action_rates_of_scripted_teams_are_as_expected(name, opponent, shares):
    task = make_soccer_task(team_size=3, opponent=opponent, steps=50_000)
    assert measure_kick_and_run_rates(task, Trained(task, make_learner(name), 0, {}, {})) == shares


def test_a_team_that_never_has_the_ball_has_no_shot_rate():
    task = make_soccer_task(steps=10)
    assert measure_kick_and_run_rates(task, Trained(task, make_learner("kick_and_run"), 0, {}, {})) == (None, 1)


def test_a_run_follows_kick_and_run_only_if_both_rates_are_high():
    sweep = make_built_in_sweep("study=comparison_2", "learner=pipe", "task.team_size=1", "task.opponent=0,1")
    shares = [[1, 0.9], [0.2, 1], [0.9, 0.1], [None, 1]], [[None, 0.5]]
    habits = [
        {"kind": "habits", "configuration": row.id, "shares": run_shares}
        for row, run_shares in zip(sweep.configurations, shares, strict=True)
    ]
    table = kick_and_run.resemblance(make_section(sweep, habits))
    assert list(get_texts_by_row(table).values()) == [["70%", "75%", "1 of 3"], ["–", "50%", "0 of 0"]]


def test_the_greedy_study_shares_the_runs_of_comparison_2():
    rows = plan_arguments("study=greedy_models").configurations
    judged = {row.id for row in plan_arguments("study=comparison_2", "learner=cmac_model").configurations}
    assert {row.id for row in rows if row.row == "CMAC models by default"} == judged
    assert [row.setting("learner.p_max") for row in rows if row.id not in judged] == [[1, 1]] * 10
