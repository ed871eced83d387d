"""A variant replaces a published learner: it is judged by the same rules, and counted separately."""

import numpy as np
import pandas as pd
import pytest

from pipeline.analysis.summaries import summarize_sweep
from pipeline.analysis.verdicts.reasons import ReasonKind
from pipeline.analysis.verdicts.scoreboard import judge_sweep
from pipeline.config.request import read_request
from pipeline.plan import plan_sweep
from pipeline.schema.errors import InputError
from pipeline.schema.results import Run, attach_results
from pipeline.schema.sweep import map_configurations
from tests.report.synthetic import load_no_arrays, make_built_in_sweep, write_report

VARIANT = "variants: [{learner: finer, stands_in_for: tile_sarsa, departs_in: [learner.tilings], note: More tilings.}]"
PUBLISHED = """
source: Doe
runs: 10
rules: [{when: {learner: tile_sarsa}, stated: {learner.tilings: 10, learner.epsilon: 0}}]
numbers:
  - {id: sarsa, text: Sarsa, value: 100, of: {learner: tile_sarsa}}
  - {id: olgarb, text: OLGARB, value: 200, of: {learner: olgarb}}
  - {id: unnamed, text: By its settings, value: 100, of: {learner.epsilon: 0, learner.trace_decay: 0.9}}
claims:
  - id: faster
    text: Sarsa is faster
    main: true
    comparisons: [{of: {learner: olgarb}, expect: higher, than: {learner: tile_sarsa}}]
"""
STEPS = {"tile_sarsa": 300, "finer": 100, "olgarb": 200}


@pytest.fixture
def make_sweep(tmp_path):
    def add_runs(configuration):
        rng, level = np.random.default_rng(0), STEPS[configuration.learner]
        curves = [{"episode": np.arange(1, 6), "steps": rng.normal(level, 10, 5)} for _ in configuration.seeds]
        runs = [Run(configuration.id, seed, curve, 0.1) for seed, curve in enumerate(curves)]
        return attach_results(configuration, runs=runs, pairing=None)

    def write_and_plan(variants=VARIANT, *overrides, learners="tile_sarsa, olgarb, finer"):
        files = {
            "learner/finer": "defaults: [tile_sarsa, _self_]\ntilings: 32\n_display_: {name: Finer}",
            "study/mine": f"task: mountain_car\nseeds: 30\nlearner: [{learners}]",
            "published/mine": PUBLISHED + variants,
        }
        for name, text in files.items():
            (path := tmp_path / f"mine/{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return map_configurations(plan_sweep(read_request(["study=mine", *overrides], [tmp_path / "mine"])), add_runs)

    return write_and_plan


def get_verdicts(scoreboard):
    return {finding.item.id: finding.verdict for finding in scoreboard.findings}


def test_only_the_items_about_its_learner_are_judged_again(make_sweep):
    published = judge_sweep(make_sweep())
    assert get_verdicts(published) == get_verdicts(judge_sweep(make_sweep("", learners="tile_sarsa, olgarb")))
    assert list(get_verdicts(published).values()) == ["inconsistent", "consistent", "inconsistent", "inconsistent"]
    (variant,) = published.variants
    assert get_verdicts(variant) == dict.fromkeys(["sarsa-finer", "unnamed-finer", "faster-finer"], "consistent")


def test_undeclared_mismatch_gets_no_verdict(make_sweep):
    (variant,) = judge_sweep(make_sweep(VARIANT.replace("learner.tilings", ""))).variants
    assert {finding.reason.kind for finding in variant.findings} == {ReasonKind.PROTOCOL_MISMATCH}
    assert {finding.reason.details["mismatches"] for finding in variant.findings} == {"learner.tilings is 32, not 10"}


def test_guided_marks_only_the_verdicts_of_the_variant(make_sweep):
    published = judge_sweep(make_sweep(VARIANT.replace("note:", "guided: true, note:")))
    assert [{finding.fitted for finding in scoreboard.findings} for scoreboard in published.boards] == [{False}, {True}]


def test_a_command_without_the_variant_has_no_scoreboard_for_it(make_sweep):
    assert judge_sweep(make_sweep(VARIANT, "learner=tile_sarsa,olgarb")).variants == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("learner: finer", "learner: q_lin", "its values of learner are"),
        ("tile_sarsa", "tile_sarsaa", "did you mean tile_sarsa"),
        ("tile_sarsa", "finer", "must stand in for one other learner"),
        ("learner.tilings", "learner.tiling", "did you mean learner.tilings"),
    ],
)
def test_invalid_variant_is_rejected(make_sweep, old, new, message):
    with pytest.raises(InputError, match=message):
        make_sweep(VARIANT.replace(old, new))


def test_report_and_mlflow_count_a_variant_separately(make_sweep, tmp_path):
    sweep = make_sweep()
    page = write_report(sweep, tmp_path / "report", load_no_arrays)
    assert list(pd.read_csv(page.with_name("verdicts.csv"))["item"]) == ["sarsa", "olgarb", "unnamed", "faster"]
    assert list(pd.read_csv(page.parent / "tables/published_claims-finer.csv").verdict) == ["consistent"]
    for text in (page.read_text("utf-8"), page.with_name("README.md").read_text("utf-8")):
        assert "A departure from Doe: Finer in place of Tile Sarsa" in text
        assert "More tilings. These verdicts are counted apart." in text
    assert summarize_sweep(sweep)[sweep.configurations[-1].key]["verdict"] == "consistent, Finer in place of Tile Sarsa"


def test_conditioned_models_are_judged_against_everything_about_cmac_models():
    published = judge_sweep(make_built_in_sweep("study=comparison_2,filter_design,policy_sharing", "seeds=2"))
    expected = [
        finding for finding in published.findings if any(row.learner == "cmac_model" for row in finding.configurations)
    ]
    (variant,) = published.variants
    assert [finding.item.id for finding in variant.findings] == [
        f"{finding.item.id}-cmac_model_conditioned" for finding in expected
    ]
    learners = {row.learner for finding in variant.findings for row in finding.configurations}
    assert learners == {"cmac_model_conditioned", "cmac_q", "pipe"}
    assert ReasonKind.PROTOCOL_MISMATCH not in {finding.reason.kind for finding in variant.findings}


def test_conditioning_violates_the_published_protocol():
    sweep = make_built_in_sweep(
        "study=policy_sharing", "learner=cmac_model", "learner.condition_on=[has_ball]", "seeds=2"
    )
    for finding in judge_sweep(sweep).findings:
        assert "learner.condition_on is [has_ball], not []" in finding.reason.details["mismatches"]
