"""The start of a report: each source's main findings, the warnings, and the glossary."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pipeline.analysis.verdicts.claims import ClaimFinding
from pipeline.analysis.verdicts.decision_rules import Verdict
from pipeline.analysis.verdicts.findings import Finding
from pipeline.analysis.verdicts.matching import find_relevant_overrides
from pipeline.analysis.verdicts.numbers import NumberFinding
from pipeline.analysis.verdicts.scoreboard import Scoreboard, count_verdicts
from pipeline.schema import labels
from pipeline.schema.factors import group_by
from pipeline.schema.results import NOT_RUN, Configuration
from pipeline.schema.sweep import Sweep

MAX_UNMARKED_FINDINGS = 6  # if a source marks no finding as main and has no more than this, all are listed

OUTCOME_LABELS = {
    Verdict.INCONSISTENT: "Not reproduced",
    Verdict.INCONCLUSIVE: "Undecided",
    Verdict.CONSISTENT: "Reproduced",
}
MARK_DEFINITIONS = {
    "fit": "The published result guided our reading of what its source leaves open, so agreement confirms nothing.",
    "guided": "The published result guided our reading of what its source leaves open, and still is not borne out.",
    "provisional": "It rests on too few runs to be firm.",
    "untrained": "The best checkpoint is the test before any training.",
    "older code": "The code has changed since these runs were made.",
}
MARK_SUMMARIES = {
    "fit": "a fit: the published results guided our choices",
    "guided": "though the published results guided our choices",
    "provisional": "provisional: few runs",
}


class SourceOverview(NamedTuple):
    """The main findings of one source or variant, with sentences that count all its verdicts."""

    heading: str
    main: list[NumberFinding | ClaimFinding]  # inconsistent findings first
    sentences: list[str]
    caveat: str


def build_overviews(scoreboard: Scoreboard, sweep: Sweep) -> list[SourceOverview]:
    """Return an overview for each source that has verdicts, followed by one for each of its variants."""
    by_source: dict[str, list[SourceOverview]] = {}
    for board in scoreboard.boards:
        judged = [finding for finding in board.findings if finding.verdict != Verdict.NONE]
        for name, findings in group_by(
            judged, lambda finding: scoreboard.publications[finding.study].source.name
        ).items():
            by_source.setdefault(name, []).append(_build_overview(board, findings, sweep))
    return [overview for group in by_source.values() for overview in group]


def _build_overview(board: Scoreboard, findings: list[NumberFinding | ClaimFinding], sweep: Sweep) -> SourceOverview:
    main = [finding for finding in findings if finding.item.main] or (
        findings if len(findings) <= MAX_UNMARKED_FINDINGS else []
    )
    main = sorted(main, key=lambda finding: list(OUTCOME_LABELS).index(finding.verdict))
    sentences = [
        _summarize_verdicts(kind, group) for kind, group in group_by(findings, lambda finding: finding.kind).items()
    ]
    cells = [finding for finding in findings if isinstance(finding, NumberFinding) and finding.item.table]
    sentences = [_summarize_cells(cells, sweep), *sentences] if cells else sentences
    source = board.publications[findings[0].study].source
    if board.variant:
        heading = f"A departure from {source.name}: {board.describe_variant(sweep.configurations)}"
        return SourceOverview(
            heading, main, sentences, f"{board.variant.note} These verdicts are counted apart.".strip()
        )
    return SourceOverview(source.citation or source.name, main, sentences, source.caveat)


def format_qualifiers(finding: Finding) -> str:
    """Return a verdict's reason, marks and conditions in parentheses, spelled out, or "" if it has none."""
    marks = [MARK_SUMMARIES.get(mark, mark) for mark in finding.marks]
    phrases = "; ".join(filter(None, [finding.reason, *marks, finding.conditions]))
    return phrases and f"({phrases})"


def _format_consistent_count(findings: Sequence[Finding]) -> str:
    return f"{count_verdicts(findings)[Verdict.CONSISTENT]} of {len(findings)}"


def _summarize_verdicts(kind: str, findings: Sequence[Finding]) -> str:
    counts = [f"{count} {verdict}" for verdict, count in count_verdicts(findings).items() if count]
    if fits := sum("fit" in finding.marks for finding in findings):
        counts[0] += f" ({fits} as a fit)"
    return f"Of {len(findings)} {kind}{'s' if len(findings) > 1 else ''}: {', '.join(counts)}."


def _summarize_cells(cells: Sequence[NumberFinding], sweep: Sweep) -> str:
    tables = " and ".join(dict.fromkeys(cell.item.table for cell in cells))
    rows = group_by(cells, lambda cell: labels.format_learner(cell.configurations[0].learner, sweep.configurations))
    by_learner = ", ".join(f"{learner} {_format_consistent_count(row)}" for learner, row in rows.items())
    return f"In {tables}, {_format_consistent_count(cells)} cells are consistent" + (
        f": {by_learner}." if len(rows) > 1 else "."
    )


def build_glossary(scoreboard: Scoreboard) -> dict[str, str]:
    """Return the definitions of the sources' terms, and of the marks that this report uses."""
    terms = {
        term: text
        for publication in scoreboard.publications.values()
        for term, text in publication.source.glossary.items()
    }
    used_marks = {mark for board in scoreboard.boards for finding in board.findings for mark in finding.marks}
    return terms | {mark: text for mark, text in MARK_DEFINITIONS.items() if mark in used_marks}


def collect_warnings(sweep: Sweep) -> dict[str, str]:
    """Return the warnings that apply to the whole report, by heading."""
    warnings = {}
    if not sweep.is_evidence:
        warnings["Not evidence"] = "This scale is too small to support a verdict. It shows only that everything runs."
    if overrides := find_relevant_overrides(sweep, sweep.configurations):
        warnings["Overrides"] = f"These results were reached with {' '.join(overrides)}."
    conditions: list[tuple[str, str, Callable[[Configuration], object]]] = [
        ("Older code", "The code has changed since some runs were made,", lambda row: row.outdated),
        ("Incomplete", "Runs are missing or failed", lambda row: row.unfinished_seeds),
        ("Divergence", "Runs diverged, and are counted beside their configurations,", lambda row: row.diverged_seeds),
    ]
    for heading, text, applies in conditions:
        if titles := [study.title for study in sweep.studies if any(map(applies, study.configurations))]:
            warnings[heading] = f"{text} in: {'; '.join(titles)}."
    return warnings


def describe_missing_runs(configurations: Sequence[Configuration]) -> list[str]:
    """Return messages on a study's runs that are missing, failed or made by older code."""
    lines = []
    if not_run_count := sum(
        reason == NOT_RUN for configuration in configurations for reason in configuration.missing.values()
    ):
        planned_count = sum(len(configuration.runs) + len(configuration.missing) for configuration in configurations)
        lines.append(f"{not_run_count} of {planned_count} runs have not been run.")
    for configuration in configurations:
        failed = [seed for seed, reason in configuration.missing.items() if reason != NOT_RUN]
        for reason, seeds in group_by(failed, configuration.missing.__getitem__).items():
            subject = f"{'seeds' if len(seeds) > 1 else 'seed'} {labels.truncate_text(', '.join(map(str, seeds)), 60)}"
            prefix = "" if seeds[0] in configuration.diverged_seeds else "failed: "  # a divergence names itself
            message = labels.truncate_text(reason.strip().rpartition("\n")[2], 300)
            lines.append(f"{configuration.name}: {subject} {prefix}{message}")
    if outdated := [configuration.name for configuration in configurations if configuration.outdated]:
        subject = "All these runs" if len(outdated) == len(configurations) else f"The runs of {'; '.join(outdated)}"
        lines.append(f"{subject} are of older code. `rlfa reproduce` runs them again.")
    return lines
