"""docs/extending.md as it is written, and what happens when a user edits a learner."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pipeline.environments import make_task
from pipeline.workflows.notebook import configure
from rlfa import train
from rlfa.conformance import check_learner
from rlfa.hashing.source import find_source_files
from rlfa.training.code_dependencies import list_code_modules
from tests.science import manual
from tests.science.harness import assert_evaluation_matches_curve, assert_results_equal

PAGE = "extending.md"

# Always pushes one way or, edited, the way that the car is going.
PUSHER = """
from typing import NamedTuple
from rlfa import LANES, Learner, kernel

class Habit(NamedTuple):
    unused: int = 0

    @kernel
    def action(self, velocity):
        return {}

class Agent(NamedTuple):
    habit: Habit

    @kernel
    def act(self, turn, player, learning):
        for lane in range(LANES):
            turn.actions[lane] = self.habit.action(turn.inputs[1, lane])

    @kernel
    def end_trial(self, turn, lane, reward, terminal):
        pass

class Pusher(Learner):
    def build(self, problem, seeds):
        return Agent(Habit())
"""
CONSTANT_ACTION, VELOCITY_ACTION = "2", "2 * (velocity >= 0)"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("own")
    manual.write_files(PAGE, directory)
    return directory


def run_command(command, directory, **variables):
    tokens = shlex.split(command)
    while "=" in tokens[0]:
        variables |= dict([tokens.pop(0).split("=")])
    program, *arguments = tokens
    command = [Path(sys.executable).with_name(program), *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, env=os.environ | variables)


def test_documented_commands(directory):
    checked, in_numpy, in_numba, debugged = processes = [
        run_command(command, directory) for command in manual.read_commands(PAGE)
    ]
    assert [process.returncode for process in processes] == [0, 0, 0, 0], [process.stderr for process in processes]
    assert "No problem" in checked.stdout
    slow, fast = (
        [json.loads(line)["curve"] for line in process.stdout.splitlines()] for process in (in_numpy, in_numba)
    )
    assert slow == fast
    assert json.loads(debugged.stdout)["curve"] == [{"episode": 1, "steps": 50}]
    steps = np.mean([[row["steps"] for row in curve] for curve in fast], axis=0)
    assert steps[-5:].mean() < steps[0] / 3


def test_documented_notebook_cells(directory, monkeypatch):
    monkeypatch.chdir(directory)
    namespace = {}
    for cell in manual.read_cells(PAGE):
        exec(cell, namespace)
    assert (
        namespace["frame"].steps.tolist() == np.concatenate([curve["steps"] for curve in namespace["curves"]]).tolist()
    )


def test_the_numba_learner_conforms_and_matches_the_numpy_learner(directory):
    short = "task.team_size=2", "task.games=2", "task.test_games=1", "task.steps=400", "task.opponent=0"
    slow, fast = (
        configure(f"learner={name}", *short, config_dir=directory / "mine") for name in ("slices", "fast_slices")
    )
    assert check_learner(*fast) == []
    for numpy_result, numba_result in zip(train(*slow, range(3)), train(*fast, range(3)), strict=True):
        assert numpy_result.policy["q"].any()
        np.testing.assert_equal(numpy_result.curve, numba_result.curve)
        np.testing.assert_allclose(numpy_result.policy["q"], numba_result.policy["q"], atol=1e-12)
    assert_evaluation_matches_curve(*slow, numpy_result)
    assert_results_equal(numpy_result, next(train(*slow, [numpy_result.seed])))


def test_importing_public_names_adds_no_rlfa_module_to_the_source_hash(directory):
    own, built_in = (
        find_source_files(list_code_modules(*configure(f"learner={name}", config_dir=directory / "mine"))).keys()
        for name in ("fast_slices", "bro")
    )
    assert own - built_in == {"slices", "fast_slices"}


def test_importing_the_package_imports_nothing_else(tmp_path):
    assert run_command("python -c \"import rlfa, sys; print('numpy' in sys.modules)\"", tmp_path).stdout == "False\n"


def test_a_notebook_cell_that_is_edited_and_run_again_takes_effect():
    task, namespace, steps = make_task("mountain_car", episodes=1, max_steps=500), {"__name__": "notebook"}, []
    for action in (CONSTANT_ACTION, VELOCITY_ACTION):
        exec(PUSHER.format(action), namespace)
        steps += [result.curve["steps"][0] for result in train(task, namespace["Pusher"](), [0])]
    assert steps[0] == 500 and steps[1] < 130


def test_only_an_edited_file_is_recompiled(tmp_path):
    (tmp_path / "learner").mkdir()
    (tmp_path / "learner/pusher.yaml").write_text("_target_: pusher.Pusher")
    command = "rlfa run --config-dir . learner=pusher task=mountain_car task.episodes=1 task.max_steps=500"
    outcomes = []
    for action in (CONSTANT_ACTION, VELOCITY_ACTION, VELOCITY_ACTION):
        (tmp_path / "pusher.py").write_text(PUSHER.format(action))
        process = run_command(command, tmp_path, RLFA_CACHE_DIR=str(tmp_path / "cache"))
        outcomes.append((json.loads(process.stdout)["curve"][0]["steps"] < 130, "Compiling" in process.stderr))
    assert outcomes == [(False, True), (True, True), (True, False)]


@pytest.mark.slow
def test_the_check_finds_an_index_out_of_bounds_when_asked(tmp_path):
    (tmp_path / "learner").mkdir()
    (tmp_path / "learner/pusher.yaml").write_text("_target_: pusher.Pusher")
    (tmp_path / "pusher.py").write_text(PUSHER.format(CONSTANT_ACTION).replace("inputs[1,", "inputs[2,"))
    variables = {"NUMBA_BOUNDSCHECK": "1", "RLFA_CACHE_DIR": str(tmp_path / "cache")}
    process = run_command("rlfa check --config-dir . learner=pusher task=mountain_car", tmp_path, **variables)
    assert process.returncode == 1 and "IndexError" in process.stdout
