"""The inputs of Wiering, 7.4.2, against complex numbers in float64."""

import cmath
import math

import numpy as np
import pytest

from rlfa.simd import LANES
from rlfa.simd.vectors import zeros
from rlfa.tasks.soccer.inputs import compute_inputs, create_problem
from tests.science.tasks.soccer.pitches import create_pitch, set_ball


def compute_expected_inputs(pitch, lane, player, team_size, squashed):
    def point(prefix, *index):
        return complex(pitch[prefix + "x"][*index, lane], pitch[prefix + "y"][*index, lane])

    inputs, owner = {}, pitch["owner"][lane]
    flags = {
        "has_ball": [player],
        "mate_has_ball": set(range(team_size)) - {player},
        "opponent_has_ball": range(team_size, 22),
    }
    inputs |= {name: 1 if owner in owners else -1 for name, owners in flags.items()}

    def polar(name, origin, heading, target):
        distance, angle = abs(target - origin), cmath.phase((target - origin) / heading)
        inputs[f"{name}_distance"] = (5 - distance) / 5 if squashed else distance
        inputs[f"{name}_angle"] = math.exp(-20 * angle**2) if squashed else angle

    view, ball_view = (point("", player), point("heading_", player)), (point("ball_"), point("ball_heading_"))
    for name, target in (("goal", 4.01 + 1j), ("own_goal", -0.01 + 1j), ("ball", point("ball_"))):
        polar(name, *view, target)
    polar("ball_to_goal", *ball_view, 4.01 + 1j)
    polar("ball_to_own_goal", *ball_view, -0.01 + 1j)
    inputs["ball_speed"] = pitch["ball_speed"][lane]
    for name, others in (("mate", flags["mate_has_ball"]), ("opponent", range(team_size, 2 * team_size))):
        positions = sorted((point("", other) for other in others), key=lambda position: abs(position - view[0]))
        for rank, position in enumerate(positions, start=1):
            polar(f"{name}_{rank}", *view, position)
    return inputs


@pytest.mark.parametrize("squashed", [False, True])
@pytest.mark.parametrize(
    ("team_size", "extended", "count"), [(3, False, 14), (1, True, 16), (3, True, 24), (11, True, 56)]
)
def test_inputs_match_the_oracle_and_their_stated_ranges(team_size, extended, count, squashed):
    pitch, generator = create_pitch(team_size), np.random.default_rng(team_size)
    for prefix in ("", "ball_"):
        shape = pitch[prefix + "x"].shape
        pitch[prefix + "x"], pitch[prefix + "y"] = generator.uniform(0, 4, shape), generator.uniform(0, 2, shape)
        angles = generator.uniform(-np.pi, np.pi, shape)
        pitch[prefix + "heading_x"], pitch[prefix + "heading_y"] = np.cos(angles), np.sin(angles)
    pitch["owner"], pitch["ball_speed"] = (
        generator.integers(-1, 2 * team_size, LANES),
        generator.uniform(0, 0.12, LANES),
    )
    problem, inputs = create_problem(team_size, extended, squashed), zeros((count, LANES))
    for player in range(team_size):
        compute_inputs(pitch, player, inputs, squashed)
        for lane, observation in enumerate(inputs.T):
            expected = dict(list(compute_expected_inputs(pitch, lane, player, team_size, squashed).items())[:count])
            assert dict(zip(problem.input_names, observation, strict=True)) == pytest.approx(expected, abs=2e-5)
            assert np.all((problem.low <= observation) & (observation <= problem.high))
    assert problem.circular.tolist() == [name.endswith("angle") and not squashed for name in problem.input_names]


def test_the_inputs_at_kick_off():
    inputs = zeros((16, LANES))
    compute_inputs(create_pitch(), 0, inputs, False)
    expected = [-1, -1, -1, 3.61, 0, 0.41, math.pi, 1.6, 0, 2.01, 0, 2.01, 0, 0, 3.2, 0]
    assert inputs[:, 0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("has_heading", "speed", "angle"), [(True, 0, -1), (False, 0, 0), (False, 0.05, -1)])
def test_angles_from_a_resting_ball_depend_on_the_heading_setting(has_heading, speed, angle):
    pitch, inputs = create_pitch(resting_ball_has_heading=has_heading), zeros((14, LANES))
    set_ball(pitch, 2, 1, heading=(0, 1), speed=speed)
    compute_inputs(pitch, 0, inputs, False)
    assert inputs[[10, 12], 0] == pytest.approx([angle * math.pi / 2, -angle * math.pi / 2], abs=1e-5)
