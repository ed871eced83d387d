"""The measures of soccer's curves (Wiering, 7.4.4). Goals are totals of a test phase."""

from functools import partial

import numpy as np

from rlfa.measures import Columns, Measure

ACTION_SHARES = ("go_forward", "turn_to_ball", "turn_to_goal", "shoot")
GOAL_COLUMNS = ("goals_for", "goals_against")


def score_difference(curve: Columns) -> np.ndarray:
    """Goals scored minus goals conceded."""
    return curve["goals_for"] - curve["goals_against"]


def points(curve: Columns) -> np.ndarray:
    """2 for a win, 1 for a tie and 0 for a loss."""
    return 1 + np.sign(score_difference(curve))


def wins(curve: Columns) -> np.ndarray:
    """1 for a win, and otherwise 0."""
    return np.heaviside(score_difference(curve), 0)


def relative_score(curve: Columns) -> np.ndarray:
    """The learner's fraction of all goals, or 0.5 if there are none."""
    total = curve["goals_for"] + curve["goals_against"]
    return np.divide(curve["goals_for"], total, out=np.full(total.shape, 0.5), where=total != 0)


_create_test_measure = partial(Measure, better="higher", summaries=("best", "last"))

MEASURES = {
    "score_difference": _create_test_measure(
        "score difference",
        10,
        score_difference,
        "Goals are totals of a test phase.",
        sides=GOAL_COLUMNS,
        tie=0,
    ),
    "points": _create_test_measure("points", 0.25, points, limits=(0, 2), tie=1, coarse=True),
    "wins": _create_test_measure("share of runs that win", 0.1, wins, limits=(0, 1), coarse=True),
    "relative_score": _create_test_measure("relative score", 0.1, relative_score, limits=(0, 1), tie=0.5, coarse=True),
    "goals_for": _create_test_measure("goals scored", 10),
    "goals_against": _create_test_measure("goals conceded", 10, better="lower"),
    **{name: Measure(f"share of “{name.replace('_', ' ')}”", limits=(0, 1)) for name in ACTION_SHARES},
    "games": Measure("training games", schedule=("games", "test_every")),
}
