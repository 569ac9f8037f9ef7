"""Receives a request's whole body before the request takes a thread or a connection."""

import asyncio
import time
from collections.abc import AsyncIterator

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from benchyard.core.errors import Busy, TooLarge, TooSlow
from benchyard.core.unit_formatting import format_bytes
from benchyard.web.admission.json_size import JsonSize
from benchyard.web.admission.policies import Policy
from benchyard.web.admission.spool import Spool

SILENCE_SECONDS = 20.0
_MIN_BYTES_PER_SECOND = 10_000
_SMALL_JSON_BYTES = 4000  # No JSON this short takes much memory.


def declared_length(request: Request) -> int | None:
    """None for a chunked body."""
    if "transfer-encoding" in request.headers:
        return None
    length = request.headers.get("content-length", "")
    return int(length) if length.isdecimal() else 0


async def spool_body(request: Request, policy: Policy, spool: Spool) -> int:
    """Returns about how much memory parsing it will take."""
    length = declared_length(request)
    _check_length(length or 0, policy)
    needs_estimate = policy.parses_json and (length is None or length > _SMALL_JSON_BYTES)
    json_size = JsonSize()
    async for piece in body_pieces(request.receive):
        _check_length(spool.size + len(piece), policy)
        if needs_estimate:
            json_size.feed(piece)
        try:
            spool.write(piece)
        except OSError as error:
            raise Busy(
                f"The server cannot write this upload to its disk ({error.strerror}). "
                "Nothing was stored."
            ) from None
    return json_size.memory_bytes


def _check_length(length: int, policy: Policy) -> None:
    if length > policy.max_body_bytes:
        limit = format_bytes(policy.max_body_bytes)
        raise TooLarge(f"The request is too large; this address takes at most {limit}.")


async def body_pieces(receive: Receive) -> AsyncIterator[bytes]:
    """Yields the body, and raises TooSlow if it pauses too long or arrives too slowly."""
    seconds_left, has_more = SILENCE_SECONDS, True
    while has_more:
        start = time.monotonic()
        try:
            async with asyncio.timeout(seconds_left):
                message = await receive()
        except TimeoutError:
            slowest = format_bytes(_MIN_BYTES_PER_SECOND)
            raise TooSlow(
                f"The request stopped for {SILENCE_SECONDS:g} s, or came slower than {slowest} a "
                "second. Nothing was stored."
            ) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        piece, has_more = message.get("body", b""), message.get("more_body", False)
        yield piece
        seconds_left += len(piece) / _MIN_BYTES_PER_SECOND - (time.monotonic() - start)
        seconds_left = min(seconds_left, SILENCE_SECONDS)


def replay(spool: Spool, network: Receive) -> Receive:
    """Gives a route the buffered body, and after that the client's disconnect event."""
    pieces, bytes_left, is_sent = spool.pieces(), spool.size, False

    async def receive() -> Message:
        nonlocal bytes_left, is_sent
        if is_sent:
            return await network()
        if bytes_left < spool.size:
            await asyncio.sleep(0)  # Otherwise a large form would block the event loop.
        piece = next(pieces, b"")
        bytes_left -= len(piece)
        is_sent = not bytes_left
        return {"type": "http.request", "body": piece, "more_body": not is_sent}

    return receive
