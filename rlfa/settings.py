"""The base class and field types of settings. Classes define types and ranges; the YAML in `conf/` gives the values."""

import json
from collections.abc import Callable, Mapping, Sequence, Set
from numbers import Number
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidatorFunctionWrapHandler, field_validator
from pydantic_core import to_jsonable_python

UnitInterval = Annotated[float, Field(ge=0, le=1)]
PositiveFloat = Annotated[float, Field(gt=0, le=1e30)]
NonNegativeFloat = Annotated[float, Field(ge=0, le=1e30)]
PositiveCount = Annotated[int, Field(ge=1, le=1_000_000)]

BOOLEAN_TYPES = (bool, np.bool_)
LITERAL_KEY_PREFIX = "literal@"  # JSON keys are strings, so the integer key 0 is stored as "literal@0"


class Settings(BaseModel):
    """An immutable model, validated on construction: kernels do no bounds checks, so they rely on valid settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def dump_json_values(self) -> dict[str, Any]:
        """Return the settings as JSON values from which validation restores them, with the types of dict keys."""
        values = self.model_dump(mode="json")
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if (
                name in values
                and type(value) in (dict, list, tuple)
                and (tagged := _map_keys(_tag_key, value)) != value
                # Validation restores the keys of a `dict[int, X]` without tags.
                and TypeAdapter(field.rebuild_annotation()).validate_python(values[name]) != value
            ):
                values[name] = to_jsonable_python(tagged)
        return values

    @field_validator("*", mode="wrap")
    @classmethod
    def _reject_boolean_as_number(cls, raw_value: object, validate: ValidatorFunctionWrapHandler) -> object:
        validated = validate(raw_value := _map_keys(_untag_key, raw_value))
        if _was_boolean_coerced(raw_value, validated):
            raise ValueError("it needs a number, not true or false (which is how YAML reads yes, no, on and off)")
        return validated


def _map_keys(convert: Callable[[Any], Any], value: Any) -> Any:
    """Apply `convert` to the keys of all nested dicts."""
    if type(value) is dict:
        return {convert(key): _map_keys(convert, item) for key, item in value.items()}
    return type(value)(_map_keys(convert, item) for item in value) if type(value) in (list, tuple) else value


def _tag_key(key: object) -> object:
    return LITERAL_KEY_PREFIX + json.dumps(key) if key is None or type(key) in (bool, int, float) else key


def _untag_key(key: object) -> object:
    is_tagged = isinstance(key, str) and key.startswith(LITERAL_KEY_PREFIX)
    return json.loads(str(key).removeprefix(LITERAL_KEY_PREFIX)) if is_tagged else key


def _was_boolean_coerced(raw_value: object, validated: object) -> bool:
    """Return whether validation converted a boolean anywhere in `raw_value` to a number in `validated`."""
    if isinstance(raw_value, BOOLEAN_TYPES):
        return isinstance(validated, Number) and not isinstance(validated, BOOLEAN_TYPES)
    if isinstance(raw_value, Mapping):
        validated_items = validated if isinstance(validated, Mapping) else getattr(validated, "__dict__", {})
        return any(
            _was_boolean_coerced(raw_value[key], validated_items[key]) for key in raw_value if key in validated_items
        ) or (_was_boolean_coerced(set(raw_value), set(validated_items)))
    if isinstance(raw_value, list | tuple | Set) and isinstance(validated, Set):
        return any(
            _was_boolean_coerced(raw_item, validated_item)
            for raw_item in raw_value
            for validated_item in validated
            if raw_item == validated_item
        )
    if isinstance(raw_value, list | tuple) and isinstance(validated, Sequence):
        return any(map(_was_boolean_coerced, raw_value, validated, strict=False))
    return False
