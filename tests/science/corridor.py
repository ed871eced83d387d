"""A small task, stepped from Python, so that a test of learning needs no kernels but the agent's own.

The walker starts in the left half, and may step left, stay or step right. A step costs 0.02, the right end pays 1,
and time runs out after 30 steps. The shortest walks take 5.5 steps on average.
"""

import numpy as np

from rlfa.interface import Problem, Result
from rlfa.training.batch import Batch
from tests.science.harness import assert_results_equal

PROBLEM = Problem(("position", "noise"), -np.ones(2), np.ones(2), np.zeros(2, bool), actions=3)
TIME_LIMIT = 30


def train_in_corridor(learner, seeds, ticks):
    """Train for `ticks` steps, and return each seed's result, whose curve holds the episode lengths."""
    batch, lanes = Batch(learner, PROBLEM, seeds), len(seeds)
    turn, chances = batch.turn, np.stack([np.random.default_rng(seed).random((ticks, 3)) for seed in seeds], axis=-1)
    position, steps, lengths = np.zeros(lanes), np.zeros(lanes, int), [[] for _ in seeds]
    for tick, (start, noise, chance) in enumerate(chances):
        position = np.where(steps == 0, -start, position)
        turn.inputs[:, :lanes], turn.chance[:lanes], turn.progress[:] = (position, 0.1 * noise), chance, tick / ticks
        batch.agent.act(turn, 0, True)
        position = np.maximum(position + 0.3 * (turn.actions[:lanes] - 1), -1)
        steps += 1
        turn.rewards[:] = -0.02
        for lane in np.flatnonzero((position >= 1) | (steps > TIME_LIMIT)).tolist():
            terminal = bool(steps[lane] <= TIME_LIMIT)
            batch.agent.end_trial(turn, lane, float(terminal), terminal)
            lengths[lane].append(steps[lane])
            steps[lane] = turn.rewards[lane] = 0
    return [Result(seed, {"steps": np.array(lengths[i])}, batch.policy(i), 0.0) for i, seed in enumerate(seeds)]


def assert_learns_independently_of_batch(learner, ticks=2500):
    """Assert that `learner` beats a random walk (24 steps on average), with the same result alone as in a batch."""
    results = train_in_corridor(learner, range(6), ticks)
    assert all(result.curve["steps"][-20:].mean() < 11 for result in results)
    assert_results_equal(train_in_corridor(learner, [4], ticks)[0], results[4])


def generate_random_trials(inputs, actions, players=1, lengths=(5, 1, 7, 4, 6, 3)):
    """Yield trials for an agent and its oracle: steps (player, x, action, prior reward), last reward, terminal."""
    random = np.random.default_rng(0)
    for number, length in enumerate(lengths):
        steps = [
            (player, random.random(inputs).astype(np.float32), random.integers(actions), random.normal() * (time > 0))
            for time in range(length)
            for player in random.permutation(players).tolist()
        ]
        terminal = number % 3 != 2
        yield steps, random.normal() * terminal, terminal
