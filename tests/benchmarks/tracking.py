"""Times logging to MLflow: `python tests/benchmarks/tracking.py OUTPUT [SERVER]`, after a default run in OUTPUT.

All its runs go to a new embedded store. A sample goes there too, then through MLflow's client into the same kind of
file, and to the server if one is named, which should be a scratch one.
"""

import sys
import tempfile
import time
import uuid
from dataclasses import replace
from pathlib import Path

from pipeline.track import Tracker
from pipeline.workflows.load import load_sweep_results


def time_logging(name, sweep, output, uri=None):
    start, cpu = time.perf_counter(), time.process_time()
    with Tracker(output, uri) as tracker:
        for configuration in sweep.configurations:
            tracker.log_configuration(sweep, configuration, {run.seed: run for run in configuration.runs})
        tracker.wait()
    assert not tracker.failed
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    runs = [run for configuration in sweep.configurations for run in configuration.runs]
    print(
        f"{name:28} {len(runs):5} runs {wall:7.1f} s {cpu:6.1f} CPU-s {1000 * cpu / len(runs):6.1f} CPU-ms a run, "
        f"{cpu / sum(run.cpu_seconds for run in runs):6.1%} of computing them"
    )


def sample_sweep(sweep):
    """Every tenth configuration, as one new study."""
    name = f"benchmark-{uuid.uuid4().hex[:8]}"
    chosen = [replace(configuration, study=name) for configuration in sweep.configurations[::10]]
    return replace(sweep, studies=[replace(sweep.studies[0], name=name, configurations=chosen)])


if __name__ == "__main__":
    full_sweep = load_sweep_results([f"output={sys.argv[1]}"], []).sweep
    with tempfile.TemporaryDirectory() as scratch:
        time_logging("all, with MLflow's start", full_sweep, Path(scratch, "all"))
        for directory in ("sql", "client"):
            Tracker(Path(scratch, directory), None).open()
        time_logging("sample, direct SQL", sample_sweep(full_sweep), Path(scratch, "sql"))
        time_logging(
            "sample, MLflow's client",
            sample_sweep(full_sweep),
            Path(scratch),
            f"sqlite:///{scratch}/client/runs/mlflow/mlflow.db",
        )
        for server in sys.argv[2:]:
            time_logging("sample, server", sample_sweep(full_sweep), Path(scratch), server)
