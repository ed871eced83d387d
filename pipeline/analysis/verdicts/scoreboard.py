"""The entry point of judging, and the scoreboard that holds all findings of a sweep."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pipeline.analysis.verdicts.claims import ClaimFinding, judge_claim
from pipeline.analysis.verdicts.decision_rules import Verdict
from pipeline.analysis.verdicts.findings import Finding
from pipeline.analysis.verdicts.matching import Matcher
from pipeline.analysis.verdicts.numbers import NumberFinding, judge_number
from pipeline.schema import labels
from pipeline.schema.factors import group_by
from pipeline.schema.formatting import make_file_stems
from pipeline.schema.publication import Claim, Item, Number, Publication, Variant
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Sweep


@dataclass(frozen=True)
class Scoreboard:
    """The findings on the published methods, or on one variant."""

    numbers: list[NumberFinding]
    claims: list[ClaimFinding]
    publications: Mapping[str, Publication]  # by study name
    variant: Variant | None = None  # None for the published methods
    variants: Sequence[Scoreboard] = ()  # their findings are counted separately

    @property
    def boards(self) -> list[Scoreboard]:
        """This scoreboard, then those of its variants."""
        return [self, *self.variants]

    @property
    def suffix(self) -> str:
        """The suffix that makes the names of a variant's tables and links unique."""
        return f"-{make_file_stems([self.variant.learner])[0]}" if self.variant else ""

    @property
    def findings(self) -> list[NumberFinding | ClaimFinding]:
        return [*self.numbers, *self.claims]

    def describe_variant(self, configurations: Sequence[Configuration]) -> str:
        """Return a label such as "My Sarsa in place of Tile Sarsa"; empty for the published methods."""
        names = (self.variant.learner, self.variant.stands_in_for) if self.variant else ()
        return " in place of ".join(labels.format_learner(name, configurations) for name in names)

    def citation(self, study: str, item: Item) -> str:
        """Return the name of the study's source, followed by the item's section."""
        return ", ".join(filter(None, [self.publications[study].source.name, item.section]))


def count_verdicts(findings: Sequence[Finding]) -> dict[Verdict, int]:
    """Return the number of findings with each verdict, including zero counts."""
    counts = Counter(finding.verdict for finding in findings)
    return {verdict: counts[verdict] for verdict in Verdict}


def judge_sweep(sweep: Sweep, include_claims: bool = True) -> Scoreboard:
    """Judge every published item of the sweep's studies.

    Args:
        sweep: The studies with their results.
        include_claims: Whether to judge claims as well as numbers.

    Returns:
        The scoreboard of the published methods. Its `variants` has one for each variant that the sweep contains.
    """
    matcher = Matcher(sweep)
    items: list[tuple[str, Number | Claim]] = []
    for study, publication in matcher.publications.items():
        claims = [
            claim for template in publication.claims for claim in template.expand_separately(sweep.configurations)
        ]
        items += [(study, item) for item in (*publication.numbers, *(claims if include_claims else ()))]
    published = _judge_items(items, matcher)
    planned = {(row.study, row.learner) for row in sweep.configurations}
    declarations = [
        (study, variant)
        for study, publication in matcher.publications.items()
        for variant in publication.variants
        if (study, variant.learner) in planned
    ]
    groups = group_by(declarations, lambda pair: (pair[1].learner, pair[1].stands_in_for)).values()
    return replace(published, variants=[_judge_variant(dict(group), published, sweep) for group in groups])


def _judge_variant(variant_by_study: Mapping[str, Variant], published: Scoreboard, sweep: Sweep) -> Scoreboard:
    """Judge again, with the variant substituted, each item that involves the learner that it replaces."""
    items = []
    for finding in published.findings:
        if variant := variant_by_study.get(finding.study):
            item = variant.substitute_learner(finding.item)
            if item != finding.item or any(row.learner == variant.stands_in_for for row in finding.configurations):
                update = {"id": f"{item.id}-{variant.learner}", "guided": variant.guided or item.guided}
                items.append((finding.study, item.model_copy(update=update)))
    return _judge_items(items, Matcher(sweep, max(variant_by_study.values(), key=lambda variant: len(variant.note))))


def _judge_items(items: Sequence[tuple[str, Number | Claim]], matcher: Matcher) -> Scoreboard:
    numbers = [judge_number(study, item, matcher) for study, item in items if isinstance(item, Number)]
    fitted = {finding.configuration for finding in numbers if finding.fitted and finding.configuration}
    claims = [judge_claim(study, item, matcher, fitted) for study, item in items if isinstance(item, Claim)]
    return Scoreboard(numbers, claims, matcher.publications, matcher.variant)
