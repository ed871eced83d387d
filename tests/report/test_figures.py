"""The sources' figures and tables on the reference runs, checked against values computed from the raw curves."""

import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.report import data
from pipeline.report.figures import style
from pipeline.report.palette import build_palette
from pipeline.report.parts import PartBuilder
from pipeline.report.sections import Section
from pipeline.studies.wiering.figures import cells
from tests.pipeline.harness import ROOT
from tests.report.synthetic import make_built_in_sweep, make_soccer_curve

DATA = ROOT / "reports/reference/data"
OPPONENTS = [1.0, 0.75, 0.5, 0.25, 0.0]
OPPONENT_NAMES = ["BRO", "Opponent(0.75)", "Opponent(0.5)", "Opponent(0.25)", "GO"]
LEARNERS = {"cmac_q": "CMAC-Q", "cmac_model": "CMAC models", "pipe": "PIPE"}


class ReferenceReport:
    def __init__(self):
        sweep, exhibits = data.load_report_data(DATA), data.load_exhibits(DATA)
        self.frame = pd.read_parquet(DATA / "curves.parquet")
        numbers, palette = judge_sweep(sweep, include_claims=False).numbers, build_palette(sweep.configurations)
        self.sections, self.charts, self.problems = {}, {}, []
        for study in sweep.studies:
            study_numbers = [candidate for candidate in numbers if candidate.study == study.name]
            study_exhibits = [candidate for candidate in exhibits if candidate["study"] == study.name]
            self.sections[study.name] = Section(study, study.name, study_numbers, study_exhibits, palette)
            builder = PartBuilder(self.sections[study.name])
            with matplotlib.style.context(["default", style.RC_PARAMS]):
                self.charts |= {chart.name: chart for chart in builder.build_charts()}
            self.problems += builder.problems

    def get_figure(self, title):
        (chart,) = (chart for chart in self.charts.values() if chart.title == title)
        return chart.figure

    def get_curves(self, study, learner, **settings):
        """Return the raw curves of one configuration: for each measure, a frame of seeds by time."""
        (configuration,) = (
            candidate
            for candidate in self.sections[study].configurations
            if candidate.learner == learner
            and all(candidate.setting(name.replace("__", ".")) == value for name, value in settings.items())
        )
        rows = self.frame[(self.frame.configuration == configuration.id) & (self.frame.study == study)]
        return {
            measure: measure_rows.pivot(index="seed", columns="time", values="value")
            for measure, measure_rows in rows.groupby("measure", observed=True)
        }


@pytest.fixture(scope="module")
def reference():
    return ReferenceReport()


def get_title(panel):
    return panel.get_title().replace("\n", " ")


def list_legend_texts(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def assert_is_mean(line, runs):
    np.testing.assert_array_equal(line.get_xdata(), runs.columns)
    np.testing.assert_allclose(line.get_ydata(), runs.mean())


def test_every_figure_of_the_sources_is_there_and_nothing_failed(reference):
    titles = {chart.title for chart in reference.charts.values()}
    assert {f"Figure 7.{number}" for number in (3, 5, 6, 7, 8, 9, 10)} | {"Chizhov's Figure 5"} <= titles
    assert reference.problems == []


def test_figure_7_3_points_each_arrow_along_the_greedy_action(reference):
    panels, section = reference.get_figure("Figure 7.3").panels, reference.sections["maze"]
    assert [get_title(panel).partition(", ")[0] for panel in panels] == [
        "empty maze",
        "2 blocked cells",
        "8 blocked cells",
    ] * 2
    (maze,) = (
        candidate
        for candidate in section.shown("maze")
        if "8 blocked cells, one" in section.get_configuration(candidate).name
    )
    arrows = panels[5].collections[1]
    assert len(arrows.U) == 25 - 8 - 1
    for x, y, east, north in zip(arrows.X, arrows.Y, arrows.U, arrows.V, strict=True):
        assert [(0, 1), (1, 0), (0, -1), (-1, 0)][maze["greedy_action"][int(y)][int(x)]] == (east, north)


def test_figure_7_5_numbers_two_mirrored_teams(reference):
    (panel,) = reference.get_figure("Figure 7.5").axes
    positions = [(text.get_text(), *np.round(text.get_position(), 2)) for text in panel.texts]
    assert len(positions) == 22
    assert {("1", 0.4, 1.0), ("1", 3.6, 1.0), ("11", 1.5, 1.75), ("11", 2.5, 1.75)} <= set(positions)


def test_figure_7_6_has_both_sides_goals_for_three_learners_and_two_teams(reference):
    panels = iter(reference.get_figure("Figure 7.6").panels)
    for size, team in ((1, "1 player"), (11, "11 players")):
        y_limits = set()
        for learner, name in {"q_lin": "Q-lin", "q_gas": "Q-gas", "pipe": "PIPE"}.items():
            panel, runs = next(panels), reference.get_curves("comparison_1", learner, task__team_size=size)
            assert get_title(panel) == f"{name}, {team}"
            assert_is_mean(panel.lines[0], runs["goals_for"])
            assert_is_mean(panel.lines[1], runs["goals_against"])
            y_limits.add(panel.get_ylim())
        assert len(y_limits) == 1
    last = runs["goals_for"].iloc[:, -1]
    band = panel.collections[0].get_paths()[0].vertices
    expected = stats.t.interval(0.95, len(last) - 1, last.mean(), last.sem())
    assert sorted(set(band[band[:, 0] == 3300, 1])) == pytest.approx(expected)


def test_figure_7_7_follows_the_run_that_falls_furthest(reference):
    figure, runs = reference.get_figure("Figure 7.7"), reference.get_curves("breakdown", "q_lin")
    difference = runs["goals_for"] - runs["goals_against"]
    seed = (difference[0] - difference.min(axis=1)).idxmax()
    mean, single, actions = figure.panels
    assert list(map(get_title, figure.panels)) == [
        f"Mean of {len(difference)} runs",
        f"Seed {seed}",
        f"Actions of seed {seed}",
    ]
    assert_is_mean(mean.lines[0], runs["goals_for"])
    assert_is_mean(single.lines[1], runs["goals_against"].loc[[seed]])
    assert list_legend_texts(figure)[2:] == ["go forward", "turn to ball", "turn to goal", "shoot"]
    assert actions.collections[0].get_paths()[0].vertices[:, 1].max() == runs["go_forward"].loc[seed].max()


def compute_points(scored, conceded):
    return 2 * (scored > conceded) + (scored == conceded)


def compute_relative_score(scored, conceded):
    return (scored / (scored + conceded)).fillna(0.5)


@pytest.mark.parametrize(
    ("name", "sizes", "measure", "axis"),
    [
        ("Figure 7.8", [1], compute_points, "points"),
        ("Figure 7.9", [3], compute_points, "points"),
        ("Figure 7.10", [1, 3], compute_relative_score, "relative score"),
    ],
)
def test_figures_7_8_to_7_10_have_a_panel_for_each_opponent(reference, name, sizes, measure, axis):
    figure = reference.get_figure(name)
    learners = ["cmac_q", "cmac_model", "cmac_model_conditioned", "pipe"]
    assert list_legend_texts(figure)[:4] == ["CMAC-Q", "CMAC models", "Conditioned CMAC models", "PIPE"]
    assert (figure.panels[0].get_ylabel(), figure.panels[-1].get_xlabel()) == (axis, "training games")
    matches = [(size, *opponent) for size in sizes for opponent in zip(OPPONENTS, OPPONENT_NAMES, strict=True)]
    for panel, (size, opponent, against) in zip(figure.panels, matches, strict=True):
        assert get_title(panel) == f"{'1 player' if size == 1 else '3 players'}, against {against}"
        for line, learner in zip(panel.lines, learners, strict=False):
            runs = reference.get_curves("comparison_2", learner, task__team_size=size, task__opponent=opponent)
            assert_is_mean(line, measure(runs["goals_for"], runs["goals_against"]))
    assert [line.get_color().upper() for line in panel.lines[:4]] == ["#D55E00", "#0072B2", "#7B3FBF", "#009E73"]


def test_tables_7_1_and_7_2_and_their_figure_give_the_best_of_each_mean_curve(reference):
    tables = {table.name: table for table in PartBuilder(reference.sections["comparison_2"]).build_tables()}
    panels = reference.get_figure("Tables 7.1 and 7.2").panels
    for table, panel, size in zip((tables["table_7_1"], tables["table_7_2"]), panels, (1, 3), strict=True):
        for row, line, learner in zip(table.rows, panel.lines[1::2], ("cmac_model", "cmac_q", "pipe"), strict=False):
            assert row[0].text == LEARNERS[learner]
            for cell, plotted_value, opponent in zip(row[1:], line.get_ydata(), OPPONENTS, strict=True):
                runs = reference.get_curves("comparison_2", learner, task__team_size=size, task__opponent=opponent)
                scored, conceded = runs["goals_for"].mean(), runs["goals_against"].mean()
                best = (scored - conceded).idxmax()
                assert list(map(float, cell.text.split("–"))) == pytest.approx([scored[best], conceded[best]], abs=0.5)
                assert plotted_value == pytest.approx(scored[best] - conceded[best])
                assert ("untrained" in cell.note) == (best == 0)
    assert [cell.detail for cell in tables["table_7_1"].rows[0][1:]] == ["85–2", "68–3", "27–1", "6–15", "1–146"]
    assert list(panels[0].lines[2].get_ydata()) == [83, 65, 26, -9, -145]
    assert [cell.text for cell in tables["ranking"].rows[3][:2]] == [
        "1 player, against Opponent(0.25)",
        "CMAC-Q = PIPE > CMAC models",
    ]


def test_chizhovs_figure_5_has_the_last_19_episodes_of_each_tiling(reference):
    panels = reference.get_figure("Chizhov's Figure 5").panels
    for panel, start in zip(panels, ("valley", "anywhere"), strict=True):
        assert start in get_title(panel)
        assert [label.get_text() for label in panel.get_xticklabels()] == list(map(str, range(2, 16)))
        for tiles, curve, level in zip(range(2, 16), panel.lines[::2], panel.lines[1::2], strict=True):
            steps = reference.get_curves("tiling_size", "tile_sarsa", task__start=start, learner__tiles=tiles)["steps"]
            np.testing.assert_allclose(curve.get_ydata(), steps.loc[:, 82:].mean())
            assert level.get_ydata()[0] == pytest.approx(steps.loc[:, 82:].to_numpy().mean())


def test_the_cost_to_go_has_position_across_and_velocity_up(reference):
    (image,) = reference.charts["tiling_size-cost_to_go"].figure.panels[0].images
    stored = reference.sections["tiling_size"].shown("surface")[0]["cost_to_go"]
    assert image.get_extent() == pytest.approx([-1.2, 0.5, -0.07, 0.07])
    assert (image.origin, image.get_array()[3, 17]) == ("lower", stored[17][3])


def test_a_variation_is_drawn_over_its_baseline(reference):
    panel = next(
        candidate
        for candidate in reference.charts["filter_design-curves"].figure.panels
        if get_title(candidate) == "CMAC-Q, 20 cells"
    )
    for line, count in zip(panel.lines, (10, 20), strict=False):
        runs = reference.get_curves(
            "filter_design", "cmac_q", learner__cells=count, learner__filters=2, learner__combine=[]
        )
        assert_is_mean(line, runs["goals_for"] - runs["goals_against"])


def test_scripted_matches_have_no_time_axis(reference):
    (panel,) = reference.charts["calibration-curves"].figure.panels
    assert (panel.get_xlabel(), panel.get_yticklabels()[4].get_text()) == ("score difference", "GO v BRO, 3 players")
    runs = reference.get_curves("calibration", "go", task__team_size=3)
    assert panel.lines[4].get_xdata() == pytest.approx((runs["goals_for"] - runs["goals_against"]).mean())


def test_pipes_programs_are_listed_by_action(reference):
    (listing,) = PartBuilder(reference.sections["comparison_1"]).build_listings()
    configuration, note, formulas = listing.items[0]
    runs = reference.get_curves("comparison_1", "pipe", task__team_size=1)
    assert configuration.name == "PIPE, 1 player"
    assert note.startswith(f"seed {(runs['goals_for'] - runs['goals_against'])[3300].idxmax()},")
    assert list(formulas) == ["go forward", "turn to ball", "turn to goal", "shoot", "greediness"]


def test_a_network_that_goes_on_learning_is_not_called_untrained(reference):
    (table,) = PartBuilder(reference.sections["breakdown"]).build_tables()
    assert (table.records[0]["best_at"], table.records[0]["untrained"]) == (0, False)


@pytest.mark.parametrize("name", ["comparison_2-points_1", "tiling_size-curves", "calibration-curves"])
def test_on_a_phone_all_text_is_legible_and_inside_the_picture(reference, name):
    figure = reference.charts[name].figure
    figure.arrange(narrow=True)
    smallest = min(label.get_fontsize() for panel in figure.panels for label in panel.get_xticklabels())
    (left, bottom), (right, top) = figure.get_tightbbox().get_points()
    width, height = figure.get_size_inches()
    figure.arrange()
    assert smallest / 72 * 360 / width >= 10  # pixels
    assert (left >= 0, bottom >= 0, right <= width, top <= height) == (True,) * 4


def test_an_untrained_team_that_tops_table_7_1_is_marked_wherever_it_stands():
    def make_declining_curve(settings, rng):
        scored = [500, 0] if "Pipe" in settings["learner._target_"] else [0, 50]
        return make_soccer_curve([0, settings["task.games"]], scored, [1, 1])

    sweep = make_built_in_sweep(
        "study=comparison_2", "task.team_size=1", "task.opponent=1.0", curve=make_declining_curve
    )
    numbers, palette = judge_sweep(sweep, include_claims=False).numbers, build_palette(sweep.configurations)
    section = Section(sweep.studies[0], "second", numbers, [], palette)
    tables = {table.name: table for table in PartBuilder(section).build_tables()}
    marked = {row[0].text: "untrained" in row[1].note for row in tables["table_7_1"].rows}
    assert marked == {"CMAC models": False, "CMAC-Q": False, "PIPE": True, "Conditioned CMAC models": False}
    assert tables["ranking"].rows[0][2].text.startswith("PIPE (untrained) > ")
    figure = cells(section).figure
    assert figure.handles["untrained"].get_offsets()[:, 1].tolist() == [499]
