"""The manual's script, on a real Slurm whose two nodes are namespaces. Debian's package is slurm-wlm."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.pipeline.harness import CAR, ROOT, assert_runs_match_single_seed_training
from tests.pipeline.hosts import HEAD, RAY, WORKER, create_network

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("slurmd"), reason="needs Slurm")]

NODES = {"first": HEAD, "second": WORKER}
SETTINGS = """
ClusterName=test
SlurmctldHost=first
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
StateSaveLocation={directory}
SlurmctldPidFile={directory}/controller.pid
SlurmdPidFile={directory}/%n.pid
SlurmdSpoolDir={directory}/%n
SlurmdParameters=config_overrides
NodeName=first,second CPUs=1
PartitionName=all Nodes=ALL Default=YES
"""
# A host's own name, and nothing of the machine's control groups.
ISOLATE_HOST_SCRIPT = (
    'hostname "$0" && mount --bind hosts /etc/hosts && mount -t tmpfs none /sys/fs/cgroup && exec "$@"'
)


def test_the_manuals_script_runs_on_both_nodes_and_leaves_nothing_running(tmp_path, gates):
    (script,) = re.findall(r"```sh\n(#!/bin/bash\n.*?)```", (ROOT / "docs/clusters.md").read_text(), re.DOTALL)
    (tmp_path / "slurm.conf").write_text(SETTINGS.format(directory=tmp_path))
    (tmp_path / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    (tmp_path / "hosts").write_text("127.0.0.1 localhost\n" + "".join(f"{ip} {name}\n" for name, ip in NODES.items()))
    (tmp_path / "ray").write_text(f'#!/bin/sh\nexec {shlex.join(RAY)} "$@"\n')
    (tmp_path / "ray").chmod(0o755)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])

    with (
        tempfile.TemporaryDirectory(dir="/tmp") as temp,
        create_network(tmp_path, SLURM_CONF=tmp_path / "slurm.conf", PATH=path, GATES=gates) as on,
    ):
        (tmp_path / "job.sh").write_text(script.replace("/tmp/", f"{temp}/"))

        def run(name, *command):
            return on(NODES[name], ["unshare", "--uts", "--mount", "sh", "-c", ISOLATE_HOST_SCRIPT, name, *command])

        run("first", "slurmctld", "-D")
        for name in NODES:
            run(name, "slurmd", "-D")
        for tiles in (2, 3):
            (gates / str(tiles)).touch()
        job = run("first", "sbatch", "--wait", "--output=job.log", "job.sh", *CAR, "learner.tiles=2,3")
        job.wait_until(lambda: len(list(gates.glob("note-*"))) == 2)  # at once, and a node has one core
        for tiles in (2, 3):
            (gates / str(tiles)).unlink()
        job.wait_for_exit()
    assert "6 runs to do, on 2 cores" in (tmp_path / "job.log").read_text()
    assert_runs_match_single_seed_training(tmp_path, 6)
