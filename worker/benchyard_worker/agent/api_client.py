"""Calls to the REST API, for the agent and for the CLI."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import httpx2

from benchyard.core.errors import UserError

_LONG_TIMEOUT = 600  # In seconds. It is enough for the largest import.
_REPORT_TIMEOUT = 90  # Longer than the 60 s for which the server may queue a report.


class Unavailable(UserError):
    """The server did not answer, or cannot serve just now. Trying again may help."""


class ServerFault(Unavailable):
    """The server answered with HTTP 500: it is up, but failed on this request."""


class Refused(UserError):
    """The server rejected the request with a 4xx status."""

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
            raise UserError(
                f"No token for {url} is known. Set BENCHYARD_TOKEN to a token from "
                "`benchyard token create`."
            )
        self.url = url
        try:
            self._http = httpx2.Client(
                base_url=f"{url}/api/v1",
                headers={"Authorization": f"Bearer {token}", **(headers or {})},
                timeout=timeout,
                # Bypass proxies for localhost: they cannot reach it, and must not see its token.
                mounts={"all://127.0.0.1": None, "all://localhost": None},
            )
        except httpx2.InvalidURL as error:
            raise UserError(f"BENCHYARD_URL is not a valid address: {error}") from None

    def call(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        """The reply's JSON, or None for a reply without content."""
        with self._translating_errors():
            return self._read(self._http.request(method, path, json=body, params=query))

    def send(self, path: str, body: object) -> None:
        """POST a large body, which the server may keep waiting in a queue."""
        with self._translating_errors():
            self._read(self._http.post(path, json=body, timeout=_REPORT_TIMEOUT))

    def upload(
        self, path: str, files: Iterable[tuple[str, bytes]], form: dict[str, str], **query: Any
    ) -> Any:
        with self._translating_errors():
            parts = [("files", file) for file in files]
            return self._read(
                self._http.post(path, data=form, files=parts, params=query, timeout=_LONG_TIMEOUT)
            )

    def delete(self, path: str) -> None:
        """DELETE, with a long timeout."""
        with self._translating_errors():
            self._read(self._http.delete(path, timeout=_LONG_TIMEOUT))

    def download(self, path: str, **query: Any) -> Iterator[bytes]:
        """Stream a reply of any size in chunks."""
        request = self._http.stream("GET", path, params=query, timeout=_LONG_TIMEOUT)
        with self._translating_errors(), request as reply:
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
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPError as error:
            advice = "Check that it is running, and that BENCHYARD_URL is right if you set it."
            raise Unavailable(
                f"Cannot reach the server at {self.url} ({error}). {advice}"
            ) from None
        except UnicodeEncodeError as error:
            raise UserError(f"An argument is not valid UTF-8: {error.reason}.") from None

    def _read(self, reply: httpx2.Response) -> Any:
        content_type = reply.headers.get("content-type", "")
        if reply.status_code == HTTPStatus.NO_CONTENT:
            return None
        if reply.is_success and content_type == "application/json":
            return reply.json()
        # It may be from a proxy, while the server restarts.
        if content_type != "application/problem+json":
            if (status := reply.status_code) == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                raise Refused(status, f"The request is too large for {self.url}.")
            raise Unavailable(
                f"{self.url} does not answer as Benchyard does (HTTP {status}). "
                "Check that BENCHYARD_URL is the server's address."
            )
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
