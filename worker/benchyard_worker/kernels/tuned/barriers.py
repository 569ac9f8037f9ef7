"""Spin barriers, which start and end a compiled kernel on all threads within a microsecond.

Waking a Python thread needs the GIL and takes tens of microseconds, which on a large node would be
a good part of a sample. So the followers (ranks 1 and up) enter the kernel before the timer starts,
and spin until the leader (rank 0) arrives. They stay in the kernel until the timer has stopped.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function

from benchyard_worker.kernels.memory import Array, aligned_empty
from benchyard_worker.kernels.team import Team
from benchyard_worker.kernels.tuned.compiler import inlined, intrinsic
from benchyard_worker.kernels.tuned.vectors import element_pointer, pause

# The counters in the `sync` array. They are 128 bytes apart, because CPUs fetch cache lines in
# pairs.
_FOLLOWERS, _READY, _STARTED, _DONE, _RELEASED, _SYNC_LENGTH = range(0, 96, 16)
# This many spins take some 100 µs on x86, which is far longer than the waits inside a short sample.
_SPINS_PER_YIELD = 4096
# A barrier has two counters. Every arrival disturbs all threads that spin on the first, which
# would cost the square of a team's size. So more than a few threads spin on the second instead.
_PASSED, BARRIER_LENGTH = 16, 32
_FEW_THREADS = 2


@intrinsic
def _read(typing: Any, sync: Any, slot: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = element_pointer(context, builder, signature, args)
        return builder.load_atomic(pointer, "acquire", align=8)

    return types.int64(sync, types.intp), generate


@intrinsic
def _increment(typing: Any, sync: Any, slot: Any) -> Any:
    """Add one atomically, and return the previous value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        one = context.get_constant(types.int64, 1)
        return builder.atomic_rmw(
            "add", element_pointer(context, builder, signature, args), one, "acq_rel"
        )

    return types.int64(sync, types.intp), generate


@intrinsic
def _yield_cpu(typing: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(get_or_insert_function(builder.module, kind, "sched_yield"), [])

    return types.void(), generate


@inlined
def _wait_until(counters: Any, slot: int, count: int) -> None:
    """Spin until a counter reaches `count`.

    On a busy machine, the thread that is awaited may itself be waiting for a CPU. So a long wait
    offers its CPU to others now and then, where it would otherwise spin for a whole time slice.
    """
    spins = 0
    while _read(counters, slot) < count:
        pause()
        spins += 1
        if spins % _SPINS_PER_YIELD == 0:
            _yield_cpu()


@inlined
def wait_for_start(sync: Array, rank: int) -> None:
    """Call this first in a kernel that `staged_on_team` runs."""
    _increment(sync, _READY if rank else _STARTED)
    _wait_until(sync, _STARTED, 1)


@inlined
def wait_for_finish(sync: Array, rank: int) -> None:
    """Call this last in such a kernel. The leader returns when every thread has finished."""
    if rank == 0:
        _wait_until(sync, _DONE, sync[_FOLLOWERS])
    else:
        _increment(sync, _DONE)
        _wait_until(sync, _RELEASED, 1)


@inlined
def barrier(counter: Any, threads: int) -> None:
    """Wait until `threads` threads have arrived. The counter starts at zero and is never reset."""
    passed, arrived = divmod(_increment(counter, 0), threads)
    if threads <= _FEW_THREADS:
        _wait_until(counter, 0, (passed + 1) * threads)
    elif arrived == threads - 1:
        _increment(counter, _PASSED)
    else:
        _wait_until(counter, _PASSED, passed + 1)


@contextmanager
def staged_on_team(
    team: Team, kernel: Callable[..., None], arguments: Sequence[tuple[Any, ...]]
) -> Iterator[Callable[[], None]]:
    """Yield a function that runs `kernel(sync, rank, *arguments[rank])` on every thread."""
    sync = aligned_empty(_SYNC_LENGTH, np.int64)
    sync[:] = 0
    sync[_FOLLOWERS] = team.size - 1
    followers = team.start_followers(lambda rank: kernel(sync, rank, *arguments[rank]))
    try:
        while sync[_READY] < len(followers):
            for follower in followers:
                if follower.done():
                    # It can only have ended with an exception, which this raises.
                    follower.result()
            time.sleep(0)
        yield partial(kernel, sync, 0, *arguments[0])
    finally:
        sync[_STARTED] = sync[_RELEASED] = 1
        for follower in followers:
            follower.result()
