"""A user's own tables, figures, labels and measures: how they are validated, stored, and skipped if unavailable."""

import json
import subprocess
import sys
from dataclasses import replace
from textwrap import dedent
from types import SimpleNamespace

import numpy as np
import pytest

from pipeline.config.catalog import Catalog
from pipeline.config.request import read_request
from pipeline.exhibits import collect_exhibits, list_parts
from pipeline.plan import plan_sweep, presentation
from pipeline.plan.installed_study import complete_study
from pipeline.plan.study_file import find_study_by_output
from pipeline.report import data
from pipeline.report.palette import build_palette
from pipeline.report.parts import PartBuilder
from pipeline.report.sections import Section
from pipeline.schema.configuration import serialize_measures
from pipeline.schema.errors import InputError
from pipeline.schema.results import Configuration, Run, attach_results
from pipeline.schema.sweep import Study
from pipeline.store.migrations import report_format_1
from pipeline.store.serialization import deserialize_sweep, serialize_sweep
from pipeline.studies import tuning
from rlfa.measures import Measure
from tests.pipeline.harness import ROOT, USER_CONFIG_DIRECTORY
from tests.report.synthetic import make_configuration, make_soccer_curve, make_sweep, plan_arguments

STUDY = "task: toy\nlearner: slope\nseeds: 2\nsweep: {learner.slope: [1, 2]}\n"
FUNCTIONS = """
def means(section, of="score"):
    return section.frame.groupby("learner.slope")[of].mean()

def drawn(section):
    from matplotlib.figure import Figure
    axes = Figure().subplots()
    axes.semilogy([1, 1000])
    return axes

def undrawable(section):
    return drawn(section).set_title("$x^$").figure

def broken(section):
    return 1 / 0

def forgetful(section):
    pass

def seeds(study):
    for each in study.configurations:
        yield {"kind": "seeds", "configuration": each.id, "last": each.curves["score"][:, -1]}

def kept(section):
    import pandas
    return pandas.DataFrame([each["last"] for each in section.shown("seeds")])
"""


@pytest.fixture
def plan_study(tmp_path, monkeypatch):
    """A function that plans a study with extra YAML lines, and gives seed n the score slope × step + n."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "drawing_board", raising=False)
    (tmp_path / "drawing_board.py").write_text(FUNCTIONS)

    def attach_runs(row):
        steps = np.arange(3)
        curves = [{"step": steps, "score": row.setting("learner.slope") * steps + seed} for seed in row.seeds]
        return attach_results(row, runs=[Run(row.id, seed, curve, 0.1) for seed, curve in enumerate(curves)])

    def plan(lines="", learner="", overrides=()):
        for name, text in {
            "study/mine": STUDY + dedent(lines),
            "learner/own": f"defaults: [slope, _self_]\n{learner}",
        }.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / f"{name}.yaml").write_text(text.replace("learner: slope", "learner: own") if learner else text)
        sweep = plan_sweep(read_request(["study=mine", *overrides], [USER_CONFIG_DIRECTORY, tmp_path]))
        (study,) = sweep.studies
        return replace(sweep, studies=[replace(study, configurations=list(map(attach_runs, study.configurations)))])

    return plan


def make_builder(sweep, exhibits=()):
    return PartBuilder(Section(sweep.studies[0], "mine", [], exhibits, build_palette(sweep.configurations)))


def test_a_curve_is_the_mean_and_its_band_the_interval(plan_study):
    curves, sweep = make_builder(plan_study()).build_charts()
    (panel,) = curves.figure.panels
    assert [line.get_ydata().tolist() for line in panel.lines] == [[0.5, 1.5, 2.5], [0.5, 2.5, 4.5]]
    assert panel.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(2.5 + 12.706 / 2, abs=1e-3)
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("step", "score")
    assert sweep.figure.panels[0].lines[0].get_xydata().tolist() == [[1, 2.5], [2, 4.5]]


def test_a_users_functions_get_their_arguments_and_their_configurations(plan_study):
    builder = make_builder(
        plan_study("""
        tables:
          - drawing_board.means
          - {make: drawing_board.means, of: step, title: Steps, where: {learner.slope: 2}}
        figures: [{make: drawing_board.drawn, file: figure_1}]
        """)
    )
    first, second = builder.build_tables()
    assert (first.name, first.title, second.name, second.title) == ("mine-means", "Means", "mine-means_", "Steps")
    assert first.records == [{"learner.slope": 1, "score": 1.5}, {"learner.slope": 2, "score": 2.5}]
    assert second.records == [{"learner.slope": 2, "step": 1}]
    (chart,) = builder.build_charts()
    assert chart.name == "figure_1"
    assert all(label.get_parse_math() for label in chart.figure.axes[0].get_yticklabels())
    assert builder.problems == []


@pytest.mark.parametrize(
    ("figure", "reason"),
    [
        ("drawing_board.broken", "ZeroDivisionError"),
        ("drawing_board.forgetful", "returned nothing"),
        ("drawing_board.means", "must return a matplotlib Figure, not a Series"),
        ("drawing_board.undrawable", "ParseSyntaxException"),
        ("{make: curves, measure: scroe}", "did you mean score"),
        ("{make: curves, panels: slope}", "did you mean learner.slope"),
    ],
)
def test_a_failed_figure_is_skipped_and_reported(plan_study, figure, reason):
    builder = make_builder(plan_study(f"figures: [{figure}, sweeps]"))
    assert [chart.name for chart in builder.build_charts()] == ["mine-sweep"]
    (problem,) = builder.problems
    assert reason in problem


def test_a_figure_whose_rows_an_override_removed_is_reported(plan_study):
    sweep = plan_study("figures: [{make: curves, where: {learner.slope: 2}}]", overrides=["learner.slope=7"])
    builder = make_builder(sweep)
    assert builder.build_charts() == []
    assert builder.problems == ["curves is left out, as it is only of: slope 2."]


def test_exhibits_are_stored_and_an_unavailable_function_is_reported(plan_study, loaded, monkeypatch):
    sweep = plan_study("exhibits: [drawing_board.seeds, drawing_board.broken]\ntables: [drawing_board.kept, results]")
    exhibits = collect_exhibits(sweep)
    builder = make_builder(loaded(sweep), exhibits)
    assert builder.build_tables()[0].records == [{"0": 2, "1": 3}, {"0": 4, "1": 5}]
    assert "drawing_board.broken failed" in builder.problems[0]
    monkeypatch.setattr(presentation, "_users_functions", {})
    builder = make_builder(loaded(sweep), exhibits)
    assert [table.name for table in builder.build_tables()] == ["mine-results"]
    assert "drawing_board.kept is not imported" in builder.problems[1]


@pytest.mark.parametrize(
    ("lines", "learner", "message"),
    [
        ("figures: [curve]", "", "did you mean curves"),
        ("figures: [{make: curves, colums: 2}]", "", "unexpected keyword argument 'colums'"),
        ("figures: [{make: curves, panels: [learner.slop]}]", "", "did you mean learner.slope"),
        ("figures: [{make: curves, file: ../x}]", "", "file=../x"),
        ("figures: [pipeline.studies.chizhov.last_episodes]", "", "missing a required argument: 'setting'"),
        ("figures: [pipeline.studies.chizhov.cost]", "", "did you mean cost_to_go"),
        ("tables: [drawing_board.mean]", "", "cannot import drawing_board.mean"),
        ("tables: [{make: drawing_board.means, off: step}]", "", "tables.0"),
        ("tables: [{make: drawing_board.means, by: step}]", "", "unexpected keyword argument 'by'"),
        ("factors: [slope]", "", "did you mean learner.slope"),
        ("rows: [{learner: []}]", "", "learner is an empty list"),
        ("", "_display_: {color: red}", "did you mean colour"),
        ("", "_display_:\n  colour: #aa4499", "put it in quotes"),
        ("", "_display_: {colour: 'red;}'}", "unknown color"),
        ("", "_display_: {name: NO}", "put it in quotes"),
        ("", "_display_: {settings: {slop: x}}", "did you mean slope"),
    ],
)
def test_invalid_presentations_are_rejected_when_planning(plan_study, lines, learner, message):
    with pytest.raises(InputError, match=message):
        plan_study(lines, learner)


def test_a_learners_display_is_serializable_and_does_not_affect_its_id(plan_study):
    sweep = plan_study(learner="_display_: {name: Ramp, colour: red, settings: {slope: {values: {1.0: gentle}}}}")
    restored = deserialize_sweep(json.loads(json.dumps(serialize_sweep(sweep))))
    assert [row.name for row in restored.configurations] == ["Ramp, gentle", "Ramp, slope 2"]
    assert build_palette(restored.configurations)["own"].colour == "#FF0000"
    assert restored.configurations[0].id == plan_study().configurations[0].id


@pytest.mark.slow
def test_planning_does_not_import_plotting_libraries():
    code = "from tests.pipeline.stored import *; import sys; plan_from_overrides('scale=quick'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not {"matplotlib", "pandas"} & set(modules.split())


@pytest.mark.parametrize(
    ("name", "study"),
    [("table_7_1", "comparison_2"), ("Figure 7.6", "comparison_1"), ("figure_7_10", "comparison_2"),
     ("figure5", "tiling_size"), ("figure_7_1", None), ("results", None)],
)  # fmt: skip
def test_a_table_or_figure_name_resolves_to_its_study(name, study):
    assert find_study_by_output(Catalog(), name) == study


def test_asking_for_a_table_names_its_study():
    with pytest.raises(InputError, match="study=comparison_2 makes it"):
        plan_sweep(read_request(["study=table_7_2"], []))


def make_measured_row(measures, *columns):
    runs = [{"step": np.arange(len(errors)), "error": errors} for errors in columns]
    return replace(make_configuration("mine", runs), declared=serialize_measures(measures))


def test_the_best_of_a_lower_is_better_measure_is_its_minimum():
    row = make_measured_row(
        {"error": Measure("error", better="lower", summaries=("best", "last"))}, [9, 2, 4], [7, 4, 6]
    )
    (record,) = make_builder(make_sweep(row)).build_tables()[-1].records
    assert (record["best"], record["best_at"], record["held_out_best"], record["last"]) == (3, 1, 3, 5)


def test_an_unavailable_formula_drops_only_its_measure():
    builder = make_builder(
        make_sweep(make_measured_row({"half": Measure("half", formula=lambda curve: curve["error"] / 2)}, [4, 2]))
    )
    assert builder.section.configurations[0].measure == "error"
    assert builder.problems == ["There is no half: its formula failed, or is not imported. Results are given as error."]


def test_a_reports_data_keep_the_values_of_a_users_formula(loaded):
    task = SimpleNamespace(measures={"half": Measure("half", formula=lambda curve: curve["error"] / 2)})
    row = replace(make_measured_row({}, [4, 2], [8]), pairing=(task, None))
    (restored,) = loaded(make_sweep(row)).configurations
    assert (restored.measure, restored.unavailable_measures) == ("half", [])
    np.testing.assert_array_equal(restored.curves["half"], [[2, 1], [4, np.nan]])


def test_a_best_score_before_any_training_says_untrained():
    def make_team(label, scored):
        return make_configuration(label, [make_soccer_curve([0, 10], scored, [3, 3])] * 2)

    (table,) = make_builder(make_sweep(make_team("worse", [9, 1]), make_team("better", [1, 9]))).build_tables()
    assert [str(row[2]) for row in table.rows] == ["9–3 (after 0): untrained", "9–3 (after 10)"]
    assert "before any training" in table.caption
    assert [record["untrained"] for record in table.records] == [True, False]


def test_a_users_study_of_format_1_gets_its_tasks_labels_and_figures():
    study = data.load_report_data(ROOT / "tests/fixtures/format_1/sweep/reports/thesis/data").studies[0]
    names_and_measures = [(row.name, row.measure) for row in study.configurations[1:]]
    assert names_and_measures == [
        ("CMAC-Q, Maze", "steps"),
        ("Tile Sarsa, Mountain Car", "steps"),
        ("Tile Sarsa, Gymnasium", "reward"),
    ]
    figures = [part["make"].rpartition(".")[2] for part in list_parts(study, "figures")]
    assert figures == ["curves", "sweeps", "effects", "policies", "cost_to_go"]


@pytest.mark.parametrize("arguments", [("study=filter_design",), ("study=policy_sharing", "task.games=4")])
def test_a_built_in_study_of_format_1_migrates_to_the_current_plan(arguments):
    sweep = plan_arguments(*arguments)
    (study,) = sweep.studies
    stored_fields = ("id", "task", "learner", "settings", "code_version", "command", "label")
    format_1_rows = [
        Configuration(**{name: getattr(row, name) for name in stored_fields}) for row in study.configurations
    ]
    (old,) = report_format_1.migrate_report(
        replace(sweep, studies=[Study(study.name, study.title, "", format_1_rows)]), complete_study
    ).studies
    assert (old.description, old.presentation) == (study.description, study.presentation)
    for name in ("name", "row", "is_baseline", "factors", "display"):
        assert [getattr(row, name) for row in old.configurations] == [
            getattr(row, name) for row in study.configurations
        ]


@pytest.mark.parametrize(("missing", "expected"), [({}, "winner"), ({2: "it diverged"}, "best trial")])
def test_tuning_names_a_winner_only_if_all_its_fresh_seeds_have_results(missing, expected):
    tuned = make_configuration("tuned", [{"step": [0, 1], "reward": [0, 1]}] * 2, missing=missing)
    section = make_builder(make_sweep(replace(tuned, row="tuned"))).section
    search = {"trials": [{"learner.rate": 0.1, "score": 1.0}], "sign": 1, "measure": "reward"}
    chart, table = tuning.search(section, search), tuning.trials(section, search)
    assert list(chart.figure.handles)[-1] == expected
    assert f"chose the {expected}," in chart.caption and f"chose the {expected}," in table.caption
