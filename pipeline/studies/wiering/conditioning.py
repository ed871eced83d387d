"""Why CMAC models win once their filters are split by `has_ball`: ablations, and the filters' votes."""

from collections.abc import Iterator, Sequence

import numpy as np

from pipeline.analysis import results
from pipeline.analysis import statistics as stats
from pipeline.exhibits.filter_votes import compute_run_votes
from pipeline.report.figures import axes
from pipeline.report.figures.style import Chart, Grid
from pipeline.report.sections import Section
from pipeline.report.tables.formats import Cell, Table
from pipeline.report.tables.results import (
    list_untrained_captions,
    make_best_cell,
    make_interval_cell,
    make_interval_record,
)
from pipeline.schema import formatting
from pipeline.schema.sweep import Exhibit, Study


def tabulate_ablations(section: Section) -> Table:
    """Return each configuration's best score, and the number of its runs that win their last test phase."""
    rows, records = [], []
    for configuration in section.configurations:
        win_count = int(configuration.curves["wins"][:, -1].sum())
        last = results.compute_interval(configuration, configuration.measure, "last")
        name = Cell(configuration.row or configuration.name, link=configuration.key, note=configuration.failure_note)
        rows.append(
            [
                name,
                make_best_cell(configuration),
                make_interval_cell(last, signed=True),
                Cell(f"{win_count} of {len(configuration.runs)}"),
            ]
        )
        best = results.get_best_score(configuration)
        records.append(
            {"row": name.text, "goals_for": best.scored, "goals_against": best.conceded}
            | make_interval_record("last", last)
            | {"wins": win_count, "runs": len(configuration.runs)}
        )
    caption = " ".join(["Means over runs, with 95% intervals. None is judged.", *list_untrained_captions(rows)])
    header = ["Row", "Best score", "Last score difference", "Runs that win the last test"]
    return Table("ablations", "One change at a time", caption, header, rows, records)


def collect_votes(study: Study, labels: Sequence[str]) -> Iterator[Exhibit]:
    """Yield the votes of the filters in each run of the rows with these labels."""
    for configuration in study.configurations:
        if configuration.row in labels and (votes := compute_run_votes(configuration)):
            values = np.round([list(vote.values()) for vote in votes], 6)
            yield {"kind": "votes", "configuration": configuration.id, "inputs": list(votes[0]), "votes": values}


def plot_votes(section: Section) -> Chart | None:
    """Draw a panel for each row that `collect_votes` has measured."""
    if not (vote_exhibits := section.shown("votes")):
        return None
    figure = Grid(
        len(vote_exhibits), 2, height=0.3 + 0.17 * len(vote_exhibits[0]["inputs"]), left=1.8, gap=0.3, rows_named=True
    )
    for panel, exhibit in zip(figure.panels, vote_exhibits, strict=True):
        configuration, votes = section.get_configuration(exhibit), np.array(exhibit["votes"])
        panel.axvline(0, **axes.RULE_STYLE)
        learner_style = section.palette[configuration.learner]
        axes.draw_intervals(
            panel,
            [
                (row, stats.compute_mean_interval(input_votes), learner_style, "")
                for row, input_votes in enumerate(votes.T)
            ],
        )
        axes.label_rows(panel, [name.replace("_", " ") for name in exhibit["inputs"]])
        panel.locator_params("x", integer=False)
        totals = votes.sum(axis=1)
        figure.titles[panel] = (
            f"{configuration.row}: the sum is {formatting.format_number(totals.mean(), signed=True)}, "
            f"and favours the shot in {(totals > 0).sum()} of {len(totals)} runs"
        )
    figure.shared_labels = "Q(shoot) − Q(go forward)", ""
    caption = (
        "What the filters on each input add to the value of a shot over that of a dribble, after training. Each is a "
        "mean over the situations in which kick-and-run has the ball, and over runs, with its 95% interval."
    )
    return Chart("votes", "The filters' votes when the player has the ball", caption, figure)
