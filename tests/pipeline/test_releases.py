"""The output directory of each release loads completely. Never regenerate the fixtures.

That of 0.2.0 comes from `rlfa reproduce study=mixed --config-dir .`, without the report's page and images, and with
MLflow's paths changed to /elsewhere. Of its 8 seeds, one raised an error and two diverged.
"""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from pipeline import load, load_policy
from pipeline.report import data
from pipeline.store import Store
from pipeline.track import Tracker
from tests.pipeline import format_1
from tests.pipeline.harness import ROOT, list_stored_runs
from tests.pipeline.logged import list_mlflow_runs

pytestmark = pytest.mark.filterwarnings("ignore:.*(older code|missing or failed|diverged|last run):UserWarning")


class Release(NamedTuple):
    output: Path
    studies: list[str]
    report: str
    run_count: int
    failed_count: int
    diverged_count: int

    @property
    def override(self):
        return f"study={','.join(self.studies)}"


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request, tmp_path):
    output = tmp_path / "output"
    if request.param == "0.1.0":
        return Release(format_1.unpack_output(output), ["pitch", "others"], "thesis", 20, 0, 0)
    shutil.unpack_archive(ROOT / "tests/fixtures/release_0_2_0/output.tar.xz", output)
    return Release(output, ["mixed"], "thesis-mixed", 5, 1, 2)


def count_seeds(frame):
    failures = frame.groupby("configuration")[["failed_runs", "diverged_runs"]].first().sum()
    return frame.run.nunique(), *failures


def test_load_and_list_show_every_outcome(release, rlfa):
    frames = [
        load(release.override, output=release.output, config_dir=release.output),
        load(output=release.output),
        load(output=release.output / "reports" / release.report),
    ]
    if (release.output / "runs/plans").exists():
        frames.append(load(release.override, output=release.output))
    assert frames[0].outdated.all()
    assert {count_seeds(frame) for frame in frames} == {release[-3:]}
    assert all(load_policy(run, release.output) for run in frames[0].query("learner != 'bro'").run.dropna().unique())
    status, out, _ = rlfa("results", "list", f"output={release.output}")
    assert status == 0 and all(configuration_id in out for configuration_id in frames[0].configuration)


def test_report_shows_every_outcome(release, rlfa):
    status, out, _ = rlfa("report", release.override, f"output={release.output}", "--config-dir", release.output)
    configurations = data.load_report_data(Path(out.strip()).parent / "data").configurations
    counts = [
        sum(len(getattr(configuration, name)) for configuration in configurations)
        for name in ("runs", "unfinished_seeds", "diverged_seeds")
    ]
    assert (status, *counts) == (bool(release.failed_count), *release[-3:])


def test_evaluate_and_replay_use_a_stored_team(release, rlfa):
    stored = Store(release.output).iterate_configurations()
    run = next(
        configuration for configuration in stored if (configuration.task, configuration.learner) == ("soccer", "q_lin")
    ).runs[-1]
    status, out, _ = rlfa("evaluate", run.id, f"output={release.output}")
    row = json.loads(out)
    assert status == 0 and (row["goals_for"], row["goals_against"]) == (
        run.curve["goals_for"][-1],
        run.curve["goals_against"][-1],
    )
    status, out, _ = rlfa("replay", run.id, f"output={release.output}")
    assert status == 0 and all(Path(line).stat().st_size for line in out.splitlines())


def test_mlflow_holds_every_run(release):
    Tracker(release.output, None).open()
    children = [run for study in release.studies for run in list_mlflow_runs(release.output, study)[1]]
    assert {run.data.tags["rlfa.run"] for run in children} == {run.id for run in list_stored_runs(release.output)}
    assert all(run.info.artifact_uri.startswith(release.output.as_uri()) for run in children)
    assert Store(release.output).find(children[0].info.run_id)[1].id == children[0].data.tags["rlfa.run"]
