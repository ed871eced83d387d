"""The result store: a directory for each configuration, and an immutable file for each batch of seeds.

archive         the format of a batch file
run_ids         how a run's id is computed
versions        finding a plan's results, also those of other code versions
plans           the last plan of each command (`serialization` converts it to JSON)
migrations      converting the data of earlier releases
maintenance     merging and deleting (`origins` and `references` determine what must be kept)
mlflow_links    the MLflow page of each run
"""

import hashlib
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pipeline.schema.configuration import ConfigurationSpec
from pipeline.schema.errors import InputError
from pipeline.schema.results import Configuration, Run
from pipeline.store.archive import decode_batch, encode_batch
from pipeline.store.files import write_atomically
from pipeline.store.mlflow_links import resolve_mlflow_id
from pipeline.store.origins import save_origin
from pipeline.store.plans import list_plan_names, load_plan
from rlfa.interface import DIVERGED, Result

ID_PREFIX_LENGTH = 8  # the digits of a configuration's id that neither data files nor `supersede` change
SETTINGS_FILE = "settings.npz"  # a batch without runs, for a configuration whose seeds all failed or diverged
SUPERSEDED_FILE = "superseded.txt"

log = logging.getLogger(__name__)


class Store:
    """The results under one output directory. No absolute path is stored, so the directory can be moved.

    Attributes:
        output: The output directory.
        results_directory: Contains a directory for each configuration id.
    """

    def __init__(self, output: Path) -> None:
        self.output = output
        self.results_directory = output / "runs" / "results"
        self._runs: dict[str, dict[int, Run]] = {}
        self._latest_batches: dict[str, Configuration] = {}

    def load_runs(self, configuration_id: str) -> dict[int, Run]:
        """Return a configuration's runs by seed, cached. Seeds in a damaged file count as not run.

        Raises:
            InputError: A batch file has the format of a newer release.
        """
        if configuration_id not in self._runs:
            self._runs[configuration_id] = {}
            directory = self.results_directory / configuration_id
            for file in sorted(directory.glob("seeds-*.npz")) or directory.glob(SETTINGS_FILE):
                try:
                    self._load_batch(configuration_id, file)
                except InputError, PermissionError:
                    raise
                except Exception as error:  # a damaged zip raises many exception types
                    log.warning("%s is damaged, so its seeds count as not run: %s", file, error)
        return self._runs[configuration_id]

    def load_configuration(self, configuration_id: str) -> Configuration | None:
        """Return the stored configuration with all its runs and failures, or None if it has neither."""
        runs, failures = self.load_runs(configuration_id), self.load_failures(configuration_id)
        if not (runs or failures):
            return None
        stored = self._latest_batches.get(configuration_id) or self._planned_configurations.get(configuration_id)
        if stored is None:
            return None
        if self.resolve_id(configuration_id) != configuration_id:  # its successor has the same source hash
            code_version = f"{stored.code_version}-{configuration_id[ID_PREFIX_LENGTH:]}"
            stored = replace(stored, code_version=code_version, outdated=True)
        ordered_runs = [runs[seed] for seed in sorted(runs)]
        return replace(stored, seeds=sorted([*runs, *failures]), runs=ordered_runs, missing=failures)

    def iterate_configurations(self, id_prefix: str = "") -> Iterator[Configuration]:
        """Yield the stored configurations, of any settings and code version, whose id starts with `id_prefix`."""
        directories = sorted(self.results_directory.glob(f"{id_prefix}*/"))
        return filter(None, (self.load_configuration(directory.name) for directory in directories))

    def find(self, run_id: str) -> tuple[Configuration, Run]:
        """Return the configuration and the run for `run_id`, which is rlfa's id or MLflow's.

        Raises:
            InputError: `run_id` is malformed, names a whole configuration, or is not in this store.
        """
        name = str(run_id).strip().lower()
        if re.fullmatch(r"[0-9a-f]{32}", name) and not (name := resolve_mlflow_id(self.output, name) or ""):
            raise InputError(f"no run of {self.output} has the MLflow id {run_id}; check output=")
        if re.fullmatch(r"[0-9a-f]{16}", name) and (seeds := self.load_runs(name)):
            raise InputError(f"{run_id} stands for all seeds of a configuration; name one, such as {name}-{min(seeds)}")
        if not (parts := re.fullmatch(r"([0-9a-f]{16})-([0-9]+)", name)):
            raise InputError(f"{run_id} is not the id of a run, such as 0123456789abcdef-3; see `rlfa results list`")
        configuration, run = self.load_configuration(parts[1]), self.load_runs(parts[1]).get(int(parts[2]))
        if configuration is None or run is None:
            raise InputError(f"{self.output} has no run {run_id}; see `rlfa results list`")
        return configuration, run

    def save(self, configuration: ConfigurationSpec, results: Sequence[Result], libraries: Mapping[str, str]) -> None:
        """Write one batch file.

        Args:
            configuration: The configuration that ran.
            results: One for each seed; at least one.
            libraries: The version of each library on the worker.
        """
        seeds = [int(result.seed) for result in results]
        # The name depends on all seeds, so a file can only be replaced by the same results.
        name = f"seeds-{seeds[0]}-{seeds[-1]}-{hashlib.sha256(str(seeds).encode()).hexdigest()[:8]}.npz"
        self.load_runs(configuration.id)  # cache the earlier batches first
        self._write_batch(configuration, name, encode_batch(configuration, results, libraries))

    def save_failures(self, configuration: ConfigurationSpec, errors: Mapping[int, str]) -> None:
        """Record the error message of each seed in `errors`, and the settings if no batch file has them."""
        if errors and not self.load_runs(configuration.id):
            self._write_batch(configuration, SETTINGS_FILE, encode_batch(configuration, [], {}))
        for seed, error in errors.items():
            self.save_failure(configuration.id, seed, error)

    def save_failure(self, configuration_id: str, seed: int, error: str) -> None:
        """Record one seed's error message, replacing any earlier one."""
        file = self.results_directory / configuration_id / f"failed-{seed}.txt"
        write_atomically(file, error.encode(errors="replace"))

    def load_failures(self, configuration_id: str) -> dict[int, str]:
        """Return the last error message of each seed that has failed and has no result."""
        errors = {
            int(match[1]): file.read_text("utf-8", errors="replace")
            for file in (self.results_directory / configuration_id).glob("failed-*.txt")
            if (match := re.fullmatch(r"failed-([0-9]+)", file.stem))
        }
        return {seed: error for seed, error in sorted(errors.items()) if seed not in self.load_runs(configuration_id)}

    def list_completed_seeds(self, configuration_id: str) -> set[int]:
        """Return the seeds that need not run again: those with a result, and those that diverged."""
        diverged = (seed for seed, error in self.load_failures(configuration_id).items() if error.startswith(DIVERGED))
        return {*self.load_runs(configuration_id), *diverged}

    def supersede(self, configuration_id: str, fingerprint: str) -> None:
        """Give later runs of these settings a new id. `fingerprint` identifies the behaviour that differs."""
        file = self.results_directory / configuration_id / SUPERSEDED_FILE
        write_atomically(file, fingerprint.encode(errors="replace"))

    def resolve_id(self, configuration_id: str) -> str:
        """Return the id under which new runs are stored: `configuration_id`, unless that was superseded."""
        while (file := self.results_directory / configuration_id / SUPERSEDED_FILE).is_file():
            digest = hashlib.sha256(configuration_id.encode() + file.read_bytes()).hexdigest()
            configuration_id = configuration_id[:ID_PREFIX_LENGTH] + digest[ID_PREFIX_LENGTH:16]
        return configuration_id

    @cached_property
    def _planned_configurations(self) -> dict[str, Configuration]:
        """Release 0.2.0 wrote no `SETTINGS_FILE`, so only its plans describe a configuration without results."""
        configurations = {}
        for name in list_plan_names(self.output):
            with suppress(InputError):
                for row in sweep.configurations if (sweep := load_plan(self.output, name)) else ():
                    configurations[row.id] = Configuration(
                        row.id, row.task, row.learner, row.settings, row.code_version, row.command, row.data_files
                    )
        return configurations

    def _write_batch(self, configuration: ConfigurationSpec, name: str, content: bytes) -> None:
        file = self.results_directory / configuration.id / name
        write_atomically(file, content)
        self._load_batch(configuration.id, file)
        save_origin(configuration, file.parent)

    def _load_batch(self, configuration_id: str, file: Path) -> None:
        self._latest_batches[configuration_id] = batch = decode_batch(file)
        self._runs[configuration_id] |= {run.seed: run for run in batch.runs}
