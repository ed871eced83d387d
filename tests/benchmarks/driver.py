"""How many cores can one driver feed? `python tests/benchmarks/driver.py [CORES...]`

Ray is real, and has a worker for each declared core. A batch only sleeps, and returns results of the usual size.
A worker takes about 150 MB, so mind the memory.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

from pipeline.config.request import read_request
from pipeline.execute import connect_ray, execute_work, find_missing_work
from pipeline.plan import plan_sweep
from pipeline.store import Store

HERE = Path(__file__).parent
BATCHES_PER_CORE = 3
SECONDS = 20  # of a batch: the mean in the reference sweep


def time_batches(request, sweep, store, seconds, count):
    """Return the wall time and the driver's CPU time for `count` full batches of distinct configurations."""
    (template,) = sweep.configurations
    task = template.pairing[0].model_copy(update={"seconds": seconds})
    template = replace(
        template, settings=template.settings | {"task.seconds": seconds}, pairing=(task, template.pairing[1])
    )
    work = find_missing_work(
        [replace(template, id=f"{int(time.time() * 1000) + i:016x}"[::-1]) for i in range(count)], store
    )
    start, cpu_seconds = time.perf_counter(), time.process_time()
    assert all(
        len(store.load_runs(configuration)) == 16
        for configuration in execute_work(work, request, store, progress=False)
    )
    return time.perf_counter() - start, time.process_time() - cpu_seconds


def main():
    for cores in (counts := list(map(int, sys.argv[1:] or (4, 16, 64)))):
        with tempfile.TemporaryDirectory() as output:
            overrides = ["task=sleep", "learner=tile_sarsa", "seeds=16", f"workers={cores}", f"output={output}"]
            request = read_request(overrides, [HERE / "sleeping"])
            sweep, store, count = plan_sweep(request), Store(request.output), BATCHES_PER_CORE * cores
            with connect_ray([(configuration, range(cores)) for configuration in sweep.configurations], request):
                for _ in range(10):  # until every worker has started, and imported rlfa
                    if time_batches(request, sweep, store, SECONDS, cores)[0] < 1.5 * SECONDS:
                        break
                wall, cpu_seconds = time_batches(request, sweep, store, SECONDS, count)
                efficiency = BATCHES_PER_CORE * SECONDS / wall
                print(
                    f"{cores} cores: efficiency {efficiency:.0%}, {1000 * cpu_seconds / count:.0f} ms of CPU a batch",
                    flush=True,
                )
                if cores == min(counts):
                    with mock.patch("pipeline.execute.dispatch.Dispatcher.count_cores", return_value=1000):
                        _, cpu_seconds = time_batches(request, sweep, store, 0, 1000)
                    print(f"with 1,000 batches out at once: {cpu_seconds:.0f} ms of CPU a batch", flush=True)


if __name__ == "__main__":
    main()
