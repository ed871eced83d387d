"""Small sweeps through the real Ray and the real MLflow."""

import csv
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from pipeline import load
from pipeline.store import Store
from tests.pipeline.harness import (
    CAR,
    RLFA,
    ROOT,
    USER_CONFIG_DIRECTORY,
    Process,
    assert_runs_match_single_seed_training,
    find_free_port,
    list_stored_runs,
    start_reproduce,
)
from tests.pipeline.logged import assert_logged_once, get_mlflow_client, list_mlflow_runs

MIXED = """
seeds: 3
rows:
  - {task: toy, learner: slope, sweep: {learner.slope: [10, 20]}}
  - {task: mountain_car, learner: tile_sarsa, task.episodes: 5}
  - {task: soccer, learner: cmac_q, task.team_size: 3, task.games: 2, task.test_every: 1, task.test_games: 1}
"""


def test_a_sweep_runs_end_to_end(tmp_path, own, rlfa):
    """With long paths, a working directory that shadows a library, and another Ray's and MLflow's settings."""
    output, temp = tmp_path / ("résultats " * 15 + "x"), tmp_path / ("t" * 120)
    temp.mkdir()
    directory = own({"study/mixed.yaml": MIXED, "work/numba.py": "raise ImportError"})
    arguments = "--config-dir", USER_CONFIG_DIRECTORY, "--config-dir", directory, "study=mixed", f"output={output}"
    environment = {
        "RAY_ADDRESS": f"127.0.0.1:{find_free_port()}",
        "MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/other.db",
    }
    sweep = start_reproduce(
        tmp_path, *arguments, "workers=2", cwd=directory / "work", TMPDIR=temp, **environment
    ).wait_for_exit()

    assert sweep.out.splitlines()[-1] == str(output / "reports/thesis-mixed/index.html")
    assert [path.name for path in (directory / "work").iterdir()] == ["numba.py"]
    assert_runs_match_single_seed_training(output, 12)
    assert_logged_once(output, experiment="mixed")
    car_curves = [tuple(run.curve["steps"]) for run in list_stored_runs(output) if "steps" in run.curve]
    assert len(set(car_curves)) == 3

    # The last score is 2 * slope + seed, and the mean seed is 1.
    rows = [row for file in (output / "reports/thesis-mixed/tables").glob("*.csv") for row in csv.reader(file.open())]
    for slope, mean in ((10, 21), (20, 41)):
        cells = [cell for row in rows if f"slope slope={slope}" in row for cell in row]
        assert any(re.match(rf"{mean}(\.0*)?(?![\d.])", cell) for cell in cells), rows

    (report,), _ = list_mlflow_runs(output, "reports")
    assert "index.html" in [file.path for file in get_mlflow_client(output).list_artifacts(report.info.run_id)]
    expected_params = {"seed": "2", "learner.slope": "20.0"}.items()
    child = next(run for run in list_mlflow_runs(output, "mixed")[1] if expected_params <= run.data.params.items())
    assert '{"step": 2, "score": 42.0}' in rlfa(*shlex.split(child.data.tags["rlfa.command"])[1:])[1]

    assert Store(output).find(child.info.run_id.upper())[1].id == child.data.tags["rlfa.run"]
    assert "stands for all seeds" in rlfa("replay", child.data.tags["mlflow.parentRunId"], f"output={output}")[2]

    # Moved and run again, it needs no Ray (the fixture forbids it) and logs nothing twice.
    moved = output.rename(tmp_path / "moved")
    assert rlfa("reproduce", *arguments, f"output={moved}")[:2] == (0, f"{moved}/reports/thesis-mixed/index.html\n")
    assert_logged_once(moved, experiment="mixed")
    assert len(list_mlflow_runs(moved, "reports")[0]) == 1


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_default_run_uses_only_loopback_even_under_uv(tmp_path):
    """MLflow sends no telemetry under pytest or CI anyway, so their variables are unset."""
    strace = ["strace", "-f", "-qq", "--seccomp-bpf", "-s", "300", "-o", tmp_path / "trace"]
    strace += ["-e", "trace=bind,connect,sendto,execve"]
    uv = [sys.executable, "-m", "uv", "run", "--no-sync", "--active", "--offline"]
    unset_variables = dict.fromkeys(["PYTEST_CURRENT_TEST", "PYTEST_VERSION", "CI", "GITHUB_ACTIONS", "DO_NOT_TRACK"])
    unset_variables |= dict.fromkeys(["MLFLOW_DISABLE_TELEMETRY", "MLFLOW_MODEL_CATALOG_URI"])
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0:
        # An outbound connection attempt is still traced, but cannot succeed.
        strace = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *strace]
    command = [*strace, *uv, "rlfa", "reproduce", *CAR, "learner.tiles=3,4", "workers=1", f"output={tmp_path}"]
    Process(
        command, tmp_path, cwd=ROOT / "conf/task", VIRTUAL_ENV=sys.prefix, HOME=tmp_path / "home", **unset_variables
    ).wait_for_exit()

    trace = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace))
    assert {"127.0.0.1"} <= addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "dashboard/dashboard.py" not in trace
    assert len(re.findall(r'execve\("[^"]*/uv", .* = 0', trace)) <= 1  # no worker was started through uv
    assert not (tmp_path / "home/.ray").exists()
    assert_runs_match_single_seed_training(tmp_path, 6)


@pytest.mark.slow
def test_two_sweeps_start_concurrently_with_an_empty_cache_and_output_directory(tmp_path):
    cache = tmp_path / "cache"
    sweeps = [
        start_reproduce(tmp_path, *CAR, "learner.tiles=3,4,5", "workers=2", RLFA_CACHE_DIR=cache) for _ in range(2)
    ]
    notices = sum(sweep.wait_for_exit().err.lower().count("compiling") for sweep in sweeps)
    assert_runs_match_single_seed_training(tmp_path, 9)
    assert_logged_once(tmp_path)

    # Four workers compiled no more than one process does, and later ones compile nothing.
    compiled = {file: file.stat().st_mtime_ns for file in cache.rglob("*.kernel")}
    assert 0 < notices <= len(compiled)
    Process([*RLFA, "run", *CAR, "learner.tiles=6"], tmp_path, RLFA_CACHE_DIR=cache).wait_for_exit()
    assert compiled == {file: file.stat().st_mtime_ns for file in cache.rglob("*.kernel")}


@pytest.mark.slow
def test_editing_a_users_learner_reruns_only_its_runs_and_keeps_the_old(tmp_path, own):
    module = "from pydantic import field_validator\nfrom toy import Slope\nclass Steeper(Slope):\n"
    module += "    @field_validator('slope')\n    def at_least(slope):\n        return max(slope, 1)\n"
    directory = own({"steeper.py": module, "learner/steeper.yaml": "_target_: steeper.Steeper\nslope: 5\n"})
    arguments = (
        "--config-dir",
        USER_CONFIG_DIRECTORY,
        "--config-dir",
        directory,
        "study=slopes",
        "+learner=steeper",
        "workers=1",
    )
    start_reproduce(tmp_path, *arguments).wait_for_exit()

    own({"steeper.py": f"{module}# A comment changes nothing.\n"})
    assert "all 16 0 0" in " ".join(Process([*RLFA, "status", *arguments], tmp_path).wait_for_exit().out.split())
    own({"steeper.py": module.replace("slope, 1", "slope, 2")})
    assert "4 runs to do" in start_reproduce(tmp_path, *arguments).wait_for_exit().err
    assert load(output=tmp_path).groupby("learner").code_version.nunique().to_dict() == {"slope": 1, "steeper": 2}
    assert_logged_once(tmp_path, experiment="slopes")
