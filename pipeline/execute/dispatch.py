"""Submits batches to a running Ray, and collects their outcomes."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import ray
from ray.exceptions import NodeDiedError, OutOfMemoryError, RayError, RayTaskError, WorkerCrashedError

from pipeline.execute.schedule import Batch
from pipeline.execute.shipping import add_files, create_batch_request, find_mismatched_paths, find_unshipped_files
from pipeline.schema.errors import ServiceError, format_error
from rlfa.interface import DIVERGED, Result
from rlfa.runtime.worker import BatchRequest, BatchResult, train_batch
from rlfa.runtime.worker_environment import WorkerEnvironment

MAX_RETRIES = 2  # of a batch whose worker or node died
TICK_SECONDS = 2

log = logging.getLogger(__name__)

_remote_train_batch = ray.remote(max_retries=MAX_RETRIES)(train_batch)


@dataclass(frozen=True)
class BatchOutcome:
    """The outcome of a batch. Each of its seeds is in either `results` or `errors`."""

    batch: Batch
    response: BatchResult
    results: list[Result] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)

    @property
    def divergences(self) -> dict[int, str]:
        return {seed: error for seed, error in self.errors.items() if error.startswith(DIVERGED)}


class Dispatcher:
    """Runs batches on Ray.

    Args:
        environment: The workers' environment. Data files are added to a remote one on demand.
        limit: The maximum number of concurrent batches, if any.
    """

    def __init__(self, environment: WorkerEnvironment, limit: int | None) -> None:
        self._limit = limit
        self._environment, self._environment_reference = environment, ray.put(environment)
        self._requests: dict[str, BatchRequest] = {}
        self._queue: deque[Batch] = deque()
        self._in_flight: dict[ray.ObjectRef, tuple[Batch, WorkerEnvironment]] = {}

    def count_cores(self) -> int:
        """Return the number of CPUs that batches can use now."""
        core_count = int(ray.cluster_resources().get("CPU", 0))
        return min(core_count, self._limit or core_count)

    def run(
        self, batches: Iterable[Batch], on_tick: Callable[[Mapping[Batch, float]], object]
    ) -> Iterator[BatchOutcome]:
        """Run `batches` in order, and yield each outcome as it arrives.

        Args:
            batches: The batches, in the order to start them.
            on_tick: Called every `TICK_SECONDS` with the elapsed seconds of each running batch.

        Raises:
            ServiceError: Ray itself failed.
        """
        self._queue += batches
        if not (core_count := self.count_cores()):
            log.warning("the cluster has no CPUs yet; waiting for a node to join")
        start_times: dict[Batch, float] = {}
        last_tick = time.monotonic()
        while self._queue or self._in_flight:
            self._submit_queued_batches(core_count)
            if (now := time.monotonic()) >= last_tick + TICK_SECONDS:
                core_count, last_tick = self.count_cores(), now
                # Ray starts them in the order in which they were sent.
                start_times = {
                    batch: start_times.get(batch, now) for batch, _ in islice(self._in_flight.values(), core_count)
                }
                on_tick({batch: now - start for batch, start in start_times.items()})
            if ray.wait(references := list(self._in_flight), timeout=TICK_SECONDS)[0]:
                for reference in ray.wait(references, num_returns=len(references), timeout=0)[0]:
                    yield from self._receive_batch(reference)
                    self._submit_queued_batches(core_count)

    def _submit_queued_batches(self, core_count: int) -> None:
        # A short queue keeps workers busy and signals demand to an autoscaler. A long one slows `ray.wait`.
        while self._queue and len(self._in_flight) < (self._limit or 2 * core_count + 16):
            self._submit_batch(self._queue.popleft())

    def _submit_batch(self, batch: Batch) -> None:
        if (configuration := batch.configuration).id not in self._requests:
            self._requests[configuration.id] = create_batch_request(configuration)
        reference = _remote_train_batch.remote(
            self._requests[configuration.id], batch.seeds, self._environment_reference
        )
        self._in_flight[reference] = batch, self._environment

    def _receive_batch(self, reference: ray.ObjectRef) -> Iterator[BatchOutcome]:
        batch, environment = self._in_flight.pop(reference)
        response = self._fetch_response(reference)
        if paths := find_mismatched_paths(response.file_digests):
            try:
                if files := find_unshipped_files(environment, paths, batch.configuration):
                    self._add_shipped_files(files)
                    self._queue.appendleft(batch)
                    return
                error = f"{paths[0]} {environment.mismatch_reason}"
            except (ValueError, OSError) as cause:
                error = format_error(cause)
            yield BatchOutcome(batch, response, errors=dict.fromkeys(batch.seeds, error))
        elif response.error and len(batch.seeds) > 1:  # retry singly, to isolate the failing seed
            self._queue.extendleft(reversed(batch.split_by_seed()))
        else:
            results = {
                result.seed: result for result in response.results if not result.error and result.seed in batch.seeds
            }
            reasons = {result.seed: result.error for result in response.results}
            failed_seeds = (seed for seed in batch.seeds if seed not in results)
            errors = {
                seed: reasons.get(seed) or response.error or "the task returned no result for it"
                for seed in failed_seeds
            }
            yield BatchOutcome(batch, response, list(results.values()), errors)

    def _fetch_response(self, reference: ray.ObjectRef) -> BatchResult:
        try:
            return ray.get(reference)
        except RayTaskError as error:
            return BatchResult(error=f"{type(error.cause).__name__}: {format_error(error.cause)}")
        except WorkerCrashedError, NodeDiedError:
            return BatchResult(error=f"its worker died {MAX_RETRIES + 1} times")
        except OutOfMemoryError:
            return BatchResult(error="the node ran out of memory; try fewer workers=")
        except RayError as error:
            raise ServiceError(f"Ray failed: {format_error(error)}. Finished runs are kept") from error

    def _add_shipped_files(self, files: Iterable[Path]) -> None:
        if (environment := add_files(self._environment, files)) is not self._environment:
            self._environment, self._environment_reference = environment, ray.put(environment)
