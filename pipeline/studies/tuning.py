"""The search of `rlfa tune`, as a figure and a table."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from pipeline.analysis.results import get_run_results
from pipeline.report.figures import axes, style
from pipeline.report.figures.style import Chart, Grid
from pipeline.report.sections import Section
from pipeline.report.tables.formats import Cell, Table
from pipeline.schema import formatting, labels

MAX_TABLE_ROWS = 10
BIAS_CAPTION = "These are the seeds that chose the {}, so its score here flatters it."


def search(section: Section, found: dict[str, Any]) -> Chart:
    """Plot each trial's score against its number, and against each setting.

    Args:
        section: The runs of the default and of the best trial on fresh seeds.
        found: The search: "trials" (each one's settings and "score"), "measure", and "sign" (-1 if lower is better).
    """
    frame, sign = _load_trials(found), found["sign"]
    has_failed = frame.score.isna()
    settings = [key for key in frame if key != "score"]
    figure = Grid(1 + len(settings), gap=0.8)
    colour, best_trial = section.get_colour(section.study.configurations[0]), (sign * frame.score).idxmax()
    (best_line,) = figure.panels[0].step(
        frame.index, sign * (sign * frame.score).cummax().ffill(), where="post", color=style.TEXT_COLOUR
    )
    for panel, key in zip(figure.panels, ["trial", *settings], strict=True):
        x = frame.index.to_series() if key == "trial" else frame[key]
        if not pd.api.types.is_any_real_numeric_dtype(x):
            x = x.map(lambda value: labels.truncate_text(labels.format_value(value), 16))
        (dots,) = panel.plot(x.to_numpy(), frame.score, "o", color=colour, alpha=0.55, markeredgewidth=0)
        (star,) = panel.plot([x[best_trial]], [frame.score[best_trial]], "k*", markersize=9)
        axes.draw_at_edge(panel, np.asarray(panel.convert_xunits(x.to_numpy()))[has_failed], 1, "x", colour)
        panel.set(xlabel=labels.format_setting_name(key, section.configurations), ylabel=found["measure"])
        axes.scale_value_axis(panel, section.study.configurations[-1].get_measure())
        if key != "trial" and x.dtype.kind in "if" and x.nunique() > 1:
            axes.scale_setting_axis(panel, sorted(set(x)))
    figure.handles = {"trial": dots, "best so far": best_line, _name_best_trial(section): star}
    if has_failed.any():
        figure.handles = {
            **figure.handles,
            f"{has_failed.sum()} failed": Line2D([], [], lw=0, marker="x", color=colour),
        }
    return Chart("search", "The search", BIAS_CAPTION.format(_name_best_trial(section)), figure)


def trials(section: Section, found: dict[str, Any]) -> Table:
    """Build the table of the best trials. The arguments are those of `search`."""
    ranked = _rank_trials(found)
    settings = [key for key in ranked if key != "score"]
    rows = [
        [
            Cell(str(number)),
            *(Cell(labels.format_value(trial[key])) for key in settings),
            Cell(formatting.format_number(trial["score"])),
        ]
        for number, trial in ((number, found["trials"][number - 1]) for number in ranked.index[:MAX_TABLE_ROWS])
    ]
    records = [
        {"trial": number}
        | {key: labels.format_value(value) if isinstance(value, list | dict) else value for key, value in trial.items()}
        for number, trial in enumerate(found["trials"], start=1)
    ]
    caption = f"{BIAS_CAPTION.format(_name_best_trial(section))} The CSV has all {len(records)}."
    if failure_count := len(records) - len(ranked):
        caption += f" {failure_count} of them have no score: a run failed or diverged, or the settings were refused."
    return Table(
        "trials", "The best trials", caption, ["Trial", *settings, found["measure"].capitalize()], rows, records
    )


def _name_best_trial(section: Section) -> str:
    """Return "winner" if every run of the best trial on the fresh seeds has a finite result, else "best trial"."""
    tuned = [configuration for configuration in section.study.configurations if configuration.row == "tuned"]
    has_winner = all(not row.missing and row.curves and np.isfinite(get_run_results(row)).all() for row in tuned)
    return "winner" if has_winner else "best trial"


def _load_trials(search_record: dict[str, Any]) -> pd.DataFrame:
    """Return the trials, indexed by number. The score of a failed trial is NaN."""
    return pd.DataFrame(search_record["trials"], np.arange(1, len(search_record["trials"]) + 1))


def _rank_trials(search_record: dict[str, Any]) -> pd.DataFrame:
    """Return the trials that have a score, best first, indexed by number."""
    return (
        _load_trials(search_record)
        .dropna(subset="score")
        .sort_values("score", ascending=search_record["sign"] < 0, kind="stable")
    )
