"""Splits runs into batches and orders them. Neither affects any result."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from statistics import fmean

from pipeline.execute.runtime_estimator import RuntimeEstimator
from pipeline.schema.configuration import PlannedConfiguration
from rlfa.training import get_batch_size
from rlfa.training.batch import split_seeds

Work = Sequence[tuple[PlannedConfiguration, list[int]]]  # the seeds to run, for each configuration
DurationEstimator = Callable[[PlannedConfiguration, int], float]  # seconds, given the number of seeds in a batch

SHORT_BATCH_FRACTION = 0.05  # the fraction of all work that may start before the long batches
# Estimates are rough. The partition allows for a slowdown of any of the code versions with the longest batches.
UNCERTAIN_VERSION_COUNT, SLOWDOWN_FACTOR = 3, 2


@dataclass(frozen=True, eq=False)
class Batch:
    """Seeds of one configuration that a worker trains together."""

    configuration: PlannedConfiguration
    seeds: list[int]
    seconds: float  # estimated

    def split_by_seed(self) -> list[Batch]:
        return [Batch(self.configuration, [seed], self.seconds / len(self.seeds)) for seed in self.seeds]


def schedule_batches(work: Work, core_count: int, estimator: RuntimeEstimator | None = None) -> list[Batch]:
    """Split `work` into batches that minimise the estimated wall time.

    Args:
        work: The seeds to run, for each configuration.
        core_count: The number of workers.
        estimator: The source of durations; by default the one calibrated for this machine.

    Returns:
        All batches, in the order to start them.
    """
    longest_first = _find_best_partition(
        work, core_count, cache((estimator or RuntimeEstimator.of_this_machine()).estimate_seconds)
    )
    # One batch of each code version goes first: workers compile different learners in parallel, and errors show early.
    leading_indices = {batch.configuration.code_version: index for index, batch in enumerate(longest_first)}
    # The shortest follow. They hold most of the runs, which the driver can then log while long batches compute.
    budget = SHORT_BATCH_FRACTION * sum(batch.seconds for batch in longest_first)
    short_count = sum(total <= budget for total in accumulate(batch.seconds for batch in reversed(longest_first)))
    indices = range(len(longest_first))
    order = dict.fromkeys([*leading_indices.values(), *indices[len(indices) - short_count :], *indices])
    # With many cores, delaying the longest batches would delay the end.
    reordered = [longest_first[index] for index in order]
    return (
        reordered
        if estimate_wall_seconds(reordered, core_count) <= 1.05 * estimate_wall_seconds(longest_first, core_count)
        else longest_first
    )


def estimate_wall_seconds(batches: Iterable[Batch], core_count: int) -> float:
    """Return the estimated makespan, if each of `batches` in turn starts on the first free core."""
    finish_times = [0.0] * core_count
    for batch in batches:
        heapq.heapreplace(finish_times, finish_times[0] + batch.seconds)
    return max(finish_times)


def _find_best_partition(work: Work, core_count: int, seconds: DurationEstimator) -> list[Batch]:
    """Search decreasing limits on batch duration: full batches cost least, but too few leave cores idle."""
    best = _partition_work(work, float("inf"), seconds)
    uncertain_versions = list(dict.fromkeys(batch.configuration.code_version for batch in best))[
        :UNCERTAIN_VERSION_COUNT
    ]
    best_seconds = _estimate_expected_seconds(best, core_count, uncertain_versions)
    limit = best[0].seconds if best else 0.0
    for _ in range(16):
        if (
            SLOWDOWN_FACTOR * limit <= sum(batch.seconds for batch in best) / core_count / 4
        ):  # too short to dominate the makespan
            break
        limit *= 0.8
        if (
            wall_seconds := _estimate_expected_seconds(
                candidate := _partition_work(work, limit, seconds), core_count, uncertain_versions
            )
        ) < 0.98 * best_seconds:
            best, best_seconds = candidate, wall_seconds
    return best


def _estimate_expected_seconds(batches: list[Batch], core_count: int, uncertain_versions: Iterable[str]) -> float:
    """Return the mean makespan over the cases that none or one of `uncertain_versions` is slower than estimated."""

    def apply_slowdown(batch: Batch, code_version: str | None) -> Batch:
        is_slower = batch.configuration.code_version == code_version
        return replace(batch, seconds=SLOWDOWN_FACTOR * batch.seconds) if is_slower else batch

    return fmean(
        estimate_wall_seconds((apply_slowdown(batch, code_version) for batch in batches), core_count)
        for code_version in (None, *uncertain_versions)
    )


def _partition_work(work: Work, limit: float, seconds: DurationEstimator) -> list[Batch]:
    """Split `work` into batches of at most `limit` seconds where possible, sorted longest first."""
    batches = []
    for configuration, seeds in work:
        assert configuration.pairing
        size = len(split_seeds(seeds, size=get_batch_size(*configuration.pairing))[-1])
        # A limit below the cost of a single seed gains nothing.
        time_limit = max(limit, 1.05 * seconds(configuration, 1))
        while size > 1 and seconds(configuration, size) > time_limit:
            size -= 1
        parts = split_seeds(seeds, size=size)
        batches += [Batch(configuration, part, seconds(configuration, len(part))) for part in parts]
    return sorted(batches, key=lambda batch: -batch.seconds)
