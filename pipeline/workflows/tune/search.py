"""The search: Optuna proposes settings, and each proposal is an ordinary sweep.

Proposals depend only on earlier scores, and runs are deterministic. So a restarted search proposes the same runs, finds
them in the store, and resumes.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from pipeline.analysis.results import get_run_results
from pipeline.config.changes import chain_overrides
from pipeline.config.overrides import MAX_CONFIGURATIONS
from pipeline.config.request import Request
from pipeline.plan import plan_studies
from pipeline.schema import labels
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.errors import InputError
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Plan, Study
from pipeline.workflows.reproduce import SweepRunner
from pipeline.workflows.tune.proposals import Proposer
from rlfa.measures import Measure
from rlfa.settings import Settings

TrialCount = Annotated[int, Field(ge=1, le=MAX_CONFIGURATIONS)]


class TuneOptions(Settings):
    """The options that only `rlfa tune` accepts."""

    trials: TrialCount = Field(default=50, description="Maximum number of trials.")
    trials_at_once: TrialCount = Field(
        default=8, description="Trials per round. Larger rounds use more cores, but are proposed from fewer scores."
    )
    direction: Literal["maximize", "minimize"] | None = Field(
        default=None, description="The optimization direction; null uses the direction of the task's main measure."
    )


@dataclass(frozen=True)
class Trial:
    """One evaluated proposal."""

    values: dict[str, Any]
    score: float  # NaN if the values were invalid, or a run failed
    objective: Measure | None  # the measure that `score` summarizes
    is_random: bool  # whether it was proposed without the scores of earlier trials
    failure: str | None  # why it has no score


def plan_trial(request: Request, values: Mapping[str, Any]) -> list[PlannedConfiguration]:
    """Return the configurations over which a trial with `values` is scored, or raise InputError if they are invalid."""
    overrides = chain_overrides(request.pairing_overrides, [(key, [value]) for key, value in values.items()])
    studies = plan_studies(replace(request, pairing_overrides=overrides))
    return list({row.id: row for study in studies for row in study.configurations}.values())


def compute_scores(configurations: list[Configuration]) -> np.ndarray:
    """Return each seed's mean over the configurations, or [NaN] if a run is missing: the rest are a biased sample."""
    if not configurations or any(row.missing or not row.curves for row in configurations):
        return np.array([np.nan])
    return np.mean([get_run_results(row) for row in configurations], axis=0)


def run_trials(runner: SweepRunner, sweep_template: Plan, proposer: Proposer, options: TuneOptions) -> Iterator[Trial]:
    """Yield the trials in order. Rounds have a fixed size, so the search is the same on any number of cores.

    Args:
        runner: Executes and logs the runs.
        sweep_template: A sweep with one empty study, which receives the configurations of each round.
        proposer: Proposes the values of each trial, and receives its score.
        options: The number of trials, the round size and the direction.
    """
    request, (study,) = runner.request, sweep_template.studies
    for first_index in range(0, options.trials, options.trials_at_once):
        round_size = min(options.trials_at_once, options.trials - first_index)
        proposals = [proposer.propose_values() for _ in range(round_size) if not proposer.is_exhausted]
        if not proposals:
            return
        planned = [
            _plan_titled_trial(request, study, number, proposal.values)
            for number, proposal in enumerate(proposals, first_index + 1)
        ]
        configurations = [configuration for trial in planned for configuration in trial]
        results = iter(
            runner.complete_sweep(
                replace(sweep_template, studies=[replace(study, configurations=configurations)]), False
            ).configurations
        )
        for proposal, trial_configurations in zip(proposals, planned, strict=True):
            finished = [next(results) for _ in trial_configurations]
            score = float(compute_scores(finished).mean())
            objective = _resolve_objective(finished[0], options.direction) if np.isfinite(score) else None
            # TPE ignores trials that are marked as failed, so they get the worst score instead.
            proposer.record_score(proposal, objective.sign * score if objective else -np.inf)
            failure = None if objective else _classify_failure(finished)
            yield Trial(proposal.values, score, objective, proposal.is_random, failure)


def _classify_failure(configurations: list[Configuration]) -> str:
    if not configurations:
        return "settings that are invalid together"
    if any(row.unfinished_seeds for row in configurations):
        return "failed runs"
    return "diverged runs" if any(row.diverged_seeds for row in configurations) else "a result that is not finite"


def _resolve_objective(configuration: Configuration, direction: str | None) -> Measure:
    """Return the main measure with its direction. It depends on the runs: a task may not record all its measures."""
    measure = configuration.get_measure()
    if not direction and not measure.better:
        raise InputError(f"the task does not say if more {measure.title} is better; add direction=maximize or minimize")
    return replace(measure, better="higher" if direction == "maximize" else "lower") if direction else measure


def _plan_titled_trial(
    request: Request, study: Study[PlannedConfiguration], number: int, values: dict[str, Any]
) -> list[PlannedConfiguration]:
    try:
        configurations = plan_trial(request, values)
    except InputError:  # values that are valid alone may be invalid together
        return []
    title = f"trial {number}: {labels.format_settings(values, configurations)}"
    return [
        replace(row, study=study.name, title=f"{title}; {row.name}" if configurations[1:] else title)
        for row in configurations
    ]
