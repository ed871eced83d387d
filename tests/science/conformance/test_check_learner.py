"""Each faulty learner differs from a conforming one in one way, and only that violation must be reported."""

from typing import NamedTuple

import numpy as np
import pytest

from pipeline.config.catalog import Catalog
from pipeline.environments import make_task
from pipeline.workflows.notebook import configure
from rlfa import LANES, Learner, generators, kernel
from rlfa.conformance import check_learner
from rlfa.learners.updates.single_player import SinglePlayerLearner


class ConformingAgent:
    def __init__(self, problem, seeds):
        self.sums, self.actions, self.random = np.zeros((LANES, 1)), problem.actions, generators(seeds)

    def act(self, turn, player, learning):
        if learning:
            self.learn(turn)
        turn.actions[:] = (self.sums[:, 0] + 100 * turn.chance) % self.actions // 1

    def learn(self, turn):
        self.sums[turn.active, 0] += turn.chance[turn.active]

    def end_trial(self, turn, lane, reward, terminal):
        self.sums[lane] += reward

    def policy(self, lane):
        return {"sums": self.sums[lane]}


def check_agent(build, task="maze", **settings):
    class UserLearner(Learner):
        def build(self, problem, seeds):
            return build(problem, seeds)

    return check_learner(make_task(task, **settings), UserLearner())


def override_act(side_effect):
    def act(self, turn, player, learning):
        ConformingAgent.act(self, turn, player, learning)
        side_effect(self, turn)

    return {"act": act}


def act_with_own_generator(self, turn, player, learning):
    for lane in np.flatnonzero(turn.active):
        turn.actions[lane] = self.random[lane].integers(self.actions)


def raise_attribute_error(self):
    raise AttributeError


VIOLATIONS = {
    "needs a method `end_trial(self, turn, lane, reward, terminal)`": {"end_trial": None},
    "must be `act(self, turn, player, learning)`": {"act": lambda self, turn: None},
    "must fill in": {"act": lambda self, turn, player, learning: np.zeros(LANES, int)},
    "chose action 4, but the actions are 0 to 3": override_act(lambda self, turn: turn.actions.fill(4)),
    "changed `turn.inputs`": override_act(lambda self, turn: turn.inputs.fill(7)),
    "ZeroDivisionError in test_check_learner.py, line": {"end_trial": lambda self, turn, lane, reward, terminal: 1 / 0},
    "different results twice": override_act(
        lambda _, turn: np.copyto(turn.actions, np.random.default_rng().integers(4))
    ),
    "depends on the other seeds": {"learn": lambda self, turn: np.add(self.sums, turn.chance[0], out=self.sums)},
    "not `turn.active`": {"learn": lambda self, turn: np.add(self.sums, 1, out=self.sums)},
    "tests change the agent": {
        "act": lambda self, turn, player, learning: ConformingAgent.act(self, turn, player, True)
    },
    "its own random numbers": {"act": act_with_own_generator},
    "views, not copies": {"policy": lambda self, lane: {"sums": self.sums[lane].copy()}},
    "does not replay": {"policy": lambda self, lane: {}},
    "must return a dict": {"policy": lambda self, lane: self.sums[lane]},
    "'sums' is not one": {"policy": lambda self, lane: {"sums": self.sums[lane, 0]}},
    "NaN or infinity in the learned sums": {"policy": lambda self, lane: {"sums": self.sums[lane] * np.nan}},
}


@pytest.mark.parametrize("task", ["soccer", "mountain_car", "maze", "gymnasium"])
def test_a_conforming_learner_passes(task):
    assert check_agent(ConformingAgent, task) == []


def test_a_policy_is_optional():
    assert check_agent(type("Agent", (ConformingAgent,), {"policy": property(raise_attribute_error)})) == []


@pytest.mark.parametrize("expected_text", VIOLATIONS)
def test_each_violation_is_reported(expected_text):
    messages = check_agent(type("Agent", (ConformingAgent,), VIOLATIONS[expected_text]))
    assert expected_text in messages[0]
    assert len(messages) == 1 or "NaN" in expected_text


def test_learning_in_soccer_tests_is_detected_without_a_policy():
    (message,) = check_agent(
        type(
            "Agent",
            (ConformingAgent,),
            VIOLATIONS["tests change the agent"] | {"policy": property(raise_attribute_error)},
        ),
        "soccer",
    )
    assert "tests change the agent" in message


@pytest.mark.parametrize("task", ["soccer", "mountain_car", "maze"])
def test_the_shortened_task_has_terminated_and_truncated_trials(task):
    endings = set()
    check_agent(
        type(
            "Agent", (ConformingAgent,), {"end_trial": lambda self, turn, lane, reward, terminal: endings.add(terminal)}
        ),
        task,
    )
    assert endings == {True, False}


def make_late_learner(warm_up_steps, source_lanes):
    """Return an agent class that first updates after `warm_up_steps`, each lane from its entry of `source_lanes`."""

    class LateAgent(ConformingAgent):
        step_counts = 0

        def learn(self, turn):
            self.step_counts = self.step_counts + turn.active
            is_warm = turn.active & (self.step_counts > warm_up_steps)
            self.sums[is_warm, 0] += turn.chance[source_lanes][is_warm]

        def end_trial(self, turn, lane, reward, terminal):
            pass

    return LateAgent


def test_training_is_lengthened_past_a_warm_up():
    (message,) = check_agent(make_late_learner(1000, np.zeros(LANES, int)))
    assert "depends on the other seeds" in message
    assert check_agent(make_late_learner(1000, np.arange(LANES))) == []


def test_a_learner_that_never_updates_does_not_pass(monkeypatch):
    monkeypatch.setattr("rlfa.conformance.MAX_TURNS", 100)
    (message,) = check_agent(make_late_learner(10**9, np.arange(LANES)))
    assert "nothing was learned" in message


def test_build_must_return_an_agent():
    assert check_agent(lambda problem, seeds: None) == ["`build` must return an agent, but returned None"]


def return_zero():
    return 0


def allocate_array(self, turn, player, learning):
    turn.actions[0] = np.zeros(3).sum()


def multiply_array(self, turn, player, learning):
    turn.actions[:] = turn.chance * 2


def misspell_field(self, turn, player, learning):
    turn.action[0] = 1


def call_python(self, turn, player, learning):
    turn.actions[0] = return_zero()


def assign_field(self, turn, player, learning):
    self.field_value = 1


def choose_action_zero(self, turn, player, learning):
    for lane in range(LANES):
        turn.actions[lane] = 0


def ignore_trial_end(self, turn, lane, reward, terminal):
    pass


@pytest.mark.parametrize(
    ("function", "field_value", "expected_text"),
    [
        (allocate_array, 0, "cannot allocate"),
        (multiply_array, 0, "cannot allocate"),
        (misspell_field, 0, f"line {misspell_field.__code__.co_firstlineno + 1}: Unknown attribute 'action'"),
        (call_python, 0, "must be a @kernel too"),
        (assign_field, 0, "cannot be assigned"),
        (choose_action_zero, {}, "only arrays, numbers and tuples"),
    ],
)
def test_numba_errors_are_summarized(function, field_value, expected_text):
    class Agent(NamedTuple):
        field_value: object
        act = kernel(function)
        end_trial = kernel(ignore_trial_end)

    (message,) = check_agent(lambda problem, seeds: Agent(field_value))
    assert expected_text in message and len(message) < 300


def test_an_agent_with_a_kernel_must_be_a_named_tuple():
    (message,) = check_agent(type("Agent", (ConformingAgent,), {"act": kernel(choose_action_zero)}))
    assert "must be a NamedTuple" in message


@pytest.mark.slow
@pytest.mark.parametrize("name", Catalog().files["learner"])
def test_the_built_in_learners_pass(name):
    on_the_car = issubclass(Catalog().load_class("learner", name, Learner), SinglePlayerLearner)
    assert check_learner(*configure(f"learner={name}", "task=mountain_car" if on_the_car else "task.team_size=3")) == []
