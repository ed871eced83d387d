"""Draws lines, bands and scales within one panel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, LogLocator, NullLocator, StrMethodFormatter

from pipeline.analysis import results
from pipeline.analysis import statistics as stats
from pipeline.analysis.results import ALL
from pipeline.report.figures import style
from pipeline.report.palette import LearnerStyle, Palette
from pipeline.schema import factors, formatting, labels
from pipeline.schema.results import Configuration
from rlfa.measures import Measure

MAX_DISTINCT_LINES, MAX_BANDS, MAX_NOTES = 8, 24, 6
BANDS_CAPTION = "Means over runs; bands are their 95% intervals."
RULE_STYLE: dict[str, Any] = {"color": "#bbbbbb", "linewidth": 0.7, "zorder": 0}
NOTE_STYLE: dict[str, Any] = {"fontsize": 7, "textcoords": "offset points", "annotation_clip": False}

LineStyle = dict[str, Any]


def assign_line_styles(lines: Sequence[tuple[str, Configuration]], palette: Palette) -> dict[str, LineStyle]:
    """Return the matplotlib line properties for each label in `lines`, which are (label, configuration) pairs.

    Variants of a learner get shades of its colour, and up to `MAX_DISTINCT_LINES` of them also dashes and a marker.
    """
    line_styles = {}
    for learner, group in factors.group_by(lines, lambda line: line[1].learner).items():
        texts = list(dict.fromkeys(label for label, _ in group))
        for index, label in enumerate(texts):
            line_styles[label] = {
                "color": style.compute_shade(palette[learner].colour, index, len(texts)),
                "linestyle": style.DASHES[index % len(style.DASHES) if len(texts) <= MAX_DISTINCT_LINES else 0],
                "marker": palette[learner].marker if len(texts) <= MAX_DISTINCT_LINES else "",
            }
    return line_styles


def get_band_opacity(line_count: int) -> float:
    """Return the opacity of the bands: lower for more lines, and 0 where they would merge."""
    return 0.17 if line_count <= MAX_DISTINCT_LINES else 0.07 if line_count <= MAX_BANDS else 0


def draw_band(
    panel: Axes, x: np.ndarray, band: np.ndarray | Sequence[np.ndarray], line_style: LineStyle, alpha: float = 0.17
) -> Artist:
    """Draw `band`, which is (mean, low, high), as a line in a fill of opacity `alpha`, and return the line."""
    mean, low, high = band
    has_band = np.pad(np.isfinite(low), 1)
    if (is_isolated := has_band[1:-1] & ~has_band[:-2] & ~has_band[2:]).any():  # a fill needs two adjacent points
        panel.vlines(x[is_isolated], low[is_isolated], high[is_isolated], color=line_style["color"])
    if alpha:
        panel.fill_between(x, low, high, color=line_style["color"], alpha=alpha, linewidth=0)
    for infinity, edge, marker in ((np.inf, 1, "^"), (-np.inf, 0, "v")):
        draw_at_edge(panel, x[mean == infinity], edge, marker, line_style["color"])
    line_style = {"markevery": max(1, len(x) // 5), **line_style}
    return panel.plot(x, mean, **line_style)[0]


def draw_at_edge(panel: Axes, x: np.ndarray, height: float, marker: str, colour: str) -> None:
    """Mark points that have no finite y, at `height` in axes coordinates."""
    if len(x):
        y = np.full(len(x), height)
        panel.scatter(x, y, 20, colour, marker=marker, transform=panel.get_xaxis_transform(), clip_on=False)
        panel.update_datalim(np.transpose([x, y]), updatey=False)


def draw_failure(panel: Axes, x: float, y: float, note: str, colour: str, row: int = 0) -> None:
    """Draw a hollow point at `y`, or if that is not finite a cross on the top edge, with `note` in text row `row`."""
    label = note.replace(" of ", "/").replace(",", "").replace(" ", "\n")  # narrow, as points lie close together
    if np.isfinite(y):
        panel.plot(x, y, "o", color=colour, markerfacecolor="white", markersize=6)
        panel.annotate(label, (x, y), (0, 5), ha="center", color=colour, **NOTE_STYLE)
    else:
        draw_at_edge(panel, np.array([x]), 1, "x", colour)
        offset, coordinates = (0, -5 - 18 * (row % 7)), panel.get_xaxis_transform()
        panel.annotate(label, (x, 1), offset, coordinates, ha="center", va="top", color=colour, **NOTE_STYLE)


def draw_notes(panel: Axes, lines: Sequence[tuple[str, Configuration, LineStyle]], measure: str = "") -> None:
    """Add a legend inside the panel for the lines that have failed seeds or non-finite values."""
    notes = [
        (label, results.format_note(configuration, measure), line_style) for label, configuration, line_style in lines
    ]
    entries = [
        (f"{labels.truncate_text(label, 45)}: {note}".removeprefix(": "), Line2D([], [], **line_style))
        for label, note, line_style in notes
        if note
    ]
    if len(entries) > MAX_NOTES:
        entries[MAX_NOTES - 1 :] = [(f"and {len(entries) - MAX_NOTES + 1} more: see the table", Line2D([], [], lw=0))]
    if entries:
        texts, handles = zip(*entries, strict=True)
        panel.legend(handles, [f" {label}" for label in texts], fontsize=7, frameon=True, edgecolor="none")


def draw_curve(
    panel: Axes,
    configuration: Configuration,
    measure: str,
    line_style: LineStyle,
    alpha: float = 0.17,
    runs: slice = ALL,
) -> Artist:
    """Draw the mean of a measure over `runs` with its 95% band, and return the line."""
    band = results.compute_band(configuration, measure, runs)
    return draw_band(panel, stats.downsample(configuration.time), band, line_style, alpha)


def draw_level(panel: Axes, runs: np.ndarray, line_style: LineStyle) -> Artist:
    """Draw a horizontal line at the mean of `runs`, and return it."""
    return panel.axhline(float(stats.compute_mean(runs)), **{**line_style, "marker": ""})


def draw_sides(panel: Axes, configuration: Configuration, colour: str, runs: slice = ALL) -> list[Artist]:
    """Draw both sides of a score, the learner's in `colour` and the opponent's in grey, and return the lines."""
    line_styles = zip(configuration.get_measure().sides or (), [{"color": colour}, style.REFERENCE_LINE], strict=False)
    return [draw_curve(panel, configuration, side, line_style, runs=runs) for side, line_style in line_styles]


def draw_intervals(panel: Axes, rows: Sequence[tuple[int, stats.Interval, LearnerStyle, str]]) -> None:
    """Draw a horizontal interval for each of `rows`, which are (y index, interval, style, note or "")."""
    for index, (value, low, high), learner_style, note in rows:
        panel.hlines(index, low, high, color=learner_style.colour, linewidth=4, alpha=0.4)
        panel.plot(
            value,
            index,
            learner_style.marker,
            color=learner_style.colour,
            markerfacecolor="white" if note else learner_style.colour,
        )
    for index, (value, _, _), _, note in rows:
        if note:
            text = formatting.append_note(formatting.format_number(value), note) if np.isinf(value) else note
            x, side = (0.01, "left") if value > np.mean(panel.get_xlim()) else (1, "right")  # away from the point
            panel.annotate(text, (x, index), (0, 0), panel.get_yaxis_transform(), ha=side, va="center", **NOTE_STYLE)


def label_rows(panel: Axes, texts: Sequence[str]) -> None:
    """Label the y indices with `texts`, from top to bottom."""
    rows = range(len(texts))
    panel.hlines(rows, 0, 1, color="#eeeeee", linewidth=0.6, zorder=0, transform=panel.get_yaxis_transform())
    panel.set_ylim(len(texts) - 0.4, -0.6)
    panel.set_yticks(rows, [labels.truncate_text(label, 38) for label in texts])
    panel.tick_params("y", length=0)


def scale_value_axis(panel: Axes, measure: Measure) -> None:
    """Fit the y axis to the measure and to the lines that are drawn."""
    means = np.concatenate([[], *(np.asarray(line.get_ydata(), float) for line in panel.lines)])
    means = means[np.isfinite(means)]
    if measure.limits and stats.is_bounded(measure.limits):
        low, high = measure.limits
        panel.set_ylim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    if measure.tie is not None:
        panel.axhline(measure.tie, **RULE_STYLE)
    if measure.logarithmic and len(means) and 0 < 4 * means.min() < means.max():
        panel.set(yscale="log", ylim=(0.8 * means.min(), 1.3 * means.max()))
        _set_decimal_log_ticks(panel.yaxis, means.max() / means.min())


def scale_time_axis(panel: Axes, configurations: Sequence[Configuration]) -> None:
    """Use a square-root x axis if the training lengths differ threefold, so that the short curves stay legible."""
    lengths = [configuration.time[-1] for configuration in configurations if len(configuration.time) > 1] or [0]
    shortest, longest = min(lengths), max(lengths)
    if 0 < 3 * shortest <= longest and all((configuration.time >= 0).all() for configuration in configurations):
        panel.set_xscale("function", functions=(lambda x: np.sign(x) * np.abs(x) ** 0.5, lambda x: np.sign(x) * x**2))
        panel.xaxis.set_major_locator(FixedLocator([0, round(shortest / 4), shortest, longest]))
        panel.set_xlim(0, 1.05 * longest)


def scale_setting_axis(panel: Axes, values: Sequence[float]) -> None:
    """Fit the x axis to a setting's sorted `values`, with a tick at each if there is room."""
    panel.locator_params("x", integer=False)
    if 0 < 30 * values[0] < values[-1]:
        panel.set_xscale("log")
        _set_decimal_log_ticks(panel.xaxis, values[-1] / values[0])
    positions, texts = panel.xaxis.get_transform().transform(values), [labels.format_value(value) for value in values]
    if np.diff(positions).min() / np.ptp(positions) > max(map(len, texts)) / 40:
        panel.set_xticks(values, texts)


def _set_decimal_log_ticks(axis: Axis, ratio: float) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if ratio < 300 else (1,)))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(NullLocator())
