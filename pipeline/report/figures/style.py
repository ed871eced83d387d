"""What all figures share: colours, matplotlib settings, and a layout in inches, which needs no measuring pass."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

DASHES = ["-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.3, 1, 1.3))]
REFERENCE_LINE: dict[str, Any] = {"color": "#666666", "linestyle": DASHES[1]}  # an opponent, or a default
TEXT_COLOUR, DPI = "#333333", 150
MULTI_PANEL_WIDTH, SINGLE_PANEL_WIDTH, PHONE_WIDTH, ROW_GAP = 9.6, 7.0, 3.9, 0.68  # inches
CHARACTER_WIDTH = 0.064  # inches, on average, in a legend

RC_PARAMS: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # users' names stay text
    "pdf.fonttype": 42,  # journals refuse Type 3
    "axes.titlesize": 9.5,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.linewidth": 0.7,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.color": TEXT_COLOUR,
    "ytick.color": TEXT_COLOUR,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}


def compute_shade(colour: str, index: int, count: int) -> str:
    """Return shade number `index` of `count` shades of a colour, from light to dark."""
    amount = np.linspace(1, -1, count)[index] * min(0.65, 0.3 * (count - 1) ** 0.5)
    return to_hex(tuple(np.array(to_rgb(colour)) * (1 - abs(amount)) + max(amount, 0)))


class Grid(Figure):
    """Panels in rows under a legend. It can be arranged for any width, so that its text stays legible on a phone.

    Args:
        panels: The number of panels.
        columns: The maximum number of panels in a row.
        height: The height of a panel, in inches.
        left: The left margin, in inches.
        gap: The horizontal gap between panels, in inches.
        right: The right margin, in inches.
        rows_named: Whether the y axis lists names, which only the left column of panels then shows.

    Attributes:
        panels: The axes, row by row.
        titles: Each panel's title.
        handles: The legend's artists, by label.
        shared_labels: The x label of the bottom panels and the y label of the left ones, if all panels share them.
    """

    def __init__(
        self,
        panels: int,
        columns: int = 3,
        height: float = 2.3,
        left: float = 0.75,
        gap: float = 0.55,
        right: float = 0.2,
        rows_named: bool = False,
    ) -> None:
        super().__init__(dpi=DPI)
        self.columns = 2 if (panels, columns) == (4, 3) else min(columns, panels)
        self._dimensions = height, left, gap, right
        self.panels = [self.add_axes((0, 0, 1, 1)) for _ in range(panels)]
        self.titles: dict[Axes, str] = {}
        self.handles: Mapping[str, Artist] = {}
        self.shared_labels: tuple[str, str] | None = None
        self.rows_named = rows_named
        for panel in self.panels:
            panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
            panel.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))

    def arrange(self, narrow: bool = False) -> None:
        """Position the panels, titles and legend: for a phone if `narrow`, else for a page."""
        height, left, gap, right = self._dimensions
        if narrow:
            columns, width = 2 if self.columns > 3 else 1, PHONE_WIDTH
            height = height if self.rows_named else min(height, 1.9 if columns == 1 else 1.3)
        else:
            columns, width = self.columns, MULTI_PANEL_WIDTH if len(self.panels) > 1 else SINGLE_PANEL_WIDTH
            height *= 1.3 if len(self.panels) == 1 else 1
        rows, top = -(-len(self.panels) // columns), 0.4 + self._add_legend(width)
        row_gap = ROW_GAP if self.shared_labels else ROW_GAP + 0.15
        total_height = top + rows * height + (rows - 1) * row_gap + 0.55
        panel_width = (width - left - right - (columns - 1) * gap) / columns
        self.set_size_inches(width, total_height)
        for index, panel in enumerate(self.panels):
            row, column = divmod(index, columns)
            x, y = left + column * (panel_width + gap), total_height - top - height - row * (height + row_gap)
            panel.set_position((x / width, y / total_height, panel_width / width, height / total_height))
            # Fixed coordinates save matplotlib from measuring every tick label again.
            panel.xaxis.set_label_coords(0.5, -0.28 / height)
            panel.yaxis.set_label_coords(-0.46 / panel_width, 0.5)
            panel.tick_params(labelleft=column == 0 or not self.rows_named)
            lines = _wrap_label(self.titles.get(panel, ""), int(16 * (panel_width + 0.25)))
            panel.set_title("\n".join(lines), fontsize=9.5 if panel_width > 3 and len(lines) == 1 else 8.5, pad=4)
            if self.shared_labels:
                panel.set_xlabel(self.shared_labels[0] if index + columns >= len(self.panels) else "")
                panel.set_ylabel(self.shared_labels[1] if column == 0 else "")

    def _add_legend(self, width: float) -> float:
        """Replace the legend with one that fits `width`, and return its height in inches."""
        self.legends.clear()
        if not self.handles:
            return 0
        max_length = min(90, int((width - 0.7) / CHARACTER_WIDTH))
        # matplotlib hides a label that starts with an underscore.
        texts = [
            "\n".join(_wrap_label(label, max_length)).replace("_", " _", label.startswith("_"))
            for label in self.handles
        ]
        columns = max(1, int(width / (0.65 + CHARACTER_WIDTH * min(max_length, max(map(len, texts))))))
        self.legend(list(self.handles.values()), texts, loc="upper center", ncols=columns, handlelength=2.6)
        return 0.1 + 0.19 * -(-sum(1 + label.count("\n") for label in texts) // columns)


def _wrap_label(text: str, max_length: int) -> list[str]:
    """Wrap text into at most two lines of `max_length` characters, at a comma if both halves fit."""
    first, _, second = text.rpartition(", ")
    if first and max(len(first), len(second)) < max_length < len(text):
        return [f"{first},", second]
    return textwrap.wrap(text, max(max_length, 8), max_lines=2, placeholder="…")


@dataclass(frozen=True)
class Chart:
    """A figure of the report, with the stem of its file names, its title and its caption."""

    name: str
    title: str
    caption: str
    figure: Figure

    def write(self, directory: Path) -> None:
        """Write NAME.png and NAME.pdf into `directory`, and for a `Grid` also NAME.narrow.png."""
        if isinstance(self.figure, Grid):
            self.figure.arrange(narrow=True)
            self._write_png(directory / f"{self.name}.narrow.png")
            self.figure.arrange()
        self._write_png(directory / f"{self.name}.png")
        self.figure.savefig(directory / f"{self.name}.pdf", metadata={"CreationDate": None})

    def _write_png(self, file: Path) -> None:
        canvas = FigureCanvasAgg(self.figure)
        canvas.draw()
        # A palette makes the file a third of the size, which keeps a whole report small enough to commit.
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(file)
