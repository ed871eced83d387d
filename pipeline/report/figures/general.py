"""The figures that any study may name. Each function returns None if the study has nothing for it to show."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from matplotlib.lines import Line2D

from pipeline.analysis import grouping, results
from pipeline.report.figures import axes, style
from pipeline.report.figures.axes import BANDS_CAPTION, MAX_DISTINCT_LINES
from pipeline.report.figures.style import Chart, Grid
from pipeline.report.sections import Section
from pipeline.schema import factors, formatting, labels
from pipeline.schema.errors import make_unknown_name_error
from pipeline.schema.sweep import Exhibit

MAX_LEGEND_ENTRIES, MAX_VARIATIONS, MAX_SWEEPS, MAX_ROWS = 24, 32, 8, 100
FAILURES_CAPTION = "A hollow point is the mean of the remaining runs, and a cross has no finite mean."


def curves(section: Section, measure: str = "", panels: Sequence[str] | str = (), columns: int = 3) -> Chart | None:
    """Plot one learning curve per configuration.

    Args:
        section: The study's results.
        measure: The measure on the y axis. By default, each task's main measure.
        panels: Settings. Each combination of their values gets a panel.
        columns: The maximum number of panels in a row.

    Raises:
        InputError: `measure` or a setting is unknown.
    """
    configurations = [row for row in section.attempted if not measure or measure in section.find_measured(row).curves]
    if not configurations:
        raise make_unknown_name_error(
            "measure", measure, (name for row in section.configurations for name in row.curves)
        )
    if all(len(row.time) <= 1 for row in configurations):
        return _plot_single_tests(section, measure)
    groups = grouping.group_into_panels(configurations, _validate_setting_names(section, panels))
    lines = [list(zip(factors.name_configurations(group), group, strict=True)) for _, group in groups]
    line_styles = axes.assign_line_styles([line for panel in lines for line in panel], section.palette)
    references = [section.find_measured(group[0]) for _, group in groups]
    has_mixed_axes = len({(measure or reference.measure, reference.axis) for reference in references}) > 1
    is_small = min(columns, len(groups)) > 3
    figure, handles = Grid(len(groups), columns, 1.7 if is_small else 2.4, gap=0.75 if has_mixed_axes else 0.45), {}
    for panel, (title, group), panel_lines, reference in zip(figure.panels, groups, lines, references, strict=True):
        name, is_crowded = measure or reference.measure, len(group) > MAX_DISTINCT_LINES
        for label, row in panel_lines:
            line_style = line_styles[label] | ({"markersize": 3, "linewidth": 1.1} if is_crowded or is_small else {})
            if len(row.time) == 1 and name in row.curves:  # it does not train, so it is a constant reference
                handles[label] = axes.draw_level(panel, row.curves[name][:, 0], line_style)
            else:
                handles[label] = axes.draw_curve(panel, row, name, line_style, axes.get_band_opacity(len(group)))
        axes.draw_notes(panel, [(label, row, line_styles[label]) for label, row in panel_lines], name)
        figure.titles[panel] = title
        axes.scale_value_axis(panel, reference.get_measure(name))
        axes.scale_time_axis(panel, group)
        panel.set(xlabel=reference.get_measure(reference.axis).title, ylabel=reference.get_measure(name).title)
    figure.shared_labels = None if has_mixed_axes else (panel.get_xlabel(), panel.get_ylabel())
    figure.handles = handles if len(handles) <= MAX_LEGEND_ENTRIES else {}
    caption = BANDS_CAPTION
    if any(panel.get_xscale() == "function" for panel in figure.panels):
        caption += " The time axis is a square root, as the trainings differ in length."
    return Chart("curves", "Learning curves", caption, figure)


def _validate_setting_names(section: Section, names: Sequence[str] | str) -> list[str]:
    settings = [names] if isinstance(names, str) else list(names)
    valid_names = {*factors.PAIRING_KEYS, *(name for row in section.study.configurations for name in row.settings)}
    for name in settings:
        if name not in valid_names:
            raise make_unknown_name_error("setting", name, valid_names)
    return settings


def _plot_single_tests(section: Section, measure: str) -> Chart | None:
    """Plot one interval per configuration. Without training there is no time axis."""
    measure = measure or section.configurations[0].measure
    configurations = [row for row in section.attempted if measure in section.find_measured(row).curves]
    if len(configurations) > MAX_ROWS:
        return None
    figure = Grid(1, height=0.3 + 0.17 * len(configurations), left=2.3, rows_named=True)
    (panel,) = figure.panels
    intervals = [results.compute_interval(row, measure, "first") for row in configurations]
    learner_styles = [section.palette[row.learner] for row in configurations]
    notes = [results.format_note(row, measure) for row in configurations]
    axes.draw_intervals(panel, list(zip(range(len(configurations)), intervals, learner_styles, notes, strict=True)))
    axes.label_rows(panel, [row.name for row in configurations])
    figure.shared_labels = configurations[0].get_measure(measure).title, ""
    return Chart("curves", "Results", "Means over runs; bars are their 95% intervals.", figure)


def sweeps(section: Section) -> Chart | None:
    """Plot the result against each numeric factor, in one panel per factor."""
    if not (all_series := grouping.find_series(section.attempted)[:MAX_SWEEPS]):
        return None
    line_labels = [
        factors.name_configurations([line[0] for line in series.lines], excluded=[series.setting])
        for series in all_series
    ]
    first_points = [line[0] for series in all_series for line in series.lines]
    line_styles = axes.assign_line_styles(list(zip(chain(*line_labels), first_points, strict=True)), section.palette)
    figure, handles, caption = Grid(len(all_series), 2, gap=0.8), {}, BANDS_CAPTION
    for panel, (setting, lines), panel_labels in zip(figure.panels, all_series, line_labels, strict=True):
        reference = section.find_measured(lines[0][0])
        for line_index, (label, line) in enumerate(zip(panel_labels, lines, strict=True)):
            x = np.array([row.setting(setting) for row in line], float)
            band = np.array([results.compute_interval(row, row.measure, row.get_measure().summary) for row in line]).T
            for index, row in enumerate(line):
                if note := results.format_note(row, at=row.get_measure().summary):
                    caption = f"{BANDS_CAPTION} {FAILURES_CAPTION}"
                    axes.draw_failure(panel, x[index], band[0, index], note, line_styles[label]["color"], line_index)
                    band[:, index] = np.nan
            line_style = line_styles[label] | {"markevery": 1}
            handles[label] = axes.draw_band(panel, x, band, line_style, axes.get_band_opacity(len(lines)))
        axes.scale_value_axis(panel, reference.get_measure())
        axes.scale_setting_axis(panel, sorted({row.setting(setting) for line in lines for row in line}))
        panel.set(xlabel=labels.format_setting_name(setting, lines[0]), ylabel=results.format_result_title(reference))
    figure.handles = handles if len(handles) <= MAX_LEGEND_ENTRIES else {}
    return Chart("sweep", "Result against setting", caption, figure)


def variations(section: Section) -> Chart | None:
    """Plot one panel per configuration, with its baseline in grey."""
    baselines = [row for row in section.attempted if row.is_baseline]
    pairs = {row: factors.find_baseline(row, baselines) for row in section.attempted if not row.is_baseline}
    pairs |= {row: None for row in baselines if row not in pairs.values()}
    if len(pairs) > MAX_VARIATIONS or len({row.measure for row in section.configurations}) > 1:
        return curves(section)
    variants = [row for group in factors.group_by_settings(pairs, ["learner"]) for row in group]
    figure = Grid(len(variants), 3 if len(variants) < 7 else 4, height=1.6, gap=0.5)
    reference = section.find_measured(variants[-1])
    for panel, variant in zip(figure.panels, variants, strict=True):
        lines = [("baseline", baseline, style.REFERENCE_LINE)] if (baseline := pairs[variant]) else []
        lines.append(("", variant, {"color": section.get_colour(variant)}))
        for _, row, line_style in lines:
            axes.draw_curve(panel, row, reference.measure, line_style | {"linewidth": 1.2})
        axes.draw_notes(panel, lines)
        axes.scale_value_axis(panel, section.find_measured(variant).get_measure())
        figure.titles[panel] = variant.name
    figure.shared_labels = reference.get_measure(reference.axis).title, reference.get_measure().title
    return Chart(
        "curves", "Learning curves", f"Dashed: the baseline that a variation starts from. {BANDS_CAPTION}", figure
    )


def effects(section: Section) -> Chart | None:
    """Plot one panel per baseline, with the shift of each of its variations."""
    estimates = grouping.estimate_effects(section.study.configurations)
    titles = list(dict.fromkeys(effect.title for effect in estimates))
    if not 0 < len(titles) <= MAX_ROWS:
        return None
    groups = factors.group_by(estimates, lambda effect: effect.baseline)
    figure = Grid(len(groups), 3, height=0.3 + 0.17 * len(titles), left=2.3, gap=0.3, rows_named=True)
    for panel, (baseline, group) in zip(figure.panels, groups.items(), strict=True):
        panel.axvline(0, **axes.RULE_STYLE)
        learner_style = section.palette[baseline.learner]
        shifts = [
            (titles.index(effect.title), effect.shift, learner_style, results.format_note(effect.variant))
            for effect in group
        ]
        axes.draw_intervals(panel, shifts)
        axes.label_rows(panel, titles)
        figure.titles[panel] = formatting.append_note(baseline.name, results.format_note(baseline))
    reference = section.find_measured(baseline)
    figure.shared_labels = f"shift in {reference.get_measure().title}", ""
    caption = (
        f"The {results.format_summary_title(reference)} of each variation, less its baseline's, with 95% intervals."
    )
    return Chart("effects", "Shifts", caption, figure)


def sides(section: Section, rows: str = "task", unit: str = "score") -> Chart | None:
    """Plot both sides of the score, in one panel per configuration.

    Args:
        section: The study's results.
        rows: A setting. Each of its values gets a row of panels.
        unit: The label of the y axis.
    """
    groups = factors.group_by_settings(
        (row for row in section.attempted if section.find_measured(row).get_measure().sides),
        _validate_setting_names(section, rows),
    )
    configurations = [row for group in groups for row in group]
    if not 0 < len(configurations) <= grouping.MAX_PANELS:
        return None
    figure = Grid(len(configurations), min(4, max(map(len, groups))), 2.0)
    panels = dict(zip(configurations, figure.panels, strict=True))
    for group in groups:
        for row in group:
            axes.draw_sides(panels[row], row, section.get_colour(row))
            figure.titles[panels[row]] = formatting.append_note(row.name, results.format_note(row))
        top = max(panels[row].get_ylim()[1] for row in group)
        for row in group:
            panels[row].set_ylim(0, top)
    reference = section.find_measured(configurations[0])
    figure.shared_labels = reference.get_measure(reference.axis).title, unit
    figure.handles = {
        "the learner": Line2D([], [], color="black"),
        "its opponent": Line2D([], [], **style.REFERENCE_LINE),
    }
    return Chart("sides", "Both sides of the score", BANDS_CAPTION, figure)


def make_exhibit_titles(section: Section, exhibits: Sequence[Exhibit]) -> list[str]:
    """Return a panel title for each exhibit. The learner is omitted if all exhibits share it."""
    configurations = [section.get_configuration(exhibit) for exhibit in exhibits]
    is_shared = (
        len(configurations) > 1
        and not factors.find_differing_settings(configurations, ["learner", "task"])
        and not any(configuration.row for configuration in configurations)
    )
    titles = factors.name_configurations(configurations, excluded=["learner"] if is_shared else [])
    return [formatting.append_note(title, row.failure_note) for title, row in zip(titles, configurations, strict=True)]
