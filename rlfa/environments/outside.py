"""Evaluates a policy function by the thesis's protocol (Wiering, 7.4.3), for `rlfa.learners.outside` to read."""

from pathlib import Path

import numpy as np

from rlfa.learners.outside import SUFFIX, SavedTest, get_test_conditions, read_tests
from rlfa.tasks.soccer.measures import GOAL_COLUMNS
from rlfa.tasks.soccer.rules import ACTIONS
from rlfa.tasks.soccer.task import Soccer
from rlfa.tasks.soccer.training import Games
from rlfa.training.batch import split_seeds
from rlfa.training.trained import PolicyFunction, Trained


def play_test_phase(policy: PolicyFunction, task: Soccer, seed: int, games: int, squash_inputs: bool) -> SavedTest:
    """Play a test phase, with one game in each lane: a network evaluates many observations as fast as one.

    Args:
        policy: Maps `observations[row, input]` to `actions[row]`.
        task: The settings.
        seed: The seed of the policy's training.
        games: The number of training games so far.
        squash_inputs: Whether distances and angles are scaled into [0, 1].
    """
    test = SavedTest(seed=seed, games=games, columns={}, conditions=get_test_conditions(task))
    single_game_task = task.model_copy(update={"test_games": 1})
    team = Trained.from_function(policy, single_game_task, squash_inputs)
    game_seeds = np.random.SeedSequence([test.seed, test.games]).generate_state(task.test_games).tolist()
    batch_results = [
        (Games(single_game_task, team.create_batch(batch_seeds)).run_test_phase(test.games), len(batch_seeds))
        for batch_seeds in split_seeds(game_seeds)
    ]
    game_columns = {
        name: np.concatenate([columns[name][:lane_count] for columns, lane_count in batch_results])
        for name in batch_results[0][0]
    }
    goals = {side: int(game_columns[side].sum()) for side in GOAL_COLUMNS}
    return test.model_copy(
        update={"columns": goals | {name: float(game_columns[name].mean().round(4)) for name in ACTIONS}}
    )


def save_test(test: SavedTest, file: Path) -> None:
    """Append `test` to `file`.

    Raises:
        ValueError: `file` has the wrong suffix, or has this test already, which would mix two trainings in one curve.
    """
    if file.suffix != SUFFIX:
        raise ValueError(f"the name of a file of tests must end in {SUFFIX}, unlike {file}")
    for saved in read_tests(file) if file.exists() else []:
        if (saved.seed, saved.games, saved.conditions) == (test.seed, test.games, test.conditions):
            raise ValueError(
                f"{file} already has a test of seed {test.seed} after {test.games} games; "
                "a new training needs a new seed or a new file"
            )
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a+", encoding="utf-8") as stream:
        stream.seek(0)
        separator = "" if stream.read()[-1:] in ("", "\n") else "\n"  # an editor may omit the final newline
        stream.write(f"{separator}{test.model_dump_json()}\n")
