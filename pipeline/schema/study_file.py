"""The model of a study's YAML file. docs/own-studies.md describes the format."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from pipeline.schema.errors import make_unknown_name_error
from pipeline.schema.factors import PAIRING_KEYS
from pipeline.schema.presentation import Part, Parts
from pipeline.schema.selectors import Selector

MAX_RUNS = 100_000
SeedCount = Annotated[int, Field(ge=1, le=MAX_RUNS)]


class Block(BaseModel):
    """The keys that a study, a row and a scale share. Extra keys set `task`, `learner` or their settings."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    seeds: SeedCount | None = Field(default=None, description="Number of seeds per configuration.")
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        default={}, description="The values of each swept key. The grid is their Cartesian product."
    )

    @model_validator(mode="after")
    def _check_keys(self) -> Block:
        fixed = self.model_extra or {}
        for key in (*fixed, *self.sweep):
            if key.partition(".")[0] not in PAIRING_KEYS:
                raise make_unknown_name_error(
                    "key", key, [*type(self).model_fields, *PAIRING_KEYS, "task.SETTING", "learner.SETTING"]
                )
            if key in fixed and key in self.sweep:
                raise ValueError(f"{key} is both set and swept; remove one of the two")
            if key in PAIRING_KEYS and isinstance(fixed.get(key), dict):
                raise ValueError(f"{key} takes a name; write a setting as {key}.SETTING: VALUE")
            if key in PAIRING_KEYS and fixed.get(key) == []:
                raise ValueError(f"{key} is an empty list; name at least one")
        return self

    @property
    def overrides(self) -> dict[str, list[Any]]:
        """The values of each key that is set or swept. A list of tasks or of learners is a sweep."""
        return {
            key: value if key in PAIRING_KEYS and isinstance(value, list) else [value]
            for key, value in (self.model_extra or {}).items()
        } | self.sweep


class RowBlock(Block):
    """An entry of a study's `rows`."""

    label: str | None = Field(default=None, description="The row's name in the report; null uses the learner's name.")
    baseline: bool = Field(default=False, description="Whether the other rows are compared with this one.")
    scales: dict[str, Block] = Field(default={}, description="The row's overrides at each scale.")


class MoreSeeds(Block):
    """An entry of `more_seeds`. Its other keys are a selector, which is matched after all overrides."""

    seeds: SeedCount = Field(description="Minimum number of seeds of the matching configurations.")

    @property
    def selector(self) -> Selector:
        return (self.model_extra or {}) | self.sweep


class ScaleBlock(Block):
    """A study's overrides at one scale."""

    more_seeds: list[MoreSeeds] = Field(default=[], description="Larger seed counts for selected configurations.")


class StudyFile(Block, Parts):
    """A file in `study/`."""

    title: str | None = Field(default=None, description="The heading in the report; null uses the file name.")
    description: str = Field(default="", description="The text below the heading.")
    order: float = Field(default=100, description="The sort key of the study in the report, in ascending order.")
    by_default: bool | list[str] = Field(
        default=True, description="Whether `rlfa reproduce` runs it without study=, or the scales at which it does."
    )
    factors: list[str] = Field(
        default=[], description="The independent variables: the settings that name configurations, panels and lines."
    )
    tables: list[Part] = Field(default=[Part(make="effects"), Part(make="results")], description="The study's tables.")
    figures: list[Part] = Field(
        default=[Part(make="curves"), Part(make="sweeps"), Part(make="effects")], description="The study's figures."
    )
    replay: dict[str, JsonValue] = Field(
        default={}, description="A selector of the configurations to prefer for the report's replays."
    )
    rows: list[RowBlock] = Field(default=[RowBlock()], min_length=1, description="The variants of the study.")
    scales: dict[str, ScaleBlock] = Field(default={}, description="The study's overrides at each scale.")
