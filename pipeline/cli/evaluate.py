"""`rlfa evaluate` and `rlfa replay`. Output of users' code goes to stderr, so that stdout has only the results."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout

from pipeline.workflows.evaluate import evaluate_run, plan_evaluation, replay_run


def print_evaluation(arguments: Namespace) -> bool:
    """Test a stored run, and print a JSON line for each seed."""
    with redirect_stdout(sys.stderr):
        trained, task, seeds, _ = plan_evaluation(arguments.overrides, arguments.config_dir)
        rows = evaluate_run(trained, task, seeds)
    print(*map(json.dumps, rows), sep="\n")
    return True


def write_animation(arguments: Namespace) -> bool:
    """Animate a stored run, and print the paths of the files."""
    with redirect_stdout(sys.stderr):
        paths = replay_run(plan_evaluation(arguments.overrides, arguments.config_dir))
    print(*paths, sep="\n")
    return True
