"""A process that cleans up after Ray, whose agents would outlive a driver that is killed or interrupted at startup."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

MARKER_VARIABLE = "RLFA_RAY_DIRECTORY"


@contextmanager
def run_watchdog(directory: str) -> Iterator[None]:
    """On any exit from the block, kill the processes that descend from it, and delete `directory`."""
    command = [sys.executable, "-P", __file__, directory, str(os.getpid())]
    # Ctrl-C must not reach it. Windows has no sessions, but process groups.
    creation_flags = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, creationflags=creation_flags):
        # Descendants inherit the marker. Without SPT_NOENV, Ray would overwrite it when it renames them.
        os.environ.update({MARKER_VARIABLE: directory, "SPT_NOENV": "1"})
        try:
            yield
        finally:
            del os.environ[MARKER_VARIABLE]  # restore nothing else: the block may have disabled MLflow's telemetry


def _kill_marked_processes(directory: str, driver_pid: int) -> bool:
    has_killed = False
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != driver_pid and process.environ().get(MARKER_VARIABLE) == directory:
                process.kill()
                has_killed = True
    return has_killed


if __name__ == "__main__":
    sys.stdin.read()  # returns when the driver closes the pipe, or dies
    for _ in range(20):  # a process may have been spawning a child
        if not _kill_marked_processes(sys.argv[1], int(sys.argv[2])):
            break
    shutil.rmtree(sys.argv[1], ignore_errors=True)
