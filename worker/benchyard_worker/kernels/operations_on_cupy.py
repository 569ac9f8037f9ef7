"""`Operations` on a GPU. A routine's body runs once, to record its launches."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from benchyard_worker.kernels.arguments import check_shape
from benchyard_worker.kernels.cuda.elementwise import Elementwise, cross_entropy, sgd_update
from benchyard_worker.kernels.cuda.gemm import Gemm
from benchyard_worker.kernels.cuda.graphs import GraphRunner
from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.team import as_gpu_team
from benchyard_worker.kernels.cuda.time_loop import time_loop
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.operations import Formula, Operations, Routine, copy
from benchyard_worker.kernels.team import Team


class Backend(Operations):
    _launches: list[Launch]  # The launches of the routine that is being recorded.

    def __init__(self, team: Team, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.details = {}
        self._gpu_team = as_gpu_team(team)
        self._loop_steps: list[Gemm | Elementwise] | None = None
        self._loop_modes: set[str] = set()
        self._ones: dict[int, Array] = {}
        self._kept: list[
            Gemm | Elementwise
        ] = []  # Launches hold only addresses, so this keeps their arrays alive.

    def zeros(self, *shape: int) -> Array:
        return self._gpu_team.zeros(shape, self.dtype)

    def routine(self, body: Callable[[], None]) -> Routine:
        self._launches = []
        body()
        return GraphRunner.of(self._gpu_team, *self._launches).staged

    def prepack(self, matrix: Array) -> Array:
        return matrix

    def repack(self, packed: Array) -> None:
        """Nothing is packed: cuBLAS reads the matrix in place, and so does a fused time loop."""

    def _record(self, step: Gemm | Elementwise) -> None:
        step.check(self.dtype)
        self._kept.append(step)
        if self._loop_steps is None:
            self._launches += step.launches(self._gpu_team)
        else:
            self._loop_steps.append(step)

    def gemm(self, out: Array, a: Array, b: Array, add: Array | None = None) -> None:
        self._record(Gemm(out, a, b, add))

    def elementwise(
        self, formula: Formula, inputs: Sequence[Array], outputs: Sequence[Array]
    ) -> None:
        self._record(Elementwise(formula, inputs, outputs))

    def sum_rows(self, out: Array, matrix: Array) -> None:
        """Multiply by a row of ones, which cuBLAS spreads over the whole GPU for any shape."""
        rows = len(matrix)
        if rows == 1:
            self.elementwise(copy, [matrix], [out[None]])
            return
        if rows not in self._ones:
            self._ones[rows] = self.zeros(1, rows)
            self._ones[rows].fill(1)
        self.gemm(out[None], self._ones[rows], matrix)

    def sgd_update(self, values: Array, gradient: Array, rate: Array) -> None:
        check_shape("the gradient", gradient, values.shape)
        self._launches.append(sgd_update(values, gradient, rate))

    def cross_entropy(self, loss: Array, logits: Array, target: int) -> None:
        self._launches.append(cross_entropy(loss, logits, target))

    def row_groups(self, rows: int, depth: int, columns: int) -> Iterator[slice]:
        steps = self._loop_steps = []
        yield slice(None)
        self._loop_steps = None
        fused = time_loop(self._gpu_team, steps)
        self._launches += fused or [
            each for step in steps for each in step.launches(self._gpu_team)
        ]
        self._loop_modes.add("in one kernel" if fused else "step by step")
        self.details["time loops"] = " and ".join(sorted(self._loop_modes))
