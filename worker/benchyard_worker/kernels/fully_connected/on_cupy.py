"""The layer as one cuBLAS GEMM that adds the bias. cuBLAS has no packed form of weights."""

from typing import Any

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard_worker.kernels.benchmark import Staged, Timeable
from benchyard_worker.kernels.cuda.elementwise import clamp
from benchyard_worker.kernels.cuda.gemm import Gemm
from benchyard_worker.kernels.cuda.graphs import GraphRunner
from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.team import as_gpu_team
from benchyard_worker.kernels.fully_connected.layer import Layer
from benchyard_worker.kernels.memory import assign


def weights_length(params: FullyConnectedParameters) -> int:
    return params.inputs * params.outputs


class Kernel(Timeable):
    def __init__(self, layer: Layer) -> None:
        team, y = as_gpu_team(layer.team), layer.outputs[0]
        x = team.zeros(layer.x.shape, layer.x.dtype)
        assign(x, layer.x)
        # Its launches hold only addresses, so this attribute keeps `x` alive.
        self._gemm = Gemm(y, x, layer.store_weights(layer.weights)[0].T, layer.biases[0])
        self._gemm.check(x.dtype)
        first_launches = self._gemm.launches(team)
        if layer.bounds is not None:
            first_launches.append(clamp(y, layer.bounds))
        first_copy: Any = layer.copies[0]
        addresses = range(first_copy.data.ptr, first_copy.data.ptr + first_copy.nbytes)

        def launches_of(copy: int) -> list[Launch]:
            return [launch.shifted(addresses, copy * len(addresses)) for launch in first_launches]

        self._runner = GraphRunner(team, launches_of, period=len(layer.copies))

    def staged(self, name: str, calls: int) -> Staged:
        return self._runner.staged(calls)
