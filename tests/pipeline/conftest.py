import signal
import sys

import pytest

from pipeline.cli import main
from tests.pipeline.harness import USER_CONFIG_DIRECTORY, Process


@pytest.fixture(autouse=True)
def isolate_imports_and_processes(monkeypatch):
    """Make the fixtures' modules importable, and kill the processes that the test started."""
    monkeypatch.setattr(sys, "path", [*sys.path, str(USER_CONFIG_DIRECTORY)])
    process_count = len(Process.started)
    yield
    while len(Process.started) > process_count:
        Process.started.pop().kill()


@pytest.fixture
def rlfa(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty directory. A call returns the status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr("pipeline.execute.cluster._init_ray", lambda **_: pytest.fail("Ray was started"))

    def run_command(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run_command


@pytest.fixture
def own(tmp_path):
    """Return a function that writes files into a user's config directory and returns that directory."""

    def write_files(files):
        for name, content in files.items():
            (path := tmp_path / "own" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "own"

    return write_files


@pytest.fixture
def gates(tmp_path):
    """The directory of GatedCar's gate files and batch records."""
    (tmp_path / "gates").mkdir()
    return tmp_path / "gates"
