"""`rlfa ui` up to the start of its server. test_mlflow_pages.py tests the server."""

import socket
import sys
import webbrowser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pipeline.store.mlflow_links import load_ui_port, save_ui_port
from tests.pipeline import format_1


def test_an_occupied_port_is_skipped_and_the_browser_gets_the_token_in_a_private_file(rlfa, tmp_path, monkeypatch):
    def open_browser(url):
        file = Path(unquote(urlsplit(url).path))
        opened.append((url, file.read_text(), file.parent.stat().st_mode & 0o077))

    output, opened = format_1.unpack_output(tmp_path / "old"), []
    monkeypatch.setattr("pipeline.track.web.create_application", lambda directory: None)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    monkeypatch.setattr(webbrowser, "open", open_browser)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        save_ui_port(output, port := occupied_socket.getsockname()[1])
        assert rlfa("ui", "output=old", "--port", port)[0] == 2
        status, out, _ = rlfa("ui", "output=old")

    assert status == 0
    assert port < urlsplit(out).port == load_ui_port(output) < port + 20
    ((url, content, shared_permissions),) = opened
    assert "token" not in url.replace(str(tmp_path), "")
    assert out.strip() in content
    assert shared_permissions == 0
