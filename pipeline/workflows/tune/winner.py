"""Writes the best trial of a search as a learner's YAML file."""

import textwrap
from itertools import count
from pathlib import Path

import yaml

from pipeline.schema.configuration import PlannedConfiguration
from pipeline.schema.selectors import get_root_setting
from pipeline.store.files import write_atomically
from pipeline.workflows.tune.request import TuneRequest, is_varied


def write_winner(tune_request: TuneRequest, configurations: list[PlannedConfiguration], summary: str) -> Path:
    """Write the tuned learner to tuned/learner/ in the output directory, without overwriting a different file.

    Args:
        tune_request: The search's arguments.
        configurations: Those of the best trial. The file has each learner override that all of them share.
        summary: The text of the file's header comment.

    Returns:
        The file's path.
    """
    winner = configurations[0]
    shared_keys = [key for key in winner.changes if key.startswith("learner.") and not is_varied(configurations, key)]
    setting_names = [name for name in map(get_root_setting, shared_keys) if name in winner.settings]
    content = {"defaults": [tune_request.learner, "_self_"]} | {
        key.partition(".")[2]: winner.settings[key] for key in setting_names
    }
    comment = "".join(f"# {line}\n" for line in [*tune_request.command.splitlines(), *textwrap.wrap(summary, 118)])
    text = (comment + yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None)).encode()
    directory = tune_request.request.output / "tuned" / "learner"
    files = (
        directory / f"{tune_request.learner}_tuned{f'_{number}' if number > 1 else ''}.yaml" for number in count(1)
    )
    file = next(path for path in files if not path.exists() or path.read_bytes() == text)
    write_atomically(file, text)
    return file
