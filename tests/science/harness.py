"""Factories, assertions, and a driver that steps an agent as a task would."""

import numpy as np

from pipeline.workflows.notebook import configure
from rlfa.interface import Problem
from rlfa.training.batch import Batch
from rlfa.training.trained import Trained

SOCCER_LEARNERS = ("q_lin", "q_gas", "pipe", "cmac_q", "cmac_model")


def replace_settings(part, **settings):
    """Return a validated copy of a task or learner with `settings` replaced."""
    return type(part)(**part.model_dump() | settings)


def make_learner(name, **settings):
    task = "mountain_car" if name == "tile_sarsa" else "soccer"
    return replace_settings(configure(f"task={task}", f"learner={name}")[1], **settings)


def make_soccer_task(**settings):
    return replace_settings(configure("learner=bro")[0], **settings)


def make_box_problem(inputs, actions=4, high=1.0, **rest):
    """Return a problem whose inputs x0, x1, ... range from 0 to `high`."""
    names = tuple(f"x{i}" for i in range(inputs))
    return Problem(names, np.zeros(inputs), np.full(inputs, high), np.zeros(inputs, bool), actions, **rest)


class AgentDriver:
    """Steps one seed's agent. Under uniform exploration, `act` can force its action."""

    def __init__(self, learner, problem):
        batch = Batch(learner, problem, [0])
        self.agent, self.turn = batch.agent, batch.turn

    def act(self, inputs, action=0, *, reward=0.0, player=0, learning=True):
        """Return the action values. `reward` is for the player's previous action."""
        self.turn.inputs[:, 0], self.turn.rewards[0] = inputs, reward
        self.turn.chance[0] = (action + 0.5) / len(self.turn.values)
        self.agent.act(self.turn, player, learning)
        assert not learning or self.turn.actions[0] == action
        return self.turn.values[:, 0].copy()

    def values(self, inputs):
        return self.act(inputs, learning=False)

    def end(self, reward, terminal=True):
        self.agent.end_trial(self.turn, 0, float(reward), terminal)

    @property
    def policy(self):
        return self.agent.policy(0)


def make_trained(task, learner, result):
    return Trained(task, learner, result.seed, result.policy, result.curve)


def get_last_row(result):
    return {name: column[-1] for name, column in result.curve.items()}


def assert_evaluation_matches_curve(task, learner, result):
    assert task.evaluate(make_trained(task, learner, result), [result.seed]) == [get_last_row(result)]


def assert_results_equal(actual, expected):
    """Assert that two results are bitwise equal."""
    assert (actual.seed, actual.error) == (expected.seed, expected.error)
    for field in ("curve", "policy", "extras"):
        np.testing.assert_equal(getattr(actual, field), getattr(expected, field))
