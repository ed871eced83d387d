"""The model of a file in `published/`: a source's numbers and claims about a study. See docs/verdicts.md."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from pipeline.schema import labels
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.results import Configuration
from pipeline.schema.selectors import expand_averages, expand_choices, matches_selector, normalize_expected
from rlfa.settings import Settings

# The checkpoints that a statistic uses. A pair is an inclusive time range.
CheckpointSelection = Literal["first", "last", "late", "whole", "best", "highest", "swing"] | tuple[float, float]

NUMBER_PATTERN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.ASCII | re.IGNORECASE)
SCORE_PATTERN = re.compile(r"(\d+(?:\.\d+)?) ?[-:] ?(\d+(?:\.\d+)?)", re.ASCII)


def _normalize_value(name: str, expected: Any, info: ValidationInfo) -> Any:
    """Convert a value to the form that runs record, if the validation context provides `normalize`."""
    return normalize_expected(name, expected, info.context["normalize"] if info.context else lambda _, value: value)


def _normalize_selector(selector: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    return {name: _normalize_value(name, expected, info) for name, expected in selector.items()}


def _normalize_choices(choices: dict[str, list[Any]], info: ValidationInfo) -> dict[str, list[Any]]:
    return {name: [_normalize_value(name, value, info) for value in values] for name, values in choices.items()}


def _parse_guidance(text: str) -> str:
    keyword = text.lower()
    return "our choices" if keyword in ("true", "yes") else "" if keyword in ("false", "no", "null", "~") else text


Selector = Annotated[dict[str, Any], AfterValidator(_normalize_selector)]
Values = Annotated[list[Any], Field(min_length=1)]
Choices = Annotated[dict[str, Values], AfterValidator(_normalize_choices)]
Guidance = Annotated[str, AfterValidator(_parse_guidance)]


class Item(Settings):
    """A statement of the source: a number, a claim or an untested statement."""

    id: str = Field(description="Identifier, unique within the file.")
    text: str = Field(description="The statement as the report shows it.")
    section: str = Field(default="", description='Location in the source, such as "7.3" or "Table 1".')
    note: str = Field(default="", description="A comment shown with the item; for an untested item, the reason.")
    guided: Guidance = Field(
        default="", description="The implementation choices that the item guided, or true. Agreement is then a fit."
    )
    main: bool = Field(default=False, description="Whether it is a main result, with which the report opens.")


class Statistic(Settings):
    """A measure of the selected configurations, summarized over the selected checkpoints."""

    of: Selector = Field(default={}, description="Selector of the configurations.")
    measure: str = Field(default="", description="Name of a measure of the task; by default its main measure.")
    at: CheckpointSelection | None = Field(
        default=None, description="Checkpoints: a name, a time or [from, to]; by default the measure's first summary."
    )

    @field_validator("at", "than_at", mode="before", check_fields=False)
    @classmethod
    def _parse_checkpoints(cls, at: Any) -> Any:
        """Accept a name, a time range or a single time, which becomes a range of one checkpoint."""
        at, names = [at, at] if type(at) in (int, float) else at, get_args(get_args(CheckpointSelection)[0])
        is_range = isinstance(at, list | tuple) and len(at) == 2 and all(type(end) in (int, float) for end in at)
        if not (at[0] <= at[1] if is_range else at is None or at in names):
            raise ValueError(f"expected one of {', '.join(names)}; a time; or a time range, from its start to its end")
        return at

    def resolve_defaults(self, configuration: Configuration | None) -> tuple[str, CheckpointSelection]:
        """Return `measure` and `at`, with the defaults of the configuration's task where they are not set."""
        if not configuration:
            return self.measure, self.at or "last"
        # If the formula of the main measure failed, another measure must not replace it.
        main_measure = next(iter(configuration.task_measures), "")
        measure = self.measure or (
            main_measure if main_measure in configuration.unavailable_measures else configuration.measure
        )
        return measure, self.at or configuration.get_measure(self.measure).summaries[0]


class Number(Item, Statistic):
    """A published value of a statistic of one configuration."""

    value: str = Field(description='The value as printed, such as "1.90", "-130" or the score "85-2".')
    reading_error: float = Field(default=0, ge=0, description="Error in either direction of a value read off a plot.")
    table: str = Field(default="", description="The published table that contains the value.")

    @field_validator("value")
    @classmethod
    def _parse_value(cls, value: str) -> str:
        value = re.sub("[−–]", "-", value.strip())
        if score := SCORE_PATTERN.fullmatch(value):
            return "-".join(score.groups())
        if not NUMBER_PATTERN.fullmatch(value):
            raise ValueError("expected a number as printed, such as -130 or 1.90, or a score such as 85-2")
        return value

    @model_validator(mode="after")
    def _reject_averages(self) -> Self:
        if expand_averages(self.of) != [self.of]:
            raise ValueError(
                f"`of` of the number {self.id} must select one configuration; use `mean_of` only in claims"
            )
        return self

    @property
    def is_score(self) -> bool:
        return bool(SCORE_PATTERN.fullmatch(self.value))

    @property
    def _terms(self) -> list[Decimal]:
        return list(map(Decimal, self.value.split("-") if self.is_score else [self.value]))

    @property
    def amount(self) -> float:
        """The numeric value; for a score, the difference of its two sides."""
        return float(self._terms[0] - sum(self._terms[1:]))

    @property
    def rounding(self) -> float:
        """The largest error of `amount` from rounding or from reading a plot."""
        return max(self.reading_error, sum(0.5 * 10.0 ** int(term.as_tuple().exponent) for term in self._terms))


class Comparison(Statistic):
    """An asserted relation between a statistic (the subject) and a reference."""

    expect: Literal["higher", "lower", "similar", "at_least", "at_most"] = Field(
        description="The asserted relation of the subject to the reference."
    )
    than: Selector | float = Field(default={}, description="The reference: its differences from `of`, or a constant.")
    than_at: CheckpointSelection | None = Field(default=None, description="The reference's checkpoints, if not `at`.")
    times: float = Field(default=1, description="Factor by which the reference is multiplied.")
    for_each: Choices = Field(default={}, description="Repeats the comparison for each combination of these values.")

    @model_validator(mode="after")
    def _require_reference(self) -> Self:
        if self.than == {} and not self.than_at:
            raise ValueError("a comparison needs `than` or `than_at`")
        if self.than_at and not isinstance(self.than, dict):
            raise ValueError(f"`than_at` has no effect with the constant `than: {self.than:g}`; remove it")
        return self


class SingleRunOrder(Settings):
    """A ranking from single runs: one run at every `best` value of a setting beats one run at each of `others`."""

    of: Selector = Field(default={}, description="Selector that all ranked configurations match.")
    setting: str = Field(description="Name of the setting whose values are ranked.")
    best: Values = Field(description="The values that the source ranks first.")
    others: Values = Field(description="The values that the source ranks below them.")

    def list_selectors(self, given: Selector) -> list[Selector]:
        """Return a selector for each value of `best`, then of `others`, merged with the claim's `given`."""
        return [given | self.of | {self.setting: value} for value in self.best + self.others]


class Claim(Item):
    """A qualitative statement, expressed as comparisons."""

    comparisons: list[Comparison] = Field(min_length=1, description="The comparisons that must all hold.")
    separately: Choices = Field(default={}, description="Makes a separate claim for each combination of these values.")
    given: Selector = Field(default={}, description="Selector that is merged into `of` of every comparison.")
    single_run_order: SingleRunOrder | None = Field(
        default=None, description="A ranking whose probability in single runs is also reported."
    )

    def expand_separately(self, configurations: Iterable[labels.Displayable] = ()) -> list[Claim]:
        """Return one claim for each combination of `separately`, labelled with the displays of `configurations`."""
        if not self.separately:
            return [self]
        return [
            self.model_copy(
                update={
                    "id": "_".join([self.id, *map(labels.format_value, choice.values())]),
                    "text": f"{self.text} ({labels.format_settings(choice, configurations)})",
                    "given": self.given | choice,
                    "separately": {},
                }
            )
            for choice in expand_choices(self.separately)
        ]

    def iterate_subjects(self) -> Iterator[tuple[Comparison, Selector]]:
        """Yield each comparison with the full selector of its subject, once per combination of its `for_each`."""
        for comparison in self.comparisons:
            for choice in expand_choices(comparison.for_each):
                yield comparison, self.given | comparison.of | choice


class Rule(Settings):
    """Settings that a source states for some configurations."""

    when: Selector = Field(default={}, description="Selector of the configurations that the rule applies to.")
    stated: Selector = Field(description="The stated values. A configuration that differs gets no verdict.")


class Source(Settings):
    """A paper, which several studies may share."""

    name: str = Field(min_length=1, description="The short name by which it is cited.")
    citation: str = Field(default="", description="The full bibliographic reference.")
    caveat: str = Field(default="", description="A limitation that applies to all its verdicts.")
    glossary: dict[str, str] = Field(default={}, description="Definitions of its terms, by term.")
    protocols: dict[str, list[Rule]] = Field(default={}, description="Named lists of rules that studies can include.")


class Variant(Settings):
    """A learner that is judged against every item about another learner, separately from the published method."""

    learner: str = Field(description="Name of the variant's learner.")
    stands_in_for: str = Field(description="Name of the published learner that it replaces.")
    departs_in: list[str] = Field(default=[], description="The stated settings in which it may differ.")
    note: str = Field(default="", description="Description of how it differs from the published method.")
    guided: Guidance = Field(default="", description="The value of `guided` for all items that it is judged against.")

    def substitute_learner[ItemType: Item](self, item: ItemType) -> ItemType:
        """Return a copy of `item` with `learner` wherever a selector names `stands_in_for`."""

        def substitute(value: Any, is_learner: bool) -> Any:
            if isinstance(value, dict):
                return {key: substitute(child, is_learner or key == "learner") for key, child in value.items()}
            if isinstance(value, list):
                return [substitute(child, is_learner) for child in value]
            return self.learner if is_learner and value == self.stands_in_for else value

        return item.model_validate(substitute(item.model_dump(), False))


class Publication(Settings):
    """The content of one file in `published/`."""

    source: Source = Field(description="The paper that reports the results.")
    runs: int = Field(ge=1, le=10_000, description="Number of runs behind each published number.")
    protocols: list[str] = Field(default=[], description="Names of the source's protocols, which precede `rules`.")
    rules: list[Rule] = Field(default=[], description="The stated settings. Later rules override earlier ones.")
    numbers: list[Number] = Field(default=[], description="Published values, each of which gets a verdict.")
    claims: list[Claim] = Field(default=[], description="Published claims, each of which gets a verdict.")
    untested: list[Item] = Field(default=[], description="Statements without a verdict; each `note` gives the reason.")
    variants: list[Variant] = Field(default=[], description="Learners that are judged in place of a published one.")

    @model_validator(mode="after")
    def _validate_names(self) -> Self:
        id_counts = Counter(item.id for item in (*self.numbers, *self.claims, *self.untested))
        if duplicates := [name for name, count in id_counts.items() if count > 1]:
            raise ValueError(f"the id {duplicates[0]} is used twice; give each item a unique id")
        replaced_learners = {variant.stands_in_for for variant in self.variants}
        learner_counts = Counter([*(variant.learner for variant in self.variants), *replaced_learners])
        for name in (name for name, count in learner_counts.items() if count > 1):
            raise ValueError(f"variants: {name} must stand in for one other learner, and none may stand in for it")
        for name in set(self.protocols) - self.source.protocols.keys():
            available = ", ".join(self.source.protocols) or "none"
            raise ValueError(f"the source {self.source.name} has no protocol {name}; it has {available}")
        return self

    @property
    def all_rules(self) -> list[Rule]:
        """The rules of `protocols`, then `rules`. Later rules override earlier ones."""
        return [rule for name in self.protocols for rule in self.source.protocols[name]] + self.rules

    def get_stated_settings(self, configuration: PlannedConfiguration) -> Selector:
        """Return the settings that the source states for a configuration or, for a variant, the learner it replaces."""
        exempt = []
        if variant := next((variant for variant in self.variants if variant.learner == configuration.learner), None):
            configuration = replace(configuration, learner=variant.stands_in_for)
            exempt = ["learner", *variant.departs_in]
        rules = [rule for rule in self.all_rules if matches_selector(rule.when, configuration)]
        return {name: expected for rule in rules for name, expected in rule.stated.items() if name not in exempt}


class StudyPublication(Publication):
    """A publication as `Study.published` stores it."""

    learners: list[str] = Field(description="The learners of the study file. One that a command adds is not judged.")
