"""Q-gas skips unchanged inputs, and returns the same values as without the cache."""

import numpy as np

from rlfa.simd import LANES
from rlfa.training.batch import Batch
from tests.science.harness import make_box_problem, make_learner


def test_cached_values_are_current_after_learning_restoring_and_inactivity():
    batch = Batch(make_learner("q_gas", usage_threshold=2), make_box_problem(2, players=2), range(LANES))
    agent, turn, rng = batch.agent, batch.turn, np.random.default_rng(0)
    for step in range(300):
        turn.inputs[:], turn.chance[:] = rng.random((2, LANES)) < 0.2, rng.random(LANES)
        turn.active[:] = rng.random(LANES) < 0.8
        for player in range(2):
            agent.act(turn, player, True)
            cached = turn.values[:, turn.active].copy()
            agent.offline.act(turn, player, False)
            np.testing.assert_array_equal(cached, turn.values[:, turn.active])
            turn.inputs[0] = rng.random(LANES) < 0.2
        agent.end_trial(turn, step % LANES, rng.normal(), True)
        if step % 50 == 49:
            batch.restore(batch.policy(step % LANES))
    assert cached.all()
