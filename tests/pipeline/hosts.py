"""Two Ray hosts in private network namespaces, joined by a veth pair and with no external route."""

import secrets
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.pipeline.harness import ROOT, Process

HEAD, WORKER = "10.77.0.1", "10.77.0.2"
ADDRESS = f"{HEAD}:6379"

RAY = [sys.executable, "-P", "-c", Path(__file__).with_name("quiet_ray.py").read_text()]

# Mounts an empty tmpfs over each directory before `--`, but keeps the virtual environment visible.
HIDE_DIRECTORIES_SCRIPT = """
set -e
keep=$(mktemp -d -p "$SCRATCH"); mount --bind "$VENV" "$keep"
while [ "$1" != -- ]; do mount -t tmpfs none "$1"; shift; done; shift
mkdir -p "$VENV"; mount --bind "$keep" "$VENV"
exec "$@"
"""


@contextmanager
def create_network(directory, **environment):
    """Yield a function that starts a command on one of the hosts."""
    tag = secrets.token_hex(3)
    names = {HEAD: f"rlfa-{tag}-head", WORKER: f"rlfa-{tag}-worker"}
    environment |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": None}

    def ip(*arguments):
        subprocess.run(["ip", *arguments], check=True, capture_output=True)

    def on(host, command, **variables):
        process = Process(
            ["nsenter", f"--net=/run/netns/{names[host]}", *command], directory, **(environment | variables)
        )
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        try:
            for name in names.values():
                ip("netns", "add", name)
                stack.callback(ip, "netns", "delete", name)
            ip("-n", names[HEAD], "link", "add", "cable", "type", "veth", "peer", "cable", "netns", names[WORKER])
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"cannot make network namespaces: {getattr(error, 'stderr', error)}")
        for host, name in names.items():
            ip("-n", name, "address", "add", f"{host}/24", "dev", "cable")
            for device in ("lo", "cable"):
                ip("-n", name, "link", "set", device, "up")
        yield on


@contextmanager
def start_two_hosts(directory, extras):
    """Start Ray's head, with the packages in `extras` for jobs and clients. The worker cannot see the checkout."""
    # Notice a dead node in seconds, not in a minute.
    health = {"RAY_health_check_period_ms": 500, "RAY_health_check_timeout_ms": 5000}
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as temp,
        create_network(directory, RAY_TMPDIR=temp, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32)) as on,
    ):

        def start(host, wrapper, options, **variables):
            options += ["--num-cpus=1", "--object-store-memory=100000000", f"--node-ip-address={host}", "--block"]
            node = on(host, [*wrapper, *RAY, "start", *options], PYTHONUNBUFFERED=1, **health, **variables)
            node.wait_until(lambda: "Ray runtime started" in node.out + node.err)
            return node

        def start_worker(*hidden, **variables):
            wrapper = ["unshare", "--mount", "sh", "-c", HIDE_DIRECTORIES_SCRIPT, "hide", ROOT, temp, *hidden, "--"]
            return start(WORKER, wrapper, [f"--address={ADDRESS}"], VENV=sys.prefix, SCRATCH=directory, **variables)

        options = [
            "--head",
            "--port=6379",
            "--include-dashboard=true",
            "--ray-client-server-port=10001",
        ]
        start(HEAD, [], options, NODE="head", PYTHONPATH=extras, GATES=directory / "gates")
        yield SimpleNamespace(on=on, start_worker=start_worker, extras=extras)
