"""`Operations` in plain numpy. GEMMs run on its BLAS, with as many threads as the team has."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchyard_worker.kernels.benchmark import in_python
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.operations import Formula, Operations, Routine
from benchyard_worker.kernels.team import Team


class ArrayMath:
    tanh = np.tanh

    @staticmethod
    def sigmoid(x: Array) -> Any:
        # Neither exponential can overflow.
        return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))

    @staticmethod
    def relu(x: Array) -> Any:
        return np.maximum(x, 0)

    @staticmethod
    def where_positive(test: Array, value: Array) -> Any:
        return value * (test > 0)


class Backend(Operations):
    def __init__(self, team: Team, dtype: np.dtype[Any]) -> None:
        team.lend_to_blas()
        self.dtype = dtype
        self.details = {}

    def routine(self, body: Callable[[], None]) -> Routine:
        return partial(in_python, body)

    def prepack(self, matrix: Array) -> Array:
        return matrix

    def repack(self, packed: Array) -> None:
        """numpy has no packed form, and uses the matrix itself."""

    def gemm(self, out: Array, a: Array, b: Array, add: Array | None = None) -> None:
        if add is out:
            out += a @ b
            return
        np.matmul(a, b, out=out)
        if add is not None:
            out += add

    def elementwise(
        self, formula: Formula, inputs: Sequence[Array], outputs: Sequence[Array]
    ) -> None:
        for output, values in zip(outputs, formula(ArrayMath, *inputs), strict=True):
            output[...] = values

    def sum_rows(self, out: Array, matrix: Array) -> None:
        matrix.sum(axis=0, out=out)

    def sgd_update(self, values: Array, gradient: Array, rate: Array) -> None:
        values -= rate * gradient

    def cross_entropy(self, loss: Array, logits: Array, target: int) -> None:
        logits -= logits.max()
        weights = np.exp(logits)
        loss += np.log(weights.sum()) - logits[target]
        np.divide(weights, weights.sum(), out=logits)
        logits[target] -= 1

    def row_groups(self, rows: int, depth: int, columns: int) -> Iterable[slice]:
        return [slice(None)]
