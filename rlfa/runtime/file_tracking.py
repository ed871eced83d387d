"""Tracks the files that a user's code reads, at any time. A file that it also writes, such as a log, is not an input.

Code may cache a file's content for later batches, so a process records every read under its call site.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from inspect import currentframe
from pathlib import Path
from types import CodeType
from typing import Any

from rlfa.hashing.source import PROJECT_PACKAGES, STANDARD_LIBRARY, get_package_name, is_library
from rlfa.runtime.code_version import hash_path

WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# These read only system files or their own, whoever calls them.
IGNORED_PACKAGES = (*PROJECT_PACKAGES, "numba", "llvmlite", "linecache")
SYSTEM_DIRECTORIES = (
    "/proc",
    "/sys",
    "/dev",
    "/etc",
    "/run",
    "/bin",
    "/lib",
    "/usr/bin",
    "/usr/lib",
    "/usr/share",
    "/System",
)

CallSite = tuple[tuple[str, int], ...]  # the file and line of each of the user's calls, innermost first
Digests = dict[str, str]  # by path, the hash of its content at the first read


class FileTracker:
    """Records file accesses through an audit hook, between `begin_batch` and `end_batch`."""

    def __init__(self) -> None:
        self._module_files: set[str] = set()  # of the user modules of the current batch
        self._working_directory = Path.cwd()
        self._written_paths: set[Path] = set()  # with their parent directories
        self._created_directories: set[Path] = set()  # all of their content is output, whichever process writes it
        self._batch_reads: dict[CallSite, Digests] = defaultdict(dict)
        self._all_reads: dict[CallSite, Digests] = defaultdict(dict)
        self._max_read_counts: dict[CallSite, int] = defaultdict(int)  # the most files read in one batch

    def begin_batch(self, modules: Iterable[Path]) -> None:
        """Start tracking. `modules` are the files of the user modules that the batch will import and run."""
        self._module_files, self._working_directory = set(map(str, modules)), Path.cwd()
        self._batch_reads.clear()
        if self._module_files:
            self._install_hooks()

    def end_batch(self, referenced_files: Iterable[str]) -> Digests:
        """Stop tracking.

        Args:
            referenced_files: Files that settings name. They always count, as a native library raises no audit event.

        Returns:
            The digests of the files on which the batch depends.
        """
        digests: Digests = {}
        for call_site, all_reads in self._all_reads.items():
            batch_reads = self._batch_reads.get(call_site, {})
            if batch_reads or any(file in self._module_files or file in digests for file, _ in call_site):
                # A call site that read as many files as in any earlier batch has cached none of them.
                digests |= batch_reads if len(batch_reads) >= self._max_read_counts[call_site] else all_reads
                self._max_read_counts[call_site] = max(self._max_read_counts[call_site], len(batch_reads))
        self._module_files = set()
        digests = {path: hash_path(path) for path in referenced_files} | digests
        return {
            path: digest
            for path, digest in digests.items()
            if not self._is_output(normalize_path(self._working_directory / path))
        }

    def clear_history(self) -> None:
        """Discard the reads of earlier batches, because the user's modules will be imported again."""
        self._all_reads.clear()
        self._max_read_counts.clear()

    def _is_output(self, absolute_path: Path) -> bool:
        return absolute_path in self._written_paths or not self._created_directories.isdisjoint(absolute_path.parents)

    @cache  # noqa: B019 (an audit hook cannot be removed)
    def _install_hooks(self) -> None:
        stat = os.stat

        # `os.stat` raises no audit event, but the absence of a file can affect a result.
        def stat_and_record(  # `_find_call_site` matches this name
            path: Any, *args: Any, **options: Any
        ) -> os.stat_result:
            try:
                return stat(path, *args, **options)
            except FileNotFoundError:
                self._handle_audit_event("open", (path, "r", os.O_RDONLY))
                raise

        os.stat = stat_and_record
        sys.addaudithook(self._handle_audit_event)

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._module_files:
            return
        match event, arguments:
            case "open", (path, _, flags):
                self._record_access(path, writes=bool(flags & WRITE_FLAGS))
            case "os.mkdir", (path, *_):
                self._record_access(path, writes=True, slash="/")
            case ("os.remove", (path, *_)) | ("os.rename", (_, path, *_)):
                self._record_access(path, writes=True)
            case "os.listdir" | "os.scandir", (path,):
                self._record_access(path or ".", slash="/")
            case "exec", (CodeType(co_filename=path),) if not path.startswith("<"):
                self._record_access(path, imported=True)

    def _record_access(self, path: Any, writes: bool = False, slash: str = "", imported: bool = False) -> None:
        if not isinstance(path, str | bytes | os.PathLike) or not (
            call_site := _find_call_site(self._module_files, imported)
        ):
            return
        original_path = Path(os.fsdecode(path))
        absolute_path = normalize_path(original_path)
        if writes:
            self._written_paths.update([absolute_path, *absolute_path.parents])
            if slash and not os.access(absolute_path, os.F_OK):
                self._created_directories.add(absolute_path)
        elif str(absolute_path) not in self._module_files and _is_data_file(
            absolute_path, frozenset(self._module_files)
        ):
            name = str(original_path if Path.cwd() == self._working_directory else absolute_path) + slash
            if name not in self._batch_reads[call_site]:
                self._batch_reads[call_site][name] = self._all_reads[call_site][name] = hash_path(name)


def _find_call_site(module_files: Collection[str], imported: bool) -> CallSite:
    """Return the user's frames on the stack, or none if a library is importing or reading its own files."""
    frame, calls = currentframe(), list[tuple[str, int]]()
    while frame and frame.f_code.co_name != FileTracker._handle_audit_event.__name__:
        frame = frame.f_back
    while frame := frame and frame.f_back:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        if get_package_name(frame.f_globals.get("__name__") or "") in IGNORED_PACKAGES:
            if not calls and function != "stat_and_record":
                break
        elif file in module_files or not (file.startswith("<") or _is_library_file(file)):
            calls.append((file, frame.f_lineno))
        elif not calls and not imported and function == "_find_and_load":
            break
    return tuple(calls)


@cache
def _is_library_file(file: str) -> bool:
    return is_library(Path(file))


def _is_data_file(absolute_path: Path, module_files: Collection[str]) -> bool:
    """Return False for a file of Python, the system or a library, such as a cache in the home directory."""
    project_directories = [Path(__file__).parents[2] / package for package in PROJECT_PACKAGES]
    if "__pycache__" in absolute_path.parts or any(
        map(absolute_path.is_relative_to, (*project_directories, *STANDARD_LIBRARY))
    ):
        return False
    module_directories = [
        Path(file).parent for file in module_files if not Path(file).parent.name.endswith("-packages")
    ]
    if any(
        absolute_path.is_relative_to(directory) and not is_library(absolute_path.relative_to(directory))
        for directory in module_directories
    ):
        return True
    is_hidden = str(absolute_path).startswith(os.path.expanduser(f"~{os.sep}."))  # noqa: PTH111 (there may be no home)
    return not (is_hidden or is_library(absolute_path) or any(map(absolute_path.is_relative_to, SYSTEM_DIRECTORIES)))


def normalize_path(path: Path) -> Path:
    """Make `path` absolute and collapse `..`, without resolving symbolic links."""
    return Path(os.path.normpath(path.absolute()))
