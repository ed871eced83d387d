"""Times a cold compile of all that the default studies run, in one process: `python tests/benchmarks/compiling.py`."""

import os
import tempfile

from pipeline.config.request import read_request
from pipeline.plan import plan_sweep
from rlfa import train
from rlfa.simd.cache import CachedDispatcher

SHORT_TASK_SETTINGS = {"games": 1, "pretrain": None, "steps": 10, "test_games": 1, "episodes": 1, "max_steps": 10}


def main():
    with tempfile.TemporaryDirectory() as os.environ["RLFA_CACHE_DIR"]:
        for study in plan_sweep(read_request([], [])).studies:
            for configuration in study.configurations:
                task = configuration.pairing[0]
                short_task = task.model_copy(
                    update={key: value for key, value in SHORT_TASK_SETTINGS.items() if hasattr(task, key)}
                )
                list(train(short_task, configuration.pairing[1], [0]))
            print(f"after {study.name:24} {CachedDispatcher.compile_cpu_seconds:5.1f} CPU s", flush=True)


if __name__ == "__main__":
    main()
