"""The challenge's tables, and how an external agent is added to them."""

import shlex

import numpy as np
import pandas as pd
import pytest

from pipeline import load_agent, train
from pipeline.environments import record_test
from pipeline.report import write_report
from pipeline.report.sections import Section
from pipeline.store.versions import attach_sweep_runs
from pipeline.studies.challenge import beside_published, cross_table, matches
from tests.pipeline.stored import fill_store, plan_configurations, plan_from_overrides
from tests.report.synthetic import make_built_in_sweep, make_soccer_curve
from tests.science import manual
from tests.science.environments.test_soccer_env import select_good_actions


def make_section(study, exhibits=()):
    return Section(study, study.name, [], exhibits, {})


def test_the_challenge_shares_the_runs_of_comparison_2_and_has_one_challenger():
    challenge_rows, comparison_ids = (
        plan_configurations("study=challenge"),
        {row.id for row in plan_configurations("study=comparison_2")},
    )
    challengers = [row for row in challenge_rows if row.id not in comparison_ids]
    assert len(challenge_rows) == 40 and [row.learner for row in challengers] == ["challenger"] * 10
    assert len({row.pairing[1] for row in challengers}) == 1
    assert all(study.name != "challenge" for study in plan_from_overrides(config_directories=[]).studies)


def test_last_scores_are_compared_with_the_best_published_difference():
    def make_peaking_curve(settings, rng):
        return make_soccer_curve([0, 5, 9], [0, 900, 30], [0, 0, 4])

    (study,) = make_built_in_sweep("study=challenge", "learner=challenger", "seeds=3", curve=make_peaking_curve).studies
    one_player, three_players = beside_published(make_section(study))
    assert [record["best_published"] for record in one_player.records] == [207, 92, 26, -3, -10]
    assert [record["best_published"] for record in three_players.records] == [279, 136, 14, -11, 0.3]
    assert [record["above_published"] for record in one_player.records] == [False, False, False, True, True]
    assert [cell.text for cell in one_player.rows[2]] == ["PIPE", "225–18", "127–35", "19–13", "0–3", "0–10"]
    assert [(cell.text, cell.detail == "ahead") for cell in three_players.rows[3][2:4]] == [
        ("30–4", False),
        ("30–4", True),
    ]


def test_longer_test_phases_are_not_compared_with_published_totals():
    (study,) = make_built_in_sweep("study=challenge", "learner=challenger", "seeds=1", "task.test_games=40").studies
    with pytest.raises(ValueError, match="tests of 20 games"):
        beside_published(make_section(study))


def test_the_cross_table_shows_each_match_from_both_sides():
    (study,) = make_built_in_sweep("study=challenge", "learner=challenger,pipe", "task.opponent=1.0", "seeds=2").studies
    home, away = (row.id for row in study.configurations if row.setting("task.team_size") == 3)
    match = {"kind": "match", "configuration": home, "away": away, "goals": [[10, 2], [2, 4]]}
    (table,) = cross_table(make_section(study, [match]))
    assert [[cell.text for cell in row] for row in table.rows] == [["Challenger", "–", "6–3"], ["PIPE", "3–6", "–"]]
    assert [(record["difference"], record["wins"]) for record in table.records] == [(3, 1), (-3, 1)]


@pytest.mark.slow
def test_the_manuals_challenger_beats_three_strong_opponents():
    last = train(*shlex.split(manual.read_commands("challenger.md")[0])[2:]).iloc[-1]
    assert last.games == 1000 and last.goals_for > last.goals_against + 100


@pytest.mark.slow
def test_a_match_is_an_evaluation_of_one_stored_team_against_the_other(tmp_path):
    overrides = "study=challenge", "learner=challenger", "task.team_size=1", "task.opponent=1.0,0.75", "seeds=2"
    overrides += "task.games=40", "task.test_games=3"
    store, _ = fill_store(tmp_path, *overrides)
    (study,) = attach_sweep_runs(plan_from_overrides(*overrides), store, {}).studies
    (match,) = matches(study)
    for goals, *runs in zip(match["goals"], *(row.runs for row in study.configurations), strict=True):
        home, away = (load_agent(run.id, tmp_path) for run in runs)
        (test,) = home.task.evaluate(home, [home.seed], away)
        assert goals == [test["goals_for"], test["goals_against"]]
    assert np.any(match["goals"])


@pytest.mark.slow
def test_the_manuals_outside_study_is_reported_and_marked(tmp_path, monkeypatch):
    """A scripted policy substitutes for PPO."""
    monkeypatch.chdir(tmp_path)
    manual.write_files("outside-agents.md", tmp_path)
    scored = record_test(select_good_actions, "ppo.jsonl", inputs="extended")["goals_for"]
    line = (tmp_path / "ppo.jsonl").read_text()
    lines = (line.replace('"games":0', f'"games":{games}') for games in range(0, 201, 40))
    (tmp_path / "ppo.jsonl").write_text("".join(lines))
    *_, config_directory, study_override = shlex.split(*manual.read_commands("outside-agents.md"))
    overrides = study_override, "learner=ppo", "seeds=1"
    store, _ = fill_store(tmp_path, *overrides, config_directories=[tmp_path / config_directory])
    page = write_report(
        attach_sweep_runs(plan_from_overrides(*overrides, config_directories=[tmp_path / config_directory]), store, {}),
        tmp_path / "report",
    )
    table = pd.read_csv(page.parent / "tables/ppo-last_scores_1.csv")
    assert table[["learner", "goals_for"]].to_numpy().tolist() == [["PPO (trained outside)", scored]]
    assert pd.read_csv(page.parent / "verdicts.csv").empty
