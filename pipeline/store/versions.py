"""Finds a plan's results. The id determines what a sweep may reuse; results of any code version can be read."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property

from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.factors import group_by
from pipeline.schema.results import NOT_RUN, Configuration, attach_results
from pipeline.schema.sweep import Plan, Sweep, map_configurations
from pipeline.store import Store
from pipeline.store.run_ids import resolve_configuration_id

SettingKeys = frozenset[str]


class VersionIndex:
    """Looks up results of any code version by their settings.

    Args:
        load_configurations: Returns the stored configurations. It is called once, at the first lookup.
    """

    def __init__(self, load_configurations: Callable[[], Iterable[Configuration]]) -> None:
        self._load_configurations = load_configurations
        self._indexes: dict[tuple[SettingKeys, SettingKeys], dict[str, list[Configuration]]] = {}

    def attach_best_version(self, planned: Configuration) -> Configuration:
        """Return `planned` with the results of one code version: that with most completed seeds, then the newest.

        It is returned unchanged if any of its seeds has a result or a failure, or if no version has one.
        """
        if has_outcomes(planned):
            return planned
        candidates = [_select_seeds(candidate, planned.seeds) for candidate in self._find_matches(planned)]
        if not (candidates := list(filter(has_outcomes, candidates))):
            return planned
        best = max(candidates, key=lambda candidate: (count_completed_seeds(candidate), _get_finish_time(candidate)))
        return attach_results(
            planned,
            id=best.id,
            settings=best.settings,
            code_version=best.code_version,
            data_files=best.data_files,
            runs=best.runs,
            missing=best.missing,
            outdated=planned.outdated or best.id != planned.id,
        )

    def mark_if_superseded(self, saved: Configuration) -> Configuration:
        """Return `saved`, marked as outdated if its settings have later runs. For use where its code is unavailable."""
        others = (candidate for candidate in self._find_matches(saved) if candidate.id != saved.id)
        has_later_runs = bool(saved.runs) and any(
            _get_finish_time(candidate) > _get_finish_time(saved) for candidate in others
        )
        return attach_results(saved, outdated=saved.outdated or has_later_runs)

    def _find_matches(self, planned: Configuration) -> Iterable[Configuration]:
        """Yield the configurations with equal settings. A setting that only one side has must not be overridden."""
        for keys, group in self._configurations_by_keys.items():
            common_keys = keys & frozenset(planned.settings)
            if (keys, common_keys) not in self._indexes:
                index = self._indexes[keys, common_keys] = defaultdict(list)
                for candidate in group:
                    if not _overrides_any(candidate, keys - common_keys):
                        index[_make_index_key(candidate, common_keys)].append(candidate)
            if not _overrides_any(planned, planned.settings.keys() - common_keys) and _is_explained_by_code_change(
                planned, keys
            ):
                for candidate in self._indexes[keys, common_keys].get(_make_index_key(planned, common_keys), ()):
                    # Different YAML files may differ in exactly the settings that cannot be compared.
                    if keys == planned.settings.keys() or (candidate.task, candidate.learner) == (
                        planned.task,
                        planned.learner,
                    ):
                        yield candidate

    @cached_property
    def _configurations_by_keys(self) -> dict[SettingKeys, list[Configuration]]:
        return group_by(self._load_configurations(), lambda stored: frozenset(stored.settings))


def has_outcomes(configuration: Configuration) -> bool:
    """Return whether any seed has a result, has diverged or has failed."""
    return bool(configuration.runs or configuration.failures)


def count_completed_seeds(configuration: Configuration) -> int:
    """Return the number of seeds that have a result or have diverged."""
    return len(configuration.runs) + len(configuration.diverged_seeds)


def _get_finish_time(configuration: Configuration) -> float:
    return max((run.finished_at for run in configuration.runs), default=0.0)


def _select_seeds(stored: Configuration, seeds: Sequence[int]) -> Configuration:
    runs = {run.seed: run for run in stored.runs}
    missing = {seed: stored.missing.get(seed, NOT_RUN) for seed in seeds if seed not in runs}
    return attach_results(stored, runs=[runs[seed] for seed in seeds if seed in runs], missing=missing)


def _is_explained_by_code_change(planned: Configuration, stored_keys: SettingKeys) -> bool:
    """Return whether a change of code explains the difference between `stored_keys` and the planned keys.

    A key that only the stored side has must be gone from the code. A new key that has a default must be at it.
    """
    if not planned.pairing:
        return stored_keys == planned.settings.keys()
    for group, part in zip(("task", "learner"), planned.pairing, strict=True):
        for name, field in type(part).model_fields.items():
            is_stored, is_planned = f"{group}.{name}" in stored_keys, f"{group}.{name}" in planned.settings
            if is_stored != is_planned and (
                is_stored or not (field.is_required() or getattr(part, name) == field.default)
            ):
                return False
    return True


def _overrides_any(configuration: Configuration, keys: Iterable[str]) -> bool:
    return any(f"{key}{separator}" in configuration.command for key in keys for separator in "=.")


def _make_index_key(configuration: Configuration, keys: SettingKeys) -> str:
    text = json.dumps({key: configuration.settings[key] for key in keys}, sort_keys=True)
    return repr(json.loads(text, parse_float=Fraction, parse_int=Fraction))  # 1 is 1.0


def attach_runs(planned: PlannedConfiguration, store: Store, older: bool = False) -> Configuration:
    """Return a configuration with its stored runs and failures.

    Args:
        planned: The configuration, with the seeds to look up.
        store: The store to read.
        older: If no seed has an outcome, use the results of one earlier code version.
    """
    planned = resolve_configuration_id(planned, store)
    runs, failures = store.load_runs(planned.id), store.load_failures(planned.id)
    current = attach_results(
        planned,
        runs=[runs[seed] for seed in planned.seeds if seed in runs],
        missing={seed: failures.get(seed, NOT_RUN) for seed in planned.seeds if seed not in runs},
    )
    return VersionIndex(store.iterate_configurations).attach_best_version(current) if older else current


def attach_sweep_runs(sweep: Plan, store: Store, links: Mapping[str, Mapping[str, str]], older: bool = False) -> Sweep:
    """Return a plan with its stored runs, failures and MLflow pages.

    Args:
        sweep: The plan.
        store: The store to read.
        links: For each study, the MLflow page of each id.
        older: For a configuration without any outcome, use the results of one earlier code version.
    """
    current = map_configurations(
        sweep, lambda planned: attach_results(attach_runs(planned, store), links=links.get(planned.study, {}))
    )
    return (
        map_configurations(current, VersionIndex(store.iterate_configurations).attach_best_version)
        if older
        else current
    )
