"""Temporarily seeds the process-wide random generators: those of `random`, NumPy and Numba."""

import pickle
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numba import _helperlib
from numpy.random import bit_generator

_entropy = random.Random()  # replaces the operating system's in `random.seed(None)` and `random.Random()`
_original_seed_method = random.Random.seed
_original_seed_function = random.seed


@contextmanager
def seed_global_generators(seed: int, candidates: Iterable[object] = ()) -> Iterator[Callable[[], bool]]:
    """Seed the global generators within a `with` block, and restore their states after it.

    Args:
        seed: From which each generator's seed is derived.
        candidates: Any objects. The random generators among them are seeded too.

    Yields:
        A function that returns whether any of the generators has been drawn from.
    """
    generators = [random, np.random, _helperlib.rnd_get_np_state_ptr(), _helperlib.rnd_get_py_state_ptr()]
    generators += [
        value for value in candidates if type(value) in (np.random.Generator, np.random.RandomState, random.Random)
    ]
    generators.append(_entropy)
    tempfile.mktemp()  # creates tempfile's generator, which must differ between processes, from real entropy
    with ExitStack() as stack:
        # A generator that is given no seed takes one from these, not from the operating system.
        for owner, name, replacement in (
            (bit_generator, "randbits", random.getrandbits),
            (random, "seed", _seed_global_random),
            (random.Random, "seed", _seed_random),
        ):
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        # Not the seed itself, with which Gymnasium's own generator would give the same numbers.
        seeds = np.random.SeedSequence(seed, spawn_key=(2**31,)).generate_state(len(generators)).tolist()
        for generator, generator_seed in zip(generators, seeds, strict=True):
            stack.callback(_set_state, generator, _get_state(generator))
            _seed_generator(generator, generator_seed)
        states = pickle.dumps(list(map(_get_state, generators)))
        yield lambda: pickle.dumps(list(map(_get_state, generators))) != states


def _seed_random(self: random.Random, a: Any = None, version: int = 2) -> None:
    _original_seed_method(self, _entropy.getrandbits(128) if a is None else a, version)


def _seed_global_random(a: Any = None, version: int = 2) -> None:
    _original_seed_function(_entropy.getrandbits(128) if a is None else a, version)


def _get_state(generator: Any) -> Any:
    if isinstance(generator, int):  # the address of one of Numba's generators
        return _helperlib.rnd_get_state(generator)
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if hasattr(generator, "getstate") else generator.get_state()


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, int):
        _helperlib.rnd_set_state(generator, state)
    elif isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        (generator.setstate if hasattr(generator, "setstate") else generator.set_state)(state)


def _seed_generator(generator: Any, seed: int) -> None:
    if isinstance(generator, int):
        _helperlib.rnd_seed(generator, seed)
    elif isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)
