"""Mountain Car (Chizhov, section 3)."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pipeline.workflows.notebook import configure
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.streams import create_streams
from rlfa.simd.vectors import broadcast, load, store, zeros
from rlfa.tasks.mountain_car.dynamics import STARTS, Car
from rlfa.training import train


def configure_car(*overrides):
    return configure("task=mountain_car", "learner=tile_sarsa", *overrides)


def create_car(*overrides):
    task, learner = configure_car(*overrides)
    return Car(zeros((2, 16)), STARTS[task.start], learner.squash_inputs)


@kernel
def step_car(car, actions, rewards, terminated):
    outcome = car.step(load(actions), broadcast(0) == 0)
    store(rewards, outcome[0])
    store(terminated, outcome[1])


@kernel
def reset_car(car, streams):
    car.reset(streams, broadcast(0) == 0)


def test_the_car_follows_the_equations():
    car, random, visited_values = create_car(), np.random.default_rng(0), set()
    rewards, terminated = np.zeros(LANES, np.float32), np.zeros(LANES, bool)
    for _ in range(300):
        car.state[:] = random.uniform(-1.2, 0.5, LANES), random.uniform(-0.07, 0.07, LANES)
        (x, v), actions = car.state.astype(float), random.integers(3, size=LANES, dtype=np.int32)
        v = np.clip(v + 0.001 * (actions - 1) - 0.0025 * np.cos(3 * x), -0.07, 0.07)
        x = np.clip(x + v, -1.2, 0.5)
        step_car(car, actions, rewards, terminated)
        assert_allclose(car.state, [x, np.where(x == -1.2, 0, v)], atol=2e-7)
        assert (terminated.tolist(), set(rewards)) == ((x == 0.5).tolist(), {-1})
        visited_values |= {*x, *v}
    assert visited_values >= {-1.2, 0.5, -0.07, 0.07}


@pytest.mark.parametrize(
    ("start", "low", "high"), [("valley", (-0.6, 0), (-0.4, 0)), ("anywhere", (-1.2, -0.07), (0.5, 0.07))]
)
def test_starts_fill_their_ranges(start, low, high):
    car, streams, states = create_car(f"task.start={start}"), create_streams(range(LANES), 0), []
    for _ in range(200):
        reset_car(car, streams)
        states.append(car.state.copy())
    assert_allclose([np.min(states, axis=(0, 2)), np.max(states, axis=(0, 2))], [low, high], rtol=0.01)


def test_an_episode_stops_at_the_time_limit_having_learned_from_each_step():
    (result,) = train(*configure_car("task.episodes=1", "task.max_steps=1", "learner.learning_rate=0.5"), [0])
    assert result.curve["steps"].tolist() == [1]
    assert result.policy["cell_values"].sum() == -0.5 * 10  # one step, in each of ten tilings
    (result,) = train(*configure_car("task.episodes=3", "task.max_steps=50"), [0])
    assert result.curve["steps"].tolist() == [50, 50, 50]


@pytest.mark.parametrize(("start", "expected_steps"), [("valley", 183.9), ("anywhere", 117.1)])
def test_eight_by_eight_tiles_agree_with_suttons_program(start, expected_steps):
    results = train(*configure_car(f"task.start={start}", "task.episodes=100", "learner.tiles=8"), range(208))
    assert np.mean([result.curve["steps"] for result in results]) == pytest.approx(expected_steps, rel=0.02)
