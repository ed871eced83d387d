"""Makes a run of a user's code depend on its seed alone. Seeds that share state run one at a time."""

import logging
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from rlfa.interface import Learner, Result, Task
from rlfa.simd.captured_globals import check_globals_unchanged
from rlfa.training.code_dependencies import list_user_modules
from rlfa.training.lockstep import run_blocks
from rlfa.training.user_seeding import list_user_globals, seed_user_code

log = logging.getLogger(__name__)


def run_repeatably(task: Task, learner: Learner, seeds: Sequence[int]) -> Iterable[Result]:
    """Train one batch, and return for each seed the result that it would have had alone."""
    if not list_user_modules(task, learner):
        return run_blocks(task, learner, seeds)
    if _probe_independence(task, learner, seeds):
        results, is_independent = _run_seeded(task, learner, seeds)
        if is_independent:
            return results
    _warn_of_shared_state()
    return (result for seed in seeds for result in _run_seeded(task, learner, [seed])[0])


def _run_seeded(task: Task, learner: Learner, seeds: Sequence[int]) -> tuple[list[Result], bool]:
    """Return the results, and False if several seeds drew from a shared generator."""
    with seed_user_code(task, learner, seeds[0]) as has_drawn:
        results = run_blocks(task, learner, seeds)
        is_independent = len(seeds) == 1 or not has_drawn()
    check_globals_unchanged(list_user_globals(task, learner))
    return results, is_independent


def _probe_independence(task: Task, learner: Learner, seeds: Sequence[int]) -> bool:
    """Return whether a seed has the same result alone and between two others, on the shortened task.

    Raises:
        ValueError: Two runs of the seed alone differ.
    """
    if (short_task := task.shortened()) is task:
        return True
    counts = {name: getattr(task, name) for name, value in short_task if type(value) is int}
    short_task = short_task.model_copy(  # never longer than the task itself
        update={name: min(count, getattr(short_task, name)) for name, count in counts.items() if count is not None}
    )

    def compute_outcome(probe_seeds: Sequence[int]) -> bytes | None:
        try:
            results, is_independent = _run_seeded(short_task, learner, probe_seeds)
        except Exception:  # the full run reports it, if it occurs there too
            return None
        result = results[len(results) // 2]
        arrays = map(np.asarray, [*result.curve.values(), *result.policy.values()])
        return b"".join(array.tobytes() for array in arrays if array.dtype.kind in "biuf") if is_independent else None

    solo_outcome = compute_outcome(seeds[:1])
    is_independent = len(seeds) == 1 or compute_outcome([seeds[-1], seeds[0], seeds[1]]) == solo_outcome
    if solo_outcome and (repeated_outcome := compute_outcome(seeds[:1])) and repeated_outcome != solo_outcome:
        raise ValueError(
            f"two short runs of seed {seeds[0]} gave different results, so the task or the learner depends on more "
            "than its seed: the clock, `os.urandom`, another process, or a global or class attribute that keeps "
            "state between runs. Draw from the generator that it is given, and keep state in the instance"
        )
    return is_independent


@cache
def _warn_of_shared_state() -> None:
    log.warning(
        "the seeds of your code share state, such as np.random, a global or a class attribute, so they run one at a "
        "time. Instance attributes, `self.np_random` in an environment and `rlfa.generators(seeds)` are faster"
    )
