"""The pages, in a real browser. Without Chromium or Chrome on the PATH these are skipped."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from pipeline.report.pages.replay import write_replay
from pipeline.schema.results import attach_results
from tests.report.synthetic import (
    FORMULAS,
    StubTask,
    make_array_loader,
    make_built_in_sweep,
    make_configuration,
    make_soccer_curve,
    make_sweep,
    write_report,
)

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
HOSTILE = """_</script><img src=x onerror="document.title='run'"> $\\frac{ ../.. =1+1"""

pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    sweep = make_built_in_sweep("study=comparison_2", "task.team_size=1", "task.opponent=1.0")
    curves = [{HOSTILE: np.arange(3), f"{HOSTILE}!": np.arange(3)}] * 2
    hostile = make_configuration(HOSTILE, curves, HOSTILE, HOSTILE, {HOSTILE: HOSTILE}, {7: HOSTILE})
    hostile = attach_results(hostile, study=HOSTILE, links={hostile.id: "javascript:document.title='run'"})
    scripted = replace(
        make_configuration("scripted", [make_soccer_curve([0], [goals], [0]) for goals in range(3)]), study=HOSTILE
    )
    number = {"id": HOSTILE, "text": HOSTILE, "section": HOSTILE, "value": "1", "of": {"task": HOSTILE}}
    source = {"name": HOSTILE, "glossary": {HOSTILE: HOSTILE}}
    published = {"source": source, "runs": 1, "learners": [HOSTILE], "numbers": [number]}
    (hostile_study,) = make_sweep(hostile, scripted, study=HOSTILE).studies
    sweep = replace(sweep, studies=[*sweep.studies, replace(hostile_study, published=published)])
    return sweep, write_report(sweep, tmp_path_factory.mktemp("reports") / "thesis", make_array_loader(sweep))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def page(browser, report):
    """The report's page, which must raise no error and request no other file."""
    page, errors = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("data:", "blob:")) or ".html" in request.url or errors.append(request.url)
        ),
    )
    page.goto(report[1].as_uri())
    expect(page.locator("output").first).not_to_be_empty()  # its data are decompressed
    yield page
    page.close()
    assert errors == []


def get_pipe_configuration(report):
    return next(row for row in report[0].studies[0].configurations if row.learner == "pipe")


def locate_pipe_cell(page):
    return page.locator("#table_7_1 tr", has_text="PIPE").get_by_role("link")


def test_the_page_starts_with_its_findings_and_no_link_is_broken(page):
    overview = page.locator(".source", has_text="M. Wiering")
    expect(overview).to_be_in_viewport()
    expect(overview).to_contain_text("In Table 7.1, 0 of 3 cells are consistent: CMAC models 0 of 1")
    expect(overview).to_contain_text("The thesis leaves out settings")
    expect(page.locator(".glossary:has(+ #table_7_1)")).to_contain_text("BRO The biased random opponent")
    expect(page.locator("#claims").get_by_role("link", name="Figure 7.8").first).to_have_attribute(
        "href", re.compile("#fig")
    )
    assert page.evaluate("document.images.length && [...document.images].every(image => image.naturalWidth > 0)")
    find_broken_links = """() => [...document.querySelectorAll('main a, nav a')].filter(link => {
        if (link.href.startsWith('data:')) return false;
        if (document.getElementById(decodeURIComponent(link.hash.slice(1)))) return false;
        document.querySelector('dialog').close();
        link.click();
        return !document.querySelector('dialog').open;
    }).map(link => link.href)"""
    assert page.evaluate(find_broken_links) == []


def test_a_table_is_downloaded_from_the_page_itself(page, report):
    with page.expect_download() as download:
        page.locator("#table_7_1").get_by_role("link", name="CSV").click()
    assert download.value.path().read_bytes() == (report[1].parent / "tables/table_7_1.csv").read_bytes()


def test_overrides_are_shown_with_every_verdict(page, report):
    overrides = "task.team_size=1 task.opponent=1.0"
    for selector in ("#table_7_1 .inconsistent", '[id="comparison_2.pipe_1_v_1.0"]', "header .warning"):
        expect(page.locator(selector).first).to_contain_text(overrides)
    directory = report[1].parent
    for file in (directory / "README.md", directory / "verdicts.csv", *(directory / "tables").glob("[cpt]*[!2].*")):
        lines = file.read_text(encoding="utf-8").replace("\\_", "_").splitlines()
        assert any(overrides in line for line in lines), file
        judged = [line for line in lines if re.search(r"[|&,] ?(in)?consistent\b|; (in)?consistent", line)]
        assert all(overrides in line for line in judged if not line.startswith("In Table")), file


def test_a_cell_opens_its_verdict_runs_settings_and_commands(page, report):
    pipe, run = get_pipe_configuration(report), get_pipe_configuration(report).runs[13]
    locate_pipe_cell(page).click()
    expect(page.locator("#view-findings")).to_contain_text(re.compile("inconsistent.*published 225–18"))
    expect(page.locator("#view-plot .run")).to_have_count(20)
    expect(page.locator("#view-command")).to_have_text(pipe.format_command(pipe.seeds))
    expect(page.locator("#view-settings tr", has_text="task.games")).to_have_text("task.games1000")
    expect(page.get_by_role("link", name="Open in MLflow")).to_have_attribute("href", pipe.links[pipe.id])

    page.get_by_label("Pick a run").select_option(index=13)
    page.get_by_label("Pick a run").press("ArrowDown")
    difference = run.curve["goals_for"][-1] - run.curve["goals_against"][-1]
    expect(page.locator("#view-runs :checked")).to_have_text(f"seed 13: {difference}")
    expect(page.locator("#view-command")).to_have_text(pipe.format_command([run.seed]))
    expect(page.get_by_role("link", name="Open in MLflow")).to_have_attribute("href", pipe.links[run.id])
    page.get_by_role("button", name="goals conceded").click()
    expect(page.locator("#view-plot")).to_contain_text("goals conceded")
    expect(page.locator("#view-plot .picked")).to_have_attribute("data-run", "13")
    page.locator("#view-settings tr").last.scroll_into_view_if_needed()
    expect(page.get_by_role("button", name="Close")).to_be_in_viewport()


def test_back_closes_the_dialog_and_closing_leaves_no_history_entry(page, report):
    page.get_by_role("navigation").get_by_role("link", name="Table 7.1").click()
    for close in (page.get_by_role("button", name="Close").click, lambda: page.keyboard.press("Escape"), page.go_back):
        locate_pipe_cell(page).click()
        expect(page).to_have_url(re.compile(get_pipe_configuration(report).key))
        close()
        expect(page.locator("#view")).to_be_hidden()
        expect(page).to_have_url(re.compile("#table_7_1$"))
        expect(locate_pipe_cell(page)).to_be_in_viewport()
    page.go_back()
    expect(page).to_have_url(report[1].as_uri())


def test_claims_are_filtered_by_verdict_and_open_their_own_evidence(page):
    claims = page.locator("#claims")
    button = claims.get_by_role("button", name=re.compile(r"^\d+ no verdict"))
    button.click()
    count = int(button.inner_text().split()[0])
    expect(claims.locator("summary:visible .chip")).to_have_text(["no verdict"] * count)
    claims.get_by_role("button", name="all").click()
    claim = page.locator('[id="comparison_2.pipe_best_against_weakest"]')
    claim.locator("summary b").click()
    claim.locator("tr", has_text="goals scored at the held-out best checkpoint above that of CMAC-Q").get_by_role(
        "link"
    ).click()
    expect(page.locator("#view-plot .mean")).to_have_count(2)
    expect(page.locator("#view-plot")).to_contain_text("goals scored")
    expect(page.locator("#view-sides a")).to_have_text([re.compile("^PIPE"), re.compile("^CMAC-Q")])
    page.locator("#view-sides a").last.click()
    expect(page.locator("#view-title")).to_contain_text("CMAC-Q")


def test_runs_with_one_checkpoint_are_plotted_by_seed(page):
    page.get_by_role("link", name="scripted", exact=True).first.click()
    expect(page.locator("#view-plot .dot")).to_have_count(3)
    expect(page.locator("#view-plot")).not_to_contain_text("training games")


def test_programs_are_listed_and_replays_animate(page):
    expect(page.locator(".listing code")).to_have_text(FORMULAS)
    canvas = page.locator("canvas").first
    first_frame = canvas.evaluate("canvas => canvas.toDataURL()")
    canvas.scroll_into_view_if_needed()
    page.wait_for_function("still => document.querySelector('canvas').toDataURL() !== still", arg=first_frame)


def test_user_text_is_escaped(page):
    page.get_by_role("cell").get_by_role("link", name=HOSTILE).first.click()
    expect(page.locator("#view-title")).to_have_text(f"{HOSTILE} (1 of 3 failed)")
    expect(page.locator("#view-missing")).to_have_text(f"seed 7: {HOSTILE}")
    expect(page.locator("#view-mlflow")).to_be_hidden()
    expect(page.locator('img[src="x"]')).to_have_count(0)
    assert page.title() != "run"


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Contents").click()
    page.get_by_role("navigation").get_by_role("link", name="Published numbers", exact=True).click()
    row = page.locator('[id="comparison_2.cmac_model_1_v_1.0"]')
    for part in (row.get_by_role("link"), row.locator(".chip"), page.get_by_role("button", name="Contents")):
        expect(part).to_be_in_viewport(ratio=1)
    page.wait_for_function("[...document.images].every(image => image.width > 0.5 * image.naturalWidth)")
    row.get_by_role("link").click()
    assert page.locator("#view-plot text").first.bounding_box()["height"] >= 11


def test_the_page_alone_works_in_a_sandboxed_frame(page, report):
    """As MLflow shows an artifact."""
    embed_in_frame = """text => document.body.replaceChildren(Object.assign(document.createElement('iframe'), {
        sandbox: 'allow-scripts', width: 1200, height: 700,
        src: URL.createObjectURL(new Blob([text], {type: 'text/html'}))
    }))"""
    page.evaluate(embed_in_frame, report[1].read_text(encoding="utf-8"))
    frame = page.frame_locator("iframe")
    expect(frame.locator("output").first).not_to_be_empty()
    assert frame.locator("img").evaluate_all("images => images.length && images.every(image => image.naturalWidth > 0)")
    locate_pipe_cell(frame).click()
    expect(frame.locator("#view-plot .run")).to_have_count(20)
    frame.get_by_role("button", name="Close").click()
    frame.get_by_role("link", name="Origin").click()
    expect(frame.get_by_role("heading", name="Origin")).to_be_in_viewport()


def test_a_replay_can_be_paused_and_seeked(page, tmp_path):
    path, _ = write_replay(StubTask().replay(), "<b>mine</b>", "0123456789abcdef-0", tmp_path)
    page.goto(path.as_uri())
    expect(page.locator("h1")).to_contain_text("<b>mine</b>")
    page.get_by_role("slider").fill("90")
    expect(page.locator("output")).to_have_text("1.5 s")
    read_east_goal_pixel = "document.querySelector('canvas').getContext('2d').getImageData(1344, 416, 1, 1).data.join()"
    assert page.evaluate(read_east_goal_pixel) == "255,255,255,255"
    expect(page.get_by_role("button")).to_have_text("Play")
