"""Draws a scene on matplotlib axes, in colours for print."""

from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon

from rlfa.scenes import AGENT, GROUND, MARKING, RIVAL, WHITE, Scene

PRINT_COLOURS = {GROUND: "#eef4ee", MARKING: "#999999", AGENT: "#8fcdf0", RIVAL: "#f3c25b", WHITE: "#000000"}


def draw_scene(scene: Scene, axes: Axes, frame: int = 0) -> None:
    """Draw `frame` of `scene` on `axes`. Line widths and text are scaled for the current size of the axes."""
    left, bottom, right, top = scene.view
    axes.set(aspect="equal", xlim=(left, right), ylim=(bottom, top))
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    points_per_unit = 72 * inches / (right - left)
    for layer, shape in enumerate([*scene.still, *scene.moving]):
        points, size = shape.get_points(frame), shape.size * points_per_unit
        colour = PRINT_COLOURS.get(shape.colour, shape.colour)
        match shape.kind:
            case "disc":
                axes.plot(*points.T, color=colour, linewidth=size / 3, zorder=layer)
                axes.add_patch(Circle(points[0], shape.size, facecolor=colour, edgecolor="0.2", lw=0.5, zorder=layer))
            case "line":
                axes.plot(*points.T, color=colour, linewidth=size, solid_capstyle="round", zorder=layer)
            case "polygon":
                axes.add_patch(Polygon(points, facecolor=colour, linewidth=0, zorder=layer))
            case "text":
                (x, y), centred = points[0], {"ha": "center", "va": "center_baseline"}
                axes.text(x, y, shape.words, centred, color=colour, fontsize=size, parse_math=False, zorder=layer)
