"""Runs the real command in a subprocess, and inspects its output directory."""

import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from pipeline.store import Store
from pipeline.store.archive import load_arrays
from rlfa.training import train
from rlfa.training.serialization import instantiate_settings

ROOT = Path(__file__).parents[2]
USER_CONFIG_DIRECTORY = ROOT / "tests/fixtures/own"
RLFA = [str(Path(sys.executable).with_name("rlfa"))]
TOY = ["--config-dir", str(USER_CONFIG_DIRECTORY), "task=toy", "learner=slope"]
CAR = ["--config-dir", str(USER_CONFIG_DIRECTORY), "task=gated_car", "learner=tile_sarsa", "seeds=3"]
TIMEOUT_SECONDS = 240


class Process:
    """A subprocess. It and its descendants are identified by a marker in their environment."""

    started = []  # noqa: RUF012

    def __init__(self, command, directory, cwd=None, **environment):
        self.mark = uuid.uuid4().hex
        self._logs = [Path(directory) / f"{self.mark}.{stream}" for stream in ("out", "err")]
        # Ray renames its processes, which would overwrite the environment that psutil reads.
        environment = os.environ | {"RLFA_TEST_MARK": self.mark, "SPT_NOENV": "1"} | environment
        with self._logs[0].open("w") as out, self._logs[1].open("w") as err:
            self.popen = subprocess.Popen(
                [str(argument) for argument in command],
                cwd=cwd or directory,
                env={name: str(value) for name, value in environment.items() if value is not None},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
                # A shell that starts the tests in the background makes them ignore SIGINT.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self.started.append(self)

    @property
    def out(self):
        return self._logs[0].read_text()

    @property
    def err(self):
        return self._logs[1].read_text()

    def wait_for_exit(self, status=0, timeout=TIMEOUT_SECONDS):
        """Assert that the command exits with `status` and leaves no descendant running."""
        assert self.popen.wait(timeout) == status, self.err
        self.wait_until(lambda: not self.list_processes(), timeout=30, require_running=False)
        return self

    def wait_until(self, condition, timeout=TIMEOUT_SECONDS, require_running=True):
        """Poll `condition`, and return its first truthy value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert not require_running or self.popen.poll() is None, self.err
            assert time.monotonic() < deadline, ([child.cmdline()[:2] for child in self.list_processes()], self.err)
            time.sleep(0.1)
        return value

    def list_processes(self):
        """Return the command's live processes, with all descendants."""
        processes = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_recent = process.create_time() >= psutil.Process().create_time()
                if is_recent and process.environ().get("RLFA_TEST_MARK") == self.mark:
                    processes.append(process)
        return processes

    def kill(self):
        for child in self.list_processes():
            with suppress(psutil.Error):
                child.kill()
        self.popen.wait()


def start_reproduce(directory, *arguments, **options):
    return Process([*RLFA, "reproduce", *arguments], directory, **options)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def to_comparable_bytes(*tables):
    return [{name: (array.dtype, array.shape, array.tobytes()) for name, array in table.items()} for table in tables]


def list_stored_runs(output):
    return [run for configuration in Store(output).iterate_configurations() for run in configuration.runs]


def assert_runs_match_single_seed_training(output, count):
    """Every stored run equals, bit for bit, that seed trained alone in this process."""
    runs = [
        (configuration, run) for configuration in Store(output).iterate_configurations() for run in configuration.runs
    ]
    assert len(runs) == count
    for configuration, run in runs:
        (expected,) = train(*instantiate_settings(configuration.settings), [run.seed])
        assert to_comparable_bytes(run.curve, *load_arrays(run)) == to_comparable_bytes(
            expected.curve, expected.policy, expected.extras
        ), run.id
