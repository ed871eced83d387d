"""Writes a report's tables, figures and pages from its data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import matplotlib.style

from pipeline.analysis.verdicts.matching import find_relevant_overrides
from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.report.figures import style
from pipeline.report.pages.index import RenderedSection, Replay, ReportContents, write_pages
from pipeline.report.palette import build_palette
from pipeline.report.parts import PartBuilder
from pipeline.report.sections import Section
from pipeline.report.tables import published
from pipeline.report.tables.comparison import make_comparison_table
from pipeline.report.tables.formats import Table, write_csv
from pipeline.schema import formatting, labels
from pipeline.schema.results import Configuration, format_failures
from pipeline.schema.sweep import Exhibit, Sweep
from rlfa.scenes import Scene
from rlfa.scenes.raster import write_gif

GIF_STEPS = 450


def assemble_report(sweep: Sweep, exhibits: list[Exhibit], directory: Path) -> None:
    """Write all of a report's files, except its data, into `directory`."""
    (directory / "tables").mkdir()
    (directory / "figures").mkdir()
    palette = build_palette(sweep.configurations)

    scoreboard = judge_sweep(sweep)
    records = published.make_verdict_records(scoreboard, scoreboard.findings)
    write_csv(records, directory / "verdicts.csv", published.VERDICT_COLUMNS)
    verdict_tables = {
        table.name: _write_table(table, sweep, sweep.configurations, directory)
        for board in scoreboard.boards
        for table in published.make_verdict_tables(board, sweep.configurations)
    }
    sections = []
    stems = formatting.make_file_stems([study.name for study in sweep.studies])
    used_file_names = {("tables", name) for name in (*verdict_tables, *(f"{stem}-comparison" for stem in stems))}
    for study, stem in zip(sweep.studies, stems, strict=True):
        numbers, *variant_numbers = (
            [number for number in board.numbers if number.study == study.name] for board in scoreboard.boards
        )
        study_exhibits = [exhibit for exhibit in exhibits if exhibit["study"] == study.name]
        section = Section(study, stem, numbers, study_exhibits, palette, list(chain(*variant_numbers)))
        sections.append(_write_section(PartBuilder(section, used_file_names), sweep, directory))

    replays = [
        Replay(section.get_configuration(exhibit), exhibit["seed"], exhibit.get("scene"), exhibit.get("error", ""))
        for section, *_ in sections
        for exhibit in section.shown("replay") + section.shown("no replay")
    ]
    if first := next((replay for replay in replays if replay.scene), None):
        write_gif(Scene.from_json(first.scene or {}), first.learner, directory / "game.gif", GIF_STEPS)
    write_pages(ReportContents(sweep, scoreboard, verdict_tables, sections, replays, palette), directory)
    for file in list(directory.glob("figures/*.narrow.png")):
        file.unlink()  # only index.html shows it, and embeds a copy


def _list_caveats(sweep: Sweep, configurations: Sequence[Configuration]) -> list[str]:
    """Return the caveats that each table and figure repeats, because it may be copied out of the report."""
    overrides = " ".join(find_relevant_overrides(sweep, configurations))
    failures = format_failures(configurations)
    caveats = {
        "Not evidence.": not sweep.is_evidence,
        f"With {overrides}.": overrides,
        "Has runs of older code.": any(configuration.outdated for configuration in configurations),
        f"Runs without a result: {failures}.": failures,
    }
    return [caveat for caveat, applies in caveats.items() if applies]


def _write_table(table: Table, sweep: Sweep, configurations: Sequence[Configuration], directory: Path) -> Table:
    """Add the caveats and overrides to a table, write it, and return it."""
    table = replace(table, caption=" ".join([*_list_caveats(sweep, configurations), table.caption]))
    if overrides := " ".join(find_relevant_overrides(sweep, configurations)):
        table = replace(
            table, records=[record | {"overrides": record.get("overrides", overrides)} for record in table.records]
        )
    table.write(directory / "tables")
    return table


def _write_section(builder: PartBuilder, sweep: Sweep, directory: Path) -> RenderedSection:
    section, configurations = builder.section, builder.section.study.configurations
    comparison = make_comparison_table(f"{section.stem}-comparison", section.study, sweep.is_evidence)
    tables = [
        _write_table(table, sweep, configurations, directory)
        for table in (*builder.build_tables(), comparison)
        if table
    ]
    with matplotlib.style.context(["default", style.RC_PARAMS]):
        charts = builder.build_charts()
        for chart in charts:
            if caveats := labels.truncate_text(" ".join(_list_caveats(sweep, configurations)), 200):
                chart.figure.text(0.005, 0.005, caveats, color="#777777", fontsize=7, va="bottom", wrap=True)
            chart.write(directory / "figures")
    return RenderedSection(section, tables, charts, builder.build_listings(), builder.problems)
