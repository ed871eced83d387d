"""After any fault, finished runs are kept, no process is left, and the same command finishes the job."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from pipeline.store import Store
from tests.pipeline.harness import (
    CAR,
    RLFA,
    TOY,
    Process,
    assert_runs_match_single_seed_training,
    find_free_port,
    is_listening,
    list_stored_runs,
    start_reproduce,
)
from tests.pipeline.logged import assert_logged_once, list_mlflow_runs

pytestmark = pytest.mark.slow


def list_stored_tile_counts(output):
    return {configuration.settings["learner.tiles"] for configuration in Store(output).iterate_configurations()}


def close_gates(gates, *tiles):
    """Block the runs with these tile counts, unblock all others, and delete the workers' notes."""
    for file in gates.iterdir():
        file.unlink()
    for count in tiles:
        (gates / str(count)).touch()


def find_worker_pid(gates, tiles):
    return next((int(note.name.split("-")[2]) for note in gates.glob(f"note-{tiles}-*")), None)


def find_ray_directory(sweep):
    """Return the directory of Ray's logs, or None until its agents have started."""
    for process in sweep.list_processes():
        with suppress(psutil.Error):
            if process.parent().name() == "raylet":
                return Path(process.environ()["RLFA_RAY_DIRECTORY"])
    return None


def test_one_sweep_survives_ctrl_c_a_killed_driver_a_truncated_file_and_a_killed_worker(tmp_path, gates):
    def start_and_hold(tiles, finished):
        close_gates(gates, *tiles)
        sweep = start_reproduce(tmp_path, *CAR, "learner.tiles=2,3,4,5", "workers=3", GATES=gates)
        sweep.wait_until(
            lambda: (
                list_stored_tile_counts(tmp_path) == finished and all(find_worker_pid(gates, count) for count in tiles)
            )
        )
        assert {find_worker_pid(gates, count) for count in tiles} < {process.pid for process in sweep.list_processes()}
        return sweep

    sweep = start_and_hold([4, 5], finished={2, 3})
    os.killpg(sweep.popen.pid, signal.SIGINT)
    assert "finished runs are kept" in sweep.wait_for_exit(130).err
    assert "Traceback" not in sweep.err

    sweep = start_and_hold([5], finished={2, 3, 4})
    assert "6 runs to do" in sweep.err
    sweep.popen.kill()
    sweep.wait_for_exit(-signal.SIGKILL)

    file = list_stored_runs(tmp_path)[0].file
    os.truncate(file, file.stat().st_size // 2)
    sweep = start_and_hold([5], finished={2, 3, 4})
    assert "is damaged" in sweep.err
    os.kill(find_worker_pid(gates, 5), signal.SIGKILL)
    (gates / "5").unlink()
    sweep.wait_for_exit()

    assert_runs_match_single_seed_training(tmp_path, 12)
    assert_logged_once(tmp_path)


def test_ctrl_c_while_ray_starts_leaves_nothing_behind(tmp_path):
    sweep = start_reproduce(tmp_path, *TOY, "task.seconds=60")
    directory = sweep.wait_until(lambda: find_ray_directory(sweep))
    os.killpg(sweep.popen.pid, signal.SIGINT)
    sweep.wait_for_exit(130)
    assert not directory.exists()


def test_each_failure_is_reported_immediately_and_does_not_affect_other_seeds(tmp_path, rlfa):
    arguments = *TOY, "learner.fault=no,raise,diverge,crash", "seeds=2"
    sweep = start_reproduce(tmp_path, *arguments, "workers=2")
    sweep.wait_until(lambda: "learner.fault=raise seed=1 failed: ZeroDivisionError: seed one is unlucky" in sweep.err)
    assert not list(tmp_path.glob("reports/*"))
    sweep.wait_for_exit(1)
    assert "learner.fault=diverge seed=1 failed: the weights diverged" in sweep.err
    assert "learner.fault=crash seed=1 failed: its worker died 3 times" in sweep.err

    assert sorted(run.seed for run in list_stored_runs(tmp_path)) == [0, 0, 0, 0, 1]
    assert_logged_once(tmp_path)
    assert "seed one is unlucky" in (tmp_path / sweep.out.splitlines()[-1]).read_text()
    assert "all 5 3 0" in " ".join(rlfa("status", *arguments)[1].split())


def test_a_full_disk(tmp_path, gates):
    """On a small file system that only the sweep's own mount namespace has."""
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("cannot make a mount namespace")
    (tmp_path / "disk").mkdir()
    script = "mount -t tmpfs -o size=64m tmpfs disk && touch mounted && sleep 600"
    namespace_owner = Process(["unshare", "--mount", "sh", "-c", script], tmp_path)
    namespace_owner.wait_until((tmp_path / "mounted").exists)
    disk = tmp_path / f"/proc/{namespace_owner.popen.pid}/root{tmp_path}/disk"
    command = [
        "nsenter",
        "--mount",
        "--target",
        namespace_owner.popen.pid,
        *RLFA,
        "reproduce",
        *CAR,
        "learner.tiles=2,3",
    ]
    command += [f"output={tmp_path}/disk", "workers=2"]

    close_gates(gates, 3)
    sweep = Process(command, tmp_path, GATES=gates)
    sweep.wait_until(lambda: list_stored_tile_counts(disk) == {2})
    with pytest.raises(OSError, match="No space"), (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    close_gates(gates)
    assert "No space left on device. Finished runs are kept" in sweep.wait_for_exit(1).err
    assert list_stored_tile_counts(disk) == {2}
    assert not list(disk.rglob("*.part"))

    (disk / "filler").unlink()
    Process(command, tmp_path).wait_for_exit()
    subprocess.run(["cp", "-r", disk / "runs", tmp_path], check=True)
    assert_runs_match_single_seed_training(tmp_path, 6)
    assert_logged_once(tmp_path)


def test_results_survive_an_mlflow_server_outage(tmp_path, gates):
    port = find_free_port()
    url = f"http://127.0.0.1:{port}"
    offline_variables = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}

    def serve():
        command = [sys.executable, "-m", "mlflow", "server", "--port", port, "--workers", "1"]
        command += ["--backend-store-uri", f"sqlite:///{tmp_path}/server.db"]
        server = Process(command, tmp_path, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", **offline_variables)
        server.wait_until(lambda: is_listening(port))
        return server

    output = tmp_path / "output"
    arguments = *CAR, "learner.tiles=2,3", f"output={output}", "workers=2"
    arguments += (f"tracking.uri=http://ann:hunter2@127.0.0.1:{port}",)
    server = serve()
    close_gates(gates, 3)
    first = start_reproduce(tmp_path, *arguments, GATES=gates)
    first.wait_until(lambda: "runs/create" in server.out + server.err)
    assert subprocess.run(["grep", "-rq", "hunter2", find_ray_directory(first)]).returncode == 1
    server.kill()
    close_gates(gates)
    assert "cannot log to MLflow at http://127.0.0.1" in first.wait_for_exit(1).err
    assert_runs_match_single_seed_training(output, 6)

    serve()
    second = start_reproduce(tmp_path, *arguments).wait_for_exit()
    assert_logged_once(output, url)
    (report,), _ = list_mlflow_runs(url, "reports")
    assert list(tmp_path.glob(f"mlartifacts/*/{report.info.run_id}/artifacts/index.html"))
    assert url in (Path(second.out.splitlines()[-1]).parent / "data/report.json").read_text()
    assert "hunter2" not in first.out + first.err + second.out + second.err
    assert not any(b"hunter2" in file.read_bytes() for file in output.rglob("*") if file.is_file())
    assert not any("hunter2" in str(configuration) for configuration in Store(output).iterate_configurations())


def test_the_progress_bar_refreshes_and_an_overdue_batch_is_reported(tmp_path, gates):
    close_gates(gates, 4)
    script = "import sys; from pipeline.cli import main; sys.stderr.isatty = lambda: True; "
    script += "from pipeline.execute import progress as p; p.GRACE_SECONDS, p.GRACE_FACTOR = 1, 0; sys.exit(main())"
    sweep = Process([sys.executable, "-c", script, "reproduce", *CAR, "learner.tiles=4"], tmp_path, GATES=gates)
    sweep.wait_until(lambda: "learner.tiles=4 seed=0 seeds=3 is still running after" in sweep.err)
    assert sweep.err.count("0/3 runs") > 1
    assert not list_stored_tile_counts(tmp_path)


def test_repeated_out_of_memory_kills_fail_the_run_with_that_reason(tmp_path):
    low_memory_limits = {"RAY_memory_usage_threshold": 0.0001, "RAY_min_memory_free_bytes": -1}
    sweep = start_reproduce(tmp_path, *TOY, "task.seconds=600", "seeds=1", **low_memory_limits)
    sweep.wait_until(lambda: "seed=0 failed: the node ran out of memory" in sweep.err and "due to oom" in sweep.err)
    assert "COMMAND" not in sweep.out + sweep.err  # the header of Ray's list of processes
    assert "raylet" not in sweep.out


def test_a_read_only_home_on_a_machine_too_busy_for_rays_agents(tmp_path):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("cannot make a mount namespace")
    (tmp_path / "home").mkdir()
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, time\nif 'agent' in str(sys.orig_argv[:3]): time.sleep(600)"
    )
    command = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o ro none home && exec "$@"', "sh"]
    unset = dict.fromkeys(("RLFA_CACHE_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"))
    command += [*RLFA, "reproduce", *CAR, "learner.tiles=4", "workers=1"]
    sweep = Process(command, tmp_path, HOME=tmp_path / "home", PYTHONPATH=".", **unset).wait_for_exit()
    assert "set RLFA_CACHE_DIR" in sweep.err
    assert "Traceback" not in sweep.err
    assert_runs_match_single_seed_training(tmp_path, 3)
