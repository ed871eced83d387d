"""The thesis's figures that are not plain curves."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from pipeline.report.figures import axes, style
from pipeline.report.figures.general import curves, make_exhibit_titles
from pipeline.report.figures.style import Chart, Grid
from pipeline.report.sections import Section
from pipeline.schema import factors, labels
from pipeline.studies.wiering.tables import OPPONENT, TEAM_SIZE, list_published_cells
from rlfa.scenes.axes import draw_scene
from rlfa.tasks.maze.task import MOVES
from rlfa.tasks.soccer.measures import ACTION_SHARES
from rlfa.tasks.soccer.scene import create_kick_off_scene


def policies(section: Section) -> Chart | None:
    """Plot Figure 7.3: the greedy actions of each "maze" exhibit, with one column per maze."""
    mazes = section.shown("maze")
    if not mazes:
        return None
    mazes.sort(key=lambda maze: len(section.get_configuration(maze).setting("learner.combine") or []))
    figure = Grid(len(mazes), 3, height=2.2)
    figure.titles = dict(zip(figure.panels, make_exhibit_titles(section, mazes), strict=True))
    for panel, maze in zip(figure.panels, mazes, strict=True):
        blocked, actions = np.array(maze["blocked"], bool), np.array(maze["greedy_action"], int)
        panel.pcolormesh(blocked, cmap=ListedColormap(["#f4f4f4", "#555555"]), vmin=0, vmax=1, edgecolors="white")
        is_open = ~blocked
        is_open[-1, -1] = False
        row, column = np.nonzero(is_open)
        north, east = np.array(MOVES)[actions[row, column]].T
        panel.quiver(column + 0.5, row + 0.5, east, north, pivot="mid", units="xy", scale=1.9, width=0.05, headwidth=4)
        panel.text(0.08, 0.08, "S", weight="bold")
        panel.text(blocked.shape[1] - 0.5, blocked.shape[0] - 0.5, "G", weight="bold", ha="center", va="center")
        panel.set(aspect="equal", xticks=[], yticks=[])
        panel.spines[:].set_visible(False)
    figure.shared_labels = "", ""
    caption = "The greedy action in each cell, after training, in each configuration's median run."
    return Chart("policies", "Learned policies", caption, figure)


def kick_off(section: Section) -> Chart:
    """Plot Figure 7.5: the players' positions at kick-off."""
    figure = Figure(figsize=(6.0, 3.3))
    panel = figure.add_axes((0.08, 0.17, 0.9, 0.8), xlabel="x (west to east)", ylabel="y", yticks=[0, 1, 2])
    draw_scene(create_kick_off_scene(section.configurations[0].settings["task.formation"]), panel)
    panel.spines[:].set_visible(False)
    caption = "Kick-off, with the places that we assume. A smaller team takes the lowest numbers. Blue plays east."
    return Chart("kick_off", "Kick-off", caption, figure)


def breakdown(section: Section) -> Chart | None:
    """Plot Figure 7.7: mean goals, the goals of the run that falls furthest below its start, and that run's actions."""
    if len(section.configurations) > 1:
        return curves(section)
    (configuration,) = section.configurations
    difference = configuration.curves["score_difference"]
    run_index = int((difference[:, 0] - difference.min(1)).argmax())
    figure = Grid(3, gap=0.75)
    mean_panel, run_panel, actions_panel = figure.panels
    handles = axes.draw_sides(mean_panel, configuration, section.get_colour(configuration))
    axes.draw_sides(run_panel, configuration, section.get_colour(configuration), slice(run_index, run_index + 1))
    shares = [configuration.curves[action][run_index] for action in ACTION_SHARES]
    handles += actions_panel.stackplot(
        configuration.time, shares, colors=["0.2", "0.45", "0.68", "0.88"], edgecolor="white", lw=0.5
    )
    seed = configuration.runs[run_index].seed
    figure.titles = {
        mean_panel: f"Mean of {len(configuration.runs)} runs",
        run_panel: f"Seed {seed}",
        actions_panel: f"Actions of seed {seed}",
    }
    for panel in figure.panels:
        y_label = "share of actions" if panel is actions_panel else "goals in a test phase"
        panel.set(xlabel="further training games", ylabel=y_label, ylim=(0, None))
    legend_labels = [configuration.name, "its opponent", *(action.replace("_", " ") for action in ACTION_SHARES)]
    figure.handles = dict(zip(legend_labels, handles, strict=True))
    return Chart("goals", "Breakdown", f"The single run is the one that falls furthest. {axes.BANDS_CAPTION}", figure)


def cells(section: Section) -> Chart | None:
    """Plot the cells of Tables 7.1 and 7.2: our value with its interval, and the published value."""
    findings = list_published_cells(section) + [cell for cell in section.variant_numbers if cell.item.table]
    if not any(cell.configuration for cell in findings):
        return None
    tables = factors.group_by(findings, lambda cell: cell.item.table)
    learners = list(dict.fromkeys(cell.item.of["learner"] for cell in findings))
    opponents = list(dict.fromkeys(cell.item.of[OPPONENT] for cell in findings))
    figure = Grid(len(tables), 2, height=3.0)
    handles: dict[str, Artist] = {}
    marker_handles: dict[str, Artist] = {}
    for panel, (title, table) in zip(figure.panels, tables.items(), strict=True):
        panel.axhline(0, **axes.RULE_STYLE)
        for learner, row in factors.group_by(table, lambda cell: cell.item.of["learner"]).items():
            offset = 0.72 * ((learners.index(learner) + 0.5) / len(learners) - 0.5)
            x = np.array([opponents.index(cell.item.of[OPPONENT]) + offset for cell in row])
            values, low, high = np.array([cell.studies for cell in row]).T
            colour, marker = section.palette[learner]
            panel.vlines(x, low, high, color=colour, linewidth=5, alpha=0.4)
            (handles[labels.format_learner(learner, section.configurations)],) = panel.plot(
                x, values, marker, color=colour, markersize=5
            )
            if (untrained := np.array([cell.is_untrained for cell in row])).any():
                marker_handles["untrained"] = panel.scatter(
                    x[untrained], values[untrained], 110, "none", edgecolors=style.TEXT_COLOUR
                )
            (marker_handles["published"],) = panel.plot(
                x, [cell.item.amount for cell in row], "x", color="black", markersize=5.5
            )
        panel.set_xticks(range(len(opponents)), [f"{opponent:g}" for opponent in opponents])
        figure.titles[panel] = f"{title}: {labels.format_setting(TEAM_SIZE, table[0].item.of[TEAM_SIZE])}"
    figure.shared_labels = labels.format_setting_name(OPPONENT), "best score difference"
    figure.handles = handles | marker_handles
    caption = "Bars hold 95% of the studies of 20 runs that are drawn from ours."
    return Chart("tables", "Tables 7.1 and 7.2", caption, figure)
