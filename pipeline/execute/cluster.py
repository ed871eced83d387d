"""Starts Ray on this machine, or joins a cluster. Ray reads environment variables on import, so it is imported late."""

import logging
import os
import secrets
import shutil
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import rlfa
from pipeline.config.request import Request
from pipeline.execute.watchdog import run_watchdog
from pipeline.schema.errors import InputError, ServiceError, format_error
from pipeline.schema.paths import BUILT_IN_CONFIG_DIRECTORY, PACKAGE_DIRECTORY

OOM_VARIABLES = {"RAY_task_oom_retries": "1"}  # or Ray retries indefinitely
COMMON_VARIABLES = OOM_VARIABLES | {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_COLOR_PREFIX": "0",
    "RAY_IGNORE_UNHANDLED_ERRORS": "1",  # or an interrupted sweep prints its unread errors, with their process lists
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # or SIGTERM prints a C++ stack
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` would give the workers a new environment
}
LOCAL_VARIABLES = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps Ray on loopback, on Linux too
    "RAY_AUTH_MODE": "token",
    # Long timeouts, so that a busy machine does not count as failed.
    "RAY_gcs_server_port_wait_time_s": "300",
    "RAY_worker_register_timeout_seconds": "600",
    "RAY_health_check_failure_threshold": "1000",
}
# The raylet aborts if its agents take 15 s to report these ports. A local sweep needs none; -1 disables one.
AGENT_PORTS = ("metrics_agent_port", "metrics_export_port", "runtime_env_agent_port", "dashboard_agent_listen_port")
REMOTE_VARIABLES = {
    "RAY_OVERRIDE_JOB_RUNTIME_ENV": "1",  # replaces a job's working directory, and keeps its packages
    # A wrong address fails in seconds.
    "RAY_gcs_server_port_wait_time_s": "1",
    "RAY_py_gcs_connect_timeout_s": "3",
    "RAY_gcs_server_request_timeout_seconds": "10",
}
ERROR_EXPLANATIONS = {
    "No node info found": "this machine is not one of its nodes; run rlfa on one, or use ray://HOST:10001",
    "Failed to connect to GCS": "what listens there is not Ray's head, whose port is usually 6379",
}
AUTH_TOKEN = secrets.token_hex(32)  # one for each process, as Ray caches the first
CONNECT_TIMEOUT_SECONDS = 5
CLIENT_ATTEMPTS = 5
MAX_TEMP_PATH_BYTES = 20  # Ray adds about 85 bytes to it, and a socket's path is limited to 107


def get_job_address() -> str | None:
    """Return the cluster's address if this command runs under `ray job submit`, and otherwise None."""
    return os.environ.get("RAY_ADDRESS", "auto") if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ else None


def require_persistent_output(request: Request) -> None:
    """Raise InputError if this is a Ray job whose `output` may be in its temporary working directory."""
    if get_job_address() and ("output" not in request.option_values or "working_dir_files" in request.output.parts):
        raise InputError(
            f"Ray may delete the job's working directory, and with it the results in {request.output}; "
            "set output= to an absolute path on a persistent volume"
        )


@contextmanager
def start_local_ray(worker_count: int) -> Iterator[None]:
    """Run a private Ray, which listens on loopback, contacts no other host and admits no other user."""
    os.environ.update(COMMON_VARIABLES | LOCAL_VARIABLES, RAY_AUTH_TOKEN=AUTH_TOKEN)
    if search_path := os.environ.get("PYTHONPATH"):  # Ray's processes start in another directory
        os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, search_path.split(os.pathsep)))
    import ray

    directory = tempfile.mkdtemp(prefix="rlfa", dir=get_short_temp_directory())
    with run_watchdog(directory):
        try:
            _start_node(worker_count, directory)
            yield
        finally:
            ray.shutdown(wait_for_processes=True)


def _start_node(worker_count: int, directory: str) -> None:
    resources = {"num_cpus": worker_count, "num_gpus": 0, "object_store_memory": 2**28}
    try:
        # Workers import from the working directory first, where a user's files could shadow a library.
        with _defer_first_interrupt(), _disable_cluster_services(), chdir(directory):
            _init_ray(address="local", include_dashboard=False, _temp_dir=directory, **resources)
    except Exception as error:  # Ray raises the base class too
        raise ServiceError(f"Ray did not start: {format_error(error)}") from error


@contextmanager
def _defer_first_interrupt() -> Iterator[None]:
    """Deliver one Ctrl-C after the block, and a second at once. An interrupted `ray.init` may segfault at exit."""
    if threading.current_thread() is not threading.main_thread():  # only the main thread receives signals
        yield
        return
    previous_handler: Any = signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, previous_handler))
    try:
        yield
    finally:
        if signal.signal(signal.SIGINT, previous_handler) is previous_handler:  # the first SIGINT has restored it
            signal.raise_signal(signal.SIGINT)


def get_short_temp_directory() -> str:
    """Return a temporary directory whose path is short enough for Ray's Unix sockets. Windows has none."""
    directory = tempfile.gettempdir()
    return directory if sys.platform == "win32" or len(os.fsencode(directory)) <= MAX_TEMP_PATH_BYTES else "/tmp"


@contextmanager
def _disable_cluster_services() -> Iterator[None]:
    """Make Ray start without the services that only a cluster needs, and without waiting for its agents."""
    from ray._private import node, services

    start = services.start_ray_process

    def start_process(command: list[str], process_type: str, **options: Any) -> Any:
        unused = [f"--{port}=-1" for port in AGENT_PORTS if process_type == "raylet"]
        return start([*command, *unused], process_type, **options)

    # Even with the dashboard disabled, the API server queries cloud metadata addresses.
    with (
        mock.patch.multiple(node.Node, start_api_server=mock.DEFAULT, start_monitor=mock.DEFAULT),
        mock.patch.object(services, "start_ray_process", start_process),
    ):
        yield


@contextmanager
def connect_remote_ray(address: str) -> Iterator[None]:
    """Connect to the cluster at `address`, and send its workers a copy of rlfa."""
    os.environ.update(COMMON_VARIABLES | REMOTE_VARIABLES)
    import ray

    with tempfile.TemporaryDirectory(prefix="rlfa") as directory:
        unused = shutil.ignore_patterns("__pycache__", "_reference")
        for package in (Path(rlfa.__file__).parent, PACKAGE_DIRECTORY):
            shutil.copytree(package, Path(directory, package.name), ignore=unused)
        shutil.copytree(BUILT_IN_CONFIG_DIRECTORY, Path(directory, PACKAGE_DIRECTORY.name, "_conf"), dirs_exist_ok=True)
        try:
            _join_cluster(address, {"working_dir": directory, "excludes": [], "env_vars": OOM_VARIABLES})
            yield
        finally:
            ray.shutdown()


def _join_cluster(address: str, runtime_env: dict[str, Any]) -> None:
    import ray

    for remaining_attempts in reversed(range(CLIENT_ATTEMPTS)):
        try:
            _init_ray(address=address, runtime_env=runtime_env)
            return
        except Exception as error:
            # For ray://, the head forks a server while gRPC's threads are running, which sometimes crashes it.
            if not (
                remaining_attempts and isinstance(error, ConnectionAbortedError) and "ray_client_server" in str(error)
            ):
                raise ServiceError(f"cannot join the Ray cluster at {address}: {_explain_error(error)}") from error
            ray.shutdown()


def require_listener(address: str) -> None:
    """Validate `address` before Ray does: Ray would retry for minutes, or start a new instance for `local`.

    Raises:
        InputError: `address` is malformed.
        ServiceError: Nothing accepts a connection there.
    """
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.scheme not in ("", "ray") or not parts.hostname or not parts.port or "@" in address:
            raise ValueError(address)
    except ValueError as error:
        raise InputError("cluster.address should be HOST:PORT, ray://HOST:PORT or auto") from error
    try:
        socket.create_connection((parts.hostname, parts.port), CONNECT_TIMEOUT_SECONDS).close()
    except OSError as error:
        raise ServiceError(f"no Ray cluster answers at {address}: {error}") from error


def _init_ray(**options: Any) -> None:
    import ray

    _filter_ray_notices()
    # Ray records the command line, which may hold the password in tracking.uri.
    with mock.patch("ray._private.utils.get_entrypoint_name", return_value="rlfa reproduce"):
        ray.init(logging_level=logging.ERROR, **options)


@cache
def _filter_ray_notices() -> None:
    """Ray's out-of-memory notice lists other processes' command lines, which may hold passwords: print one line."""
    from ray._private import worker

    print_to_stream = worker.print_to_stdstream

    def print_filtered(data: dict[str, Any], ignore_prefix: bool) -> None:
        if data.get("pid") == "raylet":  # each line is a whole notice; Ray would print it among the command's output
            lines = [line.partition("\n")[0] if "memory users" in line else line for line in data["lines"]]
            data = data | {"lines": lines, "is_err": True}
        print_to_stream(data, ignore_prefix)

    worker.print_to_stdstream = print_filtered


def _explain_error(error: Exception) -> str:
    reason = format_error(error.__cause__ or error)
    return next((explanation for pattern, explanation in ERROR_EXPLANATIONS.items() if pattern in reason), reason)
