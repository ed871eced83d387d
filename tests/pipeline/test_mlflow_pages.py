"""MLflow's pages in a real browser: through `rlfa ui`, and on a plain `mlflow server`."""

import re
import shutil
import sys
from urllib.parse import urljoin, urlsplit

import psutil
import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from pipeline.report import write_report
from pipeline.report.directory import list_written_files
from pipeline.store import Store
from pipeline.store.mlflow_links import load_all_links, resolve_mlflow_id
from pipeline.store.versions import attach_sweep_runs
from pipeline.track import Tracker
from tests.pipeline.harness import RLFA, Process, find_free_port, is_listening
from tests.pipeline.logged import assert_logged_once
from tests.pipeline.stored import fill_store, plan_from_overrides

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
RANKED = [f"slope {slope} (mean of 4)" for slope in (3, 2, 1)]

pytestmark = [pytest.mark.slow, pytest.mark.skipif(BROWSER is None, reason="needs Chromium")]


@pytest.fixture
def page():
    """A browser page that can reach only loopback."""
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        only_loopback = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=BROWSER, args=only_loopback)
        yield browser.new_page(viewport={"width": 1600, "height": 900})
    expect.set_options(timeout=None)


def store_and_log_study(output, uri=None):
    fill_store(output, "study=slopes")
    sweep, store = plan_from_overrides("study=slopes"), Store(output)
    with Tracker(output, uri) as tracker:
        for configuration in sweep.configurations:
            tracker.log_configuration(sweep, configuration, store.load_runs(configuration.id))
        results = attach_sweep_runs(sweep, store, tracker.links)
        report = write_report(results, output / "reports/thesis").parent
        tracker.log_report(results, report, list_written_files(report))
        tracker.wait()
    assert not tracker.failed


def assert_ranked(page):
    names = page.locator(".ag-cell").get_by_role("link", name=re.compile("slope"))
    expect(names).to_have_text([re.compile(re.escape(name)) for name in RANKED])
    for column in ("late_mean", "learner.slope"):
        expect(page.locator(".ag-header-cell", has_text=column)).to_be_attached()
    return names


def open_seed_page(page, names, output):
    names.first.click()
    page.goto(urljoin(page.url, page.get_by_role("link", name="Compare them").get_attribute("href")))
    for seed in range(4):
        expect(page.locator(".ag-cell").get_by_role("link", name=f"seed {seed}:")).to_be_visible()
    page.go_back()
    page.get_by_role("link", name="seed 2:").click()
    expect(page.get_by_text("went from 2 to 8")).to_be_visible()
    run = resolve_mlflow_id(output, re.search("/runs/([0-9a-f]{32})", page.url)[1])
    expect(page.get_by_text(f"rlfa replay {run}")).to_be_visible()
    page.get_by_role("tab", name="Artifacts").click()
    expect(page.get_by_text("policy.npz").first).to_be_visible()


def test_ui_serves_a_moved_output_directory(page, tmp_path):
    store_and_log_study(tmp_path / "old")
    output = (tmp_path / "old").rename(tmp_path / "new place")
    ui = Process(
        [*RLFA, "ui", f"output={output}", "--port", port := find_free_port()], tmp_path, MLFLOW_ENABLE_WORKSPACES=1
    )
    address = ui.wait_until(lambda: ui.out.strip())
    token, server = urlsplit(address).query.removeprefix("token="), f"http://127.0.0.1:{port}"

    # The token guards the only port, and shows on no command line.
    sockets = [
        connection
        for member in ui.list_processes()
        for connection in member.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert [tuple(connection.laddr) for connection in sockets] == [("127.0.0.1", port)]
    assert not any(token in str(member.cmdline()) for member in ui.list_processes())
    session, bearer = requests.Session(), {"Authorization": f"Bearer {token}"}
    session.trust_env = False
    experiment = f"{server}/api/2.0/mlflow/experiments/get?experiment_id=1"
    header_sets = [{}, {"Authorization": "Bearer é"}, bearer | {"Origin": "http://127.0.0.1:1"}, bearer]
    assert [session.get(experiment, headers=headers).status_code for headers in header_sets] == [403, 403, 403, 200]

    # A report's link asks for the token once, and then leads to its run.
    seed_1 = next(link for key, link in load_all_links(output)["slopes"].items() if key.endswith("-1"))
    page.goto(seed_1)
    page.get_by_label("Token").fill(token)
    page.get_by_role("button").click()
    expect(page.get_by_role("heading", name="seed 1:")).to_be_visible()
    (report := tmp_path / "report.html").write_text(f'<a href="{seed_1}">run</a>')
    page.goto(report.as_uri())
    page.get_by_role("link").click()
    expect(page.get_by_role("heading", name="seed 1:")).to_be_visible()

    page.context.clear_cookies()
    page.goto(address)
    page.get_by_role("link", name="slopes").click()
    assert token not in page.url
    open_seed_page(page, assert_ranked(page), output)

    page.goto(f"{server}/#/experiments/2/runs")
    page.get_by_role("link", name="rlfa reproduce").click()
    page.goto(f"{page.url.partition('?')[0]}/artifacts/index.html")
    frame = page.frame_locator("iframe#html")
    frame.locator("img").first.scroll_into_view_if_needed()
    expect(frame.locator("img").first).not_to_have_js_property("naturalWidth", 0)
    frame.locator("table a[href^='#c']").first.click()
    expect(frame.locator("#view-plot .run")).to_have_count(4)
    ui.popen.terminate()
    ui.wait_for_exit(130)


def test_pages_work_on_a_plain_server(page, tmp_path):
    command = [sys.executable, "-m", "mlflow", "server", "--port", port := find_free_port(), "--workers", "1"]
    no_telemetry = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
    command += ["--backend-store-uri", f"sqlite:///{tmp_path}/server.db"]
    Process(command, tmp_path, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", **no_telemetry).wait_until(
        lambda: is_listening(port)
    )
    store_and_log_study(output := tmp_path / "output", server := f"http://127.0.0.1:{port}")
    assert_logged_once(output, server, "slopes")

    ui = Process([*RLFA, "ui", f"tracking.uri={server}", f"output={output}"], tmp_path).wait_for_exit()
    page.goto(ui.out.split()[-1])
    page.get_by_role("link", name="slopes").click()
    ranking = f"{server}/{page.get_by_role('link', name='the ranking').get_attribute('href')}"
    assert f"slopes: {ranking}\n" in ui.out
    page.goto(ranking)
    open_seed_page(page, assert_ranked(page), output)
