"""The layer as one tuned GEMM (see tuned/gemm), with the bias and clamp applied in registers."""

import numpy as np

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard_worker.kernels.benchmark import Staged, run_untimed
from benchyard_worker.kernels.fully_connected.layer import Layer
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.tuned.compiler import TARGET_DETAILS
from benchyard_worker.kernels.tuned.gemm.planner import GemmPlanner, PackedMatrix, packed_length
from benchyard_worker.kernels.tuned.program import Program


def weights_length(params: FullyConnectedParameters) -> int:
    if params.weights == "packed":
        return packed_length(params.inputs, params.outputs, np.dtype(params.dtype))
    return params.inputs * params.outputs


class Kernel:
    def __init__(self, layer: Layer) -> None:
        team, dtype = layer.team, layer.x.dtype
        planner, ranks = GemmPlanner(team, dtype), range(team.size)
        weights: Array | PackedMatrix
        if layer.params.weights == "packed":
            weights = PackedMatrix(layer.weights.T, layer.stored_weights[0])
            packing = Program(team, dtype)
            planner.pack(packing, ranks, weights)
            packing.finish(layer.copies)
            run_untimed(packing.staged(len(layer.copies)))
        else:
            weights = layer.store_weights(layer.weights)[0].T
        self._program = Program(team, dtype)
        operands = (layer.outputs[0], layer.x, weights, layer.biases[0], layer.bounds)
        planner.record(self._program, ranks, *operands)
        self._program.finish(layer.copies)

    def staged(self, name: str, calls: int) -> Staged:
        return self._program.staged(calls)

    def details(self, name: str) -> dict[str, str | None]:
        return TARGET_DETAILS | {"threads used": str(self._program.threads_used)}
