"""Newer learners compared with Tables 7.1 and 7.2, and learned teams against each other. These are not verdicts."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from pipeline.analysis import statistics as stats
from pipeline.config.catalog import Catalog
from pipeline.exhibits.soccer import SIDES, play_matches
from pipeline.plan.published_file import load_publication
from pipeline.report.sections import Section
from pipeline.report.tables.formats import Cell, Table
from pipeline.report.tables.results import make_interval_record
from pipeline.schema import factors, formatting, labels
from pipeline.schema.publication import Number
from pipeline.schema.results import Configuration, format_failures
from pipeline.schema.selectors import matches_selector
from pipeline.schema.sweep import Exhibit, Study
from pipeline.studies.wiering.tables import OPPONENT, TEAM_SIZE

PUBLISHED_TEST = {"task.steps": 5000, "task.test_games": 20}  # goal totals are comparable only at this length


def beside_published(section: Section) -> list[Table]:
    """Build, for each published table, the columns that the study has played: the published rows, then the study's.

    Raises:
        ValueError: No configuration has a published team size, opponent and test length.
    """
    numbers = [Number(**fields) for fields in (load_publication(Catalog(), "comparison_2") or {})["numbers"]]
    played = [row for row in section.attempted if matches_selector(PUBLISHED_TEST, row)]
    tables = []
    for cells in factors.group_by((number for number in numbers if number.table), lambda number: number.table).values():
        cells = [cell for cell in cells if any(matches_selector(_get_column_selector(cell), row) for row in played)]
        if cells:
            tables.append(
                _make_comparison_table(
                    cells,
                    [row for row in played if any(matches_selector(_get_column_selector(cell), row) for cell in cells)],
                )
            )
    if not tables:
        raise ValueError("no row has a published team size and opponent, and tests of 20 games of 5,000 steps")
    return tables


def _get_column_selector(cell: Number) -> dict[str, Any]:
    return {name: cell.of[name] for name in (TEAM_SIZE, OPPONENT)}


def _make_comparison_table(cells: Sequence[Number], configurations: Sequence[Configuration]) -> Table:
    columns = factors.group_by(cells, lambda cell: cell.of[OPPONENT])
    best = {opponent: max(cell.amount for cell in column) for opponent, column in columns.items()}
    rows = [
        [
            Cell(labels.format_learner(learner), "published"),
            *(Cell(cell.value.replace("-", "–")) for cell in learner_cells),
        ]
        for learner, learner_cells in factors.group_by(cells, lambda cell: cell.of["learner"]).items()
    ]
    records = []
    for name, variant in _group_variants(configurations, OPPONENT).items():
        by_opponent = {row.setting(OPPONENT): row for row in variant}
        games = next((int(row.time[-1]) for row in variant if row.curves), 0)
        rows.append([Cell(name, note=f"{games:,} games" if games else "")])
        for opponent in columns:
            if opponent not in by_opponent or not by_opponent[opponent].curves:
                rows[-1].append(
                    Cell(
                        formatting.MISSING_VALUE,
                        note=by_opponent[opponent].failure_note if opponent in by_opponent else "",
                    )
                )
                continue
            goals = np.transpose([by_opponent[opponent].curves[side][:, -1] for side in SIDES])
            cell, record = _summarize_goals(goals, by_opponent[opponent].failure_note)
            is_above = not by_opponent[opponent].failures and record["difference"] > best[opponent]
            rows[-1].append(cell._replace(link=by_opponent[opponent].key, detail="ahead" if is_above else ""))
            comparison = {"best_published": best[opponent], "above_published": is_above}
            records.append({"learner": name, "opponent": opponent, "games": games} | record | comparison)
    team_size = cells[0].of[TEAM_SIZE]
    caption = (
        f"The published rows are those of {cells[0].table}, each at its best checkpoint. The others give the last "
        "test, with the 95% interval of its mean score difference, and are ahead where that mean is above all the "
        "published ones. No verdict rests on this table."
    )
    header = ["Learner", *(f"Opponent {opponent:g}" for opponent in columns)]
    title = f"Last scores with {labels.format_setting(TEAM_SIZE, team_size)}"
    return Table(f"last_scores_{team_size}", title, caption, header, rows, records)


def _group_variants(
    configurations: Sequence[Configuration], ignored_setting: str = ""
) -> dict[str, list[Configuration]]:
    """Group the configurations that differ only in `ignored_setting`, by display name."""
    named_groups = []
    for group in factors.group_by_settings(configurations, factors.PAIRING_KEYS):
        settings = ["learner", *(name for name in factors.find_varied_factors(group) if name != ignored_setting)]
        named_groups += [
            (factors.describe_configuration(variant[0], settings), variant)
            for variant in factors.group_by_settings(group, settings)
        ]
    return dict(
        zip(
            factors.deduplicate_names([name for name, _ in named_groups]),
            (group for _, group in named_groups),
            strict=True,
        )
    )


def _summarize_goals(goals: np.ndarray, failure_note: str) -> tuple[Cell, dict[str, Any]]:
    """Return the cell and CSV record for `goals[run, side]`. A `failure_note` replaces the interval."""
    means, differences = goals.mean(axis=0).tolist(), goals[:, 0] - goals[:, 1]
    mean_interval = stats.compute_mean_interval(differences)
    interval = mean_interval.without_bounds() if failure_note else mean_interval
    cell = Cell(formatting.format_score(*means), note=failure_note or formatting.format_range(*interval[1:]))
    record = {"runs": len(goals), "wins": int((differences > 0).sum()), **dict(zip(SIDES, means, strict=True))}
    return cell, record | make_interval_record("difference", interval) | {"note": failure_note}


def matches(study: Study, runs: int = 20) -> Iterator[Exhibit]:
    """Yield a "match" exhibit per pair of configurations with one team size, pairing their first `runs` runs."""
    teams = [row for row in study.configurations if row.runs and not row.remark]
    for league in factors.group_by_settings(teams, [TEAM_SIZE]):
        for home, away in combinations(league, 2):
            goals = list(play_matches(home, away, runs))
            yield {"kind": "match", "configuration": home.id, "away": away.id, "goals": goals}


def cross_table(section: Section) -> list[Table]:
    """Build a table of the `matches` for each team size."""
    goals = {(match["configuration"], match["away"]): np.array(match["goals"]) for match in section.shown("match")}
    goals |= {(away, home): scores[:, ::-1] for (home, away), scores in goals.items()}
    playing = [row for row in section.attempted if not row.runs or any(row.id in pair for pair in goals)]
    tables = []
    for league in factors.group_by_settings(playing, [TEAM_SIZE]):
        teams = {name: team for name, (team, *_) in _group_variants(league).items()}
        rows, records = [], []
        for name, team in teams.items():
            rows.append([Cell(name, link=team.key, note=team.failure_note)])
            for opponent_name, opponent in teams.items():
                if (team.id, opponent.id) in goals:
                    cell, record = _summarize_goals(goals[team.id, opponent.id], format_failures([team, opponent]))
                    records.append({"team": name, "against": opponent_name} | record)
                else:
                    cell = Cell(formatting.MISSING_VALUE)
                rows[-1].append(cell)
        team_size = league[0].setting(TEAM_SIZE)
        caption = (
            "Each row's score against each column in a test phase, averaged over pairs of runs, with the 95% interval "
            "of the difference. The teams are the last of their runs."
        )
        title = f"Learned teams against each other, with {labels.format_setting(TEAM_SIZE, team_size)}"
        tables.append(Table(f"cross_table_{team_size}", title, caption, ["Team", *teams], rows, records))
    return tables
