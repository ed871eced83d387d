"""`--info` and `--shell-completion`, as Hydra applications have them."""

import os
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise

from pipeline.cli.parser import COMMANDS
from pipeline.config.catalog import Catalog
from pipeline.config.request import OPTIONS
from pipeline.schema.errors import InputError
from pipeline.schema.paths import BUILT_IN_CONFIG_DIRECTORY

BASH_SCRIPT = "complete -o nospace -o default -C 'rlfa -sc query=bash #' rlfa"  # `#` drops bash's own arguments
SCRIPTS = {
    "install=bash": BASH_SCRIPT,
    "install=zsh": f"autoload -Uz bashcompinit && bashcompinit; {BASH_SCRIPT}",
    "uninstall=bash": "complete -r rlfa",
    "uninstall=zsh": "compdef -d rlfa",
}


def print_info(arguments: Namespace) -> bool:
    """Print the search path and the YAML files of each config group."""
    catalog = Catalog(arguments.config_dir)
    print("search path:", *(BUILT_IN_CONFIG_DIRECTORY, *catalog.user_directories), sep="\n  ")
    for group, files in catalog.files.items():
        width = max(map(len, files))
        print(f"{group}:", *(f"{name:{width}}  {path}" for name, path in files.items()), sep="\n  ")
    print("`rlfa reproduce --cfg job` prints the resolved settings.")
    return True


def print_completion(arguments: Namespace) -> bool:
    """Print the shell code that installs or removes completion, or the completions of `COMP_LINE`."""
    action = arguments.shell_completion
    if action == "query=bash":
        tokens = os.environ.get("COMP_LINE", "")[: int(os.environ.get("COMP_POINT", 10**6))].split(" ")
        with suppress(InputError):  # an incomplete --config-dir
            for choice in sorted(set(_list_completions(tokens))):
                if choice.startswith(tokens[-1]):
                    print(choice[tokens[-1].find("=") + 1 :])  # the shell splits tokens at =
    elif action in SCRIPTS:
        print(SCRIPTS[action])
    else:
        raise InputError(f"--shell-completion {action} is not supported; use one of {', '.join(SCRIPTS)}")
    return True


def _list_completions(tokens: list[str]) -> Iterable[str]:
    if len(tokens) <= 2:
        return (f"{name} " for name in COMMANDS)
    catalog = Catalog([directory for flag, directory in pairwise(tokens[:-1]) if flag in ("--config-dir", "-cd")])
    prefix, equals, values = tokens[-1].partition("=")
    key = prefix.lstrip("+")
    if equals:
        return (f"{prefix}={values[: values.rfind(',') + 1]}{name}" for name in catalog.files.get(key, ()))
    group, dot, _ = key.partition(".")
    if dot and group in ("task", "learner"):
        file_names = [name for name in catalog.files[group] if f"{group}={name}" in tokens] or catalog.files[group]
        return (
            f"{group}.{setting}=" for name in file_names for setting in catalog.load(group, name) if setting[0] != "_"
        )
    return [f"{option}=" for option in OPTIONS] + ["task=", "learner=", "task.", "learner.", "+learner="]
