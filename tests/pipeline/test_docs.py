"""The examples in the pipeline's manual work as printed."""

import re
import shlex

import pandas as pd
import pytest

from pipeline.config.request import read_request
from pipeline.plan import plan_sweep
from pipeline.report import write_report
from pipeline.store.versions import attach_sweep_runs
from tests.pipeline.harness import ROOT
from tests.pipeline.stored import fill_store


def find_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def config_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/own-studies.md").read_text()
    for name, content in re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    return tmp_path / "mine"


@pytest.mark.parametrize("page", ["running.md", "own-studies.md", "clusters.md"])
def test_each_command_is_accepted(page, config_directory, rlfa):
    lines = [line for block in find_code_blocks(page, "sh") for line in block.splitlines() if line.startswith("rlfa ")]
    assert lines
    for line in lines:
        _, command, *arguments = shlex.split(line.replace('"$@"', ""), comments=True)
        status, _, err = rlfa(command.replace("replay", "run"), "--cfg", "job", *arguments)
        assert status == 0, (line, err)


def test_the_study_has_six_configurations_and_two_baselines(config_directory):
    configurations = plan_sweep(read_request(["study=exploration"], [config_directory])).configurations
    assert [row.name for row in configurations if row.is_baseline] == ["greedy, 6×6 tiles", "greedy, 10×10 tiles"]
    assert len(configurations) == 6
    assert configurations[-1].label == "exploring tiles=10 epsilon=0.2"
    assert configurations[-1].name == "exploring, 10×10 tiles, ε = 0.2"


def test_the_learner_has_its_own_and_inherited_labels(config_directory):
    arguments = ["task=mountain_car", "learner=fine_tiles", "learner.learning_rate=0.5,1", "learner.tiles=4,5"]
    names = [row.name for row in plan_sweep(read_request(arguments, [config_directory])).configurations]
    assert (names[0], names[-1]) == ("Fine tiles, α = 0.5, 4×4 tiles", "Fine tiles, full steps, 5×5 tiles")


def test_the_example_tables_and_figures_are_written(config_directory, tmp_path, caplog):
    arguments = ["study=tiles", "scale=quick"]
    store, configurations = fill_store(tmp_path, *arguments, config_directories=[config_directory])
    write_report(
        attach_sweep_runs(plan_sweep(read_request(arguments, [config_directory])), store, {}), tmp_path / "report"
    )
    figures = {path.stem for path in (tmp_path / "report/figures").glob("*.pdf")}
    assert figures == {"tiles-curves", "tiles-spread", "tiles-cost_to_go"}
    slowest = pd.read_csv(tmp_path / "report/tables/tiles-slowest.csv", index_col="name").steps
    assert slowest.to_dict() == {
        row.name: max(run.curve["steps"].max() for run in store.load_runs(row.id).values()) for row in configurations
    }
    assert not caplog.records
