"""The layer on numpy's BLAS. It has no packed form, so 'packed' weights are only pre-transposed."""

import numpy as np

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard_worker.kernels.benchmark import Staged, Timeable, in_python
from benchyard_worker.kernels.fully_connected.layer import Layer


def weights_length(params: FullyConnectedParameters) -> int:
    return params.inputs * params.outputs


class Kernel(Timeable):
    def __init__(self, layer: Layer) -> None:
        layer.team.lend_to_blas()
        self._layer = layer
        self._copy = 0
        if layer.params.weights == "packed":
            self._weights = layer.store_weights(layer.weights.T)
        else:
            self._weights = layer.store_weights(layer.weights).transpose(0, 2, 1)

    def call(self) -> None:
        layer, copy = self._layer, self._copy
        y = np.matmul(layer.x, self._weights[copy], out=layer.outputs[copy])
        y += layer.biases[copy]
        if layer.bounds is not None:
            y.clip(*layer.bounds, out=y)
        self._copy = (copy + 1) % len(layer.copies)

    def staged(self, name: str, calls: int) -> Staged:
        return in_python(self.call, calls)
