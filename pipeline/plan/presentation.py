"""Validates what YAML files declare for the report: `_display_` blocks, and the parts that a study names.

Validation precedes any run, and does not import the plotting libraries.
"""

import ast
import inspect
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from pipeline.config.catalog import Catalog
from pipeline.plan.instantiation import BASE_CLASSES
from pipeline.schema.errors import InputError, format_error, make_unknown_name_error, make_validation_error
from pipeline.schema.labels import DISPLAY_KEY
from pipeline.schema.paths import PACKAGE_DIRECTORY
from pipeline.schema.presentation import Display, Part, Parts

# The functions that any study may name without a module, for each kind of part.
GENERAL_FUNCTIONS = {
    "tables": ("pipeline.report.tables.results", ("results", "effects")),
    "figures": ("pipeline.report.figures.general", ("curves", "sweeps", "variations", "effects", "sides")),
    "listings": ("", ()),
    "exhibits": ("pipeline.exhibits", ("extras",)),
}
BUILT_IN_PREFIXES = ("pipeline.studies.", *(f"{module}." for module, _ in GENERAL_FUNCTIONS.values() if module))

_users_functions: dict[str, Callable[..., Any]] = {}  # the user functions that planning has imported, by dotted name


def read_display(catalog: Catalog, group: str, name: str) -> dict[str, Any]:
    """Return the validated `_display_` block of a task or a learner as plain values, or raise InputError."""
    try:
        display = Display.model_validate(catalog.load_display(group, name))
        settings = catalog.load_class(group, name, BASE_CLASSES[group]).model_fields
        for key in display.settings:
            if key not in settings:
                raise make_unknown_name_error("setting", key, settings)
        return display.model_dump(exclude_unset=True) | validate_parts(catalog, group, display)
    except (ValidationError, InputError) as error:
        reason = make_validation_error(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{catalog.files[group][name]}: {DISPLAY_KEY}: {reason}") from error


def validate_parts(catalog: Catalog, group: str, parts: Parts) -> dict[str, list[dict[str, Any]]]:
    """Check that each part's function exists and accepts its arguments.

    Args:
        catalog: The YAML files.
        group: The config group of the file, beside which a user's module may be stored.
        parts: The tables, figures, listings and exhibits that the file declares.

    Returns:
        The parts of each kind as plain values, with the dotted name under "make" and the arguments under "options".

    Raises:
        InputError: If a function is unknown or cannot be imported, or the arguments do not match its signature.
    """
    return {
        kind: [_validate_part(catalog, group, kind, part) for part in getattr(parts, kind)]
        for kind in GENERAL_FUNCTIONS
    }


def resolve_function(path: str) -> Callable[..., Any]:
    """Return the function with the dotted name `path`. No user module is imported, as `path` may be stored data.

    Raises:
        LookupError: If it is a user's function that planning has not imported.
    """
    module, _, name = path.rpartition(".")
    if path.startswith(BUILT_IN_PREFIXES):
        return getattr(import_module(module), name)
    if path not in _users_functions:
        raise LookupError(f"its function {path} is not imported; run `rlfa report --config-dir DIR` to find it")
    return _users_functions[path]


def _validate_part(catalog: Catalog, group: str, kind: str, part: Part) -> dict[str, Any]:
    path, options = part.make, part.model_extra or {}
    if "." not in path:
        module, names = GENERAL_FUNCTIONS[kind]
        if path not in names:
            raise InputError(
                f"{kind}: {make_unknown_name_error('name', path, names)}. "
                "Name a function of your own as MODULE.FUNCTION"
            )
        path = f"{module}.{path}"
    signature = (
        _read_built_in_signature(path)
        if path.startswith(BUILT_IN_PREFIXES)
        else _import_user_signature(catalog, group, path)
    )
    try:
        signature.bind("section", **options)
    except TypeError as error:
        raise InputError(f"{kind}: {part.make}{signature}: {error}") from error
    return part.model_dump(include=set(Part.model_fields), exclude_none=True) | {"make": path, "options": options}


def _read_built_in_signature(path: str) -> inspect.Signature:
    module, _, name = path.rpartition(".")
    functions = _parse_public_functions(module)
    if name not in functions:
        raise make_unknown_name_error(f"function of {module}", name, functions)
    arguments = functions[name].args
    defaults = [inspect.Parameter.empty] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
    return inspect.Signature(
        [
            inspect.Parameter(argument.arg, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=_evaluate_default(default))
            for argument, default in zip(arguments.args, defaults, strict=True)
        ]
    )


def _evaluate_default(default: Any) -> Any:
    return getattr(default, "value", ...) if isinstance(default, ast.AST) else default


@cache
def _parse_public_functions(module: str) -> dict[str, ast.FunctionDef]:
    """Parse the module's source, since importing matplotlib and pandas would delay every command."""
    path = PACKAGE_DIRECTORY.parent.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    if not file.is_file():
        raise InputError(f"there is no module {module}")
    nodes = ast.parse(file.read_bytes()).body
    return {node.name: node for node in nodes if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")}


def _import_user_signature(catalog: Catalog, group: str, path: str) -> inspect.Signature:
    module, _, name = path.rpartition(".")
    catalog.find_module(group, path)
    try:
        _users_functions[path] = getattr(import_module(module), name)
        return inspect.signature(_users_functions[path])
    except Exception as error:  # a user's module can raise anything
        raise InputError(f"cannot import {path}: {type(error).__name__}: {format_error(error)}") from error
