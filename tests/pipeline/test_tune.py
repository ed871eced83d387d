"""`rlfa tune`. On the toy task a trial's score is slope * 2 + its mean seed, so the best slope is the largest."""

import csv
import re
import shlex
from contextlib import nullcontext
from itertools import product

import pytest
import yaml

from pipeline.config.overrides import parse_override
from pipeline.config.search_space import build_dimension
from pipeline.workflows.notebook import configure
from pipeline.workflows.tune.proposals import Proposer
from pipeline.workflows.tune.request import read_tune_request
from rlfa.interface import DIVERGED
from rlfa.training import train
from tests.pipeline.harness import RLFA, ROOT, TOY, USER_CONFIG_DIRECTORY, Process, list_stored_runs
from tests.pipeline.logged import list_mlflow_runs

SEARCH = *TOY, "direction=maximize", "seeds=2"


@pytest.fixture
def trained_batches(monkeypatch):
    """Train in this process instead of on Ray. Returns the slope and the first seed of each trained batch."""
    batches = []

    def execute_work(work, request, store, progress):
        for configuration, seeds in work:
            batches.append((configuration.setting("learner.slope"), seeds[0]))
            try:
                results = list(train(*configuration.pairing, seeds))
                errors = {result.seed: f"{DIVERGED}: {result.error}" for result in results if result.error}
            except ZeroDivisionError as error:
                results, errors = [], dict.fromkeys(seeds, str(error))
            if successful := [result for result in results if not result.error]:
                store.save(configuration, successful, {})
            for seed, error in errors.items():
                store.save_failure(configuration.id, seed, error)
            yield configuration.id

    monkeypatch.setattr("pipeline.workflows.reproduce.connect_ray", lambda *_: nullcontext())
    monkeypatch.setattr("pipeline.workflows.reproduce.execute_work", execute_work)
    return batches


@pytest.fixture
def without_report(monkeypatch):
    """Skip the report, which takes most of a small search's time."""
    monkeypatch.setattr("pipeline.workflows.reproduce.SweepRunner.report", lambda *_: "index.html")


def test_a_search_finds_the_best_trial_validates_it_and_resumes(rlfa, trained_batches, tmp_path):
    search = "tune", *SEARCH, "learner.slope=interval(0,10)", "learner.fault=choice(no,diverge)", "learner.note=kept"
    status, out, _ = rlfa(*search, "trials=20")
    slope = yaml.safe_load((tmp_path / "tuned/learner/slope_tuned.yaml").read_text())["slope"]
    table = next((tmp_path / out.splitlines()[-1]).parent.glob("tables/*trials.csv"))
    rows = list(csv.DictReader(table.open(encoding="utf-8-sig")))
    assert (status, len(rows)) == (0, 20)
    assert all((row["score"] == "") == (row["learner.fault"] == "diverge") for row in rows)
    assert slope == max(float(row["learner.slope"]) for row in rows if row["score"]) > 8
    assert trained_batches[-2:] == [(2, 2), (slope, 2)]
    # The gain on each held-out seed is the difference of the slopes, times two steps.
    assert f"Each of these seeds shows a gain of {2 * (slope - 2):.3g};" in " ".join(out.split())
    assert "The first 16 trials were random" in " ".join(out.split())
    assert f"{sum(not row['score'] for row in rows)} with diverged runs." in " ".join(out.split())
    _, winner = configure(
        "task=toy", "learner=slope", f"learner.slope={slope}", "learner.note=kept", config_dir=USER_CONFIG_DIRECTORY
    )
    usage_arguments = shlex.split(re.search(r"Use it with: (.*)", out)[1])
    assert (
        yaml.safe_load(rlfa("run", "task=toy", *usage_arguments, "--cfg", "job")[1])["learner"]["slope"] == winner.slope
    )
    assert len(list_mlflow_runs(tmp_path, "slope_trials")[0]) == len(
        {row["learner.slope"] + row["learner.fault"] for row in rows}
    )

    first_slopes = {slope for slope, seed in trained_batches if seed == 0}
    trained_batches.clear()
    assert rlfa(*search, "trials=22")[0] == 0
    assert (
        len({slope for slope, seed in trained_batches if seed == 0} - first_slopes)
        <= 2
        >= sum(seed == 0 for _, seed in trained_batches)
    )
    assert len(list((tmp_path / "tuned/learner").iterdir())) == 2


def test_the_tuned_file_has_the_overrides_that_all_configurations_share(
    rlfa, own, trained_batches, without_report, tmp_path
):
    study = "task: toy\nlearner: slope\nlearner.note: given\nsweep: {learner.bounds: [[0, 1], [0, 2]]}"
    config_dir_arguments = (
        "--config-dir",
        str(USER_CONFIG_DIRECTORY),
        "--config-dir",
        str(own({"study/mine.yaml": study})),
    )
    search = "study=mine", "learner=slope", "direction=maximize", "seeds=2", "learner.slope=choice(3,3)", "trials=1"
    assert rlfa("tune", *config_dir_arguments, *search)[0] == 0
    winner = yaml.safe_load((tmp_path / "tuned/learner/slope_tuned.yaml").read_text())
    assert winner == {"defaults": ["slope", "_self_"], "note": "given", "slope": 3}


def test_a_best_trial_below_the_default_is_reported_as_a_loss(rlfa, trained_batches, without_report):
    _, out, _ = rlfa("tune", *TOY, "direction=minimize", "learner.slope=3,4", "task.steps=2,4", "trials=6", "seeds=1")
    assert "was learner.slope=3," in out
    assert "shows a loss of 2;" in " ".join(out.split())  # one more for each step, over 1 and 3 steps


def test_the_default_direction_is_that_of_the_recorded_measure(rlfa, trained_batches):
    car = "task=mountain_car", "learner=tile_sarsa", "task.episodes=20", "task.max_steps=500", "seeds=2"
    _, out, _ = rlfa("tune", *car, "learner.learning_rate=1e-9,0.5", "learner.epsilon=0", "trials=6")
    assert "was learner.learning_rate=0.5," in out
    assert "Each of these seeds shows no difference" in " ".join(out.split())  # 0.5 is the default
    status, _, err = rlfa("tune", *TOY, "learner.slope=1,2")
    assert (status, "does not say if more score is better" in err) == (2, True)


@pytest.mark.parametrize(
    ("text", "coordinate", "value"),
    [
        ("learner.cells=interval(2.5,9)", 3, 3),
        ("learner.rate=tag(log,interval(1e-4,1))", 0.00123456, 0.001235),
        ("learner.rate=interval(0.99991,0.99999)", 0.99998, 0.99999),
        ("learner.rate=range(10,50,10)", 2, 30),
        ("learner.rate=choice([1,2],{a:b})", 1, {"a": "b"}),
    ],
)
def test_hydra_sweeps_convert_to_dimensions(text, coordinate, value):
    dimension = build_dimension(parse_override(text), lambda key, _: key == "learner.cells")
    assert (dimension.get_value(coordinate), type(dimension.get_value(coordinate))) == (value, type(value))
    assert getattr(dimension.distribution, "log", False) == ("log" in text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learner.epsilon=interval(0.5,0.5)", "the interval is empty"),
        ("learner.epsilon=interval(1,0)", "the interval is empty"),
        ("learner.epsilon=interval(0,inf)", "empty or unbounded"),
        ("learner.tiles=interval(2.2,2.8)", "the interval is empty"),
        ("learner.tiles=interval(1,inf)", "empty or unbounded"),
        ("learner.epsilon=tag(log,interval(0,1))", "must start above 0"),
        ("learner.epsilon=tag(lg,interval(0.1,1))", "the only tag is log"),
        ("learner.epsilon=interval(0,2)", "learner.epsilon=2.0: it should be less than"),
        ("learner.epsilo=interval(0,1)", "did you mean learner.epsilon?"),
        ("learner.epsilon=0.1", "name what to search"),
        ("learner.epsilon=0,1 task.episodes=interval(1,9)", "only a learner's settings"),
        ("learner.epsilon=0,1 learner=tile_sarsa,cmac_q", "the one learner"),
        ("learner.tiles=4,8 study=tiling_size", "the study varies learner.tiles"),
        ("learner.epsilon=0,1 trials=0", "trials=0"),
        ("learner.epsilon=0,1 trials=5000 seeds=100", "the limit is 100,000"),
    ],
)
def test_an_invalid_search_is_rejected_before_it_starts(rlfa, tmp_path, arguments, message):
    status, _, err = rlfa("tune", "task=mountain_car", "learner=tile_sarsa", *arguments.split())
    assert (status, err.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert message in err


def run_proposer(sweeps, trial_count, round_size):
    """Return the proposer and its proposals, for a score that peaks where every value is 3."""
    space = {
        f"k{index}": build_dimension(parse_override(f"key={sweep}"), lambda *_: False)
        for index, sweep in enumerate(sweeps)
    }
    proposer, proposals = Proposer(space, seed=0), []
    while len(proposals) < trial_count and not proposer.is_exhausted:
        size = min(round_size, trial_count - len(proposals))
        for proposal in [proposer.propose_values() for _ in range(size) if not proposer.is_exhausted]:
            proposer.record_score(proposal, -sum((value - 3) ** 2 for value in proposal.values.values()))
            proposals.append(proposal)
    return proposer, proposals


@pytest.mark.parametrize("round_size", [1, 8, 64])
@pytest.mark.parametrize(
    "space",
    [
        {"choice(1,2,3,4,5,6,6)": range(1, 7)},
        {"choice(1,2,3)": [1, 2, 3], "range(0,8,2)": [0, 2, 4, 6], "int(interval(2,4))": [2, 3, 4]},
        {"tag(log,int(interval(1,30)))": range(1, 31)},
        {"interval(0.99975,1.003)": [0.99975, 0.9998, 0.9999, 1, 1.001, 1.002, 1.003]},
    ],
)
def test_a_finite_space_is_exhausted_without_repeats(space, round_size):
    expected = sorted(product(*space.values()))
    proposer, proposals = run_proposer(space, len(expected), round_size)
    assert sorted(tuple(proposal.values.values()) for proposal in proposals) == expected
    assert proposer.is_exhausted


def test_a_longer_search_extends_a_shorter_one_and_approaches_the_optimum():
    sweeps = ["shuffle(range(-20,20))", "int(interval(-20,20))"]
    (_, shorter), (proposer, longer) = (run_proposer(sweeps, trial_count, 8) for trial_count in (37, 100))
    points = [tuple(proposal.values.values()) for proposal in longer]
    assert longer[:37] == shorter
    assert (len(set(points)), (3, 3) in points, proposer.is_exhausted) == (100, True, False)


@pytest.mark.parametrize(("round_size", "expected"), [(1, 10), (8, 16), (64, 20)])
def test_trials_marked_as_random_ignore_the_scores(round_size, expected, monkeypatch):
    _, proposals = run_proposer(["interval(0,10)"], 20, round_size)
    record_score = Proposer.record_score
    monkeypatch.setattr(Proposer, "record_score", lambda self, proposal, score: record_score(self, proposal, -score))
    _, inverted = run_proposer(["interval(0,10)"], 20, round_size)
    assert [proposal.is_random for proposal in proposals] == [index < expected for index in range(20)]
    assert proposals[:expected] == inverted[:expected]
    assert expected == 20 or proposals[expected : expected + 2] != inverted[expected : expected + 2]


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("learner.slope=1,2,3,4,5,6", ["best of 6 trials was learner.slope=6,", "search space is exhausted"]),
        ("learner.slope=interval(0,1) trials=12 trials_at_once=64", ["All 12 trials were random"]),
    ],
)
def test_the_summary_and_the_report_describe_the_search(rlfa, trained_batches, tmp_path, overrides, expected):
    status, stdout, _ = rlfa("tune", *SEARCH, *overrides.split())
    page = (tmp_path / stdout.splitlines()[-1]).read_text()
    assert status == 0
    assert all(text in " ".join(stdout.split()) and text in page for text in expected)


@pytest.mark.parametrize(("fault", "outcome"), [("diverge", "diverged"), ("raise", "failed")])
def test_a_trial_that_fails_on_a_held_out_seed_is_not_saved(rlfa, trained_batches, tmp_path, fault, outcome):
    # The trials use seed 0 only, and the fault occurs on seed 1. A batch that raises loses all its seeds.
    status, stdout, _ = rlfa("tune", *SEARCH, "seeds=1", f"learner.fault=choice({fault})")
    count = 1 if fault == "diverge" else 16
    assert f"of its runs {count} of 16 {outcome}. So there is no winner." in " ".join(stdout.split())
    assert (status, (tmp_path / "tuned").exists(), "The winner is" in stdout) == (1, False, False)


def test_a_default_that_diverges_is_counted_and_is_no_error(rlfa, trained_batches, without_report, own, tmp_path):
    directory = own({"learner/unstable.yaml": "defaults: [slope, _self_]\nfault: diverge"})
    overrides = "learner=unstable", "seeds=1", "learner.fault=choice(no)"
    status, stdout, _ = rlfa("tune", *SEARCH, "--config-dir", directory, *overrides)
    assert "Of the default's runs 1 of 16 diverged, so no gain is known." in " ".join(stdout.split())
    assert (status, (tmp_path / "tuned/learner/unstable_tuned.yaml").exists()) == (0, True)


TYPED_LEARNER = """
from typing import Any
from pydantic import StrictInt
from rlfa.settings import PositiveCount, Settings
from toy import Slope

class Layer(Settings):
    width: PositiveCount = 8
    rate: float = 1

class TypedSlope(Slope):
    optional: int | None = None
    strict: StrictInt = 8
    either: int | float = 8
    sizes: tuple[int, float]
    layer: Layer = Layer()
    counts: dict[str, int] = {}
    options: dict[str, Any]
    derived: int
"""
TYPED_SETTINGS = """
_target_: typed_slope.TypedSlope
slope: 2
sizes: [8, 8]
options: {sizes: [8], rate: 8.0}
variable: 8
derived: ${learner.variable}
"""


def test_an_interval_has_the_declared_type_of_its_setting(own):
    directory = own({"typed_slope.py": TYPED_LEARNER, "learner/typed.yaml": TYPED_SETTINGS})
    integers = ["optional", "strict", "sizes.0", "layer.width", "counts.new", "options.sizes.0", "variable"]
    floats = ["slope", "either", "sizes.1", "layer.rate", "options.rate"]
    sweeps = [f"learner.{key}=interval(4,64)" for key in integers + floats]
    tune_request = read_tune_request(["task=toy", "learner=typed", *sweeps], [USER_CONFIG_DIRECTORY, directory])
    values = Proposer(tune_request.space, seed=0).propose_values().values
    assert list(map(type, values.values())) == [int] * len(integers) + [float] * len(floats)


@pytest.mark.slow
def test_the_manuals_search(tmp_path):
    (block,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tuning.md").read_text(), re.DOTALL)
    search, run = (Process([*RLFA, *shlex.split(line)[1:]], tmp_path).wait_for_exit() for line in block.splitlines())
    assert "On the fresh seeds 16 to 31" in " ".join(search.out.split())
    assert len(list_stored_runs(tmp_path)) == (40 + 2) * 16
    assert '"episode": 100' in run.out
