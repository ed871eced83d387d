"""A learner validates the `Problem`, regardless of the task's name."""

import pytest

from pipeline.workflows.notebook import configure
from rlfa.tasks.mountain_car.task import MountainCar
from rlfa.training import train, validate_pairing
from tests.science.harness import (
    assert_results_equal,
    make_box_problem,
    make_learner,
    make_soccer_task,
    replace_settings,
)

ONE_PLAYER = ("tile_sarsa", "residual_gradient", "olgarb", "backprop_sarsa")


class CustomTask(MountainCar):
    name = "own"


def configure_mountain_car(name):
    return configure("task=mountain_car", "task.episodes=2", "task.max_steps=50", f"learner={name}")


@pytest.mark.parametrize("name", ONE_PLAYER)
def test_any_task_for_one_player_is_accepted_and_a_team_is_not(name):
    task, settings = configure_mountain_car(name)
    validate_pairing(CustomTask(**task.model_dump()), settings)
    with pytest.raises(ValueError, match="one player, but the task has 3"):
        settings.check(make_box_problem(2, players=3))


def test_a_task_of_another_name_gives_the_same_result():
    task, settings = configure_mountain_car("tile_sarsa")
    assert_results_equal(*(next(train(variant, settings, [0])) for variant in (task, CustomTask(**task.model_dump()))))


def test_a_team_may_have_an_agent_for_each_player():
    validate_pairing(
        make_soccer_task(team_size=3),
        replace_settings(configure_mountain_car("backprop_sarsa")[1], shared_policy=False),
    )


def test_tile_coding_rejects_too_many_inputs():
    with pytest.raises(ValueError, match=r"all 14 inputs at once, and its 10\^11 tiles"):
        validate_pairing(make_soccer_task(team_size=1), configure_mountain_car("olgarb")[1])


def test_pipe_needs_games():
    make_learner("pipe").check(make_box_problem(2, has_games=True))
    with pytest.raises(ValueError, match="no games"):
        make_learner("pipe").check(make_box_problem(2))
