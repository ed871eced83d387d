"""Migrations: data of earlier releases are converted when they are loaded. Stored files are never rewritten.

This module updates the dotted names in results, plans and report data. `report_format_1` converts the reports of
release 0.1. When a task, a learner, a measure's formula or a report function moves, add it to `MOVED_NAMES`.
"""

from collections.abc import Mapping
from typing import Any

MOVED_NAMES = {
    # After release 0.1.0
    "rlfa.soccer.task.Soccer": "rlfa.tasks.soccer.task.Soccer",
    "rlfa.soccer.breakdown.Breakdown": "rlfa.tasks.soccer.task.Soccer",
    "rlfa.mountain_car.task.MountainCar": "rlfa.tasks.mountain_car.task.MountainCar",
    "rlfa.maze.task.Maze": "rlfa.tasks.maze.task.Maze",
    "rlfa.gym.task.Gymnasium": "rlfa.tasks.gymnasium.task.Gymnasium",
    "rlfa.learners.scripted.Scripted": "rlfa.tasks.soccer.scripted.Scripted",
    # After release 0.2.0
    "pipeline.report.exhibits.extras": "pipeline.exhibits.extras",
}


def migrate_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the current form of flat `settings` of any release.

    Each `_target_` gets its current name, and the former breakdown task becomes soccer with `task.pretrain`.
    """
    migrated = {
        key: MOVED_NAMES.get(value, value) if key.endswith("._target_") else value for key, value in settings.items()
    }
    if settings.get("task._target_") == "rlfa.soccer.breakdown.Breakdown":
        source = {name: migrated.pop(f"task.source_{name}") for name in ("runs", "games", "test_every")}
        greediness = migrated.pop("task.greediness")
        migrated["task.pretrain"] = source | {"then": {"greediness": [greediness, greediness]}}
    return migrated


def migrate_function_names(value: Any, key: str = "") -> Any:
    """Return a copy of a JSON value with the current dotted name under each `make` and `formula` key.

    Args:
        value: A study's presentation, a `_display_` block or serialized measures, or a list of those.
        key: The key that holds `value`, in recursive calls.
    """
    if isinstance(value, dict):
        return {name: migrate_function_names(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(migrate_function_names, value))
    return MOVED_NAMES.get(value, value) if key in ("make", "formula") else value
