"""The layout of `conf/` and of a user's config directory. A file that would be silently ignored is an error."""

import re
from difflib import get_close_matches
from pathlib import Path

from pipeline.schema.errors import InputError

GROUPS = ("task", "learner", "study", "scale", "published")
GROUPS_WITH_DATA_FILES = ("task", "learner")  # data files may be stored beside the modules that read them
SOURCES_DIRECTORY = ("published", "sources")
ALLOWED_SUFFIXES = (".yaml", ".py", ".pyc", ".md", ".db", ".ini")  # with code, notes and Windows metadata files
CONFIG_KEY_PATTERN = re.compile(r"^\ufeff?(_target_|rows|sweep|learner|numbers|claims|is_evidence):", re.MULTILINE)


def reject_unused_files(directory: Path) -> None:
    """Raise InputError if a file in the config directory would be ignored because of its location or suffix."""
    paths = {
        *directory.glob("*"),
        *directory.glob("*/*"),
        *(path for group in GROUPS for path in directory.glob(f"{group}/**/*")),
    }
    files = sorted(path for path in paths if path.is_file() and not _is_hidden(path.relative_to(directory)))
    for path in files:
        # A referenced file may be an entry of a `defaults` list, or a data file.
        if (remedy := _find_remedy(path, path.relative_to(directory).parts[:-1])) and not _is_referenced(path, files):
            raise InputError(f"rlfa would not use {path}: {remedy}")


def _find_remedy(path: Path, parents: tuple[str, ...]) -> str | None:
    """Return how to fix the file's location or suffix, or None if both are valid."""
    is_yaml = bool({".yaml", ".yml"} & {suffix.lower() for suffix in path.suffixes})
    if parents and parents[0] in GROUPS:
        if path.suffix == ".yaml" and parents != SOURCES_DIRECTORY:
            return f"move it to {parents[0]}/ itself, not a subdirectory" if len(parents) > 1 else None
        is_allowed = path.suffix in ALLOWED_SUFFIXES or (parents[0] in GROUPS_WITH_DATA_FILES and not is_yaml)
        return None if is_allowed else "Hydra reads only files that end in .yaml; rename it, or move it elsewhere"
    if path.suffix != ".yaml" and not (is_yaml and CONFIG_KEY_PATTERN.search(_read_text(path))):  # environment.yml
        return None
    if not parents and path.stem == "config":
        return "options such as seeds= and output= go on the command line"
    nearest = get_close_matches("".join(parents).lower().replace("experiment", "study"), GROUPS, n=1, cutoff=0.5)
    return f"move it to {nearest[0] + '/' if nearest else 'one of ' + '/, '.join(GROUPS) + '/'}"


def _is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "#")) or part.endswith("~") for part in path.parts)


def _is_referenced(path: Path, files: list[Path]) -> bool:
    in_defaults = (
        rf"(?s:^\ufeff?defaults:(?:(?!^\w).)*{re.escape(path.parent.name)}(?:/|@\S*: *|: *){re.escape(path.stem)}\b)"
    )
    pattern = re.compile(rf"^[^#\n]*\b{re.escape(path.name)}|{in_defaults}", re.MULTILINE)
    return any(pattern.search(_read_text(file)) for file in files if file != path and file.suffix in (".yaml", ".py"))


def _read_text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")
