"""Input that would expand without bound is rejected at a stated limit, and large ordinary input is accepted."""

import pytest
from omegaconf import OmegaConf

from pipeline.config.catalog import Catalog, read_yaml
from pipeline.config.limits import MAX_DEPTH, MAX_FILE_BYTES, MAX_INTERPOLATIONS, check_yaml_limits
from pipeline.workflows.notebook import configure
from tests.pipeline.harness import TOY, USER_CONFIG_DIRECTORY

SLOPE = "_target_: toy.Slope\nslope: 1\n"


def format_levels(template, reference, level_count=9, reference_count=9, separator=", "):
    """Return YAML in which each key refers `reference_count` times to the previous key."""
    lines = (
        template.format(level, separator.join([reference.format(level - 1)] * reference_count))
        for level in range(1, level_count + 1)
    )
    return "k0: &k0 text\n" + "\n".join(lines) + "\n"


def assert_rejected(result, message):
    status, _, stderr = result
    assert (status, stderr.count("\n")) == (2, 1)
    assert message in stderr
    assert len(stderr) < 600


ALIASES = format_levels("k{0}: &k{0} [{1}]", "*k{}")
OVERSIZED_FILES = {
    "aliases": (ALIASES, "line 7: it exceeds the limit of 200,000 keys and values"),
    "merge keys": (format_levels("k{0}: &k{0} {{<<: [{1}]}}", "*k{}"), "limit of 200,000 keys and values"),
    "aliased text": (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 50}]", "limit of 4,194,304 characters"),
    "nested lists": (f"a: {'[' * 400}{']' * 400}", "limit of 32 levels"),
    "nested aliases": (format_levels("k{0}: &k{0} [{1}]", "*k{}", 400, 1), "limit of 32 levels"),
    "nested interpolation": (f"a: {'${' * 400}b{'}' * 400}", "limit of 32 levels"),
    "recursive alias": ("a: &loop {b: [*loop]}", "*loop is recursive"),
    "file size": ("#" * (MAX_FILE_BYTES + 1), "limit of 4,194,304 bytes"),
}


@pytest.mark.parametrize("case", OVERSIZED_FILES)
@pytest.mark.parametrize("group", ["study", "task", "learner", "scale"])
def test_an_oversized_file_is_rejected(rlfa, own, group, case):
    content, message = OVERSIZED_FILES[case]
    directory = own({f"{group}/large.yaml": content})
    result = rlfa("status", *TOY, "--config-dir", directory, f"{group}=large")
    assert_rejected(result, message)
    assert "large.yaml" in result[2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (format_levels("k{0}: {1}", "${{learner.k{}}}", separator=""), "limit of 1,000 interpolations"),
        (format_levels("k{0}: [{1}]", "'${{..k{}}}'"), "limit of 1,000 interpolations"),
        (format_levels("k{0}: {1}", "${{oc.select:learner.k{}}}", separator=""), "limit of 1,000 interpolations"),
        ("a: ${.k400}\n" + format_levels("k{0}: {1}", "${{.k{}}}", 400, 1), "limit of 32 chained interpolations"),
        (f"a: {'x' * 100_000}\nb: {'${.a}' * 3}", "limit of 200,000 characters"),
        ("a: ['${learner.b}']\nb: ['${learner.a}']", "interpolations are recursive"),
    ],
    ids=["strings", "lists", "resolver", "chain", "long text", "cycle"],
)
def test_unbounded_interpolation_is_rejected(rlfa, own, content, message):
    directory = own({"learner/large.yaml": SLOPE + content})
    assert_rejected(rlfa("status", *TOY, "--config-dir", directory, "learner=large"), message)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "defaults: [a]"}, "cycle: learner/a -> learner/a"),
        ({"a": "defaults: [b, _self_]", "b": "defaults: [/learner/a@_here_]"}, "learner/a -> learner/b -> learner/a"),
        ({"a": "defaults: [../learner/a]"}, "cycle"),
        ({"a": "defaults: [parts/b]", "parts/b": ALIASES}, "b.yaml: line 7: it exceeds the limit"),
        (
            {"a": "defaults: [a1]", "a20": ""} | {f"a{n}": f"defaults: [a{n + 1}@x, a{n + 1}@y]" for n in range(1, 20)},
            "limit of 200 files",
        ),
    ],
)
def test_unbounded_defaults_are_rejected(rlfa, own, files, message):
    directory = own({f"learner/{name}.yaml": content for name, content in files.items()})
    assert_rejected(rlfa("status", *TOY, "--config-dir", directory, "learner=a"), message)


@pytest.mark.parametrize(
    "override",
    [
        f"learner.note={'[' * 400}{']' * 400}",
        f"learner.note={'str(' * 400}1{')' * 400}",
        f"learner.note{'.a' * 400}=1",
        f"output={'${' * 400}a{'}' * 400}",
    ],
    ids=["lists", "functions", "key", "output"],
)
def test_a_deeply_nested_override_is_rejected(rlfa, override):
    assert_rejected(rlfa("status", *TOY, override), "limit of 32 levels")


def test_input_within_the_limits_is_accepted(own):
    nested = "[" * (MAX_DEPTH - 1) + "]" * (MAX_DEPTH - 1)
    directory = own(
        {
            "task/grid.yaml": f"row: &row {[0] * 300}\ngrid: [{'*row,' * 300}]",
            "task/deep.yaml": f"a: {nested}",
            "learner/base.yaml": SLOPE + "note: &text ab\n_display_: {name: *text}",
            "learner/left.yaml": "defaults: [base, _self_]\nslope: 3",
            "learner/both.yaml": "defaults: [left, _self_]\nnote: " + "${.slope}" * 100,
        }
    )
    assert check_yaml_limits(directory / "task/grid.yaml") == 4 + 301 * 301
    assert str(read_yaml(directory / "task/deep.yaml")["a"]) == nested
    assert Catalog([USER_CONFIG_DIRECTORY, directory]).load("learner", "both")["slope"] == 3
    (directory / "task/toy.yaml").write_text((USER_CONFIG_DIRECTORY / "task/toy.yaml").read_text())
    assert configure("task=toy", "learner=both", config_dir=directory)[1].note == "3" * 100


def test_the_limits_do_not_apply_to_other_uses_of_omegaconf():
    configure("learner=cmac_q")
    count = MAX_INTERPOLATIONS + 1
    assert OmegaConf.create({"a": "x", "b": "${a}" * count}).b == "x" * count
