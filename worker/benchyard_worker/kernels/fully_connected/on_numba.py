"""The layer as one tuned GEMM (see tuned/gemm), which also applies the bias and the clamp."""

import numpy as np

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.kernels.benchmark import Staged, run_untimed
from benchyard_worker.kernels.fully_connected.layer import INT8_RANGE, Layer
from benchyard_worker.kernels.memory import Array, aligned_zeros
from benchyard_worker.kernels.tuned.compiler import TARGET_DETAILS
from benchyard_worker.kernels.tuned.gemm.arithmetic import (
    WORD_BYTES,
    arithmetic_details,
    require_instructions,
)
from benchyard_worker.kernels.tuned.gemm.narrow_planner import WORD, Epilogue, NarrowPlanner
from benchyard_worker.kernels.tuned.gemm.planner import GemmPlanner, PackedMatrix, packed_length
from benchyard_worker.kernels.tuned.program import Program


def weights_length(params: FullyConnectedParameters) -> int:
    is_packed = params.weights == "packed"
    if params.dtype not in LOW_PRECISIONS:
        packed = packed_length(params.inputs, params.outputs, np.dtype(params.dtype))
        return packed if is_packed else params.inputs * params.outputs
    per_word = WORD_BYTES // params.item_bytes
    depth = -(-params.inputs // per_word)
    packed = NarrowPlanner.storage_length(params.dtype, depth, params.outputs)
    return per_word * (packed if is_packed else depth * params.outputs)


def _as_words(matrix: Array) -> Array:
    """Rows that are no whole number of words are padded with zeros."""
    rows, columns = matrix.shape
    if matrix[0].nbytes % WORD_BYTES == 0:
        return matrix.view(WORD)
    words = aligned_zeros((rows, -(-matrix[0].nbytes // WORD_BYTES)), WORD)
    words.view(matrix.dtype)[:, :columns] = matrix
    return words


class Kernel:
    def __init__(self, layer: Layer) -> None:
        self._layer, team, ranks = layer, layer.team, range(layer.team.size)
        self._constants = aligned_zeros((3,), WORD)
        require_instructions(layer.params.dtype)
        self._program = Program(team, WORD if layer.is_low_precision else layer.dtype)
        if layer.is_low_precision:
            narrow = NarrowPlanner(team, layer.params.dtype)
            weights = self._store(narrow, _as_words(layer.weights))
            end = Epilogue(layer.outputs[0], layer.biases[0].view(WORD), self._constants)
            narrow.record_narrow(self._program, ranks, _as_words(layer.x), weights, end)
        else:
            planner = GemmPlanner(team, layer.dtype)
            weights = self._store(planner, layer.weights)
            operands = (layer.outputs[0], layer.x, weights, layer.biases[0], layer.bounds)
            planner.record(self._program, ranks, *operands)
        self._program.finish(layer.copies)

    def _store(self, planner: GemmPlanner, weights: Array) -> Array | PackedMatrix:
        """Store the weights in every copy, and return the first copy's as the matrix B."""
        layer = self._layer
        if layer.params.weights == "dynamic":
            first: Array = layer.store_weights(weights.view(layer.dtype))[0]
            return first.view(weights.dtype).T
        packed = PackedMatrix(weights.T, layer.stored_weights[0].view(weights.dtype))
        packing = Program(layer.team, weights.dtype)
        planner.pack(packing, range(layer.team.size), packed)
        packing.finish(layer.copies)
        run_untimed(packing.staged(len(layer.copies)))
        return packed

    def staged(self, name: str, calls: int) -> Staged:
        layer = self._layer
        if layer.is_low_precision:
            limits = INT8_RANGE if layer.dtype == np.int8 else (-np.inf, np.inf)
            bounds = limits if layer.bounds is None else layer.bounds.clip(*limits)
            self._constants[:] = layer.scale, *bounds
        return self._program.staged(calls)

    def details(self, name: str) -> dict[str, str | None]:
        threads = {"threads used": str(self._program.threads_used)}
        return TARGET_DETAILS | arithmetic_details(self._layer.params.dtype) | threads
