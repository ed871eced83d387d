"""`rlfa tune`."""

import shlex
import textwrap
from argparse import Namespace

from pipeline.workflows.tune import tune_learner as run_search
from pipeline.workflows.tune.request import read_tune_request


def tune_learner(arguments: Namespace) -> bool:
    """Run the search; print its summary, the best settings' file and the report's path. Return whether it succeeded."""
    tune_request = read_tune_request(arguments.overrides, arguments.config_dir)
    result = run_search(tune_request)
    print(textwrap.fill(result.summary, 120, break_long_words=False, break_on_hyphens=False))
    if result.file:
        usage = shlex.join([*tune_request.request.config_dir_arguments, "--config-dir", str(result.file.parents[1])])
        print(f"The winner is {result.file}. Use it with: {usage} learner={result.file.stem}")
    print(result.page)
    return result.succeeded
