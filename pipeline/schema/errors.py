"""Errors that the user can correct, and functions that format their messages."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class InputError(ValueError):
    """An argument or a file of the user's is invalid. No work has started."""


class ServiceError(RuntimeError):
    """Ray or MLflow is unreachable, or the connection was lost."""


def make_unknown_name_error(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """Return an error for an unknown `name` of this `kind`, such as "study", that suggests the closest of `choices`."""
    choices = sorted(set(choices))
    nearest = get_close_matches(str(name).lower(), choices, n=1, cutoff=0)
    advice = f"; did you mean {nearest[0]}? The choices are {', '.join(choices)}" if choices else ""
    return InputError(f"unknown {kind} {str(name)!r}{advice}")


def make_validation_error(error: ValidationError, prefix: str = "") -> InputError:
    """Return an error that names each setting that pydantic rejected, with its value and its constraint.

    Args:
        error: Pydantic's error.
        prefix: The group to put before each key, such as "task".
    """
    problems = []
    for problem in error.errors():
        key = ".".join(filter(None, [prefix, *map(str, problem["loc"])]))
        value = "" if isinstance(problem["input"], dict) else f"={problem['input']}"
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if isinstance(problem["input"], list) and problem["type"].endswith("_type") and prefix:
            reason += " (to try several values, write KEY=A,B, or list them under `sweep` in a study)"
        problems.append(f"{key}{value}: {reason}")
    return InputError("; ".join(problems))


def format_error(error: BaseException) -> str:
    """Return the message of `error` on one line, or its type name if it has none."""
    return " ".join(str(error).split()) or type(error).__name__


def redact_credentials(text: str) -> str:
    """Return `text` without the user name, the password and the query of each URI in it."""
    text = re.sub(r"(?<=://)\S*@", "", text)
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", text)
