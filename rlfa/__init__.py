"""Tasks, learners and their components. This package imports neither Hydra, Ray, MLflow nor pandas.

The names exported here are all that the author of a learner or a task needs: see docs/extending.md and
docs/own-tasks.md.
"""

import importlib
from typing import TYPE_CHECKING, Any

# The only table of where each name is defined: `read_package_exports` parses it for `__getattr__` and the source hash.
if TYPE_CHECKING:
    from rlfa.interface import Learner, Problem, Turn
    from rlfa.measures import Measure
    from rlfa.simd import LANES
    from rlfa.simd.kernel import kernel
    from rlfa.simd.streams import generators
    from rlfa.tasks.episodic.simple import SimpleTask
    from rlfa.training import train
    from rlfa.training.trained import Trained

__all__ = ["LANES", "Learner", "Measure", "Problem", "SimpleTask", "Trained", "Turn", "generators", "kernel", "train"]


def __getattr__(name: str) -> Any:
    """Import an exported name on first use, so that `rlfa --help` does not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from rlfa.hashing.source import read_package_exports

    return getattr(importlib.import_module(read_package_exports()[name]), name)
