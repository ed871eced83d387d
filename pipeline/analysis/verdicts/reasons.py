"""The reasons why a published item is inconclusive or has no verdict."""

from enum import Enum
from typing import Any, Self

from pipeline.schema import results


class ReasonKind(Enum):
    """Each value is the template of the text that the report shows."""

    NONE = ""

    # No verdict
    NOT_EVIDENCE = "this scale is not evidence"
    NOT_RUN = results.NOT_RUN
    ALL_RUNS_FAILED = "no run has a result: {failures}"
    MULTIPLE_MATCHES = "several configurations fit"
    TIED_MATCHES = "several configurations fit, which differ in {settings}"
    PROTOCOL_MISMATCH = "not the source's protocol: {mismatches}"
    MEASURE_MISSING = "the runs do not measure {measure}"
    CURVES_TOO_SHORT = "the curves end at {end:g}, before {required_end:g}"
    NO_CHECKPOINTS = "the curves have no checkpoints there"
    IDENTICAL_SIDES = "both sides are the same runs"

    # Inconclusive
    SOME_RUNS_FAILED = "{failures}, and the other runs are no fair sample"
    TOO_FEW_RUNS = "fewer than {required_runs} runs"
    MISSING_VALUES = "some runs have no value there, and the others are no fair sample"
    NON_FINITE_VALUES = "{note}"
    CUT_OFF = "{fraction:.0%} of the values are cut off at {setting}={value}"
    NO_VARIATION = "the runs do not vary and the measure has no limits, so no interval allows for a rare outcome"
    CONSTANT_CURVES = "nothing happens: the {measure} never changes"
    NO_LEARNING = "neither side is shown to learn, so their likeness says nothing"
    INTERVAL_TOO_WIDE = "the interval is too wide to say"
    UNOBSERVED_VALUE = "{observation}, but are too few to rule this one out"


class Reason(str):
    """The text of a reason, which keeps its `kind` and the `details` that fill the kind's template.

    Being a string, it can go directly into templates and tables. `NO_REASON` is empty, and so is false.
    """

    kind: ReasonKind
    details: dict[str, Any]

    def __new__(cls, kind: ReasonKind, **details: Any) -> Self:
        reason = super().__new__(cls, kind.value.format(**details))
        reason.kind, reason.details = kind, details
        return reason

    def __getnewargs_ex__(self) -> tuple[tuple[ReasonKind], dict[str, Any]]:  # for copy and pickle
        return (self.kind,), self.details


NO_REASON = Reason(ReasonKind.NONE)
