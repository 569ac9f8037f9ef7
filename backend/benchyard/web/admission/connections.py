"""Bounds how long, and how many, connections may wait for their clients. Uvicorn does neither."""

import asyncio
import resource
import socket
import struct
import time
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from benchyard.web.admission.spool import PIECE_BYTES

HEADERS_SECONDS = 20.0
UNREAD_SECONDS = 60.0
MAX_CONNECTIONS = 2000
_OTHER_FILES = 250  # Those of the database, the broker and Python.


def allow_enough_files() -> int:
    """Returns how many connections the limit on open files allows. Each may have a spool file."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS + _OTHER_FILES
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(1, (allowed - _OTHER_FILES) // 2)


class BoundedConnection(H11Protocol):
    max_connections = MAX_CONNECTIONS
    _headers_timer: asyncio.TimerHandle | None = None
    _unread_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._active_at = time.monotonic()
        transport.max_size = PIECE_BYTES  # The size of one read, which stays in memory.
        with suppress(OSError, AttributeError):
            # Otherwise the kernel buffers megabytes, and a slow reader seems to have stopped.
            own_socket = transport.get_extra_info("socket")
            own_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 2 * PIECE_BYTES)
        self._expect_headers()
        if len(self.connections) > self.max_connections:
            self._close_the_idlest()

    def _close_the_idlest(self) -> None:
        """If the server is working for all other connections, it closes the new one."""
        ours = (each for each in self.connections if isinstance(each, BoundedConnection))
        idlest = min(filter(BoundedConnection._waits_for_client, ours), key=lambda c: c._active_at)
        self.connections.discard(idlest)
        idlest.transport.abort()

    def _waits_for_client(self) -> bool:
        return self._is_between_requests() or self.cycle.more_body or self.flow.write_paused

    def _is_between_requests(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def data_received(self, data: bytes) -> None:
        self._active_at = time.monotonic()
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._active_at = time.monotonic()
        self._expect_headers()
        super().on_response_complete()

    def _expect_headers(self) -> None:
        if self._headers_timer:
            self._headers_timer.cancel()
        self._headers_timer = self.loop.call_later(HEADERS_SECONDS, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self._is_between_requests():
            self.transport.close()
            self.loop.call_later(UNREAD_SECONDS, self.transport.abort)  # Closing waits to send.

    def pause_writing(self) -> None:
        super().pause_writing()
        self._unread_timer = self.loop.call_later(UNREAD_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._active_at = time.monotonic()
        if self._unread_timer:
            self._unread_timer.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in (self._headers_timer, self._unread_timer):
            if timer:
                timer.cancel()
        if self.cycle and self.cycle.response_started and not self.cycle.response_complete:
            self._close_with_a_reset()
        super().connection_lost(exc)

    def _close_with_a_reset(self) -> None:
        """In HTTP/1.0, which proxies speak, a normal close would pass half a reply off as whole."""
        with suppress(OSError):
            own_socket = self.transport.get_extra_info("socket")
            own_socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
