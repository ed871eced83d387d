"""File writes that neither a crash nor a concurrent sweep can leave incomplete."""

import os
import tempfile
import uuid
from pathlib import Path

from pipeline.schema.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, creating its directory. After any error the file is unchanged."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with temporary_path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}. Finished runs are kept") from error
    finally:
        temporary_path.unlink(missing_ok=True)


def require_writable(directory: Path) -> None:
    """Create `directory` and raise InputError unless it is writable, so that a sweep fails before it computes."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise InputError(f"cannot write to {directory}: {error.strerror}; choose another output=") from error
