import re
import shlex

import pytest
from hydra import compose, initialize_config_dir
from hypothesis import example, given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from pipeline.config.catalog import Catalog
from pipeline.config.changes import apply_overrides, chain_overrides
from pipeline.config.formatting import format_override
from pipeline.config.overrides import expand_override, parse_override, read_overrides
from pipeline.config.request import read_request
from pipeline.plan.instantiation import list_setting_names
from pipeline.schema.errors import redact_credentials
from pipeline.schema.paths import BUILT_IN_CONFIG_DIRECTORY
from pipeline.workflows.notebook import configure
from tests.pipeline.harness import USER_CONFIG_DIRECTORY
from tests.pipeline.stored import plan_configurations


def test_every_file_has_only_settings_of_its_target_class():
    catalog = Catalog()
    for group in ("task", "learner"):
        for name in catalog.files[group]:
            setting_names = list_setting_names(catalog, {"task": "soccer", "learner": "bro", group: name})
            assert {f"{group}.{key}" for key in catalog.load(group, name).keys() - {"_target_"}} <= setting_names


def test_the_environment_is_read_by_the_driver(monkeypatch):
    monkeypatch.setenv("SLOPE", "7")
    (row,) = plan_configurations("task=toy", "learner=slope", "learner.slope=${oc.env:SLOPE}")
    assert row.settings["learner.slope"] == 7.0
    assert read_request(["seeds=${oc.env:SLOPE}"]).options.seeds == 7


def test_hydra_override_syntax_is_supported():
    toy = "task=toy", "learner=slope"
    assert configure(*toy, "learner.slope=1e-4", config_dir=USER_CONFIG_DIRECTORY)[1].slope == 0.0001
    assert configure(*toy, "+learner.bounds=[2,3]", config_dir=USER_CONFIG_DIRECTORY)[1].bounds == (2, 3)
    assert configure(*toy, "learner.slope=${task.steps}", config_dir=USER_CONFIG_DIRECTORY)[1].slope == 3
    assert configure("learner=cmac_q", "learner.p_max.0=0.5")[1].p_max == (0.5, 1.0)
    assert not configure("learner=q_lin", "~learner.squash_inputs")[1].squash_inputs


def test_none_and_null_are_the_same_opponent():
    assert configure("learner=bro", "task.opponent=none") == configure("learner=bro", "task.opponent=null")


def test_a_file_inherits_through_defaults(own):
    directory = own({"learner/fine.yaml": "defaults: [cmac_q, _self_]\ncells: 30\n"})
    assert configure("learner=fine", config_dir=directory) == configure("learner=cmac_q", "learner.cells=30")


def test_a_file_with_a_byte_order_mark_and_crlf_is_read(own):
    directory = own({"learner/saved.yaml": "\ufeff_target_: toy.Slope\r\n\r\nslope: 1e-4\r\nnote: λ\r\n"})
    (row,) = plan_configurations("task=toy", "learner=saved", config_directories=[USER_CONFIG_DIRECTORY, directory])
    assert (row.pairing[1].slope, row.pairing[1].note) == (0.0001, "λ")


@pytest.mark.parametrize("name", ["résultats (2)", "a,b=c", "123", "true"])
def test_the_output_directory_is_read_verbatim(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read_request([f"output={name}"]).output == tmp_path / name


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)


@given(st.recursive(SCALARS | st.text(st.sampled_from("ab1 .,=-'\"\\[]λ_:")), st.lists, max_leaves=4))
def test_format_override_round_trips(value):
    assert expand_override(parse_override(f"key={format_override(value)}")) == [value]
    assert expand_override(parse_override(f"key={format_override(value)},{format_override(value)}")) == [value, value]


DICTS = st.recursive(st.integers(0, 3), lambda inner: st.dictionaries(st.sampled_from("ab"), inner), max_leaves=3)


@given(st.lists(st.tuples(st.sampled_from(["task.o", "task.o.a", "task.o.a.b"]), DICTS), max_size=4))
@example([("task.o.a", {"a": 1, "b": 1}), ("task.o", {"a": {"a": 2}})])
@example([("task.o", {}), ("task.o.a", {"a": 1, "b": 1}), ("task.o", {"a": {"a": 2}})])
@example([("task.o.a", {"b": 2}), ("task.o", {"a": {"b": 0}}), ("task.o.a", {"b": 3})])
@example([("task.o", {"a": 1}), ("task.o", 0), ("task.o", {"b": 2})])
@example([("task.o.a", 0), ("task.o", {"a": {"b": 2}})])
def test_chained_overrides_equal_sequential_updates(pairs):
    settings = {"task": {"o": {"a": {"c": 1}, "c": 1}}}
    expected = OmegaConf.create(settings)
    for key, value in pairs:
        OmegaConf.update(expected, key, value)
    overrides = chain_overrides((key, [value]) for key, value in pairs)
    assert apply_overrides(settings, [(key, value) for key, (value,) in overrides]) == expected


@pytest.mark.parametrize("reset", ["task.options=3", "task.options=null", "~task.options"])
def test_a_non_dict_value_between_two_dicts_clears_the_first_as_in_hydra(own, reset):
    task_file = "defaults: [gymnasium, _self_]\nid: FrozenLake-v1\noptions: {map_name: 8x8}"
    directory = own({"task/lake.yaml": task_file})
    overrides = ["++task.options={success_rate:0.5}", reset, "++task.options={is_slippery:false}"]
    search_path = f"hydra.searchpath=['file://{directory.as_posix()}']"
    with initialize_config_dir(str(BUILT_IN_CONFIG_DIRECTORY), version_base=None):
        expected = compose(overrides=[search_path, "+task=lake", *overrides]).task.options
    assert expected == {"is_slippery": False}

    arguments = ["task=lake", "learner=cmac_q", *overrides]
    (row,) = plan_configurations(*arguments, config_directories=[directory])
    assert row.settings["task.options"] == row.changes["task.options"] == expected
    assert configure(*arguments, config_dir=directory) == row.pairing
    assert configure(*shlex.split(row.command)[4:], config_dir=directory) == row.pairing


def test_a_repeated_key_keeps_its_position_and_replaces_the_earlier_sweep():
    request = read_overrides(["task.a=1,2", "task.o.x=1,2", "task.b=1", "task.a=3", "task.o={x:3}", "task.o={y:4}"])
    assert list(request.changes.items()) == [("task.a", [3]), ("task.b", [1]), ("task.o", [{"x": 3, "y": 4}])]


def test_dicts_are_merged_as_hydra_merges_them(own):
    lake = "task=gymnasium", "task.id=FrozenLake-v1", "learner=cmac_q"
    task, _ = configure(*lake, "+task.options={is_slippery:false}", "+task.options={map_name:8x8}")
    assert task.options == {"is_slippery": False, "map_name": "8x8"}
    study = "task: gymnasium\nlearner: cmac_q\ntask.id: FrozenLake-v1\n"
    directory = own({"study/lakes.yaml": study + "sweep: {task.options: [{map_name: 4x4}, {map_name: 8x8}]}"})
    rows = plan_configurations("study=lakes", "task.options={is_slippery:false}", config_directories=[directory])
    assert [row.settings["task.options"] for row in rows] == [
        {"map_name": size, "is_slippery": False} for size in ("4x4", "8x8")
    ]


def test_an_initialized_global_hydra_is_restored(own):
    directory = own({"learner/fine.yaml": "defaults: [cmac_q, _self_]\ncells: 30\n"})
    with initialize_config_dir(str(USER_CONFIG_DIRECTORY), version_base=None):
        assert configure("learner=fine", config_dir=directory)[1].cells == 30
        assert compose("task/toy").task.steps == 3


def test_the_report_name_is_determined_by_the_command():
    def get_name(command):
        return read_overrides(command.split()).name

    assert [get_name(""), get_name("scale=quick workers=2 output=x"), get_name("study=maze,calibration")] == [
        "thesis",
        "quick",
        "thesis-calibration-maze",
    ]
    assert get_name("seeds=3 study=maze task.size=4") == get_name("task.size=4 +experiment=maze ++seeds=3")
    commands = ["", "seed=1", "seeds=1", "task.a=1", "learner.a=1", "task.a=-1", "learner=a", "+learner=a", "study=A"]
    commands += ["study=a", "study=a,b", "study=a-b", "task.a=../../x", f"task.a={'x' * 300}", f"task.a={'x' * 301}"]
    names = [get_name(command) for command in commands] + [read_overrides([], ["mine"]).name]
    assert len({name.lower() for name in names}) == len(names)
    assert all(re.fullmatch(r"[\w.-]{1,80}", name) for name in names)


def test_the_stored_command_reproduces_the_settings():
    (row,) = plan_configurations("task=toy", "learner=slope", "learner.note='a, $(b); \"c\"'", "learner.bounds=[1,2]")
    _, _, _, directory, *overrides = shlex.split(row.command)
    assert configure(*overrides, config_dir=directory) == (row.pairing[0], row.pairing[1])


def test_credentials_are_dropped_from_uris():
    text = "at postgresql://ann:p@ss/word@db:5/x?password=y and 'https://host/a?token=z' now"
    assert redact_credentials(text) == "at postgresql://db:5/x and 'https://host/a' now"


@pytest.mark.parametrize(
    ("sweep", "expected"),
    [
        ("shuffle(range(4,16))", list(range(4, 16))),
        ("shuffle(5,3,4,1,2,0)", [5, 3, 4, 1, 2, 0]),
        ("shuffle(sweep=choice(5,3,4,1,2,0))", [5, 3, 4, 1, 2, 0]),
        ("sort(3,1,2)", [1, 2, 3]),
        ("sort(range(10,0,-3))", [1, 4, 7, 10]),
        ("sort(sweep=range(0,10,3),reverse=true)", [9, 6, 3, 0]),
        ("tag(a,float(range(2)))", [0.0, 1.0]),
    ],
)
def test_sweep_functions_are_deterministic(sweep, expected):
    assert expand_override(parse_override(f"key={sweep}")) == expected


@pytest.mark.parametrize("command", ["status", "tune"])
@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("learner.p_max=shuffle([0.5,1])", "a different value on each run"),
        ("learner.cells=shuffle(range(1000000000000))", "between 1 and 5,000 values"),
        ("learner.cells=range(1,5,0)", "a step other than 0"),
        ("learner.cells=range(1.0,5,0)", "a step other than 0"),
        ("learner.cells=range(nan,5)", "finite numbers"),
        ("learner.cells=sort(1,a)", "not supported between"),
        ("learner.cells=glob(*)", "only study=, task= and learner= take it"),
        ("scale=glob(*)", "only study=, task= and learner= take it"),
        ("task=glob(z*)", "task=glob(z*) matches none of"),
    ],
)
def test_an_unusable_sweep_function_is_rejected(rlfa, command, override, message):
    status, _, stderr = rlfa(command, "learner=cmac_q", "learner.trace_decay=0,1", override)
    assert (status, stderr.count("\n")) == (2, 1)
    assert message in stderr


def test_glob_sweeps_the_matching_files():
    arguments = [
        "learner=glob([q_*,sl*],exclude=*gas)",
        "task=glob(ma*)",
        "study=glob(comparison_?)",
        "+learner=glob(pi*)",
    ]
    request = read_request(arguments, [USER_CONFIG_DIRECTORY])
    assert request.changes == {"learner": ["q_lin", "slope"], "task": ["maze"]}
    assert (request.options.study, request.added_learners) == (("comparison_1", "comparison_2"), ["pipe"])
    assert request.name == read_overrides(arguments, [USER_CONFIG_DIRECTORY]).name  # which `rlfa report` looks for
    assert [row.learner for row in plan_configurations("learner=glob(q_*)")] == ["q_gas", "q_lin"]


@pytest.mark.parametrize("value", [{0: -1.0, 1: -5.0}, {1: {2: 3}, "a": 0, 0.5: 1, None: 2}, {"a: b": 1, "c,d": 2}])
def test_dict_keys_keep_their_types_in_overrides(value):
    text = format_override(value)
    assert read_overrides([f"task.options={text},{text}"]).changes == {"task.options": [value, value]}
    reordered = format_override(dict(reversed(value.items())))
    assert len({read_overrides([f"task.options={variant}"]).name[-6:] for variant in (text, reordered)}) == 1


def test_report_names_with_dicts_are_those_of_release_0_2():
    assert read_overrides(["task.options={b:{10:1,9:2},a:1}"]).name == "thesis-options_b_10_1_9_2_a_1-6da479"


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("task.o={0:1,a:2} task.o={0:3,1:4}", {0: 3, "a": 2, 1: 4}),
        ("task.o={0:1,1:2} task.o.0=3 ~task.o.1", {0: 3}),
        ("task.o.0=3 task.o={0:1}", {0: 1}),
        (
            "task.o={0:{a:1},1:[1,2]} task.o.0={b:2} task.o.1.0=3 task.o.2.c=4",
            {0: {"a": 1, "b": 2}, 1: [3, 2], 2: {"c": 4}},
        ),
    ],
)
def test_overrides_of_integer_keys_are_merged(overrides, expected):
    pairs = [(key, value) for key, (value,) in read_overrides(overrides.split()).pairing_overrides]
    assert apply_overrides({"task": {"o": {}}}, pairs) == {"task": {"o": expected}}
