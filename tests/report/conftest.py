from contextlib import nullcontext

import pytest

from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.exhibits import replays, trained_runs
from pipeline.report import data
from tests.report import synthetic


@pytest.fixture(autouse=True, scope="module")
def stub_replays():
    """Replace the task of every replay with a stub, so that no kernel is compiled."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trained_runs, "instantiate_settings", synthetic.instantiate_stubs)
        patch.setattr(replays, "seed_user_code", lambda *_, **__: nullcontext())
        yield


@pytest.fixture
def loaded(tmp_path_factory):
    """A function that saves a sweep as report data and loads it again."""

    def save_and_load(sweep):
        data_directory = tmp_path_factory.mktemp("report") / "data"
        data.save_report_data(sweep, data_directory)
        return data.load_report_data(data_directory)

    return save_and_load


@pytest.fixture
def judged(loaded):
    """A function that returns a sweep's findings by id, and its scoreboard."""

    def judge(sweep):
        scoreboard = judge_sweep(loaded(sweep))
        return {finding.item.id: finding for finding in scoreboard.findings}, scoreboard

    return judge
