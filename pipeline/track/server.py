"""Logs to a user's MLflow server or database through the client. An interrupted run is completed, not duplicated."""

import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

from pipeline.schema import mlflow_tags
from pipeline.store.mlflow_links import ARTIFACTS
from pipeline.track.experiments import get_user_name, is_owned_by_user
from pipeline.track.mlflow_client import (
    Metric,
    MlflowClient,
    Param,
    Run,
    ViewType,
    open_artifact_repository,
    search_runs_by_tags,
)
from pipeline.track.payloads import GroupMember, RunGroup, RunPayload, write_artifacts

MAX_CONNECTIONS = 12  # a server's worker has 15 to its database, and creating a run can take two at once


class ServerStore:
    """The backend for `tracking.uri`.

    Args:
        uri: A server or a database.
        directory: Holds the artifacts if `uri` is a database.
        stopping: Once set, no further run is started.
    """

    def __init__(self, uri: str, directory: Path, stopping: Event) -> None:
        self.artifact_location = None  # a server chooses its own
        self._connection_count = MAX_CONNECTIONS
        if not uri.startswith(("http", "databricks")):
            from pipeline.track.schema import require_current_schema

            require_current_schema(uri)
            self.artifact_location, self._connection_count = (directory / ARTIFACTS).as_uri(), 4
        self.client = MlflowClient(uri)
        self.client.search_experiments(max_results=1)
        self._stopping = stopping
        self._cached_runs: dict[tuple[str, str], list[Run]] = {}

    def find_run_ids(self, experiment_id: str, group_id: str) -> dict[str, str]:
        """Return the MLflow run id of each key that the current user has logged for a group."""
        runs = search_runs_by_tags(self.client, experiment_id, {mlflow_tags.GROUP_ID: group_id}, ViewType.ALL)
        existing_runs = list(filter(is_owned_by_user, runs))
        self._cached_runs = {(experiment_id, group_id): existing_runs}  # reused by the next `log_group`
        return {run.data.tags[mlflow_tags.KEY]: run.info.run_id for run in existing_runs}

    def log_group(self, experiment_id: str, group: RunGroup) -> dict[str, str]:
        """Log the runs of `group` that are missing or unfinished, and return the MLflow run id of each key."""
        if (experiment_id, group.id) not in self._cached_runs:
            self.find_run_ids(experiment_id, group.id)
        existing_runs = self._cached_runs.pop((experiment_id, group.id))
        by_state = sorted(existing_runs, key=lambda run: (_is_active(run), run.info.status == "FINISHED"))
        runs_by_key = {run.data.tags[mlflow_tags.KEY]: run for run in by_state}
        keys = {member.key for member in (group.parent, *group.children.values())}
        # A metric cannot be replaced, so a mean of fewer seeds is deleted, unless it has children from elsewhere.
        retained_parent_ids = {
            run.data.tags.get(mlflow_tags.PARENT) for run in existing_runs if run.data.tags[mlflow_tags.KEY] not in keys
        }
        replaced = [
            run
            for key, run in runs_by_key.items()
            if key not in keys
            and mlflow_tags.PARENT not in run.data.tags
            and run.info.run_id not in retained_parent_ids
        ]

        def start_run(member: GroupMember, tags: Mapping[str, str]) -> tuple[Run, RunPayload | None]:
            if self._stopping.is_set():
                raise InterruptedError
            if (run := runs_by_key.get(member.key)) and (run.info.status == "FINISHED" or not _is_active(run)):
                return run, None
            payload = member.build_payload()
            tags = {
                **payload.tags,
                **tags,
                mlflow_tags.KEY: member.key,
                mlflow_tags.GROUP_ID: group.id,
                mlflow_tags.USER: get_user_name(),
            }
            return run or self.client.create_run(experiment_id, payload.start_time, tags, payload.name), payload

        parent, mean_payload = start_run(
            group.parent, {name: value for run in replaced for name, value in _get_user_tags(run).items()}
        )

        def log_child(member: GroupMember) -> str:
            run, payload = start_run(member, {mlflow_tags.PARENT: parent.info.run_id})
            if _is_active(run) and run.data.tags[mlflow_tags.PARENT] not in (parent.info.run_id, *retained_parent_ids):
                self.client.set_tag(run.info.run_id, mlflow_tags.PARENT, parent.info.run_id)
            return self._finish_run(run, payload)

        with ThreadPoolExecutor(self._connection_count) as pool:
            jobs = {group.parent.key: pool.submit(self._finish_run, parent, mean_payload)}
            jobs |= {member.key: pool.submit(log_child, member) for member in group.children.values()}
            try:
                ids = {key: job.result() for key, job in jobs.items()}
            finally:
                pool.shutdown(cancel_futures=True)  # or each job would wait for its own timeout
        # A retried request can create a run twice.
        duplicates = [
            run for run in existing_runs if ids.get(run.data.tags[mlflow_tags.KEY]) not in (None, run.info.run_id)
        ]
        for run in filter(_is_active, replaced + duplicates):
            self.client.set_terminated(run.info.run_id, "FINISHED" if run.info.end_time else "KILLED")
            self.client.delete_run(run.info.run_id)
        return ids

    def _finish_run(self, run: Run, payload: RunPayload | None) -> str:
        if payload:
            # With the same timestamp, MLflow ignores a point that it already has.
            metrics = [
                Metric(name, value, payload.metric_time, step)
                for name, (steps, values) in payload.metrics.items()
                for step, value in zip(steps.tolist(), values.tolist(), strict=True)
            ]
            params = [Param(*pair) for pair in payload.params.items() if pair[0] not in run.data.params]
            self.client.log_batch(run.info.run_id, metrics, params, synchronous=True)
            if payload.artifacts:
                with tempfile.TemporaryDirectory() as directory:
                    write_artifacts(payload.artifacts, Path(directory))
                    open_artifact_repository(self.client, run).log_artifacts(directory)
            self.client.set_terminated(run.info.run_id, "FINISHED", payload.end_time)
        return run.info.run_id


def _is_active(run: Run) -> bool:
    return run.info.lifecycle_stage == "active"


def _get_user_tags(run: Run) -> dict[str, str]:
    """Return the run's description, and the tags that a user gave it."""
    reserved_prefixes = ("rlfa.", "mlflow.")
    return {
        key: value
        for key, value in run.data.tags.items()
        if key == mlflow_tags.DESCRIPTION or not key.startswith(reserved_prefixes)
    }
