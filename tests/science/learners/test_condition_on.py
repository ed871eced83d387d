"""Filters that are split by two-valued inputs, and the cost of categorical inputs."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from pipeline import configure
from pipeline.schema.errors import InputError
from rlfa.training import train
from tests.science.harness import AgentDriver, make_box_problem, make_learner, make_soccer_task

EXPLORING = {"filters": 1, "cells": 4, "p_max": (0, 0)}


@pytest.mark.parametrize("name", ["cmac_model", "cmac_q"])
def test_each_combination_of_conditions_learns_like_a_separate_agent(name):
    problem, rng = make_box_problem(4, high=3), np.random.default_rng(0)
    conditioned = AgentDriver(make_learner(name, condition_on=["x0", "x1"], **EXPLORING), problem)
    separate = {flags: AgentDriver(make_learner(name, **EXPLORING), problem) for flags in product((0, 3), repeat=2)}
    for flags in list(separate) * 10:
        steps, reward = rng.integers(4, size=(5, 3)), rng.choice([-1, 1])
        for agent in (conditioned, separate[flags]):
            for *inputs, action in steps:
                agent.act([*flags, *inputs], action)
            agent.end(reward)
    for flags, inputs in product(separate, product(range(4), repeat=2)):
        expected = separate[flags].values([*flags, *inputs])
        assert expected.any()
        np.testing.assert_allclose(conditioned.values([*flags, *inputs]), expected, atol=1e-5)


def test_a_two_valued_input_doubles_a_filter():
    problem = make_soccer_task().problem(plain := make_learner("cmac_model"))
    assert make_learner("cmac_model_conditioned").get_filter_sizes(problem) == [
        2 * size for size in plain.get_filter_sizes(problem)
    ]
    combined = make_learner("cmac_model", combine=[["has_ball", "ball_angle"]])
    assert max(combined.get_filter_sizes(problem)) == 2 * plain.cells


@pytest.mark.parametrize("category_count", [2, 3, 7, 300])
def test_each_category_has_its_own_cell(category_count):
    problem = replace(make_box_problem(2, high=category_count - 1), value_counts={"x0": category_count})
    for combine in ([], [["x0", "x1"]]):
        agent = AgentDriver(make_learner("cmac_q", filters=1, cells=3, combine=combine), problem)
        cells = set()
        for category in range(category_count):
            agent.values([category, 0])
            cells.add(tuple(agent.agent.cmac.active[:, 0]))
        assert len(cells) == category_count


def test_a_large_filter_does_not_enlarge_the_others():
    combine = "learner.combine=[[ball_distance,ball_angle]]"
    task, model = configure("learner=cmac_model_conditioned", "task.inputs=extended", "task.team_size=3", combine)
    slot_count = 2 * (800 * 802 + 22 * 40 * 42)
    assert model.bytes_per_seed(task.problem(model)) == slot_count * 26


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("has_bal", "the nearest is 'has_ball'"),
        ("ball_angle", "'ball_angle' is continuous"),
        ("has_ball,has_ball", "more than once"),
    ],
)
def test_an_invalid_condition_is_rejected(names, message):
    with pytest.raises(InputError, match=message):
        configure("learner=cmac_model", f"learner.condition_on=[{names}]")


def test_the_preset_changes_only_the_split_the_exploration_and_the_ties():
    original, conditioned = (make_learner(name).model_dump() for name in ("cmac_model", "cmac_model_conditioned"))
    assert conditioned == original | {"condition_on": ("has_ball",), "p_max": (1, 1), "ties": "last"}


def test_greedy_models_win_only_with_the_split():
    task = make_soccer_task(opponent=0.75, inputs="extended", games=20, test_every=20, test_games=5)

    def count_wins(condition_on):
        results = train(task, make_learner("cmac_model_conditioned", condition_on=condition_on), range(8))
        return sum(result.curve["goals_for"][-1] > result.curve["goals_against"][-1] for result in results)

    assert count_wins(["has_ball"]) >= 7
    assert count_wins([]) <= 1
