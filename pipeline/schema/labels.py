"""Human-readable labels for tasks, learners and settings, from the `_display_` blocks of their YAML files.

Every label of a configuration or a selector is built by `format_settings`. Each function searches the displays of its
`configurations` argument first, since those may come from a user's files, and then the built-in files.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, Protocol

import yaml

from pipeline.schema.paths import BUILT_IN_CONFIG_DIRECTORY

DISPLAY_KEY = "_display_"


class Displayable(Protocol):
    """The part of a planned configuration that labels are made from."""

    @property
    def display(self) -> dict[str, Any]: ...

    @property
    def settings(self) -> dict[str, Any]: ...

    def setting(self, name: str) -> Any: ...


class AnyOf(list[Any]):
    """Alternative values of one setting, labelled as "1 player or 3 players"."""


class MeanOf(list[Any]):
    """Values of one setting whose results are averaged, labelled as "the mean of (1 player; 3 players)"."""


def format_settings(settings: Mapping[str, Any], configurations: Iterable[Displayable] = (), prefix: str = "") -> str:
    """Return a label such as "CMAC-Q, 3 players, against BRO or against GO".

    Args:
        settings: The values by setting name, in display order. A value may be an `AnyOf` or a `MeanOf`.
        configurations: The configurations whose displays take precedence over the built-in ones.
        prefix: A phrase to put first, if not empty.
    """
    configurations = list(configurations)
    phrases = (format_setting(name, value, configurations) for name, value in settings.items())
    return ", ".join(filter(None, [prefix, *phrases]))


def format_setting(name: str, value: Any, configurations: Iterable[Displayable] = ()) -> str:
    """Return the phrase for one setting with its value, such as "3 players"."""
    if isinstance(value, AnyOf | MeanOf):
        phrases = [format_setting(name, item, configurations) for item in value]
        return (
            f"the mean of ({'; '.join(phrases)})" if isinstance(value, MeanOf) else " or ".join(dict.fromkeys(phrases))
        )
    if name == "learner":
        return format_learner(value, configurations)
    if name == "task":
        return get_display(name, value, configurations).get("name", value)
    if name == "study":
        return str(value)
    display = _find_setting_display(name, configurations)
    literal = "none" if value is None else format_value(value)
    if phrase := next((text for key, text in display.get("values", {}).items() if format_value(key) == literal), ""):
        return phrase
    title = display.get("name") or _humanize_name(name)
    if isinstance(value, bool) and "text" not in display:
        return title if value else f"no {title}"
    items = value if isinstance(value, list | tuple) else [value]
    fields = {"": truncate_text(_humanize_value(value), 40), "count": str(len(items))}
    fields |= {str(index): _humanize_value(item) for index, item in enumerate(items[:10])}
    return re.sub(r"{(\w*)}", lambda match: fields.get(match[1], match[0]), display.get("text", f"{title} {{}}"))


def format_learner(name: str, configurations: Iterable[Displayable] = ()) -> str:
    """Return the display name of a learner, with its remark in parentheses."""
    display = get_display("learner", name, configurations)
    return display.get("name", name) + (f" ({display['remark']})" if display.get("remark") else "")


def format_setting_name(name: str, configurations: Iterable[Displayable] = ()) -> str:
    """Return the display name of a setting without a value, as for an axis label."""
    return _find_setting_display(name, configurations).get("name") or _humanize_name(name)


def format_value(value: Any) -> str:
    """Return a setting's value in command-line syntax."""
    match value:
        case bool() | None:
            return str(value).lower()
        case float():
            return f"{value:.12g}"
        case list() | tuple():
            return f"[{','.join(map(format_value, value))}]"
    return str(value)


def truncate_text(text: str, length: int) -> str:
    """Collapse whitespace, and truncate to `length` characters including an ellipsis."""
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def get_display(group: str, name: str, configurations: Iterable[Displayable] = ()) -> dict[str, Any]:
    """Return the `_display_` block of the file `name` in `group`, "task" or "learner"; empty if there is none."""
    displays = (row.display[group] for row in configurations if row.setting(group) == name and group in row.display)
    return next(displays, load_built_in_displays(group).get(name, {}))


@cache
def load_built_in_displays(group: str) -> dict[str, dict[str, Any]]:
    """Return the `_display_` block of each built-in file of `group`, by the file's name."""
    paths = sorted(BUILT_IN_CONFIG_DIRECTORY.glob(f"{group}/*.yaml"))
    return {path.stem: yaml.safe_load(path.read_bytes()).get(DISPLAY_KEY, {}) for path in paths}


def _find_setting_display(name: str, configurations: Iterable[Displayable]) -> dict[str, Any]:
    """Return the first display entry for a setting. That of a user's file never falls back to a built-in entry."""
    group, _, key = name.partition(".")
    rows, built_in = list(configurations), load_built_in_displays(group)

    def iterate_displays() -> Iterator[dict[str, Any]]:
        yield from (get_display(group, row.setting(group), [row]) for row in rows if name in row.settings)
        if all(row.setting(group) in built_in for row in rows if name in row.settings):
            yield from built_in.values()

    entry: Any = next((block["settings"][key] for block in iterate_displays() if key in block.get("settings", {})), {})
    return {"text": entry} if isinstance(entry, str) else entry


def _humanize_name(name: str) -> str:
    return (name.partition(".")[2] or name).replace("_", " ").replace(".", " ")


def _humanize_value(value: Any) -> str:
    match value:
        case [] | None:
            return "none"
        case list() | tuple():
            is_nested = any(isinstance(item, list | tuple) for item in value)
            return ("; " if is_nested else " and " if len(value) == 2 else ", ").join(map(_humanize_value, value))
        case dict():
            return ", ".join(f"{_humanize_value(key)} {_humanize_value(item)}" for key, item in value.items()) or "none"
        case str() if value.isidentifier():
            return value.replace("_", " ")
    return format_value(value)
