"""The commands that take one configuration and need neither Ray nor MLflow."""

import json
import math
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from typing import Any

from tqdm import tqdm

from pipeline.cli.output import nest_settings, print_yaml
from pipeline.config.request import read_request
from pipeline.plan.instantiation import build_pairing, require_single_choice
from rlfa.interface import Result
from rlfa.training import train
from rlfa.training.serialization import flatten_settings


def train_configuration(arguments: Namespace) -> bool:
    """Train in this process and print a JSON line for each seed. Return False if a seed failed."""
    request = read_request(arguments.overrides, arguments.config_dir)
    seeds = range(request.options.seed, request.options.seed + (request.options.seeds or 1))
    succeeded, stdout = True, sys.stdout
    with redirect_stdout(sys.stderr):  # keep the output of users' code out of the JSON lines
        task, learner = build_pairing(request.catalog, require_single_choice(request), request.output)
        results = () if arguments.cfg else train(task, learner, seeds)
        for result in tqdm(results, total=len(seeds), unit="seed", disable=None, leave=False):
            tqdm.write(json.dumps(_serialize_result(result)), file=stdout)
            stdout.flush()
            if result.error:
                tqdm.write(f"rlfa: seed {result.seed} failed: {result.error}", file=sys.stderr)
                succeeded = False
    if arguments.cfg:
        print_yaml({"seed": seeds.start, "seeds": len(seeds)} | nest_settings(flatten_settings(task, learner)))
    return succeeded


def check_conformance(arguments: Namespace) -> bool:
    """Print a learner's violations of the interface. Return whether there are none."""
    request = read_request(arguments.overrides, arguments.config_dir)
    choice = require_single_choice(request)
    pairing = build_pairing(request.catalog, choice, request.output)

    from rlfa.conformance import check_learner

    problems = check_learner(*pairing)
    print("\n".join(problems) or f"No problem found with {choice['learner']} on {choice['task']}.")
    return not problems


def _serialize_result(result: Result) -> dict[str, Any]:
    columns = [[_replace_non_finite(value) for value in column.tolist()] for column in result.curve.values()]
    rows = [dict(zip(result.curve, row, strict=True)) for row in zip(*columns, strict=True)]
    line = {"seed": int(result.seed), "curve": rows, "cpu_seconds": float(result.cpu_seconds)}
    return line | ({"error": result.error} if result.error else {})


def _replace_non_finite(value: Any) -> Any:
    """Replace NaN and infinity, which JSON lacks, by None."""
    return None if isinstance(value, float) and not math.isfinite(value) else value
