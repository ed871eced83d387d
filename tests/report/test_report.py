import json
import shutil
from dataclasses import replace
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.exhibits import trained_runs
from pipeline.report import rebuild_report
from pipeline.report.pages import explorer
from pipeline.report.pages.index import _make_data_url
from pipeline.report.palette import build_palette
from tests.report.synthetic import (
    load_no_arrays,
    make_array_loader,
    make_built_in_sweep,
    make_configuration,
    make_soccer_curve,
    make_sweep,
    write_report,
)


def make_linear_row(slope, seeds=3, **options):
    runs = [{"step": np.arange(5), "score": slope * np.arange(5) + seed} for seed in range(seeds)]
    return make_configuration(f"mine slope={slope}", runs, settings={"learner.slope": slope}, **options)


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


@pytest.fixture(scope="module")
def original_report(tmp_path_factory):
    directory = tmp_path_factory.mktemp("reports") / "thesis"
    assert (
        write_report(make_sweep(make_linear_row(1), make_linear_row(2), make_linear_row(4)), directory, load_no_arrays)
        == directory / "index.html"
    )
    return directory


@pytest.fixture
def directory(original_report, tmp_path):
    return shutil.copytree(original_report, tmp_path / "copy")


def test_a_users_sweep_gets_curves_a_plot_and_a_table(original_report):
    assert {path.name for path in (original_report / "figures").iterdir()} == {
        f"mine-{name}.{kind}" for name in ("curves", "sweep") for kind in ("png", "pdf")
    }
    assert (original_report / "index.html").read_text(encoding="utf-8").count('srcset="data:image/webp') == 2
    table = pd.read_csv(original_report / "tables/mine-results.csv")
    assert table[["learner.slope", "runs", "late", "overall"]].to_numpy().tolist() == [
        [1, 3, 5, 3],
        [2, 3, 9, 5],
        [4, 3, 17, 9],
    ]
    assert table["late_high"][0] == pytest.approx(5 + 4.3027 / np.sqrt(3), abs=1e-3)
    assert {"study", "item", "kind", "verdict"} <= set(pd.read_csv(original_report / "verdicts.csv").columns)


@pytest.mark.parametrize(("height", "kind"), [(16_383, "webp"), (16_384, "png")])
def test_an_image_of_any_height_is_embedded_losslessly(tmp_path, height, kind):
    pixels = np.random.default_rng(0).integers(256, size=(height, 2, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "tall.png")
    with urlopen(_make_data_url(tmp_path, "tall.png")) as response:
        assert response.headers.get_content_subtype() == kind
        np.testing.assert_array_equal(Image.open(response), pixels)


def test_a_page_draws_some_of_many_runs_and_the_mean_of_all():
    sweep = make_sweep(make_configuration("many", [{"step": [0, 1], "reward": [0, seed]} for seed in range(301)]))
    (view,) = explorer.build_views(sweep, judge_sweep(sweep), build_palette(sweep.configurations)).values()
    (plotted_line,) = view["plots"][0]["lines"]
    assert (len(plotted_line["runs"]), plotted_line["band"][0], len(view["seeds"])) == (100, [0, 150], 301)
    assert "the first 100 are drawn" in view["about"]


def test_the_data_holds_every_runs_curve(original_report):
    frame = pd.read_parquet(original_report / "data/curves.parquet")
    assert len(frame) == 3 * 3 * 5
    assert frame[(frame.configuration == make_linear_row(4).id) & (frame.seed == 2)].value.tolist() == [
        2,
        6,
        10,
        14,
        18,
    ]


def test_a_moved_report_is_rebuilt_exactly_from_its_data(original_report, directory):
    shutil.rmtree(directory / "figures")
    rebuild_report(directory)
    assert read_files(directory) == read_files(original_report)


def test_a_rebuild_rejects_missing_or_newer_data(directory, tmp_path):
    with pytest.raises(ValueError, match="holds no whole report"):
        rebuild_report(tmp_path / "nothing")
    index = directory / "data/report.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format": 99}))
    with pytest.raises(ValueError, match="Upgrade rlfa"):
        rebuild_report(directory)


def test_missing_and_failed_runs_are_reported(tmp_path):
    failed = make_linear_row(2, seeds=0, missing={0: "it diverged", 1: "it diverged"})
    write_report(
        make_sweep(make_linear_row(1, seeds=1, missing={1: "not run"}), failed, is_evidence=False),
        tmp_path / "r",
        load_no_arrays,
    )
    for page in ("README.md", "index.html"):
        text = (tmp_path / "r" / page).read_text()
        assert "1 of 4 runs have not been run" in text
        assert "mine slope=2: seeds 0, 1 failed: it diverged" in text
        assert "Not evidence" in text
    assert "Not evidence" in (tmp_path / "r/tables/mine-results.tex").read_text()


@pytest.mark.parametrize(
    ("runs", "late"),
    [
        ([{"t": [0, 1], "y": [1, np.inf]}, {"t": [0, 1], "y": [np.nan, 3]}], np.inf),
        ([{"t": [0, 1], "y": [1, 9]}, {"t": [0, 1, 2], "y": [1, 2, 5]}], 5),  # of unequal length
        ([{"t": [0], "seed": [4], "value": [1]}], 4),  # named like the frame's own columns
        ([{"t": np.arange(50_000), "steps": np.full(50_000, 7)}], 7),
        ([{"t": [0, 1], "y": [np.nan, np.nan]}], np.nan),
        ([{"t": [0, 1]}], np.nan),
        ([{"t": [], "y": []}], np.nan),
    ],
)
def test_edge_case_curves_are_reported(tmp_path, runs, late):
    page = write_report(make_sweep(make_configuration("odd", runs)), tmp_path / "r", load_no_arrays)
    table = pd.read_csv(tmp_path / "r/tables/mine-results.csv")
    assert table.get("late", [np.nan])[0] == pytest.approx(late, nan_ok=True)
    assert page.stat().st_size < 100_000


def test_a_users_learner_joins_the_published_table(tmp_path):
    sweep = make_built_in_sweep("study=comparison_2", "task.team_size=1", "task.opponent=0.75", "seeds=4")
    study = sweep.studies[0]
    runs = [make_soccer_curve([0, 10, 20], [0, 40 + 2 * seed, 9], [5, 7, 5]) for seed in range(2)]
    user_row = make_configuration("mine", runs, "soccer", "mine", study.configurations[0].settings)
    user_row = replace(user_row, study=study.name)
    sweep = replace(sweep, studies=[replace(study, configurations=[*study.configurations, user_row])])
    write_report(sweep, tmp_path / "r", make_array_loader(sweep))
    table = (tmp_path / "r/tables/table_7_1.md").read_text()
    assert "| mine | – | 41–7 | – | – | – |" in table
    assert "| CMAC models | – (85–2) |" in table
    assert Image.open(tmp_path / "r/game.gif").n_frames > 10
    before = read_files(tmp_path / "r")
    rebuild_report(tmp_path / "r")
    assert read_files(tmp_path / "r") == before


def test_a_failed_replay_does_not_abort_the_report(tmp_path, monkeypatch):
    def raise_import_error(settings, find):
        raise ImportError("no module named mine")

    monkeypatch.setattr(trained_runs, "instantiate_settings", raise_import_error)
    sweep = make_sweep(
        make_configuration(
            "mine", [make_soccer_curve([0, 1], [0, 1], [0, 0])], "soccer", settings={"task.team_size": 1}
        )
    )
    assert "No replay of mine: no module named mine" in write_report(sweep, tmp_path / "r", load_no_arrays).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [("scale=reference",), ("seeds=1",)])
def test_every_study_gets_its_figures_in_a_small_report(tmp_path, arguments):
    sweep = make_built_in_sweep(*arguments)
    write_report(sweep, tmp_path / "r", make_array_loader(sweep))
    files = read_files(tmp_path / "r")
    for study in sweep.studies:
        # The figure of votes needs real policies. test_figures.py draws it from the reference data.
        has_figures = bool(study.presentation["figures"]) and study.name != "conditioning"
        assert any(name.startswith(f"figures/{study.name}-") for name in files) == has_figures
    assert len(files.pop("index.html")) < 8e6  # it holds a copy of every figure and table
    assert sum(map(len, files.values())) < 10e6
