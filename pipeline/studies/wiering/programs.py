"""The programs that PIPE evolves, as the thesis prints them."""

from collections.abc import Iterator

from pipeline.exhibits.programs import load_best_program
from pipeline.exhibits.trained_runs import sample_evenly
from pipeline.report.sections import Listing, Section
from pipeline.schema import formatting
from pipeline.schema.sweep import Exhibit, Study
from rlfa.tasks.soccer.measures import ACTION_SHARES

MAX_PROGRAMS = 12  # per study
CAPTION = (
    "From the run with the best last test phase. An action is the likelier the higher its formula, and the more so the "
    "larger the greediness is in size. As in the thesis, distances and angles are squashed, so that near and straight "
    "ahead are 1."
)


def best_programs(study: Study) -> Iterator[Exhibit]:
    """Yield a "program" exhibit for the best run of up to `MAX_PROGRAMS` soccer configurations."""
    configurations = [row for row in study.configurations if set(ACTION_SHARES) <= row.curves.keys()]
    return filter(None, map(load_best_program, sample_evenly(configurations, MAX_PROGRAMS)))


def programs(section: Section) -> Listing | None:
    """List the formulas of each "program" exhibit, by action."""
    items, outputs = [], [*(action.replace("_", " ") for action in ACTION_SHARES), "greediness"]
    for program in section.shown("program"):
        configuration = section.get_configuration(program)
        (curve,) = (run.curve for run in configuration.runs if run.seed == program["seed"])
        note = f"seed {program['seed']}, {formatting.format_score(curve['goals_for'][-1], curve['goals_against'][-1])}"
        items.append((configuration, note, dict(zip(outputs, program["formulas"], strict=False))))
    return Listing("PIPE's best programs", CAPTION, items) if items else None
