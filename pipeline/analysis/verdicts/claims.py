"""Verdicts on claims, from bootstrap intervals of the differences that they assert."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pipeline.analysis import results
from pipeline.analysis import statistics as stats
from pipeline.analysis.verdicts import decision_rules
from pipeline.analysis.verdicts.decision_rules import Reading, Verdict
from pipeline.analysis.verdicts.findings import Finding
from pipeline.analysis.verdicts.matching import Match, Matcher, find_relevant_overrides
from pipeline.analysis.verdicts.reasons import NO_REASON, Reason, ReasonKind
from pipeline.schema import labels, selectors
from pipeline.schema.publication import CheckpointSelection, Claim, Comparison, Selector, SingleRunOrder
from pipeline.schema.results import Configuration

RELATION_PHRASES = {
    "higher": "above",
    "lower": "below",
    "similar": "near",
    "at_least": "not much below",
    "at_most": "not much above",
}
CHECKPOINT_PHRASES = {
    "first": "at the start",
    "last": "at the end",
    "late": "late in training",
    "whole": "over all of training",
    "best": "at the held-out best checkpoint",
    "highest": "at its highest in a run",
    "swing": "as its mean change between checkpoints",
}


@dataclass(frozen=True)
class Side:
    """One operand of a comparison: the mean of its readings, or a constant if it has none."""

    name: str
    readings: list[Reading]
    estimate: stats.Estimate

    @property
    def configurations(self) -> list[Configuration]:
        return decision_rules.list_configurations(self.readings)


@dataclass(frozen=True)
class Part:
    """The verdict on one comparison of a claim, for one combination of settings."""

    statement: str
    subject: Side
    reference: Side
    difference: stats.Interval  # subject minus reference
    asserted: tuple[float, float]  # the open range in which the claim places `difference`
    verdict: Verdict
    reason: Reason

    @property
    def readings(self) -> list[Reading]:
        return self.subject.readings + self.reference.readings

    @property
    def is_estimate_in_range(self) -> bool:
        return self.asserted[0] <= self.difference.value <= self.asserted[1]

    @property
    def runs_to_decide(self) -> float:
        """The runs needed per configuration, if only the interval's width makes it inconclusive; otherwise NaN."""
        if self.verdict != Verdict.INCONCLUSIVE or self.reason:
            return math.nan
        # If the sides differ in run count, weight each by its variance.
        sides = [side for side in (self.subject, self.reference) if side.readings]
        run_counts = [min(len(row.runs) for row in side.configurations) for side in sides]
        variances = [side.estimate.draws.var() + np.finfo(float).tiny for side in sides]
        multiplier = decision_rules.estimate_run_multiplier(self.difference, self.asserted)
        # The interval of constant runs narrows with 1 / n, not with 1 / sqrt(n).
        is_constant = all(map(decision_rules.is_constant_across_runs, self.readings))
        return float(np.average(run_counts, weights=variances)) * (math.sqrt(multiplier) if is_constant else multiplier)


@dataclass(frozen=True)
class ClaimFinding(Finding[Claim]):
    """The verdict on a claim, combined from those on its parts."""

    kind: ClassVar[str] = "claim"

    parts: list[Part]
    remark: str  # reports the claim's `single_run_order`, if any

    @property
    def deciding_part(self) -> Part:
        """The first part that has the claim's verdict."""
        return next(part for part in self.parts if part.verdict == self.verdict)


def judge_claim(study: str, claim: Claim, matcher: Matcher, fitted: Collection[Configuration]) -> ClaimFinding:
    """Return the finding on a claim.

    Args:
        study: The name of the study whose publication has the claim.
        claim: The claim, with `separately` already expanded.
        matcher: Resolves the claim's selectors.
        fitted: The configurations whose published numbers guided a choice. A claim that uses one is fitted too.
    """
    parts = [
        part
        for comparison, subject in claim.iterate_subjects()
        for part in _judge_comparison(study, comparison, subject, matcher)
    ]
    verdict = decision_rules.combine_verdicts(part.verdict for part in parts)
    reason = next((part.reason for part in parts if part.verdict == verdict and part.reason), NO_REASON)
    readings = [reading for part in parts for reading in part.readings]
    configurations = decision_rules.list_configurations(readings)
    order = claim.single_run_order
    remark = _describe_single_run_order(study, order, claim.given, matcher) if order and verdict != Verdict.NONE else ""
    is_fitted = bool(claim.guided) or any(row in fitted for row in configurations)
    overrides = find_relevant_overrides(matcher.sweep, configurations)
    run_count = _estimate_runs_to_decide(parts) if verdict == Verdict.INCONCLUSIVE else math.nan
    return ClaimFinding(study, claim, readings, verdict, reason, overrides, is_fitted, run_count, parts, remark)


def _estimate_runs_to_decide(parts: Sequence[Part]) -> float:
    """Return the run count at which the first part becomes inconsistent or, if none would, the last one consistent."""
    undecided = [part for part in parts if part.verdict == Verdict.INCONCLUSIVE]
    runs_to_refute = [part.runs_to_decide for part in undecided if not part.reason and not part.is_estimate_in_range]
    return min(runs_to_refute) if runs_to_refute else float(np.max([part.runs_to_decide for part in undecided]))


def _judge_comparison(study: str, comparison: Comparison, selector: Selector, matcher: Matcher) -> Iterator[Part]:
    """Yield a part for each pair of a subject that `selector` matches and one of its references."""
    than, times, sweep = comparison.than, comparison.times, matcher.sweep
    for matches in _find_match_groups(study, selector, matcher):
        configuration = next((match.configuration for match in matches if match.configuration), None)
        measure, at = comparison.resolve_defaults(configuration)
        subject = _estimate_side(_name_side(selector, matches, matcher), matches, measure, at)
        if isinstance(than, dict):
            groups = (
                _find_match_groups(study, _pin_ranges(selector, configuration) | than, matcher) if than else [matches]
            )
            references = [
                _estimate_side(_name_side(than, group, matcher), group, measure, comparison.than_at or at, times)
                for group in groups
            ]
        else:
            references = [Side(f"{than:g}", [], stats.make_constant_estimate(times * than))]
        for reference in references:
            difference = _compute_difference(subject, reference)
            negligible = configuration.get_measure(measure).negligible if configuration else 0
            asserted = decision_rules.compute_asserted_range(comparison.expect, reference.estimate.value, negligible)
            unmet = decision_rules.check_verdict_preconditions(subject.readings + reference.readings, sweep.is_evidence)
            verdict, reason = unmet or _decide_verdict(comparison, subject, reference, difference, asserted)
            statement = _format_statement(comparison, configuration, reference)
            yield Part(statement, subject, reference, difference, asserted, verdict, reason)


def _decide_verdict(
    comparison: Comparison, subject: Side, reference: Side, difference: stats.Interval, asserted: tuple[float, float]
) -> tuple[Verdict, Reason]:
    if subject.readings == reference.readings:
        return Verdict.NONE, Reason(ReasonKind.IDENTICAL_SIDES)
    # The true mean of a side with cut-off values has no upper bound.
    subject_cut_off, reference_cut_off = (decision_rules.check_cut_off(side.readings) for side in (subject, reference))
    low, high = -math.inf if reference_cut_off else difference.low, math.inf if subject_cut_off else difference.high
    verdict = decision_rules.decide_difference_verdict(difference._replace(low=low, high=high), asserted)
    if verdict == Verdict.INCONCLUSIVE:
        kind = ReasonKind.NO_VARIATION if math.isnan(difference.low) else ReasonKind.NONE
        return verdict, subject_cut_off or reference_cut_off or Reason(kind)
    if verdict == Verdict.CONSISTENT:
        readings = subject.readings + reference.readings
        if reason := decision_rules.check_curves_vary(readings) or _check_learning(comparison, subject, reference):
            return Verdict.INCONCLUSIVE, reason
    return verdict, NO_REASON


def _check_learning(comparison: Comparison, subject: Side, reference: Side) -> Reason:
    """Return a reason if the comparison asserts the similarity of two sides of which neither has learned."""
    asserts_similarity = comparison.expect not in ("higher", "lower") and reference.readings
    compares_with_start = "first" in (comparison.at, comparison.than_at) and comparison.times == 1
    trained = [row for row in subject.configurations + reference.configurations if len(row.time) > 1]
    if asserts_similarity and not compares_with_start and trained and not any(map(results.has_learned, trained)):
        return Reason(ReasonKind.NO_LEARNING)
    return NO_REASON


def _compute_difference(subject: Side, reference: Side) -> stats.Interval:
    """Zero width is valid only if both sides are the same data, as when the best checkpoint is the first."""
    left, right = subject.estimate, reference.estimate
    readings = subject.readings + reference.readings
    if subject.configurations == reference.configurations and not any(map(decision_rules.check_measured, readings)):
        checkpoint_sets = {
            tuple(results.select_checkpoints(row, measure, at))
            for _, measure, at in readings
            for row in subject.configurations
        }
        if len(checkpoint_sets) == 1 and not any(map(decision_rules.is_constant_across_runs, readings)):
            return stats.Estimate(left.value - right.value, left.draws - right.draws).compute_percentile_interval()
    return left.compute_confidence_interval(right)


def _pin_ranges(selector: Selector, configuration: Configuration | None) -> Selector:
    """Replace each list or range by the configuration's value, so that the reference has the subject's value."""
    names = [name for name, expected in selector.items() if selectors.is_multivalued(expected)]
    return selector | {name: configuration.setting(name) for name in names if configuration}


def _find_match_groups(study: str, selector: Selector, matcher: Matcher) -> list[list[Match]]:
    """Return the matches of `selector` in groups to average: one group with `mean_of`, otherwise one per match."""
    expanded = selectors.expand_averages(selector)
    matches = [match for choice in expanded for match in matcher.find_matches(study, choice)]
    return [[match] for match in matches] if expanded == [selector] else [matches]


def _estimate_side(
    name: str, matches: Sequence[Match], measure: str, at: CheckpointSelection, times: float = 1
) -> Side:
    readings = [Reading(match, measure, at) for match in matches]
    if any(map(decision_rules.check_measured, readings)):
        return Side(name, readings, stats.make_constant_estimate(np.nan))
    values, draws = zip(*(results.estimate_mean(match.configuration, measure, at) for match in matches), strict=True)
    return Side(name, readings, stats.Estimate(times * float(np.mean(values)), times * np.mean(draws, 0)))


def _name_side(selector: Selector, matches: Sequence[Match], matcher: Matcher) -> str:
    """Return the label of `selector`, learner first, with each list or range replaced by the matched value."""
    configuration = matches[0].configuration
    settings: dict[str, Any] = {}
    for name, expected in sorted(
        selector.items(), key=lambda item: (item[0] != "learner", selectors.is_condition(item[1]))
    ):
        if selectors.is_average(expected):
            settings[name] = labels.MeanOf(expected["mean_of"])
        elif selectors.is_condition(expected) or (configuration and selectors.is_multivalued(expected)):
            settings[name] = configuration.setting(name) if configuration else selectors.format_expected(expected)
        elif name != "study" and (not configuration or name in ("task", "learner", *configuration.settings)):
            settings[name] = expected
    label = labels.format_settings(settings, [configuration] if configuration else matcher.sweep.configurations)
    return configuration.name if configuration and not selector else label


def _format_checkpoints(at: CheckpointSelection, configuration: Configuration | None) -> str:
    if not isinstance(at, tuple):
        return CHECKPOINT_PHRASES[at]
    axis = configuration.get_measure(configuration.axis).title if configuration else "time"
    return f"({axis} {at[0]:g})" if at[0] == at[1] else f"({axis} {at[0]:g} to {at[1]:g})"


def _format_statement(comparison: Comparison, configuration: Configuration | None, reference: Side) -> str:
    measure, at = comparison.resolve_defaults(configuration)
    reference_phrase = f"that of {reference.name}" if comparison.than else "its value"
    phrases = [
        configuration.get_measure(measure).title if configuration else measure.replace("_", " ") or "the result",
        _format_checkpoints(at, configuration) if configuration or comparison.at else "",
        RELATION_PHRASES[comparison.expect],
        f"{comparison.times:g} times" if comparison.times != 1 else "",
        reference_phrase if reference.readings else reference.name,
        _format_checkpoints(comparison.than_at, configuration) if comparison.than_at else "",
    ]
    return " ".join(filter(None, phrases))


def _describe_single_run_order(study: str, order: SingleRunOrder, given: Selector, matcher: Matcher) -> str:
    """Return a sentence on how often single runs have `order`; empty unless all its configurations are valid."""
    matches = [matcher.find_unique_match(study, selector) for selector in order.list_selectors(given)]
    rows = [match.configuration for match in matches if match.configuration and not match.reason]
    if len(rows) < len(matches) or any(results.format_note(row, at=row.get_measure().summary) for row in rows):
        return ""
    costs = [-row.get_measure().sign * results.get_run_results(row) for row in rows]
    probability = stats.compute_order_probability(costs[: len(order.best)], costs[len(order.best) :])
    return (
        f"With one run of each, {', '.join(map(str, order.best))} all beat {', '.join(map(str, order.others))} "
        f"in {probability:.1%} of draws from our runs. If all were alike, chance would give that order in "
        f"{1 / math.comb(len(costs), len(order.best)):.1%}."
    )
