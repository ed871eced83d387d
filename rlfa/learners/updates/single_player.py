"""The base class of the learners whose update rules control a single player: those of Chizhov's study."""

from rlfa.interface import Learner, Problem


class SinglePlayerLearner(Learner):
    """Settings that reject a problem with more than one player."""

    def check(self, problem: Problem) -> None:
        if problem.players > 1:
            raise ValueError(
                f"this learner controls one player, but the task has {problem.players}; "
                "set learner.shared_policy=false to train one agent for each player"
            )
