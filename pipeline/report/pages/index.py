"""Writes README.md and index.html. The page is self-contained, so it can be mailed or shown in a sandboxed frame."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup, escape
from PIL import Image

from pipeline.analysis import statistics as stats
from pipeline.analysis.verdicts.scoreboard import Scoreboard, count_verdicts
from pipeline.report.figures.style import Chart
from pipeline.report.pages import explorer, overview
from pipeline.report.pages.rendering import render_template
from pipeline.report.palette import Palette
from pipeline.report.sections import Listing, Section
from pipeline.report.tables.formats import NUMBERED_TITLE_PATTERN, Table
from pipeline.schema import labels
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Sweep

MAX_WEBP_SIDE = 16_383


class RenderedSection(NamedTuple):
    """A section with its tables, figures and listings, and messages on the parts that could not be built."""

    section: Section
    tables: list[Table]
    charts: list[Chart]
    listings: list[Listing]
    problems: list[str]


class Replay(NamedTuple):
    """An animation of one run."""

    configuration: Configuration
    seed: int
    scene: dict[str, Any] | None
    error: str  # why there is no scene

    @property
    def learner(self) -> str:
        """The learner's display name."""
        return labels.format_learner(self.configuration.learner, [self.configuration])


@dataclass(frozen=True)
class ReportContents:
    """All that the templates display."""

    sweep: Sweep
    scoreboard: Scoreboard
    verdict_tables: Mapping[str, Table]  # by name
    sections: Sequence[RenderedSection]
    replays: Sequence[Replay]
    palette: Palette

    def link_citations(self, text: str, study: str) -> Markup:
        """Return `text` as HTML, with a link for each figure or table of the study's source that the page contains."""
        anchors = self._anchors_by_source.get(self._get_source_name(study), {})

        def make_link(name: str) -> str:
            return Markup('<a href="#{}">{}</a>').format(anchors[name], name) if name in anchors else name

        return Markup(NUMBERED_TITLE_PATTERN.sub(lambda match: make_link(match[0]), str(escape(text))))

    def _get_source_name(self, study: str) -> str:
        publication = self.scoreboard.publications.get(study)
        return publication.source.name if publication else study

    @cached_property
    def _anchors_by_source(self) -> dict[str, dict[str, str]]:
        by_source: dict[str, dict[str, str]] = {}
        for section, tables, charts, *_ in self.sections:
            anchors = [(table.title, table.name) for table in tables] + [
                (chart.title, f"figure-{chart.name}") for chart in charts
            ]
            for title, anchor in anchors:
                for name in NUMBERED_TITLE_PATTERN.findall(title):
                    by_source.setdefault(self._get_source_name(section.study.name), {}).setdefault(name, anchor)
        return by_source


def write_pages(contents: ReportContents, directory: Path) -> None:
    """Write README.md and index.html into `directory`, which must already contain the tables and figures."""
    sweep, scoreboard = contents.sweep, contents.scoreboard
    context = vars(contents) | {
        "boards": scoreboard.boards,
        "overviews": overview.build_overviews(scoreboard, sweep),
        "glossary": overview.build_glossary(scoreboard),
        "warnings": overview.collect_warnings(sweep),
        "outcome_labels": overview.OUTCOME_LABELS,
        "run_count": len({run.id for configuration in sweep.configurations for run in configuration.runs}),
        "code_versions": sorted({configuration.code_version for configuration in sweep.configurations}),
        "views": explorer.build_views(sweep, scoreboard, contents.palette),
        "format_qualifiers": overview.format_qualifiers,
        "describe_missing_runs": overview.describe_missing_runs,
        "count_verdicts": count_verdicts,
        "has_evidence": explorer.has_evidence,
        "make_part_key": explorer.make_part_key,
        "link_citations": contents.link_citations,
        "lay_out_interval": _lay_out_interval,
        "make_data_url": partial(_make_data_url, directory),
        "file_exists": lambda name: (directory / name).is_file(),
    }
    for name in ("README.md", "index.html"):
        (directory / name).write_text(render_template(name, **context), encoding="utf-8")


def _make_data_url(directory: Path, name: str) -> str:
    """Return a data URL with the content of the file `name`."""
    content = (directory / name).read_bytes()
    media_type = "application/pdf" if name.endswith(".pdf") else "application/octet-stream"
    if name.endswith(".png"):
        content, media_type = _convert_to_webp(content)
    return Markup(f"data:{media_type};base64,{base64.b64encode(content).decode()}")


def _convert_to_webp(png: bytes) -> tuple[bytes, str]:
    """Return the bytes and media type of lossless WebP, which is a quarter smaller, or of PNG if it is too large."""
    image, webp = Image.open(io.BytesIO(png)), io.BytesIO()
    if max(image.size) > MAX_WEBP_SIDE:
        return png, "image/png"
    image.save(webp, "webp", lossless=True, method=2, quality=30)
    return webp.getvalue(), "image/webp"


def _lay_out_interval(
    interval: stats.Interval, mark: float, asserted: tuple[float, float] | None = None
) -> dict[str, float] | None:
    """Return the x coordinates, from 0 to 100, of an interval, a mark and an asserted range; None if not finite."""
    if not np.isfinite(interval).all():
        return None
    points = [*interval, mark, 0, *(end for end in asserted or () if np.isfinite(end))]
    middle, width = (max(points) + min(points)) / 2, np.ptp(points) or 1
    positions = (
        interval._asdict() | {"mark": mark, "zero": 0} | dict(zip(["start", "end"], asserted or (0, 0), strict=True))
    )
    return {
        name: round(float(np.clip(50 + 84 * (value - middle) / width, 0, 100)), 1) for name, value in positions.items()
    }
