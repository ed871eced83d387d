"""Times the environments, the Gymnasium task and users' learners: `python -m tests.benchmarks.interfaces`.

Figures are millions of steps for each second of CPU time, without compilation. In soccer a step is one action of one of
the caller's players; the opponents' moves are extra. The ratio is to the first row of a group.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

from pipeline.environments import soccer_env, soccer_pitches
from pipeline.workflows.notebook import configure
from rlfa import train
from rlfa.conformance import check_learner
from tests.benchmarks.learners import CAR, SOCCER, measure_seconds_per_action
from tests.science import manual

SECONDS = 0.3


def measure_rate(work):
    """Return steps per CPU second. `work` returns the number of steps that it took."""
    work()
    steps, start = 0, time.process_time()
    while time.process_time() - start < SECONDS:
        steps += work()
    return steps / (time.process_time() - start)


def measure_car(name, render=False):
    environment = gymnasium.make(name, render_mode="rgb_array" if render else None)

    def episode():
        environment.reset()
        for _ in range(200):
            environment.step(1)
            if render:
                environment.render()
        return 200

    return measure_rate(episode)


def measure_pettingzoo(**settings):
    environment = soccer_env(steps=1000, **settings)
    turns = np.random.default_rng(0).integers(4, size=(1000, len(environment.possible_agents))).tolist()
    turns = [dict(zip(environment.possible_agents, actions, strict=True)) for actions in turns]

    def game():
        environment.reset()
        for actions in turns:
            environment.step(actions)
        return len(turns) * len(actions)

    return measure_rate(game)


def measure_pitches(count, **settings):
    pitches = soccer_pitches(count, steps=min(1000, 2**19 // count), **settings)
    turns = np.random.default_rng(0).integers(4, size=(pitches.task.steps, count, pitches.players))

    def game():
        pitches.reset()
        for actions in turns:
            pitches.step(actions)
        return turns.size

    return measure_rate(game)


def measure_gymnasium_task(seeds):
    pairing = configure("task=gymnasium", "learner=tile_sarsa", "task.episodes=20")
    return measure_rate(lambda: int(sum(result.curve["steps"].sum() for result in train(*pairing, range(seeds)))))


def measure_learner(directory, name, overrides, seeds):
    task, settings = configure(f"learner={name}", *overrides, config_dir=directory)
    return 1 / min(measure_seconds_per_action(task, settings, seeds) for _ in range(2))


def print_rates(title, rows):
    print(f"\n{title}")
    first = None
    for name, measure in rows.items():
        steps = measure()
        first = first or steps
        print(f"  {name:44}{steps / 1e6:9.3f}{steps / first:9.2f} ×", flush=True)


def main(directory):
    teams = {
        "1 a side": {},
        "11 a side": {"team_size": 11},
        "11 a side, extended": {"team_size": 11, "inputs": "extended"},
        "11 a side, self-play": {"team_size": 11, "self_play": True},
    }
    cars = {
        "Gymnasium's MountainCar-v0, no learner": partial(measure_car, "MountainCar-v0"),
        "rlfa/MountainCar-v0, no learner": partial(measure_car, "rlfa/MountainCar-v0"),
        "rlfa/MountainCar-v0, rendered": partial(measure_car, "rlfa/MountainCar-v0", render=True),
        **{f"task=gymnasium, tile_sarsa, seeds={seeds}": partial(measure_gymnasium_task, seeds) for seeds in (1, 16)},
    }
    print_rates("Gymnasium", cars)
    for title, settings in teams.items():
        rows = {f"pitches: {count:,}": partial(measure_pitches, count, **settings) for count in (1, 16, 256, 16384)}
        print_rates(f"Soccer, {title}", {"PettingZoo": partial(measure_pettingzoo, **settings)} | rows)
    short_games = (*SOCCER, "task.steps=1000")
    for title, overrides in (("Mountain Car", CAR), ("soccer", short_games)):
        for seeds in (1, 16, 256):
            names = "cmac_q", "fast_slices", "slices"
            print_rates(
                f"The learners of docs/extending.md: {title}, seeds={seeds}",
                {name: partial(measure_learner, directory, name, overrides, seeds) for name in names},
            )
    for name in ("slices", "fast_slices"):
        pairing = configure(f"learner={name}", config_dir=directory)
        print(
            f"check_learner, {name}: {1 / measure_rate(lambda pairing=pairing: 1 + len(check_learner(*pairing))):.2f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        manual.write_files("extending.md", Path(temporary))
        main(Path(temporary) / "mine")
