"""The episode loop, tested with an agent that records its calls."""

import numpy as np
import pytest

from pipeline.environments import make_task
from rlfa import Learner

NORTH, EAST, SOUTH, WEST = range(4)


class RecordingAgent:
    def __init__(self, moves):
        self.moves, self.calls = iter(moves), []

    def act(self, turn, player, learning):
        if learning:
            self.calls.append((*turn.inputs[:, 0].tolist(), float(turn.rewards[0]), float(turn.progress[0])))
            turn.actions[:] = next(self.moves)

    def end_trial(self, turn, lane, reward, terminal):
        self.calls.append((lane, reward, terminal))


def run_maze(moves, **settings):
    agent = RecordingAgent(moves)

    class RecordingLearner(Learner):
        def build(self, problem, seeds):
            return agent

    (result,) = make_task("maze", size=2, **settings).run(RecordingLearner(), [0])
    return result.curve["steps"].tolist(), agent.calls


def test_truncation_passes_the_last_state_and_termination_the_last_reward():
    steps, calls = run_maze([WEST, SOUTH, NORTH, EAST, EAST, NORTH], episodes=2, max_steps=3)
    assert steps == [3, 2]
    assert calls == [
        (0, 0, 0, 0),
        (0, 0, -1, 0),
        (0, 0, -1, 0),
        (1, 0, -1, 0),  # its action would reach the goal, but is discarded
        (0, 0, False),
        (0, 0, 0, 0.5),
        (0, 1, -1, 0.5),
        (0, -1, True),
    ]


def test_termination_at_max_steps_is_not_truncation():
    steps, calls = run_maze([NORTH, EAST] * 2, episodes=2, max_steps=2)
    assert steps == [2, 2]
    assert calls[2] == calls[5] == (0, -1, True)


@pytest.mark.parametrize("action", [-1, 4, np.iinfo(np.int32).max])
def test_an_action_out_of_range_stops_the_run(action):
    with pytest.raises(ValueError, match="action"):
        run_maze([action])


def test_an_agents_exception_propagates_through_the_compiled_loop():
    with pytest.raises(ZeroDivisionError):
        run_maze(1 // n for n in (1, 0))
