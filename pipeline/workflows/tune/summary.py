"""The summary that `rlfa tune` prints, and writes to its report and to the tuned learner's file."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pipeline.analysis.results import get_run_results
from pipeline.analysis.statistics import compute_mean_interval
from pipeline.schema import labels
from pipeline.schema.results import Configuration
from pipeline.workflows.tune.proposals import STARTUP_TRIALS
from pipeline.workflows.tune.search import Trial, TuneOptions, compute_scores
from rlfa.measures import Measure


def describe_search(
    options: TuneOptions, trials: Sequence[Trial], best: Trial, objective: Measure, is_exhausted: bool
) -> str:
    """Return sentences on the best trial, on how the trials were proposed, and on those without a score."""
    values = " ".join(f"{key}={labels.format_value(value)}" for key, value in best.values.items())
    sentences = [
        f"The best of {len(trials)} trials was {values}, with {best.score:.4g} on the seeds that chose it "
        f"({objective.summary} {objective.title}; {'less' if objective.sign < 0 else 'more'} is better)."
    ]
    random_count = sum(trial.is_random for trial in trials)
    if random_count < len(trials):
        sentences.append(f"The first {random_count} trials were random, and TPE proposed the rest from the scores.")
    elif is_exhausted:
        sentences.append(f"All {random_count} trials were in random order.")
    else:
        sentences.append(
            f"All {random_count} trials were random: TPE needs {STARTUP_TRIALS} finished trials, and these ran "
            f"in rounds of trials_at_once={options.trials_at_once}. Raise trials, or lower trials_at_once."
        )
    if is_exhausted:
        sentences.append("The search space is exhausted: every combination of values was tried once.")
    if failures := describe_failed_trials(trials):
        sentences.append(f"Trials without a score, which cannot win: {failures}.")
    return " ".join(sentences)


def describe_failed_trials(trials: Sequence[Trial]) -> str:
    """Return the number of trials for each cause of failure, or "" if none failed."""
    counts = Counter(trial.failure for trial in trials if trial.failure)
    return ", ".join(f"{count} with {failure}" for failure, count in sorted(counts.items()))


def describe_validation(objective: Measure, default: list[Configuration], tuned: list[Configuration]) -> str:
    """Return sentences that compare the best trial's settings with the default, paired by held-out seed."""
    prefix = f"On the fresh seeds {tuned[0].seeds[0]} to {tuned[0].seeds[-1]}"
    default_scores, tuned_scores = compute_scores(default), compute_scores(tuned)
    if not np.isfinite(tuned_scores).all():
        default_failures = (
            "" if np.isfinite(default_scores).all() else f"; of the default's, {_describe_failed_runs(default)}"
        )
        return f"{prefix}, of its runs {_describe_failed_runs(tuned)}{default_failures}. So there is no winner."
    if not np.isfinite(default_scores).all():
        failures = _describe_failed_runs(default)
        return f"{prefix} it has {tuned_scores.mean():.4g}. Of the default's runs {failures}, so no gain is known."
    means = f"{prefix} it has {tuned_scores.mean():.4g} and the default {default_scores.mean():.4g}."
    mean, low, high = compute_mean_interval(objective.sign * (tuned_scores - default_scores))
    if not low < high:
        difference = f"{'a gain' if mean > 0 else 'a loss'} of {abs(mean):.3g}" if mean else "no difference"
        return f"{means} Each of these seeds shows {difference}; equal values give no interval for other seeds."
    verdict = "a gain" if low > 0 else "a loss" if high < 0 else "no clear gain"
    return f"{means} That is {verdict}: {mean:+.3g}, with a 95% interval from {low:+.3g} to {high:+.3g}."


def _describe_failed_runs(configurations: list[Configuration]) -> str:
    counts = {
        "diverged": sum(len(row.diverged_seeds) for row in configurations),
        "failed": sum(len(row.unfinished_seeds) for row in configurations),
        "had no finite score": sum(
            int((~np.isfinite(get_run_results(row))).sum()) if row.curves else len(row.runs) for row in configurations
        ),
    }
    run_count = sum(len(row.seeds) for row in configurations)
    return " and ".join(f"{count} of {run_count} {outcome}" for outcome, count in counts.items() if count)
