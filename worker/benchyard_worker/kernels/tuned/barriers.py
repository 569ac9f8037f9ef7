"""Starts and ends a team's compiled kernel within a microsecond.

Waking a Python thread takes tens of microseconds and the GIL, which on a large node would be a
good part of a sample. So followers enter the kernel before the timer starts and spin at a gate
until the leader arrives, and they stay inside until the timer has stopped.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numba import types

from benchyard_worker.kernels.memory import Array, aligned_empty
from benchyard_worker.kernels.team import Team
from benchyard_worker.kernels.tuned.compiler import inlined, primitive
from benchyard_worker.kernels.tuned.vectors import element_pointer, pause

# Slots of the gate, 128 bytes apart because CPUs fetch cache lines in pairs.
_FOLLOWERS, _READY, _OPEN, _DONE, _RELEASED, _GATE_LENGTH = range(0, 96, 16)


@primitive
def _read(typing: Any, gate: Any, slot: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = element_pointer(context, builder, signature, args)
        return builder.load_atomic(pointer, "acquire", align=8)

    return types.int64(gate, types.intp), generate


@primitive
def _increment(typing: Any, gate: Any, slot: Any) -> Any:
    """Returns the value before."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        one = context.get_constant(types.int64, 1)
        return builder.atomic_rmw(
            "add", element_pointer(context, builder, signature, args), one, "acq_rel"
        )

    return types.int64(gate, types.intp), generate


@inlined
def enter(gate: Array, rank: int) -> None:
    """The first line of a team's kernel."""
    _increment(gate, _READY if rank else _OPEN)
    while _read(gate, _OPEN) == 0:
        pause()


@inlined
def leave(gate: Array, rank: int) -> None:
    """The last line of a team's kernel. The leader returns when every member has finished."""
    if rank == 0:
        while _read(gate, _DONE) < gate[_FOLLOWERS]:
            pause()
    else:
        _increment(gate, _DONE)
        while _read(gate, _RELEASED) == 0:
            pause()


@inlined
def meet(counter: Any, members: int) -> None:
    """A barrier. The counter starts at zero and only ever grows."""
    everyone = (_increment(counter, 0) // members + 1) * members
    while _read(counter, 0) < everyone:
        pause()


@contextmanager
def gated(
    team: Team, kernel: Callable[..., None], arguments: Sequence[tuple[Any, ...]]
) -> Iterator[Callable[[], None]]:
    """Yield a function that runs `kernel(gate, rank, *arguments[rank])` on every member."""
    gate = aligned_empty(_GATE_LENGTH, np.int64)
    gate[:] = 0
    gate[_FOLLOWERS] = team.size - 1
    followers = team.start_followers(lambda rank: kernel(gate, rank, *arguments[rank]))
    try:
        while gate[_READY] < len(followers):
            for follower in followers:
                if follower.done():
                    follower.result()  # It can only have ended by raising.
            time.sleep(0)
        yield partial(kernel, gate, 0, *arguments[0])
    finally:
        gate[_OPEN] = gate[_RELEASED] = 1
        for follower in followers:
            follower.result()
