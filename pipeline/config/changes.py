"""Ordered overrides of settings. OmegaConf applies them one by one, as it does for Hydra."""

from collections.abc import Iterable, Mapping
from itertools import chain, compress, product
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pipeline.config.limits import MAX_DEPTH, check_key_depth, limit_interpolations
from pipeline.schema.errors import InputError, format_error

REMOVED = "???"  # the value of a setting after ~key; OmegaConf's marker for a missing value

# Keys with their values to sweep, in the order of application: [("learner", ["cmac_q"]), ("task.team_size", [1, 3])].
# A key may repeat, as a dict is merged into the earlier value.
type OverrideList = list[tuple[str, list[Any]]]


def apply_overrides(
    settings: dict[str, Any], overrides: Mapping[str, Any] | Iterable[tuple[str, Any]], resolve: bool = True
) -> Any:
    """Return a copy of `settings` with the overrides applied in order.

    Args:
        settings: Nested dicts and lists.
        overrides: Keys and values. A dotted key indexes into dicts and lists, a dict is merged into the existing
            dict, and `REMOVED` deletes the key.
        resolve: Whether to resolve interpolations.

    Raises:
        InputError: If an override cannot be applied, or an interpolation is invalid or exceeds a limit.
    """
    try:
        with limit_interpolations():
            config = OmegaConf.create(settings)
            for key, value in overrides.items() if isinstance(overrides, Mapping) else overrides:
                check_key_depth(key)
                _update_config(config, key, value)
            return _drop_removed(OmegaConf.to_container(config, resolve=resolve))
    except (OmegaConfBaseException, ValueError, TypeError) as error:
        raise InputError(f"{getattr(error, 'full_key', 'a setting')}: {str(error).splitlines()[0]}") from error
    except RecursionError:
        raise InputError(
            f"interpolations are recursive, or exceed the limit of {MAX_DEPTH} levels of nesting"
        ) from None


def chain_overrides(*layers: Iterable[tuple[str, list[Any]]]) -> OverrideList:
    """Concatenate layers of overrides, and drop each sweep that a later one replaces with non-dict values.

    Args:
        layers: Keys with their values to sweep, from the lowest priority to the highest.

    Returns:
        The overrides in the order of application. A repeated key keeps its position in labels and in the grid, unless
        it must follow an override of an ancestor or of a descendant.
    """
    overrides: OverrideList = []
    for key, values in chain(*layers):
        keys = [name for name, _ in overrides]
        is_kept = [not all(_replaces_key(key, value, name) for value in values) for name in keys]
        is_nested = any(_is_ancestor(name, key) or _is_ancestor(key, name) for name in compress(keys, is_kept))
        index = len(keys) - keys[::-1].index(key) if key in keys and not is_nested else len(keys)
        overrides = [
            *compress(overrides[:index], is_kept),
            (key, values),
            *compress(overrides[index:], is_kept[index:]),
        ]
    return overrides


def summarize_overrides(overrides: OverrideList) -> dict[str, list[Any]]:
    """Return the values that each key takes, for labels and names. The dicts of a repeated key are merged.

    The summary cannot replace `overrides`: it does not show that a non-dict value cleared a dict in between.
    """
    summary: dict[str, list[Any]] = {}
    for key, values in overrides:
        if key in summary:
            merged = (_merge_values(key, old, new) for old, new in product(summary[key], values))
            values = list({repr(value): value for value in merged}.values())
            if any(_is_ancestor(name, key) for name in summary):
                del summary[key]  # so that it follows its ancestor
        summary[key] = values
    return summary


def _merge_values(key: str, old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    try:
        return apply_overrides({"value": old}, {"value": new}, resolve=False)["value"]
    except InputError as error:
        raise InputError(
            f"cannot merge the dicts that override {key}: {format_error(error.__cause__ or error)}"
        ) from error


def _is_ancestor(key: str, other_key: str) -> bool:
    """`learner=NAME` is no ancestor: it selects a file, to which every `learner.KEY` still applies."""
    return "." in key and other_key.startswith(f"{key}.")


def _replaces_key(key: str, value: Any, earlier_key: str) -> bool:
    """Return whether `key=value` assigns a non-dict value to `earlier_key` or to one of its ancestors."""
    if isinstance(value, dict):
        return any(_replaces_key(f"{key}.{name}", item, earlier_key) for name, item in value.items())
    return key == earlier_key or _is_ancestor(key, earlier_key)


def _update_config(config: DictConfig | ListConfig, key: str, value: Any) -> None:
    """Extend `OmegaConf.update` to dicts with integer keys, to which it would add the string "0" beside 0."""
    parts = key.split(".")
    for index, part in enumerate(parts):
        parent = OmegaConf.select(config, ".".join(parts[:index])) if part.isdecimal() else None
        if isinstance(parent, DictConfig) and any(isinstance(name, int) for name in parent):
            if child_key := ".".join(parts[index + 1 :]):
                if not OmegaConf.is_config(parent.get(int(part))):
                    parent[int(part)] = {}
                _update_config(parent[int(part)], child_key, value)
            elif isinstance(value, dict):
                parent.merge_with({int(part): value})
            else:
                parent[int(part)] = value
            return
    OmegaConf.update(config, key, value)


def _drop_removed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _drop_removed(item) for key, item in value.items() if item != REMOVED}
    return [_drop_removed(item) for item in value if item != REMOVED] if isinstance(value, list) else value


def _select_by_team_size(single_value: Any, team_value: Any, *, _root_: DictConfig) -> Any:
    return single_value if str(OmegaConf.select(_root_, "task.team_size", default=1)) in ("1", "1.0") else team_value


OmegaConf.register_new_resolver("alone_or_team", _select_by_team_size, replace=True)
