"""The table "Is A better than B?", which every study with several learners on one task gets."""

from dataclasses import replace

from pipeline.analysis import comparisons
from pipeline.analysis import statistics as stats
from pipeline.analysis.comparisons import Contrast
from pipeline.report.tables.formats import Cell, Table
from pipeline.schema import factors, formatting, labels
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Study

SUMMARY_LABELS = {"last": "last", "late": "late", "whole": "overall"}


def make_comparison_table(name: str, study: Study, is_evidence: bool) -> Table | None:
    """Build the table of pairwise comparisons.

    Args:
        name: The stem of the table's file names.
        study: The study, with its runs.
        is_evidence: If False, intervals are omitted and every answer is "undecided".

    Returns:
        The table, or None if the study has no pair to compare.
    """
    contrasts = comparisons.compute_contrasts(comparisons.list_pairs(study.configurations))
    if not contrasts:
        return None
    if not is_evidence:
        contrasts = list(map(_remove_bounds, contrasts))
    groups = comparisons.group_by_task(study.configurations)
    short_names = {
        row: title for group in groups for row, title in zip(group, factors.name_configurations(group), strict=True)
    }
    task_settings = factors.find_differing_settings(
        [group[0] for group in groups], ["task", *factors.find_varied_factors(study.configurations)]
    )
    rows = [
        [
            Cell(short_names[pair.a], pair.a.failure_note, link=pair.a.key, note=_describe_task(pair.a, task_settings)),
            Cell(short_names[pair.b], pair.b.failure_note, link=pair.b.key),
            _make_answer_cell(pair),
            Cell(
                formatting.format_number(pair.difference.value, signed=True),
                formatting.format_range(*pair.difference[1:]),
            ),
            _make_probability_cell(pair.improvement),
        ]
        for pair in contrasts
    ]
    result_titles = " or ".join(
        dict.fromkeys(
            f"{SUMMARY_LABELS[pair.measure_spec.summary]} {pair.measure_spec.title}"
            for pair in contrasts
            if pair.measure
        )
    )
    coverage = f"All {len(contrasts)} intervals of a column hold at once" if len(contrasts) > 1 else "An interval holds"
    caption = (
        f"By each run's {result_titles or 'result'}. "
        "The probability of improvement is the chance that a run of A beats a run of B. "
        f"{coverage} with 95% confidence."
    )
    measured = [(pair.a, pair.b) for pair in contrasts if pair.a.curves and pair.b.curves]
    if unequal := [side for a, b in measured if a.time[-1] != b.time[-1] for side in (a, b)]:
        lengths = dict.fromkeys(f"{short_names[row]} {labels.format_value(float(row.time[-1]))}" for row in unequal)
        caption += f" They differ in their {unequal[0].get_measure(unequal[0].axis).title}: {'; '.join(lengths)}."
    header = ["A", "B", "Answer", "A less B", "Probability of improvement"]
    return Table(name, "Is A better than B?", caption, header, rows, [pair.to_record() for pair in contrasts])


def _remove_bounds(contrast: Contrast) -> Contrast:
    difference, improvement = contrast.difference.without_bounds(), contrast.improvement.without_bounds()
    return replace(contrast, difference=difference, improvement=improvement, note="this scale is not evidence")


def _describe_task(configuration: Configuration, settings: list[str]) -> str:
    task_settings = ["task", *comparisons.get_task_settings(configuration)]
    return factors.describe_configuration(configuration, (name for name in settings if name in task_settings))


def _make_probability_cell(interval: stats.Interval) -> Cell:
    value, low, high = (round(bound, 2) for bound in interval)
    return Cell(formatting.format_number(value), formatting.format_range(low, high))


def _make_answer_cell(contrast: Contrast) -> Cell:
    if not contrast.better:
        return Cell("undecided", contrast.note)
    return Cell(
        f"{'A' if contrast.better is contrast.a else 'B'} is {'better' if contrast.measure_spec.better else 'higher'}"
    )
