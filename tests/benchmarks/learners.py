"""Times every learner in conf/learner, small and large: `python tests/benchmarks/learners.py [LEARNER ...]`.

The figure is CPU time for one action of one seed, with the task's own share and without compilation. Beside it are its
ratio to the first learner on the same work, and to `seconds_per_action`, the estimate that orders a sweep.
"""

import sys

from pipeline.config.catalog import Catalog
from pipeline.schema.errors import InputError
from pipeline.workflows.notebook import configure
from rlfa import train

SOCCER = "task=soccer", "task.games=4", "task.test_every=4", "task.test_games=1"
CAR = "task=mountain_car", "task.episodes=40", "task.max_steps=2000"
WORKLOADS = {
    "soccer, 1 a side, 1 seed": (SOCCER, 1),
    "soccer, 1 a side, 16 seeds": (SOCCER, 16),
    "soccer, 3 a side, extended, 16 seeds": ((*SOCCER, "task.team_size=3", "task.inputs=extended"), 16),
    "soccer, 11 a side, 16 seeds": ((*SOCCER, "task.team_size=11", "task.steps=1000"), 16),
    "Mountain Car, 1 seed": (CAR, 1),
    "Mountain Car, 16 seeds": (CAR, 16),
}


def measure_seconds_per_action(task, learner, seeds):
    results = list(train(task, learner, range(seeds)))
    if task.name == "soccer":
        actions = seeds * (task.games + len(task.checkpoints) * task.test_games) * task.steps * task.team_size
    else:
        actions = sum(result.curve["steps"].sum() for result in results)
    return sum(result.cpu_seconds for result in results) / actions


def main(names):
    catalog = Catalog()
    for title, (overrides, seeds) in WORKLOADS.items():
        print(f"\n{title:40}{'ns':>8}{'× first':>9}{'× estimate':>12}")
        first = None
        for name in names or sorted(catalog.files["learner"], key=lambda name: name not in ("bro", "tile_sarsa")):
            try:
                task, learner = configure(f"learner={name}", *overrides)
            except InputError:  # it cannot do this task
                continue
            seconds = min(measure_seconds_per_action(task, learner, seeds) for _ in range(2))
            first = first or seconds
            estimate = f"{seconds / learner.seconds_per_action:12.1f}" if learner.seconds_per_action else ""
            print(f"  {name:38}{seconds * 1e9:8.1f}{seconds / first:9.1f}{estimate}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
