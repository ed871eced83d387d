"""The colour and marker that identify each learner throughout a report."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from pipeline.schema import labels
from pipeline.schema.results import Configuration


class LearnerStyle(NamedTuple):
    """A matplotlib colour and marker."""

    colour: str
    marker: str


Palette = Mapping[str, LearnerStyle]  # by learner name

FALLBACK_COLOURS = ["#000000", "#AA4499", "#8C510A", "#666633", "#EE3377", "#225555"]  # if `_display_` has none


def build_palette(configurations: Sequence[Configuration]) -> Palette:
    """Return the style of each built-in learner and of each learner in `configurations`."""
    learners = sorted({*labels.load_built_in_displays("learner"), *(row.learner for row in configurations)})
    displays = {name: labels.get_display("learner", name, configurations) for name in learners}
    used_colours = {display.get("colour") for display in displays.values()}
    colours, markers = (
        cycle([colour for colour in FALLBACK_COLOURS if colour not in used_colours] or FALLBACK_COLOURS),
        cycle("*hp<>"),
    )
    return {
        name: LearnerStyle(display.get("colour") or next(colours), display.get("marker") or next(markers))
        for name, display in displays.items()
    }
