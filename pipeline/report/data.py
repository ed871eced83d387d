"""The report's own data, from which it can be rebuilt. Every format that was ever written stays readable.

report.json        the sweep, its studies and their configurations
runs.parquet       study, configuration, seed, id, cpu_seconds, command, mlflow_url
curves.parquet     the tidy frame: study, configuration, seed, measure, time, value
exhibits.json.gz   the programs, value surfaces, mazes and games that are shown; before format 3, exhibits.json
"""

import gzip
import json
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.plan.installed_study import complete_study
from pipeline.schema.errors import InputError
from pipeline.schema.results import Configuration, Run
from pipeline.schema.sweep import Exhibit, Sweep, map_configurations
from pipeline.store.migrations import report_format_1
from pipeline.store.serialization import deserialize_sweep, serialize_sweep
from rlfa.interface import Arrays

FORMAT = 4  # 4 adds variants to publications
# Large pages let zstd find the runs that several studies share.
CURVE_COMPRESSION = {
    "compression": "zstd",
    "compression_level": 12,
    "data_page_size": 2**24,
    "max_rows_per_page": 2**22,
}
INDEX, RUNS, CURVES, EXHIBITS = "report.json", "runs.parquet", "curves.parquet", "exhibits.json.gz"
RUN_KEY_COLUMNS = ["study", "configuration", "seed"]


def save_report_data(sweep: Sweep, directory: Path) -> None:
    """Create `directory`, and write the index, the runs and the curves of `sweep` into it."""
    directory.mkdir()
    index: dict[str, Any] = {"format": FORMAT} | serialize_sweep(sweep)
    for study, study_record in zip(sweep.studies, index["studies"], strict=True):
        for configuration, record in zip(study.configurations, study_record["configurations"], strict=True):
            record |= {"axis": configuration.axis, "mlflow_url": configuration.links.get(configuration.id)}
    (directory / INDEX).write_text(json.dumps(index, default=str, separators=(",", ":")), encoding="utf-8")
    rows = [
        (
            configuration.study,
            configuration.id,
            run.seed,
            run.id,
            run.cpu_seconds,
            configuration.format_command([run.seed]),
            configuration.links.get(run.id),
        )
        for configuration in sweep.configurations
        for run in configuration.runs
    ]
    run_frame = pd.DataFrame(rows, columns=[*RUN_KEY_COLUMNS, "id", "cpu_seconds", "command", "mlflow_url"])
    run_frame.to_parquet(directory / RUNS, compression="zstd", index=False)
    _build_curve_frame(sweep).to_parquet(directory / CURVES, index=False, **CURVE_COMPRESSION)


def _build_curve_frame(sweep: Sweep) -> pd.DataFrame:
    keys, times, values = [], [], []
    for configuration in sweep.configurations:
        for row, run in enumerate(configuration.runs):
            for measure, column in (_compute_user_measures(configuration, row) | run.curve).items():
                if measure != configuration.axis and column.dtype.kind in "biuf":
                    keys.append((configuration.study, configuration.id, run.seed, measure))
                    times.append(run.curve[configuration.axis])
                    values.append(column)
    frame = pd.DataFrame(keys, columns=[*RUN_KEY_COLUMNS, "measure"])
    frame = frame.astype(dict.fromkeys(["study", "configuration", "measure"], "category"))
    frame = frame.take(np.repeat(np.arange(len(keys)), [len(time) for time in times]))
    return frame.assign(time=np.concatenate([[], *times]), value=np.concatenate([[], *values]))


def _compute_user_measures(configuration: Configuration, row: int) -> Arrays:
    """Return one run's values of users' formulas, whose code may be unavailable when the data are loaded."""
    derived = [
        name
        for name, measure in configuration.task_measures.items()
        if measure.formula and not measure.formula.__module__.startswith("rlfa.") and name in configuration.curves
    ]
    if not derived:
        return {}
    checkpoints = np.searchsorted(configuration.time, configuration.runs[row].curve[configuration.axis])
    return {name: configuration.curves[name][row, checkpoints] for name in derived}


def list_data_files(directory: Path) -> list[Path]:
    """Return the paths of the four data files in `directory`, whether or not they exist."""
    return [directory / INDEX, directory / RUNS, directory / CURVES, _find_exhibits_file(directory)]


def _find_exhibits_file(directory: Path) -> Path:
    uncompressed = (directory / EXHIBITS).with_suffix("")
    return uncompressed if uncompressed.is_file() and not (directory / EXHIBITS).is_file() else directory / EXHIBITS


def check_report_data(directory: Path) -> None:
    """Raise InputError if a data file is missing from `directory`, or the format is that of a newer release."""
    for file in list_data_files(directory):
        if not file.is_file():
            raise InputError(f"{directory.parent} holds no whole report: {file} is missing.")
    index = json.loads((directory / INDEX).read_bytes())
    if index["format"] > FORMAT:
        raise InputError(f"{directory.parent} was written by rlfa {index['version']}. Upgrade rlfa to read it.")


def load_report_data(directory: Path) -> Sweep:
    """Return the sweep in a report's data `directory`, migrated to this release, with curves but no policies."""
    index = json.loads((directory / INDEX).read_bytes())
    rows = defaultdict(list)
    for row in pd.read_parquet(directory / RUNS).sort_values("seed").itertuples():
        rows[row.study, row.configuration].append(row)
    curves = _split_curves(pd.read_parquet(directory / CURVES))
    axes_and_pages, is_format_1 = {}, index.pop("format") == 1
    for study in index["studies"]:
        for record in study["configurations"]:
            key = study["name"], record["id"]
            axes_and_pages[key] = record.pop("axis"), record.pop("mlflow_url")
            if is_format_1:
                report_format_1.migrate_record(record, study["name"], (row.seed for row in rows[key]))

    def attach_runs(configuration: Configuration) -> Configuration:
        key = configuration.study, configuration.id
        axis, page = axes_and_pages[key]
        runs = [
            Run(
                configuration.id,
                row.seed,
                {(name or axis): column for name, column in curves.get((*key, row.seed), {}).items()},
                row.cpu_seconds,
            )
            for row in rows[key]
        ]
        pages = {configuration.id: page} | {row.id: row.mlflow_url for row in rows[key]}
        return replace(
            configuration, runs=runs, links={name: page for name, page in pages.items() if isinstance(page, str)}
        )

    sweep = map_configurations(deserialize_sweep(index), attach_runs)
    return report_format_1.migrate_report(sweep, complete_study) if is_format_1 else sweep


def _split_curves(frame: pd.DataFrame) -> dict[tuple[str, str, int], Arrays]:
    """Split the tidy frame into each run's columns. The time axis comes first, under the empty name."""
    column = frame.groupby([*RUN_KEY_COLUMNS, "measure"], observed=True, sort=False).ngroup().to_numpy()
    starts = np.flatnonzero(np.diff(column, prepend=-1))
    time, value = frame["time"].to_numpy(), frame["value"].to_numpy()
    time = time.astype(int) if (time % 1 == 0).all() else time  # restore the runs' integer axis
    curves: dict[tuple[str, str, int], Arrays] = {}
    for key, (start, end) in zip(frame.take(starts).itertuples(), pairwise([*starts, len(frame)]), strict=True):
        curve = curves.setdefault((key.study, key.configuration, key.seed), {"": time[start:end]})
        curve[key.measure] = value[start:end]
    return curves


def save_exhibits(exhibits: list[Exhibit], directory: Path) -> None:
    """Write `exhibits` into a report's data `directory`. Equal exhibits give equal bytes."""
    text = json.dumps(exhibits, separators=(",", ":"))
    (directory / EXHIBITS).write_bytes(gzip.compress(text.encode(), compresslevel=6, mtime=0))


def load_exhibits(folder: Path) -> list[Exhibit]:
    """Return the exhibits of any release from `folder`, a report's data directory."""
    file = _find_exhibits_file(folder)
    text = gzip.decompress(file.read_bytes()) if file.name == EXHIBITS else file.read_bytes()
    return list(map(report_format_1.migrate_exhibit, json.loads(text)))
