"""A disk cache for compiled kernels that is safe against edits, moved files and concurrent processes.

Numba's own cache tracks only the file of the outermost function, and concurrent writers corrupt it. Here an entry's
key is a hash of all the source code and all the global values that were compiled into it.
"""

import gc
import hashlib
import os
import pickle
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba import types
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher
from platformdirs import user_cache_path

from rlfa.hashing.source import find_source_files, get_package_name, has_current_source, hash_source
from rlfa.simd.captured_globals import capture_globals


def get_cache_directory() -> Path:
    """Return `RLFA_CACHE_DIR` if it is set, or else the user's cache directory for rlfa."""
    return Path(os.environ.get("RLFA_CACHE_DIR") or user_cache_path("rlfa"))


def get_cpu_seconds() -> float:
    """Return this thread's CPU time, excluding compilation."""
    return time.thread_time() - CachedDispatcher.compile_cpu_seconds


def get_wall_seconds() -> float:
    """Return monotonic wall-clock time, excluding compilation."""
    return time.monotonic() - CachedDispatcher.compile_wall_seconds


@contextmanager
def _track_compilation() -> Iterator[None]:
    """Add the enclosed time to the dispatcher's compile times, and pause garbage collection."""
    cpu_start, wall_start = get_cpu_seconds(), get_wall_seconds()
    gc_was_enabled = gc.isenabled()
    gc.disable()  # collections would take a quarter of the time
    try:
        yield
    finally:
        if gc_was_enabled:
            gc.enable()
            gc.collect(1)
        CachedDispatcher.compile_cpu_seconds = time.thread_time() - cpu_start
        CachedDispatcher.compile_wall_seconds = time.monotonic() - wall_start


class CachedDispatcher(CPUDispatcher):
    """A Numba dispatcher that uses this cache, and totals the time that the process spends compiling."""

    compile_cpu_seconds = 0.0
    compile_wall_seconds = 0.0

    # Numba's steps on the first call with new types: initialise, infer the types, and compile or load.
    __init__ = _track_compilation()(CPUDispatcher.__init__)
    typeof_pyval = _track_compilation()(CPUDispatcher.typeof_pyval)
    _compile_for_args = _track_compilation()(CPUDispatcher._compile_for_args)

    def compile(self, sig: tuple[types.Type, ...]) -> Any:
        """Return the entry point for the argument types `sig`, from the disk cache if possible."""
        classes = list(_iterate_tuple_classes(sig))
        captured = capture_globals(self.py_func, classes)
        modules = {
            definition.__module__
            for definition in (*captured, *classes)
            if get_package_name(definition.__module__ or "") != "numba"
        }
        # Not cached: code from a notebook, code edited since this process started, and code with no importable name.
        if not has_current_source(modules) or not all(map(_has_importable_name, (self.py_func, *classes))):
            self._cache = NullCache()
            return super().compile(sig)
        code = (
            hash_source(find_source_files(modules)),
            [(definition.__qualname__, digests) for definition, digests in captured.items()],
        )
        machine = self.targetctx.codegen().magic_tuple(), sys.version, numba.__version__, numba.config.BOUNDSCHECK
        key = hashlib.sha256(ascii((code, classes, sig, machine)).encode()).hexdigest()[:24]
        self._cache = entry = _CacheEntry(get_cache_directory() / f"{self.py_func.__name__}-{key}.kernel")
        with ExitStack() as stack:
            # One process compiles while the others wait for the lock. The directory may be read-only.
            with suppress(OSError):
                if not entry.file.exists():
                    stack.enter_context(FileLock(entry.file.with_suffix(".lock")))
            return super().compile(sig)


class _CacheEntry(NullCache):
    """A file with a checksum followed by one compiled kernel. A corrupt entry is recompiled."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def load_overload(self, _sig: Any, context: Any) -> CompileResult | None:
        with suppress(OSError):
            content = self.file.read_bytes()
            if content[:32] == hashlib.sha256(content[32:]).digest():
                context.refresh()
                return CompileResult._rebuild(context, *pickle.loads(content[32:]))
        _print_once("Compiling kernels; this happens once, and they are cached in {}")
        return None

    def save_overload(self, _sig: Any, compiled: CompileResult) -> None:
        if compiled.lifted or compiled.library.has_dynamic_globals:  # it holds process-specific addresses
            return
        content = serialize.dumps(compiled._reduce())
        try:
            self.file.write_bytes(hashlib.sha256(content).digest() + content)
        except OSError:
            _print_once(
                "Kernels are not cached, as {} cannot be written to; set RLFA_CACHE_DIR to a writable directory"
            )


def _iterate_tuple_classes(arguments: Any) -> Iterator[type]:
    """Yield the NamedTuple classes in a signature, whose methods are compiled into the kernel."""
    for argument in arguments:
        if isinstance(argument, types.BaseNamedTuple):
            yield argument.instance_class
        if isinstance(argument, types.BaseTuple):
            yield from _iterate_tuple_classes(argument)


def _has_importable_name(definition: Any) -> bool:
    """Return whether pickle can refer to `definition` by name: not if it is in a script or a function body."""
    return definition.__module__ != "__main__" and "<" not in definition.__qualname__


@cache
def _print_once(message: str) -> None:
    print(message.format(get_cache_directory()), file=sys.stderr)
