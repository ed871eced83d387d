import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

from rlfa.environments.soccer_gymnasium import SoccerVectorEnv
from tests.science.environments.test_soccer_env import select_good_actions

SOCCER = "pipeline.environments:rlfa/Soccer-v0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{}, {"team_size": 3, "inputs": "extended", "squash_inputs": True}])
def test_gymnasiums_own_check(settings):
    check_env(gymnasium.make(SOCCER, render_mode="rgb_array", **settings).unwrapped)


@pytest.mark.parametrize("team_size", [1, 2])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_does_all_that_gymnasiums_own_does(mode, team_size):
    """Nothing is random before the first shot, so the games are the same whatever their seeds."""
    settings = {"num_envs": 3, "team_size": team_size, "opponent": "none", "steps": 4}
    vector = gymnasium.make_vec(SOCCER, autoreset_mode=mode, **settings)
    reference = gymnasium.make_vec(
        SOCCER, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **settings
    )
    assert isinstance(vector, SoccerVectorEnv) and vector.metadata == reference.metadata
    assert (vector.observation_space, vector.action_space) == (reference.observation_space, reference.action_space)
    assert data_equivalence(vector.reset(seed=0), reference.reset(seed=0), exact=True)
    vector.action_space.seed(0)
    episode_count = 0
    for _ in range(11):
        actions = vector.action_space.sample()
        outcome = vector.step(actions)
        assert data_equivalence(outcome, reference.step(actions), exact=True)
        assert vector.state() in vector.state_space and data_equivalence(tuple(vector.state()), reference.call("state"))
        episode_count += outcome[3].all()
        if mode == AutoresetMode.DISABLED and outcome[3].any():
            assert data_equivalence(*(item.reset(options={"reset_mask": outcome[3]}) for item in (vector, reference)))
    assert episode_count == 2


def test_gymnasiums_wrappers_count_the_score_of_each_game_and_the_first_is_the_single_environment():
    games = DictInfoToList(RecordEpisodeStatistics(gymnasium.make_vec(SOCCER, num_envs=18, steps=400)))
    game = gymnasium.make(SOCCER, steps=400)
    observations, observation = games.reset(seed=3)[0], game.reset(seed=3)[0]
    for _ in range(2):
        for _ in range(400):
            observations, rewards, _, _, infos = games.step(select_good_actions(observations))
            observation, reward, _, _, info = game.step(select_good_actions(observation))
            assert (observations[0] == observation).all() and rewards[0] == reward
        assert info["score"].any() and (info["score"] == infos[0]["score"]).all()
        assert all((item["episode"]["r"], item["episode"]["l"]) == (-np.diff(item["score"]), 400) for item in infos)
        observations, observation = games.step(select_good_actions(observations))[0], game.reset()[0]


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_assigned_generator_decides_the_game(make):
    environment = make(SOCCER, steps=30)

    def play(seed):
        environment.np_random = np.random.default_rng(seed)
        environment.reset()
        for _ in range(30):
            environment.step(np.zeros(environment.action_space.shape, int))
        return environment.unwrapped.state().tolist()

    assert play(1) == play(1) != play(2)


@pytest.mark.parametrize("max_episode_steps", [2, 4, 9])
def test_max_episode_steps_truncates_the_vector_as_it_does_gymnasiums_own(max_episode_steps):
    settings = {"num_envs": 2, "opponent": "none", "steps": 4, "max_episode_steps": max_episode_steps}
    vectors = [gymnasium.make_vec(SOCCER, vectorization_mode=mode, **settings) for mode in (None, "sync")]
    assert data_equivalence(*(vector.reset(seed=0) for vector in vectors))
    for _ in range(10):
        assert data_equivalence(*(vector.step(np.zeros(2, int)) for vector in vectors), exact=True)


def test_misuse_is_refused():
    games = gymnasium.make_vec(SOCCER, num_envs=2, team_size=2, steps=1, autoreset_mode="Disabled")
    games.reset(seed=0)
    with pytest.raises(ValueError, match="together"):
        games.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ValueError, match=r"shape \(2, 2\)"):
        games.step([0, 0])
    games.step([[0, 0], [0, 0]])
    with pytest.raises(RuntimeError, match="reset"):
        games.step([[0, 0], [0, 0]])
