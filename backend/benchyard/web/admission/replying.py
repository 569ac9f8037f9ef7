"""Sends replies so that a client that reads slowly, or not at all, holds up nobody else."""

from collections.abc import Callable
from contextlib import suppress

import anyio
from anyio.lowlevel import checkpoint
from starlette.types import Message, Send

from benchyard.core.errors import Busy, TooSlow
from benchyard.web.admission.lanes import WAIT_SECONDS, lane
from benchyard.web.admission.spool import PIECE_BYTES, Spool

# TCP shows a reader's progress in steps of 100 kB or more, so a slow one seems to pause for long.
_YIELD_AFTER_SECONDS = 10


def _body(piece: bytes, more_body: bool) -> Message:
    return {"type": "http.response.body", "body": piece, "more_body": more_body}


async def _send_piece(send: Send, piece: bytes, more_body: bool) -> None:
    await send(_body(piece, more_body))
    if more_body:  # Lets the server notice a lost connection, or each piece would log a warning.
        await checkpoint()


def in_pieces(send: Send) -> Send:
    """The connection would otherwise keep a copy of all that its client has not read yet."""

    async def send_in_pieces(message: Message) -> None:
        body = message.get("body", b"")
        if len(body) <= PIECE_BYTES:
            await send(message)
            return
        for start in range(0, len(body), PIECE_BYTES):
            is_last = start + PIECE_BYTES >= len(body) and not message.get("more_body")
            await _send_piece(send, body[start : start + PIECE_BYTES], not is_last)

    return send_in_pieces


class HeldReply:
    """Buffers a route's reply, and sends it after the route has left its lane."""

    def __init__(self, send: Send, new_spool: Callable[[], Spool]) -> None:
        self._send, self._new_spool = send, new_spool
        self._start: Message | None = None
        self._spool: Spool | None = None
        self._has_started = False

    @property
    def status(self) -> int | None:
        return self._start["status"] if self._start else None

    async def take(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._start = message
            return
        self._spool = self._spool or self._new_spool()
        if not self._has_started:
            # If the reply cannot be buffered, as on a full disk, it is sent directly.
            with suppress(OSError, Busy):
                self._spool.write(message.get("body", b""))
                return
        try:
            with anyio.fail_after(WAIT_SECONDS):
                await self._send_held(more_body=True)
                await in_pieces(self._send)(_body(message.get("body", b""), True))
        except TimeoutError:
            raise TooSlow("its client read too slowly, and there was no room to keep it") from None

    async def deliver(self) -> None:
        await self._send_held(more_body=False)

    async def _send_held(self, more_body: bool) -> None:
        assert self._start, "the route has answered"
        last = b""
        if not self._has_started:
            self._has_started = True
            await self._send(self._start)
            for piece in self._spool.pieces() if self._spool else ():
                if last:
                    await _send_piece(self._send, last, True)
                last = piece
        await self._send(_body(last, more_body))


class Download:
    """Lets an export work only to make its next piece, and only when its client has read the last.

    An export whose client has stopped reading is ended if another export is waiting for its slot.
    """

    def __init__(self, send: Send) -> None:
        self._send = send
        self._is_working = False

    async def start_work(self) -> None:
        await lane("download pieces").acquire()
        self._is_working = True

    def stop_work(self) -> None:
        if self._is_working:
            self._is_working = False
            lane("download pieces").release()

    async def take(self, message: Message) -> None:
        self.stop_work()
        await in_pieces(self._send_or_give_up)(message)
        if message.get("more_body") or message["type"] == "http.response.start":
            await self.start_work()

    async def _send_or_give_up(self, message: Message) -> None:
        give_up_at = anyio.current_time() + _YIELD_AFTER_SECONDS
        while True:
            # The server waits for the client before it writes, so a send can be tried again.
            with anyio.move_on_after(_YIELD_AFTER_SECONDS / 10):
                return await self._send(message)
            if anyio.current_time() > give_up_at and lane("downloads").has_queue:
                raise TooSlow("its client had stopped reading, and other exports were waiting")
