"""Makes the requests of every TestClient cheaper."""

from contextlib import contextmanager
from unittest import mock

import httpx2
from anyio.from_thread import start_blocking_portal
from starlette.testclient import TestClient, _TestClientTransport


@contextmanager
def quick_test_clients():
    """While this is open, all TestClients use one event loop, and enter it once for a request.

    By default each request starts an event loop of its own, and waits for its thread seven times.
    """
    with (
        start_blocking_portal() as portal,
        mock.patch.object(TestClient, "portal", portal),
        mock.patch.object(_TestClientTransport, "handle_request", _handle_request),
    ):
        yield


def _handle_request(own, request):
    transport = httpx2.ASGITransport(own.app, own.raise_server_exceptions, client=own.client)

    async def exchange():
        reply = await transport.handle_async_request(request)
        body = b"".join([piece async for piece in reply.stream])
        return httpx2.Response(
            reply.status_code, headers=reply.headers, stream=httpx2.ByteStream(body)
        )

    request.read()
    with own.portal_factory() as portal:
        return portal.call(exchange)
