import json
import subprocess
import sys

import pytest
import yaml

from pipeline.execute.runtime_estimator import RuntimeEstimator
from tests.pipeline.harness import RLFA, TOY, USER_CONFIG_DIRECTORY, find_free_port, list_stored_runs
from tests.pipeline.stored import fill_store


def test_run_prints_a_json_line_for_each_seed(rlfa):
    status, out, _ = rlfa("run", *TOY, "seed=5", "seeds=17", "task.steps=2")
    lines = [json.loads(line) for line in out.splitlines()]
    assert (status, [line["seed"] for line in lines]) == (0, list(range(5, 22)))
    assert lines[0] == {"seed": 5, "curve": [{"step": 0, "score": 5}, {"step": 1, "score": 7}], "cpu_seconds": 0.001}


def test_run_continues_after_a_seed_diverges(rlfa):
    status, out, err = rlfa("run", *TOY, "seeds=3", "learner.fault=diverge")
    assert (status, len(out.splitlines()), err) == (1, 3, "rlfa: seed 1 failed: the weights diverged\n")


def test_help_imports_no_heavy_library():
    process = subprocess.run([sys.executable, "-X", "importtime", *RLFA, "--help"], capture_output=True, text=True)
    assert "reproduce" in process.stdout
    assert not {line.split()[-1] for line in process.stderr.splitlines()} & {"numpy", "hydra", "ray", "mlflow"}


def test_cfg_prints_resolved_settings_and_no_password(rlfa, tmp_path):
    uri = "tracking.uri=http://ann:secret@127.0.0.1:1"
    status, out, _ = rlfa("reproduce", "study=comparison_2", "--cfg", "job", "task.opponent=0", uri)
    rows = yaml.safe_load(out)["study"]["comparison_2"]
    assert (status, len(rows), [row["learner"]["trace_decay"] for row in rows[:2]]) == (0, 8, [0.8, 0.5])
    assert "secret" not in out
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("sede=3", "did you mean seed?"),
        ("+typo=1", "unknown key 'typo'"),
        ("quick", "did you mean scale=quick?"),
        ("team_size=3", "did you mean task.team_size?"),
        ("study=comparison2", "did you mean comparison_2?"),
        ("scale=Quick", "did you mean quick?"),
        ("learner=CMAC-Q", "did you mean cmac_q?"),
        ("study=comparison_2 learner.gama=0.5", "did you mean learner.gamma?"),
        ("study=comparison_2 +learner.gama=0.5", "did you mean learner.gamma?"),
        ("study=calibration task.team_size=12", "task.team_size=12: it should be less than or equal to 11"),
        ("learner=cmac_q learner.gamma=0.5,1.5", "learner.gamma=1.5: it should be less than"),
        ("learner=cmac_q learner.cells=0", "learner.cells=0: it should be greater than or equal to"),
        ("learner=cmac_q learner.gamma=nan", "learner.gamma=nan"),
        ("learner=cmac_q learner.gamma=${nowhere}", "nowhere"),
        ("learner=cmac_q learner.gamma=[1", "cannot read the override"),
        ("learner=cmac_q learner.gamma=interval(0,1)", "sweep with commas"),
        ("task=mountain_car learner=bro", "cannot do the task mountain_car; it can do soccer"),
        ("study=calibration task=mountain_car", "no chosen study has the task mountain_car"),
        ("+learner=pipe", "name that with study="),
        ("seeds=0", "seeds=0: it should be greater than or equal to 1"),
        ("seed=1,2", "seed=FIRST seeds=COUNT"),
        ("workers=many", "workers=many"),
        ("output=", "output="),
        ("output=~nosuch/x", "cannot resolve directory '~nosuch/x'"),
        ("--config-dir ~nosuch", "cannot resolve directory '~nosuch'"),
        ("learner=[]", "names no learner"),
        ("seeds=true", "seeds=True"),
        ("+experiment=comparison2", "did you mean comparison_2?"),
        ("hydra/launcher=ray", "use workers=N or cluster.address"),
        ("hydra/sweeper=optuna", "use `rlfa tune`"),
        ("hydra.run.dir=x", "use output=DIR"),
        ("study=tiling_size seeds=50000", "1,400,000 runs; the limit is 100,000"),
        ("learner=cmac_q learner.cells=range(1,999) task.games=range(999)", "the limit is 5,000"),
        ("learner=cmac_q learner.cells=range(999999999999)", "between 1 and 5,000 values"),
        ("learner=cmac_model learner.cells=250 learner.filters=16", "MiB"),
        ("study=calibration cluster.address=local", "should be HOST:PORT"),
        ("study=calibration tracking.uri=localhost:5000", "should start with http://"),
        ("--config-dir nowhere", "is not a directory"),
    ],
)
def test_invalid_overrides_give_a_one_line_error_before_ray_starts(rlfa, overrides, message):
    status, out, err = rlfa("reproduce", *overrides.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"study/mine.yaml": "rows: [\n"}, "line 2"),
        ({"study/mine.yaml": "- a list"}, "mine.yaml"),
        ({"study/mine.yaml": "seeds: 1\nseeds: 2"}, "duplicate key"),
        ({"study/mine.yaml": "learner: bro".encode("utf-16")}, "mine.yaml"),
        ({"study/mine.yaml": ""}, "every row needs a learner"),
        ({"study/mine.yaml": "learner: bro\nswep: {}"}, "did you mean sweep?"),
        ({"study/mine.yaml": "learner: bro\n7: 1"}, "mine.yaml"),
        ({"study/mine.yaml": "learner: bro\ntask: {games: 3}"}, "task.SETTING: VALUE"),
        ({"study/mine.yaml": "learner: bro\ntask.game: 3"}, "did you mean task.games?"),
        ({"study/mine.yaml": "learner: bro\ntask.games: [3, 4]"}, "under `sweep`"),
        ({"study/mine.yaml": "learner: bro\nsweep: {task.games: 3}"}, "valid list"),
        ({"study/mine.yaml": "learner: bro\nscales: {quik: {seeds: 2}}"}, "did you mean quick?"),
        ({"study/mine.yml": "learner: bro"}, "end in .yaml"),
        ({"study/mine.yaml.txt": "learner: bro"}, "end in .yaml"),
        ({"published/mine.json": "{}"}, "end in .yaml"),
        ({"learner/mine.YAML": "a: 1"}, "end in .yaml"),
        ({"Studies/mine.yaml": "learner: bro"}, "move it to study/"),
        ({"experiment/mine.yaml": "learner: bro"}, "move it to study/"),
        ({"mine.yml": "learner: bro"}, "move it to one of task/"),
        ({"study/old/mine.yaml": "learner: bro"}, "not a subdirectory"),
        ({"config.yaml": "seeds: 3"}, "go on the command line"),
        ({"learner/pipe.yaml": "population: 3"}, "already a learner named pipe"),
        ({"study/mine.yaml": "learner: x", "learner/x.yaml": "a: 1"}, "needs a `_target_"),
        ({"study/mine.yaml": "learner: x", "learner/x.yaml": "_target_: os.getcwd"}, "is not a subclass of"),
        ({"study/mine.yaml": "learner: x", "learner/x.yaml": "_target_: x.X", "x.py": "def"}, "SyntaxError"),
    ],
)
def test_an_invalid_file_gives_a_one_line_error(rlfa, own, files, message):
    status, _, err = rlfa("reproduce", "--config-dir", own(files), "study=mine")
    assert (status, err.count("\n")) == (2, 1)
    assert message in err


def test_a_config_directory_may_contain_notes_data_and_included_files(rlfa, own):
    files = {"learner/x.yaml": "defaults:\n  - base/steep@_here_\n_target_: toy.Slope\nnote: data/grid.yaml"}
    files |= {"learner/base/steep.yaml": "slope: 9", "data/grid.yaml": "a: 1", "learner/table.csv": "1"}
    files |= {"study/README.md": "", "study/.x.yaml.swp": "", "environment.yml": "name: x", "notes.txt": ""}
    status, out, err = rlfa("run", *TOY, "--config-dir", own(files), "learner=x", "--cfg", "job")
    assert (status, err, yaml.safe_load(out)["learner"]["slope"]) == (0, "", 9)


def test_output_of_user_code_goes_to_stderr(rlfa, own):
    module = "from toy import Toy\nprint('a')\nclass Loud(Toy):\n    def run(self, *args):\n        print('b')\n"
    module += "        return super().run(*args)\n    def problem(self, learner):\n        print('c')\n"
    module += "        return super().problem(learner)\n"
    directory = own({"loud.py": module, "task/loud.yaml": "_target_: loud.Loud\nsteps: 1"})
    status, out, err = rlfa("run", *TOY, "--config-dir", directory, "task=loud")
    assert (status, json.loads(out)["seed"], set(err.split())) == (0, 0, {"a", "b", "c"})


def test_info_lists_the_files(rlfa):
    for arguments in (["--info"], ["reproduce", "--info", "searchpath"]):
        status, out, _ = rlfa(*arguments, "--config-dir", USER_CONFIG_DIRECTORY)
        assert status == 0
        assert ["slopes", str(USER_CONFIG_DIRECTORY / "study/slopes.yaml")] in [
            line.split() for line in out.splitlines()
        ]


def test_unsupported_hydra_flags_are_rejected_with_an_alternative(rlfa, capsys):
    with pytest.raises(SystemExit, match="2"):
        rlfa("reproduce", "--config-name", "maze")
    assert "use study=NAME" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "choices"),
    [
        ("rlfa rep", ["replay ", "report ", "reproduce "]),
        ("rlfa run see", ["seed=", "seeds="]),
        (f"rlfa status -cd {USER_CONFIG_DIRECTORY} study=maze,slo", ["maze,slopes"]),
        ("rlfa run learner=tile_sarsa learner.ti", ["learner.tiles=", "learner.tilings="]),
        ("rlfa run -cd nowhere study=", []),
    ],
)
def test_the_shell_completes_commands_names_and_settings(rlfa, monkeypatch, line, choices):
    monkeypatch.setenv("COMP_LINE", line)
    assert rlfa("-sc", "query=bash")[1].splitlines() == choices


def test_an_unwritable_output_directory_is_rejected(rlfa, tmp_path):
    (tmp_path / "file").touch()
    status, _, err = rlfa("reproduce", *TOY, "output=file/inside")
    assert status == 2
    assert "cannot write to" in err


def test_a_wrong_cluster_address_never_leads_to_a_local_run(rlfa, tmp_path):
    status, _, err = rlfa("reproduce", *TOY, f"cluster.address=127.0.0.1:{find_free_port()}")
    assert status == 1
    assert "no Ray cluster answers at 127.0.0.1" in err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("password", ["hunter2", "hunter2/x", "x#hunter2"])
def test_a_wrong_server_is_refused_without_its_password(rlfa, password, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    status, out, err = rlfa("reproduce", *TOY, f"tracking.uri=http://ann:{password}@127.0.0.1:{find_free_port()}")
    assert status != 0
    assert "hunter2" not in out + err
    assert "127.0.0.1" in err or "%2F" in err


def test_status_counts_past_a_thousand_runs_and_writes_nothing(rlfa, tmp_path):
    store, (row,) = fill_store(tmp_path, "task=toy", "learner=slope", "seeds=1100", "task.seconds=0")
    store.save_failure(row.id, 1101, "it broke")
    (store.results_directory / row.id / "failed-1 (copy).txt").touch()
    before = sorted(tmp_path.rglob("*"))
    status, out, _ = rlfa("status", *TOY, "seeds=1105")
    assert (status, out.splitlines()[1].split()[:4]) == (0, ["sweep", "1100", "1", "4"])
    assert "seed=1101 failed: it broke" in out
    assert sorted(tmp_path.rglob("*")) == before


def test_status_estimates_the_time(rlfa, monkeypatch):
    # Ignore the timings of earlier sweeps on this machine.
    monkeypatch.setattr(RuntimeEstimator, "of_this_machine", RuntimeEstimator)
    _, out, _ = rlfa("status", *TOY, "task.seconds=600", "learner.slope=1,2,3,4", "workers=2")
    assert out.splitlines()[-1].endswith("20 min")


def test_replay_finds_a_run_by_id_or_by_settings(rlfa, tmp_path):
    overrides = "learner=go", "task.games=0", "task.test_games=1", "task.steps=100", "seed=2"
    status, _, err = rlfa("replay", *overrides)
    assert status == 2
    assert "rlfa reproduce task=soccer learner=go" in err
    fill_store(tmp_path, *overrides, "seeds=1")
    (run,) = list_stored_runs(tmp_path)
    status, out, _ = rlfa("replay", run.id)
    assert status == 0
    assert {(tmp_path / line).suffix for line in out.splitlines() if (tmp_path / line).exists()} >= {".html", ".gif"}
    assert rlfa("replay", *overrides)[:2] == (0, out)


def test_check_prints_the_problems(rlfa, monkeypatch):
    monkeypatch.setattr("rlfa.conformance.check_learner", lambda _, learner: ["too steep"] * (learner.slope > 5))
    assert rlfa("check", *TOY)[:2] == (0, "No problem found with slope on toy.\n")
    assert rlfa("check", *TOY, "learner.slope=6")[:2] == (1, "too steep\n")
