"""Serves MLflow's web application for the embedded store, with token authentication and ranked default views."""

import json
import os
import secrets
import warnings
from contextlib import closing
from pathlib import Path
from sqlite3 import connect

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pipeline.store.mlflow_links import ARTIFACTS, DATABASE
from pipeline.track import views
from pipeline.track.mlflow_client import REQUIRED_ENVIRONMENT
from pipeline.track.schema import format_sqlite_uri

COOKIE_MAX_AGE_SECONDS = 30 * 24 * 3600

# The form keeps the address's fragment, so a link from a report still leads to its run.
LOGIN_PAGE = """<!doctype html><meta name="viewport" content="width=device-width"><title>rlfa ui</title>
<body style="font: 16px system-ui; max-width: 34em; margin: 4em auto; padding: 0 1em">
<p>Open the address that <code>rlfa ui</code> printed, or paste its token here.
<form><input name="token" type="password" aria-label="Token" autofocus> <button>Open</button></form>"""

# MLflow reads its initial view only from localStorage. A user's changes persist until rlfa's view changes.
DEFAULT_VIEWS_SCRIPT = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] = true;  // its panel would cover the scores
for (const [experiment, view] of Object.entries(%s)) {
  if (localStorage[`rlfa-view-${experiment}`] === view) continue;
  localStorage[`rlfa-view-${experiment}`] = view;
  localStorage[`MLflowLocalStorage-1.1-ExperimentPage-["${experiment}"]-ReactComponentState`] = JSON.parse(view).state;
}
</script>"""


class TokenMiddleware:
    """Requires `token` on each request to `app`: once in the URL and then in a cookie, or as a bearer token."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._cookie_name = f"rlfa-ui-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._authenticate(HTTPConnection(scope)) or self._app)(scope, receive, send)

    def _authenticate(self, request: HTTPConnection) -> Response | None:
        """Return the response to send instead of the application's, or None if the request is authenticated."""
        # Browsers send the cookie for pages on other ports too, and those may be another user's.
        if request.headers.get("origin") not in (None, f"http://{request.headers.get('host')}"):
            return Response(status_code=403)
        if self._is_token(request.query_params.get("token", "").strip()):
            response = RedirectResponse("/", 303)
            response.set_cookie(self._cookie_name, self._token, COOKIE_MAX_AGE_SECONDS, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(self._cookie_name, "")):
            return None
        return HTMLResponse(LOGIN_PAGE, 403)

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(), self._token.encode())


def create_application(directory: Path) -> ASGIApp:
    """Return the application for the store in `directory`. Call it once: MLflow keeps its settings in `os.environ`."""
    for variable in [name for name in os.environ if name.startswith(("MLFLOW_", "_MLFLOW_"))]:  # another server's
        del os.environ[variable]
    os.environ |= REQUIRED_ENVIRONMENT | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
    }

    with warnings.catch_warnings(action="ignore"):  # about MLflow's own use of its libraries
        import mlflow.server
        from mlflow.server.fastapi_app import create_fastapi_app

    os.environ[mlflow.server.BACKEND_STORE_URI_ENV_VAR] = format_sqlite_uri(directory / DATABASE)
    os.environ[mlflow.server.ARTIFACT_ROOT_ENV_VAR] = (directory / ARTIFACTS).as_uri()
    page = Path(str(mlflow.server.app.static_folder), "index.html").read_text("utf-8")

    def render_index_page() -> tuple[str, dict[str, str]]:
        with closing(connect(directory / DATABASE, timeout=60)) as database:
            query = "SELECT experiment_id, value FROM experiment_tags WHERE key = ?"
            ranked_views = dict(database.execute(query, (views.VIEW_TAG_PREFIX + views.RANKED,)))
        script = DEFAULT_VIEWS_SCRIPT % json.dumps(ranked_views).replace("<", r"\u003c")
        return page.replace("<title>", f"{script}<title>", 1), {"Cache-Control": "no-store"}

    mlflow.server.app.view_functions["serve"] = render_index_page
    return create_fastapi_app()
