"""The names of tags and metrics. docs/mlflow.md says what users can filter by."""

import re

KEY = "rlfa.run"  # the same key is never logged twice in an experiment; a seed's is its run id
GROUP_ID = "rlfa.configuration"
SETTINGS_DIGEST = "rlfa.settings"  # a digest that, unlike the configuration's id, is independent of the code version
KIND = "rlfa.kind"
EVIDENCE = "rlfa.evidence"
MEASURE = "rlfa.measure"
PUBLISHED = "rlfa.published"
VERDICT = "rlfa.verdict"
NOTE = "rlfa.note"  # counts the failed seeds and non-finite values of a mean
# On an experiment: a digest of the description that rlfa last set. The prefix hides it in MLflow's lists.
DESCRIPTION_DIGEST = "mlflow.rlfa.described"

SEED, MEAN, OUTDATED_MEAN, REPORT = "seed", "mean", "outdated mean", "report"  # the values of KIND

PARENT = "mlflow.parentRunId"
DESCRIPTION = "mlflow.note.content"
USER = "mlflow.user"

SUMMARY_METRICS = {"best": "best", "held_out": "held_out", "last": "last", "late": "late_mean", "whole": "overall_mean"}
MAX_NAME_LENGTH = 240


def sanitize_name(name: str) -> str:
    """Return `name` as MLflow accepts it: other characters become `_`, and it is cut to `MAX_NAME_LENGTH`."""
    return re.sub(r"[^\w.\- ]|^\.|^$", "_", name)[:MAX_NAME_LENGTH]
