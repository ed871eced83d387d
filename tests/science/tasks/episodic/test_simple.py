"""The examples of docs/own-tasks.md, and the errors for an invalid `SimpleTask`."""

import json
import math
import shlex
import sys

import numpy as np
import pytest
from PIL import Image

from pipeline import configure, load
from pipeline.report.data import load_exhibits
from rlfa import SimpleTask, kernel, train
from tests.pipeline.harness import RLFA, Process
from tests.pipeline.stored import fill_store
from tests.science import manual
from tests.science.harness import assert_results_equal, make_learner, make_trained
from tests.science.test_trained import InMemoryStore, assert_matches_tail

PAGE = "own-tasks.md"


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    example_directory, path = tmp_path_factory.mktemp("own"), sys.path.copy()
    manual.write_files(PAGE, example_directory)
    yield example_directory
    sys.path[:] = path


def configure_puddles(example_directory, *overrides):
    return configure(
        "task=puddles", "learner=tile_sarsa", "learner.tiles=5", *overrides, config_dir=example_directory / "mine"
    )


@pytest.mark.parametrize(
    ("state", "reward", "terminal"),
    [((0.3, 0.7), -41, False), ((0.45, 0.7), -81, False), ((0.7, 0.1), -1, False), ((0.95, 0.98), -1, True)],
)
def test_a_step_north_in_the_puddle_world(state, reward, terminal, example_directory):
    task, _ = configure_puddles(example_directory, "task.noise=0")
    assert task.step(np.array(state), 0, np.random.default_rng(0)) == (pytest.approx(reward), terminal)


def test_the_agent_learns_to_avoid_puddles_in_any_batch(example_directory):
    task, learner_settings = configure_puddles(example_directory)
    results = list(train(task, learner_settings, range(3)))
    wetness = np.mean([task.measures["wetness"].formula(result.curve) for result in results], axis=0)
    assert wetness.min() >= 0 and wetness[-50:].mean() < wetness[:20].mean() / 5
    assert_results_equal(next(train(task, learner_settings, [2])), results[2])
    trained = make_trained(task, learner_settings, results[2])
    assert task.replay(trained).moving[0].points[-1].sum() >= 1.9
    assert task.evaluate(trained, [0])[0].keys() == {"episode", "steps", "reward"}


def test_resumed_episodes_equal_one_run(example_directory):
    store, (task, learner_settings) = InMemoryStore(), configure_puddles(example_directory, "task.episodes=2")
    run, _ = store.train_and_save(task, learner_settings)
    assert_matches_tail(
        *store.train(task, learner_settings, resume=run.id), *store.train(task, learner_settings, episodes=4), 2
    )


class Corridor(SimpleTask):
    name = "corridor"
    inputs = {"x": (0, 2)}  # noqa: RUF012
    actions = 2

    def start(self, state, random):
        state[0] = 0

    def step(self, state, action, random):
        state += 1
        return 0.1 * state[0], state[0] == 4


def make_corridor(**members):
    return type("Own", (Corridor,), members | {"__module__": __name__})(episodes=2, max_steps=9)


def test_rewards_are_summed_and_states_are_clipped():
    drawn_states = []
    task = make_corridor(draw=lambda self, states: drawn_states.append(states[:, 0].tolist()))
    learner_settings = make_learner("tile_sarsa", squash_inputs=True)
    (result,) = train(task, learner_settings, [0])
    assert result.curve["steps"].tolist() == [4, 4] and result.curve["reward"] == pytest.approx([1, 1])
    task.replay(make_trained(task, learner_settings, result))
    assert drawn_states == [[0, 1, 2, 2, 2]]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"inputs": {"x": (1, 1)}}, "low below high"),
        ({"inputs": {"x": (0, math.inf)}}, "finite range"),
        ({"actions": ("left", "right")}, "must be the number of actions"),
        ({"dynamics": lambda self: object()}, "needs `start`"),
        ({"step": kernel(Corridor.step)}, "belongs in a NamedTuple"),
        ({"start": lambda self, state, random: np.zeros(1)}, "write into the state"),
        ({"start": lambda self, state, random: state.fill(np.nan)}, "NaN"),
        ({"step": lambda self, state, action, random: (math.inf, True)}, "not finite"),
        ({"step": lambda self, state, action, random: (state, -1, True)}, "too many values"),
    ],
)
def test_an_invalid_task_is_reported(members, message):
    with pytest.raises(ValueError, match=message):
        next(train(make_corridor(**members), make_learner("tile_sarsa"), [0]))


@pytest.mark.slow
def test_the_documented_commands(example_directory):
    sweep, replay, run = (shlex.split(command)[1:] for command in manual.read_commands(PAGE))
    fill_store(
        example_directory, *sweep[3:], config_directories=[example_directory / "mine"]
    )  # as the sweep does, but without starting Ray
    page = (
        example_directory
        / Process([*RLFA, "report", *sweep[1:]], example_directory).wait_for_exit().out.splitlines()[-1]
    )
    assert "cost of puddles" in page.read_text(encoding="utf-8")
    exhibits = load_exhibits(page.parent / "data")
    assert any(exhibit["kind"] == "replay" for exhibit in exhibits)
    with Image.open(
        example_directory / Process([*RLFA, *replay], example_directory).wait_for_exit().out.splitlines()[-1]
    ) as gif:
        assert (np.array(gif.convert("RGB")) == (0, 0, 128)).all(-1).any()
    kernel_curves = [
        json.loads(line)["curve"] for line in Process([*RLFA, *run], example_directory).wait_for_exit().out.splitlines()
    ]
    python_curves = load(*sweep[3:], output=example_directory, config_dir=example_directory / "mine").query(
        "`learner.tiles` == 10"
    )
    assert [row["reward"] for curve in kernel_curves for row in curve] == pytest.approx(python_curves.reward.tolist())
