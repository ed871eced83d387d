"""Progress reporting for a sweep: a progress bar, failed runs, and overdue batches."""

import logging
import sys
import time
from collections.abc import Mapping, Sequence

from tqdm import tqdm

from pipeline.execute.runtime_estimator import RuntimeEstimator
from pipeline.execute.schedule import Batch
from pipeline.schema.configuration import PlannedConfiguration
from rlfa.interface import DIVERGED

BAR_FORMAT = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}, {remaining} left]"
# A batch is overdue after GRACE_SECONDS, which allow for compilation, plus GRACE_FACTOR times its estimate.
GRACE_SECONDS, GRACE_FACTOR = 30, 5
WARNING_INTERVAL_SECONDS = 10  # on a cluster, hundreds of batches may be slow for the same reason

log = logging.getLogger(__name__)


def describe_failure(configuration: PlannedConfiguration, seed: int, error: str) -> str:
    """Return the command that repeats a failed run, followed by its `error`."""
    return f"{configuration.format_command([seed])} {error if error.startswith(DIVERGED) else f'failed: {error}'}"


class Progress:
    """A progress bar over the estimated seconds of `batches`. It logs each problem once for each configuration."""

    def __init__(self, batches: Sequence[Batch], estimator: RuntimeEstimator, show_bar: bool) -> None:
        self._estimator = estimator
        self._finished_count, self._run_count = 0, sum(len(batch.seeds) for batch in batches)
        self._reported: set[tuple[str, str]] = set()
        self._next_warning_time = 0.0
        self._bar = tqdm(
            desc=f"0/{self._run_count} runs",
            total=sum(batch.seconds for batch in batches),
            bar_format=BAR_FORMAT,
            smoothing=0,
            mininterval=0.2 if sys.stderr.isatty() else 30,  # limits the lines in a log file
            miniters=0,
            disable=not show_bar,
        )

    def report_running(self, running: Mapping[Batch, float]) -> None:
        """Refresh the bar, and warn of an overdue batch. `running` has each batch's elapsed seconds."""
        self._bar.update(0)
        for batch, seconds in running.items() if time.monotonic() >= self._next_warning_time else ():
            expected = self._estimator.estimate_seconds(batch.configuration, len(batch.seeds))
            if seconds > GRACE_SECONDS + GRACE_FACTOR * expected and self._mark_reported(batch, "overdue"):
                command = batch.configuration.format_command(range(batch.seeds[0], batch.seeds[-1] + 1))
                log.warning(
                    "%s is still running after %.0f s; about %.0f s were expected, unless it is compiling",
                    command,
                    seconds,
                    max(expected, 1),
                )
                self._next_warning_time = time.monotonic() + WARNING_INTERVAL_SECONDS
                break

    def record_batch(self, batch: Batch, errors: Mapping[int, str]) -> None:
        """Advance the bar by a finished `batch`, and log its `errors`, which are keyed by seed."""
        for seed, error in errors.items():
            if self._mark_reported(batch, error):
                log.error("%s", describe_failure(batch.configuration, seed, error))
        self._finished_count += len(batch.seeds)
        self._bar.set_description_str(f"{self._finished_count}/{self._run_count} runs", refresh=False)
        self._bar.update(min(batch.seconds, self._bar.total - self._bar.n))

    def close(self) -> None:
        self._bar.close()

    def _mark_reported(self, batch: Batch, message: str) -> bool:
        """Record `message` for the batch's configuration, and return whether it is new."""
        is_new = (key := (batch.configuration.id, message)) not in self._reported
        self._reported.add(key)
        return is_new
