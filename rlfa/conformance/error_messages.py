"""Formats an exception from a learner's code for its author: the source location and, for Numba's errors, a remedy."""

import re
import sysconfig
import traceback
from pathlib import Path

from numba.core.errors import NumbaError

LIBRARY_PATH_PREFIXES = (
    str(Path(__file__).resolve().parents[1]),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib")),
    "<frozen",
)

REMEDIES = {  # by a regular expression for Numba's message
    "NRT required|Only accept returning of array passed": (
        "a kernel cannot allocate, as `np.zeros`, an f-string or arithmetic on whole arrays does. "
        "Make scratch arrays in `build`, keep them in the agent, and loop over them"
    ),
    "non-precise type|Cannot determine Numba type of <class '(?!function)": (
        "a compiled agent may hold only arrays, numbers and tuples of them"
    ),
    "Cannot determine Numba type of <class 'function'>": "a function that a kernel calls must be a @kernel too",
    r"Cannot resolve setattr|No definition for lowering .*\.\w+ = ": (
        "a NamedTuple's fields cannot be assigned. Keep mutable state in an array"
    ),
}


def format_learner_error(error: Exception) -> str:
    """Return a short message for `error`, with the innermost line of the user's code that caused it."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    remedy = next((remedy for pattern, remedy in REMEDIES.items() if re.search(pattern, text)), None)
    if not (remedy or isinstance(error, NumbaError)):
        locations = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        return f"{type(error).__name__}{_format_user_location(locations[::-1])}: {text}"
    locations = re.findall(r'File "(.+?)", line (\d+)', text) + re.findall(r" at (\S+) \((\d+)\)", text)
    return f"Numba cannot compile the agent{_format_user_location(locations)}: {remedy or _extract_reason(text)}"


def _format_user_location(locations: list[tuple[str, int | None]]) -> str:
    """Format the first (file, line) that is outside rlfa and the installed libraries."""
    for file, line in locations:
        if not str(Path(file).resolve()).startswith(LIBRARY_PATH_PREFIXES):
            return f" in {Path(file).name}, line {line}"
    return ""


def _extract_reason(text: str) -> str:
    """Return Numba's message without the compiler pipeline's name, the candidate overloads and the traceback."""
    text = re.sub(r"Failed in .* pipeline.*", "", text)
    reason = re.split(r"\n\s*(?:File \"|During:|There are \d+ candidate)", text)[0]
    return " ".join(reason.split())[:400]
