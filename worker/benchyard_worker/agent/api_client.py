"""Calls to the REST API, for the agent and for the CLI."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import httpx2

from benchyard.core.errors import UserError

_LONG_WAIT = 600  # Seconds, for the largest import.
_QUEUE_WAIT = 90  # The server refuses a report that has waited 60 s.


class Unavailable(UserError):
    """The server did not answer, or cannot serve just now. Trying again may help."""


class ServerFault(Unavailable):
    """The server is up, but this request broke something in it."""


class Refused(UserError):
    """The server understood and said no."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class ApiClient:
    def __init__(
        self,
        url: str,
        token: str | None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> None:
        if token is None:
            raise UserError(f"No token for {url}: set BENCHYARD_TOKEN.")
        self.url = url
        try:
            self._http = httpx2.Client(
                base_url=f"{url}/api/v1",
                headers={"Authorization": f"Bearer {token}", **(headers or {})},
                timeout=timeout,
                # A proxy could not reach this machine, and must not see its token.
                mounts={"all://127.0.0.1": None, "all://localhost": None},
            )
        except httpx2.InvalidURL as error:
            raise UserError(f"BENCHYARD_URL is no valid address: {error}") from None

    def call(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        """The reply's JSON, or None for a reply without content."""
        with self._reaching():
            return self._read(self._http.request(method, path, json=body, params=query))

    def send(self, path: str, body: object) -> None:
        """Posts what may be large, and may have to wait for its turn."""
        with self._reaching():
            self._read(self._http.post(path, json=body, timeout=_QUEUE_WAIT))

    def upload(self, path: str, files: Iterable[tuple[str, bytes]], **query: Any) -> Any:
        with self._reaching():
            parts = [("files", file) for file in files]
            return self._read(self._http.post(path, files=parts, params=query, timeout=_LONG_WAIT))

    def delete(self, path: str) -> None:
        """For what may take long to remove."""
        with self._reaching():
            self._read(self._http.delete(path, timeout=_LONG_WAIT))

    def download(self, path: str, **query: Any) -> Iterator[bytes]:
        """A reply of any size, piece by piece."""
        request = self._http.stream("GET", path, params=query, timeout=_LONG_WAIT)
        with self._reaching(), request as reply:
            if not reply.is_success:
                reply.read()
                self._read(reply)
            try:
                yield from reply.iter_bytes()
            except httpx2.HTTPError as error:
                raise Unavailable(
                    f"The download was cut off, so it is incomplete ({error}). The server also "
                    "ends a download that is not being read, as in a pager: save it to a file."
                ) from None

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPError as error:
            raise Unavailable(f"Cannot reach the server at {self.url}: {error}") from None
        except UnicodeEncodeError as error:
            raise UserError(f"An argument is not valid UTF-8: {error.reason}.") from None

    def _read(self, reply: httpx2.Response) -> Any:
        kind = reply.headers.get("content-type", "")
        if reply.status_code == HTTPStatus.NO_CONTENT:
            return None
        if reply.is_success and kind == "application/json":
            return reply.json()
        if kind != "application/problem+json":  # Such as a proxy, while the server restarts.
            if (status := reply.status_code) == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                raise Refused(status, f"The request is too large for {self.url}.")
            raise Unavailable(f"{self.url} does not answer as Benchyard does (HTTP {status}).")
        if reply.status_code == HTTPStatus.INTERNAL_SERVER_ERROR:
            raise ServerFault(reply.json()["detail"])
        if reply.is_server_error or reply.status_code == HTTPStatus.REQUEST_TIMEOUT:
            raise Unavailable(reply.json()["detail"])
        raise Refused(reply.status_code, reply.json()["detail"])

    def items(self, path: str) -> Iterator[Any]:
        """Every item of a list, page after page."""
        query: dict[str, str] = {}
        while True:
            page = self.call("GET", path, **query)
            yield from page["items"]
            if page["next"] is None:
                return
            query = {"cursor": page["next"]}
