import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from pipeline.environments import mountain_car_env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("start", ["valley", "anywhere"])
def test_gymnasiums_own_check(start):
    check_env(gymnasium.make("rlfa/MountainCar-v0", start=start, render_mode="rgb_array").unwrapped)


def test_each_step_agrees_with_gymnasiums_car():
    environment, reference = mountain_car_env(start="anywhere"), gymnasium.make("MountainCar-v0").unwrapped
    generator, goals, walls = np.random.default_rng(0), 0, 0
    for seed in range(200):
        state, _ = environment.reset(seed=seed)
        for action in generator.integers(3, size=20):
            reference.state = state
            expected, *outcome, _ = reference.step(action)
            state, reward, terminated, truncated, _ = environment.step(action)
            assert [reward, terminated, truncated] == outcome
            np.testing.assert_allclose(state, np.minimum(expected, 0.5), atol=2e-7)  # ours stops at the goal
            walls += state[1] == 0
            if terminated:
                goals += 1
                break
    assert goals and walls


def test_an_episode_is_truncated_at_max_steps():
    environment = mountain_car_env(max_steps=3)
    for _ in range(2):
        environment.reset()
        assert [environment.step(1)[2:4] for _ in range(3)] == [(False, False), (False, False), (False, True)]


def test_low_and_high_bound_one_start_as_in_gymnasiums_car():
    for environment in (mountain_car_env(), gymnasium.make("MountainCar-v0")):
        for options, bounds in (({"low": 0.1, "high": 0.3}, (0.1, 0.3)), ({"low": -1}, (-1, -0.4)), ({}, (-0.6, -0.4))):
            positions, velocities = np.transpose([environment.reset(seed=i, options=options)[0] for i in range(300)])
            assert (positions.min(), positions.max()) == pytest.approx(bounds, abs=0.01) and not velocities.any()


@pytest.mark.parametrize("options", [{"low": 0}, {"low": "left"}, {"low": -2}, {"high": 0.6}, {"high": np.nan}])
def test_bounds_that_are_crossed_or_off_the_track_are_refused(options):
    with pytest.raises(ValueError, match=r"bound|float|track"):
        mountain_car_env().reset(options=options)


def test_misuse_is_refused():
    environment = mountain_car_env()
    with pytest.raises(gymnasium.error.ResetNeeded):
        environment.step(0)
    environment.reset()
    for action, error in ((3, ValueError), (-1, ValueError), (0.5, TypeError)):
        with pytest.raises(error):
            environment.step(action)
    with pytest.raises(ValueError, match=r"did you mean task\.start"):
        mountain_car_env(strat="valley")
    with pytest.raises(ValueError, match="rgb_array"):
        mountain_car_env(render_mode="ansi")


def test_the_picture_follows_the_car():
    environment, columns = mountain_car_env(render_mode="rgb_array"), []
    environment.reset(seed=0)
    for _ in range(2):
        columns.append(np.nonzero((environment.render() == (0x56, 0xB4, 0xE9)).all(axis=-1))[1].mean())
        for _ in range(20):
            environment.step(2)
    assert columns[1] > columns[0] + 30
