"""The operations as compiled steps. A routine's body runs once, to record a program."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels.memory import Array, aligned_zeros
from benchyard_worker.kernels.operations import Formula, Operations, Routine
from benchyard_worker.kernels.team import Team, split
from benchyard_worker.kernels.tuned.compiler import TARGET
from benchyard_worker.kernels.tuned.fusion import fused
from benchyard_worker.kernels.tuned.gemm.planner import (
    GemmPlanner,
    Packed,
    packed_length,
    stride_of,
)
from benchyard_worker.kernels.tuned.program import Pointer, Program, address
from benchyard_worker.kernels.tuned.vectors import advance

# Less than this is done sooner than another thread could fetch it from this one's cache.
_ELEMENTS_FOR_A_THREAD = 16_384
# With fewer rows of its own, a thread waits for the weights, which every thread must then read.
_ROWS_FOR_A_THREAD = 8


def _sum_rows(out: Pointer, matrix: Pointer, step: int, rows: int, columns: int) -> None:
    for column in range(columns):
        out[column] = 0
    for row in range(rows):
        values = advance(matrix, row * step)
        for column in range(columns):
            out[column] += values[column]


def _descend(values: Pointer, gradient: Pointer, rate: Pointer, length: int) -> None:
    factor = rate[0]
    for index in range(length):
        values[index] -= factor * gradient[index]


def _cross_entropy(loss: Pointer, logits: Pointer, classes: int, target: int) -> None:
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
    _program: Program  # The one being recorded.

    def __init__(self, team: Team, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.details = dict(TARGET)
        self._team = team
        self._ranks: Sequence[int] = range(team.size)
        self._products = GemmPlanner(team, dtype)

    def routine(self, body: Callable[[], None]) -> Routine:
        self._program = Program(self._team, self.dtype)
        body()
        self._program.finish()
        return self._program.staged

    def prepack(self, matrix: Array) -> Packed:
        depth, columns = matrix.shape
        return Packed(
            matrix, aligned_zeros((packed_length(depth, columns, self.dtype),), self.dtype)
        )

    def repack(self, packed: Packed) -> None:
        self._products.pack(self._program, self._ranks, packed)

    def gemm(self, out: Array, a: Array, b: Array | Packed, add: Array | None = None) -> None:
        self._products.record(self._program, self._ranks, out, a, b, add)

    def _shares(self, length: int, elements: int, grain: int) -> Iterable[tuple[int, slice]]:
        ranks = self._ranks[: max(1, elements // _ELEMENTS_FOR_A_THREAD)]
        self._program.begin(ranks)
        parts = zip(ranks, split(length, len(ranks), grain), strict=True)
        return [(rank, part) for rank, part in parts if part.start < part.stop]

    def elementwise(
        self, formula: Formula, inputs: Sequence[Array], outputs: Sequence[Array]
    ) -> None:
        rows, columns = outputs[0].shape
        operands = [*inputs, *outputs]
        self._program.keep(*operands)
        starts = [(address(each), stride_of(each) if each.ndim == 2 else 0) for each in operands]
        for rank, part in self._shares(rows, rows * columns * len(operands), 1):
            table = [(at + part.start * step * self.dtype.itemsize, step) for at, step in starts]
            arguments = (np.array(table, np.int64), part.stop - part.start, columns)
            self._program.add(rank, fused(formula), outputs[0], *arguments)

    def sum_rows(self, out: Array, matrix: Array) -> None:
        for rank, part in self._shares(len(out), matrix.size, CACHE_LINE_BYTES // out.itemsize):
            block = matrix[:, part]
            self._program.add(rank, _sum_rows, out[part], block, stride_of(block), *block.shape)

    def sgd_update(self, values: Array, gradient: Array, rate: Array) -> None:
        for rank, part in self._shares(len(values), len(values), CACHE_LINE_BYTES // rate.itemsize):
            self._program.add(rank, _descend, values[part], gradient[part], rate, len(values[part]))

    def cross_entropy(self, loss: Array, logits: Array, target: int) -> None:
        self._program.begin(self._ranks[:1])
        self._program.add(self._ranks[0], _cross_entropy, loss, logits, len(logits), target)

    def row_groups(self, rows: int, depth: int, columns: int) -> Iterator[slice]:
        """Where it can, each thread takes rows of its own through the chain, with no barrier."""
        everyone = self._ranks
        weights_fit = depth * columns * self.dtype.itemsize <= self._team.caches.l2_bytes // 2
        if not weights_fit and rows < _ROWS_FOR_A_THREAD * len(everyone):
            yield slice(None)  # The threads share each product instead, and so the weights.
            return
        ranks = everyone[: min(rows, self._products.threads_for(8 * rows, columns, depth))]
        with self._program.side_by_side(ranks):
            for rank, part in zip(ranks, split(rows, len(ranks)), strict=True):
                self._ranks = [rank]
                yield part
        self._ranks = everyone
