"""A YAML scalar must not be silently coerced to a value of another type."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest
from pydantic import BaseModel, create_model

from pipeline.workflows.notebook import configure
from rlfa.settings import Settings, UnitInterval


class NestedModel(BaseModel):
    rate: float
    on: bool = False


@dataclass
class Record:
    rate: float


@pytest.mark.parametrize(
    ("annotation", "wrap"),
    [
        (int, lambda x: x),
        (UnitInterval | None, lambda x: x),
        (Literal[0, 1], lambda x: x),
        (tuple[bool, float], lambda x: [True, x]),
        (list[tuple[int, int]], lambda x: [[0, 0], [1, x]]),
        (frozenset[int], lambda x: [5, x]),
        (dict[str, list[float]], lambda x: {"a": [x]}),
        (dict[int, str], lambda x: {x: "a"}),
        (NestedModel, lambda x: {"rate": x, "on": True}),
        (Record, lambda x: {"rate": x}),
    ],
)
def test_a_boolean_is_rejected_as_a_number(annotation, wrap):
    settings_class = create_model("Own", __base__=Settings, setting=annotation)
    settings_class(setting=wrap(1))
    for boolean in (True, False, np.True_):
        with pytest.raises(ValueError, match="setting"):
            settings_class(setting=wrap(boolean))


@pytest.mark.parametrize("annotation", [bool, bool | float, object])
def test_a_boolean_is_kept_if_the_type_allows_it(annotation):
    assert create_model("Own", __base__=Settings, setting=annotation)(setting=True).setting is True


@pytest.mark.parametrize("override", ["learner.p_max=[0.5,true]", "task.games=false", "seeds=true"])
def test_a_boolean_override_error_gives_the_reason(override):
    with pytest.raises(ValueError, match="needs a number"):
        configure("learner=cmac_q", override)


@pytest.mark.parametrize(
    ("text", "share"), [("NO", None), ("no", None), ("'NO'", None), ("None", None), ("BRO", 1), ("Go", 0), ("0", 0)]
)
def test_opponent_names_are_parsed(text, share, tmp_path):
    (tmp_path / "task").mkdir()
    (tmp_path / "task/match.yaml").write_text(f"defaults: [soccer, _self_]\nopponent: {text}\n")
    assert configure("task=match", "learner=bro", config_dir=tmp_path)[0].opponent == share
    assert configure("learner=bro", f"task.opponent={text}")[0].opponent == share


@pytest.mark.parametrize("text", ["true", "yes", "1.5"])
def test_an_invalid_opponent_is_rejected(text):
    with pytest.raises(ValueError, match=r"task\.opponent"):
        configure("learner=bro", f"task.opponent={text}")
