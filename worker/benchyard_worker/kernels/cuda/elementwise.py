"""A formula over matrices as one kernel, and the other small steps."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchyard_worker.kernels.cuda.formulas import formula_source
from benchyard_worker.kernels.cuda.module import Launch, Module, blocks_for
from benchyard_worker.kernels.cuda.team import GpuTeam
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.operations import Formula

_THREADS = 128  # Small blocks spread the gates of one time step over many multiprocessors.
_MAP, _STEPS = (Path(__file__).with_name(name) for name in ("elementwise.cu", "small_kernels.cu"))


def rows_of(matrix: Any) -> tuple[int, int]:
    """CUDA's `Rows`. The caller keeps the matrix alive."""
    return matrix.data.ptr, matrix.strides[0] // matrix.itemsize if matrix.ndim == 2 else 0


class Elementwise(NamedTuple):
    formula: Formula
    inputs: Sequence[Array]
    outputs: Sequence[Array]

    @property
    def source(self) -> str:
        return formula_source(self.formula, len(self.inputs))

    @property
    def operands(self) -> list[tuple[int, int]]:
        return [rows_of(matrix) for matrix in (*self.inputs, *self.outputs)]

    def launch(self) -> Launch:
        (rows, columns), operands = self.outputs[0].shape, self.operands
        # CuPy passes a numpy array of one record by value.
        record = np.array([(operands,)], [("of", np.int64, (len(operands), 2))])
        module = Module(self.outputs[0].dtype, self.source, _MAP)
        blocks = blocks_for(rows * columns, _THREADS)
        return module.launch("map_elements", blocks, _THREADS, record, rows, columns)

    def launches(self, card: GpuTeam) -> list[Launch]:
        return [self.launch()]


def _over_elements(name: str, values: Array, *arguments: Array) -> Launch:
    blocks = blocks_for(values.size, _THREADS)
    module = Module(values.dtype, _STEPS)
    return module.launch(name, blocks, _THREADS, values, *arguments, values.size)


def sgd_update(values: Array, gradient: Array, rate: Array) -> Launch:
    return _over_elements("sgd_update", values, gradient, rate)


def clamp(values: Array, bounds: Array) -> Launch:
    return _over_elements("clamp_values", values, bounds)


def cross_entropy(loss: Array, logits: Array, target: int) -> Launch:
    module = Module(logits.dtype, _STEPS)
    return module.launch("cross_entropy", 1, 1, loss, logits, len(logits), target)
