import math
from dataclasses import replace

import numpy as np
import pytest

from pipeline import configure
from rlfa.learners.approximators.cmac import create_cmac
from tests.science.harness import make_box_problem, make_learner


def locate_cells(cmac, *points):
    """`[point][filter]`, each filter's cells being counted from 0."""
    inputs = np.resize(np.float32(points), (16, len(points[0]))).T.copy()
    cmac.locate(inputs)
    return (cmac.active.T - cmac.first_cell[:-1])[: len(points)].tolist()


def create_circular_problem(low):
    return replace(make_box_problem(1), low=np.array([low]), high=np.array([low + math.tau]), circular=np.array([True]))


def build_cmac(problem, cells, count=2):
    _, cmac_q = configure("learner=cmac_q", f"learner.cells={cells}", f"learner.filters={count}")
    return create_cmac(problem, cmac_q.design_filters(problem))


def test_two_filters_are_half_a_cell_apart_and_clip_what_is_out_of_range():
    cmac = build_cmac(make_box_problem(1, high=4), 5)  # boundaries at 0.75, 1.75, ... and at 0.25, 1.25, ...
    actual = locate_cells(cmac, [0], [0.2], [0.3], [0.7], [0.8], [4], [-9], [np.inf], [np.nan])
    assert actual == [[0, 0], [0, 0], [0, 1], [0, 1], [1, 1], [4, 4], [0, 0], [4, 4], [0, 0]]
    assert cmac.first_cell.tolist() == [0, 5, 10]


def test_tiling_j_is_shifted_by_j_and_3j_tenths():
    problem = make_box_problem(2, high=8)
    for x, y in np.random.default_rng(0).uniform(0, 8, (50, 2)):
        expected = [9 * int(x + j / 10) + int(y + 3 * j % 10 / 10) for j in range(10)]
        assert locate_cells(make_learner("tile_sarsa").build_cmac(problem), [x, y]) == [expected]


@pytest.mark.parametrize("count", [3, 6, 9, 10, 15, 32])
def test_each_input_has_a_different_offset_in_each_tiling(count):
    tilings = make_learner("tile_sarsa", tilings=count).design_filters(make_box_problem(8))
    for axes in zip(*tilings, strict=True):
        assert sorted(axis.shift for axis in axes) == [j / count for j in range(count)]


@pytest.mark.parametrize("cells", [1, 2, 3, 10, 20, 100])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_cells_at_zero_and_pi_are_stable_under_rounding(cells, count):
    cmac = build_cmac(create_circular_problem(-math.pi), cells, count)
    for angles in ([0, -0.0, 1e-7, -1e-7, 1e-5, -1e-5], [math.pi, -math.pi, math.pi - 1e-5, 1e-5 - math.pi]):
        actual = locate_cells(cmac, *([angle] for angle in angles))
        assert actual == [actual[0]] * len(angles)


@pytest.mark.parametrize("low", [-math.pi, 0.0])
def test_the_cells_of_a_circular_input_wrap(low):
    degrees = np.array([10, 50, 100, 190, 280, 350])
    angles = (np.radians(degrees) - low) % math.tau + low
    assert locate_cells(build_cmac(create_circular_problem(low), 4), *angles[:, None]) == [
        [0, 0],
        [0, 1],
        [1, 1],
        [2, 2],
        [3, 3],
        [3, 0],
    ]
