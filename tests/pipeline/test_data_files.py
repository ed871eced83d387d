"""Every user file that a run reads is part of its id, and is available to its worker."""

import os
import shutil
import sys

import pytest

from pipeline.store import Store
from rlfa.runtime.code_version import decode_data_path, encode_data_path
from tests.pipeline.harness import ROOT, USER_CONFIG_DIRECTORY, Process, start_reproduce

FIXTURE_DIRECTORY = ROOT / "tests/fixtures/reading"
ARGUMENTS = ["--config-dir", "mine", "task=reading", "learner=reader", "learner.map=a,b", "seeds=20", "workers=1"]
PYTHONPATH = os.pathsep.join(["helpers", str(USER_CONFIG_DIRECTORY)])
NUMBERS = {"step": 0, "at_import": 1, "kept": 2, "named": 3, "optional": 0, "listed": 2, "helper": 6, "late": 7}
EXPECTED = {"a": NUMBERS | {"map": 4}, "b": NUMBERS | {"map": 5}}


def load_last_values(output):
    """Return, by map, the curve values of the last seed of its newest configuration."""
    complete = [
        configuration for configuration in Store(output).iterate_configurations() if len(configuration.runs) == 20
    ]
    newest = {
        configuration.settings["learner.map"]: configuration
        for configuration in sorted(complete, key=lambda configuration: configuration.runs[-1].finished_at)
    }
    return {
        name: {key: value[0] for key, value in configuration.runs[-1].curve.items()}
        for name, configuration in newest.items()
    }


# Edits each file in turn, prints the number of missing runs, and reverts the edit.
COUNT_MISSING_RUNS_SCRIPT = """
import sys
from pathlib import Path
from pipeline.config.request import read_request
from pipeline.execute import find_missing_work
from pipeline.plan import plan_sweep
from pipeline.store import Store
from rlfa.hashing.source import parse_module

for file in map(Path, sys.argv[1:]):
    before = file.read_text() if file.exists() else None
    file.write_text("NUMBER = 9" if file.suffix == ".py" else "9")
    parse_module.cache_clear()
    request = read_request({!r}, ["mine"])
    work = find_missing_work(plan_sweep(request).configurations, Store(request.output))
    print(sum(len(seeds) for _, seeds in work))
    file.unlink() if before is None else file.write_text(before)
"""


@pytest.mark.slow
def test_an_edit_invalidates_the_runs_that_read_the_file_after_the_project_moves(tmp_path):
    directory = shutil.copytree(FIXTURE_DIRECTORY, tmp_path / "first")
    sweep = start_reproduce(directory, *ARGUMENTS, PYTHONPATH=PYTHONPATH).wait_for_exit()
    assert load_last_values(directory) == EXPECTED
    assert "building" in sweep.err
    assert len(sweep.out.splitlines()) == 1

    directory = directory.rename(tmp_path / "moved")
    edits = dict.fromkeys(["logs/log.txt", "unrelated.txt"], 0) | {"mine/maps/a.txt": 20, "mine/maps/b.txt": 20}
    edits |= dict.fromkeys(["mine/at_import.txt", "kept.txt", "named.txt", "optional.txt", "late.txt"], 40)
    edits |= dict.fromkeys(["mine/maps/c.txt", "helpers/helper.py"], 40)
    command = [sys.executable, "-B", "-c", COUNT_MISSING_RUNS_SCRIPT.format(ARGUMENTS[2:]), *edits]
    missing_counts = Process(command, directory, PYTHONPATH=PYTHONPATH).wait_for_exit().out.split()
    assert dict(zip(edits, map(int, missing_counts), strict=True)) == edits


@pytest.mark.parametrize(
    ("path", "named", "name"),
    [
        ("data/x.txt", "", "data/x.txt"),
        ("{root}/mine/maps/a.txt", "", "<reader>/maps/a.txt"),
        ("{root}/mine/maps/", "", "<reader>/maps/"),
        ("{root}/kept.txt", "", "<reader>/../kept.txt"),
        ("{root}/kept.txt", "{root}", "{root}/kept.txt"),
        ("/far/away.txt", "", "/far/away.txt"),
    ],
)
def test_an_encoded_path_is_relative_to_its_module_unless_it_is_a_literal(monkeypatch, path, named, name):
    monkeypatch.syspath_prepend(FIXTURE_DIRECTORY / "mine")
    from reader import Reader, Reading

    path, named, name = (text.format(root=FIXTURE_DIRECTORY) for text in (path, named, name))
    assert encode_data_path(path, Reading(steps=1), Reader(named=named, map="a")) == name
    assert decode_data_path(name) == path
