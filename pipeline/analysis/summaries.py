"""The summary statistics and the verdict of each configuration, for experiment tracking."""

import math

from pipeline.analysis import results
from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.schema.publication import CheckpointSelection
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Sweep

SUMMARY_CHECKPOINTS: dict[str, CheckpointSelection] = {
    "best": "best",
    "held_out": "best",
    "last": "last",
    "late": "late",
    "whole": "whole",
}


def summarize_configuration(configuration: Configuration) -> dict[str, float]:
    """Return the means of the main measure, by the keys of `SUMMARY_CHECKPOINTS`.

    "best" and "held_out" are NaN unless the measure lists the summary "best". A mean that omits runs or values is NaN
    too, so that it is not ranked among the others.
    """
    if not configuration.curves or configuration.failures:
        return dict.fromkeys(SUMMARY_CHECKPOINTS, math.nan)
    means = results.summarize_measure(configuration, configuration.measure)
    for name, at in SUMMARY_CHECKPOINTS.items():
        is_reported = at != "best" or at in configuration.get_measure().summaries
        if not is_reported or results.find_missing_values(configuration, configuration.measure, at).any():
            means[name] = math.nan
    return {name: means.get(name, math.nan) for name in SUMMARY_CHECKPOINTS}


def summarize_sweep(sweep: Sweep) -> dict[str, dict[str, float | str]]:
    """Return `summarize_configuration` of each configuration, by its key.

    If its main measure is published, the summary also has "published" (as printed), "published_value" and "verdict".
    """
    summaries: dict[str, dict[str, float | str]] = {
        configuration.key: {**summarize_configuration(configuration)} for configuration in sweep.configurations
    }
    for scoreboard in judge_sweep(sweep, include_claims=False).boards:
        for number in reversed(scoreboard.numbers):  # so that a configuration's first number takes precedence
            if number.configuration and number.measure == number.configuration.measure:
                verdict = ", ".join(
                    filter(None, [number.qualified_verdict, scoreboard.describe_variant(sweep.configurations)])
                )
                summary = summaries[number.configuration.key]
                summary.update(published=number.published, published_value=number.item.amount, verdict=verdict)
    return summaries
