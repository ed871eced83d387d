"""Times each command, and the pipeline's own cost at two sizes: `python tests/benchmarks/commands.py`.

Add overrides, such as `scale=quick` or `scale=thesis`, to time that sweep too and compare it with its compute time.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from pipeline.execute.machine import count_local_workers
from pipeline.store import Store

RLFA = str(Path(sys.executable).with_name("rlfa"))
CAR = ["task=mountain_car", "learner=tile_sarsa"]
SHORT_RUNS = ["study=tiling_size", "task.start=valley", "learner.tiles=6,7,8,9,10"]


def time_command(name, directory, *arguments, status=0):
    """Print the wall time and, sampled twice a second, the driver's CPU time and the peaks of memory."""
    cpu = driver_bytes = worker_bytes = 0
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        command = subprocess.Popen([RLFA, *arguments], cwd=directory, stdout=log, stderr=log)
        driver = psutil.Process(command.pid)
        while command.poll() is None:
            with suppress(psutil.Error):
                cpu = sum(driver.cpu_times()[:2])
                driver_bytes = max(driver_bytes, driver.memory_info().rss)
                for child in driver.children(recursive=True):
                    worker_bytes = max(worker_bytes, child.memory_info().rss * child.name().startswith("ray::train"))
            with suppress(subprocess.TimeoutExpired):
                command.wait(0.5)
        wall = time.perf_counter() - start
        log.seek(0)
        assert command.returncode == status, log.read()
    usage = f"driver {cpu:5.1f} CPU s, {driver_bytes >> 20:4} MiB; worker {worker_bytes >> 20:4} MiB"
    print(f"{name:34} {wall:7.2f} s  {usage if wall > 2 else ''}", flush=True)
    return wall


def time_sweep(name, directory, overrides):
    wall = time_command(f"reproduce, {name}", directory, "reproduce", *overrides)
    compute = (
        sum(
            run.cpu_seconds
            for configuration in Store(Path(directory)).iterate_configurations()
            for run in configuration.runs
        )
        / count_local_workers()
    )
    print(f"{'  compute time / cores':34} {compute:7.2f} s  wall is {wall / compute:.2f} times that")
    time_command("  again", directory, "reproduce", *overrides)
    time_command("  report", directory, "report", *overrides)
    time_command("  status", directory, "status", *overrides)
    return wall


def main(overrides):
    with tempfile.TemporaryDirectory() as directory:
        time_command("--help", directory, "--help")
        time_command("an unknown study", directory, "reproduce", "study=nothing", status=2)
        time_command("a value out of range", directory, "reproduce", "task.team_size=12", status=2)
        time_command("run, first", directory, "run", *CAR)
        time_command("run, warm", directory, "run", *CAR)
        time_command("check", directory, "check", *CAR)
        time_command("reproduce, one run", directory, "reproduce", *CAR, "seeds=1")
        time_command("replay", directory, "replay", *CAR)
        time_command("reproduce, one team", directory, "reproduce", "learner=cmac_q", "task.team_size=3", "seeds=1")
        (team,) = (
            configuration.runs[0].id
            for configuration in Store(Path(directory)).iterate_configurations()
            if configuration.task == "soccer"
        )
        time_command("evaluate, first", directory, "evaluate", team)
        time_command("evaluate, warm", directory, "evaluate", team)
        space = "learner.learning_rate=tag(log,interval(0.05,1))", "learner.tiles=interval(4,16)"
        time_command("tune, 200 trials of 16 seeds", directory, "tune", *CAR, *space, "trials=200")
    walls = []
    for seeds in (500, 5000):
        with tempfile.TemporaryDirectory() as directory:
            walls.append(time_sweep(f"{5 * seeds:,} short runs", directory, [*SHORT_RUNS, f"seeds={seeds}"]))
    print(f"ten times the runs take {walls[1] / walls[0]:.1f} times as long")
    if overrides:
        with tempfile.TemporaryDirectory() as directory:
            time_sweep(" ".join(overrides), directory, overrides)


if __name__ == "__main__":
    main(sys.argv[1:])
