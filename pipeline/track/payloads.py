"""Builds the MLflow runs to log (names, tags, parameters, metrics and artifacts), within MLflow's limits."""

import colorsys
import hashlib
import io
import sys
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.config.formatting import format_override
from pipeline.schema import labels, mlflow_tags
from pipeline.schema.factors import describe_configuration, group_by
from pipeline.schema.mlflow_tags import MAX_NAME_LENGTH, SUMMARY_METRICS, sanitize_name
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Plan, Sweep
from pipeline.store.archive import load_arrays, write_arrays
from pipeline.track import descriptions
from rlfa.interface import Arrays

MAX_VALUE_LENGTH = 6000

Series = tuple[np.ndarray, np.ndarray]  # steps, values


@dataclass(frozen=True)
class RunPayload:
    """The content of one MLflow run."""

    name: str
    start_time: int  # milliseconds of Unix time
    end_time: int
    metric_time: int  # independent of when the run is logged
    tags: dict[str, str]
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, Series] = field(default_factory=dict)
    artifacts: dict[str, bytes] = field(default_factory=dict)


class GroupMember(NamedTuple):
    """A run of a group: the key that identifies it within an experiment, and a function that builds its content."""

    key: str
    build_payload: Callable[[], RunPayload]  # called only if MLflow lacks the run


@dataclass(frozen=True)
class RunGroup:
    """A parent run and its children, by seed. The parent's key changes whenever its children do."""

    id: str
    parent: GroupMember
    children: dict[int, GroupMember] = field(default_factory=dict)


def build_configuration_group(
    sweep: Plan, configuration: Configuration, experiment_id: str, command_time: float
) -> RunGroup:
    """Return a child run for each seed of `configuration`, under a parent run with their mean.

    Args:
        sweep: Supplies the scale, and whether the runs are evidence.
        configuration: The configuration, with its runs and failures.
        experiment_id: The MLflow experiment, for links in descriptions.
        command_time: The Unix time at which the command started.
    """
    children = {
        run.seed: GroupMember(run.id, partial(_build_seed_payload, sweep, configuration, row, command_time))
        for row, run in enumerate(configuration.runs)
    }
    key = compute_mean_key(configuration, sweep.is_evidence)
    return RunGroup(
        configuration.id, GroupMember(key, partial(_build_mean_payload, sweep, configuration, experiment_id)), children
    )


def compute_mean_key(configuration: Configuration, is_evidence: bool) -> str:
    """Return the key of a mean run, which depends on its seeds, its failures and `is_evidence`."""
    contents = [[run.seed for run in configuration.runs], is_evidence]
    contents += [configuration.failure_note] if configuration.failures else []  # other keys stay as released
    return f"{configuration.id}-mean-{compute_digest(tuple(contents))[:8]}"


def build_report_group(sweep: Sweep) -> RunGroup:
    """Return the run of a report. Its key depends on the command and the run ids, so older reports are kept."""
    key = compute_digest(
        (sweep.command, [run.id for configuration in sweep.configurations for run in configuration.runs])
    )
    now = _to_milliseconds(time.time())
    run_tags = _build_tags(sweep, mlflow_tags.REPORT, sweep.command, descriptions.describe_report(sweep))
    return RunGroup(key, GroupMember(key, lambda: RunPayload(sweep.command[:MAX_NAME_LENGTH], now, now, now, run_tags)))


def compute_digest(value: object) -> str:
    """Return 32 hexadecimal digits of the SHA-256 of `repr(value)`."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


def hash_settings(configuration: Configuration) -> str:
    """Return a digest of the settings alone, without the code version."""
    return compute_digest(sorted(configuration.settings.items()))[:16]


def write_artifacts(artifacts: Mapping[str, bytes], directory: Path) -> None:
    """Write each artifact into `directory`, which is created only if there is one."""
    for name, content in artifacts.items():
        directory.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def _build_seed_payload(sweep: Plan, configuration: Configuration, row: int, command_time: float) -> RunPayload:
    run = configuration.runs[row]
    policy, _ = load_arrays(run)
    run_tags = _build_tags(
        sweep,
        mlflow_tags.SEED,
        configuration.format_command([run.seed]),
        descriptions.describe_seed(configuration, row, policy),
    )
    versions = {f"rlfa.version.{name}": version for name, version in run.libraries.items()}
    return RunPayload(
        # A chart's legend shows only the start of a name.
        f"seed {run.seed}: {_format_run_name(sweep, configuration)}",
        # MLflow lists the newest runs first, 100 to a page. With their command's start time, seeds follow the means.
        _to_milliseconds(min(command_time, run.finished_at - run.cpu_seconds)),
        _to_milliseconds(run.finished_at),
        _to_milliseconds(run.finished_at),
        run_tags
        | versions
        | {"rlfa.code_version": configuration.code_version, "mlflow.runColor": _get_seed_colour(run.seed)},
        _build_params(configuration) | {"seed": str(run.seed)},
        _clip_infinite(_build_metrics(configuration, row)),
        {descriptions.POLICY_FILE: _encode_npz(policy)} if policy else {},
    )


def _build_mean_payload(sweep: Plan, configuration: Configuration, experiment_id: str) -> RunPayload:
    from pipeline.analysis.results import format_note
    from pipeline.analysis.summaries import summarize_configuration

    runs = configuration.runs
    metrics = [item for row in range(len(runs)) for item in _build_metrics(configuration, row).items()]
    curves = {
        name: _average_series([series for _, series in items])
        for name, items in group_by(metrics, lambda item: item[0]).items()
    }
    summary_values, note = (
        summarize_configuration(configuration) if configuration.measure else {},
        format_note(configuration),
    )
    summaries = {
        SUMMARY_METRICS[name]: _make_scalar_series(float(f"{value:.7g}"))  # MLflow's lists show every digit
        for name, value in summary_values.items()
        if note or not np.isnan(value)  # NaN replaces the summary of an earlier mean, and MLflow sorts it last
    }
    seeds = sorted([*(run.seed for run in runs), *configuration.missing])
    command = configuration.format_command(range(seeds[0], seeds[0] + len(seeds)))
    contents = "; ".join(filter(None, [f"mean of {len(runs)}" if runs else "", note]))
    run_tags = _build_tags(
        sweep, mlflow_tags.MEAN, command, descriptions.describe_mean(configuration, experiment_id)
    ) | {
        "rlfa.code_version": configuration.code_version,
        "rlfa.seeds": str(len(runs)),
        mlflow_tags.SETTINGS_DIGEST: hash_settings(configuration),
        mlflow_tags.MEASURE: sanitize_name(configuration.measure),
    }
    now = _to_milliseconds(time.time())
    return RunPayload(
        labels.truncate_text(_format_run_name(sweep, configuration), MAX_NAME_LENGTH - len(contents) - 3)
        + f" ({contents})",
        now,
        now,
        _to_milliseconds(max((run.finished_at for run in runs), default=0)),
        run_tags | ({mlflow_tags.NOTE: note} if note else {}),
        _build_params(configuration),
        _clip_infinite(summaries | curves),
    )


def _format_run_name(sweep: Plan, configuration: Configuration) -> str:
    """Return the run name. An experiment has runs of many commands, so the name includes the command's overrides."""
    changes = [describe_configuration(configuration, [key]) for key in configuration.overridden]
    name = ", ".join([configuration.name, *(change for change in changes if change not in configuration.name)])
    return labels.truncate_text(name if sweep.is_evidence else f"[{sweep.scale}] {name}", MAX_NAME_LENGTH - 30)


def _get_seed_colour(seed: int) -> str:
    """Return a seed's colour. Hues are a golden angle apart; MLflow's default colours repeat within ten runs."""
    return "#" + bytes(round(255 * part) for part in colorsys.hsv_to_rgb(0.382 * seed % 1, 0.75, 0.8)).hex()


def _build_tags(sweep: Plan, kind: str, command: str, description: str) -> dict[str, str]:
    return {
        mlflow_tags.KIND: kind,
        mlflow_tags.EVIDENCE: str(sweep.is_evidence).lower(),
        mlflow_tags.DESCRIPTION: description[:MAX_VALUE_LENGTH],
        "rlfa.command": command[:MAX_VALUE_LENGTH],
    }


def _build_params(configuration: Configuration) -> dict[str, str]:
    values = {"task": configuration.task, "learner": configuration.learner} | configuration.settings
    return {
        sanitize_name(key): (value if isinstance(value, str) else format_override(value))[:MAX_VALUE_LENGTH]
        for key, value in values.items()
    }


def _build_metrics(configuration: Configuration, row: int) -> dict[str, Series]:
    """Return a series for each numeric column. Steps are the first column if it is valid, or else row indexes."""
    run, measure = configuration.runs[row], configuration.measure
    columns = dict(run.curve)
    steps = next(iter(run.curve.values()), np.zeros(0))
    if measure and measure not in columns:  # computed by a formula
        columns[measure] = configuration.curves[measure][row, np.searchsorted(configuration.time, steps)]
    if steps.dtype.kind in "iu" and (np.diff(steps.astype(np.int64)) > 0).all():
        columns.pop(next(iter(run.curve)))
    else:
        steps = np.arange(len(steps))
    metrics = {"cpu_seconds": _make_scalar_series(run.cpu_seconds)}
    for name, values in columns.items():
        if values.dtype.kind in "biuf" and values.shape == steps.shape and len(steps):
            name = sanitize_name(name)
            while name in metrics or name in (*SUMMARY_METRICS.values(), "published"):
                name += "_"
            metrics[name] = steps.astype(np.int64), values.astype(float)
    return metrics


def _average_series(series: Sequence[Series]) -> Series:
    steps, indexes, counts = np.unique(np.concatenate([x for x, _ in series]), return_inverse=True, return_counts=True)
    return steps, np.bincount(indexes, np.concatenate([values for _, values in series])) / counts


def _make_scalar_series(value: float) -> Series:
    return np.zeros(1, np.int64), np.array([value], float)


def _clip_infinite(metrics: Mapping[str, Series]) -> dict[str, Series]:
    """Replace infinity by the largest float, as MLflow does."""
    max_float = sys.float_info.max
    return {name: (steps, values.clip(-max_float, max_float)) for name, (steps, values) in metrics.items()}


def _encode_npz(arrays: Arrays) -> bytes:
    """Return what `numpy.savez_compressed` would write, at a faster compression level."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        write_arrays(archive, arrays)
    return content.getvalue()


def _to_milliseconds(seconds: float) -> int:
    return int(1000 * seconds)
