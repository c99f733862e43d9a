"""Each guard, tried on a server that the test starts."""

import http.client
import json
import os
import signal
import socket
import sys
import threading
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import psutil
import pytest
from browser import running_app
from processes import has_ended, wait_until

from evenhand.app import uploads
from evenhand.app.server import listening


class Client:
    def __init__(self, address):
        parts = urlsplit(address)
        self.port, self.token = parts.port, parse_qs(parts.query)["token"][0]

    def send(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            names = {key.replace("_", "-"): value for key, value in headers.items()}
            connection.request(method, path.replace("TOKEN", self.token), body, names)
            response = connection.getresponse()
            response.content = response.read()
            return response
        finally:
            connection.close()

    def upload(self, name, content, **headers):
        response = self.send("POST", f"/TOKEN/files?name={quote(name)}", content, **headers)
        return json.loads(response.content)


@pytest.fixture(scope="module")
def server():
    with listening(None, 0, {}) as server:
        threading.Thread(target=server.http.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.http.shutdown()


@pytest.fixture
def client(server):
    return Client(server.address)


def test_it_listens_on_loopback_only(server):
    assert server.http.socket.getsockname()[0] == "127.0.0.1"


def test_each_start_has_a_token_of_its_own(server):
    with listening(None, 0, {}) as other:
        assert Client(other.address).token != Client(server.address).token


def test_every_address_needs_the_token(server, client):
    assert client.send("GET", "/?token=TOKEN").status == 200
    paths = [
        rule.rule.replace(client.token, "wrong") for rule in server.http.app.url_map.iter_rules()
    ]
    assert len(paths) > 5
    for path in [*map(quote, paths), "/?token=", "/?token=%C3%A9", "/static/main.js", "//", "/x"]:
        for method in ("GET", "POST", "OPTIONS"):
            response = client.send(method, path)
            assert response.status == 403
            assert client.token.encode() not in response.content


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "game.example:PORT"},
        {"Host": "127.0.0.1.game.example:PORT"},
        {"Origin": "http://game.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(client, headers):
    sent = {key: text.replace("PORT", str(client.port)) for key, text in headers.items()}
    assert client.send("GET", "/?token=TOKEN", **sent).status == 403
    assert client.send("POST", "/TOKEN/files?name=a.csv", b"1", **sent).status == 403


def test_the_page_may_load_nothing_from_elsewhere(client):
    response = client.send("GET", "/?token=TOKEN")
    assert response.getheader("Content-Security-Policy").startswith("default-src 'none'")
    assert response.getheader("Referrer-Policy") == "no-referrer"
    assert response.getheader("Set-Cookie") is None


@pytest.mark.parametrize(
    "path", ["static/..%2Fserver.py", "static/../server.py", "files/..", "files/*"]
)
def test_no_other_file_is_served(client, path):
    assert client.send("GET", f"/TOKEN/{path}").status in (400, 404)


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("../../a.csv", "_._.._a.csv"),
        ("C:\\a.csv", "C__a.csv"),
        ("nul.csv", "_nul.csv"),
        ("--out.csv", "_-out.csv"),
        ("", "data"),
        ("リュウ 1.csv", "リュウ 1.csv"),
    ],
)
def test_an_uploads_name_is_no_path(client, name, kept):
    assert client.upload(name, b"1")["file"]["name"] == kept


def test_an_upload_is_never_shown_as_a_page(client):
    file = client.upload("a.html", b"<script></script>")["file"]
    response = client.send("GET", f"/TOKEN/files/{file['id']}")
    assert response.getheader("Content-Type") == "application/octet-stream"
    assert response.getheader("Content-Disposition").startswith("attachment")


def test_an_upload_beyond_the_limit_is_refused_before_it_is_sent(client):
    reply = client.upload("huge.csv", None, Content_Length=str(uploads.MOST_BYTES + 1))
    assert "limit of 1 GB" in reply["error"]["message"][0]


def test_the_limits_hold_without_a_stated_length(client, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_BYTES", 10)
    assert "for a file" in client.upload("a.csv", iter([b"x" * 11]))["error"]["message"][0]
    monkeypatch.setattr(uploads, "MOST_BYTES_IN_ALL", 0)
    assert "in all" in client.upload("a.csv", b"x")["error"]["message"][0]


def test_a_port_that_is_taken(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = command("app", "--no-browser", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "--port 0 for a free one" in done.stderr


def test_a_file_that_is_missing(command):
    done = command("app", "--no-browser", "nothing.csv")
    assert (done.returncode, done.stdout) == (2, "")
    assert "nothing.csv can't be opened" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals to send")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM"])
def test_the_end_removes_the_uploads_and_the_workers(tmp_path, ending):
    with running_app(env={**os.environ, "TMPDIR": str(tmp_path)}) as (address, process):
        client = Client(address)
        client.upload("secret.csv", b"1")
        client.send("POST", "/TOKEN/tabs/one")
        assert list(tmp_path.rglob("secret.csv"))
        assert {Path(one).stat().st_mode & 0o077 for one in tmp_path.iterdir()} == {0}
        wait_until(lambda: psutil.Process(process.pid).children())
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, ending))
        assert process.wait() == 0
    assert list(tmp_path.iterdir()) == []
    wait_until(lambda: all(has_ended(worker.pid) for worker in workers))
