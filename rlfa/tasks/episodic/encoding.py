"""The conversion of a task's float64 observations to a learner's float32 inputs, and of its rewards to floats."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rlfa.interface import Learner, Problem
from rlfa.simd.kernel import kernel

MAX_MAGNITUDE_TO_WIDTH = 2**10  # beyond this ratio, float32 resolves fewer than 2^14 values within a range
MIN_WIDTH, MAX_WIDTH = 1e-30, 1e31
MAX_ONE_HOT_INPUTS = 4096

# How one input is computed from the observation component `source`, which is first clipped to [low, high].
# A one-hot input is 1 where that equals `origin`. Any other input is (component - origin) / unit.
INPUT = np.dtype(
    [("source", "i8"), ("low", "f8"), ("high", "f8"), ("origin", "f8"), ("unit", "f8"), ("is_one_hot", "?")], align=True
)


class Encoding(NamedTuple):
    """Clips observations, and rescales, one-hot encodes or squashes them."""

    inputs: np.ndarray  # [input] of INPUT
    low: np.ndarray  # [input]: the range of each input before squashing
    high: np.ndarray  # [input]
    is_squashed: np.ndarray  # [input]

    @kernel
    def compute_input(self, observation: np.ndarray, index: int) -> float:
        """Return one input, before squashing."""
        rule = self.inputs[index]
        component = min(max(observation[rule.source], rule.low), rule.high)
        if rule.is_one_hot:
            return 1.0 if component == rule.origin else 0.0
        return (component - rule.origin) / rule.unit

    @kernel
    def encode(self, observations: np.ndarray, inputs: np.ndarray) -> None:
        """Fill `inputs[input, row]` from `observations[row, component]`."""
        for i in range(len(inputs)):
            low, high = self.low[i], self.high[i]
            for row in range(len(observations)):
                value = self.compute_input(observations[row], i)
                inputs[i, row] = 2 * (value - low) / (high - low) - 1 if self.is_squashed[i] else value

    def encode_blocks(self, observations: np.ndarray) -> np.ndarray:
        """Return `inputs[block, input, lane]` for `observations[block, lane, component]`."""
        inputs = np.empty((len(observations), len(self.inputs), observations.shape[1]), np.float32)
        for block, block_inputs in zip(observations, inputs, strict=True):
            self.encode(block, block_inputs)
        return inputs

    def decode(self, inputs: np.ndarray) -> np.ndarray:
        """Return `observations[row, component]` for `inputs[row, input]`."""
        rules = self.inputs
        inputs = np.where(self.is_squashed, self.low + (inputs + 1) / 2 * (self.high - self.low), inputs)
        terms = np.where(rules["is_one_hot"], inputs * rules["origin"], inputs * rules["unit"] + rules["origin"])
        return np.add.reduceat(terms, np.unique(rules["source"], return_index=True)[1], axis=1)


def design_encoding(raw_problem: Problem, learner: Learner) -> tuple[Encoding, Problem]:
    """Choose how the observations of `raw_problem`, which is in the task's own units, are encoded for `learner`.

    Returns:
        The encoding, and the problem of the encoded inputs.

    Raises:
        ValueError: The learner needs one-hot inputs, and there would be more than `MAX_ONE_HOT_INPUTS`.
    """
    rules: dict[str, tuple] = {}  # the fields of INPUT, by input name
    value_counts = {} if learner.legacy_encoding else dict(raw_problem.value_counts)
    for source, (name, low, high) in enumerate(
        zip(raw_problem.input_names, raw_problem.low, raw_problem.high, strict=True)
    ):
        width, value_count = high - low, value_counts.get(name, math.inf)
        if learner.needs_one_hot and 2 < value_count < math.inf:
            if len(rules) + value_count > MAX_ONE_HOT_INPUTS:
                raise ValueError(
                    f"{name} has {value_count:,} categories, but this learner takes at most {MAX_ONE_HOT_INPUTS:,} "
                    "one-hot inputs; if its values are ordered numbers, give it a range (task.bounds in Gymnasium)"
                )
            for category in range(int(low), int(low + value_counts.pop(name))):
                rules[f"{name}={category}"] = source, low, high, category, 1, True
                value_counts[f"{name}={category}"] = 2
        elif learner.legacy_encoding or (
            max(-low, high) <= MAX_MAGNITUDE_TO_WIDTH * width and MIN_WIDTH <= width <= MAX_WIDTH
        ):
            rules[name] = source, low, high, 0, 1, False
        else:
            rules[name] = source, low, high, low, width, False
    inputs = np.array(list(rules.values()), INPUT)
    is_one_hot = inputs["is_one_hot"]
    low, high = (
        np.where(is_one_hot, one_hot_bound, (inputs[bound] - inputs["origin"]) / inputs["unit"])
        for one_hot_bound, bound in enumerate(("low", "high"))
    )
    is_squashed = learner.squash_inputs & ~is_one_hot  # one-hot inputs stay sparse
    problem = replace(
        raw_problem,
        input_names=tuple(rules),
        low=np.where(is_squashed, -1.0, low),
        high=np.where(is_squashed, 1.0, high),
        circular=raw_problem.circular[inputs["source"]],
        value_counts=value_counts,
    )
    return Encoding(inputs, low, high, is_squashed), problem


def convert_reward(reward: Any) -> float:
    """Return a reward that is a number or an array of size 1 as a float, and raise ValueError for any other size."""
    try:
        return float(reward)
    except TypeError:
        if np.size(reward) != 1:
            raise ValueError(f"the reward must be a number or have size 1, but has shape {np.shape(reward)}") from None
        return float(np.asarray(reward).item())
