"""The commands that take a whole sweep: reproduce, status and report, and their --cfg."""

from argparse import Namespace

from pipeline.cli.output import nest_settings, print_yaml
from pipeline.config.request import read_request
from pipeline.execute import find_missing_work
from pipeline.execute.machine import count_local_workers
from pipeline.execute.progress import describe_failure
from pipeline.execute.schedule import estimate_wall_seconds, schedule_batches
from pipeline.plan import plan_sweep
from pipeline.schema.errors import redact_credentials
from pipeline.schema.results import NOT_RUN
from pipeline.store import Store
from pipeline.store.versions import attach_sweep_runs
from pipeline.workflows.publish import publish_stored_results
from pipeline.workflows.reproduce import run_sweep


def reproduce_studies(arguments: Namespace) -> bool:
    """Run the sweep and print its report's path. Return False if a run or the logging to MLflow failed."""
    page, succeeded = run_sweep(read_request(arguments.overrides, arguments.config_dir))
    print(page)
    return succeeded


def report_results(arguments: Namespace) -> bool:
    """Write the report from stored results and print its path. Return False if runs are missing."""
    page, is_complete = publish_stored_results(arguments.overrides, arguments.config_dir)
    print(page)
    return is_complete


def print_status(arguments: Namespace) -> bool:
    """Print each study's run counts and estimated remaining time, then each distinct error."""
    request = read_request(arguments.overrides, arguments.config_dir)
    store = Store(request.output)
    sweep = attach_sweep_runs(plan_sweep(request), store, {})
    cores = request.options.workers or count_local_workers()
    width = max(len("study"), *(len(study.name) for study in sweep.studies))
    print(f"{'study':{width}}  {'done':>7}  {'failed':>7}  {'to do':>7}  {'diverged':>8}  time on {cores} cores")
    for name, rows in [*((study.name, study.configurations) for study in sweep.studies), ("all", sweep.configurations)]:
        work = find_missing_work(rows, store)
        total = len({(row.id, seed) for row in rows for seed in row.seeds})
        missing = sum(len(seeds) for _, seeds in work)
        failed = sum(len(store.load_failures(row.id).keys() & seeds) for row, seeds in work)
        diverged = len({(row.id, seed) for row in rows for seed in row.diverged_seeds})
        time = _format_duration(estimate_wall_seconds(schedule_batches(work, cores), cores)) if work else "-"
        print(f"{name:{width}}  {total - missing - diverged:7}  {failed:7}  {missing - failed:7}  {diverged:8}  {time}")
    first_failures: dict[tuple[str, str], str] = {}
    for configuration in sweep.configurations:
        for seed, error in configuration.missing.items():
            if error != NOT_RUN:
                first_failures.setdefault((configuration.id, error), describe_failure(configuration, seed, error))
    for line in first_failures.values():
        print(line)
    return True


def print_plan(arguments: Namespace) -> bool:
    """Print the options and the resolved settings of every configuration as YAML, without credentials."""
    request = read_request(arguments.overrides, arguments.config_dir)
    options = request.options.model_dump(mode="json")
    for group, key in (("cluster", "address"), ("tracking", "uri")):
        options[group][key] = options[group][key] and redact_credentials(options[group][key])
    rows = {
        study.name: [
            {"label": row.label, "seeds": len(row.seeds)} | nest_settings(row.settings) for row in study.configurations
        ]
        for study in plan_sweep(request).studies
    }
    print_yaml(options | {"study": rows})
    return True


def _format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
