"""Copies stored results to MLflow, on a thread of the driver, while the workers compute.

The result store is authoritative: whatever MLflow lacks after a fault, the next run of the command logs.
`payloads` builds the runs, and a backend writes them: `embedded` to the default SQLite file, `server` to
`tracking.uri`. MLflow is slow to import, so the modules that need it are imported on first use.
"""

import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Self

from filelock import FileLock

from pipeline.schema import mlflow_tags
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.errors import InputError, ServiceError, format_error, redact_credentials
from pipeline.schema.results import Run, attach_results
from pipeline.schema.sweep import Plan, Study, Sweep
from pipeline.store import Store
from pipeline.store.mlflow_links import (
    LOOPBACK,
    Links,
    get_links_path,
    get_mlflow_directory,
    load_ui_port,
    read_links,
    save_links,
)
from pipeline.track import views
from pipeline.track.payloads import build_configuration_group, build_report_group, compute_digest, compute_mean_key

if TYPE_CHECKING:
    from pipeline.track.embedded import EmbeddedStore
    from pipeline.track.server import ServerStore

REPORTS_EXPERIMENT = "reports"

log = logging.getLogger(__name__)


class Tracker:
    """Logs to MLflow in the background, in submission order. After an error it stops, and the sweep continues.

    Args:
        output: The output directory.
        uri: `tracking.uri`, or None for the embedded store.

    Attributes:
        failed: Whether an error has stopped the logging.
    """

    def __init__(self, output: Path, uri: str | None) -> None:
        self.output, self.directory, self.uri = output, get_mlflow_directory(output), uri
        self.failed = False
        self._start_time = time.time()
        self._lock = FileLock(self.directory / "lock")
        self._executor = ThreadPoolExecutor(1)
        self._stopping = Event()
        self._last_job: Future | None = None
        self._experiment_ids: dict[str, str] = {}
        self._described_studies: set[str] = set()
        self._submitted: list[tuple[PlannedConfiguration, list[Run]]] = []
        self._pages: dict[tuple[str, str], str] = {}  # URL fragments, by study and id

    def __enter__(self) -> Self:
        """Validate and connect to a server now. The embedded store opens later, so that the workers start sooner."""
        if self.uri:
            if "://" not in self.uri and not self.uri.startswith("databricks"):
                raise InputError("tracking.uri should start with http://, https:// or a database's scheme")
            if re.search(r"://[^/?#]*[/?#].*@", self.uri):  # the user name would be parsed as the host
                raise InputError("in the password of tracking.uri, write / as %2F, ? as %3F and # as %23")
            self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._executor.shutdown(cancel_futures=True)
        if self._pages:
            with suppress(OSError), self._lock:
                save_links(self._links_file, self._build_links(self._pages))

    @cached_property
    def page(self) -> str | None:
        """The base URL of MLflow's web interface, or None for a database URI."""
        if self.uri is None:
            return f"http://{LOOPBACK}:{load_ui_port(self.output)}"
        return redact_credentials(self.uri).rstrip("/") if self.uri.startswith("http") else None

    @property
    def links(self) -> Links:
        """The pages for the report, without waiting for a server: a run that is not logged yet links to a search."""
        if not self.uri:
            self.wait()
        pages = dict(self._pages)
        with self._record_failure():
            for configuration, runs in self._submitted if self.page else ():
                if (configuration.study, configuration.id) not in pages and not self.failed:
                    patterns = {run.id: run.id for run in runs} | {configuration.id: f"{configuration.id}-mean-%"}
                    for key, pattern in patterns.items():
                        query = f"tags.`{mlflow_tags.KEY}` LIKE '{pattern}'"
                        pages[configuration.study, key] = views.format_search_fragment(
                            self._open_experiment(configuration.study), query
                        )
        return self._build_links(pages)

    def open(self) -> EmbeddedStore | ServerStore:
        """Return the backend, connecting to it or creating it first. Raise ServiceError if that fails."""
        try:
            with self._lock:
                return self._backend
        except Exception as error:
            raise ServiceError(self._describe_error(error)) from error

    def log_configuration(self, sweep: Plan, configuration: PlannedConfiguration, stored: Mapping[int, Run]) -> None:
        """Queue a configuration's seeds. Its mean also covers those of earlier commands, and counts all failures.

        Args:
            sweep: The plan that contains it.
            configuration: The configuration, with the seeds that the command requested.
            stored: All its stored runs, by seed.
        """
        runs, requested_seeds = sorted(stored.values(), key=lambda run: run.seed), set(configuration.seeds)
        failures = Store(self.output).load_failures(configuration.id)
        if requested_seeds.isdisjoint([*stored, *failures]):
            return
        self._submitted.append((configuration, [run for run in runs if run.seed in requested_seeds]))

        def log_runs() -> None:
            experiment = self._open_experiment(configuration.study)
            logged_ids = self._backend.find_run_ids(experiment, configuration.id)
            covered_runs = [run for run in runs if run.seed in requested_seeds or run.id in logged_ids]
            results = attach_results(configuration, runs=covered_runs, missing=failures)
            if results.study not in self._described_studies:
                study = next(study for study in sweep.studies if study.name == results.study)
                rows = [results, *map(attach_results, study.configurations)]
                self._describe_study(sweep, Study(study.name, study.title, study.description, rows))
            # Runs that were logged as evidence keep that tag when a quick command reuses them.
            effective_sweep = replace(
                sweep, is_evidence=sweep.is_evidence or compute_mean_key(results, True) in logged_ids
            )
            group = build_configuration_group(effective_sweep, results, experiment, self._start_time)
            ids = self._backend.log_group(experiment, group)
            ids[results.id] = ids.pop(group.parent.key)
            self._pages |= {
                (results.study, key): views.format_run_fragment(experiment, run) for key, run in ids.items()
            }

        self._submit(log_runs)

    def log_report(self, sweep: Sweep, directory: Path, files: Sequence[Path]) -> None:
        """Queue the verdicts of `sweep`, and the upload of `files`, which rlfa wrote in the report's `directory`."""
        from pipeline.analysis.summaries import summarize_sweep

        def log_findings_and_files() -> None:
            from pipeline.track.experiments import log_verdicts, update_reports_experiment, upload_files

            client, summaries = self._backend.client, summarize_sweep(sweep)
            for study in sweep.studies:
                if any(configuration.runs or configuration.failures for configuration in study.configurations):
                    self._describe_study(sweep, study)
                    log_verdicts(client, self._open_experiment(study.name), study, summaries)
            update_reports_experiment(client, experiment := self._open_experiment(REPORTS_EXPERIMENT))
            group = build_report_group(sweep)
            upload_files(client, self._backend.log_group(experiment, group)[group.id], directory, files)

        if self._last_job and not self._last_job.done():
            log.info("The report is ready in %s; logging to MLflow is still in progress", directory)
        self._submit(log_findings_and_files)

    def wait(self) -> None:
        """Block until all queued jobs have finished."""
        if self._last_job and not self._last_job.cancelled():
            self._last_job.result()

    def list_ranking_pages(self) -> dict[str, str]:
        """Return the URL of the ranked view of each study that was logged from this output directory."""
        sample_pages = {study: next(iter(pages.values())) for study, pages in read_links(self._links_file).items()}
        return {
            study: f"{self.page}/{views.format_view_fragment(views.parse_experiment_id(page), views.RANKED)}"
            for study, page in sample_pages.items()
        }

    @property
    def _links_file(self) -> Path:
        return get_links_path(self.output, self.uri and compute_digest(self.page)[:8])

    @cached_property
    def _backend(self) -> EmbeddedStore | ServerStore:
        if self.uri:
            from pipeline.track.server import ServerStore

            return ServerStore(self.uri, self.directory, self._stopping)
        from pipeline.track.embedded import EmbeddedStore

        return EmbeddedStore(self.directory)

    def _open_experiment(self, name: str) -> str:
        from pipeline.track.experiments import open_experiment

        if name not in self._experiment_ids:
            self._experiment_ids[name] = open_experiment(self._backend.client, name, self._backend.artifact_location)
        return self._experiment_ids[name]

    def _describe_study(self, sweep: Plan, study: Study) -> None:
        from pipeline.track.experiments import update_study_experiment

        update_study_experiment(self._backend.client, self._open_experiment(study.name), study, sweep.is_evidence)
        self._described_studies.add(study.name)

    def _build_links(self, pages: Mapping[tuple[str, str], str]) -> Links:
        links: Links = {}
        for (study, key), fragment in pages.items() if self.page else ():
            links.setdefault(study, {})[key] = f"{self.page}/{fragment}"
        return links

    def _submit(self, job: Callable[[], None]) -> None:
        def run_job() -> None:
            if not self.failed:
                with self._record_failure(), self._lock:
                    job()

        self._last_job = self._executor.submit(run_job)

    @contextmanager
    def _record_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.failed and not self._stopping.is_set():
                log.error("%s. Results are still stored; the same command logs them later", self._describe_error(error))
            self.failed = True

    def _describe_error(self, error: Exception) -> str:
        reason = redact_credentials(format_error(error))[:400]
        if self.uri:
            return f"cannot log to MLflow at {redact_credentials(self.uri)}: {reason}"
        return f"cannot use MLflow's store: {reason} (move {self.directory} away, and `rlfa reproduce` fills a new one)"
