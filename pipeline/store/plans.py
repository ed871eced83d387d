"""The last plan of each command, so that its results can be loaded without its YAML files and code."""

import json
from pathlib import Path

from pipeline.schema.errors import InputError
from pipeline.schema.sweep import Plan, Sweep
from pipeline.store.files import write_atomically
from pipeline.store.serialization import deserialize_sweep, serialize_sweep

FORMAT = 3  # 3 adds variants to publications, and has function names that release 0.2.0 cannot resolve


def get_plans_directory(output: Path) -> Path:
    """Return the directory of the plans under `output`."""
    return output / "runs" / "plans"


def save_plan(output: Path, name: str, sweep: Plan) -> None:
    """Store `sweep` under `name`, the name of its report."""
    write_atomically(
        get_plans_directory(output) / f"{name}.json", json.dumps({"format": FORMAT} | serialize_sweep(sweep)).encode()
    )


def load_plan(output: Path, name: str) -> Sweep | None:
    """Return the plan stored under `name`, migrated to this release, or None if there is none.

    Raises:
        InputError: The file is damaged, or has the format of a newer release.
    """
    file = get_plans_directory(output) / f"{name}.json"
    if not file.is_file():
        return None
    try:
        document = json.loads(file.read_bytes())
        if document.pop("format") > FORMAT:
            raise ValueError("it is from a newer release of rlfa; upgrade rlfa")
        return deserialize_sweep(document)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot read {file}: {error}") from error


def list_plan_names(output: Path) -> list[str]:
    """Return the sorted names of the stored plans."""
    return sorted(file.stem for file in get_plans_directory(output).glob("*.json"))
