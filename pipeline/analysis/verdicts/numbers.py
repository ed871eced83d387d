"""Verdicts on published numbers, from simulated replications of the source's study."""

import math
from dataclasses import dataclass
from typing import ClassVar

from pipeline.analysis import results
from pipeline.analysis import statistics as stats
from pipeline.analysis.verdicts import decision_rules
from pipeline.analysis.verdicts.decision_rules import Reading, Verdict
from pipeline.analysis.verdicts.findings import Finding
from pipeline.analysis.verdicts.matching import Matcher, find_relevant_overrides
from pipeline.analysis.verdicts.reasons import NO_REASON, Reason, ReasonKind
from pipeline.schema import formatting
from pipeline.schema.publication import CheckpointSelection, Number
from pipeline.schema.results import Configuration


@dataclass(frozen=True)
class NumberFinding(Finding[Number]):
    """The verdict on a published number. It has exactly one reading."""

    kind: ClassVar[str] = "number"

    studies: stats.Interval  # the reproduced value, and its range in simulated studies of the source's size

    @property
    def configuration(self) -> Configuration | None:
        return self.readings[0].match.configuration

    @property
    def measure(self) -> str:
        return self.readings[0].measure

    @property
    def at(self) -> CheckpointSelection:
        return self.readings[0].at

    @property
    def published(self) -> str:
        """The published value for display, with its reading error."""
        value = self.item.value.replace("-", "–" if self.item.is_score else "−")
        return f"{value} ± {self.item.reading_error:g}" if self.item.reading_error else value

    @property
    def ours(self) -> str:
        """The reproduced value for display: a score if the published value is one."""
        row = self.configuration
        sides = row and self.item.is_score and math.isfinite(self.studies.value) and row.get_measure(self.measure).sides
        if not (row and sides):
            return formatting.format_number(self.studies.value)
        at = (row.time[results.find_best_checkpoint(row, self.measure)],) * 2 if self.at == "best" else self.at
        return formatting.format_score(
            *(float(stats.compute_mean(stats.summarize_runs(row.curves[side], row.time, at))) for side in sides)
        )

    @property
    def is_untrained(self) -> bool:
        """Whether the value is that of the best checkpoint, and that is the test before any training."""
        is_best = self.at == "best" and math.isfinite(self.studies.value)
        return bool(self.configuration and is_best and results.is_untrained(self.configuration, self.measure))

    @property
    def marks(self) -> list[str]:
        return ["untrained", *super().marks] if self.is_untrained else super().marks

    @property
    def remark(self) -> str:
        """An explanation if the reproduced value lies outside its own interval; otherwise empty."""
        if not (self.studies.value < self.studies.low or self.studies.value > self.studies.high):
            return ""
        studies = f"studies of {self.readings[0].match.source_runs} runs"
        if self.at == "best":
            return f"Ours is outside the interval, as a best checkpoint flatters {studies} more than our {self.runs}."
        return f"Ours, of {self.runs} runs, is outside the interval, which is of {studies}."


def judge_number(study: str, number: Number, matcher: Matcher) -> NumberFinding:
    """Return the finding on a number of the publication of `study`, whose configuration `matcher` resolves."""
    match = matcher.find_unique_match(study, number.of)
    reading = Reading(match, *number.resolve_defaults(match.configuration))
    resampled = widened = stats.Interval(math.nan)
    if match.configuration and not decision_rules.check_measured(reading):
        resampled = results.simulate_replications(match.configuration, reading.measure, reading.at, match.source_runs)
        widened = results.widen_replications(resampled, match.configuration, reading.measure, reading.at)
    unmet = decision_rules.check_verdict_preconditions([reading], matcher.sweep.is_evidence)
    verdict, reason, run_count = (*unmet, math.nan) if unmet else _decide_verdict(number, reading, resampled, widened)
    overrides = find_relevant_overrides(matcher.sweep, decision_rules.list_configurations([reading]))
    return NumberFinding(study, number, [reading], verdict, reason, overrides, bool(number.guided), run_count, widened)


def _decide_verdict(
    number: Number, reading: Reading, resampled: stats.Interval, widened: stats.Interval
) -> tuple[Verdict, Reason, float]:
    """Return the verdict, its reason and `Finding.runs_to_decide`.

    `widened` is `resampled` with an allowance for unobserved outcomes. A number only inside `widened` is inconclusive.
    """
    configuration = reading.match.configuration
    assert configuration
    gap = round(max(resampled.low - number.amount, number.amount - resampled.high), 9) - number.rounding
    if math.isnan(widened.low):
        if gap > 0:
            return Verdict.INCONCLUSIVE, Reason(ReasonKind.NO_VARIATION), math.nan
        widened = resampled  # a deterministic result that equals the published one needs no interval
    if cut_off := decision_rules.check_cut_off([reading]):
        widened = widened._replace(high=math.inf)
    negligible = configuration.get_measure(reading.measure).negligible
    verdict = decision_rules.decide_number_verdict(number.amount, number.rounding, widened, negligible)
    if verdict == Verdict.INCONCLUSIVE:  # the width depends on the source's run count, so more runs do not reduce it
        return (verdict, cut_off, math.nan) if cut_off else (verdict, Reason(ReasonKind.INTERVAL_TOO_WIDE), math.inf)
    if verdict == Verdict.CONSISTENT and (reason := decision_rules.check_curves_vary([reading])):
        return Verdict.INCONCLUSIVE, reason, math.nan
    if verdict == Verdict.CONSISTENT and gap > 0:
        allowance = resampled.low - widened.low if number.amount < resampled.low else widened.high - resampled.high
        is_constant = decision_rules.is_constant_across_runs(reading)
        observation = "all our runs agree on another value" if is_constant else "our runs give other values"
        run_count = len(configuration.runs) * allowance / gap
        return Verdict.INCONCLUSIVE, Reason(ReasonKind.UNOBSERVED_VALUE, observation=observation), run_count
    return verdict, NO_REASON, math.nan
