"""Kick-and-run, the policy that the thesis's CMAC models may have learned, and how closely the learners follow it."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist

from pipeline.analysis import results
from pipeline.analysis import statistics as stats
from pipeline.config.catalog import Catalog
from pipeline.exhibits import soccer
from pipeline.exhibits.replays import record_replay
from pipeline.report.figures import axes
from pipeline.report.figures.style import Chart, Grid
from pipeline.report.sections import Section
from pipeline.report.tables.formats import Cell, Table
from pipeline.report.tables.results import list_untrained_captions
from pipeline.schema import factors, formatting, labels
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Exhibit, Study
from pipeline.studies.wiering.tables import OPPONENT, TEAM_SIZE, make_score_cell

COLUMN_SETTINGS = (TEAM_SIZE, OPPONENT)
SIDE_TITLES = {"goals_for": "goals scored", "goals_against": "goals conceded"}
PUBLISHED_LABEL = "Published CMAC models"
MAX_MEASURED_RUNS = 10  # per configuration
FOLLOWER_THRESHOLD = 0.8  # a team with an exploration rate of 0.1 reaches 0.925 at most


def scripted_scores(study: Study, scripts: Sequence[str]) -> Iterator[Exhibit]:
    """Yield the score of each learner in `scripts` per column, with the task and seeds of its first configuration."""
    learners, tasks = {name: soccer.build_scripted_learner(name) for name in scripts}, soccer.load_soccer_tasks(study)
    for first, *_ in factors.group_by_settings(tasks, COLUMN_SETTINGS):
        task, seeds = tasks[first], [run.seed for run in first.runs]
        column = {"team_size": task.team_size, "opponent": task.opponent, "runs": len(seeds)}
        for name, learner in learners.items():
            yield {"kind": "script", "learner": name} | column | soccer.evaluate_scripted_team(task, learner, seeds)


def game(study: Study) -> Iterator[Exhibit]:
    """Yield a replay of the study's first soccer configuration."""
    return filter(None, map(record_replay, [*soccer.load_soccer_tasks(study)][:1]))


def habits(study: Study) -> Iterator[Exhibit]:
    """Yield, per soccer configuration, how often each of its first runs acts as kick-and-run."""
    for configuration, task in soccer.load_soccer_tasks(study).items():
        if rates := soccer.measure_run_rates(task, configuration, MAX_MEASURED_RUNS):
            yield {"kind": "habits", "configuration": configuration.id, "shares": rates}


def resemblance(section: Section) -> Table | None:
    """Build the table of the `habits` exhibits, or None if there is none."""
    rows, records = [], []
    for exhibit in section.shown("habits"):
        configuration, rates = section.get_configuration(exhibit), np.array(exhibit["shares"], float)
        shot_rate, forward_rate = stats.compute_mean(rates)
        follower_count = int((rates >= FOLLOWER_THRESHOLD).all(axis=1).sum())
        measured_count = int(np.isfinite(rates).all(axis=1).sum())
        percentages = [
            formatting.MISSING_VALUE if np.isnan(rate) else f"{rate:.0%}" for rate in (shot_rate, forward_rate)
        ]
        rows.append(
            [
                Cell(configuration.name, link=configuration.key),
                *map(Cell, percentages),
                Cell(f"{follower_count} of {measured_count}"),
            ]
        )
        counts = {
            "shoots": float(shot_rate),
            "goes_forward": float(forward_rate),
            "followers": follower_count,
            "runs": measured_count,
        }
        records.append({"configuration": configuration.label} | counts)
    caption = (
        "Kick-and-run shoots whenever it owns the ball, and otherwise goes forward; random play does each 25% of the "
        f"time. Up to {MAX_MEASURED_RUNS} runs play one test game each with their last policy, and the shares are "
        f"means over runs. A run follows the routine if both its shares reach {FOLLOWER_THRESHOLD:.0%}. A run that "
        "never owns the ball in its game is not counted in the last column."
    )
    header = ["Configuration", "Shoots with the ball", "Goes forward without it", "Runs that follow the routine"]
    return Table("resemblance", "How often teams act as kick-and-run", caption, header, rows, records) if rows else None


def scores(section: Section, row_labels: Sequence[str] = ()) -> Table | None:
    """Build the table of the published CMAC models, then the study's rows: all, or those in `row_labels`."""
    rows, records, published = [], [], _load_published_scores()
    opponents = list(dict.fromkeys(opponent for _, opponent in published))
    for team_size, lines in _group_by_team_size(section).items():
        team = labels.format_setting(TEAM_SIZE, team_size)
        rows.append(
            [
                Cell(f"{PUBLISHED_LABEL}, {team}"),
                *(Cell(formatting.format_score(*published[team_size, opponent])) for opponent in opponents),
            ]
        )
        for name, line in lines.items():
            if row_labels and line[0].row not in row_labels:
                continue
            by_opponent = {configuration.setting(OPPONENT): configuration for configuration in line}
            rows.append(
                [Cell(f"{name}, {team}"), *(make_score_cell(by_opponent.get(opponent)) for opponent in opponents)]
            )
            records += [
                {
                    "row": name,
                    "team_size": team_size,
                    "opponent": configuration.setting(OPPONENT),
                    "runs": len(configuration.runs),
                }
                | dict(zip(SIDE_TITLES, results.get_best_score(configuration), strict=False))
                for configuration in line
            ]
    caption = " ".join(
        ["Best average scores, as in Tables 7.1 and 7.2. None is judged.", *list_untrained_captions(rows)]
    )
    header = ["Team", *(f"Opponent {opponent:g}" for opponent in opponents)]
    return Table("scores", "Beside the published CMAC models", caption, header, rows, records) if rows else None


def profile(section: Section) -> Chart | None:
    """Plot the data of `scores`, with one row of panels per team size."""
    if not (teams := _group_by_team_size(section)):
        return None
    figure, published = Grid(2 * len(teams), 2, height=1.9, gap=0.6), _load_published_scores()
    line_styles = axes.assign_line_styles(
        [(name, line[0]) for team in teams.values() for name, line in team.items()], section.palette
    )
    panels = iter(figure.panels)
    handles: dict[str, Artist] = {}
    for team_size, lines in teams.items():
        published_scores = {opponent: score for (size, opponent), score in published.items() if size == team_size}
        for side_index, (side, title) in enumerate(SIDE_TITLES.items()):
            panel = next(panels)
            for name, line in lines.items():
                best = [
                    results.compute_interval(configuration, side, (results.get_best_score(configuration).time,) * 2)
                    for configuration in line
                ]
                x = np.array([configuration.setting(OPPONENT) for configuration in line])
                handles[name] = axes.draw_band(panel, x, list(np.array(best).T), line_styles[name])
            goals = [score[side_index] for score in published_scores.values()]
            (handles[PUBLISHED_LABEL],) = panel.plot(
                list(published_scores), goals, "x", color="black", markersize=7, clip_on=False
            )
            panel.set(xticks=list(published_scores), xlim=(1.05, -0.05), ylim=(0, None))
            figure.titles[panel] = f"{labels.format_setting(TEAM_SIZE, team_size)}: {title}"
    figure.shared_labels, figure.handles = (labels.format_setting_name(OPPONENT), "goals in a test phase"), handles
    caption = f"The thesis puts its 146 goals conceded down to models that had just restarted. {axes.BANDS_CAPTION}"
    return Chart("profile", "Beside the published CMAC models", caption, figure)


def _group_by_team_size(section: Section) -> dict[int, dict[str, list[Configuration]]]:
    """Group the configurations that played a published column by team size and name, weakest opponent first."""
    played = [
        configuration
        for column in _load_published_scores()
        for configuration in section.configurations
        if _get_column(configuration) == column
    ]
    names: dict[Configuration, str] = {}
    for row, group in factors.group_by(played, lambda configuration: configuration.row).items():
        settings = [
            *([] if row else ["learner"]),
            *(name for name in factors.find_varied_factors(group) if name not in COLUMN_SETTINGS),
        ]
        names |= {
            configuration: ", ".join(filter(None, [row, factors.describe_configuration(configuration, settings)]))
            for configuration in group
        }
    teams = factors.group_by(played, lambda configuration: configuration.setting(TEAM_SIZE))
    return {team_size: factors.group_by(team, names.__getitem__) for team_size, team in teams.items()}


def _get_column(configuration: Configuration) -> tuple[int, float]:
    return configuration.setting(TEAM_SIZE), configuration.setting(OPPONENT)


def _load_published_scores() -> dict[tuple[int, float], list[float]]:
    """Return the published goals for and against CMAC models, by team size and opponent."""
    return {
        (cell["of"][TEAM_SIZE], cell["of"][OPPONENT]): [float(goals) for goals in cell["value"].split("-")]
        for cell in Catalog().load("published", "comparison_2")["numbers"]
        if "table" in cell and cell["of"]["learner"] == "cmac_model"
    }
