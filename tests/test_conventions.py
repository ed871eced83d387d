"""Conventions that every built-in task and learner follows."""

import pytest

from pipeline.config.catalog import Catalog
from rlfa.interface import Learner, Task

CATALOG = Catalog()
BASE_CLASSES = {"task": Task, "learner": Learner}


@pytest.mark.parametrize(("group", "name"), [(group, name) for group in BASE_CLASSES for name in CATALOG.files[group]])
def test_every_setting_has_a_description(group, name):
    fields = CATALOG.load_class(group, name, BASE_CLASSES[group]).model_fields
    assert [setting for setting, field in fields.items() if not field.description] == []
