"""The Markdown descriptions of MLflow experiments and runs."""

import re
import textwrap
from collections.abc import Sequence

import numpy as np

from pipeline.schema import labels
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Study, Sweep
from pipeline.track import views
from rlfa.interface import Arrays

POLICY_FILE = "policy.npz"
MAX_LISTED_VALUES = 12
BEST_METRIC_DESCRIPTION = (
    "`best` is the best of the mean curve; `held_out` scores each half of the seeds where the other half was best."
)
REPORTS_DESCRIPTION = "A run for each report. Open one, then `index.html` among its artifacts."


def describe_study(study: Study, experiment_id: str) -> str:
    """Describe the experiment of `study`: links to its views, its measures and its varied settings."""
    configurations = study.configurations
    representatives = {
        (configuration.axis, configuration.measure): configuration
        for configuration in configurations
        if configuration.measure
    }.values()
    return _join_paragraphs(
        # MLflow shows only the first line until the description is expanded.
        f"{_escape_markdown(study.title)}: "
        f"see [the ranking]({views.format_view_fragment(experiment_id, views.RANKED)}), "
        f"[also quick and outdated runs]({views.format_view_fragment(experiment_id, views.ALL_MEANS)}), "
        f"or [single seeds]({views.format_view_fragment(experiment_id, views.SEEDS)}).",
        _escape_markdown(study.description),
        *map(_describe_measure, representatives),
        "`last` is the last checkpoint, `late_mean` the mean of about the last fifth, and `overall_mean` that of all."
        + (
            f" {BEST_METRIC_DESCRIPTION}"
            if any("best" in configuration.get_measure().summaries for configuration in representatives)
            else ""
        ),
        "\n".join(
            f"- {_describe_setting(name, configurations)}" for name in views.list_varied_settings(configurations)
        ),
    )


def describe_mean(configuration: Configuration, experiment_id: str) -> str:
    """Describe a mean run. The text has no numbers, so it stays valid as seeds are added."""
    return _join_paragraphs(
        f"The mean of its seeds. [Compare them]({views.format_seeds_fragment(experiment_id, configuration)}), "
        "or open one under Child runs.",
        _describe_measure(configuration),
    )


def describe_seed(configuration: Configuration, row: int, policy: Arrays) -> str:
    """Describe the run `configuration.runs[row]`: its result, how to replay it, and the arrays of its `policy`."""
    run = configuration.runs[row]
    result = ""
    if configuration.measure:
        values = configuration.curves[configuration.measure][
            row, np.isin(configuration.time, run.curve[configuration.axis])
        ]
        change = f"went from {values[0]:.4g} to {values[-1]:.4g}" if len(values) > 1 else f"was {values.sum():.4g}"
        result = f"Its {_escape_markdown(configuration.get_measure().title)} {change}."
    arrays = ", ".join(
        f"{_escape_markdown(name)} {'×'.join(map(str, array.shape))}".strip() for name, array in policy.items()
    )
    texts = [
        str(text) for array in policy.values() if array.dtype.kind == "U" for text in array.flat[:MAX_LISTED_VALUES]
    ]
    return _join_paragraphs(
        f'{result} Watch it with `rlfa replay {run.id}`, or load it with `pipeline.load_agent("{run.id}")`.'.strip(),
        f"What it learned is in the artifact `{POLICY_FILE}`: {arrays}." if policy else "",
        textwrap.indent("\n".join(labels.truncate_text(text, 300) for text in texts), "    "),  # a code block
    )


def describe_report(sweep: Sweep) -> str:
    """Describe the MLflow run that holds the report of `sweep`."""
    studies = ", ".join(study.name for study in sweep.studies)
    return f"The report on {_escape_markdown(studies)}. Open `index.html` under Artifacts; it needs no other file."


def _describe_measure(configuration: Configuration) -> str:
    if not configuration.measure:
        return ""
    measure = configuration.get_measure()
    better = f"; {measure.better} is better" if measure.better else ""
    return (
        f"The result is the {_escape_markdown(measure.title)}{better}. "
        f"A step in a chart counts {_escape_markdown(_pluralize(configuration.get_measure(configuration.axis).title))}."
    )


def _describe_setting(name: str, configurations: Sequence[Configuration]) -> str:
    """Describe a setting's values, as in "task.opponent, its share of random actions: 1 (against BRO), 0.5"."""
    values = {
        labels.format_value(configuration.setting(name)): configuration.setting(name)
        for configuration in configurations
        if name in configuration.settings
    }
    value_labels = [
        literal
        if literal in (phrase := labels.format_setting(name, value, configurations))
        else f"{literal} ({phrase})"
        for literal, value in list(values.items())[:MAX_LISTED_VALUES]
    ]
    ellipsis = ", …" if len(values) > MAX_LISTED_VALUES else ""
    return _escape_markdown(
        f"{name}, {labels.format_setting_name(name, configurations)}: "
        f"{labels.truncate_text(', '.join(value_labels), 300)}{ellipsis}"
    )


def _pluralize(noun: str) -> str:
    return noun if noun.endswith("s") else f"{noun}s"


def _join_paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


def _escape_markdown(text: str) -> str:
    """Escape a user's text, so that it is not interpreted as Markdown or HTML."""
    return re.sub(r"[\\`*<>\[\]&|~#@]|\b_|_\b", lambda match: f"&#{ord(match[0])};", " ".join(text.split()))
