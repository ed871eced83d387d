"""The file of one batch of results: a zip of one JSON document and NumPy arrays. docs/results.md specifies it.

Every format that was ever written must stay readable here.
"""

import io
import json
import math
import time
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.schema.configuration import ConfigurationSpec
from pipeline.schema.errors import InputError
from pipeline.schema.results import Configuration, Run
from pipeline.store.migrations import migrate_settings
from rlfa.interface import Arrays, Result

FORMAT = 1
DOCUMENT_NAME = "results.json"
CHECKSUM_BYTES = 8


def encode_batch(configuration: ConfigurationSpec, results: Sequence[Result], libraries: Mapping[str, str]) -> bytes:
    """Return the content of a batch file, which ends in a checksum.

    Args:
        configuration: The configuration that ran.
        results: One for each seed.
        libraries: The version of each library on the worker.

    Raises:
        ValueError, TypeError: An array has Python objects, which only pickle could store.
    """
    document = {
        "format": FORMAT,
        "configuration": configuration.id,
        "task": configuration.task,
        "learner": configuration.learner,
        "settings": configuration.settings,
        "code_version": configuration.code_version,
        "command": configuration.command,
        "data_files": list(configuration.data_files),
        "libraries": libraries,
        "finished_at": time.time(),
        "runs": [
            {
                "seed": int(result.seed),
                "cpu_seconds": float(result.cpu_seconds),
                "curve": {name: _serialize_column(np.asarray(values)) for name, values in result.curve.items()},
            }
            for result in results
        ],
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(DOCUMENT_NAME, json.dumps(document, allow_nan=False))
        for result in results:
            write_arrays(archive, result.policy, f"{result.seed}/policy/")
            write_arrays(archive, result.extras, f"{result.seed}/extras/")
        archive.comment = bytes(CHECKSUM_BYTES)
    body = content.getvalue()[:-CHECKSUM_BYTES]
    return body + _compute_checksum(body)


def write_arrays(archive: zipfile.ZipFile, arrays: Arrays, prefix: str = "") -> None:
    """Add each array to `archive` as `PREFIXNAME.npy`, without pickling."""
    for name, array in arrays.items():
        with archive.open(f"{prefix}{name}.npy", "w") as member:
            np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def decode_batch(file: Path) -> Configuration:
    """Return the configuration in a batch file, with its runs. `load_arrays` reads their policies.

    Raises:
        InputError: The file has the format of a newer release.
        zipfile.BadZipFile: The file is damaged.
    """
    content = file.read_bytes()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # A file without a checksum in its comment is unpacked to be checked, which is much slower.
        if archive.comment != _compute_checksum(content[:-CHECKSUM_BYTES]) and (archive.comment or archive.testzip()):
            raise zipfile.BadZipFile("checksum mismatch")
        document = json.loads(archive.read(DOCUMENT_NAME))
    if (version := document["format"]) != FORMAT:
        raise InputError(f"{file} has format {version}, from a newer release of rlfa; upgrade, or change output=")
    runs = [
        Run(
            document["configuration"],
            run["seed"],
            {name: np.array(column["values"], column["dtype"]) for name, column in run["curve"].items()},
            run["cpu_seconds"],
            document["finished_at"],
            document["libraries"],
            file,
        )
        for run in document["runs"]
    ]
    return Configuration(
        document["configuration"],
        document["task"],
        document["learner"],
        migrate_settings(document["settings"]),
        document["code_version"],
        document["command"],
        data_files=document.get("data_files", ()),
        runs=runs,
    )


def load_arrays(run: Run) -> tuple[Arrays, Arrays]:
    """Return the policy and the extras of `run`. Both are empty if it has no batch file."""
    if run.file is None:
        return {}, {}
    with zipfile.ZipFile(run.file) as archive:

        def read_arrays(prefix: str) -> Arrays:
            return {
                name.removeprefix(prefix).removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
                if name.startswith(prefix)
            }

        return read_arrays(f"{run.seed}/policy/"), read_arrays(f"{run.seed}/extras/")


def describe_library_changes(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Describe the changed versions, as in "numpy 2.4.0 -> 2.5.0", or return "". Python's patch version is ignored."""

    def get_version(libraries: Mapping[str, str], name: str) -> list[str]:
        return libraries[name].split(".")[: 2 if name == "python" else None]

    names = [name for name in old if name in new and get_version(old, name) != get_version(new, name)]
    return ", ".join(f"{name} {old[name]} -> {new[name]}" for name in names)


def _compute_checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)


def _serialize_column(column: np.ndarray) -> dict[str, Any]:
    values = column.tolist()
    if column.dtype.kind == "f" and not np.isfinite(column).all():
        values = [value if math.isfinite(value) else str(value) for value in values]  # JSON has no NaN
    return {"dtype": column.dtype.str, "values": values}
