"""Parses and validates the arguments of `rlfa tune` before any run starts."""

import hashlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from pipeline.config.overrides import parse_override
from pipeline.config.request import Request, read_request
from pipeline.config.search_space import Dimension, build_dimension
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.errors import InputError, make_validation_error
from pipeline.schema.selectors import get_root_setting
from pipeline.schema.study_file import MAX_RUNS
from pipeline.workflows.tune.search import TuneOptions, plan_trial
from rlfa.simd import LANES


@dataclass(frozen=True)
class TuneRequest:
    """The validated arguments of `rlfa tune`."""

    request: Request  # without the settings that are searched
    options: TuneOptions
    space: dict[str, Dimension]
    learner: str
    seed_count: int  # of each trial
    command: str
    name: str  # of its report


def is_varied(configurations: Sequence[PlannedConfiguration], key: str) -> bool:
    """Return whether the configurations override `key` with different values."""
    return any(row.changes.get(key) != configurations[0].changes.get(key) for row in configurations)


def _is_integer_setting(request: Request, default: PlannedConfiguration, key: str, fraction: float) -> bool:
    """Probe the setting's validator, which covers types inside any union, tuple, dict or nested class."""

    def list_error_types(value: Any) -> set[str]:
        try:
            plan_trial(request, {key: value})
        except InputError as error:
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            return {detail["type"] for detail in cause.errors()} if isinstance(cause, ValidationError) else {"other"}
        return set()

    if list_error_types(fraction) & {"int_from_float", "int_type"}:
        return True
    # A setting that also accepts a string, as in dict[str, Any], is untyped. The type of its default value is used.
    value = default.settings.get(get_root_setting(key))
    for part in key.split(".")[2:]:
        items = enumerate(value) if isinstance(value, list) else value.items() if isinstance(value, dict) else ()
        value = next((item for name, item in items if str(name) == part), None)
    return type(value) is int and not list_error_types("text")


def read_tune_request(arguments: Sequence[str], config_dirs: Sequence[str]) -> TuneRequest:
    """Parse and validate the arguments of `rlfa tune`.

    Args:
        arguments: Overrides and `TuneOptions`. Each sweep of a learner's setting is a dimension of the search space.
        config_dirs: The user's config directories.

    Raises:
        InputError: If an argument or a boundary of the search space is invalid, or the search exceeds a size limit.
    """
    tune_arguments = [text for text in arguments if text.partition("=")[0] in TuneOptions.model_fields]
    settings = {
        text: parse_override(text) for text in arguments if text.lstrip("+").startswith("learner.") and "=" in text
    }
    searched = {text: override for text, override in settings.items() if override.is_sweep_override()}
    try:
        options = TuneOptions.model_validate(dict(text.partition("=")[::2] for text in tune_arguments))
    except ValidationError as error:
        raise make_validation_error(error) from error
    request = read_request(
        [text for text in arguments if text not in tune_arguments and text not in searched], config_dirs
    )
    if len(request.changes.get("learner", ())) != 1 or request.added_learners:
        raise InputError("name the one learner to tune, with learner=NAME")
    if not searched:
        raise InputError("name what to search, such as learner.KEY='interval(0,1)' or learner.KEY='choice(a,b)'")
    seed_count = request.options.seeds or LANES
    request = replace(request, options=request.options.model_copy(update={"seeds": seed_count}))
    configurations = plan_trial(request, {})
    if (run_count := options.trials * len(configurations) * seed_count) > MAX_RUNS:
        raise InputError(f"this search has {run_count:,} runs; the limit is {MAX_RUNS:,}")
    if len({row.settings["task._target_"] for row in configurations}) > 1:
        raise InputError("the scores of different tasks cannot be averaged; pick one with task=NAME")
    space = {
        override.key_or_group: build_dimension(override, partial(_is_integer_setting, request, configurations[0]))
        for override in searched.values()
    }
    for key, dimension in space.items():
        if is_varied(configurations, key):
            raise InputError(f"the study varies {key}, so it has no single default value; use task= instead of study=")
        for value in dimension.boundary_values:
            plan_trial(request, {key: value})
    (learner,) = request.changes["learner"]
    command = f"{request.format_command('tune')} {shlex.join([*searched, *tune_arguments])}"
    digest = hashlib.sha256(repr((request.name, sorted(searched), options)).encode()).hexdigest()[:6]
    name = f"tune-{re.sub(r'[^a-z0-9_]', '_', learner.lower())[:40]}-{digest}"
    return TuneRequest(request, options, space, learner, seed_count, command, name)
