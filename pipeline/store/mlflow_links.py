"""Maps rlfa's ids to MLflow's pages and back, without importing MLflow."""

import json
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

from pipeline.schema import mlflow_tags
from pipeline.store.files import write_atomically

DATABASE, ARTIFACTS = "mlflow.db", "artifacts"
LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 5001 if sys.platform == "darwin" else 5000  # AirPlay listens on 5000

Links = dict[str, dict[str, str]]  # for each study, the MLflow page of each run and configuration, by id


def get_mlflow_directory(output: Path) -> Path:
    """Return the directory of the embedded MLflow store and the link files."""
    return output / "runs" / "mlflow"


def load_ui_port(output: Path) -> int:
    """Return the port on which `rlfa ui` last served `output`, or `DEFAULT_PORT`."""
    with suppress(OSError, ValueError):
        return int((get_mlflow_directory(output) / "port").read_bytes())
    return DEFAULT_PORT


def save_ui_port(output: Path, port: int) -> None:
    """Record the port of `rlfa ui`, and update the embedded store's links to it."""
    write_atomically(get_mlflow_directory(output) / "port", str(port).encode())
    if (file := get_links_path(output, None)).exists():
        links = {
            study: {key: f"http://{LOOPBACK}:{port}/#{page.partition('#')[2]}" for key, page in pages.items()}
            for study, pages in read_links(file).items()
        }
        save_links(file, links)


def get_links_path(output: Path, server: str | None) -> Path:
    """Return the link file of the server with the digest `server`, or for None that of the embedded store."""
    return get_mlflow_directory(output) / (f"links-{server}.json" if server else "links-ui.json")


def save_links(file: Path, new_links: Links) -> None:
    """Merge `new_links` into `file`."""
    links = read_links(file)
    write_atomically(
        file, json.dumps(links | {study: links.get(study, {}) | new_links[study] for study in new_links}).encode()
    )


def load_all_links(output: Path) -> Links:
    """Return the links of earlier sweeps, for a report written without MLflow. The newest file takes precedence."""
    links: Links = {}
    for file in _list_link_files(output):
        for study, pages in read_links(file).items():
            links.setdefault(study, {}).update(pages)
    return links


def resolve_mlflow_id(output: Path, mlflow_id: str) -> str | None:
    """Return rlfa's id for an MLflow run: a run id for a seed, a configuration id for a mean, or None if unknown."""
    database = f"{(get_mlflow_directory(output) / DATABASE).absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(database, uri=True)) as connection:
        tags = dict(connection.execute("SELECT key, value FROM tags WHERE run_uuid = ?", (mlflow_id,)))
        if mlflow_tags.KEY in tags:
            return tags[mlflow_tags.KEY if mlflow_tags.PARENT in tags else mlflow_tags.GROUP_ID]
    pages = (pair for file in _list_link_files(output) for study in read_links(file).values() for pair in study.items())
    return next((key for key, page in pages if f"/runs/{mlflow_id}?" in page), None)


def _list_link_files(output: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(get_mlflow_directory(output).glob("links*.json"), key=lambda file: file.stat().st_mtime_ns)
    return []


def read_links(file: Path) -> Links:
    """Return the links in `file`; none if it is missing or damaged."""
    with suppress(OSError, ValueError):
        return json.loads(file.read_bytes())
    return {}
