"""Selecting and recording the report's animated replays."""

import logging
from collections.abc import Sequence

from pipeline.analysis import results
from pipeline.exhibits.trained_runs import load_trained_run, make_exhibit
from pipeline.schema import factors
from pipeline.schema.results import Configuration
from pipeline.schema.selectors import filter_study
from pipeline.schema.sweep import Exhibit, Sweep
from rlfa.training.user_seeding import seed_user_code

MAX_GAME_REPLAYS = 4  # per two-sided task; any other task has one replay
REPLAY_STEPS = 900

logger = logging.getLogger(__name__)


def select_replay_configurations(sweep: Sweep) -> list[Configuration]:
    """Select the configurations to replay.

    Returns:
        For each task, its best result. For a two-sided task, the most even match of each of the top-scoring learners.
    """
    candidates = []
    for study in sweep.studies:
        preferred = set(filter_study(study, study.presentation.get("replay", {})).configurations)
        trained = [row for row in study.configurations if row.curves and len(row.time) > 1 and not row.remark]
        for group in factors.group_by_settings(trained, factors.PAIRING_KEYS):
            candidates.append([row for row in group if row in preferred] or group)
    selected = []
    for groups in factors.group_by(candidates, lambda group: group[0].setting("task._target_")).values():
        if all(group[0].get_measure().sides for group in groups):
            by_learner = factors.group_by(groups, lambda group: group[0].learner)
            games = [
                max(first, key=lambda row: min(results.get_score(row, -1)[:2])) for first, *_ in by_learner.values()
            ]
            selected += sorted(games, key=lambda row: -results.get_score(row, -1).scored)[:MAX_GAME_REPLAYS]
        else:
            selected.append(
                max(groups[0], key=lambda row: row.get_measure().sign * results.get_run_results(row).mean())
            )
    return selected


def record_replay(configuration: Configuration, previous_exhibits: Sequence[Exhibit] = ()) -> Exhibit | None:
    """Replay a configuration's median run.

    Args:
        configuration: A configuration with runs.
        previous_exhibits: Searched for a replay of the same run if replaying fails.

    Returns:
        An exhibit of kind "replay", one of kind "no replay" with the error, or None if the task has no scene.
    """
    run = configuration.runs[results.find_median_run(configuration)]
    identity = make_exhibit("replay", configuration, run)
    try:
        agent = load_trained_run(configuration, run)
        with seed_user_code(agent.task, agent.learner, run.seed, is_test=True):
            scene = agent.task.replay(agent, REPLAY_STEPS)
        return identity | {"scene": scene.to_json()} if scene else None
    except Exception as error:  # an error in user code must not abort the report
        for exhibit in previous_exhibits:
            if identity.items() <= exhibit.items():
                return exhibit
        logger.warning("The report has no replay of %s: %s", configuration.name, error)
        return identity | {"kind": "no replay", "error": str(error)}
