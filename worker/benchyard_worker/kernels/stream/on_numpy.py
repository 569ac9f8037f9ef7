"""STREAM as plain numpy, in place. Each thread runs it on its own share."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from benchyard_worker.kernels.benchmark import Staged, Timeable
from benchyard_worker.kernels.stream.arrays import DOT_CHUNK, Arrays, Share

# nstream needs a temporary array. A full-size one would add a third to the job's memory.
_TEMPORARY_ELEMENTS = 2**16


def copy(x: Share, s: Any) -> None:
    np.copyto(x.c, x.a)


def mul(x: Share, s: Any) -> None:
    np.multiply(x.c, s, out=x.b)


def add(x: Share, s: Any) -> None:
    np.add(x.a, x.b, out=x.c)


def triad(x: Share, s: Any) -> None:
    np.multiply(x.c, s, out=x.a)
    np.add(x.a, x.b, out=x.a)


def dot(x: Share, s: Any) -> None:
    whole = len(x.a) - len(x.a) % DOT_CHUNK
    chunk_sums = np.vecdot(x.a[:whole].reshape(-1, DOT_CHUNK), x.b[:whole].reshape(-1, DOT_CHUNK))
    x.dot[0] = chunk_sums.sum(dtype=np.float64) + np.dot(x.a[whole:], x.b[whole:])


def nstream(x: Share, s: Any) -> None:
    for start in range(0, len(x.a), _TEMPORARY_ELEMENTS):
        block = slice(start, start + _TEMPORARY_ELEMENTS)
        increment = x.c[block] * s
        increment += x.b[block]
        x.a[block] += increment


OPERATIONS: dict[str, Callable[[Share, Any], None]] = {
    operation.__name__: operation for operation in (copy, mul, add, triad, dot, nstream)
}


class Kernels(Timeable):
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def staged(self, name: str, calls: int) -> Staged:
        operation, arrays = OPERATIONS[name], self._arrays

        def repeat(rank: int) -> None:
            share, scalar = arrays.shares[rank], arrays.scalar
            for _ in range(calls):
                operation(share, scalar)

        return nullcontext(lambda: arrays.team.each(repeat))
