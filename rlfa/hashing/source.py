"""Hashes of source code, which invalidate stored results and compiled kernels when the code behind them changes."""

import ast
import hashlib
import re
import sys
import sysconfig
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

IMPORT_TIME = time.time()
END_TOKEN = ()  # closes a node or a list, so that different trees never give the same tokens

PROJECT_PACKAGES = ("rlfa", "pipeline")
STANDARD_LIBRARY = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "DLLs"))

# Left out of the hash, so nothing that these match may affect a result.
UNHASHED_CLASS_MEMBERS = ("seconds_per_action", "estimated_seconds", "usual_length")  # runtime estimates
UNHASHED_MODULES = re.compile(
    r"""
    pipeline\b(?!\.environments\b).*    # plans and reports runs; but a user's task may wrap one of the environments
    | rlfa\.hashing\b.*
    | rlfa\.(tasks\..*\.)?measures      # tells a report how to read a curve
    | rlfa\.(scenes\b.*|tasks\..*\.scene)  # draws a replay
    """,
    re.VERBOSE,
)


class ParsedModule(NamedTuple):
    """The digest of one module's code, and what that code refers to."""

    digest: str  # excludes comments, docstrings, descriptions of settings, formatting and runtime estimates
    imports: frozenset[str] = frozenset()
    strings: frozenset[str] = frozenset()  # its identifiers and string literals


def hash_source(files: Mapping[str, Path]) -> str:
    """Return a hash of the code in `files`, which maps module names to paths. The paths do not affect it."""
    digests = [(name, parse_module(name, path).digest) for name, path in sorted(files.items())]
    return hashlib.sha256(repr(digests).encode()).hexdigest()[:16]


def find_source_files(modules: Iterable[str]) -> dict[str, Path]:
    """Return the paths, by module name, of `modules` and their transitive imports.

    Imports of third-party libraries and of `UNHASHED_MODULES` are not followed.
    """
    return dict(_find_import_closure(frozenset((name, find_module_file(name)) for name in modules), tuple(sys.path)))


def has_current_source(modules: Collection[str]) -> bool:
    """Return whether the source files of `modules` and their imports exist, unmodified since this process started."""
    paths = [*map(find_module_file, modules), *find_source_files(modules).values()]
    return all(path and path.is_file() and not IMPORT_TIME < path.stat().st_mtime <= time.time() for path in paths)


def find_module_file(module: str) -> Path | None:
    """Return the file that `module` was or would be loaded from, if any, without importing it."""
    if module in sys.modules:
        file = getattr(sys.modules[module], "__file__", None)
    else:
        file = spec.origin if (spec := _find_module_spec(module)) and spec.has_location else None
    return Path(file) if file else None


def is_library(path: Path) -> bool:
    """Return whether `path` belongs to an installed package or to the standard library."""
    return bool({"site-packages", "dist-packages"} & set(path.parts)) or any(map(path.is_relative_to, STANDARD_LIBRARY))


def list_parent_modules(module: str) -> list[str]:
    """Return the modules that importing `module` executes: `a`, `a.b` and `a.b.c` for `a.b.c`."""
    return list(accumulate(module.split("."), "{}.{}".format))


def get_package_name(module: str) -> str:
    """Return the top-level package of `module`."""
    return module.partition(".")[0]


@cache
def read_package_exports() -> dict[str, str]:
    """Return the defining module of each name that `rlfa` exports, from the type-only imports in its `__init__.py`."""
    tree = ast.parse((Path(__file__).parents[1] / "__init__.py").read_bytes())
    imports = (node for block in tree.body if isinstance(block, ast.If) for node in block.body)
    return {
        alias.name: str(node.module) for node in imports if isinstance(node, ast.ImportFrom) for alias in node.names
    }


@cache
def _find_import_closure(roots: frozenset[tuple[str, Path | None]], _search_path: tuple[str, ...]) -> dict[str, Path]:
    packages = {*PROJECT_PACKAGES, *(get_package_name(name) for name, _ in roots)}  # hashed even if installed
    files: dict[str, Path] = {}
    stack, visited = list(roots), {name for name, _ in roots}
    while stack:
        name, path = stack.pop()
        if path and path.is_file() and (get_package_name(name) in packages or not is_library(path)):
            files[name] = path
            # Importing a user's parent package may have side effects. Importing one of rlfa's has none.
            parents = () if get_package_name(name) in PROJECT_PACKAGES else list_parent_modules(name)
            unvisited = {*parents, *parse_module(name, path).imports} - visited
            stack += [
                (module, find_module_file(module)) for module in unvisited if not UNHASHED_MODULES.fullmatch(module)
            ]
            visited |= unvisited
    return files


def _find_module_spec(module: str) -> ModuleSpec | None:
    parent, _, name = module.rpartition(".")
    if module in sys.modules:
        return getattr(sys.modules[module], "__spec__", None)
    if not parent:
        return find_spec(name) if name else None
    directories = getattr(_find_module_spec(parent), "submodule_search_locations", None)
    return PathFinder.find_spec(name, list(directories)) if directories else None


@cache
def parse_module(module: str, path: Path) -> ParsedModule:
    """Parse the file `path` as the module named `module`. It is read once per process, as Python imports it once."""
    content = path.read_bytes()
    try:
        stack: list[object] = [ast.parse(content)]
    except SyntaxError, ValueError:  # a compiled extension, or a file that is never imported
        return ParsedModule(hashlib.sha256(content).hexdigest())
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    imports: set[str] = set()
    tokens: list[object] = []
    while stack:
        item = stack.pop()
        if isinstance(item, ast.AST):
            imports.update(_iterate_imports(item, package))
            stack.append(END_TOKEN)
            # Empty fields are omitted, because newer Python versions add some.
            for field, value in sorted(ast.iter_fields(item)):
                hashed = (
                    [child for child in value if not _is_unhashed(child, item)] if isinstance(value, list) else value
                )
                stack += [] if hashed is None or hashed == [] else [hashed, field]
            tokens.append([type(item).__name__])
        elif isinstance(item, list):
            stack += [END_TOKEN, *item]
        else:
            tokens.append(item)
    strings = frozenset(token for token in tokens if isinstance(token, str))
    return ParsedModule(hashlib.sha256(ascii(tokens).encode()).hexdigest(), frozenset(imports), strings)


def _is_unhashed(node: object, parent: ast.AST) -> bool:
    """Return whether `node` is a docstring, the description of a setting or a class's runtime estimate."""
    match node:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
        case ast.keyword(arg="description"):
            return isinstance(parent, ast.Call) and ast.unparse(parent.func) in ("Field", "pydantic.Field")
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(ast.Name(id=name)):
            return isinstance(parent, ast.ClassDef) and name in UNHASHED_CLASS_MEMBERS
    return False


def _iterate_imports(node: ast.AST, package: str) -> Iterator[str]:
    """Yield the names of the modules that `node` may import. Relative imports are resolved against `package`."""
    # An unresolvable relative import is in a `try`, with a working import as its fallback.
    with suppress(ImportError):
        match node:
            case ast.Import(names):
                yield from (name for alias in names for name in list_parent_modules(alias.name))
            case ast.ImportFrom("rlfa", names, 0) if names[0].name != "*":
                # Exports are lazy, so only the modules that define these names are imported.
                yield from (read_package_exports().get(alias.name, f"rlfa.{alias.name}") for alias in names)
            case ast.ImportFrom(module, names, level):
                parent = resolve_name("." * level + (module or ""), package)
                yield from (parent, *(f"{parent}.{alias.name}" for alias in names))
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ):
                yield resolve_name(name, package)
            case ast.Constant(str(text)) if entry_point := re.fullmatch(r"([\w.]+):[\w./-]+", text):
                yield entry_point[1]
