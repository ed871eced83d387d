"""The tables that any study may name, and cells that other tables share."""

from typing import Any

import numpy as np

from pipeline.analysis import grouping
from pipeline.analysis import results as run_results
from pipeline.analysis import statistics as stats
from pipeline.report.sections import Section
from pipeline.report.tables.formats import Cell, Table
from pipeline.schema import factors, formatting
from pipeline.schema.results import Configuration

UNTRAINED = "untrained"
CAPTIONS_BY_COLUMN_PREFIX = {
    "Best": "The best is the best checkpoint of the mean curve, which flatters.",
    "Held-out": "The held-out best scores each half of the runs at the checkpoint that the other half chooses.",
    "Late": f"Late is the last {stats.LATE_FRACTION:.0%} of a curve.",
}
UNTRAINED_CAPTION = f"“{UNTRAINED.capitalize()}”: the best checkpoint is the one before any training."
NOTE_CAPTION = "A mean that leaves out runs or values, or is infinite, has no interval."

Columns = tuple[dict[str, Cell], dict[str, Any]]  # the displayed cells, and the CSV record


def results(section: Section) -> Table:
    """Build the table with one row per configuration, and a column for each summary of its main measure."""
    published = {number.configuration: number for number in section.numbers if number.item.is_score}
    groups = factors.group_by_settings(section.study.configurations, factors.PAIRING_KEYS)
    settings = dict.fromkeys(
        name for group in groups for name in factors.find_differing_settings(group, group[0].settings)
    )
    row_cells, records = [], []
    for configuration in section.study.configurations:
        planned = f"of {len(configuration.runs) + len(configuration.missing)}" if configuration.missing else ""
        name_cell = Cell(configuration.name, link=configuration.key, note=run_results.format_note(configuration))
        cells = {"Configuration": name_cell, "Runs": Cell(str(len(configuration.runs)), planned)}
        record: dict[str, Any] = {"configuration": configuration.label, "name": configuration.name}
        record |= {
            name: factors.to_cell_value(configuration.setting(name)) for name in (*factors.PAIRING_KEYS, *settings)
        }
        record |= {"runs": len(configuration.runs), "missing": len(configuration.missing), "note": name_cell.note}
        if configuration in published:
            cells["Published"], record["published"] = (
                Cell(published[configuration].published),
                published[configuration].published,
            )
        if configuration.curves:
            record["measure"] = configuration.measure
            for summary in configuration.get_measure().summaries:
                columns = (
                    _make_best_columns(configuration)
                    if summary == "best"
                    else _make_mean_columns(configuration, summary)
                )
                cells, record = cells | columns[0], record | columns[1]
            record["cpu_seconds"] = float(np.mean([run.cpu_seconds for run in configuration.runs]))
            cells["CPU s a run"] = Cell(formatting.format_number(record["cpu_seconds"]))
        row_cells.append(cells)
        records.append(record)
    header = list(dict.fromkeys(column for cells in sorted(row_cells, key=len, reverse=True) for column in cells))
    rows = [[cells.get(column, Cell(formatting.MISSING_VALUE)) for column in header] for cells in row_cells]
    notes = dict.fromkeys(configuration.get_measure().note for configuration in section.configurations)
    captions = [*filter(None, notes), "Means over runs, with 95% intervals."]
    captions += [NOTE_CAPTION] if any(record["note"] for record in records) else []
    captions += [
        text
        for prefix, text in CAPTIONS_BY_COLUMN_PREFIX.items()
        if any(column.startswith(prefix) for column in header)
    ]
    return Table("results", "Results", " ".join([*captions, *list_untrained_captions(rows)]), header, rows, records)


def _make_best_columns(configuration: Configuration) -> Columns:
    measure, checkpoint = configuration.get_measure(), run_results.find_best_checkpoint(configuration)
    value = float(stats.compute_mean(configuration.curves[configuration.measure][:, checkpoint]))
    sides = zip(measure.sides, run_results.get_best_score(configuration), strict=False) if measure.sides else ()
    record: dict[str, Any] = {f"best_{side}": total for side, total in sides} or {"best": value}
    record |= {"best_at": float(configuration.time[checkpoint]), UNTRAINED: run_results.is_untrained(configuration)}
    cell, title = make_best_cell(configuration), "score" if measure.sides else measure.title
    if len(configuration.time) == 1:
        return {title.capitalize(): cell}, record
    held_out = run_results.estimate_mean(configuration, configuration.measure, "best").compute_confidence_interval()
    cells = {
        f"Best {title}": cell._replace(detail=f"after {record['best_at']:g}"),
        f"Held-out best {measure.title}": make_interval_cell(held_out, signed=bool(measure.sides)),
    }
    return cells, record | make_interval_record("held_out_best", held_out)


def _make_mean_columns(configuration: Configuration, summary: stats.CheckpointSelection) -> Columns:
    measure, summary_label = configuration.get_measure(), "overall" if summary == "whole" else str(summary)
    interval = run_results.compute_interval(configuration, configuration.measure, summary)
    title = f"{summary_label} {measure.title}" if len(configuration.time) > 1 else measure.title
    return {title[0].upper() + title[1:]: make_interval_cell(interval, bool(measure.sides))}, make_interval_record(
        summary_label, interval
    )


def make_best_cell(configuration: Configuration) -> Cell:
    """Return a cell with the main measure at the best checkpoint of the mean curve."""
    if configuration.get_measure().sides:
        text = formatting.format_score(*run_results.get_best_score(configuration)[:2])
    else:
        runs = configuration.curves[configuration.measure][:, run_results.find_best_checkpoint(configuration)]
        text = formatting.format_number(float(stats.compute_mean(runs)))
    return Cell(text, note=UNTRAINED if run_results.is_untrained(configuration) else "")


def list_untrained_captions(rows: list[list[Cell]]) -> list[str]:
    """Return the caption that explains the note "untrained" if any cell has it, else an empty list."""
    return [UNTRAINED_CAPTION] if any(UNTRAINED in cell.note for row in rows for cell in row) else []


def effects(section: Section) -> Table | None:
    """Build the table of how far each variation shifts its baseline's result, or None if there is no variation."""
    if not section.configurations or not (estimates := grouping.estimate_effects(section.study.configurations)):
        return None

    def make_result_cell(configuration: Configuration) -> Cell:
        measure = configuration.get_measure()
        if measure.sides and measure.summaries[0] == "best":
            return make_best_cell(configuration)
        return Cell(
            formatting.format_number(
                run_results.estimate_mean(configuration, configuration.measure, measure.summaries[0]).value
            )
        )

    rows = [
        [
            Cell(baseline.name, link=baseline.key, note=run_results.format_note(baseline)),
            Cell(effect.title, link=variant.key, note=run_results.format_note(variant)),
            make_result_cell(baseline),
            make_result_cell(variant),
            make_interval_cell(shift, signed=True),
        ]
        for effect in estimates
        for baseline, variant, shift in [effect]
    ]
    records = [
        {"default": effect.baseline.label, "variation": effect.title}
        | make_interval_record("shift", effect.shift)
        | {
            "default_note": run_results.format_note(effect.baseline),
            "variation_note": run_results.format_note(effect.variant),
        }
        for effect in estimates
    ]
    measured = section.find_measured(estimates[0].baseline)
    caption = f"The shift is in the {run_results.format_summary_title(measured)}, with its 95% interval."
    if measured.get_measure().sides:
        caption += " Scores are those of the best checkpoint, not held out."
    header = ["Baseline", "Variation", "Baseline's result", "Variation's result", "Shift"]
    return Table("effects", "Variations", " ".join([caption, *list_untrained_captions(rows)]), header, rows, records)


def make_interval_cell(interval: stats.Interval, signed: bool = False) -> Cell:
    """Return a cell with an estimate and its interval. `signed` prefixes a positive estimate with +."""
    return Cell(formatting.format_number(interval.value, signed), formatting.format_range(interval.low, interval.high))


def make_interval_record(name: str, interval: stats.Interval) -> dict[str, Any]:
    """Return the CSV columns NAME, NAME_low and NAME_high."""
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}
