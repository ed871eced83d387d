"""Detects a `policy()` that omits learned state: a restored agent must act as the trained one did on sampled inputs."""

from collections.abc import Sequence

import numpy as np

from rlfa.interface import Arrays, Result, UnusableRunError
from rlfa.simd import LANES
from rlfa.simd.vectors import copy_aligned
from rlfa.training.batch import Batch

INPUTS, ACTIONS = "verification.inputs", "verification.actions"  # the keys in a stored policy
SAMPLE_COUNT = 64


def needs_verification(batch: Batch) -> bool:
    """Return whether the agent is a user's and has a policy. rlfa's tests cover the built-in learners."""
    return hasattr(batch.agent, "policy") and not type(batch.learner).__module__.startswith("rlfa.")


def record_actions(batch: Batch, inputs: np.ndarray, results: Sequence[Result]) -> None:
    """Add to each result's policy the arrays that `verify_policy` needs, for `inputs[sample, input, lane]`."""
    actions, repeated_actions = _query_actions(batch, inputs), _query_actions(batch, inputs)
    for lane, result in enumerate(results):
        if (actions[:, lane] == repeated_actions[:, lane]).all():  # not if the agent draws its own random numbers
            result.policy.update({INPUTS: inputs[..., lane].copy(), ACTIONS: actions[:, lane].copy()})


def verify_policy(batch: Batch, policy: Arrays, run_name: str) -> None:
    """Raise UnusableRunError unless each lane of `batch`, restored from `policy`, chooses the recorded actions."""
    if INPUTS not in policy:
        return
    actions = _query_actions(batch, policy[INPUTS][..., None].repeat(LANES, axis=-1))[:, : len(batch.seeds)]
    if mismatch_count := (actions != policy[ACTIONS][:, None]).any(axis=1).sum():
        raise UnusableRunError(
            f"the policy restored from {run_name} acts differently from the trained agent on {mismatch_count} of "
            f"{len(actions)} recorded inputs. Either `policy(lane)` omits state that `act` uses, or the learner's "
            "code has changed. Return all of that state from `policy(lane)`, and rerun"
        )


def _query_actions(batch: Batch, inputs: np.ndarray) -> np.ndarray:
    batch.turn.rewards[:], batch.turn.progress[:] = 0, 1  # as at the end of training
    chance = (np.arange(len(inputs)) + 0.5) / len(inputs)
    return batch.query(copy_aligned(inputs), copy_aligned(chance[:, None].repeat(LANES, axis=1)), 0)[0]
