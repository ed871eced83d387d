"""Factories of the environments, with default settings from conf/task/: `soccer_env(team_size=3)`.

Other keywords than a factory's own go to `make_task`. See docs/environments.md.
Importing this module registers `rlfa/MountainCar-v0` and `rlfa/Soccer-v0` with Gymnasium.
"""

from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode

from pipeline.config.catalog import Catalog
from pipeline.plan.instantiation import build_pairing
from pipeline.schema.paths import resolve_directory
from rlfa.environments.mountain_car import MountainCarEnv
from rlfa.environments.outside import play_test_phase, save_test
from rlfa.environments.pitches import Pitches
from rlfa.environments.soccer import SoccerEnv
from rlfa.environments.soccer_gymnasium import SoccerTeamEnv, SoccerVectorEnv
from rlfa.training.trained import PolicyFunction

# A task is validated with a learner. This one suits every task, as it needs no one-hot inputs with that encoding.
PLACEHOLDER_LEARNER = {"learner": "q_lin", "learner.legacy_encoding": True}


def make_task(name: str, /, *, output: str | Path = ".", **settings: Any) -> Any:
    """Create a task from its YAML file.

    Args:
        name: The name of the task, such as "soccer".
        output: The output directory that holds any stored run that a setting names.
        **settings: Overrides of the task's settings.
    """
    overrides = {f"task.{key}": value for key, value in settings.items()}
    return build_pairing(Catalog(), {"task": name} | PLACEHOLDER_LEARNER | overrides, resolve_directory(output))[0]


def mountain_car_env(*, render_mode: str | None = None, **settings: Any) -> MountainCarEnv:
    """Create Mountain Car as a Gymnasium environment."""
    return MountainCarEnv(make_task("mountain_car", **settings), render_mode=render_mode)


def soccer_env(
    *, self_play: bool = False, squash_inputs: bool = False, render_mode: str | None = None, **settings: Any
) -> SoccerEnv:
    """Create soccer as a PettingZoo environment, with one agent for each player."""
    return SoccerEnv(
        make_task("soccer", **settings), self_play=self_play, squash_inputs=squash_inputs, render_mode=render_mode
    )


def soccer_team_env(*, squash_inputs: bool = False, render_mode: str | None = None, **settings: Any) -> SoccerTeamEnv:
    """Create soccer as a Gymnasium environment, with one agent for the home team."""
    return SoccerTeamEnv(make_task("soccer", **settings), squash_inputs=squash_inputs, render_mode=render_mode)


def soccer_vector_env(
    num_envs: int,
    *,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: int | None = None,
    squash_inputs: bool = False,
    render_mode: str | None = None,
    **settings: Any,
) -> SoccerVectorEnv:
    """Create `num_envs` games of `soccer_team_env` as one Gymnasium vector environment."""
    return SoccerVectorEnv(
        make_task("soccer", **settings),
        num_envs,
        autoreset_mode=autoreset_mode,
        max_episode_steps=max_episode_steps,
        squash_inputs=squash_inputs,
        render_mode=render_mode,
    )


def soccer_pitches(count: int, *, self_play: bool = False, squash_inputs: bool = False, **settings: Any) -> Pitches:
    """Create `count` games of soccer with a NumPy interface."""
    return Pitches(make_task("soccer", **settings), count, self_play=self_play, squash_inputs=squash_inputs)


def record_test(
    policy: PolicyFunction,
    file: str | Path | None = None,
    *,
    seed: int = 0,
    games: int = 0,
    squash_inputs: bool = False,
    **settings: Any,
) -> dict[str, float]:
    """Play a test phase of soccer with a policy that was trained outside rlfa.

    Args:
        policy: Maps `observations[row, input]` to `actions[row]`.
        file: A .jsonl file to which the result is appended.
        seed: The seed of the policy's training.
        games: The number of training games so far.
        squash_inputs: Whether distances and angles are scaled into [0, 1].
        **settings: Overrides of the task's settings.

    Returns:
        A row of the curve: games, goals and action frequencies.
    """
    test = play_test_phase(policy, make_task("soccer", **settings), seed, games, squash_inputs)
    if file is not None:
        save_test(test, Path(file).expanduser())
    return {"games": test.games, **test.columns}


# `gymnasium.make` reads the render modes from the entry point.
mountain_car_env.metadata = MountainCarEnv.metadata  # type: ignore[attr-defined]
soccer_team_env.metadata = SoccerTeamEnv.metadata  # type: ignore[attr-defined]
gymnasium.register("rlfa/MountainCar-v0", f"{__name__}:mountain_car_env")
gymnasium.register("rlfa/Soccer-v0", f"{__name__}:soccer_team_env", vector_entry_point=f"{__name__}:soccer_vector_env")
