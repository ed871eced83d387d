"""A task's description of a replay: static shapes, animated shapes and captions.

Lengths are in the task's own units, and y points up. `rlfa.scenes.raster` renders a scene to arrays and GIFs,
`rlfa.scenes.axes` draws it with matplotlib, and the report's `player.js` plays its JSON. None depends on a task.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

BACKGROUND, GROUND, MARKING, AGENT, RIVAL, WHITE = "#182228", "#265442", "#6e9684", "#56b4e9", "#e69f00", "#ffffff"
HEADING_LENGTH = 2  # of a disc's heading line, in radii


@dataclass(frozen=True, eq=False)
class Shape:
    """A result of `disc`, `line`, `polygon` or `text`. A moving shape's arrays have the frame as their first axis."""

    kind: Literal["disc", "line", "polygon", "text"]
    points: np.ndarray  # [point, x and y]
    colour: str
    size: float = 0  # a disc's radius, a line's width, or the height of a text
    heading: np.ndarray | None = None  # of a disc, in degrees anticlockwise from the x axis
    words: str = ""  # the string of a text

    def __post_init__(self) -> None:
        object.__setattr__(self, "colour", "#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(self.colour)))
        object.__setattr__(self, "points", np.asarray(self.points, float))
        if self.points.ndim not in (2, 3) or self.points.shape[-1] != 2 or not np.isfinite(self.points).all():
            raise ValueError(f"the points of a {self.kind} must be pairs of finite numbers, x and y")
        if self.heading is not None:
            object.__setattr__(self, "heading", np.broadcast_to(self.heading, self.points.shape[:-2]))

    def get_points(self, frame: int) -> np.ndarray:
        """Return the points in `frame`. A disc's are its centre and the end of its heading line, if any."""
        frame_index = frame if self.points.ndim == 3 else ...
        if self.heading is None:
            return self.points[frame_index]
        angle, (centre,) = math.radians(self.heading[frame_index]), self.points[frame_index]
        return centre + HEADING_LENGTH * self.size * np.array([(0, 0), (math.cos(angle), math.sin(angle))])

    def to_json(self, decimals: int) -> dict[str, Any]:
        """Return the fields as JSON values, with the coordinates rounded to `decimals` digits."""
        heading = None if self.heading is None else np.rint(self.heading).astype(int).tolist()
        return vars(self) | {
            "points": self.points.round(decimals).tolist(),
            "size": float(self.size),
            "heading": heading,
        }


def disc(centre: ArrayLike, radius: float, colour: str = AGENT, heading: ArrayLike | None = None) -> Shape:
    """Return a filled circle.

    Args:
        centre: `(x, y)`, or one such pair for each frame.
        radius: In the task's units.
        colour: A CSS colour.
        heading: A direction to mark, in degrees anticlockwise from the x axis: one value, or one for each frame.
    """
    return Shape("disc", np.expand_dims(centre, -2), colour, radius, None if heading is None else np.array(heading))


def line(points: ArrayLike, width: float, colour: str = MARKING) -> Shape:
    """Return a polyline with round ends and corners. `points` is `[point, 2]` or `[frame, point, 2]`."""
    return Shape("line", np.array(points), colour, width)


def polygon(points: ArrayLike, colour: str = GROUND) -> Shape:
    """Return a filled polygon. `points` is `[point, 2]` or `[frame, point, 2]`."""
    return Shape("polygon", np.array(points), colour)


def rectangle(left: float, bottom: float, right: float, top: float, colour: str = GROUND) -> Shape:
    """Return a static, filled, axis-aligned rectangle."""
    return polygon([(left, bottom), (right, bottom), (right, top), (left, top)], colour)


def text(centre: ArrayLike, words: str, height: float, colour: str = WHITE) -> Shape:
    """Return the string `words`, centred on `centre`, which is `(x, y)` or one such pair for each frame."""
    return Shape("text", np.expand_dims(centre, -2), colour, height, words=words)


@dataclass(frozen=True)
class Scene:
    """An animation. Shapes are drawn in order, `still` before `moving`.

    Attributes:
        view: The visible region, as (left, bottom, right, top).
        still: Shapes that are the same in every frame.
        moving: Shapes with points for each frame.
        captions: One for each frame, or none.
        description: A sentence or two about the scene.
        rival: The legend's name for the side that has the colour `RIVAL`.
        frames_per_second: The playback speed.
    """

    view: tuple[float, float, float, float]
    still: Sequence[Shape]
    moving: Sequence[Shape] = ()
    captions: Sequence[str] = ()
    description: str = ""
    rival: str = ""
    frames_per_second: float = 40

    def __post_init__(self) -> None:
        left, bottom, right, top = self.view
        if not (left < right and bottom < top):
            raise ValueError(f"a scene's view must be (left, bottom, right, top), not {self.view}")
        if any(shape.points.ndim != 2 for shape in self.still):
            raise ValueError("a still shape cannot have points for each frame; list it under `moving`")
        if any(shape.points.shape[:-2] != (self.frames,) for shape in self.moving):
            raise ValueError("every moving shape needs points for each frame, and as many frames as the others")
        if len(self.captions) not in (0, self.frames):
            raise ValueError(f"the scene has {self.frames} frames, but {len(self.captions)} captions")

    @property
    def frames(self) -> int:
        return len(self.moving[0].points) if self.moving else len(self.captions) or 1

    def to_json(self) -> dict[str, Any]:
        """Return the scene as JSON values, with the coordinates rounded to well below a pixel."""
        left, bottom, right, top = view = [float(side) for side in self.view]
        decimals = math.ceil(math.log10(2000 / max(right - left, top - bottom)))
        shapes = {group: [shape.to_json(decimals) for shape in vars(self)[group]] for group in ("still", "moving")}
        return vars(self) | shapes | {"view": view, "captions": list(self.captions)}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """Return the scene that `to_json` converted to `values`."""
        shapes = {group: [Shape(**shape) for shape in values[group]] for group in ("still", "moving")}
        return cls(**{**values, **shapes, "view": tuple(values["view"])})
