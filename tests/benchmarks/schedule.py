"""Simulates the reference sweep on many cores: `python tests/benchmarks/schedule.py OUTPUT`.

A batch costs what it did in the run that OUTPUT holds. What other sizes cost, beside that, is measured here
on a shortened task, for the costliest configuration of each kind. Kernels are taken to be compiled already.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from pipeline.config.request import read_request
from pipeline.execute.runtime_estimator import RuntimeEstimator
from pipeline.execute.schedule import estimate_wall_seconds, schedule_batches
from pipeline.plan import plan_sweep
from pipeline.store import Store
from pipeline.store.versions import attach_sweep_runs
from rlfa import train
from rlfa.training.batch import split_seeds

CORES = (2, 16, 32, 48, 64, 1000)
SIZES = (1, 4, 16)
SHORT_TASK_SETTINGS = {"games": 6, "test_every": 6, "test_games": 2, "pretrain": None, "episodes": 10}


def get_cost_group(configuration):
    return configuration.task, configuration.learner, configuration.setting("learner.online")


def sum_cpu_seconds(configuration):
    return sum(run.cpu_seconds for run in configuration.runs)


@cache
def measure_batch_seconds(configuration):
    task, learner = configuration.pairing
    short_task = task.model_copy(
        update={key: value for key, value in SHORT_TASK_SETTINGS.items() if hasattr(task, key)}
    )
    list(train(short_task.shortened(), learner, [0]))
    seconds = [sum(result.cpu_seconds for result in train(short_task, learner, range(size))) for size in SIZES]
    estimates = [task.estimated_seconds(learner, size) for size in SIZES]
    shares = f"{seconds[0] / seconds[-1]:.2f} of sixteen (estimated {estimates[0] / estimates[-1]:.2f})"
    print(*get_cost_group(configuration), "- one seed costs", shares, flush=True)
    return seconds


def main(output):
    sweep = attach_sweep_runs(plan_sweep(read_request(["scale=reference"])), Store(output), {}, older=True)
    fullest = {
        configuration.id: configuration
        for configuration in sorted(sweep.configurations, key=lambda configuration: len(configuration.seeds))
    }
    work = [(configuration, list(configuration.seeds)) for configuration in fullest.values()]
    costliest = {
        get_cost_group(configuration): configuration for configuration in sorted(fullest.values(), key=sum_cpu_seconds)
    }

    def true_seconds(configuration, size):
        costs = measure_batch_seconds(costliest[get_cost_group(configuration)])
        as_run = np.interp(list(map(len, split_seeds(range(len(configuration.runs))))), SIZES, costs).sum()
        return sum_cpu_seconds(configuration) * np.interp(size, SIZES, costs) / as_run

    serial = sum(
        true_seconds(configuration, len(batch)) for configuration, seeds in work for batch in split_seeds(seeds)
    )
    longest = max(true_seconds(configuration, 1) for configuration, _ in work)
    print(f"{sum(len(seeds) for _, seeds in work)} runs, {serial:.0f} core-seconds; the longest alone {longest:.0f} s")
    for cores in CORES:
        planned = schedule_batches(work, cores, RuntimeEstimator())
        real = [replace(batch, seconds=true_seconds(batch.configuration, len(batch.seeds))) for batch in planned]
        wall = estimate_wall_seconds(real, cores)
        print(
            f"{cores:5} cores: {len(real):5} batches, {wall:6.0f} s, "
            f"efficiency {serial / cores / wall:4.0%}, {wall / longest:5.2f} times the longest run"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
