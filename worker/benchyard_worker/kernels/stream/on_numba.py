"""STREAM on numba.

Each thread owns one cache-line-aligned share of the arrays. For arrays larger than the caches, it
does two things that a plain loop does not. It writes with streaming (non-temporal) stores, which
avoid reading each output line before overwriting it. And it walks both halves of its share at once,
which gives the hardware prefetchers twice as many streams and keeps more lines in flight. Software
prefetching only made it slower.

nstream has to read its output line anyway, so it uses ordinary stores.
"""

from typing import Any

from benchyard.core.catalogue.stream import KERNELS
from benchyard_worker.kernels.benchmark import Staged, run_untimed
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.stream.arrays import DOT_CHUNK, Arrays
from benchyard_worker.kernels.tuned.barriers import staged_on_team, wait_for_finish, wait_for_start
from benchyard_worker.kernels.tuned.compiler import TARGET_DETAILS, inlined, kernel
from benchyard_worker.kernels.tuned.vectors import (
    compiler_barrier,
    fence,
    lanes,
    load,
    splat,
    store,
    store_streaming,
    sum_lanes,
    zeros,
)

COPY, MUL, ADD, TRIAD, DOT, NSTREAM = range(6)
_OPERATIONS = dict(zip(KERNELS, (COPY, MUL, ADD, TRIAD, DOT, NSTREAM), strict=True))
_UNROLL = 4  # This many vectors make at least one whole cache line, even on NEON.


@inlined
def _formula(operation: int, a: Any, b: Any, c: Any, s: Any) -> Any:
    """Works on vectors and on scalars. The compiler drops the loads of unused inputs."""
    if operation == COPY:
        return a
    if operation == MUL:
        return s * c
    if operation == ADD:
        return a + b
    if operation == TRIAD:
        return b + s * c
    return a + (b + s * c)


@inlined
def _process_vectors(
    operation: int, streaming: bool, at: int, count: int, out: Array, x: Any, s: Any
) -> None:
    a, b, c = x
    for vector in range(count):
        i = at + vector * lanes(out)
        result = _formula(operation, load(a, i), load(b, i), load(c, i), splat(s))
        if streaming:
            store_streaming(out, i, result)
        else:
            store(out, i, result)


@inlined
def _one_pass(operation: int, streaming: bool, out: Array, x: Any, s: Any) -> None:
    a, b, c = x
    step = _UNROLL * lanes(out)
    i = 0
    if streaming:
        half = len(out) // (2 * step) * step
        while i < half:
            _process_vectors(operation, True, i, _UNROLL, out, x, s)
            _process_vectors(operation, True, half + i, _UNROLL, out, x, s)
            i += step
        fence()
        i += half
    while i + 2 * step <= len(out):
        _process_vectors(operation, False, i, 2 * _UNROLL, out, x, s)
        i += 2 * step
    while i + lanes(out) <= len(out):
        _process_vectors(operation, False, i, 1, out, x, s)
        compiler_barrier()  # Here and below, the loop is too short to be worth unrolling.
        i += lanes(out)
    while i < len(out):
        out[i] = _formula(operation, a[i], b[i], c[i], s)
        compiler_barrier()
        i += 1


@inlined
def _add_products(sums: Any, a: Array, b: Array, i: int) -> Any:
    """Keep four sums, so that no multiply-add waits for the previous one."""
    j, k, m = i + lanes(a), i + 2 * lanes(a), i + 3 * lanes(a)
    return (
        sums[0] + load(a, i) * load(b, i),
        sums[1] + load(a, j) * load(b, j),
        sums[2] + load(a, k) * load(b, k),
        sums[3] + load(a, m) * load(b, m),
    )


@inlined
def _dot(a: Array, b: Array) -> float:
    zero = zeros(a)
    step = _UNROLL * lanes(a)
    half = len(a) // (2 * step) * step
    result = 0.0
    i = 0
    while i < half:
        # One iteration adds 2 * _UNROLL terms to each lane of what `sum_lanes` is given.
        chunk_end = min(half, i + DOT_CHUNK // (2 * _UNROLL) * step)
        x = y = (zero, zero, zero, zero)
        while i < chunk_end:
            x = _add_products(x, a, b, i)
            y = _add_products(y, a, b, half + i)
            i += step
        result += sum_lanes(((x[0] + x[1]) + (x[2] + x[3])) + ((y[0] + y[1]) + (y[2] + y[3])))
    i += half
    rest = zero
    while i + lanes(a) <= len(a):
        rest += load(a, i) * load(b, i)
        compiler_barrier()
        i += lanes(a)
    while i < len(a):
        result += a[i] * b[i]
        compiler_barrier()
        i += 1
    return result + sum_lanes(rest)  # type: ignore[no-any-return]


@inlined
def _repeat(operation: int, streaming: bool, calls: int, out: Array, x: Any, s: Any) -> None:
    for _ in range(calls):
        _one_pass(operation, streaming, out, x, s)
        compiler_barrier()


@kernel
def _run(
    sync: Array,
    rank: int,
    operation: int,
    streaming: bool,
    calls: int,
    s: Any,
    a: Array,
    b: Array,
    c: Array,
    dot: Array,
) -> None:
    wait_for_start(sync, rank)
    x = (a, b, c)
    # Each branch passes a constant, and so gets a loop compiled for its operation alone.
    if operation == COPY:
        _repeat(COPY, streaming, calls, c, x, s)
    elif operation == MUL:
        _repeat(MUL, streaming, calls, b, x, s)
    elif operation == ADD:
        _repeat(ADD, streaming, calls, c, x, s)
    elif operation == TRIAD:
        _repeat(TRIAD, streaming, calls, a, x, s)
    elif operation == NSTREAM:
        _repeat(NSTREAM, False, calls, a, x, s)
    else:
        for _ in range(calls):
            dot[0] = _dot(a, b)
            compiler_barrier()
    wait_for_finish(sync, rank)


class Kernels:
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        run_untimed(self.staged("copy", 0))  # Compile now, or load from the cache.

    def _uses_streaming_stores(self, name: str) -> bool:
        """Only for data beyond the caches, because a streaming store always goes to memory."""
        kernel, arrays = KERNELS[name], self._arrays
        footprint = len(kernel.arrays) * arrays.length * arrays.dtype.itemsize
        overwrites = bool(kernel.arrays - set(kernel.reads))
        return overwrites and footprint > arrays.team.caches.total_bytes

    def staged(self, name: str, calls: int) -> Staged:
        common = (_OPERATIONS[name], self._uses_streaming_stores(name), calls, self._arrays.scalar)
        return staged_on_team(
            self._arrays.team, _run, [(*common, *share) for share in self._arrays.shares]
        )

    def details(self, name: str) -> dict[str, str | None]:
        details: dict[str, str | None] = dict(TARGET_DETAILS)
        if KERNELS[name].writes:
            details["stores"] = "streaming" if self._uses_streaming_stores(name) else "cached"
        return details
