"""Factors, baselines and names, as a study's file declares them."""

from dataclasses import replace

import numpy as np
import pytest

from pipeline.analysis import grouping
from pipeline.plan.study_file import assign_titles
from pipeline.schema import factors, labels
from tests.report.synthetic import make_built_in_sweep, make_configuration, make_soccer_curve, plan_arguments

CURVE = {"step": np.arange(3), "score": np.arange(3)}


def make_row(learner="mine", curves=(CURVE,), row="", baseline=False, **settings):
    settings = {f"learner.{name}": value for name, value in settings.items()}
    return replace(
        make_configuration(learner, curves, learner=learner, settings=settings), row=row, is_baseline=baseline
    )


def list_names(study, *arguments):
    return [row.name for row in plan_arguments(f"study={study}", *arguments).configurations]


def test_names_use_display_labels():
    assert list_names("comparison_2")[5:7] == [
        "CMAC-Q, 3 players, against BRO",
        "CMAC-Q, 3 players, against Opponent(0.75)",
    ]
    assert list_names("maze")[::5] == [
        "CMAC-Q, empty maze, a filter on each input",
        "CMAC-Q, 8 blocked cells, one filter on row and column",
    ]
    assert list_names("filter_design")[:3] == ["CMAC models", "CMAC models, 1 filter", "CMAC models, 4 filters"]
    assert list_names("policy_sharing")[-1] == "conditioned, separate, against Opponent(0.25)"


@pytest.mark.slow
def test_no_name_has_raw_setting_syntax_or_a_numeric_suffix():
    for row in [*plan_arguments().configurations, *plan_arguments("study=sensitivity").configurations]:
        assert not set(row.name.replace(" = ", "")) & set("_=[]"), row.name
        assert not row.name.endswith((" (1)", " (2)"))


def test_row_label_is_followed_by_overridden_settings():
    assert list_names("calibration", "task.opponent=0.5")[0] == "BRO v NO, 1 player, against Opponent(0.5)"


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("task.opponent", None, "against NO"),
        ("task.opponent", 0.0, "against GO"),
        ("task.opponent", "0123456789abcdef-3", "against Opponent(0123456789abcdef-3)"),
        ("learner.step_size", 1e-4, "step size 0.0001"),
        ("learner.replacing_traces", False, "no replacing traces"),
        ("learner.p_max", [0.7, 1.0], "greedy share from 0.7 to 1"),
        ("learner.layers", [64, 32], "layers 64 and 32"),
        ("learner.note", "{}{count}", "note {}{count}"),
    ],
)
def test_format_setting(name, value, expected):
    assert labels.format_setting(name, value) == expected


def test_label_joins_prefix_alternatives_and_means():
    settings = {"task.opponent": labels.AnyOf([None, 0.0, None]), "learner.rate": labels.MeanOf([1, 2])}
    expected = "big, against NO or against GO, the mean of (rate 1; rate 2)"
    assert labels.format_settings(settings, prefix="big") == expected


def test_user_setting_ignores_a_built_in_display_of_the_same_name():
    assert assign_titles([make_row(tiles=2), make_row(tiles=3)], [])[0].name == "mine, tiles 2"


def test_equal_names_are_numbered():
    assert factors.deduplicate_names(["a", "b", "a"]) == ["a (1)", "b", "a (2)"]


def test_every_name_includes_the_learners_remark():
    outside = {"learner": {"name": "PPO", "remark": "trained outside"}}
    study = assign_titles(
        [replace(make_row(row=row, size=size), display=outside) for row, size in (("", 1), ("big", 2))], []
    )
    assert [row.name for row in study] == ["PPO (trained outside)", "big, PPO (trained outside)"]
    assert all("trained outside" in name for name in factors.name_configurations(study, excluded=["learner.size"]))


def test_panels_are_grouped_by_task_and_lines_by_learner():
    panels = grouping.group_into_panels(plan_arguments("study=comparison_2", "learner=cmac_q,pipe").configurations)
    assert len(panels) == 10
    assert panels[1].title == "1 player, against Opponent(0.75)"
    assert factors.name_configurations(panels[1].configurations) == ["CMAC-Q", "PIPE"]


def test_setting_determined_by_a_factor_is_not_a_factor():
    study = plan_arguments("study=comparison_2", "learner=cmac_q", "task.opponent=1.0").configurations
    assert factors.find_differing_settings(study, ["learner.trace_decay"])
    assert grouping.find_series(study) == [("task.team_size", [study])]
    pair = [make_row(size=1, rate=0.1), make_row(size=2, rate=0.2)]
    assert [row.name for row in assign_titles(pair, ["learner.size"])] == ["mine, size 1", "mine, size 2"]
    assert assign_titles(pair, [])[0].name == "mine, size 1, rate 0.1"


def test_independently_varied_setting_is_inferred_as_a_factor():
    study = assign_titles([make_row(size=size, rate=rate) for size in (1, 2) for rate in (1, 2)], ["learner.rate"])
    assert study[1].name == "mine, rate 2, size 1"


def test_settings_varied_one_at_a_time_give_a_series_each():
    study = assign_titles([make_row(filters=f, cells=c) for f, c in [(2, 10), (4, 10), (1, 10), (2, 5)]], [])
    indices = {
        setting: [list(map(study.index, line)) for line in lines] for setting, lines in grouping.find_series(study)
    }
    assert indices == {"learner.filters": [[2, 0, 1]], "learner.cells": [[3, 0]]}


def make_soccer_row(goals, **options):
    return make_row(curves=[make_soccer_curve([0, 1], [0, goals + seed % 2], [5, 0]) for seed in range(8)], **options)


def test_effects_use_the_declared_baseline_even_if_its_settings_are_uncommon():
    study = assign_titles(
        [make_soccer_row(30, a=0, b=0), make_soccer_row(10, a=1, b=1, baseline=True), make_soccer_row(4, a=0, b=1)], []
    )
    effects = grouping.estimate_effects(study)
    assert [(effect.title, effect.baseline) for effect in effects] == [("a 0, b 0", study[1]), ("a 0", study[1])]
    assert [effect.shift.value for effect in effects] == pytest.approx([20, -6])


def test_another_learner_is_compared_with_the_only_baseline():
    (effect,) = grouping.estimate_effects(
        assign_titles([make_soccer_row(10, baseline=True), make_soccer_row(13, learner="other")], [])
    )
    assert (effect.title, effect.shift.value) == ("other", pytest.approx(3))


def test_each_open_choice_is_varied_alone_from_its_own_baseline():
    study = make_built_in_sweep("study=sensitivity", "seeds=2", "scale=quick").configurations
    effects = grouping.estimate_effects(study)
    assert len(effects) == len(study) - 7
    for effect in effects:
        assert len(factors.find_differing_settings([effect.baseline, effect.variant], effect.variant.settings)) == 1
