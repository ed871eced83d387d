"""Data of earlier releases are loaded, replayed and retrained by this one."""

import json
import pkgutil
import re
import shutil

import numpy as np
import pytest

from pipeline import load_agent
from pipeline.report.data import load_report_data
from pipeline.schema.errors import InputError
from pipeline.schema.paths import REFERENCE_DATA_DIRECTORY
from pipeline.store import Store
from pipeline.store.migrations import MOVED_NAMES, migrate_settings
from pipeline.store.migrations.report_format_1 import migrate_exhibit
from pipeline.store.plans import get_plans_directory, load_plan, save_plan
from pipeline.store.serialization import serialize_sweep
from rlfa import train
from rlfa.scenes import Scene
from tests.pipeline import format_1
from tests.pipeline.harness import ROOT
from tests.pipeline.stored import plan_configurations
from tests.science.harness import get_last_row


@pytest.fixture(scope="module")
def old_output(tmp_path_factory):
    return format_1.unpack_output(tmp_path_factory.mktemp("old") / "output")


def test_migrated_settings_equal_the_planned_settings(old_output):
    added_defaults = {"learner.condition_on": [], "learner.legacy_encoding": False}

    def serialize_settings(configurations):
        return sorted(
            json.dumps(added_defaults | configuration.settings, sort_keys=True) for configuration in configurations
        )

    stored = list(Store(old_output).iterate_configurations())
    assert serialize_settings(stored) == serialize_settings(
        plan_configurations("study=pitch,others", config_directories=[old_output])
    )
    assert all(migrate_settings(configuration.settings) == configuration.settings for configuration in stored)


def test_format_1_runs_replay_and_reproduce_their_last_test_phase(old_output):
    for configuration in Store(old_output).iterate_configurations():
        run = configuration.runs[-1]
        trained = load_agent(run.id, old_output)
        assert (trained.task.replay(trained, 5) is None) == (configuration.task == "gymnasium")
        if "games" in run.curve:
            assert trained.task.evaluate(trained, [run.seed]) == [get_last_row(run)]


def test_the_migrated_breakdown_task_reproduces_its_stored_run(old_output, rlfa):
    (run,) = (
        configuration.runs[-1]
        for configuration in Store(old_output).iterate_configurations()
        if configuration.task == "breakdown"
    )
    trained = load_agent(run.id, old_output)
    (result,) = train(trained.task, trained.learner, [run.seed])
    np.testing.assert_equal((result.curve, result.policy), (run.curve, trained.policy))
    status, out, err = rlfa("replay", run.id, f"output={old_output}")
    assert status == 0 and out.endswith("replay.gif\n") and "another version of the code" in err


def test_a_reports_replays_become_the_scenes_that_their_runs_give(old_output):
    exhibits = json.loads((old_output / "reports/thesis/data/exhibits.json").read_bytes())
    replays = [migrate_exhibit(exhibit) for exhibit in exhibits if exhibit["kind"] == "replay"]
    assert len(replays) > 2 and all(
        migrate_exhibit(exhibit) is exhibit for exhibit in exhibits if exhibit["kind"] != "replay"
    )
    for replay in replays:
        trained = load_agent(f"{replay['configuration']}-{replay['seed']}", old_output)
        is_game = trained.task.name == "soccer"
        stored, played = Scene.from_json(replay["scene"]), trained.task.replay(trained, 899 if is_game else 900)
        if is_game:
            assert (stored.captions, stored.description) == (played.captions, played.description)
        for stored_shape, played_shape in zip(
            stored.moving, played.moving, strict=True
        ):  # an episode was stored without its start
            np.testing.assert_allclose(
                stored_shape.points, played_shape.points if is_game else played_shape.points[1:], atol=0.003
            )


@pytest.fixture(scope="module")
def output_0_2_0(tmp_path_factory):
    output = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(ROOT / "tests/fixtures/release_0_2_0/output.tar.xz", output)
    return output


def resolve_stored_names(sweep):
    """Import every built-in class and function that `sweep` names, and return the names."""
    names = set(re.findall(r'"((?:pipeline|rlfa)(?:\.\w+)+)"', json.dumps(serialize_sweep(sweep))))
    assert names and all(callable(pkgutil.resolve_name(name)) for name in names)
    assert names.isdisjoint(MOVED_NAMES)
    return names


def test_every_dotted_name_in_report_data_resolves(old_output, output_0_2_0):
    for directory in (old_output / "reports/thesis/data", output_0_2_0 / "reports/thesis-mixed/data"):
        resolve_stored_names(load_report_data(directory))
    assert "pipeline.exhibits.extras" in resolve_stored_names(load_report_data(REFERENCE_DATA_DIRECTORY))


def test_a_plan_of_format_2_loads_with_current_names_and_is_saved_as_format_3(output_0_2_0, tmp_path):
    document = json.loads((get_plans_directory(output_0_2_0) / "thesis-mixed.json").read_bytes())
    assert document["format"] == 2
    resolve_stored_names(load_plan(output_0_2_0, "thesis-mixed"))

    parts = {"exhibits": [{"make": "pipeline.report.exhibits.extras"}]}
    document["studies"][0]["presentation"] |= parts
    document["shared"][document["studies"][0]["configurations"][0]["display"]]["task"] |= parts
    (file := get_plans_directory(tmp_path) / "plan.json").parent.mkdir(parents=True)
    file.write_text(json.dumps(document))
    sweep = load_plan(tmp_path, "plan")
    assert "pipeline.exhibits.extras" in resolve_stored_names(sweep)

    save_plan(tmp_path, "plan", sweep)
    assert json.loads(file.read_bytes())["format"] == 3
    assert serialize_sweep(load_plan(tmp_path, "plan")) == serialize_sweep(sweep)
    file.write_text(json.dumps(document | {"format": 4}))
    with pytest.raises(InputError, match="newer release"):
        load_plan(tmp_path, "plan")
