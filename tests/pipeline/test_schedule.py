from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.execute.runtime_estimator import RuntimeEstimator
from pipeline.execute.schedule import estimate_wall_seconds, schedule_batches
from pipeline.schema.results import Configuration


def create_configuration(fixed, per_seed, code="a", module="rlfa"):
    task = SimpleNamespace(estimated_seconds=lambda _, seeds: fixed + per_seed * seeds)
    settings = {"task._target_": "rlfa.Task", "learner._target_": f"{module}.{code}"}
    return Configuration(
        "id", "task", "learner", settings, code, "rlfa run", pairing=(task, SimpleNamespace(max_lanes=16))
    )


def schedule_uncalibrated(work, cores):
    return schedule_batches(work, cores, RuntimeEstimator())


def list_batch_sizes(batches):
    return [len(batch.seeds) for batch in batches]


def test_batches_shrink_to_fill_idle_cores():
    work = [(create_configuration(0, 10), list(range(16)))]
    assert list_batch_sizes(schedule_uncalibrated(work, 1)) == [16]
    assert list_batch_sizes(schedule_uncalibrated(work, 4)) == [4] * 4
    assert list_batch_sizes(schedule_uncalibrated(work, 64)) == [1] * 16


def test_a_batch_that_costs_the_same_for_any_seeds_is_not_split():
    assert list_batch_sizes(schedule_uncalibrated([(create_configuration(10, 0), list(range(16)))], 8)) == [16]


def test_no_long_batch_is_left_running_alone():
    work = [(create_configuration(0, 10), list(range(10))), *((create_configuration(5, 0), [0]) for _ in range(4))]
    assert estimate_wall_seconds(schedule_uncalibrated(work, 2), 2) == 60


def test_short_batches_go_first_and_the_rest_go_longest_first():
    work = [(create_configuration(seconds, 0), [0]) for seconds in (30, 0.1, 50, 40, 0.2, 20)]
    assert [batch.seconds for batch in schedule_uncalibrated(work, 2)] == [0.1, 0.2, 50, 40, 30, 20]


@given(st.lists(st.tuples(st.floats(0, 9), st.floats(0, 9), st.integers(1, 50)), max_size=6), st.integers(1, 40))
def test_every_seed_is_scheduled_once(costs, cores):
    work = [
        (create_configuration(fixed, per_seed, code), list(range(seeds)))
        for code, (fixed, per_seed, seeds) in enumerate(costs)
    ]
    batches = schedule_uncalibrated(work, cores)
    assert all(1 <= size <= 16 for size in list_batch_sizes(batches))
    for configuration, seeds in work:
        assert (
            sorted(seed for batch in batches if batch.configuration is configuration for seed in batch.seeds) == seeds
        )


def test_estimates_are_calibrated_for_the_machine_and_each_learner(tmp_path):
    built_in, other, user_defined = (
        create_configuration(10, 0),
        create_configuration(50, 0, "b"),
        create_configuration(0.1, 0, module="mine"),
    )
    estimator = RuntimeEstimator(tmp_path / "pace.json")
    assert estimator.estimate_seconds(built_in, 1) == 10
    for _ in range(5):
        estimator.record_duration(built_in, [0], 23)
        estimator.record_duration(user_defined, [0], 20)
    estimator.save()
    reloaded = RuntimeEstimator(tmp_path / "pace.json")
    assert [
        reloaded.estimate_seconds(configuration, 1) for configuration in (built_in, other, user_defined)
    ] == pytest.approx([23, 115, 20], rel=0.02)

    for _ in range(200):  # the machine is idle again
        reloaded.record_duration(built_in, [0], 10)
    assert reloaded.estimate_seconds(built_in, 1) == pytest.approx(10, rel=0.02)
    (tmp_path / "pace.json").write_text("[1")
    assert RuntimeEstimator(tmp_path / "pace.json").estimate_seconds(built_in, 1) == 10
