"""Planning: expands a command's studies into validated configurations, each with its seeds. Nothing is trained."""

import shlex
from dataclasses import replace

from pipeline.config.changes import REMOVED
from pipeline.config.formatting import format_override
from pipeline.config.overrides import MAX_CONFIGURATIONS
from pipeline.config.request import Request
from pipeline.plan.declared_study import DeclaredStudy
from pipeline.plan.grid import Grid
from pipeline.plan.instantiation import Choice, build_configuration
from pipeline.plan.naming import deduplicate_labels, format_label
from pipeline.plan.published_file import load_publication
from pipeline.plan.selection import select_studies
from pipeline.plan.study_file import build_study, prefix_study_errors
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.errors import InputError
from pipeline.schema.factors import PAIRING_KEYS
from pipeline.schema.selectors import matches_selector
from pipeline.schema.study_file import MAX_RUNS, ScaleBlock, StudyFile
from pipeline.schema.sweep import Plan, Study, Sweep
from pipeline.store import Store
from pipeline.store.run_ids import compute_configuration_id, resolve_configuration_id
from rlfa.runtime.code_version import compute_code_version


def plan_sweep(request: Request) -> Plan:
    """Return the studies that the request selects, with their configurations and published results.

    Raises:
        InputError: If a file or a setting is invalid, or the sweep exceeds a size limit.
    """
    studies = [
        replace(study, published=load_publication(request.catalog, study.name, study.configurations, request.output))
        for study in plan_studies(request)
    ]
    scale = request.options.scale
    overrides = [text for text in request.arguments if text.lstrip("+").partition("=")[0] not in ("study", "scale")]
    return Sweep(scale.name, scale.is_evidence, request.format_command("reproduce"), studies, overrides)


def plan_studies(request: Request) -> list[Study[PlannedConfiguration]]:
    """Return the studies of `plan_sweep`, without their published results."""
    selected = select_studies(request)
    all_grids = [grid for _, _, grids in selected for grid in grids]
    if (count := sum(grid.size for grid in all_grids)) > MAX_CONFIGURATIONS:
        raise InputError(f"this sweep has {count:,} configurations; the limit is {MAX_CONFIGURATIONS:,}")
    _check_run_count(sum(grid.size * grid.seed_count for grid in all_grids))
    studies = []
    for name, file, grids in selected:
        with prefix_study_errors(name):
            declared = DeclaredStudy(request.catalog, name, _plan_grids(name, grids, request), request.output)
            file, configurations = declared.resolve_presentation(file), _add_more_seeds(declared, file, request)
        studies.append(build_study(request.catalog, name, file, deduplicate_labels(configurations)))
    _check_run_count(sum(len(row.seeds) for study in studies for row in study.configurations))  # with `more_seeds`
    return studies


def plan_configuration(choice: Choice, request: Request) -> PlannedConfiguration:
    """Return the configuration of `choice`, with its id, its code version and the command that reruns it.

    Raises:
        InputError: If a setting is invalid, or the learner does not support the task.
    """
    configuration = build_configuration(request.catalog, choice, request.output)
    assert configuration.pairing
    version = compute_code_version(*configuration.pairing)
    # A dict's result depends on the earlier overrides of its key, so the command repeats them.
    overrides = (
        (key, value if isinstance(choice[key], dict) else configuration.changes.get(key, value))
        for key, value in choice.overrides
    )
    arguments = [f"~{key}" if value == REMOVED else f"{key}={format_override(value)}" for key, value in overrides]
    planned = replace(
        configuration,
        id=compute_configuration_id(configuration.settings, version),
        code_version=version,
        command=shlex.join(["rlfa", "run", *request.config_dir_arguments, *arguments]),
        overridden=[key for key in configuration.changes if key in request.changes],
        display={group: request.catalog.load_display(group, choice[group]) for group in PAIRING_KEYS},
    )
    return resolve_configuration_id(planned, Store(request.output))


def _plan_grids(study: str, grids: list[Grid], request: Request) -> list[PlannedConfiguration]:
    """Return the grids' configurations. Of duplicates, the baseline or else the first is kept, with the most seeds."""
    rows: dict[str, PlannedConfiguration] = {}
    for grid in grids:
        seeds = range(request.options.seed, request.options.seed + grid.seed_count)
        for choice in grid.iterate_choices():
            row = plan_configuration(choice, request)
            row = replace(
                row,
                study=study,
                label=format_label(grid, row),
                row=grid.label or "",
                is_baseline=grid.is_baseline,
                seeds=seeds,
            )
            first = rows.get(row.id, row)
            kept = row if row.is_baseline and not first.is_baseline else first
            rows[row.id] = replace(kept, seeds=max(first.seeds, seeds, key=len))
    return list(rows.values())


def _add_more_seeds(declared: DeclaredStudy, file: StudyFile, request: Request) -> list[PlannedConfiguration]:
    """Return the planned configurations with the seeds of their scale's `more_seeds`, unless the command sets seeds."""
    scale, first_seed = file.scales.get(request.options.scale.name, ScaleBlock()), request.options.seed
    rules = [(declared.resolve_selector("more_seeds", rule.selector), rule.seeds) for rule in scale.more_seeds]

    def add_seeds(row: PlannedConfiguration) -> PlannedConfiguration:
        seed_count = max([len(row.seeds), *(seeds for selector, seeds in rules if matches_selector(selector, row))])
        return replace(row, seeds=range(first_seed, first_seed + seed_count))

    return list(declared.planned if request.options.seeds else map(add_seeds, declared.planned))


def _check_run_count(count: int) -> None:
    if count > MAX_RUNS:
        raise InputError(f"this sweep has {count:,} runs; the limit is {MAX_RUNS:,}. Split it with seed= and seeds=")
