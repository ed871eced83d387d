"""A wide agent gives each seed the result that it has among 16 lanes."""

import numpy as np
import pytest

from pipeline.environments import make_task
from rlfa import LANES, Learner, generators, train
from rlfa.training import MAX_BYTES_PER_SEED, get_batch_size
from tests.science.harness import assert_results_equal, make_learner

SEEDS = range(2 * LANES + 3)
SOCCER = {
    "team_size": 2,
    "opponent": 0.0,
    "games": 2,
    "test_every": 1,
    "test_games": 1,
    "steps": 120,
    "test_lead_in": 5,
}
lane_counts = []


class ChecksumAgent:
    """Folds all its training data into a checksum for each lane, on which its actions depend."""

    def __init__(self, seeds):
        lane_counts.append(len(seeds))
        self.checksums = np.array([[random.random()] for random in generators(seeds)])

    def update_checksums(self, lanes, numbers):
        self.checksums[lanes, 0] = (3 * self.checksums[lanes, 0] + numbers) % 1

    def act(self, turn, player, learning):
        if learning:
            self.update_checksums(
                turn.active, (turn.inputs[0] + turn.inputs[-1] + 0.3 * turn.rewards + turn.progress)[turn.active]
            )
        turn.values[:] = np.sin(np.outer(range(len(turn.values)), turn.inputs[1] + 9 * self.checksums[:, 0]))
        turn.actions[:] = (turn.chance + self.checksums[:, 0] + 0.1 * player) % 1 * len(turn.values) * 0.999

    def end_trial(self, turn, lane, reward, terminal):
        self.update_checksums(lane, 0.3 * reward + 0.2 * terminal + float(turn.inputs[1, lane]))

    def end_game(self, scored, conceded):
        self.update_checksums(slice(None), 0.3 * scored + 0.2 * conceded)

    def policy(self, lane):
        return {"checksum": self.checksums[lane]}


class NarrowLearner(Learner):
    def build(self, problem, seeds):
        return ChecksumAgent(seeds)


class WideLearner(NarrowLearner):
    max_lanes = 4 * LANES


@pytest.mark.parametrize(
    ("name", "settings", "shared_policy"),
    [
        ("maze", {"size": 3, "episodes": 3, "max_steps": 60}, True),
        ("soccer", SOCCER, False),
        ("soccer", SOCCER | {"pretrain": {"runs": 2, "games": 1, "test_every": 1}}, True),
    ],
)
def test_the_lane_count_changes_no_result(name, settings, shared_policy):
    task = make_task(name, **settings)
    lane_counts.clear()
    wide = list(train(task, WideLearner(shared_policy=shared_policy), SEEDS))
    assert max(lane_counts) == 3 * LANES
    for actual, expected in zip(wide, train(task, NarrowLearner(shared_policy=shared_policy), SEEDS), strict=True):
        assert_results_equal(actual, expected)


def test_a_compiled_agent_keeps_its_lanes(monkeypatch):
    task, method = make_task("mountain_car", episodes=1, max_steps=50), make_learner("tile_sarsa")
    narrow = list(train(task, method, SEEDS))
    monkeypatch.setattr(type(method), "max_lanes", 4 * LANES)
    assert_results_equal(list(train(task, method, SEEDS))[-1], narrow[-1])


@pytest.mark.parametrize(
    ("method", "faulty_method", "message"),
    [
        ("act", lambda self, turn, *_: turn.actions[:LANES].fill(0), "lane 16 of 48 has -1"),
        ("act", lambda *_: int("in act"), "in act"),
        ("end_trial", lambda *_: int("in end_trial"), "in end_trial"),
    ],
)
def test_an_agent_error_stops_all_blocks(method, faulty_method, message, monkeypatch):
    monkeypatch.setattr(ChecksumAgent, method, faulty_method)
    with pytest.raises(ValueError, match=message):
        list(train(make_task("maze", episodes=2, max_steps=5), WideLearner(), SEEDS))


def test_more_lanes_take_no_more_memory_than_the_limit(monkeypatch):
    monkeypatch.setattr(WideLearner, "bytes_per_seed", lambda *_: MAX_BYTES_PER_SEED // 2)
    assert get_batch_size(make_task("maze"), WideLearner()) == 2 * LANES
