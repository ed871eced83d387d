"""Stored runs through the commands, and docs/trained-teams.md as it is written."""

import json
import shlex
import shutil
from dataclasses import replace

import pytest

from pipeline import configure, load, load_agent
from pipeline.config.catalog import Catalog
from pipeline.config.overrides import REMOVED
from pipeline.exhibits import collect_exhibits
from pipeline.plan.stored_runs import StoredRuns
from pipeline.schema.sweep import map_configurations
from pipeline.store.versions import attach_sweep_runs
from rlfa import train
from tests.pipeline.harness import start_reproduce
from tests.pipeline.stored import fill_store, plan_configurations, plan_from_overrides
from tests.science import manual
from tests.science.harness import get_last_row

PAGE = "trained-teams.md"
TEAM = ("learner=q_lin", "task.team_size=2", "task.games=4", "task.test_every=2", "task.test_games=1", "task.steps=900")


def store_run(output, *overrides):
    store, (row,) = fill_store(output, *overrides, f"output={output}", "seed=1", "seeds=1")
    return store.load_runs(row.id)[1]


@pytest.fixture
def run(tmp_path):
    return store_run(tmp_path, *TEAM)


def test_evaluate_repeats_the_last_test_phase_by_default(run, rlfa):
    status, out, err = rlfa("evaluate", run.id.upper())
    assert (status, json.loads(out)) == (0, get_last_row(run)) and "version" not in err
    assert rlfa("evaluate", *TEAM, "seed=1")[1] == out
    lines = rlfa("evaluate", run.id, "seed=0", "seeds=17")[1].splitlines()
    assert len(lines) == 17 and lines[1] == out.strip() != lines[0]
    against = {name: json.loads(rlfa("evaluate", run.id, f"task.opponent={name}")[1]) for name in ("NO", "go")}
    assert against["NO"]["goals_against"] == 0 and against["NO"] != against["go"] != get_last_row(run)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate", "name one run"),
        ("evaluate 0123456789abcdef-1", "has no run 0123456789abcdef-1"),
        ("evaluate best", "not the id of a run"),
        ("evaluate RUN@3", "no checkpoint"),
        ("evaluate RUN task.team_size=3", "is a team of 2, but the task has teams of 3"),
        ("evaluate RUN task.inputs=extended", "takes 14 inputs"),
        ("evaluate RUN task.oponent=GO", "did you mean task.opponent"),
        ("evaluate RUN task.opponent=GOOD", "NO, BRO, GO or a stored run's id"),
        ("evaluate RUN task.opponent=0,1", "one value"),
        ("evaluate RUN task.games=9", "trained already"),
        ("evaluate RUN task.pretrain.games=9", "trained already"),
        ("replay RUN learner.gamma=0.5", "trained already"),
        ("replay RUN task.opponent=0123456789abcdef-1", "has no run 0123456789abcdef-1"),
        ("reproduce learner=q_lin task.opponent=RUN", "is a team of 2, but the task has teams of 1"),
        ("run learner=q_lin task=maze task.start_from=RUN", "trained on the task soccer, not maze"),
    ],
)
def test_bad_input_is_named(arguments, cause, run, rlfa):
    status, out, err = rlfa(*arguments.replace("RUN", run.id).split())
    assert (status, out) == (2, "") and cause in err


def test_a_policy_of_another_shape_is_rejected(tmp_path, rlfa):
    maze = ("task=maze", "learner=cmac_q", "task.episodes=1")
    status, out, err = rlfa("run", *maze, f"task.start_from={store_run(tmp_path, *maze).id}", "learner.cells=3")
    assert (status, out) == (2, "") and "which the stored policy lacks" in err


def test_a_replay_with_overrides_keeps_the_default_replay(run, rlfa):
    default_paths, changed_paths = rlfa("replay", run.id)[1], rlfa("replay", run.id, "task.opponent=GO")[1]
    assert len({*default_paths.split(), *changed_paths.split()}) == 4


def test_a_run_loads_after_its_opponent_is_deleted(tmp_path, rlfa):
    opponent = store_run(tmp_path, "learner=go", *TEAM[1:])
    run = store_run(tmp_path, *TEAM, f"task.opponent={opponent.id}")
    ids = {
        plan_configurations(*TEAM, f"task.opponent={name}")[0].id
        for name in (opponent.id.upper(), f"{opponent.id}@last")
    }
    assert ids == {run.configuration}
    shutil.rmtree(opponent.file.parent)
    assert rlfa("evaluate", run.id, "task.opponent=BRO")[0] == 0
    assert f"has no run {opponent.id}" in rlfa("evaluate", run.id)[2]
    assert load_agent(run.id).task.opponent == opponent.id


ODD = """
import numpy as np
from rlfa import LANES, Learner

class Odd(Learner):
    mode: str

    def build(self, problem, seeds):
        print("building")
        return Agent(self.mode)

class Agent:
    # It has one action until it has been trained, and then acts at random.
    def __init__(self, mode):
        self.mode, self.trained = mode, np.zeros((LANES, 1))

    def act(self, turn, player, learning):
        self.trained[:] += learning
        chance = np.random.random() if self.mode == "draws" else turn.chance
        turn.actions[:] = np.where(self.trained[:, 0] > 0, 4 * chance, 1)

    def end_trial(self, turn, lane, reward, terminal):
        pass

    def policy(self, lane):
        view = self.trained[lane]
        return {"copies": {"trained": view.copy()}, "forgets": {}}.get(self.mode, {"trained": view})
"""


@pytest.fixture
def store_user_run(tmp_path, own):
    """Return a function that stores a run of a user's learner in a given mode, and returns the arguments naming it."""
    directory = own({"odd.py": ODD, "learner/odd.yaml": "_target_: odd.Odd"})

    def store_odd_run(mode, *task):
        arguments = ("learner=odd", f"learner.mode={mode}", *task, f"output={tmp_path}", "seeds=1")
        _, (row,) = fill_store(tmp_path, *arguments, config_directories=[directory])
        return f"{row.id}-0", "--config-dir", directory

    return store_odd_run


SOLO = ("task.games=1", "task.test_games=2", "task.opponent=NO")


@pytest.mark.slow
def test_a_policy_that_cannot_be_restored_is_detected(store_user_run, rlfa, capsys):
    copies, forgets = store_user_run("copies", "task=maze", "task.episodes=1"), store_user_run("forgets", *SOLO)
    capsys.readouterr()
    for command in ("evaluate", "replay"):
        status, out, err = rlfa(command, *copies)
        assert (status, out) == (2, "") and "gives a copy of trained" in err
    status, out, err = rlfa("evaluate", *forgets)
    assert (status, out) == (2, "") and "`policy(lane)` omits state" in err


def test_seeds_are_independent_in_user_code_that_prints_and_uses_np_random(store_user_run, rlfa, capsys):
    run = store_user_run("draws", "task=maze", "task.episodes=1", "task.max_steps=100")
    capsys.readouterr()
    together = rlfa("evaluate", *run, "seed=0", "seeds=2")[1].splitlines()
    assert list(map(json.loads, together)) == [json.loads(rlfa("evaluate", *run, f"seed={seed}")[1]) for seed in (0, 1)]


def test_a_stored_replay_is_kept_when_its_code_is_unavailable(tmp_path):
    store, _ = fill_store(tmp_path, *TEAM, "seeds=1")
    sweep = attach_sweep_runs(plan_from_overrides(*TEAM, "seeds=1"), store, {})
    (replay,) = collect_exhibits(sweep)
    missing_target = {"learner._target_": "gone.Learner"}
    without_code = map_configurations(
        sweep,
        lambda configuration: replace(configuration, pairing=None, settings=configuration.settings | missing_target),
    )
    assert [exhibit["kind"] for exhibit in collect_exhibits(without_code, [])] == ["no replay"]
    previous = [replay | {"seed": 7, "scene": {}}, replay]
    assert collect_exhibits(without_code, previous) == [replay]


def test_a_change_inside_a_dict_keeps_the_rest_of_it(tmp_path):
    lake = ("learner=cmac_q", "task=gymnasium", "task.id=FrozenLake-v1")
    task, _ = configure(*lake, "+task.options={is_slippery:false,map_name:8x8}", "~task.options.map_name")
    assert task.options == {"is_slippery": False}
    runs = StoredRuns(tmp_path, Catalog())
    for change in ({"task.options": {"map_name": "4x4"}}, {"task.options.map_name": "4x4"}):
        assert runs.override_task(task, change).options == {"is_slippery": False, "map_name": "4x4"}
    assert runs.override_task(task, {"task.options.is_slippery": REMOVED}).options == {}


@pytest.mark.slow
def test_the_manual_page_runs(tmp_path, rlfa):
    """Only the sweep against a stored opponent starts Ray, whose workers are sent that run."""
    first, *others = (shlex.split(command)[1:] for command in manual.read_commands(PAGE))
    store, (row,) = fill_store(tmp_path, *first[1:])
    run = store.load_runs(row.id)[0]
    for arguments in ([argument.replace("RUN_ID", run.id) for argument in arguments] for arguments in others):
        if arguments[0] == "reproduce":
            start_reproduce(tmp_path, *arguments[1:], "workers=1").wait_for_exit()
            (alone,) = train(*configure(*arguments[1:]), [1])
            assert load(*arguments[1:]).query("seed == 1").goals_for.tolist() == alone.curve["goals_for"].tolist()
        else:
            status, out, err = rlfa(*arguments)
            assert status == 0, err
            assert arguments != ["evaluate", run.id] or json.loads(out) == get_last_row(run)
    namespace = {}
    for cell in manual.read_cells(PAGE):
        exec(cell.replace("RUN_ID", run.id), namespace)
    assert namespace["values"].shape == (4,) and len(namespace["scores"]) == 4
