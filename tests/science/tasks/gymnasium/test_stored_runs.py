"""Evaluating and continuing stored runs of tasks with episodes."""

from contextlib import nullcontext

import numpy as np
import pytest

from pipeline.environments import make_task
from pipeline.workflows.evaluate import evaluate_run
from rlfa import Learner, generators
from rlfa.interface import UnusableRunError
from rlfa.training.serialization import load_trained
from tests.science.harness import make_learner, make_soccer_task, replace_settings
from tests.science.tasks.gymnasium.quiz import Flashcards, make_quiz
from tests.science.test_trained import InMemoryStore

SARSA = make_learner("tile_sarsa")


def reload_without(store, run, key_prefix):
    """Return `run` as a release that did not store the settings or arrays with `key_prefix` would have left it."""
    saved = store[run.id]
    settings, policy = (
        {key: value for key, value in mapping.items() if not key.startswith(key_prefix)}
        for mapping in (saved.settings, saved.policy)
    )
    store[run.id] = saved._replace(settings=settings, policy=policy)
    return load_trained(run.id, store.__getitem__)


@pytest.mark.parametrize("use_global_generator", [False, True])
def test_tests_and_continued_runs_get_new_episodes(use_global_generator, monkeypatch):
    cards, draw_question = [], Flashcards.draw_question
    monkeypatch.setattr(Flashcards, "draw_question", lambda self: cards.append(draw_question(self)) or cards[-1])
    store, task = (
        InMemoryStore(),
        make_quiz("Flashcards", 20, card_count=5000, use_global_generator=use_global_generator),
    )
    run, _ = store.train_and_save(task, SARSA)
    sequences = [cards[-20:]]
    evaluate_run(run, task, [run.seed])
    sequences.append(cards[-20:])
    for setting in ("resume", "start_from"):
        run, _ = store.train_and_save(task, SARSA, **{setting: run.id})
        sequences.append(cards[-20:])
    assert len({card for sequence in sequences for card in sequence}) > 75


def test_normalization_statistics_are_stored_restored_and_frozen_in_tests():
    store, task = InMemoryStore(), make_quiz("NormalizedGauge", 1000, [[-2, 2]])
    learner_settings = replace_settings(SARSA, epsilon=0.02, learning_rate=0.1)
    run, result = store.train_and_save(task, learner_settings)
    assert result.policy["environment.0.obs_rms.mean"] == pytest.approx(44, abs=0.3)
    rows = task.evaluate(run, range(16))
    assert np.mean([row["reward"] for row in rows]) > 0.95
    for setting in ("resume", "start_from"):
        (continued,) = store.train(task, learner_settings, episodes=10, **{setting: run.id})
        assert continued.policy["environment.0.obs_rms.count"] == pytest.approx(2020)
    assert task.evaluate(reload_without(store, run, "environment."), range(16)) == rows


@pytest.mark.parametrize(
    ("task", "learner_settings", "is_legacy"),
    [
        (make_quiz("Gauge", 50, dial_count=2), SARSA, False),
        (make_quiz("Gauge", 50, dial_count=3), SARSA, True),
        (make_quiz("Gauge", 50, origin=1e6), SARSA, True),
        (make_quiz("Flashcards", 50, card_count=9), SARSA, True),
        (make_quiz("Flashcards", 50, card_count=5000), make_learner("q_lin", online=True), True),
        (make_soccer_task(games=0, steps=5), make_learner("cmac_q"), False),
        (make_soccer_task(games=0, steps=5), make_learner("cmac_q", combine=[["has_ball", "ball_angle"]]), True),
    ],
)
def test_a_run_of_an_earlier_release_keeps_its_encoding_where_that_differs(task, learner_settings, is_legacy):
    store = InMemoryStore()
    run, _ = store.train_and_save(task, replace_settings(learner_settings, legacy_encoding=True))
    old_run = reload_without(store, run, "learner.legacy_encoding")
    assert old_run.learner.legacy_encoding == is_legacy
    assert task.evaluate(old_run, [0, 1]) == task.evaluate(run, [0, 1])
    store.train(task, old_run.learner, resume=run.id)
    if is_legacy:
        with pytest.raises(ValueError, match=r"learner\.legacy_encoding=True"):
            store.train(task, learner_settings, start_from=run.id)


class Counter(Learner):
    """Counts its visits to each row of the maze. Its action follows from that count and a per-seed offset."""

    max_lanes = 32

    stored_arrays: tuple[str, ...]

    def build(self, problem, seeds):
        return CounterAgent(self.stored_arrays, seeds)


class CounterAgent:
    def __init__(self, stored_arrays, seeds):
        self.stored_arrays, self.visits = stored_arrays, np.zeros((len(seeds), 5), int)
        self.offsets = np.array([generator.integers(4, size=5) for generator in generators(seeds)])

    def act(self, turn, player, learning):
        cells = np.arange(len(self.visits)), turn.inputs[0].astype(int)
        self.visits[cells] += turn.active & learning
        turn.actions[:] = (self.visits[cells] + self.offsets[cells]) % 4

    def end_trial(self, turn, lane, reward, terminal):
        pass

    def policy(self, lane):
        return {name: getattr(self, name)[lane] for name in self.stored_arrays}


MAZE = make_task("maze", episodes=3, max_steps=31)


def test_a_policy_that_omits_learned_state_is_refused():
    store, learner_settings = InMemoryStore(), Counter(stored_arrays=("offsets",))
    run, _ = store.train_and_save(MAZE, learner_settings)
    for use in (
        lambda: MAZE.evaluate(run, [0]),
        lambda: MAZE.replay(run),
        lambda: run.act([0, 0]),
        lambda: store.train(MAZE, learner_settings, start_from=run.id),
    ):
        with pytest.raises(UnusableRunError, match=r"`policy\(lane\)` omits state"):
            use()


def test_state_that_comes_from_the_seed_is_needed_only_by_other_seeds():
    store, learner_settings = InMemoryStore(), Counter(stored_arrays=("visits",))
    run, _ = store.train_and_save(MAZE, learner_settings)
    assert len(MAZE.evaluate(run, [0, 1])) == 2
    with pytest.raises(UnusableRunError, match="omits state"):
        store.train(MAZE, learner_settings, [0, 1], start_from=run.id)


def test_a_complete_policy_is_accepted_and_is_the_same_in_any_batch():
    store, learner_settings = InMemoryStore(), Counter(stored_arrays=("visits", "offsets"))
    run, alone = store.train_and_save(MAZE, learner_settings)
    np.testing.assert_equal(store.train(MAZE, learner_settings, range(20, 0, -1))[-3].policy, alone.policy)
    assert len(store.train(MAZE, learner_settings, [0, 1], start_from=run.id)) == 2


@pytest.mark.parametrize("stored_arrays", [("offsets",), ("visits", "offsets")])
def test_a_soccer_policy_is_verified_too(stored_arrays):
    task = make_task("soccer", games=1, test_every=1, test_games=1, steps=131)
    store, learner_settings = InMemoryStore(), Counter(stored_arrays=stored_arrays)
    run, _ = store.train_and_save(task, learner_settings)
    is_complete = "visits" in stored_arrays
    for use in (lambda: task.evaluate(run, [5]), lambda: store.train(task, learner_settings, start_from=run.id)):
        with nullcontext() if is_complete else pytest.raises(UnusableRunError, match="omits state"):
            assert len(use()) == 1
