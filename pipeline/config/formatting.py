"""Formats values in Hydra's override grammar."""

import json
import re
from typing import Any

from hydra._internal.grammar.utils import escape_special_characters

KEYWORDS = ("null", "true", "false", "inf", "nan")  # unquoted, these are not parsed as strings


def _format_key(key: Any) -> str:
    """Hydra's grammar has no quoted dict keys."""
    return escape_special_characters(key) if isinstance(key, str) else json.dumps(key)


def format_override(value: Any) -> str:
    """Return `value` as the right-hand side of an override, which Hydra parses back to an equal value."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(format_override, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_format_key(key)}:{format_override(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"[A-Za-z_][\w./-]*", value, re.ASCII) and value.lower() not in KEYWORDS:
        return value
    # Only backslashes that precede a quote are escapes.
    return '"' + re.sub(r'(\\*)("|\Z)', lambda match: match[1] * 2 + (match[2] and '\\"'), value) + '"'
