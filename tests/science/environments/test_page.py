"""docs/environments.md as it is written."""

import re
import shlex

import numpy as np
import pytest

import pipeline
from tests.science import manual

PAGE = "environments.md"
RECIPES = re.findall(r"^\| `(\w+)` \|(.*)\| ([\d,]+) \|$", (manual.DOCS / PAGE).read_text(encoding="utf-8"), re.M)


def test_the_cells():
    pettingzoo, gymnasium, pitches, car = results = {}, {}, {}, {}
    for cell, names in zip(manual.read_cells(PAGE), results, strict=True):
        exec(cell, names)
    assert pettingzoo["picture"].ndim == 3 and all(pettingzoo["truncations"].values())
    assert gymnasium["observations"].shape == (64, 3, 14) and gymnasium["states"].shape == (64, 35)
    assert pitches["observations"].shape == (256, 3, 14) and pitches["goals_for"].any()
    assert car["reward"] == -1


def test_the_commands_are_accepted():
    """Their learning is tested with the task."""
    tasks = [pipeline.configure(*shlex.split(command)[2:])[0] for command in manual.read_commands(PAGE)]
    assert [task.id for task in tasks] == ["MountainCar-v0", "Acrobot-v1", "CartPole-v1"]


@pytest.mark.slow
def test_the_pole_is_balanced():
    rewards = pipeline.train(*shlex.split(manual.read_commands(PAGE)[2])[2:]).reward
    assert rewards[:20].mean() < 50 and rewards[-50:].mean() > 300


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings", "steps"), RECIPES)
def test_the_soccer_learners_learn_mountain_car_as_stated(name, settings, steps):
    overrides = [f"learner.{setting}" for setting in re.findall("`(.*?)`", settings)]
    frame = pipeline.train("task=mountain_car", f"learner={name}", "seed=100", "seeds=16", *overrides)
    final_steps = frame[frame.episode > 90].groupby("seed").steps.mean()
    assert np.median(final_steps) == pytest.approx(int(steps.replace(",", "")), rel=0.3)
