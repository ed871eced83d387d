from typing import ClassVar

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from pipeline.environments import make_task
from pipeline.workflows.notebook import configure
from rlfa import Learner, train
from rlfa.tasks.gymnasium.spaces import describe_components, make_flattener
from rlfa.training.code_dependencies import list_code_modules
from tests.science.harness import assert_results_equal


class Counter(gymnasium.Env):
    """Counts its steps, and rewards the action times the count. Its actions are 5 and 6."""

    observation_space, action_space = spaces.Box(0, np.inf, (1,)), spaces.Discrete(2, start=5)
    closed: ClassVar = []

    def __init__(self, terminate=None, truncate=None, fault=None):
        self.terminate, self.truncate, self.fault = terminate, truncate, fault

    def reset(self, *, seed=None, options=None):
        self.count, self.is_done = 0, False
        return np.zeros(1, np.float32), {}

    def step(self, action):
        assert not self.is_done and self.action_space.contains(action)
        self.count += 1
        self.is_done = self.count in (self.terminate, self.truncate)
        if self.fault == "raise":
            raise KeyError("broken")
        observation = np.full(1, np.nan if self.fault == "observation" else self.count, np.float32)
        reward = np.inf if self.fault == "reward" else action * self.count
        return observation, reward, self.count == self.terminate, self.count == self.truncate, {}

    def close(self):
        self.closed.append(self)


gymnasium.register("Counter-v0", Counter)


def run_counter(squash=False, upper_bound=4, max_steps=9, **options):
    calls = []

    class RecordingLearner(Learner):
        def build(self, problem, seeds):
            calls.clear()  # of the short runs that check repeatability
            return self

        def act(self, turn, player, learning):
            calls.append((turn.inputs[0, 0], turn.rewards[0]))
            turn.actions[:] = 1

        def end_trial(self, turn, lane, reward, terminal):
            calls.append(("terminal" if terminal else "time", reward))

    task = make_task(
        "gymnasium", id="Counter-v0", options=options, bounds=[[0, upper_bound]], episodes=2, max_steps=max_steps
    )
    (result,) = train(task, RecordingLearner(squash_inputs=squash), [0])
    half = len(calls) // 2
    assert calls[:half] == calls[half:]
    return result.curve["steps"].tolist(), result.curve["reward"].tolist(), calls[:half]


@pytest.mark.parametrize("options", [{"terminate": 2}, {"terminate": 2, "truncate": 2}])
def test_termination_gives_the_last_reward_and_no_last_state(options):
    assert run_counter(**options) == ([2, 2], [18, 18], [(0, 0), (1, 6), ("terminal", 12)])


@pytest.mark.parametrize("options", [{"truncate": 2}, {"max_steps": 2}, {"max_episode_steps": 2}])
def test_truncation_shows_the_last_state_to_bootstrap_from(options):
    assert run_counter(**options) == ([2, 2], [18, 18], [(0, 0), (1, 6), (2, 12), ("time", 0)])


def test_observations_are_clipped_to_their_bounds_and_squashed():
    assert [observation for observation, _ in run_counter(squash=True, upper_bound=2, truncate=3)[2][:4]] == [
        -1,
        0,
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("fault", "message"), [("raise", "broken"), ("observation", "NaN"), ("reward", "reward of inf")]
)
def test_a_faulty_environment_stops_the_run_and_is_closed(fault, message):
    with pytest.raises((KeyError, ValueError), match=message):
        run_counter(fault=fault)
    assert Counter.closed[-1].count == 1


def test_a_users_environment_counts_as_a_runs_code():
    task, learner = configure("task=gymnasium", "learner=q_lin", "task.id=Counter-v0", "task.bounds=[[0,1]]")
    assert __name__ in list_code_modules(task, learner)


def test_nested_observations_are_flattened():
    box = spaces.Box(np.float32([[0, 1]]), np.float32([[0.5, 1]]) + np.float32([[0, 2]]))
    space = spaces.Dict(
        a=spaces.Tuple([spaces.Discrete(3, start=-1), box]), b=spaces.MultiBinary(1), c=spaces.Discrete(1)
    )
    low, high, category_counts = describe_components(space, None)
    assert (low.tolist(), high.tolist()) == ([-1, 0, 1, 0, 0], [1, 0.5, 3, 1, 1])
    assert category_counts == {0: 3, 3: 2, 4: 1}
    assert make_flattener(space)({"c": 0, "b": [1], "a": (-1, np.array([[0.25, 2]]))}).tolist() == [-1, 0.25, 2, 1, 0]


@pytest.mark.parametrize(("space", "message"), [(spaces.Text(5), "Text"), (spaces.Box(0, 255, (84, 84)), "7,056")])
def test_unsupported_observation_spaces_are_rejected(space, message):
    with pytest.raises(ValueError, match=message):
        describe_components(space, None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["task.id=CartPole-v1"], r"at \[1, 3\] are unbounded.*task.bounds"),
        (["task.id=Pendulum-v1"], "Discrete actions"),
        (["task.id=MountainKar-v0"], "Did you mean.*MountainCar"),
        (["task.id=Acrobot-v1"], "MiB"),
        (["task.bounds=[[0,1]]"], "1 entries.*2 numbers"),
        (["task.bounds=[[1,0],null]"], "LOW below HIGH"),
        (["task.options={colour:red}"], "colour"),
    ],
)
def test_invalid_settings_are_rejected(settings, message):
    with pytest.raises(ValueError, match=message):
        configure("task=gymnasium", "learner=tile_sarsa", *settings)


def test_a_seed_is_the_same_alone_and_in_a_batch():
    pairing = configure(
        "task=gymnasium", "learner=tile_sarsa", "task.episodes=5", "task.options={max_episode_steps:900}"
    )
    batch, (alone,) = list(train(*pairing, [1, 2, 3])), train(*pairing, [3])
    assert_results_equal(batch[2], alone)
    assert batch[0].curve["steps"].tolist() != alone.curve["steps"].tolist()


@pytest.mark.parametrize(
    ("name", "settings"),
    [("MountainCar-v0", []), ("Acrobot-v1", ["learner.tiles=2", "learner.tilings=32", "learner.learning_rate=0.1"])],
)
def test_tile_coding_reaches_gymnasiums_own_threshold(name, settings):
    (result,) = train(*configure("task=gymnasium", f"task.id={name}", "learner=tile_sarsa", *settings), [0])
    means_of_100 = np.convolve(result.curve["reward"], np.full(100, 0.01), "valid")
    assert means_of_100[0] < gymnasium.spec(name).reward_threshold <= means_of_100.max()


def test_modules_that_register_create_or_wrap_an_environment_count_as_a_runs_code(tmp_path, monkeypatch):
    files = {
        "gym_registers": "import gymnasium\ngymnasium.register('Wrapped-v0', 'gym_makes:make')",
        "gym_makes": "import gymnasium\ndef make():\n    wraps = __import__('gym_' + 'wraps')\n"
        "    return wraps.Doubled(gymnasium.make('MountainCar-v0'))",
        "gym_wraps": "import gymnasium\nclass Doubled(gymnasium.RewardWrapper):\n    pass",
    }
    for name, code in files.items():
        (tmp_path / f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    assert set(make_task("gymnasium", id="gym_registers:Wrapped-v0").list_dynamic_modules()) == files.keys()
    assert make_task("gymnasium", id="MountainCar-v0").list_dynamic_modules() == []
