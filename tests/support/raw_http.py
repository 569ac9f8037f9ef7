"""A client that sends and reads exactly as much as a test tells it to."""

import http.client
import socket
from urllib.parse import urlsplit

from tests.support.api import ADMIN_TOKEN, bearer


class RawClient:
    def __init__(self, url):
        self.socket = socket.socket()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        self.socket.settimeout(90)
        self.socket.connect(("127.0.0.1", urlsplit(url).port))

    def start(self, method, path, length=0, token=ADMIN_TOKEN, sent=b""):
        """Sends the headers, and of the body only `sent`."""
        headers = {"Host": "test", "Content-Type": "application/json", "Content-Length": length}
        headers |= bearer(token) if token else {}
        lines = [f"{method} {path} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items()), "", ""]
        self.socket.sendall("\r\n".join(lines).encode() + sent)
        return self

    def reply(self):
        """The reply, with its status and headers read and its body still unread."""
        reply = http.client.HTTPResponse(self.socket)
        reply.begin()
        return reply

    def is_closed_by_server(self):
        """Read and discard until the server closes the connection."""
        try:
            while self.socket.recv(65536):
                pass
        except ConnectionResetError:
            pass
        return True
