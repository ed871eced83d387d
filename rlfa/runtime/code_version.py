"""The code version of a run: a hash of its source code, and of the data files that a user's code reads."""

import hashlib
import os
import re
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from rlfa.hashing.source import (
    find_module_file,
    hash_source,
    parse_module,
)
from rlfa.interface import Learner, Task
from rlfa.training.code_dependencies import find_code_files, find_user_files, list_setting_strings, list_user_modules

ABSENT = "absent"  # the digest of a path that cannot be read
MAX_PARENT_LEVELS = 2  # how far above a module a data file may be and still be encoded relative to it


def compute_code_version(task: Task, learner: Learner, data_files: Iterable[str] = ()) -> str:
    """Hash everything that determines a result besides its settings and its seed.

    Args:
        task: The task.
        learner: The learner.
        data_files: The files that they read, as encoded by `encode_data_path`.
    """
    version = hash_source(find_code_files(task, learner))
    if contents := [(name, hash_path(decode_data_path(name))) for name in sorted(data_files)]:
        return hashlib.sha256(ascii([version, contents]).encode()).hexdigest()[:16]
    return version


def find_referenced_files(task: Task, learner: Learner) -> list[str]:
    """Return the settings' values that are paths of files.

    Without user code, an identifier is never a path: a built-in value such as `basic` may match a file by accident.
    """
    has_user_code = bool(list_user_modules(task, learner))
    paths = [text for text in list_setting_strings(task, learner) if has_user_code or not text.isidentifier()]
    return list(filter(os.path.isfile, paths))


def encode_data_path(path: str, task: Task, learner: Learner) -> str:
    """Encode the path of a data file so that it stays valid if the user's project directory moves.

    Args:
        path: A path that `task` or `learner` has read. A trailing slash denotes a directory listing.
        task: The task.
        learner: The learner.

    Returns:
        A path relative to the working directory, or to a module as in `<module>/data.txt`, or else an absolute path.
    """
    modules, file_path = find_user_files(task, learner), Path(path)
    literals = set(list_setting_strings(task, learner)).union(
        *(parse_module(*module).strings for module in modules.items())
    )
    slash = "/" if path.endswith("/") else ""
    # The ways in which code may have written this path, or a prefix of it, as a literal.
    prefixes = (text for part in (file_path, *file_path.parents[:-1]) for text in (str(part), part.as_posix()))
    if not file_path.is_absolute() or any(prefix in literals or f"{prefix}/" in literals for prefix in prefixes):
        return file_path.as_posix() + slash
    candidates = [
        (
            level,
            len(file_path.relative_to(directory).parts),
            f"<{name}>/{'../' * level}{file_path.relative_to(directory).as_posix()}",
        )
        for name, file in modules.items()
        for level, directory in enumerate(file.parents[:-1][: MAX_PARENT_LEVELS + 1])
        if file_path.is_relative_to(directory)
    ]
    if file_path.is_relative_to(Path.cwd()) and not (candidates and literals & {"__file__", "resources"}):
        return file_path.relative_to(Path.cwd()).as_posix() + slash
    return (min(candidates)[-1] if candidates else file_path.as_posix()) + slash


def decode_data_path(name: str) -> str:
    """Return the path for a result of `encode_data_path`."""
    if (match := re.fullmatch(r"<([\w.]+)>/(.*)", name)) and (module := find_module_file(match[1])):
        return os.path.normpath(module.parent / match[2]) + ("/" if name.endswith("/") else "")
    return name


def hash_path(path: str) -> str:
    """Return the digest of a file's content, or of a directory's listing if `path` ends in a slash, or `ABSENT`."""
    try:
        if path.endswith("/"):
            return hashlib.sha256(ascii([entry.name for entry in list_directory(Path(path))]).encode()).hexdigest()
        status = (file := Path(path).absolute()).stat()
        if not file.is_file():
            return "folder"  # part of stored code versions
        # Bypass the cache for a recent change: timestamps are too coarse to distinguish two quick edits.
        digest = _hash_file if time.time() - status.st_ctime > 2 else _hash_file.__wrapped__
        return digest(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return ABSENT


def list_directory(directory: Path) -> list[Path]:
    """Return the sorted entries of `directory`, without hidden files and bytecode caches."""
    return sorted(entry for entry in directory.iterdir() if not entry.name.startswith((".", "__pycache__")))


@cache
def _hash_file(file: Path, *_cache_key: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
