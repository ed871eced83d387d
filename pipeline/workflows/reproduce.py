"""Runs a sweep from end to end: executes the missing runs, stores them, logs them to MLflow and writes the report."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pipeline.config.request import Request
from pipeline.execute import connect_ray, execute_work, find_missing_work
from pipeline.execute.cluster import require_listener, require_persistent_output
from pipeline.plan import plan_sweep
from pipeline.report.directory import list_written_files
from pipeline.schema.factors import group_by
from pipeline.schema.sweep import Plan, Sweep, map_configurations
from pipeline.store import Store
from pipeline.store.files import require_writable
from pipeline.store.origins import save_origin
from pipeline.store.plans import save_plan
from pipeline.store.run_ids import resolve_configuration_id
from pipeline.store.versions import attach_sweep_runs
from pipeline.track import Tracker
from pipeline.workflows.publish import publish_report

log = logging.getLogger(__name__)


class SweepRunner:
    """Runs sweeps one after another. Ray starts when the first run is missing. See `open_sweep_runner`."""

    def __init__(self, request: Request, tracker: Tracker, ray_context: ExitStack) -> None:
        self.request, self.tracker, self.store = request, tracker, Store(request.output)
        self._ray_context, self._is_connected = ray_context, False

    def complete_sweep(self, sweep: Plan, progress: bool = True) -> Sweep:
        """Execute the missing runs of `sweep`, log all its runs, and return it with them. `progress` shows a bar."""
        work = find_missing_work(sweep.configurations, self.store)
        rows_by_id = group_by(sweep.configurations, lambda row: row.id)  # a configuration may be in several studies

        def log_configuration(configuration_id: str) -> None:
            for row in (resolve_configuration_id(planned, self.store) for planned in rows_by_id[configuration_id]):
                save_origin(row, self.store.results_directory / row.id)  # identical code elsewhere may have run it
                self.tracker.log_configuration(sweep, row, self.store.load_runs(row.id))

        if work and not self._is_connected:
            self._ray_context.enter_context(connect_ray(work, self.request))
            self._is_connected = True
        unfinished_ids = {row.id for row, _ in work}
        for configuration_id in rows_by_id:
            if configuration_id not in unfinished_ids:
                log_configuration(configuration_id)
        for configuration_id in execute_work(work, self.request, self.store, progress) if work else ():
            log_configuration(configuration_id)
        return attach_sweep_runs(sweep, self.store, {})

    def report(self, sweep: Plan, name: str) -> Path:
        """Disconnect from Ray, write the report to `reports/NAME`, log it, and return the path of its page."""
        self._ray_context.close()
        self._is_connected = False
        results = attach_sweep_runs(sweep, self.store, self.tracker.links)
        page = publish_report(results, self.request.output / "reports" / name)
        self.tracker.log_report(results, page.parent, list_written_files(page.parent))
        self.tracker.wait()
        return page


@contextmanager
def open_sweep_runner(request: Request) -> Iterator[SweepRunner]:
    """Check the output directory, the cluster and the MLflow server of `request`, and yield a runner for them.

    Raises:
        InputError: The output directory is temporary or not writable, or an address is malformed.
        ServiceError: The cluster or the server is unreachable.
    """
    require_persistent_output(request)
    if request.options.cluster.address:
        require_listener(request.options.cluster.address)
    for name in ("runs", "reports"):
        require_writable(request.output / name)
    with Tracker(request.output, request.options.tracking.uri) as tracker, ExitStack() as ray_context:
        yield SweepRunner(request, tracker, ray_context)


def run_sweep(request: Request) -> tuple[Path, bool]:
    """Plan, execute, log and report the sweep of `request`.

    Returns:
        The path of the report's page, and whether every run has a result or has diverged, and is logged.
    """
    sweep = plan_sweep(request)
    with open_sweep_runner(request) as runner:
        save_plan(request.output, request.name, sweep)
        results = runner.complete_sweep(sweep)
        if [row.id for row in results.configurations] != [row.id for row in sweep.configurations]:
            resolved = map_configurations(sweep, lambda row: resolve_configuration_id(row, runner.store))
            save_plan(request.output, request.name, resolved)
        page = runner.report(sweep, request.name)
    if diverged_count := len({(row.id, seed) for row in results.configurations for seed in row.diverged_seeds}):
        log.info("%d of the runs diverged; the report marks their configurations", diverged_count)
    if failed_count := len({(row.id, seed) for row in results.configurations for seed in row.unfinished_seeds}):
        log.error("%d of the runs failed; the report lists them, and the same command retries them", failed_count)
    return page, not failed_count and not runner.tracker.failed
