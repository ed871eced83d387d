"""A user's code that draws from shared generators, or changes a global that a kernel has captured."""

import os
import random
from typing import ClassVar

import gymnasium
import numpy as np
import pytest

from pipeline.environments import make_task
from rlfa import Learner, kernel, train
from rlfa.training.serialization import import_class
from tests.science.harness import assert_results_equal, replace_settings

MODULE_GENERATOR, MODULE_RANDOM_STATE = np.random.default_rng(), np.random.RandomState()
OFFSET = 0


@kernel
def draw_in_kernel():
    return np.random.random()  # noqa: NPY002


@kernel
def get_offset():
    return OFFSET


class GeneratorOwner:
    generator = random.Random()


DRAWS = {
    "np.random": np.random.random,
    "random": random.random,
    "a new generator": lambda: np.random.default_rng().random(),
    "a module's generator": MODULE_GENERATOR.random,
    "a module's RandomState": MODULE_RANDOM_STATE.random,
    "a class's generator": GeneratorOwner.generator.random,
    "a space": lambda: gymnasium.spaces.Box(0, 1).sample()[0],
    "a new random.Random": lambda: random.Random().random(),
    "random.seed(None)": lambda: random.seed() or random.random(),
    "a kernel": draw_in_kernel,
    "nothing": lambda: 0.75,
}


class RandomRewardEnv(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Box(0, 1), gymnasium.spaces.Discrete(2)

    def __init__(self, draw):
        self.draw = DRAWS[draw]

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), self.draw() * action, False, False, {}


gymnasium.register("RandomReward-v0", RandomRewardEnv)
built_seeds = []


class RandomLearner(Learner):
    draw: str = "nothing"

    def build(self, problem, seeds):
        built_seeds.append(seeds)
        return self

    def act(self, turn, player, learning):
        turn.actions[:] = [DRAWS[self.draw]() > 0.5 for _ in turn.actions]

    def end_trial(self, turn, lane, reward, terminal):
        pass


def make_random_reward_task(draw):
    return make_task("gymnasium", id="RandomReward-v0", options={"draw": draw}, episodes=8, max_steps=4)


@pytest.mark.parametrize("draw", list(DRAWS)[:-1])
@pytest.mark.parametrize("consumer", ["environment", "learner"])
def test_a_seed_gives_the_same_curve_alone_and_in_any_batch(draw, consumer):
    pairing = (
        (make_random_reward_task(draw), RandomLearner())
        if consumer == "environment"
        else (make_random_reward_task("nothing"), RandomLearner(draw=draw))
    )
    first, _, last = train(*pairing, [1, 2, 3])
    DRAWS[draw]()
    assert_results_equal(last, *train(*pairing, [3]))
    assert_results_equal(first, list(train(*pairing, [5, 1]))[1])
    assert first.curve["reward"].tolist() != last.curve["reward"].tolist()


def test_the_callers_generator_states_are_restored():
    random.seed(7)
    list(train(make_random_reward_task("random"), RandomLearner(), [1]))
    assert random.random() == random.Random(7).random()


def test_seeds_that_use_no_shared_generator_run_in_one_batch():
    built_seeds.clear()
    list(train(make_random_reward_task("nothing"), RandomLearner(), [1, 2, 3]))
    assert built_seeds[-1][:3] == [1, 2, 3]


class SharedCounterEnv(RandomRewardEnv):
    """The reward is the number of steps since the last reset, which all instances count in one list."""

    steps: ClassVar = []

    def reset(self, *, seed=None, options=None):
        self.steps.clear()
        return super().reset()

    def step(self, action):
        self.steps.append(action)
        return np.zeros(1, np.float32), len(self.steps), False, False, {}


gymnasium.register("SharedCounter-v0", SharedCounterEnv)


@pytest.mark.parametrize("seeds", [[1, 2], [1, 2, 3, 4]])
def test_environments_that_share_a_class_attribute_run_one_at_a_time(seeds):
    task = replace_settings(make_random_reward_task("nothing"), id="SharedCounter-v0")
    assert [result.curve["reward"].tolist() for result in train(task, RandomLearner(), seeds)] == [[10] * 8] * len(
        seeds
    )


@pytest.mark.parametrize("seeds", [[1], [1, 2]])
def test_an_unseedable_source_of_randomness_is_rejected(seeds, monkeypatch):
    monkeypatch.setitem(DRAWS, "urandom", lambda: os.urandom(1)[0])
    with pytest.raises(ValueError, match=r"seed 1 gave different results.*os\.urandom"):
        list(train(make_random_reward_task("urandom"), RandomLearner(), seeds))


def test_random_draws_at_import_time_are_deterministic(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("drawn_once", "drawn_again"):
        (tmp_path / f"{name}.py").write_text("import numpy as np\nWEIGHT = np.random.random()")
    assert import_class("drawn_once.WEIGHT") == import_class("drawn_again.WEIGHT")


def test_a_global_modified_after_compilation_is_reported(monkeypatch):
    assert get_offset() == 0
    monkeypatch.setitem(globals(), "OFFSET", 1)
    with pytest.raises(ValueError, match="OFFSET has changed since the kernel get_offset was compiled"):
        list(train(make_random_reward_task("nothing"), RandomLearner(), [1]))
