"""A fixed team of pinned threads. The calling thread is rank 0."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple, TypeVar

from numpy.typing import DTypeLike

from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels import memory

T = TypeVar("T")
R = TypeVar("R")

# Helpers hold a few megabytes of buffers each and share the GIL, so more would not pay.
_MAX_HELPERS = 8


def _pin(cpu: int | None, thread_id: int = 0) -> None:
    if cpu is not None:
        os.sched_setaffinity(thread_id, {cpu})  # type: ignore[attr-defined,unused-ignore]


class Caches(NamedTuple):
    """In bytes, for the CPUs of a team."""

    total_bytes: int  # All that they can hold together.
    l2_bytes: int  # One core's L2.


class Team:
    line_bytes = CACHE_LINE_BYTES  # What parts of one allocation are aligned to.

    def __init__(self, cpus: Sequence[int | None], caches: Caches) -> None:
        """`cpus` has None where the system cannot pin."""
        self.size = len(cpus)
        self.caches = caches
        self.blas_threads: int | None = None  # Once lent to numpy's BLAS: how many it really runs.
        self._cpus = cpus
        self._followers = [
            ThreadPoolExecutor(1, initializer=_pin, initargs=(cpu,)) for cpu in cpus[1:]
        ]
        _pin(cpus[0])

    def empty(self, length: int, dtype: DTypeLike, page_offset: int = 0) -> memory.Array:
        """In the memory that the team works on."""
        return memory.aligned_empty(length, dtype, page_offset)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> memory.Array:
        return memory.aligned_zeros(shape, dtype)

    def lend_to_blas(self) -> None:
        """Give numpy's BLAS one thread for each member, pinned to that member's CPU."""
        import psutil  # Late, so that the GPU tests run where only CuPy is installed.
        from threadpoolctl import ThreadpoolController

        before = {thread.id for thread in psutil.Process().threads()}
        blas = ThreadpoolController().select(user_api="blas")
        blas.limit(limits=self.size)
        self.blas_threads = min((pool["num_threads"] for pool in blas.info()), default=None)
        started = sorted({thread.id for thread in psutil.Process().threads()} - before)
        for thread_id, cpu in zip(started, self._cpus[1:], strict=False):
            _pin(cpu, thread_id)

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


def split(length: int, parts: int, grain: int = 1) -> list[slice]:
    """Even parts of a range, some perhaps empty. Each starts at a multiple of `grain`."""
    grains = -(-length // grain)
    edges = [min(length, -(-grains * part // parts) * grain) for part in range(parts + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def blocks(whole: slice, size: int) -> list[slice]:
    return [slice(at, min(at + size, whole.stop)) for at in range(whole.start, whole.stop, size)]
