from collections import Counter
from itertools import permutations

import pytest

from pipeline.config.catalog import Catalog
from pipeline.execute import find_missing_work
from pipeline.schema.errors import InputError
from pipeline.store import Store
from tests.pipeline.harness import USER_CONFIG_DIRECTORY
from tests.pipeline.stored import plan_configurations, plan_from_overrides

SOURCE_STUDIES = "study=calibration,comparison_1,comparison_2,tiling_size"


def count_values(rows, *keys):
    return Counter(tuple(row.settings.get(key) for key in keys) for row in rows)


@pytest.mark.parametrize(
    ("scale", "seeds"), [("thesis", [20, 10, 20, 100]), ("reference", [100, 32, 60, 100]), ("quick", [4] * 4)]
)
def test_configuration_and_seed_counts_of_the_source_studies(scale, seeds):
    studies = plan_from_overrides(SOURCE_STUDIES, f"scale={scale}").studies
    assert [len(study.configurations) for study in studies] == [6, 6, 40, 28]
    counts = [{len(row.seeds) for row in study.configurations} for study in studies]
    assert list(map(min, counts)) == seeds
    assert scale == "reference" or list(map(max, counts)) == seeds


def test_the_protocol_of_the_second_comparison():
    assert count_values(plan_configurations("study=comparison_2"), "task.inputs", "task.games", "task.test_every") == {
        ("extended", 200, 20): 10,
        ("extended", 200, 10): 20,
        ("extended", 1000, 50): 10,
    }


@pytest.mark.parametrize("scale", ["quick", "thesis", "reference"])
def test_every_study_can_be_planned_and_its_labels_differ(scale):
    for study in plan_from_overrides(
        f"study={','.join(Catalog().files['study'])}", f"scale={scale}", config_directories=[]
    ).studies:
        assert len({row.label for row in study.configurations}) == len(study.configurations) > 0


def test_an_override_applies_to_the_rows_that_have_the_setting_and_replaces_their_sweep():
    studies = plan_from_overrides(SOURCE_STUDIES, "task.team_size=3", "learner.cells=5,6").studies
    assert [len(study.configurations) for study in studies] == [2, 3, 35, 28]
    assert count_values(studies[2].configurations, "task.team_size", "learner.cells") == {
        (3, 5): 15,
        (3, 6): 15,
        (3, None): 5,
    }


def test_a_learner_or_a_task_filters_the_rows():
    assert [
        (study.name, len(study.configurations)) for study in plan_from_overrides(SOURCE_STUDIES, "learner=pipe").studies
    ] == [
        ("comparison_1", 2),
        ("comparison_2", 10),
    ]
    assert [study.name for study in plan_from_overrides(SOURCE_STUDIES, "task=mountain_car").studies] == ["tiling_size"]


def test_an_added_learner_gets_the_tasks_of_the_first_learner():
    rows = plan_configurations("study=comparison_2", "+learner=q_lin")
    added_rows = [row for row in rows if row.learner == "q_lin"]
    assert len(rows) == 50
    assert [row.pairing[0] for row in added_rows] == [row.pairing[0] for row in rows[:10]]
    assert [row.id for row in plan_configurations("study=comparison_2", "learner=q_lin")] == [
        row.id for row in added_rows
    ]


def test_an_ad_hoc_sweep_has_labels_and_seeds():
    rows = plan_configurations(
        "task=toy", "learner=slope", "learner.slope=range(1,3)", "task.steps=5", "seed=7", "seeds=2"
    )
    assert [(row.label, row.overridden, row.seeds) for row in rows] == [
        ("slope slope=1", ["learner.slope", "task.steps"], range(7, 9)),
        ("slope slope=2", ["learner.slope", "task.steps"], range(7, 9)),
    ]


def test_equal_settings_are_deduplicated(own, tmp_path):
    assert len(plan_configurations("task=toy", "learner=slope", "learner.slope=1,1.0,1e0")) == 1
    directory = own({"study/more.yaml": "task: toy\nlearner: slope\nseeds: 6\n"})
    work = find_missing_work(
        plan_configurations("study=slopes,more", config_directories=[USER_CONFIG_DIRECTORY, directory]), Store(tmp_path)
    )
    assert sorted((spec.pairing[1].slope, len(seeds)) for spec, seeds in work) == [(1, 4), (2, 6), (3, 4)]


STUDY = """
task: toy
learner: slope
seeds: 9
task.steps: 10
learner.bounds: [3, 4]
rows:
  - {label: flat, learner.slope: 0, task.steps: 20}
  - {learner.slope: 5, seeds: 2, scales: {quick: {task.steps: 2}}}
  - sweep: {learner.bounds: [[0, 1], [0, 2]]}
scales:
  quick: {task.steps: 4}
  reference: {seeds: 50}
by_default: false
"""


def test_rows_override_the_study_and_scales_override_both(own):
    def summarize_rows(*overrides):
        rows = plan_configurations(
            "study=mine", *overrides, config_directories=[USER_CONFIG_DIRECTORY, own({"study/mine.yaml": STUDY})]
        )
        return [(row.label, row.pairing[0].steps, row.pairing[1].bounds, len(row.seeds)) for row in rows]

    assert summarize_rows() == [
        ("flat", 20, (3, 4), 9),
        ("slope", 10, (3, 4), 2),
        ("slope bounds=[0,1]", 10, (0, 1), 9),
        ("slope bounds=[0,2]", 10, (0, 2), 9),
    ]
    assert [row[1::2] for row in summarize_rows("scale=quick")] == [(4, 4), (2, 2), (4, 4), (4, 4)]
    assert {row[3] for row in summarize_rows("scale=reference")} == {50}
    assert {row[1::2] for row in summarize_rows("scale=quick", "task.steps=7", "seeds=30")} == {(7, 30)}


def test_the_default_run_includes_user_studies_unless_by_default_is_false(own):
    names = [
        study.name
        for study in plan_from_overrides(
            config_directories=[USER_CONFIG_DIRECTORY, own({"study/mine.yaml": STUDY})]
        ).studies
    ]
    assert names[:3] == ["calibration", "comparison_1", "comparison_2"]
    assert "slopes" in names
    assert "mine" not in names


def test_by_default_may_list_scales(own):
    def list_study_names(*overrides, scales="[reference]"):
        directory = own({"study/mine.yaml": STUDY.replace("by_default: false", f"by_default: {scales}")})
        return {
            study.name
            for study in plan_from_overrides(*overrides, config_directories=[USER_CONFIG_DIRECTORY, directory]).studies
        }

    reference_studies = set(Catalog().files["study"]) - {"greedy_models", "kick_and_run"}
    assert list_study_names("scale=reference") == {"mine", "slopes", *reference_studies} | list_study_names()
    assert list_study_names().isdisjoint({"mine", "sensitivity"})
    with pytest.raises(InputError, match=r"refrence.*reference"):
        list_study_names(scales="[refrence]")


@pytest.mark.parametrize("study", Catalog().files["study"])
def test_selecting_a_studys_learner_or_task_changes_no_setting(study):
    rows = plan_configurations(f"study={study}")
    for group, name in {(group, getattr(row, group)) for row in rows for group in ("task", "learner")}:
        selected = plan_configurations(f"study={study}", f"{group}={name}")
        assert [row.settings for row in selected] == [row.settings for row in rows if getattr(row, group) == name]


def test_a_setting_applies_before_or_after_its_learner_and_task(own):
    arguments = ["learner.slope=5", "task.steps=7", "learner=slope", "task=toy"]
    files = {
        "backwards": "learner.slope: 5\ntask.steps: 7\nlearner: slope\ntask: toy",
        "in_rows": "learner.slope: 5\ntask.steps: 7\nrows: [{learner: slope, task: toy}]",
        "swept": "learner.slope: 5\ntask.steps: 7\nsweep: {learner: [slope], task: [toy]}",
    }
    directories = [USER_CONFIG_DIRECTORY, own({f"study/{name}.yaml": text for name, text in files.items()})]
    for command in (*permutations(arguments), *([f"study={name}"] for name in files)):
        (row,) = plan_configurations(*command, config_directories=directories)
        assert (row.settings["learner.slope"], row.settings["task.steps"]) == (5, 7), command


@pytest.mark.parametrize("order", [1, -1])
def test_a_baseline_that_a_sweep_repeats_stays_the_baseline(own, order):
    rows = ["{sweep: {learner.slope: [2, 3]}, seeds: 30}", "{label: default, baseline: true}"][::order]
    directory = own({"study/mine.yaml": f"task: toy\nlearner: slope\nrows: [{', '.join(rows)}]"})
    actual = [
        (row.label, row.is_baseline, len(row.seeds))
        for row in plan_configurations("study=mine", config_directories=[USER_CONFIG_DIRECTORY, directory])
    ]
    assert actual == [("default", True, 30), ("slope slope=3", False, 30)]


def test_more_seeds_match_the_overridden_settings():
    def count_seeds(*overrides):
        return [len(row.seeds) for row in plan_configurations("scale=reference", "study=comparison_2", *overrides)]

    assert count_seeds("learner=cmac_q") == [400, 1000, 1000] + [100] * 7
    assert count_seeds("learner=cmac_q", "task.opponent=BRO") == [400, 100]
    assert set(count_seeds("task.team_size=3", "learner=cmac_q,pipe")) == set(count_seeds("learner=q_lin")) == {100}
    assert set(count_seeds("seeds=7")) == {7}


@pytest.mark.parametrize(
    ("more_seeds", "message"),
    [("{learner.slop: 1, seeds: 20}", "learner.slope"), ("{}", "seeds"), ("{seeds: 60000}", "120,000 runs")],
)
def test_invalid_more_seeds_are_rejected(own, more_seeds, message):
    study = "task: toy\nlearner: slope\nsweep: {learner.slope: [1, 2]}\n"
    study += f"scales: {{thesis: {{more_seeds: [{more_seeds}]}}}}"
    with pytest.raises(InputError, match=message):
        plan_from_overrides("study=mine", config_directories=[USER_CONFIG_DIRECTORY, own({"study/mine.yaml": study})])


def test_duplicate_labels_are_extended(own):
    directory = own({"study/mine.yaml": "task: toy\nlearner: slope\nrows: [{learner.slope: 1}, {learner.slope: 3}]"})
    assert [
        row.label for row in plan_configurations("study=mine", config_directories=[USER_CONFIG_DIRECTORY, directory])
    ] == [
        "slope slope=1",
        "slope slope=3",
    ]
