"""The result of judging a published number, claim or claim part."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

import numpy as np

from pipeline.analysis.verdicts.decision_rules import Reading, Verdict, list_configurations
from pipeline.analysis.verdicts.reasons import Reason
from pipeline.schema.publication import Item
from pipeline.schema.results import Configuration


@dataclass(frozen=True)
class Finding[Published: Item]:
    """The verdict on one published item, with its evidence and its qualifiers."""

    study: str
    item: Published
    readings: list[Reading]
    verdict: Verdict
    reason: Reason
    overrides: list[str]  # the command's overrides that affect it
    fitted: bool  # whether the item guided a choice, or uses a configuration whose published number did
    runs_to_decide: float  # per configuration, if only the interval's width makes it inconclusive; otherwise NaN

    @property
    def key(self) -> str:
        return f"{self.study}.{self.item.id}"

    @property
    def configurations(self) -> list[Configuration]:
        return list_configurations(self.readings)

    @property
    def runs(self) -> int:
        """The smallest run count among the configurations."""
        return min((len(configuration.runs) for configuration in self.configurations), default=0)

    @property
    def provisional(self) -> bool:
        """Whether it has a verdict although a configuration has fewer than `Match.required_runs` runs."""
        return self.verdict != Verdict.NONE and any(
            match.configuration and len(match.configuration.runs) < match.required_runs for match, _, _ in self.readings
        )

    @property
    def runs_to_settle(self) -> float:
        """The runs per configuration that would make it neither inconclusive nor provisional; NaN if not applicable."""
        required = max(reading.match.required_runs for reading in self.readings) if self.provisional else math.nan
        rounded_up = Context(prec=2, rounding=ROUND_CEILING).create_decimal(np.ceil(self.runs_to_decide))
        return float(np.fmax(required, float(rounded_up)))

    @property
    def outlook(self) -> str:
        """The sentence that reports `runs_to_settle`; empty if that is NaN."""
        runs = self.runs_to_settle
        if math.isnan(self.runs_to_decide):
            return f"a firm verdict needs at least {runs:.0f} runs" if self.provisional else ""
        return f"about {runs:,.0f} runs would settle it" if runs < math.inf else "more runs are unlikely to settle it"

    @property
    def marks(self) -> list[str]:
        """The qualifiers to show wherever the verdict appears."""
        marks = {
            "provisional": self.provisional,
            "fit" if self.verdict == Verdict.CONSISTENT else "guided": self.fitted and self.verdict != Verdict.NONE,
            "older code": any(configuration.outdated for configuration in self.configurations),
        }
        return [mark for mark, applies in marks.items() if applies]

    @property
    def conditions(self) -> str:
        """The phrase "with OVERRIDES"; empty without overrides."""
        return f"with {' '.join(self.overrides)}" if self.overrides else ""

    @property
    def qualified_verdict(self) -> str:
        """The verdict, followed by its marks and conditions."""
        return ", ".join(filter(None, [self.verdict, *self.marks, self.conditions]))
