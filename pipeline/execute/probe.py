"""Before a configuration gets more seeds, one stored seed runs again.

That detects what no hash covers, such as an upgraded library or an environment variable that the task reads.
"""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pipeline.schema.configuration import PlannedConfiguration
from pipeline.store import Store
from pipeline.store.archive import describe_library_changes, load_arrays
from rlfa.interface import DIVERGED, Arrays

if TYPE_CHECKING:  # `dispatch` imports Ray
    from pipeline.execute.dispatch import BatchOutcome

log = logging.getLogger(__name__)


class Probe:
    """Buffers the new batches of `configuration` until its lowest stored seed has run again."""

    def __init__(self, configuration: PlannedConfiguration, store: Store) -> None:
        self._configuration, self._store = configuration, store
        self._run = (runs := store.load_runs(configuration.id)).get(min(runs, default=-1))
        self.seed = self._run.seed if self._run else min(store.list_completed_seeds(configuration.id))
        self._buffer: list[BatchOutcome] = []
        self._fingerprint: str | None = None  # of the seed's new outcome
        self._libraries: Mapping[str, str] = {}
        self._is_resolved = False

    def release_batches(self, outcome: BatchOutcome) -> list[BatchOutcome]:
        """Return the batches that may be stored now, without the probe's seed. Supersede the id on a mismatch."""
        if self.seed in outcome.batch.seeds:
            result = next((result for result in outcome.results if result.seed == self.seed), None)
            error = DIVERGED if self.seed in outcome.divergences else outcome.errors.get(self.seed, "")
            self._fingerprint = _hash_arrays(result.curve, result.policy) if result else error
            self._libraries = outcome.response.libraries
        errors = {seed: error for seed, error in outcome.errors.items() if seed != self.seed}
        results = [result for result in outcome.results if result.seed != self.seed]
        self._buffer.append(replace(outcome, results=results, errors=errors))
        if self._fingerprint is None:
            return []
        # If every seed raises, the cause may be temporary, and nothing would be stored anyway.
        has_outcome = any(batch.results or batch.divergences for batch in (outcome, *self._buffer))
        if has_outcome and not self._is_resolved:
            self._is_resolved = True
            expected = _hash_arrays(self._run.curve, load_arrays(self._run)[0]) if self._run else DIVERGED
            if self._fingerprint != expected:
                self._supersede(self._fingerprint)
        released, self._buffer = self._buffer, []
        return released

    def _supersede(self, fingerprint: str) -> None:
        changes = describe_library_changes(self._run.libraries if self._run else {}, self._libraries)
        log.warning(
            "%s no longer gives its stored result. %s. All requested seeds run again under a new id; "
            "the stored runs stay readable as %s-SEED",
            self._configuration.format_command([self.seed]),
            f"Library versions have changed: {changes}"
            if changes
            else "An installed package, an environment variable or an untracked file has changed, "
            "or the code is not deterministic",
            self._configuration.id,
        )
        self._store.supersede(self._configuration.id, fingerprint)


def _hash_arrays(*tables: Arrays) -> str:
    digest = hashlib.sha256()
    for name, values in (item for table in tables for item in sorted(table.items())):
        array = np.asarray(values)
        if array.dtype.kind == "f":  # the store keeps neither the sign nor the payload of a curve's NaN
            array = np.where(np.isnan(array), np.nan, array).astype(np.float64)
        digest.update(repr((name, array.shape)).encode() + array.tobytes())
    return digest.hexdigest()
