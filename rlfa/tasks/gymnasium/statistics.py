"""The running statistics of wrappers such as `NormalizeObservation`, which are part of what a run has learned."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from rlfa.interface import Arrays
from rlfa.training.batch import TASK_STATE_PREFIX

MOMENTS = ("mean", "var", "count")  # the attributes of a `RunningMeanStd`


def list_layers(environment: gymnasium.Env) -> list[gymnasium.Env]:
    """Return the unwrapped environment, then its wrappers from the innermost."""
    return [*list_layers(environment.env), environment] if isinstance(environment, gymnasium.Wrapper) else [environment]


def get_statistics(environment: gymnasium.Env) -> Arrays:
    """Return a copy of the running statistics, under their keys in a stored policy."""
    return {key: np.array(getattr(estimator, moment)) for key, _, estimator, moment in _find_moments(environment)}


def restore_statistics(environment: gymnasium.Env, statistics: Arrays, freeze: bool) -> None:
    """Write the result of `get_statistics` to `environment`. With `freeze`, the wrappers stop updating it."""
    for key, layer, estimator, moment in _find_moments(environment):
        if key in statistics:
            value = statistics[key]
            setattr(estimator, moment, value.item() if moment == "count" else value.copy())
            if freeze and hasattr(layer, "update_running_mean"):
                layer.update_running_mean = False


def _find_moments(environment: gymnasium.Env) -> Iterator[tuple[str, Any, Any, str]]:
    """Yield (key, layer, estimator, moment). Keys count estimators, so adding a `TimeLimit` does not change them."""
    estimators = [
        (name, layer, value)
        for layer in list_layers(environment)
        for name, value in vars(layer).items()
        if all(isinstance(getattr(value, moment, None), np.ndarray | np.number | float | int) for moment in MOMENTS)
    ]
    for index, (name, layer, estimator) in enumerate(estimators):
        for moment in MOMENTS:
            yield f"{TASK_STATE_PREFIX}{index}.{name}.{moment}", layer, estimator, moment
