"""Tables that compare our results with published numbers and claims."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pipeline.analysis import results
from pipeline.analysis.verdicts.claims import ClaimFinding
from pipeline.analysis.verdicts.decision_rules import Verdict
from pipeline.analysis.verdicts.findings import Finding
from pipeline.analysis.verdicts.numbers import NumberFinding
from pipeline.analysis.verdicts.scoreboard import Scoreboard
from pipeline.report.tables.formats import Cell, Table
from pipeline.report.tables.results import make_interval_record
from pipeline.schema import formatting
from pipeline.schema.results import Configuration

VERDICT_COLUMNS = [
    *("study", "item", "kind", "verdict", "overrides", "provisional", "fitted", "reason", "text", "source", "runs"),
    *("published", "ours", "measure", "published_value", "value", "value_low", "value_high", "difference"),
    *("last", "held_out_best", "same_winner", "untrained", "outdated", "main", "note", "runs_to_settle"),
]


def make_judged_cell(finding: NumberFinding) -> Cell:
    """Return a cell of a published table: our value, the published value, the interval and the verdict."""
    is_judged = finding.verdict != Verdict.NONE
    notes = [
        formatting.format_range(*finding.studies[1:]),
        finding.qualified_verdict if is_judged else ", ".join(finding.marks),
    ]
    notes += [finding.configuration.failure_note] if finding.configuration else []
    notes += ["ours outside (more runs)"] if finding.remark else []
    link = finding.configuration.key if finding.configuration else ""
    return Cell(finding.ours, finding.published, link, finding.verdict, "; ".join(filter(None, notes)))


def make_cell_record(finding: NumberFinding) -> dict[str, Any]:
    """Return the CSV columns for the published value, the interval and the verdict of a cell."""
    return (
        {"published": finding.published if finding.item.is_score else finding.item.amount}
        | make_interval_record("value", finding.studies)
        | {"verdict": finding.verdict.value, "overrides": " ".join(finding.overrides)}
        | {"untrained": finding.is_untrained}
    )


def make_verdict_records(
    scoreboard: Scoreboard, findings: Sequence[NumberFinding | ClaimFinding]
) -> list[dict[str, Any]]:
    """Return one CSV record per finding, with keys from `VERDICT_COLUMNS`."""
    return [
        {"study": finding.study, "item": finding.item.id, "kind": finding.kind, "verdict": finding.verdict.value}
        | {"overrides": " ".join(finding.overrides), "provisional": finding.provisional, "fitted": finding.fitted}
        | {
            "reason": finding.reason,
            "text": finding.item.text,
            "source": scoreboard.citation(finding.study, finding.item),
        }
        | {"runs": finding.runs}
        | (_make_number_record(finding) if isinstance(finding, NumberFinding) else _make_claim_record(finding))
        | {
            "outdated": any(configuration.outdated for configuration in finding.configurations),
            "main": finding.item.main,
        }
        | {
            "note": " ".join(filter(None, [finding.item.note, finding.remark])),
            "runs_to_settle": finding.runs_to_settle,
        }
        for finding in findings
    ]


def _make_verdict_cell(finding: Finding) -> Cell:
    details = [*finding.marks, finding.conditions, finding.reason, finding.outlook]
    return Cell(finding.verdict, "; ".join(filter(None, details)))


def _make_number_record(finding: NumberFinding) -> dict[str, Any]:
    number, configuration, value = finding.item, finding.configuration, finding.studies.value
    record = make_cell_record(finding) | {"measure": finding.measure, "published_value": number.amount}
    if configuration:
        record |= {"ours": finding.ours if number.is_score else value, "difference": value - number.amount}
    if configuration and finding.at == "best" and finding.measure in configuration.curves:
        summary = results.summarize_measure(configuration, finding.measure)
        record |= {"last": summary["last"], "held_out_best": summary.get("held_out")}
    if number.table and number.is_score and finding.verdict != Verdict.NONE:
        record["same_winner"] = (number.amount > 0, number.amount < 0) == (value > 0, value < 0)
    return record


def _make_claim_record(finding: ClaimFinding) -> dict[str, Any]:
    """Return the measure and interval of the first part that decides a claim. tables/claim_parts.csv has all parts."""
    part = finding.deciding_part
    return {"measure": f"{part.subject.name}: {part.statement}"} | make_interval_record("value", part.difference)


def make_verdict_tables(scoreboard: Scoreboard, configurations: Sequence[Configuration]) -> list[Table]:
    """Return the non-empty tables of claims, numbers and claim parts. Those of a variant are named after it."""
    tables = (make_table(scoreboard) for make_table in (make_claims_table, make_numbers_table, make_parts_table))
    qualifier = scoreboard.describe_variant(configurations)
    return [
        replace(table, name=table.name + scoreboard.suffix, title=": ".join(filter(None, [table.title, qualifier])))
        for table in tables
        if table.rows
    ]


def make_numbers_table(scoreboard: Scoreboard) -> Table:
    """Build the table with one row per published number."""
    rows = [
        [
            Cell(finding.item.text, scoreboard.citation(finding.study, finding.item), note=finding.remark),
            Cell(finding.published),
            Cell(finding.ours),
            Cell(formatting.format_range(finding.studies.low, finding.studies.high)),
            Cell(formatting.format_number(finding.studies.value - finding.item.amount, signed=True)),
            Cell(str(finding.runs)),
            _make_verdict_cell(finding),
        ]
        for finding in scoreboard.numbers
    ]
    caption = (
        "The interval holds 95% of the studies of the source's size that are drawn from our runs. "
        "The gap is ours less the published value."
    )
    if any(finding.item.is_score for finding in scoreboard.numbers):
        caption += " For a score, both are of the difference between its two sides."
    header = ["Number", "Published", "Ours", "Interval", "Gap", "Runs", "Verdict"]
    records = make_verdict_records(scoreboard, scoreboard.numbers)
    return Table("published_numbers", "Published numbers", caption, header, rows, records)


def make_claims_table(scoreboard: Scoreboard) -> Table:
    """Build the table with one row per published claim."""
    rows = [
        [
            Cell(finding.item.text, finding.remark),
            Cell(scoreboard.citation(finding.study, finding.item)),
            Cell(
                f"{sum(part.verdict == Verdict.CONSISTENT for part in finding.parts)} of {len(finding.parts)}"
                if finding.verdict != Verdict.NONE
                else formatting.MISSING_VALUE
            ),
            Cell(str(finding.runs)),
            _make_verdict_cell(finding),
        ]
        for finding in scoreboard.claims
    ]
    caption = "A claim holds if all its parts do, and falls if one does."
    header = ["Claim", "Source", "Parts that hold", "Runs", "Verdict"]
    records = make_verdict_records(scoreboard, scoreboard.claims)
    return Table("published_claims", "Published claims", caption, header, rows, records)


def make_parts_table(scoreboard: Scoreboard) -> Table:
    """Build the table with one row per part of each claim."""
    parts = [(claim, part) for claim in scoreboard.claims for part in claim.parts]
    rows = [
        [
            Cell(claim.item.text),
            Cell(f"{part.subject.name}: {part.statement}"),
            Cell(formatting.format_interval(part.difference)),
            Cell(part.verdict, "; ".join(filter(None, [claim.conditions, part.reason]))),
        ]
        for claim, part in parts
    ]
    records = [
        {"study": claim.study, "item": claim.item.id, "subject": part.subject.name, "statement": part.statement}
        | {"value": part.subject.estimate.value, "reference": part.reference.estimate.value}
        | make_interval_record("difference", part.difference)
        | {"asserted_low": float(part.asserted[0]), "asserted_high": float(part.asserted[1])}
        | {"verdict": part.verdict.value, "overrides": " ".join(claim.overrides), "reason": part.reason}
        for claim, part in parts
    ]
    caption = "Each difference that a claim asserts, with its 95% interval."
    header = ["Claim", "Part", "Difference", "Verdict"]
    return Table("claim_parts", "The parts of each claim", caption, header, rows, records)
