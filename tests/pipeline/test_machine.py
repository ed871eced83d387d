"""Resource limits of containers and schedulers, and other operating systems, all simulated."""

import os
import sys
import tempfile
from types import SimpleNamespace

import pytest

from pipeline.execute import machine
from pipeline.execute.cluster import get_short_temp_directory

GIB = 2**30
QUOTA_1 = {"cpu,cpuacct/cpu.cfs_period_us": 100_000}


@pytest.mark.parametrize(
    ("membership", "files", "workers"),
    [
        (None, {}, 64),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64),
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/job/step", {"job/cpu.max": "350000 100000", "job/step/cpu.max": "max 100000"}, 4),
        ("0::/job/step", {"job/memory.max": 4 * GIB}, 6),
        ("0::/", {"memory.max": GIB // 2}, 1),
        ("3:cpu,cpuacct:/docker/abc", QUOTA_1 | {"cpu,cpuacct/cpu.cfs_quota_us": 300_000}, 3),
        ("3:cpuacct,cpu:/docker/abc", QUOTA_1 | {"cpu,cpuacct/cpu.cfs_quota_us": 300_000}, 3),
        ("3:cpu,cpuacct:/", QUOTA_1 | {"cpu,cpuacct/cpu.cfs_quota_us": -1}, 64),
        ("4:memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": 2 * GIB}, 2),
    ],
)
def test_workers_keep_within_the_limits_of_their_control_groups(tmp_path, monkeypatch, membership, files, workers):
    for name, content in (files | ({"membership": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(machine, "CGROUP_MEMBERSHIP_FILE", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=256 * GIB))
    assert machine.count_local_workers() == workers


@pytest.mark.parametrize(
    ("platform", "default", "expected"),
    [
        ("win32", r"C:\Users\someone\AppData\Local\Temp", r"C:\Users\someone\AppData\Local\Temp"),
        ("darwin", "/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T", "/tmp"),
        ("linux", "/scratch/17", "/scratch/17"),
    ],
)
def test_rays_directory_is_short_only_where_it_holds_sockets(monkeypatch, platform, default, expected):
    monkeypatch.setattr(tempfile, "gettempdir", lambda: default)
    monkeypatch.setattr(sys, "platform", platform)
    assert get_short_temp_directory() == expected
