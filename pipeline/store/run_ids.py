"""How a run's id is computed.

A run's id is `CONFIGURATION-SEED`, such as `0123456789abcdef-3` (`Run.id`). The configuration's 16 hexadecimal digits
come from three steps, of which most configurations need only the first:

1. `compute_configuration_id` hashes the flat settings with the code version. That version is a hash of the source that
   the task and the learner depend on (`rlfa.runtime.code_version`).
2. `attach_data_files`: if a user's code read data files, their content is added to the code version, and the last
   8 digits are recomputed. Those files are known only after a run, so each stored configuration lists them.
3. `Store.resolve_id`: if a stored seed no longer reproduced, the id was superseded, and the last 8 digits are derived
   again from the old id and a fingerprint of the new behaviour.

Steps 2 and 3 keep the first `ID_PREFIX_LENGTH` digits. `resolve_configuration_id` uses that prefix to find the stored
candidates for a planned configuration.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from pipeline.schema.configuration import ConfigurationSpec
from pipeline.store import ID_PREFIX_LENGTH, Store
from rlfa.runtime.code_version import compute_code_version, find_referenced_files
from rlfa.training.code_dependencies import list_user_modules


def compute_configuration_id(settings: Mapping[str, Any], code_version: str) -> str:
    """Return the first 16 hexadecimal digits of the SHA-256 of the flat `settings` and `code_version`."""
    return hashlib.sha256(json.dumps([settings, code_version], sort_keys=True).encode()).hexdigest()[:16]


def attach_data_files[Spec: ConfigurationSpec](planned: Spec, names: Iterable[str], store: Store) -> Spec:
    """Return `planned` with the id and the code version that it has after reading data files.

    Args:
        planned: A configuration. It needs its `pairing` if there are data files.
        names: The encoded paths of the files. Their current content is hashed.
        store: Determines whether the resulting id was superseded.
    """
    if (names := sorted(names)) or planned.data_files:
        assert planned.pairing
        code_version = compute_code_version(*planned.pairing, names)
        suffix = compute_configuration_id(planned.settings, code_version)[ID_PREFIX_LENGTH:]
        planned = replace(
            planned, id=planned.id[:ID_PREFIX_LENGTH] + suffix, code_version=code_version, data_files=names
        )
    return _follow_successors(planned, store)


def resolve_configuration_id[Spec: ConfigurationSpec](planned: Spec, store: Store) -> Spec:
    """Return `planned` under the id of its runs in `store`, if the data files that they read are unchanged.

    Otherwise the id is that of a configuration without data files.
    """
    if not planned.pairing or not (list_user_modules(*planned.pairing) or find_referenced_files(*planned.pairing)):
        return _follow_successors(planned, store)
    matches = [
        candidate
        for stored in store.iterate_configurations(planned.id[:ID_PREFIX_LENGTH])
        if (candidate := attach_data_files(planned, stored.data_files, store)).id == store.resolve_id(stored.id)
    ]
    return max(matches, key=lambda match: len(match.data_files)) if matches else attach_data_files(planned, (), store)


def _follow_successors[Spec: ConfigurationSpec](planned: Spec, store: Store) -> Spec:
    current_id = store.resolve_id(planned.id)
    return planned if current_id == planned.id else replace(planned, id=current_id)
