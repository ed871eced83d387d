"""The default MLflow store, a SQLite file.

MLflow creates and reads it, but runs are inserted directly into its tables, one transaction for each `RunGroup`.
Logging through MLflow's interfaces would cost many times as much: see tests/benchmarks/tracking.py.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import repeat
from pathlib import Path

import numpy as np

from pipeline.schema import mlflow_tags
from pipeline.store.mlflow_links import ARTIFACTS, DATABASE
from pipeline.track.experiments import get_user_name
from pipeline.track.mlflow_client import MlflowClient
from pipeline.track.payloads import RunGroup, RunPayload, compute_digest, write_artifacts
from pipeline.track.schema import format_sqlite_uri, upgrade_schema

INSERT_METRIC = "INTO {} (run_uuid, key, timestamp, step, value, is_nan) VALUES (?, ?, ?, ?, ?, ?)"


class EmbeddedStore:
    """The backend for the SQLite file in `directory`. Create and use it only under the tracker's lock."""

    def __init__(self, directory: Path) -> None:
        self.database = directory / DATABASE
        self._artifact_directory = directory / ARTIFACTS
        self.artifact_location = f"{self._artifact_directory.as_uri()}/"
        for variable in ("MLFLOW_ENABLE_WORKSPACES", "MLFLOW_WORKSPACE"):  # they apply to a remote server
            os.environ.pop(variable, None)
        _restrict_permissions(directory)
        upgrade_schema(self.database, self.artifact_location)
        _restrict_permissions(self.database)
        self._relocate_artifacts()
        self.client = MlflowClient(format_sqlite_uri(self.database))

    def find_run_ids(self, experiment_id: str, group_id: str) -> dict[str, str]:
        """Return the MLflow run id of each key that is logged for a group."""
        with self._open_transaction() as database:
            query = "SELECT value, run_uuid FROM tags WHERE key = ? AND run_uuid GLOB ?"
            return dict(database.execute(query, (mlflow_tags.KEY, f"{_compute_id_prefix(experiment_id, group_id)}*")))

    def log_group(self, experiment_id: str, group: RunGroup) -> dict[str, str]:
        """Log the runs of `group` that are missing, and return the MLflow run id of each key."""
        logged_ids = self.find_run_ids(experiment_id, group.id)
        prefix = _compute_id_prefix(experiment_id, group.id)
        ids = {}
        with self._open_transaction() as database:
            for seed, (key, build_payload) in ((-1, group.parent), *sorted(group.children.items())):
                ids[key] = f"{prefix}{seed + 1:09x}"
                if key not in logged_ids:
                    identity_tags = {
                        mlflow_tags.KEY: key,
                        mlflow_tags.GROUP_ID: group.id,
                        mlflow_tags.USER: get_user_name(),
                    }
                    parent_tag = {mlflow_tags.PARENT: f"{prefix}{0:09x}"} if seed >= 0 else {}
                    self._write_run(database, experiment_id, ids[key], build_payload(), identity_tags | parent_tag)
        return ids

    def _write_run(
        self, database: sqlite3.Connection, experiment_id: str, run_id: str, payload: RunPayload, extra_tags: dict
    ) -> None:
        """Insert or replace a run. A mean replaces that of fewer seeds, and keeps what a user has added to it."""
        write_artifacts(payload.artifacts, self._artifact_directory / run_id / "artifacts")
        database.execute(
            "INSERT OR REPLACE INTO runs (run_uuid, name, experiment_id, start_time, end_time, artifact_uri, user_id, "
            "status, lifecycle_stage, source_type, source_name, entry_point_name, source_version) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, 'FINISHED', 'active', 'UNKNOWN', '', '', '')",
            (
                run_id,
                payload.name,
                int(experiment_id),
                payload.start_time,
                payload.end_time,
                f"{self.artifact_location}{run_id}/artifacts",
                get_user_name(),
            ),
        )
        database.execute(
            "DELETE FROM tags WHERE run_uuid = ? AND key IN (?, ?)", (run_id, mlflow_tags.VERDICT, mlflow_tags.NOTE)
        )
        for table, pairs in (
            ("params", payload.params),
            ("tags", payload.tags | extra_tags | {"mlflow.runName": payload.name}),
        ):
            database.executemany(
                f"INSERT INTO {table} (run_uuid, key, value) VALUES (?, ?, ?) ON CONFLICT (key, run_uuid) "
                f"DO UPDATE SET value = excluded.value WHERE key != '{mlflow_tags.DESCRIPTION}'",
                zip(repeat(run_id), pairs, pairs.values()),
            )
        for name, (steps, values) in payload.metrics.items():
            columns = steps.tolist(), np.nan_to_num(values).tolist(), np.isnan(values).astype(int).tolist()
            rows = list(zip(repeat(run_id), repeat(name), repeat(payload.metric_time), *columns))
            database.execute("DELETE FROM metrics WHERE run_uuid = ? AND key = ?", (run_id, name))
            database.executemany("INSERT " + INSERT_METRIC.format("metrics"), rows)
            database.execute("INSERT OR REPLACE " + INSERT_METRIC.format("latest_metrics"), rows[-1])

    def _relocate_artifacts(self) -> None:
        """Update MLflow's absolute paths into the output directory after a move. Other paths are unchanged."""
        with self._open_transaction() as database:
            old_roots = database.execute(
                "SELECT DISTINCT rtrim(artifact_location, '/') || '/' AS root FROM experiments WHERE root != ? "
                "AND (experiment_id IN (SELECT experiment_id FROM experiment_tags WHERE key = ?) "
                "OR experiment_id IN (SELECT experiment_id FROM tags JOIN runs USING (run_uuid) WHERE key = ?))",
                (self.artifact_location, mlflow_tags.DESCRIPTION_DIGEST, mlflow_tags.KEY),
            ).fetchall()
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                database.executemany(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column} || '/', :old) = 1",
                    [{"old": old, "new": self.artifact_location} for (old,) in old_roots],
                )

    @contextmanager
    def _open_transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.database, timeout=60)) as database, database:
            database.execute("PRAGMA cache_size = -65536")  # KiB
            yield database


def _compute_id_prefix(experiment_id: str, group_id: str) -> str:
    """Return the prefix of a group's run ids. Ascending ids make insertions into the tables' indexes fast."""
    return compute_digest((experiment_id, group_id))[:23]


def _restrict_permissions(path: Path) -> None:
    """Remove others' permissions, and the group's unless it can write, as in a project's shared directory."""
    mode = path.stat().st_mode
    with suppress(PermissionError):  # another user's file in a shared directory
        path.chmod(mode & ~(0o007 if mode & 0o020 else 0o077))
