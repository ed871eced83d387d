"""Executes missing runs: `schedule` splits them into batches, `cluster` starts Ray, and `dispatch` runs them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from pipeline.config.request import Request
from pipeline.execute.cluster import connect_remote_ray, get_job_address, start_local_ray
from pipeline.execute.machine import count_local_workers
from pipeline.execute.probe import Probe
from pipeline.execute.progress import Progress
from pipeline.execute.runtime_estimator import RuntimeEstimator
from pipeline.execute.schedule import Work, schedule_batches
from pipeline.execute.shipping import create_local_environment, create_remote_environment
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.factors import group_by
from pipeline.store import Store
from pipeline.store.run_ids import attach_data_files, resolve_configuration_id
from rlfa.runtime.code_version import encode_data_path

if TYPE_CHECKING:  # `dispatch` imports Ray, which must wait until `connect_ray` has set its environment
    from pipeline.execute.dispatch import BatchOutcome, Dispatcher

MAX_PASSES = 4

log = logging.getLogger(__name__)


def find_missing_work(configurations: Iterable[PlannedConfiguration], store: Store) -> Work:
    """Return each configuration's seeds that have no result and have not diverged. Studies share equal runs."""
    work = []
    for group in group_by(configurations, lambda configuration: configuration.id).values():
        merged = replace(group[0], seeds=sorted({seed for configuration in group for seed in configuration.seeds}))
        completed_seeds = store.list_completed_seeds(resolve_configuration_id(merged, store).id)
        if missing_seeds := [seed for seed in merged.seeds if seed not in completed_seeds]:
            work.append((merged, missing_seeds))
    return work


def connect_ray(work: Work, request: Request) -> AbstractContextManager[None]:
    """Return a context that joins the cluster, or starts a local Ray sized for `work`. Later rounds can reuse it."""
    if not work:
        return nullcontext()
    if address := _get_cluster_address(request):
        return connect_remote_ray(address)
    return start_local_ray(min(request.options.workers or count_local_workers(), sum(len(seeds) for _, seeds in work)))


def execute_work(work: Work, request: Request, store: Store, progress: bool = True) -> Iterator[str]:
    """Run `work` within `connect_ray`, and store each result as it arrives.

    A configuration that has read data files, or was superseded, is stored under the id that
    `resolve_configuration_id` then returns.

    Args:
        work: The seeds to run, for each configuration.
        request: The command's options.
        store: Receives results and failures.
        progress: Whether to show a progress bar.

    Yields:
        The id, as given in `work`, of each configuration that has finished.
    """
    from pipeline.execute.dispatch import Dispatcher

    if _get_cluster_address(request):
        dispatcher = Dispatcher(create_remote_environment(planned for planned, _ in work), request.options.workers)
        estimator = RuntimeEstimator()
    else:
        dispatcher, estimator = Dispatcher(create_local_environment(), None), RuntimeEstimator.of_this_machine()
    failures: dict[str, dict[int, str]] = defaultdict(dict)
    probed_ids: set[str] = set()
    try:
        # All seeds must be stored under one id, which changes if later seeds read more files or a probe fails.
        for remaining_passes in reversed(range(MAX_PASSES)):
            remaining_work = []
            for planned, errors in _run_pass(work, dispatcher, estimator, store, progress, probed_ids) if work else ():
                resolved, failed = resolve_configuration_id(planned, store), failures[planned.id]
                failed |= errors
                completed_seeds = store.list_completed_seeds(resolved.id)
                missing_seeds = [seed for seed in planned.seeds if seed not in completed_seeds and seed not in failed]
                if missing_seeds and remaining_passes:
                    remaining_work.append((planned, missing_seeds))
                    continue
                store.save_failures(
                    resolved, failed | dict.fromkeys(missing_seeds, "its data files changed in every pass")
                )
                yield planned.id
            work = remaining_work
    finally:
        estimator.save()


def _get_cluster_address(request: Request) -> str | None:
    return request.options.cluster.address or get_job_address()


def _run_pass(
    work: Work,
    dispatcher: Dispatcher,
    estimator: RuntimeEstimator,
    store: Store,
    show_progress: bool,
    probed_ids: set[str],
) -> Iterator[tuple[PlannedConfiguration, dict[int, str]]]:
    """Yield each finished configuration with its errors by seed. Divergences are stored, like results."""
    current = {planned.id: resolve_configuration_id(planned, store) for planned, _ in work}
    data_files = {key: set(configuration.data_files) for key, configuration in current.items()}
    probes = {
        key: Probe(configuration, store)
        for key, configuration in current.items()
        if key not in probed_ids and store.list_completed_seeds(configuration.id)
    }
    probed_ids.update(current)  # later passes extend only what this command has stored or checked
    work = [
        (configuration, sorted([probes[configuration.id].seed, *seeds]) if configuration.id in probes else seeds)
        for configuration, seeds in work
    ]
    remaining_counts = Counter({planned.id: len(seeds) for planned, seeds in work})
    failures: dict[str, dict[int, str]] = defaultdict(dict)
    batches = schedule_batches(
        work, cores := max(1, min(dispatcher.count_cores(), remaining_counts.total())), estimator
    )
    # Probes start first, so that few batches wait in memory.
    batches.sort(key=lambda batch: not ((probe := probes.get(batch.configuration.id)) and probe.seed in batch.seeds))
    if show_progress:
        probe_note = f", and {len(probes)} stored ones to check" if probes else ""
        log.info("%d runs to do%s, on %d cores", remaining_counts.total() - len(probes), probe_note, cores)
    with closing(Progress(batches, estimator, show_progress)) as progress:
        for outcome in dispatcher.run(batches, progress.report_running):
            planned, seeds = outcome.batch.configuration, outcome.batch.seeds
            errors = dict(outcome.errors)
            for released in probes[planned.id].release_batches(outcome) if planned.id in probes else [outcome]:
                errors |= (storage_errors := _save_outcome(released, data_files[planned.id], store))
                failures[planned.id] |= {
                    seed: released.errors[seed] for seed in released.errors.keys() - released.divergences
                } | storage_errors
            estimator.record_duration(planned, seeds, outcome.response.seconds)
            progress.record_batch(outcome.batch, errors)
            remaining_counts[planned.id] -= len(seeds)
            if not remaining_counts[planned.id]:
                yield planned, failures[planned.id]


def _save_outcome(outcome: BatchOutcome, data_files: set[str], store: Store) -> dict[int, str]:
    """Store a batch, and add the files that it read to `data_files`. Return errors for unserializable results."""
    planned = outcome.batch.configuration
    if (outcome.results or outcome.divergences) and planned.pairing:
        data_files.update(encode_data_path(path, *planned.pairing) for path in outcome.response.file_digests)
        configuration = attach_data_files(planned, data_files, store)
        store.save_failures(configuration, outcome.divergences)
        try:
            if outcome.results:
                store.save(configuration, outcome.results, outcome.response.libraries)
        except (ValueError, TypeError) as error:
            return {result.seed: f"its result cannot be stored: {error}" for result in outcome.results}
    return {}
