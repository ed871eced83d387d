"""The figures of Mountain Car, after Chizhov's survey."""

import numpy as np

from pipeline.analysis import results
from pipeline.analysis import statistics as stats
from pipeline.analysis.grouping import find_series
from pipeline.report.figures import axes
from pipeline.report.figures.general import MAX_SWEEPS, make_exhibit_titles
from pipeline.report.figures.style import Chart, Grid
from pipeline.report.sections import Section
from pipeline.schema import factors, labels
from rlfa.tasks.mountain_car.dynamics import HIGH, LOW


def last_episodes(section: Section, setting: str) -> Chart | None:
    """Plot Figure 5: the late part of the curve for each value of `setting`, side by side so that none overlap."""
    lines = [line for series in find_series(section.attempted) if series.setting == setting for line in series.lines]
    if not 0 < len(lines) <= MAX_SWEEPS:
        return None
    figure = Grid(len(lines), 1, height=1.9)
    figure.titles = dict(
        zip(figure.panels, factors.name_configurations([line[0] for line in lines], excluded=[setting]), strict=True)
    )
    for panel, line in zip(figure.panels, lines, strict=True):
        for index, configuration in enumerate(line):
            if note := results.format_note(configuration, at="late"):
                axes.draw_failure(panel, index, np.nan, note, section.get_colour(configuration))
            if configuration.curves:
                band = results.compute_band(
                    configuration,
                    configuration.measure,
                    checkpoints=stats.select_checkpoints(configuration.time, "late"),
                )
                x = index + np.linspace(-0.42, 0.42, band.shape[1])
                axes.draw_band(panel, x, band, {"color": section.get_colour(configuration), "linewidth": 1}, 0.2)
                panel.plot([index - 0.46, index + 0.46], [band[0].mean()] * 2, color="black", linewidth=0.8)
        panel.set_xticks(
            range(len(line)), [labels.format_value(configuration.setting(setting)) for configuration in line]
        )
        panel.set_xlim(-0.6, len(line) - 0.4)
        axes.scale_value_axis(panel, section.find_measured(line[0]).get_measure())
    figure.shared_labels = (
        labels.format_setting_name(setting, lines[0]),
        section.find_measured(lines[0][0]).get_measure().title,
    )
    caption = f"The last episodes of each, side by side, with their level in black. {axes.BANDS_CAPTION}"
    return Chart("last_episodes", "The last episodes", caption, figure)


def cost_to_go(section: Section) -> Chart | None:
    """Plot each "surface" exhibit as a heat map over position and velocity."""
    if not (surfaces := section.shown("surface")):
        return None
    figure = Grid(len(surfaces), height=1.8, gap=1.15, right=0.85, left=0.85)
    figure.titles = dict(zip(figure.panels, make_exhibit_titles(section, surfaces), strict=True))
    for panel_number, (panel, surface) in enumerate(zip(figure.panels, surfaces, strict=True), start=1):
        values, extent = np.array(surface["cost_to_go"], float).T, (LOW[0], HIGH[0], LOW[1], HIGH[1])
        image = panel.imshow(values, origin="lower", extent=extent, aspect="auto", interpolation="none")
        bar = figure.colorbar(
            image, panel.inset_axes((1.025, 0, 0.04, 1)), label="" if panel_number % figure.columns else "cost-to-go"
        )
        bar.outline.set_visible(False)
        bar.ax.locator_params(nbins=4)
        panel.set(xticks=[LOW[0], -0.5, 0, HIGH[0]], yticks=[LOW[1], 0, HIGH[1]])
    figure.shared_labels = "position", "velocity"
    caption = "The colour is minus the best action value, after training, in each configuration's median run."
    return Chart("cost_to_go", "Learned cost-to-go", caption, figure)
