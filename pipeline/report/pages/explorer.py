"""The data for the page's dialog: each configuration's runs, and the evidence for each part of a claim."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from pipeline.analysis import results
from pipeline.analysis import statistics as stats
from pipeline.analysis.verdicts import decision_rules
from pipeline.analysis.verdicts.claims import ClaimFinding, Part, Side
from pipeline.analysis.verdicts.numbers import NumberFinding
from pipeline.analysis.verdicts.scoreboard import Scoreboard
from pipeline.report.palette import Palette
from pipeline.schema import formatting, labels
from pipeline.schema.factors import group_by
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Sweep

SIDE_COLOURS = ("#0072B2", "#D55E00")
MAX_RUNS_PER_PAGE = 8_000  # runs account for most of the page's size
MIN_DRAWN_RUNS, MAX_DRAWN_RUNS = 20, 100  # per configuration; more would overlap

View = dict[str, Any]  # see explorer.js


def build_views(sweep: Sweep, scoreboard: Scoreboard, palette: Palette) -> dict[str, View]:
    """Return the dialog's views, by the URL fragment that opens each."""
    numbers = group_by(
        (number for board in scoreboard.boards for number in board.numbers), lambda number: number.configuration
    )
    titles = {study.name: study.title for study in sweep.studies}
    max_runs = min(max(MAX_RUNS_PER_PAGE // max(1, len(sweep.configurations)), MIN_DRAWN_RUNS), MAX_DRAWN_RUNS)
    return {
        configuration.key: _build_configuration_view(
            configuration, titles.get(configuration.study, ""), numbers.get(configuration, []), palette, max_runs
        )
        for configuration in sweep.configurations
    } | {
        make_part_key(claim, index): _build_part_view(claim, part)
        for board in scoreboard.boards
        for claim in board.claims
        for index, part in enumerate(claim.parts)
        if has_evidence(part)
    }


def make_part_key(claim: ClaimFinding, index: int) -> str:
    """Return the URL fragment of the part of a claim at `index`."""
    return f"{claim.key}/{index + 1}"


def has_evidence(part: Part) -> bool:
    """Return whether all values that a part of a claim compares were measured."""
    return not any(map(decision_rules.check_measured, part.readings))


def _build_configuration_view(
    configuration: Configuration, study: str, numbers: Sequence[NumberFinding], palette: Palette, max_runs: int
) -> View:
    not_run_count = len(configuration.missing) - configuration.failures
    runs = f"{len(configuration.runs)} runs" + (f", {not_run_count} not run" if not_run_count else "")
    runs += f"; the mean is of all, and the first {max_runs} are drawn" if len(configuration.runs) > max_runs else ""
    return {
        "title": formatting.append_note(configuration.name, configuration.failure_note),
        "about": f"{study} · {runs} · {'older ' if configuration.outdated else ''}code {configuration.code_version}",
        "findings": list(map(_describe_number, numbers)),
        "plots": [
            _build_runs_plot(configuration, name, numbers, palette, max_runs)
            for name in configuration.curves
            if _is_plotted(configuration, name)
        ],
        "settings": [[name, labels.format_value(value)] for name, value in configuration.settings.items()],
        "command": configuration.format_command(configuration.seeds) if configuration.seeds else configuration.command,
        "mlflow": configuration.links.get(configuration.id),
        "missing": configuration.missing,
        "seeds": [run.seed for run in configuration.runs],
        "result": results.format_result_title(configuration) if configuration.curves else "",
        "results": [formatting.format_number(value) for value in results.get_run_results(configuration)]
        if configuration.curves
        else [],
        "commands": _split_common_prefix([configuration.format_command([run.seed]) for run in configuration.runs]),
        "links": _split_common_prefix([configuration.links.get(run.id, "") for run in configuration.runs]),
    }


def _is_plotted(configuration: Configuration, measure: str) -> bool:
    return measure == configuration.measure or not configuration.get_measure(measure).coarse


def _describe_number(number: NumberFinding) -> list[str]:
    """Return a number's verdict, the qualified verdict, and the facts behind it."""
    facts = [f"{number.item.text}: published {number.published}, ours {number.ours}."]
    if span := formatting.format_range(*number.studies[1:]):
        facts.append(
            f"Studies of the source's size would give {'a difference of ' if number.item.is_score else ''}{span}."
        )
    return [
        number.verdict,
        number.qualified_verdict,
        " ".join([*facts, number.remark, _format_sentence(number.reason)]),
    ]


def _format_sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:]}."


def _build_plot(configuration: Configuration, measure: str, lines: list[View], levels: list[tuple[str, float]]) -> View:
    definition, axis = configuration.get_measure(measure), configuration.get_measure(configuration.axis).title
    return {"title": definition.title, "log": definition.logarithmic, "axis": axis, "lines": lines, "levels": levels}


def _build_runs_plot(
    configuration: Configuration, measure: str, numbers: Sequence[NumberFinding], palette: Palette, max_runs: int
) -> View:
    runs = stats.downsample(configuration.curves[measure])
    band = results.compute_band(configuration, measure)
    line: View = {"colour": palette[configuration.learner].colour, "time": _list_times(configuration)}
    line |= {"runs": _round_for_json(runs[:max_runs]), "band": _round_for_json(band, 4)}
    levels = [(f"published: {number.published}", number.item.amount) for number in numbers if number.measure == measure]
    return _build_plot(configuration, measure, [line], levels) | {"note": results.format_note(configuration, measure)}


def _build_part_view(claim: ClaimFinding, part: Part) -> View:
    subject_value, reference_value = (
        formatting.format_number(side.estimate.value) for side in (part.subject, part.reference)
    )
    facts = [
        f"Asserted of {part.subject.name}: {part.statement}.",
        f"We find {subject_value} against {reference_value},",
        f"a difference of {formatting.format_interval(part.difference, signed=True)}.",
        _format_sentence(part.reason),
    ]
    lines = [
        line
        for pair in zip((part.subject, part.reference), SIDE_COLOURS, strict=True)
        for line in _build_mean_lines(*pair)
    ]
    levels = [] if part.reference.readings else [(part.reference.name, part.reference.estimate.value)]
    return {
        "title": claim.item.text,
        "about": "The evidence for one part of this claim",
        "findings": [[part.verdict, ", ".join(filter(None, [part.verdict, claim.conditions])), " ".join(facts)]],
        "plots": [_build_plot(part.subject.configurations[0], part.readings[0].measure, lines, levels)],
        "sides": [
            [colour, [configuration.key for configuration in side.configurations]]
            for side, colour in zip((part.subject, part.reference), SIDE_COLOURS, strict=True)
            if side.readings and (side is part.subject or side.configurations != part.subject.configurations)
        ],
    }


def _build_mean_lines(side: Side, colour: str) -> list[View]:
    """Return one mean curve per set of a side's configurations that share their checkpoints, with the judged span."""
    lines = []
    for group in group_by(side.configurations, lambda configuration: configuration.time.tobytes()).values():
        (_, measure, at), first = side.readings[0], group[0]
        bands = np.array([results.compute_band(configuration, measure) for configuration in group])
        mean = bands[:, 0].mean(0)
        below, above = np.sqrt(((bands[:, 1:] - bands[:, :1]) ** 2).sum(0)) / len(group)  # they are independent
        judged_times = first.time[stats.select_checkpoints(first.time, at)]
        band = _round_for_json(np.array([mean, mean - below, mean + above]), 4)
        span = None if len(judged_times) == len(first.time) else judged_times[[0, -1]].tolist()
        lines.append({"colour": colour, "time": _list_times(first), "runs": [], "band": band, "span": span})
    return lines


def _list_times(configuration: Configuration) -> list[Any]:
    return _round_for_json(stats.downsample(configuration.time), 7)


def _round_for_json(values: np.ndarray, digits: int = 3) -> list[Any]:
    """Round to `digits` significant digits of the largest value, which keeps the page small. Non-finite is None."""
    max_magnitude = np.abs(values[np.isfinite(values)]).max(initial=0)
    decimals = digits - 1 - int(np.floor(np.log10(max_magnitude))) if max_magnitude else 0
    rounded, is_finite = values.round(max(0, decimals)), np.isfinite(values)
    is_integral = (rounded[is_finite] % 1 == 0).all() and max_magnitude < 2**53  # then JSON needs no ".0"
    converted = np.where(is_finite, rounded, 0).astype(int) if is_integral else rounded
    return np.where(is_finite, converted.astype(object), np.array(None)).tolist()


def _split_common_prefix(texts: list[str]) -> list[Any]:
    """Return [common prefix, the remainder of each text]."""
    pairs = zip(min(texts, default=""), max(texts, default=""), strict=False)
    prefix = "".join(character for character, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    return [prefix, [text[len(prefix) :] for text in texts]]
