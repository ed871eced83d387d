"""The source hash changes with the code that can affect a result, and with nothing else."""

import itertools
import sys
from importlib.util import spec_from_file_location
from types import SimpleNamespace

import pytest

import rlfa
from pipeline.config.catalog import Catalog
from pipeline.workflows.notebook import configure
from rlfa.hashing.source import find_source_files, hash_source, read_package_exports
from rlfa.training.code_dependencies import list_code_modules

TRAINING_PACKAGES = ("rlfa.training", "rlfa.tasks", "rlfa.runtime")


@pytest.fixture
def find_files(tmp_path, monkeypatch):
    """A function that writes the module `mine` and `other_files` to a new directory, and returns the source files."""
    counter = itertools.count()
    search_path = sys.path

    def write_and_find(code, other_files=()):
        directory = tmp_path / str(next(counter))
        for name, text in {"mine.py": code, **dict(other_files)}.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(text.encode())
        monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(__file__=str(directory / "mine.py")))
        monkeypatch.setattr(sys, "path", [str(directory), str(directory / "elsewhere"), *search_path])
        return find_source_files(["mine"])

    return write_and_find


@pytest.fixture
def hash_code(find_files):
    return lambda *arguments: hash_source(find_files(*arguments))


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n    return x + 1  # why\n",
        '"""About."""\ndef f(x):\n    """Adds."""\n    return x + 1\n',
        "\ufeffdef f(\r\n  x,\r\n):\r\n\r\n  return (x+1)\r\n",
    ],
)
def test_comments_formatting_and_paths_are_not_hashed(hash_code, code):
    assert hash_code(code) == hash_code("def f(x):\n    return x + 1\n")


def test_different_code_has_different_hashes(hash_code):
    values = ["1", "1.0", "True", "'1'", "None", "...", "()", "[]", "a - b", "b - a", "a + b", "a[1:]", "a[:1]"]
    nestings = ["f()(1)", "f(1)()", "f(g(), 1)", "f(g(1))", "[[a], b]", "[[a, b]]", "a - b - c", "a - (b - c)"]
    assert len({hash_code(f"x = {code}") for code in values + nestings}) == len(values + nestings)


@pytest.mark.parametrize(
    ("code", "edited_file", "is_hashed"),
    [
        ("import other", "other.py", True),
        ("def f():\n    from other import x", "other.py", True),
        ("from pack import relay", "pack/part.py", True),
        ("import pack.part", "pack/__init__.py", True),
        ("import pack.part", "other.py", False),
        ("import far", "elsewhere/far.py", True),
        ("import loose.inner.part", "loose/inner/part.py", True),
        ("try:\n    from .other import x\nexcept ImportError:\n    from other import x", "other.py", True),
        ("importlib.import_module('other')", "other.py", True),
        ("gymnasium.register('Mine-v0', 'pack.part:Env')", "pack/part.py", True),
        ("x = 'other'", "other.py", False),
    ],
)
def test_imported_code_is_hashed(hash_code, code, edited_file, is_hashed):
    files = dict.fromkeys(("other.py", "pack/__init__.py", "pack/part.py"), "x = 1")
    files |= dict.fromkeys(("elsewhere/far.py", "loose/inner/part.py"), "x = 1")
    files["pack/relay.py"] = "from .part import x"
    assert (hash_code(code, files) != hash_code(code, files | {edited_file: "x = 2"})) == is_hashed


def test_an_editable_install_is_hashed_and_a_library_is_not(hash_code, tmp_path, monkeypatch):
    def hash_with_install(directory, value):
        (file := tmp_path / directory / str(value) / "tool.py").parent.mkdir(parents=True)
        file.write_text(f"x = {value}")
        finder = SimpleNamespace(
            find_spec=lambda name, *_: spec_from_file_location(name, file) if name == "tool" else None
        )
        monkeypatch.setattr(sys, "meta_path", [finder, *sys.meta_path])
        return hash_code("import tool")

    assert hash_with_install("checkout", 1) != hash_with_install("checkout", 2)
    assert hash_with_install("site-packages", 1) == hash_with_install("site-packages", 2)


@pytest.mark.parametrize(
    ("template", "is_hashed"),
    [
        ("class A:\n    seconds_per_action = {}", False),
        ("class A:\n    def estimated_seconds(self):\n        return {}", False),
        ("seconds_per_action = {}", True),
        ("class A:\n    def step(self):\n        usual_length = {}", True),
        ("x = Field(description='{}')", False),
        ("x = Field(default={}, description='')", True),
        ("x = make_map(description='{}')", True),
    ],
)
def test_runtime_estimates_and_setting_descriptions_are_not_hashed(hash_code, template, is_hashed):
    assert (hash_code(template.format(1)) != hash_code(template.format(2))) == is_hashed


def test_each_export_resolves_to_its_defining_module():
    exports = read_package_exports()
    assert sorted(exports) == sorted(rlfa.__all__)
    assert all(getattr(rlfa, name) is getattr(sys.modules[module], name) for name, module in exports.items())


def test_importing_an_export_depends_only_on_its_defining_module(find_files):
    modules = find_files("from rlfa import Learner, kernel").keys()
    assert modules == {"mine", *find_source_files(["rlfa.interface", "rlfa.simd.kernel"])}
    assert not any(module.startswith(TRAINING_PACKAGES) for module in modules)


@pytest.mark.parametrize(
    ("code", "expected_module"),
    [
        ("import rlfa", "rlfa.tasks.episodic.simple"),
        ("from rlfa import *", "rlfa.tasks.episodic.simple"),
        ("from rlfa import SimpleTask as Base", "rlfa.tasks.episodic.simple"),
        ("from rlfa import settings", "rlfa.settings"),
        ("from rlfa import train", "rlfa.training.code_dependencies"),  # selects the generators that are seeded
        ("from pipeline.environments import soccer_env", "rlfa.tasks.soccer.rules"),
    ],
)
def test_project_code_that_can_affect_a_result_is_hashed(find_files, code, expected_module):
    assert expected_module in find_files(code)


def test_a_run_depends_on_its_own_code_and_not_on_other_learners():
    modules = set(find_source_files(list_code_modules(*configure("learner=cmac_q"))))
    assert {"rlfa.learners.traces.sparse", "rlfa.tasks.soccer.rules", "rlfa.simd.vectors.lanes"} <= modules
    assert not modules & {
        "rlfa.learners.pipe",
        "rlfa.learners.model_based.world_model",
        "rlfa.tasks.mountain_car.dynamics",
    }
    assert all(module.startswith("rlfa") and not module.endswith(("measures", "scene")) for module in modules)


def test_a_built_in_learner_depends_on_no_other_learner_and_no_training_code():
    catalog = Catalog()
    targets = [catalog.load("learner", name)["_target_"] for name in catalog.files["learner"]]
    # Scripted teams are part of their task.
    learner_modules = {target.rpartition(".")[0] for target in targets if target.startswith("rlfa.learners.")}
    assert len(learner_modules) > 1
    for learner_module in learner_modules:
        dependencies = find_source_files([learner_module]).keys()
        assert dependencies & learner_modules == {learner_module}
        assert [module for module in dependencies if module.startswith(TRAINING_PACKAGES)] == [], learner_module
