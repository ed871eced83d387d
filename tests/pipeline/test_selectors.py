"""A selector means the same under every key, and one that matches nothing is an error."""

import pytest

from pipeline.analysis.verdicts.matching import Matcher
from pipeline.config.request import read_request
from pipeline.plan import plan_sweep
from pipeline.schema.errors import InputError
from pipeline.schema.selectors import describe_selector, filter_study

STUDY = """
learner: cmac_q
seeds: 2
sweep: {task.team_size: [1, 3, 5], task.opponent: [NO, 1.0], learner.p_max: [[0.7, 1.0], [1.0, 1.0]]}
"""
CLAIM = "source: Doe\nruns: 2\nclaims: [{id: a, text: A, comparisons: [{of: SELECTOR, expect: higher, than: 0}]}]"
FILES_BY_KEY = {
    "more_seeds": {"study/mine.yaml": STUDY + "scales: {thesis: {more_seeds: [{<<: SELECTOR, seeds: 9}]}}"},
    "where": {"study/mine.yaml": STUDY + "figures: [{make: curves, where: SELECTOR}]"},
    "replay": {"study/mine.yaml": STUDY + "replay: SELECTOR"},
    "of": {"study/mine.yaml": STUDY, "published/mine.yaml": CLAIM},
}


def plan_study(own, key, selector, *overrides):
    directory = own({name: text.replace("SELECTOR", selector) for name, text in FILES_BY_KEY[key].items()})
    return plan_sweep(read_request(["study=mine", *overrides], [directory]))


def select_configurations(sweep, key):
    (study,) = sweep.studies
    if key == "more_seeds":
        return [row for row in study.configurations if len(row.seeds) == 9]
    if key == "of":
        selector = Matcher(sweep).publications["mine"].claims[0].comparisons[0].of
    else:
        selector = study.presentation["figures"][0]["where"] if key == "where" else study.presentation["replay"]
    return filter_study(study, selector).configurations


@pytest.mark.parametrize("key", FILES_BY_KEY)
@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("task.opponent", "BRO", [1.0]),
        ("task.opponent", "NO", [None]),
        ("task.opponent", "[bro, NO]", [None, 1.0]),
        ("task.team_size", "[1, 3]", [1, 3]),
        ("task.team_size", "{from: 1, to: 4}", [1, 3]),
        ("task.team_size", "{not: [1, 3]}", [5]),
        ("learner.p_max", "[0.7, 1]", [[0.7, 1.0]]),
        ("learner.p_max", "[[0.7, 1], [1, 1]]", [[0.7, 1.0], [1.0, 1.0]]),
    ],
)
def test_every_key_selects_the_same_configurations(own, key, name, text, expected):
    sweep = plan_study(own, key, f"{{{name}: {text}}}")
    assert select_configurations(sweep, key) == [row for row in sweep.configurations if row.setting(name) in expected]


@pytest.mark.parametrize("key", FILES_BY_KEY)
@pytest.mark.parametrize("text", ["2", "{from: 6}", "[2, 4]"])
def test_a_selector_that_matches_nothing_names_the_values_that_would(own, key, text):
    with pytest.raises(InputError, match=r"its values of task\.team_size are 1, 3, 5"):
        plan_study(own, key, f"{{task.team_size: {text}}}")


@pytest.mark.parametrize("key", FILES_BY_KEY)
def test_an_override_may_remove_the_matching_configurations(own, key):
    sweep = plan_study(own, key, "{task.opponent: BRO}", "task.opponent=GO")
    assert select_configurations(sweep, key) == []


def test_each_listed_value_of_a_claim_must_match(own):
    with pytest.raises(InputError, match=r"has task\.team_size: 4"):
        plan_study(own, "of", "{task.team_size: [1, 4]}")


def test_a_number_cannot_list_several_values(own):
    number = "{id: a, text: A, value: 1, of: {task.team_size: [1, 3], task.opponent: BRO, learner.p_max: [1, 1]}}"
    directory = own({"study/mine.yaml": STUDY, "published/mine.yaml": f"source: Doe\nruns: 2\nnumbers: [{number}]"})
    with pytest.raises(InputError, match=r"give task\.team_size in `of`, with one value"):
        plan_sweep(read_request(["study=mine"], [directory]))


def test_a_caption_names_the_matching_values(own):
    configurations = plan_study(own, "where", "{}").configurations
    assert describe_selector({"task.team_size": {"to": 4}}, configurations) == "1 player or 3 players"
