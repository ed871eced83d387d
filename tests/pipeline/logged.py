"""Reads logged runs through MLflow's client. A `location` is an output directory or a tracking URI."""

from collections import Counter
from functools import cache

from tests.pipeline.harness import list_stored_runs


@cache
def get_mlflow_client(location):
    from pipeline.track.mlflow_client import MlflowClient
    from pipeline.track.schema import format_sqlite_uri

    return MlflowClient(
        location if isinstance(location, str) else format_sqlite_uri(location / "runs/mlflow/mlflow.db")
    )


def list_mlflow_runs(location, experiment="sweep"):
    """Return the parent runs and the child runs of an experiment."""
    client = get_mlflow_client(location)
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id], max_results=50_000)
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    return [run for run in runs if "mlflow.parentRunId" not in run.data.tags], children


def assert_logged_once(output, location=None, experiment="sweep"):
    """Assert one finished MLflow run for each stored result, under an existing parent, with no duplicate step."""
    parents, children = list_mlflow_runs(location or output, experiment)
    stored = {run.id: run for run in list_stored_runs(output)}
    assert Counter(child.data.tags["rlfa.run"] for child in children) == Counter(stored.keys())
    assert {run.info.status for run in parents + children} == {"FINISHED"}
    assert {child.data.tags["mlflow.parentRunId"] for child in children} == {
        run.info.run_id for run in parents if run.data.tags.get("rlfa.seeds") != "0"
    }
    for child in children[:: max(1, len(children) // 20)]:
        (_, steps), (name, values), *_ = stored[child.data.tags["rlfa.run"]].curve.items()
        history = get_mlflow_client(location or output).get_metric_history(child.info.run_id, name)
        assert sorted((point.step, point.value) for point in history) == list(zip(steps, values, strict=True))
