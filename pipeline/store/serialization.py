"""Converts a sweep to and from JSON values, for stored plans and report data."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from pipeline.schema.configuration import serialize_measures
from pipeline.schema.results import Configuration, attach_results
from pipeline.schema.sweep import Plan, Study, Sweep
from pipeline.store.migrations import migrate_function_names, migrate_settings

SHARED_FIELDS = ("display", "declared")  # stored as indexes into the document's "shared" list


def serialize_sweep(sweep: Plan) -> dict[str, Any]:
    """Return `sweep` as JSON values, without runs, links or code. Equal values of `SHARED_FIELDS` are stored once."""
    shared_indexes: dict[str, int] = {}
    names = [field.name for field in fields(Configuration) if field.name not in ("pairing", "runs", "links")]

    def serialize_configuration(configuration: Configuration) -> dict[str, Any]:
        record = {name: getattr(configuration, name) for name in names} | {
            "seeds": list(configuration.seeds),
            "declared": configuration.declared or serialize_measures(configuration.task_measures),
        }
        return record | {
            name: shared_indexes.setdefault(json.dumps(record[name]), len(shared_indexes)) for name in SHARED_FIELDS
        }

    studies = [
        vars(study) | {"configurations": list(map(serialize_configuration, map(attach_results, study.configurations)))}
        for study in sweep.studies
    ]
    return vars(sweep) | {"studies": studies, "shared": list(map(json.loads, shared_indexes))}


def deserialize_sweep(document: Mapping[str, Any]) -> Sweep:
    """Return the sweep that `serialize_sweep` of any release wrote, with current settings and dotted names."""
    shared_values = migrate_function_names(document.get("shared", []))

    def deserialize_configuration(record: dict[str, Any]) -> Configuration:
        shared = {name: shared_values[record[name]] for name in SHARED_FIELDS if name in record}
        missing = {int(seed): reason for seed, reason in record["missing"].items()}
        record = record | shared | {"missing": missing, "settings": migrate_settings(record["settings"])}
        return Configuration(**record)

    def deserialize_study(record: dict[str, Any]) -> Study:
        configurations = list(map(deserialize_configuration, record["configurations"]))
        presentation = migrate_function_names(record.get("presentation", {}))
        record = record | {"configurations": configurations, "presentation": presentation}
        return Study(**record)

    sweep_fields = {name: value for name, value in document.items() if name not in ("shared", "studies")}
    return Sweep(**sweep_fields, studies=list(map(deserialize_study, document["studies"])))
