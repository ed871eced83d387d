"""Tuning: a search over a learner's settings. The best trial is then compared with the default on held-out seeds."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pipeline.plan.study_file import build_study
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.errors import ServiceError
from pipeline.schema.study_file import StudyFile
from pipeline.schema.sweep import Plan, Study, Sweep
from pipeline.store.versions import attach_runs
from pipeline.workflows.reproduce import open_sweep_runner
from pipeline.workflows.tune.proposals import Proposer
from pipeline.workflows.tune.request import TuneRequest
from pipeline.workflows.tune.search import Trial, compute_scores, plan_trial, run_trials
from pipeline.workflows.tune.summary import describe_failed_trials, describe_search, describe_validation
from pipeline.workflows.tune.winner import write_winner
from rlfa.measures import Measure

MIN_VALIDATION_SEEDS = 16


@dataclass(frozen=True)
class TuneResult:
    """The outcome of `rlfa tune`."""

    summary: str
    file: Path | None  # the tuned learner's YAML file; None if the best trial has no score on the held-out seeds
    page: Path  # of the report
    succeeded: bool


def tune_learner(tune_request: TuneRequest) -> TuneResult:
    """Run the search, validate its best trial, and write the tuned learner's file and the report.

    Raises:
        ServiceError: If no trial has a score.
    """
    request, scale = tune_request.request, tune_request.request.options.scale
    trials_study = Study(
        f"{tune_request.learner}_trials", f"Trials of {tune_request.learner}", tune_request.command, []
    )
    sweep_template: Plan = Sweep(scale.name, scale.is_evidence, tune_request.command, [trials_study])
    proposer = Proposer(tune_request.space, request.options.seed)
    with open_sweep_runner(request) as runner:
        search = run_trials(runner, sweep_template, proposer, tune_request.options)
        trials = list(tqdm(search, total=tune_request.options.trials, unit="trial", disable=None))
        objective = next((trial.objective for trial in trials if trial.objective), None)
        if objective is None:
            raise ServiceError(f"no trial has a score, so there is no winner: {describe_failed_trials(trials)}")
        scored = [trial for trial in trials if trial.objective]
        best = max(scored, key=lambda trial: objective.sign * trial.score)

        first_seed = request.options.seed + tune_request.seed_count
        validation_seeds = range(first_seed, first_seed + max(tune_request.seed_count, MIN_VALIDATION_SEEDS))
        candidates = {
            row: [
                replace(
                    configuration, seeds=validation_seeds, row=row, overridden=(), label=f"{row} {configuration.label}"
                )
                for configuration in plan_trial(request, values)
            ]
            for row, values in (("default", {}), ("tuned", best.values))
        }
        validation_sweep = replace(
            sweep_template, studies=[_build_validation_study(tune_request, objective, candidates, trials, "")]
        )
        results = runner.complete_sweep(validation_sweep, progress=False).configurations
        default, tuned = (
            [attach_runs(configuration, runner.store) for configuration in configurations]
            for configurations in candidates.values()
        )
        summary = describe_search(tune_request.options, trials, best, objective, proposer.is_exhausted)
        summary += " " + describe_validation(objective, default, tuned)
        validation_sweep = replace(
            sweep_template, studies=[_build_validation_study(tune_request, objective, candidates, trials, summary)]
        )
        file = (
            write_winner(tune_request, candidates["tuned"], summary)
            if np.isfinite(compute_scores(tuned)).all()
            else None
        )
        page = runner.report(validation_sweep, tune_request.name)
    has_errors = any(configuration.unfinished_seeds for configuration in results) or runner.tracker.failed
    return TuneResult(summary, file, page, file is not None and not has_errors)


def _build_validation_study(
    tune_request: TuneRequest,
    objective: Measure,
    candidates: dict[str, list[PlannedConfiguration]],
    trials: list[Trial],
    summary: str,
) -> Study[PlannedConfiguration]:
    name = f"{tune_request.learner}_tuning"
    # The best trial may equal the default.
    configurations_by_id = {
        configuration.id: replace(configuration, study=name)
        for configurations in candidates.values()
        for configuration in configurations
    }
    search_results = {
        "measure": f"{objective.summary} {objective.title}",
        "sign": objective.sign,
        "trials": [trial.values | {"score": trial.score if np.isfinite(trial.score) else None} for trial in trials],
    }
    file = StudyFile.model_validate(
        {
            "title": f"Tuning {tune_request.learner}",
            "description": summary,
            "figures": [{"make": "pipeline.studies.tuning.search", "found": search_results}, "curves"],
            "tables": [{"make": "pipeline.studies.tuning.trials", "found": search_results}, "results"],
        }
    )
    return build_study(tune_request.request.catalog, name, file, list(configurations_by_id.values()))
