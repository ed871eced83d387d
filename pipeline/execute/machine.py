"""The number of workers that fit on this machine, within the limits of a container or a scheduler's job."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

import psutil

WORKER_BYTES = 2**29  # the memory of a typical worker
DRIVER_BYTES = 2**30  # with Ray's own processes

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP_FILE = Path("/proc/self/cgroup")


def count_local_workers() -> int:
    """Return the number of cores that this process may use, reduced if its memory cannot hold that many workers."""
    core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [
        *_read_cgroup_limits("cpu", "cpu.max"),
        *_read_cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    core_limits = [math.ceil(quota / period) for quota, period in quotas]
    return max(1, min(core_count, *core_limits, (get_local_memory() - DRIVER_BYTES) // WORKER_BYTES))


def get_local_memory() -> int:
    """Return the bytes of memory that this process may use."""
    limits = [*_read_cgroup_limits("memory", "memory.max"), *_read_cgroup_limits("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


def _read_cgroup_limits(controller: str, *files: str) -> Iterator[list[int]]:
    """Yield the numbers in `files`, for each cgroup of this process, or ancestor of one, that sets a limit."""
    for line in CGROUP_MEMBERSHIP_FILE.read_text("utf-8").splitlines() if CGROUP_MEMBERSHIP_FILE.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # cgroup v2 has one hierarchy
            # A mount's name may list the controllers in another order, as in cpu,cpuacct for cpuacct,cpu.
            mounts = [path for path in CGROUP_ROOT.glob("*") if controller in path.name.split(",")]
            for mount, directory in product(
                mounts if controllers else [CGROUP_ROOT], (group_path := Path(group.lstrip("/")), *group_path.parents)
            ):
                with suppress(OSError, ValueError):  # "max" and -1 mean unlimited
                    tokens = " ".join((mount / directory / file).read_text() for file in files).split()
                    if min(numbers := list(map(int, tokens))) > 0:
                        yield numbers
