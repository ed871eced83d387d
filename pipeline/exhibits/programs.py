"""The programs in a policy that PIPE evolved."""

from pipeline.analysis import results
from pipeline.exhibits.trained_runs import load_policy, make_exhibit
from pipeline.schema.results import Configuration
from pipeline.schema.sweep import Exhibit


def load_best_program(configuration: Configuration) -> Exhibit | None:
    """Return the formulas of the run with the highest result, or None if its policy has none."""
    run = configuration.runs[int(results.get_run_results(configuration).argmax())]
    if (formulas := load_policy(run).get("formulas")) is None:
        return None
    return make_exhibit("program", configuration, run) | {"formulas": list(map(str, formulas))}
