"""Reads a study's file in `published/`, and validates it against that study before any run starts."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from pipeline.config.catalog import Catalog
from pipeline.config.limits import check_yaml_limits
from pipeline.plan.declared_study import DeclaredStudy
from pipeline.plan.instantiation import list_variable_names
from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.errors import InputError, format_error, make_unknown_name_error, make_validation_error
from pipeline.schema.paths import BUILT_IN_CONFIG_DIRECTORY
from pipeline.schema.publication import Item, Number, Publication, Rule, Source, Variant
from pipeline.schema.selectors import Selector, expand_averages, expand_choices
from rlfa.measures import REWARD

SOURCES_DIRECTORY = "published/sources"
VERBATIM_KEYS = {"id", "text", "section", "table", "value", "note", "guided", "name", "source"}  # 7.10 is not 7.1


def load_publication(
    catalog: Catalog, name: str, planned: Sequence[PlannedConfiguration] = (), output: Path = Path()
) -> dict[str, Any] | None:
    """Return the value of `Study.published`, or None if the study has no published file.

    Args:
        catalog: The YAML files.
        name: The study's name.
        planned: Configurations of the study that are already built, and so need not be built again.
        output: The output directory of the stored runs that settings refer to.

    Raises:
        InputError: If the file is invalid or does not match the study, or another published file is unused.
    """
    _reject_unused_files(catalog)
    path = catalog.files["published"].get(name)
    if not path:
        return None
    study = DeclaredStudy(catalog, name, planned, output)
    document = _read_document(path)
    document["source"] = _resolve_source(catalog, document)
    try:
        publication = Publication.model_validate(document, context={"normalize": study.normalize_value})
        for rule in publication.all_rules:
            _check_rule(study, rule, is_shared=rule not in publication.rules)
        _check_items(study, publication)
        _check_variants(study, publication.variants)
    except ValidationError as error:
        raise InputError(f"{path}: {make_validation_error(error)}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    learners = sorted(
        {grid.learner for grid in study.list_grids({})} - {variant.learner for variant in publication.variants}
    )
    return publication.model_dump(mode="json", exclude_defaults=True) | {"learners": learners}


class _PublicationLoader(yaml.SafeLoader):
    """Parses NO as a string and 1e-4 as a float, keeps the text of `VERBATIM_KEYS`, and rejects duplicate keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key, _ in node.value:
            if keys.count(key.value) > 1:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
        mapping = super().construct_mapping(node, deep)
        scalars = {key.value: value for key, value in node.value if isinstance(value, yaml.ScalarNode)}
        return mapping | {key: scalars[key].value for key in VERBATIM_KEYS & scalars.keys()}

    def construct_strict_bool(self, node: Any) -> bool | str:
        return {"true": True, "false": False}.get(node.value.lower(), node.value)


_PublicationLoader.add_constructor("tag:yaml.org,2002:bool", _PublicationLoader.construct_strict_bool)
_PublicationLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789"
)


def _read_document(path: Path) -> dict[str, Any]:
    check_yaml_limits(path)
    try:
        document = yaml.load(path.read_bytes(), _PublicationLoader)
    except (yaml.YAMLError, OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {format_error(error)}") from error
    if not isinstance(document, dict):
        raise InputError(f"{path} must contain a mapping at the top level")
    return document


def _find_source_files(catalog: Catalog) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in (path for root in catalog.search_path for path in (root / SOURCES_DIRECTORY).glob("[!.]*")):
        if path.suffix != ".yaml":
            raise InputError(f"a source is a file that ends in .yaml; rename or move {path}")
        if files.setdefault(path.stem.lower(), path) != path:
            raise InputError(f"there is already a source named {path.stem}; rename {path}")
    return files


def _resolve_source(catalog: Catalog, document: dict[str, Any]) -> Any:
    """Return the document's `source`, which is an inline mapping, the name of a source file, or only a name."""
    reference = document.get("source")
    if not isinstance(reference, str):
        return reference
    path = _find_source_files(catalog).get(reference.lower())
    if not path:
        return {"name": reference}
    source = _read_document(path)
    try:
        protocols = Source.model_validate(source).protocols
    except ValidationError as error:
        raise InputError(f"{path}: {make_validation_error(error)}") from error
    protocol_names = document.get("protocols")
    if isinstance(protocol_names, list) and all(str(name) in protocols for name in protocol_names):
        return source | {"protocols": {name: source["protocols"][str(name)] for name in protocol_names}}
    return source


def _reject_unused_files(catalog: Catalog) -> None:
    files = catalog.files["published"]
    for name in files.keys() - catalog.files["study"].keys():
        raise InputError(
            f"{files[name]} must be named after its study: "
            f"{make_unknown_name_error('study', name, catalog.files['study'])}"
        )
    if user_sources := {
        name: path
        for name, path in _find_source_files(catalog).items()
        if not path.is_relative_to(BUILT_IN_CONFIG_DIRECTORY)
    }:
        cited = {
            str(_read_document(path).get("source")).lower()
            for path in files.values()
            if not path.is_relative_to(BUILT_IN_CONFIG_DIRECTORY)
        }
        for name in user_sources.keys() - cited:
            raise InputError(
                f"{user_sources[name]} is not used: no file in published/ has `source: {user_sources[name].stem}`"
            )


def _check_rule(study: DeclaredStudy, rule: Rule, is_shared: bool) -> None:
    """Reject unknown settings, which no run would be checked against. A shared rule need not match this study."""
    if grids := study.list_grids(rule.when):
        study.require_settings(rule.when | rule.stated, grids)
        for task, learner in {(grid.task, grid.learner) for grid in grids}:
            for name in rule.stated.keys() & list_variable_names(study.catalog, {"task": task, "learner": learner}):
                raise InputError(f"runs do not record {name}; state the setting that refers to it")
    if not is_shared:
        study.find_match(rule.when)


def _check_variants(study: DeclaredStudy, variants: Sequence[Variant]) -> None:
    for variant in variants:
        for learner in (variant.learner, variant.stands_in_for):
            study.resolve_selector("variants", {"learner": learner})
        study.require_settings(dict.fromkeys(variant.departs_in), study.list_grids({"learner": variant.learner}))


def _check_items(study: DeclaredStudy, publication: Publication) -> None:
    for number in publication.numbers:
        _check_selector(study, number, number.of, number.measure)
        _require_one_match(study, number, {name for rule in publication.all_rules for name in rule.stated})
    for claim in (part for joint in publication.claims for part in joint.expand_separately()):
        for comparison, subject in claim.iterate_subjects():
            sides = [subject, subject | comparison.than] if isinstance(comparison.than, dict) else [subject]
            for selector in (term for side in sides for term in expand_averages(side)):
                _check_selector(study, claim, selector, comparison.measure)
        for selector in claim.single_run_order.list_selectors(claim.given) if claim.single_run_order else ():
            _check_selector(study, claim, selector, "")


def _check_selector(study: DeclaredStudy, item: Item, selector: Selector, measure: str) -> None:
    try:
        match = study.find_match(selector)
        # Each listed value must match, or a claim could be judged on a subset of its values.
        for choice in expand_choices(_list_alternatives(selector, match)):
            study.find_match(selector | choice)
        measures = {name: value for name, value in match.task_measures.items() if not value.schedule}
        measures = measures or {"reward": REWARD}
        if measure and measure not in measures:
            raise make_unknown_name_error(f"measure of the task {match.task}", measure, measures)
        if isinstance(item, Number) and item.is_score and not measures[measure or next(iter(measures))].sides:
            raise InputError(f"{item.value} reads as a score, but its measure has no two sides")
    except InputError as error:
        raise InputError(f"{item.id}: {error}") from error


def _list_alternatives(selector: Selector, match: PlannedConfiguration) -> dict[str, list[Any]]:
    """Return the selector's lists that are choices of values, and not the value of a list-valued setting."""
    return {name: value for name, value in selector.items() if isinstance(value, list) and value != match.setting(name)}


def _require_one_match(study: DeclaredStudy, number: Number, stated: set[str]) -> None:
    """A number belongs to one configuration, so its selector must fix each setting that all matching grids sweep."""
    swept = [set(grid.swept_keys) for grid in study.list_grids(number.of)]
    ambiguous = set.intersection(*swept) - number.of.keys() - stated if swept else set()
    alternatives = _list_alternatives(number.of, study.find_match(number.of))
    if ambiguous := ambiguous | {name for name, values in alternatives.items() if len(values) > 1}:
        raise InputError(
            f"{number.id}: several configurations fit; give {', '.join(sorted(ambiguous))} in `of`, with one value"
        )
