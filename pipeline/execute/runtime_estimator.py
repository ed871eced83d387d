"""Calibrates the tasks' run time estimates by the ratio of measured to estimated time on this machine."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from pipeline.schema.configuration import PlannedConfiguration
from pipeline.store.files import write_atomically
from rlfa.simd.cache import get_cache_directory

MIN_SAMPLE_SECONDS = 0.25  # a shorter batch measures mostly overhead
HISTORY_SECONDS = 600  # of measurements for each pairing, beyond which older ones decay
BUILT_IN_KEY = "built in"  # the totals of all built-in pairings: the prior for one that has not run yet


class RuntimeEstimator:
    """Estimates the duration of batches. Measurements are loaded from and saved to `file`, if it is given."""

    def __init__(self, file: Path | None = None) -> None:
        self._file, self._is_modified = file, False
        self._totals: dict[str, tuple[float, float]] = {}  # measured and estimated seconds
        with suppress(OSError, ValueError, TypeError, AttributeError):  # a damaged file only resets the calibration
            if file:
                self._totals = {key: (float(a), float(b)) for key, (a, b) in json.loads(file.read_bytes()).items()}

    @classmethod
    def of_this_machine(cls) -> RuntimeEstimator:
        """Return the estimator whose measurements are cached for this CPU model."""
        return cls(get_cache_directory() / f"pace-{get_host_cpu_name()}.json")

    def estimate_seconds(self, configuration: PlannedConfiguration, seeds: int) -> float:
        """Return the calibrated duration of one batch of `seeds` seeds."""
        ratio = 1.0
        for key in (BUILT_IN_KEY, _get_pairing_key(configuration)):
            measured, estimated = self._totals.get(key, (0, 0))
            if estimated:
                ratio = (measured * measured / estimated + ratio) / (measured + 1)  # the prior counts as 1 s
        return ratio * _get_task_estimate(configuration, seeds)

    def record_duration(self, configuration: PlannedConfiguration, seeds: Sequence[int], seconds: float) -> None:
        """Calibrate with the measured `seconds` of one batch."""
        if seconds < MIN_SAMPLE_SECONDS:
            return
        pairing_key, self._is_modified = _get_pairing_key(configuration), True
        for key in (
            (pairing_key, BUILT_IN_KEY)
            if all(name.startswith("rlfa.") for name in pairing_key.split())
            else (pairing_key,)
        ):
            measured, estimated = self._totals.get(key, (0, 0))
            decay = HISTORY_SECONDS / max(HISTORY_SECONDS, measured)
            self._totals[key] = (
                decay * measured + seconds,
                decay * estimated + _get_task_estimate(configuration, len(seeds)),
            )

    def save(self) -> None:
        if self._file and self._is_modified:
            with suppress(OSError):  # the directory may be read-only
                write_atomically(self._file, json.dumps(self._totals).encode())


def _get_pairing_key(configuration: PlannedConfiguration) -> str:
    return f"{configuration.settings['task._target_']} {configuration.settings['learner._target_']}"


def _get_task_estimate(configuration: PlannedConfiguration, seeds: int) -> float:
    assert configuration.pairing
    task, learner = configuration.pairing
    return task.estimated_seconds(learner, seeds)
