"""Converts report data of format 1, which release 0.1 wrote.

That format has no seed lists, changed settings, measures or scenes; they are derived here from what it has.
It has no factors, display names, figures or published results either; the caller supplies those.
"""

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.schema.configuration import serialize_measures
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Exhibit, Study, Sweep, map_configurations
from rlfa.tasks.episodic.measures import MEASURES as EPISODIC_MEASURES
from rlfa.tasks.soccer.measures import MEASURES as SOCCER_MEASURES


def migrate_record(record: dict[str, Any], study_name: str, run_seeds: Iterable[int]) -> None:
    """Complete a configuration's JSON record in place, so that it can be deserialized.

    Args:
        record: The configuration's entry in report.json.
        study_name: The study that contains it.
        run_seeds: The seeds that have results.
    """
    record |= {
        "study": study_name,
        "seeds": sorted([*run_seeds, *map(int, record["missing"])]),
        "command": re.sub(r" seed=\d+ seeds=\d+$", "", record["command"]),
    }


def migrate_report(sweep: Sweep, complete_study: Callable[[Study, Sweep], Study]) -> Sweep:
    """Return a deserialized sweep with the fields that format 1 lacks.

    Args:
        sweep: The report's sweep, with its runs.
        complete_study: Returns a study of the sweep with what the installed YAML files declare for it.
    """
    assignments = [argument for argument in shlex.split(sweep.command) if "=" in argument]
    overrides = [text for text in assignments if text.lstrip("+").partition("=")[0] not in ("study", "scale")]
    command_keys = _list_override_keys(sweep.command)
    sweep = map_configurations(sweep, lambda configuration: _migrate_configuration(configuration, command_keys))
    return replace(sweep, studies=[complete_study(study, sweep) for study in sweep.studies], overrides=overrides)


def migrate_exhibit(exhibit: Exhibit) -> Exhibit:
    """Return the current form of an exhibit of any format. A replay of format 1 has positions instead of a scene."""
    if exhibit["kind"] != "replay" or "scene" in exhibit:
        return exhibit

    # Imported here because they import Numba.
    from rlfa.tasks.episodic.task import add_episode_captions
    from rlfa.tasks.mountain_car.scene import create_car_scene
    from rlfa.tasks.soccer.scene import create_game_scene, describe_clip

    if exhibit["task"] == "soccer":  # positions are in thousandths
        players = np.reshape(exhibit["players"], (len(exhibit["players"]), -1, 3)) / (1000, 1000, 1)
        scene = create_game_scene(players, np.divide(exhibit["ball"], 1000), exhibit["score"], "opponent")
        description = describe_clip(exhibit["score"], exhibit["length"] - 1, len(exhibit["scores"]), exhibit["total"])
        scene = replace(scene, description=description)
    else:
        scene = add_episode_captions(create_car_scene(exhibit["position"]), exhibit["length"])
    return {key: exhibit[key] for key in ("kind", "study", "configuration", "seed")} | {"scene": scene.to_json()}


def _migrate_configuration(stored: Configuration, command_keys: list[str]) -> Configuration:
    changes = {key: stored.settings[key] for key in _list_override_keys(stored.command) if key in stored.settings}
    row_label = re.split(r" \S+=", stored.label)[0]
    columns = {name for run in stored.runs for name in run.curve}  # release 0.1 classified a user's task by these
    measures = SOCCER_MEASURES if "goals_for" in columns else EPISODIC_MEASURES if "steps" in columns else {}
    return replace(
        stored,
        changes=changes,
        overridden=[key for key in changes if key in command_keys],
        row="" if row_label == stored.learner else row_label,
        declared=serialize_measures(stored.task_measures or measures),
    )


def _list_override_keys(command: str) -> list[str]:
    """Return the key of each argument, cut to two levels: `+task.options.a=1` gives `task.options`."""
    return [".".join(argument.lstrip("+~").partition("=")[0].split(".")[:2]) for argument in shlex.split(command)]
