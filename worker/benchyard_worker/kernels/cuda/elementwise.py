"""Launches of a fused elementwise formula, and of the other small kernels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cupy
import numpy as np

from benchyard_worker.kernels.cuda.formulas import formula_source
from benchyard_worker.kernels.cuda.module import Launch, Module, blocks_for
from benchyard_worker.kernels.cuda.team import GpuTeam
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.operations import Formula, check_elementwise

_THREADS = 128  # Small blocks spread the gates of one time step over many multiprocessors.
_ELEMENTWISE_SOURCE = Path(__file__).with_name("elementwise.cu")
_SMALL_KERNELS_SOURCE = Path(__file__).with_name("small_kernels.cu")


def matrix_view(matrix: Any) -> tuple[int, int]:
    """The `MatrixView` of common.cu: an address and a row stride. Keep the matrix alive."""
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
        return [matrix_view(matrix) for matrix in (*self.inputs, *self.outputs)]

    def check(self, dtype: np.dtype[Any]) -> None:
        check_elementwise(*self, dtype, cupy.ndarray)

    def launch(self) -> Launch:
        (rows, columns), operands = self.outputs[0].shape, self.operands
        # CuPy passes a numpy array of one record by value.
        record = np.array([(operands,)], [("of", np.int64, (len(operands), 2))])
        module = Module(self.outputs[0].dtype, self.source, _ELEMENTWISE_SOURCE)
        blocks = blocks_for(rows * columns, _THREADS)
        return module.launch("elementwise", blocks, _THREADS, record, rows, columns)

    def launches(self, team: GpuTeam) -> list[Launch]:
        return [self.launch()]


def _launch_per_element(name: str, values: Array, *arguments: Array) -> Launch:
    blocks = blocks_for(values.size, _THREADS)
    module = Module(values.dtype, _SMALL_KERNELS_SOURCE)
    return module.launch(name, blocks, _THREADS, values, *arguments, values.size)


def sgd_update(values: Array, gradient: Array, rate: Array) -> Launch:
    return _launch_per_element("sgd_update", values, gradient, rate)


def clamp(values: Array, bounds: Array) -> Launch:
    return _launch_per_element("clamp_values", values, bounds)


def cross_entropy(loss: Array, logits: Array, target: int) -> Launch:
    module = Module(logits.dtype, _SMALL_KERNELS_SOURCE)
    return module.launch("cross_entropy", 1, 1, loss, logits, len(logits), target)
