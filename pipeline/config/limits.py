"""Size limits for YAML files and overrides. Aliases, interpolations and `defaults` lists can expand exponentially."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import yaml
from hydra._internal import defaults_list
from omegaconf import Container
from omegaconf.errors import InterpolationResolutionError

from pipeline.schema.errors import InputError

MAX_FILE_BYTES = 4 * 2**20
MAX_NODES = 200_000
MAX_DEPTH = 32
MAX_INTERPOLATIONS = 1_000
MAX_INTERPOLATED_CHARACTERS = 200_000
MAX_DEFAULTS_ENTRIES = 200


@dataclass
class _ExpandedSize:
    """The size of a YAML node after its aliases are expanded."""

    node_count: int = 1
    character_count: int = 0
    depth: int = 0


def check_yaml_limits(path: Path) -> int:
    """Return the file's node count, or raise InputError if it exceeds a limit. Syntax errors are left to the loader."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        _check_limit(len(content), MAX_FILE_BYTES, "bytes")
        # libyaml is 20 times faster, but rejects some documents that the Python parser accepts.
        for loader in (getattr(yaml, "CSafeLoader", yaml.SafeLoader), yaml.SafeLoader):
            with suppress(yaml.YAMLError):
                return _count_nodes(yaml.parse(content, loader))
    except (InputError, OSError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    return 0


def _count_nodes(events: Iterable[Any]) -> int:
    """Parser events need no recursion, and expand no alias."""
    total = _ExpandedSize(0)
    anchors: dict[str | None, _ExpandedSize] = {}
    stack = [_ExpandedSize()]
    for event in events:
        try:
            if isinstance(event, yaml.CollectionEndEvent):
                size = stack.pop()
            elif isinstance(event, yaml.NodeEvent):
                size = _measure_node(event, anchors, stack)
                total.node_count += size.node_count
                total.character_count += size.character_count
                _check_limit(total.node_count, MAX_NODES, "keys and values, with aliases expanded")
                _check_limit(total.character_count, MAX_FILE_BYTES, "characters, with aliases expanded")
                _check_limit(len(stack) - 1 + size.depth, MAX_DEPTH, "levels of nesting")
                if isinstance(event, yaml.CollectionStartEvent):
                    stack.append(size)
                    continue
            else:
                continue
        except InputError as error:
            raise InputError(f"line {event.start_mark.line + 1}: {error}") from None
        parent = stack[-1]
        parent.node_count += size.node_count
        parent.character_count += size.character_count
        parent.depth = max(parent.depth, size.depth + 1)
    return total.node_count


def _measure_node(event: Any, anchors: dict[str | None, _ExpandedSize], stack: list[_ExpandedSize]) -> _ExpandedSize:
    if isinstance(event, yaml.AliasEvent):
        size = anchors.get(event.anchor, _ExpandedSize())
        if any(size is ancestor for ancestor in stack):
            raise InputError(f"the alias *{event.anchor} is recursive: it is inside its own anchor")
        return size
    if isinstance(event, yaml.ScalarEvent):
        if "${" in event.value:
            check_expression_limits(event.value)
        anchors[event.anchor] = _ExpandedSize(character_count=len(event.value))
    else:
        anchors[event.anchor] = _ExpandedSize(depth=1)
    return anchors[event.anchor]


def check_expression_limits(text: str) -> None:
    """Raise InputError if an override or an interpolation is too large for the recursive parser that reads it."""
    _check_limit(text.count("${"), MAX_INTERPOLATIONS, "interpolations")
    depths = accumulate(1 if bracket in "[{(" else -1 for bracket in re.findall(r"[][{}()]", text))
    _check_limit(max(depths, default=0), MAX_DEPTH, "levels of nesting")


def check_key_depth(key: str) -> None:
    """Raise InputError if a dotted or indexed key is nested deeper than `MAX_DEPTH`."""
    _check_limit(len(re.findall(r"[.[]", key)), MAX_DEPTH, f"levels of nesting in the key {key[:40]}...")


def _check_limit(count: int, limit: int, unit: str, error_type: type[Exception] = InputError) -> None:
    if count > limit:
        raise error_type(f"it exceeds the limit of {limit:,} {unit}")


def _install_hook(owner: object, name: str) -> ContextVar[Any]:
    """While the returned variable holds a hook, `owner.name(...)` calls `hook(original, ...)`.

    OmegaConf and Hydra have no limits of their own. Other threads, and a notebook's own calls, are not affected.
    """
    original, hook = getattr(owner, name), ContextVar[Any](name, default=None)

    def call_hook(*args: Any, **kwargs: Any) -> Any:
        return hook.get()(original, *args, **kwargs) if hook.get() else original(*args, **kwargs)

    setattr(owner, name, call_hook)
    return hook


_INTERPOLATION_HOOK = _install_hook(Container, "resolve_parse_tree")
_DEFAULTS_HOOK = _install_hook(defaults_list, "_create_defaults_tree_impl")


def limit_interpolations() -> AbstractContextManager[Any]:
    """In this context, OmegaConf raises InterpolationResolutionError when its interpolations exceed a limit."""
    interpolation_count = character_count = 0

    def resolve(original: Callable[..., Any], container: Container, *, node: Any, **kwargs: Any) -> Any:
        nonlocal interpolation_count, character_count
        error_type = InterpolationResolutionError  # OmegaConf adds the key to this type, and rewords all others
        interpolation_count += str(node).count("${")
        _check_limit(interpolation_count, MAX_INTERPOLATIONS, "interpolations", error_type)
        _check_limit(len(kwargs.get("memo") or ()), MAX_DEPTH, "chained interpolations", error_type)
        try:
            result = original(container, node=node, **kwargs)
        except InterpolationResolutionError as error:
            if isinstance(error.__context__, RecursionError):  # OmegaConf detects no cycle through a list or a dict
                raise error.__context__ from None
            raise
        character_count += len(str(result))
        _check_limit(character_count, MAX_INTERPOLATED_CHARACTERS, "characters from interpolations", error_type)
        return result

    return _INTERPOLATION_HOOK.set(resolve)


def limit_defaults(search_path: Sequence[Path]) -> AbstractContextManager[Any]:
    """In this context, Hydra raises InputError if `defaults` lists form a cycle, or their files exceed a limit."""
    ancestors: list[str] = []
    entry_count = node_count = 0

    def expand(original: Callable[..., Any], *, root: Any, **kwargs: Any) -> Any:
        nonlocal entry_count, node_count
        if root.node.is_virtual() or kwargs["is_root_config"]:
            return original(root=root, **kwargs)
        name = posixpath.normpath(root.node.get_config_path()).removesuffix(".yaml")
        if name in ancestors:
            raise InputError(f"its `defaults` form a cycle: {' -> '.join([*ancestors, name])}")
        files = [path for directory in search_path if (path := directory / f"{name}.yaml").is_file()][:1]
        entry_count += len(files)
        node_count += sum(map(check_yaml_limits, files))
        _check_limit(entry_count, MAX_DEFAULTS_ENTRIES, "files included by `defaults`")
        _check_limit(node_count, MAX_NODES, "keys and values, with `defaults` included")
        ancestors.append(name)
        try:
            return original(root=root, **kwargs)
        finally:
            ancestors.pop()

    return _DEFAULTS_HOOK.set(expand)
