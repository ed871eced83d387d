"""The function that a sweep's worker runs. Requests are plain data, so it needs only rlfa and the user's modules."""

import os
import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rlfa.hashing.source import PROJECT_PACKAGES, find_module_file, get_package_name, hash_source, is_library
from rlfa.interface import Result
from rlfa.runtime.file_tracking import Digests, FileTracker
from rlfa.runtime.worker_environment import WorkerEnvironment
from rlfa.simd.cache import get_wall_seconds
from rlfa.training import train
from rlfa.training.serialization import SavedRun, instantiate_settings

LIBRARIES = ("numpy", "numba", "llvmlite", "gymnasium")

_file_tracker = FileTracker()


@dataclass(frozen=True)
class BatchRequest:
    """One configuration, and the identity of the code that must compute it."""

    settings: Mapping[str, Any]
    modules: Mapping[str, str]  # by module name, its directory on the driver
    source_digest: str
    referenced_files: Sequence[str]
    saved_runs: Mapping[str, SavedRun]  # the stored runs that the settings name


@dataclass(frozen=True)
class BatchResult:
    """A worker's response to a `BatchRequest`."""

    results: list[Result] = field(default_factory=list)
    error: str | None = None  # an exception that aborted the batch
    file_digests: Digests = field(default_factory=dict)  # the user's data files, by their paths on the driver
    libraries: dict[str, str] = field(default_factory=dict)  # versions, by name
    seconds: float = 0.0  # wall time, without imports and compilation


def train_batch(request: BatchRequest, seeds: Sequence[int], environment: WorkerEnvironment) -> BatchResult:
    """Train one batch on a worker.

    Args:
        request: The configuration.
        seeds: The seeds of the batch.
        environment: Gives access to the driver's working directory, modules and data files.

    Returns:
        The results, or the exception as a message, with the data files that were read.
    """
    # Redirect what a user's code prints, so that it does not mix with the command's stdout.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if environment.activate():
        _file_tracker.clear_history()
    files = {name: file for name in request.modules if (file := find_module_file(name))}
    _file_tracker.begin_batch(file for name, file in files.items() if get_package_name(name) not in PROJECT_PACKAGES)
    results, error, seconds = [], None, 0.0
    try:
        if missing := sorted(set(request.modules) - files.keys()):
            raise ModuleNotFoundError(f"{missing[0]} is not installed on {platform.node()}")
        task, learner = instantiate_settings(
            environment.translate_paths(request.settings), request.saved_runs.__getitem__
        )
        if hash_source(files) != request.source_digest:
            raise RuntimeError(f"the code {environment.mismatch_reason}")
        start = get_wall_seconds()
        results = list(train(task, learner, seeds))
        seconds = get_wall_seconds() - start
    except Exception as exception:
        error = f"{type(exception).__name__}: {' '.join(str(exception).split())}".removesuffix(": ")
    digests = _file_tracker.end_batch(map(environment.translate_paths, request.referenced_files))
    versions = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
    library_directories = {str(file.parent): request.modules[name] for name, file in files.items() if is_library(file)}
    digests = {
        environment.to_driver_path(_relocate_path(path, library_directories)): digest
        for path, digest in digests.items()
    }
    return BatchResult(results, error, digests, {"python": platform.python_version()} | versions, seconds)


def _relocate_path(path: str, directories: Mapping[str, str]) -> str:
    """Map a path in an installed package to the driver's installation, given {worker directory: driver's}."""
    match = max((directory for directory in directories if path.startswith(directory + os.sep)), key=len, default=None)
    return directories[match] + path.removeprefix(match) if match else path
