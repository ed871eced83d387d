"""`orders [LEARNER...]` prints the settings of short runs. Given those, it prints a hash of each one's results."""

import hashlib
import json
import sys

from rlfa.training import train
from rlfa.training.serialization import flatten_settings, instantiate_settings

SOCCER = ["task.team_size=3", "task.games=4", "task.test_every=4", "task.test_games=1", "task.steps=500"]
CAR = ["task=mountain_car", "task.episodes=3", "task.max_steps=500"]
TASKS = dict.fromkeys(("q_lin", "q_gas", "pipe", "cmac_q", "cmac_model"), SOCCER) | {"tile_sarsa": CAR}

if sys.argv[1:2] == ["orders"]:
    from pipeline.workflows.notebook import configure

    for name in sys.argv[2:] or TASKS:
        print(json.dumps(flatten_settings(*configure(f"learner={name}", *TASKS.get(name, CAR)))))
else:
    for settings in map(json.loads, sys.stdin):
        results = train(*instantiate_settings(settings), range(3))
        arrays = [array for result in results for array in (result.curve | result.policy).values()]
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
        print(settings["learner._target_"], digest[:16], flush=True)
