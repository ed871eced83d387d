"""Kernels under other compiler options. Numba reads its options once, so each needs its own process."""

import hashlib
import itertools
import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

from pipeline.workflows.notebook import configure
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import load, reduce_sum
from rlfa.training import train
from tests.science.harness import SOCCER_LEARNERS, make_learner, make_soccer_task, replace_settings
from tests.science.tasks.mountain_car.trials import make_car_learner
from tests.science.test_training import train_once

pytestmark = pytest.mark.slow

GAMES = [
    {"team_size": 11, "inputs": "extended", "opponent": 0, "steps": 400},
    {"team_size": 1, "inputs": "basic", "opponent": None, "steps": 1},
    {"team_size": 2, "opponent": 1e-40, "steps": 1000, "collide_at": 0.2, "collect_at": 0.2, "aim_tolerance": 1},
    {"team_size": 1, "inputs": "extended", "opponent": 0.5, "steps": 1000, "collide_at": 1e-30},
]
EPISODES = [{"max_steps": 1}, {"max_steps": 300, "start": "anywhere"}]

ZERO_DECAY_FACTORS, UNIT_DECAY_FACTORS = {"gamma": 0, "trace_decay": 0}, {"gamma": 1, "trace_decay": 1}
PAIRS = [["ball_angle", "goal_angle"], ["has_ball", "has_ball"]]
EXTREMES = {
    "q_lin": [
        {"history": 1, "learning_rate": 0, "initial_weight": 0, **ZERO_DECAY_FACTORS},
        {"history": 2000, "learning_rate": 1e30, "initial_weight": 1e30, "greediness": (1e30, 0), **UNIT_DECAY_FACTORS},
        {"online": True, "learning_rate": 1e30, **UNIT_DECAY_FACTORS},
    ],
    "q_gas": [
        {"initial_neurons": 1, "max_neurons": 1, "history": 1, "sharpness": 1e6, **ZERO_DECAY_FACTORS},
        {"initial_neurons": 1, "max_neurons": 16, "usage_threshold": 0, "error_threshold": 0, "distance_power": 16},
        {"initial_neurons": 17, "max_neurons": 17, "sharpness": 1e-6, "squash_inputs": False, **UNIT_DECAY_FACTORS},
        {"learning_rate": 1e30, "usage_threshold": 0, "distance_power": 2},
        {"online": True, "initial_neurons": 1, "max_neurons": 16, "usage_threshold": 0, "error_threshold": 0},
    ],
    "gas_model": [
        {"initial_neurons": 1, "max_neurons": 1, "history": 1, "max_updates": 1, **ZERO_DECAY_FACTORS},
        {"max_neurons": 17, "usage_threshold": 0, "error_threshold": 0, "accuracy": 0, "max_updates": 5},
        {"by_gates": True, "gate_threshold": 1e-6, "sharpness": 1e-6, "max_neurons": 16, "max_updates": 1},
    ],
    "linear_model": [{"ridge": 1e30, "retention": 0, "gamma": 0}, {"retention": 1, "gamma": 1}],
    "pipe": [
        {"max_depth": 0, "population": 1, "terminal_probability": 0, "learning_rate": 0, "fitness_constant": 1e-300},
        {"max_depth": 5, "population": 1, "terminal_probability": 0, "prune_threshold": 0, "elitist_probability": 0.9},
        {"max_depth": 12, "population": 1, "learning_rate": 1, "mutation_rate": 1, "mutation_probability": 1},
        {"population": 1, "terminal_probability": 1, "learning_rate": 1e-320, "squash_inputs": False},
    ],
    "cmac_q": [
        {"cells": 1, "filters": 1, "learning_rate": 0, "p_max": (1, 1), **ZERO_DECAY_FACTORS},
        {"cells": 2, "filters": 17, "learning_rate": 1e30, "rate_decay": 0, **UNIT_DECAY_FACTORS},
        {
            "cells": 3,
            "learning_rate": 2e-45,
            "rate_decay": 1,
            "combine": PAIRS,
            "squash_inputs": True,
            **UNIT_DECAY_FACTORS,
        },
    ],
    "cmac_model": [
        {"cells": 1, "filters": 1, "gamma": 0, "max_updates": 1, "restart_after": 1, "optimism": 100},
        {"cells": 3, "gamma": 1, "accuracy": 0, "max_updates": 20, "optimism": 0, "combine": PAIRS},
    ],
    "tile_sarsa": [
        {"tiles": 1, "tilings": 1, "learning_rate": 0, "epsilon": 1, **ZERO_DECAY_FACTORS},
        {"tiles": 2, "tilings": 256, "learning_rate": 1e30, "squash_inputs": True, **UNIT_DECAY_FACTORS},
    ],
    "residual_gradient": [{"tiles": 1, "tilings": 1, "epsilon": 1}, {"tilings": 256, "learning_rate": 1e30}],
    "olgarb": [{"tiles": 1, "tilings": 1, "trace_decay": 0}, {"tilings": 256, "learning_rate": 1e30}],
    "backprop_sarsa": [
        {"centres": 2, "hidden_units": 1, "network_per_action": False, **ZERO_DECAY_FACTORS},
        {"centres": 17, "hidden_units": 17, "network_per_action": True, "learning_rate": 1e30, **UNIT_DECAY_FACTORS},
    ],
}
MOUNTAIN_CAR_LEARNERS = ("tile_sarsa", "residual_gradient", "olgarb", "backprop_sarsa")


def run_in_subprocess(function, **environment):
    """Call `function` of this module in a new process, and return its output."""
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", f"import {__name__} as m; m.{function.__name__}()"]
    root = Path(__file__).parents[2]
    process = subprocess.run(
        command, cwd=root, env=os.environ | environment, capture_output=True, text=True, timeout=900
    )
    assert process.returncode == 0, process.stdout[-500:] + process.stderr
    return process.stdout


@kernel
def sum_from(numbers, first):
    return reduce_sum(load(numbers, first))


def run_extremes():
    with pytest.raises(IndexError):  # the checks are on, for vectors too
        sum_from(np.zeros(20), 5)
    games = [make_soccer_task(games=3, test_every=3, test_games=1, **settings) for settings in GAMES]
    car = configure("task=mountain_car", "learner=tile_sarsa", "task.episodes=3")[0]
    for name, extremes in EXTREMES.items():
        tasks = [replace_settings(car, **settings) for settings in EPISODES] if name in MOUNTAIN_CAR_LEARNERS else games
        build = make_car_learner if name in MOUNTAIN_CAR_LEARNERS else make_learner
        for settings, task in itertools.product(extremes, tasks):
            print(name, settings, task, flush=True)
            for result in train(task, build(name, **settings), range(16 if task is tasks[-1] else 1)):
                assert result.error is None or settings["learning_rate"] == 1e30


def test_extreme_settings_stay_within_their_arrays():
    output = run_in_subprocess(run_extremes, NUMBA_BOUNDSCHECK="1")
    assert {line.split()[0] for line in output.splitlines()} >= set(EXTREMES)


def print_fingerprints():
    for name in (*SOCCER_LEARNERS, "tile_sarsa"):
        arrays = [array for result in train_once(name)[2] for array in (result.curve | result.policy).values()]
        print(name, hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest())


@pytest.mark.skipif(platform.machine() != "x86_64" or not get_host_cpu_features()["avx2"], reason="needs AVX2")
def test_results_are_the_same_to_the_bit_with_only_avx2(capsys):
    print_fingerprints()
    assert run_in_subprocess(print_fingerprints, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma") == (
        capsys.readouterr().out
    )
