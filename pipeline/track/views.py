"""The saved views of a study's experiment in MLflow's web interface, and the URL fragments that open them.

A view is an experiment's tag, in the format of MLflow's "Save as new view".
"""

import json
from collections.abc import Sequence
from urllib.parse import quote, urlencode

from pipeline.schema import mlflow_tags
from pipeline.schema.mlflow_tags import SUMMARY_METRICS, sanitize_name
from pipeline.schema.results import Configuration

VIEW_TAG_PREFIX = "mlflow.sharedViewState."
RANKED, ALL_MEANS, SEEDS = "configurations", "all-configurations", "seeds"
WORKFLOW_PARAMETER = "workflowType=machine_learning"  # or MLflow's page opens on language model traces
EVIDENCE_ONLY = f" and tags.`{mlflow_tags.EVIDENCE}` = 'true'"
MAX_SETTING_COLUMNS = 8


def build_view_tags(configurations: Sequence[Configuration], evidence_only: bool) -> dict[str, str]:
    """Return the view tags of a study's experiment.

    Args:
        configurations: The study's configurations. The first with results determines the sort order.
        evidence_only: Whether the ranked view hides quick runs.
    """
    first = next((row for row in configurations if row.measure), configurations[0])
    measure, curve = first.get_measure(), sanitize_name(first.measure)
    ranking_metric = SUMMARY_METRICS["best" if "best" in measure.summaries else measure.summary]
    setting_columns = {f"params.`{sanitize_name(name)}`": 150 for name in list_varied_settings(configurations)}
    score_columns = dict.fromkeys(
        [ranking_metric, "held_out", *(SUMMARY_METRICS[name] for name in measure.summaries), "published"], 115
    )
    mean_columns = {f"metrics.`{name}`": width for name, width in score_columns.items()}
    mean_columns |= {f"tags.`{mlflow_tags.VERDICT}`": 150, f"tags.`{mlflow_tags.MEASURE}`": 140} | setting_columns

    def serialize_view(name: str, query: str, order: str, columns: dict[str, int]) -> str:
        widths = {"attributes.`Run Name`": 400, "runDateAndNestInfo": 95} | columns
        state = {
            "searchFilter": query,
            "orderByKey": f"metrics.`{order}`",
            "orderByAsc": measure.better == "lower",
            "selectedColumns": list(columns),
            "columnOrder": list(widths),
            "columnWidths": widths,
        }
        return json.dumps({"name": name, "createdAt": 0, "state": json.dumps(state)})

    kind = f"tags.`{mlflow_tags.KIND}`"
    current_means_query = f"{kind} = '{mlflow_tags.MEAN}'" + (EVIDENCE_ONLY if evidence_only else "")
    return {
        VIEW_TAG_PREFIX + RANKED: serialize_view("Configurations", current_means_query, ranking_metric, mean_columns),
        VIEW_TAG_PREFIX + ALL_MEANS: serialize_view(
            "Also quick and outdated ones",
            f"{kind} LIKE '%{mlflow_tags.MEAN}'",
            ranking_metric,
            mean_columns | {kind: 140},
        ),
        VIEW_TAG_PREFIX + SEEDS: serialize_view(
            "Seeds", f"{kind} = '{mlflow_tags.SEED}'", curve, {f"metrics.`{curve}`": 160} | setting_columns
        ),
    }


def list_varied_settings(configurations: Sequence[Configuration]) -> list[str]:
    """Return up to `MAX_SETTING_COLUMNS` settings that a study or its command varies."""
    names = dict.fromkeys(name for row in configurations for name in (*row.factors, *row.overridden, *row.changes))
    return [
        name for name in names if len({repr(row.settings[name]) for row in configurations if name in row.settings}) > 1
    ][:MAX_SETTING_COLUMNS]


def format_view_fragment(experiment_id: str, view: str) -> str:
    """Return the URL fragment of an experiment's saved `view`."""
    return f"#/experiments/{experiment_id}/runs?{WORKFLOW_PARAMETER}&viewStateShareKey={view}"


def format_run_fragment(experiment_id: str, run_id: str) -> str:
    """Return the URL fragment of an MLflow run."""
    return f"#/experiments/{experiment_id}/runs/{run_id}?{WORKFLOW_PARAMETER}"


def parse_experiment_id(page: str) -> str:
    """Return the experiment id in the URL `page`."""
    return page.partition("#/experiments/")[2].partition("/")[0]


def format_search_fragment(experiment_id: str, query: str, **parameters: str) -> str:
    """Return the URL fragment of a search for `query`, with further URL `parameters`.

    It names a view so that MLflow does not persist the search, and sorts by seed, as the default order collapses seeds.
    """
    search = {"searchFilter": query, "orderByKey": "params.`seed`", "orderByAsc": "true"} | parameters
    return f"{format_view_fragment(experiment_id, SEEDS)}&{urlencode(search, quote_via=quote)}"


def format_seeds_fragment(experiment_id: str, configuration: Configuration) -> str:
    """Return the URL fragment of a chart that compares the seeds of `configuration`."""
    query = f"tags.`{mlflow_tags.GROUP_ID}` = '{configuration.id}' and tags.`{mlflow_tags.KIND}` = '{mlflow_tags.SEED}'"
    return format_search_fragment(experiment_id, query, compareRunsMode="CHART")
