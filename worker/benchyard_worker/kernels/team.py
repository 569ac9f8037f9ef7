"""A fixed team of pinned threads. The calling thread is rank 0."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Helpers hold a few megabytes of buffers each and share the GIL, so more would not pay.
_MAX_HELPERS = 8


def _pin(cpu: int | None) -> None:
    if cpu is not None:
        os.sched_setaffinity(0, {cpu})  # type: ignore[attr-defined,unused-ignore]


class Team:
    def __init__(self, cpus: Sequence[int | None], cache_bytes: int) -> None:
        """`cpus` has None where the system cannot pin; `cache_bytes` is what they hold together."""
        self.size = len(cpus)
        self.cache_bytes = cache_bytes
        self._followers = [
            ThreadPoolExecutor(1, initializer=_pin, initargs=(cpu,)) for cpu in cpus[1:]
        ]
        _pin(cpus[0])

    def start_followers(self, task: Callable[[int], R]) -> list[Future[R]]:
        return [thread.submit(task, rank) for rank, thread in enumerate(self._followers, 1)]

    def each(self, task: Callable[[int], R]) -> list[R]:
        """Run `task(rank)` on every member at once."""
        followers = self.start_followers(task)
        return [task(0), *(follower.result() for follower in followers)]

    def map(self, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Share untimed work among a few members. The results come in no particular order."""
        helpers = min(self.size, _MAX_HELPERS)

        def work_through(rank: int) -> list[R]:
            return [task(item) for item in items[rank::helpers]] if rank < helpers else []

        return [result for results in self.each(work_through) for result in results]

    def share(self, rank: int, length: int, grain: int) -> slice:
        """This member's part of a range. Every boundary but the end is a multiple of `grain`."""
        grains = -(-length // grain)
        start, stop = (min(length, -(-grains * r // self.size) * grain) for r in (rank, rank + 1))
        return slice(start, stop)
