"""Imports MLflow's client, with telemetry disabled and with timeouts that detect an unreachable server quickly."""

import os

REQUIRED_ENVIRONMENT = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
DEFAULT_ENVIRONMENT = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_HTTP_POOL_MAXSIZE": "12",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # that line would hold the URI's password
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
os.environ.update(
    {name: os.environ.get(name, value) for name, value in DEFAULT_ENVIRONMENT.items()} | REQUIRED_ENVIRONMENT
)

from mlflow import MlflowClient  # noqa: E402  (it reads the environment on import)
from mlflow.entities import Experiment, Metric, Param, Run, RunTag, ViewType  # noqa: E402
from mlflow.exceptions import MlflowException  # noqa: E402
from mlflow.store.artifact.artifact_repo import ArtifactRepository  # noqa: E402
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository  # noqa: E402
from mlflow.utils import get_results_from_paginated_fn  # noqa: E402

__all__ = ["Experiment", "Metric", "MlflowClient", "MlflowException", "Param", "Run", "RunTag", "ViewType"]


def open_artifact_repository(client: MlflowClient, run: Run) -> ArtifactRepository:
    """Return the artifact repository of `run`.

    The client's methods would fetch the run again, and cache its location under an id that other stores share.
    """
    return get_artifact_repository(run.info.artifact_uri, tracking_uri=client.tracking_uri)


def search_runs_by_tags(
    client: MlflowClient, experiment_id: str, tags: dict[str, str], view: int = ViewType.ACTIVE_ONLY
) -> list[Run]:
    """Return all runs of an experiment that match `tags`, whose values are LIKE patterns. `view` is a `ViewType`."""
    query = " and ".join(f"tags.`{name}` LIKE '{value}'" for name, value in tags.items())
    return get_results_from_paginated_fn(
        lambda count, token: client.search_runs([experiment_id], query, view, count, page_token=token), 1000
    )
