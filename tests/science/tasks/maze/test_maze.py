import numpy as np
import pytest

from pipeline.environments import make_task
from pipeline.workflows.notebook import configure
from rlfa import train

WINDING = "[[1,0],[1,1],[1,2],[1,3],[3,1],[3,2],[3,3],[3,4]]"
FILTERS = ("task=maze", "learner=cmac_q", "learner.filters=1", "learner.cells=5")


def test_transitions_match_a_manual_calculation():
    transitions = make_task("maze", size=3, blocked=[[1, 1]]).compute_transitions()
    assert transitions[[0, 1, 5, 7]].tolist() == [[3, 1, 0, 0], [1, 2, 1, 0], [8, 5, 2, 5], [7, 8, 7, 6]]


@pytest.mark.parametrize(
    ("blocked", "message"),
    [
        ([[5, 0]], "outside"),
        ([[0, -1]], "outside"),
        ([[0, 0]], "the start"),
        ([[4, 4]], "the goal"),
        ([[0, 1], [1, 0]], "no way"),
    ],
)
def test_an_invalid_maze_is_rejected(blocked, message):
    with pytest.raises(ValueError, match=message):
        make_task("maze", blocked=blocked)


def test_two_slicing_filters_have_the_forty_values_of_the_thesis_and_solve_the_empty_maze():
    for result in train(*configure(*FILTERS), range(4)):
        assert result.policy["cell_values"].shape == (10, 4)
        assert np.median(result.curve["steps"][-10:]) == 8


def test_a_tabular_learner_finds_the_shortest_path_and_stores_its_greedy_actions():
    (result,) = train(*configure(*FILTERS, "learner.combine=[[row,column]]", f"task.blocked={WINDING}"), [0])
    assert np.median(result.curve["steps"][-10:]) == 16
    assert result.extras["blocked"][1].tolist() == [True, True, True, True, False]
    arrows = ["".join("NESW"[action] for action in row) for row in result.extras["greedy_action"]]
    assert (arrows[0], arrows[2], arrows[4][:4]) == ("EEEEN", "NWWWW", "EEEE")
