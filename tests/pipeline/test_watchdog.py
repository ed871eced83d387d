import os
import signal
import subprocess

from pipeline.execute.watchdog import run_watchdog


def test_only_processes_started_in_the_block_are_killed(tmp_path, monkeypatch):
    (tmp_path / "logs").mkdir()
    monkeypatch.setenv("SPT_NOENV", "1")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as earlier:
        with run_watchdog(str(tmp_path / "logs")):
            later = subprocess.Popen(["sleep", "30"])
            monkeypatch.setenv("SET_MEANWHILE", "kept")  # like the variable that disables MLflow's telemetry
        assert (earlier.poll(), later.wait(10)) == (None, -signal.SIGKILL)
    assert os.environ["SET_MEANWHILE"] == "kept"
    assert not (tmp_path / "logs").exists()
