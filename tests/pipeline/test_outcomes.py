"""Failures, divergences and changes of behaviour, from execution through report, load, merge and prune."""

import importlib
import math
import os
import shutil
import sys
from contextlib import nullcontext

import pytest

from pipeline import compare, load
from pipeline.config.request import read_request
from pipeline.execute import execute_work, find_missing_work
from pipeline.execute.dispatch import BatchOutcome
from pipeline.plan import plan_sweep
from pipeline.plan.stored_runs import open_stored_runs as stored_runs_cache
from pipeline.store import Store
from pipeline.store.plans import save_plan
from pipeline.store.versions import attach_sweep_runs
from rlfa.hashing import source
from rlfa.runtime.code_version import hash_path
from rlfa.runtime.worker import BatchResult
from rlfa.training import train
from tests.pipeline.harness import ROOT, USER_CONFIG_DIRECTORY, list_stored_runs, start_reproduce
from tests.pipeline.logged import assert_logged_once, list_mlflow_runs

pytestmark = pytest.mark.filterwarnings("ignore:.*(older code|missing or failed|diverged|last run):UserWarning")

MODULE = """
import os
from dataclasses import replace
from pathlib import Path

from toy import Toy

class Shifted(Toy):
    opponent: str = ""

    def run(self, learner, seeds):
        offset, file = {offset} + float(os.environ.get("OFFSET", 0)), Path("offset.txt")
        offset += float(file.read_text()) if file.exists() else 0
        errors = dict.fromkeys({diverged}, "diverged: NaN") | dict.fromkeys({failed}, "ValueError: bad reward")
        errors |= dict.fromkeys(seeds, os.environ["ERROR"]) if "ERROR" in os.environ else {{}}
        errors |= dict.fromkeys(seeds, "diverged: overflow") if offset > 1e6 else {{}}
        return [
            replace(run, curve=run.curve | {{"score": 0 * run.curve["score"] + offset}}, error=errors.get(run.seed))
            for run in super().run(learner, seeds)
        ]
"""
OVERRIDES = "task=shifted", "learner=slope"


class InProcessDispatcher:
    """Runs the batches in reverse order, so that a probe's batch finishes last."""

    trained_seeds = []  # noqa: RUF012

    def __init__(self, *_):
        pass

    def count_cores(self):
        return 2

    def run(self, batches, _):
        for batch in reversed(batches):
            self.trained_seeds += batch.seeds
            results = list(train(*batch.configuration.pairing, batch.seeds))
            file_digests = {"offset.txt": hash_path("offset.txt")} if os.path.exists("offset.txt") else {}  # noqa: PTH110
            batch_result = BatchResult(
                file_digests=file_digests, libraries={"numpy": os.environ.get("NUMPY_VERSION", "2.4")}
            )
            errors = {result.seed: result.error for result in results if result.error}
            yield BatchOutcome(batch, batch_result, [result for result in results if not result.error], errors)


class Project:
    """A config directory with the module `shifted`. Each command imports it afresh, as a new process would."""

    def __init__(self, directory, rlfa):
        self.directory, self._rlfa = directory, rlfa
        (directory / "task").mkdir(parents=True)
        (directory / "task/shifted.yaml").write_text("_target_: shifted.Shifted\nsteps: 2")
        self.write_module()

    def write_module(self, offset=0, failed=(), diverged=()):
        (self.directory / "shifted.py").write_text(MODULE.format(offset=offset, failed=failed, diverged=diverged))

    def reset_imports(self):
        sys.modules.pop("shifted", None)
        sys.path[:] = [entry for entry in sys.path if not entry.startswith(str(self.directory.parent))]
        for cached in (source.parse_module, source._find_import_closure, stored_runs_cache):
            cached.cache_clear()
        importlib.invalidate_caches()

    def run_command(self, *arguments):
        self.reset_imports()
        return self._rlfa(*arguments, "--config-dir", USER_CONFIG_DIRECTORY, "--config-dir", self.directory)

    def run_sweep(self, *overrides):
        """Execute without MLflow or a report. Return the configuration with its runs, and the seeds that ran."""
        self.reset_imports()
        InProcessDispatcher.trained_seeds.clear()
        request = read_request([*OVERRIDES, *overrides], [USER_CONFIG_DIRECTORY, self.directory])
        sweep, store = plan_sweep(request), Store(request.output)
        list(execute_work(find_missing_work(sweep.configurations, store), request, store, progress=False))
        (configuration,) = attach_sweep_runs(sweep, Store(request.output), {}).configurations
        return configuration, sorted(InProcessDispatcher.trained_seeds)

    def load(self, *overrides, **options):
        self.reset_imports()
        shutil.copytree(
            USER_CONFIG_DIRECTORY / "learner",
            (copy := self.directory.with_name("copy")) / "learner",
            dirs_exist_ok=True,
        )
        shutil.copytree(self.directory, copy, dirs_exist_ok=True)
        return load(*OVERRIDES, *overrides, config_dir=copy, **options)


@pytest.fixture
def project(rlfa, tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.execute.dispatch.Dispatcher", InProcessDispatcher)
    monkeypatch.setattr("pipeline.workflows.reproduce.connect_ray", lambda *_: nullcontext())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield (project := Project(tmp_path / "a", rlfa))
    project.reset_imports()


def get_scores(configuration):
    return [float(run.curve["score"][-1]) for run in configuration.runs]


def test_extending_reruns_one_stored_seed(project):
    first, _ = project.run_sweep("seeds=6")
    extended, trained_seeds = project.run_sweep("seeds=40")
    assert (extended.id, len(extended.runs), trained_seeds) == (first.id, 40, [0, *range(6, 40)])
    assert extended.runs[0].file == first.runs[0].file
    assert project.run_sweep("seeds=40")[1] == []


@pytest.mark.parametrize("has_data_file", [False, True])
def test_untracked_changes_never_mix_two_behaviours(project, monkeypatch, tmp_path, has_data_file):
    if has_data_file:
        (tmp_path / "offset.txt").write_text("0")
    ids = [project.run_sweep("seeds=6")[0].id]
    for offset, seed_count in ((1000, 40), (0, 41)):
        monkeypatch.setenv("OFFSET", str(offset))
        current, _ = project.run_sweep(f"seeds={seed_count}")
        assert get_scores(current) == [offset] * seed_count
        ids.append(current.id)
    stored = [Store(tmp_path).load_configuration(configuration_id) for configuration_id in ids]
    assert [get_scores(configuration) for configuration in stored] == [[0] * 6, [1000] * 40, [0] * 41]
    assert load().code_version.nunique() == 3

    assert project.run_command("results", "prune", "--yes")[0] == 0
    assert {run.configuration for run in list_stored_runs(tmp_path)} == {ids[-1]}
    assert project.run_command("results", "merge", ".", "output=merged")[0] == 0
    assert project.run_sweep("seeds=41")[1] == project.run_sweep("seeds=41", "output=merged")[1] == []


def test_a_mismatch_names_the_library_and_marks_seeds_that_were_not_rerun(project, monkeypatch, capsys):
    project.run_command("status", *OVERRIDES)  # sends messages to stderr
    project.run_sweep("seeds=2")
    monkeypatch.setenv("OFFSET", "5")
    monkeypatch.setenv("NUMPY_VERSION", "2.5")
    assert get_scores(project.run_sweep("seed=2", "seeds=2")[0]) == [5, 5]
    assert "seed=0 no longer gives its stored result. Library versions have changed: numpy 2.4 -> 2.5" in (
        capsys.readouterr().err
    )
    assert project.load("seeds=2").outdated.all()
    assert set(project.load("seeds=4").seed) == {2, 3}


def test_an_error_in_every_seed_supersedes_nothing(project, monkeypatch):
    first, _ = project.run_sweep("seeds=2")
    monkeypatch.setenv("ERROR", "OSError: the simulator is down")
    failed, _ = project.run_sweep("seeds=4")
    assert (failed.id, len(failed.runs), failed.unfinished_seeds) == (first.id, 2, [2, 3])


def test_a_divergence_is_checked_like_a_result(project, monkeypatch):
    monkeypatch.setenv("OFFSET", "1e9")
    project.run_sweep("seeds=2")
    assert project.run_sweep("seeds=3")[1] == [0, 2]
    monkeypatch.setenv("OFFSET", "1")
    assert get_scores(project.run_sweep("seeds=4")[0]) == [1] * 4


def test_diverged_seeds_run_again_after_a_data_file_changes(project, tmp_path):
    (tmp_path / "offset.txt").write_text("1e9")
    assert project.run_sweep("seeds=2")[0].diverged_seeds == [0, 1]
    assert project.run_sweep("seeds=2")[1] == []
    (tmp_path / "offset.txt").write_text("3")
    assert get_scores(project.run_sweep("seeds=2")[0]) == [3, 3]


def test_a_divergence_is_an_outcome_and_older_runs_never_mask_a_failure(project, tmp_path):
    arguments = *OVERRIDES, "seeds=12"
    assert (first := project.run_command("reproduce", *arguments))[0] == 0

    project.write_module(offset=1, diverged=(3, 4))
    status, out, err = project.run_command("reproduce", *arguments)
    assert (status, out, "2 of the runs diverged" in err) == (0, first[1], True)
    assert project.run_sweep("seeds=12")[1] == []
    assert project.run_command("status", *arguments)[1].splitlines()[2].split()[:5] == ["all", "10", "0", "0", "2"]

    project.write_module(offset=1000, failed=(7,))
    project.run_sweep("seeds=12")
    status, out, err = project.run_command("report", *arguments)
    assert (status, "-partial" in out, "1 of 12 runs are missing or failed" in err) == (1, True, True)
    assert "bad reward" in (tmp_path / out.strip()).read_text()
    frame = project.load("seeds=12")
    assert (frame.run.nunique(), set(frame.score), set(frame.failed_runs)) == (11, {1000}, {1})

    project.write_module(offset=2000, failed=range(12))
    project.run_sweep("seeds=12")
    assert project.run_command("report", *arguments)[0] == 1
    frame = project.load("seeds=12")
    assert (len(frame), frame.run.count(), frame.failed_runs[0]) == (1, 0, 12)

    # With only a report of other code, its curves are marked, and it is not overwritten.
    shutil.rmtree(tmp_path / "runs")
    status, out, err = project.run_command("report", *arguments)
    assert (out != first[1], "1 of 1 configurations have runs of older code" in err) == (True, True)
    assert "older code" in (tmp_path / out.strip()).read_text()


def test_the_fallback_to_older_runs_includes_their_failures(project):
    project.write_module(failed=(1,), diverged=(2,))
    project.run_sweep("seeds=4")
    project.write_module(offset=1)
    row = project.load("seeds=4").iloc[0]
    assert (row.outdated, row.failed_runs, row.diverged_runs) == (True, 1, 1)


def test_a_saved_plan_is_outdated_once_other_code_has_run_its_settings(project, tmp_path):
    project.run_sweep("seeds=2")
    request = read_request([*OVERRIDES, "seeds=2"], [USER_CONFIG_DIRECTORY, project.directory])
    save_plan(tmp_path, request.name, plan_sweep(request))
    assert not load(*OVERRIDES, "seeds=2").outdated.any()
    project.write_module(offset=1)
    project.run_sweep("seeds=3")
    assert load(*OVERRIDES, "seeds=2").outdated.all()


def test_merge_list_and_prune_include_failures(project, tmp_path):
    project.write_module(failed=range(23), diverged=(23,))
    expected = [
        project.run_sweep(*overrides, "output=source")[0] for overrides in (["seeds=40"], ["seeds=2", "task.steps=3"])
    ]
    assert project.run_command("results", "merge", "source")[:2] == (
        0,
        "16 runs added, 0 already present; 26 failed or diverged seeds added\n",
    )
    assert [Store(tmp_path).load_configuration(configuration.id).missing for configuration in expected] == [
        configuration.missing for configuration in expected
    ]
    counts = load().groupby("task.steps")[["failed_runs", "diverged_runs"]].first()
    assert (counts.to_numpy().tolist(), set(counts.dtypes)) == ([[23, 1], [2, 0]], {counts.to_numpy(int).dtype})
    out = project.run_command("results", "list")[1]
    assert "24-39; failed 0-22; diverged 23" in out and "  failed 0-1  " in out

    project.write_module(offset=1)
    project.run_command("results", "prune", "--yes", "output=source")
    assert not list((tmp_path / "source/runs/results").iterdir())


def test_compare_gives_no_interval_for_merged_runs_with_failures(project):
    project.write_module(failed=range(23))
    for slope in (1, 2):
        project.run_sweep("seeds=40", f"learner.slope={slope}", "output=source")
    project.run_command("results", "merge", "source")
    (row,) = compare(load(), "score", better="higher").itertuples()
    assert (row.runs_a, row.runs_b, math.isnan(row.difference_low)) == (17, 17, True)


def test_merge_needs_a_shared_seed_where_library_versions_differ(project, monkeypatch, tmp_path):
    project.run_sweep("seeds=2")
    monkeypatch.setenv("NUMPY_VERSION", "2.5")
    project.run_sweep("seed=2", "seeds=40", "output=same")
    monkeypatch.setenv("OFFSET", "1")
    project.run_sweep("seed=2", "seeds=40", "output=different")
    status, _, err = project.run_command("results", "merge", "same")
    assert (status, "numpy 2.4 -> 2.5" in err, len(list_stored_runs(tmp_path))) == (1, True, 2)

    monkeypatch.setenv("OFFSET", "0")
    monkeypatch.setenv("NUMPY_VERSION", "2.4")
    project.run_sweep("seed=2", "seeds=1")
    assert (project.run_command("results", "merge", "different")[0], len(list_stored_runs(tmp_path))) == (1, 3)
    assert (project.run_command("results", "merge", "same")[0], len(list_stored_runs(tmp_path))) == (0, 42)


@pytest.mark.parametrize("other_offset", [0, 5])
def test_prune_keeps_the_runs_of_another_directorys_module_of_the_same_name(project, rlfa, tmp_path, other_offset):
    other = Project(tmp_path / "b", rlfa)
    other.write_module(offset=other_offset)
    project.run_sweep("seeds=2")
    project.run_sweep("seeds=2", "task.steps=3")
    kept, _ = other.run_sweep("seeds=3")
    project.write_module(offset=1)
    project.run_command("results", "prune", "--yes")
    assert [run.id for run in list_stored_runs(tmp_path)] == [run.id for run in kept.runs]


def test_prune_keeps_users_runs_whose_origin_was_not_recorded(project, tmp_path):
    project.run_sweep("seeds=2")
    next(tmp_path.glob("runs/results/*/origin-*.json")).unlink()
    project.write_module(offset=1)
    assert project.run_command("results", "prune", "--yes")[1] == "Nothing to delete.\n"


@pytest.mark.parametrize("referrer", ["study", "plan"])
def test_prune_keeps_a_run_that_a_study_or_a_plan_names(project, tmp_path, referrer):
    referenced, _ = project.run_sweep("seeds=1")
    project.run_sweep("seeds=1", "task.steps=3")
    if referrer == "study":
        (project.directory / "study").mkdir()
        (project.directory / "study/next.yaml").write_text(f"task.start_from: {referenced.runs[0].id.upper()}@best")
    else:
        request = read_request(
            [*OVERRIDES, f"task.opponent='{referenced.runs[0].id}'"], [USER_CONFIG_DIRECTORY, project.directory]
        )
        save_plan(tmp_path, request.name, plan_sweep(request))
    project.write_module(offset=1)
    project.run_command("results", "prune", "--yes")
    assert [run.id for run in list_stored_runs(tmp_path)] == [referenced.runs[0].id]


@pytest.mark.parametrize("overrides", [[], ["output=working_dir_files/job/results"]])
def test_a_ray_job_needs_a_persistent_output_directory(rlfa, tmp_path, monkeypatch, overrides):
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    status, _, err = rlfa("reproduce", "--config-dir", USER_CONFIG_DIRECTORY, "study=slopes", *overrides)
    assert (status, "set output=" in err, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.slow
def test_mlflow_shows_one_behaviour_in_each_mean_after_a_mismatch(rlfa, tmp_path):
    arguments = (
        "--config-dir",
        USER_CONFIG_DIRECTORY,
        "--config-dir",
        Project(tmp_path / "a", rlfa).directory,
        *OVERRIDES,
        "workers=1",
    )
    search_path = os.pathsep.join([str(ROOT), str(USER_CONFIG_DIRECTORY)])
    start_reproduce(tmp_path, *arguments, "seeds=6", PYTHONPATH=search_path).wait_for_exit()
    extended = start_reproduce(tmp_path, *arguments, "seeds=12", PYTHONPATH=search_path, OFFSET=1000).wait_for_exit()
    assert "no longer gives its stored result" in extended.err
    assert_logged_once(tmp_path)
    means = {
        run.data.tags["rlfa.kind"]: (run.data.tags["rlfa.seeds"], run.data.metrics["score"])
        for run in list_mlflow_runs(tmp_path)[0]
    }
    assert means == {"outdated mean": ("6", 0), "mean": ("12", 1000)}
    assert load(*OVERRIDES, "seeds=12", output=tmp_path).score.tolist() == [1000] * 24  # from the saved plan
