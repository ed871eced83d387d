"""Formatting of numbers, intervals, scores and file names for reports."""

import math
import re
from collections.abc import Sequence

MISSING_VALUE = "–"


def format_number(value: float, signed: bool = False) -> str:
    """Return `value` with 3 significant digits, 2 below 1, or as an integer from 1000. `signed` adds a plus sign."""
    if math.isnan(value):
        return MISSING_VALUE
    magnitude = abs(value)
    text = f"{magnitude:.0f}" if 999.5 <= magnitude < 1e9 else f"{magnitude:.{3 if magnitude >= 1 else 2}g}"
    return ("−" if value < 0 else "+" if signed and value > 0 else "") + text.replace("inf", "∞")


def format_range(low: float, high: float) -> str:
    """Return "LOW to HIGH", or an empty string if `low` is not finite."""
    return f"{format_number(low)} to {format_number(high)}" if math.isfinite(low) else ""


def format_interval(interval: tuple[float, float, float], signed: bool = False) -> str:
    """Return "VALUE (LOW to HIGH)", or the value alone if the interval has no bounds."""
    return append_note(format_number(interval[0], signed), format_range(*interval[1:]))


def append_note(label: str, note: str) -> str:
    """Return `label`, followed by `note` in parentheses unless that is empty."""
    return f"{label} ({note})" if note else label


def format_score(scored: float, conceded: float) -> str:
    """Return a score such as "85–2". Only a count below one goal has a decimal, as in the published tables."""
    return "–".join(f"{goals:.1f}" if 0.05 <= goals < 0.95 else f"{goals:.0f}" for goals in (scored, conceded))


def make_file_stems(names: Sequence[str]) -> list[str]:
    """Return a stem for each name that is valid in file systems and URLs, and unique even if case is ignored."""
    stems: list[str] = []
    for name in names:
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:60] or "study"
        while stem in stems:
            stem += "_"
        stems.append(stem)
    return stems
