"""Output that the commands share. Log messages go to stderr, above any progress bar and without credentials."""

import logging
import sys
import threading
from typing import Any

import yaml
from tqdm import tqdm

from pipeline.schema.errors import redact_credentials


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(f"rlfa: {redact_credentials(record.getMessage())}", file=sys.stderr)


def send_messages_to_stderr() -> None:
    """Replace the handlers of the `pipeline` logger by one that writes to stderr."""
    # tqdm's default lock starts a multiprocessing resource tracker, which the watchdog would kill with Ray.
    tqdm.set_lock(threading.RLock())
    logger = logging.getLogger("pipeline")
    logger.handlers = [_StderrHandler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False


def nest_settings(settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return flat `settings` grouped by their first key, as in their YAML files."""
    groups: dict[str, dict[str, Any]] = {}
    for key, value in settings.items():
        group, _, name = key.partition(".")
        groups.setdefault(group, {})[name] = value
    return groups


def print_yaml(content: dict[str, Any]) -> None:
    """Print `content` as YAML, in its key order."""
    print(yaml.safe_dump(content, sort_keys=False, allow_unicode=True), end="")
