"""Trains a learner on a task. `train` is the entry point.

A module imports only those above it:

- `agent_kernels`, `independent_learners`: compiled adapters of agents. Their imports are part of kernels' cache keys.
- `batch`: an agent with its `Turn`, for the seeds that are trained together.
- `lockstep`: more than `LANES` seeds for one Python agent.
- `policy_verification`: checks that a restored agent acts as the trained one did.
- `code_dependencies`: the modules and stored runs that determine a result.
- `seeding`, `user_seeding`, `repeatability`: make the results of users' code depend only on the seed.
- `trained`: a finished run, as an object that acts.
- `serialization`: tasks, learners and runs as plain values.
- `warm_start`: the settings `task.resume` and `task.start_from`.
"""

from collections.abc import Iterable, Iterator

from rlfa.interface import Learner, Result, Task
from rlfa.simd import LANES
from rlfa.training.batch import split_seeds
from rlfa.training.independent_learners import get_agent_problems
from rlfa.training.repeatability import run_repeatably

MAX_BYTES_PER_SEED = 48 * 2**20
MAX_SEED = 2**32 - 1


def validate_pairing(task: Task, learner: Learner) -> None:
    """Check, quickly and without compiling, that `learner` can run on `task`.

    Raises:
        ValueError: Their settings are incompatible, or one seed needs more than `MAX_BYTES_PER_SEED`.
    """
    if learner.tasks is not None and task.name not in learner.tasks:
        raise ValueError(f"this learner cannot do the task {task.name}; it can do {', '.join(learner.tasks)}")
    task.check(learner)
    learner.check_task(task)
    problems = get_agent_problems(learner, task.problem(learner))
    learner.check(problems[0])
    if (byte_count := sum(map(learner.bytes_per_seed, problems))) > MAX_BYTES_PER_SEED:
        raise ValueError(
            f"this learner would need {byte_count // 2**20:,} MiB a run; the limit is {MAX_BYTES_PER_SEED // 2**20} "
            "MiB. Reduce the size of its approximator"
        )


def get_batch_size(task: Task, learner: Learner) -> int:
    """Return the maximum number of seeds in a batch. A wider batch stays within the memory limit of `LANES` seeds."""
    if learner.max_lanes <= LANES or task.get_referenced_runs():
        return LANES
    byte_count = sum(map(learner.bytes_per_seed, get_agent_problems(learner, task.problem(learner))))
    return LANES * min(learner.max_lanes // LANES, MAX_BYTES_PER_SEED // max(byte_count, 1))


def train(task: Task, learner: Learner, seeds: Iterable[int]) -> Iterator[Result]:
    """Train `learner` on `task` in this process.

    Args:
        task: The task's settings.
        learner: The learner's settings.
        seeds: One run is trained for each, from 0 to `MAX_SEED`.

    Yields:
        One result for each seed, in order. A result does not depend on which other seeds are trained with it.

    Raises:
        ValueError: A seed is out of range, or `validate_pairing` fails.
    """
    validate_pairing(task, learner)
    for batch_seeds in split_seeds(seeds, size=get_batch_size(task, learner)):
        if invalid_seeds := [seed for seed in batch_seeds if not 0 <= seed <= MAX_SEED]:
            raise ValueError(f"a seed must be between 0 and {MAX_SEED}, not {invalid_seeds[0]}")
        yield from run_repeatably(task, learner, batch_seeds)
