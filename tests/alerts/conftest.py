import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.alerts.yard import Yard


@pytest.fixture
def yard(api, sessions, caplog):
    yield Yard(api, sessions)
    # The analysis logs an exception and carries on, so only the log shows one.
    assert not [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]


@pytest.fixture
def receiver():
    """A local webhook receiver. It records each request, and answers with `statuses`, then 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"])).decode()
            server.received.append((self.headers, body))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.send_header("location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.statuses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/private-path"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
