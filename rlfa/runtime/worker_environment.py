"""Gives a worker the driver's working directory, modules and data files."""

import importlib
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import psutil


@dataclass(frozen=True)
class WorkerEnvironment:
    """The environment of a worker on the driver's machine, where no path needs translation."""

    working_directory: PurePath
    search_path: Sequence[PurePath]

    mismatch_reason = "was edited after the sweep began; run the command again"

    def activate(self) -> bool:
        """Set the working directory and `sys.path`. Return whether the user's modules will be imported again."""
        os.chdir(self.to_worker_path(self.working_directory))
        sys.path[:] = dict.fromkeys(
            [*(str(self.to_worker_path(directory)) for directory in self.search_path), *sys.path]
        )
        return False

    def to_worker_path(self, path: PurePath) -> Path:
        return Path(path)

    def to_driver_path(self, path: str) -> str:
        return path

    def translate_paths(self, settings: Any) -> Any:
        return settings


@dataclass(frozen=True)
class RemoteWorkerEnvironment(WorkerEnvironment):
    """The environment of a worker on a cluster, which mirrors the driver's files in a directory of its own."""

    files: Mapping[PurePath, np.ndarray | None]  # the bytes at each absolute path; None is a directory

    mismatch_reason = "differs between this machine and a node of the cluster, or was edited after the sweep began"

    def activate(self) -> bool:
        self.to_worker_path(self.working_directory).mkdir(parents=True, exist_ok=True)
        new_files = {
            copy: content for path, content in self.files.items() if not (copy := self.to_worker_path(path)).exists()
        }
        for copy, content in new_files.items():
            (copy if content is None else copy.parent).mkdir(parents=True, exist_ok=True)
            if content is not None:
                copy.write_bytes(content.data)
                os.utime(copy, (0, 0))  # or the kernel cache would treat it as edited after the process started
        if new_files:  # a module may have found one of them missing at import, and used a fallback
            for name, module in list(sys.modules.items()):
                if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(_prepare_copy_directory())):
                    del sys.modules[name]
            importlib.invalidate_caches()
        super().activate()
        return bool(new_files)

    def to_worker_path(self, path: PurePath) -> Path:
        return _prepare_copy_directory().joinpath(*path.parts[1:])

    def to_driver_path(self, path: str) -> str:
        return path.replace(f"{_prepare_copy_directory()}{os.sep}", self.working_directory.anchor)

    def translate_paths(self, settings: Any) -> Any:
        """Return `settings` with the absolute path of each shipped file replaced by the path of its copy."""
        match settings:
            case str() if (path := type(self.working_directory)(settings)) in self.files:
                return str(self.to_worker_path(path))
            case list():
                return list(map(self.translate_paths, settings))
            case dict():
                return {key: self.translate_paths(value) for key, value in settings.items()}
        return settings


@cache
def _prepare_copy_directory() -> Path:
    """Return this worker's directory, beside Ray's copy of rlfa.

    Also delete those of dead workers, because Ray ends a worker without running its cleanup.
    """
    directory = Path(__file__).resolve().parents[2] / "copies"
    for worker_directory in directory.glob("[0-9]*"):
        if int(worker_directory.name) == os.getpid() or not psutil.pid_exists(int(worker_directory.name)):
            shutil.rmtree(worker_directory, ignore_errors=True)
    return directory / str(os.getpid())
