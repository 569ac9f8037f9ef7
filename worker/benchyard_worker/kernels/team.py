"""A fixed team of threads, each pinned to a CPU.

The calling thread is rank 0, the leader. The other threads are its followers.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

from numpy.typing import DTypeLike

from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels import memory

T = TypeVar("T")
R = TypeVar("R")

# In `Team.map`, each thread holds a few megabytes of buffers and needs the GIL, so more would not
# help.
_MAX_MAP_THREADS = 8
_HUGE_PAGE_BYTES = 2**21  # A large array is placed in pages of this size.


def _pin(cpu: int | None, thread_id: int = 0) -> None:
    if cpu is not None:
        os.sched_setaffinity(thread_id, {cpu})  # type: ignore[attr-defined,unused-ignore]


class Caches(NamedTuple):
    """The caches of a team's CPUs."""

    total_bytes: int  # All their L2 and L3 caches together.
    l2_bytes: int  # One thread's share of its L2.


class Team:
    alignment_bytes = CACHE_LINE_BYTES  # The alignment of arrays that share one allocation.

    def __init__(
        self, cpus: Sequence[int | None], caches: Caches, numa_nodes: Sequence[int] = ()
    ) -> None:
        """Pin the threads to these CPU numbers. They are None where the system cannot pin."""
        self.size = len(cpus)
        self.caches = caches
        # The threads that numpy's BLAS really runs, once `lend_to_blas` has been called.
        self.blas_threads: int | None = None
        self._cpus = cpus
        # One rank on each NUMA node.
        self._numa_ranks = sorted({node: rank for rank, node in enumerate(numa_nodes)}.values())
        self._followers = [
            ThreadPoolExecutor(1, initializer=_pin, initargs=(cpu,)) for cpu in cpus[1:]
        ]
        _pin(cpus[0])

    @property
    def is_gpu(self) -> bool:
        """Only a GPU's team has a stream."""
        return hasattr(self, "stream")

    def empty(self, length: int, dtype: DTypeLike, page_offset: int = 0) -> memory.Array:
        """An uninitialised array in the memory of the team's device."""
        return memory.aligned_empty(length, dtype, page_offset)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> memory.Array:
        """For data that all threads share. Its pages take turns among their NUMA nodes."""
        ranks = self._numa_ranks
        if len(ranks) < 2:
            return memory.aligned_zeros(shape, dtype)
        array = memory.staggered_empty(shape, dtype)
        flat = array.reshape(-1)
        pages = blocks(slice(0, len(flat)), _HUGE_PAGE_BYTES // array.itemsize)
        for turn, rank in enumerate(ranks):
            for page in pages[turn :: len(ranks)]:
                self.run_on(rank, partial(flat[page].fill, 0))
        return array

    def own_zeros(self, rank: int, length: int, dtype: DTypeLike) -> memory.Array:
        """For data of one thread. It lies on that thread's NUMA node."""
        allocate = partial(memory.aligned_zeros, (length,), dtype)
        return self.run_on(rank, allocate) if len(self._numa_ranks) > 1 else allocate()

    def run_on(self, rank: int, task: Callable[[], R]) -> R:
        return self._followers[rank - 1].submit(task).result() if rank else task()

    def lend_to_blas(self) -> None:
        """Give numpy's BLAS as many threads as the team has, pinned to the same CPUs."""
        from threadpoolctl import ThreadpoolController  # The GPU tests run without this package.

        blas = ThreadpoolController().select(user_api="blas")
        self.pin_new_threads(lambda: blas.limit(limits=self.size))
        self.blas_threads = min((pool["num_threads"] for pool in blas.info()), default=None)

    def pin_new_threads(self, start: Callable[[], object], running: int = 1) -> None:
        """Call `start`, and pin the threads that it adds to a pool that has `running` already."""
        import psutil  # The GPU tests run without this package.

        before = {thread.id for thread in psutil.Process().threads()}
        start()
        started = sorted({thread.id for thread in psutil.Process().threads()} - before)
        for thread_id, cpu in zip(started, self._cpus[running:], strict=False):
            _pin(cpu, thread_id)

    def start_followers(self, task: Callable[[int], R]) -> list[Future[R]]:
        return [thread.submit(task, rank) for rank, thread in enumerate(self._followers, 1)]

    def each(self, task: Callable[[int], R]) -> list[R]:
        """Run `task(rank)` on all threads at once, and return the results by rank."""
        followers = self.start_followers(task)
        return [task(0), *(follower.result() for follower in followers)]

    def map(self, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Spread untimed work over a few threads. The results come in no particular order."""
        threads = min(self.size, _MAX_MAP_THREADS)

        def run_share(rank: int) -> list[R]:
            return [task(item) for item in items[rank::threads]] if rank < threads else []

        return [result for results in self.each(run_share) for result in results]


def split(length: int, parts: int, grain: int = 1) -> list[slice]:
    """Cut a range into even parts, some perhaps empty. Each starts at a multiple of `grain`."""
    grains = -(-length // grain)
    edges = [min(length, -(-grains * part // parts) * grain) for part in range(parts + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def blocks(whole: slice, size: int) -> list[slice]:
    """Cut a range into blocks of `size`. The last may be shorter."""
    return [slice(at, min(at + size, whole.stop)) for at in range(whole.start, whole.stop, size)]
