"""Matching of a published item's selector to configurations, and the check that they follow the source's protocol."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from pipeline.analysis.verdicts.reasons import NO_REASON, Reason, ReasonKind
from pipeline.schema import labels
from pipeline.schema.configuration import WARM_START_SETTINGS
from pipeline.schema.factors import PAIRING_KEYS, find_differing_settings, group_by_settings
from pipeline.schema.publication import StudyPublication, Variant
from pipeline.schema.results import Configuration
from pipeline.schema.selectors import Selector, format_expected, get_root_setting, matches_selector, matches_value
from pipeline.schema.sweep import Sweep

MIN_FINAL_RUNS, MIN_SOURCE_RUN_MULTIPLE = 30, 3  # below either, a verdict is provisional


@dataclass(frozen=True)
class Match:
    """The configuration that a selector refers to."""

    configuration: Configuration | None  # None unless exactly one matches and it has runs
    reason: Reason = NO_REASON  # why it can have no verdict
    source_runs: int = 0  # the number of runs behind the published item
    stated_settings: frozenset[str] = frozenset()  # the names of the settings that the source specifies

    @property
    def required_runs(self) -> int:
        """The run count below which a verdict is provisional."""
        return max(MIN_FINAL_RUNS, MIN_SOURCE_RUN_MULTIPLE * self.source_runs)


@dataclass(frozen=True)
class Matcher:
    """Resolves selectors against a sweep."""

    sweep: Sweep
    variant: Variant | None = None  # its learner replaces its `stands_in_for`

    @cached_property
    def publications(self) -> Mapping[str, StudyPublication]:
        """The publications by study name."""
        studies = [study for study in self.sweep.studies if study.published]
        return {study.name: StudyPublication.model_validate(study.published) for study in studies}

    def find_matches(self, study: str, selector: Selector) -> list[Match]:
        """Return one match or, if `selector` has a list or a range, one for each value that was run.

        It searches `study`, unless `selector` names another. The list is never empty.
        """
        target_study = selector.get("study", study)
        publication = self.publications.get(target_study)
        candidates = [
            row
            for row in self.sweep.configurations
            if row.study == target_study
            and ("learner" in selector or not publication or self._is_published_learner(row.learner, publication))
            and matches_selector(selector, row)
        ]
        source_runs = (publication or self.publications[study]).runs
        groups = group_by_settings(candidates, [name for name in selector if name != "study"])
        matches = [self._select_closest(group, selector, source_runs) for group in groups]
        return matches or [Match(None, Reason(ReasonKind.NOT_RUN))]

    def find_unique_match(self, study: str, selector: Selector) -> Match:
        """Return the only match, or one without a configuration if there are several."""
        match, *others = self.find_matches(study, selector)
        return Match(None, Reason(ReasonKind.MULTIPLE_MATCHES)) if others else match

    def _is_published_learner(self, learner: str, publication: StudyPublication) -> bool:
        if self.variant and learner in (self.variant.learner, self.variant.stands_in_for):
            return learner == self.variant.learner
        return learner in publication.learners

    def _select_closest(self, candidates: list[Configuration], selector: Selector, source_runs: int) -> Match:
        """Return the match of the candidate with the fewest mismatches against the stated settings."""
        mismatches = {row: self._list_mismatches(row, selector) for row in candidates}
        min_count = min(map(len, mismatches.values()))
        closest, *others = tied = [row for row in candidates if len(mismatches[row]) == min_count]
        if others:
            names = find_differing_settings(tied, PAIRING_KEYS) or find_differing_settings(tied, closest.settings)
            return Match(None, Reason(ReasonKind.TIED_MATCHES, settings=", ".join(names)))
        if not closest.curves:
            kind = ReasonKind.ALL_RUNS_FAILED if closest.failures else ReasonKind.NOT_RUN
            return Match(None, Reason(kind, failures=closest.failure_note))
        reason = (
            Reason(ReasonKind.PROTOCOL_MISMATCH, mismatches="; ".join(mismatches[closest])) if min_count else NO_REASON
        )
        return Match(closest, reason, source_runs, frozenset(self._get_stated_settings(closest) | selector))

    def _get_stated_settings(self, configuration: Configuration) -> Selector:
        publication = self.publications.get(configuration.study)
        stated = publication.get_stated_settings(configuration) if publication else {}
        # A warm start on the command line violates the protocol of any source that states no such start.
        unstated = set(map(get_root_setting, configuration.overridden)) - set(map(get_root_setting, stated))
        return dict.fromkeys(name for name in WARM_START_SETTINGS if name in unstated) | stated

    def _list_mismatches(self, configuration: Configuration, selector: Selector) -> list[str]:
        """Describe each setting that differs from its stated value, except those that `selector` specifies."""
        return [
            f"{name} is {labels.truncate_text(labels.format_value(configuration.setting(name)), 40)}, "
            f"not {format_expected(expected)}"
            for name, expected in self._get_stated_settings(configuration).items()
            # A setting that a stored run lacks was added after it, and its default changes nothing.
            if name not in selector
            and get_root_setting(name) in (*configuration.settings, *PAIRING_KEYS, *WARM_START_SETTINGS)
            and not matches_value(configuration.setting(name), expected)
        ]


def find_relevant_overrides(sweep: Sweep, configurations: Iterable[Configuration]) -> list[str]:
    """Return the sweep's overrides that affect `configurations`, verbatim. One that only selects rows is omitted."""
    settings = {name for row in configurations for name in (*row.settings, *map(get_root_setting, row.overridden))}

    def is_relevant(override: str) -> bool:
        key = override.lstrip("+~").partition("=")[0]
        return get_root_setting(key) in settings if key.partition(".")[0] in PAIRING_KEYS else bool(settings)

    return list(filter(is_relevant, sweep.overrides))
