"""The stored configurations that plans and YAML files name, as in `task.start_from: RUN_ID`."""

import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from pipeline.schema.errors import InputError
from pipeline.store import Store
from pipeline.store.plans import get_plans_directory


def find_referenced_ids(store: Store, config_directories: Iterable[Path]) -> set[str]:
    """Return the configuration ids that plans and YAML files refer to.

    Searches the saved plans, `config_directories`, and each --config-dir of a stored command that exists here.
    Files are searched as text, so that a study that cannot be planned here still protects its runs.
    """
    command_directories = {
        base / value
        for configuration in store.iterate_configurations()
        for flag, value in pairwise(shlex.split(configuration.command))
        if flag == "--config-dir"
        for base in (Path.cwd(), store.output)
    }
    yaml_files = {
        file.resolve()
        for directory in {*config_directories, *command_directories}
        for file in directory.expanduser().glob("*/*.yaml")
    }
    yaml_text, plan_text = _read_files(yaml_files), _read_files(get_plans_directory(store.output).glob("*.json"))
    # In a plan, an id without a seed is one of its own configurations, which it does not need.
    ids = {*re.findall(r"\b[0-9a-f]{16}\b", yaml_text), *re.findall(r"\b[0-9a-f]{16}(?=-\d)", plan_text)}
    for mlflow_id in set(re.findall(r"\b[0-9a-f]{32}\b", yaml_text)):
        with suppress(InputError):
            ids.add(store.find(mlflow_id)[0].id)
    return ids


def _read_files(files: Iterable[Path]) -> str:
    return "\n".join(file.read_text("utf-8", errors="replace") for file in files if file.is_file()).lower()
