"""What is logged, read back through MLflow's own client. A SQLite file as tracking.uri substitutes for a server."""

import json
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event
from urllib.parse import parse_qs, unquote

import numpy as np
import pytest

from pipeline.report.directory import list_written_files, replace_report
from pipeline.schema.errors import ServiceError
from pipeline.schema.sweep import map_configurations
from pipeline.store import Store
from pipeline.store.archive import load_arrays
from pipeline.store.mlflow_links import load_all_links, resolve_mlflow_id, save_ui_port
from pipeline.store.versions import attach_sweep_runs
from pipeline.track import Tracker
from rlfa.interface import Result
from tests.pipeline import format_1
from tests.pipeline.harness import ROOT, find_free_port
from tests.pipeline.logged import assert_logged_once, get_mlflow_client, list_mlflow_runs
from tests.pipeline.stored import fill_store, plan_from_overrides

TOY = "task=toy", "learner=slope"
DATABASE = "runs/mlflow/mlflow.db"
NOTE = "mlflow.note.content"


@pytest.fixture(scope="module")
def empty_output(tmp_path_factory):
    """An output directory with an empty database, which MLflow takes a second to create."""
    directory = tmp_path_factory.mktemp("blank")
    Tracker(directory, None).open()
    return directory


@pytest.fixture
def output(empty_output, tmp_path):
    return shutil.copytree(empty_output, tmp_path / "out put 100% #1?")


@pytest.fixture
def server(empty_output, tmp_path):
    return f"sqlite:///{shutil.copy(empty_output / DATABASE, tmp_path)}"


@pytest.fixture(params=["embedded", "server"])
def uri(request, server):
    return server if request.param == "server" else None


def log_plan(output, plan, uri=None, report=None):
    store = Store(output)
    with Tracker(output, uri) as tracker:
        for configuration in plan.configurations:
            tracker.log_configuration(plan, configuration, store.load_runs(configuration.id))
        if report:
            tracker.log_report(attach_sweep_runs(plan, store, tracker.links), report, list_written_files(report))
        tracker.wait()
    assert not tracker.failed
    return tracker


def store_and_log(output, *overrides, **options):
    overrides = overrides if any("study=" in override for override in overrides) else (*TOY, *overrides)
    fill_store(output, *overrides)
    return log_plan(output, plan_from_overrides(*overrides), **options)


def write_stub_report(directory):
    with replace_report(directory) as draft:
        (draft / "tables").mkdir()
        for name in ("index.html", "tables/kept.csv", "tables/edited.csv", "tables/linked.csv"):
            (draft / name).write_text(name)
    return directory


def get_metric_history(location, run, metric):
    return sorted((m.step, m.value) for m in get_mlflow_client(location).get_metric_history(run.info.run_id, metric))


def list_artifacts(location, run):
    directory = Path(
        unquote(get_mlflow_client(location).get_run(run.info.run_id).info.artifact_uri.removeprefix("file://"))
    )
    return {file.relative_to(directory).as_posix(): file for file in directory.rglob("*") if file.is_file()}


def search_view(location, experiment, view="configurations"):
    """Return the runs of a saved view, in its order."""
    experiment = get_mlflow_client(location).get_experiment_by_name(experiment)
    state = json.loads(json.loads(experiment.tags[f"mlflow.sharedViewState.{view}"])["state"])
    order = f"{state['orderByKey']} {'ASC' if state['orderByAsc'] else 'DESC'}"
    return get_mlflow_client(location).search_runs([experiment.experiment_id], state["searchFilter"], order_by=[order])


def get_run_names(runs):
    return [run.info.run_name for run in runs]


def snapshot_runs(location):
    """Return all that MLflow shows of the runs, except their ids and the time of logging."""
    runs = [run for level in list_mlflow_runs(location) for run in level]
    return {
        run.info.run_name: repr(
            [
                (run.info.status, run.info.user_id, run.info.end_time - run.info.start_time),
                sorted(run.data.params.items()),
                sorted((key, value) for key, value in run.data.tags.items() if key != "mlflow.parentRunId"),
                [
                    (name, last, get_metric_history(location, run, name))
                    for name, last in sorted(run.data.metrics.items())
                ],
                sorted(list_artifacts(location, run)),
            ]
        )
        for run in runs
    }


def test_a_parent_has_the_mean_and_follows_its_children(output):
    store_and_log(output, "seeds=2")
    (parent,), children = list_mlflow_runs(output)
    assert get_metric_history(output, parent, "score") == [(0, 0.5), (1, 2.5), (2, 4.5)]
    assert sorted(get_run_names(children)) == ["seed 0: slope", "seed 1: slope"]
    assert children[0].data.params["learner.slope"] == "2.0"

    for overrides in (["seed=2", "seeds=2"], ["seeds=1"]):
        tracker = store_and_log(output, *overrides)
    (parent,), _ = list_mlflow_runs(output)
    assert parent.info.run_name == "slope (mean of 4)"
    assert get_metric_history(output, parent, "score") == [(0, 1.5), (1, 3.5), (2, 5.5)]
    assert (get_metric_history(output, parent, "last"), get_metric_history(output, parent, "overall_mean")) == (
        [(0, 5.5)],
        [(0, 3.5)],
    )
    assert f"/runs/{parent.info.run_id}?" in tracker.links["sweep"][parent.data.tags["rlfa.configuration"]]
    assert_logged_once(output)


def test_more_than_a_thousand_runs_are_logged_once(output):
    for _ in range(2):
        store_and_log(output, "seeds=1010")
    assert_logged_once(output)


def test_edge_case_results_are_logged_identically_by_both_backends(output, server):
    plan = plan_from_overrides(*TOY, "seeds=2", f"learner.note={'x' * 7000}")
    plan = map_configurations(
        plan, lambda configuration: replace(configuration, title="<b>'; DROP TABLE runs; -- ![x](y)")
    )
    curve = {
        "step": np.array([5, 10], np.uint8),
        "goals[us]": np.array([1, 2], np.int64),
        "goals(us)": np.array([np.inf, np.nan]),
        "last": np.array([7, 8]),
        "text": np.array(["a", "b"]),
    }
    Store(output).save(*plan.configurations, [Result(seed, curve, {"w": np.ones(2)}, 0.5) for seed in (0, 1)], {})
    log_plan(output, plan)
    log_plan(output, plan, server)

    (parent,), (child, _) = list_mlflow_runs(output)
    assert get_metric_history(output, child, "goals_us_") == [(5, 1), (10, 2)]
    np.testing.assert_equal(get_metric_history(output, child, "goals_us__"), [(5, sys.float_info.max), (10, np.nan)])
    assert (parent.data.metrics["last"], parent.data.metrics["last_"]) == (2, 8)
    assert not any(markup in run.data.tags[NOTE] for markup in ("<b>", "![x]") for run in (parent, child))
    assert snapshot_runs(output) == snapshot_runs(server)


def test_means_count_failed_seeds_and_rank_after_complete_ones(output, uri):
    overrides = "learner.slope=1,2,3", "seeds=4"
    plan, store = plan_from_overrides(*TOY, *overrides), Store(output)
    for configuration, run_count in zip(plan.configurations, (4, 3, 0), strict=True):
        curve = {"step": np.arange(2), "score": np.full(2, configuration.setting("learner.slope"))}
        if run_count:
            store.save(configuration, [Result(seed, curve, {}, 0.5) for seed in range(run_count)], {})
    log_plan(output, plan, uri)  # the other seeds have not run yet
    for configuration, seeds in zip(plan.configurations[1:], ([3], range(4)), strict=True):
        for seed in seeds:
            store.save_failure(configuration.id, seed, "diverged: the weights are NaN")
    log_plan(output, plan, uri)

    complete, partial, total = search_view(uri or output, "sweep")
    assert complete.data.metrics["late_mean"] == 1
    assert partial.info.run_name.endswith("(mean of 3; 1 of 4 diverged)")
    assert np.isnan(partial.data.metrics["late_mean"])
    assert (total.data.tags["rlfa.note"], total.data.metrics) == ("4 of 4 diverged", {})

    store.save(plan.configurations[1], [Result(3, curve, {}, 0.5)], {})
    log_plan(output, plan, uri)
    assert "rlfa.note" not in search_view(uri or output, "sweep")[0].data.tags


def test_one_infinite_value_makes_the_mean_infinite(output):
    plan = plan_from_overrides(*TOY, "seeds=2")
    curves = [{"step": np.arange(1), "score": np.array([score])} for score in (1, np.inf)]
    Store(output).save(*plan.configurations, [Result(seed, curve, {}, 0.5) for seed, curve in enumerate(curves)], {})
    log_plan(output, plan)
    (parent,), _ = list_mlflow_runs(output)
    assert parent.data.metrics["score"] == parent.data.metrics["last"] == sys.float_info.max
    assert parent.data.tags["rlfa.note"] == "1 of 2 values infinite"


def test_a_study_opens_ranked_and_without_quick_or_outdated_runs(output, tmp_path):
    store_and_log(output, "study=slopes", "scale=quick", "task.steps=2")
    quick = get_run_names(search_view(output, "slopes"))
    assert len(quick) == 3 and all(name.startswith("[quick] ") and "steps 2" in name for name in quick)

    older = map_configurations(
        plan_from_overrides("study=slopes"),
        lambda configuration: replace(configuration, id=configuration.id[::-1], code_version="0"),
    )
    for configuration in older.configurations:
        Store(output).save(configuration, list(configuration.pairing[0].run(configuration.pairing[1], [0])), {})
    log_plan(output, older)
    store_and_log(output, "study=slopes", report=write_stub_report(tmp_path / "report"))
    store_and_log(output, "study=slopes", "scale=quick")
    assert [run.data.metrics["last"] for run in search_view(output, "slopes")] == [7.5, 5.5, 3.5]
    assert len(search_view(output, "slopes", "all-configurations")) == 9


@pytest.fixture(scope="module")
def soccer_output(empty_output, tmp_path_factory):
    """An output directory with stored soccer runs, logged to a new MLflow store."""
    output = format_1.unpack_output(tmp_path_factory.mktemp("real") / "output")
    shutil.copy(empty_output / DATABASE, output / DATABASE)
    log_plan(
        output,
        attach_sweep_runs(
            plan_from_overrides("study=pitch", config_directories=[output]), Store(output), {}, older=True
        ),
    )
    return output


def test_a_seed_has_its_derived_measure_its_policy_and_a_command(soccer_output):
    for child in list_mlflow_runs(soccer_output, "pitch")[1]:
        _, run = Store(soccer_output).find(resolve_mlflow_id(soccer_output, child.info.run_id))
        difference = run.curve["goals_for"] - run.curve["goals_against"]
        assert get_metric_history(soccer_output, child, "score_difference") == list(
            zip(run.curve["games"], difference, strict=True)
        )
        assert f"rlfa replay {run.id}`" in child.data.tags[NOTE]
        if policy := load_arrays(run)[0]:
            np.testing.assert_equal(dict(np.load(list_artifacts(soccer_output, child)["policy.npz"])), policy)
    description = get_mlflow_client(soccer_output).get_experiment_by_name("pitch").tags[NOTE]
    assert "counts training games" in description and "share of random actions" in description


def test_a_verdict_goes_only_to_a_mean_of_the_seeds_that_were_judged(output, tmp_path):
    def store_calibration(seeds):
        scripted = plan_from_overrides("study=calibration", "task.team_size=1", "learner=bro", f"seeds={seeds}")
        curve = {"games": np.array([0]), "goals_for": np.array([72]), "goals_against": np.array([0])}
        Store(output).save(*scripted.configurations, [Result(seed, curve, {}, 0.5) for seed in range(seeds)], {})
        return scripted

    report = write_stub_report(tmp_path / "report")
    log_plan(output, store_calibration(12), report=report)
    (mean,) = search_view(output, "calibration")
    assert (mean.data.metrics["published"], mean.data.tags["rlfa.published"]) == (72, "72–0")
    assert mean.data.tags["rlfa.verdict"].startswith("consistent")
    log_plan(output, store_calibration(14))
    log_plan(output, store_calibration(12), report=report)
    assert "rlfa.verdict" not in search_view(output, "calibration")[0].data.tags


def test_an_interrupted_run_on_a_server_is_completed(output, server):
    store_and_log(output, "seeds=2", uri=server)
    with closing(sqlite3.connect(server.removeprefix("sqlite:///"))) as connection, connection:
        connection.execute("UPDATE runs SET status = 'RUNNING', end_time = NULL")
        connection.execute("DELETE FROM metrics WHERE step = 2")
    store_and_log(output, "seeds=3", uri=server)
    assert_logged_once(output, server)
    assert get_metric_history(server, list_mlflow_runs(server)[0][0], "score") == [(0, 1), (1, 3), (2, 5)]


def test_the_report_does_not_wait_for_a_server(output, server, monkeypatch):
    fill_store(output, *TOY, "seeds=2")
    (configuration,) = (plan := plan_from_overrides(*TOY, "seeds=2")).configurations
    with Tracker(output, server) as tracker:
        tracker.page, server_ready, log_group = "http://server", Event(), tracker.open().log_group
        monkeypatch.setattr(
            tracker.open(), "log_group", lambda *arguments: server_ready.wait(60) and log_group(*arguments)
        )
        tracker.log_configuration(plan, configuration, Store(output).load_runs(configuration.id))
        early_links = tracker.links["sweep"]
        assert list_mlflow_runs(server) == ([], [])
        server_ready.set()
        tracker.wait()
    assert early_links.keys() == {configuration.id, f"{configuration.id}-0", f"{configuration.id}-1"}
    for key, link in early_links.items():
        (run,) = get_mlflow_client(server).search_runs(["1"], parse_qs(link)["searchFilter"][0])
        assert resolve_mlflow_id(output, run.info.run_id) == key
    assert resolve_mlflow_id(output, "0" * 32) is None


def test_only_the_files_that_rlfa_wrote_are_uploaded(output, tmp_path):
    report = write_stub_report(tmp_path / "report")
    (report / "notes.txt").write_text("mine")
    (report / "tables/edited.csv").write_text("mine")
    (report / "tables/linked.csv").rename(tmp_path / "mine.csv")
    (report / "tables/linked.csv").symlink_to(tmp_path / "mine.csv")
    (report / "home").symlink_to(output)
    store_and_log(output, "seeds=1", report=report)
    (run,), _ = list_mlflow_runs(output, "reports")
    assert list_artifacts(output, run).keys() - {"data/manifest.json"} == {"index.html", "tables/kept.csv"}


def test_deleted_and_foreign_experiments_are_not_modified(output, uri, tmp_path):
    client = get_mlflow_client(uri or output)
    client.delete_experiment(client.create_experiment("reports"))
    client.create_experiment("sweep")
    before = repr(client.search_experiments(view_type=3))
    store_and_log(output, "seeds=2", uri=uri, report=write_stub_report(tmp_path / "report"))
    assert repr(client.search_experiments(view_type=3)[2:]) == before
    assert list_mlflow_runs(uri or output) == list_mlflow_runs(uri or output, "reports") == ([], [])
    assert len(list_mlflow_runs(uri or output, "reports (2)")[0]) == 1

    client.delete_experiment(client.get_experiment_by_name("sweep (2)").experiment_id)
    store_and_log(output, "seeds=3", uri=uri)
    assert_logged_once(output, uri, "sweep (3)")


def test_a_users_notes_are_kept_when_seeds_are_added(output, uri):
    location = uri or output
    store_and_log(output, "seeds=1", uri=uri)
    (mean,), _ = list_mlflow_runs(location)
    for name in (NOTE, "mine"):
        get_mlflow_client(location).set_tag(mean.info.run_id, name, "promising")
    get_mlflow_client(location).set_experiment_tag(mean.info.experiment_id, NOTE, "promising")
    store_and_log(output, "seeds=2", uri=uri)
    (mean,), _ = list_mlflow_runs(location)
    experiment = get_mlflow_client(location).get_experiment(mean.info.experiment_id)
    assert mean.data.tags[NOTE] == mean.data.tags["mine"] == experiment.tags[NOTE] == "promising"


@pytest.mark.parametrize(("user", "seeds"), [("another", ["seeds=3"]), (None, ["seed=1", "seeds=2"])])
def test_a_server_keeps_the_runs_of_a_colleague_or_another_machine(output, server, tmp_path, monkeypatch, user, seeds):
    store_and_log(output, "seeds=2", uri=server)
    existing_runs = [run for level in list_mlflow_runs(server) for run in level]
    if user:
        monkeypatch.setenv("LOGNAME", user)
    store_and_log(tmp_path / "second", *seeds, uri=server)
    assert len(list_mlflow_runs(server)[0]) == 2
    assert all(
        get_mlflow_client(server).get_run(run.info.run_id).to_dictionary() == run.to_dictionary()
        for run in existing_runs
    )


def test_only_artifacts_inside_the_output_directory_are_relocated(output, tmp_path):
    store_and_log(output, "seeds=1", report=write_stub_report(tmp_path / "report"))
    client = get_mlflow_client(output)
    elsewhere = client.create_experiment("mine", (tmp_path / "mine").as_uri())
    own = [client.create_run(experiment) for experiment in (elsewhere, "0", "1")]
    for run in own:
        client.log_text(run.info.run_id, "mine", "notes.txt")
    moved = output.rename(tmp_path / "moved")
    Tracker(moved, None).open()
    client = get_mlflow_client(moved)
    assert client.get_experiment(elsewhere).artifact_location == (tmp_path / "mine").as_uri()
    assert all("notes.txt" in list_artifacts(moved, run) for run in own)
    assert "index.html" in list_artifacts(moved, list_mlflow_runs(moved, "reports")[0][0])


@pytest.mark.parametrize("older_mlflow", [False, True])
def test_a_store_of_format_1_opens_and_accepts_new_runs(tmp_path, older_mlflow):
    def read_tables():
        with closing(sqlite3.connect(output / DATABASE)) as database:
            return [set(database.execute(f"SELECT * FROM {table}")) for table in ("metrics", "params", "tags")]

    output = format_1.unpack_output(tmp_path / "old")
    if older_mlflow:
        downgrade_schema(output / DATABASE)
    before = read_tables()
    Tracker(output, None).open()
    assert read_tables() == before
    assert len(list(output.glob("runs/mlflow/mlflow-*.db"))) == older_mlflow
    assert list(list_artifacts(output, list_mlflow_runs(output, "reports")[0][0])) == ["data/manifest.json"]
    assert (output / DATABASE).stat().st_mode & 0o077 == 0

    links = load_all_links(output)
    old = attach_sweep_runs(
        plan_from_overrides("study=pitch,others", config_directories=[output]), Store(output), {}, older=True
    )
    assert log_plan(output, old).links == links
    for study, count in (("pitch", 6), ("others", 4)):
        assert [len(level) for level in list_mlflow_runs(output, study)] == [count, 2 * count]
        assert len(search_view(output, study)) == count


def downgrade_schema(database):
    """Revert the last of MLflow's migrations in a database of release 0.1."""
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("DROP TABLE scorer_tags; UPDATE alembic_version SET version_num = 'e7f8a9b0c1d2'")


def test_a_database_that_cannot_be_used_is_refused_and_unchanged(tmp_path):
    database = (output := format_1.unpack_output(tmp_path / "old")) / DATABASE
    downgrade_schema(database)
    before = database.read_bytes()
    with pytest.raises(ServiceError, match="mlflow db upgrade"):
        Tracker(tmp_path, f"sqlite:///{database}").open()
    assert database.read_bytes() == before
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("UPDATE alembic_version SET version_num = 'next'")
    with pytest.raises(ServiceError, match="newer MLflow"):
        Tracker(output, None).open()


def test_an_unreachable_database_is_rejected_without_retries(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("it tried again"))
    with pytest.raises(ServiceError, match=r"refused|extra `postgres`") as raised:
        Tracker(tmp_path, f"postgresql://name:hunter2@127.0.0.1:{find_free_port()}/mlflow").open()
    assert "hunter2" not in str(raised.value)


def test_a_databases_artifacts_go_to_the_output_folder(output, server):
    store_and_log(output, "seeds=1", uri=server)
    assert len(list(output.glob("runs/mlflow/artifacts/*/artifacts/policy.npz"))) == 1


def test_the_store_is_private_and_ignores_a_servers_workspaces(output, monkeypatch):
    monkeypatch.setenv("MLFLOW_ENABLE_WORKSPACES", "true")
    monkeypatch.setenv("MLFLOW_WORKSPACE", "lab")
    store_and_log(output, "seeds=1")
    assert_logged_once(output)
    assert [(output / name).stat().st_mode & 0o077 for name in ("runs/mlflow", DATABASE)] == [0, 0]


def test_links_follow_the_port(output):
    store_and_log(output, "seeds=1")
    save_ui_port(output, 5123)
    assert load_all_links(output) == store_and_log(output, "seeds=1").links
    assert all(link.startswith("http://127.0.0.1:5123/#/") for link in load_all_links(output)["sweep"].values())


def test_the_manuals_filters_select_the_expected_runs(soccer_output):
    filters = [line for line in (ROOT / "docs/mlflow.md").read_text().splitlines() if line.startswith("tags.")]
    means, seeds = (get_mlflow_client(soccer_output).search_runs(["1"], query) for query in filters)
    assert [run.data.params["learner"] for run in means] == ["cmac_q"]
    assert "bro" in {run.data.params["learner"] for run in seeds}
    assert all("seed" in run.data.params and run.data.metrics["score_difference"] > 0 for run in seeds)
