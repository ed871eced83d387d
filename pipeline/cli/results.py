"""`rlfa results list | merge DIRECTORY | prune`."""

import logging
import shlex
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from tqdm import tqdm

from pipeline.config.request import read_request
from pipeline.schema.errors import InputError
from pipeline.schema.results import Configuration
from pipeline.store import Store
from pipeline.store.maintenance import MergeResult, count_stored_bytes, delete_configurations
from pipeline.workflows.load import format_seed_ranges
from pipeline.workflows.maintenance import CodeState, CodeStates, classify_configurations, merge_output, select_prunable

log = logging.getLogger(__name__)


def manage_results(arguments: Namespace) -> bool:
    """List, merge or prune stored results, as `arguments.action` selects. Return False after a merge conflict."""
    overrides = list(arguments.overrides)
    if arguments.action == "merge" and not overrides:
        raise InputError("name the output directory to merge: rlfa results merge DIRECTORY")
    source_directory = overrides.pop(0) if arguments.action == "merge" else ""
    request = read_request(overrides, arguments.config_dir)
    if request.arguments:
        raise InputError(f"`rlfa results` applies to the whole output directory; remove {request.arguments[0]}")
    if arguments.action == "merge":
        return _print_merge_result(merge_output(source_directory, request))
    store = Store(request.output)
    states = classify_configurations(store, request)
    if arguments.action == "list":
        _print_table(states)
    elif prunable := select_prunable(states, store, request):
        _confirm_and_delete(prunable, store, arguments.yes)
    else:
        print("Nothing to delete.")
    if unknown_count := Counter(states.values())[CodeState.UNKNOWN]:
        log.warning(
            "%d configurations are never pruned, as their code was not found at the path that they ran from; "
            "add --config-dir",
            unknown_count,
        )
    return True


def _print_merge_result(result: MergeResult) -> bool:
    failures = f"; {result.failure_count} failed or diverged seeds added" if result.failure_count else ""
    print(f"{result.added_count} runs added, {result.existing_count} already present{failures}")
    for conflict in result.conflicts:
        log.error("a configuration was skipped: %s", conflict)
    return not result.conflicts


def _confirm_and_delete(prunable: CodeStates, store: Store, is_confirmed: bool) -> None:
    _print_table(prunable)
    with suppress(EOFError):
        is_confirmed = is_confirmed or input("Delete these permanently? [y/N] ").strip().lower() in ("y", "yes")
    if is_confirmed:
        delete_configurations(prunable, store)
    print("Deleted." if is_confirmed else "\nNothing was deleted. --yes deletes them without asking.")


def _print_table(states: CodeStates) -> None:
    sizes = {stored: count_stored_bytes(stored) for stored in states}
    rows: list[Sequence[str]] = [
        (stored.id, state, _format_seeds(stored), tqdm.format_sizeof(sizes[stored], "B"), _format_name(stored))
        for stored, state in states.items()
    ]
    rows = [("configuration", "code", "seeds", "size", "what"), *sorted(rows, key=lambda row: (row[-1], row[1]))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
    run_count, total_size = sum(len(stored.runs) for stored in states), tqdm.format_sizeof(sum(sizes.values()), "B")
    print(f"{run_count} runs of {len(states)} configurations, {total_size}. A run's id is CONFIGURATION-SEED.")


def _format_seeds(stored: Configuration) -> str:
    groups = {
        "": [run.seed for run in stored.runs],
        "failed ": stored.unfinished_seeds,
        "diverged ": stored.diverged_seeds,
    }
    return "; ".join(f"{label}{format_seed_ranges(seeds)}" for label, seeds in groups.items() if seeds)


def _format_name(stored: Configuration) -> str:
    changes = [text for text in shlex.split(stored.command) if text.lstrip("~").startswith(("task.", "learner."))]
    module, _, name = stored.settings["learner._target_"].rpartition(".")
    remark = getattr(getattr(sys.modules.get(module), name, None), "remark", "")
    return " ".join([f"{stored.learner} ({remark})" if remark else stored.learner, "on", stored.task, *changes])
