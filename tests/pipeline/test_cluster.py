"""Sweeps on an existing cluster, and from installed copies of rlfa."""

import json
import os
import subprocess
import sys
from importlib.metadata import distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.pipeline import test_data_files as reading
from tests.pipeline.harness import (
    CAR,
    RLFA,
    ROOT,
    TOY,
    Process,
    assert_runs_match_single_seed_training,
    list_stored_runs,
)
from tests.pipeline.hosts import ADDRESS, HEAD, RAY, WORKER, start_two_hosts
from tests.pipeline.logged import assert_logged_once

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    directory = tmp_path_factory.mktemp("hosts")
    (directory / "gates").mkdir()
    requirements = [Requirement(line) for line in requires("ray")]
    names = {
        package.name for package in requirements if package.marker and package.marker.evaluate({"extra": "default"})
    }
    installed = {canonicalize_name(package.name): package.version for package in distributions()}
    (directory / "versions").write_text("".join(f"{name}=={version}\n" for name, version in installed.items()))
    missing = [name for name in names if canonicalize_name(name) not in installed] or ["grpcio"]
    options = ["--python", sys.executable, "--target", directory / "extras", "-c", directory / "versions"]
    run_uv("pip", "install", *options, *missing)
    with start_two_hosts(directory, directory / "extras") as hosts:
        hosts.gates = directory / "gates"
        yield hosts


def test_two_hosts_share_the_work_and_one_is_killed(hosts, tmp_path):
    output, gates = tmp_path / "output", hosts.gates
    output.mkdir()
    worker = hosts.start_worker(output, NODE="worker", GATES=gates)
    worker_root = Path(f"/proc/{worker.popen.pid}/root")
    assert not (worker_root / (ROOT / "rlfa").relative_to("/")).exists()

    def tiles_on(node):
        return {int(note.name.split("-")[1]) for note in gates.glob(f"note-*-{node}")}

    for tiles in range(2, 8):
        (gates / str(tiles)).touch()
    command = [*RLFA, "reproduce", *CAR, "learner.tiles=range(2,8)", f"cluster.address={ADDRESS}", f"output={output}"]
    sweep = hosts.on(HEAD, command)
    sweep.wait_until(lambda: tiles_on("head") and tiles_on("worker"))
    (first,) = tiles_on("worker")
    (gates / str(first)).unlink()
    sweep.wait_until(lambda: len(tiles_on("worker")) == 2 and list(list_stored_runs(output)))
    assert not list((worker_root / output.relative_to("/")).iterdir())
    worker.kill()
    for gate in gates.glob("[0-9]"):
        gate.unlink()
    sweep.wait_for_exit()

    assert tiles_on("head") == set(range(2, 8)) - {first}
    imported = [line for note in gates.glob("note-*") for line in note.read_text().splitlines()]
    assert not any(path.startswith(str(ROOT)) for path in imported)
    assert_runs_match_single_seed_training(output, 18)
    assert_logged_once(output)


def test_a_submitted_job_uses_its_cluster_and_sends_the_users_files(hosts, tmp_path):
    command = [*RLFA, "reproduce", *reading.ARGUMENTS, f"output={tmp_path}"]
    variables = {"env_vars": {"PYTHONPATH": f"{reading.PYTHONPATH}:{hosts.extras}"}}
    options = ["--working-dir", reading.FIXTURE_DIRECTORY, "--runtime-env-json", json.dumps(variables)]
    submit = [*RAY, "job", "submit", "--address=http://127.0.0.1:8265", *options, "--", *command]
    assert "succeeded" in hosts.on(HEAD, submit, PYTHONPATH=hosts.extras).wait_for_exit().out
    assert reading.load_last_values(tmp_path) == reading.EXPECTED


CRASH_ONCE_SCRIPT = """
import os, sys
if "--mode=specific-server" in sys.orig_argv:
    os.remove(__file__)
    os._exit(1)
"""


def test_a_client_survives_a_server_crash_and_sends_a_file_named_by_its_absolute_path(hosts, tmp_path):
    (startup_hook := hosts.extras / "sitecustomize.py").write_text(CRASH_ONCE_SCRIPT)
    (named := tmp_path / "named.txt").write_text("3")
    command = [*RLFA, "reproduce", *reading.ARGUMENTS, f"learner.named={named}", f"output={tmp_path}"]
    command = ["env", "-C", reading.FIXTURE_DIRECTORY, *command, f"cluster.address=ray://{HEAD}:10001"]
    search_path = f"{reading.PYTHONPATH}:{hosts.extras}"
    hosts.on(WORKER, command, PYTHONPATH=search_path, RAY_CLIENT_RECONNECT_GRACE_PERIOD=2).wait_for_exit()
    assert reading.load_last_values(tmp_path) == reading.EXPECTED
    assert not startup_hook.exists()
    assert not (reading.FIXTURE_DIRECTORY / "logs").exists()  # the workers ran among copies


@pytest.mark.parametrize("token", ["0" * 64, None], ids=["a wrong token", "no token"])
def test_a_token_is_needed(hosts, tmp_path, token):
    command = [*RLFA, "reproduce", *TOY, f"cluster.address={ADDRESS}", f"output={tmp_path}"]
    sweep = hosts.on(HEAD, command, RAY_AUTH_TOKEN=token, HOME=tmp_path).wait_for_exit(1, timeout=40)
    assert "token" in sweep.err.splitlines()[-1]
    assert not list(list_stored_runs(tmp_path))


def test_a_port_that_is_not_rays(hosts, tmp_path):
    server = hosts.on(WORKER, [sys.executable, "-u", "-m", "http.server", "--bind", WORKER, "-d", tmp_path, "8265"])
    server.wait_until(lambda: "Serving" in server.out)
    command = [*RLFA, "reproduce", *TOY, f"cluster.address={WORKER}:8265", f"output={tmp_path}"]
    assert "is not Ray's head" in hosts.on(HEAD, command).wait_for_exit(1, timeout=40).err.splitlines()[-1]


def run_uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "--no-python-downloads", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """Installs a copy of the project into a new environment, and returns that environment's `rlfa`."""
    directory = tmp_path_factory.mktemp("install")
    (copy := directory / "copy").mkdir()
    for name in ("pyproject.toml", "README.md", "conf", "pipeline", "rlfa", "reports/reference/data"):
        subprocess.run(["cp", "-r", "--parents", name, copy], cwd=ROOT, check=True)
    run_uv("build", "--wheel", "--out-dir", directory, copy)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm copy"):
        subprocess.run(["git", *command.split()], cwd=copy, check=True)
    sources = {"wheel": next(directory.glob("*.whl")), "git": f"rlfa @ git+{copy.as_uri()}"}

    def install_from(source):
        run_uv("venv", "--python", sys.executable, directory / source)
        run_uv("pip", "install", "--python", directory / source, sources[source])
        return directory / source / "bin/rlfa"

    return install_from


# Each full quick reproduction takes minutes, most of it compiling. RLFA_TEST_ALL_INSTALLS=1 runs them.
TEST_ALL_INSTALLS = bool(os.environ.get("RLFA_TEST_ALL_INSTALLS"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_reproduces_in_any_directory(install, tmp_path, source):
    command = [install(source), "reproduce", "scale=quick"]
    command += [] if TEST_ALL_INSTALLS else ["study=tiling_size", "learner.tiles=7,8"]
    sweep = Process(command, tmp_path, PYTHONDONTWRITEBYTECODE=None, PYTHONPATH=None).wait_for_exit(timeout=900)
    assert "Warning" not in sweep.err
    (page,) = tmp_path.glob("reports/quick*/index.html")
    assert sweep.out.splitlines()[-1] == str(page)
    assert "tiling_size" in page.with_name("verdicts.csv").read_text()
    runs = list(list_stored_runs(tmp_path))
    # The checkout finds them under the same identities.
    status = Process([*RLFA, "status", *command[2:]], tmp_path).wait_for_exit()
    assert status.out.splitlines()[-1].split()[:4] == ["all", str(len(runs)), "0", "0"]


def test_another_python_version_is_named(hosts, tmp_path):
    script = (
        "import collections, sys, pipeline.cli\n"
        "Version = collections.namedtuple('Version', 'major minor micro releaselevel serial')\n"
        "sys.version_info = Version(3, 14, 99, 'final', 0)\n"
        "sys.exit(pipeline.cli.main())"
    )
    command = [sys.executable, "-c", script, "reproduce", *TOY, f"cluster.address={ADDRESS}", f"output={tmp_path}"]
    message = hosts.on(HEAD, command).wait_for_exit(1, timeout=60).err.splitlines()[-1]
    assert "Version mismatch" in message
    assert "Python: 3.14.99" in message
