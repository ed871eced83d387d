"""Tables 7.1 and 7.2, and how the learners rank in them."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from pipeline.analysis import results
from pipeline.analysis.verdicts.decision_rules import Verdict
from pipeline.analysis.verdicts.numbers import NumberFinding
from pipeline.report.sections import Section
from pipeline.report.tables.formats import Cell, Table
from pipeline.report.tables.published import make_cell_record, make_judged_cell
from pipeline.report.tables.results import list_untrained_captions, make_best_cell
from pipeline.schema import factors, formatting, labels
from pipeline.schema.results import Configuration

TEAM_SIZE, OPPONENT = "task.team_size", "task.opponent"
SCRIPT_COLUMNS = ("opponent", "runs", "goals_for", "goals_against")
VARIANTS_CAPTION = "A row that departs from the thesis is judged against the row it stands in for, and counted apart."
SCRIPTS_CAPTION = (
    "The scripted rows learn nothing and are not judged: they show what a score means. Kick-and-run shoots if it owns "
    "the ball and otherwise goes forward. It is not in the thesis, and was written after seeing the published scores."
)


def list_published_cells(section: Section) -> list[NumberFinding]:
    """Return the published numbers that are cells of a table."""
    return [number for number in section.numbers if number.item.table]


def best_scores(section: Section, table: str) -> Table | None:
    """Build the published table titled `table`, plus a row for each other learner or variant with that team size."""
    if not (cells := [cell for cell in section.numbers if cell.item.table == table]):
        return None
    team_size = cells[0].item.of[TEAM_SIZE]
    opponents = list(dict.fromkeys(cell.item.of[OPPONENT] for cell in cells))
    rows, records = [], []
    variant_cells = [cell for cell in section.variant_numbers if cell.item.table == table]
    for group, is_variant in ((cells, False), (variant_cells, True)):
        for name, row in factors.group_by(group, lambda cell: cell.item.of["learner"]).items():
            learner = labels.format_learner(name, section.study.configurations)
            rows.append(
                [Cell(learner, note="departs from the thesis" if is_variant else ""), *map(make_judged_cell, row)]
            )
            records += [
                _make_record(learner, cell.item.of[OPPONENT], cell.configuration)
                | make_cell_record(cell)
                | {"variant": is_variant}
                for cell in row
            ]
    teams = [
        team for team in section.configurations if team.get_measure().sides and team.setting(TEAM_SIZE) == team_size
    ]
    judged = [cell.configuration for cell in (*cells, *variant_cells)]
    for pairing_group in factors.group_by_settings(teams, factors.PAIRING_KEYS):
        settings = ["learner", *(name for name in factors.find_varied_factors(pairing_group) if name != OPPONENT)]
        others = [team for team in pairing_group if team.setting(OPPONENT) in opponents and team not in judged]
        for variant in factors.group_by_settings(others, settings):
            name, by_opponent = (
                factors.describe_configuration(variant[0], settings),
                {team.setting(OPPONENT): team for team in variant},
            )
            rows.append([Cell(name), *(make_score_cell(by_opponent.get(opponent)) for opponent in opponents)])
            records += [_make_record(name, opponent, by_opponent.get(opponent)) for opponent in opponents]
    scripts = [script for script in section.shown("script") if script["team_size"] == team_size]
    for learner, matches in factors.group_by(scripts, lambda script: labels.format_learner(script["learner"])).items():
        name = f"{learner} (scripted)"
        played = {match["opponent"]: match for match in matches if match["opponent"] in opponents}
        scores = {
            key: formatting.format_score(match["goals_for"], match["goals_against"]) for key, match in played.items()
        }
        rows.append([Cell(name), *(Cell(scores.get(opponent, formatting.MISSING_VALUE)) for opponent in opponents)])
        records += [{"learner": name} | {key: match[key] for key in SCRIPT_COLUMNS} for match in played.values()]
    captions = [
        f"Best average scores with {labels.format_setting(TEAM_SIZE, team_size)}, against opponents with each share of "
        "random actions. The published score is in brackets. The range holds 95% of the score differences of studies "
        "of 20 runs that are drawn from ours.",
        *list_untrained_captions(rows),
        *([VARIANTS_CAPTION] if variant_cells else []),
        *([SCRIPTS_CAPTION] if scripts else []),
    ]
    if any(cell.configuration and cell.verdict == Verdict.NONE for cell in cells):
        captions.append("Some of these runs do not count as a test of the thesis: see the published numbers.")
    header = ["Learner", *(f"Opponent {opponent:g}" for opponent in opponents)]
    return Table("", table, " ".join(captions), header, rows, records, is_featured=True)


def make_score_cell(configuration: Configuration | None) -> Cell:
    """Return a cell with a configuration's best score, or a dash if there is no configuration."""
    if not configuration:
        return Cell(formatting.MISSING_VALUE)
    cell = make_best_cell(configuration)
    return cell._replace(link=configuration.key, note="; ".join(filter(None, [cell.note, configuration.failure_note])))


def _make_record(learner: str, opponent: float, configuration: Configuration | None) -> dict[str, Any]:
    record = {"learner": learner, "opponent": opponent, "runs": len(configuration.runs) if configuration else 0}
    if configuration:
        best = results.get_best_score(configuration)
        record |= {"goals_for": best.scored, "goals_against": best.conceded}
        record["untrained"] = results.is_untrained(configuration)
    return record


def ranking(section: Section) -> Table | None:
    """Build the table of the learners' order in each column that has all its verdicts."""
    columns = factors.group_by(
        list_published_cells(section),
        lambda cell: labels.format_settings({key: cell.item.of[key] for key in (TEAM_SIZE, OPPONENT)}),
    )
    rows, records = [], []
    for title, cells in columns.items():
        if any(cell.verdict == Verdict.NONE for cell in cells):
            continue
        published, measured = [cell.item.amount for cell in cells], [cell.studies.value for cell in cells]
        same_order = [  # of each pair that the thesis does not tie
            (published[first] - published[second]) * (measured[first] - measured[second]) > 0
            for first, second in combinations(range(len(cells)), 2)
            if published[first] != published[second]
        ]
        same_winners = int((np.sign(published) == np.sign(measured)).sum())
        learners = [labels.format_learner(cell.item.of["learner"]) for cell in cells]
        annotated_learners = [
            f"{name} (untrained)" if cell.is_untrained else name for name, cell in zip(learners, cells, strict=True)
        ]
        orders = {
            "column": title,
            "published": _format_order(learners, published),
            "ours": _format_order(annotated_learners, measured),
        }
        agreement = f"{sum(same_order)} of {len(same_order)}", f"{same_winners} of {len(cells)}"
        rows.append([Cell(text) for text in (*orders.values(), *agreement)])
        counts = {"same_pairs": sum(same_order), "pairs": len(same_order), "same_winners": same_winners}
        records.append(orders | counts | {"cells": len(cells)})
    caption = (
        "By best score difference, in each column of Tables 7.1 and 7.2. The last column says only whether the same "
        "side scores more, not whether the scores agree."
    )
    header = ["Column", "Published order", "Our order", "Pairs in the same order", "Same side ahead"]
    return Table("ranking", "The ranking of the learners", caption, header, rows, records) if rows else None


def _format_order(learners: Sequence[str], values: Sequence[float]) -> str:
    ranked = sorted(zip(values, learners, strict=True), key=lambda pair: -pair[0])
    signs = [" = " if first[0] == second[0] else " > " for first, second in pairwise(ranked)]
    return "".join(name + sign for (_, name), sign in zip(ranked, [*signs, ""], strict=True))
