"""Learners with their default settings on Mountain Car."""

import numpy as np

from pipeline.workflows.notebook import configure
from tests.science.harness import replace_settings


def make_car_learner(name, **settings):
    return replace_settings(configure("task=mountain_car", f"learner={name}")[1], **settings)


def train_on_car(learner, seeds):
    """Return the trained batch and `steps[seed, episode]`. Skips `compute_extras`, which compiles another kernel."""
    task = configure("task=mountain_car", "learner=tile_sarsa")[0]
    episodes = task.start_training(learner, seeds)
    return episodes.batch, np.array([curve["steps"] for curve in task.play(episodes)])


def assert_learns_in_any_batch(learner):
    """Return the trained batch. A random policy needs more than 10,000 steps."""
    batch, steps = train_on_car(learner, range(6))
    assert np.median(steps[:, -19:].mean(axis=1)) < 300
    solo_batch, solo_steps = train_on_car(learner, [4])
    np.testing.assert_equal((solo_steps[0], solo_batch.policy(0)), (steps[4], batch.policy(4)))
    return batch
