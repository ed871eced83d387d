"""A user's own published file."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.config.request import read_request
from pipeline.plan import plan_sweep
from pipeline.report import rebuild_report
from pipeline.schema.errors import InputError
from pipeline.schema.results import Run, attach_results
from tests.pipeline.harness import RLFA, Process
from tests.report.synthetic import load_no_arrays, write_report
from tests.science import manual

FILES = {
    "hill_task.py": """
from rlfa.measures import Measure
from rlfa.tasks.mountain_car.task import MountainCar

class Hill(MountainCar):
    measures = {"regret": Measure("regret", 1, lambda curve: -curve["gain"], better="lower", summaries=("best",))}
    measures |= MountainCar.measures
""",
    "task/hill.yaml": "defaults: [mountain_car, _self_]\n_target_: hill_task.Hill",
    "learner/mine.yaml": "defaults: [tile_sarsa, _self_]\n_display_: {name: My ε-Sarsa}",
    "study/paper.yaml": "seeds: 30\ntask: hill\nlearner: mine\nsweep: {learner.learning_rate: [0.0001, 0.5]}",
    "study/games.yaml": "learner: cmac_q\nsweep: {task.opponent: [NO, GO]}",
    "published/sources/doe.yaml": """
name: Doe
citation: Doe, On hills
glossary: {NO: Not once.}
protocols: {short: [{stated: {task.episodes: 100}}]}
""",
    "published/paper.yaml": """
source: doe
runs: 10
protocols: [short]
numbers:
  - {id: best, text: Best regret, section: 7.10, value: -50.0, of: {learner.learning_rate: 0.5}}
  - {id: read, text: Read, value: -44, reading_error: 7, of: {learner.learning_rate: 0.5}}
  - {id: vague, text: Vague, value: -44, reading_error: 70, of: {learner.learning_rate: 0.5}}
  - {id: exact, text: Exact, value: -44, of: {learner.learning_rate: 0.5}}
  - {id: later, text: Later, value: 0, at: [200, 300], of: {learner.learning_rate: 1e-4}}
claims:
  - id: faster
    text: A higher rate has less regret
    main: true
    comparisons: [{of: {learner.learning_rate: 0.5}, expect: lower, than: {learner.learning_rate: 1e-4}}]
""",
}


@pytest.fixture
def plan_paper(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write_and_plan(changes=None, *arguments):
        for name, text in (FILES | (changes or {})).items():
            (tmp_path / "own" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "own" / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return plan_sweep(read_request(arguments or ["study=paper"], [tmp_path / "own"]))

    return write_and_plan


def attach_synthetic_runs(sweep):
    def attach_runs(row):
        dip = -100 * row.settings["learner.learning_rate"] * np.array([0, 1, 0.5])
        curves = [{"episode": np.array([1, 2, 100]), "gain": 1 - dip - seed % 3} for seed in row.seeds]
        return attach_results(row, runs=[Run(row.id, seed, curve, 1) for seed, curve in enumerate(curves)])

    return replace(
        sweep,
        studies=[
            replace(study, configurations=list(map(attach_runs, study.configurations))) for study in sweep.studies
        ],
    )


def test_a_users_paper_is_judged_and_its_report_needs_none_of_their_files(plan_paper, tmp_path):
    page = write_report(attach_synthetic_runs(plan_paper()), tmp_path / "report", load_no_arrays)
    verdicts = pd.read_csv(page.with_name("verdicts.csv"), index_col="item")
    assert verdicts.verdict.to_dict() == {
        "best": "consistent",
        "read": "consistent",
        "vague": "inconclusive",
        "exact": "inconsistent",
        "later": "no verdict",
        "faster": "consistent",
    }
    assert verdicts.loc["best", ["source", "published", "ours"]].tolist() == ["Doe, 7.10", -50, -50]
    assert verdicts.reason["later"] == "the curves end at 100, before 300"
    readme = page.with_name("README.md").read_text(encoding="utf-8")
    assert "## Doe, On hills\n\n- **Reproduced:** A higher rate has less regret" in readme
    assert "| NO | Not once. |" in readme
    assert not any(text in page.read_text(encoding="utf-8") for text in ("Wiering", "Chizhov", "the thesis", "soccer"))

    (tmp_path / "own").rename(tmp_path / "gone")
    sys.modules.pop("hill_task")
    rebuild_report(page.parent)
    assert page.with_name("README.md").read_text(encoding="utf-8") == readme


def test_a_measure_whose_formula_fails_has_no_fallback(plan_paper):
    sweep = attach_synthetic_runs(plan_paper())
    for run in (run for row in sweep.configurations for run in row.runs):
        run.curve["steps"] = run.curve.pop("gain")
    assert {(finding.verdict, finding.reason) for finding in judge_sweep(sweep).findings} == {
        ("no verdict", "the runs do not measure regret")
    }


def test_published_items_do_not_match_an_added_learner(plan_paper, judged):
    findings, _ = judged(attach_synthetic_runs(plan_paper({}, "study=paper", "learner=tile_sarsa")))
    assert (findings["best"].verdict, findings["best"].reason) == ("no verdict", "not run")
    findings, _ = judged(attach_synthetic_runs(plan_paper({}, "study=paper", "+learner=tile_sarsa")))
    assert findings["best"].configuration.learner == "mine"


def test_a_range_pairs_configurations_with_equal_values(plan_paper):
    study = FILES["study/paper.yaml"].replace("]}", "], learner.tiles: [4, 8]}")
    subject = "{learner.learning_rate: 0.5, learner.tiles: {from: 4}}"
    claim = f"{{of: {subject}, expect: lower, than: {{learner.learning_rate: 1e-4}}}}"
    published = f"source: doe\nruns: 10\nclaims: [{{id: faster, text: Faster, comparisons: [{claim}]}}]"
    (finding,) = judge_sweep(
        attach_synthetic_runs(plan_paper({"study/paper.yaml": study, "published/paper.yaml": published}))
    ).claims
    tiles = [
        [reading.match.configuration.setting("learner.tiles") for reading in part.readings] for part in finding.parts
    ]
    assert tiles == [[4, 4], [8, 8]]


@pytest.mark.parametrize(("text", "is_fit"), [("false", False), ("No", False), ("true", True), ("the rate", True)])
def test_guided_may_be_yes_or_no(plan_paper, text, is_fit):
    published = FILES["published/paper.yaml"].replace("main: true", f"guided: {text}")
    assert (
        judge_sweep(attach_synthetic_runs(plan_paper({"published/paper.yaml": published}))).claims[0].fitted == is_fit
    )


def test_a_rule_on_an_unrecorded_variable_is_rejected(plan_paper):
    published = "source: doe\nruns: 10\nrules: [{stated: {task.greediness: 5}}]"
    with pytest.raises(InputError, match=r"do not record task\.greediness"):
        plan_paper({"study/paper.yaml": "task: breakdown\nlearner: q_lin", "published/paper.yaml": published})


def test_a_selector_accepts_the_aliases_of_its_setting(plan_paper):
    numbers = "".join(
        f"\n- {{id: {text}, text: x, value: 1-0, of: {{task.opponent: {text}}}}}" for text in ("NO", "go")
    )
    (study,) = plan_paper({"published/games.yaml": f"source: Me\nruns: 1\nnumbers:{numbers}"}, "study=games").studies
    assert [number["of"] for number in study.published["numbers"]] == [{"task.opponent": None}, {"task.opponent": 0}]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_with_a_byte_order_mark_and_crlf_is_read(plan_paper, encoding):
    content = FILES["published/paper.yaml"].replace("\n", "\r\n").encode(encoding)
    assert plan_paper({"published/paper.yaml": content}).studies[0].published == plan_paper().studies[0].published


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rate: 0.5}}", "rate: 0.4}}", r"best: no configuration .* values of learner.learning_rate are 0.0001, 0.5"),
        ("{learner.learning_rate: 0.5}}", "{learner.learning_rat: 0.5}}", "did you mean learner.learning_rate"),
        ("{learner.learning_rate: 0.5}}", "{learner: pipe}}", "its values of learner are mine"),
        ("{learner.learning_rate: 0.5}}", "{}}", "best: several configurations .* learner.learning_rate"),
        ("than: {learner.learning_rate: 1e-4}", "than: {learner.tiles: 3}", "faster: no configuration"),
        ("than: {learner.learning_rate: 1e-4}", "than: {study: nosuch}", "unknown study 'nosuch'"),
        (", than: {learner.learning_rate: 1e-4}", "", "needs `than` or `than_at`"),
        ("value: -50.0", "value: 1, measure: regrets", "did you mean regret"),
        ("value: -50.0", "value: 1, measure: episode", "did you mean"),
        ("value: -50.0", "value: 3-1", "reads as a score"),
        ("value: -50.0", "value: '1,500'", "a number as printed"),
        ("[200, 300]", "[300, 200]", "from its start to its end"),
        ("id: read", "id: best", "the id best is used twice"),
        ("runs: 10", "runs: 10\nruns: 20", "runs is given twice"),
        ("runs: 10", "runs: true", "runs"),
        ("than: {learner.learning_rate: 1e-4}", "than: true", "than"),
        ("runs: 10", "runs: 10\nclaim: []", "claim"),
        ("[short]", "[long]", "has no protocol long; it has short"),
        ("runs: 10", "runs: 10\nrules: [{stated: {task.episode: 5}}]", "did you mean task.episodes"),
        (
            "runs: 10",
            "runs: 10\nrules: [{when: {learner: pipe}, stated: {}}]",
            "has learner: pipe; its values of learner are mine",
        ),
        ("runs: 10", "runs: [", "cannot read"),
    ],
)
def test_an_invalid_published_file_is_rejected_by_planning(plan_paper, old, new, message):
    with pytest.raises(InputError, match=message) as caught:
        plan_paper({"published/paper.yaml": FILES["published/paper.yaml"].replace(old, new, 1)})
    assert "paper.yaml" in str(caught.value)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("papr.yaml", "must be named after its study.*did you mean paper"),
        ("sources/roe.yaml", "roe.yaml is not used"),
        ("sources/wiering.yaml", "already a source named wiering"),
    ],
)
def test_an_unused_published_file_is_rejected(plan_paper, name, message):
    with pytest.raises(InputError, match=message):
        plan_paper({f"published/{name}": "name: Roe"})


def test_planning_imports_no_plotting_or_template_library():
    code = "import sys, pipeline.plan, pipeline.report; print({'pandas', 'matplotlib', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.slow
def test_the_manuals_paper_is_reproduced_from_outside_the_checkout(tmp_path):
    manual.write_files("own-papers.md", tmp_path)
    (command,) = manual.read_commands("own-papers.md")
    process = Process([*RLFA, *command.split()[1:]], tmp_path)
    try:
        process.wait_for_exit()
    finally:
        process.kill()
    verdicts = pd.read_csv(Path(process.out.splitlines()[-1]).with_name("verdicts.csv"))
    assert verdicts.verdict.tolist() == ["consistent"] * 4
    assert not verdicts.provisional.any()
    assert verdicts.ours[:3].round().tolist() == [136, 124, 117]
