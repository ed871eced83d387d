"""The one way to select configurations by their settings: `of`, `when`, `where`, `replay` and `more_seeds`.

A selector maps names to expected values, such as {"learner": "mine", "task.size": 3}. A list matches a setting that is
that list, or any item of it. A value may also be a condition: {"not": value}, {"from": minimum, "to": maximum}
(for a list, of its length) or, in a claim, {"mean_of": [values]}.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from pipeline.schema import labels
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.sweep import Study

CONDITION_KEYS = ({"not"}, {"from"}, {"to"}, {"from", "to"}, {"mean_of"})

Selector = dict[str, Any]
Normalizer = Callable[[str, Any], Any]  # maps a setting's name and a literal value to the value that runs record


def is_condition(expected: Any) -> bool:
    return isinstance(expected, dict) and set(expected) in CONDITION_KEYS


def is_average(expected: Any) -> bool:
    return is_condition(expected) and "mean_of" in expected


def is_multivalued(expected: Any) -> bool:
    """Return whether `expected` can match several values, each of which a claim then compares separately."""
    return isinstance(expected, list) or (is_condition(expected) and not is_average(expected))


def matches_selector(selector: Mapping[str, Any], configuration: PlannedConfiguration) -> bool:
    """Return whether the configuration matches every entry of `selector` other than "study"."""
    return all(
        matches_value(configuration.setting(name), expected) for name, expected in selector.items() if name != "study"
    )


def matches_value(value: Any, expected: Any) -> bool:
    """Return whether a setting's `value` matches `expected`: a value, a list of alternatives or a condition."""
    if not is_condition(expected):
        is_choice = isinstance(expected, list) and not isinstance(value, list | tuple)
        is_nested_choice = isinstance(expected, list) and any(isinstance(item, list | dict) for item in expected)
        if (is_choice or is_nested_choice) and any(matches_value(value, item) for item in expected):
            return True
        return (
            labels.format_value(value) == labels.format_value(expected)
            if isinstance(expected, list | bool)
            else value == expected
        )
    if "not" in expected:
        return value is not None and not matches_value(value, expected["not"])
    size = len(value) if isinstance(value, list | tuple) else value
    return isinstance(size, int | float) and expected.get("from", -math.inf) <= size <= expected.get("to", math.inf)


def filter_study[Row: PlannedConfiguration](study: Study[Row], selector: Mapping[str, Any]) -> Study[Row]:
    """Return the study with only the configurations that match the selector."""
    return replace(study, configurations=[row for row in study.configurations if matches_selector(selector, row)])


def normalize_expected(name: str, expected: Any, normalize: Normalizer) -> Any:
    """Return an expected value or condition with its values as runs record them.

    Raises:
        ValueError: If a condition is malformed.
    """
    if not is_condition(expected):
        return normalize(name, expected)
    if "not" in expected:
        return {"not": normalize_expected(name, expected["not"], normalize)}
    if not is_average(expected):
        if not all(isinstance(end, int | float) for end in expected.values()):
            raise ValueError(f"{name}: `from` and `to` take numbers, not {format_expected(expected)}")
        return expected
    if not isinstance(expected["mean_of"], list) or not expected["mean_of"]:
        raise ValueError(f"{name}: `mean_of` takes a non-empty list of values, not {expected['mean_of']!r}")
    return {"mean_of": [normalize_expected(name, value, normalize) for value in expected["mean_of"]]}


def expand_choices(choices: Mapping[str, list[Any]]) -> list[Selector]:
    """Return a selector for each combination of the listed values."""
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def expand_averages(selector: Selector) -> list[Selector]:
    """Return one selector for each combination of the selector's `mean_of` values."""
    averages = {name: expected["mean_of"] for name, expected in selector.items() if is_average(expected)}
    return [selector | choice for choice in expand_choices(averages)]


def format_expected(expected: Any) -> str:
    """Return an expected value or condition in literal form, such as "from 1 to 3"."""
    if is_condition(expected):
        return " ".join(f"{key} {labels.format_value(value)}" for key, value in expected.items())
    return labels.format_value(expected)


def format_selector(selector: Mapping[str, Any]) -> str:
    """Return the selector with literal names and values, for an error message."""
    return ", ".join(f"{name}: {format_expected(expected)}" for name, expected in selector.items())


def describe_selector(selector: Mapping[str, Any], configurations: Sequence[PlannedConfiguration]) -> str:
    """Return a label of the values that match among `configurations`: "3 players, against BRO or against GO"."""
    settings = {}
    for name, expected in selector.items():
        values = [row.setting(name) for row in configurations if matches_value(row.setting(name), expected)]
        settings[name] = labels.AnyOf(values or [format_expected(expected) if is_condition(expected) else expected])
    return labels.format_settings(settings, configurations)


def get_root_setting(key: str) -> str:
    """Return the name of the setting that contains `key`: learner.p_max for learner.p_max.0."""
    return ".".join(key.split(".")[:2])
