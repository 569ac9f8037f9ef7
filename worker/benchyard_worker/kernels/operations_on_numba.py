"""`Operations` as compiled steps. A routine's body runs once, to record a program."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels.arguments import check_shape
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.operations import Formula, Operations, Routine, check_elementwise
from benchyard_worker.kernels.team import Team, split
from benchyard_worker.kernels.tuned.compiler import TARGET_DETAILS
from benchyard_worker.kernels.tuned.fusion import fused
from benchyard_worker.kernels.tuned.gemm.planner import (
    GemmPlanner,
    PackedMatrix,
    packed_length,
    stride_of,
)
from benchyard_worker.kernels.tuned.program import Contiguous, Program, RowMajor, address
from benchyard_worker.kernels.tuned.vectors import advance

# One thread finishes fewer elements than this before another could fetch them from its cache.
_MIN_ELEMENTS_PER_THREAD = 16_384
# With fewer rows than this, a thread mostly waits for the weights, all of which it has to read.
_MIN_ROWS_PER_THREAD = 8
# Threads that keep their own rows pass no barrier between time steps. So when their number is
# chosen, a step's work counts this many times. The value is empirical.
_UNSYNCHRONISED_WORK_FACTOR = 8


def _sum_rows_step(out: Contiguous, matrix: RowMajor, stride: int, rows: int, columns: int) -> None:
    for column in range(columns):
        out[column] = 0
    for row in range(rows):
        values = advance(matrix, row * stride)
        for column in range(columns):
            out[column] += values[column]


def _sgd_update_step(
    values: Contiguous, gradient: Contiguous, rate: Contiguous, length: int
) -> None:
    factor = rate[0]
    for index in range(length):
        values[index] -= factor * gradient[index]


def _cross_entropy_step(loss: Contiguous, logits: Contiguous, classes: int, target: int) -> None:
    largest = logits[0]
    for index in range(classes):
        largest = max(largest, logits[index])
    margin, total = largest - logits[target], 0.0
    for index in range(classes):
        logits[index] = math.exp(logits[index] - largest)
        total += logits[index]
    loss[0] += math.log(total) + margin
    for index in range(classes):
        logits[index] = logits[index] / total - (index == target)


class Backend(Operations):
    _program: Program  # The program that is being recorded.

    def __init__(self, team: Team, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.details = dict(TARGET_DETAILS)
        self._team = team
        self._ranks: Sequence[int] = range(team.size)
        self._gemm = GemmPlanner(team, dtype)

    def zeros(self, *shape: int) -> Array:
        return self._team.zeros(shape, self.dtype)

    def routine(self, body: Callable[[], None]) -> Routine:
        self._program = Program(self._team, self.dtype)
        body()
        self._program.finish()
        return self._program.staged

    def prepack(self, matrix: Array) -> PackedMatrix:
        depth, columns = matrix.shape
        return PackedMatrix(matrix, self.zeros(packed_length(depth, columns, self.dtype)))

    def repack(self, packed: PackedMatrix) -> None:
        self._gemm.pack(self._program, self._ranks, packed)

    def gemm(self, out: Array, a: Array, b: Array | PackedMatrix, add: Array | None = None) -> None:
        self._gemm.record(self._program, self._ranks, out, a, b, add)

    def _begin_parallel(
        self, length: int, elements: int, grain: int
    ) -> Iterable[tuple[int, slice]]:
        """Begin a phase on as many threads as `elements` is worth, and give each its range."""
        ranks = self._ranks[: max(1, elements // _MIN_ELEMENTS_PER_THREAD)]
        self._program.begin_phase(ranks)
        parts = zip(ranks, split(length, len(ranks), grain), strict=True)
        return [(rank, part) for rank, part in parts if part.start < part.stop]

    def elementwise(
        self, formula: Formula, inputs: Sequence[Array], outputs: Sequence[Array]
    ) -> None:
        check_elementwise(formula, inputs, outputs, self.dtype)
        rows, columns = outputs[0].shape
        operands = [*inputs, *outputs]
        self._program.keep_alive(*operands)
        starts = [(address(each), stride_of(each) if each.ndim == 2 else 0) for each in operands]
        for rank, part in self._begin_parallel(rows, rows * columns * len(operands), 1):
            table = [
                (start + part.start * stride * self.dtype.itemsize, stride)
                for start, stride in starts
            ]
            arguments = (np.array(table, np.int64), part.stop - part.start, columns)
            self._program.add(rank, fused(formula), outputs[0], *arguments)

    def sum_rows(self, out: Array, matrix: Array) -> None:
        for rank, part in self._begin_parallel(
            len(out), matrix.size, CACHE_LINE_BYTES // out.itemsize
        ):
            block = matrix[:, part]
            self._program.add(
                rank, _sum_rows_step, out[part], block, stride_of(block), *block.shape
            )

    def sgd_update(self, values: Array, gradient: Array, rate: Array) -> None:
        check_shape("the gradient", gradient, values.shape)
        for rank, part in self._begin_parallel(
            len(values), len(values), CACHE_LINE_BYTES // rate.itemsize
        ):
            self._program.add(
                rank, _sgd_update_step, values[part], gradient[part], rate, len(values[part])
            )

    def cross_entropy(self, loss: Array, logits: Array, target: int) -> None:
        self._program.begin_phase(self._ranks[:1])
        self._program.add(self._ranks[0], _cross_entropy_step, loss, logits, len(logits), target)

    def row_groups(self, rows: int, depth: int, columns: int) -> Iterator[slice]:
        """If possible, each thread takes its own rows through all time steps, with no barrier."""
        all_ranks = self._ranks
        weights_fit = depth * columns * self.dtype.itemsize <= self._team.caches.l2_bytes // 2
        if not weights_fit and rows < _MIN_ROWS_PER_THREAD * len(all_ranks):
            # Instead the threads split each GEMM, so that each reads only a part of the weights.
            yield slice(None)
            return
        threads = self._gemm.useful_threads(_UNSYNCHRONISED_WORK_FACTOR * rows, columns, depth)
        ranks = all_ranks[: min(rows, threads)]
        with self._program.without_barriers(ranks):
            for rank, part in zip(ranks, split(rows, len(ranks)), strict=True):
                self._ranks = [rank]
                yield part
        self._ranks = all_ranks
