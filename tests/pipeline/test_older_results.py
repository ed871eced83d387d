"""Reports, frames and maintenance of stored runs that the current code and YAML files would not produce."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from pipeline import load, load_policy
from pipeline.schema.errors import InputError
from pipeline.schema.results import Run, attach_results
from pipeline.store import Store
from pipeline.store.plans import save_plan
from pipeline.store.versions import VersionIndex
from rlfa.training import train
from tests.pipeline.format_1 import unpack_output
from tests.pipeline.harness import ROOT, TOY, USER_CONFIG_DIRECTORY, list_stored_runs
from tests.pipeline.stored import fill_store, plan_configurations, plan_from_overrides

SLOPES = "--config-dir", USER_CONFIG_DIRECTORY, "study=slopes"


def store_older_results(output, *overrides, version="old", settings=dict):
    """Store a sweep's results under another code version. `settings` transforms the stored settings."""
    for row in plan_configurations(*overrides):
        configuration_id = f"{hash((row.id, version)) % 16**16:016x}"
        older = replace(row, id=configuration_id, code_version=version, settings=settings(row.settings))
        Store(output).save(older, list(train(*row.pairing, row.seeds)), {})


def load_seeds_by_slope(output, *overrides):
    frame = load("study=slopes", *overrides, output=output, config_dir=USER_CONFIG_DIRECTORY)
    return {key: sorted(set(seeds)) for key, seeds in frame.groupby(["learner.slope", "code_version"]).seed}


def test_older_runs_are_a_fallback_and_versions_are_never_mixed(tmp_path):
    store_older_results(tmp_path, "study=slopes")
    store_older_results(tmp_path, "study=slopes", "seeds=2", version="newer but fewer")
    _, (row,) = fill_store(tmp_path, "study=slopes", "learner.slope=2", "seeds=3")
    with pytest.warns(UserWarning, match="older code|missing") as caught_warnings:
        seeds_by_slope = load_seeds_by_slope(tmp_path)
    assert seeds_by_slope == {(1, "old"): [0, 1, 2, 3], (2, row.code_version): [0, 1, 2], (3, "old"): [0, 1, 2, 3]}
    assert "2 of 3 configurations have runs of older code" in str(caught_warnings[0].message)
    assert "1 of 12 runs are missing or failed: slopes: slope slope=2 (seeds 3)" in str(caught_warnings[1].message)


def test_older_runs_do_not_match_an_override_of_a_setting_they_lack(tmp_path):
    store_older_results(
        tmp_path, "study=slopes", settings=lambda current: {k: v for k, v in current.items() if k != "learner.note"}
    )
    with pytest.warns(UserWarning, match="older code"):
        assert len(load_seeds_by_slope(tmp_path)) == 3
    for other in ("learner.note=new", "task.steps=4", "seed=4"):
        with pytest.raises(InputError, match="no results for these settings"):
            load_seeds_by_slope(tmp_path, other)


def test_runs_with_another_warm_start_are_not_an_older_version(tmp_path):
    overrides = "learner=q_lin", "task.team_size=11", "task.games=25", "task.test_every=1", "seeds=1"
    (plain,), (pretrained,) = (plan_configurations(*overrides, f"task={task}") for task in ("soccer", "breakdown"))
    for stored, requested in ((plain, pretrained), (pretrained, plain)):
        versions = VersionIndex(lambda stored=stored: [attach_results(stored, id="old", runs=[Run("old", 0, {}, 1.0)])])
        assert len(versions.attach_best_version(attach_results(stored)).runs) == 1
        assert len(versions.attach_best_version(attach_results(requested)).runs) == 0


def test_a_renamed_setting_does_not_make_another_learners_runs_an_older_version():
    (planned,) = plan_configurations("task=toy", "learner=slope", config_directories=[USER_CONFIG_DIRECTORY])
    settings = {key.replace("learner.slope", "learner.gain"): value for key, value in planned.settings.items()}
    for learner, expected_count in (("slope", 1), ("steeper", 0)):
        stored = attach_results(planned, id="old", learner=learner, settings=settings, runs=[Run("old", 0, {}, 1.0)])
        versions = VersionIndex(lambda stored=stored: [stored])
        assert len(versions.attach_best_version(attach_results(planned)).runs) == expected_count


def test_report_uses_older_runs_that_reproduce_would_rerun(rlfa, tmp_path):
    store_older_results(tmp_path, "study=slopes")
    status, out, err = rlfa("report", *SLOPES)
    assert (status, out) == (0, f"{tmp_path}/reports/thesis-slopes/index.html\n")
    assert "3 of 3 configurations have runs of older code" in err
    assert rlfa("status", *SLOPES)[1].splitlines()[-1].split()[:4] == ["all", "0", "0", "12"]


def test_a_complete_report_is_not_replaced_by_a_partial_one(rlfa, own, tmp_path):
    study = "task: toy\nlearner: slope\nseeds: 2\nsweep: {learner.slope: [1, %d]}"
    arguments, page = (
        ("--config-dir", USER_CONFIG_DIRECTORY, "--config-dir", own({"study/mine.yaml": study % 2})),
        "reports/thesis-mine/index.html",
    )
    fill_store(tmp_path, "study=mine", config_directories=arguments[1::2])
    assert rlfa("report", *arguments, "study=mine")[0] == 0
    complete_page = (tmp_path / page).read_bytes()

    status, _, err = rlfa("report", "study=tiling_size")
    assert (status, "no results for these settings" in err) == (2, True)
    own({"study/mine.yaml": study % 3})
    assert rlfa("report", *arguments, "study=mine")[:2] == (1, f"{tmp_path}/reports/thesis-mine-partial/index.html\n")
    assert (tmp_path / page).read_bytes() == complete_page

    own({"study/mine.yaml": study % 2})
    shutil.rmtree(tmp_path / "runs")  # as in a fresh clone
    (tmp_path / page).unlink()
    assert rlfa("report", *arguments, "study=mine")[:2] == (0, f"{tmp_path / page}\n")
    assert (tmp_path / page).read_bytes() == complete_page


def test_report_and_load_need_only_the_output_directory(rlfa, tmp_path):
    fill_store(tmp_path, "study=slopes")
    save_plan(tmp_path, "thesis-slopes", plan_from_overrides("study=slopes"))
    status, out, err = rlfa("report", "study=slopes")
    assert (status, "unknown study 'slopes'" in err) == (0, True)
    assert "Three slopes" in (tmp_path / out.strip()).read_text()
    with pytest.warns(UserWarning, match="as it was last run"):
        assert load("study=slopes", output=tmp_path).run.nunique() == 12
    assert "It has those of `rlfa reproduce study=slopes" in rlfa("report", "study=maze")[2]


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_reference_curves_load_anywhere(tmp_path):
    frame = load("scale=reference", "study=calibration", "task.team_size=1", "learner=go", output=tmp_path)
    assert (len(frame), round(frame.goals_against.mean())) == (100, 0)
    assert 350 < frame.goals_for.mean() < 500


def test_an_output_directory_of_format_1_loads_completely(rlfa, tmp_path):
    old = tmp_path / "old"
    unpack_output(old)
    with pytest.warns(UserWarning, match="10 of 10 configurations have runs of older code"):
        frame = load("study=pitch,others", output=old, config_dir=old)
    assert set(frame.run) == set(load(output=old).run) == {run.id for run in list_stored_runs(old)}
    assert set(frame.run) == set(load(output=old / "reports/thesis").run)
    assert frame.run.nunique() == 20
    assert all(load_policy(run, old) for run in frame.run[frame.learner != "bro"].unique())
    assert rlfa("results", "list", f"output={old}")[1].count(" outdated ") == 10


def test_list_prints_the_stored_configurations(rlfa, tmp_path):
    _, (row,) = fill_store(tmp_path, "task=toy", "learner=slope", "task.steps=2", "seeds=3")
    fill_store(tmp_path, "task=toy", "learner=slope", "task.steps=2", "seed=7", "seeds=1")
    status, out, _ = rlfa("results", "list")
    configuration_id, state, seeds, _, *name = out.splitlines()[1].split()
    assert (status, configuration_id, state, seeds, name) == (
        0,
        row.id,
        "current",
        "0-2,7",
        ["slope", "on", "toy", "task.steps=2"],
    )


def test_merge_adds_new_runs_and_skips_conflicts(rlfa, tmp_path):
    store, (row,) = fill_store(tmp_path, *TOY[2:], "seeds=2")
    fill_store(tmp_path / "theirs", *TOY[2:], "seeds=5")
    for expected in ("3 runs added, 2 already present\n", "0 runs added, 5 already present\n"):
        assert rlfa("results", "merge", "theirs")[:2] == (0, expected)
    results = [replace(result, curve={"step": np.arange(2)}) for result in train(*row.pairing, [4, 5])]
    Store(tmp_path / "odd").save(row, results, {})
    status, _, err = rlfa("results", "merge", "odd")
    assert (status, f"{row.id}-4 has a different curve" in err) == (1, True)
    assert [run.seed for run in list_stored_runs(tmp_path)] == [0, 1, 2, 3, 4]
    assert rlfa("results", "merge", store.results_directory)[0] == 2


def test_prune_shows_first_and_deletes_only_outdated_results(rlfa, tmp_path, monkeypatch):
    fill_store(tmp_path, *TOY[2:], "seeds=2")
    store_older_results(tmp_path, *TOY[2:], "seeds=3")
    store_older_results(
        tmp_path, *TOY[2:], "seeds=4", version="x", settings=lambda current: current | {"task._target_": "lost.Task"}
    )
    (old,) = (
        configuration
        for configuration in Store(tmp_path).iterate_configurations()
        if configuration.code_version == "old"
    )
    (notes := old.runs[0].file.with_name("notes.txt")).touch()
    for answer, remaining_count in (("", 9), ("y", 6)):
        monkeypatch.setattr("builtins.input", lambda _, answer=answer: answer)
        status, out, _ = rlfa("results", "prune")
        assert (status, old.id in out, "3 runs of 1 conf" in out, len(list_stored_runs(tmp_path))) == (
            0,
            True,
            True,
            remaining_count,
        )
    assert notes.exists()


def test_the_manuals_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = re.search(r"exploration.yaml`:\n\n```yaml\n(.*?)```", (ROOT / "docs/own-studies.md").read_text(), re.DOTALL)
    (tmp_path / "mine/study").mkdir(parents=True)
    (tmp_path / "mine/study/exploration.yaml").write_text(study[1])
    fill_store(tmp_path, "study=exploration", config_directories=["mine"])
    namespace = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/results.md").read_text(), re.DOTALL):
        exec(block, namespace)
    assert len(namespace["curves"]) == 8 * 100
    assert len(namespace["frame"]) == len(namespace["everything"]) == 6 * 20 * 50
    assert "exploring tiles=10 epsilon=0.2" in set(namespace["frame"].label)
    assert namespace["policy"]
    assert namespace["reference"].run.nunique() == 600
