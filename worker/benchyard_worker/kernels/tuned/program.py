"""Records one call of a kernel as a program, and replays it without Python.

A step is a small compiled function, such as one block of a GEMM. A program has a table for each
thread, and each row of a table is a step's address and its arguments. Shapes, blocking and the
split between threads are worked out once, in plain Python, and end up in those arguments. So a step
is compiled once for each precision, and never for a shape.
"""

import inspect
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, NewType

import numba
import numpy as np
from llvmlite import ir
from numba import types

from benchyard_worker.kernels.arguments import (
    ANY_LAYOUT,
    COLUMN_MAJOR,
    CONTIGUOUS,
    ROW_MAJOR,
    Layout,
    check_array,
    check_count,
    check_integer,
)
from benchyard_worker.kernels.benchmark import Staged, run_untimed
from benchyard_worker.kernels.memory import Array, aligned_zeros
from benchyard_worker.kernels.team import Team
from benchyard_worker.kernels.tuned.barriers import (
    BARRIER_LENGTH,
    barrier,
    staged_on_team,
    wait_for_finish,
    wait_for_start,
)
from benchyard_worker.kernels.tuned.compiler import c_function, intrinsic, kernel
from benchyard_worker.kernels.tuned.emitter import I64
from benchyard_worker.kernels.tuned.vectors import element_pointer

Step = Callable[..., None]

# Each parameter of a step is annotated with `int` or with one of these. The step receives an array
# as a bare pointer, and `Program.add` checks that the array is what the annotation says.
Contiguous = NewType("Contiguous", Array)
RowMajor = NewType("RowMajor", Array)  # Each row is contiguous. There may be gaps between rows.
ColumnMajor = NewType("ColumnMajor", Array)
AnyLayout = NewType("AnyLayout", Array)  # The step never reads it, though it may prefetch it.
Integers = NewType("Integers", Array)  # Contiguous int64.
Bytes = NewType("Bytes", Array)  # uint8 with contiguous rows. The others have the program's dtype.
_OWN_DTYPES: dict[object, np.dtype[Any]] = {
    **dict.fromkeys((int, Integers), np.dtype(np.int64)),
    Bytes: np.dtype(np.uint8),
}
_LAYOUTS: dict[object, Layout] = {
    Contiguous: CONTIGUOUS,
    RowMajor: ROW_MAJOR,
    ColumnMajor: COLUMN_MAJOR,
    AnyLayout: ANY_LAYOUT,
    Integers: CONTIGUOUS,
    Bytes: ROW_MAJOR,
}

_MAX_ARGUMENTS = 16
_ROW_LENGTH = 1 + _MAX_ARGUMENTS  # A step's address, and its arguments.


def address(array: Array) -> int:
    return array.ctypes.data


def named_step(step: Step, name: str) -> Step:
    """For a closure, since numba names the machine code and its cache file after the function."""
    step.__qualname__ = name
    return step


class _Parameter(NamedTuple):
    subject: str  # How an error message names it.
    dtype: np.dtype[Any]
    layout: Layout | None  # None for an integer.


class _CompiledStep:
    def __init__(self, step: Step, dtype: np.dtype[Any]) -> None:
        self._subject = f"the step {step.__qualname__}"
        declared = inspect.signature(step).parameters
        if len(declared) > _MAX_ARGUMENTS:
            raise TypeError(f"{self._subject} has more than {_MAX_ARGUMENTS} parameters")
        self._names = list(declared)
        self._parameters = [
            _Parameter(
                f"the argument {name} of {self._subject}",
                _OWN_DTYPES.get(each.annotation, dtype),
                None if each.annotation is int else _LAYOUTS[each.annotation],
            )
            for name, each in declared.items()
        ]
        numba_types = [
            types.CPointer(numba.from_dtype(each.dtype)) if each.layout else types.int64
            for each in self._parameters
        ]
        self._function = c_function(step, numba_types)

    def row(self, arguments: Sequence[Any]) -> list[int]:
        """Check the arguments, and return the row of a table that calls the step with them."""
        check_count(self._subject, self._names, arguments)
        row = [self._function.address]
        for (subject, dtype, layout), value in zip(self._parameters, arguments, strict=True):
            if layout:
                check_array(subject, value, dtype, layout)
                row.append(address(value))
            else:
                check_integer(subject, value)
                row.append(value)
        return row + [0] * (_ROW_LENGTH - len(row))


_compiled = cache(_CompiledStep)


@intrinsic
def _call(typing: Any, table: Any, row: Any, rotation_mask: Any, offset: Any) -> Any:
    """Call the step in one row, adding `offset` to each argument whose `rotation_mask` is set.

    Every step is passed a whole row of arguments. C's calling conventions let it ignore the extra
    ones.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = element_pointer(context, builder, signature, args)
        mask = element_pointer(context, builder, signature, [args[2], args[1]])
        step, *arguments = (
            builder.add(
                builder.load(builder.gep(start, [I64(column)])),
                builder.and_(builder.load(builder.gep(mask, [I64(column)])), args[3]),
            )
            for column in range(_ROW_LENGTH)
        )
        function = ir.FunctionType(ir.VoidType(), [I64] * len(arguments))
        builder.call(builder.inttoptr(step, function.as_pointer()), arguments)

    return types.void(table, types.intp, table, types.int64), generate


@kernel
def _replay(
    sync: Array,
    rank: int,
    table: Array,
    rotation_mask: Array,
    calls: int,
    rotation: tuple[int, int, int],
) -> None:
    wait_for_start(sync, rank)
    offset, copy_bytes, end = rotation
    for _ in range(calls):
        for row in range(0, len(table), _ROW_LENGTH):
            _call(table, row, rotation_mask, offset)
        offset = offset + copy_bytes if offset + copy_bytes < end else 0
    wait_for_finish(sync, rank)


def _barrier_step(counter: Integers, threads: int) -> None:
    barrier(counter, threads)


class Program:
    """Record with `begin_phase` and `add`, then call `finish`. After that, `staged` runs it."""

    def __init__(self, team: Team, dtype: np.dtype[Any]) -> None:
        self.team = team
        self.dtype = dtype
        # The rows of each thread's table. None stands for a barrier.
        self._rows: list[list[list[int] | None]] = [[] for _ in range(team.size)]
        # The tables hold only addresses, so this keeps the arrays alive.
        self._kept: list[Array] = []
        self._phase_ranks: set[int] = set()
        self._skips_barriers = False
        self._next_copy = 0

    def begin_phase(self, ranks: Collection[int]) -> None:
        """Begin steps that run on these ranks, and may read whatever earlier steps wrote.

        This adds a barrier, unless both this phase and the previous one run on the same single
        thread.
        """
        if self._skips_barriers:
            return
        if self._phase_ranks and len(self._phase_ranks | set(ranks)) > 1:
            for rows in self._rows:
                rows.append(None)
        self._phase_ranks = set(ranks)

    @contextmanager
    def without_barriers(self, ranks: Collection[int]) -> Iterator[None]:
        """Record phases with no barriers between them. No rank may read what another one writes."""
        self.begin_phase(ranks)
        self._skips_barriers = True
        yield
        self._skips_barriers = False

    def add(self, rank: int, step: Step, *arguments: Array | int) -> None:
        """Append a call of `step` to one thread's table. Unsuitable arguments raise an error."""
        self._kept += [each for each in arguments if isinstance(each, np.ndarray)]
        self._rows[rank].append(_compiled(step, self.dtype).row(arguments))

    def keep_alive(self, *arrays: Array) -> None:
        self._kept += arrays

    def finish(self, copies: Array | None = None) -> None:
        """Build the tables.

        `copies` is for measuring with cold caches: each of its rows is one copy of the data. Record
        the steps on the first copy, and each call will move on to the next.
        """
        threads = sum(any(rows) for rows in self._rows)
        counter = aligned_zeros((BARRIER_LENGTH,), np.int64)
        self.keep_alive(counter)
        barrier_row = None  # A single thread needs none.
        if threads > 1:
            barrier_row = _compiled(_barrier_step, self.dtype).row((counter, threads))
        self._tables = []
        for rows in self._rows:
            # Every call ends with a barrier. A thread with no steps takes no part in barriers.
            table = [row or barrier_row for row in [*rows, None]] if any(rows) else []
            self._tables.append(np.array([row for row in table if row], np.int64).ravel())
        self._copy_count = len(copies) if copies is not None else 1
        self._copy_bytes = copies[0].nbytes if copies is not None else 0
        first = address(copies) if copies is not None else 0
        # All bits are set for each argument that points into the first copy, and none for others.
        self._rotation_masks = [
            -((first <= table) & (table < first + self._copy_bytes)).astype(np.int64)
            for table in self._tables
        ]
        self.threads_used = threads
        run_untimed(self.staged(0))  # Compile now, or load from the cache.

    def staged(self, calls: int) -> Staged:
        """A context in which the threads stand ready. It yields the function to time."""
        size = self._copy_bytes
        rotation = (self._next_copy * size, size, self._copy_count * size)
        self._next_copy = (self._next_copy + calls) % self._copy_count
        per_thread = zip(self._tables, self._rotation_masks, strict=True)
        arguments = [(table, mask, calls, rotation) for table, mask in per_thread]
        return staged_on_team(self.team, _replay, arguments)
