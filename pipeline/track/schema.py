"""Checks the schema of an MLflow database, which changes with MLflow's version. Only the embedded one is upgraded."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import sqlalchemy

import pipeline.track.mlflow_client  # noqa: F401  (first, so that MLflow sends no telemetry)

# isort: split
from alembic.script import ScriptDirectory
from mlflow.store.db import utils as mlflow_tables
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from pipeline.schema.errors import ServiceError

CONNECT_TIMEOUT_SECONDS = 5


def format_sqlite_uri(database: Path) -> str:
    """Return the SQLAlchemy URI of the file `database`."""
    return f"sqlite:///{quote(str(database))}"


def upgrade_schema(database: Path, artifact_location: str) -> None:
    """Create or upgrade a SQLite file's tables, on a copy: MLflow cannot open a partly migrated database.

    Args:
        database: The file. A backup is kept beside it before an upgrade.
        artifact_location: The URI of the default artifact root.

    Raises:
        ServiceError: A newer MLflow wrote the file.
    """
    revision = _read_revision(format_sqlite_uri(database))
    if revision == mlflow_tables._get_latest_schema_revision():
        return
    migrations = ScriptDirectory.from_config(mlflow_tables._get_alembic_config("")).walk_revisions()
    if revision and revision not in {migration.revision for migration in migrations}:
        raise ServiceError("its database was written by a newer MLflow than the installed one")
    with tempfile.TemporaryDirectory(dir=database.parent) as directory:
        _copy_database(database, working_copy := Path(directory) / database.name)
        if revision:
            _copy_database(database, database.with_stem(f"{database.stem}-{revision}"))
            mlflow_tables._upgrade_db(_create_engine(format_sqlite_uri(working_copy)))
        SqlAlchemyStore(
            format_sqlite_uri(working_copy), artifact_location
        ).engine.dispose()  # Windows cannot remove an open file
        _copy_database(working_copy, database)


def require_current_schema(uri: str) -> None:
    """Raise ServiceError if the database at `uri` has another schema version, or its driver is missing.

    MLflow itself would retry an unreachable database for 100 s, and would upgrade an older one in place.
    """
    try:
        revision = _read_revision(uri)
    except ModuleNotFoundError as error:
        advice = "rlfa's extra `postgres`" if error.name == "psycopg" else "it"
        raise ServiceError(f"its driver, {error.name}, is missing; install {advice}") from error
    if revision not in (None, mlflow_tables._get_latest_schema_revision()):
        raise ServiceError(
            "its schema is of another MLflow version; use its server's URI, or back it up and run `mlflow db upgrade`"
        )


def _read_revision(uri: str) -> str | None:
    return mlflow_tables._get_schema_version(_create_engine(uri))


def _create_engine(uri: str) -> sqlalchemy.Engine:
    """Return an engine without a connection pool, so that no connection stays open."""
    connect_args = {"connect_timeout": CONNECT_TIMEOUT_SECONDS} if uri.startswith(("postgresql", "mysql")) else {}
    return sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool, connect_args=connect_args)


def _copy_database(source: Path, target: Path) -> None:
    """Copy a database in one transaction, which other connections to `target` will see."""
    with closing(sqlite3.connect(source, timeout=60)) as reader, closing(sqlite3.connect(target, timeout=60)) as writer:
        reader.backup(writer)
