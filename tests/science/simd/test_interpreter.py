"""Under `NUMBA_DISABLE_JIT=1` kernels run as Python, to the same bits. Numba reads it once, so it needs a process."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pipeline.workflows.notebook import configure
from rlfa.simd.interpreter import create_interpreted_kernel
from rlfa.simd.kernel import kernel
from rlfa.training import train
from tests.science import corridor, manual

ROOT = Path(__file__).parents[3]
GAME = "task.team_size=2 task.opponent=0 task.inputs=extended task.games=1 task.test_games=1 task.test_lead_in=1"
EPISODES = "task.episodes=2 task.max_steps=20"
RUNS = [
    f"task=soccer {GAME} task.steps=110 learner=pipe learner.population=1 learner.terminal_probability=0.6",
    f"task=soccer {GAME} task.steps=10 learner=cmac_q learner.shared_policy=false",
    f"task=soccer {GAME} task.steps=10 learner=go",
    f"task=soccer {GAME} task.steps=30 learner=challenger learner.patience=5",
    f"task=mountain_car {EPISODES} learner=tile_sarsa",
    f"task=maze {EPISODES} learner=tile_sarsa",
    f"task=mountain_car {EPISODES} learner=fast_slices",
    f"task=mountain_car {EPISODES} learner=slices",
    f"task=gymnasium {EPISODES} learner=tile_sarsa",
]
GROWTH_SETTINGS = {"usage_threshold": 2, "error_threshold": 0.01}
CORRIDOR_SETTINGS = {
    "q_lin": [{}, {"online": True}],
    "q_gas": [GROWTH_SETTINGS, GROWTH_SETTINGS | {"online": True, "distance_power": 3}],
    "gas_model": [GROWTH_SETTINGS | {"max_updates": 2, "by_gates": True, "sharpness": 3}],
    "cmac_q": [{}],
    "cmac_model": [{"max_updates": 2}],
    "linear_model": [{}],
    "tile_sarsa": [{}],
    "residual_gradient": [{}],
    "olgarb": [{}],
    "backprop_sarsa": [{"hidden_units": 3, "centres": 3}],
}


def compute_scalars(floats, integers, setting, out):
    a, b = floats
    results = (1.0 * (a * b), a * 0.1, 0.1 - a, a / 3, -a * 0.1, abs(a) + 0.1, a * b * 0.1, a**2 * 0.1, a * integers[0])
    for i, result in enumerate((*results, a / setting, setting / setting, floats.sum() * 0.1, 1.0 * (a < 0.1))):
        out[i] = result
    return integers[0] * integers[1], integers[0] - 300, a + b


compute_scalars_compiled = kernel(compute_scalars)


@given(
    arrays(np.float32, 2, elements=st.floats(-100, 100, width=32) | st.just(np.float32(0.1))),
    arrays(np.int32, 2),
    st.sampled_from([0.0, 0.3]),
)
def test_scalars_follow_numba_type_promotion(floats, integers, setting):
    expected, out = np.zeros((2, 13))
    assert create_interpreted_kernel(compute_scalars)(floats, integers, setting, out) == compute_scalars_compiled(
        floats, integers, setting, expected
    )
    np.testing.assert_array_equal(out, expected)


def run_interpreted(*command, **options):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    process = subprocess.run([sys.executable, *command], env=environment, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout[-2000:] + process.stderr
    return process.stdout


def test_a_debugger_stops_inside_a_learning_rule():
    source = ROOT / "rlfa/learners/updates/sarsa.py"
    line = 1 + next(i for i, text in enumerate(source.read_text("utf-8").splitlines()) if "traces.update(" in text)
    script = Path(sys.executable).with_name("rlfa")
    run = "run task=mountain_car learner=tile_sarsa task.episodes=1 task.max_steps=3 seeds=1"
    commands = f"break {source}:{line}\ncontinue\np float(td_error)\nquit\n"
    assert "-1.0\n" in run_interpreted("-m", "pdb", script, *run.split(), input=commands)


@pytest.mark.slow
def test_the_numpy_backend_passes_the_vector_tests():
    output = run_interpreted(
        "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/science/simd/test_vectors.py", cwd=ROOT
    )
    assert " passed" in output


def print_fingerprints(config_directory):
    def print_digest(label, results):
        arrays = [array for result in results for array in (result.curve | result.policy | result.extras).values()]
        print(label, hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest())

    for run in RUNS:
        print_digest(run, train(*configure(*run.split(), config_dir=config_directory), range(2)))
    for name, variants in CORRIDOR_SETTINGS.items():
        for settings in variants:
            method = configure("task=maze", f"learner={name}", *(f"learner.{k}={v}" for k, v in settings.items()))[1]
            print_digest(f"{name} {settings}", corridor.train_in_corridor(method, range(2), 80))


@pytest.mark.slow
def test_every_learner_and_task_gives_the_same_bits(capsys, tmp_path):
    manual.write_files("extending.md", tmp_path)
    print_fingerprints(tmp_path / "mine")
    code = f"import {__name__} as m; m.print_fingerprints({str(tmp_path / 'mine')!r})"
    assert run_interpreted("-c", code, cwd=ROOT).splitlines() == capsys.readouterr().out.splitlines()
