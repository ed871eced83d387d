import json
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pipeline import load, load_policy, train
from pipeline.schema.errors import InputError
from pipeline.store import Store
from pipeline.store.archive import CHECKSUM_BYTES, load_arrays
from rlfa.interface import Result
from tests.pipeline.harness import ROOT, USER_CONFIG_DIRECTORY, list_stored_runs, to_comparable_bytes
from tests.pipeline.stored import fill_store, plan_configurations

TOY = "task=toy", "learner=slope"
FORMAT_1 = ROOT / "tests/fixtures/format_1"


@pytest.fixture(scope="module")
def configuration():
    return plan_configurations(*TOY)[0]


@settings(max_examples=30)
@given(arrays.arrays(st.sampled_from(["f4", "f8", "i8", "u8", "i2", "?", "U3"]), st.integers(0, 4)))
def test_any_column_round_trips(tmp_path_factory, configuration, column):
    output = tmp_path_factory.mktemp("output")
    Store(output).save(
        configuration, [Result(np.int64(3), {"x[0]": column}, {"a/b": column}, 0.5, {"c": column[:, None]})], {}
    )
    run = Store(output).load_runs(configuration.id)[3]
    assert Store(output).load_configuration(configuration.id).settings == configuration.settings
    np.testing.assert_array_equal(run.curve["x[0]"], column, strict=True)
    assert to_comparable_bytes(*load_arrays(run)) == to_comparable_bytes({"a/b": column}, {"c": column[:, None]})


def test_nothing_is_pickled(tmp_path, configuration):
    with pytest.raises(ValueError, match="allow_pickle"):
        Store(tmp_path).save(configuration, [Result(0, {}, {"table": np.array([{}])}, 0.5)], {})
    assert not list(tmp_path.rglob("*.*"))


def test_format_1_always_opens():
    """Never regenerate the fixture."""
    first, second = list_stored_runs(FORMAT_1)
    assert (first.seed, second.seed, first.cpu_seconds) == (0, 1, 0.25)
    assert next(Store(FORMAT_1).iterate_configurations()).settings["learner.tiles"] == 2
    assert first.libraries["python"] == "3.11.7"
    assert to_comparable_bytes(first.curve) == to_comparable_bytes(
        {"episode": np.array([1, 2]), "steps": np.array([310, 207], np.int32)}
    )
    np.testing.assert_array_equal(second.curve["steps"], [np.nan, np.inf])
    policy, extras = load_arrays(first)
    assert to_comparable_bytes(policy) == to_comparable_bytes({"weights": np.array([[0.5, -1.5]], np.float32)})
    assert extras["formula"].tolist() == ["λx"]


def test_a_file_opens_without_rlfa():
    (file,) = FORMAT_1.glob("runs/results/0123456789abcdef/*.npz")
    with np.load(file) as archive:
        document = json.loads(archive["results.json"], parse_constant=pytest.fail)
        assert document["runs"][0]["curve"]["steps"]["values"] == [310, 207]
        assert archive["0/policy/weights"].shape == (1, 2)


def test_a_newer_format_is_refused_and_kept(tmp_path):
    (tmp_path / "runs/results/abc").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "runs/results/abc/seeds-0-0-x.npz", "w") as archive:
        archive.writestr("results.json", '{"format": 99}')
    with pytest.raises(InputError, match="format 99, from a newer release"):
        Store(tmp_path).load_runs("abc")


def test_a_truncated_file_loses_only_its_own_seeds(tmp_path):
    store, (row,) = fill_store(tmp_path, *TOY, "seeds=20")
    file = store.load_runs(row.id)[0].file
    content = file.read_bytes()
    for length in range(0, len(content) - CHECKSUM_BYTES, 97):
        file.write_bytes(content[:length])
        assert sorted(Store(tmp_path).load_runs(row.id)) == list(range(10, 20))


def test_a_flipped_bit_anywhere_counts_as_damage(tmp_path):
    store, (row,) = fill_store(tmp_path, *TOY, "seeds=1")
    file = store.load_runs(row.id)[0].file
    content = file.read_bytes()
    for index in range(len(content)):
        file.write_bytes(content[:index] + bytes([content[index] ^ 1 << index % 8]) + content[index + 1 :])
        if runs := Store(tmp_path).load_runs(row.id):  # the comment's length was hit, and nothing that is read
            assert index >= len(content) - 10
            assert load_arrays(runs[0])[0]["weights"][0] == np.random.default_rng(0).random(dtype=np.float32)


def test_a_flipped_bit_in_a_policy_of_format_1_counts_as_damage(tmp_path):
    shutil.copytree(FORMAT_1 / "runs", tmp_path / "runs")
    (file,) = (tmp_path / "runs/results/0123456789abcdef").iterdir()
    content = bytearray(file.read_bytes())
    content[content.index(b"0/policy/weights.npy") + 100] ^= 4
    file.write_bytes(content)
    assert not Store(tmp_path).load_runs("0123456789abcdef")


def test_a_notebook_trains():
    frame = train(*TOY, "seed=4", "seeds=2", config_dir=USER_CONFIG_DIRECTORY)
    assert frame.to_dict("list") == {"seed": [4, 4, 4, 5, 5, 5], "step": [0, 1, 2] * 2, "score": [4, 6, 8, 5, 7, 9]}
    with pytest.raises(RuntimeError, match="seed 1 failed: the weights diverged"):
        train(*TOY, "seeds=2", "learner.fault=diverge", config_dir=USER_CONFIG_DIRECTORY)


def test_a_notebook_loads_a_study_or_all_that_is_stored(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    fill_store(tmp_path, "study=slopes")
    study = load("study=slopes", output=tmp_path, config_dir=USER_CONFIG_DIRECTORY)
    assert study[study.step == 2].groupby("learner.slope").score.mean().to_dict() == {1: 3.5, 2: 5.5, 3: 7.5}
    assert set(study.label) == {f"slope slope={slope}" for slope in (1, 2, 3)}
    all_runs = load(output=tmp_path)
    assert all_runs.groupby("code_version").run.nunique().sort_values().tolist() == [2, 12]
    assert load_policy(study.run[0], tmp_path)["weights"][0] == np.random.default_rng(0).random(dtype=np.float32)
