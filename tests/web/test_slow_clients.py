"""Clients that stop halfway, against a real server."""

import re
import urllib.request
from contextlib import ExitStack, closing
from urllib.error import HTTPError

import httpx2
import pytest
from fastapi.routing import iter_route_contexts

from benchyard.web.admission import connections, replying, spool, uploading
from benchyard.web.static import PLOTLY_PATH
from benchyard_worker.agent.api_client import ApiClient, Unavailable
from tests.support.api import ADMIN_TOKEN, bearer
from tests.support.programs import wait_until
from tests.support.raw_http import RawClient

ON_SQLITE = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
LINE = b"test fib ... bench: 20 ns/iter (+/- 1)\n"


@pytest.fixture
def connect(served):
    with ExitStack() as opened:

        def connect():
            client = RawClient(served)
            opened.enter_context(closing(client.socket))
            return client

        yield connect


@pytest.fixture
def lost(monkeypatch):
    """Gains an item whenever the server loses a connection."""
    lost, real = [], connections.BoundedConnection.connection_lost
    monkeypatch.setattr(
        connections.BoundedConnection, "connection_lost", lambda *it: lost.append(real(*it))
    )
    return lost


def assert_serving(url):
    with httpx2.Client(base_url=url, headers=bearer(ADMIN_TOKEN), timeout=90) as client:
        assert client.get("/readyz").json() == {"status": "ok"}
        assert client.get("/api/v1/runs").status_code == 200
        assert client.get("/api/v1/exports").status_code == 200
        assert client.post("/api/v1/imports?hardware=Box", content=LINE).is_success
        assert client.post("/api/v1/tokens", json={"name": "a", "role": "viewer"}).is_success


@ON_SQLITE
def test_every_route_refuses_a_caller_or_a_length_without_waiting_for_the_body(
    app, api, node, connect
):
    viewer = api.post("/tokens", json={"name": "a", "role": "viewer"}).json()["token"]
    calls = [
        (method, re.sub(r"{\w+}", "1", route.path))
        for route in iter_route_contexts(app.routes)
        for method in (route.methods or set()) - {"GET", "HEAD"}
    ]
    assert len(calls) > 40
    for method, path in calls:

        def status(token, length=5000, method=method, path=path):
            client = connect().start(method, path, length, token)
            with closing(client.socket):
                return client.reply().status

        if path in ("/signin", "/signout", "/invitation"):
            assert status(None, 20_000) == 413
            continue
        assert status(None) == (401 if path.startswith("/api") else 303), path
        assert status("unknown") == 401, path
        assert re.search("/signin-links|/acceptance", path) or status(viewer) == 403, path
        allowed = node.token if "/worker" in path and "/join" not in path else ADMIN_TOKEN
        assert status(allowed, 100_000_000) == 413, path
    assert connect().start("POST", "/api/v1/runs/1/cancel", 20_000).reply().status == 413


@ON_SQLITE
def test_a_client_that_sends_everything_first_still_reads_the_refusal(served):
    for path, token, status, words in (
        ("imports", "unknown", 401, b"token is unknown"),
        ("jobs", ADMIN_TOKEN, 413, b"too large"),
        ("mistyped", ADMIN_TOKEN, 404, b"nothing at this address"),
    ):
        request = urllib.request.Request(
            f"{served}/api/v1/{path}", bytes(20_000_000), bearer(token)
        )
        with pytest.raises(HTTPError) as refusal:
            urllib.request.urlopen(request)
        with refusal.value as reply:
            assert (reply.status, words in reply.read()) == (status, True)


@ON_SQLITE
def test_a_revoked_token_is_refused_at_once_whatever_it_sends(api, connect):
    token = api.post("/tokens", json={"name": "a", "role": "submitter"}).json()

    def status(length, sent):
        return connect().start("POST", "/api/v1/jobs", length, token["token"], sent).reply().status

    assert status(1, b"{") == 422
    api.delete(f"/tokens/{token['id']}")
    assert (status(1, b"{"), status(500_000, b"")) == (401, 401)


@ON_SQLITE
def test_a_body_without_a_length_is_cut_off_at_the_limit(api):
    reply = api.post("/jobs", content=iter([b" " * 600_000] * 2))
    assert (reply.status_code, "at most 1" in reply.text) == (413, True)


def test_half_sent_requests_hold_up_nobody(served, connect, engine):
    for path in ("/api/v1/imports", "/imports", "/api/v1/results", "/submit", "/signin"):
        for _ in range(15):
            connect().start("POST", path, 10_000, sent=b"half")
    assert_serving(served)
    wait_until(lambda: engine.pool.checkedout() == 0, "every connection to be free")


@ON_SQLITE
def test_silent_clients_are_dropped(connect, monkeypatch):
    monkeypatch.setattr(uploading, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(connections, "HEADERS_SECONDS", 0.5)
    half_body = connect().start("POST", "/api/v1/imports", 10_000, sent=b"half")
    assert half_body.reply().status == 408
    silent, half_headers = connect(), connect()
    half_headers.socket.sendall(b"GET / HTTP/1.1\r\n")
    refused = connect().start("POST", "/api/v1/imports", 10_000, token=None)
    assert refused.reply().status == 401
    refused.socket.sendall(b"more")
    for client in (half_body, silent, half_headers, refused):
        assert client.is_closed_by_server()


@ON_SQLITE
def test_a_reply_that_is_not_read_is_given_up(connect, lost, monkeypatch):
    monkeypatch.setattr(connections, "UNREAD_SECONDS", 0.1)
    reply = connect().start("GET", PLOTLY_PATH).reply()
    wait_until(lambda: lost, "the server to give up")
    with pytest.raises(ConnectionResetError):  # In HTTP/1.0, nothing else marks a reply as cut off.
        reply.read()


@ON_SQLITE
def test_the_cli_says_that_a_download_was_cut_off(served, api, node, lost, monkeypatch):
    monkeypatch.setattr(connections, "UNREAD_SECONDS", 0.5)
    node.run(api, {"by_process": [[0.123456789] * 10_000] * 20})
    client = ApiClient(served, ADMIN_TOKEN, {"Accept-Encoding": "identity"})
    pieces = client.download("/exports", format="jsonl")
    next(pieces)
    wait_until(lambda: lost, "the server to give up")
    with pytest.raises(Unavailable, match="cut off, so it is incomplete"):
        list(pieces)


@ON_SQLITE
def test_idle_connections_make_way_for_new_ones(served, connect, monkeypatch):
    monkeypatch.setattr(connections.BoundedConnection, "max_connections", 5)
    monkeypatch.setattr(connections, "HEADERS_SECONDS", 1000)
    first, *_ = (connect() for _ in range(20))
    assert_serving(served)
    assert first.is_closed_by_server()


def test_unread_downloads_hold_up_nobody(served, api, node, connect, monkeypatch, caplog):
    monkeypatch.setattr(replying, "_YIELD_AFTER_SECONDS", 0.1)
    job_id = node.run(api, {"by_process": [[0.123456789] * 10_000] * 2})["id"]
    paths = ["/api/v1/exports?format=jsonl"] * 9 + [f"/api/v1/jobs/{job_id}"] * 8
    *_, last = [connect().start("GET", path).reply() for path in paths]
    assert_serving(served)
    assert last.read().count(b"0.123456789") > 120_000
    assert "had stopped reading" in caplog.text
    assert "Traceback" not in caplog.text


@ON_SQLITE
def test_aborted_requests_leave_nothing_in_the_log(served, api, connect, lost, caplog):
    api.post("/imports?hardware=Box", content=LINE).raise_for_status()
    reads = ["/", "/api/v1/exports", "/api/v1/imports/1/files/0", PLOTLY_PATH]
    requests = [("GET", path, 0) for path in reads]
    requests += [("POST", path, 100) for path in ("/api/v1/jobs", "/imports", "/submit", "/none")]
    for request in requests:
        connect().start(*request).socket.close()
    halfway = connect().start("GET", PLOTLY_PATH)
    halfway.socket.recv(100)
    halfway.socket.close()
    wait_until(lambda: len(lost) > len(requests), "the server to notice")
    assert_serving(served)
    assert api.get("/imports/1/files/0").content == LINE  # It waits in the same lane.
    assert [record.message for record in caplog.records if record.levelname != "INFO"] == []


@ON_SQLITE
def test_one_token_cannot_fill_the_room_for_uploads(served, api, connect, monkeypatch):
    monkeypatch.setattr(spool, "_TOKEN_ON_DISK_BYTES", 1_500_000)
    token = api.post("/tokens", json={"name": "a", "role": "submitter"}).json()["token"]
    greedy = connect().start("POST", "/api/v1/imports", 3_000_000, token, b" " * 2_000_000)
    assert greedy.reply().status == 503
    assert api.post("/imports?hardware=Box", content=LINE + b"\n" * 1_200_000).status_code == 201
