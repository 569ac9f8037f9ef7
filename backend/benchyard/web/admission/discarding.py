"""Discards the rest of a refused request's body, so that the client gets to read the refusal.

Many clients, such as urllib and browsers, read no reply until they have sent everything. If the
connection were closed before that, they would see only a reset.
"""

import asyncio
from contextlib import suppress
from http import HTTPStatus

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchyard.core.errors import TooSlow
from benchyard.web.admission import uploading

_MAX_SECONDS = 600


class DiscardUnreadBody:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or uploading.declared_length(Request(scope)) == 0:
            await self._app(scope, receive, send)
            return
        is_still_sending = True

        async def receive_and_watch() -> Message:
            nonlocal is_still_sending
            message = await receive()
            is_still_sending = message.get("more_body", False)
            return message

        async def send_and_discard(message: Message) -> None:
            nonlocal is_still_sending
            if message.get("status") == HTTPStatus.REQUEST_TIMEOUT:
                is_still_sending = False
            is_last = message["type"] == "http.response.body" and not message.get("more_body")
            if is_last and is_still_sending:
                await send({**message, "more_body": True})  # The whole reply goes out at once.
                await _discard(receive)
                message = {"type": "http.response.body"}
            await send(message)

        await self._app(scope, receive_and_watch, send_and_discard)


async def _discard(receive: Receive) -> None:
    with suppress(ClientDisconnect, TooSlow, TimeoutError):
        async with asyncio.timeout(_MAX_SECONDS):
            async for _ in uploading.body_pieces(receive):
                pass
