"""Wraps Optuna's TPE sampler so that each point of the search space is proposed at most once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import optuna

from pipeline.config.search_space import Dimension, Point, find_untried_point

STARTUP_TRIALS = 10  # TPE samples at random until this many trials have finished


@dataclass(frozen=True)
class Proposal:
    """The values to evaluate in one trial."""

    number: int  # of the Optuna trial
    values: dict[str, Any]
    is_random: bool  # whether it ignores the scores


class Proposer:
    """Proposes the values of each trial from the scores of earlier trials.

    Args:
        space: The dimension of each searched key.
        seed: The sampler's random seed.
    """

    def __init__(self, space: Mapping[str, Dimension], seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True, n_startup_trials=STARTUP_TRIALS)
        self._study = optuna.create_study(sampler=sampler, direction="maximize")
        self._space, self._dimensions = space, list(space.values())
        self._tried: set[Point] = set()
        self._finished_count = 0
        self.is_exhausted = False  # whether every point has been proposed

    def propose_values(self) -> Proposal:
        """Return TPE's proposal or, if that is a repeat, the nearest untried point. The space must have one."""
        distributions = {key: dimension.distribution for key, dimension in self._space.items()}
        trial = self._study.ask(distributions)
        sampled_point = tuple(dimension.round_coordinate(trial.params[key]) for key, dimension in self._space.items())
        point = find_untried_point(self._dimensions, sampled_point, self._tried)
        assert point is not None
        if point != sampled_point:
            self._study.tell(trial, state=optuna.trial.TrialState.FAIL)  # TPE ignores failed trials
            self._study.enqueue_trial(dict(zip(self._space, point, strict=True)))
            trial = self._study.ask(distributions)
        self._tried.add(point)
        self.is_exhausted = find_untried_point(self._dimensions, point, self._tried) is None
        values = {key: dimension.get_value(trial.params[key]) for key, dimension in self._space.items()}
        return Proposal(trial.number, values, self._finished_count < STARTUP_TRIALS)

    def record_score(self, proposal: Proposal, score: float) -> None:
        """Report the score of a proposal to the sampler. Higher is better."""
        self._study.tell(proposal.number, score)
        self._finished_count += 1
