"""Lets a few requests of each kind run at a time. The rest wait in order, for a limited time.

A lane is a semaphore with a timeout. Each kind of request has its own, so that readers cannot make
a lease expire, and writers that wait for a lock cannot hold up readers. Lanes are narrow, because
more requests at once would only wait for the GIL, each holding its memory.
"""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

import anyio
from anyio.lowlevel import RunVar

from benchyard.core.errors import Busy

LaneName = Literal[
    "readiness", "tokens", "renewals", "nodes", "posts", "reads", "writes", "beside nodes",
    "downloads", "download pieces", "imports", "small imports", "large", "large for users",
    "sign-ins", "batches",
]  # fmt: skip

WAIT_SECONDS = 25.0  # The CLI gives up after 30 s, or after 600 s for imports and exports.
_LONGER_WAITS = dict.fromkeys(("imports", "small imports", "downloads"), 480)
_LONGER_WAITS |= {"large for users": 120, "large": 60}
# Together, those that use the database fit AnyIO's 40 threads and the pool's 48 connections.
_SIZES: dict[LaneName, int] = {
    "readiness": 1,
    "tokens": 2,
    "renewals": 4,
    "nodes": 4,
    "posts": 12,  # Small posts share a transaction, so several must wait for it together.
    "batches": 2,  # One large post is parsed while the database stores the other.
    "reads": 4,
    "writes": 3,
    "downloads": 6,  # Open exports. They use the database only to make their next piece.
    "download pieces": 1,
    "imports": 1,
    "small imports": 1,
    "large": 1,
    "sign-ins": 2,  # They wait for the identity provider, which must not hold up readers.
    # Users' requests also need a slot in one of these two, which gives nodes priority.
    "beside nodes": 1,
    "large for users": 1,
}
# A long wait in one of these lanes makes /readyz fail. In the others, waiting is normal.
_SHORT_WAIT_LANES: set[LaneName] = {"tokens", "renewals", "nodes", "posts", "reads", "writes"}
_STALLED_AFTER_SECONDS = 10.0


class Lane:
    def __init__(self, name: LaneName) -> None:
        self._name = name
        self._slots = anyio.Semaphore(_SIZES[name], fast_acquire=True)
        self._waiting_since: dict[object, float] = {}  # The oldest first.

    @property
    def has_queue(self) -> bool:
        return bool(self._waiting_since)

    @property
    def longest_wait_seconds(self) -> float:
        moment = time.monotonic()
        return moment - next(iter(self._waiting_since.values()), moment)

    def try_acquire(self) -> bool:
        try:
            self._slots.acquire_nowait()
        except anyio.WouldBlock:
            return False
        return True

    async def acquire(self) -> None:
        if self.try_acquire():
            return
        seconds = _LONGER_WAITS.get(self._name, WAIT_SECONDS)
        self._waiting_since[waiter := object()] = time.monotonic()
        try:
            with anyio.fail_after(seconds):
                await self._slots.acquire()
        except TimeoutError:
            raise Busy(
                f"The server is busy: this request waited {seconds:g} s behind others. "
                "Try again shortly."
            ) from None
        finally:
            del self._waiting_since[waiter]

    def release(self) -> None:
        self._slots.release()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        await self.acquire()
        try:
            yield
        finally:
            self.release()


_LANES: RunVar[dict[LaneName, Lane]] = RunVar("lanes")


def lane(name: LaneName) -> Lane:
    """Call it on the event loop, to which the lanes belong."""
    if (lanes := _LANES.get(None)) is None:
        _LANES.set(lanes := {name: Lane(name) for name in _SIZES})
    return lanes[name]


def stalled_lanes() -> list[LaneName]:
    waits = {name: lane(name).longest_wait_seconds for name in _SHORT_WAIT_LANES}
    return sorted(name for name, seconds in waits.items() if seconds > _STALLED_AFTER_SECONDS)
