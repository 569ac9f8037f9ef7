"""The layer as torch's `linear`, which has no packed form of weights.

`linear` has no int8. That precision uses `_int_mm`, as torch's own quantisation does, and is then
requantised by elementwise operations.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard_worker.kernels.benchmark import Staged, Timeable
from benchyard_worker.kernels.fully_connected.layer import INT8_RANGE, Layer
from benchyard_worker.kernels.memory import round_up, to_host
from benchyard_worker.kernels.torch_device import Tensor, TorchDevice, as_tensor

Call = Callable[[Tensor, Tensor, Tensor], object]  # It takes a copy's weights, bias and output.

# On CUDA, `_int_mm` takes only inputs and outputs in multiples of 8, and more than 16 rows. cuBLAS
# lacks kernels for some other numbers of rows, so those are padded with zeros too.
_INT8_MULTIPLE, _INT8_GPU_ROWS = 8, 32
# Selecting a copy takes a microsecond, so it is done before timing. Only a check makes more calls.
_MAX_SELECTED_COPIES = 2**14


def _stored_shape(params: FullyConnectedParameters) -> tuple[int, int]:
    multiple = _INT8_MULTIPLE if params.dtype == "int8" else 1
    return round_up(params.outputs, multiple), round_up(params.inputs, multiple)


def weights_length(params: FullyConnectedParameters) -> int:
    outputs, inputs = _stored_shape(params)
    return outputs * inputs


class Kernel(Timeable):
    def __init__(self, layer: Layer) -> None:
        self._layer, self._device, self._next_copy = layer, TorchDevice(layer.team), 0
        params, self._is_int8 = layer.params, layer.dtype == np.int8
        outputs, inputs = _stored_shape(params)
        self._weights = as_tensor(layer.stored_weights).unflatten(1, (outputs, inputs))
        self._weights[0, : params.outputs, : params.inputs].copy_(as_tensor(layer.weights))
        self._weights[1:].copy_(self._weights[0])
        self._biases, self._outputs = as_tensor(layer.biases), as_tensor(layer.outputs)
        rows = round_up(params.batch, _INT8_GPU_ROWS if self._is_int8 and layer.team.is_gpu else 1)
        self._x = self._device.zeros((rows, inputs), layer.dtype)
        self._x[: params.batch, : params.inputs].copy_(as_tensor(layer.x))
        if self._is_int8:
            self._sums = self._device.zeros((rows, outputs), "int32")
            self._scaled = self._device.zeros((params.batch, params.outputs), "float32")
        else:  # `linear` takes a bias in the precision of x, which holds its values exactly.
            self._biases = self._biases.to(self._x.dtype)

    def _linear(self, bounds: list[float] | None) -> Call:
        x = self._x
        linear: Any = functional.linear  # Its annotations lack `out`, which lets outputs rotate.
        if bounds is None:
            return lambda weights, bias, y: linear(x, weights, bias, out=y)
        # torch refuses a bound beyond the precision's range, which this turns into infinity.
        low, high = torch.tensor(bounds, dtype=torch.float64).to(x.dtype).tolist()
        return lambda weights, bias, y: linear(x, weights, bias, out=y).clamp_(low, high)

    def _quantised(self, bounds: list[float] | None) -> Call:
        x, padded_sums, scaled, scale = self._x, self._sums, self._scaled, self._layer.scale
        sums = padded_sums[: scaled.shape[0], : scaled.shape[1]]
        low, high = np.clip(bounds or INT8_RANGE, *INT8_RANGE).tolist()

        def call(weights: Tensor, bias: Tensor, y: Tensor) -> None:
            torch._int_mm(x, weights.T, out=padded_sums)
            y.copy_(scaled.copy_(sums.add_(bias)).mul_(scale).round_().clamp_(low, high))

        return call

    def staged(self, name: str, calls: int) -> Staged:
        layer, first = self._layer, self._next_copy
        bounds = None if layer.bounds is None else to_host(layer.bounds).tolist()
        call = self._quantised(bounds) if self._is_int8 else self._linear(bounds)
        indices = (index % len(layer.copies) for index in range(first, first + calls))
        lazy = ((self._weights[i], self._biases[i], self._outputs[i]) for i in indices)
        copies = list(lazy) if calls <= _MAX_SELECTED_COPIES else lazy
        self._next_copy = (first + calls) % len(layer.copies)

        def run() -> None:
            for operands in copies:
                call(*operands)

        return self._device.staged(run, 1)

    def details(self, name: str) -> dict[str, str | None]:
        return self._device.details
