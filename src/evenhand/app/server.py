"""The server's addresses, and the guards in front of them.

The page is at /?token=TOKEN, and all else below /TOKEN/. No cookie holds the token, since a browser
would send that to every other port of this host.
"""

import secrets
import socket
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flask
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from evenhand.app import examples, saved
from evenhand.app.forms import OFFERED, READING, described
from evenhand.app.tabs import Tab, Tabs
from evenhand.app.tasks.context import Context
from evenhand.app.uploads import MOST_BYTES, File, Uploads, check_size
from evenhand.jobs.statement import Data, Given
from evenhand.problems.errors import InputError, explained
from evenhand.problems.options import option

_LOOPBACK = "127.0.0.1"
_MOST_JSON_BYTES = 20_000_000
_STATIC = Path(__file__).with_name("static")
# Python would ask Windows' registry, where .js may be plain text.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Server:
    address: str  # With the token.
    http: BaseWSGIServer


@contextmanager
def listening(file: Path | None, port: int, trusted: Given) -> Iterator[Server]:
    """Listen on loopback. Leaving ends the workers, and removes every upload."""
    token = secrets.token_urlsafe(24)
    with (
        _bound(port) as listener,
        tempfile.TemporaryDirectory(prefix="evenhand-", ignore_cleanup_errors=True) as folder,
    ):
        context, port = Context(Uploads(Path(folder).resolve()), trusted), listener.getsockname()[1]
        first = None if file is None else _opening(_copied(file, context.uploads), context.uploads)
        with closing(Tabs(lambda: Tab(context))) as tabs:
            site = _site(token, port, context, tabs, first)
            http = make_server(
                _LOOPBACK, port, site, threaded=True, request_handler=_Quiet, fd=listener.fileno()
            )
            with http:
                yield Server(f"http://{_LOOPBACK}:{port}/?token={token}", http)


def _bound(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} can't be used: {getattr(error, 'strerror', error)}. Give another, or "
            f"{option('port', 0)} for a free one."
        ) from None


def _copied(file: Path, uploads: Uploads) -> File:
    try:
        check_size(file.name, file.stat().st_size)
        return uploads.add_copy(file)
    except OSError as error:
        raise InputError(f"{file} can't be opened: {error.strerror}. Check its name.") from None


def _opening(file: File, uploads: Uploads) -> dict[str, Any]:
    """What the page opens: saved work, or a file of data."""
    path = uploads.path(file)
    return saved.opened(path, uploads) if saved.is_saved_work(path) else {"file": file}


class _Quiet(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """Log no request, since each has the token."""


def _site(token: str, port: int, context: Context, tabs: Tabs, first: Any) -> flask.Flask:
    site = flask.Flask(__name__, static_folder=None, template_folder=_STATIC)
    site.config["MAX_CONTENT_LENGTH"] = _MOST_JSON_BYTES
    vars(site.json)["sort_keys"] = False
    site.before_request(lambda: _refusal(token, port))
    site.register_error_handler(Exception, _error)
    site.register_blueprint(_files(context.uploads), url_prefix=f"/{token}")

    @site.after_request
    def with_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @site.get("/")
    def page() -> str:
        return flask.render_template("index.html", token=token)

    @site.post(f"/{token}/tabs/<tab>")
    def start(tab: str) -> ResponseReturnValue:
        tabs[tab]  # Its worker loads the solvers while the user looks for a file.
        return {
            "jobs": [described(job, context.trusted) for job in OFFERED.values()],
            "kinds": {kind.name: kind.value for kind in Data},
            "readingTopic": READING,
            "examples": examples.described(),
            "mostBytes": MOST_BYTES,
            "first": first,
        }

    @site.post(f"/{token}/tabs/<tab>/<channel>")
    def ask(tab: str, channel: str) -> ResponseReturnValue:
        asked = flask.request.get_json()
        return tabs[tab].ask(channel, float(asked["turn"]), asked["request"])

    return site


def _files(uploads: Uploads) -> flask.Blueprint:
    files = flask.Blueprint("files", __name__)

    @files.get("/static/<name>")
    def static(name: str) -> ResponseReturnValue:
        return flask.send_from_directory(_STATIC, name, mimetype=_TYPES.get(Path(name).suffix))

    @files.post("/files")
    def upload() -> ResponseReturnValue:
        name = flask.request.args.get("name", "")
        check_size(name, flask.request.content_length or 0)
        flask.request.max_content_length = MOST_BYTES + 1
        return _opening(uploads.add(name, flask.request.stream), uploads)

    @files.get("/files/<digest>")
    def download(digest: str) -> ResponseReturnValue:
        path = uploads.path({"id": digest})
        return flask.send_file(path, "application/octet-stream", as_attachment=True)

    @files.post("/examples/<name>")
    def example(name: str) -> ResponseReturnValue:
        return examples.opened(name, uploads)

    @files.post("/saved")
    def save() -> ResponseReturnValue:
        return {"file": saved.save(flask.request.get_json(), uploads)}

    return files


def _refusal(token: str, port: int) -> ResponseReturnValue | None:
    """Refuse another host's name, which a hostile page can point here; its origin; or no token."""
    request = flask.request
    hosts = [f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")]
    host = request.headers.get("Host")
    shown = request.args.get("token", "") if request.path == "/" else request.path.split("/")[1]
    if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        why = "evenhand answers only its own page, on this computer."
    elif not secrets.compare_digest(shown.encode(errors="replace"), token.encode()):
        why = "Open the whole address that evenhand printed when it started. It has a token."
    else:
        return None
    return flask.Response(why, 403, mimetype="text/plain")


def _error(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        return {"error": {"message": [error.description]}}, error.code or 500
    is_bad_request = isinstance(error, ValueError | LookupError | TypeError)
    return {"error": {"message": [str(explained(error))]}}, 400 if is_bad_request else 500
