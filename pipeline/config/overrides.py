"""Parses command-line overrides with Hydra's grammar, without reading any YAML file."""

import hashlib
import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from hydra._internal.grammar import grammar_functions
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, Glob, Override, RangeSweep, Transformer
from hydra.errors import HydraException

from pipeline.config.changes import REMOVED, OverrideList, apply_overrides, chain_overrides, summarize_overrides
from pipeline.config.limits import check_expression_limits, check_key_depth
from pipeline.schema.errors import InputError
from pipeline.schema.paths import resolve_directory

DEFAULT_SCALE = "thesis"
MAX_CONFIGURATIONS = 5_000
MAX_NAME_LENGTH = 60
VERBATIM_OPTIONS = ("output", "cluster.address", "tracking.uri")  # paths and URIs, which bypass Hydra's grammar
# Where and how a sweep runs. These affect no result, so reports and stored commands omit them.
EXECUTION_OPTIONS = (*VERBATIM_OPTIONS, "workers")
GROUP_KEYS = ("study", "task", "learner")  # their values are names of YAML files

UNSUPPORTED_HYDRA_KEYS = {
    "hydra/launcher": "rlfa launches its runs on Ray, and resumes them; use workers=N or cluster.address=HOST:PORT",
    "hydra/sweeper": "rlfa expands sweeps itself; write KEY=A,B for a grid, or use `rlfa tune` for a search by Optuna",
    "hydra.searchpath": "add your own config directory with --config-dir DIR",
    "hydra": "rlfa has no Hydra job or run directory; use output=DIR for results, and --config-dir DIR for your files",
}


@dataclass(frozen=True)
class Overrides:
    """A command's parsed arguments, grouped by what they affect."""

    option_values: dict[str, Any]  # the values of options, which apply to the entire sweep
    pairing_overrides: OverrideList  # of task, learner and their settings
    added_learners: list[str]  # +learner=NAME
    arguments: list[str]  # the arguments that affect results, verbatim
    config_directories: list[str]  # --config-dir, verbatim

    @cached_property
    def changes(self) -> dict[str, list[Any]]:
        """The values of each key of `pairing_overrides`: {"learner": ["cmac_q"], "task.team_size": [1, 3]}."""
        return summarize_overrides(self.pairing_overrides)

    @property
    def config_dir_arguments(self) -> list[str]:
        """The `--config-dir` arguments."""
        return [argument for directory in self.config_directories for argument in ("--config-dir", directory)]

    def format_command(self, subcommand: str) -> str:
        """Return the shell command `rlfa SUBCOMMAND` with the arguments that affect results."""
        return shlex.join(["rlfa", subcommand, *self.arguments, *self.config_dir_arguments])

    @property
    def output(self) -> Path:
        """The absolute output directory, with interpolations resolved."""
        return resolve_directory(
            apply_overrides({}, {"output": self.option_values.get("output") or "."}).get("output", ".")
        )

    @property
    def name(self) -> str:
        """The report's name: `thesis`, `quick-maze`, or with overrides a name such as `thesis-maze-seeds_30-4f2a1c`."""
        extras = {
            key: [self.option_values[key]] for key in self.option_values.keys() - {"scale", "study", *EXECUTION_OPTIONS}
        }
        extras |= self.changes | ({"with": self.added_learners} if self.added_learners else {})
        if self.config_directories and "study" not in self.option_values and "learner" not in extras:
            # The studies in these directories are added to the default run.
            extras["from"] = sorted(resolve_directory(directory).name for directory in self.config_directories)
        parts = [self.option_values.get("scale") or DEFAULT_SCALE, *sorted(self.option_values.get("study") or ())]
        if not extras and re.fullmatch(r"[a-z0-9_]*", "".join(map(str, parts))) and len(str(parts)) < MAX_NAME_LENGTH:
            return "-".join(map(str, parts))
        digest = hashlib.sha256(json.dumps(_sort_keys([parts, extras])).encode()).hexdigest()[:6]
        parts += [f"{key.rpartition('.')[2]} {values}" for key, values in sorted(extras.items())]
        slug = "-".join(re.sub(r"[^a-z0-9.]+", "_", str(part).lower()).strip("_.") for part in parts)
        return f"{slug[:MAX_NAME_LENGTH]}-{digest}"


def _sort_keys(value: Any) -> Any:
    """Sort as `json.dumps(sort_keys=True)` does, which cannot compare a numeric key with a string."""
    if isinstance(value, dict):
        return {
            key: _sort_keys(value[key])
            for key in sorted(value, key=lambda key: (isinstance(key, str), key is None, key))
        }
    return list(map(_sort_keys, value)) if isinstance(value, list) else value


def read_overrides(arguments: Sequence[str], config_dirs: Sequence[str | Path] = ()) -> Overrides:
    """Parse a command's arguments. `read_request` also checks the names in them.

    Args:
        arguments: Overrides such as `task.team_size=1,3`.
        config_dirs: The user's config directories.

    Raises:
        InputError: If an override is malformed or unsupported.
    """
    pairing_overrides: OverrideList = []
    option_values: dict[str, Any] = {}
    added_learners: list[str] = []
    result_arguments: list[str] = []
    for text in arguments:
        text = re.sub(r"^\+*experiment=", "study=", text)  # Hydra's conventional name for a study
        key, equals, value = text.lstrip("+~").partition("=")
        for prefix, remedy in UNSUPPORTED_HYDRA_KEYS.items():
            if re.match(rf"{prefix}\b", key):
                raise InputError(f"{key} has no effect here: {remedy}")
        if key in VERBATIM_OPTIONS and not value.startswith(("'", '"')):
            _check_override_limits(text)
            # Hydra's grammar rejects many paths and URIs, and its error would print a password.
            option_values[key] = None if value == "null" or text.startswith("~") else value
            continue
        if not equals and not text.startswith("~"):
            option_values[key] = ""  # `read_request` reports an unknown key before a missing value
            continue
        override = parse_override(text)
        # A pattern stays verbatim, so the report keeps its name when a file is added. `read_request` expands it.
        values = [value] if key in GROUP_KEYS and isinstance(override.value(), Glob) else expand_override(override)
        result_arguments += [] if key in EXECUTION_OPTIONS else [text]
        if key in GROUP_KEYS:
            names = list(dict.fromkeys(map(str, values[0] if isinstance(values[0], list) else values)))
            if not names:
                raise InputError(f"{text} names no {key}; write {key}=NAME")
            if key == "study":
                option_values[key] = names
            elif key == "learner" and override.is_add():
                added_learners += names
            else:
                pairing_overrides.append((key, names))
        elif key.startswith(("task.", "learner.")):
            pairing_overrides.append((key, values))
        elif override.is_sweep_override():
            remedy = "; seed=FIRST seeds=COUNT runs several" if key.startswith("seed") else ""
            raise InputError(f"{key} takes one value{remedy}")
        else:
            option_values[key] = None if override.is_delete() else values[0]
    return Overrides(
        option_values, chain_overrides(pairing_overrides), added_learners, result_arguments, list(map(str, config_dirs))
    )


def parse_override(text: str) -> Override:
    """Parse one `KEY=VALUE` argument, with deterministic `shuffle` and `sort`.

    Raises:
        InputError: If `text` is malformed or exceeds a size limit.
    """
    _check_override_limits(text)
    parser = OverridesParser.create()
    parser.functions.functions |= {"shuffle": _skip_shuffle, "sort": _sort_values}
    try:
        return parser.parse_overrides([text])[0]
    except (HydraException, ValueError) as error:
        reason = str(error).removeprefix(f"Error parsing override '{text}'\n").partition("\n")[0]
        raise InputError(f"cannot read the override {text!r}: {reason}") from error


def _check_override_limits(text: str) -> None:
    key = text.partition("=")[0]
    try:
        check_key_depth(key)
        check_expression_limits(text)
    except InputError as error:  # the value may hold a password
        raise InputError(f"cannot read the override of {key[:40]}: {error}") from error


def _skip_shuffle(*args: Any, **kwargs: Any) -> ChoiceSweep | RangeSweep:
    """Hydra's `shuffle` is unseeded. The order of a sweep changes no result, so the written order is kept."""
    sweep = grammar_functions.shuffle(*args, **kwargs)
    if isinstance(sweep, list):
        raise ValueError("a shuffled list would be a different value on each run; write the list in a fixed order")
    return replace(sweep, shuffle=False)


def _sort_values(*args: Any, **kwargs: Any) -> Any:
    """Hydra's `sort` shifts the values of a range whose step does not divide its length."""
    match args or (kwargs.get("sweep"),):
        case (RangeSweep() as sweep,):
            values: list[Any] = list(islice(sweep.range(), MAX_CONFIGURATIONS + 1))
            return ChoiceSweep(sweep.tags, sorted(values, reverse=kwargs.get("reverse", False)))
    return grammar_functions.sort(*args, **kwargs)


def expand_override(override: Override) -> list[Any]:
    """Return the values of a discrete sweep, the single value of a plain override, or `[REMOVED]` for `~KEY`.

    Raises:
        InputError: If the sweep is an interval or a glob, is empty, or exceeds `MAX_CONFIGURATIONS` values.
    """
    if override.is_delete():
        return [REMOVED]
    if not override.is_sweep_override():
        return [override.value()]
    if not override.is_discrete_sweep():
        remedy = "sweep with commas, choice() or range(); only a learner's settings take intervals, in `rlfa tune`"
        raise InputError(f"{override.input_line}: {remedy}")
    if isinstance(override.value(), Glob):
        raise InputError(
            f"{override.input_line}: glob() matches file names, so only study=, task= and learner= take it"
        )
    try:
        values = list(islice(override.sweep_iterator(Transformer.identity), MAX_CONFIGURATIONS + 1))
    except (HydraException, ValueError, ArithmeticError) as error:
        raise InputError(f"{override.input_line}: range() needs finite numbers and a step other than 0") from error
    if not 0 < len(values) <= MAX_CONFIGURATIONS:
        raise InputError(f"{override.input_line}: a sweep needs between 1 and {MAX_CONFIGURATIONS:,} values")
    if override.is_range_sweep():
        return values
    return parse_override(f"values=[{','.join(override.sweep_string_iterator())}]").value()  # type: ignore[return-value]
