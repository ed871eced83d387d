"""What the driver sends to workers: each configuration's request and, on a cluster, user modules and data files."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from pipeline.schema.configuration import PlannedConfiguration
from rlfa.hashing.source import hash_source, is_library
from rlfa.runtime.code_version import ABSENT, encode_data_path, find_referenced_files, hash_path, list_directory
from rlfa.runtime.file_tracking import normalize_path
from rlfa.runtime.worker import BatchRequest
from rlfa.runtime.worker_environment import RemoteWorkerEnvironment, WorkerEnvironment
from rlfa.training.code_dependencies import find_code_files, find_user_files
from rlfa.training.serialization import serialize_required_runs

MAX_SHIPPED_BYTES = 2**29  # of all files that are sent to a cluster, where each worker keeps a copy


def create_batch_request(configuration: PlannedConfiguration) -> BatchRequest:
    """Serialize `configuration` for a worker, with the hash of the source that the worker must have."""
    assert configuration.pairing
    task, learner = configuration.pairing
    files = find_code_files(task, learner)
    directories = {name: str(file.parent) for name, file in files.items()}
    return BatchRequest(
        configuration.settings,
        directories,
        hash_source(files),
        find_referenced_files(task, learner),
        serialize_required_runs(task),
    )


def create_local_environment() -> WorkerEnvironment:
    """Return this process's working directory and module search path."""
    return WorkerEnvironment(PurePath(Path.cwd()), [PurePath(Path(directory).absolute()) for directory in sys.path])


def create_remote_environment(configurations: Iterable[PlannedConfiguration]) -> WorkerEnvironment:
    """Return an environment that holds the user modules of `configurations`.

    Installed libraries must be on the nodes already. Data files are added on demand.
    """
    modules = {
        name: file
        for configuration in configurations
        if configuration.pairing
        for name, file in find_user_files(*configuration.pairing).items()
        if not is_library(file)
    }
    roots = {PurePath(file.parents[name.count(".") + (file.stem == "__init__")]) for name, file in modules.items()}
    local = create_local_environment()
    search_path = [directory for directory in dict.fromkeys([*local.search_path, *roots]) if directory in roots]
    return add_files(RemoteWorkerEnvironment(local.working_directory, search_path, {}), modules.values())


def find_mismatched_paths(digests: dict[str, str]) -> list[str]:
    """Return the paths whose content on the driver differs from a worker's `digests`."""
    return [path for path, digest in digests.items() if hash_path(path) != digest]


def find_unshipped_files(
    environment: WorkerEnvironment, paths: Collection[str], configuration: PlannedConfiguration
) -> list[Path]:
    """Return the files that a remote worker still needs in order to read `paths`.

    An absolute path that is a literal in the user's code cannot be redirected to a copy, and is left out.
    """
    if not isinstance(environment, RemoteWorkerEnvironment) or not configuration.pairing:
        return []
    referenced_files, required = find_referenced_files(*configuration.pairing), []
    for path in paths:
        is_relocatable = (
            path in referenced_files or not Path(encode_data_path(path, *configuration.pairing)).is_absolute()
        )
        if is_relocatable and hash_path(path) != ABSENT:
            absolute_path = normalize_path(Path(path))
            required += [absolute_path, *list_directory(absolute_path)] if path.endswith("/") else [absolute_path]
    return [absolute_path for absolute_path in required if absolute_path not in environment.files]


def add_files(environment: WorkerEnvironment, paths: Iterable[Path]) -> WorkerEnvironment:
    """Return a remote `environment` with the content of `paths` added, or the same object if none is new.

    Raises:
        ValueError: The total size would exceed `MAX_SHIPPED_BYTES`.
    """
    assert isinstance(environment, RemoteWorkerEnvironment)
    files = dict(environment.files)
    for path in set(paths) - files.keys():
        if (
            path.stat().st_size + sum(content.size for content in files.values() if content is not None)
            > MAX_SHIPPED_BYTES
        ):
            raise ValueError(
                f"{path} would take the files sent to the cluster past {MAX_SHIPPED_BYTES >> 20} MiB; "
                "put it on every node, and name it by its absolute path"
            )
        # Ray shares an array among a node's workers without copying it.
        files[PurePath(path)] = np.fromfile(path, np.uint8) if path.is_file() else None
    return replace(environment, files=files) if len(files) > len(environment.files) else environment
