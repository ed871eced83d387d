"""A command's overrides, validated against the catalog of YAML files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from hydra.core.override_parser.types import Glob
from pydantic import Field, ValidationError

from pipeline.config.catalog import Catalog
from pipeline.config.changes import apply_overrides
from pipeline.config.overrides import (
    DEFAULT_SCALE,
    EXECUTION_OPTIONS,
    GROUP_KEYS,
    Overrides,
    parse_override,
    read_overrides,
)
from pipeline.schema.errors import InputError, make_unknown_name_error, make_validation_error
from pipeline.schema.factors import PAIRING_KEYS
from pipeline.schema.study_file import MAX_RUNS, SeedCount
from rlfa.settings import Settings

OPTIONS = ("study", "scale", "scale.is_evidence", "scale.max_seeds", "seed", "seeds", *EXECUTION_OPTIONS)

NonEmptyText = Annotated[str, Field(min_length=1)]


class Scale(Settings):
    """A file in `conf/scale/`."""

    name: str = Field(description="The file name, which selects the entries under `scales` in each study.")
    is_evidence: bool = Field(description="Whether results at this scale can receive verdicts.")
    max_seeds: SeedCount | None = Field(
        default=None, description="Upper bound on the seed count of a study that sets none for this scale."
    )


class Cluster(Settings):
    """The `cluster.*` options."""

    address: NonEmptyText | None = Field(description="HOST:PORT of a running Ray cluster; null starts Ray locally.")


class Tracking(Settings):
    """The `tracking.*` options."""

    uri: NonEmptyText | None = Field(description="URI of an MLflow server; null uses a SQLite file in runs/.")


class Options(Settings):
    """The options that every command accepts. Their defaults are in `conf/config.yaml`."""

    scale: Scale = Field(description="The size preset of the experiment.")
    study: tuple[str, ...] | None = Field(description="Names of the studies to run; null selects the default studies.")
    seed: int = Field(ge=0, le=2**32 - 1 - MAX_RUNS, description="The first random seed.")
    seeds: SeedCount | None = Field(description="Number of seeds per configuration; null uses the study's number.")
    output: NonEmptyText = Field(description="The output directory, which contains runs/ and reports/.")
    workers: Annotated[int, Field(ge=1, le=100_000)] | None = Field(
        description="Number of worker processes; null starts one per CPU core."
    )
    cluster: Cluster = Field(description="The Ray cluster that executes the runs.")
    tracking: Tracking = Field(description="The MLflow store that the runs are logged to.")


@dataclass(frozen=True)
class Request(Overrides):
    """Validated overrides, with the catalog and the options that they resolve to."""

    catalog: Catalog
    options: Options
    report_name: str  # computed before glob() patterns are expanded

    @property
    def name(self) -> str:
        return self.report_name


def read_request(arguments: Sequence[str], config_dirs: Sequence[str | Path] = ()) -> Request:
    """Parse and validate a command's arguments, as far as is possible without importing a task or a learner.

    Args:
        arguments: Overrides such as `task.team_size=1,3`.
        config_dirs: The user's config directories.

    Raises:
        InputError: If an override is malformed, or has an unknown key, an unknown name or an invalid option value.
    """
    overrides, catalog = read_overrides(arguments, config_dirs), Catalog(config_dirs)
    option_values = dict(overrides.option_values)
    for key, value in option_values.items():
        if key not in OPTIONS and key.partition(".")[0] not in PAIRING_KEYS:
            raise _make_unknown_key_error(key, catalog)
        if value == "":
            raise InputError(f"{key}= needs a value: write {key}=VALUE, with no spaces")
    expanded = replace(
        overrides,
        pairing_overrides=[
            (key, _expand_globs(catalog, key, values) if key in GROUP_KEYS else values)
            for key, values in overrides.pairing_overrides
        ],
        added_learners=_expand_globs(catalog, "learner", overrides.added_learners),
    )
    if option_values.get("study"):
        option_values["study"] = _expand_globs(catalog, "study", option_values["study"])
    for key, names in (*expanded.pairing_overrides, ("learner", expanded.added_learners)):
        for name in names if key in PAIRING_KEYS else ():
            catalog.require(key, name)
    scale = catalog.require("scale", option_values.pop("scale", DEFAULT_SCALE))
    defaults = catalog.option_defaults | {"scale": catalog.load("scale", scale) | {"name": scale}}
    try:
        options = Options.model_validate(apply_overrides(defaults, option_values))
    except ValidationError as error:
        raise make_validation_error(error) from error
    return Request(**vars(expanded), catalog=catalog, options=options, report_name=overrides.name)


def _expand_globs(catalog: Catalog, group: str, names: list[str]) -> list[str]:
    expanded: list[str] = []
    for name in names:
        pattern = parse_override(f"{group}={name}").value() if re.match(r"\s*glob\s*\(", name) else None
        matches = pattern.filter(sorted(catalog.files[group])) if isinstance(pattern, Glob) else [name]
        if not matches:
            raise InputError(f"{group}={name} matches none of {', '.join(sorted(catalog.files[group]))}")
        expanded += matches
    return list(dict.fromkeys(expanded))


def _make_unknown_key_error(key: str, catalog: Catalog) -> InputError:
    for group, files in catalog.files.items():
        if key in files:
            return InputError(f"unknown key {key!r}; did you mean {group}={key}?")
    for group in PAIRING_KEYS:
        if any(f"\n{key}:" in path.read_text(errors="replace") for path in catalog.files[group].values()):
            return InputError(f"unknown key {key!r}; did you mean {group}.{key}?")
    return make_unknown_name_error("key", key, [*PAIRING_KEYS, *OPTIONS])
