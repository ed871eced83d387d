"""Renders a scene to arrays and GIFs. Frames are drawn in palette indices, so they need no quantisation."""

import math
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from rlfa.scenes import AGENT, BACKGROUND, RIVAL, WHITE, Scene, Shape

WIDTH, HEIGHT, HEADER, MARGIN = 688, 384, 40, 24  # video codecs require multiples of 16
MAX_FRAMES, FRAME_MS, LAST_FRAME_MS = 1250, 40, 1000
MAX_NAME_LENGTH = 24
# The palette starts with a gradient from the background to white, for antialiased text.
TEXT_GRADIENT = np.linspace(ImageColor.getrgb(BACKGROUND), ImageColor.getrgb(WHITE), 16).astype(int).ravel().tolist()
BACKGROUND_INDEX, TEXT_INDEX = 0, len(TEXT_GRADIENT) // 3 - 1


def render_image(scene: Scene, frame: int = 0, title: str = "") -> np.ndarray:
    """Return `frame` of `scene` as uint8 RGB `[row, column, channel]`. `title` labels the agent in the legend."""
    return np.array(_render_frame(scene, frame, title).convert("RGB"))


def write_gif(scene: Scene, title: str, path: Path, frames: int | None = None) -> None:
    """Write `scene` as a looping GIF. Frames are skipped to keep the playback speed and to limit the file size.

    Args:
        scene: The scene to render.
        title: The agent's name in the legend.
        path: The output file.
        frames: The number of leading frames of the scene to cover; by default all.
    """
    length = min(scene.frames, frames or scene.frames)
    stride = max(math.ceil(scene.frames_per_second * FRAME_MS / 1000), math.ceil(length / MAX_FRAMES))
    first, *rest = [*range(0, length - 1, stride), length - 1]
    _render_frame(scene, first, title).save(
        path,
        save_all=True,
        append_images=(_render_frame(scene, frame, title) for frame in rest),
        duration=[*(FRAME_MS for _ in rest), LAST_FRAME_MS] if rest else LAST_FRAME_MS,
        loop=0,
        optimize=False,
    )


def _render_frame(scene: Scene, frame: int, title: str) -> Image.Image:
    colours = tuple(shape.colour for shape in scene.moving)
    renderer = _get_renderer(tuple(scene.view), tuple(scene.still), colours, title, scene.rival)
    image = renderer.background.copy()
    canvas = ImageDraw.Draw(image)
    for shape in scene.moving:
        renderer.draw_shape(canvas, shape, frame)
    if scene.captions:
        canvas.text((WIDTH / 2, HEADER / 2), scene.captions[frame], TEXT_INDEX, _load_font(17), "mm")
    image.putpalette(renderer.palette)
    return image


class FrameRenderer:
    """Holds a scene's transform to pixels, its palette, and a background image with its still shapes."""

    def __init__(
        self, view: tuple[float, ...], still: tuple[Shape, ...], colours: tuple[str, ...], title: str, rival: str
    ) -> None:
        left, bottom, right, top = view
        self._scale = min(WIDTH / (right - left), (HEIGHT - HEADER) / (top - bottom))
        self._centre = (left + right) / 2, (bottom + top) / 2
        used_colours = dict.fromkeys([AGENT, RIVAL, *colours, *(shape.colour for shape in still)])
        if len(used_colours) > (max_colours := 255 - TEXT_INDEX):
            raise ValueError(f"the scene has {len(used_colours)} colours; the limit is {max_colours}")
        self._palette_indices = {colour: index for index, colour in enumerate(used_colours, start=TEXT_INDEX + 1)}
        self.palette = [*TEXT_GRADIENT, *(channel for colour in used_colours for channel in ImageColor.getrgb(colour))]

        self.background = Image.new("L", (WIDTH, HEIGHT), BACKGROUND_INDEX)
        canvas = ImageDraw.Draw(self.background)
        for shape in still:
            self.draw_shape(canvas, shape, 0)
        canvas.rectangle((0, 0, WIDTH, HEADER - 1), BACKGROUND_INDEX)
        sides = (title, AGENT, MARGIN, 1, "lm"), (rival, RIVAL, WIDTH - MARGIN, -1, "rm")
        for name, colour, edge, inward, anchor in sides:
            if name:
                label = name if len(name) <= MAX_NAME_LENGTH else name[: MAX_NAME_LENGTH - 1] + "…"
                canvas.circle((edge + 6 * inward, HEADER / 2), 6, self._palette_indices[colour])
                canvas.text((edge + 20 * inward, HEADER / 2), label, TEXT_INDEX, _load_font(16), anchor)

    def draw_shape(self, canvas: ImageDraw.ImageDraw, shape: Shape, frame: int) -> None:
        """Draw `shape` on `canvas` as it is in `frame`."""
        points = [self._to_pixel(x, y) for x, y in shape.get_points(frame).tolist()]
        colour, size = self._palette_indices[shape.colour], max(1, round(shape.size * self._scale))
        match shape.kind:
            case "disc":
                canvas.line(points, colour, max(1, size // 3))
                canvas.circle(points[0], size, colour, BACKGROUND_INDEX)
            case "line":
                canvas.line(points, colour, size)
                for point in points if size > 2 else ():
                    canvas.circle(point, (size - 1) / 2, colour)
            case "polygon":
                canvas.polygon(points, colour)
            case "text":
                canvas.fontmode = "1"  # no antialiasing: a blend of two palette indices is an arbitrary colour
                canvas.text(points[0], shape.words, colour, _load_font(size), "mm")
                canvas.fontmode = "L"

    def _to_pixel(self, x: float, y: float) -> tuple[int, int]:
        offset_x, offset_y = (x - self._centre[0]) * self._scale, (y - self._centre[1]) * self._scale
        return round(WIDTH / 2 + offset_x), round((HEADER + HEIGHT) / 2 - offset_y)


_get_renderer = lru_cache(maxsize=8)(FrameRenderer)


@cache
def _load_font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
