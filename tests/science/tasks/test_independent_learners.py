"""One policy for each player."""

import numpy as np
import pytest

from rlfa.interface import Learner
from rlfa.simd import LANES
from rlfa.training import train, validate_pairing
from rlfa.training.batch import Batch
from tests.science.corridor import generate_random_trials
from tests.science.harness import (
    assert_evaluation_matches_curve,
    assert_results_equal,
    make_box_problem,
    make_learner,
    make_soccer_task,
)


class RecordingAgent:
    """An agent in plain Python that records its calls."""

    def __init__(self, problem, seeds):
        self.calls, self.numbers = [problem.players], np.array(seeds)

    def act(self, turn, player, learning):
        self.calls.append(("act", player))

    def end_trial(self, turn, lane, reward, terminal):
        self.calls.append(("trial", reward))

    def end_game(self, scored, conceded):
        self.calls.append(("game", scored))

    def restored(self):
        self.calls.append("restored")

    def policy(self, lane):
        return {"number": self.numbers[lane, ...]}


class RecordingLearner(Learner):
    def build(self, problem, seeds):
        return RecordingAgent(problem, seeds)

    def explain(self, problem, policy):
        return {"text": np.array(f"{policy['number']} of {problem.players}")}

    def bytes_per_seed(self, problem):
        return 20 * 2**20


def test_each_agent_acts_as_player_zero_and_receives_all_team_events():
    batch = Batch(RecordingLearner(shared_policy=False), make_box_problem(1, players=2), [7])
    batch.agent.act(batch.turn, 1, True)
    batch.agent.end_trial(batch.turn, 0, -1.0, True)
    batch.agent.end_game(3, 0)
    batch.restore({"player_1.number": 1, "player_2.number": 2})
    shared_calls = [("trial", -1), ("game", 3), "restored"]
    assert [agent.calls for agent in batch.agent.agents] == [[1, *shared_calls], [1, ("act", 0), *shared_calls]]
    expected_policy = {"player_1.number": 1, "player_1.text": "1 of 1", "player_2.number": 2, "player_2.text": "2 of 1"}
    assert batch.policy(0) == expected_policy


def test_no_two_players_or_runs_have_the_same_seed():
    team = Batch(RecordingLearner(shared_policy=False), make_box_problem(1, players=11), range(LANES)).agent
    assert len({number for agent in team.agents for number in agent.numbers}) == 11 * LANES


def test_a_single_player_and_a_scripted_team_are_not_wrapped():
    assert Batch(RecordingLearner(shared_policy=False), make_box_problem(1), [7]).policy(0)["number"] == 7
    assert Batch(make_learner("bro", shared_policy=False), make_box_problem(1, players=3), [7]).agent.random_share == 1


def test_the_memory_limit_counts_every_player():
    validate_pairing(make_soccer_task(team_size=3), RecordingLearner())
    with pytest.raises(ValueError, match="60 MiB"):
        validate_pairing(make_soccer_task(team_size=3), RecordingLearner(shared_policy=False))


def test_a_compiled_player_learns_the_same_as_a_single_agent():
    settings = make_learner("q_lin", online=True, learning_rate=0.1, initial_weight=0, shared_policy=False)
    team, *solo_batches = (Batch(settings, make_box_problem(2, 3, players=players), [0]) for players in (2, 1, 1))
    for steps, last_reward, terminal in generate_random_trials(2, 3, players=2):
        for player, x, action, reward in steps:
            for batch, player_index in ((team, player), (solo_batches[player], 0)):
                batch.turn.inputs[:, 0], batch.turn.rewards[0], batch.turn.chance[0] = x, reward, (action + 0.5) / 3
                batch.agent.act(batch.turn, player_index, True)
        for batch in (team, *solo_batches):
            batch.agent.end_trial(batch.turn, 0, last_reward, terminal)
    first, second = (batch.policy(0)["weights"] for batch in solo_batches)
    np.testing.assert_equal(team.policy(0), {"player_1.weights": first, "player_2.weights": second})
    assert not np.allclose(first, second)


def test_independent_learners_learn_soccer_in_any_batch_and_can_be_replayed():
    task = make_soccer_task(team_size=2, games=40, test_every=40, test_games=5)
    settings = make_learner("q_lin", online=True, learning_rate=3e-3, shared_policy=False)
    results = list(train(task, settings, range(LANES)))
    before, after = np.mean([result.curve["goals_for"] for result in results], axis=0)
    assert after > 2 * before
    assert_results_equal(next(train(task, settings, [5])), results[5])
    assert_evaluation_matches_curve(task, settings, results[5])
