"""Trained runs: acting, use as an opponent, and warm starts. The store is a dict here, as it is on a worker."""

import pickle

import numpy as np
import pytest

from pipeline.workflows.notebook import configure
from rlfa import Trained, train
from rlfa.tasks.soccer.rules import GO_FORWARD, SHOOT, TURN_TO_BALL, TURN_TO_GOAL
from rlfa.training import validate_pairing
from rlfa.training.serialization import (
    SavedRun,
    flatten_settings,
    instantiate_settings,
    load_trained,
    serialize_required_runs,
)
from tests.science.harness import (
    SOCCER_LEARNERS,
    assert_results_equal,
    get_last_row,
    make_learner,
    make_soccer_task,
    replace_settings,
)

SHORT_SOCCER = {"team_size": 2, "opponent": 0.75, "games": 6, "test_every": 3, "test_games": 1, "steps": 1500}
# Settings with which network growth, restarts and new generations occur in a short run.
FAST_GROWTH_SETTINGS = {"q_gas": {"usage_threshold": 5}, "cmac_model": {"restart_after": 2}, "pipe": {"population": 2}}


class InMemoryStore(dict):
    def instantiate(self, task, learner_settings, **settings):
        changes = {f"task.{key}": value for key, value in settings.items()}
        return instantiate_settings(flatten_settings(task, learner_settings) | changes, self.__getitem__)

    def train(self, task, learner_settings, seeds=(3,), **settings):
        return list(train(*self.instantiate(task, learner_settings, **settings), seeds))

    def train_and_save(self, task, learner_settings, **settings):
        """Return the run, as `Trained`, and its result."""
        (result,), run_id = self.train(task, learner_settings, **settings), f"{len(self):016x}-3"
        flat_settings = flatten_settings(*self.instantiate(task, learner_settings, **settings))
        self[run_id] = SavedRun(run_id, flat_settings, 3, result.policy, result.curve)
        return load_trained(run_id, self.__getitem__), result


@pytest.fixture
def store():
    return InMemoryStore()


def assert_matches_tail(resumed_result, full_result, first_row):
    np.testing.assert_equal(resumed_result.policy, full_result.policy)
    np.testing.assert_equal(
        resumed_result.curve, {name: column[first_row:] for name, column in full_result.curve.items()}
    )


@pytest.mark.parametrize("name", SOCCER_LEARNERS)
def test_resuming_from_a_checkpoint_reproduces_the_full_run(name, store):
    task, learner_settings = make_soccer_task(**SHORT_SOCCER), make_learner(name, **FAST_GROWTH_SETTINGS.get(name, {}))
    run, full_result = store.train_and_save(task, learner_settings)
    other_seed_result, same_seed_result = store.train(task, learner_settings, [0, 3], resume=f"{run.id}@3", games=3)
    assert_matches_tail(same_seed_result, full_result, 1)
    assert str(other_seed_result.curve) != str(same_seed_result.curve)
    assert_results_equal(other_seed_result, *store.train(task, learner_settings, [0], resume=f"{run.id}@3", games=3))


def test_resuming_twice_equals_one_run_and_start_from_copies_only_the_policy(store):
    task, learner_settings = make_soccer_task(**SHORT_SOCCER), make_learner("cmac_q", p_max=(0.8, 0.8))
    (full_result,) = store.train(task, learner_settings, games=9)
    first, _ = store.train_and_save(task, learner_settings, games=3)
    second, _ = store.train_and_save(task, learner_settings, games=3, resume=first.id)
    assert_matches_tail(*store.train(task, learner_settings, games=3, resume=second.id), full_result, 2)
    (warm_started,) = store.train(
        task, replace_settings(learner_settings, learning_rate=0), games=3, start_from=second.id
    )
    np.testing.assert_equal(warm_started.policy, second.policy)
    assert warm_started.curve["games"].tolist() == [0, 3]


def test_resumed_episodes_equal_one_run(store):
    task, learner_settings = configure(
        "task=mountain_car", "learner=tile_sarsa", "learner.epsilon=0.1", "task.episodes=4"
    )
    run, _ = store.train_and_save(task, learner_settings)
    other_seed_result, same_seed_result = store.train(task, learner_settings, [0, 3], resume=run.id)
    assert_matches_tail(same_seed_result, *store.train(task, learner_settings, episodes=8), 4)
    assert other_seed_result.curve["steps"].tolist() != same_seed_result.curve["steps"].tolist()
    with pytest.raises(ValueError, match="no test phases"):
        run.at("best")


def test_each_checkpoint_reproduces_its_test_phase(store):
    run, result = store.train_and_save(make_soccer_task(**SHORT_SOCCER | {"test_every": 1}), make_learner("q_lin"))
    for games in (0, 4):
        assert run.task.evaluate(run.at(games), [3]) == [{name: row[games] for name, row in result.curve.items()}]
    result.curve["goals_for"][[2, 5]], result.curve["goals_against"][[2, 5]] = 99, 0
    assert run.at("best").time == 2
    with pytest.raises(ValueError, match="its goals_for differs from the stored curve"):
        run.task.evaluate(run.at("best"), [3])
    with pytest.raises(ValueError, match=r"@7 is no checkpoint.*0, 1, …, 6"):
        run.at(7)


@pytest.mark.parametrize("inputs", ["basic", "extended"])
def test_acting_on_unsquashed_observations_reproduces_the_test_phase(inputs, store):
    run, result = store.train_and_save(
        make_soccer_task(**SHORT_SOCCER | {"steps": 300}, inputs=inputs), make_learner("q_lin", greedy_tests=True)
    )
    assert run.learner.squash_inputs
    for choose in (run.act, lambda observations: run.values(observations).argmax(-1)):
        external_agent = Trained(run.task, Trained.from_function(choose, run.task).learner, 3, {}, run.curve)
        assert run.task.evaluate(external_agent, [3]) == [get_last_row(result)]


def test_observations_may_have_any_leading_axes(store):
    run, _ = store.train_and_save(make_soccer_task(**SHORT_SOCCER), make_learner("q_lin"))
    observations = np.random.default_rng(0).uniform(0, 0.1, (2100, 2, 14))
    values = run.values(observations)
    assert values.shape == (2100, 2, 4) and run.act(observations).shape == (2100, 2)
    np.testing.assert_equal(run.values(observations.reshape(-1, 14))[-1], values[-1, 1])
    np.testing.assert_equal(run.values(observations[17, 0].tolist()), values[17, 0])
    assert run.act(observations[0, 0]) in range(4) and run.act(observations[:0, 0]).shape == (0,)
    for invalid_observation, message in [
        (np.zeros(16), "takes 14 inputs, but an observation has 16"),
        (np.full(14, np.nan), "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            run.act(invalid_observation)
    with pytest.raises(ValueError, match=r"players of .* are 0 to 1"):
        run.act(observations, player=2)


def choose_striker_actions(observations):
    has_ball, to_goal, to_ball = observations[:, 0] > 0, abs(observations[:, 4]), abs(observations[:, 8])
    with_ball, without_ball = (
        np.where(to_goal < 0.01, SHOOT, TURN_TO_GOAL),
        np.where(to_ball < 0.01, GO_FORWARD, TURN_TO_BALL),
    )
    return np.where(has_ball, with_ball, without_ball)


def test_a_policy_scores_as_well_from_either_end():
    task = make_soccer_task(test_games=1, steps=1000)
    active_team = Trained.from_function(choose_striker_actions, task)
    passive_team = Trained.from_function(lambda observations: np.full(len(observations), TURN_TO_BALL), task)
    (home,), (away,) = task.evaluate(active_team, [0], passive_team), task.evaluate(passive_team, [0], active_team)
    assert home["goals_against"] == away["goals_for"] == 0
    assert away["goals_against"] == pytest.approx(home["goals_for"], abs=1) and home["goals_for"] > 3
    with pytest.raises(ZeroDivisionError):
        task.evaluate(active_team, [0], Trained.from_function(lambda _: 1 // 0, task))
    with pytest.raises(ValueError, match=r"integers of shape \(1,\)"):
        task.evaluate(Trained.from_function(lambda observations: observations, task), [0], active_team)


def test_a_stored_scripted_team_equals_the_built_in_opponent(store):
    task, learner_settings = make_soccer_task(**SHORT_SOCCER), make_learner("q_lin")
    run, _ = store.train_and_save(task, make_learner("bro", random_share=0.75), games=0)
    assert_results_equal(*store.train(task, learner_settings, opponent=run.id), *store.train(task, learner_settings))
    with pytest.raises(ValueError, match="scripted team"):
        run.act(np.zeros(14))


def test_a_worker_is_sent_the_runs_that_it_needs_and_no_others(store):
    task, learner_settings = make_soccer_task(**SHORT_SOCCER), make_learner("q_lin")
    first, _ = store.train_and_save(task, make_learner("bro"), games=0)
    second, _ = store.train_and_save(task, learner_settings, opponent=first.id)
    assert serialize_required_runs(store.instantiate(task, learner_settings, opponent=second.id)[0]).keys() == {
        second.id
    }
    for references in ({"resume": second.id}, {"start_from": f"{second.id}@3"}):
        worker_store = InMemoryStore(
            pickle.loads(
                pickle.dumps(serialize_required_runs(store.instantiate(task, learner_settings, **references)[0]))
            )
        )
        assert worker_store.keys() == {first.id, second.id}
        assert_results_equal(
            *worker_store.train(task, learner_settings, **references),
            *store.train(task, learner_settings, **references),
        )


@pytest.mark.parametrize(
    ("setting", "task_changes", "learner_settings", "message"),
    [
        ("opponent", {"team_size": 3}, make_learner("q_lin"), "is a team of 2, but the task has teams of 3"),
        ("resume", {"inputs": "extended"}, make_learner("q_lin"), "takes 14 inputs .* the task has 20"),
        ("resume", {}, make_learner("q_lin", learning_rate=0.5), "trained with learner.learning_rate=.*start_from"),
        ("start_from", {}, make_learner("q_lin", squash_inputs=False), "trained with learner.squash_inputs=True"),
        ("start_from", {}, make_learner("cmac_q"), "trained by QLin, not CmacQ"),
        ("start_from", {"resume": "0" * 16 + "-3"}, make_learner("q_lin"), "resume and start_from are both set"),
    ],
)
def test_an_incompatible_run_is_rejected_before_training(setting, task_changes, learner_settings, message, store):
    run, _ = store.train_and_save(make_soccer_task(**SHORT_SOCCER), make_learner("q_lin"), games=0)
    with pytest.raises(ValueError, match=message):
        validate_pairing(*store.instantiate(run.task, learner_settings, **{setting: run.id}, **task_changes))


@pytest.mark.slow
def test_a_chain_of_references_is_not_retrained_exponentially_often(store, monkeypatch):
    task, learner_settings = make_soccer_task(**SHORT_SOCCER | {"games": 1, "steps": 5}), make_learner("q_lin")
    run, _ = store.train_and_save(task, learner_settings)
    for games in range(6):
        run, _ = store.train_and_save(task, learner_settings, resume=run.id, opponent=f"{run.id}@{games}")
    retrain, calls = Trained.retrain, []
    monkeypatch.setattr(Trained, "retrain", lambda *args: calls.append(args) or retrain(*args))
    store.train(task, learner_settings, resume=run.id)
    assert len(calls) <= 7 * 8 / 2


def test_stored_settings_can_name_only_a_task_and_a_learner(tmp_path):
    with pytest.raises(ValueError, match=r"os\.mkdir is not a Task"):
        instantiate_settings({"task._target_": "os.mkdir", "task.path": tmp_path / "made"})
    assert not (tmp_path / "made").exists()
