"""Records where the user's modules and data files were when a configuration was last run or reused.

Two directories may hold a module of the same name, so a different hash alone does not show that code was edited.
"""

import hashlib
import json
import os
from pathlib import Path

from pipeline.schema.configuration import ConfigurationSpec
from pipeline.store.files import write_atomically
from rlfa.hashing.source import find_module_file, is_library
from rlfa.interface import Learner, Task
from rlfa.runtime.code_version import decode_data_path
from rlfa.training.code_dependencies import list_user_modules

ORIGIN_FILES = "origin-*.json"


def save_origin(configuration: ConfigurationSpec, directory: Path) -> None:
    """Record the paths of its files, relative to its `directory` in the store. Each set of paths has its own file."""
    if configuration.pairing and (names := _list_dependency_names(configuration, configuration.pairing)):
        content = json.dumps({name: _resolve_path(name, directory) for name in names}).encode()
        file = directory / ORIGIN_FILES.replace("*", hashlib.sha256(content).hexdigest()[:8])
        if not file.exists():
            write_atomically(file, content)


def has_same_origin(configuration: ConfigurationSpec, pairing: tuple[Task, Learner], directory: Path) -> bool:
    """Return whether every recorded module and data file still resolves to its recorded path.

    Args:
        configuration: A stored configuration. Without a record, the result is True only if it needs none.
        pairing: Its task and learner, instantiated from the current code.
        directory: Its directory in the store.
    """
    try:
        origins = [json.loads(file.read_bytes()) for file in directory.glob(ORIGIN_FILES)]
    except ValueError:
        return False
    if not origins:
        return not _list_dependency_names(configuration, pairing)
    for name, recorded_path in (item for origin in origins for item in origin.items()):
        path = _resolve_path(name, directory)
        was_deleted = path is None and not (directory / str(recorded_path)).exists()
        if path != recorded_path and not was_deleted:
            return False
    return True


def _list_dependency_names(configuration: ConfigurationSpec, pairing: tuple[Task, Learner]) -> list[str]:
    """Return `<module>` for each module that is not installed, and the names of the data files."""
    modules = [
        name for name in list_user_modules(*pairing) if not ((file := find_module_file(name)) and is_library(file))
    ]
    return [*(f"<{name}>" for name in modules), *configuration.data_files]


def _resolve_path(name: str, directory: Path) -> str | None:
    file = find_module_file(name[1:-1]) if name.startswith("<") and name.endswith(">") else Path(decode_data_path(name))
    if file is None:
        return None
    file, directory = file.resolve(), directory.resolve()
    return Path(os.path.relpath(file, directory) if file.anchor == directory.anchor else file).as_posix()
