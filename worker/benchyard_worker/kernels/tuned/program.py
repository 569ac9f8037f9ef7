"""A call as a recorded list of compiled steps for each thread, replayed without Python.

Shapes, blocking and the split between threads are worked out once, in plain Python, and end up as
the steps' arguments. So a step is compiled once for each precision, and never for a shape.
"""

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NewType

import numba
import numpy as np
from llvmlite import ir
from numba import types

from benchyard_worker.kernels.benchmark import Staged, run_untimed
from benchyard_worker.kernels.memory import Array, aligned_zeros
from benchyard_worker.kernels.team import Team
from benchyard_worker.kernels.tuned.barriers import enter, gated, leave, meet
from benchyard_worker.kernels.tuned.compiler import c_function, kernel, primitive
from benchyard_worker.kernels.tuned.emitter import I64
from benchyard_worker.kernels.tuned.vectors import element_pointer

# A step's parameters are annotated with one of these or with int. Arrays are passed by address.
Pointer = NewType("Pointer", Array)  # To numbers of the program's precision.
Integers = NewType("Integers", Array)  # To int64.
Step = Callable[..., None]

_ROW = 17  # A step's address, and room for its arguments.


def address(array: Array) -> int:
    return array.ctypes.data


@cache
def _compiled(step: Step, dtype: np.dtype[Any]) -> Any:
    kinds = {
        Pointer: types.CPointer(numba.from_dtype(dtype)),
        Integers: types.CPointer(types.int64),
        int: types.int64,
    }
    parameters = inspect.signature(step).parameters.values()
    return c_function(step, [kinds[parameter.annotation] for parameter in parameters])


@primitive
def _call(typing: Any, table: Any, row: Any, rotating: Any, offset: Any) -> Any:
    """Call the step in a row, adding `offset` to the arguments that `rotating` marks.

    Every step gets a whole row of arguments; in C's calling conventions it may ignore the last.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = element_pointer(context, builder, signature, args)
        marks = element_pointer(context, builder, signature, [args[2], args[1]])
        step, *arguments = (
            builder.add(
                builder.load(builder.gep(start, [I64(column)])),
                builder.and_(builder.load(builder.gep(marks, [I64(column)])), args[3]),
            )
            for column in range(_ROW)
        )
        function = ir.FunctionType(ir.VoidType(), [I64] * len(arguments))
        builder.call(builder.inttoptr(step, function.as_pointer()), arguments)

    return types.void(table, types.intp, table, types.int64), generate


@kernel
def _replay(
    gate: Array, rank: int, table: Array, rotating: Array, calls: int, turn: tuple[int, int, int]
) -> None:
    enter(gate, rank)
    offset, step, end = turn
    for _ in range(calls):
        for row in range(0, len(table), _ROW):
            _call(table, row, rotating, offset)
        offset = offset + step if offset + step < end else 0
    leave(gate, rank)


def _barrier(counter: Integers, members: int) -> None:
    meet(counter, members)


class Program:
    """Record with `begin` and `add`, then `finish`; after that it can be staged."""

    def __init__(self, team: Team, dtype: np.dtype[Any]) -> None:
        self.team = team
        self.dtype = dtype
        self._rows: list[list[list[int] | None]] = [[] for _ in range(team.size)]
        self._kept: list[Array] = []  # The steps hold only their addresses.
        self._working: set[int] = set()
        self._is_side_by_side = False
        self._copy = 0

    def begin(self, ranks: Collection[int]) -> None:
        """The steps that follow run on these ranks, and may use whatever earlier steps wrote."""
        if self._is_side_by_side:
            return
        if self._working and len(self._working | set(ranks)) > 1:
            for rows in self._rows:
                rows.append(None)
        self._working = set(ranks)

    @contextmanager
    def side_by_side(self, ranks: Collection[int]) -> Iterator[None]:
        """Within this, each rank uses nothing that another writes, so none waits."""
        self.begin(ranks)
        self._is_side_by_side = True
        yield
        self._is_side_by_side = False

    def add(self, rank: int, step: Step, *arguments: Array | int) -> None:
        self._kept += [each for each in arguments if isinstance(each, np.ndarray)]
        self._rows[rank].append(self._row(step, *arguments))

    def keep(self, *arrays: Array) -> None:
        self._kept += arrays

    def _row(self, step: Step, *arguments: Array | int) -> list[int]:
        values = [address(each) if isinstance(each, np.ndarray) else each for each in arguments]
        return [_compiled(step, self.dtype).address, *values, *[0] * (_ROW - 1 - len(values))]

    def finish(self, copies: Array | None = None) -> None:
        """With `copies`, what was recorded for its first row moves on by one row with each call."""
        members = sum(any(rows) for rows in self._rows)
        counter = aligned_zeros((16,), np.int64)
        self.keep(counter)
        barrier = self._row(_barrier, counter, members) if members > 1 else None
        self._tables = []
        for rows in self._rows:
            # A call ends at a barrier too. Threads with no steps take no part.
            steps = [row or barrier for row in [*rows, None] if row or barrier] if any(rows) else []
            self._tables.append(np.array(steps, np.int64).ravel())
        self._copies = len(copies) if copies is not None else 1
        self._stride = copies[0].nbytes if copies is not None else 0
        first = address(copies) if copies is not None else 0
        self._rotating = [
            -((first <= table) & (table < first + self._stride)).astype(np.int64)
            for table in self._tables
        ]
        self.threads_used = members
        run_untimed(self.staged(0))  # Compiles, or loads from the cache.

    def staged(self, calls: int) -> Staged:
        turn = (self._copy * self._stride, self._stride, self._copies * self._stride)
        self._copy = (self._copy + calls) % self._copies
        shares = zip(self._tables, self._rotating, strict=True)
        return gated(self.team, _replay, [(*share, calls, turn) for share in shares])
