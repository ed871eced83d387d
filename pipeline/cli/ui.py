"""`rlfa ui`: the runs in MLflow."""

import logging
import secrets
import socket
import sys
import tempfile
import webbrowser
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from pipeline.config.request import read_request
from pipeline.schema.errors import InputError
from pipeline.store.mlflow_links import DATABASE, LOOPBACK, load_ui_port, save_ui_port
from pipeline.track import Tracker
from pipeline.track.views import WORKFLOW_PARAMETER

EXPERIMENTS_FRAGMENT = f"#/experiments?{WORKFLOW_PARAMETER}"

log = logging.getLogger(__name__)


def open_ui(arguments: Namespace) -> bool:
    """Serve the embedded MLflow store until interrupted, or print the pages of the server at `tracking.uri`."""
    request = read_request(arguments.overrides, arguments.config_dir)
    tracker = Tracker(request.output, request.options.tracking.uri)
    if tracker.uri:
        if not tracker.page:
            raise InputError("tracking.uri is a database; open it with `mlflow ui --backend-store-uri URI`")
        for study, page in tracker.list_ranking_pages().items():  # a server's experiment list opens on traces
            print(f"{study}: {page}")
        _open_url(f"{tracker.page}/{EXPERIMENTS_FRAGMENT}")
        return True
    if not (tracker.directory / DATABASE).exists():
        raise InputError(f"{request.output} has no MLflow runs; run `rlfa reproduce`, or set output=")
    linked_port = load_ui_port(request.output)
    with (
        _open_listener(arguments.port, linked_port) as listener,
        tempfile.TemporaryDirectory(dir=tracker.directory) as private_directory,
    ):
        tracker.open()  # upgrades an older database, and updates its paths after a move

        import uvicorn

        from pipeline.track.web import TokenMiddleware, create_application

        port, token = listener.getsockname()[1], secrets.token_hex(24)
        app = TokenMiddleware(create_application(tracker.directory), token, port)
        if port != linked_port:
            save_ui_port(request.output, port)
            log.warning("Reports link to port %d from now on, not %d; `rlfa report` updates one", port, linked_port)
        _open_url(f"http://{LOOPBACK}:{port}/?token={token}{EXPERIMENTS_FRAGMENT}", Path(private_directory))
        # With the lifespan off, MLflow does not clean up the containers and sessions of its other servers.
        settings = uvicorn.Config(app, lifespan="off", ws="none", log_level="warning", timeout_graceful_shutdown=2)
        uvicorn.Server(settings).run([listener])
    return True


def _open_listener(requested_port: int | None, default_port: int) -> socket.socket:
    """Listen on `requested_port` or, without one, on the first free port from `default_port`."""
    ports = range(default_port, default_port + 20) if requested_port is None else [requested_port]
    for port in ports:
        with suppress(OSError, OverflowError):
            return socket.create_server((LOOPBACK, port))
    raise InputError(f"cannot listen on port {ports[0]}; choose another --port")


def _open_url(url: str, private_directory: Path | None = None) -> None:
    """Print `url` and, on a terminal, open it in a browser: through a file in `private_directory`, if given."""
    print(url, flush=True)
    if sys.stdout.isatty():
        if private_directory:  # every user of the machine can read a browser's command line
            (page := private_directory / "open.html").write_text(f'<meta http-equiv="refresh" content="0; url={url}">')
            url = page.as_uri()
        webbrowser.open(url)
