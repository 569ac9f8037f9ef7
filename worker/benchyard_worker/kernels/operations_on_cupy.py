"""The operations on a GPU. A routine's body runs once, to record its launches."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from benchyard_worker.kernels.cuda import elementwise
from benchyard_worker.kernels.cuda.elementwise import Map
from benchyard_worker.kernels.cuda.gemm import Product
from benchyard_worker.kernels.cuda.graphs import Calls
from benchyard_worker.kernels.cuda.team import Launch, card_of
from benchyard_worker.kernels.cuda.time_loop import time_loop
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.operations import Formula, Operations, Routine, copy
from benchyard_worker.kernels.team import Team


class Backend(Operations):
    _launches: list[Launch]  # Of the routine being recorded.

    def __init__(self, team: Team, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.details = {}
        self._card = card_of(team)
        self._loop: list[Product | Map] | None = None
        self._loop_forms: set[str] = set()
        self._ones: dict[int, Array] = {}
        self._kept: list[Product | Map] = []  # Kernels hold only the addresses of their arrays.

    def zeros(self, *shape: int) -> Array:
        return self._card.zeros(shape, self.dtype)

    def routine(self, body: Callable[[], None]) -> Routine:
        self._launches = []
        body()
        return Calls.of(self._card, *self._launches).staged

    def operand(self, matrix: Array) -> Array:
        return matrix

    def refresh(self, operand: Array) -> None:
        """cuBLAS takes the matrix as it is, and a time loop loads its own copy."""

    def _record(self, step: Product | Map) -> None:
        self._kept.append(step)
        if self._loop is None:
            self._launches += step.launches(self._card)
        else:
            self._loop.append(step)

    def product(self, out: Array, a: Array, b: Array, add: Array | None = None) -> None:
        self._record(Product(out, a, b, add))

    def map(self, formula: Formula, inputs: Sequence[Array], outputs: Sequence[Array]) -> None:
        self._record(Map(formula, inputs, outputs))

    def sum_rows(self, out: Array, matrix: Array) -> None:
        """As a product by ones, which cuBLAS spreads over the card whatever the shape."""
        rows = len(matrix)
        if rows == 1:
            self.map(copy, [matrix], [out[None]])
            return
        if rows not in self._ones:
            self._ones[rows] = self.zeros(1, rows)
            self._ones[rows].fill(1)
        self.product(out[None], self._ones[rows], matrix)

    def descend(self, values: Array, gradient: Array, rate: Array) -> None:
        self._launches.append(elementwise.descend(values, gradient, rate))

    def cross_entropy(self, loss: Array, logits: Array, target: int) -> None:
        self._launches.append(elementwise.cross_entropy(loss, logits, target))

    def row_groups(self, rows: int, depth: int, columns: int) -> Iterator[slice]:
        steps = self._loop = []
        yield slice(None)
        self._loop = None
        joined = time_loop(self._card, steps)
        self._launches += joined or [each for step in steps for each in step.launches(self._card)]
        self._loop_forms.add("in one kernel" if joined else "step by step")
        self.details["time loops"] = " and ".join(sorted(self._loop_forms))
