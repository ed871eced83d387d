"""Replaces a report's files and no others. Symbolic links are never followed, and edited files are backed up."""

import hashlib
import json
import logging
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from pipeline.schema.errors import InputError

MANIFEST = "data/written_by_rlfa.json"
FORMAT_1_MANIFEST = "data/manifest.json"  # file names without digests
FORMAT_1_REQUIRED_FILES = {"index.html", "README.md", "verdicts.csv", "data/report.json"}
REPORT_FILE_PATTERN = re.compile(  # any other name in a manifest is ignored
    r"index\.html|README\.md|verdicts\.csv|game\.gif"
    r"|data/(report\.json|exhibits\.json(\.gz)?|runs\.parquet|curves\.parquet)"
    r"|tables/[^/\\]+\.(csv|md|tex)|figures/[^/\\]+\.(png|pdf)"
)
FOREIGN_FILE_MESSAGE = "{} was not written by rlfa. Move it, or choose another output directory."

Manifest = dict[str, str]  # relative file name -> SHA-256 of the file as written, or "" if that is unknown

logger = logging.getLogger(__name__)


def list_written_files(directory: Path) -> list[Path]:
    """Return the files of the report in `directory` that are unchanged since rlfa wrote them."""
    manifest = _load_manifest(directory)
    return [directory / name for name, digest in manifest.items() if _hash_file(directory / name) == digest]


@contextmanager
def replace_report(directory: Path, back_up_removed: bool = False) -> Iterator[Path]:
    """Yield an empty staging directory, whose files replace the old report only if the block succeeds.

    Args:
        directory: The report's directory.
        back_up_removed: Also back up the old files that the new report lacks, as it may without its author's code.

    Raises:
        InputError: A destination is a symbolic link or a file that rlfa did not write, or the manifest is damaged.
    """
    directory = directory.resolve()
    directory.parent.mkdir(parents=True, exist_ok=True)
    staging_directory = directory.with_name(f".{directory.name}.rlfa-draft")
    with FileLock(directory.with_name(f".{directory.name}.lock")):
        shutil.rmtree(staging_directory, ignore_errors=True)  # left by a process that was killed
        staging_directory.mkdir()
        try:
            yield staging_directory
            _move_staged_files(staging_directory, directory, back_up_removed)
        finally:
            shutil.rmtree(staging_directory, ignore_errors=True)


def _move_staged_files(staging_directory: Path, directory: Path, back_up_removed: bool) -> None:
    staged_files = filter(Path.is_file, sorted(staging_directory.rglob("*")))
    new = {file.relative_to(staging_directory).as_posix(): _hash_file(file) for file in staged_files}
    for name in (*new, MANIFEST):
        _validate_destination(directory / name, directory)
    old = _load_manifest(directory)
    existing = {name: _hash_file(directory / name) for name in old | new if (directory / name).is_file()}
    modified = [name for name, digest in existing.items() if digest not in (old.get(name), new.get(name))]
    for name in modified:
        if name not in old:
            raise InputError(FOREIGN_FILE_MESSAGE.format(directory / name))
    _back_up_files(modified, directory, "may hold your edits")
    if back_up_removed:
        removed = [name for name in old if name not in new and name not in modified]
        _back_up_files(removed, directory, "could not be made here")
    _save_manifest(new | old, staging_directory, directory)  # so that an interrupted move leaves no file unlisted
    if _load_format_1_manifest(directory):
        (directory / FORMAT_1_MANIFEST).unlink()
    for name in old.keys() - new.keys():
        (directory / name).unlink(missing_ok=True)
    for name in new:
        (directory / name).parent.mkdir(exist_ok=True)
        (staging_directory / name).replace(directory / name)
    _save_manifest(new, staging_directory, directory)


def _validate_destination(file: Path, directory: Path) -> None:
    for path, has_expected_type in ((file.parent, Path.is_dir), (file, Path.is_file)):
        if path.is_symlink():
            raise InputError(
                f"{path} is a link, and rlfa does not write through links. Remove it, and link to {directory} instead."
            )
        if path.exists() and not has_expected_type(path):
            raise InputError(FOREIGN_FILE_MESSAGE.format(path))


def _back_up_files(names: Collection[str], directory: Path, reason: str) -> None:
    """Copy files to a new subdirectory, which no later report modifies, and log `reason`."""
    if names:
        backup_directory = Path(mkdtemp(prefix=time.strftime("kept-%Y-%m-%d-"), dir=directory))
        for name in names:
            (backup_directory / name).parent.mkdir(exist_ok=True)
            shutil.copy2(directory / name, backup_directory / name)
        summary = ", ".join(names) if len(names) <= 3 else f"{len(names)} files"
        logger.warning("%s of the old report %s. A copy is in %s", summary, reason, backup_directory)


def _hash_file(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _is_regular_file(file: Path) -> bool:
    return file.is_file() and not file.is_symlink() and not file.parent.is_symlink()


def _load_manifest(directory: Path) -> Manifest:
    """Return the previous report's manifest, restricted to the files that still exist."""
    manifest, file = dict.fromkeys(_load_format_1_manifest(directory), ""), directory / MANIFEST
    if _is_regular_file(file):
        try:
            manifest |= TypeAdapter(Manifest).validate_json(file.read_bytes())
        except ValidationError as error:
            raise InputError(f"{file} is damaged. Move {directory} away to get a new report.") from error
    return {
        name: digest
        for name, digest in manifest.items()
        if REPORT_FILE_PATTERN.fullmatch(name) and _is_regular_file(directory / name)
    }


def _load_format_1_manifest(directory: Path) -> list[str]:
    """Return the file names that a report of format 1 lists, or none if the manifest is a user's file of that name."""
    try:
        names = TypeAdapter(list[str]).validate_json((directory / FORMAT_1_MANIFEST).read_bytes())
        is_format_1 = json.loads((directory / "data/report.json").read_bytes())["format"] == 1
    except OSError, ValueError, LookupError, TypeError:
        return []
    lists_report = FORMAT_1_REQUIRED_FILES.issubset(names) and all(map(REPORT_FILE_PATTERN.fullmatch, names))
    return names if is_format_1 and lists_report and _is_regular_file(directory / FORMAT_1_MANIFEST) else []


def _save_manifest(manifest: Manifest, staging_directory: Path, directory: Path) -> None:
    (staging_directory / "manifest").write_text(json.dumps(manifest, indent=0, sort_keys=True), encoding="utf-8")
    (directory / MANIFEST).parent.mkdir(parents=True, exist_ok=True)
    (staging_directory / "manifest").replace(directory / MANIFEST)
