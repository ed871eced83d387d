"""What passes between an environment and a learner: categories, ranges, shapes, rewards and options."""

import json

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from pipeline.workflows.notebook import configure
from rlfa import SimpleTask, train
from rlfa.tasks.gymnasium.spaces import make_flattener
from rlfa.tasks.maze.task import Maze
from rlfa.training import validate_pairing
from rlfa.training.serialization import flatten_settings, instantiate_settings
from tests.science.harness import make_learner, make_trained, replace_settings
from tests.science.tasks.gymnasium.quiz import Gauge, make_quiz

SARSA = make_learner("tile_sarsa", tiles=2, epsilon=0.02, learning_rate=0.1)


def measure_late_reward(task, learner_settings):
    (result,) = train(task, learner_settings, [0])
    return result.curve["reward"][-500:].mean()


def test_tile_coding_resolves_the_third_input_as_finely_as_the_first():
    assert measure_late_reward(make_quiz("Gauge", 3000, dial_count=3), SARSA) > 0.96


@pytest.mark.parametrize("squash_inputs", [False, True])
@pytest.mark.parametrize(("origin", "width"), [(1.7e9, 60), (-1e12, 1), (0, 1e-42)])
def test_a_range_that_float32_cannot_resolve_is_learned_like_any_other(origin, width, squash_inputs):
    task, learner_settings = (
        make_quiz("Gauge", 2000, origin=origin, width=width),
        replace_settings(SARSA, squash_inputs=squash_inputs),
    )
    (result,) = train(task, learner_settings, [0])
    assert result.curve["reward"][-500:].mean() > 0.96
    values = make_trained(task, learner_settings, result).values([[origin + 0.2 * width], [origin + 0.5 * width]])
    assert values.argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize(
    "learner_settings",
    [
        replace_settings(SARSA, epsilon=0.1),
        make_learner("cmac_q", p_max=(0.9, 0.9), learning_rate=0.5),
        make_learner("q_lin", online=True, learning_rate=0.2, greediness=(1, 20)),
    ],
    ids=["tiles", "filters", "one-hot"],
)
def test_each_discrete_value_is_a_category(learner_settings):
    task = make_quiz("Flashcards", 3000, card_count=64)
    (result,) = train(task, learner_settings, [0])
    values = make_trained(task, learner_settings, result).values(5 + np.arange(64)[:, None])
    assert (values.argmax(axis=1) == np.bitwise_count(np.arange(64)) % 2).mean() > 0.95


@pytest.mark.parametrize("learner_settings", [SARSA, make_learner("q_lin")])
def test_too_many_categories_are_refused_unless_bounds_make_them_numbers(learner_settings):
    with pytest.raises(ValueError, match=r"task\.bounds"):
        validate_pairing(make_quiz("Flashcards", 1, card_count=10**9), learner_settings)
    validate_pairing(make_quiz("Flashcards", 1, [[0, 10**9]], card_count=10**9), learner_settings)


class Timetable(SimpleTask):
    name, actions = "timetable", 2
    inputs = {"platform": range(1, 4), "time": (1.7e9, 1.7e9 + 60)}  # noqa: RUF012

    reward_size: int = 1

    def start(self, state, random):
        state[:] = random.integers(1, 4), 1.7e9 + 60 * random.random()

    def step(self, state, action, random):
        return np.full(self.reward_size, action == ((state[0] == 2) != (state[1] > 1.7e9 + 30))), True


def test_a_simple_task_has_categories_and_large_ranges_too():
    task = Timetable(episodes=3000, max_steps=1)
    assert measure_late_reward(task, SARSA) > 0.95
    learner_settings, states = make_learner("q_lin"), np.resize([[2, 1.7e9 + 15], [3, 1.7e9 + 45]], (1, 16, 2))
    inputs = task.make_observation_encoder(learner_settings)(states)[0].T
    assert inputs[:2].tolist() == [[0, 1, 0, -0.5], [0, 0, 1, 0.5]]
    np.testing.assert_equal(task.decode_inputs(inputs.astype(float), learner_settings), states[0])
    with pytest.raises(ValueError, match=r"reward .* shape \(2,\)"):
        measure_late_reward(replace_settings(task, reward_size=2), SARSA)


PAIR, TRIPLE = spaces.Box(0, 1, (2,)), spaces.Box(0, 1, (3,))


@pytest.mark.parametrize(
    ("space", "observation", "message"),
    [
        (PAIR, 0.5, r"shape \(\), but its space has shape \(2,\)"),
        (spaces.Box(0, 1, (2, 3)), np.zeros((3, 2)), r"shape \(3, 2\), but its space has shape \(2, 3\)"),
        (spaces.Dict(a=PAIR, b=TRIPLE), {"a": np.zeros(3), "b": np.zeros(2)}, r"\['a'\] has shape \(3,\).*\(2,\)"),
    ],
)
def test_an_observation_of_another_shape_is_refused(space, observation, message):
    with pytest.raises(ValueError, match=message):
        make_flattener(space)(observation)


def test_axes_of_length_one_are_ignored():
    assert make_flattener(PAIR)([[0, 1]]).tolist() == [0, 1]
    assert make_flattener(spaces.Discrete(4))(np.array([3])).tolist() == [3]


class Payout(Gauge):
    """The reward is `table[key]`, as an array."""

    def __init__(self, table, key):
        super().__init__()
        self.reward = np.array(table[key])

    def step(self, action):
        return self.question, self.reward, np.array([True]), False, {}


gymnasium.register("Payout-v0", Payout)


def test_a_reward_may_be_an_array_of_size_one():
    assert measure_late_reward(make_quiz("Payout", 2, table=[[-0.25]], key=0), SARSA) == -0.25
    with pytest.raises(ValueError, match=r"reward .* shape \(2,\)"):
        measure_late_reward(make_quiz("Payout", 2, table=[[1, 2]], key=0), SARSA)


def test_the_keys_of_options_keep_their_types_when_stored():
    options = "task.options={table:{0:-1.0,1:-5.0},key:1}"
    pairing = configure("task=gymnasium", "task.id=Payout-v0", "task.episodes=2", options, "learner=tile_sarsa")
    mixed = replace_settings(pairing[0], options={"table": {1: 2, "1": 3, None: [{0.5: 4}]}, "key": 1})
    for task, expected in ((pairing[0], -5), (mixed, 2)):
        restored = instantiate_settings(json.loads(json.dumps(flatten_settings(task, pairing[1]), sort_keys=True)))
        assert restored[0].options == task.options
        assert measure_late_reward(*restored) == expected


def test_fewer_steps_are_better_only_where_the_task_has_no_reward():
    assert make_quiz("Gauge", 1).measures["steps"].better is Timetable.measures["steps"].better is None
    assert Maze.measures["steps"].better == "lower"
