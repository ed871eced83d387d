"""Creates and describes rlfa's MLflow experiments, and adds verdicts to their runs. Others are never modified."""

import getpass
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from pipeline.schema import mlflow_tags
from pipeline.schema.sweep import Study
from pipeline.track import descriptions, views
from pipeline.track.mlflow_client import (
    Experiment,
    Metric,
    MlflowClient,
    MlflowException,
    Run,
    RunTag,
    open_artifact_repository,
    search_runs_by_tags,
)
from pipeline.track.payloads import MAX_VALUE_LENGTH, compute_digest, compute_mean_key, hash_settings


def get_user_name() -> str:
    """Return the login name, or "unknown"."""
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"


def is_owned_by_user(run: Run) -> bool:
    """Return whether the current user logged `run`, as users may share a server. Runs of release 0.1 name no user."""
    return run.data.tags.get(mlflow_tags.USER) in (None, get_user_name())


def open_experiment(client: MlflowClient, name: str, artifact_location: str | None) -> str:
    """Return the id of rlfa's experiment `name`, creating it with `artifact_location` if necessary.

    If the name belongs to a deleted experiment or to one that rlfa did not create, "NAME (2)" is used, and so on.
    """
    names = (f"{name} ({number})" if number > 1 else name for number in count(1))
    candidates = (_get_or_create_experiment(client, candidate, artifact_location) for candidate in names)
    return next(
        candidate.experiment_id
        for candidate in candidates
        if candidate.lifecycle_stage == "active" and _is_rlfa_experiment(client, candidate)
    )


def update_study_experiment(client: MlflowClient, experiment_id: str, study: Study, is_evidence: bool) -> None:
    """Set an experiment's description and views. The ranked view has quick runs only until some are evidence."""
    experiment = client.get_experiment(experiment_id)
    evidence_only = is_evidence or mlflow_tags.EVIDENCE in experiment.tags.get(views.VIEW_TAG_PREFIX + views.RANKED, "")
    view_tags = views.build_view_tags(study.configurations, evidence_only)
    _update_tags(client, experiment, descriptions.describe_study(study, experiment_id), view_tags)


def update_reports_experiment(client: MlflowClient, experiment_id: str) -> None:
    """Set the description of the experiment that holds the reports."""
    _update_tags(client, client.get_experiment(experiment_id), descriptions.REPORTS_DESCRIPTION, {})


def log_verdicts(
    client: MlflowClient, experiment_id: str, study: Study, summaries: Mapping[str, Mapping[str, Any]]
) -> None:
    """Tag each mean with its verdict, if that is about the same seeds, and mark the means of other code as outdated.

    Args:
        client: The MLflow client.
        experiment_id: The experiment of `study`.
        study: The study, with its runs.
        summaries: The result of `summarize_sweep`, by configuration key.
    """
    current = {hash_settings(row): row for row in study.configurations if row.runs or row.failures}
    for run in filter(
        is_owned_by_user, search_runs_by_tags(client, experiment_id, {mlflow_tags.KIND: f"%{mlflow_tags.MEAN}"})
    ):
        if not (configuration := current.get(run.data.tags.get(mlflow_tags.SETTINGS_DIGEST, ""))):
            continue
        new_tags = {
            mlflow_tags.KIND: mlflow_tags.MEAN
            if run.data.tags[mlflow_tags.GROUP_ID] == configuration.id
            else mlflow_tags.OUTDATED_MEAN
        }
        metrics = []
        summary = summaries.get(configuration.key, {})
        if run.data.tags[mlflow_tags.KEY] == compute_mean_key(configuration, is_evidence=True) and "verdict" in summary:
            new_tags |= {
                mlflow_tags.VERDICT: summary["verdict"][:MAX_VALUE_LENGTH],
                mlflow_tags.PUBLISHED: summary["published"],
            }
            if (value := summary.get("published_value")) not in (None, run.data.metrics.get("published")):
                metrics.append(Metric("published", value, int(1000 * time.time()), 0))
        changed_tags = [RunTag(*pair) for pair in new_tags.items() - run.data.tags.items()]
        client.log_batch(run.info.run_id, metrics, tags=changed_tags, synchronous=True)


def upload_files(client: MlflowClient, run_id: str, directory: Path, files: Iterable[Path]) -> None:
    """Upload `files` to a run that is not deleted, with their paths relative to `directory`."""
    if (run := client.get_run(run_id)).info.lifecycle_stage == "active":
        artifacts = open_artifact_repository(client, run)
        for file in files:
            artifacts.log_artifact(str(file), "/".join(file.relative_to(directory).parts[:-1]) or None)


def _get_or_create_experiment(client: MlflowClient, name: str, artifact_location: str | None) -> Experiment:
    if experiment := client.get_experiment_by_name(name):
        return experiment
    tags = {mlflow_tags.DESCRIPTION_DIGEST: "", "mlflow.experimentKind": "custom_model_development"}
    try:
        return client.get_experiment(client.create_experiment(name, artifact_location, tags))
    except MlflowException:
        if experiment := client.get_experiment_by_name(name):  # a concurrent sweep created it
            return experiment
        raise


def _is_rlfa_experiment(client: MlflowClient, experiment: Experiment) -> bool:
    """Return whether rlfa created `experiment`. Those of release 0.1 are recognized only by their runs."""
    return mlflow_tags.DESCRIPTION_DIGEST in experiment.tags or bool(
        client.search_runs([experiment.experiment_id], f"tags.`{mlflow_tags.KEY}` LIKE '%'", max_results=1)
    )


def _update_tags(client: MlflowClient, experiment: Experiment, description: str, tags: dict[str, str]) -> None:
    """Set the `tags` that differ, and `description` unless a user has written the current one."""
    current, description = experiment.tags.get(mlflow_tags.DESCRIPTION), description[:MAX_VALUE_LENGTH]
    if current is None or compute_digest(current) == experiment.tags.get(mlflow_tags.DESCRIPTION_DIGEST):
        tags = tags | {
            mlflow_tags.DESCRIPTION: description,
            mlflow_tags.DESCRIPTION_DIGEST: compute_digest(description),
        }
    for name, value in tags.items() - experiment.tags.items():
        client.set_experiment_tag(experiment.experiment_id, name, value)
