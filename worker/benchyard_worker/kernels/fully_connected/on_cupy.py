"""The layer as one cuBLAS GEMM that adds the bias. cuBLAS has no packed form of weights."""

from typing import Any

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.kernels.benchmark import Staged, Timeable
from benchyard_worker.kernels.cuda.elementwise import clamp
from benchyard_worker.kernels.cuda.gemm import Gemm
from benchyard_worker.kernels.cuda.graphs import GraphRunner
from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.team import as_gpu_team
from benchyard_worker.kernels.fully_connected.layer import Layer
from benchyard_worker.kernels.fully_connected.narrow_on_cupy import (
    NarrowProduct,
    narrow_weights_length,
)
from benchyard_worker.kernels.memory import assign


def weights_length(params: FullyConnectedParameters) -> int:
    if params.dtype in LOW_PRECISIONS:
        return narrow_weights_length(params)
    return params.inputs * params.outputs


class Kernel(Timeable):
    def __init__(self, layer: Layer) -> None:
        self._narrow = NarrowProduct(layer) if layer.is_low_precision else None
        first_launches = self._narrow.launches if self._narrow else self._full_precision(layer)
        first_copy: Any = layer.copies[0]
        addresses = range(first_copy.data.ptr, first_copy.data.ptr + first_copy.nbytes)

        def launches_of(copy: int) -> list[Launch]:
            return [launch.shifted(addresses, copy * len(addresses)) for launch in first_launches]

        self._runner = GraphRunner(as_gpu_team(layer.team), launches_of, period=len(layer.copies))

    def _full_precision(self, layer: Layer) -> list[Launch]:
        """The launches that compute the first copy in float32 or float64."""
        team, y = as_gpu_team(layer.team), layer.outputs[0]
        x = team.zeros(layer.x.shape, layer.x.dtype)
        assign(x, layer.x)
        # Its launches hold only addresses, so this attribute keeps `x` alive.
        self._gemm = Gemm(y, x, layer.store_weights(layer.weights)[0].T, layer.biases[0])
        self._gemm.check(x.dtype)
        launches = self._gemm.launches(team)
        return launches if layer.bounds is None else [*launches, clamp(y, layer.bounds)]

    def staged(self, name: str, calls: int) -> Staged:
        if self._narrow:
            self._narrow.update_constants()
        return self._runner.staged(calls)

    def details(self, name: str) -> dict[str, str | None]:
        return self._narrow.details() if self._narrow else {}
