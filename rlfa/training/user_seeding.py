"""Seeds the generators that a user's modules hold."""

import sys
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np

from rlfa.interface import Learner, Task
from rlfa.simd.streams import StreamPurpose
from rlfa.training.code_dependencies import list_user_modules
from rlfa.training.seeding import seed_global_generators


def derive_seed(task: Task, seed: int, is_test: bool = False) -> int:
    """Return the seed for an environment or a shared generator: tests and continued runs must not replay training."""
    source_run = getattr(task, "resume", None) or getattr(task, "start_from", None)
    if is_test:
        key = [StreamPurpose.TESTING.value]
    elif source_run:
        key = [StreamPurpose.TRAINING, zlib.crc32(source_run.encode())]
    else:
        return seed
    return int(np.random.SeedSequence(seed, spawn_key=key).generate_state(1)[0])


def seed_user_code(
    task: Task, learner: Learner, seed: int, is_test: bool = False
) -> AbstractContextManager[Callable[[], bool]]:
    """Return `seed_global_generators` for a run, including the generators in the user's modules and classes.

    Args:
        task: The task's settings.
        learner: The learner's settings.
        seed: The run's seed.
        is_test: Selects a seed for tests, which differs from that of training.
    """
    user_globals = list_user_globals(task, learner)
    attributes = [value for owner in user_globals if isinstance(owner, type) for value in vars(owner).values()]
    return seed_global_generators(derive_seed(task, seed, is_test), user_globals + attributes)


def list_user_globals(task: Task, learner: Learner) -> list[object]:
    """Return the values of the global variables of the user's imported modules."""
    modules = [sys.modules[name] for name in list_user_modules(task, learner) if name in sys.modules]
    return [value for module in modules for value in vars(module).values()]
