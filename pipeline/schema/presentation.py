"""The models of a `_display_` block, and of the tables and figures that a study names."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from pipeline.schema import labels
from pipeline.schema.errors import make_unknown_name_error

FileName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$")]


class Part(BaseModel):
    """A table, figure, listing or exhibit. Extra keys are its function's arguments. A string is short for `make`."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)

    make: str = Field(description="The function that creates it: a general function's name, or MODULE.FUNCTION.")
    name: FileName | None = Field(default=None, description="The suffix of its file stem, which is STUDY-NAME.")
    file: FileName | None = Field(default=None, description="Its complete file stem, instead of STUDY-NAME.")
    title: str | None = Field(default=None, description="Its heading in the report.")
    caption: str | None = Field(default=None, description="Its caption in the report.")
    where: dict[str, JsonValue] = Field(
        default={}, description="A selector of the configurations that the function receives."
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return {"make": value} if isinstance(value, str) else value

    @property
    def setting_names(self) -> list[str]:
        """The settings that `where` or an argument refers to."""
        arguments = (self.model_extra or {}).values()
        values = [item for value in arguments for item in (value if isinstance(value, list) else [value])]
        return [*self.where, *(value for value in values if str(value).startswith(("task.", "learner.")))]


class Parts(BaseModel):
    """The report content that a study, a task or a learner declares."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    tables: list[Part] = Field(default=[], description="The tables to add to the report.")
    figures: list[Part] = Field(default=[], description="The figures to add to the report.")
    listings: list[Part] = Field(default=[], description="The text listings to add to the report.")
    exhibits: list[Part] = Field(
        default=[], description="Data to compute from stored policies and save with the report, for the other parts."
    )


def _require_text(value: Any) -> Any:
    if value is None or isinstance(value, bool | dict):
        raise ValueError('put it in quotes: YAML does not read #, { }, NO or "yes" as text')
    return value


def _convert_to_hex(colour: str) -> str:
    from PIL.ImageColor import getrgb

    return "#{:02X}{:02X}{:02X}".format(*getrgb(colour))


DisplayText = Annotated[str, BeforeValidator(_require_text)]


class SettingDisplay(BaseModel):
    """How the report formats one setting. A string is short for `text`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: DisplayText = Field(default="", description="The setting's display name, as on an axis.")
    text: DisplayText = Field(
        default="", description="A template for a value: {} is the value, {0} its first item and {count} its length."
    )
    values: dict[Annotated[str, BeforeValidator(labels.format_value)], DisplayText] = Field(
        default={}, description="The display text of specific values, which replaces the template."
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"text": value}


class Display(Parts):
    """The `_display_` block of a task or a learner."""

    name: DisplayText = Field(default="", description="The display name; the default is the file name.")
    remark: DisplayText = Field(default="", description="A note that follows a learner's name wherever it is shown.")
    colour: Annotated[DisplayText, AfterValidator(_convert_to_hex)] = Field(
        default="", description="A learner's colour in figures, as a CSS colour name or a hexadecimal code."
    )
    marker: Literal["o", "s", "^", "v", "<", ">", "D", "d", "P", "X", "*", "h", "p"] = Field(
        default="o", description="A learner's Matplotlib marker in figures."
    )
    settings: dict[str, SettingDisplay] = Field(default={}, description="How each setting is formatted.")

    @model_validator(mode="after")
    def _reject_extra_keys(self) -> Self:
        for key in self.model_extra or {}:
            raise make_unknown_name_error("key", key, type(self).model_fields)
        return self
